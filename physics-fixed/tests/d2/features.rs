//! Wheels, motor joints, soft welds, breaking, surfaces, forces, locks and groups, against their
//! closed forms.

use std::f64::consts::{PI, TAU};

use retick::prelude::*;
use retick_physics::d2::{
    self, BodyDef, Drive, Explosion, Flex, Joint, JointDef, JointKind, JointOptions, Motor, Spring,
    Surface,
};
use retick_physics::{Group, Layers, Locks};

use crate::lab::*;

fn weighing(mass: f64, def: BodyDef) -> BodyDef {
    BodyDef { mass: Some(num(mass)), ..def }
}

#[test]
fn a_car_sags_on_its_springs_and_drives_at_the_speed_of_its_wheels() {
    let mut lab = Lab::new().floored();
    let chassis = lab.add(weighing(8.0, dynamic(0.0, 1.0, block(1.5, 0.2))));
    for x in [-1.0, 1.0] {
        let wheel = lab.add(weighing(1.0, dynamic(x, 0.4, made_of(ball(0.4), 1.5, 0.0))));
        let spring = Spring { rest: fx!(0), hertz: fx!(4), damping_ratio: fx!(0.7) };
        let motor = Motor { speed: fx!(-10), max_force: fx!(5) };
        lab.join(chassis, wheel, JointDef::wheel(at(x, 0.4), Vec2::Y, spring, Some(motor)));
    }
    lab.run(360);
    let body = lab.body(chassis);
    assert_near(body.velocity.x, 4.0, 0.02);
    // A spring's frequency is that of the mass which its anchors have along it.
    let gyration_squared = (1.5 * 1.5 + 0.2 * 0.2) / 3.0;
    let mass = 1.0 / (1.0 + 1.0 / 8.0 + 1.0 / (8.0 * gyration_squared));
    assert_near(body.position.y, 1.0 - 40.0 / (mass * (TAU * 4.0).powi(2)), 0.005);
}

#[test]
fn a_motor_joint_accelerates_at_its_most_force_until_it_has_its_speed() {
    let mut lab = Lab::weightless();
    let (post, puck) =
        (lab.add(fixed(0.0, 9.0, ball(0.1))), lab.add(weighing(2.0, dynamic(0.0, 0.0, ball(1.0)))));
    let drive = Drive {
        velocity: at(3.0, 4.0),
        angular_velocity: fx!(2),
        max_force: fx!(5),
        max_torque: fx!(1),
    };
    lab.join(post, puck, JointDef::motor(Vec2::ZERO, drive));
    lab.run(60);
    assert!(lab.body(puck).velocity.is_within(at(1.5, 2.0), fx!(0.02)), "{:?}", lab.body(puck));
    assert_near(lab.body(puck).angular_velocity, 1.0, 0.02);
    lab.run(120);
    assert!(lab.body(puck).velocity.is_within(at(3.0, 4.0), fx!(0.01)));
    assert_near(lab.body(puck).angular_velocity, 2.0, 0.01);
}

#[test]
fn a_soft_weld_sags_as_a_spring_of_its_frequency_whatever_the_mass() {
    for mass in [0.01, 1.0, 5000.0] {
        let mut lab = Lab::new();
        let (post, load) = (
            lab.add(fixed(0.0, 9.0, ball(0.1))),
            lab.add(weighing(mass, dynamic(0.0, 0.0, ball(0.5)))),
        );
        let flex = Some(Flex { hertz: fx!(2), damping_ratio: fx!(1) });
        lab.join(post, load, JointDef::soft_weld(Vec2::ZERO, flex, flex));
        lab.edit(|sim| sim.get_mut::<d2::Body>(load).unwrap().angular_velocity = fx!(5));
        lab.run(180);
        assert_near(lab.body(load).position.y, -10.0 / (2.0 * TAU).powi(2), 0.001);
        assert_near(lab.body(load).rotation.sin, 0.0, 0.001);
    }
}

#[test]
fn a_weld_bears_the_weight_and_the_moment_of_its_beam() {
    let mut lab = Lab::new();
    let (wall, beam) = (
        lab.add(fixed(0.0, 9.0, ball(0.1))),
        lab.add(weighing(3.0, dynamic(2.0, 0.0, block(2.0, 0.3)))),
    );
    let joint = lab.join(wall, beam, JointDef::at(JointKind::Weld, Vec2::ZERO));
    lab.run(180);
    let reaction = d2::joint_reaction(lab.world(), joint).unwrap();
    assert!(reaction.force.is_within(at(0.0, 30.0), fx!(0.1)), "{reaction:?}");
    assert_near(reaction.torque, 60.0, 0.3);
}

#[test]
fn a_joint_breaks_once_under_more_than_it_can_bear_and_not_under_less() {
    for (mass, breaks) in [(0.7, false), (1.1, true)] {
        let mut lab = Lab::new();
        let (hook, load) = (
            lab.add(fixed(0.0, 9.0, ball(0.1))),
            lab.add(weighing(mass, dynamic(0.0, 0.0, ball(0.5)))),
        );
        let options = JointOptions { break_force: Some(fx!(10)), ..JointOptions::default() };
        let joint = lab.join(
            hook,
            load,
            JointDef { options, ..JointDef::at(JointKind::Revolute, Vec2::Y) },
        );
        let mut broken = Vec::new();
        for _ in 0..60 {
            lab.run(1);
            broken.extend(
                d2::broken_joints(lab.world()).iter().map(|broken| (broken.joint, broken.bodies)),
            );
        }
        assert_eq!(broken, Vec::from_iter(breaks.then_some((joint, [hook, load]))));
        assert_eq!(
            (lab.world().has::<Joint>(joint), lab.body(load).position.y < fx!(-3)),
            (!breaks, breaks)
        );
    }
}

#[test]
fn a_lost_joint_takes_away_its_own_tether_and_leaves_the_games() {
    for set_by_game in [false, true] {
        let mut lab = Lab::weightless();
        let [a, b, owner] = [0.0, 2.0, 9.0].map(|x| lab.add(dynamic(x, 0.0, ball(0.5))));
        let joint = lab.join(a, b, JointDef::at(JointKind::Weld, Vec2::X));
        lab.run(2);
        assert_eq!(lab.world().tether_of(b), Some(a));
        if set_by_game {
            lab.edit(|sim| sim.tether(b, Some(owner)));
        }
        lab.edit(|sim| sim.despawn(joint));
        lab.run(2);
        assert_eq!(lab.world().tether_of(b), set_by_game.then_some(owner));
    }
}

#[test]
fn rolling_resistance_stops_a_disc_where_its_law_says() {
    let mut lab = Lab::new().floored();
    let disc = lab.add(BodyDef {
        angular_velocity: fx!(-6),
        ..moving(dynamic(0.0, 0.5, ball(0.5)), 3.0, 0.0)
    });
    lab.edit(|sim| {
        sim.insert(disc, Surface { rolling_resistance: fx!(0.1), ..Surface::default() })
    });
    lab.run(360);
    // It slows by a tenth of gravity, over one and a half times its mass.
    assert_near(lab.body(disc).position.x, 9.0 / (2.0 * 1.0 / 1.5), 0.1);
    assert_near(lab.body(disc).velocity.x, 0.0, 0.001);
}

#[test]
fn a_conveyor_that_is_switched_on_wakes_its_load_and_brings_it_to_its_speed() {
    let mut lab = Lab::with(d2::Settings::default());
    let (belt, load) = (lab.add(fixed(0.0, -1.0, block(50.0, 1.0))), lab.stack(0.0, 1.0, 1)[0]);
    lab.run(90);
    assert!(lab.body(load).is_asleep());
    lab.edit(|sim| sim.insert(belt, Surface { conveyor: fx!(3), ..Surface::default() }));
    lab.run(15);
    assert_near(lab.body(load).velocity.x, 1.5, 0.05);
    lab.run(60);
    assert_near(lab.body(load).velocity.x, 3.0, 0.005);
}

#[test]
fn a_bumper_returns_a_ball_faster_than_it_came() {
    let mut lab = Lab::weightless();
    lab.add(fixed(3.0, 0.0, made_of(ball(1.0), 0.0, 1.5)));
    let shot = lab.add(moving(dynamic(0.0, 0.0, ball(0.2)), 8.0, 0.0));
    lab.run(40);
    assert_near(lab.body(shot).velocity.x, -12.0, 0.02);
}

#[test]
fn a_force_and_a_torque_act_for_one_step_and_wake_a_sleeper() {
    let mut lab = Lab::with(d2::Settings { gravity: Vec2::ZERO, ..Default::default() });
    let disc = lab.add(weighing(4.0, dynamic(0.0, 0.0, ball(1.0))));
    lab.run(60);
    assert!(lab.body(disc).is_asleep());
    for _ in 0..60 {
        lab.edit(|sim| {
            d2::apply_force(sim, disc, at(6.0, 0.0));
            let top = d2::transform_of(sim, disc).unwrap().position + Vec2::Y;
            d2::apply_force_at(sim, disc, at(2.0, 0.0), top);
            d2::apply_torque(sim, disc, fx!(8));
        });
        lab.run(1);
    }
    lab.run(30);
    assert_near(lab.body(disc).velocity.x, 2.0, 0.002);
    assert_near(lab.body(disc).angular_velocity, 3.0, 0.003);
}

#[test]
fn an_explosion_throws_bodies_outward_and_less_the_further_they_are() {
    let mut lab = Lab::weightless();
    let balls =
        [(2.0, 0.0), (0.0, -4.0), (7.0, 0.0)].map(|(x, y)| lab.add(dynamic(x, y, ball(1.0))));
    lab.edit(|sim| {
        d2::explode(
            sim,
            &Explosion { radius: fx!(5), impulse: num(10.0 * PI), ..Default::default() },
        )
    })
    .unwrap();
    for (ball, velocity) in balls.into_iter().zip([at(8.0, 0.0), at(0.0, -4.0), Vec2::ZERO]) {
        assert!(lab.body(ball).velocity.is_within(velocity, fx!(0.01)), "{:?}", lab.body(ball));
    }
}

#[test]
fn a_locked_axis_holds_against_gravity_and_contacts_and_the_other_stays_free() {
    let mut lab = Lab::new();
    let paddle = lab.add(dynamic(0.0, 0.0, block(1.0, 0.2)));
    lab.edit(|sim| sim.insert(paddle, Locks { y: true, turn_z: true, ..Locks::default() }));
    let load = lab.add(moving(dynamic(-0.5, 0.45, block(0.25, 0.25)), 2.1, 0.0));
    lab.run(120);
    assert_eq!(
        (lab.body(paddle).position.y, lab.body(paddle).rotation),
        (Fx::ZERO, Rot2::IDENTITY)
    );
    assert_near(lab.body(load).position.y, 0.45, 0.005);
    assert_near(lab.body(paddle).velocity.x, 2.1 * 0.25 / 1.05, 0.01);
}

#[test]
fn a_static_part_has_its_bodys_group_whatever_earlier_steps_have_derived() {
    for (keeps_its_root, forgets) in [(true, false), (true, true), (false, false), (false, true)] {
        let mut lab = Lab::new();
        let root = lab.add(fixed(0.0, -1.0, ball(0.1)));
        lab.attach(root, block(9.0, 1.0));
        let body = lab.add(dynamic(3.0, 0.5, ball(0.5)));
        lab.edit(|sim| {
            sim.insert(body, Group::Apart(1));
            (!keeps_its_root).then(|| sim.remove::<d2::Scenery>(root))
        });
        lab.run(5);
        lab.edit(|sim| sim.insert(root, Group::Apart(1)));
        if forgets {
            lab.0.runner.clear_scratch();
        }
        lab.run(60);
        // A root that has left the level is no body, and lends nothing.
        assert_eq!(lab.body(body).position.y < fx!(0), keeps_its_root, "{forgets}");
    }
}

#[test]
fn removing_a_body_takes_its_parts_whoever_their_parents_are_and_whenever_they_came() {
    for def in [dynamic(0.0, 0.0, ball(0.5)), fixed(0.0, 0.0, ball(0.5))] {
        let mut lab = Lab::new();
        let [first, second, other] = [(); 3].map(|()| lab.add(def));
        let [usual, adopted, kept] = [second, second, other].map(|it| lab.attach(it, ball(0.2)));
        let [late, ancestor] = [(); 2].map(|()| lab.spawn());
        lab.edit(|sim| {
            (sim.set_parent(adopted, Some(other)), sim.set_parent(second, Some(ancestor)))
        });
        lab.edit(|sim| {
            d2::remove_body(sim, first);
            for part in [late, ancestor] {
                d2::attach(sim, second, part, &ball(0.2).into()).unwrap();
            }
            sim.set_parent(late, None);
            sim.set_parent(kept, Some(second));
            d2::remove_body(sim, second);
        });
        for gone in [first, second, usual, adopted, late, ancestor] {
            assert_eq!(d2::body_of(lab.world(), gone), None);
        }
        assert_eq!(d2::body_of(lab.world(), kept), Some(other));
    }
}

#[test]
fn a_shared_group_overrides_the_layers() {
    let (all, none) = (Layers::default(), Layers::new(2, 0));
    for (groups, layers, stands) in [
        ([Group::Apart(1), Group::Apart(1)], all, false),
        ([Group::Apart(1), Group::Apart(2)], all, true),
        ([Group::Together(1), Group::Together(1)], none, true),
        ([Group::Together(1), Group::Together(2)], none, false),
    ] {
        let mut lab = Lab::new();
        let floor = lab.add(fixed(0.0, -1.0, block(9.0, 1.0)));
        let body = lab.add(dynamic(0.0, 0.5, d2::Collider { layers, ..ball(0.5).into() }));
        lab.edit(|sim| (sim.insert(floor, groups[0]), sim.insert(body, groups[1])));
        lab.run(60);
        assert_eq!(lab.body(body).position.y > fx!(0), stands, "{groups:?}");
    }
}
