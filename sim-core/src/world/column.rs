//! The flat rows of one component, and the same seen without its type.

use core::any::Any;

use super::index::{FIRST_ROOM, Index, remove_rows};
use super::pages::{PageHashes, Pages, Stamp, Version};
use crate::State;
use crate::ids::Entity;
use crate::math::{Fx, Vec3};
use crate::mix::mix;
use crate::state::{DecodeError, Rotation};

/// Every `T` in the world, in the order in which entities were given one. Removing a row keeps the
/// order of the others.
pub struct Column<T> {
    /// Empty in a resource or a list, whose rows belong to no entity.
    pub(crate) index: Index,
    pub(crate) values: Pages<T>,
}

impl<T: State> Column<T> {
    pub(crate) const EMPTY: &Self = &Self::new();

    pub(crate) const fn new() -> Self {
        Self { index: Index::new(), values: Pages::new() }
    }

    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        self.index.entities()
    }

    /// The value of each row.
    #[inline]
    pub fn rows(&self) -> &[T] {
        self.values.rows()
    }

    /// The row of `entity`.
    #[inline]
    pub fn row_of(&self, entity: Entity) -> Option<usize> {
        self.index.row_of(entity)
    }

    /// Like [`row_of`](Self::row_of), but tries `cursor` first and leaves it on the next row: the
    /// cheap way to walk this column beside another.
    #[inline]
    pub fn row_near(&self, entity: Entity, cursor: &mut usize) -> Option<usize> {
        self.index.row_near(entity, cursor)
    }

    /// The value of `entity`.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.row_of(entity).map(|row| &self.rows()[row])
    }

    /// Each entity with its value.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Entity, &T)> + ExactSizeIterator + Clone {
        self.entities().iter().copied().zip(self.rows())
    }

    /// A key for caches in scratch memory. Two equal `Some` versions mean equal content, across
    /// rollbacks too. It is `None` from a write until the end of that tick.
    #[inline]
    pub fn version(&self) -> Option<Version> {
        Version::of(self.index.ids.stamp(), self.values.stamp())
    }

    /// Like [`version`](Self::version), but for the entities and their order alone.
    #[inline]
    pub fn entities_version(&self) -> Option<Version> {
        self.index.version()
    }

    /// One row, to write. Only its page is saved and hashed again.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut T {
        self.values.row_mut(row)
    }

    /// Every row, to write, frozen ones included. All of them are saved and hashed again.
    #[inline]
    pub fn rows_mut(&mut self) -> &mut [T] {
        self.values.tail_mut(0)
    }

    /// The value of `entity`, which is added as `initial` if it has none.
    pub(crate) fn entry(&mut self, entity: Entity, initial: T) -> &mut T {
        let row = self.row_of(entity).unwrap_or_else(|| {
            self.index.push(entity);
            self.values.make_room(FIRST_ROOM.min(Pages::<T>::ROWS));
            self.values.push(initial);
            self.rows().len() - 1
        });
        self.row_mut(row)
    }

    pub(crate) fn remove(&mut self, entity: Entity) -> Option<T> {
        let row = self.row_of(entity)?;
        let value = self.rows()[row];
        Store::remove_rows(self, &[row as u32]);
        Some(value)
    }
}

impl<T: State> Default for Column<T> {
    fn default() -> Self {
        Self::new()
    }
}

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
    fn seal(&mut self, fresh: Stamp);
    fn hash(&self, cache: &mut StoreHashes, buffer: &mut Vec<u8>) -> u64;
    fn remove_rows(&mut self, rows: &[u32]);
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
    &typed(store).rows()[row]
}

impl<T: State> Column<T> {
    fn put(&mut self, row: usize, value: T) {
        match self.rows().get(row) {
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
        self.rows().len()
    }

    fn copy_from(&mut self, source: &dyn Store) {
        let source = typed::<T>(source);
        self.index.copy_from(&source.index);
        self.values.copy_from(&source.values);
    }

    fn seal(&mut self, fresh: Stamp) {
        self.index.seal(fresh);
        self.values.seal(fresh);
    }

    fn hash(&self, cache: &mut StoreHashes, buffer: &mut Vec<u8>) -> u64 {
        mix(self.index.ids.hash(&mut cache.ids, buffer), self.values.hash(&mut cache.values, buffer))
    }

    fn remove_rows(&mut self, rows: &[u32]) {
        if let Some(&first) = rows.first() {
            self.index.remove_rows(rows);
            self.values.edit_from(first as usize, |values| remove_rows(values, rows));
        }
    }

    fn clear(&mut self) {
        self.index.clear();
        self.values.edit_from(0, Vec::clear);
    }

    fn encode_row(&self, row: usize, out: &mut [u8]) {
        self.rows()[row].encode(out);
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
        self.rows()[row].same(value(other))
    }

    fn next_difference(&self, other: &dyn Store, start: usize) -> Option<usize> {
        let (other, mut row) = (typed::<T>(other), start);
        while row < self.len() {
            if self.values.shares_page(&other.values, row) {
                row = (row + 1).next_multiple_of(Pages::<T>::ROWS);
            } else if other.rows().get(row).is_some_and(|theirs| theirs.same(&self.rows()[row])) {
                row += 1;
            } else {
                return Some(row);
            }
        }
        None
    }

    fn difference(&self, row: usize, from: RowOf, out: &mut [Fx]) {
        self.rows()[row].difference(value(from), out);
    }

    fn nudge(&mut self, row: usize, by: &[Fx]) {
        self.row_mut(row).nudge(by);
    }

    fn adopt_unblended(&mut self, row: usize, new: RowOf, old: RowOf) {
        self.row_mut(row).adopt(value(new), value(old), false);
    }

    fn position(&self, row: usize) -> Option<Vec3> {
        self.rows()[row].marked_position()
    }

    fn positions_near(&self, centre: Vec3, reach: Fx, visit: &mut dyn FnMut(usize, Vec3)) {
        let near = |along: Fx, centre: Fx| along.raw().abs_diff(centre.raw()) <= reach.raw().unsigned_abs();
        for (row, value) in self.rows().iter().enumerate() {
            if let Some(at) = value.marked_position()
                && near(at.x, centre.x) & near(at.y, centre.y) & near(at.z, centre.z)
            {
                visit(row, at);
            }
        }
    }

    fn pose_nudged(&self, row: usize, by: [&[Fx]; 2]) -> (Option<Vec3>, Option<Rotation>) {
        let mut value = self.rows()[row];
        by.into_iter().filter(|lanes| !lanes.is_empty()).for_each(|lanes| value.nudge(lanes));
        (value.marked_position(), value.marked_rotation())
    }
}
