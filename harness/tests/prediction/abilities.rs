//! Predicted abilities, on every frame of a client at 100 ms and of a peer.

use std::collections::BTreeMap;

use retick::abilities::Refusal;
use retick::prelude::*;
use retick_netcode::{Certainty, Session, Status};

use crate::mages::{Bolt, Mages, mage_of};
use crate::pair::{FOE, Frame, ME, Pair, SERVED, Topology, both};

/// A client at 100 ms, or a peer with the same lead.
fn duel(topology: Topology) -> Pair<Mages> {
    Pair::mages(topology, if topology == Topology::Peers { 250.0 } else { 100.0 })
}

/// Watches up to tick `last`, and asserts that each tick from 0 was verified as it was first
/// predicted.
fn watch_exact(pair: &mut Pair<Mages>, last: i32, mut look: impl FnMut(&Frame<Mages>)) {
    let (mut hashes, rollbacks) = (BTreeMap::new(), pair.me().stats().rollbacks);
    pair.watch(last, |frame| {
        hashes.entry(frame.now).or_insert(frame.predicted.hash());
        assert!(frame.known < 0 || hashes[&frame.known] == frame.verified.hash(), "{frame}");
        look(frame);
    });
    assert_eq!(pair.me().stats().rollbacks, rollbacks);
}

#[test]
fn an_accepted_ability_shows_whole_on_the_press_and_confirmation_changes_nothing() {
    both(|topology| {
        for is_rolled_back in [false, true] {
            let (mut pair, mut told) = (duel(topology), Vec::new());
            pair.cast(0, "bolt");
            (0..20)
                .filter(|_| is_rolled_back)
                .for_each(|tick| _ = pair.afflict(tick, FOE, "dry", FOE));
            pair.watch(40, |frame| {
                let cooldown = (30 - frame.now).max(0);
                let expected = match frame.now {
                    ..0 => "[100, 500] [false, false] cooldown 0 [] [] bolts 0 foe 500".into(),
                    0..10 => format!(
                        r#"[90, 550] [true, true] cooldown {cooldown} ["vigour"] ["cast"] bolts 1 foe 500"#
                    ),
                    _ => format!(
                        r#"[90, 550] [false, false] cooldown {cooldown} ["vigour"] [] bolts 1 foe 500"#
                    ),
                };
                assert_eq!(frame.portrait(), expected, "{frame}");
                let when = |line: &str| if line.starts_with("Predicted") { frame.now } else { frame.known };
                told.extend(frame.told().iter().map(|line| format!("{}: {line}", when(line))));
            });
            let story = |it| {
                [
                    format!("0: {it} cast Started"),
                    format!("0: {it} throw Once"),
                    format!("0: {it} bolt"),
                ]
            };
            assert_eq!(told[..6], ["Predicted", "Confirmed"].map(story).concat());
            assert_eq!(told[6..], ["10: Predicted cast Ended", "10: Confirmed cast Ended"]);
            pair.finish();
        }
    });
}

#[test]
fn a_rejected_ability_goes_as_a_unit_and_takes_its_follow_up() {
    both(|topology| {
        let (mut pair, mut told) = (duel(topology), Vec::new());
        pair.afflict(0, FOE, "stun", ME);
        let (opener, finisher) = (pair.cast(2, "bolt"), pair.casting("finisher"));
        let follow_up = pair.order_after(4, opener, finisher);
        pair.watch(18, |frame| {
            let cooldown = 32 - frame.now;
            let expected = match (frame.known, frame.now) {
                (0.., _) => {
                    r#"[100, 500] [false, false] cooldown 0 ["stun"] ["stars"] bolts 0 foe 500"#.into()
                }
                (_, ..2) => "[100, 500] [false, false] cooldown 0 [] [] bolts 0 foe 500".into(),
                (_, 2..4) => format!(
                    r#"[90, 550] [true, true] cooldown {cooldown} ["vigour"] ["cast"] bolts 1 foe 500"#
                ),
                _ => format!(r#"[90, 550] [false, false] cooldown {cooldown} ["vigour"] [] bolts 1 foe 470"#),
            };
            assert_eq!(frame.portrait(), expected, "{frame}");
            told.extend(frame.told());
            // The view hears that it is off on the very frame on which the world loses it.
            let cancelled = told.iter().filter(|line| line.starts_with("Cancelled")).count();
            assert_eq!(cancelled, if frame.known >= 0 { 5 } else { 0 }, "{frame}: {told:?}");
        });
        let reasons = [(opener, Refusal::Blocked.into()), (follow_up, Reason::DEPENDENCY)];
        assert_eq!(pair.verdicts(ME), reasons.map(|(key, why)| (key, Verdict::Rejected(why))));
        assert!(
            pair.notices(FOE).all(|notice| notice.key.is_some()),
            "the foe heard of more than the stun"
        );
        pair.finish();
    });
}

#[test]
fn a_pending_cost_is_a_change_on_top_of_whatever_is_verified() {
    both(|topology| {
        for (is_rejected, settled) in [(false, 40), (true, 50)] {
            let (mut pair, mut seen) = (duel(topology), Vec::new());
            pair.afflict(0, FOE, "drain", ME);
            pair.afflict(3, FOE, if is_rejected { "stun" } else { "dry" }, ME);
            let key = pair.cast(4, "bolt");
            pair.run_to(4);
            pair.watch(30, |frame| {
                let expected = match frame.known {
                    ..0 => (100, 90, vec![(key, -10)]),
                    0..3 => (50, 40, vec![(key, -10)]),
                    3 if !is_rejected => (50, 40, vec![(key, -10)]),
                    _ => (settled, settled, vec![]),
                };
                assert_eq!(frame.gauge(ME, "mana"), expected, "{frame}");
                seen.push(frame.known);
            });
            assert!((-1..5).all(|known| seen.contains(&known)));
            pair.finish();
        }
    });
}

fn duel_with_a_relay_foe(topology: Topology) -> Pair<Mages> {
    let mut pair = duel(topology);
    let foe = mage_of(pair.me().verified(), FOE);
    pair.me().set_policy(foe, Policy::Relay);
    pair
}

#[test]
fn damage_predicted_on_a_relay_target_is_held_until_its_verdict() {
    both(|topology| {
        for (is_rejected, settled) in [(false, 440), (true, 470)] {
            let mut pair = duel_with_a_relay_foe(topology);
            pair.afflict(0, FOE, "hit", FOE);
            pair.afflict(3, FOE, if is_rejected { "stun" } else { "dry" }, ME);
            let key = pair.cast(4, "strike");
            pair.run_to(4);
            pair.watch(30, |frame| {
                let expected = match frame.known {
                    ..0 => (500, 470, vec![(key, -30)]),
                    0..3 => (470, 440, vec![(key, -30)]),
                    3 if !is_rejected => (470, 440, vec![(key, -30)]),
                    _ => (settled, settled, vec![]),
                };
                assert_eq!(frame.gauge(FOE, "health"), expected, "{frame}");
            });
            pair.finish();
        }
    });
}

#[test]
fn a_frozen_actors_effects_wait_for_verified_ticks() {
    both(|topology| {
        let mut pair = duel_with_a_relay_foe(topology);
        pair.afflict(0, ME, "poison", FOE);
        pair.watch(40, |frame| {
            assert_eq!(
                frame.shown(FOE, "health"),
                500 - 5 * (frame.known / 4).clamp(0, 3),
                "{frame}"
            );
        });
        pair.finish();
    });
}

#[test]
fn each_unsettled_key_has_its_own_pending_change() {
    both(|topology| {
        let mut pair = duel(topology);
        let casts = [(0, "dash", -10), (2, "fireball", -40)]
            .map(|(at, name, by)| (at, pair.cast(at, name), by));
        pair.watch(20, |frame| {
            let spent = |tick| casts.iter().filter(move |cast| cast.0 <= tick);
            let [verified, predicted] =
                [frame.known, frame.now].map(|it| 100 + spent(it).map(|it| it.2).sum::<i32>());
            let pending =
                spent(frame.now).filter(|cast| cast.0 > frame.known).map(|cast| (cast.1, cast.2));
            assert_eq!(
                frame.gauge(ME, "mana"),
                (verified, predicted, pending.collect()),
                "{frame}"
            );
        });
        pair.finish();
    });
}

#[test]
fn an_effect_that_is_over_before_its_verdict_leaves_the_right_state_either_way() {
    both(|topology| {
        for (is_rejected, settled) in [(false, Certainty::Confirmed), (true, Certainty::Cancelled)]
        {
            let mut pair = duel(topology);
            pair.afflict(0, FOE, if is_rejected { "stun" } else { "dry" }, ME);
            let key = pair.cast(1, "dash");
            pair.watch(30, |frame| {
                let is_paid = frame.now >= 1 && !(is_rejected && frame.known >= 0);
                let expected = [
                    if (1..4).contains(&frame.now) { 15 } else { 10 },
                    if is_paid { 90 } else { 100 },
                ];
                assert_eq!(
                    ["speed", "mana"].map(|name| frame.shown(ME, name)),
                    expected,
                    "{frame}"
                );
            });
            let glow = pair.certainties(ME, |notice| notice.key == Some(key));
            assert_eq!(glow, [Certainty::Predicted, Certainty::Predicted, settled, settled]);
            pair.finish();
        }
    });
}

#[test]
fn an_effect_whose_requirement_was_mispredicted_is_undone_though_the_ability_stands() {
    both(|topology| {
        let mut pair = duel(topology);
        let soak = pair.afflicting("soak", FOE);
        pair.prepare(FOE, soak);
        pair.afflict(0, FOE, "dry", FOE);
        let key = pair.cast(1, "strike");
        pair.run_to(1);
        pair.watch(30, |frame| {
            assert_eq!(
                frame.shown(FOE, "health"),
                if frame.known < 0 { 420 } else { 470 },
                "{frame}"
            );
        });
        assert_eq!(pair.verdicts(ME), [(key, Verdict::Accepted)]);
        use Certainty::*;
        assert_eq!(pair.certainties(ME, |_| true), [Predicted, Predicted, Confirmed, Cancelled]);
        pair.finish();
    });
}

#[test]
fn removing_a_slow_and_a_poisons_ticks_are_predicted_exactly() {
    both(|topology| {
        let mut pair = duel(topology);
        let slow = pair.afflicting("slow", ME);
        pair.prepare(FOE, slow);
        pair.afflict(0, ME, "poison", ME);
        pair.cast(10, "purge");
        watch_exact(&mut pair, 40, |frame| {
            let expected =
                [if frame.now < 10 { 6 } else { 10 }, 500 - 5 * (frame.now / 4).clamp(0, 2)];
            assert_eq!(["speed", "health"].map(|name| frame.shown(ME, name)), expected, "{frame}");
        });
        pair.finish();
    });
}

#[test]
fn two_ten_percent_buffs_on_500_are_600_throughout() {
    both(|topology| {
        let mut pair = duel(topology);
        let vigour = pair.afflicting("vigour", ME);
        pair.prepare(FOE, vigour);
        pair.cast(0, "bolt");
        watch_exact(&mut pair, 60, |frame| {
            assert_eq!(
                frame.shown(ME, "max_health"),
                if frame.now < 0 { 550 } else { 600 },
                "{frame}"
            );
        });
        pair.finish();
    });
}

#[test]
fn an_ability_held_down_casts_as_often_at_20_ms_as_at_200() {
    both(|topology| {
        for rtt_ms in [20.0, 200.0] {
            let mut pair = Pair::mages(topology, rtt_ms);
            (0..60).for_each(|tick| _ = pair.cast(tick, "dash"));
            watch_exact(&mut pair, 90, |frame| {
                let casts = (frame.now.min(59) + 7) / 7;
                assert_eq!(frame.shown(ME, "mana"), 100 - 10 * casts, "{frame}");
            });
            assert_eq!(
                pair.verdicts(ME).iter().filter(|(_, it)| *it == Verdict::Accepted).count(),
                9
            );
            pair.finish();
        }
    });
}

#[test]
fn a_verified_only_calculation_waits_and_costs_one_rollback() {
    both(|topology| {
        let mut pair = duel(topology);
        let rollbacks = pair.me().stats().rollbacks;
        pair.afflict(0, ME, "critical", FOE);
        pair.watch(30, |frame| {
            let (verified, predicted, _) = frame.gauge(FOE, "health");
            let expected = if frame.known < 0 { 500..=500 } else { 351..=400 };
            assert!(verified == predicted && expected.contains(&predicted), "{predicted} {frame}");
        });
        assert_eq!(pair.me().stats().rollbacks, rollbacks + 1);
        pair.finish();
    });
}

#[test]
fn a_later_steps_projectile_keeps_its_id_when_an_earlier_cast_falls() {
    both(|topology| {
        let mut pair = Pair::new(Mages::default(), (), topology, topology.link_for_lead(30));
        pair.afflict(0, FOE, "stun", ME);
        pair.cast(1, "fireball");
        let key = pair.cast(22, "fireball");
        let bolts = |world: &World| {
            world.iter::<Bolt>().map(|(it, _)| (it, world.key_of(it))).collect::<Vec<_>>()
        };
        pair.run_to(25);
        let predicted = bolts(pair.me().predicted());
        assert_eq!((predicted.len(), predicted[1].1), (2, Some(key)));
        pair.run_to(70);
        assert_eq!(bolts(pair.me().verified()), predicted[1..]);
        pair.finish();
    });
}

#[test]
fn a_late_joiner_sees_the_cues_that_are_still_running() {
    both(|topology| {
        let mut pair = Pair::mages(topology, 40.0);
        // The poison is topped up, so its cue starts once and runs on.
        (0..100).for_each(|turn| _ = pair.afflict(turn * 5, ME, "poison", FOE));
        pair.run_to(30);
        let host = if topology == SERVED { crate::rig::SERVER } else { 0 };
        pair.rig.add(9, Session::spectator(Mages::default(), (), host).seats(2));
        while *pair.rig.session(9).status() != Status::Watching {
            assert!(pair.step().now < 200);
        }
        let joiner = pair.rig.session(9);
        let (rules, world) = (&joiner.game().0, joiner.view().predicted());
        let cues =
            rules.running_cues(world, mage_of(world, FOE)).map(|cue| rules.cue_name(cue).unwrap());
        assert_eq!(cues.collect::<Vec<_>>(), ["bubbles"]);
    });
}
