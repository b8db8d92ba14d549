//! The news of one other seat, which outlasts any link to it: where it is, and when it was last
//! heard.

use core::time::Duration;

use retick::{Players, Tick};

/// A seat that is silent for this long is asked for through the other peers.
pub(super) const RELAY_AFTER: Duration = Duration::from_millis(200);

/// Where a seat's process is to be found.
pub(super) struct Whereabouts<A> {
    pub address: Option<A>,
    /// The seats that share the process, if this node was told.
    pub group: Players,
    /// The process that was last linked at that address; 0 if the game listed it and none has been.
    pub incarnation: u32,
    /// When the seat was last offered to one who enquired.
    pub offered_at: Option<Duration>,
}

/// What is known of the process that holds a seat. It begins afresh with each tenure.
#[derive(Clone, Copy, Default)]
pub(super) struct Presence {
    pub heard_directly: Option<Duration>,
    /// Directly, or by a peer that relayed it.
    pub heard: Option<Duration>,
    /// When its inputs last moved on.
    pub progressed: Duration,
    /// The last tick whose whole record it has.
    pub complete: Tick,
    /// When the other peers were last asked to relay it.
    pub asked_at: Option<Duration>,
    /// The wall time at which it last said that it hears this peer, and its timeout. So long after
    /// that, it cannot have voted to drop this peer for silence.
    pub vouched: Option<(Duration, u16)>,
}

impl Presence {
    #[inline]
    pub fn is_silent_for(&self, time: Duration, now: Duration) -> bool {
        self.heard.is_none_or(|heard| now >= heard + time)
    }

    /// Whether its word still holds at the wall time `now`, over a link with that round trip.
    pub fn still_vouches(&self, now: Duration, round_trip: Duration) -> bool {
        let holds = |(at, timeout_ms): (Duration, u16)| {
            now + round_trip + RELAY_AFTER < at + Duration::from_millis(timeout_ms.into())
        };
        self.vouched.is_some_and(holds)
    }
}
