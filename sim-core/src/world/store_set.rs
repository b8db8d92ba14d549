//! Sets of a world's stores, so that a pass over them can leave most out.

/// The stores from this one on share a bit, so a set says only which stores *may* be in it.
const LAST_BIT: usize = 63;

#[derive(Clone, Copy, Default)]
pub(super) struct StoreSet(u64);

impl StoreSet {
    pub const ALL: Self = Self(u64::MAX);

    #[inline]
    fn of(number: usize) -> u64 {
        1 << number.min(LAST_BIT)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn contains(self, number: usize) -> bool {
        self.0 & Self::of(number) != 0
    }

    #[inline]
    pub fn insert(&mut self, number: usize) {
        self.0 |= Self::of(number);
    }

    /// Adds the store if `other` has it.
    #[inline]
    pub fn inherit(&mut self, number: usize, other: Self) {
        self.0 |= other.0 & Self::of(number);
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Its members in a world of so many stores, from the lowest.
    #[inline]
    pub fn among(self, stores: usize) -> impl Iterator<Item = usize> {
        let (mut bits, mut past_last) = (self.0, 0);
        core::iter::from_fn(move || {
            let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            let number = place + past_last;
            if place < LAST_BIT {
                bits &= bits - 1
            } else {
                core::hint::cold_path();
                past_last += 1
            }
            (number < stores).then_some(number)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_lists_every_store_that_was_put_in() {
        let mut set = StoreSet::default();
        [0, 5, 62].into_iter().for_each(|number| set.insert(number));
        assert!(set.among(70).eq([0, 5, 62]));
        set.insert(65);
        assert!(set.among(67).eq([0, 5, 62, 63, 64, 65, 66]));
        assert!(StoreSet::ALL.among(3).eq(0..3));
    }
}
