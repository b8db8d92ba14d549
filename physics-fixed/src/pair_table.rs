//! Finds a pair of entities in a list, such as last tick's contacts.

use retick::Entity;

/// An open-addressed table of places in a list of pairs. It is never iterated.
#[derive(Default)]
pub(crate) struct PairTable {
    /// A place plus one, or 0 for none.
    slots: Vec<u32>,
}

impl PairTable {
    /// Indexes `pair_at(0..len)`. Of two equal pairs, the first is found.
    #[inline]
    pub fn rebuild(&mut self, len: usize, pair_at: impl Fn(usize) -> [Entity; 2]) {
        self.slots.clear();
        // At most a quarter full, so every probe ends at an empty slot.
        self.slots.resize((4 * len).next_power_of_two(), 0);
        for place in 0..len {
            if let Err(slot) = self.probe(pair_at(place), &pair_at) {
                self.slots[slot] = place as u32 + 1;
            }
        }
    }

    /// The place of `pair`, given the same `pair_at` as the last rebuild.
    #[inline]
    pub fn find(&self, pair: [Entity; 2], pair_at: impl Fn(usize) -> [Entity; 2]) -> Option<usize> {
        self.probe(pair, &pair_at).ok()
    }

    #[inline]
    fn probe(
        &self,
        pair: [Entity; 2],
        pair_at: &impl Fn(usize) -> [Entity; 2],
    ) -> Result<usize, usize> {
        // The rotation tells `[a, b]` from `[b, a]`. The product's high half is the better mixed.
        let mixed =
            (pair[0].bits() ^ pair[1].bits().rotate_left(23)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut slot = (mixed >> 32) as usize;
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
