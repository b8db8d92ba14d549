//! Small items that arrive once and in order: cards and the game's messages.
//!
//! They have a lane of their own, so that a world on its way does not hold them up, and they take
//! one datagram an update at most, so that they do not hold up the inputs.

use core::time::Duration;
use std::collections::VecDeque;

use retick::engine::put_bytes;
use zeroize::Zeroizing;

use crate::protocol::datagram::{BUNDLE_BYTES, Bundle};
use crate::protocol::{Reject, require};

const MAX_UNACKNOWLEDGED: usize = 64;
/// What an item counts for in a [`ByteBudget`], besides its bytes.
const ITEM_COST_BYTES: usize = 32;

/// Bytes that may be spent at a steady rate, or at once after a lull of eight seconds.
#[derive(Clone, Copy)]
pub(crate) struct ByteBudget {
    bytes_per_second: u32,
    /// When all that was spent will have been earned.
    repaid_at: Duration,
}

impl ByteBudget {
    const BURST: Duration = Duration::from_secs(8);

    pub fn new(bytes_per_second: u32) -> Self {
        Self { bytes_per_second, repaid_at: Duration::ZERO }
    }

    /// Spends an item of that length, unless it would overdraw.
    pub fn spend(&mut self, bytes: usize, now: Duration) -> bool {
        let cost = (Duration::from_secs(1) * (bytes + ITEM_COST_BYTES) as u32)
            .checked_div(self.bytes_per_second);
        let repaid_at =
            cost.map(|cost| self.repaid_at.max(now) + cost).filter(|&at| at <= now + Self::BURST);
        repaid_at.map(|at| self.repaid_at = at).is_some()
    }
}

/// One of them can hold a key.
pub(crate) type Item = Zeroizing<Vec<u8>>;

pub(super) struct Lane {
    unacknowledged: VecDeque<Item>,
    /// The number of the first of those.
    first: u64,
    /// How many of them have gone in this round.
    sent: usize,
    round_began: Duration,
    /// The number of the next item to take.
    awaited: u64,
    owes_acknowledgement: bool,
    /// What the other end may send. The rest is not acknowledged, so it comes again.
    budget: ByteBudget,
}

impl Lane {
    pub fn new(budget: ByteBudget) -> Self {
        let (unacknowledged, first, sent, round_began, awaited, owes_acknowledgement) =
            Default::default();
        Self { unacknowledged, first, sent, round_began, awaited, owes_acknowledgement, budget }
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.unacknowledged.is_empty() && !self.owes_acknowledgement
    }

    pub fn room(&self) -> usize {
        MAX_UNACKNOWLEDGED - self.unacknowledged.len()
    }

    /// The numbers of the items that are on their way.
    pub fn in_flight(&self) -> core::ops::Range<u64> {
        self.first..self.first + self.unacknowledged.len() as u64
    }

    pub fn push(&mut self, item: Item) {
        debug_assert!(self.room() > 0 && item.len() + 2 <= BUNDLE_BYTES);
        self.unacknowledged.push_back(item);
    }

    /// What to send now. All is sent again once nothing has been acknowledged for `patience`.
    pub fn bundle<'a>(
        &mut self,
        now: Duration,
        patience: Duration,
        room: &'a mut Vec<u8>,
    ) -> Option<Bundle<'a>> {
        if self.sent == 0 || now >= self.round_began + patience {
            (self.sent, self.round_began) = (0, now);
        }
        debug_assert!(self.sent <= self.unacknowledged.len());
        let first = self.first + self.sent as u64;
        room.clear();
        // An item's length takes two bytes at most.
        while let Some(item) = self
            .unacknowledged
            .get(self.sent)
            .filter(|it| room.len() + it.len() + 2 <= BUNDLE_BYTES)
        {
            put_bytes(room, item);
            self.sent += 1;
        }
        (core::mem::take(&mut self.owes_acknowledgement) || !room.is_empty()).then_some(Bundle {
            awaited: self.awaited,
            first,
            bytes: room,
        })
    }

    /// Returns the items that are next in line.
    pub fn take(&mut self, bundle: Bundle, now: Duration) -> Result<Vec<Item>, Reject> {
        let acknowledged = bundle.awaited.saturating_sub(self.first);
        require(acknowledged <= self.unacknowledged.len() as u64, Reject::OutOfTurn)?;
        if acknowledged > 0 {
            self.unacknowledged.drain(..acknowledged as usize);
            (self.first, self.round_began) = (bundle.awaited, now);
            self.sent = self.sent.saturating_sub(acknowledged as usize);
        }
        self.owes_acknowledgement |= !bundle.bytes.is_empty();
        // A bundle that starts past a gap is skipped whole. It comes again with what was lost.
        let known =
            self.awaited.checked_sub(bundle.first).map_or(usize::MAX, |known| known as usize);
        let new = bundle.items().skip(known).take_while(|item| self.budget.spend(item.len(), now));
        let items: Vec<_> = new.map(|item| Item::new(item.to_vec())).collect();
        self.awaited += items.len() as u64;
        Ok(items)
    }
}
