//! A session's time, made from the moments that its updates are given.

use core::time::Duration;

use retick::math::Fx;

use crate::pacing::in_ticks;

/// A gap between two updates counts as this at most, so that a process that hangs does not wake to
/// find that everybody else has timed out.
const LONGEST_GAP: Duration = Duration::from_secs(1);

pub(crate) struct SessionClock {
    tick_rate: u16,
    last_given: Option<Duration>,
    now: Duration,
    ticks: Fx,
    elapsed_ticks: Fx,
    /// At the last update and at this one, with every gap counted in full.
    wall: [Duration; 2],
}

impl SessionClock {
    pub fn new(tick_rate: u16) -> Self {
        let (now, ticks, elapsed_ticks, wall) = Default::default();
        Self { tick_rate, last_given: None, now, ticks, elapsed_ticks, wall }
    }

    #[inline]
    pub fn has_started(&self) -> bool {
        self.last_given.is_some()
    }

    /// Begins an update, and returns all the time since the last.
    #[inline]
    pub fn pass_to(&mut self, given: Duration) -> Duration {
        let elapsed = given.saturating_sub(self.last_given.replace(given).unwrap_or(given));
        self.wall = [self.wall[1], self.wall[1].saturating_add(elapsed)];
        if elapsed < LONGEST_GAP {
            self.now += elapsed;
        } else {
            core::hint::cold_path();
            self.now += LONGEST_GAP;
        }
        let ticks = self.in_ticks(self.now);
        (self.elapsed_ticks, self.ticks) = (ticks - self.ticks, ticks);
        elapsed
    }

    /// Time since the first update, by which everything times out.
    #[inline]
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The same in ticks.
    #[inline]
    pub fn ticks(&self) -> Fx {
        self.ticks
    }

    /// Since the last update.
    #[inline]
    pub fn elapsed_ticks(&self) -> Fx {
        self.elapsed_ticks
    }

    /// Time since the first update as the other nodes have felt it, hangs included.
    #[inline]
    pub fn wall(&self) -> Duration {
        self.wall[1]
    }

    /// The earliest [`wall`](Self::wall) time at which a datagram of this update can have arrived.
    #[inline]
    pub fn earliest_arrival(&self) -> Duration {
        self.wall[0]
    }

    #[inline]
    pub fn tick_rate(&self) -> u16 {
        self.tick_rate
    }

    #[inline]
    pub fn in_ticks(&self, time: Duration) -> Fx {
        in_ticks(time, self.tick_rate)
    }

    /// Rounded up.
    #[inline]
    pub fn in_whole_ticks(&self, time: Duration) -> u32 {
        self.in_ticks(time).ceil().floor_int() as u32
    }
}
