//! A column seen without its type, as the world holds it.

use core::any::Any;
use core::ops::ControlFlow;

use super::column::Column;
use super::index::{Index, remove_rows};
use super::pages::{PageHashes, Pages};
use super::shared::Pool;
use super::stamp::Stamp;
use crate::State;
use crate::math::mix::mix;
use crate::math::{Fx, Vec3};
use crate::state::ids::Entity;
use crate::state::{DecodeError, Rotation};

/// The [`Pools`] of one store, without their type.
pub(crate) type AnyPools = dyn Any + Send + Sync;

/// For the ids, the table and the values.
type Pools<T> = (Pool<Entity>, Pool<u32>, Pool<T>);

/// The hashes of one store, kept until it is written.
#[derive(Clone, Default)]
pub(crate) struct StoreHashes {
    ids: PageHashes,
    values: PageHashes,
}

/// A row of some store.
pub(crate) type RowOf<'a> = (&'a dyn Store, usize);

/// A [`Column`] of any type. Every other store that a method takes has the type of this one.
pub(crate) trait Store: Any + Send + Sync {
    fn empty(&self) -> Box<dyn Store>;
    fn index(&self) -> &Index;
    fn index_mut(&mut self) -> &mut Index;
    fn len(&self) -> usize;
    fn copy_from(&mut self, source: &dyn Store);
    /// See [`Pages::borrow_from`](super::pages::Pages::borrow_from).
    fn borrow_from(&mut self, source: &dyn Store, is_wanted: bool);
    /// In saved pages, takes the values of `changes`, whose rows here `index` gives. Says whether
    /// any was another.
    fn put_saved(
        &mut self,
        changes: &dyn Store,
        index: &Index,
        fresh: Stamp,
        spares: &mut AnyPools,
    ) -> bool;
    fn spares(&self) -> Box<AnyPools>;
    /// See [`Pages::save_from`](super::pages::Pages::save_from).
    fn save_from(
        &mut self,
        source: &dyn Store,
        earlier: Option<&dyn Store>,
        spares: &mut AnyPools,
    ) -> bool;
    /// See [`Pages::note_saved`](super::pages::Pages::note_saved).
    fn note_saved(&mut self, saved: &dyn Store, spares: &mut AnyPools);
    fn is_shared(&self) -> bool;
    /// Gives up its own values for a share of those of `saved`, which is equal to it.
    fn share_values(&mut self, saved: &dyn Store);
    fn flatten(&mut self);
    fn drop_slices(&mut self);
    fn seal(&mut self, fresh: Stamp);
    fn hash(&self, cache: &mut StoreHashes, buffer: &mut Vec<u8>) -> u64;
    fn remove_rows(&mut self, rows: &[u32]);
    fn close_holes(&mut self, holes: &[u32]);
    fn clear(&mut self);

    fn encode_row(&self, row: usize, out: &mut [u8]);
    /// Overwrites a row, or adds one at the end.
    fn decode_row(&mut self, row: usize, bytes: &[u8]) -> Result<(), DecodeError>;
    /// Overwrites a row if it differs, or adds one at the end.
    fn copy_row(&mut self, row: usize, from: RowOf);
    /// Adds a row for an entity that has none.
    fn push_row(&mut self, entity: Entity, from: RowOf);
    fn same_row(&self, row: usize, other: RowOf) -> bool;
    /// The first row from `start` on that differs from the same row of `other`.
    fn next_difference(&self, other: &dyn Store, start: usize) -> Option<usize>;
    /// Visits the entity of each of the first `aligned` rows that differs from the same row of
    /// `other`. Both have the same entities there, so they can be compared by the page.
    fn visit_differences(
        &self,
        other: &dyn Store,
        aligned: usize,
        visit: &mut dyn FnMut(Entity) -> ControlFlow<()>,
    ) -> ControlFlow<()>;
    /// Becomes those rows of `source`, and writes only what differs.
    fn select(&mut self, source: &dyn Store, rows: &[u32]);
    /// Takes the value of each entity that `source` has too.
    fn adopt_rows(&mut self, source: &dyn Store);

    fn difference(&self, row: usize, from: RowOf, out: &mut [Fx]);
    fn nudge(&mut self, row: usize, by: &[Fx]);
    fn adopt_unblended(&mut self, row: usize, new: RowOf, old: RowOf);
    fn position(&self, row: usize) -> Option<Vec3>;
    /// Calls `visit` with each row whose position is within `reach` of `centre` along every axis.
    fn positions_near(&self, centre: Vec3, reach: Fx, visit: &mut dyn FnMut(usize, Vec3));
    /// The position and rotation of a row after each of two nudges, either of which may be empty.
    fn pose_nudged(&self, row: usize, by: [&[Fx]; 2]) -> (Option<Vec3>, Option<Rotation>);
}

#[inline]
pub(crate) fn typed<T: State>(store: &dyn Store) -> &Column<T> {
    (store as &dyn Any).downcast_ref().expect("worlds of one schema have the same stores")
}

#[inline]
pub(crate) fn typed_mut<T: State>(store: &mut dyn Store) -> &mut Column<T> {
    (store as &mut dyn Any).downcast_mut().expect("worlds of one schema have the same stores")
}

#[inline]
fn value<T: State>((store, row): RowOf<'_>) -> &T {
    typed(store).values.at(row)
}

/// Calls `visit` with each entity that is in both stores and has another value in each.
pub(crate) fn for_each_changed(old: &dyn Store, new: &dyn Store, mut visit: impl FnMut(Entity)) {
    let aligned = new.index().aligned_rows(old.index());
    _ = new.visit_differences(old, aligned, &mut |entity| {
        visit(entity);
        ControlFlow::Continue(())
    });
    let mut cursor = aligned;
    for row in aligned..new.len() {
        let entity = new.index().entity(row);
        if old
            .index()
            .row_near(entity, &mut cursor)
            .is_some_and(|was| !new.same_row(row, (old, was)))
        {
            visit(entity);
        }
    }
}

/// Calls `visit` with each entity that is in one store only, has another value in each, or has
/// overtaken one that was not visited.
pub(crate) fn try_for_each_unlike(
    old: &dyn Store,
    new: &dyn Store,
    mut visit: impl FnMut(Entity) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let aligned = new.index().aligned_rows(old.index());
    new.visit_differences(old, aligned, &mut visit)?;
    let (mut cursor, mut next_old) = (aligned, aligned);
    for row in aligned..new.len() {
        let entity = new.index().entity(row);
        match old.index().row_near(entity, &mut cursor) {
            Some(was) if was >= next_old && new.same_row(row, (old, was)) => {
                // The old rows in between are gone, changed or further on now.
                (next_old..was).try_for_each(|passed| visit(old.index().entity(passed)))?;
                next_old = was + 1;
            }
            _ => visit(entity)?,
        }
    }
    (next_old..old.len()).try_for_each(|passed| visit(old.index().entity(passed)))
}

impl<T: State> Column<T> {
    fn put(&mut self, row: usize, value: T) {
        match self.values.get(row) {
            // Left alone, so that its page keeps its stamp.
            Some(held) if held.same(&value) => {}
            Some(_) => *self.row_mut(row) = value,
            None => self.values.push(value),
        }
    }
}

impl<T: State> Store for Column<T> {
    fn empty(&self) -> Box<dyn Store> {
        Box::new(Self::new())
    }

    fn index(&self) -> &Index {
        &self.index
    }

    fn index_mut(&mut self) -> &mut Index {
        &mut self.index
    }

    fn len(&self) -> usize {
        self.values.len()
    }

    fn copy_from(&mut self, source: &dyn Store) {
        let source = typed::<T>(source);
        self.index.copy_from(&source.index);
        self.values.copy_from(&source.values);
    }

    fn borrow_from(&mut self, source: &dyn Store, is_wanted: bool) {
        let source = typed::<T>(source);
        self.index.ids.borrow_from(&source.index.ids, false);
        self.index.table.borrow_from(&source.index.table, false);
        self.values.borrow_from(&source.values, is_wanted);
    }

    fn put_saved(
        &mut self,
        changes: &dyn Store,
        index: &Index,
        fresh: Stamp,
        spares: &mut AnyPools,
    ) -> bool {
        let (_, _, pool): &mut Pools<T> =
            spares.downcast_mut().expect("the spares are this store's");
        for (entity, value) in typed::<T>(changes).iter() {
            index.row_of(entity).inspect(|&row| self.values.put_saved(row, value, fresh, pool));
        }
        self.values.stamp() == fresh
    }

    fn spares(&self) -> Box<AnyPools> {
        Box::new(Pools::<T>::default())
    }

    fn save_from(
        &mut self,
        source: &dyn Store,
        earlier: Option<&dyn Store>,
        spares: &mut AnyPools,
    ) -> bool {
        let source = typed::<T>(source);
        // A row that belongs to no entity is a resource's, which needs no pool.
        if source.index.len() == 0 && self.values.save_lone_row(&source.values) {
            return false;
        }
        let earlier = earlier.map(typed::<T>);
        let (ids, table, values): &mut Pools<T> =
            spares.downcast_mut().expect("the spares are this store's");
        // `|` and not `||`: all three must be saved.
        self.index.ids.save_from(&source.index.ids, earlier.map(|earlier| &earlier.index.ids), ids)
            | self.index.table.save_from(
                &source.index.table,
                earlier.map(|earlier| &earlier.index.table),
                table,
            )
            | self.values.save_from(&source.values, earlier.map(|earlier| &earlier.values), values)
    }

    fn note_saved(&mut self, saved: &dyn Store, spares: &mut AnyPools) {
        let (_, _, pool): &mut Pools<T> =
            spares.downcast_mut().expect("the spares are this store's");
        self.values.note_saved(&typed::<T>(saved).values, pool);
    }

    fn share_values(&mut self, saved: &dyn Store) {
        // Pages with no room of their own take a share instead of a copy.
        self.values = Pages::new();
        self.values.copy_from(&typed::<T>(saved).values);
    }

    fn is_shared(&self) -> bool {
        self.values.is_shared()
    }

    fn flatten(&mut self) {
        self.index.ids.flatten();
        self.index.table.flatten();
        self.values.flatten();
    }

    fn drop_slices(&mut self) {
        self.index.ids.drop_slice();
        self.values.drop_slice();
    }

    fn seal(&mut self, fresh: Stamp) {
        self.index.seal(fresh);
        self.values.seal(fresh);
    }

    fn hash(&self, cache: &mut StoreHashes, buffer: &mut Vec<u8>) -> u64 {
        mix(
            self.index.ids.hash(&mut cache.ids, buffer),
            self.values.hash(&mut cache.values, buffer),
        )
    }

    fn remove_rows(&mut self, rows: &[u32]) {
        if let Some(&first) = rows.first() {
            self.index.remove_rows(rows);
            self.values.edit_from(first as usize, |values| remove_rows(values, rows));
        }
    }

    fn close_holes(&mut self, holes: &[u32]) {
        self.index.close_holes(holes);
        self.values.edit_from(holes[0] as usize, |values| remove_rows(values, holes));
    }

    fn clear(&mut self) {
        self.index.clear();
        self.values.edit_from(0, Vec::clear);
    }

    fn encode_row(&self, row: usize, out: &mut [u8]) {
        self.values.at(row).encode(out);
    }

    fn decode_row(&mut self, row: usize, bytes: &[u8]) -> Result<(), DecodeError> {
        T::decode(bytes).map(|value| self.put(row, value))
    }

    fn copy_row(&mut self, row: usize, from: RowOf) {
        self.put(row, *value(from));
    }

    fn push_row(&mut self, entity: Entity, from: RowOf) {
        self.entry(entity, *value(from));
    }

    fn same_row(&self, row: usize, other: RowOf) -> bool {
        self.values.at(row).same(value(other))
    }

    fn next_difference(&self, other: &dyn Store, start: usize) -> Option<usize> {
        self.values.next_difference(&typed::<T>(other).values, start)
    }

    fn visit_differences(
        &self,
        other: &dyn Store,
        aligned: usize,
        visit: &mut dyn FnMut(Entity) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.values.visit_differences(&typed::<T>(other).values, aligned, |row| {
            visit(self.index.entity(row))
        })
    }

    fn select(&mut self, source: &dyn Store, rows: &[u32]) {
        let source = typed::<T>(source);
        let entities = rows.iter().filter_map(|&row| source.index.ids.get(row as usize).copied());
        if !entities.clone().eq(self.index.iter()) {
            self.index.clear();
            entities.for_each(|entity| self.index.push(entity));
        }
        if self.len() > rows.len() {
            self.values.edit_from(rows.len(), |values| values.truncate(rows.len()));
        }
        for (at, &row) in rows.iter().enumerate() {
            self.put(at, *source.values.at(row as usize));
        }
    }

    fn adopt_rows(&mut self, source: &dyn Store) {
        let source = typed::<T>(source);
        let aligned = self.index.aligned_rows(&source.index);
        if aligned == self.len() && aligned == source.len() {
            self.flatten();
            return Store::copy_from(self, source);
        }
        let first = self.values.copy_whole_pages(&source.values, aligned);
        let mut cursor = first;
        for from in first..source.len() {
            if let Some(row) = self.row_near(source.index.entity(from), &mut cursor) {
                self.put(row, *source.values.at(from));
            }
        }
    }

    fn difference(&self, row: usize, from: RowOf, out: &mut [Fx]) {
        self.values.at(row).difference(value(from), out);
    }

    fn nudge(&mut self, row: usize, by: &[Fx]) {
        self.row_mut(row).nudge(by);
    }

    fn adopt_unblended(&mut self, row: usize, new: RowOf, old: RowOf) {
        self.row_mut(row).adopt(value(new), value(old), false);
    }

    fn position(&self, row: usize) -> Option<Vec3> {
        self.values.at(row).marked_position()
    }

    fn positions_near(&self, centre: Vec3, reach: Fx, visit: &mut dyn FnMut(usize, Vec3)) {
        let near = |along: Fx, centre: Fx| {
            along.raw().abs_diff(centre.raw()) <= reach.raw().unsigned_abs()
        };
        for (row, value) in self.rows().iter().enumerate() {
            if let Some(at) = value.marked_position()
                && near(at.x, centre.x) & near(at.y, centre.y) & near(at.z, centre.z)
            {
                visit(row, at);
            }
        }
    }

    fn pose_nudged(&self, row: usize, by: [&[Fx]; 2]) -> (Option<Vec3>, Option<Rotation>) {
        let mut value = *self.values.at(row);
        by.into_iter().filter(|lanes| !lanes.is_empty()).for_each(|lanes| value.nudge(lanes));
        (value.marked_position(), value.marked_rotation())
    }
}
