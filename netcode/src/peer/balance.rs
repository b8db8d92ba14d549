//! Keeping the peers' clocks together, so that neither side takes all the rollbacks.

use retick::fx;
use retick::math::Fx;

use crate::pacing::Pacer;

/// An imbalance under this is left alone, so that a game locked to its display keeps one tick a
/// frame.
const TOLERANCE_TICKS: Fx = fx!(0.3);

/// Turns the mean excess into a change of pace.
#[derive(Default)]
pub(super) struct Balance {
    /// The lasting change that makes up for a clock that drifts.
    drift: Fx,
}

impl Balance {
    #[inline]
    pub fn pace_change(&mut self, excess: Fx, elapsed_ticks: Fx) -> Fx {
        // Raw numbers, which nothing here can overflow, are far cheaper than `Fx` products.
        let error = excess - excess.clamp(-TOLERANCE_TICKS, TOLERANCE_TICKS);
        let error = error.clamp(fx!(-5), fx!(5)).raw();
        // It leaks, or the errors of all the peers together could speed the whole match up.
        self.drift -= Fx::from_raw((error / 10 + self.drift.raw()) / 2000) * elapsed_ticks;
        Fx::from_raw(self.drift.raw() - error / 100)
            .clamp(-Pacer::MAX_PACE_CHANGE, Pacer::MAX_PACE_CHANGE)
    }
}
