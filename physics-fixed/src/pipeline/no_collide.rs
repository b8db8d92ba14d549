//! The pairs of bodies that joints keep from colliding.

use retick::Entity;

use crate::pair_table::PairTable;

#[derive(Default)]
pub(super) struct NoCollidePairs {
    pairs: Vec<[Entity; 2]>,
    table: PairTable,
}

#[inline(always)]
fn ordered([a, b]: [Entity; 2]) -> [Entity; 2] {
    if a.bits() < b.bits() { [a, b] } else { [b, a] }
}

impl NoCollidePairs {
    pub fn clear(&mut self) {
        self.pairs.clear();
    }

    pub fn add(&mut self, bodies: [Entity; 2]) {
        self.pairs.push(ordered(bodies));
    }

    /// Must follow the last [`add`](Self::add), before any look-up.
    pub fn index(&mut self) {
        self.table.rebuild(self.pairs.len(), |place| self.pairs[place]);
    }

    #[inline(always)]
    pub fn holds(&self, bodies: [Entity; 2]) -> bool {
        !self.pairs.is_empty()
            && self.table.find(ordered(bodies), |place| self.pairs[place]).is_some()
    }
}
