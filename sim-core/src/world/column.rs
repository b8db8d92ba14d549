//! The rows of one component.

use super::index::{FIRST_ROOM, Index};
use super::pages::Pages;
use super::stamp::Version;
use super::store::Store;
use crate::State;
use crate::state::ids::Entity;

/// Every `T` in the world, in the order in which entities were given one. Removing a row keeps the
/// order of the others.
///
/// A world of a session's past keeps a large column in pages, which it shares with other worlds.
/// There [`entities`](Self::entities) and [`rows`](Self::rows) first copy them, and the other calls
/// do not.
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
        self.row_of(entity).map(|row| self.values.at(row))
    }

    /// Each entity with its value.
    #[inline]
    pub fn iter(
        &self,
    ) -> impl DoubleEndedIterator<Item = (Entity, &T)> + ExactSizeIterator + Clone {
        (0..self.values.len()).map(|row| (self.index.entity(row), self.values.at(row)))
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
        self.values.rows_mut()
    }

    /// The value of `entity`, which is added as `initial` if it has none.
    pub(crate) fn entry(&mut self, entity: Entity, initial: T) -> &mut T {
        let row = self.row_of(entity).unwrap_or_else(|| {
            self.index.push(entity);
            self.values.make_room(FIRST_ROOM.min(Pages::<T>::ROWS));
            self.values.push(initial);
            self.values.len() - 1
        });
        self.row_mut(row)
    }

    pub(crate) fn remove(&mut self, entity: Entity) -> Option<T> {
        let row = self.row_of(entity)?;
        let value = *self.values.at(row);
        Store::remove_rows(self, &[row as u32]);
        Some(value)
    }
}

impl<T: State> Default for Column<T> {
    fn default() -> Self {
        Self::new()
    }
}
