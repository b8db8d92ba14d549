//! The records that followers may still need, each encoded once for all of them.
//!
//! It reaches further back than the timeline's log while a follower holds it there: one whose full
//! frame takes long to arrive, or a spectator that is kept behind.

use std::collections::VecDeque;

use retick::{Game, Tick};

use crate::protocol::frame::BASELINE_BITS;
use crate::protocol::records::write_record;
use crate::timeline::Timeline;

/// Kept for a follower that is about to come from another host.
const SPARE_TICKS: u32 = 256;
/// Within the half of a baseline's range in which a follower can place it.
const MAX_TICKS: u32 = (1 << BASELINE_BITS) / 2 - 2048;
const MAX_BYTES: usize = 32 << 20;
const USUAL_RECORD_BYTES: usize = 64;

#[derive(Clone, Copy)]
struct ArchivedTick {
    /// Where its record ends, among all the bytes that were ever added.
    end: usize,
    chain: u64,
}

#[derive(Default)]
pub(super) struct Archive {
    /// The tick of the first entry. It can be a baseline, so its own record is not held.
    first: Tick,
    entries: VecDeque<ArchivedTick>,
    bytes: Vec<u8>,
    /// How many bytes have been cut from the front.
    cut: usize,
}

impl Archive {
    /// The oldest tick that can be a baseline.
    #[inline]
    pub fn first(&self) -> Tick {
        self.first
    }

    #[inline]
    fn last(&self) -> Tick {
        (self.first + self.entries.len() as u32).back(1)
    }

    #[inline]
    fn entry(&self, tick: Tick) -> ArchivedTick {
        self.entries[tick.since(self.first) as usize]
    }

    #[inline]
    pub fn chain(&self, tick: Tick) -> u64 {
        self.entry(tick).chain
    }

    /// The records after `baseline` up to `last`.
    #[inline]
    pub fn records(&self, baseline: Tick, last: Tick) -> &[u8] {
        &self.bytes[self.entry(baseline).end - self.cut..self.entry(last).end - self.cut]
    }

    /// Takes in the ticks up to `last`, which this node will never take back, and lets go of those
    /// before `needed`.
    #[inline]
    pub fn update<G: Game>(&mut self, timeline: &Timeline<G>, [needed, last]: [Tick; 2]) {
        let (log, verified) = (timeline.log(), timeline.verified());
        // After a jump, or a time with no followers, the log no longer continues what is held.
        if self.entries.is_empty() || !(log.first()..=last).contains(&self.last()) {
            self.restart(timeline, log.first().max(needed.min(verified.back(SPARE_TICKS))));
        } else if self.chain(self.last()) != log.hashes(self.last()).chain {
            self.follow_repair(timeline);
        }
        for tick in (self.last().0 + 1..=last.0).map(Tick) {
            write_record(&mut self.bytes, log.record(tick), log.record(tick.back(1)));
            self.entries.push_back(ArchivedTick {
                end: self.cut + self.bytes.len(),
                chain: log.hashes(tick).chain,
            });
        }
        self.trim(needed.min(verified.back(SPARE_TICKS)).max(verified.back(MAX_TICKS)));
    }

    #[cold]
    fn restart<G: Game>(&mut self, timeline: &Timeline<G>, first: Tick) {
        let room = 2 * SPARE_TICKS as usize;
        let (entries, bytes) =
            (VecDeque::with_capacity(room), Vec::with_capacity(2 * room * USUAL_RECORD_BYTES));
        *self = Self { first, entries, bytes, cut: 0 };
        self.entries.push_back(ArchivedTick { end: 0, chain: timeline.log().hashes(first).chain });
    }

    /// A repair changes the hashes, but no record.
    #[cold]
    fn follow_repair<G: Game>(&mut self, timeline: &Timeline<G>) {
        for (entry, tick) in self.entries.iter_mut().zip((self.first.0..).map(Tick)) {
            entry.chain = timeline.hashes(tick).map_or(entry.chain, |hashes| hashes.chain);
        }
    }

    #[inline]
    fn trim(&mut self, first: Tick) {
        while self.first < first || self.records(self.first, self.last()).len() > MAX_BYTES {
            self.entries.pop_front();
            self.first += 1;
        }
        // Moving what is left only once it is the lesser half keeps the cost constant for each
        // byte.
        let unused = self.entries[0].end - self.cut;
        if unused > self.bytes.len() / 2 {
            self.bytes.drain(..unused);
            self.cut += unused;
        }
    }
}
