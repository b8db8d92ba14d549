//! Surfaces, forces, locks and groups against their closed forms, what wakes a sleeper, and what a
//! sensor sees.

use retick::prelude::*;
use retick_physics::d3::{
    self, Body, BodyDef, Collider, Explosion, Scenery, Settings, Shape, Surface,
};
use retick_physics::{BodyKind, ContactPhase, Group, Layers, Locks};

use crate::rig::*;

fn sensed(rig: &mut Rig, ticks: u32) -> Vec<ContactPhase> {
    let mut phases = Vec::new();
    for _ in 0..ticks {
        rig.run(1);
        phases.extend(
            d3::events(rig.world()).iter().filter(|event| event.sensor).map(|event| event.phase),
        );
    }
    phases
}

fn sensor(shape: Shape) -> Collider {
    Collider { sensor: true, ..shape.into() }
}

#[test]
fn rolling_resistance_stops_a_ball_where_its_law_says() {
    let mut rig = Rig::new();
    rig.floor();
    let ball = rig.add(BodyDef {
        angular_velocity: v(0, 0, -6),
        ..moving(v(0, 0.5, 0), v(3, 0, 0), ball(0.5))
    });
    rig.edit(|sim| {
        sim.insert(ball, Surface { rolling_resistance: fx!(0.1), ..Surface::default() })
    });
    rig.run(360);
    // It slows by a tenth of gravity, over 1.4 times its mass.
    assert_close(rig.body(ball).position, v(9.0 * 1.4 / 2.0, 0.5, 0), 0.1);
    assert_close(rig.body(ball).velocity, Vec3::ZERO, 0.001);
}

#[test]
fn a_conveyor_carries_along_its_own_axes_and_a_bumper_adds_speed() {
    let mut rig = Rig::new();
    let belt = rig.add(BodyDef {
        rotation: Quat::from_axis_angle(Vec3::Y, Fx::FRAC_PI_2),
        ..fixed(-Vec3::Y, Shape::cuboid(v(50, 1, 50)))
    });
    rig.edit(|sim| sim.insert(belt, Surface { conveyor: v(3, 0, 0), ..Surface::default() }));
    let load = rig.add(dynamic(v(0, 0.5, 0), cube(0.5)));
    rig.add(fixed(v(3, 20, 0), made_of(ball(1.0), 0.0, 1.5)));
    let shot =
        rig.add(BodyDef { gravity_scale: fx!(0), ..moving(v(0, 20, 0), v(8, 0, 0), ball(0.2)) });
    rig.run(60);
    assert_close(rig.body(load).velocity, v(0, 0, -3), 0.01);
    assert_close(rig.body(shot).velocity, v(-12, 0, 0), 0.02);
}

#[test]
fn forces_torques_and_explosions_give_the_speeds_that_they_should() {
    let mut rig = Rig::weightless();
    let body = rig.add(BodyDef { mass: Some(fx!(5)), ..dynamic(Vec3::ZERO, ball(1.0)) });
    for _ in 0..60 {
        let top = rig.body(body).position + Vec3::Y;
        rig.edit(|sim| {
            d3::apply_force(sim, body, v(0, 0, 5));
            d3::apply_force_at(sim, body, v(10, 0, 0), top);
            d3::apply_torque(sim, body, v(4, 0, 0));
        });
        rig.run(1);
    }
    rig.run(10);
    assert_close(rig.body(body).velocity, v(2, 0, 1), 0.003);
    assert_close(rig.body(body).angular_velocity, v(2, 0, -5), 0.01);
    let centre = rig.body(body).position - Vec3::Y * 2;
    rig.edit(|sim| {
        d3::explode(
            sim,
            &Explosion { centre, radius: fx!(5), impulse: fx!(50), ..Default::default() },
        )
    })
    .unwrap();
    assert_close(rig.body(body).velocity, v(2, 8, 1), 0.01);
}

#[test]
fn bodies_that_are_locked_to_a_plane_stay_in_it_as_they_pile_up() {
    let mut rig = Rig::new();
    rig.floor();
    let bodies = rig.heap(18, Vec3::ZERO, 4);
    let locks = Locks { z: true, turn_x: true, turn_y: true, ..Locks::default() };
    rig.edit(|sim| bodies.iter().for_each(|&body| _ = sim.insert(body, locks)));
    let before = rig.bodies(&bodies);
    rig.run(180);
    for (before, after) in before.iter().zip(rig.bodies(&bodies)) {
        assert_eq!(after.position.z, before.position.z);
        assert_close(
            after.rotation.inverse() * Vec3::Z,
            before.rotation.inverse() * Vec3::Z,
            0.001,
        );
        assert!(after.position.y > fx!(0.1) && after.position.y < before.position.y);
    }
}

#[test]
fn a_sleeper_falls_whatever_takes_its_support_away() {
    let changes: [fn(&mut Stage, Entity); 7] = [
        |sim, ledge| sim.get_mut::<Scenery>(ledge).unwrap().position.x -= fx!(20),
        |sim, ledge| sim.get_mut::<Scenery>(ledge).unwrap().collider.shape = cube(0.5),
        |sim, ledge| sim.get_mut::<Scenery>(ledge).unwrap().collider.layers = Layers::new(1, 0),
        |sim, ledge| sim.get_mut::<Scenery>(ledge).unwrap().collider.sensor = true,
        |sim, ledge| _ = sim.insert(ledge, Group::Apart(1)),
        d3::remove_body,
        |sim, ledge| _ = sim.despawn(ledge),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut rig = Rig::with(Settings::default());
        let ledge = rig.add(fixed(v(0, -0.5, 0), Shape::cuboid(v(5, 0.5, 5))));
        let body = rig.add(BodyDef { asleep: number % 2 == 0, ..dynamic(v(3, 0.5, 0), cube(0.5)) });
        rig.edit(|sim| sim.insert(body, Group::Apart(1)));
        rig.run(if number % 2 == 0 { 1 } else { 90 });
        assert!(rig.body(body).is_asleep());
        rig.edit(|sim| change(sim, ledge));
        rig.run(60);
        assert!(rig.body(body).position.y < fx!(-4), "change {number}");
    }
}

#[test]
fn a_sensor_meets_and_leaves_a_sleeper_without_waking_it() {
    for kind in [BodyKind::Static, BodyKind::Kinematic] {
        let mut rig = Rig::with(Settings::default());
        rig.floor();
        let sleeper = rig.add(dynamic(v(0, 0.5, 0), cube(0.5)));
        rig.run(90);
        let zone = rig.add(BodyDef::new(kind, Vec3::Y, sensor(ball(0.3))));
        assert_eq!(sensed(&mut rig, 5), [ContactPhase::Began]);
        rig.edit(|sim| match sim.get_mut::<Scenery>(zone) {
            Some(scenery) => scenery.position.x += fx!(9),
            None => sim.get_mut::<Body>(zone).unwrap().velocity = v(9, 0, 0),
        });
        assert_eq!(sensed(&mut rig, 60), [ContactPhase::Ended]);
        assert!(rig.body(sleeper).is_asleep());
    }
}

#[test]
fn a_sensor_hears_every_shot_that_crosses_it_and_none_that_a_wall_stops() {
    for (walled, shot) in [false, true]
        .into_iter()
        .flat_map(|walled| (0..40).map(move |shot| (walled, f64::from(shot))))
    {
        let mut rig = Rig::weightless();
        if walled {
            rig.add(fixed(v(0.1, 0, 0), Shape::cuboid(v(0.1, 5, 5))));
        }
        rig.add(fixed(v(0.55, 0, 0), sensor(Shape::cuboid(v(0.05, 2, 2)))));
        rig.add(moving(v(-3.0 - 0.13 * shot, 0, 0), v(20.0 + 9.0 * shot, 0, 0), ball(0.1)));
        assert_eq!(sensed(&mut rig, 40).len(), if walled { 0 } else { 2 }, "shot {shot}");
    }
}
