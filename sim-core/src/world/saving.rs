//! Saving worlds so that what they have in common is held once.

use super::World;
use super::store::Spares;

/// The spare pages of the worlds of one match.
pub struct PagePool(Vec<Box<dyn Spares>>);

impl PagePool {
    /// An empty one for the match of `world`.
    pub fn new(world: &World) -> Self {
        Self(world.stores.iter().map(|store| store.spares()).collect())
    }

    /// The memory of the pages that it has handed out.
    pub fn bytes_lent(&self) -> usize {
        self.0.iter().map(|spares| spares.bytes_lent()).sum()
    }
}

impl World {
    /// Like [`copy_from`](Self::copy_from), but shares each page that `earlier` has with it. All three are
    /// of the pool's match.
    #[inline]
    pub(crate) fn save_from(&mut self, source: &World, earlier: Option<&World>, pool: &mut PagePool) {
        self.take_header_of(source);
        for number in 0..self.stamps.len() {
            self.save_store_from(number, source, earlier, pool);
        }
    }

    /// The same for one store, which has no holes.
    #[inline]
    pub(crate) fn save_store_from(
        &mut self,
        number: usize,
        source: &World,
        earlier: Option<&World>,
        pool: &mut PagePool,
    ) {
        if !self.shares_store(source, number) {
            self.stamps[number] = source.stamps[number];
            let earlier = earlier.map(|earlier| &*earlier.stores[number]);
            self.may_share |=
                self.stores[number].save_from(&*source.stores[number], earlier, &mut *pool.0[number]);
        }
    }

    /// Empties the stores that hold pages. The others are small, and may well match what is saved here next.
    #[inline]
    pub(crate) fn release_pages(&mut self, blank: &World, pool: &mut PagePool) {
        for number in 0..if self.may_share { self.stamps.len() } else { 0 } {
            if self.stores[number].is_shared() {
                self.save_store_from(number, blank, None, pool);
            }
        }
    }

    /// Makes one store equal to that of `source`, stamps and all.
    pub(crate) fn copy_store_from(&mut self, number: usize, source: &World) {
        let store = self.store_mut(number);
        store.copy_from(source.store(number));
        store.flatten();
        self.stamps[number] = source.stamps[number];
    }

    /// Exchanges one store with that of `other`, stamps and all.
    #[inline]
    pub(crate) fn exchange_store(&mut self, other: &mut World, number: usize) {
        for world in [&mut *self, &mut *other].into_iter().filter(|world| world.has_holes()) {
            world.close_holes_in(number, |_| {});
        }
        core::mem::swap(&mut self.stores[number], &mut other.stores[number]);
        core::mem::swap(&mut self.stamps[number], &mut other.stamps[number]);
        self.may_share |= other.may_share;
    }

    /// Makes every column one slice of its own.
    #[inline]
    pub(crate) fn flatten(&mut self) {
        if core::mem::take(&mut self.may_share) {
            self.stores.iter_mut().for_each(|store| store.flatten());
        }
    }

    /// Frees the copies that were made to read shared columns as slices.
    #[inline]
    pub(crate) fn drop_slices(&mut self) {
        if self.may_share {
            self.stores.iter_mut().for_each(|store| store.drop_slices());
        }
    }
}
