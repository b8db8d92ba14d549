//! The latest confirmed records, with the hash of each tick that has been verified.

use retick::{Game, Record, Tick, mix};

/// The hash of one verified world, and one that also covers every world before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Hashes {
    pub world: u64,
    pub chain: u64,
}

impl Hashes {
    #[inline]
    pub fn then(self, world: u64) -> Self {
        Self { world, chain: mix(self.chain, world) }
    }
}

pub(crate) struct RecordLog<G: Game> {
    records: Vec<Record<G>>,
    hashes: Vec<Hashes>,
    first: Tick,
    last: Tick,
}

/// A record with room for a busy tick's commands, so that it never has to grow in the middle of a
/// match.
pub(crate) fn roomy_record<G: Game>(seats: u16) -> Record<G> {
    let mut record = Record::new(seats);
    record.commands.reserve((usize::from(seats) * 2).min(512 / size_of::<G::Command>().max(16)));
    record
}

impl<G: Game> RecordLog<G> {
    /// A log that holds the empty record of tick 0.
    pub fn new(seats: u16, ticks: usize) -> Self {
        let capacity = ticks.next_power_of_two();
        let records = (0..capacity).map(|_| roomy_record(seats)).collect();
        Self { records, hashes: vec![Hashes::default(); capacity], first: Tick(0), last: Tick(0) }
    }

    #[inline]
    pub fn capacity(&self) -> u32 {
        self.records.len() as u32
    }

    #[inline]
    fn slot(&self, tick: Tick) -> usize {
        // The length is a power of two.
        tick.0 as usize & (self.records.len() - 1)
    }

    #[inline]
    pub fn first(&self) -> Tick {
        self.first
    }

    /// The newest confirmed tick.
    #[inline]
    pub fn last(&self) -> Tick {
        self.last
    }

    /// The record of a tick from `first` to `last`.
    #[inline]
    pub fn record(&self, tick: Tick) -> &Record<G> {
        &self.records[self.slot(tick)]
    }

    #[inline]
    pub fn get(&self, tick: Tick) -> Option<&Record<G>> {
        (self.first..=self.last).contains(&tick).then(|| self.record(tick))
    }

    #[inline]
    pub fn hashes(&self, tick: Tick) -> Hashes {
        self.hashes[self.slot(tick)]
    }

    #[inline]
    pub(super) fn set_hashes(&mut self, tick: Tick, hashes: Hashes) {
        let slot = self.slot(tick);
        self.hashes[slot] = hashes;
    }

    /// Confirms one more tick, and returns a record of no meaning for the caller to overwrite.
    #[inline]
    pub(super) fn push(&mut self) -> &mut Record<G> {
        self.last += 1;
        self.first = self.first.max(self.last.back(self.capacity() - 1));
        let slot = self.slot(self.last);
        &mut self.records[slot]
    }

    /// Forgets the records after `tick`.
    pub(super) fn truncate(&mut self, tick: Tick) {
        debug_assert!(tick >= self.first);
        self.last = self.last.min(tick);
    }

    /// Forgets every record, and goes on from this one.
    pub(super) fn restart_at(&mut self, tick: Tick, record: &Record<G>) {
        (self.first, self.last) = (tick, tick);
        let slot = self.slot(tick);
        self.records[slot].clone_from(record);
    }
}
