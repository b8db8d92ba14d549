//! A ring of worlds, one for each of the latest ticks, which hold once what they have in common.

use crate::state::ids::Tick;
use crate::world::World;

/// The worlds of the latest ticks.
///
/// One of them is *live*: flat, and free to be written. When another takes its place it is saved,
/// which copies the pages that it wrote and shares the others with the world that it came from.
pub struct History {
    slots: Vec<World>,
    live: Box<World>,
    /// The slot that `live` stands in for, whose own content is stale.
    live_slot: usize,
    /// The slot that `live` was last equal to.
    source_slot: usize,
    blank: World,
    /// Until a slot has held pages, there is nothing to let go of.
    has_paged: bool,
}

impl History {
    /// A ring of at least `ticks` worlds, which holds `start`.
    pub fn new(start: &World, ticks: usize) -> Self {
        // A power of two, so that a tick's slot is a mask. At least two, so that a tick and the one
        // before differ.
        let slots: Vec<_> =
            (0..ticks.max(2).next_power_of_two()).map(|_| start.emptied()).collect();
        let slot = start.tick().0 as usize % slots.len();
        let (live, blank) = (Box::new(start.clone()), start.emptied());
        let mut history =
            Self { slots, live, live_slot: slot, source_slot: slot, blank, has_paged: false };
        history.save();
        history.live.share_paged_stores(&history.slots[slot]);
        history
    }

    /// How many worlds it holds.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    fn slot(&self, tick: Tick) -> usize {
        tick.0 as usize & (self.slots.len() - 1)
    }

    /// The world in the slot of `tick`. The caller knows which ticks are still held.
    #[inline]
    pub fn world(&self, tick: Tick) -> &World {
        let slot = self.slot(tick);
        if slot == self.live_slot { &self.live } else { &self.slots[slot] }
    }

    /// The world in the slot of `tick`, to change it or replace it with another of the match.
    #[inline]
    pub fn world_mut(&mut self, tick: Tick) -> &mut World {
        let slot = self.slot(tick);
        if slot != self.live_slot {
            self.save();
            self.load(slot);
        }
        self.live.close_drafts();
        &mut self.live
    }

    /// Makes the world of `tick` cheap to read in any way, after a rollback that ends with it.
    #[inline]
    pub fn present(&mut self, tick: Tick) {
        self.world_mut(tick).unshare();
    }

    /// Makes the world of `tick` a copy of the one before, and returns it to run the tick on.
    #[inline]
    pub fn prepare(&mut self, tick: Tick) -> &mut Box<World> {
        let (slot, before) = (self.slot(tick), self.slot(Tick(tick.0.wrapping_sub(1))));
        if slot != self.live_slot {
            self.save();
        }
        // In a run of ticks `live` is the tick before already, and nothing is copied.
        if before != self.live_slot {
            self.load(before);
        }
        self.live_slot = slot;
        self.live.unshare();
        &mut self.live
    }

    /// Runs `tick` again, as [`prepare`](Self::prepare) would let the caller, and says whether its
    /// world is as it was.
    ///
    /// # Errors
    /// Those of `run`.
    pub fn rerun<E>(
        &mut self,
        tick: Tick,
        run: impl FnOnce(&mut Box<World>) -> Result<(), E>,
    ) -> Result<bool, E> {
        self.save();
        run(self.prepare(tick))?;
        Ok(self.live.same_as(&self.slots[self.live_slot]))
    }

    /// The world of `tick` to write, and that of `other` to read.
    ///
    /// # Panics
    /// If both ticks have the same slot.
    #[inline]
    pub fn pair_mut(&mut self, tick: Tick, other: Tick) -> (&mut World, &World) {
        let other = self.slot(other);
        assert_ne!(self.slot(tick), other, "the ticks have different slots");
        self.world_mut(tick);
        (&mut self.live, &self.slots[other])
    }

    /// The world of `tick`, for as long as the caller likes. It shares its pages with the ring.
    pub fn keep(&mut self, tick: Tick) -> World {
        let mut kept = self.blank.clone();
        self.keep_in(tick, &mut kept);
        kept
    }

    /// Like [`keep`](Self::keep), in place of an earlier one, whose pages go back to the pool.
    pub fn keep_in(&mut self, tick: Tick, kept: &mut World) {
        let slot = self.saved_slot(tick);
        self.live.with_pool(|_, pool| kept.save_from(&self.slots[slot], None, pool));
    }

    /// The same for the header and some stores alone.
    pub(super) fn keep_stores_in(
        &mut self,
        tick: Tick,
        kept: &mut World,
        stores: impl Iterator<Item = usize>,
    ) {
        let slot = self.saved_slot(tick);
        let source = &self.slots[slot];
        kept.header = source.header;
        self.live.with_pool(|_, pool| {
            stores.for_each(|number| kept.save_store_from(number, source, None, pool))
        });
    }

    fn saved_slot(&mut self, tick: Tick) -> usize {
        let slot = self.slot(tick);
        if slot == self.live_slot {
            self.save();
        }
        slot
    }

    /// Says that the live world is done with for this update. A large one is saved now, while it is
    /// in the cache.
    #[inline]
    pub fn rest(&mut self) {
        if self.live.has_borrowed() {
            self.save();
        }
    }

    /// Says that the world of `tick` will seldom be read from now on.
    #[inline]
    pub fn settle(&mut self, tick: Tick) {
        let slot = self.slot(tick);
        if self.has_paged {
            self.slots[slot].drop_slices();
        }
    }

    /// Says that the world of `tick` will never be read again, so that its pages can serve new
    /// ticks.
    #[inline]
    pub fn release(&mut self, tick: Tick) {
        let slot = self.slot(tick);
        if self.has_paged {
            self.live.with_pool(|_, pool| self.slots[slot].release_pages(&self.blank, pool));
        }
    }

    #[inline]
    fn save(&mut self) {
        self.live.with_pool(|live, pool| {
            match self.slots.get_disjoint_mut([self.live_slot, self.source_slot]) {
                Ok([slot, source]) => slot.save_from(live, Some(source), pool),
                // They are one slot, so its own pages are the earlier ones.
                Err(_) => self.slots[self.live_slot].save_from(live, None, pool),
            }
        });
        self.source_slot = self.live_slot;
        self.has_paged |= self.slots[self.live_slot].may_hold_pages();
    }

    #[inline]
    fn load(&mut self, slot: usize) {
        self.live.borrow_from(&self.slots[slot]);
        (self.live_slot, self.source_slot) = (slot, slot);
    }
}
