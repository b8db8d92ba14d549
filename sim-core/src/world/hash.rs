//! The hash of a world, computed again only for the pages that changed.

use twox_hash::XxHash3_64;

use super::World;
use super::pages::hash_rows;
use super::stamp::Stamp;
use super::store::StoreHashes;
use crate::math::mix::mix;
use crate::state::FieldOutline;

/// Hashes worlds, and remembers the hashes of their pages. The result is that of [`World::hash`].
#[derive(Default)]
pub struct WorldHasher {
    totals: Vec<(Stamp, u64)>,
    stores: Vec<StoreHashes>,
    buffer: Vec<u8>,
}

impl WorldHasher {
    /// The hash of `world`.
    pub fn hash(&mut self, world: &World) -> u64 {
        if self.totals.len() != world.stamps.len() {
            self.totals.resize(world.stamps.len(), (Stamp::WRITTEN, 0));
            self.stores.resize_with(world.stamps.len(), StoreHashes::default);
        }
        let mut hash = hash_rows(&[world.header], &mut self.buffer);
        for (stored_as, &number) in world.schema.stored_order.iter().enumerate() {
            let (total, stamp) = (&mut self.totals[stored_as], world.stamps[number]);
            if !total.0.matches(stamp) {
                let store = world.store(number);
                // An empty addition counts for nothing, so a world of rules 1 keeps its hash.
                let counts = stored_as < world.schema.original_stores || store.len() > 0;
                let rows = store.hash(&mut self.stores[number], &mut self.buffer);
                *total = (stamp, if counts { mix(stored_as as u64, rows) } else { 0 });
            }
            // A sum, so that 0 leaves no trace. Each term has its store's number mixed in.
            hash = hash.wrapping_add(total.1);
        }
        hash
    }
}

impl World {
    /// A hash of all the state, iteration order included, that is the same on every platform.
    pub fn hash(&self) -> u64 {
        WorldHasher::default().hash(self)
    }

    /// A hash of the names, order and widths of the fields of the game's stores, input and command.
    /// Nodes play together only if it is equal.
    pub fn layout_hash(&self) -> u64 {
        let [input, command] = self.schema.messages;
        let outlines =
            [self.outline(), FieldOutline::of_types(&[("Input", input), ("Command", command)])];
        XxHash3_64::oneshot(&outlines.map(|outline| outline.to_bytes()).concat())
    }
}
