//! One world as its lossless difference from another. The format is in `docs/state.md`.

use super::builtin::{ENTITIES, Match};
use super::consistency::check_consistency;
use super::index::Index;
use super::schema::StoreInfo;
use super::store::Store;
use super::{MAX_WORLD_BYTES, RestoreError, World, rows};
use crate::State;
use crate::state::bytes::{Reader, put_varint};
use crate::state::ids::Entity;

/// Where a run of entities is taken from.
const FROM_BASE: u64 = 0;
const FROM_WORLD: u64 = 1;
const SPELLED_OUT: u64 = 2;

fn intact<T>(read: Option<T>) -> Result<T, RestoreError> {
    read.ok_or(RestoreError::Damaged)
}

/// Writes and reads deltas between worlds of one match. It holds only buffers.
#[derive(Default)]
pub struct DeltaCodec {
    row: Vec<u8>,
    base_row: Vec<u8>,
}

/// The row of `base` that row `row` of a store is written against.
fn base_row(
    info: &StoreInfo,
    index: &Index,
    row: usize,
    base: &dyn Store,
    cursor: &mut usize,
) -> Option<usize> {
    if info.has_entities() {
        base.index().row_near(index.entity(row), cursor)
    } else {
        (row < base.len()).then_some(row)
    }
}

impl DeltaCodec {
    fn prepare(&mut self, info: &StoreInfo) {
        for buffer in [&mut self.row, &mut self.base_row] {
            buffer.clear();
            // Every word is loaded as eight bytes, the last one too.
            buffer.resize(info.row_bytes + 8, 0);
        }
    }

    /// Adds to `out` what turns `base` into `world`.
    pub fn encode(&mut self, world: &World, base: &World, out: &mut Vec<u8>) {
        self.prepare(&world.schema.header);
        world.header.encode(&mut self.row);
        base.header.encode(&mut self.base_row);
        rows::write(&world.schema.header.words, &self.row, &self.base_row, out);
        for (stored_as, &number) in world.schema.stored_order.iter().enumerate() {
            let (info, store, old) =
                (&world.schema.stores[number], world.store(number), base.store(number));
            if world.shares_store(base, number) {
                continue;
            }
            let reshaped = store.len() != old.len() || !store.index().same(old.index());
            if !reshaped && store.next_difference(old, 0).is_none() {
                continue;
            }
            // Plus one, so that a 0 ends the stores.
            put_varint(out, (stored_as as u64 + 1) << 1 | u64::from(reshaped));
            self.prepare(info);
            if reshaped {
                put_varint(out, store.len() as u64);
                // The reader has the new entities by the time that it reads a component.
                let known = (number != ENTITIES.0).then(|| world.store(ENTITIES.0).index());
                write_entities(store.index(), old.index(), known, out);
                self.write_reshaped(info, store, old, out);
            } else {
                self.write_in_place(info, store, old, out);
            }
        }
        put_varint(out, 0);
    }

    fn write_in_place(
        &mut self,
        info: &StoreInfo,
        store: &dyn Store,
        old: &dyn Store,
        out: &mut Vec<u8>,
    ) {
        let mut next = 0;
        while let Some(row) = store.next_difference(old, next) {
            put_varint(out, (row - next) as u64);
            store.encode_row(row, &mut self.row);
            old.encode_row(row, &mut self.base_row);
            rows::write(&info.words, &self.row, &self.base_row, out);
            next = row + 1;
        }
        put_varint(out, (store.len() - next) as u64);
    }

    fn write_reshaped(
        &mut self,
        info: &StoreInfo,
        store: &dyn Store,
        old: &dyn Store,
        out: &mut Vec<u8>,
    ) {
        let (mut cursor, mut skipped) = (0, 0);
        for row in 0..store.len() {
            match base_row(info, store.index(), row, old, &mut cursor) {
                Some(held) if store.same_row(row, (old, held)) => {
                    skipped += 1;
                    continue;
                }
                Some(held) => old.encode_row(held, &mut self.base_row),
                // A new row is most like the one before it.
                None if row > 0 => store.encode_row(row - 1, &mut self.base_row),
                None => {}
            }
            put_varint(out, core::mem::take(&mut skipped));
            store.encode_row(row, &mut self.row);
            rows::write(&info.words, &self.row, &self.base_row, out);
        }
        put_varint(out, skipped);
    }

    /// Makes `out` the world that `delta` describes against `base`. After an error `out` holds
    /// nothing of use, so decode into a spare world and swap.
    ///
    /// # Errors
    /// If the delta is damaged, or its world is inconsistent or larger than [`MAX_WORLD_BYTES`].
    pub fn decode(
        &mut self,
        delta: &[u8],
        base: &World,
        out: &mut World,
    ) -> Result<(), RestoreError> {
        let reader = &mut Reader(delta);
        out.copy_from(base);
        self.prepare(&base.schema.header);
        base.header.encode(&mut self.row);
        intact(rows::read(&base.schema.header.words, &mut self.row, reader))?;
        out.header = Match::decode(&self.row[..Match::SIZE]).map_err(RestoreError::Value)?;
        // A row counts with the eight bytes of its entity.
        let bytes_of = |info: &StoreInfo, len: usize| len.saturating_mul(info.row_bytes + 8);
        let stores = base.schema.stores.iter().enumerate();
        // What the delta leaves alone counts too, or a run of small ones could add up to any size.
        let mut held: usize =
            stores.map(|(number, info)| bytes_of(info, base.store(number).len())).sum();
        let (mut next, mut room) = (0, MAX_WORLD_BYTES);
        loop {
            let tag = intact(reader.count(base.stores.len() << 1 | 1))?;
            let Some(stored_as) = (tag >> 1).checked_sub(1) else { break };
            // Stores must ascend, so none is read twice and the entities come before their
            // components.
            intact((stored_as >= next).then_some(()))?;
            next = stored_as + 1;
            let number = base.schema.stored_order[stored_as];
            let (info, old) = (&base.schema.stores[number], base.store(number));
            self.prepare(info);
            let len =
                // A new row takes at least a byte, so a short delta cannot claim a long store.
                if tag & 1 == 1 { intact(reader.count(old.len() + reader.0.len()))? } else { old.len() };
            room = room.checked_sub(bytes_of(info, len)).ok_or(RestoreError::TooLarge)?;
            held -= bytes_of(info, old.len());
            // Marks the store as written. It is borrowed by hand below, beside that of the
            // entities.
            out.store_mut(number);
            let (before, rest) = out.stores.split_at_mut(number);
            if tag & 1 == 1 {
                rest[0].clear();
                if info.has_entities() {
                    let known = before.first().map(|entities| entities.index());
                    read_entities(len, old.index(), known, rest[0].index_mut(), reader)?;
                }
            }
            self.read_rows(info, len, &mut *rest[0], old, reader)?;
        }
        intact(reader.0.is_empty().then_some(()))?;
        room.checked_sub(held).ok_or(RestoreError::TooLarge)?;
        out.seal();
        check_consistency(out, base).map_err(RestoreError::Inconsistent)
    }

    fn read_rows(
        &mut self,
        info: &StoreInfo,
        len: usize,
        store: &mut dyn Store,
        old: &dyn Store,
        reader: &mut Reader,
    ) -> Result<(), RestoreError> {
        let (mut row, mut cursor) = (0, 0);
        loop {
            row += intact(reader.count(len - row))?;
            // Only a store that was cleared lacks the rows that were passed over.
            for kept in store.len()..row {
                let held = intact(base_row(info, store.index(), kept, old, &mut cursor))?;
                store.copy_row(kept, (old, held));
            }
            if row == len {
                return Ok(());
            }
            match base_row(info, store.index(), row, old, &mut cursor) {
                Some(held) => old.encode_row(held, &mut self.row),
                None if row > 0 => store.encode_row(row - 1, &mut self.row),
                None => {}
            }
            intact(rows::read(&info.words, &mut self.row, reader))?;
            store.decode_row(row, &self.row[..info.row_bytes]).map_err(RestoreError::Value)?;
            row += 1;
        }
    }
}

/// Writes `entities` as runs of those that the reader already has, and spells out the others.
fn write_entities(entities: &Index, base: &Index, known: Option<&Index>, out: &mut Vec<u8>) {
    let mut row = 0;
    while row < entities.len() {
        let rest = (row..entities.len()).map(|row| entities.entity(row));
        let run_in = |source: u64, index: &Index| {
            let start = index.row_of(entities.entity(row))?;
            let len = rest
                .clone()
                .zip(start..index.len())
                .take_while(|&(ours, row)| ours == index.entity(row))
                .count();
            Some((source, start, len))
        };
        if let Some((source, start, len)) =
            run_in(FROM_BASE, base).or_else(|| run_in(FROM_WORLD, known?))
        {
            put_varint(out, (len as u64) << 2 | source);
            put_varint(out, start as u64);
            row += len;
        } else {
            let unknown =
                |&entity: &Entity| base.row_of(entity).or_else(|| known?.row_of(entity)).is_none();
            let len = rest.clone().take_while(unknown).count();
            put_varint(out, (len as u64) << 2 | SPELLED_OUT);
            rest.take(len).for_each(|entity| entity.append_to(out));
            row += len;
        }
    }
}

fn read_entities(
    len: usize,
    base: &Index,
    known: Option<&Index>,
    index: &mut Index,
    reader: &mut Reader,
) -> Result<(), RestoreError> {
    while index.len() < len {
        let run = intact(reader.count((len - index.len()) << 2 | 3))?;
        let source = match run as u64 & 3 {
            FROM_BASE => Some(base),
            FROM_WORLD => Some(intact(known)?),
            _ => None,
        };
        let start = source.map_or(Ok(0), |source| intact(reader.count(source.len())))?;
        for row in start..start + (run >> 2) {
            let entity = intact(
                source.map_or_else(|| reader.value(), |source| source.ids.get(row).copied()),
            )?;
            if index.row_of(entity).is_some() {
                return Err(RestoreError::Inconsistent("an entity twice"));
            }
            index.push(entity);
            if index.is_crowded_at(entity) {
                return Err(RestoreError::Inconsistent("entity ids that are not hashes"));
            }
        }
    }
    Ok(())
}
