//! What `Full`, `Relay` and `PredictedIfOwned` do on each tick, and when a predicted tick is
//! promoted.

use retick::prelude::*;
use retick_netcode::{Area, Stats};

use crate::pair::{FOE, Frame, ME, Pair, both};
use crate::yard::*;

/// On how many of the predicted ticks `entity` ran.
pub fn predicted_steps(frame: &Frame<Yard>, entity: Entity) -> i32 {
    (mote(frame.predicted, entity).steps - mote(frame.verified, entity).steps) as i32
}

#[test]
fn a_full_entity_is_restored_and_run_again_when_the_truth_arrives() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let walker = pair.plant(Seed::owned(Kind::Full, FOE));
        pair.hold(0, FOE, Pad { x: 10, fire: false });
        pair.hold(20, FOE, Pad::default());
        pair.watch(40, |frame| {
            let walked = match frame.known {
                ..0 => 0,
                0..20 => frame.now + 1,
                20.. => 20,
            };
            assert_eq!(x_of(frame.predicted, walker), walked.into(), "{frame}");
            assert_eq!(predicted_steps(frame, walker), frame.now - frame.known, "{frame}");
        });
        pair.finish();
    });
}

#[test]
fn a_relay_entity_is_never_stepped_on_a_predicted_tick() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let relayed = pair.plant(Seed::moving(Kind::Relay, Fx::ONE));
        let (steps, start) =
            (pair.me().stats().predicted_entity_steps, x_of(pair.me().verified(), relayed));
        pair.watch(60, |frame| {
            assert!(frame.now - frame.known >= 6, "{frame}");
            assert_eq!(x_of(frame.predicted, relayed), x_of(frame.verified, relayed), "{frame}");
            assert_eq!(frame.session.stats().predicted_entity_steps, steps, "{frame}");
        });
        assert!(x_of(pair.me().verified(), relayed) >= start + fx!(60));
        pair.finish();
    });
}

#[test]
fn a_write_to_a_relay_entity_counts_once_and_is_shown_only_when_verified() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let relayed = pair.plant(Seed::moving(Kind::Relay, Fx::ZERO));
        pair.order(0, ME, Act::Shove(relayed, Vec3::X));
        pair.order(20, ME, Act::Remove(relayed));
        pair.watch(40, |frame| {
            let expected = (frame.now < 20).then(|| along_x(i32::from(frame.now >= 0)));
            assert_eq!(frame.predicted.position_of(relayed), expected, "{frame}");
            let drawn = frame.view.pose(relayed).map(|pose| pose.position.x);
            assert_eq!(frame.view.entities().count(), usize::from(drawn.is_some()), "{frame}");
            match frame.known {
                ..0 => assert_eq!(drawn, Some(0.0), "{frame}"),
                3..20 => assert_eq!(drawn, Some(1.0), "{frame}"),
                23.. => assert_eq!(drawn, None, "{frame}"),
                _ => {}
            }
        });
        pair.finish();
    });
}

#[test]
fn predicted_if_owned_flips_when_the_owner_changes() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let ball = pair.plant(Seed::owned(Kind::IfOwned, FOE));
        pair.order(0, ME, Act::Give(ball, Some(ME)));
        pair.order(30, FOE, Act::Give(ball, Some(FOE)));
        pair.watch(60, |frame| {
            // I know of my own grab at once, and of the foe's when it is verified.
            let is_mine = frame.now >= 0 && frame.known < 30;
            let owned_ticks = if is_mine { frame.now - frame.known.max(-1) } else { 0 };
            assert_eq!(predicted_steps(frame, ball), owned_ticks, "{frame}");
            assert_eq!(frame.view.is_relayed(ball), !is_mine, "{frame}");
        });
        pair.finish();
    });
}

#[test]
fn any_policy_can_follow_any_other_in_the_middle_of_a_match() {
    const POLICIES: [Option<Policy>; 5] = [
        Some(Policy::Full),
        Some(Policy::Relay),
        Some(Policy::SoftCorrection),
        Some(Policy::PredictedIfOwned),
        None,
    ];
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let runner = pair.plant(Seed::moving(Kind::Relay, fx!(0.125)));
        let changes =
            POLICIES.into_iter().flat_map(|first| POLICIES.map(|second| [first, second])).flatten();
        for (turn, policy) in (1..).zip(changes) {
            match turn / 26 {
                0 => pair.me().set_policy(runner, policy),
                _ => {
                    pair.me().set_policy(runner, None);
                    pair.me().set_policy_for_all(policy);
                }
            }
            pair.watch(turn * 3, |frame| {
                let runs = matches!(policy, Some(Policy::Full | Policy::SoftCorrection));
                let ticks = if runs { frame.now - frame.known } else { 0 };
                assert_eq!(predicted_steps(frame, runner), ticks, "{policy:?} {frame}");
                assert_eq!(
                    x_of(frame.predicted, runner) - x_of(frame.verified, runner),
                    Fx::from(ticks) / 8
                );
                assert_eq!(frame.view.policy(runner), Some(policy.unwrap_or(Policy::Relay)));
            });
        }
        pair.finish();
    });
}

/// The ticks from 0 to 29 that were verified by being run again, and what the statistics counted
/// meanwhile.
fn ticks_not_promoted(pair: &mut Pair<Yard>) -> (Vec<i32>, Stats) {
    let (mut rerun, before) = (Vec::new(), pair.me().stats());
    let mut last = (pair.step().known, pair.me().stats().promoted_ticks);
    pair.watch(50, |frame| {
        let promoted = frame.session.stats().promoted_ticks;
        rerun.extend(
            (last.0 + 1 + (promoted - last.1) as i32..=frame.known)
                .filter(|it| (0..30).contains(it)),
        );
        last = (frame.known, promoted);
    });
    let mut counted = pair.me().stats();
    counted.rollbacks -= before.rollbacks;
    counted.resimulated_ticks -= before.resimulated_ticks;
    (rerun, counted)
}

#[test]
fn a_right_guess_is_promoted_and_a_wrong_one_costs_one_rollback() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        pair.plant(Seed::owned(Kind::Full, ME));
        pair.hold(2, ME, Pad { x: 1, fire: true });
        pair.order(3, ME, Act::Note(1));
        pair.hold(10, FOE, Pad { x: 1, fire: false });
        pair.order(20, FOE, Act::Note(2));
        pair.hold(25, ME, Pad::default());
        let (rerun, counted) = ticks_not_promoted(&mut pair);
        assert_eq!((rerun, counted.rollbacks), (vec![10, 20], 2));
        assert!((7..=10).contains(&counted.last_rollback_ticks), "{counted:?}");
        assert!((14..=20).contains(&counted.resimulated_ticks), "{counted:?}");
        pair.finish();
    });
}

#[test]
fn a_tick_that_asks_whether_it_is_final_is_never_promoted() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        pair.order(5, ME, Act::AskIfVerified);
        pair.order(15, ME, Act::AskIfGuessed);
        assert_eq!(ticks_not_promoted(&mut pair).0, [5, 15]);
        pair.finish();
    });
}

#[test]
fn a_tick_with_anything_frozen_soft_or_culled_in_it_is_never_promoted() {
    both(|topology| {
        for kind in [Kind::Relay, Kind::Soft, Kind::Full] {
            let mut pair = Pair::leading_by(topology, 8);
            pair.me().set_area(ME, Area::at(along_x(100), Fx::ONE));
            let space = if kind == Kind::Full { Space::Solid } else { Space::Nowhere };
            let mote = Mote { life: 10, ..Mote::default() };
            pair.order(5, ME, Act::Spawn(Seed { kind, space, mote, ..Seed::default() }));
            // A spawn is culled from the next tick, when its position is first looked at.
            let first = if kind == Kind::Full { 6 } else { 5 };
            assert_eq!(
                ticks_not_promoted(&mut pair).0,
                (first..15).collect::<Vec<_>>(),
                "{kind:?}"
            );
            pair.finish();
        }
    });
}

#[test]
fn a_push_survives_the_late_arrival_of_an_older_input() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let foe = pair.plant(Seed::owned(Kind::Full, FOE));
        pair.hold(0, FOE, Pad { x: 10, fire: false });
        pair.order(3, ME, Act::Shove(foe, Vec3::Y));
        pair.watch(30, |frame| {
            let expected = vec3(
                if frame.known >= 0 { frame.now + 1 } else { 0 },
                i32::from(frame.now >= 3),
                0,
            );
            assert_eq!(frame.predicted.position_of(foe), Some(expected), "{frame}");
        });
        pair.finish();
    });
}
