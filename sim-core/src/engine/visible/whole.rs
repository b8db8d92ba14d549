//! An entity with all its rows, each against the last that the viewer was sent whole for the same
//! prefab.

use std::collections::BTreeMap;

use super::plan::{ReplicationPlan, SentStore};
use super::rows::{self, RowBuffer};
use crate::State;
use crate::state::bytes::{Reader, put_varint};
use crate::state::ids::{Entity, Prefab};
use crate::world::World;

/// Any further prefabs are spelled out each time, and share their examples.
const MAX_PREFABS: usize = 256;

/// Both ends keep the same.
#[derive(Default)]
pub(super) struct ExampleRows {
    prefabs: Vec<Prefab>,
    /// By the places of the prefab and of the component.
    rows: BTreeMap<(usize, usize), RowBuffer>,
    room: RowBuffer,
    /// For each component, how far its rows were last found from those of their entities.
    row_offsets: Vec<usize>,
}

impl ExampleRows {
    fn place_of(&self, prefab: Prefab) -> usize {
        self.prefabs.iter().position(|&known| known == prefab).unwrap_or(self.prefabs.len())
    }

    fn learn(&mut self, prefab: Prefab) {
        self.prefabs.extend((self.prefabs.len() < MAX_PREFABS).then_some(prefab));
    }

    pub fn write_prefab(&mut self, prefab: Prefab, out: &mut Vec<u8>) {
        // One past the known prefabs says that the id follows.
        put_varint(out, self.place_of(prefab) as u64);
        if self.place_of(prefab) == self.prefabs.len() {
            prefab.append_to(out);
            self.learn(prefab);
        }
    }

    pub fn read_prefab(&mut self, reader: &mut Reader) -> Option<Prefab> {
        let known = self.prefabs.get(reader.count(self.prefabs.len())?).copied();
        known.or_else(|| reader.value().inspect(|&prefab| self.learn(prefab)))
    }

    pub fn write_rows(
        &mut self,
        (plan, world): (&ReplicationPlan, &World),
        (entity, prefab): (Entity, Prefab),
        entity_row: usize,
        is_confidant: bool,
        out: &mut Vec<u8>,
    ) {
        let kind = self.place_of(prefab);
        self.row_offsets.resize(plan.components.len(), 0);
        for (place, part) in plan.components_for(is_confidant) {
            let Some(row) =
                part.row_beside(world, (entity, entity_row), &mut self.row_offsets[place])
            else {
                continue;
            };
            let example = self
                .rows
                .entry((kind, place))
                .or_insert_with(|| RowBuffer::zeros(part.info.row_bytes));
            part.encode(world, row, &mut self.room);
            put_varint(out, place as u64 + 1);
            rows::write(&part.info.words, &self.room, example, out);
            example.set(self.room.bytes());
        }
        out.push(0);
    }

    /// Shows `take` each row, with the place of its component.
    pub fn read_rows(
        &mut self,
        components: &[SentStore],
        prefab: Prefab,
        reader: &mut Reader,
        mut take: impl FnMut(usize, &RowBuffer) -> Option<()>,
    ) -> Option<()> {
        let (kind, mut next) = (self.place_of(prefab), 0);
        while let Some(place) = reader.count(components.len())?.checked_sub(1) {
            next = (place >= next).then_some(place + 1)?;
            let info = &components[place].info;
            let example =
                self.rows.entry((kind, place)).or_insert_with(|| RowBuffer::zeros(info.row_bytes));
            rows::read(&info.words, example, reader)?;
            take(place, example)?;
        }
        Some(())
    }
}
