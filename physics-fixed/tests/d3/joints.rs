//! Each kind of joint against its closed form.

use std::f64::consts::TAU;

use retick::prelude::*;
use retick_physics::d3::{
    self, BodyDef, Drive, Flex, JointDef, JointKind, JointOptions, Limits, Motor, Shape, Spring,
};

use crate::rig::*;

/// A body on a joint to a distant post.
fn hung(rig: &mut Rig, body: BodyDef, def: JointDef) -> (Entity, Entity) {
    let (post, body) = (rig.add(fixed(v(0, 50, 0), ball(0.1))), rig.add(body));
    (body, rig.join(post, body, def))
}

fn weighing(mass: f64, def: BodyDef) -> BodyDef {
    BodyDef { mass: Some(n(mass)), ..def }
}

fn limits(min: f64, max: f64) -> Option<Limits> {
    Some(Limits { min: n(min), max: n(max) })
}

#[test]
fn a_pendulum_on_a_ball_or_a_rod_has_its_period() {
    let start = v(0.06, -2, 0.08);
    let rod = JointDef { anchors: [Vec3::ZERO, start], ..JointDef::at(JointKind::Distance, start) };
    for (def, length) in
        [(JointDef::at(JointKind::Ball, Vec3::ZERO), 2.0 + 0.4 * 0.25 / 2.0), (rod, 2.0_f64)]
    {
        let mut rig = Rig::new();
        let bob = hung(&mut rig, dynamic(start, ball(0.5)), def).0;
        // After two and a quarter periods it is at the bottom, where its phase shows most.
        rig.run((2.25 * TAU * (length / 10.0).sqrt() * 60.0).round() as u32);
        assert_close(rig.body(bob).position, v(0, -2.0025, 0), 0.008);
        assert_near(rig.body(bob).velocity.length(), 0.1 * (10.0 / length).sqrt(), 0.01);
    }
}

#[test]
fn a_hinge_about_any_axis_is_driven_to_each_limit_and_stays_on_its_axis() {
    for (axis, speed, end) in [(v(0, 1, 0), 2, 1.2), (v(1, 2, -2), -2, -0.4), (v(0, 0, -1), 5, 1.2)]
    {
        let mut rig = Rig::new();
        let motor = Some(Motor { speed: n(speed), max_force: fx!(10) });
        let def = JointDef {
            limits: limits(-0.4, 1.2),
            motor,
            ..JointDef::at(JointKind::Revolute { axis }, Vec3::ZERO)
        };
        let door = hung(&mut rig, dynamic(v(0.5, 0, 0), Shape::cuboid(v(0.5, 1, 0.05))), def).0;
        rig.run(9);
        assert_close(rig.body(door).angular_velocity, axis.normalize() * speed, 0.05);
        rig.run(120);
        let turn = Quat::from_axis_angle(axis.normalize(), n(end));
        assert_close(rig.body(door).position, turn * v(0.5, 0, 0), 0.01);
        assert_close(rig.body(door).rotation * Vec3::Y, turn * Vec3::Y, 0.02);
    }
}

#[test]
fn a_slider_falls_along_its_axis_without_turning_and_stops_at_its_limit() {
    let (mut rig, axis) = (Rig::new(), v(2, -1, 2) / 3);
    let def = JointDef {
        limits: limits(-1.0, 3.0),
        ..JointDef::at(JointKind::Prismatic { axis }, v(0.3, 0.2, 0))
    };
    let bead = hung(&mut rig, dynamic(Vec3::ZERO, cube(0.4)), def).0;
    rig.run(60);
    assert_close(rig.body(bead).velocity, axis * 10 / 3, 0.02);
    rig.run(90);
    assert_close(rig.body(bead).position, axis * 3, 0.005);
    assert_close(rig.body(bead).rotation.xyz(), Vec3::ZERO, 0.002);
}

#[test]
fn a_cone_holds_a_limb_at_its_swing_and_its_twist_at_the_limit() {
    let mut rig = Rig::new();
    let def = JointDef {
        limits: limits(-0.3, 0.3),
        ..JointDef::at(JointKind::Cone { axis: Vec3::X, swing: fx!(0.5) }, Vec3::ZERO)
    };
    let limb = BodyDef {
        angular_damping: fx!(2),
        ..dynamic(v(0.5, 0, 0), Shape::cuboid(v(0.5, 0.1, 0.1)))
    };
    let limb = hung(&mut rig, limb, def).0;
    for _ in 0..240 {
        let along = rig.body(limb).rotation * Vec3::X;
        rig.edit(|sim| d3::apply_torque(sim, limb, along * fx!(0.005)));
        rig.run(1);
    }
    let rotation = rig.body(limb).rotation;
    assert_near((rotation * Vec3::X).x, 0.5_f64.cos(), 0.01);
    assert_near(rotation.x.atan2(rotation.w) * 2, 0.3, 0.02);
}

#[test]
fn a_weld_bears_the_weight_and_the_moment_of_its_beam_and_breaks_under_more() {
    let mut rig = Rig::new();
    let beam = weighing(3.0, dynamic(v(2, 0, 0), Shape::cuboid(v(2, 0.3, 0.3))));
    let (beam, joint) = hung(&mut rig, beam, JointDef::at(JointKind::Weld, Vec3::ZERO));
    rig.run(180);
    let reaction = d3::joint_reaction(rig.world(), joint).unwrap();
    assert_close(reaction.force, v(0, 30, 0), 0.1);
    assert_close(reaction.torque, v(0, 0, 60), 0.3);
    assert_close(rig.body(beam).position, v(2, 0, 0), 0.01);
    rig.edit(|sim| {
        sim.insert(joint, JointOptions { break_torque: Some(fx!(55)), ..JointOptions::default() })
    });
    rig.run(1);
    assert_eq!(
        d3::broken_joints(rig.world()).iter().map(|broken| broken.joint).collect::<Vec<_>>(),
        [joint]
    );
    rig.run(60);
    assert!(rig.body(beam).position.y < fx!(-4));
}

#[test]
fn springs_sag_by_their_frequency() {
    let (hertz, damping_ratio) = (fx!(2), fx!(1));
    let flex = Some(Flex { hertz, damping_ratio });
    let spring = Some(Spring { rest: fx!(1), hertz, damping_ratio });
    let rope = JointDef {
        anchors: [Vec3::Y, Vec3::ZERO],
        spring,
        ..JointDef::at(JointKind::Distance, Vec3::Y)
    };
    for def in [JointDef::soft_weld(Vec3::ZERO, flex, flex), rope] {
        let mut rig = Rig::new();
        let load = hung(&mut rig, weighing(70.0, dynamic(Vec3::ZERO, ball(0.5))), def).0;
        rig.run(180);
        assert_close(rig.body(load).position, v(0, -10.0 / (2.0 * TAU).powi(2), 0), 0.001);
    }
}

#[test]
fn a_motor_joint_accelerates_at_its_most_force_until_it_has_its_speed() {
    let mut rig = Rig::weightless();
    let drive = Drive {
        velocity: v(3, 0, 4),
        angular_velocity: v(0, 2, 0),
        max_force: fx!(5),
        max_torque: fx!(0.8),
    };
    let puck = hung(
        &mut rig,
        weighing(2.0, dynamic(Vec3::ZERO, ball(1.0))),
        JointDef::motor(Vec3::ZERO, drive),
    )
    .0;
    for (ticks, part) in [(60, Fx::HALF), (120, Fx::ONE)] {
        rig.run(ticks);
        assert_close(rig.body(puck).velocity, drive.velocity * part, 0.02);
        assert_close(rig.body(puck).angular_velocity, drive.angular_velocity * part, 0.02);
    }
}

#[test]
fn a_jointed_pair_in_free_flight_keeps_its_momentum_and_stays_joined() {
    let axis = v(1, 1, 0);
    for kind in [
        JointKind::Ball,
        JointKind::Revolute { axis },
        JointKind::Weld,
        JointKind::Cone { axis, swing: fx!(0.4) },
    ] {
        let mut rig = Rig::weightless();
        let a = rig.add(weighing(1.0, moving(v(-0.5, 0, 0), v(0, 4, 1), cube(0.3))));
        let b = rig.add(weighing(3.0, moving(v(0.5, 0, 0), v(1, 0, -3), cube(0.4))));
        rig.join(a, b, JointDef::at(kind, Vec3::ZERO));
        rig.run(300);
        let (a, b) = (rig.body(a), rig.body(b));
        assert_close(a.velocity + b.velocity * 3, v(3, 4, -8), 0.01);
        assert_close(
            a.transform().transform_point(v(0.5, 0, 0)),
            b.transform().transform_point(v(-0.5, 0, 0)),
            0.003,
        );
    }
}

#[test]
fn a_joint_that_cannot_work_is_refused_by_name() {
    let mut rig = Rig::new();
    let (bodies, joint) = ([0, 2].map(|x| rig.add(dynamic(v(x, 0, 0), ball(0.5)))), rig.spawn());
    for (def, word) in [
        (JointDef::at(JointKind::Revolute { axis: Vec3::ZERO }, Vec3::X), "axis"),
        (JointDef::at(JointKind::Cone { axis: Vec3::X, swing: fx!(4) }, Vec3::X), "swing"),
        (JointDef::at(JointKind::Ball, Vec3::X * 600), "anchor"),
        (JointDef { limits: limits(1.0, 0.0), ..JointDef::default() }, "limits"),
        (JointDef { kind: JointKind::Ball, ..JointDef::motor(Vec3::X, Drive::default()) }, "weld"),
    ] {
        let error = rig.edit(|sim| d3::add_joint(sim, joint, bodies, &def)).unwrap_err();
        assert!(error.to_string().contains(word), "{error} does not say {word}");
    }
}
