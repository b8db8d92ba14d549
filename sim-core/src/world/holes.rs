//! Removing rows one at a time without moving all later rows each time.
//!
//! A removal keeps the order of a column, so it costs the rows after it. Once a tick has spent some
//! passes over the world that way, further removals only leave holes, which are closed together.
//! Nothing can tell: a hole is not found by its entity, and whoever reads a store by row gets a
//! copy that has none.

use core::sync::atomic::{AtomicBool, Ordering};
use std::sync::OnceLock;

use super::World;
use super::builtin::ENTITIES;
use super::stamp::Stamp;
use super::store::Store;

/// Rows that may be moved before holes are left: so many for each entity, and so many more.
const MOVES_PER_ENTITY: usize = 16;
const FREE_MOVES: usize = 4096;

/// Empty between ticks.
#[derive(Default)]
pub(super) struct Holes {
    pub any: bool,
    moved_rows: usize,
    /// Whether a copy has been made. The next write would spoil it, so that is the time to close
    /// them.
    were_read: AtomicBool,
    stores: Vec<StoreHoles>,
}

#[derive(Default)]
struct StoreHoles {
    rows: Vec<u32>,
    closed_copy: OnceLock<Box<dyn Store>>,
}

impl World {
    /// A store with its holes, to look entities up in. Its rows are not those of
    /// [`store`](Self::store).
    #[inline]
    pub(crate) fn holed_store(&self, number: usize) -> &dyn Store {
        &*self.stores[number]
    }

    /// The same, to write or add the rows of entities.
    #[inline]
    pub(crate) fn holed_store_mut(&mut self, number: usize) -> &mut dyn Store {
        self.note_write(number);
        &mut *self.stores[number]
    }

    #[inline]
    pub(super) fn note_write(&mut self, number: usize) {
        self.set_stamp(number, Stamp::WRITTEN);
        if self.holes.any
            && let Some(holes) = self.holes.stores.get_mut(number)
        {
            // The copy would miss this write.
            holes.closed_copy.take();
        }
    }

    fn holes_in(&self, number: usize) -> Option<&StoreHoles> {
        self.holes.stores.get(number).filter(|holes| !holes.rows.is_empty())
    }

    #[cold]
    pub(super) fn store_without_holes(&self, number: usize) -> &dyn Store {
        let store = self.holed_store(number);
        let Some(holes) = self.holes_in(number) else { return store };
        &**holes.closed_copy.get_or_init(|| {
            self.holes.were_read.store(true, Ordering::Relaxed);
            let (mut copy, mut rows) = (store.empty(), holes.rows.clone());
            rows.sort_unstable();
            copy.copy_from(store);
            copy.close_holes(&rows);
            copy
        })
    }

    /// Removes `rows` of the holed store, which ascend. It returns `false` if it left holes for
    /// them.
    pub(crate) fn remove_rows(&mut self, number: usize, rows: &[u32]) -> bool {
        let Some(&first) = rows.first() else { return true };
        debug_assert!(rows.last().is_some_and(|&last| first <= last), "the rows ascend");
        let moves = self.holed_store(number).len() - first as usize - rows.len();
        let allowed = FREE_MOVES + MOVES_PER_ENTITY * self.holed_store(ENTITIES.0).len();
        // A store that has holes takes only more: the index cannot find a hole's slot to move it.
        if self.holes_in(number).is_none() && self.holes.moved_rows + moves <= allowed {
            self.holes.moved_rows += moves;
            self.holed_store_mut(number).remove_rows(rows);
            return true;
        }
        let index = self.holed_store_mut(number).index_mut();
        rows.iter().for_each(|&row| index.make_hole(row as usize));
        self.holes.any = true;
        self.holes.stores.resize_with(self.stores.len(), StoreHoles::default);
        self.holes.stores[number].rows.extend_from_slice(rows);
        false
    }

    #[inline]
    pub(crate) fn has_holes(&self) -> bool {
        self.holes.any
    }

    #[inline]
    pub(crate) fn holes_were_read(&mut self) -> bool {
        *self.holes.were_read.get_mut()
    }

    /// Closes those of one store, and shows `closed` which rows they were.
    #[cold]
    pub(crate) fn close_holes_in(&mut self, number: usize, closed: impl FnOnce(&[u32])) {
        if self.holes_in(number).is_some() {
            self.note_write(number);
            let rows = &mut self.holes.stores[number].rows;
            rows.sort_unstable();
            self.stores[number].close_holes(rows);
            closed(rows);
            rows.clear();
            self.holes.moved_rows = 0;
        }
    }

    /// Closes all of them, and shows `closed` the rows of the entities that went.
    #[cold]
    pub(crate) fn close_holes(&mut self, closed: impl FnOnce(&[u32])) {
        self.close_holes_in(ENTITIES.0, closed);
        (0..self.stores.len()).for_each(|number| self.close_holes_in(number, |_| {}));
        (self.holes.any, *self.holes.were_read.get_mut()) = (false, false);
    }

    pub(super) fn reset_moved_rows(&mut self) {
        debug_assert!(!self.holes.any, "holes are closed before a world is sealed");
        self.holes.moved_rows = 0;
    }
}
