//! What a peer knows of the other peers: who is at the end of each link, and when each seat was last heard.

use core::time::Duration;

use retick::{Player, Players, Tick};

use super::balance::Advantage;

/// A seat that is silent for this long is asked for through the other peers.
pub(super) const RELAY_AFTER: Duration = Duration::from_millis(200);

/// A seat whose inputs or news a peer asks to have relayed.
#[derive(Clone, Copy)]
pub(super) struct Want {
    pub seat: Player,
    pub generation: u32,
    pub have: Option<Tick>,
}

/// The peer at the other end of a link.
#[derive(Default)]
pub(super) struct Member {
    pub seats: Players,
    pub incarnation: u32,
    /// Whether the roster has these seats as this process's. Otherwise it is joining.
    pub holds_seats: bool,
    /// Whether it has been seen to play, which a fresh process for a founder's seat has not.
    pub has_played: bool,
    /// When it last sent a frame, so offering to lead this peer in.
    pub offered_at: Option<Duration>,
    pub head: Tick,
    pub delay_ticks: u32,
    /// The last of our inputs that it has.
    pub acked: Option<Tick>,
    /// The digest of the last poll that it sent.
    pub seen_poll: u64,
    pub is_owed_poll: bool,
    pub wants: Vec<Want>,
    /// Whether it feeds anyone, and so needs to know on every tick what we have confirmed.
    pub wants_confirmed: bool,
    pub advantage: Advantage,
}

/// The news of one seat.
pub(super) struct Presence<A> {
    pub address: Option<A>,
    /// The seats that share its process, if this node was told.
    pub group: Players,
    /// The process that a founder's seat turned out to be.
    pub founder: Option<u32>,
    pub heard_directly: Option<Duration>,
    /// Directly, or by a peer that relayed it.
    pub heard: Option<Duration>,
    /// When its inputs last moved on.
    pub progressed: Duration,
    pub confirmed: Tick,
    /// When the other peers were last asked to relay it.
    pub asked_at: Option<Duration>,
}

impl<A> Presence<A> {
    pub fn new(address: Option<A>, group: Players) -> Self {
        Self {
            address,
            group,
            founder: None,
            heard_directly: None,
            heard: None,
            progressed: Duration::ZERO,
            confirmed: Tick(0),
            asked_at: None,
        }
    }

    #[inline]
    pub fn is_silent(&self, now: Duration, limit: Duration) -> bool {
        self.heard.is_none_or(|heard| now >= heard + limit)
    }
}
