//! After the finish, from a saved world, and with bots.

use retick::prelude::*;
use retick_netcode::{BuildError, EndReason, Event, Refusal, Session};

use crate::party::*;
use crate::rig::peer;

#[test]
fn joins_leaves_and_votes_go_on_and_a_rematch_keeps_the_score() {
    for seating in SEATINGS {
        let (mut rig, rules) = (rig(1, 5), Rules { ticks: 100, ..Rules::default() });
        seating.seat(&mut rig, (rules, SEATS), |builder| builder, |builder| builder);
        rig.session(1).set_player_data(Player(1), &Name(41)).unwrap();
        rig.run_until(200, |rig| rig.all(|node| node.session.verified().finished_at().is_some()));
        rig.session(3).leave();
        rig.run(120);
        assert_eq!(
            rig.node(1).count(|event| matches!(event, Event::Left { player: Player(3), .. })),
            1
        );
        let world = rig.session(1).verified();
        assert_eq!(
            (
                world.players(),
                world.resource::<TicksPlayed>().0,
                world.column::<Walker>().rows().len()
            ),
            (Players::first(3), 100, 4)
        );

        rig.add(3, seating.guest(rules, 3, SEATS).player_data(&Name(43)));
        rig.run_until(300, |rig| rig.all(|node| node.session.verified().players().len() == 4));
        rig.session(3).broadcast(b"again").unwrap();
        rig.run_until(60, |rig| rig.node(seating.host()).messages().len() == 1);
        let next = Rules { seed: 9, ticks: 400, ..rules };
        rig.session(seating.host()).restart(next).unwrap();
        rig.assert_plays_on();
        let world = rig.session(2).verified();
        assert_eq!((world.config_as(), world.resource::<MatchesPlayed>().0), (Some(&next), 1));
        assert_eq!(world.resource::<TicksPlayed>().0, world.match_ticks());
        assert_eq!(
            [1, 2, 3].map(|seat| walker(world, seat).joined_as),
            [Some(Name(41)), None, Some(Name(43))]
        );
    }
}

#[test]
fn two_peers_who_force_a_rematch_at_the_finish_start_one() {
    let mut rig = rig(2, 0);
    Seating::Peers.seat(&mut rig, (Rules { ticks: 50, ..Rules::default() }, 3), |it| it, |it| it);
    rig.run(100);
    for address in 0..2 {
        rig.session(address).force_restart(Rules::default()).unwrap();
        rig.run(2);
    }
    rig.assert_plays_on();
    assert!(rig.all(|node| node.count(|event| matches!(event, Event::Restarted { .. })) == 1));
}

fn saved_world() -> World {
    let mut sandbox = retick::Sandbox::new(party(), Rules { seed: 5, ..Rules::default() }, SEATS);
    sandbox.set_input(Player(1), 50);
    sandbox.command(Player(1), 7);
    sandbox.run(70_000).unwrap();
    sandbox.world
}

#[test]
fn a_networked_match_starts_from_a_saved_world() {
    let saved = saved_world();
    for seating in SEATINGS {
        let mut rig = rig(3, 5);
        seating.seat(
            &mut rig,
            (Rules::default(), SEATS),
            |builder| builder.start_from(&saved.snapshot()).host_migration(),
            |it| it,
        );
        rig.session(1).command(Player(1), 2).unwrap();
        rig.assert_plays_on();
        rig.add(3, seating.guest(Rules::default(), 3, SEATS));
        rig.run(240);
        rig.assert_plays_on();

        let mut offline = retick::Sandbox::new(party(), Rules::default(), SEATS);
        offline.world = saved.clone();
        for (record, hash) in rig.node(2).log.range(saved.tick() + 1..).map(|entry| entry.1) {
            offline.record = record.clone();
            offline.step().unwrap();
            assert_eq!(offline.world.hash(), *hash, "{seating:?}");
        }
        assert!(
            offline.world.match_ticks() > 70_400
                && walker(&offline.world, 1).at.x > Fx::from_int(3_500_000)
        );
        assert_eq!(walker(&offline.world, 1).gifts, 9);
    }
}

#[test]
fn a_saved_world_that_does_not_fit_is_refused() {
    let snapshot = saved_world().snapshot();
    for (seats, snapshot) in [(3, &snapshot[..]), (SEATS, &snapshot[..40]), (SEATS, b"")] {
        let server = Session::<_, u16>::server(party(), Rules::default())
            .seats(seats)
            .start_from(snapshot)
            .start();
        assert!(matches!(server, Err(BuildError::SavedWorld(_))), "{server:?}");
    }
    let mut rig = rig(4, 0);
    for seat in 0..SEATS {
        let builder = peer(party(), Rules::default(), seat, SEATS);
        rig.add(seat.into(), if seat == 0 { builder } else { builder.start_from(&snapshot) });
    }
    rig.run(120);
    assert_eq!(rig.node(0).end_reason(), Some(EndReason::Refused(Refusal::SavedWorld)));
}

#[test]
fn a_bot_plays_for_a_dropped_player_until_they_are_back() {
    for seating in SEATINGS {
        let (mut rig, rules) = (rig(5, 5), Rules { has_bots: true, ..Rules::default() });
        seating.seat(&mut rig, (rules, SEATS), |builder| builder, |builder| builder);
        let avatar = |rig: &mut crate::rig::Rig<Party>| {
            rig.session(1)
                .verified()
                .find_owned::<Walker>(Player(2))
                .map(|it| (it.0, it.1.at.x))
                .unwrap()
        };
        let entity = avatar(&mut rig).0;
        rig.crash(2);
        rig.run_until(400, |rig| rig.session(1).verified().bots() == Players::only(Player(2)));
        let (from, tick) = (avatar(&mut rig).1, rig.verified(1));
        rig.assert_plays_on();
        assert_eq!(
            avatar(&mut rig),
            (entity, from + Fx::from_int(100 * rig.verified(1).since(tick) as i32))
        );

        rig.add(2, seating.guest(rules, 2, SEATS));
        rig.run_until(300, |rig| rig.session(1).verified().humans() == Players::first(SEATS));
        let from = avatar(&mut rig).1;
        rig.assert_plays_on();
        assert!(avatar(&mut rig).0 == entity && avatar(&mut rig).1 < from + Fx::from_int(500));
        let of_seat = |event: &Event<u8>| {
            matches!(
                event,
                Event::Left { player: Player(2), .. } | Event::Joined { player: Player(2), .. }
            )
        };
        assert_eq!(rig.node(1).count(of_seat), 3);
    }
}
