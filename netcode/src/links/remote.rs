//! What a session keeps about the node at the other end of a link, by what that node is.

use core::time::Duration;

use retick::math::Fx;
use retick::{Players, Tick};

use crate::protocol::intent::PeerIntent;
use crate::protocol::member::RelayRequest;

#[repr(u8)] // A plain tag is quicker to test than a niche.
pub(crate) enum Remote {
    Peer(Member),
    Client(Client),
    Spectator,
    /// The server of this client, or the node that this spectator watches.
    Host,
    Enquirer,
}

/// Another peer's process, seated or not.
pub(crate) struct Member {
    /// What it said in the handshake.
    pub intent: PeerIntent,
    /// Whether the roster has its seats as this process's.
    pub holds_seats: bool,
    /// Whether it has asked for frames, and so has no seat in any match.
    pub is_joining: bool,
    /// When it last offered to lead this peer in, and its rank as a sponsor.
    pub offer: Option<(Duration, u32)>,
    /// Its newest tick, by which the low bits of the next are placed.
    pub head: Option<Tick>,
    /// Whether it last said that it does not hear this peer.
    pub is_deaf: bool,
    pub delay_ticks: u32,
    /// The last of our inputs that it has.
    pub acknowledged: Option<Tick>,
    /// The digest of the last ballot that it sent.
    pub seen_ballot: Option<u64>,
    pub is_owed_ballot: bool,
    /// Since when it has been asked to leave.
    pub kicked_at: Option<Duration>,
    pub wants: Vec<RelayRequest>,
    pub advantage: Advantage,
}

impl Member {
    pub fn new(intent: PeerIntent) -> Self {
        Self {
            intent,
            holds_seats: false,
            is_joining: false,
            offer: None,
            head: None,
            is_deaf: true,
            delay_ticks: 0,
            acknowledged: None,
            seen_ballot: None,
            is_owed_ballot: false,
            kicked_at: None,
            wants: Vec::new(),
            advantage: Advantage::default(),
        }
    }

    #[inline]
    pub fn seats(&self) -> Players {
        self.intent.seats
    }
}

/// How far each end of one link runs ahead of the other's inputs, in ticks.
#[derive(Default)]
pub(crate) struct Advantage {
    pub ours: Option<Fx>,
    pub theirs: Option<Fx>,
}

impl Advantage {
    /// Takes the heads of both ends. This one is `progress` of a tick past its own.
    #[inline]
    pub fn sample(&mut self, [ours, theirs]: [Tick; 2], progress: Fx) {
        // Within 16 bits, so that nothing here can overflow.
        let whole = (ours.0.wrapping_sub(theirs.0) as i32).clamp(i16::MIN.into(), i16::MAX.into());
        let ticks = (i64::from(whole) << 32) + progress.raw();
        let mean = self.ours.map_or(ticks, Fx::raw);
        self.ours = Some(Fx::from_raw(mean + (ticks - mean) / 8));
    }

    /// How many ticks this end would have to give up. The trip itself is in both, and cancels.
    #[inline]
    pub fn excess(&self) -> Option<Fx> {
        Some(Fx::from_raw((self.ours? - self.theirs?).raw() / 2))
    }
}

/// A player's process, as its server sees it.
pub(crate) struct Client {
    pub seats: Players,
    /// Tells this process from others on the same seats. It is never 0.
    pub incarnation: u32,
    /// The newest input that has come, and how many ticks early it did.
    pub newest: Option<(Tick, Fx)>,
    pub late_inputs: u32,
}

impl Client {
    pub fn new(seats: Players, incarnation: u32) -> Self {
        Self { seats, incarnation, newest: None, late_inputs: 0 }
    }
}
