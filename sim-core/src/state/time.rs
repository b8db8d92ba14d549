//! Clocks that can be scaled or stopped, and timers that follow them.

use crate::State;
use crate::math::Fx;

/// How fast time passes for the world or for one entity. Ticks themselves never pause.
///
/// A change shows from the next tick, so the order in which entities run does not matter.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    pace: Fx,
    scale: Fx,
    stopped_ticks: u32,
}

impl Clock {
    pub(crate) const NORMAL: Clock = Clock { pace: Fx::ONE, scale: Fx::ONE, stopped_ticks: 0 };

    /// Stops the clock for the next `ticks` ticks, or for longer if it already is: hit-stop. On an
    /// entity's clock, ticks on which the world's stands still do not count.
    pub fn stop_for(&mut self, ticks: u32) {
        self.stopped_ticks = self.stopped_ticks.max(ticks);
    }

    /// Ends a stop early.
    pub fn resume(&mut self) {
        self.stopped_ticks = 0;
    }

    /// Runs the clock at `scale` times the normal speed. A negative scale counts as 0.
    pub fn set_scale(&mut self, scale: Fx) {
        self.scale = scale.max(Fx::ZERO);
    }

    #[inline]
    pub(crate) fn pace(&self) -> Fx {
        self.pace
    }

    #[inline]
    pub(crate) fn at_next_tick(self) -> Clock {
        match self.stopped_ticks.checked_sub(1) {
            Some(stopped_ticks) => Clock { pace: Fx::ZERO, stopped_ticks, ..self },
            None => Clock { pace: self.scale, ..self },
        }
    }

    /// For an entity's clock: a stop waits while the `world`'s stands still.
    pub(crate) fn at_next_tick_under(self, world: Clock) -> Clock {
        let stopped_ticks = if world.pace == Fx::ZERO {
            self.stopped_ticks
        } else {
            self.stopped_ticks.saturating_sub(1)
        };
        Clock { stopped_ticks, ..self.at_next_tick() }
    }
}

/// A countdown in ticks of some clock. The default one is done.
///
/// ```
/// use retick::prelude::*;
///
/// let mut reload = Timer::ticks(2);
/// assert!(!reload.advance(Fx::ONE)); // in a query: `cx.pace()`
/// assert!(!reload.advance(Fx::ZERO)); // hit-stop
/// assert!(reload.advance(Fx::ONE) && reload.is_done());
/// ```
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timer {
    remaining_ticks: Fx,
}

impl Timer {
    /// A timer that is done after this many ticks at the normal pace.
    pub const fn ticks(ticks: u32) -> Self {
        let whole = if ticks > i32::MAX as u32 { i32::MAX } else { ticks as i32 };
        Self { remaining_ticks: Fx::from_int(whole) }
    }

    /// Counts down by one tick at `pace`, and says whether that is what finished it.
    pub fn advance(&mut self, pace: Fx) -> bool {
        let was_running = !self.is_done();
        self.remaining_ticks = (self.remaining_ticks - pace).max(Fx::ZERO);
        was_running && self.is_done()
    }

    /// Whether no time is left.
    pub fn is_done(&self) -> bool {
        self.remaining_ticks <= Fx::ZERO
    }

    /// The ticks left at the normal pace.
    pub fn remaining_ticks(&self) -> Fx {
        self.remaining_ticks
    }
}
