//! Events, sensors, layers, one-way platforms, sleep, clocks and frozen bodies.

use retick::prelude::*;
use retick_physics::d2::{self, Body, BodyDef, Collider, Settings, Shape, Space};
use retick_physics::{ContactEvent, ContactPhase, Layers};

use crate::lab::*;

fn story(events: &[ContactEvent]) -> Vec<(ContactPhase, Entity, Entity)> {
    events.iter().map(|event| (event.phase, event.a, event.b)).collect()
}

#[test]
fn a_landing_begins_once_with_its_speed_and_ends_when_either_is_despawned() {
    let mut lab = Lab::with(Settings::default());
    let floor = lab.add(fixed(0.0, -1.0, block(9.0, 1.0)));
    let boxed = lab.add(dynamic(0.0, 1.3, block(0.5, 0.5)));
    let events = lab.run(200);
    assert_eq!(story(&events), [(ContactPhase::Began, boxed, floor)]);
    assert_near(events[0].speed, 4.0, 0.2);
    assert_eq!(events[0].other(floor), Some(boxed));
    assert_near(Space::of(lab.world()).between(floor, boxed).unwrap().point.y, 0.0, 1e-3);
    assert!(lab.body(boxed).is_asleep());

    lab.edit(|sim| sim.despawn(floor));
    assert_eq!(story(&lab.run(30)), [(ContactPhase::Ended, boxed, floor)]);
    assert!(lab.body(boxed).position.y < fx!(0));
}

#[test]
fn events_of_one_tick_come_in_the_order_in_which_the_bodies_were_added() {
    let mut lab = Lab::new().floored();
    let balls = [3.0, -8.0, 20.0, 0.0].map(|x| lab.add(dynamic(x, 1.0, ball(0.5))));
    assert_eq!(lab.run(60).iter().map(|event| event.a).collect::<Vec<_>>(), balls);
}

#[test]
fn a_sensor_reports_slow_fast_and_kinematic_bodies_and_pushes_none() {
    for (kind, speed) in
        [(dynamic as fn(f64, f64, Shape) -> BodyDef, 3.0), (dynamic, 399.0), (kinematic, 3.0)]
    {
        let mut lab = Lab::weightless();
        let gate = lab.add(fixed(2.0, 0.0, Collider { sensor: true, ..block(0.1, 1.0).into() }));
        let runner = lab.add(moving(kind(0.0, 0.0, ball(0.1)), speed, 0.0));
        let events = lab.run(60);
        assert_eq!(
            story(&events),
            [(ContactPhase::Began, runner, gate), (ContactPhase::Ended, runner, gate)]
        );
        assert!(events.iter().all(|event| event.sensor));
        assert_eq!(lab.body(runner).velocity, at(speed, 0.0));
    }
}

#[test]
fn colliders_meet_only_when_each_is_in_the_others_mask() {
    for (layers, stands) in
        [(Layers::new(2, 1), true), (Layers::new(4, 1), false), (Layers::new(2, 6), false)]
    {
        let mut lab = Lab::new();
        lab.add(fixed(0.0, -1.0, Collider { layers: Layers::new(1, 2), ..block(9.0, 1.0).into() }));
        let body = lab.add(dynamic(0.0, 0.5, Collider { layers, ..ball(0.5).into() }));
        lab.run(60);
        assert_eq!(lab.body(body).position.y > fx!(0), stands);
    }
}

#[test]
fn a_part_collides_for_its_body_and_goes_with_it() {
    let mut lab = Lab::new().floored();
    let body = lab.add(BodyDef { lock_rotation: true, ..dynamic(0.0, 3.0, ball(0.5)) });
    let foot = lab.attach(body, Shape::Circle { radius: num(0.5), centre: at(1.0, -1.0) });
    assert_eq!(lab.run(90)[0].a, foot);
    assert_eq!(d2::body_of(lab.world(), foot), Some(body));
    assert_near(lab.body(body).position.y, 1.5, 0.005);
    assert_eq!(lab.body(body).rotation, Rot2::IDENTITY);
    lab.edit(|sim| d2::remove_body(sim, body));
    assert_eq!(lab.run(1)[0].phase, ContactPhase::Ended);
    assert_eq!([body, foot].map(|entity| d2::body_of(lab.world(), entity)), [None; 2]);
}

#[test]
fn a_one_way_platform_lets_a_jump_through_and_holds_the_landing() {
    for (jump, rests_at) in [(9.0, 2.6), (30.0, 2.6), (6.0, 0.5)] {
        let mut lab = Lab::new().floored();
        lab.add(fixed(0.0, 2.0, Collider { one_way: true, ..block(2.0, 0.1).into() }));
        let jumper = lab.add(BodyDef {
            lock_rotation: true,
            ..moving(dynamic(0.0, 0.5, block(0.3, 0.5)), 0.0, jump)
        });
        lab.run(480);
        assert_near(lab.body(jumper).position.y, rests_at, 0.005);
    }
}

#[test]
fn a_kinematic_platform_carries_a_load_keeps_it_awake_and_is_not_slowed() {
    let mut lab = Lab::with(Settings::default());
    let platform = lab.add(moving(kinematic(0.0, 0.0, block(2.0, 0.5)), 0.03, 0.02));
    let load = lab.add(dynamic(0.0, 1.0, block(0.5, 0.5)));
    lab.run(600);
    assert!(lab.body(platform).position.is_within(at(0.3, 0.2), num(1e-4)));
    assert!(lab.body(load).position.is_within(at(0.3, 1.2), num(0.005)));
}

#[test]
fn a_stack_sleeps_as_one_costs_no_save_and_wakes_as_one_on_the_tick_it_is_hit() {
    let mut lab = Lab::with(Settings::default()).floored();
    let (stack, other) = (lab.stack(0.0, 1.0, 5), lab.stack(9.0, 1.0, 2));
    lab.run(120);
    assert!(lab.bodies().iter().all(Body::is_asleep));
    let version = lab.world().column::<Body>().version();
    assert_eq!(lab.run(10), []);
    assert_eq!(lab.world().column::<Body>().version(), version);

    lab.add(BodyDef { gravity_scale: fx!(0), ..moving(dynamic(-2.0, 4.5, ball(0.4)), 6.0, 0.0) });
    while lab.run(1).is_empty() {}
    assert!(stack.iter().all(|&entity| !lab.body(entity).is_asleep()));
    assert!(lab.body(stack[4]).velocity.x > fx!(0.5));
    assert!(other.iter().all(|&entity| lab.body(entity).is_asleep()));

    lab.edit(|sim| d2::apply_impulse(sim, other[0], at(0.0, 8.0)));
    lab.run(1);
    assert!(lab.body(other[1]).velocity.y > fx!(1));
}

#[test]
fn a_frozen_body_is_immovable_and_keeps_its_contacts_and_its_velocity() {
    let mut lab = Lab::new().floored();
    let wall = lab.add(dynamic(0.0, 0.5, block(0.5, 0.5)));
    lab.run(10);
    lab.edit(|sim| d2::apply_impulse(sim, wall, at(0.0, 1.0)));
    lab.freeze(wall, true);
    let before = lab.body(wall);
    let shot = lab.add(BodyDef {
        gravity_scale: fx!(0),
        ..moving(dynamic(-30.0, 0.6, made_of(ball(0.1), 0.0, 1.0)), 300.0, 0.0)
    });
    assert_eq!(
        story(&lab.run(20)),
        [(ContactPhase::Began, wall, shot), (ContactPhase::Ended, wall, shot)]
    );
    assert_eq!(lab.body(wall), before);
    assert_near(lab.body(shot).velocity.x, -300.0, 0.01);
}

#[test]
fn bodies_follow_their_own_clock_and_the_worlds() {
    let mut lab = Lab::new().floored();
    let [plain, slow, stopped] = [-9.0, -6.0, -3.0].map(|x| lab.add(dynamic(x, 50.0, ball(0.5))));
    lab.edit(|sim| sim.clock_of(slow).unwrap().set_scale(Fx::HALF));
    lab.edit(|sim| sim.clock_of(stopped).unwrap().stop_for(100));
    lab.stack(0.0, 1.0, 8);
    lab.run(30);
    let halfway = lab.body(plain);
    lab.run(30);
    assert_near(lab.body(slow).velocity.y, real(halfway.velocity.y), 0.1);
    assert_near(lab.body(slow).position.y, real(halfway.position.y), 0.05);
    assert_eq!(lab.body(stopped).position, at(-3.0, 50.0));

    lab.edit(|sim| sim.clock().set_scale(fx!(0.25)));
    for _ in 0..20 {
        lab.run(1);
        assert!(
            lab.bodies()[3..].iter().all(|body| body.velocity.length() < fx!(0.5)),
            "the stack jumped"
        );
    }
    lab.edit(|sim| sim.clock().stop_for(9));
    lab.run(1);
    let before = lab.bodies().to_vec();
    lab.run(5);
    assert_eq!(lab.bodies(), before);
}

#[test]
fn a_lift_that_is_moved_by_hand_wakes_and_raises_its_load() {
    let mut lab = Lab::with(Settings::default());
    let (lift, load) = (lab.add(kinematic(0.0, -0.5, block(2.0, 0.5))), lab.stack(0.0, 1.0, 1)[0]);
    lab.run(90);
    assert!(lab.body(load).is_asleep());
    for _ in 0..100 {
        lab.edit(|sim| {
            let lift = sim.get_mut::<Body>(lift).unwrap();
            lift.position.y += fx!(0.01);
            lift.wake();
        });
        lab.run(1);
    }
    assert_near(lab.body(load).position.y, 1.5, 0.1);
}

#[test]
fn a_body_that_is_made_static_ends_its_contact_whether_or_not_a_distant_one_sleeps() {
    for distant in [0, 1] {
        let mut lab = Lab::with(Settings::default()).floored();
        let piece = lab.stack(0.0, 1.0, 1)[0];
        lab.stack(50.0, 1.0, distant);
        lab.run(90);
        lab.edit(|sim| {
            d2::remove_body(sim, piece);
            d2::add_body(sim, piece, &fixed(0.0, 0.5, block(0.5, 0.5))).unwrap();
        });
        assert_eq!(
            lab.run(1).iter().map(|event| event.phase).collect::<Vec<_>>(),
            [ContactPhase::Ended]
        );
    }
}

#[test]
fn a_sleeper_that_may_no_longer_sleep_wakes() {
    let mut lab = Lab::with(Settings::default()).floored();
    let body = lab.stack(0.0, 1.0, 1)[0];
    lab.run(90);
    lab.edit(|sim| sim.get_mut::<d2::Dynamics>(body).unwrap().can_sleep = false);
    lab.run(1);
    assert!(!lab.body(body).is_asleep());
}

#[test]
fn an_impulse_on_the_body_that_a_query_visits_adds_to_what_the_query_does() {
    let mut lab = Lab::weightless();
    let body = lab.add(BodyDef { mass: Some(Fx::ONE), ..dynamic(0.0, 0.0, ball(0.5)) });
    lab.edit(|sim| {
        sim.each(|cx, visited: &mut d2::Body| {
            visited.velocity.x += Fx::ONE;
            d2::apply_impulse(cx, body, vec2(10, 10));
        });
    });
    assert_eq!(lab.body(body).velocity, vec2(11, 10));
}
