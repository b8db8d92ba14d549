//! The ticks between reading a local input and running it.

use core::time::Duration;

use retick::math::Fx;
use retick::{Tick, fx};

use super::{InputDelay, SessionClock};
use crate::limits::MAX_INPUT_DELAY_TICKS;
use crate::pacing::{moment, tick_at};

/// An automatic delay moves by a tick at a time, and no more often than this.
const TUNING_INTERVAL: Duration = Duration::from_millis(500);
/// It leaves this many ticks to prediction, and adds no more unless the window needs it.
const COMFORT_TICKS: Fx = fx!(4);

pub(crate) struct Delay {
    setting: InputDelay,
    /// What the setting comes to.
    chosen: u32,
    /// What a client's link demands, whatever the setting.
    least: u32,
    tuned_at: Duration,
}

impl Delay {
    pub fn new(setting: InputDelay) -> Self {
        let mut delay = Self { setting, chosen: 0, least: 0, tuned_at: Duration::ZERO };
        delay.set(setting);
        delay
    }

    #[inline]
    pub fn ticks(&self) -> u32 {
        self.chosen.max(self.least)
    }

    pub fn set(&mut self, setting: InputDelay) {
        self.setting = setting;
        if let InputDelay::Fixed(ticks) = setting {
            self.chosen = ticks;
        }
    }

    /// A client has become the host.
    pub fn forget_link(&mut self) {
        *self = Self::new(self.setting);
    }

    /// Moves an automatic delay toward what the links need. `trip` gives the longest that an input
    /// takes to be answered.
    #[inline]
    pub fn tune(
        &mut self,
        clock: &SessionClock,
        window_ticks: u32,
        trip: impl FnOnce() -> Option<Duration>,
    ) {
        if self.setting != InputDelay::Auto || clock.now() < self.tuned_at + TUNING_INTERVAL {
            return;
        }
        self.tuned_at = clock.now();
        let lead = trip().map_or(Fx::ZERO, |trip| clock.in_ticks(trip) + Fx::HALF);
        let wanted =
            (lead - COMFORT_TICKS).min(COMFORT_TICKS).max(lead - moment(Tick(window_ticks)));
        let chosen = moment(Tick(self.chosen));
        if wanted > chosen {
            self.chosen = (self.chosen + 1).min(MAX_INPUT_DELAY_TICKS);
        } else if wanted <= Fx::ZERO && self.chosen <= 1 {
            self.chosen = 0;
        } else if wanted < chosen - fx!(1.5) {
            // Dropping only well below keeps a borderline link from changing it back and forth.
            self.chosen -= 1;
        }
    }

    /// Fits a client's delay to its round trip. It must cover the `shortfall` by which the client's
    /// lead would pass its window, or its inputs would all be late. Past the trip itself it would
    /// put the head behind the verified tick, and then no input would ever fall due. Both bounds
    /// give a little, so that jitter does not keep changing them.
    pub fn fit(&mut self, trip: Fx, shortfall: Fx) {
        let (trip, shortfall) = (tick_at(trip).0, tick_at(shortfall.ceil()).0);
        if let InputDelay::Fixed(wanted) = self.setting {
            self.chosen = self.chosen.clamp(trip, trip + 1).min(wanted);
        }
        let slack = if shortfall > 0 { 2 } else { 0 };
        self.least = self.least.clamp(shortfall, shortfall + slack).min(trip + 1);
    }
}
