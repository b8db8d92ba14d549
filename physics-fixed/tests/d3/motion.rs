//! Bodies against closed forms.

use retick::prelude::*;
use retick_physics::BodyKind;
use retick_physics::d3::{self, BodyDef, Settings, Shape};

use crate::rig::*;

#[test]
fn a_stack_of_ten_boxes_stands_for_a_minute() {
    for (on_mesh, twist) in [(false, 0.0), (false, 0.3), (true, 0.1)] {
        let mut rig = Rig::new();
        let _ =
            if on_mesh { rig.terrain(8, 0.7, material(0.6, 0.0), |_, _| 0.0) } else { rig.floor() };
        let place = |level: i32| v(0.02 * f64::from(level % 2), 0.5 + f64::from(level), 0);
        let turned = |level: i32| Quat::from_axis_angle(Vec3::Y, n(twist) * level);
        let stack: Vec<_> = (0..10)
            .map(|level| {
                rig.add(BodyDef { rotation: turned(level), ..dynamic(place(level), cube(0.5)) })
            })
            .collect();
        rig.run(3600);
        for (body, level) in rig.bodies(&stack).into_iter().zip(0..) {
            assert_close(Vec3 { y: place(level).y, ..body.position }, place(level), 0.005);
            assert_near(body.position.y, 0.5 + f64::from(level), 0.03);
            assert_near(body.rotation.angle_between(turned(level)), 0.0, 0.005);
            assert_near(body.velocity.length(), 0.0, 0.002);
        }
    }
}

#[test]
fn a_sphere_rolls_down_a_slope_at_five_sevenths_of_its_pull() {
    let (slope, radius) = (0.3_f64, 0.5);
    // Gravity is tilted in place of the floor, and along neither axis.
    let downhill = v(0.6, 0, 0.8);
    let gravity = downhill * n(10.0 * slope.sin()) - Vec3::Y * n(10.0 * slope.cos());
    let mut rig = Rig::with(Settings { gravity, ..Settings::default() });
    rig.floor();
    let sphere = rig.add(dynamic(v(0, radius, 0), ball(radius)));
    rig.run(300);
    let (body, speed) = (rig.body(sphere), 5.0 / 7.0 * 10.0 * slope.sin() * 5.0);
    assert_close(body.velocity, downhill * n(speed), speed * 0.001);
    assert_close(
        body.angular_velocity,
        Vec3::Y.cross(downhill) * n(speed / radius),
        speed / radius * 0.001,
    );
    assert_close(body.position, downhill * n(speed * 2.5) + v(0, radius, 0), speed * 2.5 * 0.002);
}

#[test]
fn a_skidding_sphere_rolls_on_at_five_sevenths_of_its_speed() {
    let mut rig = Rig::new();
    rig.floor();
    let sphere = rig.add(moving(v(0, 0.5, 0), v(7, 0, 0), ball(0.5)));
    rig.run(600);
    assert_close(rig.body(sphere).velocity, v(5, 0, 0), 0.005);
}

#[test]
fn a_free_spin_about_a_principal_axis_keeps_its_rate_for_a_minute() {
    let tilt = Quat::from_scaled_axis(v(0.3, 0.5, -0.9));
    for (shape, rate) in [
        (ball(0.5), 7.0),
        (cube(0.4), 3.0),
        (Shape::cuboid(v(1, 0.2, 0.5)), 5.0),
        (ball(0.1), 200.0),
    ] {
        let mut rig = Rig::weightless();
        let spin = tilt * v(0, rate, 0);
        let body = rig.add(BodyDef {
            rotation: tilt,
            angular_velocity: spin,
            ..dynamic(Vec3::ZERO, shape)
        });
        rig.run(3600);
        let body = rig.body(body);
        assert_close(body.angular_velocity, spin, 0.001 * rate);
        assert_near(
            body.rotation.angle_between(Quat::from_scaled_axis(spin * 60) * tilt),
            0.0,
            0.005,
        );
        assert_near(body.rotation.dot(body.rotation), 1.0, 1e-8);
    }
}

#[test]
fn a_lopsided_spin_precesses_about_its_angular_momentum() {
    let mut rig = Rig::weightless();
    let (across, along) = ((0.25 + 1.0) / 3.0, (0.25 + 0.25) / 3.0);
    let top = rig.add(BodyDef {
        angular_velocity: v(1, 3, 0),
        ..dynamic(Vec3::ZERO, Shape::cuboid(v(0.5, 1, 0.5)))
    });
    let momentum = v(across, 3.0 * along, 0);
    for second in 1..=10 {
        rig.run(60);
        let precession = Quat::from_scaled_axis(momentum / n(across) * second);
        let own_turn = Quat::from_axis_angle(Vec3::Y, n(3.0 * (1.0 - along / across)) * second);
        assert_near(rig.body(top).rotation.angle_between(precession * own_turn), 0.0, 0.005);
    }
}

#[test]
fn a_box_slides_as_far_as_coulomb_says_in_any_direction() {
    for heading in [0.0_f64, 0.4, 0.785, 2.0] {
        let mut rig = Rig::new();
        rig.floor();
        let direction = v(heading.cos(), 0, heading.sin());
        let slab = rig.add(moving(v(0, 0.2, 0), direction * 6, Shape::cuboid(v(0.5, 0.2, 0.5))));
        rig.run(120);
        assert_close(rig.body(slab).position, direction * 3 + v(0, 0.2, 0), 0.03);
    }
}

#[test]
fn a_box_holds_on_a_slope_under_its_angle_of_friction_and_no_steeper() {
    for (tangent, holds) in [(0.57, true), (0.63, false)] {
        let mut rig = Rig::with(Settings {
            gravity: v(7.07 * tangent, -10, 7.07 * tangent),
            sleep: false,
            ..Settings::default()
        });
        rig.floor();
        let slab = rig.add(dynamic(v(0, 0.2, 0), Shape::cuboid(v(0.5, 0.2, 0.5))));
        rig.run(300);
        let moved = rig.body(slab).position.distance(v(0, 0.2, 0));
        assert!(if holds { moved < fx!(0.01) } else { moved > fx!(3) }, "{tangent}: {moved}");
    }
}

#[test]
fn a_box_that_spins_on_the_floor_is_stopped_by_friction() {
    let mut rig = Rig::new();
    rig.floor();
    let top =
        rig.add(BodyDef { angular_velocity: v(0, 10, 0), ..dynamic(v(0, 0.5, 0), cube(0.5)) });
    rig.run(12);
    // Friction at the four corners, over an inertia of a sixth.
    assert_near(rig.body(top).angular_velocity.y, 10.0 - 0.2 * 6.0 * 0.5_f64.sqrt() * 6.0, 0.2);
    rig.run(60);
    assert_close(rig.body(top).angular_velocity, Vec3::ZERO, 0.001);
}

#[test]
fn every_shape_bounces_by_its_restitution_and_leaves_level() {
    for shape in [ball(0.5), cube(0.5), Shape::capsule(fx!(0.25), fx!(0.25))] {
        let mut rig = Rig::weightless();
        rig.floor();
        let body = rig.add(moving(v(0, 2, 0), v(0, -10, 0), made_of(shape, 0.6, 0.8)));
        rig.run(20);
        assert_close(rig.body(body).velocity, v(0, 8, 0), 0.02);
        assert_close(rig.body(body).angular_velocity, Vec3::ZERO, 0.05);
    }
}

#[test]
fn an_elastic_collision_keeps_momentum_and_energy() {
    let mut rig = Rig::weightless();
    let light = rig.add(BodyDef {
        mass: Some(fx!(1)),
        ..moving(v(-2, 0, 0), v(4, 0, 0), made_of(ball(0.5), 0.0, 1.0))
    });
    let heavy = rig.add(BodyDef { mass: Some(fx!(3)), ..dynamic(Vec3::ZERO, cube(0.5)) });
    rig.run(60);
    assert_close(rig.body(light).velocity, v(-2, 0, 0), 0.001);
    assert_close(rig.body(heavy).velocity, v(2, 0, 0), 0.001);
}

#[test]
fn bodies_from_a_gram_to_a_thousand_tonnes_move_by_impulse_over_mass() {
    for mass in [0.001, 1.0, 1000.0, 1e6] {
        let mut rig = Rig::weightless();
        let body = rig.add(BodyDef { mass: Some(n(mass)), ..dynamic(Vec3::ZERO, cube(0.5)) });
        rig.edit(|sim| d3::apply_impulse_at(sim, body, v(2.0 * mass, 0, 0), v(0, 0.5, 0)));
        rig.run(60);
        assert_close(rig.body(body).position, v(2, 0, 0), 1e-4);
        assert_close(rig.body(body).angular_velocity, v(0, 0, -6), 1e-3);
    }
}

#[test]
fn a_capsule_turns_by_the_inertia_of_a_tube_and_two_caps() {
    let (half, radius) = (0.6, 0.25_f64);
    let (tube, caps) = (2.0 * half * radius * radius, 4.0 / 3.0 * radius.powi(3));
    let across = tube * (radius * radius / 4.0 + half * half / 3.0)
        + caps * (0.4 * radius * radius + half * half + 0.75 * half * radius);
    let mut rig = Rig::weightless();
    let body = rig.add(dynamic(Vec3::ZERO, Shape::capsule(n(half), n(radius))));
    rig.edit(|sim| d3::apply_impulse_at(sim, body, v(0, 0, 0.1), v(0, 0.5, 0)));
    assert_near(rig.body(body).angular_velocity.x, 0.05 / (across * std::f64::consts::PI), 1e-4);
}

#[test]
fn damping_a_gravity_scale_and_a_rotation_lock_do_as_they_say() {
    let mut rig = Rig::new();
    let (velocity, angular_velocity) = (v(4, 0, 0), v(0, 4, 0));
    let floating = BodyDef {
        gravity_scale: Fx::ZERO,
        angular_velocity,
        ..moving(v(0, 50, 0), velocity, ball(0.5))
    };
    let damped = rig.add(BodyDef { linear_damping: fx!(1), angular_damping: fx!(2), ..floating });
    rig.floor();
    let tilt = Quat::from_axis_angle(Vec3::Z, fx!(0.3));
    let locked =
        rig.add(BodyDef { lock_rotation: true, rotation: tilt, ..dynamic(v(0, 1, 0), cube(0.5)) });
    rig.run(60);
    assert_close(rig.body(damped).velocity, velocity * n((-1.0_f64).exp()), 0.02);
    assert_close(rig.body(damped).angular_velocity, angular_velocity * n((-2.0_f64).exp()), 0.02);
    assert_eq!(rig.body(locked).rotation, tilt);
    assert_near(rig.body(locked).position.y, 0.5 * (0.3_f64.cos() + 0.3_f64.sin()), 0.002);
}

#[test]
fn a_kinematic_platform_carries_a_box_and_keeps_its_own_course() {
    let mut rig = Rig::with(Settings::default());
    let deck = BodyDef::new(BodyKind::Kinematic, v(0, -0.5, 0), Shape::cuboid(v(3, 0.5, 3)));
    let deck = rig.add(BodyDef { velocity: v(1, 0.5, 0), ..deck });
    let load = rig.add(dynamic(v(0, 0.5, 0), cube(0.5)));
    rig.run(240);
    assert_close(rig.body(deck).position, v(4, 1.5, 0), 1e-4);
    assert_close(rig.body(load).position, v(3.95, 2.5, 0), 0.05);
}

#[test]
fn a_scene_in_centimetres_behaves_as_it_does_in_metres() {
    let heights = [1, 128].map(|scale: u16| {
        let size = i32::from(scale);
        let mut rig = Rig::with(Settings {
            gravity: v(0, -10, 0) * size,
            units_per_metre: scale,
            ..Settings::default()
        });
        rig.add(fixed(v(0, -1, 0) * size, Shape::cuboid(v(9, 1, 9) * size)));
        let body = rig.add(moving(
            v(0, 3, 0) * size,
            v(1, 0, 0) * size,
            made_of(Shape::sphere(fx!(0.5) * size), 0.5, 0.6),
        ));
        rig.run(100);
        rig.body(body).position / size
    });
    assert_close(heights[1], heights[0], 1e-4);
}
