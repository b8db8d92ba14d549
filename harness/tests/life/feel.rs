//! Kill-cams, run-ahead, commands from the input closure, and tuning that changes.

use std::time::Duration;

use retick::prelude::*;
use retick::{Sandbox, TuningError};
use retick_netcode::replay::{Recorder, Replay};
use retick_netcode::transport::NoNetwork;
use retick_netcode::{Certainty, ControlError, Event, InputDelay, Session};

use crate::party::*;

fn frame(number: u32) -> Duration {
    Duration::from_secs(number.into()) / 60
}

fn alone() -> Session<Party, ()> {
    Session::offline(party(), Rules::default()).local(0).player_data(&Name(8)).start().unwrap()
}

#[test]
fn a_kill_cam_plays_the_last_seconds_while_the_match_goes_on() {
    for seating in SEATINGS {
        let mut rig = rig(1, 5);
        seating.seat(
            &mut rig,
            (Rules::default(), SEATS),
            |it| it,
            |builder| builder.history_ticks(320),
        );
        rig.run(700);
        let (last, replay) = (rig.verified(1), rig.session(1).instant_replay(300));
        assert_eq!((replay.first_tick(), replay.last_tick()), (last.back(300), last));
        let mut camera = Session::replay(party(), replay).unwrap();
        for number in 0..320 {
            camera.update(frame(number), &mut NoNetwork, |_| 0).unwrap();
            rig.step();
            assert_eq!(camera.verified().hash(), rig.node(2).log[&camera.verified().tick()].1);
        }
        assert!(camera.verified().tick() == last && rig.verified(1) > last + 300);
    }
}

/// The frames from seat 1's first step until its view shows it, and the events that it was told.
fn frames_until_shown(seating: Seating, run_ahead_ticks: u32) -> (u32, Vec<Certainty>) {
    let mut rig = rig(2, 0);
    rig.script = Box::new(|_| 0);
    let delayed = |builder: crate::rig::Builder<Party>| {
        builder.input_delay(InputDelay::Fixed(4)).run_ahead_ticks(run_ahead_ticks)
    };
    seating.seat(&mut rig, (Rules::default(), 2), |it| it, delayed);
    rig.run(200);
    let (seat, address) = if seating == Seating::Hosted { (0, seating.host()) } else { (1, 1) };
    rig.script = Box::new(move |request| u8::from(request.player.0 == seat));
    rig.session(address).command(Player(seat), 1).unwrap();
    let frames = rig.run_until(20, |rig| {
        rig.session(address).view().iter::<Walker>().any(|(_, it)| it.at.x > Fx::ZERO)
    });
    rig.assert_plays_on();
    let of_gifts = |event: &Event<u8>| {
        if let Event::Notice(it) = event { it.key.and(Some(it.certainty)) } else { None }
    };
    (frames, rig.node(address).find(of_gifts))
}

#[test]
fn run_ahead_hides_the_input_delay_and_tells_no_event_twice() {
    for seating in SEATINGS {
        let [plain, half, whole] = [0, 2, 4].map(|ticks| frames_until_shown(seating, ticks));
        assert_eq!((plain.0, half.0, whole.0), (5, 3, 1), "{seating:?}");
        assert!(plain.1 == whole.1 && !plain.1.is_empty());
    }
}

#[test]
fn a_command_from_the_input_closure_rides_that_input() {
    let mut session = alone();
    for number in 0..20 {
        // Updates are late and uneven, so that one reads several inputs.
        let updated =
            session.update_with(frame(number / 4 * 4), &mut NoNetwork, |request, commands| {
                if request.tick == Tick(7) {
                    let first = commands.issue(1).unwrap();
                    commands.issue_after(first, 2).unwrap();
                }
                0
            });
        updated.unwrap();
    }
    let gifts = |tick| walker(session.world_at(Tick(tick)).unwrap(), 0).gifts;
    assert_eq!([gifts(6), gifts(7), gifts(16)], [0, 3, 3]);
}

#[test]
fn tuning_is_reloaded_and_a_replay_carries_each() {
    let mut session = alone();
    let mut recorder = Recorder::new(&session, Vec::new());
    for number in 0..=90 {
        session.update(frame(number), &mut NoNetwork, |_| 1).unwrap();
        match number {
            30 => session.reload_tuning(b"10").unwrap(),
            45 => assert!(matches!(
                session.reload_tuning(b"ten"),
                Err(ControlError::Tuning(TuningError::Refused(_)))
            )),
            60 => session.reload_tuning(b"100").unwrap(),
            _ => {}
        }
        recorder.pull(&session).unwrap();
    }
    assert_eq!(walker(session.verified(), 0).at.x, Fx::from_int(30 + 300 + 3000));
    assert_eq!(
        session.instant_replay(80).verify(party()).unwrap().hash(),
        session.verified().hash()
    );

    // The build that plays it has none of the three.
    let (later, file) = (party().retune(b"7").unwrap(), recorder.finish(&session).unwrap());
    let replay = Replay::read(&later, file).unwrap();
    let last = replay.verify(later.clone()).unwrap();
    assert_eq!(
        (last.hash(), last.player_data(Player(0))),
        (session.verified().hash(), Some(Name(8)))
    );
    let mut playback = Session::replay(later, replay).unwrap();
    (0..100).for_each(|number| playback.update(frame(number), &mut NoNetwork, |_| 0).unwrap());
    assert_eq!(playback.verified().hash(), last.hash());
    playback.seek_in_take(1, Tick(40)).unwrap();
    assert_eq!(walker(playback.verified(), 0).at.x, Fx::from_int(30 + 100));
    assert_eq!(playback.reload_tuning(b"2"), Err(ControlError::NotOffline));
}

#[test]
fn a_sandbox_reloads_too_and_prefabs_follow() {
    let mut sandbox = Sandbox::new(party(), Rules::default(), 2);
    sandbox.record.players = Players::first(1);
    sandbox.step().unwrap();
    sandbox.reload_tuning(b"5").unwrap();
    sandbox.record.players = Players::first(2);
    sandbox.step().unwrap();
    assert_eq!([0, 1].map(|seat| walker(&sandbox.world, seat).stride), [1, 5]);
}
