//! Each kind of joint, with its limits, motor and spring.

use retick::prelude::*;
use retick_physics::d2::{self, BodyDef, JointDef, JointKind, Limits, Motor, Settings, Spring};

use crate::lab::*;

fn limits(min: f64, max: f64) -> Option<Limits> {
    Some(Limits { min: num(min), max: num(max) })
}

fn motor(speed: f64, max_force: f64) -> Option<Motor> {
    Some(Motor { speed: num(speed), max_force: num(max_force) })
}

/// A bar of mass 1 from the origin to x = 2, jointed to the level.
fn bar(mut lab: Lab, def: JointDef) -> (Lab, Entity) {
    let (post, bar) =
        (lab.add(fixed(0.0, 0.0, ball(0.3))), lab.add(dynamic(1.0, 0.0, block(1.0, 0.25))));
    lab.join(post, bar, def);
    (lab, bar)
}

#[test]
fn a_chain_of_20_links_holds_a_weight_of_10_links_hanging_and_swinging() {
    for (direction, most_stretch) in [(-Vec2::Y, 0.01), (Vec2::X, 0.07)] {
        let (mut lab, rotation) = (Lab::new(), Rot2::from_direction(direction));
        let mut links = vec![lab.add(fixed(0.0, 0.0, ball(0.05)))];
        for index in 0..=20 {
            let (position, mass) = (
                direction * num(0.5 * f64::from(index) + 0.25),
                if index == 20 { fx!(10) } else { fx!(1) },
            );
            let shape = if index == 20 { ball(0.25) } else { block(0.25, 0.06) };
            links.push(lab.add(BodyDef {
                position,
                rotation,
                mass: Some(mass),
                ..dynamic(0.0, 0.0, shape)
            }));
            let def = JointDef::at(JointKind::Revolute, direction * num(0.5 * f64::from(index)));
            lab.join(links[index as usize], links[index as usize + 1], def);
        }
        let energy = |lab: &Lab| -> f64 {
            let per_mass = |body: &d2::Body| {
                real(body.position.y * fx!(10) + body.velocity.length_squared() / fx!(2))
            };
            lab.bodies().iter().map(per_mass).sum::<f64>() + 9.0 * per_mass(&lab.bodies()[20])
        };
        let (first_energy, mut longest) = (energy(&lab), 0.0_f64);
        for _ in 0..1200 {
            lab.run(1);
            let gap = |joint: &d2::Joint| {
                let ends = [0, 1].map(|end| {
                    d2::transform_of(lab.world(), joint.bodies[end])
                        .unwrap()
                        .transform_point(joint.anchors[end])
                });
                real(ends[0].distance(ends[1]))
            };
            longest = longest.max(lab.world().column::<d2::Joint>().rows().iter().map(gap).sum());
            assert!(energy(&lab) < first_energy + 1.0);
        }
        println!("stretched by {longest} m");
        assert!(longest < 10.0 * most_stretch);
        assert_eq!(lab.world().root_of(links[21]), links[1]);
    }
}

#[test]
fn a_revolute_joint_stops_at_its_limits_and_its_motor_has_only_the_torque_it_was_given() {
    let hinge = JointDef::at(JointKind::Revolute, Vec2::ZERO);
    // Level, the bar needs a torque of 10.
    for (motor, angle) in [(None, -0.5), (motor(1.0, 11.0), 0.25), (motor(1.0, 8.0), -0.5)] {
        let (mut lab, bar) =
            bar(Lab::new(), JointDef { limits: limits(-0.5, 0.25), motor, ..hinge });
        lab.run(180);
        assert_near(lab.body(bar).rotation.angle(), angle, 0.005);
        assert_near(lab.body(bar).position.length(), 1.0, 0.002);
    }
    let (mut lab, bar) = bar(Lab::new(), JointDef { motor: motor(-7.0, 1000.0), ..hinge });
    lab.run(100);
    assert_near(lab.body(bar).angular_velocity, -7.0, 0.1);
}

#[test]
fn a_prismatic_joint_slides_on_its_axis_without_turning() {
    let slide = JointDef {
        limits: limits(-1.0, 2.0),
        ..JointDef::at(JointKind::Prismatic { axis: vec2(3, 4) }, Vec2::ZERO)
    };
    // The weight along the axis is 8.
    for (motor, along) in [(None, -1.0), (motor(2.0, 9.0), 2.0), (motor(2.0, 7.0), -1.0)] {
        let (mut lab, bar) = bar(Lab::new(), JointDef { motor, ..slide });
        lab.run(240);
        assert!(
            lab.body(bar).position.is_within(at(1.0 + 0.6 * along, 0.8 * along), num(0.005)),
            "{:?}",
            lab.body(bar)
        );
        assert_near(lab.body(bar).rotation.angle(), 0.0, 0.005);
    }
}

#[test]
fn a_weld_holds_a_cantilever_until_it_is_despawned() {
    let (mut lab, bar) = bar(Lab::new(), JointDef::at(JointKind::Weld, Vec2::ZERO));
    lab.run(120);
    assert!(lab.body(bar).position.is_within(at(1.0, 0.0), num(0.002)));
    let joint = lab.world().column::<d2::Joint>().entities()[0];
    lab.edit(|sim| sim.despawn(joint));
    lab.run(60);
    assert!(lab.body(bar).position.y < fx!(-1));
}

#[test]
fn a_distance_joint_is_a_rope_a_winch_or_a_spring() {
    let line = JointDef {
        kind: JointKind::Distance,
        anchors: [at(1.0, 2.0), at(1.0, 0.0)],
        ..JointDef::default()
    };
    let spring = Some(Spring { rest: fx!(2), hertz: fx!(1), damping_ratio: fx!(1) });
    for (def, height) in [
        (line, 0.0),
        (JointDef { limits: limits(0.0, 3.0), ..line }, -1.0),
        (JointDef { limits: limits(0.5, 3.0), motor: motor(-1.0, 20.0), ..line }, 1.5),
        (JointDef { spring, ..line }, -10.0 / std::f64::consts::TAU.powi(2)),
    ] {
        let (mut lab, bar) = bar(Lab::new(), def);
        lab.run(240);
        assert_near(lab.body(bar).position.y, height, 0.005);
    }
}

#[test]
fn jointed_bodies_keep_their_momentum_and_sleep_and_wake_together() {
    let mut lab = Lab::with(Settings { gravity: Vec2::ZERO, ..Settings::default() });
    let (a, b) =
        (lab.add(dynamic(0.0, 0.0, block(0.5, 0.5))), lab.add(dynamic(9.0, 0.0, block(1.0, 0.5))));
    lab.join(
        a,
        b,
        JointDef {
            kind: JointKind::Distance,
            anchors: [at(0.0, 0.2), at(9.0, 0.0)],
            ..JointDef::default()
        },
    );
    lab.run(60);
    assert!(lab.body(a).is_asleep() && lab.body(b).is_asleep());
    lab.edit(|sim| d2::apply_impulse(sim, a, at(-3.0, 0.0)));
    lab.run(60);
    assert!(lab.body(b).velocity.x < fx!(-0.5));
    assert_near(lab.body(a).velocity.x + lab.body(b).velocity.x * fx!(2), -3.0, 1e-3);
}

#[test]
fn a_sleeping_body_falls_when_its_joint_or_its_hook_goes() {
    for loses_hook in [false, true] {
        let mut lab = Lab::with(Settings::default());
        let (hook, lamp) =
            (lab.add(fixed(0.0, 5.0, ball(0.1))), lab.add(dynamic(0.0, 3.0, ball(0.5))));
        let joint = lab.join(hook, lamp, JointDef::at(JointKind::Revolute, at(0.0, 5.0)));
        lab.run(90);
        assert!(lab.body(lamp).is_asleep());
        lab.edit(|sim| sim.despawn(if loses_hook { hook } else { joint }));
        lab.run(30);
        assert_near(lab.body(lamp).velocity.y, -5.0, 0.01);
    }
}

#[test]
fn bodies_are_culled_together_for_just_as_long_as_joints_link_them() {
    let mut lab = Lab::weightless();
    let [a, b, c] = [0.0, 2.0, 4.0].map(|x| lab.add(dynamic(x, 0.0, ball(0.5))));
    lab.join(a, b, JointDef::at(JointKind::Weld, at(1.0, 0.0)));
    let second = lab.join(b, c, JointDef::at(JointKind::Weld, at(3.0, 0.0)));
    let roots = |lab: &Lab| [b, c].map(|body| lab.world().root_of(body));
    assert_eq!(roots(&lab), [a, a]);
    lab.edit(|sim| sim.despawn(a));
    lab.run(1);
    assert_eq!(roots(&lab), [b, b]);
    lab.edit(|sim| sim.despawn(second));
    lab.run(1);
    assert_eq!(roots(&lab), [b, c]);
}
