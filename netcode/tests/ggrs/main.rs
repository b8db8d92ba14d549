//! The adapter under real ggrs sessions, which are also an independent check of Retick's own.

mod game;
mod limits;
mod rig;

use std::collections::BTreeMap;

use ggrs::{GgrsError, GgrsEvent, PlayerType};
use retick::{Player, Players, Reason, Tick, Verdict};
use retick_netcode::ggrs::{Adapter, AdapterError, COMMANDS_PER_TICK};
use retick_netcode::{BuildError, Certainty, CommandError, Event};

use game::Market;
use rig::{Builder, Network, Node, Peer, Socket, builder, under_retick};

const TICKS: usize = 300;

/// A match whose seats are at `addresses`, which count up from 0.
fn peers(addresses: &[u8], tune: impl Fn(Builder) -> Builder) -> Vec<Peer> {
    let network = Network::default();
    let start = |address| Peer::start(tune(builder(address, addresses)), &network, address);
    (0..=addresses[addresses.len() - 1]).map(start).collect()
}

#[expect(clippy::disallowed_methods, reason = "ggrs resends by the real clock")]
fn play(peers: &mut [Peer], ticks: usize) {
    for frame in 0..10 * ticks + 10_000 {
        if frame > 10 * ticks {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        if peers.iter().all(|peer| peer.hashes.len() >= ticks) {
            return;
        }
        peers.iter_mut().for_each(Peer::frame);
    }
    panic!("the match is stuck");
}

fn assert_plays_like_retick(addresses: &[u8], tune: impl Fn(Builder) -> Builder) -> Vec<Peer> {
    let (mut peers, (expected, _)) =
        (peers(addresses, tune), under_retick(addresses.len() as u8, TICKS));
    play(&mut peers, TICKS);
    for peer in &mut peers {
        assert_eq!(peer.hashes[..TICKS], expected);
        let mut events = peer.adapter.session_mut().events();
        assert!(!events.any(|event| matches!(event, GgrsEvent::DesyncDetected { .. })));
    }
    peers
}

#[test]
fn one_script_gives_the_same_hash_at_every_tick_under_ggrs_and_under_retick() {
    for addresses in [&[0, 1][..], &[0, 1, 2, 3], &[0, 0, 1]] {
        let peer = &assert_plays_like_retick(addresses, |builder| builder)[0];
        let mispredicted = (0..)
            .zip(&peer.hashes)
            .filter(|(tick, hash)| peer.first_hashes.get(&Tick(*tick)) != Some(hash));
        assert!(mispredicted.count() > TICKS / 4, "ggrs rolled back");
    }
}

#[test]
fn sparse_saving_changes_no_hash() {
    assert_plays_like_retick(&[0, 1], |builder| builder.with_sparse_saving_mode(true));
}

#[test]
fn a_match_that_keeps_stalling_reads_each_input_once_and_changes_no_hash() {
    for (window, ticks) in [(0, 8), (3, TICKS)] {
        let mut peers = peers(&[0, 1], |builder| builder.with_max_prediction_window(window));
        play(&mut peers, ticks);
        assert_eq!(peers[0].hashes[..ticks], under_retick(2, TICKS).0[..ticks]);
        assert!(
            (1..).zip(&peers[0].inputs_read).all(|(tick, &read)| read == (Player(0), Tick(tick)))
        );
    }
}

#[test]
fn keys_get_the_verdicts_that_they_get_under_retick_and_notices_settle_once() {
    let peer = &assert_plays_like_retick(&[0, 1], |builder| builder)[0];
    let (verdicts, expected) = (peer.verdicts(), rig::verdicts(&under_retick(2, TICKS).1));
    assert_eq!(verdicts, expected[..verdicts.len()]);
    for wanted in
        [Verdict::Accepted, Verdict::Rejected(Reason(1)), Verdict::Rejected(Reason::DEPENDENCY)]
    {
        assert!(verdicts.iter().any(|(_, verdict)| *verdict == wanted));
    }
    let mut lives = BTreeMap::<_, Vec<_>>::new();
    for event in &peer.events {
        if let Event::Notice(notice) = event
            && notice.tick < Tick(TICKS as u32)
        {
            lives.entry(notice.id).or_default().push(notice.certainty);
        }
    }
    let count = |life: &[Certainty]| lives.values().filter(|lived| *lived == life).count();
    let (own, foreign) =
        (count(&[Certainty::Predicted, Certainty::Confirmed]), count(&[Certainty::Unpredicted]));
    // Each accepted bid is a crate and an event.
    let crates = peer.adapter.world_at(Tick(TICKS as u32 - 1)).unwrap().entities().len();
    assert!(own > 0 && foreign > 0);
    assert_eq!([own + foreign, lives.len()], [2 * crates; 2]);
}

#[test]
fn a_spectator_sees_the_same_hashes() {
    let network = Network::default();
    let host = builder(0, &[0, 1]).add_player(PlayerType::Spectator(9), 2).unwrap();
    let mut peers = [Peer::start(host, &network, 0), Peer::start(builder(1, &[0, 1]), &network, 1)];
    let watcher = builder(9, &[0, 1]).start_spectator_session(0, Socket(network.clone(), 9));
    let mut spectator = Node::new(watcher, Players::NONE);
    for _ in 0..2 * TICKS {
        peers.iter_mut().for_each(Peer::frame);
        spectator.frame();
    }
    assert_eq!(spectator.hashes[..TICKS], under_retick(2, TICKS).0);
    assert_eq!(spectator.adapter.command(Player(0), 1), Err(CommandError::NotLocal(Player(0))));
}

#[test]
fn a_sync_test_passes_a_sound_game_and_fails_one_with_hidden_state() {
    let session = || Builder::new().with_check_distance(5).start_synctest_session().unwrap();
    let mut sound = Node::new(session(), Players::first(2));
    (0..TICKS).for_each(|_| sound.frame());
    assert_eq!(sound.hashes[..TICKS], under_retick(2, TICKS).0);

    let mut unsound =
        Adapter::new(Market { hidden: Some(0.into()), ..Market::default() }, (), 60, session())
            .unwrap();
    let error = (0..20).find_map(|_| unsound.advance(|_| 0).err());
    assert!(matches!(error, Some(AdapterError::Ggrs(GgrsError::MismatchedChecksum { .. }))));
}

#[test]
fn ggrs_reports_peers_that_run_different_matches() {
    let (mut peers, network) = (Vec::new(), Network::default());
    for (address, tick_rate) in [(0, 60), (1, 30)] {
        let session =
            builder(address, &[0, 1]).start_p2p_session(Socket(network.clone(), address)).unwrap();
        peers.push(Adapter::new(Market::default(), (), tick_rate, session).unwrap());
    }
    (0..100).for_each(|_| peers.iter_mut().for_each(|peer| _ = peer.advance(|_| 0).unwrap()));
    assert!(
        peers[0]
            .session_mut()
            .events()
            .any(|event| matches!(event, GgrsEvent::DesyncDetected { .. }))
    );
}

#[test]
fn a_disconnect_is_a_leave_on_the_same_tick_for_every_survivor() {
    let mut peers = peers(&[0, 1, 2], |builder| builder);
    play(&mut peers, 50);
    let last_tick = peers.pop().unwrap().adapter.predicted().tick();
    (0..20).for_each(|_| peers.iter_mut().for_each(Peer::frame));
    peers.iter_mut().for_each(|peer| peer.adapter.session_mut().disconnect_player(2).unwrap());
    play(&mut peers, 150);
    assert_eq!(peers[0].hashes[..150], peers[1].hashes[..150]);
    for peer in &peers {
        assert!(peer.events.contains(&Event::Left { player: Player(2), tick: last_tick + 1 }));
        assert_eq!(peer.adapter.verified().players(), Players::first(2));
    }
}

#[test]
fn no_command_is_lost_in_a_burst_or_when_the_input_delay_changes() {
    let mut peers = peers(&[0, 1], |builder| builder.with_input_delay(6));
    for (ticks, delay) in [(40, 0), (140, 5)] {
        play(&mut peers, ticks);
        let Peer { adapter, keys, .. } = &mut peers[0];
        adapter.session_mut().set_input_delay(0, delay).unwrap();
        keys.extend((0..=COMMANDS_PER_TICK).map(|_| adapter.command(Player(0), 1).unwrap()));
    }
    let issued = peers[0].keys.clone();
    play(&mut peers, TICKS);
    assert!(peers[0].verdicts().iter().map(|(key, _)| key).take(issued.len()).eq(&issued));
    assert_eq!(peers[0].hashes[..TICKS], peers[1].hashes[..TICKS]);
}

#[test]
fn too_many_players_is_a_typed_error() {
    let session = Builder::new().with_num_players(65).unwrap().start_synctest_session().unwrap();
    let error = Adapter::new(Market::default(), (), 60, session).err();
    assert_eq!(
        error,
        Some(BuildError::OutOfRange { setting: "num_players", value: 65, least: 1, most: 64 })
    );
}
