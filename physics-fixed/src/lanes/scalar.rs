//! Lanes in plain integer code: the definition that the vector back ends must match.

use std::array::from_fn;
use std::cell::Cell;
use std::ops::{Add, Sub};

use super::kernel::high_word_bounds;
use super::{Kernel, Lanes, Quad, WIDTH};

thread_local! {
    static OVERFLOWS: Cell<u64> = const { Cell::new(0) };
}

pub(super) fn take_overflows() -> u64 {
    OVERFLOWS.take()
}

#[inline(never)]
pub(super) fn run<const COUNT: bool>(kernel: impl Kernel) {
    kernel.run::<Scalar<i32, COUNT>>();
}

/// Passes on a wrapped result, and counts it if it overflowed.
#[inline(always)]
fn noted<T, const COUNT: bool>((value, overflowed): (T, bool)) -> T {
    if COUNT && overflowed {
        OVERFLOWS.set(OVERFLOWS.get() + 1);
    }
    value
}

/// Runs one operation on all lanes. Unrolled into the kernels it takes long to compile, so that is
/// done only where speed matters: when not counting, on a target that has no vector back end.
#[inline(always)]
fn operation<T, const COUNT: bool>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let has_vectors =
        cfg!(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"));
    if COUNT || has_vectors { out_of_line(work) } else { work() }
}

#[derive(Clone, Copy)]
struct Scalar<T, const COUNT: bool>([T; WIDTH]);

macro_rules! wrapping {
    ($trait:ident, $method:ident, $overflowing:ident, $($int:ty),*) => {$(
        impl<const COUNT: bool> $trait for Scalar<$int, COUNT> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let lane = |lane: usize| noted::<_, COUNT>(self.0[lane].$overflowing(other.0[lane]));
                operation::<_, COUNT>(|| Self(from_fn(lane)))
            }
        }
    )*};
}
wrapping!(Add, add, overflowing_add, i32, i64);
wrapping!(Sub, sub, overflowing_sub, i32, i64);

impl<const COUNT: bool> Scalar<i32, COUNT> {
    #[inline]
    fn zip(self, other: Self, combine: impl Fn(i32, i32) -> i32) -> Self {
        operation::<_, COUNT>(|| Self(from_fn(|lane| combine(self.0[lane], other.0[lane]))))
    }

    #[inline]
    fn narrow(wide: i64, offset: i64, bits: i32) -> i32 {
        let shifted = noted::<_, COUNT>(wide.overflowing_add(offset)) >> bits;
        noted::<_, COUNT>((shifted as i32, i32::try_from(shifted).is_err()))
    }
}

impl<const COUNT: bool> Lanes for Scalar<i32, COUNT> {
    type Wide = Scalar<i64, COUNT>;

    #[inline]
    fn splat(value: i32) -> Self {
        Self([value; WIDTH])
    }

    #[inline]
    fn from_array(values: &[i32; WIDTH]) -> Self {
        Self(*values)
    }

    #[inline]
    fn to_array(self) -> [i32; WIDTH] {
        self.0
    }

    #[inline]
    fn times(self, other: Self) -> Self::Wide {
        operation::<_, COUNT>(|| {
            Scalar(from_fn(|lane| i64::from(self.0[lane]) * i64::from(other.0[lane])))
        })
    }

    #[inline]
    fn round<const BITS: i32>(wide: Self::Wide) -> Self {
        operation::<_, COUNT>(|| {
            Self(wide.0.map(|value| Self::narrow(value, (1 << (BITS - 1)) + (value >> 63), BITS)))
        })
    }

    #[inline]
    fn round_up<const BITS: i32>(wide: Self::Wide) -> Self {
        operation::<_, COUNT>(|| {
            Self(wide.0.map(|value| Self::narrow(value, 1 << (BITS - 1), BITS)))
        })
    }

    #[inline]
    fn hold(wide: Self::Wide, most: i32) -> Self::Wide {
        let [low, high] = high_word_bounds(most).map(|bound| bound >> 32);
        let held = |value: i64| (value >> 32).clamp(low, high) << 32 | value & 0xFFFF_FFFF;
        operation::<_, COUNT>(|| Scalar(wide.0.map(held)))
    }

    #[inline]
    fn min(self, other: Self) -> Self {
        self.zip(other, i32::min)
    }

    #[inline]
    fn max(self, other: Self) -> Self {
        self.zip(other, i32::max)
    }

    #[inline]
    fn greater(self, other: Self) -> Self {
        self.zip(other, |a, b| -i32::from(a > b))
    }

    #[inline]
    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    #[inline]
    fn or(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }

    #[inline]
    fn select(self, yes: Self, no: Self) -> Self {
        operation::<_, COUNT>(|| {
            Self(from_fn(|lane| (self.0[lane] & yes.0[lane]) | (!self.0[lane] & no.0[lane])))
        })
    }

    #[inline]
    fn bits(self) -> u8 {
        operation::<_, COUNT>(|| {
            (0..WIDTH).fold(0, |bits, lane| bits | u8::from(self.0[lane] < 0) << lane)
        })
    }

    #[inline]
    fn transpose(quads: [&Quad; WIDTH]) -> [Self; 4] {
        operation::<_, COUNT>(|| from_fn(|word| Self(from_fn(|lane| quads[lane][word]))))
    }

    #[inline]
    fn untranspose(words: [Self; 4]) -> [Quad; WIDTH] {
        operation::<_, COUNT>(|| from_fn(|lane| from_fn(|word| words[word].0[lane])))
    }
}
