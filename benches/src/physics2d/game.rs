//! A scene as a Retick game.

use retick::prelude::*;
use retick_physics::d2::{self, Body, BodyDef, Collider, Settings, Shape};
use retick_physics::{BodyKind, Material};

use super::scene::{Item, Outline, Scene, walking_speed};

/// Loads a scene, and steps it on each tick.
pub struct SceneGame {
    scene: Scene,
    /// The rows of the capsules among the moving bodies.
    walkers: Vec<usize>,
}

impl SceneGame {
    /// The game of `scene`.
    pub fn new(scene: Scene) -> Self {
        let moving = scene.items.iter().filter(|item| item.dynamic).enumerate();
        Self {
            walkers: moving
                .filter(|(_, item)| item.outline == Outline::Capsule)
                .map(|(row, _)| row)
                .collect(),
            scene,
        }
    }
}

/// Sets up the physics, and adds the bodies of `scene` in their order.
pub fn load(stage: &mut Stage, scene: &Scene) {
    let settings =
        Settings { gravity: vec2(0, scene.gravity), sleep: false, ..Settings::default() };
    d2::setup(stage, settings).expect("the settings are in range");
    for item in &scene.items {
        let entity = stage.spawn(Prefab::new("item")).id();
        d2::add_body(stage, entity, &body_def(item)).expect("the scene is in range");
    }
}

fn body_def(item: &Item) -> BodyDef {
    let shape = match item.outline {
        Outline::Box => Shape::rectangle(item.size.x, item.size.y),
        Outline::Circle => Shape::circle(item.size.x),
        Outline::Capsule => Shape::capsule(item.size.x, item.size.y),
    };
    let material =
        Material { friction: item.friction, restitution: item.restitution, density: Fx::ONE };
    let kind = if item.dynamic { BodyKind::Dynamic } else { BodyKind::Static };
    BodyDef {
        velocity: item.velocity,
        lock_rotation: item.outline == Outline::Capsule,
        ..BodyDef::new(kind, item.position, Collider { material, ..shape.into() })
    }
}

impl Game for SceneGame {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("scene", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        load(sim, &self.scene);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let tick = sim.tick().0 - 1;
        for (walker, &row) in self.walkers.iter().enumerate() {
            sim.column_mut::<Body>().row_mut(row).velocity.x = walking_speed(walker, tick).into();
        }
        d2::step(sim);
    }
}
