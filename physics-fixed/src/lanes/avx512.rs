//! Lanes on AVX-512. Each lane is the low half of a 64-bit word whose high half means nothing, so
//! that a product is one instruction. The types are private, and only [`run`] hands them to a
//! kernel.
#![expect(unsafe_code, reason = "vector instructions")]

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, Sub};

use bytemuck::cast;

use super::kernel::high_word_bounds;
use super::{Kernel, Lanes, Quad, WIDTH};

/// Shows that the processor has the features.
#[derive(Clone, Copy)]
pub(crate) struct Detected(());

#[inline]
pub(super) fn detect() -> Option<Detected> {
    let has_parts = is_x86_feature_detected!("avx512dq") && is_x86_feature_detected!("avx512vl");
    (is_x86_feature_detected!("avx512f") && has_parts).then_some(Detected(()))
}

#[inline]
pub(super) fn run(_: Detected, kernel: impl Kernel) {
    #[target_feature(enable = "avx512f,avx512dq,avx512vl")]
    fn enabled(kernel: impl Kernel) {
        kernel.run::<Avx512>();
    }
    // SAFETY: the features were detected.
    unsafe { enabled(kernel) }
}

macro_rules! avx512 {
    ($intrinsics:expr) => {
        // SAFETY: only register intrinsics and casts between integers are passed in, and this
        // module's types exist only under `run`.
        unsafe { $intrinsics }
    };
}

#[derive(Clone, Copy)]
struct Avx512(__m512i);

#[derive(Clone, Copy)]
struct Wide(__m512i);

macro_rules! lanewise {
    ($($method:ident => $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(avx512!($intrinsic(self.0, other.0)))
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

operator!(Add, add, Avx512 => _mm512_add_epi32, Wide => _mm512_add_epi64);
operator!(Sub, sub, Avx512 => _mm512_sub_epi32, Wide => _mm512_sub_epi64);

#[inline(always)]
fn join(a: &Quad, b: &Quad, c: &Quad, d: &Quad) -> __m512i {
    avx512!({
        let two = _mm512_inserti32x4::<1>(_mm512_castsi128_si512(cast(*a)), cast(*b));
        _mm512_inserti32x4::<3>(_mm512_inserti32x4::<2>(two, cast(*c)), cast(*d))
    })
}

#[inline(always)]
fn doubles(lanes: Avx512) -> __m512d {
    avx512!(_mm512_cvtepi64_pd(_mm512_and_si512(lanes.0, _mm512_set1_epi64(0xFFFF_FFFF))))
}

impl Lanes for Avx512 {
    type Wide = Wide;

    lanewise!(min => _mm512_min_epi32, max => _mm512_max_epi32, and => _mm512_and_si512, or => _mm512_or_si512);

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(avx512!(_mm512_set1_epi32(value)))
    }

    #[inline(always)]
    fn from_array(values: &[i32; WIDTH]) -> Self {
        Self(avx512!(_mm512_cvtepi32_epi64(cast(*values))))
    }

    #[inline(always)]
    fn to_array(self) -> [i32; WIDTH] {
        cast(avx512!(_mm512_cvtepi64_epi32(self.0)))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Wide {
        Wide(avx512!(_mm512_mul_epi32(self.0, other.0)))
    }

    #[inline(always)]
    fn round<const BITS: i32>(wide: Wide) -> Self {
        Self::round_up::<BITS>(wide + Wide(avx512!(_mm512_srai_epi64::<63>(wide.0))))
    }

    #[inline(always)]
    fn round_up<const BITS: i32>(wide: Wide) -> Self {
        let sum = wide + Wide(avx512!(_mm512_set1_epi64(1 << (BITS - 1))));
        Self(avx512!(_mm512_srl_epi64(sum.0, _mm_cvtsi32_si128(BITS))))
    }

    #[inline(always)]
    fn hold(wide: Wide, most: i32) -> Wide {
        let [low, high] = high_word_bounds(most);
        Wide(avx512!(_mm512_max_epi32(
            _mm512_min_epi32(wide.0, _mm512_set1_epi64(high)),
            _mm512_set1_epi64(low)
        )))
    }

    /// A double holds the quotient so nearly that it is right or one too great, and the remainder
    /// tells which.
    #[inline(always)]
    fn ratio<const BITS: i32>(self, by: Self) -> Self {
        let (value, by) = (self.max(Self::splat(0)), by.max(Self::splat(1)));
        avx512!({
            let scaled = _mm512_mul_pd(doubles(value), _mm512_set1_pd((1_u64 << BITS) as _));
            let near =
                _mm512_min_pd(_mm512_div_pd(scaled, doubles(by)), _mm512_set1_pd(i32::MAX.into()));
            let guess = _mm512_cvttpd_epi64(near);
            let rest = _mm512_sub_epi32(
                _mm512_sll_epi64(value.0, _mm_cvtsi32_si128(BITS)),
                _mm512_mul_epu32(guess, by.0),
            );
            Self(_mm512_add_epi32(guess, _mm512_srai_epi32::<31>(rest)))
                .min(Self::splat(i32::MAX - 1))
        })
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        Self(avx512!(_mm512_movm_epi32(_mm512_cmpgt_epi32_mask(self.0, other.0))))
    }

    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        Self(avx512!(_mm512_ternarylogic_epi32::<0xCA>(self.0, yes.0, no.0)))
    }

    #[inline(always)]
    fn bits(self) -> u8 {
        avx512!(_mm512_test_epi64_mask(self.0, _mm512_set1_epi64(1 << 31)))
    }

    #[inline(always)]
    fn transpose(q: [&Quad; WIDTH]) -> [Self; 4] {
        let (even, odd) = (join(q[0], q[2], q[4], q[6]), join(q[1], q[3], q[5], q[7]));
        avx512!({
            let (low, high) = (_mm512_unpacklo_epi64(even, odd), _mm512_unpackhi_epi64(even, odd));
            [
                Self(low),
                Self(_mm512_srli_epi64::<32>(low)),
                Self(high),
                Self(_mm512_srli_epi64::<32>(high)),
            ]
        })
    }

    #[inline(always)]
    fn untranspose([a, b, c, d]: [Self; 4]) -> [Quad; WIDTH] {
        let [even, odd] = avx512!({
            let low = _mm512_mask_shuffle_epi32::<0xA0>(a.0, 0xAAAA, b.0);
            let high = _mm512_mask_shuffle_epi32::<0xA0>(c.0, 0xAAAA, d.0);
            transmute::<[__m512i; 2], [[Quad; 4]; 2]>([
                _mm512_unpacklo_epi64(low, high),
                _mm512_unpackhi_epi64(low, high),
            ])
        });
        [even[0], odd[0], even[1], odd[1], even[2], odd[2], even[3], odd[3]]
    }
}
