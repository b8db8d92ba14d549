//! The state that every world has, whatever the game.

use core::marker::PhantomData;

use crate::State;
use crate::math::random::SecretKey;
use crate::state::PlayerData;
use crate::state::ids::{
    Entity, ManyPlayers, Player, Players, PredictionKey, Prefab, Tick, Verdict,
};
use crate::state::time::Clock;

/// The version of the engine's own rules that new worlds follow.
pub const ENGINE_RULES: u16 = 2;

/// How many of each seat's latest verdicts the world keeps.
pub const VERDICTS_KEPT: u32 = 64;

/// The header of a world: what is in no store.
#[derive(State, Clone, Copy)]
pub(crate) struct Match {
    pub tick: Tick,
    /// The first 64 seats. A larger match has all its players in [`CROWD`].
    pub players: Players,
    pub started_at: Tick,
    pub finished_at: Option<Tick>,
    pub clock: Clock,
    pub seed: u64,
    pub draws: u64,
    /// Stops at 255. The schema has the count.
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

/// In a match with hidden state: the server's key, which comes first, or that of the ids of one
/// seat's spawns.
#[derive(State, Clone, Copy)]
pub(crate) struct Secret {
    pub holder: Option<Player>,
    pub key: SecretKey,
}

/// In a view: marks an entity whose rows are of an earlier tick.
#[derive(State, Clone, Copy)]
pub(crate) struct Stale;

#[derive(State, Clone, Copy)]
pub(crate) struct Crowd(pub ManyPlayers);

#[derive(State, Clone, Copy)]
pub(crate) struct Config<C>(pub C);

/// The number of a built-in store, with the type of its rows.
pub(crate) struct Builtin<T>(pub usize, PhantomData<T>);

// Deltas and hashes go by these numbers, so they never change.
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

// Additions: engine rules 1 did not have them.
pub(crate) const OCCUPANTS: Builtin<Occupant> = Builtin(12, PhantomData);
pub(crate) const SECRETS: Builtin<Secret> = Builtin(13, PhantomData);
pub(crate) const CROWD: Builtin<Crowd> = Builtin(14, PhantomData);
pub(crate) const STALE: Builtin<Stale> = Builtin(15, PhantomData);

/// The stores before this one say what exists and whose it is, and roll back under every policy.
pub(crate) const FIRST_LIVE_STORE: usize = TELEPORTS.0;
pub(crate) const FIRST_GAME_STORE: usize = STALE.0 + 1;
