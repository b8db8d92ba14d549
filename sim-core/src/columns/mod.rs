//! Whole columns, for code that works on many rows at once and keeps copies of them: physics, or a
//! game in another language.
//!
//! This is for crates that name this one's exact version. It changes without notice.

mod excerpt;
mod reruns;
mod visibility;

use std::sync::Arc;

pub use excerpt::Excerpt;
pub use reruns::{Reruns, check_reuse, count_reuse};
pub use visibility::{coast, reckon_list, tie};

pub use crate::world::pages::{PageWatch, first_unlike};

use crate::State;
use crate::game::Stage;
use crate::world::schema::StoreKind;
use crate::world::store::{Store, StoreHashes, typed_mut};
use crate::world::{Column, World};

/// One store, in every world of a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoreId(usize);

impl StoreId {
    /// That of the component `T`, if `setup` declared it.
    #[inline]
    pub fn component<T: State>(world: &World) -> Option<Self> {
        world.schema.find::<T>(StoreKind::Component).map(Self)
    }

    /// That of the list of `T`, if `setup` declared it.
    #[inline]
    pub fn list<T: State>(world: &World) -> Option<Self> {
        world.schema.find::<T>(StoreKind::List).map(Self)
    }
}

/// Hashes one store, and remembers the hashes of its pages.
#[derive(Default)]
pub struct StoreHasher(StoreHashes, Vec<u8>);

impl StoreHasher {
    /// Stands for the rows and their entities.
    pub fn hash(&mut self, world: &World, store: StoreId) -> u64 {
        world.store(store.0).hash(&mut self.0, &mut self.1)
    }
}

/// Gives a store a [version](Column::version) in the middle of a tick that has written it.
#[inline]
pub fn seal(stage: &mut Stage, store: StoreId) {
    stage.world.seal_store(store.0);
}

/// Makes the component `T` cheap to read as a slice, which after [`Excerpt::restore`] it may not
/// be.
#[inline]
pub fn flatten<T: State>(stage: &mut Stage) {
    StoreId::component::<T>(stage).inspect(|store| stage.world.flatten_store(store.0));
}

/// In `setup`, lets a session hold the component `T` in its history's pages alone, until a tick
/// writes it. That halves the memory of a level, provided that it is read by [`at`] and never as a
/// slice.
pub fn leave_in_pages<T: State>(stage: &mut Stage) {
    if let Some(store) = StoreId::component::<T>(stage).filter(|_| stage.in_setup) {
        Arc::make_mut(&mut stage.world.schema).paged.push(store.0);
    }
}

/// How many rows from the first on have the same entity in both.
#[inline]
pub fn aligned_rows<T: State>(one: &Column<T>, other: &Column<T>) -> usize {
    one.index.aligned_rows(&other.index)
}

/// One row, with no copy of a column that is in pages.
#[inline]
pub fn row<T: State>(column: &Column<T>, row: usize) -> Option<&T> {
    column.values.get(row)
}

/// The same for a row that must exist.
///
/// # Panics
/// If it does not.
#[inline]
pub fn at<T: State>(column: &Column<T>, row: usize) -> &T {
    column.values.at(row)
}

/// The list of `T` as a column that has a version.
#[inline]
pub fn sealed_list<T: State>(stage: &mut Stage, list: StoreId) -> &Column<T> {
    seal(stage, list);
    stage.typed_at(list.0)
}

/// Makes `copy` equal to `source`, version included. Only the pages that differ are copied.
#[inline]
pub fn copy<T: State>(copy: &mut Column<T>, source: &Column<T>) {
    Store::copy_from(copy, source);
    copy.flatten();
}

/// Makes the list of `T` equal to a [`copy`] of it, so that what was saved of that need not be
/// again.
#[inline]
pub fn restore_list<T: State>(stage: &mut Stage, list: StoreId, source: &Column<T>) {
    let version = stage.typed_at::<T>(list.0).version();
    if version.is_none() || version != source.version() {
        copy(typed_mut::<T>(stage.world.store_mut(list.0)), source);
    }
}

/// Overwrites some rows of the list of `T`. Only the pages of those that change are saved again.
#[inline]
pub fn patch_list<T: State>(
    stage: &mut Stage,
    list: StoreId,
    rows: impl Iterator<Item = (usize, T)>,
) {
    for (row, value) in rows {
        if !stage.typed_at::<T>(list.0).values.at(row).same(&value) {
            *typed_mut(stage.world.store_mut(list.0)).row_mut(row) = value;
        }
    }
}
