//! The numbers of the narrow phase: lengths in Q20 and directions in Q30, whose products fit 64
//! bits.
//!
//! That holds up to 8 km, which no pair of legal shapes spans. Products wrap, so worse input cannot
//! panic.

use std::ops::{Add, Neg, Sub};

use retick::math::{Fx, Vec3};

use crate::format::{LENGTH_BITS, UNIT_BITS, root};

/// A length of one metre.
pub(crate) const METRE: i64 = 1 << LENGTH_BITS;
/// The length of a direction, and one as a ratio.
pub(crate) const UNIT: i64 = 1 << UNIT_BITS;

/// Drops `bits` fraction bits. Ties go away from zero, so that no direction is favoured.
#[inline(always)]
const fn round(value: i64, bits: u32) -> i64 {
    value.wrapping_add((1 << (bits - 1)) + (value >> 63)) >> bits
}

/// A length or a ratio, times a ratio.
#[inline(always)]
pub(crate) const fn mul(value: i64, ratio: i64) -> i64 {
    round(value.wrapping_mul(ratio), 30)
}

/// `value / ratio`, or the ratio of two lengths. Dividing by zero gives zero.
#[inline]
pub(crate) fn div(value: i64, by: i64) -> i64 {
    // The usual case fits 64 bits, whose division is far cheaper.
    if value.unsigned_abs() < 1 << 32 {
        return (value << 30).checked_div(by).unwrap_or(0);
    }
    (i128::from(value) << 30).checked_div(by.into()).unwrap_or(0).clamp(-1 << 62, 1 << 62) as i64
}

#[inline]
pub(crate) fn length_of(metres: Fx) -> i64 {
    round(metres.raw(), 12)
}

#[inline]
pub(crate) fn to_fx(length: i64) -> Fx {
    Fx::from_raw(length.saturating_mul(1 << 12))
}

/// A displacement or a direction. In each product, one side must be a direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct V3(pub [i64; 3]);

impl V3 {
    pub const ZERO: Self = Self([0; 3]);
    pub const X: Self = Self([UNIT, 0, 0]);
    pub const Y: Self = Self([0, UNIT, 0]);
    pub const Z: Self = Self([0, 0, UNIT]);

    #[inline(always)]
    pub fn map(self, change: impl Fn(i64) -> i64) -> Self {
        Self([change(self.0[0]), change(self.0[1]), change(self.0[2])])
    }

    #[inline(always)]
    fn zip(self, Self(other): Self, combine: impl Fn(i64, i64) -> i64) -> Self {
        Self([
            combine(self.0[0], other[0]),
            combine(self.0[1], other[1]),
            combine(self.0[2], other[2]),
        ])
    }

    #[inline]
    pub fn from_metres(vector: Vec3) -> Self {
        Self([vector.x.raw(), vector.y.raw(), vector.z.raw()]).shrunk(12)
    }

    #[inline]
    pub fn from_direction(unit: Vec3) -> Self {
        Self([unit.x.raw(), unit.y.raw(), unit.z.raw()]).shrunk(2)
    }

    #[inline]
    pub fn to_metres(self) -> Vec3 {
        self.0.map(to_fx).into()
    }

    #[inline]
    pub fn to_direction(self) -> Vec3 {
        self.0.map(|part| Fx::from_raw(part << 2)).into()
    }

    /// For a vector that is known to fit.
    #[inline(always)]
    pub fn words(self) -> [i32; 3] {
        [self.0[0] as i32, self.0[1] as i32, self.0[2] as i32]
    }

    /// Divided by `2^bits`, for `bits` of at least 1.
    #[inline(always)]
    pub fn shrunk(self, bits: u32) -> Self {
        self.map(|part| round(part, bits))
    }

    /// The dot product with all its fraction bits.
    #[inline(always)]
    pub fn wide_dot(self, other: Self) -> i64 {
        let [x, y, z] = self.zip(other, i64::wrapping_mul).0;
        x.wrapping_add(y).wrapping_add(z)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> i64 {
        round(self.wide_dot(other), 30)
    }

    #[inline(always)]
    pub fn cross(self, Self(b): Self) -> Self {
        let a = self.0;
        let term =
            |i: usize, j: usize| a[i].wrapping_mul(b[j]).wrapping_sub(a[j].wrapping_mul(b[i]));
        Self([term(1, 2), term(2, 0), term(0, 1)]).shrunk(30)
    }

    #[inline(always)]
    pub fn times(self, factor: i64) -> Self {
        self.map(|part| mul(part, factor))
    }

    /// Negated if `sign` is negative.
    #[inline(always)]
    pub fn signed(self, sign: i64) -> Self {
        if sign < 0 { -self } else { self }
    }

    /// Within the box of these half extents.
    #[inline(always)]
    pub fn clamped(self, half: Self) -> Self {
        self.zip(half, |part, half| part.max(-half).min(half))
    }

    /// Its parts along each of `axes`.
    #[inline(always)]
    pub fn along(self, axes: &[Self; 3]) -> Self {
        Self([self.dot(axes[0]), self.dot(axes[1]), self.dot(axes[2])])
    }

    /// The inverse of [`V3::along`].
    #[inline(always)]
    pub fn over(self, [x, y, z]: &[Self; 3]) -> Self {
        let part = |at: usize| self.dot(Self([x.0[at], y.0[at], z.0[at]]));
        Self([part(0), part(1), part(2)])
    }

    /// The sum of the parts' magnitudes: a cheap bound on the length.
    #[inline(always)]
    pub fn taxicab(self) -> i64 {
        self.0[0].abs() + self.0[1].abs() + self.0[2].abs()
    }

    /// For comparing lengths.
    #[inline]
    pub fn square(self) -> i128 {
        self.0.iter().map(|&part| i128::from(part) * i128::from(part)).sum()
    }

    /// Its direction and its length, unless it is zero.
    #[inline]
    pub fn split(self) -> Option<(Self, i64)> {
        let bits = (self.0[0].unsigned_abs() | self.0[1].unsigned_abs() | self.0[2].unsigned_abs())
            .checked_ilog2()?;
        // With 30 bits in the largest part, a short vector gives as good a direction as a long one.
        let scaled =
            if bits > 29 { self.shrunk(bits - 29) } else { self.map(|part| part << (29 - bits)) };
        let length = root(scaled.wide_dot(scaled));
        let direction = scaled.times(((1_u64 << 60) / length as u64) as i64);
        Some((direction, if bits >= 29 { length << (bits - 29) } else { round(length, 29 - bits) }))
    }

    #[inline]
    pub fn length(self) -> i64 {
        // Under this the sum of the squares fits 64 bits.
        if self.taxicab() < 1 << 31 {
            root(self.wide_dot(self))
        } else {
            self.split().map_or(0, |split| split.1)
        }
    }

    /// A direction at right angles to this one.
    #[inline]
    pub fn perpendicular(self) -> Self {
        let [x, y, z] = self.0;
        // The greater of x and z is kept, so that the result is never short.
        let across = if x.abs() > z.abs() { Self([-y, x, 0]) } else { Self([0, -z, y]) };
        across.split().map_or(Self::X, |split| split.0)
    }
}

impl From<[i32; 3]> for V3 {
    #[inline(always)]
    fn from([x, y, z]: [i32; 3]) -> Self {
        Self([x.into(), y.into(), z.into()])
    }
}

impl Add for V3 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, i64::wrapping_add)
    }
}

impl Sub for V3 {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.zip(other, i64::wrapping_sub)
    }
}

impl Neg for V3 {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.map(i64::wrapping_neg)
    }
}
