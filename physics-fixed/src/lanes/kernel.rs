//! What a kernel may do with lanes, and every back end must provide.

use std::array::from_fn;
use std::ops::{Add, Sub};

use bytemuck::Zeroable;

/// The number of lanes, on every back end.
pub(crate) const WIDTH: usize = 8;

/// Lanes at rest in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Row(pub [i32; WIDTH]);

/// Four words of one body, the unit of gathering and scattering.
pub(crate) type Quad = [i32; 4];

/// Eight `i32`. Sums wrap, and a mask is all ones or all zeros in each lane.
pub(crate) trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> {
    /// Eight `i64`: products, to be summed and then rounded once.
    type Wide: Copy + Add<Output = Self::Wide> + Sub<Output = Self::Wide>;

    fn splat(value: i32) -> Self;
    fn from_array(values: &[i32; WIDTH]) -> Self;
    fn to_array(self) -> [i32; WIDTH];
    /// The exact product.
    fn times(self, other: Self) -> Self::Wide;
    /// Divides by `2^BITS` for `BITS` in 1 to 32. Ties go away from zero, so that no direction is
    /// favoured.
    fn round<const BITS: i32>(wide: Self::Wide) -> Self;
    /// As [`Lanes::round`] but ties go up, which is cheaper. For values that a mirror leaves
    /// unchanged.
    fn round_up<const BITS: i32>(wide: Self::Wide) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// The mask of the lanes where `self > other`.
    fn greater(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// `yes` where the mask `self` is set, else `no`.
    fn select(self, yes: Self, no: Self) -> Self;
    /// One bit per lane of the mask `self`, the first lane lowest.
    fn bits(self) -> u8;
    /// Turns eight quads into four vectors, one per word.
    fn transpose(quads: [&Quad; WIDTH]) -> [Self; 4];
    /// The inverse of [`Lanes::transpose`].
    fn untranspose(words: [Self; 4]) -> [Quad; WIDTH];

    /// `self * 2^BITS / by`, rounded down and at most `i32::MAX - 1`, with `self` raised to 0 and
    /// `by` to 1.
    #[inline(always)]
    fn ratio<const BITS: i32>(self, by: Self) -> Self {
        Self::from_array(&plain_ratio(self.to_array(), by.to_array(), BITS))
    }

    #[inline(always)]
    fn negated(self) -> Self {
        Self::splat(0) - self
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.max(self.negated())
    }

    /// Clamped to `most` either way.
    #[inline(always)]
    fn within(self, most: Self) -> Self {
        self.min(most).max(most.negated())
    }

    /// As [`Lanes::round`], for a value that may not fit: it is held to about `most` either way.
    #[inline(always)]
    fn round_within<const BITS: i32>(wide: Self::Wide, most: i32) -> Self {
        let coarse = Self::round_up::<32>(wide);
        let quarter =
            (coarse - coarse.within(Self::splat(most >> (32 - BITS)))).times(Self::splat(1 << 30));
        Self::round::<BITS>(wide - ((quarter + quarter) + (quarter + quarter)))
    }

    /// The product with `BITS` fraction bits dropped, as by [`Lanes::round`].
    #[inline(always)]
    fn mul<const BITS: i32>(self, other: Self) -> Self {
        Self::round::<BITS>(self.times(other))
    }

    /// The product with `BITS` fraction bits dropped, as by [`Lanes::round_up`].
    #[inline(always)]
    fn mul_up<const BITS: i32>(self, other: Self) -> Self {
        Self::round_up::<BITS>(self.times(other))
    }

    #[inline(always)]
    fn load(row: &Row) -> Self {
        Self::from_array(&row.0)
    }

    #[inline(always)]
    fn store(self, row: &mut Row) {
        row.0 = self.to_array();
    }

    /// Reads the quads at `slots`, as one vector per word.
    #[inline(always)]
    fn gather(quads: &[Quad], slots: &[u32; WIDTH]) -> [Self; 4] {
        let mut chosen = [&[0; 4]; WIDTH];
        for lane in 0..WIDTH {
            chosen[lane] = &quads[slots[lane] as usize];
        }
        Self::transpose(chosen)
    }

    /// Writes one vector per word to the quads at `slots`, in lane order.
    #[inline(always)]
    fn scatter(words: [Self; 4], quads: &mut [Quad], slots: &[u32; WIDTH]) {
        let values = Self::untranspose(words);
        for lane in 0..WIDTH {
            quads[slots[lane] as usize] = values[lane];
        }
    }
}

/// Work that is written once and compiled for every back end.
pub(crate) trait Kernel {
    /// Must be `#[inline(always)]`.
    fn run<L: Lanes>(self);
}

#[inline(never)]
fn plain_ratio(values: [i32; WIDTH], by: [i32; WIDTH], bits: i32) -> [i32; WIDTH] {
    let quotient = |lane: usize| ((values[lane].max(0) as u64) << bits) / by[lane].max(1) as u64;
    from_fn(|lane| quotient(lane).min(i32::MAX as u64 - 1) as i32)
}
