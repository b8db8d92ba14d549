//! The hash of a world, computed again only for the pages that changed.

use std::collections::VecDeque;

use twox_hash::XxHash3_64;

use super::World;
use super::builtin::Match;
use super::stamp::Stamp;
use super::store::StoreHashes;
use super::store_set::StoreSet;
use crate::State;
use crate::math::mix::mix;
use crate::state::FieldOutline;
use crate::state::ids::Tick;

/// Past so many, pages are hashed only when they are asked for.
const MOST_FORESEEN: usize = 64;

/// Hashes worlds, and remembers the hashes of their pages. The result is that of [`World::hash`].
#[derive(Default)]
pub struct WorldHasher {
    stores: Vec<HashedStore>,
    /// The sum of the stores' terms, so that a term of 0 leaves no trace.
    sum: u64,
    /// Those of the last world. The others have the term of an empty store.
    in_use: StoreSet,
    buffer: Vec<u8>,
    /// The page hashes of some stores of later worlds, each with its tick and its store's number.
    foreseen: VecDeque<(Tick, usize, StoreHashes)>,
    spares: Vec<StoreHashes>,
}

struct HashedStore {
    /// Its place in the order in which stores are stored, which its term has mixed in.
    stored_as: usize,
    stamp: Stamp,
    term: u64,
    pages: StoreHashes,
}

impl WorldHasher {
    /// The hash of `world`.
    pub fn hash(&mut self, world: &World) -> u64 {
        if self.stores.len() != world.stamps.len() {
            self.begin(world);
        }
        if !self.foreseen.is_empty() {
            self.take_foreseen(world.tick());
        }
        let mut header = [0; Match::SIZE];
        // Encoded well before it is read, which would otherwise wait for these writes.
        world.header.encode(&mut header);
        let in_use = core::mem::replace(&mut self.in_use, world.in_use).union(world.in_use);
        for number in in_use.among(self.stores.len()) {
            let (hashed, stamp) = (&mut self.stores[number], world.stamps[number]);
            if !hashed.stamp.matches(stamp) {
                let store = world.store(number);
                // An empty addition counts for nothing, so a world of rules 1 keeps its hash.
                let counts = hashed.stored_as < world.schema.original_stores || store.len() > 0;
                let rows = store.hash(&mut hashed.pages, &mut self.buffer);
                let term = if counts { mix(hashed.stored_as as u64, rows) } else { 0 };
                self.sum = self.sum.wrapping_sub(hashed.term).wrapping_add(term);
                (hashed.stamp, hashed.term) = (stamp, term);
            }
        }
        XxHash3_64::oneshot(&header).wrapping_add(self.sum)
    }

    /// Hashes the large columns of a predicted world while they are in the cache. A rollback leaves
    /// most of their pages as they are, so little is left to read when the tick is verified.
    #[doc(hidden)]
    #[inline]
    pub fn foresee(&mut self, world: &World) {
        for number in world.may_borrow.among(self.stores.len()) {
            if self.foreseen.len() < MOST_FORESEEN && world.in_use.contains(number) {
                let mut pages = self.spares.pop().unwrap_or_default();
                world.store(number).hash(&mut pages, &mut self.buffer);
                self.foreseen.push_back((world.tick(), number, pages));
            }
        }
    }

    /// Hashes are kept by the stamps of their pages, so no choice of them can change a result.
    #[inline(never)]
    fn take_foreseen(&mut self, tick: Tick) {
        while let Some((_, number, pages)) = self.foreseen.pop_front_if(|next| next.0 <= tick) {
            self.spares.push(core::mem::replace(&mut self.stores[number].pages, pages));
        }
    }

    #[cold]
    fn begin(&mut self, world: &World) {
        let order = &world.schema.stored_order;
        let blank =
            |_| HashedStore { stored_as: 0, stamp: Stamp::WRITTEN, term: 0, pages: <_>::default() };
        (self.stores, self.sum, self.in_use) =
            (order.iter().map(blank).collect(), 0, StoreSet::ALL);
        self.foreseen.clear();
        for (stored_as, &number) in order.iter().enumerate() {
            self.stores[number].stored_as = stored_as;
        }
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
