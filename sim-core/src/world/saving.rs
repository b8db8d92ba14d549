//! Saving worlds so that what they have in common is held once.

use super::World;
use super::stamp::Stamp;
use super::store::AnyPools;

/// The spare pages of the worlds of one match.
pub(crate) struct PagePool(Vec<Box<AnyPools>>);

impl World {
    /// Lends `work` the pool for the pages that are saved of this world.
    #[inline]
    pub(crate) fn with_pool<R>(&mut self, work: impl FnOnce(&mut World, &mut PagePool) -> R) -> R {
        let mut pool = self.pool.take().unwrap_or_else(|| self.new_pool());
        let result = work(self, &mut pool);
        self.pool = Some(pool);
        result
    }

    #[cold]
    fn new_pool(&self) -> Box<PagePool> {
        Box::new(PagePool(self.stores.iter().map(|store| store.spares()).collect()))
    }

    /// Like [`copy_from`](Self::copy_from), but shares each page that `earlier` has with it. All
    /// three are of the pool's match.
    #[inline]
    pub(crate) fn save_from(
        &mut self,
        source: &World,
        earlier: Option<&World>,
        pool: &mut PagePool,
    ) {
        self.take_header_of(source);
        for number in self.in_use_here_or_in(source) {
            self.save_store_from(number, source, earlier, pool);
        }
    }

    /// The same for one store, which has no holes.
    #[inline(always)]
    pub(crate) fn save_store_from(
        &mut self,
        number: usize,
        source: &World,
        earlier: Option<&World>,
        pool: &mut PagePool,
    ) {
        if !self.shares_store(source, number) {
            self.set_stamp(number, source.stamps[number]);
            let earlier = earlier.map(|earlier| &*earlier.stores[number]);
            if self.stores[number].save_from(&*source.stores[number], earlier, &mut *pool.0[number])
            {
                self.may_share.insert(number);
            }
        }
    }

    /// Notes that `saved` holds one store in pages, so that the next to save it can share those.
    #[inline]
    pub(crate) fn note_saved_in(&mut self, number: usize, saved: &World, pool: &mut PagePool) {
        self.stores[number].note_saved(&*saved.stores[number], &mut *pool.0[number]);
    }

    /// Holds each store that is read a row at a time as a share of `saved`, which is equal to it.
    /// They are left out of `may_share`, so they stay in pages until they are written or replaced.
    pub(crate) fn share_paged_stores(&mut self, saved: &World) {
        for &number in &saved.schema.paged {
            self.stores[number].share_values(saved.store(number));
        }
    }

    /// Empties the stores that hold pages. The others are small, and may well match what is saved
    /// here next.
    #[inline]
    pub(crate) fn release_pages(&mut self, blank: &World, pool: &mut PagePool) {
        for number in self.may_share.among(self.stores.len()) {
            self.save_store_from(number, blank, None, pool);
        }
    }

    /// Like [`copy_from`](Self::copy_from), for a world that a tick will run on. Each column is
    /// flat or a draft.
    #[inline]
    pub(crate) fn borrow_from(&mut self, source: &World) {
        self.take_header_of(source);
        self.unshare();
        for number in self.in_use_here_or_in(source) {
            if !self.shares_store(source, number) {
                self.set_stamp(number, source.stamps[number]);
                if !self.may_borrow.contains(number) {
                    self.may_share.inherit(number, source.may_share);
                    self.stores[number].copy_from(source.store(number));
                } else {
                    self.stores[number].borrow_from(source.store(number), false);
                }
            }
        }
    }

    /// Gives one saved store the values of `changes`, and makes that of `live` a draft of it. That
    /// is refused, with `false`, unless it is in pages and has the entities that `live` has.
    #[inline]
    pub(crate) fn patch_and_lend(
        &mut self,
        number: usize,
        changes: &World,
        live: &mut World,
        pool: &mut PagePool,
    ) -> bool {
        let (saved, index) = (&mut *self.stores[number], live.store(number).index());
        if !saved.is_shared() || !saved.index().same(index) {
            return false;
        }
        let fresh = Stamp::fresh(1).next().expect("one was asked for");
        if saved.put_saved(changes.store(number), index, fresh, &mut *pool.0[number]) {
            self.stamps[number] = fresh;
            self.in_use.insert(number);
        }
        live.store_mut(number).borrow_from(saved, true);
        live.set_stamp(number, self.stamps[number]);
        live.may_borrow.insert(number);
        true
    }

    #[inline]
    pub(crate) fn may_hold_pages(&self) -> bool {
        !self.may_share.is_empty()
    }

    /// Whether any column has been a draft, as only large ones are.
    #[inline]
    pub(crate) fn has_borrowed(&self) -> bool {
        !self.may_borrow.is_empty()
    }

    /// Makes one column a slice of its own, which is no write.
    #[inline]
    pub(crate) fn flatten_store(&mut self, number: usize) {
        if self.may_share.union(self.may_borrow).contains(number) {
            self.stores[number].flatten();
        }
    }

    /// Makes one store equal to that of `source`, stamps and all.
    pub(crate) fn copy_store_from(&mut self, number: usize, source: &World) {
        self.store_mut(number).borrow_from(source.store(number), false);
        self.set_stamp(number, source.stamps[number]);
    }

    /// Exchanges one store with that of `other`, stamps and all.
    pub(crate) fn exchange_store(&mut self, other: &mut World, number: usize) {
        for world in [&mut *self, &mut *other].into_iter().filter(|world| world.has_holes()) {
            world.close_holes_in(number, |_| {});
        }
        core::mem::swap(&mut self.stores[number], &mut other.stores[number]);
        let [ours, theirs] = [self.stamps[number], other.stamps[number]];
        self.set_stamp(number, theirs);
        other.set_stamp(number, ours);
        self.may_share.inherit(number, other.may_share);
    }

    /// Makes each column that is in pages one slice of its own.
    #[inline]
    pub(crate) fn unshare(&mut self) {
        core::mem::take(&mut self.may_share)
            .among(self.stores.len())
            .for_each(|number| self.stores[number].flatten());
    }

    /// The same for each draft.
    #[inline]
    pub(crate) fn close_drafts(&mut self) {
        self.may_borrow.among(self.stores.len()).for_each(|number| self.stores[number].flatten());
    }

    /// Frees the copies that were made to read shared columns as slices.
    #[inline]
    pub(crate) fn drop_slices(&mut self) {
        self.may_share
            .among(self.stores.len())
            .for_each(|number| self.stores[number].drop_slices());
    }
}
