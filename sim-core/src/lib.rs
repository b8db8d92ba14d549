//! The deterministic core of Retick: fixed-point [`math`], [`State`], the [`World`] and the [`Game`] trait.
//!
//! A game is a function from a world and inputs to the next world. Sessions in `retick-netcode` run it
//! offline, between peers or under a server, with the same bits on every platform.

// Lets the derive name this crate from inside it.
extern crate self as retick;

pub mod abilities;
mod bytes;
pub mod engine;
mod game;
mod ids;
pub mod math;
mod mix;
mod random;
pub mod state;
mod time;
mod world;

pub use game::{Cx, Emit, Game, GameId, Misuse, PrefabBuilder, Sim, Spawn, Stage};
pub use ids::{Entity, Player, Players, PlayersIter, PredictionKey, Prefab, Reason, Tick, Verdict};
pub use random::Dice;
pub use retick_derive::State;
pub use state::{List, State};
pub use time::{Clock, Timer};
pub use world::{Column, Difference, Policy, RestoreError, Version, World};

/// What nearly every game needs.
pub mod prelude {
    pub use crate::math::{Fx, Quat, Rot2, Vec2, Vec3, vec2, vec3};
    pub use crate::{
        Cx, Entity, Game, GameId, List, Player, Players, Policy, PredictionKey, Prefab, Reason, Sim, Stage,
        State, Tick, Timer, Verdict, World, fx,
    };
}
