//! The ballot by which peers agree on who plays from when to when.
//!
//! Each seat has a generation, odd while it is taken, that only rises. Whoever changes one starts a new
//! poll, and polls merge seat by seat, so all peers reach the same one with no leader. Every seated peer
//! then adds one report: for a newcomer, a tick that it has not confirmed yet and will not until this is
//! decided; for a leaver, the last input that it holds. The highest of each is the decision. Since merging
//! only takes maxima, a poll can pass through any peer, any number of times.

use retick::{Player, Players, Tick, mix};

use crate::limits::MAX_PEER_SEATS;
use crate::wire::bits::{BitReader, BitWriter};

pub(super) const SEATS: usize = MAX_PEER_SEATS as usize;

/// Who has a seat, or last had it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tenure {
    pub generation: u32,
    /// 0 for whichever process founded the match.
    pub incarnation: u32,
}

impl Tenure {
    pub const FOUNDER: Tenure = Tenure { generation: 1, incarnation: 0 };

    #[inline]
    pub fn is_seated(self) -> bool {
        self.generation % 2 == 1
    }
}

/// The first and last tick of a tenure. `until` counts only once the seat is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub from: Tick,
    pub until: Tick,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Poll {
    pub tenures: [Tenure; SEATS],
    /// The highest that those in `heard` reported.
    pub spans: [Span; SEATS],
    pub heard: Players,
    /// Whether any of them had played before. Newcomers alone know nothing.
    pub is_informed: bool,
}

impl Poll {
    pub fn seated(&self) -> Players {
        (0..MAX_PEER_SEATS).map(Player).filter(|seat| self.tenures[seat.index()].is_seated()).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.seated().without(self.heard).is_empty()
    }

    /// Adds the reports of another copy of the same poll.
    pub fn absorb(&mut self, other: &Poll) {
        self.heard = self.heard.union(other.heard);
        self.is_informed |= other.is_informed;
        for (ours, theirs) in self.spans.iter_mut().zip(other.spans) {
            *ours = Span { from: ours.from.max(theirs.from), until: ours.until.max(theirs.until) };
        }
    }

    /// Tells copies apart. The spans follow from the rest.
    pub fn digest(&self) -> u64 {
        let fold = |hash, tenure: &Tenure| {
            mix(hash, u64::from(tenure.generation) << 32 | u64::from(tenure.incarnation))
        };
        self.tenures.iter().fold(self.heard.bits(), fold)
    }

    pub fn write(&self, bits: &mut BitWriter, seats: usize) {
        bits.bits(self.heard.bits() as u32, seats as u32);
        bits.flag(self.is_informed);
        for (tenure, span) in self.tenures.iter().zip(self.spans).take(seats) {
            [tenure.generation, span.from.0, span.until.0].into_iter().for_each(|number| bits.number(number));
            if bits.flag(tenure.incarnation != 0) {
                bits.bits(tenure.incarnation, 32);
            }
        }
    }

    pub fn read(bits: &mut BitReader, seats: usize) -> Option<Self> {
        let heard = Players::from_bits(bits.bits(seats as u32)?.into());
        let mut poll = Self { heard, is_informed: bits.flag()?, ..Self::default() };
        for (tenure, span) in poll.tenures.iter_mut().zip(&mut poll.spans).take(seats) {
            let mut number = || bits.count(i32::MAX as usize).map(|number| number as u32);
            (tenure.generation, span.from.0, span.until.0) = (number()?, number()?, number()?);
            tenure.incarnation = bits.optional(|bits| bits.bits(32))?.unwrap_or(0);
        }
        Some(poll)
    }
}
