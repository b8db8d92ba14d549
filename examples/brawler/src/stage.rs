//! An island, and one-way platforms: two that stand, one that shuttles and a lift that rises out of
//! the island.

use retick::prelude::*;
use retick_physics::d2::{self, Body, BodyDef, Collider, Shape};
use retick_physics::{BodyKind, Layers};

use crate::Brawler;

/// Half the width and half the height of the island, whose top is at y = 0.
pub const ISLAND_HALF_SIZE: Vec2 = Vec2::new(fx!(7), fx!(0.75));
/// The same of each platform.
pub const PLATFORM_HALF_SIZE: Vec2 = Vec2::new(fx!(1.5), fx!(0.1));
/// The lower left and upper right corners of what a fighter must stay in.
pub const BOUNDS: [Vec2; 2] = [Vec2::new(fx!(-14), fx!(-6)), Vec2::new(fx!(14), fx!(14))];
/// The solid ground.
pub const ISLAND: Prefab = Prefab::new("island");
/// A platform that stands still.
pub const LEDGE: Prefab = Prefab::new("ledge");
/// The platform that goes up and down.
pub const LIFT: Prefab = Prefab::new("lift");
/// The platform that goes to and fro.
pub const SHUTTLE: Prefab = Prefab::new("shuttle");
/// Fighters meet the stage, and pass through each other.
pub(crate) const FIGHTER_LAYERS: Layers = Layers::new(2, 1);
const STAGE_LAYERS: Layers = Layers::new(1, 2);

/// A platform's swing about its middle.
#[derive(State, Clone, Copy)]
struct Track {
    middle: Vec2,
    swing: Vec2,
    /// In radians a second.
    rate: Fx,
    phase: Fx,
}

impl Track {
    fn place(&self) -> Vec2 {
        self.middle + self.swing * self.phase.sin()
    }
}

pub(crate) fn build(sim: &mut Sim<Brawler>) {
    let solid =
        |half: Vec2| Collider { layers: STAGE_LAYERS, ..Shape::rectangle(half.x, half.y).into() };
    let plank = Collider { one_way: true, ..solid(PLATFORM_HALF_SIZE) };
    add(
        sim,
        ISLAND,
        BodyDef::new(BodyKind::Static, vec2(0, -ISLAND_HALF_SIZE.y), solid(ISLAND_HALF_SIZE)),
    );
    for side in [-1, 1] {
        add(sim, LEDGE, BodyDef::new(BodyKind::Static, vec2(side * 5, fx!(2.4)), plank));
    }
    for (prefab, middle, swing, rate) in [
        (LIFT, vec2(0, fx!(1.6)), vec2(0, fx!(2.2)), fx!(1.1)),
        (SHUTTLE, vec2(0, 5), vec2(6, 0), fx!(0.6)),
    ] {
        // Were an area to hold one still, its riders would be predicted wrongly.
        sim.prefab(prefab).always_predicted();
        let track = Track { middle, swing, rate, phase: sim.dice().between(Fx::ZERO, Fx::TAU) };
        let platform = add(sim, prefab, BodyDef::new(BodyKind::Kinematic, track.place(), plank));
        sim.insert(platform, track);
    }
}

fn add(sim: &mut Sim<Brawler>, prefab: Prefab, def: BodyDef) -> Entity {
    let entity = sim.spawn(prefab).id();
    d2::add_body(sim, entity, &def).expect("the stage is in range");
    entity
}

/// Gives each platform the velocity that the step needs to take it to its next place.
pub(crate) fn drive(sim: &mut Sim<Brawler>) {
    sim.each2(|cx, track: &mut Track, body: &mut Body| {
        track.phase = (track.phase + track.rate * cx.tick_seconds()).rem_euclid(Fx::TAU);
        body.velocity = (track.place() - body.position) * i32::from(cx.tick_rate());
    });
}
