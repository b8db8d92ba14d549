//! `Fx`, the Q32.32 number: its constants, rounding and arithmetic.

use bytemuck::{Pod, Zeroable};
use fixed::types::I32F32;

use super::wide;

/// A Q32.32 fixed-point number: about ±2.1 billion, in steps of 2⁻³².
///
/// The operators never panic. They saturate to ±[`Fx::MAX`] and round toward zero, so
/// `(-a) * b == -(a * b)` and a damped speed comes to rest. Division by zero saturates by sign, and
/// `0 / 0` is 0. Write constants with [`fx!`](crate::fx).
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Fx(pub(super) I32F32);

const FRACTION: i64 = (1 << 32) - 1;

impl Fx {
    /// 0.
    pub const ZERO: Self = Self::from_int(0);
    /// 1.
    pub const ONE: Self = Self::from_int(1);
    /// -1.
    pub const NEG_ONE: Self = Self::from_int(-1);
    /// 2.
    pub const TWO: Self = Self::from_int(2);
    /// 0.5.
    pub const HALF: Self = Self::from_raw(1 << 31);
    /// The greatest value, just under 2³¹.
    pub const MAX: Self = Self::from_raw(i64::MAX);
    /// The least value, exactly `-MAX`.
    pub const MIN: Self = Self::from_raw(-i64::MAX);
    /// The step between neighbouring values, 2⁻³².
    pub const EPSILON: Self = Self::from_raw(1);
    /// An eighth of a turn. The larger angles are exact multiples of it, which makes the symmetries
    /// of the trigonometric functions exact.
    pub const FRAC_PI_4: Self = Self::from_raw(3_373_259_426);
    /// A quarter turn.
    pub const FRAC_PI_2: Self = Self::from_raw(2 * Self::FRAC_PI_4.raw());
    /// A half turn.
    pub const PI: Self = Self::from_raw(4 * Self::FRAC_PI_4.raw());
    /// A full turn.
    pub const TAU: Self = Self::from_raw(8 * Self::FRAC_PI_4.raw());
    /// √2.
    pub const SQRT_2: Self = Self::from_raw(6_074_001_000);
    /// 1/√2.
    pub const FRAC_1_SQRT_2: Self = Self::from_raw(3_037_000_500);
    /// Euler's number.
    pub const E: Self = Self::from_raw(11_674_931_555);
    /// The natural logarithm of 2.
    pub const LN_2: Self = Self::from_raw(2_977_044_472);

    /// The number `raw / 2³²`.
    #[inline]
    pub const fn from_raw(raw: i64) -> Self {
        Self(I32F32::from_bits(raw))
    }

    /// This number times 2³².
    #[inline]
    pub const fn raw(self) -> i64 {
        self.0.to_bits()
    }

    /// A whole number. `i32::MIN` saturates to [`Fx::MIN`].
    #[inline]
    pub const fn from_int(value: i32) -> Self {
        Self::symmetric((value as i64) << 32)
    }

    /// The value nearest to `numerator / denominator`. A zero denominator is treated as in `/`.
    #[inline]
    pub const fn from_ratio(numerator: i64, denominator: i64) -> Self {
        if denominator == 0 {
            return Self::from_raw(numerator.signum() * i64::MAX);
        }
        Self::saturate(wide::round(wide::quotient((numerator as i128) << 33, denominator), 1))
    }

    #[inline]
    const fn symmetric(raw: i64) -> Self {
        Self::from_raw(if raw == i64::MIN { -i64::MAX } else { raw })
    }

    #[inline]
    pub(crate) const fn saturate(raw: i128) -> Self {
        Self::from_raw(wide::saturate(raw))
    }

    /// From a Q64.64 product, toward zero.
    #[inline]
    pub(super) const fn from_product(product: i128) -> Self {
        Self::from_raw(wide::narrow(product))
    }

    #[inline]
    const fn checked(raw: i128) -> Option<Self> {
        match wide::fit(raw) {
            Some(raw) => Some(Self::from_raw(raw)),
            None => None,
        }
    }

    /// The greatest whole number not above this one.
    #[inline]
    pub const fn floor(self) -> Self {
        Self::symmetric(self.raw() & !FRACTION)
    }

    /// The least whole number not below this one.
    #[inline]
    pub const fn ceil(self) -> Self {
        Self::saturate((self.raw() as i128 + FRACTION as i128) >> 32 << 32)
    }

    /// The nearest whole number, with halves away from zero.
    #[inline]
    pub const fn round(self) -> Self {
        Self::saturate(wide::round(self.raw() as i128, 32) << 32)
    }

    /// The whole part, toward zero.
    #[inline]
    pub const fn trunc(self) -> Self {
        Self::symmetric(self.raw() - self.fract().raw())
    }

    /// What [`trunc`](Self::trunc) drops. It has this number's sign.
    #[inline]
    pub const fn fract(self) -> Self {
        Self::from_raw(self.raw() % (1 << 32))
    }

    /// [`floor`](Self::floor) as an integer.
    #[inline]
    pub const fn floor_int(self) -> i32 {
        (self.raw() >> 32) as i32
    }

    /// [`ceil`](Self::ceil) as an integer, saturating.
    #[inline]
    pub const fn ceil_int(self) -> i32 {
        self.ceil().floor_int()
    }

    /// [`round`](Self::round) as an integer, saturating to ±`i32::MAX`.
    #[inline]
    pub const fn round_int(self) -> i32 {
        (self.round().raw() / (1 << 32)) as i32
    }

    /// The magnitude.
    #[inline]
    pub const fn abs(self) -> Self {
        Self::from_raw(self.raw().saturating_abs())
    }

    /// -1, 0 or 1.
    #[inline]
    pub const fn signum(self) -> Self {
        Self::from_raw(self.raw().signum() << 32)
    }

    /// The lesser of the two.
    #[inline]
    pub const fn min(self, other: Self) -> Self {
        if other.raw() < self.raw() { other } else { self }
    }

    /// The greater of the two.
    #[inline]
    pub const fn max(self, other: Self) -> Self {
        if other.raw() > self.raw() { other } else { self }
    }

    /// This number held between the bounds. If they cross, `max` wins.
    #[inline]
    pub const fn clamp(self, min: Self, max: Self) -> Self {
        self.max(min).min(max)
    }

    /// Exactly `self` at `t = 0` and exactly `to` at `t = 1`, however far apart. `t` is not
    /// clamped.
    #[inline]
    pub const fn lerp(self, to: Self, t: Self) -> Self {
        let step = (to.raw() as i128 - self.raw() as i128) * t.raw() as i128;
        Self::saturate(self.raw() as i128 + wide::truncate(step))
    }

    /// Moves toward `target` by at most `max_step`, and never past it.
    #[inline]
    pub const fn move_towards(self, target: Self, max_step: Self) -> Self {
        let step = max_step.max(Self::ZERO);
        target.clamp(self.saturating_sub(step), self.saturating_add(step))
    }

    /// `self * numerator / denominator` with one rounding, and no overflow in between.
    #[inline]
    pub const fn mul_div(self, numerator: Self, denominator: Self) -> Self {
        let product = wide::product(self.raw(), numerator.raw());
        if denominator.raw() == 0 {
            return Self::from_raw(product.signum() as i64 * i64::MAX);
        }
        Self::saturate(wide::quotient(product, denominator.raw()))
    }

    /// `1 / self`.
    #[inline]
    pub const fn recip(self) -> Self {
        Self::ONE.saturating_div(self)
    }

    /// The remainder in `0..|divisor|`, or 0 if the divisor is.
    #[inline]
    pub const fn rem_euclid(self, divisor: Self) -> Self {
        match self.raw().checked_rem_euclid(divisor.raw()) {
            Some(raw) => Self::from_raw(raw),
            None => Self::ZERO,
        }
    }

    /// The exact square root, rounded down. A negative number gives 0.
    #[inline]
    pub fn sqrt(self) -> Self {
        Self::from_raw(wide::isqrt((self.raw().max(0) as u128) << 32) as i64)
    }

    /// Unary `-`, for constants.
    #[inline]
    pub const fn saturating_neg(self) -> Self {
        Self::from_raw(self.raw().saturating_neg())
    }

    /// `+`, for constants.
    #[inline]
    pub const fn saturating_add(self, other: Self) -> Self {
        match self.raw().checked_add(other.raw()) {
            Some(raw) if raw != i64::MIN => Self::from_raw(raw),
            _ => Self::from_raw(wide::limit(self.raw() < 0 || other.raw() < 0)),
        }
    }

    /// `-`, for constants.
    #[inline]
    pub const fn saturating_sub(self, other: Self) -> Self {
        match self.raw().checked_sub(other.raw()) {
            Some(raw) if raw != i64::MIN => Self::from_raw(raw),
            _ => Self::from_raw(wide::limit(self.raw() < other.raw())),
        }
    }

    /// `*`, for constants.
    #[inline]
    pub const fn saturating_mul(self, other: Self) -> Self {
        Self::from_product(wide::product(self.raw(), other.raw()))
    }

    /// `/`, for constants.
    #[inline]
    pub const fn saturating_div(self, other: Self) -> Self {
        self.mul_div(Self::ONE, other)
    }

    /// `+`, or `None` where that would saturate.
    #[inline]
    pub const fn checked_add(self, other: Self) -> Option<Self> {
        Self::checked(self.raw() as i128 + other.raw() as i128)
    }

    /// `-`, or `None` where that would saturate.
    #[inline]
    pub const fn checked_sub(self, other: Self) -> Option<Self> {
        Self::checked(self.raw() as i128 - other.raw() as i128)
    }

    /// `*`, or `None` where that would saturate.
    #[inline]
    pub const fn checked_mul(self, other: Self) -> Option<Self> {
        Self::checked(wide::truncate(wide::product(self.raw(), other.raw())))
    }

    /// `/`, or `None` where that would saturate or the divisor is zero.
    #[inline]
    pub const fn checked_div(self, other: Self) -> Option<Self> {
        if other.raw() == 0 {
            return None;
        }
        Self::checked(wide::quotient((self.raw() as i128) << 32, other.raw()))
    }

    /// `%`, or `None` if the divisor is zero.
    #[inline]
    pub const fn checked_rem(self, other: Self) -> Option<Self> {
        if other.raw() == 0 {
            None
        } else {
            Some(Self::from_raw(self.raw().wrapping_rem(other.raw())))
        }
    }

    /// [`sqrt`](Self::sqrt), or `None` for a negative number.
    #[inline]
    pub fn checked_sqrt(self) -> Option<Self> {
        (self.raw() >= 0).then(|| self.sqrt())
    }
}

/// The sum of the pairwise products, to nearest. Rotations use it so that repeating them shrinks
/// nothing.
#[inline]
pub(super) fn rounded_dot<const N: usize>(a: [Fx; N], b: [Fx; N]) -> Fx {
    Fx::from_raw(wide::narrow_to_nearest(wide::dot(a.map(Fx::raw), b.map(Fx::raw))))
}
