//! The overlay's lines lie on the shapes that they outline.
#![cfg(feature = "physics")]

use bevy_app::App;
use bevy_ecs::prelude::In;
use bevy_time::TimePlugin;
use retick::math::Transform2;
use retick::prelude::*;
use retick_bevy::overlay::{Overlay, OverlayPlugin, Purpose};
use retick_bevy::{InputWanted, Match, RetickPlugin};
use retick_netcode::Session;
use retick_netcode::transport::NoNetwork;
use retick_physics::fighting::{Animation, Facing, Playback, Pose};
use retick_physics::{BodyKind, d2, d3};

struct Still(fn(&mut Stage));

impl Game for Still {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("still", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        self.0(sim);
    }

    fn tick(&self, _: &mut Sim<Self>) {}
}

fn drawn(plugin: OverlayPlugin<Still>, build: fn(&mut Stage)) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, RetickPlugin::<Still>::new(|_: In<InputWanted>| ()), plugin));
    app.insert_resource(Match::new(
        Session::offline(Still(build), ()).local(0).start().unwrap(),
        NoNetwork,
    ));
    (0..2).for_each(|_| app.update());
    app
}

#[track_caller]
fn assert_spans(app: &App, purpose: Purpose, least: [f32; 3], most: [f32; 3]) {
    let lines =
        app.world().resource::<Overlay>().lines().iter().filter(|line| line.purpose == purpose);
    let ends = lines.flat_map(|line| line.ends);
    let found = [
        ends.clone().reduce(bevy_math::Vec3::min).unwrap(),
        ends.reduce(bevy_math::Vec3::max).unwrap(),
    ];
    assert!(
        found[0].abs_diff_eq(least.into(), 1e-3) && found[1].abs_diff_eq(most.into(), 1e-3),
        "{found:?}"
    );
}

fn spawn(stage: &mut Stage) -> Entity {
    stage.spawn(Prefab::new("thing")).id()
}

#[test]
fn flat_colliders_and_their_parts_are_outlined_until_it_is_turned_off() {
    let mut app = drawn(OverlayPlugin::default(), |stage| {
        d2::setup(stage, Default::default()).unwrap();
        let [floor, body, part] = [(); 3].map(|()| spawn(stage));
        d2::add_body(
            stage,
            floor,
            &d2::BodyDef::new(BodyKind::Static, vec2(0, -1), d2::Shape::rectangle(fx!(5), fx!(1))),
        )
        .unwrap();
        let upright =
            d2::BodyDef::new(BodyKind::Dynamic, vec2(2, 3), d2::Shape::capsule(fx!(1), fx!(0.5)));
        d2::add_body(
            stage,
            body,
            &d2::BodyDef { rotation: Rot2::from_direction(Vec2::Y), ..upright },
        )
        .unwrap();
        let shape = d2::Shape::circle(fx!(1)).transformed(Transform2::from_position(vec2(4, 0)));
        d2::attach(stage, body, part, &d2::Collider { sensor: true, ..shape.into() }).unwrap();
    });
    assert_spans(&app, Purpose::Level, [-5.0, -2.0, 0.0], [5.0, 0.0, 0.0]);
    assert_spans(&app, Purpose::Body, [0.5, 2.5, 0.0], [3.5, 3.5, 0.0]);
    assert_spans(&app, Purpose::Sensor, [1.0, 6.0, 0.0], [3.0, 8.0, 0.0]);
    app.world_mut().resource_mut::<Overlay>().is_on = false;
    app.update();
    assert!(app.world().resource::<Overlay>().lines().is_empty());
}

#[test]
fn solid_colliders_and_their_parts_are_outlined() {
    let app = drawn(OverlayPlugin::default(), |stage| {
        d3::setup(stage, Default::default()).unwrap();
        let [rock, body, part] = [(); 3].map(|()| spawn(stage));
        let hull = d3::Hull::new(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z]).unwrap();
        d3::add_body(stage, rock, &d3::BodyDef::of_hull(BodyKind::Static, vec3(0, -5, 0), hull))
            .unwrap();
        d3::add_body(
            stage,
            body,
            &d3::BodyDef::new(BodyKind::Dynamic, vec3(0, 5, 0), d3::Shape::cuboid(vec3(1, 2, 3))),
        )
        .unwrap();
        let sensor = d3::Collider { sensor: true, ..d3::Shape::capsule(fx!(2), fx!(1)).into() };
        d3::attach(stage, body, part, &d3::PartDef::at(vec3(4, 0, 0), sensor)).unwrap();
    });
    assert_spans(&app, Purpose::Level, [0.0, -5.0, 0.0], [1.0, -4.0, 1.0]);
    assert_spans(&app, Purpose::Body, [-1.0, 3.0, -3.0], [1.0, 7.0, 3.0]);
    assert_spans(&app, Purpose::Sensor, [3.0, 2.0, -1.0], [5.0, 8.0, 1.0]);
}

#[test]
fn a_fighters_boxes_face_its_way() {
    const JAB: &str = r#"{ "frames": 3, "push": [-3, 0, 3, 14], "hurt": [{ "rect": [-4, 0, 4, 17] }],
        "attacks": [{ "frames": [1, 2], "boxes": [[3, 10, 9, 14]], "effect": 1 }] }"#;
    let plugin = OverlayPlugin::with(|_, _, overlay| {
        let animation: &Animation<u8> = &serde_json::from_str(JAB).unwrap();
        overlay.fighter(&Pose {
            animation,
            playback: Playback::default(),
            at: vec2(20, 0),
            facing: Facing::Left,
            throwable: true,
        });
    });
    let app = drawn(plugin, |_| {});
    assert_spans(&app, Purpose::Body, [17.0, 0.0, 0.0], [23.0, 14.0, 0.0]);
    assert_spans(&app, Purpose::Hurt, [16.0, 0.0, 0.0], [24.0, 17.0, 0.0]);
    assert_spans(&app, Purpose::Attack, [11.0, 10.0, 0.0], [17.0, 14.0, 0.0]);
}
