//! Some stores of a world, or some rows of them, set aside.

use core::ops::{ControlFlow, Deref};

use super::StoreId;
use crate::game::Stage;
use crate::state::ids::Entity;
use crate::world::World;
use crate::world::store::try_for_each_unlike;

/// It reads as a world whose other stores are empty. Every world that its calls take is of the same
/// game.
pub struct Excerpt(World);

impl Deref for Excerpt {
    type Target = World;

    #[inline]
    fn deref(&self) -> &World {
        &self.0
    }
}

impl Excerpt {
    /// One with no rows.
    pub fn new(like: &World) -> Self {
        Self(like.emptied())
    }

    /// Takes a whole store as it is now. It shares the pages that `earlier` has, and copies the
    /// others. History will share them in turn.
    #[inline(always)]
    pub fn save(&mut self, stage: &mut Stage, store: StoreId, earlier: Option<&Self>) {
        if !self.0.shares_store(&stage.world, store.0) {
            self.save_changed(&mut stage.world, store, earlier);
        }
    }

    fn save_changed(&mut self, live: &mut World, store: StoreId, earlier: Option<&Self>) {
        live.seal_store(store.0);
        live.with_pool(|live, pool| {
            self.0.save_store_from(store.0, live, earlier.map(|earlier| &earlier.0), pool);
            live.note_saved_in(store.0, &self.0, pool);
        });
    }

    /// Takes some rows of a store, in the order given. The store keeps its version if that changes
    /// nothing.
    #[inline]
    pub fn select(&mut self, world: &World, store: StoreId, rows: &[u32]) {
        if !self.0.is_unused_here_and_in(world, store.0) {
            self.select_used(world, store, rows);
        }
    }

    fn select_used(&mut self, world: &World, store: StoreId, rows: &[u32]) {
        if !rows.is_empty() || self.0.store(store.0).len() > 0 {
            self.0.store_mut(store.0).select(world.store(store.0), rows);
            self.0.seal_store(store.0);
        }
    }

    /// Takes the rows of a component that any of `entities` has, in their order. It leaves those in
    /// `rows`.
    #[inline]
    pub fn select_entities(
        &mut self,
        world: &World,
        store: StoreId,
        entities: &[Entity],
        rows: &mut Vec<u32>,
    ) {
        rows.clear();
        if !self.0.is_unused_here_and_in(world, store.0) {
            world.store(store.0).index().find_rows(entities, rows);
            self.select_used(world, store, rows);
        }
    }

    /// Exchanges a store with the stage's. The caller must exchange them again before the game runs
    /// on.
    #[inline]
    pub fn exchange(&mut self, stage: &mut Stage, store: StoreId) {
        if !self.0.is_unused_here_and_in(&stage.world, store.0) {
            self.0.exchange_store(&mut stage.world, store.0);
        }
    }

    /// Visits each entity that has the component in only one of the two, or another value in each.
    /// So that the others are in the same order in both, it also visits those that have overtaken
    /// any.
    ///
    /// If there are none, the stage's store takes this one's version, and later comparisons are
    /// free.
    #[inline]
    pub fn compare(
        &self,
        stage: &mut Stage,
        store: StoreId,
        mut visit: impl FnMut(&World, Entity) -> ControlFlow<()>,
    ) {
        stage.world.seal_store(store.0);
        if stage.world.shares_store(&self.0, store.0) {
            return;
        }
        let (world, mut is_same) = (&stage.world, true);
        _ = try_for_each_unlike(self.0.store(store.0), world.store(store.0), |entity| {
            is_same = false;
            visit(world, entity)
        });
        if is_same {
            stage.world.copy_store_from(store.0, &self.0);
        }
    }

    /// Gives the stage its value of a component, or that of `changes`, for each entity that has it
    /// in both. Where it can, it takes the changes itself and only lends its pages, so that the
    /// cost is that of the changes.
    #[inline]
    pub fn restore(&mut self, stage: &mut Stage, store: StoreId, changes: &Self) {
        if !stage.world.shares_store(&self.0, store.0) || changes.0.store(store.0).len() > 0 {
            self.restore_changed(stage, store, changes);
        }
    }

    fn restore_changed(&mut self, stage: &mut Stage, store: StoreId, changes: &Self) {
        if !stage
            .world
            .with_pool(|live, pool| self.0.patch_and_lend(store.0, &changes.0, live, pool))
        {
            self.write_over(stage, store);
            changes.write_over(stage, store);
        }
    }

    #[inline]
    fn write_over(&self, stage: &mut Stage, store: StoreId) {
        let source = self.0.store(store.0);
        if source.len() > 0 && !stage.world.shares_store(&self.0, store.0) {
            stage.world.store_mut(store.0).adopt_rows(source);
        }
    }
}
