//! The deterministic core of Retick: fixed-point [`math`], [`State`], the [`World`] and the
//! [`Game`] trait.
//!
//! A game is a function from a world and inputs to the next world. Sessions in `retick-netcode` run
//! it offline, between peers or under a server, with the same bits on every platform.

// Each layer imports only those to its right: abilities, engine, columns → game → world → state →
// math.

// Lets the derive name this crate from inside it.
extern crate self as retick;

pub mod abilities;
#[doc(hidden)]
pub mod columns;
#[doc(hidden)]
pub mod engine;
mod game;
pub mod math;
mod rules1;
pub mod state;
mod world;

pub use engine::record::{Order, Record};
pub use engine::sandbox::Sandbox;
pub use game::events::{Emit, Occurrence, What};
pub use game::reuse::{Reuse, ReuseMismatch, ReuseReport};
pub use game::roles::Area;
pub use game::{
    Cx, Game, GameId, Misuse, PrefabBuilder, SeatInput, Sight, Sim, Spawn, Stage, TuningError,
    VIEW_LAG_STEPS, Vantage,
};
pub use math::mix::mix;
pub use math::random::Dice;
pub use retick_derive::State;
pub use state::ids::{
    Entity, ManyPlayers, Player, Players, PlayersIter, PredictionKey, Prefab, Reason, Tick, Verdict,
};
pub use state::time::{Clock, Timer};
pub use state::{DataTooLarge, List, PlayerData, State};
pub use world::{
    Column, Difference, MAX_WORLD_BYTES, Policy, Privacy, RestoreError, SNAPSHOT_FORMAT, Version,
    World,
};

/// What nearly every game needs.
pub mod prelude {
    pub use crate::math::{Fx, Quat, Rot2, Vec2, Vec3, vec2, vec3};
    pub use crate::{
        Cx, Entity, Game, GameId, List, Player, Players, Policy, PredictionKey, Prefab, Reason,
        Sim, Stage, State, Tick, Timer, Verdict, World, fx,
    };
}
