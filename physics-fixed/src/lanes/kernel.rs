//! What a kernel may do with lanes, and every back end must provide.
#![expect(unsafe_code, reason = "the slots of all lanes are checked at once")]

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

    /// Only every this many lanes are worked on. What the others hold means nothing.
    const SPACING: usize = 1;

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
    /// Clamps the high 32 bits of each lane to `-most..most`, and leaves the low ones.
    fn hold(wide: Self::Wide, most: i32) -> Self::Wide;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// The mask of the lanes where `self > other`.
    fn greater(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// `yes` where the mask `self` is set, else `no`.
    fn select(self, yes: Self, no: Self) -> Self;
    /// The sign bit of each lane, the first lane lowest. It need not be a mask.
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
        Self::round::<BITS>(Self::hold(wide, most >> (32 - BITS)))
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
        check_slots::<Self>(slots, quads.len());
        for at in 0..WIDTH / Self::SPACING {
            let lane = at * Self::SPACING;
            // SAFETY: checked just above.
            chosen[lane] = unsafe { quads.get_unchecked(slot(slots, lane)) };
        }
        Self::transpose(chosen)
    }

    /// Writes one vector per word to the quads at `slots`, in lane order.
    #[inline(always)]
    fn scatter(words: [Self; 4], quads: &mut [Quad], slots: &[u32; WIDTH]) {
        let values = Self::untranspose(words);
        check_slots::<Self>(slots, quads.len());
        for at in 0..WIDTH / Self::SPACING {
            let lane = at * Self::SPACING;
            // SAFETY: checked just above.
            *unsafe { quads.get_unchecked_mut(slot(slots, lane)) } = values[lane];
        }
    }
}

/// Reads from memory. LLVM would rather take it from the vector that was checked, which is slower.
#[inline(always)]
fn slot(slots: &[u32; WIDTH], lane: usize) -> usize {
    // SAFETY: the pointer is a reference.
    unsafe { std::ptr::read_volatile(&slots[lane]) as usize }
}

/// Panics unless the slot of each lane that is worked on is below `len`.
#[inline(always)]
fn check_slots<L: Lanes>(slots: &[u32; WIDTH], len: usize) {
    if L::SPACING == 1 {
        let slots = L::from_array(bytemuck::cast_ref(slots));
        let last = L::splat(len.min(i32::MAX as usize) as i32 - 1);
        assert!(slots.or(slots.greater(last)).bits() == 0, "a slot is out of range");
    } else {
        for at in 0..WIDTH / L::SPACING {
            assert!(slot(slots, at * L::SPACING) < len, "a slot is out of range");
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

/// The bounds with which 32-bit clamps on both halves of a 64-bit lane do [`Lanes::hold`].
#[inline(always)]
pub(super) fn high_word_bounds(most: i32) -> [i64; 2] {
    [i64::from(-most) << 32 | 0x8000_0000, i64::from(most - 1) << 32 | 0x7FFF_FFFF]
}
