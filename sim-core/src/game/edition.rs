//! The few steps of a tick that differ between versions of the engine's rules.

use super::past::Hindsight;
use crate::state::ids::Player;
use crate::state::time::Clock;
use crate::world::World;

pub(crate) struct Edition {
    /// An entity's clock on the next tick, given the world's on that tick.
    pub advance_clock: fn(Clock, Clock) -> Clock,
    pub sight: fn(&World, Player) -> Hindsight,
    /// Whether a query's copy joins a write to the same field, or replaces it.
    pub merges_writes: bool,
    /// Whether players come and go once the match is finished.
    pub seats_after_finish: bool,
}

impl Edition {
    const CURRENT: Self = Self {
        advance_clock: Clock::at_next_tick_under,
        sight: Hindsight::of,
        merges_writes: true,
        seats_after_finish: true,
    };

    #[inline]
    pub(super) fn of(world: &World) -> &'static Self {
        if world.engine_rules() == 1 { &crate::rules1::TICKS } else { &Self::CURRENT }
    }
}
