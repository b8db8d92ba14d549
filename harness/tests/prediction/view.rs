//! What is drawn, frame by frame.

use std::time::Duration;

use retick::prelude::*;
use retick_harness::network::Link;
use retick_netcode::Area;

use crate::pair::{FOE, Frame, ME, Pair, SERVED, Topology, both};
use crate::yard::*;

const SPEED: Fx = fx!(0.125);
const DISPLAYS_HZ: [u32; 3] = [30, 60, 144];

fn drawn_x(frame: &Frame<Yard>, entity: Entity) -> f64 {
    frame.view.get::<Solid>(entity).unwrap().at.x.to_f64()
}

fn at_hz(topology: Topology, link: Link, hz: u32) -> Pair<Yard> {
    let mut pair = Pair::yard(topology, link);
    pair.rig.frames_per_second = hz;
    pair.rest(240);
    pair
}

/// How far `entity` is drawn to move on each frame up to tick `last`, as a multiple of `SPEED`.
fn speeds(pair: &mut Pair<Yard>, entity: Entity, last: i32) -> Vec<f64> {
    let mut places = Vec::new();
    pair.watch(last, |frame| places.push(drawn_x(frame, entity)));
    let per_frame = SPEED.to_f64() * 60.0 / f64::from(pair.rig.frames_per_second);
    places.windows(2).map(|two| (two[1] - two[0]) / per_frame).collect()
}

#[track_caller]
fn assert_within(speeds: &[f64], least: f64, most: f64, case: impl std::fmt::Debug) {
    let stray = speeds.iter().position(|speed| !(least - 1e-6..=most + 1e-6).contains(speed));
    let around = stray.map(|frame| &speeds[frame.saturating_sub(3)..speeds.len().min(frame + 6)]);
    assert!(stray.is_none(), "{case:?}: around frame {stray:?}, {around:.2?}");
}

#[test]
fn steady_motion_is_drawn_steadily_at_any_display_rate_under_every_policy() {
    both(|topology| {
        for hz in DISPLAYS_HZ {
            let mut pair = at_hz(topology, Link::new(100.0, 0.0, 0.0), hz);
            for kind in [Kind::Full, Kind::Soft, Kind::Relay] {
                let runner = pair.plant(Seed::moving(kind, SPEED));
                pair.rest(30);
                assert_within(&speeds(&mut pair, runner, 120), 0.89, 1.11, (hz, kind));
            }
            pair.finish();
        }
    });
}

#[test]
fn a_pose_is_interpolated_at_the_moment_that_the_view_names() {
    both(|topology| {
        let mut pair = at_hz(topology, Link::new(100.0, 0.0, 0.0), 144);
        let [full, relayed] = [Kind::Full, Kind::Relay]
            .map(|kind| pair.plant(Seed { space: Space::Flat, ..Seed::moving(kind, SPEED) }));
        pair.rest(10);
        pair.watch(60, |frame| {
            for (entity, ticks) in
                [(full, frame.view.time_ticks()), (relayed, frame.view.relay_time_ticks())]
            {
                let since_verified = ticks - f64::from(frame.verified.tick().0);
                let x = (x_of(frame.verified, entity).to_f64() + since_verified * SPEED.to_f64())
                    as f32;
                let pose = frame.view.pose(entity).unwrap();
                assert!((pose.xy().x - x).abs() < 1e-4, "{pose:?} is not at {x} {frame}");
                // It faces x radians, so it turns through the seam at a half turn.
                assert!(((pose.angle() - x) / 2.0).sin().abs() < 1e-3, "{pose:?} {frame}");
            }
        });
    });
}

#[test]
fn a_relay_entity_is_drawn_smoothly_through_jitter_and_loss() {
    both(|topology| {
        for hz in DISPLAYS_HZ {
            let mut pair = at_hz(topology, Link::new(150.0, 20.0, 10.0), hz);
            let runner = pair.plant(Seed::moving(Kind::Relay, SPEED));
            pair.rest(120);
            let speeds = speeds(&mut pair, runner, 1200);
            assert_within(&speeds, 0.0, 1.11, hz);
            let hitches = speeds.iter().filter(|&&speed| speed < 0.89).count();
            assert!(
                hitches * 100 <= speeds.len(),
                "{hitches} of {} frames at {hz} Hz",
                speeds.len()
            );
            let session = pair.me();
            let behind = f64::from(session.verified().tick().0) - session.view().relay_time_ticks();
            assert!(behind < 8.0, "it is drawn {behind} ticks late");
            pair.finish();
        }
    });
}

#[test]
fn a_late_joiner_draws_relay_entities_close_behind_from_the_start() {
    let mut pair = Pair::yard(SERVED, Link::new(100.0, 0.0, 0.0));
    pair.plant(Seed::moving(Kind::Relay, SPEED));
    pair.me().leave();
    pair.rig.run(60);
    pair.rig.add(0, crate::rig::client(Yard, Rules::default(), 0, 2));
    pair.rig.start();
    pair.rig.run(120);
    for _ in 0..400 {
        let frame = pair.step();
        let behind = f64::from(frame.verified.tick().0) - frame.view.relay_time_ticks();
        assert!(behind < 4.0, "{behind} ticks behind {frame}");
    }
}

/// Where a still mote is drawn on each frame, from the one on which I hear that the foe moved it.
fn after_the_foe_moves_it(
    mut pair: Pair<Yard>,
    kind: Kind,
    act: impl Fn(Entity) -> Act,
) -> Vec<f64> {
    let (mote, mut places) = (pair.plant(Seed::moving(kind, Fx::ZERO)), Vec::new());
    let key = pair.order(0, FOE, act(mote));
    pair.watch(70, |frame| {
        places.extend(frame.verified.verdict(key).map(|_| drawn_x(frame, mote)))
    });
    pair.finish();
    places
}

#[test]
fn a_rollbacks_jump_is_eased_out_in_120_ms_at_any_display_rate() {
    both(|topology| {
        for hz in DISPLAYS_HZ {
            let pair = at_hz(topology, Link::new(100.0, 0.0, 0.0), hz);
            let places =
                after_the_foe_moves_it(pair, Kind::Full, |mote| Act::Shove(mote, along_x(2)));
            for (frame, x) in (0..).zip(&places) {
                let expected = 2.0 - 2.0 * (-3.0 * f64::from(frame) / f64::from(hz) / 0.12).exp();
                assert!((x - expected).abs() < 1e-3, "{x} on frame {frame} at {hz} Hz");
            }
            assert_eq!(places.last(), Some(&2.0));
        }
    });
}

#[test]
fn a_runner_whose_start_was_mispredicted_is_never_drawn_going_backwards() {
    both(|topology| {
        // Each round trip has the news arrive at another point between two ticks.
        for rtt_ms in [100.0, 107.0, 114.0, 121.0, 128.0] {
            let mut pair = at_hz(topology, Link::new(rtt_ms, 0.0, 0.0), 144);
            let runner = pair.plant(Seed::default());
            pair.order(0, FOE, Act::Steer(runner, along_x(SPEED)));
            assert_within(&speeds(&mut pair, runner, 60), 0.0, 6.0, rtt_ms);
        }
    });
}

#[test]
fn a_jump_past_the_threshold_is_snapped_and_so_is_any_with_smoothing_off() {
    both(|topology| {
        for (time, by) in [(Duration::from_millis(120), 3.5), (Duration::ZERO, 1.0)] {
            let network = (topology, Link::new(100.0, 0.0, 0.0));
            let pair =
                Pair::tuned(Yard, Rules::default(), network, |it| it.smoothing(time, fx!(3)));
            let places = after_the_foe_moves_it(pair, Kind::Full, |it| {
                Act::Shove(it, along_x(Fx::from_f64(by)))
            });
            assert!(places.iter().all(|&x| x == by), "{places:?}");
        }
    });
}

#[test]
fn a_teleport_is_neither_interpolated_nor_eased() {
    both(|topology| {
        for kind in [Kind::Full, Kind::Soft, Kind::Relay] {
            let mut pair = at_hz(topology, Link::new(100.0, 0.0, 0.0), 144);
            let mote = pair.plant(Seed::moving(kind, Fx::ZERO));
            pair.order(0, ME, Act::Teleport(mote, Vec3::X));
            pair.order(30, FOE, Act::Teleport(mote, Vec3::X));
            let mut places = Vec::new();
            pair.watch(60, |frame| places.push(drawn_x(frame, mote)));
            places.dedup();
            assert_eq!(places, [0.0, 1.0, 2.0], "{kind:?}");
            pair.finish();
        }
    });
}

#[test]
fn an_entity_crosses_the_area_without_a_jump() {
    both(|topology| {
        for (hz, kind) in [(60, Kind::Full), (144, Kind::Full), (60, Kind::Soft), (144, Kind::Soft)]
        {
            let mut pair = at_hz(topology, Link::new(100.0, 0.0, 0.0), hz);
            pair.me().set_area(ME, Area::at(along_x(10), fx!(4)));
            let runner = pair.plant(Seed::moving(kind, SPEED));
            pair.rest(10);
            let (mut places, mut relayed) = (Vec::new(), Vec::new());
            pair.watch(140, |frame| {
                places.push(drawn_x(frame, runner));
                relayed.push(frame.view.is_relayed(runner));
            });
            relayed.dedup();
            assert_eq!(relayed, [true, false, true], "{kind:?} at {hz} Hz");
            // It changes sides by about ten ticks of its way, and no frame may show half of that.
            let most_ticks = 5.0 * 60.0 / f64::from(hz);
            let moves: Vec<_> =
                places.windows(2).map(|two| (two[1] - two[0]) / SPEED.to_f64()).collect();
            assert_within(&moves, -most_ticks, most_ticks, (hz, kind));
            pair.finish();
        }
    });
}

#[test]
fn a_change_of_policy_is_eased() {
    both(|topology| {
        let mut pair = at_hz(topology, Link::new(100.0, 0.0, 0.0), 144);
        let runner = pair.plant(Seed::moving(Kind::Full, SPEED));
        for policy in
            [Policy::Relay, Policy::SoftCorrection, Policy::Full, Policy::Relay, Policy::Full]
        {
            pair.rest(40);
            let before = drawn_x(&pair.step(), runner);
            pair.me().set_policy(runner, policy);
            let moved_ticks = (drawn_x(&pair.step(), runner) - before) / SPEED.to_f64();
            assert!((0.0..0.5).contains(&moved_ticks), "{policy:?}: {moved_ticks}");
        }
    });
}

#[test]
fn reading_the_view_changes_nothing() {
    both(|topology| {
        let play = |reads: bool| {
            let mut pair = Pair::yard(topology, Link::new(150.0, 20.0, 10.0));
            let motes = [Kind::Full, Kind::Soft, Kind::Relay]
                .map(|kind| pair.plant(Seed::moving(kind, SPEED)));
            (0..30).for_each(|turn| {
                _ = pair.order(turn * 2, FOE, Act::Shove(motes[turn as usize % 3], Vec3::Y))
            });
            let mut hashes = Vec::new();
            pair.watch(90, |frame| {
                if reads {
                    assert_eq!(
                        frame
                            .view
                            .iter::<Solid>()
                            .filter_map(|(it, _)| frame.view.pose(it))
                            .count(),
                        3
                    );
                }
                hashes.push((frame.verified.hash(), frame.predicted.hash()));
            });
            hashes
        };
        assert_eq!(play(true), play(false));
    });
}
