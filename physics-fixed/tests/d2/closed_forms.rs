//! Motion and mass against their closed forms.

use std::f64::consts::PI;

use retick::math::Transform2;
use retick::prelude::*;
use retick_physics::d2::{self, BodyDef, Dynamics, JointDef, JointKind, Shape};

use crate::lab::*;

#[test]
fn a_projectile_follows_its_parabola_to_within_half_a_substep() {
    let mut lab = Lab::new();
    let shot = lab.add(moving(dynamic(0.0, 0.0, ball(0.1)), 12.0, 15.0));
    for tick in 1..=180 {
        lab.run(1);
        let (seconds, body) = (f64::from(tick) / 60.0, lab.body(shot));
        assert_near(body.position.x, 12.0 * seconds, 1e-4);
        // Semi-implicit Euler falls further by g * t * h / 2, which is 21 mm a second.
        assert_near(body.position.y, 15.0 * seconds - 5.0 * seconds * seconds, 0.0215 * seconds);
        assert_near(body.velocity.y, 15.0 - 10.0 * seconds, 1e-3);
    }
}

#[test]
fn a_pendulum_keeps_its_period_to_within_half_a_percent() {
    for kind in [JointKind::Revolute, JointKind::Distance] {
        let (mut lab, length, swing) = (Lab::new(), 2.0, 0.1_f64);
        let (x, y) = (length * swing.sin(), -length * swing.cos());
        let (hook, bob) = (lab.add(fixed(0.0, 0.0, ball(0.01))), lab.add(dynamic(x, y, ball(0.1))));
        let held_at = if kind == JointKind::Distance { at(x, y) } else { Vec2::ZERO };
        lab.join(
            hook,
            bob,
            JointDef { kind, anchors: [Vec2::ZERO, held_at], ..JointDef::default() },
        );
        let (mut crossings, mut last) = (Vec::new(), x);
        for tick in 0..900 {
            lab.run(1);
            let now = real(lab.body(bob).position.x);
            crossings.extend(
                (last > 0.0 && now <= 0.0).then(|| (f64::from(tick) + last / (last - now)) / 60.0),
            );
            last = now;
        }
        let expected = 2.0 * PI * (length / 10.0).sqrt() * (1.0 + swing * swing / 16.0);
        assert_near(num((crossings[4] - crossings[0]) / 4.0), expected, expected * 0.005);
    }
}

/// The speed after two seconds on a slope of 30 degrees.
fn speed_down_a_slope(shape: Shape, friction: f64) -> Fx {
    let (mut lab, rotation) = (Lab::new(), Rot2::from_angle(num(PI / 6.0)));
    lab.add(BodyDef { rotation, ..fixed(0.0, 0.0, made_of(block(50.0, 1.0), friction, 0.0)) });
    let position = rotation * at(0.0, 1.5);
    let slider =
        lab.add(BodyDef { rotation, position, ..dynamic(0.0, 0.0, made_of(shape, friction, 0.0)) });
    lab.run(120);
    lab.body(slider).velocity.length()
}

#[test]
fn a_slide_and_a_roll_down_a_slope_are_within_half_a_percent() {
    let sliding = 20.0 * (0.5 - 0.3 * (PI / 6.0).cos());
    assert_near(speed_down_a_slope(block(0.5, 0.5), 0.3), sliding, sliding * 0.005);
    assert_near(speed_down_a_slope(block(0.5, 0.5), 0.6), 0.0, 1e-4);
    assert_near(speed_down_a_slope(ball(0.5), 0.6), 20.0 / 3.0, 0.033);
}

#[test]
fn an_elastic_collision_is_within_a_millimetre_a_second() {
    for (first, second) in [(1.0, 1.0), (1.0, 3.0), (50.0, 0.1)] {
        let (mut lab, collider) = (Lab::weightless(), made_of(ball(0.5), 0.0, 1.0));
        let a = lab.add(BodyDef {
            mass: Some(num(first)),
            ..moving(dynamic(-2.0, 0.0, collider), 5.0, 0.0)
        });
        let b = lab.add(BodyDef {
            mass: Some(num(second)),
            ..moving(dynamic(2.0, 0.0, collider), -2.0, 0.0)
        });
        lab.run(60);
        let shared = (5.0 * first - 2.0 * second) / (first + second);
        assert_near(lab.body(a).velocity.x, 2.0 * shared - 5.0, 1e-3);
        assert_near(lab.body(b).velocity.x, 2.0 * shared + 2.0, 1e-3);
    }
}

#[test]
fn bodies_from_a_gram_to_a_thousand_tonnes_move_by_impulse_over_mass() {
    for mass in [0.001, 1.0, 1000.0, 1_000_000.0] {
        let mut lab = Lab::weightless();
        let body = lab.add(BodyDef { mass: Some(num(mass)), ..dynamic(0.0, 0.0, block(0.5, 0.5)) });
        lab.edit(|sim| d2::apply_impulse_at(sim, body, at(2.0 * mass, 0.0), at(0.0, 0.1)));
        lab.run(60);
        assert_near(lab.body(body).position.x, 2.0, 1e-4);
        assert_near(lab.body(body).rotation.angle(), -0.2 * 6.0, 1e-4);
    }
}

#[test]
fn damping_decays_at_its_rate_and_ends_in_a_full_stop() {
    let mut lab = Lab::weightless();
    let def = BodyDef {
        linear_damping: fx!(2),
        angular_damping: fx!(1),
        angular_velocity: fx!(3),
        ..dynamic(0.0, 0.0, ball(0.5))
    };
    let body = lab.add(moving(def, -4.0, 0.0));
    lab.run(60);
    assert_near(lab.body(body).velocity.x, -4.0 * (-2.0_f64).exp(), 0.02);
    assert_near(lab.body(body).angular_velocity, 3.0 * (-1.0_f64).exp(), 0.02);
    lab.run(900);
    assert_eq!((lab.body(body).velocity, lab.body(body).angular_velocity), (Vec2::ZERO, Fx::ZERO));
}

#[test]
fn masses_centres_and_inertias_match_their_formulas_at_every_size() {
    for size in [0.05, 1.0, 30.0] {
        let triangle =
            Shape::polygon(&[at(0.0, 0.0), at(0.0, 3.0 * size), at(3.0 * size, 0.0)]).unwrap();
        let capsule_moment = 4.0 * 8.0 / 12.0 + PI * (0.5 + 1.0 + 8.0 / (3.0 * PI));
        for (shape, area, centre, gyration_squared) in [
            (ball(size), PI, 0.0, 0.5),
            (block(size, 2.0 * size), 8.0, 0.0, 20.0 / 12.0),
            (Shape::capsule(num(size), num(size)), 4.0 + PI, 0.0, capsule_moment / (4.0 + PI)),
            (triangle, 4.5, 1.0, 1.0),
        ] {
            let mut lab = Lab::new();
            let body = lab.add(dynamic(0.0, 0.0, shape));
            let dynamics = *lab.world().get::<Dynamics>(body).unwrap();
            assert_near(dynamics.mass, area * size * size, 1e-3 * size * size);
            assert_near(dynamics.centre_of_mass.y, centre * size, 1e-4 * size);
            assert_near(dynamics.gyration, gyration_squared.sqrt() * size, 1e-4 * size);
        }
    }
}

#[test]
fn a_compound_body_weighs_what_its_parts_do_and_spins_about_their_centre() {
    let mut lab = Lab::weightless();
    let body = lab.add(BodyDef { angular_velocity: fx!(5), ..dynamic(0.0, 0.0, block(0.5, 0.5)) });
    lab.attach(body, block(1.0, 0.5).transformed(Transform2::from_position(at(1.5, 0.0))));
    let dynamics = *lab.world().get::<Dynamics>(body).unwrap();
    assert_near(dynamics.mass, 3.0, 1e-5);
    assert_near(dynamics.gyration, (10.0_f64 / 12.0).sqrt(), 1e-5);
    lab.run(600);
    assert!(
        lab.body(body)
            .transform()
            .transform_point(dynamics.centre_of_mass)
            .is_within(at(1.0, 0.0), num(1e-4))
    );
    assert_near(lab.body(body).rotation.angle(), 50.0 - 16.0 * PI, 1e-3);
}

#[test]
fn a_ball_weighted_off_its_centre_rights_itself() {
    let mut lab = Lab::new().floored();
    let def = BodyDef {
        centre_of_mass: Some(at(0.3, 0.0)),
        angular_damping: fx!(3),
        ..dynamic(0.0, 0.5, ball(0.5))
    };
    let toy = lab.add(def);
    lab.run(600);
    assert_near(lab.body(toy).rotation.angle(), -PI / 2.0, 0.01);
}
