//! The integer vector of the narrow phase.

use std::ops::{Add, Neg, Sub};

use retick::math::{Fx, Rot2, Vec2};

use crate::format::{ONE, UNIT_BITS, Units, root, round_shift};

/// The terms in x^9, x^7, x^5 and x^3 of a least-squares fit of the arcsine up to an eighth of a
/// turn, in Q30.
const ARCSINE: [i64; 4] = [108_847_572, 3_359_343, 89_995_681, 178_317_643];

/// A local length in Q12.20, or a direction or rotation in Q2.30. Parts stay under 2^32, so
/// products fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Local {
    pub x: i64,
    pub y: i64,
}

impl Local {
    pub const ZERO: Self = Self { x: 0, y: 0 };
    /// Also the rotation that turns nothing.
    pub const X: Self = Self { x: ONE as i64, y: 0 };
    pub const Y: Self = Self { x: 0, y: ONE as i64 };

    #[inline(always)]
    pub fn new(x: impl Into<i64>, y: impl Into<i64>) -> Self {
        Self { x: x.into(), y: y.into() }
    }

    #[inline(always)]
    pub fn from_length(vector: Vec2, units: &Units) -> Self {
        Self::new(units.length(vector.x), units.length(vector.y))
    }

    pub fn to_length(self, units: &Units) -> Vec2 {
        let shift = 12 + units.scale_bits;
        Vec2::new(Fx::from_raw(self.x << shift), Fx::from_raw(self.y << shift))
    }

    /// From a vector of length 1 or less.
    #[inline(always)]
    pub fn from_direction(direction: Vec2) -> Self {
        Self::new(round_shift(direction.x.raw(), 2), round_shift(direction.y.raw(), 2))
    }

    #[inline(always)]
    pub fn to_direction(self) -> Vec2 {
        Vec2::new(Fx::from_raw(self.x << 2), Fx::from_raw(self.y << 2))
    }

    /// From any value: one that is not of unit length is normalised.
    #[inline]
    pub fn from_rotation(rotation: Rot2) -> Self {
        // Held to 1.25, so that the squares below fit.
        let part = |value: Fx| value.raw().clamp(-5 << 30, 5 << 30) / 4;
        let turn = Self::new(part(rotation.cos), part(rotation.sin));
        if (turn.dot(turn) - (1 << 60)).abs() < 1 << 36 {
            turn
        } else {
            Self::from_stray_rotation(rotation)
        }
    }

    #[cold]
    fn from_stray_rotation(rotation: Rot2) -> Self {
        rotation.direction().try_normalize().map_or(Self::X, Self::from_direction)
    }

    #[inline(always)]
    pub fn to_rotation(self) -> Rot2 {
        Rot2 { cos: Fx::from_raw(self.x << 2), sin: Fx::from_raw(self.y << 2) }
    }

    /// This rotation turned further by up to 2 radians, given in Q2.30.
    #[inline]
    pub fn turned(self, angle: i64) -> Self {
        let mul = |a: i64, b: i64| round_shift(a * b, UNIT_BITS);
        let (one, square) = (i64::from(ONE), (angle * angle) >> UNIT_BITS);
        // Taylor series: good to 10^-9 for the small angles, and to 10^-4 at a quarter turn.
        let series = |terms: [i64; 4]| {
            one - terms.iter().fold(0, |sum, by| ((one / by - sum) * square) >> UNIT_BITS)
        };
        let (cos, sin) = (series([40_320, 720, 24, 2]), series([362_880, 5_040, 120, 6]));
        let turn = Self::new(cos, mul(angle, sin)).rotated(self);
        // One Newton step holds the length at 1.
        turn.times(one + round_shift((1 << 60) - turn.dot(turn), UNIT_BITS + 1))
    }

    /// The angle of this rotation in Q30, within 10^-5.
    #[inline]
    pub fn angle(self) -> i64 {
        const QUARTER_TURN: i64 = 1_686_629_713;
        // Folded to within an eighth of a turn of an axis, where a polynomial gives the arcsine.
        let (across, quarters) = match (self.x.abs() >= self.y.abs(), self.x >= 0, self.y >= 0) {
            (true, true, _) => (self.y, 0),
            (true, false, up) => (-self.y, if up { 2 } else { -2 }),
            (false, _, true) => (-self.x, 1),
            (false, _, false) => (self.x, -1),
        };
        let square = (across * across) >> UNIT_BITS;
        let series = ARCSINE.iter().fold(0, |sum, term| ((term + sum) * square) >> UNIT_BITS);
        quarters * QUARTER_TURN + across + round_shift(across * series, UNIT_BITS)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> i64 {
        self.x * other.x + self.y * other.y
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> i64 {
        self.x * other.y - self.y * other.x
    }

    /// The part of this along `direction`.
    #[inline(always)]
    pub fn along(self, direction: Self) -> i64 {
        round_shift(self.dot(direction), UNIT_BITS)
    }

    /// A quarter turn anticlockwise.
    #[inline(always)]
    pub fn perp(self) -> Self {
        Self { x: -self.y, y: self.x }
    }

    /// The product with `factor`, where one of the two is in Q2.30.
    #[inline(always)]
    pub fn times(self, factor: i64) -> Self {
        Self::new(round_shift(self.x * factor, UNIT_BITS), round_shift(self.y * factor, UNIT_BITS))
    }

    #[inline(always)]
    pub fn rotated(self, rotation: Self) -> Self {
        Self::new(
            round_shift(self.cross(Self::new(rotation.y, rotation.x)), UNIT_BITS),
            self.along(Self::new(rotation.y, rotation.x)),
        )
    }

    #[inline(always)]
    pub fn max_part(self) -> i64 {
        self.x.abs().max(self.y.abs())
    }

    /// Whether the length is at most `limit`, which is under 2^31.
    #[inline(always)]
    pub fn is_within(self, limit: i64) -> bool {
        self.max_part() <= limit && self.dot(self) <= limit * limit
    }

    /// The length and the direction. The zero vector points up.
    #[inline]
    pub fn split(self) -> (i64, Self) {
        if self == Self::ZERO {
            return (0, Self::Y);
        }
        // Scaled to 31 bits, so that even a short vector has an exact direction.
        let spare = self.max_part().leading_zeros() as i32 - 33;
        let fit = |part: i64| if spare >= 0 { part << spare } else { part / (1 << -spare) };
        let full = Self::new(fit(self.x), fit(self.y));
        let length = root(full.dot(full));
        let direction = Self::new((full.x << UNIT_BITS) / length, (full.y << UNIT_BITS) / length);
        (if spare > 0 { round_shift(length, spare as u32) } else { length << -spare }, direction)
    }
}

impl Add for Local {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Local {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Neg for Local {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y }
    }
}
