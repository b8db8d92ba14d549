//! What must hold of every scene of a kind, on seeded random ones.

use retick::Dice;
use retick::prelude::*;
use retick_physics::d2::{Body, BodyDef, Collider, Dynamics, Settings, Shape};

use crate::lab::*;

/// Runs `trial` with a source of numbers between two bounds.
fn for_seeds(seeds: u64, trial: impl Fn(u64, &mut dyn FnMut(f64, f64) -> f64)) {
    for seed in 0..seeds {
        let mut draws = 0;
        let mut dice = Dice::new(seed, 0, &mut draws);
        trial(seed, &mut |least, most| real(dice.between(num(least), num(most))));
    }
}

fn thin_shape(seed: u64, any: &mut dyn FnMut(f64, f64) -> f64) -> Shape {
    let (long, thin) = (any(0.1, 2.0), any(0.003, 0.06));
    match seed % 4 {
        0 => block(long, thin),
        1 => Shape::capsule(num(long), num(thin)),
        2 => {
            Shape::polygon(&[at(-long, 0.0), at(long, 0.0), at(long * any(-1.0, 1.0), 4.0 * thin)])
                .unwrap()
        }
        _ => ball(thin),
    }
}

fn centre(lab: &Lab, body: Entity) -> Vec2 {
    lab.body(body)
        .transform()
        .transform_point(lab.world().get::<Dynamics>(body).unwrap().centre_of_mass)
}

#[test]
fn no_thin_spinning_shape_crosses_ground_of_any_kind() {
    for_seeds(600, |seed, any| {
        let mut lab = Lab::new();
        _ = match seed % 3 {
            0 => lab.add(fixed(0.0, 0.0, Shape::segment(at(-400.0, 0.0), at(400.0, 0.0)))),
            1 => lab.add(fixed(0.0, -0.01, block(400.0, 0.01))),
            _ => lab.chain(&[-400.0, -1.0, 0.0, 0.7, 3.0, 400.0].map(|x| at(x, 0.0)), 0.6),
        };
        let def = dynamic(
            any(-2.0, 2.0),
            any(2.5, 6.0),
            made_of(thin_shape(seed, any), any(0.0, 1.0), any(-1.0, 0.8).max(0.0)),
        );
        let (rotation, angular_velocity) =
            (Rot2::from_angle(num(any(-3.2, 3.2))), num(any(-60.0, 60.0)));
        let body = lab.add(BodyDef {
            rotation,
            angular_velocity,
            ..moving(def, any(-20.0, 20.0), -any(2.0, 15.0).powi(2))
        });
        for tick in 0..100 {
            lab.run(1);
            assert!(centre(&lab, body).y > fx!(0), "seed {seed}, tick {tick}");
        }
    });
}

#[test]
fn no_thin_spinning_shape_leaves_a_room_of_segments() {
    for_seeds(60, |seed, any| {
        let mut lab = Lab::weightless();
        for way in [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y] {
            lab.add(fixed(
                0.0,
                0.0,
                Shape::segment((way + way.perp()) * 6, (way - way.perp()) * 6),
            ));
        }
        let bodies = [-3.0, 0.0, 3.0].map(|x| {
            let def = dynamic(x, x, made_of(thin_shape(seed, any), any(0.0, 0.3), 1.0));
            lab.add(BodyDef {
                angular_velocity: num(any(-50.0, 50.0)),
                ..moving(def, any(-90.0, 90.0), any(-90.0, 90.0))
            })
        });
        lab.run(200);
        assert!(
            bodies.iter().all(|&body| centre(&lab, body).abs().max_element() < fx!(6)),
            "seed {seed}"
        );
    });
}

#[test]
fn a_box_that_falls_flat_lands_flat() {
    for_seeds(100, |seed, any| {
        let mut lab = Lab::new().floored();
        let (width, bounce) = (any(0.1, 2.0), any(-0.8, 0.8).max(0.0));
        let shape = made_of(block(width, width * any(0.1, 1.5)), 0.6, bounce);
        let body = lab.add(moving(dynamic(0.0, any(3.0, 5.0), shape), 0.0, -any(0.0, 30.0)));
        for _ in 0..70 {
            lab.run(1);
            let Body { position, angular_velocity, .. } = lab.body(body);
            assert!(
                angular_velocity.abs() < fx!(0.1) && position.x.abs() < fx!(0.005),
                "seed {seed}: {:?}",
                lab.body(body)
            );
        }
    });
}

#[test]
fn a_slab_rests_on_props_hundreds_of_times_lighter() {
    for_seeds(30, |seed, any| {
        let mut lab = Lab::with(Settings::default()).floored();
        let half = any(3.0, 10.0);
        let props =
            [-1.0, 1.0].map(|side| lab.add(dynamic(side * (half - 1.0), 0.5, block(0.5, 0.5))));
        let slab = lab.add(dynamic(any(-0.2, 0.2), 1.0 + half + any(0.0, 5.0), block(half, half)));
        lab.run(600);
        assert!(real(lab.body(slab).position.y) > half + 0.8, "seed {seed}: {:?}", lab.body(slab));
        assert!(props.iter().all(|&prop| lab.body(prop).is_asleep()), "seed {seed}");
    });
}

#[test]
fn a_random_stack_of_boxes_or_capsules_stands_and_falls_asleep() {
    for_seeds(40, |seed, any| {
        let (mut lab, mut height, scale) =
            (Lab::with(Settings::default()).floored(), 0.0, any(0.3, 2.0));
        let mut top = None;
        for _ in 0..any(3.0, 11.0) as u32 {
            let (width, half) = (scale * any(0.8, 1.2), scale * any(0.15, 0.3));
            let capsule =
                Shape::Capsule { ends: [at(-width, 0.0), at(width, 0.0)], radius: num(half) };
            let shape = if seed % 2 == 0 { block(width, half) } else { capsule };
            top = Some((
                lab.add(dynamic(scale * any(-0.1, 0.1), 1.05 * (height + half), shape)),
                height + half,
            ));
            height += 2.0 * half;
        }
        lab.run(300);
        let (top, height) = top.unwrap();
        assert!(lab.bodies().iter().all(Body::is_asleep), "seed {seed}");
        assert!(
            lab.body(top).position.is_within(at(0.0, height), num(0.15 * scale + 0.03)),
            "seed {seed}"
        );
    });
}

/// Its top is at y = 0.
fn thin_ground(lab: &mut Lab, seed: u64) {
    _ = match seed % 3 {
        0 => lab.add(fixed(0.0, 0.0, Shape::segment(at(-400.0, 0.0), at(400.0, 0.0)))),
        1 => lab.add(fixed(0.0, -0.025, block(400.0, 0.025))),
        _ => lab.chain(&[at(-200.0, 0.0), at(200.0, 0.0)], 0.6),
    };
}

#[test]
fn no_weight_presses_a_bouncy_body_through_thin_ground() {
    for_seeds(120, |seed, any| {
        let (mut lab, half) = (Lab::new(), any(0.25, 1.0));
        thin_ground(&mut lab, seed);
        let shape = if seed % 2 == 0 { ball(half) } else { block(half, half) };
        let light = dynamic(0.0, half, made_of(shape, 0.6, any(0.1, 0.8)));
        let light = lab.add(BodyDef { mass: Some(fx!(1)), ..light });
        let heavy = dynamic(any(0.0, 0.3), 2.0 * half + 2.0, block(1.0, 1.0));
        let mass = Some(num(any(50.0, 300.0)));
        lab.add(BodyDef { mass, ..moving(heavy, 0.0, -any(5.0, 20.0)) });
        lab.run(150);
        assert!(lab.body(light).position.y > fx!(0), "seed {seed}: {:?}", lab.body(light));
    });
}

#[test]
fn a_body_that_starts_sunk_in_thin_ground_comes_out_on_the_side_of_its_middle() {
    for_seeds(90, |seed, any| {
        let mut lab = Lab::with(Settings::default());
        thin_ground(&mut lab, seed);
        let triangle = Shape::polygon(&[at(-1.0, -0.3), at(1.0, -0.3), at(0.0, 0.6)]).unwrap();
        let def = moving(dynamic(0.0, any(0.02, 0.15), triangle), 0.0, -any(0.0, 25.0));
        let body = lab.add(BodyDef { rotation: Rot2::from_angle(num(any(-3.2, 3.2))), ..def });
        lab.run(400);
        let body = lab.body(body);
        assert!(body.is_asleep() && body.position.y > fx!(0.25), "seed {seed}: {body:?}");
    });
}

#[test]
fn a_landing_fires_a_sensor_on_thin_ground_and_none_under_it() {
    for_seeds(150, |seed, any| {
        let (mut lab, half) = (Lab::new(), any(0.3, 1.5));
        thin_ground(&mut lab, seed);
        let [on, under] = [0.005, -0.1].map(|top| {
            lab.add(fixed(0.0, top - 0.5, Collider { sensor: true, ..block(50.0, 0.5).into() }))
        });
        let def = dynamic(0.0, 1.5 * half + any(1.0, 12.0), block(half, half));
        lab.add(BodyDef { angular_velocity: num(any(-8.0, 8.0)), ..def });
        let events = lab.run(150);
        let fired = |sensor| events.iter().any(|event| event.a == sensor || event.b == sensor);
        assert_eq!([fired(on), fired(under)], [true, false], "seed {seed}");
    });
}

/// Each corner turns the velocity onto the next segment, which keeps its cosine.
#[test]
fn a_fast_ball_rounds_a_loop_of_short_segments_at_its_speed() {
    for_seeds(40, |seed, any| {
        let (mut lab, radius, speed) = (Lab::weightless(), any(0.05, 0.3), any(10.0, 50.0));
        let sides = any(48.0, 256.0) as i32;
        let turn = std::f64::consts::TAU / f64::from(sides);
        let angles = (-1..=sides).map(|corner| f64::from(corner) * turn * 0.9);
        let points: Vec<_> =
            angles.map(|angle| at(5.0 * angle.sin(), -5.0 * angle.cos())).collect();
        lab.chain(&points, 0.0);
        let def = dynamic(0.0, radius - 4.98, made_of(ball(radius), 0.0, 0.0));
        let body = lab.add(moving(def, speed, 0.0));
        for _ in 0..(24.0 / speed * 60.0) as u32 {
            let from = lab.body(body).position;
            lab.run(1);
            let Body { position, velocity, .. } = lab.body(body);
            let went = real((position - from).length()) * 60.0;
            assert!(went > 0.95 * real(velocity.length()), "seed {seed}: {went} m/s");
        }
        let (kept, least) = (real(lab.body(body).velocity.length()), turn.cos().powi(sides));
        assert!(kept > 0.95 * least * speed, "seed {seed}: {kept} of {speed} m/s");
    });
}

/// The greatest upward speed of a body with no friction, among chains.
fn launch(chains: &[&[(f64, f64)]], shape: Shape, start: (f64, f64), speed: (f64, f64)) -> f64 {
    let mut lab = Lab::new();
    for chain in chains {
        lab.chain(&chain.iter().map(|&(x, y)| at(x, y)).collect::<Vec<_>>(), 0.0);
    }
    let def = dynamic(start.0, start.1, made_of(shape, 0.0, 0.0));
    let body = lab.add(moving(def, speed.0, speed.1));
    (0..20).map(|_| (lab.run(1), real(lab.body(body).velocity.y)).1).fold(0.0, f64::max)
}

#[test]
fn no_fast_body_is_launched_by_a_slope_that_another_keeps_it_from() {
    for_seeds(60, |seed, any| {
        let (x, speed) = (any(-2.0, -1.0), any(20.0, 50.0));
        let shape = |half| if seed % 2 == 0 { ball(half) } else { block(half, half) };
        let buried = [(-30.0, -0.25), (0.0, -0.25), (0.3, -0.05), (60.0, -0.05)];
        let chains = [&[(-30.0, 0.0), (60.0, 0.0)], &buried[..]];
        let up = launch(&chains, shape(0.3), (x, 0.9), (speed, -25.0));
        assert!(up < 0.5, "seed {seed}: {up} m/s from a buried ramp");

        let kicker = [(-30.0, 0.0), (0.0, 0.0), (0.2, 0.06), (0.21, 0.0), (0.5, 0.0)];
        let bumpy = [&kicker[..], &[(0.5133, 0.01), (60.0, 0.01)]].concat();
        let up = launch(&[&bumpy], shape(0.1), (x, 0.1), (speed, 0.0));
        assert!(up < 0.35 * speed, "seed {seed}: {up} m/s from a bump beyond a ramp");

        let groove = [(-30.0, 0.0), (0.0, 0.0), (0.1, -0.05), (0.2, 0.0), (60.0, 0.0)];
        let up = launch(&[&groove], block(0.5, 0.5), (x, 0.5), (speed, 0.0));
        assert!(up < 0.5, "seed {seed}: {up} m/s from a groove");
    });
}
