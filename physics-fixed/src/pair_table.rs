//! Finds a pair of entities in a list, such as last tick's contacts.

use retick::Entity;

/// An open-addressed table of places in a list of pairs. It is never iterated.
#[derive(Default)]
pub(crate) struct PairTable {
    /// A place plus one, or 0 for none.
    slots: Vec<u32>,
    /// For each slot, one of 16 bits for each pair that hashes to it. Most pairs that are asked for
    /// are absent, and this says so with a branch that is nearly always predicted.
    marks: Vec<u16>,
}

impl PairTable {
    /// Indexes `pair_at(0..len)`. Of two equal pairs, the first is found.
    #[inline]
    pub fn rebuild(&mut self, len: usize, pair_at: impl Fn(usize) -> [Entity; 2]) {
        // At most a quarter full, so every probe ends at an empty slot.
        let size = (4 * len).next_power_of_two();
        self.slots.clear();
        self.slots.resize(size, 0);
        self.marks.clear();
        self.marks.resize(size, 0);
        for place in 0..len {
            let pair = pair_at(place);
            let (home, mark) = self.hash(pair);
            self.marks[home] |= mark;
            if let Err(slot) = self.probe(home, pair, &pair_at) {
                self.slots[slot] = place as u32 + 1;
            }
        }
    }

    /// The place of `pair`, given the same `pair_at` as the last rebuild.
    #[inline(always)]
    pub fn find(&self, pair: [Entity; 2], pair_at: impl Fn(usize) -> [Entity; 2]) -> Option<usize> {
        let (home, mark) = self.hash(pair);
        if self.marks[home] & mark == 0 { None } else { self.probe(home, pair, &pair_at).ok() }
    }

    /// The slot at which a search begins, and the mark.
    #[inline(always)]
    fn hash(&self, pair: [Entity; 2]) -> (usize, u16) {
        // The rotation tells `[a, b]` from `[b, a]`. The product's high half is the better mixed.
        let mixed =
            (pair[0].bits() ^ pair[1].bits().rotate_left(23)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((mixed >> 32) as usize & (self.marks.len() - 1), 1 << (mixed >> 60))
    }

    #[inline]
    fn probe(
        &self,
        mut slot: usize,
        pair: [Entity; 2],
        pair_at: &impl Fn(usize) -> [Entity; 2],
    ) -> Result<usize, usize> {
        loop {
            slot &= self.slots.len() - 1;
            match (self.slots[slot] as usize).checked_sub(1) {
                None => return Err(slot),
                Some(place) if pair_at(place) == pair => return Ok(place),
                Some(_) => slot += 1,
            }
        }
    }
}
