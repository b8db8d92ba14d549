//! Saving worlds so that what they have in common is held once.

use super::World;
use super::store::Spares;

/// The spare pages of the worlds of one match.
pub(crate) struct PagePool(Vec<Box<dyn Spares>>);

impl PagePool {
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
        for (number, (ours, theirs)) in self.stamps.iter_mut().zip(&source.stamps).enumerate() {
            if !ours.matches(*theirs) {
                *ours = *theirs;
                let earlier = earlier.map(|earlier| &*earlier.stores[number]);
                self.may_share |=
                    self.stores[number].save_from(&*source.stores[number], earlier, &mut *pool.0[number]);
            }
        }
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
