//! Whether one follower gets deltas or full frames.
//!
//! Under heavy loss a frame of many fragments never arrives whole. The follower then gets full
//! frames, which are resent piece by piece, and after each a trial of deltas. Only that trial can
//! end recovery.

use retick::Tick;

/// Deltas acknowledged in a row that show a link to be well again.
const ACKS_TO_RECOVER: u32 = 6;
/// A trial fails after a round trip and this many ticks without an acknowledgement.
const TRIAL_SLACK_TICKS: u32 = 16;

/// What a feed knows on one tick.
pub(super) struct FeedStatus {
    /// The newest tick that can be sent.
    pub newest: Tick,
    /// The newest that the follower has acknowledged.
    pub baseline: Tick,
    pub round_trip_ticks: u32,
    /// How long the baseline is watched before it is judged.
    pub window_ticks: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Health {
    /// From the tick `from`, at which the baseline was `baseline`, it must advance at half the tick
    /// rate.
    Watching { from: Tick, baseline: Tick },
    /// In recovery, with deltas on trial until `deadline`.
    OnTrial { deadline: Tick, baseline: Tick, acks: u32 },
}

impl Health {
    /// The state after a full frame has been acknowledged, which alone is no sign of health.
    pub fn after_full_frame(signs: &FeedStatus, recovering: bool) -> Self {
        let first_ack_by = signs.newest + signs.round_trip_ticks + TRIAL_SLACK_TICKS;
        if recovering {
            Self::OnTrial { deadline: first_ack_by, baseline: signs.baseline, acks: 0 }
        } else {
            Self::Watching { from: first_ack_by, baseline: signs.baseline }
        }
    }

    /// The state after this tick, or `None` if a full frame is needed.
    #[inline]
    pub fn check(self, signs: &FeedStatus) -> Option<Self> {
        let fresh = Self::Watching { from: signs.newest, baseline: signs.baseline };
        match self {
            Self::Watching { from, baseline } => {
                let watched = signs.newest.since(from);
                let keeps_up =
                    signs.baseline.since(baseline) * 2 >= watched || signs.baseline >= signs.newest;
                if watched < signs.window_ticks { Some(self) } else { keeps_up.then_some(fresh) }
            }
            Self::OnTrial { baseline, acks, .. } if signs.baseline > baseline => {
                Some(if acks + 1 == ACKS_TO_RECOVER {
                    fresh
                } else {
                    let deadline = signs.newest + signs.round_trip_ticks + TRIAL_SLACK_TICKS;
                    Self::OnTrial { deadline, baseline: signs.baseline, acks: acks + 1 }
                })
            }
            Self::OnTrial { deadline, .. } => (signs.newest <= deadline).then_some(self),
        }
    }
}
