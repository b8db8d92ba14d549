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
        let error =
            (excess - excess.clamp(-TOLERANCE_TICKS, TOLERANCE_TICKS)).clamp(fx!(-5), fx!(5));
        if error == Fx::ZERO && self.drift == Fx::ZERO {
            return Fx::ZERO;
        }
        // It leaks, or the errors of all the peers together could speed the whole match up.
        self.drift -= (error * fx!(0.00005) + self.drift * fx!(0.0005)) * elapsed_ticks;
        (self.drift - error * fx!(0.01)).clamp(-Pacer::MAX_PACE_CHANGE, Pacer::MAX_PACE_CHANGE)
    }
}
