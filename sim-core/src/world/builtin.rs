//! The state that every world has, whatever the game.

use core::marker::PhantomData;

use crate::State;
use crate::state::PlayerData;
use crate::state::ids::{Entity, Player, Players, PredictionKey, Prefab, Tick, Verdict};
use crate::state::time::Clock;

/// The version of the engine's own rules that new worlds follow.
pub const ENGINE_RULES: u16 = 2;

/// How many of each seat's latest verdicts the world keeps.
pub const VERDICTS_KEPT: u32 = 64;

#[derive(State, Clone, Copy)]
pub(crate) struct Match {
    pub tick: Tick,
    pub players: Players,
    pub started_at: Tick,
    pub finished_at: Option<Tick>,
    pub clock: Clock,
    pub seed: u64,
    pub draws: u64,
    pub seats: u8,
    pub tick_rate: u16,
    pub engine_rules: u16,
}

#[derive(State, Clone, Copy)]
pub(crate) struct Owner(pub Player);

#[derive(State, Clone, Copy)]
pub(crate) struct Parent(pub Entity);

#[derive(State, Clone, Copy)]
pub(crate) struct Tether(pub Entity);

#[derive(State, Clone, Copy)]
pub(crate) struct SpawnKey(pub PredictionKey);

#[derive(State, Clone, Copy)]
pub(crate) struct SpawnCount(pub u32);

#[derive(State, Clone, Copy)]
pub(crate) struct Draws(pub u64);

#[derive(State, Clone, Copy)]
pub(crate) struct Teleports(pub u16);

#[derive(State, Clone, Copy)]
pub(crate) struct Counter {
    pub name: u64,
    pub count: u32,
}

#[derive(State, Clone, Copy)]
pub(crate) struct Verdicts {
    pub player: Player,
    pub last_number: u32,
    /// By command number, wrapping.
    pub latest: [Verdict; VERDICTS_KEPT as usize],
}

/// There is a row only for a seat that has had data or a bot.
#[derive(State, Clone, Copy)]
pub(crate) struct Occupant {
    pub player: Player,
    pub is_bot: bool,
    pub data: Option<PlayerData>,
}

#[derive(State, Clone, Copy)]
pub(crate) struct Config<C>(pub C);

/// The number of a built-in store, with the type of its rows.
pub(crate) struct Builtin<T>(pub usize, PhantomData<T>);

pub(crate) const ENTITIES: Builtin<Prefab> = Builtin(0, PhantomData);
pub(crate) const OWNERS: Builtin<Owner> = Builtin(1, PhantomData);
pub(crate) const PARENTS: Builtin<Parent> = Builtin(2, PhantomData);
pub(crate) const TETHERS: Builtin<Tether> = Builtin(3, PhantomData);
pub(crate) const SPAWN_KEYS: Builtin<SpawnKey> = Builtin(4, PhantomData);
pub(crate) const SPAWN_COUNTS: Builtin<SpawnCount> = Builtin(5, PhantomData);
pub(crate) const COUNTERS: Builtin<Counter> = Builtin(6, PhantomData);
pub(crate) const VERDICTS: Builtin<Verdicts> = Builtin(7, PhantomData);
pub(crate) const TELEPORTS: Builtin<Teleports> = Builtin(8, PhantomData);
pub(crate) const DRAWS: Builtin<Draws> = Builtin(9, PhantomData);
pub(crate) const CLOCKS: Builtin<Clock> = Builtin(10, PhantomData);

pub(crate) const fn config<C>() -> Builtin<Config<C>> {
    Builtin(11, PhantomData)
}

/// An addition: engine rules 1 did not have it.
pub(crate) const OCCUPANTS: Builtin<Occupant> = Builtin(12, PhantomData);

/// The stores before this one say what exists and whose it is, and roll back under every policy.
pub(crate) const FIRST_LIVE_STORE: usize = TELEPORTS.0;
pub(crate) const FIRST_GAME_STORE: usize = OCCUPANTS.0 + 1;
