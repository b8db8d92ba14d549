//! A game of 1,000 entities that all move and turn on every tick, and its GDExtension.
#![expect(unsafe_code, reason = "every GDExtension has an unsafe entry")]

use godot::init::{ExtensionLibrary, InitStage, gdextension};
use retick::prelude::*;

/// How many there are.
pub const ENTITIES: usize = 1000;

/// The game.
#[derive(Clone)]
pub struct Swarm;

#[derive(State, Clone, Copy)]
struct Fly {
    #[state(position, blend)]
    at: Vec2,
    #[state(rotation, blend)]
    heading: Rot2,
}

impl Game for Swarm {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("swarm", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        for number in 0..ENTITIES as i32 {
            let fly = Fly {
                at: vec2(number % 40, number / 40),
                heading: Rot2::from_angle(number.into()),
            };
            sim.spawn(Prefab::new("fly")).with(fly);
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let turn = Rot2::from_angle(fx!(0.05));
        sim.each(|_, fly: &mut Fly| {
            fly.heading = (fly.heading * turn).normalize();
            fly.at += fly.heading.direction() * fx!(0.1);
        });
    }
}

struct SwarmExtension;

#[gdextension]
// SAFETY: the benchmark uses Godot's objects on the main thread, and none once freed.
unsafe impl ExtensionLibrary for SwarmExtension {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            retick_godot::set_game(|_| Ok(retick_godot::Export::new(Swarm, ())));
        }
    }
}
