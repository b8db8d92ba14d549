//! Where ggrs by itself would freeze, panic or play on apart.

use ggrs::{DesyncDetection, P2PSession, PlayerType, SessionBuilder};
use retick::mix;
use retick::prelude::*;
use retick_netcode::ggrs::{Adapter, AdapterError, Config};
use retick_netcode::{BuildError, EndReason, Event, Node};

use crate::game::Market;
use crate::rig::{Network, Peer, Socket, builder};
use crate::{peers, play};

/// Sums up inputs of `I` bytes and commands of `C`.
struct Bulk<const I: usize, const C: usize>;

impl<const I: usize, const C: usize> Game for Bulk<I, C> {
    type Config = ();
    type Input = Option<[u8; I]>;
    type Command = [u8; C];
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("bulk", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        *sim.resource_mut() = 0_u32;
    }

    fn apply(&self, sim: &mut Sim<Self>, _: Player, command: &[u8; C]) {
        *sim.resource_mut::<u32>() += sum(command);
    }

    fn tick(&self, _: &mut Sim<Self>) {}
}

fn sum(bytes: &[u8]) -> u32 {
    bytes.iter().map(|&byte| u32::from(byte)).sum()
}

/// Bytes that do not compress; for odd seeds, those that run lengths make longest.
fn noise<const N: usize>(seed: u64) -> [u8; N] {
    let byte = |at: usize| mix(seed, at as u64) as u8;
    core::array::from_fn(|at| {
        if seed % 2 == 1 && at % 2 == 1 { [0, !0][usize::from(byte(at) & 1)] } else { byte(at) }
    })
}

type BulkPeer<const I: usize, const C: usize> =
    Adapter<Bulk<I, C>, P2PSession<Config<Bulk<I, C>, u8>>>;

fn bulk_builder<G: Game>(seat: u8) -> SessionBuilder<Config<G, u8>> {
    let builder =
        SessionBuilder::new().with_disconnect_timeout(core::time::Duration::from_secs(3600));
    let builder = builder.add_player(PlayerType::Local, seat.into()).unwrap();
    builder.add_player(PlayerType::Remote(1 - seat), usize::from(1 - seat)).unwrap()
}

/// Both peers give `count` commands at once, and a spectator watches.
fn assert_a_burst_arrives<const C: usize>(count: u64) {
    let network = Network::default();
    let builders =
        [bulk_builder(0).add_player(PlayerType::Spectator(9), 2).unwrap(), bulk_builder(1)];
    let start = |(builder, seat): (SessionBuilder<_>, u8)| -> BulkPeer<1, C> {
        Adapter::new(
            Bulk,
            (),
            60,
            builder.start_p2p_session(Socket(network.clone(), seat)).unwrap(),
        )
        .unwrap()
    };
    let mut peers: Vec<_> = builders.into_iter().zip(0..).map(start).collect();
    let watcher = SessionBuilder::<Config<Bulk<1, C>, u8>>::new()
        .start_spectator_session(0, Socket(network.clone(), 9));
    let mut spectator = Adapter::new(Bulk, (), 60, watcher).unwrap();
    let mut total = 0;
    for seed in 0..2 * count {
        peers[seed as usize % 2].command(Player(seed as u8 % 2), noise(seed)).unwrap();
        total += sum(&noise::<C>(seed));
    }
    for _ in 0..100 + count * C as u64 / 4 {
        peers.iter_mut().for_each(|peer| _ = peer.advance(|_| None).unwrap());
        spectator.advance(|_| None).unwrap();
        if peers
            .iter()
            .map(Adapter::verified)
            .chain([spectator.verified()])
            .all(|world| world.resource::<u32>() == total)
        {
            break;
        }
    }
    assert_eq!(spectator.verified().resource::<u32>(), total);
    for peer in &mut peers {
        let is_accepted =
            |event: &Event<()>| matches!(event, Event::Verdict { verdict: Verdict::Accepted, .. });
        assert_eq!(peer.take_events().filter(is_accepted).count() as u64, count);
        assert_eq!(peer.verified().resource::<u32>(), total);
    }
    assert_eq!(network.too_long(), 0);
}

#[test]
fn a_burst_of_large_commands_all_arrives() {
    assert_a_burst_arrives::<200>(20);
    assert_a_burst_arrives::<512>(32);
}

#[test]
#[expect(clippy::disallowed_methods, reason = "ggrs counts its queues only after a real second")]
fn large_inputs_that_change_on_every_tick_wait_for_room() {
    let network = Network::default();
    let mut peers = [0, 1].map(|seat| -> BulkPeer<255, 1> {
        let builder = bulk_builder(seat).with_input_delay(10).with_max_prediction_window(16);
        Adapter::new(
            Bulk,
            (),
            60,
            builder.start_p2p_session(Socket(network.clone(), seat)).unwrap(),
        )
        .unwrap()
    });
    for frame in 0..5000 {
        // One of them hangs now and then, so that the other's inputs pile up.
        for peer in &mut peers[..if frame % 100 < 70 { 2 } else { 1 }] {
            peer.advance(|request| Some(noise(request.tick.0.into()))).unwrap();
        }
        if peers[0].verified().tick() > Tick(200) {
            return assert_eq!(network.too_long(), 0);
        }
        std::thread::sleep(core::time::Duration::from_millis(1));
    }
    panic!("the match froze on tick {}", peers[0].verified().tick());
}

fn left_on(peer: &Peer, seat: u8) -> Vec<Tick> {
    let tick = |event: &Event<_>| match *event {
        Event::Left { player, tick } if player == Player(seat) => Some(tick),
        _ => None,
    };
    peer.events.iter().filter_map(tick).collect()
}

#[test]
fn a_kick_at_any_moment_is_a_leave_on_one_tick_and_the_rest_play_on() {
    let moments = [2, 3, 4].into_iter().flat_map(|seats| [1, 2, 4].map(|polls| (seats, polls)));
    for (((seats, delay_polls), input_delay), kicker) in moments
        .flat_map(|it| [0, 2].map(|delay| (it, delay)))
        .flat_map(|it| [0, 1].map(|kicker| (it, kicker)))
    {
        let (network, addresses) =
            (Network::with_delay(delay_polls), (0..seats).collect::<Vec<u8>>());
        let start = |&at: &u8| {
            Peer::start(builder(at, &addresses).with_input_delay(input_delay), &network, at)
        };
        let mut peers: Vec<_> = addresses.iter().map(start).collect();
        play(&mut peers, 20);
        let seat = 1 - kicker;
        peers[kicker].adapter.session_mut().disconnect_player(seat).unwrap();
        assert!(peers[kicker].adapter.session_mut().disconnect_player(seat).is_err());
        (0..200).for_each(|_| peers.iter_mut().for_each(Peer::frame));
        let kicked = peers.remove(seat);
        assert_eq!(kicked.events.last(), Some(&Event::Ended(EndReason::Kicked)));
        assert_eq!(kicked.verdicts().len(), kicked.keys.len());
        for peer in &peers {
            assert_eq!(left_on(peer, seat as u8), [left_on(&kicked, seat as u8)[0]]);
            assert_eq!(peer.hashes[..150], peers[0].hashes[..150]);
        }
    }
}

#[test]
fn an_assertion_of_ggrs_is_an_error() {
    let network = Network::with_delay(1);
    let mut peers = [0, 1].map(|address| Peer::start(builder(address, &[0, 1]), &network, address));
    play(&mut peers, 20);
    // Around the guard, on the peer that has the other's input for every tick that it has run.
    let level = peers
        .iter()
        .position(|peer| peer.adapter.verified().tick() == peer.adapter.predicted().tick());
    let (seat, adapter) = level.map(|seat| (seat, &mut peers[seat].adapter)).unwrap();
    P2PSession::disconnect_player(adapter.session_mut(), 1 - seat).unwrap();
    assert_eq!([(); 2].map(|()| adapter.advance(|_| 0)), [const { Err(AdapterError::Broken) }; 2]);
}

#[test]
fn a_window_in_which_every_disconnect_would_panic_is_refused() {
    let builder = builder(0, &[0, 1]).with_max_prediction_window(1);
    let session = builder.start_p2p_session(Socket(Network::default(), 0)).unwrap();
    let error = Adapter::new(Market::default(), (), 60, session).err();
    assert!(matches!(error, Some(BuildError::OutOfRange { value: 1, least: 2, .. })), "{error:?}");
}

fn desyncs(peer: &Peer) -> Vec<(Tick, Node)> {
    let found = |event: &Event<_>| {
        if let Event::Desync(it) = event { Some((it.tick, it.with)) } else { None }
    };
    peer.events.iter().filter_map(found).collect()
}

#[test]
fn a_desync_is_found_under_the_defaults_of_ggrs() {
    let unchecked =
        |builder: crate::rig::Builder| builder.with_desync_detection_mode(DesyncDetection::Off);
    let mut sound = crate::assert_plays_like_retick(&[0, 1, 2], unchecked);
    assert!(sound.iter_mut().all(|peer| desyncs(peer).is_empty()));

    let mut peers = peers(&[0, 1], unchecked);
    play(&mut peers, 100);
    peers[0].adapter.game().is_cheating.store(true, core::sync::atomic::Ordering::Relaxed);
    play(&mut peers, 300);
    assert_eq!(desyncs(&peers[0]), [(Tick(120), Node::Peer(Player(1)))]);
    assert_eq!(desyncs(&peers[1]), [(Tick(120), Node::Peer(Player(0)))]);
}
