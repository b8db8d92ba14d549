//! Keeping the peers' clocks together, so that neither side takes all the rollbacks.

use core::time::Duration;

use retick::fx;
use retick::math::Fx;

use super::presence::RELAY_AFTER;
use crate::links::Links;
use crate::pacing::Pacer;
use crate::transport::Address;

/// An imbalance under this is left alone, so that a game locked to its display keeps one tick a
/// frame.
const TOLERANCE_TICKS: Fx = fx!(0.3);
/// The pace is set this often. That is enough, as an error takes a hundred ticks to steer out.
const STEERING_TICKS: Fx = fx!(7.5);

/// How many ticks this peer would have to give up, as the mean over those that it hears.
pub(super) fn mean_excess<A: Address>(links: &Links<A>, now: Duration) -> Fx {
    let heard =
        links.members().filter(|(_, link, _)| !link.connection.is_silent_for(RELAY_AFTER, now));
    let excesses = heard.filter_map(|(.., member)| member.advantage.excess());
    let (sum, count) = excesses.fold((Fx::ZERO, 0), |(sum, count), it| (sum + it, count + 1));
    sum / count.max(1)
}

/// Turns the mean excess into a change of pace.
#[derive(Default)]
pub(super) struct Balance {
    /// The lasting change that makes up for a clock that drifts.
    drift: Fx,
    /// Since the pace was last set.
    elapsed_ticks: Fx,
}

impl Balance {
    /// Lets time pass, and says whether the pace is to be set again.
    #[inline]
    pub fn is_due_after(&mut self, elapsed_ticks: Fx) -> bool {
        self.elapsed_ticks += elapsed_ticks;
        self.elapsed_ticks >= STEERING_TICKS
    }

    pub fn pace_change(&mut self, excess: Fx) -> Fx {
        let elapsed_ticks = core::mem::take(&mut self.elapsed_ticks);
        let error = excess - excess.clamp(-TOLERANCE_TICKS, TOLERANCE_TICKS);
        let error = error.clamp(fx!(-5), fx!(5));
        // It leaks, or the errors of all the peers together could speed the whole match up.
        self.drift -= (error / 10 + self.drift) / 2000 * elapsed_ticks;
        (self.drift - error / 100).clamp(-Pacer::MAX_PACE_CHANGE, Pacer::MAX_PACE_CHANGE)
    }
}
