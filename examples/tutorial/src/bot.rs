//! A player for tests and for the harness. It only reads the world.

use retick::mix;
use retick::prelude::*;
use retick_physics::d2::Body;

use crate::{Charge, Stick, Wrestler};

/// Walks toward the first rival.
pub fn input(world: &World, player: Player, _: Tick, _seed: u64) -> Stick {
    let position =
        |player| Some(world.get::<Body>(world.find_owned::<Wrestler>(player)?.0)?.position);
    let rival = world.players().iter().find(|&other| other != player);
    let way =
        rival.and_then(position).zip(position(player)).map_or(Vec2::ZERO, |(to, from)| to - from);
    Stick { x: way.x.cmp(&Fx::ZERO) as i8, y: way.y.cmp(&Fx::ZERO) as i8 }
}

/// Charges about once in 40 ticks, tired or not.
pub fn command(_: &World, player: Player, tick: Tick, seed: u64) -> Option<Charge> {
    mix(mix(seed, player.0.into()), tick.0.into()).is_multiple_of(40).then_some(Charge)
}
