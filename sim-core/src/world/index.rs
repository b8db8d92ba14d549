//! Entities in the order they were added, with a table that finds the row of each.

use super::pages::Pages;
use super::stamp::{Stamp, Version};
use crate::math::mix::mix;
use crate::state::ids::Entity;

/// A column starts with room for this many entities, so that a few which come and go never make it
/// grow.
pub(super) const FIRST_ROOM: usize = 32;

pub(crate) struct Index {
    pub ids: Pages<Entity>,
    /// Open addressing, at most half full. A slot holds a row plus one, or 0. It is derived, not
    /// state.
    pub(super) table: Pages<u32>,
}

impl Default for Index {
    fn default() -> Self {
        Self::new()
    }
}

impl Index {
    pub const fn new() -> Self {
        Self { ids: Pages::new(), table: Pages::new() }
    }

    #[inline]
    pub fn entities(&self) -> &[Entity] {
        self.ids.rows()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    #[inline]
    pub fn entity(&self, row: usize) -> Entity {
        *self.ids.at(row)
    }

    /// Like [`entities`](Self::entities), and as cheap for a world of the past.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator + Clone {
        self.ids.iter().copied()
    }

    #[inline]
    pub fn version(&self) -> Option<Version> {
        Version::of(self.ids.stamp(), Stamp::EMPTY)
    }

    /// The slot that holds `entity` and its row, or the empty one where it would go. The table must
    /// not be empty.
    #[inline]
    fn find(&self, entity: Entity) -> (usize, Option<usize>) {
        match (self.table.flat(), self.ids.flat()) {
            (Some(table), Some(ids)) => {
                probe(entity, table.len(), |slot| table[slot], |row| ids[row])
            }
            _ => self.find_in_pages(entity),
        }
    }

    #[inline(never)]
    fn find_in_pages(&self, entity: Entity) -> (usize, Option<usize>) {
        probe(entity, self.table.len(), |slot| *self.table.at(slot), |row| self.entity(row))
    }

    #[inline]
    pub fn row_of(&self, entity: Entity) -> Option<usize> {
        if self.len() == 0 { None } else { self.find(entity).1 }
    }

    /// Like `row_of`, but tries `cursor` first and leaves it on the next row. Columns mostly share
    /// their order, so walking two of them together rarely needs the table.
    #[inline]
    pub fn row_near(&self, entity: Entity, cursor: &mut usize) -> Option<usize> {
        let row =
            if self.ids.get(*cursor) == Some(&entity) { *cursor } else { self.row_of(entity)? };
        *cursor = row + 1;
        Some(row)
    }

    /// Sets `rows` to those of `entities`, ascending.
    #[inline]
    pub fn find_rows(&self, entities: &[Entity], rows: &mut Vec<u32>) {
        rows.clear();
        if self.len() > 0 {
            rows.extend(
                entities.iter().filter_map(|&entity| self.row_of(entity)).map(|row| row as u32),
            );
            rows.sort_unstable();
            rows.dedup();
        }
    }

    /// Adds an entity that is not here yet.
    pub fn push(&mut self, entity: Entity) {
        let row = self.len();
        if (row + 1) * 2 > self.table.len() {
            self.ids.make_room(FIRST_ROOM);
            self.table.make_room(2 * FIRST_ROOM);
            self.rebuild_table(((row + 1) * 2).next_power_of_two().max(8));
        }
        self.ids.push(entity);
        self.point_at(row);
    }

    /// Whether `entity` sits further from its home than hashed ids ever do. Forged ids that all
    /// share a home would make every look-up slow.
    pub fn is_crowded_at(&self, entity: Entity) -> bool {
        let slots = self.table.len();
        self.find(entity).0.wrapping_sub(home(entity, slots)) & (slots - 1) > 256
    }

    fn point_at(&mut self, row: usize) {
        let slot = self.find(self.entity(row)).0;
        *self.table.row_mut(slot) = row as u32 + 1;
    }

    fn rebuild_table(&mut self, slots: usize) {
        self.table.edit_from(0, |table| {
            table.clear();
            table.resize(slots, 0);
        });
        (0..self.len()).for_each(|row| self.point_at(row));
    }

    pub fn clear(&mut self) {
        self.ids.edit_from(0, Vec::clear);
        self.rebuild_table(self.table.len());
    }

    /// Removes `rows`, which ascend, and keeps the order of the rest.
    pub fn remove_rows(&mut self, rows: &[u32]) {
        let Some(first) = rows.first().map(|&row| row as usize) else { return };
        // The table was filled in row order, so emptying it from the last row leaves no gap in any
        // probe.
        for row in (first..self.len()).rev() {
            let slot = self.find(self.entity(row)).0;
            *self.table.row_mut(slot) = 0;
        }
        self.ids.edit_from(first, |ids| remove_rows(ids, rows));
        (first..self.len()).for_each(|row| self.point_at(row));
    }

    /// Makes a hole of a row: it stays where it is, but its entity is no longer found. Its slot
    /// stays taken, so no probe is cut short.
    pub fn make_hole(&mut self, row: usize) {
        let id = self.ids.row_mut(row);
        // Another hash, so that the holes do not all share a home if the table grows.
        *id = Entity::from_bits(mix(id.bits(), u64::MAX));
    }

    /// Removes `holes`, which ascend, and are all that it has.
    pub fn close_holes(&mut self, holes: &[u32]) {
        self.ids.edit_from(holes[0] as usize, |ids| remove_rows(ids, holes));
        self.rebuild_table(self.table.len());
    }

    #[inline]
    pub fn copy_from(&mut self, source: &Self) {
        self.ids.copy_from(&source.ids);
        self.table.copy_from(&source.table);
    }

    #[inline]
    pub fn seal(&mut self, fresh: Stamp) {
        self.ids.seal(fresh);
        self.table.seal(fresh);
    }

    /// Whether both hold the same entities in the same order.
    pub fn same(&self, other: &Self) -> bool {
        self.len() == other.len() && self.aligned_rows(other) == self.len()
    }

    /// How many rows from the first on have the same entity in both.
    #[inline]
    pub fn aligned_rows(&self, other: &Self) -> usize {
        if self.ids.stamp().matches(other.ids.stamp()) {
            return self.len();
        }
        self.ids.next_difference(&other.ids, 0).unwrap_or(self.len())
    }
}

#[inline(always)]
fn probe(
    entity: Entity,
    slots: usize,
    held_at: impl Fn(usize) -> u32,
    entity_at: impl Fn(usize) -> Entity,
) -> (usize, Option<usize>) {
    // The table is at most half full, so the probe always meets an empty slot.
    let mut slot = home(entity, slots);
    loop {
        match (held_at(slot) as usize).checked_sub(1) {
            Some(row) if entity_at(row) != entity => slot = (slot + 1) & (slots - 1),
            row => return (slot, row),
        }
    }
}

/// Ids are hashes already.
#[inline]
fn home(entity: Entity, slots: usize) -> usize {
    debug_assert!(slots.is_power_of_two());
    entity.bits() as usize & (slots - 1)
}

/// Removes `rows`, which ascend, from `items`.
pub(crate) fn remove_rows<T: Copy>(items: &mut Vec<T>, rows: &[u32]) {
    for (gone, &row) in rows.iter().enumerate() {
        let end = rows.get(gone + 1).map_or(items.len(), |&next| next as usize);
        // The rows between this removal and the next move down by the count of removals so far.
        items.copy_within(row as usize + 1..end, row as usize - gone);
    }
    items.truncate(items.len() - rows.len());
}
