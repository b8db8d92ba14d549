//! Continuous collision, layers, sensors, events, sleep, frozen bodies and clocks.

use retick::Dice;
use retick::prelude::*;
use retick_physics::d3::{self, Body, BodyDef, Collider, Settings, Shape};
use retick_physics::{BodyKind, ContactPhase, Layers};

use crate::rig::*;

/// The events of the next ticks.
fn events(rig: &mut Rig, ticks: u32) -> Vec<retick_physics::ContactEvent> {
    let tick = |_| {
        rig.run(1);
        d3::events(rig.world()).to_vec()
    };
    (0..ticks).flat_map(tick).collect()
}

fn stack(rig: &mut Rig, x: f64) -> Vec<Entity> {
    (0..4).map(|level| rig.add(dynamic(v(x, 0.5 + f64::from(level), 0), cube(0.5)))).collect()
}

#[test]
fn two_fast_projectiles_meet_head_on() {
    for shape in [ball(0.02), cube(0.02), Shape::capsule(fx!(0.05), fx!(0.02))] {
        let mut rig = Rig::weightless();
        let pair =
            [-1, 1].map(|side| rig.add(moving(v(-31, 0, 0) * side, v(400, 0, 0) * side, shape)));
        let met = events(&mut rig, 10);
        assert_near(met[0].speed, 800.0, 0.01);
        assert!(rig.body(pair[0]).position.x > rig.body(pair[1]).position.x, "{shape:?}");
    }
}

#[test]
fn a_bullet_that_passes_close_by_is_not_deflected() {
    for target in [ball(0.5), cube(0.5)] {
        let mut rig = Rig::weightless();
        rig.add(fixed(Vec3::ZERO, target));
        let bullet = rig.add(moving(v(-13, 0.56, 0), v(300, 0, 0), ball(0.05)));
        assert_eq!(events(&mut rig, 6), []);
        assert_eq!(rig.body(bullet).velocity, v(300, 0, 0));
    }
}

#[test]
fn nothing_escapes_a_room_of_thin_walls_at_any_speed() {
    let mut rig = Rig::weightless();
    for axis in 0..3 {
        let (mut half, mut at) = (v(3.1, 3.1, 3.1), Vec3::ZERO);
        (half[axis], at[axis]) = (fx!(0.005), fx!(3));
        for side in [at, -at] {
            rig.add(fixed(side, Shape::cuboid(half)));
        }
    }
    let mut draws = 0;
    let mut dice = Dice::new(5, 0, &mut draws);
    let place = |at: i32| v(at % 3 - 1, at / 3 % 3 - 1, at / 9 - 1) * fx!(1.5);
    let all: Vec<_> = (0..27)
        .map(|at| rig.add(dynamic(place(at), made_of(any_shape(&mut dice), 0.3, 0.9))))
        .collect();
    for tick in 0..400 {
        let kick = any_vector(&mut dice, 230.0);
        rig.edit(|sim| sim.get_mut::<Body>(all[tick % 27]).unwrap().velocity = kick);
        rig.run(1);
        assert!(
            rig.bodies(&all).iter().all(|body| body.position.abs().max_element() < fx!(3)),
            "tick {tick}"
        );
    }
}

#[test]
fn a_landing_begins_a_contact_once_and_a_despawn_ends_it() {
    let mut rig = Rig::with(Settings::default());
    let floor = rig.terrain(4, 0.4, material(0.6, 0.0), |_, _| 0.0);
    let body = rig.add(dynamic(v(0, 2.3, 0), cube(0.5)));
    let [landed] = events(&mut rig, 180)[..] else { panic!("one event") };
    assert_eq!(
        (landed.phase, landed.sensor, landed.other(body)),
        (ContactPhase::Began, false, Some(floor))
    );
    assert_near(landed.speed, 6.0, 0.2);
    assert!(rig.body(body).is_asleep());
    rig.edit(|sim| sim.despawn(floor));
    assert_eq!(
        events(&mut rig, 30).iter().map(|event| event.phase).collect::<Vec<_>>(),
        [ContactPhase::Ended]
    );
    assert_near(rig.body(body).velocity.y, -5.0, 0.01);
}

#[test]
fn a_sensor_reports_a_body_at_any_speed_and_does_not_slow_it() {
    for (speed, kind) in
        [(3, BodyKind::Dynamic), (390, BodyKind::Dynamic), (3, BodyKind::Kinematic)]
    {
        let mut rig = Rig::weightless();
        let gate = rig.add(fixed(Vec3::ZERO, Collider { sensor: true, ..cube(0.1).into() }));
        let body = rig.add(BodyDef { kind, ..moving(v(-2, 0, 0), v(speed, 0, 0), ball(0.1)) });
        let heard: Vec<_> =
            events(&mut rig, 90).iter().map(|event| (event.phase, event.sensor, event.b)).collect();
        assert_eq!(heard, [(ContactPhase::Began, true, gate), (ContactPhase::Ended, true, gate)]);
        assert_eq!(rig.body(body).velocity, v(speed, 0, 0));
    }
}

#[test]
fn layers_decide_what_collides() {
    let mut rig = Rig::new();
    rig.floor();
    let on = |member, mask| Collider { layers: Layers::new(member, mask), ..ball(0.5).into() };
    let ghost = rig.add(dynamic(v(5, 0.5, 0), on(2, 2)));
    let pair = [0.5, 2.0].map(|height| rig.add(dynamic(v(0, height, 0), on(4, 1))));
    rig.run(90);
    assert!(rig.body(ghost).position.y < fx!(-5));
    assert_close(rig.body(pair[1]).position, rig.body(pair[0]).position, 0.001);
}

#[test]
fn a_stack_sleeps_as_one_and_wakes_as_one_in_the_tick_that_it_is_struck() {
    let mut rig = Rig::with(Settings::default());
    rig.floor();
    let (struck, spared) = (stack(&mut rig, 0.0), stack(&mut rig, 9.0));
    let asleep = |rig: &Rig, stack: &[Entity]| {
        rig.bodies(stack).iter().filter(|body| body.is_asleep()).count()
    };
    for _ in 0..90 {
        rig.run(1);
        assert_eq!(asleep(&rig, &struck) % 4, 0);
    }
    assert_eq!(asleep(&rig, &struck), 4);
    rig.add(moving(v(-1.5, 3.5, 0), v(40, 0, 0), ball(0.5)));
    rig.run(1);
    assert_eq!((asleep(&rig, &struck), asleep(&rig, &spared)), (0, 4));
    assert!(rig.body(struck[3]).velocity.x > fx!(5));
}

#[test]
fn a_sleeping_stack_falls_when_its_base_is_taken_or_pushed_away() {
    let takes: [fn(&mut Stage, Entity); 2] =
        [d3::remove_body, |stage, base| d3::apply_impulse(stage, base, v(90, 0, 0))];
    for take in takes {
        let mut rig = Rig::with(Settings::default());
        rig.floor();
        let stack = stack(&mut rig, 0.0);
        rig.run(90);
        rig.edit(|sim| take(sim, stack[0]));
        rig.run(60);
        assert!(rig.body(stack[3]).position.y < fx!(2.7));
    }
}

#[test]
fn a_frozen_or_stopped_body_keeps_every_bit_and_bears_what_lands_on_it() {
    for frozen in [true, false] {
        let mut rig = Rig::new();
        let held = rig.add(moving(Vec3::ZERO, v(3, 0, 0), cube(0.5)));
        let load = rig.add(dynamic(v(0, 2, 0), cube(0.4)));
        if frozen {
            rig.0.runner.policies_mut().set(held, Some(Policy::Relay));
        } else {
            rig.edit(|sim| sim.clock_of(held).unwrap().stop_for(1000));
            rig.run(1);
        }
        let before = rig.body(held);
        rig.predict(90);
        assert_eq!(rig.body(held), before);
        assert_close(rig.body(load).position, v(0, 0.9, 0), 0.005);
    }
}

#[test]
fn a_clock_at_half_pace_takes_twice_as_long_over_the_same_flight() {
    let mut rig = Rig::new();
    let thrown =
        |z| BodyDef { angular_velocity: v(1, 2, 3), ..moving(v(0, 0, z), v(3, 8, 0), ball(0.5)) };
    let (normal, slow) = (rig.add(thrown(0)), rig.add(thrown(5)));
    rig.edit(|sim| sim.clock_of(slow).unwrap().set_scale(Fx::HALF));
    rig.run(60);
    let expected = rig.body(normal);
    rig.run(60);
    assert_close(rig.body(slow).position, expected.position + v(0, 0, 5), 0.06);
    assert_close(rig.body(slow).velocity, expected.velocity, 0.1);
    assert_near(rig.body(slow).rotation.angle_between(expected.rotation), 0.0, 0.04);
}

#[test]
fn a_stack_stays_put_through_slow_motion_and_a_stop_of_the_world() {
    let mut rig = Rig::new();
    rig.floor();
    let stack = stack(&mut rig, 0.0);
    rig.run(120);
    for scale in [0.25, 0.0, 1.0] {
        rig.edit(|sim| sim.clock().set_scale(n(scale)));
        assert_eq!(events(&mut rig, 20), []);
        assert_close(rig.body(stack[3]).position, v(0, 3.5, 0), 0.005);
    }
}

#[test]
fn a_heap_of_every_shape_comes_to_rest_without_sinking_into_itself() {
    let mut rig = Rig::with(Settings::default());
    rig.floor();
    let heap = rig.heap(72, Vec3::ZERO, 1);
    rig.run(1500);
    let mut hits = Vec::new();
    for &entity in &heap {
        let (body, shape) = (rig.body(entity), rig.world().get::<Collider>(entity).unwrap().shape);
        let others = d3::Filter { ignore: Some(entity), ..d3::Filter::default() };
        d3::Space::of(rig.world()).overlap(&shape, body.transform(), others, &mut hits).unwrap();
        assert!(
            body.is_asleep() && hits.iter().all(|hit| hit.distance > fx!(-0.005)),
            "{body:?} {hits:?}"
        );
    }
}

#[test]
fn a_body_that_is_made_kinematic_ends_its_contact_with_the_level() {
    let mut rig = Rig::new();
    rig.floor();
    let body = rig.add(dynamic(v(0, 0.5, 0), cube(0.5)));
    rig.run(30);
    rig.edit(|sim| sim.get_mut::<d3::Dynamics>(body).unwrap().kind = BodyKind::Kinematic);
    assert_eq!(
        events(&mut rig, 5).iter().map(|event| event.phase).collect::<Vec<_>>(),
        [ContactPhase::Ended]
    );
}

#[test]
fn a_sensor_sees_another_as_it_does_in_2d() {
    let mut rig = Rig::weightless();
    let sensor = Collider { sensor: true, ..cube(0.5).into() };
    rig.add(fixed(Vec3::ZERO, sensor));
    rig.add(BodyDef { kind: BodyKind::Kinematic, ..moving(v(-2, 0, 0), v(6, 0, 0), sensor) });
    let phases: Vec<_> = events(&mut rig, 60).iter().map(|event| event.phase).collect();
    assert_eq!(phases, [ContactPhase::Began, ContactPhase::Ended]);
}
