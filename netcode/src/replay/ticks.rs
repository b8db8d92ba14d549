//! The payloads that carry a match: runs of records, and keyframes.

use retick::engine::{DeltaCodec, Reader, put_varint};

use retick::{Game, Record, State, Tick, World};

use crate::protocol::records::{read_record, write_record};

/// The most ticks in a run, so that a few bytes cannot stand for a great many records.
const MAX_RUN_TICKS: usize = 1024;

/// Records on their way into a chunk. Each that differs from the one before is written after a
/// count of the quiet ticks in between, so a held input costs nothing.
pub(super) struct TickRunWriter<G: Game> {
    pub ticks: u32,
    /// Whether it holds views, and not records.
    pub has_views: bool,
    quiet_ticks: u64,
    previous: Record<G>,
    bytes: Vec<u8>,
}

impl<G: Game> TickRunWriter<G> {
    pub fn new(seats: u16) -> Self {
        Self {
            ticks: 0,
            has_views: false,
            quiet_ticks: 0,
            previous: Record::new(seats),
            bytes: Vec::new(),
        }
    }

    pub fn push(&mut self, record: &Record<G>) {
        self.ticks += 1;
        if *record == self.previous {
            self.quiet_ticks += 1;
            return;
        }
        put_varint(&mut self.bytes, core::mem::take(&mut self.quiet_ticks));
        write_record(&mut self.bytes, record, &self.previous);
        self.previous.clone_from(record);
        self.previous.clear_one_shots();
    }

    /// Adds a view, which `write` appends.
    pub fn push_view(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        (self.ticks, self.has_views) = (self.ticks + 1, true);
        write(&mut self.bytes);
    }

    /// Writes the run, which ends on `last` with that `hash`, and starts one that needs nothing of
    /// it.
    pub fn finish(&mut self, out: &mut Vec<u8>, last: Tick, hash: u64) {
        debug_assert!(
            (1..=MAX_RUN_TICKS).contains(&(self.ticks as usize)),
            "a reader takes no other"
        );
        put_varint(out, last.0.into());
        put_varint(out, core::mem::take(&mut self.ticks).into());
        hash.append_to(out);
        out.append(&mut self.bytes);
        self.quiet_ticks = 0;
        self.previous.players = Default::default();
        self.previous.inputs.fill(Default::default());
    }
}

pub(super) struct TickRun<'a> {
    /// The tick before its first.
    pub after: Tick,
    pub last: Tick,
    pub hash: u64,
    bytes: &'a [u8],
}

impl<'a> TickRun<'a> {
    pub fn read(payload: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(payload);
        let last = Tick(reader.count(u32::MAX as usize - 1)? as u32);
        let ticks = reader.count(MAX_RUN_TICKS.min(last.0 as usize)).filter(|&ticks| ticks > 0)?;
        Some(Self { after: last.back(ticks as u32), last, hash: reader.value()?, bytes: reader.0 })
    }

    /// The view of each tick, in a run of those.
    pub fn views(&self) -> Option<Vec<&'a [u8]>> {
        let mut reader = Reader(self.bytes);
        (0..self.last.since(self.after)).map(|_| reader.bytes()).collect()
    }

    /// Shows `visit` the record of each tick.
    pub fn records<G: Game>(&self, seats: u16, mut visit: impl FnMut(&Record<G>)) -> Option<()> {
        let (mut reader, mut record) = (Reader(self.bytes), Record::new(seats));
        let mut left = self.last.since(self.after) as usize;
        while !reader.0.is_empty() {
            let quiet_ticks = reader.count(left.checked_sub(1)?)?;
            (0..quiet_ticks).for_each(|_| visit(&record));
            read_record(&mut reader.0, &mut record).ok()?;
            visit(&record);
            record.clear_one_shots();
            left -= quiet_ticks + 1;
        }
        // The quiet ticks at the end of a run are not written.
        (0..left).for_each(|_| visit(&record));
        Some(())
    }
}

/// A world, as its delta against the starting one.
pub(super) struct Keyframe<'a> {
    pub tick: Tick,
    pub hash: u64,
    delta: &'a [u8],
}

impl<'a> Keyframe<'a> {
    pub fn write(out: &mut Vec<u8>, codec: &mut DeltaCodec, world: &World, start: &World) {
        (world.tick(), world.hash()).append_to(out);
        codec.encode(world, start, out);
    }

    pub fn read(payload: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(payload);
        let (tick, hash) = reader.value()?;
        // Whoever plays it asks for the tick after.
        (tick != Tick(u32::MAX)).then_some(Self { tick, hash, delta: reader.0 })
    }

    pub fn world(&self, start: &World) -> Option<World> {
        let mut world = start.clone();
        DeltaCodec::default().decode(self.delta, start, &mut world).ok()?;
        ((world.tick(), world.hash()) == (self.tick, self.hash)).then_some(world)
    }
}
