//! A pause rests every node on one tick, and a match that stands still says for whom.

use std::time::Duration;

use retick::prelude::*;
use retick_netcode::{Event, PauseError, Wait};

use crate::party::*;
use crate::rig::{Rig, SERVER};

fn pausable(seating: Seating, seed: u64, seconds: u64) -> Rig<Party> {
    let mut rig =
        seating.plain(seed, 5, |builder| builder.pause_limit(Duration::from_secs(seconds)));
    rig.run(60);
    rig
}

fn rest(rig: &mut Rig<Party>) -> Tick {
    rig.run_until(90, |rig| rig.all(|node| node.session.is_paused()));
    rig.verified(1)
}

#[test]
fn all_rest_on_one_tick_for_longer_than_any_timeout_and_lose_nothing() {
    for (seating, seed) in
        SEATINGS.into_iter().flat_map(|seating| (0..4).map(move |seed| (seating, seed)))
    {
        let (mut rig, pauser) = (pausable(seating, seed, 60), seed as u8);
        rig.session(seating.address(pauser)).pause().unwrap();
        let tick = rest(&mut rig);
        let before: Vec<_> = rig.nodes.values().map(|node| node.session.stats()).collect();
        rig.session(2).broadcast(b"tea").unwrap();
        rig.session(2).command(Player(2), 9).unwrap();
        rig.run(1200);
        for node in rig.nodes.values() {
            assert_eq!(node.session.verified().tick(), tick);
            assert_eq!(node.count(|event| *event == Event::Paused { tick, by: Player(pauser) }), 1);
            assert_eq!(node.session.waiting_for(), [(Player(pauser), Wait::Pause)]);
            let seconds_left = |seat| node.session.pause_time_left_of(Player(seat)).as_secs();
            assert_eq!([pauser, (pauser + 1) % SEATS].map(seconds_left), [39, 60]);
        }
        assert_eq!(rig.node(1).messages().len(), 1);

        rig.session(seating.address(pauser)).resume();
        rig.run(60);
        assert!(
            rig.all(|node| (tick + 15..tick + 62).contains(&node.session.verified().tick())),
            "it goes on at its pace"
        );
        rig.assert_plays_on();
        for (node, before) in rig.nodes.values().zip(before) {
            let after = node.session.stats();
            assert!(
                after.late_inputs <= before.late_inputs + 8
                    && after.stalled_ticks <= before.stalled_ticks + 20,
                "{seating:?} {seed} {before:?} {after:?}"
            );
            assert_eq!(
                (
                    node.count(|event| *event == Event::Unpaused { tick }),
                    node.session.waiting_for()
                ),
                (1, &[][..])
            );
            assert_eq!(walker(node.session.verified(), 2).gifts, 9);
        }
    }
}

#[test]
fn a_pause_ends_at_the_limit_and_a_rematch_grants_it_again() {
    for seating in SEATINGS {
        let mut rig = pausable(seating, 1, 3);
        rig.session(1).pause().unwrap();
        let tick = rest(&mut rig);
        let frames = rig.run_until(300, |rig| rig.verified(2) > tick);
        assert!((150..210).contains(&frames), "{seating:?} {frames}");
        assert_eq!(rig.session(1).pause(), Err(PauseError::NoTimeLeft));
        assert_eq!(rig.session(2).pause_time_left(), Duration::from_secs(3));
        rig.session(seating.host()).force_restart(Rules::default()).unwrap();
        rig.run(60);
        rig.session(1).pause().unwrap();
        rest(&mut rig);
    }
}

#[test]
fn nobody_may_pause_unless_the_game_allows_it() {
    for seating in SEATINGS {
        assert_eq!(
            seating.plain(1, 0, |builder| builder).session(1).pause(),
            Err(PauseError::NoTimeLeft)
        );
    }
}

#[test]
fn it_lasts_until_every_pauser_has_resumed_or_gone() {
    for seating in SEATINGS {
        let mut rig = pausable(seating, 2, 60);
        (1..3).for_each(|address| rig.session(address).pause().unwrap());
        rest(&mut rig);
        rig.session(1).resume();
        rig.run(120);
        assert!(
            rig.all(|node| node.session.waiting_for() == [(Player(2), Wait::Pause)]),
            "{seating:?}"
        );
        rig.crash(2);
        rig.run(330);
        rig.assert_plays_on();

        rig.session(3).pause().unwrap();
        let tick = rest(&mut rig);
        rig.add(2, seating.guest(Rules::default(), 2, SEATS));
        rig.run_until(300, |rig| rig.session(2).is_paused());
        assert_eq!(rig.verified(2), tick);
        rig.session(3).resume();
        rig.assert_plays_on();
        assert_eq!(rig.session(1).verified().players(), Players::first(SEATS));
    }
}

#[test]
fn the_others_are_told_within_a_second_whom_they_wait_for_and_why() {
    let cases = [(Seating::Peers, 2, Player(2)), (Seating::Dedicated, SERVER, Player::SERVER)];
    for (seating, address, culprit) in cases {
        for (why, is_polled) in [(Wait::Idle, true), (Wait::Silent, false)] {
            let mut rig = seating.plain(3, 0, |builder| builder);
            let node = rig.node(address);
            (node.is_paused, node.every_frames) = (is_polled, is_polled.into());
            rig.run(60);
            assert_eq!(
                rig.node(1).events.iter().rfind(|it| matches!(it, Event::Waiting(_))),
                Some(&Event::Waiting(vec![(culprit, why)]))
            );
            let node = rig.node(address);
            (node.is_paused, node.every_frames) = (false, 1);
            rig.assert_plays_on();
            assert_eq!(rig.node(1).count(|event| *event == Event::Waiting(Vec::new())), 1);
        }
    }
}
