//! How far ahead a client must run for its inputs to reach the server just in time.

use retick::math::Fx;
use retick::{Tick, fx};

use crate::pacing::moment;
use crate::play::RING_TICKS;

/// A sample this far from the mean is set aside, unless several in a row are.
const OUTLIER_TICKS: Fx = fx!(4);

pub(super) struct Lead {
    /// The local clock at which each tick's input was due to leave.
    sent_at: Vec<Fx>,
    /// An input that leaves at clock `c` is just on time if it is for tick `c + offset`.
    offset: Fx,
    /// The mean distance of a sample from `offset`.
    spread: Fx,
    samples: i32,
    outliers: u32,
    /// The mean time between updates, in ticks.
    update_ticks: Fx,
}

impl Lead {
    /// A first guess, from a server that was at `server` a one-way trip ago.
    pub fn new(clock: Fx, server: Fx, round_trip_ticks: Fx) -> Self {
        let offset = server + round_trip_ticks + Fx::HALF - clock;
        Self {
            sent_at: vec![clock; RING_TICKS],
            offset,
            spread: fx!(0.5),
            samples: 0,
            outliers: 0,
            update_ticks: Fx::ONE,
        }
    }

    pub fn note_sent(&mut self, tick: Tick, clock: Fx) {
        self.sent_at[tick.0 as usize % RING_TICKS] = clock;
    }

    /// The input for `tick` came `slack` ticks before its deadline.
    pub fn sample(&mut self, tick: Tick, slack: Fx) {
        let error = moment(tick) - self.sent_at[tick.0 as usize % RING_TICKS] - slack - self.offset;
        self.outliers =
            if error.abs() > OUTLIER_TICKS + self.spread * 2 { self.outliers + 1 } else { 0 };
        // A running mean of about 25 samples. Four outliers in a row mean that the link has
        // changed.
        if self.outliers == 0 {
            self.samples = (self.samples + 1).min(24);
            self.offset += error / (self.samples + 1);
            self.spread += (error.abs() - self.spread) / 32;
        } else if self.outliers == 4 {
            (self.offset, self.samples, self.outliers) = (self.offset + error, 0, 0);
        }
    }

    /// Starts afresh if the server has already confirmed what this lead would aim at, as after a
    /// freeze.
    pub fn keep_ahead_of(&mut self, clock: Fx, confirmed: Tick, round_trip_ticks: Fx) {
        if clock + self.offset < moment(confirmed) - Fx::TWO {
            (self.offset, self.samples) = (moment(confirmed) + round_trip_ticks - clock, 0);
        }
    }

    /// Lets an update pass, and returns how many ticks before its deadline an input should come.
    pub fn margin(&mut self, elapsed_ticks: Fx, loss_percent: u8) -> Fx {
        self.update_ticks += (elapsed_ticks.min(fx!(16)) - self.update_ticks) / 16;
        // Each tick of margin lets the next packet stand in for one more that is lost.
        let for_loss = Fx::ONE + (Fx::from(loss_percent.saturating_sub(6)) / 12).min(fx!(3));
        for_loss + self.spread * 2 + (self.update_ticks - Fx::ONE).max(Fx::ZERO) + fx!(0.25)
    }

    /// The tick, with its fraction, whose input would be just on time if it left now.
    pub fn deadline(&self, clock: Fx) -> Fx {
        clock + self.offset
    }
}
