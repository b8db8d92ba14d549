//! What must stand, stay in and not pass through.

use retick::Dice;
use retick::prelude::*;
use retick_physics::d2::{BodyDef, Settings, Shape};

use crate::lab::*;

#[test]
fn after_a_minute_the_pyramid_has_drifted_under_5_mm_and_sagged_under_35_mm() {
    let mut lab = Lab::new().floored();
    for row in 0..20 {
        for column in 0..20 - row {
            lab.add(dynamic(
                f64::from(column) + f64::from(row) / 2.0 - 9.5,
                f64::from(row) + 0.5,
                block(0.5, 0.5),
            ));
        }
    }
    let start = lab.bodies().to_vec();
    lab.run(3600);
    let moves: Vec<_> = lab
        .bodies()
        .iter()
        .zip(&start)
        .map(|(now, then)| (now.position - then.position).abs())
        .collect();
    let (top, most) = (moves[209], moves.iter().copied().fold(Vec2::ZERO, Vec2::max));
    let mean_drift = moves.iter().map(|moved| real(moved.x)).sum::<f64>() / 210.0;
    println!("drift: top {} m, mean {mean_drift} m, most {} m; sag {} m", top.x, most.x, most.y);
    assert!(top.x < num(0.005) && mean_drift < 0.005 && most.y < num(0.035));
    // Single boxes on the flanks are squeezed further out as the pyramid first settles.
    assert!(most.x < num(0.01));
}

#[test]
fn stacks_of_5_cm_and_of_30_m_boxes_stand() {
    for (side, count) in [(0.05, 5), (1.0, 10), (30.0, 10)] {
        let mut lab = Lab::new().floored();
        let top = *lab.stack(0.0, side, count).last().unwrap();
        lab.run(1800);
        assert_near(lab.body(top).position.x, 0.0, 0.05 * side);
        assert_near(lab.body(top).position.y, side * (f64::from(count) - 0.5), 0.2 * side);
        assert_near(lab.body(top).velocity.length(), 0.0, 0.01);
    }
}

#[test]
fn a_house_of_cards_1_to_5_mm_thick_stands() {
    for half_thickness in [0.0005, 0.001, 0.0025] {
        let (mut lab, card) = (Lab::new().floored(), made_of(block(half_thickness, 0.2), 0.7, 0.0));
        let mut put = |x: f64, y: f64, degrees: f64| {
            let rotation = Rot2::from_angle(num(degrees.to_radians()));
            lab.add(BodyDef { rotation, ..dynamic(x, y, card) })
        };
        // Each storey starts a little above the one below, so tips that are apart must meet.
        for (storey, bay) in (0..5).flat_map(|storey| (0..5 - storey).map(move |bay| (storey, bay)))
        {
            let (x, y) = (0.175 * f64::from(storey + 2 * bay), 0.18 + 0.37 * f64::from(storey));
            if bay < 4 - storey {
                put(x + 0.25, y + 0.185, 90.0);
            }
            put(x, y, -25.0);
            put(x + 0.175, y, 25.0);
        }
        let start = lab.bodies().to_vec();
        lab.run(300);
        for (now, then) in lab.bodies().iter().zip(&start) {
            assert_near(now.position.distance(then.position), 0.0, 0.1);
        }
    }
}

#[test]
fn a_game_in_pixels_gets_the_bits_of_the_same_game_in_metres() {
    let run = |scale: u16| {
        let size = f64::from(scale);
        let mut lab = Lab::with(Settings {
            gravity: at(0.0, -10.0 * size),
            units_per_metre: scale,
            ..Settings::default()
        });
        lab.add(fixed(0.0, -size, block(100.0 * size, size)));
        let top = *lab.stack(0.0, size, 4).last().unwrap();
        lab.add(moving(dynamic(-9.0 * size, 2.0 * size, ball(0.25 * size)), 100.0 * size, 0.0));
        lab.run(120);
        lab.body(top).position / num(size)
    };
    assert_eq!(run(64), run(1));
}

#[test]
fn nothing_leaves_a_box_of_bouncing_circles_and_it_never_gains_energy() {
    let (mut lab, mut draws) = (Lab::weightless(), 0);
    let mut dice = Dice::new(7, 0, &mut draws);
    for (x, y, width, height) in [
        (0.0, 10.5, 11.0, 0.5),
        (0.0, -10.5, 11.0, 0.5),
        (10.5, 0.0, 0.5, 11.0),
        (-10.5, 0.0, 0.5, 11.0),
    ] {
        lab.add(fixed(x, y, made_of(block(width, height), 0.0, 1.0)));
    }
    for index in 0..100 {
        let def = dynamic(
            f64::from(index % 10) * 1.9 - 8.5,
            f64::from(index / 10) * 1.9 - 8.5,
            made_of(ball(0.5), 0.0, 1.0),
        );
        lab.add(BodyDef { velocity: dice.direction() * dice.between(fx!(0), fx!(9)), ..def });
    }
    let energy = |lab: &Lab| {
        lab.bodies().iter().map(|body| real(body.velocity.length_squared())).sum::<f64>()
    };
    let (first, mut last) = (energy(&lab), energy(&lab));
    for tick in 0..1800 {
        lab.run(1);
        assert!(lab.bodies().iter().all(|body| body.position.abs().max_element() < fx!(10)));
        // A hit on several at once is not solved exactly, so one tick may give back a little of
        // what was lost.
        assert!(
            energy(&lab) <= (first * (1.0 + 1e-6)).min(last * 1.01),
            "tick {tick}: {last} became {}",
            energy(&lab)
        );
        last = energy(&lab);
    }
    assert!(last > 0.4 * first, "{first} fell to {last}");
}

#[test]
fn a_bullet_at_the_top_speed_stops_at_a_5_cm_wall() {
    let shapes = [ball(0.005), ball(0.2), block(0.05, 0.01), Shape::capsule(num(0.05), num(0.01))];
    for (shape, aim) in
        shapes.into_iter().flat_map(|shape| (0..12).map(move |aim| (shape, f64::from(aim))))
    {
        for wall in [fixed, kinematic] {
            let mut lab = Lab::new();
            lab.add(wall(20.0, 0.0, block(0.025, 400.0)));
            let velocity = Vec2::from_angle(num(aim / 12.0 - 0.5)) * fx!(400);
            let bullet = lab.add(BodyDef { velocity, ..dynamic(aim * 0.61, 0.0, shape) });
            let events = lab.run(20);
            assert!(lab.body(bullet).position.x < fx!(20), "{shape:?} passed at aim {aim}");
            assert_near(events[0].speed, real(velocity.x), 1.0);
        }
    }
}

#[test]
fn a_light_body_that_a_bullet_hits_is_not_knocked_through_a_wall() {
    let mut lab = Lab::weightless();
    lab.add(fixed(20.0, 0.0, block(0.025, 50.0)));
    let target = lab.add(dynamic(19.0, 0.0, ball(0.1)));
    let bullet = lab
        .add(BodyDef { mass: Some(fx!(10)), ..moving(dynamic(0.0, 0.0, ball(0.1)), 390.0, 0.0) });
    lab.run(30);
    assert!(lab.body(target).position.x < fx!(20) && lab.body(bullet).position.x < fx!(20));
}

#[test]
fn two_fast_projectiles_that_meet_head_on_collide_and_two_that_just_miss_do_not() {
    for (aside, collide) in [(0.0, true), (0.13, false)] {
        let (mut lab, collider) = (Lab::weightless(), made_of(ball(0.05), 0.0, 1.0));
        let left = lab.add(moving(dynamic(-10.0, 0.0, collider), 400.0, 0.0));
        lab.add(moving(dynamic(10.0, aside, collider), -400.0, 0.0));
        assert_eq!(lab.run(5).len(), if collide { 2 } else { 0 });
        assert_near(lab.body(left).velocity.x, if collide { -400.0 } else { 400.0 }, 0.01);
    }
}

#[test]
fn bodies_slide_over_the_joints_of_a_chain_without_a_bump() {
    for shape in
        [block(0.5, 0.5), ball(0.5), Shape::capsule(num(0.25), num(0.25)), block(0.05, 0.5)]
    {
        for speed in [0.7, 5.0, -30.0] {
            let mut lab = Lab::new();
            lab.chain(&(-100..=100).map(|x| at(f64::from(x) * 0.7, 0.0)).collect::<Vec<_>>(), 0.0);
            let def =
                BodyDef { lock_rotation: true, gravity_scale: fx!(10), ..dynamic(0.1, 0.5, shape) };
            let slider = lab.add(moving(def, speed, 0.0));
            lab.run(120);
            assert_near(lab.body(slider).velocity.x, speed, 0.002 * speed.abs());
            assert_near(lab.body(slider).position.y, 0.5, 0.005);
        }
    }
}

#[test]
fn a_chain_holds_bodies_on_its_peaks_and_in_its_valleys_and_is_open_from_behind() {
    let mut lab = Lab::new();
    let zigzag = [
        at(-9.0, 9.0),
        at(-6.0, 0.0),
        at(-3.0, 2.0),
        at(0.0, -1.0),
        at(1.0, 3.0),
        at(2.0, 0.0),
        at(9.0, 9.0),
    ];
    lab.chain(&zigzag, 0.5);
    for index in 0..24 {
        let shape =
            [ball(0.3), block(0.3, 0.2), Shape::capsule(num(0.2), num(0.15))][index as usize % 3];
        lab.add(dynamic(f64::from(index % 12) - 6.0, 8.0 + f64::from(index / 12), shape));
    }
    let from_below = lab.add(moving(dynamic(-6.0, -3.0, ball(0.2)), 0.0, 12.0));
    lab.run(400);
    assert!(lab.bodies().iter().all(|body| body.position.y > fx!(-1)));
    assert!(lab.body(from_below).position.y > fx!(0));
}

#[test]
fn capsules_rest_on_each_other_and_stop_each_other_end_on() {
    let mut lab = Lab::new().floored();
    let lying = Shape::Capsule { radius: num(0.25), ends: [at(-1.0, 0.0), at(1.0, 0.0)] };
    let lying_top = [0.25, 0.75].map(|y| lab.add(dynamic(0.0, y, lying)))[1];
    let upright =
        |y| BodyDef { lock_rotation: true, ..dynamic(5.0, y, Shape::capsule(num(0.5), num(0.25))) };
    let upright_top = [0.75, 3.0].map(|y| lab.add(upright(y)))[1];
    lab.run(300);
    assert!(lab.body(lying_top).position.is_within(at(0.0, 0.75), num(0.005)));
    assert!(lab.body(upright_top).position.is_within(at(5.0, 2.25), num(0.005)));
}
