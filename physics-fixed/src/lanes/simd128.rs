//! Lanes on WebAssembly's simd128, as two registers of four. Build with
//! `-C target-feature=+simd128`.

use std::arch::wasm32::*;
use std::array::from_fn;
use std::ops::{Add, Sub};

use bytemuck::cast;

use super::kernel::high_word_bounds;
use super::{Lanes, Quad, WIDTH};

#[derive(Clone, Copy)]
pub(super) struct Simd128([v128; 2]);

#[derive(Clone, Copy)]
pub(super) struct Wide([v128; 4]);

macro_rules! lanewise {
    ($($method:ident => $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(from_fn(|part| $intrinsic(self.0[part], other.0[part])))
        }
    )*};
}

macro_rules! operator {
    ($trait:ident, $method:ident, $($type:ty => $intrinsic:ident),*) => {$(
        impl $trait for $type {
            type Output = Self;
            lanewise!($method => $intrinsic);
        }
    )*};
}
operator!(Add, add, Simd128 => i32x4_add, Wide => i64x2_add);
operator!(Sub, sub, Simd128 => i32x4_sub, Wide => i64x2_sub);

#[inline(always)]
fn transpose_four([a, b, c, d]: [v128; 4]) -> [v128; 4] {
    let (low, high) = (i32x4_shuffle::<0, 4, 1, 5>, i32x4_shuffle::<2, 6, 3, 7>);
    let (low_ac, high_ac, low_bd, high_bd) = (low(a, c), high(a, c), low(b, d), high(b, d));
    [low(low_ac, low_bd), high(low_ac, low_bd), low(high_ac, high_bd), high(high_ac, high_bd)]
}

impl Lanes for Simd128 {
    type Wide = Wide;

    lanewise!(min => i32x4_min, max => i32x4_max, greater => i32x4_gt, and => v128_and, or => v128_or);

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self([i32x4_splat(value); 2])
    }

    #[inline(always)]
    fn from_array(values: &[i32; WIDTH]) -> Self {
        Self(cast(*values))
    }

    #[inline(always)]
    fn to_array(self) -> [i32; WIDTH] {
        cast(self.0)
    }

    #[inline(always)]
    fn times(self, Self(b): Self) -> Wide {
        let (a, low, high) = (self.0, i64x2_extmul_low_i32x4, i64x2_extmul_high_i32x4);
        Wide([low(a[0], b[0]), high(a[0], b[0]), low(a[1], b[1]), high(a[1], b[1])])
    }

    #[inline(always)]
    fn round<const BITS: i32>(wide: Wide) -> Self {
        Self::round_up::<BITS>(wide + Wide(wide.0.map(|pair| i64x2_shr(pair, 63))))
    }

    #[inline(always)]
    fn round_up<const BITS: i32>(wide: Wide) -> Self {
        let half = i64x2_splat(1 << (BITS - 1));
        let [a, b, c, d] = wide.0.map(|pair| i64x2_shr(i64x2_add(pair, half), BITS as u32));
        Self([i32x4_shuffle::<0, 2, 4, 6>(a, b), i32x4_shuffle::<0, 2, 4, 6>(c, d)])
    }

    #[inline(always)]
    fn hold(wide: Wide, most: i32) -> Wide {
        let [low, high] = high_word_bounds(most).map(|bound| i64x2_splat(bound));
        Wide(wide.0.map(|pair| i32x4_max(i32x4_min(pair, high), low)))
    }

    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        Self(from_fn(|half| v128_bitselect(yes.0[half], no.0[half], self.0[half])))
    }

    #[inline(always)]
    fn bits(self) -> u8 {
        i32x4_bitmask(self.0[0]) | i32x4_bitmask(self.0[1]) << 4
    }

    #[inline(always)]
    fn transpose(quads: [&Quad; WIDTH]) -> [Self; 4] {
        let [low, high] = cast::<_, [[v128; 4]; 2]>(quads.map(|quad| *quad)).map(transpose_four);
        from_fn(|word| Self([low[word], high[word]]))
    }

    #[inline(always)]
    fn untranspose(words: [Self; 4]) -> [Quad; WIDTH] {
        cast([0, 1].map(|half| transpose_four(words.map(|word| word.0[half]))))
    }
}
