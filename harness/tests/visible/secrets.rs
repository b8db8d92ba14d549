//! What a seat may not see reaches it by no road.

use std::io;
use std::time::Duration;

use retick::prelude::*;
use retick::{Vantage, What};
use retick_netcode::replay::{Recorder, Replay};
use retick_netcode::transport::{MemoryNetwork, MemorySocket, NoNetwork};
use retick_netcode::{
    BuildError, Certainty, EndReason, Event, Refusal, Session, Status, Transport,
};

use crate::masque::*;
use crate::rig::{SERVER, client};

/// Keeps what it receives.
struct Tap(MemorySocket, u8, Vec<Vec<u8>>);

impl Transport for Tap {
    type Address = u16;

    fn send(&mut self, to: &u16, datagram: &[u8]) -> io::Result<()> {
        self.0.send(to, datagram)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, u16)>> {
        let received = self.0.receive(buffer)?;
        self.2.extend(received.map(|(len, _)| buffer[..len].to_vec()));
        Ok(received)
    }

    fn entropy(&mut self) -> [u8; 32] {
        [self.1; 32]
    }
}

/// All that seat 0 is sent and records, and the server's last hash. Seat 1 stands beside it and
/// seat 2 out of its sight, and `whim` decides all that they do unseen.
fn seen_by_the_first_seat(game: Masque, whim: u64) -> (Vec<Vec<u8>>, Vec<u8>, u64) {
    let (network, rules) =
        (MemoryNetwork::default(), Rules { balls: 30, are_roped: true, spacing: 9 });
    let tap = |address| Tap(network.socket(address), address as u8, Vec::new());
    let mut nodes = vec![(server(game, rules, 3).view_budget(4000).start().unwrap(), tap(SERVER))];
    nodes.extend(
        (0..3).map(|seat| (client(game, rules, seat, 3).start().unwrap(), tap(seat.into()))),
    );
    let mut recorder = Recorder::new(&nodes[1].0, Vec::new());
    for frame in 0..300 {
        let roll = |salt| retick::mix(retick::mix(whim, frame), salt);
        for (session, socket) in &mut nodes {
            let input = |player: Player, tick: Tick| match player.0 {
                0 => 0,
                // It sways in the open. How hard the stick is pushed does not show.
                1 => {
                    (if (tick.0 / 3).is_multiple_of(2) { -1 } else { 1 })
                        * (1 + (roll(0) % 100) as i8)
                }
                _ => (roll(1) % 2) as i8,
            };
            session
                .update(Duration::from_secs(frame) / 60, socket, |it| input(it.player, it.tick))
                .unwrap();
        }
        let hidden = [Move::Draw, Move::Write(roll(2) as u8), Move::Spark, Move::Unmask];
        _ = (roll(3) % 8 == 0).then(|| nodes[2].0.command(Player(1), hidden[roll(4) as usize % 2]));
        _ = (roll(5) % 8 == 0).then(|| nodes[3].0.command(Player(2), hidden[roll(6) as usize % 4]));
        _ = (frame % 50 == 0).then(|| nodes[1].0.command(Player(0), Move::Spark));
        recorder.pull(&nodes[1].0).unwrap();
    }
    let first = nodes[1].0.verified();
    assert!(dancer(first, 1).is_some() && count(first, SPARK) >= 4 && count(first, BALL) > 10);
    let (file, hash) = (recorder.finish(&nodes[1].0).unwrap(), nodes[0].0.verified().hash());
    (nodes.swap_remove(1).1.2, file, hash)
}

#[test]
fn matches_that_differ_only_in_what_a_seat_may_not_see_send_it_the_same_bytes() {
    let (datagrams, replay, hash) = seen_by_the_first_seat(Masque(None), 0);
    assert!(datagrams.iter().map(Vec::len).sum::<usize>() > 5_000);
    for whim in 1..4 {
        let other = seen_by_the_first_seat(Masque(None), whim);
        assert_ne!(other.2, hash);
        assert!(other.0 == datagrams && other.1 == replay, "whim {whim}");
    }
}

#[test]
fn that_check_finds_each_planted_leak() {
    for leak in [Leak::Hand, Leak::Deck, Leak::Note, Leak::Event, Leak::Inputs, Leak::Distance] {
        let [one, other] = [0, 1].map(|whim| seen_by_the_first_seat(Masque(Some(leak)), whim).0);
        assert!(one != other, "{leak:?}");
    }
}

#[test]
fn an_owner_is_sent_its_own_secrets_and_nobody_the_servers() {
    let mut rig = served(Rules { spacing: 1, ..APART }, 2, 5, |server| server, |_| 0);
    for seat in 0..2 {
        [Move::Draw, Move::Write(seat)]
            .into_iter()
            .for_each(|it| _ = rig.session(seat.into()).command(Player(seat), it));
    }
    rig.run(60);
    let truth = rig.session(SERVER).verified().clone();
    for seat in 0..2 {
        let (node, own) = (rig.node(seat.into()), dancer(&truth, seat).unwrap());
        let (world, hand) = (node.session.verified(), *truth.get::<Hand>(own).unwrap());
        assert_eq!(world.iter::<Hand>().collect::<Vec<_>>(), [(own, &hand)]);
        assert_eq!((count(world, DANCER), count(world, NOTE), world.resource()), (2, 1, Deck(0)));
        assert_eq!(
            (world.list(), world.last_command(Player(1 - seat))),
            (&[Vote(Player(seat), seat)][..], 0)
        );
        let told = node.find(|event| match event {
            Event::Notice(notice) if notice.certainty != Certainty::Predicted => {
                if let What::Event(news) = notice.what {
                    Some(news)
                } else {
                    None
                }
            }
            _ => None,
        });
        assert_eq!(told, [News::Drew(hand.0), News::Wrote(seat)]);
    }
}

#[test]
fn neither_the_config_nor_an_earlier_match_gives_the_dice_away() {
    let unkeyed = || Session::<_, u16>::server(Masque(None), APART).seats(2);
    let deck = |builder: crate::rig::Builder<Masque>| {
        builder.start().unwrap().verified().resource::<Deck>().0
    };
    let hiding = || unkeyed().replication(retick_netcode::Replication::Visible);
    let mut decks = vec![deck(unkeyed()), deck(hiding()), deck(hiding())];
    let mut rig = served(APART, 2, 0, |server| server, |_| 0);
    for _ in 0..2 {
        decks.push(rig.session(SERVER).verified().resource::<Deck>().0);
        rig.session(SERVER).force_restart(APART).unwrap();
        rig.run(30);
    }
    assert!((1..decks.len()).all(|at| !decks[..at].contains(&decks[at])), "{decks:?}");
    assert_eq!(rig.session(0).verified().secret(), None);
}

#[test]
fn a_seat_predicts_the_ids_of_its_own_spawns_and_cannot_work_out_anothers() {
    let mut rig = served(Rules { spacing: 1, ..APART }, 2, 0, |server| server, |_| 0);
    rig.session(0).command(Player(0), Move::Spark).unwrap();
    rig.run(30);
    let spark = *rig.session(SERVER).verified().entities().last().unwrap();
    let certainties = |rig: &mut crate::rig::Rig<Masque>, seat| {
        rig.node(seat).notices_of(spark).iter().map(|notice| notice.certainty).collect::<Vec<_>>()
    };
    assert_eq!(certainties(&mut rig, 0), [Certainty::Predicted, Certainty::Confirmed]);
    assert_eq!(certainties(&mut rig, 1), [Certainty::Unpredicted]);
    assert_eq!(rig.session(1).verified().key_of(spark), None);

    // All that seat 1 holds, run with the command that it might guess at.
    let mut guess = retick::Sandbox::new(Masque(None), APART, 2);
    guess.world = rig.session(1).world_at(Tick(2)).unwrap().clone();
    guess.command(Player(0), Move::Spark);
    guess.step().unwrap();
    assert!(count(&guess.world, SPARK) == 1 && !guess.world.contains(spark));
}

#[test]
fn spectators_see_what_their_host_chooses() {
    let mut rig = served(APART, 2, 5, |server| server, |_| 0);
    rig.add(20, Session::spectator(Masque(None), APART, SERVER).seats(2));
    let mut sees = |vantage: Option<Vantage>| {
        vantage.inspect(|&vantage| assert!(rig.session(SERVER).set_spectators_see(vantage)));
        rig.run(90);
        let world = rig.session(20).verified();
        assert_eq!((count(world, CLOCK), world.resource()), (1, Deck(0)));
        [count(world, DANCER), world.iter::<Hand>().count()]
    };
    assert_eq!(sees(None), [0, 0]);
    assert_eq!(sees(Some(Vantage::Seats(Players::only(Player(1))))), [1, 1]);
    assert_eq!(sees(Some(Vantage::Everything)), [2, 2]);
}

#[test]
fn what_cannot_go_with_hidden_state_is_refused() {
    let error = |builder: crate::rig::Builder<Masque>| builder.start().unwrap_err();
    assert_eq!(
        error(server(Masque(None), APART, 2).host_migration()),
        BuildError::HiddenStateCannotMigrate
    );
    assert_eq!(
        error(server(Masque(None), APART, 2).view_radius(fx!(-1))),
        BuildError::NegativeViewRadius
    );
    assert!(
        error(server(Masque(None), APART, 2).view_budget(10)).to_string().contains("from 1000")
    );
    assert!(
        error(Session::server(Masque(None), APART).view_radius(RADIUS))
            .to_string()
            .contains("Visible")
    );

    let mut rig = served(APART, 2, 0, |server| server, |_| 0);
    rig.add(1, client(Masque(None), APART, 1, 2).max_spectators(1));
    rig.run(120);
    rig.add(20, Session::spectator(Masque(None), APART, 1).seats(2));
    rig.run(120);
    assert_eq!(*rig.session(20).status(), Status::Ended(EndReason::Refused(Refusal::Topology)));
}

#[test]
fn a_servers_replay_verifies_and_a_clients_plays_what_it_saw() {
    let mut rig = served(
        Rules { balls: 40, ..APART },
        2,
        5,
        |server| server,
        |request| i8::from(request.player.0 == 0),
    );
    let mut recorders = [SERVER, 0]
        .map(|address| Recorder::new(rig.session(address), Vec::new()).keyframe_ticks(50));
    for frame in 0..140 {
        _ = (frame % 20 == 0).then(|| rig.session(0).command(Player(0), Move::Draw));
        rig.step();
        recorders
            .iter_mut()
            .zip([SERVER, 0])
            .for_each(|(recorder, at)| recorder.pull(rig.session(at)).unwrap());
    }
    for (recorder, address) in recorders.into_iter().zip([SERVER, 0]) {
        let (file, node) = (recorder.finish(rig.session(address)).unwrap(), rig.node(address));
        let replay = Replay::read(&Masque(None), file).unwrap();
        assert_eq!(replay.verify(Masque(None)).unwrap().hash(), node.session.verified().hash());
        let (mut playback, mut draws) = (Session::replay(Masque(None), replay).unwrap(), 0);
        for frame in 0..200 {
            playback.poll(Duration::from_secs(frame) / 60, &mut NoNetwork).unwrap();
            playback.update(Duration::from_secs(frame) / 60, &mut NoNetwork, |_| 0).unwrap();
            let is_draw = |event: &Event<News>| matches!(event, Event::Notice(it) if matches!(it.news(), Some(News::Drew(_))));
            draws += playback.take_events().filter(is_draw).count();
        }
        assert_eq!((playback.verified().hash(), draws), (node.session.verified().hash(), 7));
        playback.seek(Tick(77)).unwrap();
        assert_eq!(playback.verified().hash(), node.log[&Tick(77)].1);
        assert_eq!(
            node.session.instant_replay(30).verify(Masque(None)).unwrap().hash(),
            node.session.verified().hash()
        );
    }
}
