//! What wakes a sleeper, and what a sensor sees.

use retick::prelude::*;
use retick_physics::d2::{self, Body, BodyDef, Collider, Scenery, Settings, Shape};
use retick_physics::{BodyKind, ContactEvent, ContactPhase, Group, Layers, d3};

use crate::lab::*;

fn sensor(shape: Shape) -> Collider {
    Collider { sensor: true, ..shape.into() }
}

fn sensed(events: Vec<ContactEvent>) -> Vec<ContactPhase> {
    events.iter().filter(|event| event.sensor).map(|event| event.phase).collect()
}

#[test]
fn a_sleeping_stack_falls_whatever_takes_its_support_away() {
    let changes: [fn(&mut Stage, Entity); 7] = [
        |sim, ledge| sim.get_mut::<Scenery>(ledge).unwrap().position.x -= fx!(20),
        |sim, ledge| sim.get_mut::<Scenery>(ledge).unwrap().collider.shape = block(1.0, 0.5),
        |sim, ledge| sim.get_mut::<Scenery>(ledge).unwrap().collider.layers = Layers::new(1, 0),
        |sim, ledge| sim.get_mut::<Scenery>(ledge).unwrap().collider.sensor = true,
        |sim, ledge| _ = sim.insert(ledge, Group::Apart(1)),
        d2::remove_body,
        |sim, ledge| _ = sim.despawn(ledge),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut lab = Lab::with(Settings::default());
        let (ledge, stack) = (lab.add(fixed(0.0, -0.5, block(5.0, 0.5))), lab.stack(3.0, 1.0, 2));
        lab.add(fixed(30.0, -0.5, block(5.0, 0.5)));
        let distant = lab.stack(30.0, 1.0, 1)[0];
        lab.edit(|sim| sim.insert(stack[0], Group::Apart(1)));
        lab.run(120);
        assert!(lab.bodies().iter().all(Body::is_asleep));
        lab.edit(|sim| change(sim, ledge));
        lab.run(1);
        assert!(lab.body(distant).is_asleep(), "change {number}");
        lab.run(59);
        assert!(
            lab.body(stack[0]).position.y < fx!(-4) && lab.body(stack[1]).position.y < fx!(1),
            "change {number}"
        );
    }
}

#[test]
fn a_sensor_and_a_sleeper_meet_and_part_whichever_moved() {
    for kind in [BodyKind::Static, BodyKind::Kinematic] {
        let mut lab = Lab::with(Settings::default()).floored();
        let sleeper = lab.stack(0.0, 1.0, 1)[0];
        lab.run(90);
        let zone = lab.add(BodyDef::new(kind, at(0.0, 1.0), sensor(ball(0.3))));
        assert_eq!(sensed(lab.run(5)), [ContactPhase::Began]);
        lab.edit(|sim| match sim.get_mut::<Scenery>(zone) {
            Some(scenery) => scenery.position.x += fx!(9),
            None => sim.get_mut::<Body>(zone).unwrap().velocity = at(9.0, 0.0),
        });
        assert_eq!(sensed(lab.run(60)), [ContactPhase::Ended]);
        assert!(lab.body(sleeper).is_asleep());
        let there = d2::transform_of(lab.world(), zone).unwrap().position.x;
        lab.edit(|sim| sim.get_mut::<Body>(sleeper).unwrap().position.x = there);
        assert_eq!(sensed(lab.run(1)), [ContactPhase::Began]);
    }
}

#[test]
fn a_sensor_hears_every_shot_that_crosses_it_and_none_that_a_wall_stops() {
    for (walled, shot) in [false, true]
        .into_iter()
        .flat_map(|walled| (0..40).map(move |shot| (walled, f64::from(shot))))
    {
        let mut lab = Lab::weightless();
        if walled {
            lab.add(fixed(0.1, 0.0, block(0.1, 5.0)));
        }
        lab.add(fixed(0.55, 0.0, sensor(block(0.05, 2.0))));
        lab.add(moving(dynamic(-3.0 - 0.13 * shot, 0.0, ball(0.1)), 20.0 + 9.0 * shot, 0.0));
        assert_eq!(sensed(lab.run(40)).len(), if walled { 0 } else { 2 }, "shot {shot}");
    }
}

#[test]
fn bodies_that_start_asleep_stay_put_until_one_is_touched() {
    let mut lab = Lab::with(Settings::default()).floored();
    let [hanging, low, high] = [(9.0, 5.0), (0.0, 0.5), (0.0, 1.5)]
        .map(|(x, y)| lab.add(BodyDef { asleep: true, ..dynamic(x, y, block(0.5, 0.5)) }));
    lab.run(1);
    assert!(lab.bodies().iter().all(Body::is_asleep));
    lab.run(30);
    lab.edit(|sim| d2::apply_impulse(sim, low, at(0.0, 6.0)));
    lab.run(2);
    assert!(lab.body(high).velocity.y > fx!(1));
    assert_eq!(lab.body(hanging).position, at(9.0, 5.0));
}

#[test]
fn the_two_dimensions_keep_their_own_events_in_one_world() {
    struct Both;

    impl Game for Both {
        type Config = ();
        type Input = ();
        type Command = ();
        type Event = ();

        fn id(&self) -> GameId {
            GameId::new("both", 1)
        }

        fn setup(&self, (): &(), sim: &mut Sim<Self>) {
            d2::setup(sim, Settings::default()).unwrap();
            d3::setup(sim, d3::Settings::default()).unwrap();
            for (kind, y) in [(BodyKind::Static, 0), (BodyKind::Dynamic, 1)] {
                let [flat, solid] = [(); 2].map(|()| sim.spawn(Prefab::new("thing")).id());
                d2::add_body(sim, flat, &BodyDef::new(kind, vec2(0, y), Shape::default())).unwrap();
                d3::add_body(
                    sim,
                    solid,
                    &d3::BodyDef::new(kind, vec3(0, y, 0), d3::Shape::default()),
                )
                .unwrap();
            }
        }

        fn tick(&self, sim: &mut Sim<Self>) {
            d2::step(sim);
            d3::step(sim);
        }
    }

    let mut game = retick::Sandbox::new(Both, (), 1);
    game.run(1).unwrap();
    let (&[flat], &[solid]) = (d2::events(&game.world), d3::events(&game.world)) else {
        panic!("each has one event")
    };
    assert!(game.world.has::<Body>(flat.a) && game.world.has::<d3::Body>(solid.a));
}
