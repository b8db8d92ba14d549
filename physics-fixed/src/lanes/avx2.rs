//! Lanes on AVX2. The types are private, and only [`run`] hands them to a kernel, after it has seen
//! the feature.
#![expect(unsafe_code, reason = "vector instructions")]

use std::arch::x86_64::*;
use std::ops::{Add, Sub};

use bytemuck::cast;

use super::kernel::high_word_bounds;
use super::{Kernel, Lanes, Quad, WIDTH};

/// Shows that the processor has the features.
#[derive(Clone, Copy)]
pub(crate) struct Detected(());

#[inline]
pub(super) fn detect() -> Option<Detected> {
    let has_bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
    (is_x86_feature_detected!("avx2") && has_bits).then_some(Detected(()))
}

#[inline]
pub(super) fn run<const SPARSE: bool>(_: Detected, kernel: impl Kernel) {
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn enabled<const SPARSE: bool>(kernel: impl Kernel) {
        kernel.run::<Avx2<SPARSE>>();
    }
    // SAFETY: the features were detected.
    unsafe { enabled::<SPARSE>(kernel) }
}

macro_rules! avx2 {
    ($intrinsics:expr) => {
        // SAFETY: only register intrinsics are passed in, and this module's types exist only under
        // `run`.
        unsafe { $intrinsics }
    };
}

/// With `SPARSE` it works on the even lanes alone, which halves the work of a product and shortens
/// the wait for it by a third.
#[derive(Clone, Copy)]
struct Avx2<const SPARSE: bool>(__m256i);

/// The multiplier reads every other lane, so products come in two halves.
#[derive(Clone, Copy)]
struct Wide {
    even: __m256i,
    odd: __m256i,
}

macro_rules! operator {
    ($trait:ident, $method:ident, $narrow:ident, $wide:ident) => {
        impl<const SPARSE: bool> $trait for Avx2<SPARSE> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(avx2!($narrow(self.0, other.0)))
            }
        }

        impl $trait for Wide {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                avx2!(Self { even: $wide(self.even, other.even), odd: $wide(self.odd, other.odd) })
            }
        }
    };
}
operator!(Add, add, _mm256_add_epi32, _mm256_add_epi64);
operator!(Sub, sub, _mm256_sub_epi32, _mm256_sub_epi64);

macro_rules! lanewise {
    ($($method:ident => $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(avx2!($intrinsic(self.0, other.0)))
        }
    )*};
}

/// Transposes the 4 by 4 matrix in each half.
#[inline(always)]
fn transpose_halves([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    avx2!({
        let (low_ab, high_ab) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
        let (low_cd, high_cd) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
        [
            _mm256_unpacklo_epi64(low_ab, low_cd),
            _mm256_unpackhi_epi64(low_ab, low_cd),
            _mm256_unpacklo_epi64(high_ab, high_cd),
            _mm256_unpackhi_epi64(high_ab, high_cd),
        ]
    })
}

#[inline(always)]
fn join(low: &Quad, high: &Quad) -> __m256i {
    avx2!(_mm256_set_m128i(cast(*high), cast(*low)))
}

#[inline(always)]
fn halves(both: __m256i) -> (Quad, Quad) {
    avx2!((cast(_mm256_castsi256_si128(both)), cast(_mm256_extracti128_si256::<1>(both))))
}

/// `values * 2^bits / by` in the even lanes, to the nearest and at most `i32::MAX`. None is negative.
#[inline(always)]
fn near_ratio(values: __m256i, by: __m256i, bits: i32) -> __m256i {
    // Under the exponent of 2^52, a double's low word is a whole number. That is quicker than a
    // conversion, which would have to cross lanes.
    let exponent = |bits: i32| i64::from(1023 + 52 + bits) << 52;
    avx2!({
        let (scale, unit) = (_mm256_set1_epi64x(exponent(bits)), _mm256_set1_epi64x(exponent(0)));
        let values = _mm256_sub_pd(cast(_mm256_blend_epi32::<0xAA>(values, scale)), cast(scale));
        let by = _mm256_sub_pd(cast(_mm256_blend_epi32::<0xAA>(by, unit)), cast(unit));
        let near = _mm256_min_pd(_mm256_div_pd(values, by), _mm256_set1_pd(i32::MAX.into()));
        cast(_mm256_add_pd(near, cast(unit)))
    })
}

impl<const SPARSE: bool> Lanes for Avx2<SPARSE> {
    type Wide = Wide;
    const SPACING: usize = if SPARSE { 2 } else { 1 };

    lanewise!(min => _mm256_min_epi32, max => _mm256_max_epi32, greater => _mm256_cmpgt_epi32);
    lanewise!(and => _mm256_and_si256, or => _mm256_or_si256);

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(avx2!(_mm256_set1_epi32(value)))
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
    fn times(self, other: Self) -> Wide {
        avx2!(Wide {
            even: _mm256_mul_epi32(self.0, other.0),
            odd: _mm256_mul_epi32(
                _mm256_shuffle_epi32::<0xF5>(self.0),
                _mm256_shuffle_epi32::<0xF5>(other.0)
            ),
        })
    }

    #[inline(always)]
    fn round<const BITS: i32>(wide: Wide) -> Self {
        let negative = avx2!(Wide {
            even: _mm256_srli_epi64::<63>(wide.even),
            odd: _mm256_srli_epi64::<63>(wide.odd)
        });
        Self::round_up::<BITS>(wide - negative)
    }

    #[inline(always)]
    fn round_up<const BITS: i32>(wide: Wide) -> Self {
        avx2!({
            let half = _mm256_set1_epi64x(1 << (BITS - 1));
            let even = _mm256_srli_epi64::<BITS>(_mm256_add_epi64(wide.even, half));
            let odd =
                _mm256_sll_epi64(_mm256_add_epi64(wide.odd, half), _mm_cvtsi32_si128(32 - BITS));
            Self(if SPARSE { even } else { _mm256_blend_epi32::<0xAA>(even, odd) })
        })
    }

    #[inline(always)]
    fn hold(wide: Wide, most: i32) -> Wide {
        let [low, high] = high_word_bounds(most);
        avx2!({
            let (low, high) = (_mm256_set1_epi64x(low), _mm256_set1_epi64x(high));
            Wide {
                even: _mm256_max_epi32(_mm256_min_epi32(wide.even, high), low),
                odd: _mm256_max_epi32(_mm256_min_epi32(wide.odd, high), low),
            }
        })
    }

    /// A double holds the quotient so nearly that it is right or one too great, and the remainder
    /// tells which.
    #[inline(always)]
    fn ratio<const BITS: i32>(self, by: Self) -> Self {
        let (value, by) = (self.max(Self::splat(0)), by.max(Self::splat(1)));
        avx2!({
            let mut guess = near_ratio(value.0, by.0, BITS);
            if !SPARSE {
                let odd = near_ratio(
                    _mm256_shuffle_epi32::<0xF5>(value.0),
                    _mm256_shuffle_epi32::<0xF5>(by.0),
                    BITS,
                );
                guess = _mm256_blend_epi32::<0xAA>(guess, _mm256_shuffle_epi32::<0xA0>(odd));
            }
            let rest = _mm256_sub_epi32(
                _mm256_sll_epi32(value.0, _mm_cvtsi32_si128(BITS)),
                _mm256_mullo_epi32(guess, by.0),
            );
            Self(_mm256_add_epi32(guess, _mm256_srai_epi32::<31>(rest)))
                .min(Self::splat(i32::MAX - 1))
        })
    }

    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        Self(avx2!(_mm256_blendv_epi8(no.0, yes.0, self.0)))
    }

    #[inline(always)]
    fn bits(self) -> u8 {
        avx2!(_mm256_movemask_ps(_mm256_castsi256_ps(self.0))) as u8
            & if SPARSE { 0x55 } else { 0xFF }
    }

    #[inline(always)]
    fn transpose(q: [&Quad; WIDTH]) -> [Self; 4] {
        if SPARSE {
            let (x, y) = (join(q[0], q[4]), join(q[2], q[6]));
            let (low, high) = avx2!((_mm256_unpacklo_epi64(x, y), _mm256_unpackhi_epi64(x, y)));
            let (second, fourth) =
                avx2!((_mm256_srli_epi64::<32>(low), _mm256_srli_epi64::<32>(high)));
            return [Self(low), Self(second), Self(high), Self(fourth)];
        }
        let [a, b, c, d] = transpose_halves([
            join(q[0], q[4]),
            join(q[1], q[5]),
            join(q[2], q[6]),
            join(q[3], q[7]),
        ]);
        [Self(a), Self(b), Self(c), Self(d)]
    }

    #[inline(always)]
    fn untranspose([a, b, c, d]: [Self; 4]) -> [Quad; WIDTH] {
        let [a, b, c, d] = transpose_halves([a.0, b.0, c.0, d.0]);
        let (a, b, c, d) = (halves(a), halves(b), halves(c), halves(d));
        [a.0, b.0, c.0, d.0, a.1, b.1, c.1, d.1]
    }
}
