//! Soft correction: never rewound, and steered toward the truth without overshoot.

use retick::prelude::*;
use retick_netcode::{Certainty, What};

use crate::pair::{FOE, Frame, ME, Pair, Topology, all_three, both};
use crate::yard::*;

/// How far `entity` is from where running its verified self up to now would put it.
fn error(frame: &Frame<Yard>, entity: Entity) -> f64 {
    let ahead = mote(frame.verified, entity).velocity.x * (frame.now - frame.known);
    (x_of(frame.verified, entity) + ahead - x_of(frame.predicted, entity)).to_f64()
}

fn with_a_drifter(topology: Topology, lead: u32) -> (Pair<Yard>, Entity) {
    let mut pair = Pair::leading_by(topology, lead);
    let drifter = pair.plant(Seed::moving(Kind::Soft, fx!(0.125)));
    (pair, drifter)
}

/// The error on each tick that was new after tick 0 was verified.
fn errors_once_known(pair: &mut Pair<Yard>, entity: Entity, last: i32) -> Vec<f64> {
    let (mut errors, mut seen) = (Vec::new(), i32::MIN);
    pair.watch(last, |frame| {
        if std::mem::replace(&mut seen, frame.now) != frame.now && frame.known >= 0 {
            errors.push(error(frame, entity));
        }
    });
    errors
}

#[test]
fn an_error_decays_at_the_rate_and_never_overshoots_at_leads_of_2_8_and_20() {
    all_three(|topology| {
        for lead in [2, 8, 20] {
            let (mut pair, drifter) = with_a_drifter(topology, lead);
            // Peers take a while to share the lead evenly.
            pair.rest(40 * lead);
            let measured = pair.me().stats().lead_ticks;
            assert!(measured.abs_diff(lead) <= 1, "a lead of {measured}, not {lead}");
            pair.order(0, FOE, Act::Shove(drifter, along_x(2)));
            let errors = errors_once_known(&mut pair, drifter, 150);
            assert!(errors.len() > 120);
            for (ticks, error) in (1..).zip(errors) {
                let expected = 2.0 * (-8.0 * f64::from(ticks) / 60.0).exp();
                assert!(
                    error >= 0.0 && (error - expected).abs() < 1e-6,
                    "lead {lead}, tick {ticks}: {error}"
                );
            }
            pair.finish();
        }
    });
}

#[test]
fn a_wrong_velocity_is_made_up_for_without_overshoot() {
    both(|topology| {
        for lead in [2, 8, 20] {
            let (mut pair, drifter) = with_a_drifter(topology, lead);
            pair.order(0, FOE, Act::Steer(drifter, along_x(fx!(0.25))));
            let errors = errors_once_known(&mut pair, drifter, 200);
            assert!(
                errors[0] > 0.1 && errors.is_sorted_by(|early, late| early >= late),
                "{errors:?}"
            );
            assert!((0.0..1e-6).contains(errors.last().unwrap()), "{errors:?}");
            pair.finish();
        }
    });
}

#[test]
fn a_soft_entity_runs_once_for_each_tick_however_many_rollbacks_there_are() {
    both(|topology| {
        let (mut pair, drifter) = with_a_drifter(topology, 8);
        (0..10).for_each(|turn| {
            _ = pair.order(turn * 3, FOE, Act::Shove(drifter, along_x(fx!(-0.05))))
        });
        let (before, start) = (pair.me().stats(), pair.me().predicted().tick());
        let mut last = (start, x_of(pair.me().predicted(), drifter));
        pair.watch(60, |frame| {
            let (tick, x) = (frame.predicted.tick(), x_of(frame.predicted, drifter));
            let steps =
                frame.session.stats().predicted_entity_steps - before.predicted_entity_steps;
            assert_eq!(steps, u64::from(tick.since(start)), "{frame}");
            assert!(
                if tick == last.0 { x == last.1 } else { x > last.1 },
                "it was rewound {frame}"
            );
            last = (tick, x);
        });
        assert!(pair.me().stats().rollbacks > before.rollbacks + 50);
        pair.finish();
    });
}

#[test]
fn my_own_shove_counts_once_and_is_never_corrected() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let ball = pair.plant(Seed::moving(Kind::Soft, Fx::ZERO));
        pair.order(0, ME, Act::Shove(ball, Vec3::X));
        pair.watch(40, |frame| {
            assert_eq!(x_of(frame.predicted, ball), i32::from(frame.now >= 0).into(), "{frame}");
        });
        pair.finish();
    });
}

#[test]
fn an_error_past_the_snap_distance_and_a_teleport_go_at_once() {
    both(|topology| {
        for (act, by) in [(Act::Shove as fn(_, _) -> _, 5), (Act::Teleport, 1)] {
            let (mut pair, drifter) = with_a_drifter(topology, 8);
            pair.order(0, FOE, act(drifter, along_x(by)));
            assert_eq!(errors_once_known(&mut pair, drifter, 40)[..30], [0.0; 30], "by {by}");
            pair.order(41, FOE, Act::Shove(drifter, Vec3::X));
            pair.run_to(52);
            assert!(error(&pair.step(), drifter) > 0.3, "a later error is blended as usual");
            pair.finish();
        }
    });
}

#[test]
fn the_rate_and_the_snap_distance_can_be_set() {
    both(|topology| {
        let network = (topology, topology.link_for_lead(8));
        let mut pair =
            Pair::tuned(Yard, Rules::default(), network, |it| it.soft_correction(fx!(30), fx!(10)));
        let ball = pair.plant(Seed::moving(Kind::Soft, Fx::ZERO));
        pair.order(0, FOE, Act::Shove(ball, along_x(8)));
        let errors = errors_once_known(&mut pair, ball, 20);
        assert!((errors[1] - 8.0 / 1f64.exp()).abs() < 1e-6, "{errors:?}");
    });
}

#[test]
fn a_field_that_does_not_blend_takes_the_verified_value_only_when_that_is_news() {
    both(|topology| {
        let (mut pair, drifter) = with_a_drifter(topology, 8);
        pair.order(0, FOE, Act::Paint(drifter, 1));
        pair.order(20, ME, Act::Paint(drifter, 2));
        pair.order(23, ME, Act::Paint(drifter, 3));
        pair.watch(50, |frame| {
            let paint =
                [frame.known >= 0, frame.now >= 20, frame.now >= 23].map(u8::from).iter().sum();
            let (live, verified) = (mote(frame.predicted, drifter), mote(frame.verified, drifter));
            assert_eq!(
                (live.paint, live.steps - verified.steps),
                (paint, (frame.now - frame.known) as u32)
            );
        });
        pair.finish();
    });
}

#[test]
fn a_component_that_comes_or_goes_is_live_state_too() {
    both(|topology| {
        let (mut pair, drifter) = with_a_drifter(topology, 8);
        pair.order(0, ME, Act::Badge(drifter, true));
        pair.order(20, FOE, Act::Badge(drifter, false));
        pair.order(40, FOE, Act::Badge(drifter, true));
        pair.order(60, ME, Act::Badge(drifter, false));
        pair.watch(80, |frame| {
            let has_badge =
                frame.now >= 0 && frame.known < 20 || frame.known >= 40 && frame.now < 60;
            assert_eq!(frame.predicted.has::<Badge>(drifter), has_badge, "{frame}");
        });
        pair.finish();
    });
}

#[test]
fn a_soft_entity_that_starts_to_roll_dice_is_predicted_exactly() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let idler = pair.plant(Seed::moving(Kind::Soft, Fx::ZERO));
        pair.order(0, ME, Act::Wander(idler));
        let mut predicted = std::collections::BTreeMap::new();
        pair.watch(40, |frame| {
            predicted.insert(frame.now, frame.predicted.position_of(idler));
            if frame.known >= 0 {
                assert_eq!(predicted[&frame.known], frame.verified.position_of(idler), "{frame}");
            }
        });
        pair.finish();
    });
}

#[test]
fn existence_and_ownership_roll_back_and_a_new_entity_is_full_until_it_is_verified() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        pair.hold(1, FOE, Pad { x: 1, fire: false });
        pair.hold(2, FOE, Pad::default());
        pair.order(0, FOE, Act::Note(0));
        let key = pair.order(3, ME, Act::Spawn(Seed::moving(Kind::Soft, Fx::ONE)));
        pair.run_to(3);
        let ball = spawned_by(pair.me().predicted(), key).unwrap();
        pair.order(20, FOE, Act::Give(ball, Some(FOE)));
        pair.order(30, FOE, Act::Remove(ball));
        pair.watch(50, |frame| {
            let expected = (frame.known < 30).then(|| along_x(frame.now - 2));
            assert_eq!(frame.predicted.position_of(ball), expected, "{frame}");
            assert_eq!(
                frame.predicted.owner_of(ball).is_some(),
                (20..30).contains(&frame.known),
                "{frame}"
            );
        });
        pair.finish();
    });
}

#[test]
fn a_change_of_policy_reseeds_the_live_state() {
    both(|topology| {
        let (mut pair, drifter) = with_a_drifter(topology, 8);
        pair.order(0, FOE, Act::Shove(drifter, along_x(2)));
        pair.run_to(11);
        assert!(error(&pair.step(), drifter) > 0.5);
        pair.me().set_policy(drifter, Policy::Full);
        pair.me().set_policy(drifter, None);
        pair.watch(40, |frame| assert_eq!(error(frame, drifter), 0.0, "{frame}"));
        pair.finish();
    });
}

#[test]
fn a_snapshot_reseeds_the_live_state() {
    let (mut pair, drifter) = with_a_drifter(crate::pair::SERVED, 8);
    pair.order(5, FOE, Act::Shove(drifter, along_x(2)));
    pair.rig.black_out(0, 4 * 120);
    let mut has_jumped = false;
    pair.watch(400, |frame| {
        has_jumped |=
            frame.events.iter().any(|event| matches!(event, retick_netcode::Event::Jumped { .. }));
        assert_eq!(error(frame, drifter), 0.0, "{frame}");
    });
    assert!(has_jumped);
    pair.finish();
}

#[test]
fn each_event_of_a_soft_entity_is_heard_on_its_tick_and_confirmed_as_itself() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let mote = Mote { chirp_steps: 3, ..Mote::default() };
        let cricket = pair.plant(Seed { kind: Kind::Soft, mote, ..Seed::default() });
        pair.rest(20);
        let mut heard = std::collections::BTreeMap::new();
        pair.watch(60, |frame| {
            for notice in frame.notices() {
                let steps = crate::yard::mote(frame.predicted, cricket).steps;
                match notice.certainty {
                    Certainty::Predicted => {
                        assert_eq!(notice.what, What::Event(Sound::Chirp(steps)))
                    }
                    certainty => assert_eq!(certainty, Certainty::Confirmed, "{frame}"),
                }
                assert_eq!(*heard.entry(notice.id).or_insert(notice.what), notice.what, "{frame}");
            }
        });
        assert!(heard.len() >= 20);
        pair.finish();
    });
}
