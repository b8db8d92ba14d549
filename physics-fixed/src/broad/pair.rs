//! What the broad phase finds.

/// Two overlapping boxes. `a` is a moving one, and `b` is a later moving one or a leaf of the
/// level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    pub a: u32,
    pub b: u32,
}

impl Pair {
    pub(super) const LEVEL: u32 = 1 << 31;

    /// The level's leaf, if `b` is one.
    #[inline]
    pub fn level_leaf(self) -> Option<u32> {
        self.b.checked_sub(Self::LEVEL)
    }
}
