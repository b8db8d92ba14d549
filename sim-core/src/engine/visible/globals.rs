//! What belongs to no entity: the header, resources and lists. Each viewer's part is sent against
//! its last.

use core::ops::Range;

use twox_hash::XxHash3_64;

use super::plan::SentStore;
use super::rows::{self, RowBuffer};
use crate::State;
use crate::math::mix::mix;
use crate::state::bytes::{Reader, put_varint};
use crate::state::ids::{Entity, Player, Players};
use crate::world::builtin::Match;
use crate::world::schema::StoreKind;
use crate::world::stamp::Stamp;
use crate::world::store::Store;
use crate::world::{MAX_WORLD_BYTES, World};

/// The count of rolls would tell of hidden ones.
pub(super) fn public_header(world: &World) -> Match {
    Match { draws: 0, ..world.header }
}

pub(super) fn hash_header(world: &World) -> u64 {
    let mut bytes = [0; Match::SIZE];
    public_header(world).encode(&mut bytes);
    XxHash3_64::oneshot(&bytes)
}

/// Sets `out` to the header that is expected after `last`, or at the opening.
pub(super) fn foresee_header(last: Option<&World>, out: &mut RowBuffer) {
    let bytes = out.resized(Match::SIZE);
    match last {
        Some(last) => Match { tick: last.tick() + 1, ..public_header(last) }.encode(bytes),
        None => bytes.fill(0),
    }
}

/// Neighbouring rows that the same viewers see.
struct RowRun {
    rows: Range<usize>,
    owner: Option<Player>,
    named: Range<usize>,
}

/// One store, encoded once for all viewers.
pub(super) struct EncodedGlobal {
    stamp: Stamp,
    bytes: Vec<u8>,
    runs: Vec<RowRun>,
    /// The entities that the rows of a list name.
    named: Vec<Entity>,
    /// The row of each on this tick, if it exists.
    named_rows: Vec<Option<u32>>,
}

/// What one viewer has of it.
pub(super) struct SentGlobal {
    stamp: Stamp,
    /// The runs that it was sent.
    runs: Vec<usize>,
    rows: usize,
    bytes: Vec<u8>,
    hash: u64,
}

#[derive(Default)]
pub(super) struct GlobalBuffers {
    runs: Vec<usize>,
    bytes: Vec<u8>,
    rows: [RowBuffer; 2],
}

impl EncodedGlobal {
    pub fn new() -> Self {
        let (bytes, runs, named, named_rows) = Default::default();
        Self { stamp: Stamp::WRITTEN, bytes, runs, named, named_rows }
    }

    pub fn refresh(&mut self, part: &SentStore, world: &World) {
        if !core::mem::replace(&mut self.stamp, world.stamp_of(part.number)).matches(self.stamp) {
            self.encode(part, world);
        }
        self.named_rows.clear();
        self.named_rows.extend(self.named.iter().map(|&entity| world.row_of(entity)));
    }

    fn encode(&mut self, part: &SentStore, world: &World) {
        let (store, size, layout) =
            (world.store(part.number), part.info.row_bytes, part.info.layout);
        let names_any = part.info.kind == StoreKind::List && layout.includes(&Entity::LAYOUT);
        encode_all(store, size, &mut self.bytes);
        self.runs.clear();
        self.named.clear();
        for row in 0..store.len() {
            let (bytes, first, mut owner) = (&self.bytes[row * size..], self.named.len(), None);
            if part.is_private {
                layout.find_all(bytes, &mut |player| _ = owner.get_or_insert(player));
            }
            if names_any {
                layout.find_all(bytes, &mut |entity| self.named.push(entity));
            }
            match self.runs.last_mut() {
                Some(run)
                    if run.owner == owner
                        && self.named[run.named.clone()] == self.named[first..] =>
                {
                    run.rows.end += 1;
                    self.named.truncate(first);
                }
                _ => self.runs.push(RowRun {
                    rows: row..row + 1,
                    owner,
                    named: first..self.named.len(),
                }),
            }
        }
    }
}

fn encode_all(store: &dyn Store, size: usize, out: &mut Vec<u8>) {
    out.resize(store.len() * size, 0);
    (0..store.len()).for_each(|row| store.encode_row(row, &mut out[row * size..][..size]));
}

fn hash(rows: usize, bytes: &[u8]) -> u64 {
    mix(rows as u64, XxHash3_64::oneshot(bytes))
}

/// The same as [`SentGlobal::hash`], from the viewer's world.
pub(super) fn hash_of(part: &SentStore, world: &World, room: &mut Vec<u8>) -> u64 {
    encode_all(world.store(part.number), part.info.row_bytes, room);
    hash(world.store(part.number).len(), room)
}

impl SentGlobal {
    pub fn new() -> Self {
        Self {
            stamp: Stamp::WRITTEN,
            runs: Vec::new(),
            rows: 0,
            bytes: Vec::new(),
            hash: hash(0, &[]),
        }
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// Writes what has changed, if anything, for a viewer who may see what is private to `owners`.
    /// `sees` is asked about an entity's row.
    pub fn update(
        &mut self,
        (place, part, global): (usize, &SentStore, &EncodedGlobal),
        (owners, sees): (Players, impl Fn(u32) -> bool),
        room: &mut GlobalBuffers,
        out: &mut Vec<u8>,
    ) {
        room.runs.clear();
        for (place, run) in global.runs.iter().enumerate() {
            if (!part.is_private || run.owner.is_some_and(|owner| owners.contains(owner)))
                && global.named_rows[run.named.clone()].iter().all(|row| row.is_some_and(&sees))
            {
                room.runs.push(place);
            }
        }
        // An unchanged store can still show other rows, as entities come into view and leave it.
        if core::mem::replace(&mut self.stamp, global.stamp).matches(global.stamp)
            && room.runs == self.runs
        {
            return;
        }
        self.runs.clone_from(&room.runs);
        let (size, mut rows) = (part.info.row_bytes, 0);
        room.bytes.clear();
        for run in self.runs.iter().map(|&run| &global.runs[run].rows) {
            room.bytes.extend_from_slice(&global.bytes[run.start * size..run.end * size]);
            rows += run.len();
        }
        if (rows, &room.bytes) != (self.rows, &self.bytes) {
            // Plus one, so that a 0 ends the stores.
            put_varint(out, place as u64 + 1);
            self.write_rows(part, rows, room, out);
            self.bytes.clone_from(&room.bytes);
            (self.rows, self.hash) = (rows, hash(rows, &self.bytes));
        }
    }

    /// Writes how many rows there are, and each that differs after the count of those that do not.
    /// A new row is written against the one before it.
    fn write_rows(
        &self,
        part: &SentStore,
        count: usize,
        room: &mut GlobalBuffers,
        out: &mut Vec<u8>,
    ) {
        let (size, [row, expected], mut passed) = (part.info.row_bytes, &mut room.rows, 0);
        put_varint(out, count as u64);
        expected.resized(size).fill(0);
        for at in 0..count {
            row.set(&room.bytes[at * size..][..size]);
            if at < self.rows {
                expected.set(&self.bytes[at * size..][..size]);
            }
            if at < self.rows && row.bytes() == expected.bytes() {
                passed += 1;
            } else {
                put_varint(out, core::mem::take(&mut passed));
                rows::write(&part.info.words, row, expected, out);
            }
            core::mem::swap(row, expected);
        }
        put_varint(out, passed);
    }
}

/// Reads what [`SentGlobal::write_rows`] wrote into `store`, which is equal to `old`.
pub(super) fn read_rows(
    part: &SentStore,
    (store, old): (&mut dyn Store, &dyn Store),
    room: &mut RowBuffer,
    reader: &mut Reader,
) -> Option<()> {
    let size = part.info.row_bytes;
    // A new row takes at least a byte, so a short patch cannot claim a long list.
    let count = reader.count((old.len() + reader.0.len()).min(MAX_WORLD_BYTES / (size + 8)))?;
    if count < old.len() {
        store.clear();
        (0..count).for_each(|row| store.copy_row(row, (old, row)));
    }
    let mut row = 0;
    loop {
        row += reader.count(count.min(old.len()).saturating_sub(row))?;
        if row == count {
            return Some(());
        }
        match (row < old.len(), row.checked_sub(1)) {
            (true, _) => old.encode_row(row, room.resized(size)),
            (false, Some(before)) => store.encode_row(before, room.resized(size)),
            (false, None) => room.resized(size).fill(0),
        }
        rows::read(&part.info.words, room, reader)?;
        store.decode_row(row, room.bytes()).ok()?;
        row += 1;
    }
}
