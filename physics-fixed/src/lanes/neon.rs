//! Lanes on NEON, as two registers of four. Compiled only where the target always has it.
#![expect(unsafe_code, reason = "vector instructions")]

use std::arch::aarch64::*;
use std::mem::transmute;
use std::ops::{Add, Sub};

use super::kernel::high_word_bounds;
use super::{Lanes, Quad, WIDTH};

macro_rules! neon {
    ($intrinsics:expr) => {
        // SAFETY: the target has NEON, and only register intrinsics and casts between integers are
        // passed in.
        unsafe { $intrinsics }
    };
}

#[derive(Clone, Copy)]
pub(super) struct Neon([int32x4_t; 2]);

#[derive(Clone, Copy)]
pub(super) struct Wide([int64x2_t; 4]);

macro_rules! operator {
    ($trait:ident, $method:ident, $narrow:ident, $wide:ident) => {
        impl $trait for Neon {
            type Output = Self;
            lanewise!($method => $narrow);
        }

        impl $trait for Wide {
            type Output = Self;

            #[inline(always)]
            fn $method(self, Self(b): Self) -> Self {
                let a = self.0;
                Self(neon!([$wide(a[0], b[0]), $wide(a[1], b[1]), $wide(a[2], b[2]), $wide(a[3], b[3])]))
            }
        }
    };
}

macro_rules! lanewise {
    ($($method:ident => $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(neon!([$intrinsic(self.0[0], other.0[0]), $intrinsic(self.0[1], other.0[1])]))
        }
    )*};
}
operator!(Add, add, vaddq_s32, vaddq_s64);
operator!(Sub, sub, vsubq_s32, vsubq_s64);

#[inline(always)]
fn transpose_four([a, b, c, d]: [int32x4_t; 4]) -> [int32x4_t; 4] {
    neon!({
        let (low_ac, high_ac) = (vzip1q_s32(a, c), vzip2q_s32(a, c));
        let (low_bd, high_bd) = (vzip1q_s32(b, d), vzip2q_s32(b, d));
        [
            vzip1q_s32(low_ac, low_bd),
            vzip2q_s32(low_ac, low_bd),
            vzip1q_s32(high_ac, high_bd),
            vzip2q_s32(high_ac, high_bd),
        ]
    })
}

impl Lanes for Neon {
    type Wide = Wide;

    lanewise!(min => vminq_s32, max => vmaxq_s32, and => vandq_s32, or => vorrq_s32);

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self([neon!(vdupq_n_s32(value)); 2])
    }

    #[inline(always)]
    fn from_array(values: &[i32; WIDTH]) -> Self {
        Self(neon!(transmute::<[i32; WIDTH], [int32x4_t; 2]>(*values)))
    }

    #[inline(always)]
    fn to_array(self) -> [i32; WIDTH] {
        neon!(transmute::<[int32x4_t; 2], [i32; WIDTH]>(self.0))
    }

    #[inline(always)]
    fn times(self, Self(b): Self) -> Wide {
        let a = self.0;
        Wide(neon!([
            vmull_s32(vget_low_s32(a[0]), vget_low_s32(b[0])),
            vmull_high_s32(a[0], b[0]),
            vmull_s32(vget_low_s32(a[1]), vget_low_s32(b[1])),
            vmull_high_s32(a[1], b[1]),
        ]))
    }

    #[inline(always)]
    fn round<const BITS: i32>(wide: Wide) -> Self {
        Self::round_up::<BITS>(Wide(wide.0.map(|pair| neon!(vsraq_n_s64::<63>(pair, pair)))))
    }

    #[inline(always)]
    fn round_up<const BITS: i32>(Wide(wide): Wide) -> Self {
        Self(neon!([
            vrshrn_high_n_s64::<BITS>(vrshrn_n_s64::<BITS>(wide[0]), wide[1]),
            vrshrn_high_n_s64::<BITS>(vrshrn_n_s64::<BITS>(wide[2]), wide[3]),
        ]))
    }

    #[inline(always)]
    fn hold(wide: Wide, most: i32) -> Wide {
        let [low, high] =
            high_word_bounds(most).map(|it| neon!(vreinterpretq_s32_s64(vdupq_n_s64(it))));
        Wide(wide.0.map(|pair| {
            neon!(vreinterpretq_s64_s32(vmaxq_s32(
                vminq_s32(vreinterpretq_s32_s64(pair), high),
                low
            )))
        }))
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        Self(
            [0, 1].map(|half| neon!(vreinterpretq_s32_u32(vcgtq_s32(self.0[half], other.0[half])))),
        )
    }

    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        Self([0, 1].map(|half| {
            neon!(vbslq_s32(vreinterpretq_u32_s32(self.0[half]), yes.0[half], no.0[half]))
        }))
    }

    #[inline(always)]
    fn bits(self) -> u8 {
        let signs = Self::splat(0).greater(self);
        let Self([low, high]) = signs.and(Self::from_array(&[1, 2, 4, 8, 16, 32, 64, 128]));
        neon!(vaddvq_s32(vorrq_s32(low, high))) as u8
    }

    #[inline(always)]
    fn transpose(quads: [&Quad; WIDTH]) -> [Self; 4] {
        let [low, high] =
            neon!(transmute::<[Quad; WIDTH], [[int32x4_t; 4]; 2]>(quads.map(|quad| *quad)));
        let (low, high) = (transpose_four(low), transpose_four(high));
        [0, 1, 2, 3].map(|word| Self([low[word], high[word]]))
    }

    #[inline(always)]
    fn untranspose(words: [Self; 4]) -> [Quad; WIDTH] {
        let halves = [0, 1].map(|half| transpose_four(words.map(|word| word.0[half])));
        neon!(transmute::<[[int32x4_t; 4]; 2], [Quad; WIDTH]>(halves))
    }
}
