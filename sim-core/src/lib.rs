//! The deterministic core of Retick: fixed-point [`math`], [`State`], the [`World`] and the [`Game`] trait.
//!
//! A game is a function from a world and inputs to the next world. Sessions in `retick-netcode` run it
//! offline, between peers or under a server, with the same bits on every platform.

// Lets the derive name this crate from inside it.
extern crate self as retick;

pub mod abilities;
mod bytes;
#[doc(hidden)]
pub mod engine;
mod game;
mod ids;
pub mod math;
mod mix;
mod random;
mod rules1;
mod sandbox;
pub mod state;
mod time;
mod world;

pub use engine::record::{Order, Record};
pub use game::events::{Emit, Occurrence, What};
pub use game::roles::Area;
pub use game::{Cx, Game, GameId, Misuse, PrefabBuilder, SeatInput, Sim, Spawn, Stage, VIEW_LAG_STEPS};
pub use ids::{Entity, Player, Players, PlayersIter, PredictionKey, Prefab, Reason, Tick, Verdict};
pub use mix::mix;
pub use random::Dice;
pub use retick_derive::State;
pub use sandbox::Sandbox;
pub use state::{List, State};
pub use time::{Clock, Timer};
pub use world::{Column, Difference, MAX_WORLD_BYTES, Policy, RestoreError, SNAPSHOT_FORMAT, Version, World};

/// What nearly every game needs.
pub mod prelude {
    pub use crate::math::{Fx, Quat, Rot2, Vec2, Vec3, vec2, vec3};
    pub use crate::{
        Cx, Entity, Game, GameId, List, Player, Players, Policy, PredictionKey, Prefab, Reason, Sim, Stage,
        State, Tick, Timer, Verdict, World, fx,
    };
}
