//! The ledger: the view hears of each event once, and then once of how it ended.

use retick::prelude::*;
use retick_netcode::Certainty::*;
use retick_netcode::{Event, Notice, What};

use crate::pair::{FOE, ME, Pair, SERVED, Topology, all_three, both};
use crate::yard::*;

fn is_crossing(notice: &Notice<Sound>) -> bool {
    matches!(notice.what, What::Event(Sound::Crossed(_)))
}

/// A mote that I expect to cross on tick 10, at x = 0.5.
fn with_a_crosser(topology: Topology) -> (Pair<Yard>, Entity) {
    let mut pair = Pair::leading_by(topology, 12);
    let crosser = pair.plant(Seed::default().at(along_x(fx!(-10.5))));
    pair.order(0, ME, Act::Steer(crosser, Vec3::X));
    (pair, crosser)
}

#[test]
fn a_hit_that_is_rolled_back_across_five_times_sounds_once_and_is_confirmed_with_the_truth() {
    both(|topology| {
        let (mut pair, crosser) = with_a_crosser(topology);
        (1..=5)
            .for_each(|tick| _ = pair.order(tick, FOE, Act::Shove(crosser, along_x(fx!(-0.25)))));
        pair.run_to(10);
        let rollbacks = pair.me().stats().rollbacks;
        pair.run_to(40);
        assert_eq!(pair.me().stats().rollbacks, rollbacks + 5);
        let told: Vec<_> = pair.notices(ME).map(|it| (it.certainty, it.tick, it.what)).collect();
        let crossed = |x| What::Event(Sound::Crossed(x));
        assert_eq!(
            told,
            [
                (Predicted, pair.tick(10), crossed(fx!(0.5))),
                (Confirmed, pair.tick(11), crossed(fx!(0.25)))
            ]
        );
        pair.finish();
    });
}

#[test]
fn a_hit_that_moves_by_up_to_four_ticks_is_the_same_hit_and_beyond_that_another() {
    both(|topology| {
        for ticks in [-6, -4, -1, 1, 4, 6] {
            let (mut pair, crosser) = with_a_crosser(topology);
            pair.order(1, FOE, Act::Shove(crosser, along_x(-ticks)));
            pair.run_to(40);
            let told = pair.certainties(ME, is_crossing);
            match ticks {
                -4..=4 => assert_eq!(told, [Predicted, Confirmed], "{ticks}"),
                ..-4 => assert_eq!(told, [Predicted, Predicted, Confirmed, Cancelled]),
                _ => assert_eq!(told, [Predicted, Predicted, Cancelled, Confirmed]),
            }
            pair.finish();
        }
    });
}

#[test]
fn a_hit_that_one_rollback_undoes_and_the_next_brings_back_sounds_once() {
    both(|topology| {
        let (mut pair, crosser) = with_a_crosser(topology);
        pair.order(1, FOE, Act::Shove(crosser, along_x(-100)));
        pair.order(5, FOE, Act::Shove(crosser, along_x(100)));
        pair.run_to(40);
        assert_eq!(pair.certainties(ME, is_crossing), [Predicted, Confirmed]);
        pair.finish();
    });
}

#[test]
fn a_hit_that_never_happens_is_cancelled() {
    both(|topology| {
        let (mut pair, crosser) = with_a_crosser(topology);
        pair.order(1, FOE, Act::Steer(crosser, Vec3::ZERO));
        pair.watch(40, |frame| {
            assert!(
                frame.notices().all(|notice| notice.certainty == Predicted || frame.known == 14),
                "{frame}"
            );
        });
        assert_eq!(pair.certainties(ME, is_crossing), [Predicted, Cancelled]);
        pair.finish();
    });
}

#[test]
fn three_pellets_are_three_events_and_a_knock_out_waits_to_be_verified() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        pair.order(0, FOE, Act::Lock(false));
        pair.order(1, ME, Act::Pellets);
        pair.order(1, ME, Act::KnockOut);
        pair.watch(30, |frame| {
            let is_on_time =
                |it: &Notice<_>| if it.certainty == Predicted { frame.now } else { frame.known } == 1;
            assert!(frame.notices().all(is_on_time), "{frame}");
        });
        let pellets = |notice: &Notice<_>| notice.what == What::Event(Sound::Pellet);
        assert_eq!(pair.certainties(ME, pellets), [[Predicted; 3], [Confirmed; 3]].concat());
        assert_eq!(pair.certainties(ME, |notice| !pellets(notice)), [Unpredicted]);
        assert_eq!(pair.certainties(FOE, |_| true), [Unpredicted; 4]);
        pair.finish();
    });
}

#[test]
fn spawns_that_live_from_one_tick_to_twice_the_round_trip_appear_once_and_disappear_once() {
    all_three(|topology| {
        for kind in [Kind::Full, Kind::Soft, Kind::Relay] {
            let mut pair =
                Pair::yard(topology, retick_harness::network::Link::new(150.0, 15.0, 10.0));
            for life in 1..=20 {
                let mote = Mote { life, ..Mote::default() };
                pair.order(life as i32 * 2, ME, Act::Spawn(Seed { kind, mote, ..Seed::default() }));
                pair.order(life as i32 * 2, FOE, Act::Lock(false));
            }
            pair.run_to(100);
            for player in [ME, FOE] {
                let mut lives = std::collections::BTreeMap::<_, Vec<_>>::new();
                for notice in
                    pair.notices(player).filter(|it| it.is_news() || it.certainty == Cancelled)
                {
                    lives.entry(notice.source).or_default().push(notice.what);
                }
                let life = vec![What::Appeared(kind.prefab()), What::Disappeared(kind.prefab())];
                assert_eq!(
                    lives.into_values().collect::<Vec<_>>(),
                    vec![life; 20],
                    "{kind:?}, {player}"
                );
            }
            pair.finish();
        }
    });
}

#[test]
fn one_remote_shot_and_then_silence_makes_no_ghost_shots() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 4);
        pair.plant(Seed::owned(Kind::Full, FOE));
        pair.hold(0, FOE, Pad { x: 0, fire: true });
        pair.hold(1, FOE, Pad::default());
        pair.order(0, FOE, Act::Spawn(Seed::default()));
        // The packets up to that tick's are on their way, and those after it are lost.
        let fired = pair.tick(0);
        while pair.rig.session(1).predicted().tick() < fired {
            pair.step();
        }
        let mut outage = retick_harness::network::Outage::blackout(1, pair.rig.after(50));
        outage.direction = retick_harness::network::Direction::Send;
        pair.rig.network.disturb(outage);
        pair.watch(60, |frame| {
            assert_eq!(
                frame.predicted.entities().len(),
                if frame.known >= 0 { 3 } else { 1 },
                "{frame}"
            );
            assert!(frame.now < 10 || frame.known >= 0, "the shots were lost too");
        });
        assert_eq!(pair.certainties(ME, |_| true), [Unpredicted; 2]);
        pair.finish();
    });
}

#[test]
fn a_jump_to_a_snapshot_settles_what_it_skips() {
    let mut pair = Pair::leading_by(SERVED, 8);
    let doomed = pair.plant(Seed::default());
    let mut outage = retick_harness::network::Outage::blackout(0, pair.rig.after(4 * 120));
    outage.direction = retick_harness::network::Direction::Receive;
    pair.rig.network.disturb(outage);
    let keys = [pair.order(10, ME, Act::Spawn(Seed::default())), pair.order(11, ME, Act::Note(1))];
    pair.order(20, FOE, Act::Remove(doomed));
    pair.order(21, FOE, Act::Spawn(Seed::moving(Kind::Relay, Fx::ZERO)));
    pair.run_to(400);
    assert!(pair.events(ME).iter().any(|event| matches!(event, Event::Jumped { .. })));
    assert_eq!(pair.verdicts(ME), keys.map(|key| (key, Verdict::Accepted)));
    let (full, relay) = (Kind::Full.prefab(), Kind::Relay.prefab());
    for (what, story) in [
        (What::Appeared(full), &[Predicted, Confirmed][..]),
        (What::Disappeared(full), &[Unpredicted]),
        (What::Appeared(relay), &[Unpredicted]),
        // No tick that could confirm it was ever run here.
        (What::Event(Sound::Noted(1)), &[Predicted, Cancelled]),
    ] {
        assert_eq!(pair.certainties(ME, |notice| notice.what == what), story, "{what:?}");
    }
    pair.finish();
}
