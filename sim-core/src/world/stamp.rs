//! Names for contents, so that equal ones are known without being compared.

use core::sync::atomic::{AtomicU64, Ordering};

/// Names one content of a page, in every world of this process. It is never hashed or sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(u64);

impl Stamp {
    /// Written since the last seal, so it matches nothing.
    pub const WRITTEN: Stamp = Stamp(0);
    pub const EMPTY: Stamp = Stamp(1);

    /// `count` stamps that no other call gives.
    pub fn fresh(count: usize) -> impl Iterator<Item = Stamp> {
        // After the two constants. Only uniqueness matters, so no ordering is needed.
        static NEXT: AtomicU64 = AtomicU64::new(2);
        (NEXT.fetch_add(count as u64, Ordering::Relaxed)..).take(count).map(Stamp)
    }

    /// Whether both are known to name the same content.
    #[inline]
    pub fn matches(self, other: Stamp) -> bool {
        (self == other) & (self != Self::WRITTEN)
    }

    /// Becomes `fresh` if it was written, and says whether it was.
    #[inline]
    pub fn seal(&mut self, fresh: Stamp) -> bool {
        let written = *self == Self::WRITTEN;
        if written {
            *self = fresh;
        }
        written
    }
}

/// Names the content of a column within this process. See
/// [`Column::version`](crate::Column::version).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(Stamp, Stamp);

impl Version {
    #[inline]
    pub(crate) fn of(ids: Stamp, values: Stamp) -> Option<Self> {
        (ids != Stamp::WRITTEN && values != Stamp::WRITTEN).then_some(Self(ids, values))
    }
}
