//! A ring of worlds, one for each of the latest ticks.

use crate::ids::Tick;
use crate::world::World;

/// The worlds of the latest ticks. A tick runs in place on a copy of the one before, so saving and
/// restoring are the same single copy.
pub struct History {
    worlds: Vec<World>,
}

impl History {
    /// A ring of at least `ticks` worlds, which holds `start`.
    pub fn new(start: &World, ticks: usize) -> Self {
        let mut worlds: Vec<_> = (0..ticks.max(2).next_power_of_two()).map(|_| start.emptied()).collect();
        let slot = start.tick().0 as usize % worlds.len();
        worlds[slot].copy_from(start);
        Self { worlds }
    }

    /// How many worlds it holds.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.worlds.len()
    }

    #[inline]
    fn slot(&self, tick: Tick) -> usize {
        tick.0 as usize & (self.worlds.len() - 1)
    }

    /// The world in the slot of `tick`. The caller knows which ticks are still held.
    #[inline]
    pub fn world(&self, tick: Tick) -> &World {
        &self.worlds[self.slot(tick)]
    }

    /// The world in the slot of `tick`, to replace it.
    #[inline]
    pub fn world_mut(&mut self, tick: Tick) -> &mut World {
        let slot = self.slot(tick);
        &mut self.worlds[slot]
    }

    /// Copies the world before `tick` into the slot of `tick`, and returns the copy to run the tick on.
    #[inline]
    pub fn prepare(&mut self, tick: Tick) -> &mut World {
        let (next, previous) = self.pair_mut(tick, Tick(tick.0.wrapping_sub(1)));
        next.copy_from(previous);
        next
    }

    /// The world of `tick` to write, and that of `other` to read.
    ///
    /// # Panics
    /// If both ticks have the same slot.
    #[inline]
    pub fn pair_mut(&mut self, tick: Tick, other: Tick) -> (&mut World, &World) {
        let slots = [self.slot(tick), self.slot(other)];
        let [written, read] = self.worlds.get_disjoint_mut(slots).expect("the ticks have different slots");
        (written, read)
    }
}
