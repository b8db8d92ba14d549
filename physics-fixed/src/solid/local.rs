//! Vectors and rotations between a game's `Fx` and the formats inside a step.

use retick::math::{Fx, Quat, Vec3};

use super::geometry::{UNIT, V3, mul};
use crate::broad::Aabb;
use crate::format::{BOX_BITS, LENGTH_BITS, Units, round_shift};

impl Units {
    #[inline(always)]
    pub(crate) fn lengths(&self, vector: Vec3) -> V3 {
        V3::from([self.length(vector.x), self.length(vector.y), self.length(vector.z)])
    }

    #[inline]
    pub(crate) fn lengths_fx(&self, lengths: V3) -> Vec3 {
        self.out_of_metres(lengths.to_metres())
    }

    #[inline(always)]
    pub(crate) fn speeds(&self, vector: Vec3) -> V3 {
        V3::from([self.speed(vector.x), self.speed(vector.y), self.speed(vector.z)])
    }

    #[inline(always)]
    pub(crate) fn speeds_fx(&self, [x, y, z]: [i32; 3]) -> Vec3 {
        Vec3::new(self.speed_fx(x), self.speed_fx(y), self.speed_fx(z))
    }

    /// A metre in the game's units.
    #[inline]
    pub(crate) fn metre(&self) -> Fx {
        Fx::from_int(1 << self.scale_bits)
    }

    #[inline]
    pub(crate) fn in_metres(&self, vector: Vec3) -> Vec3 {
        if self.scale_bits == 0 { vector } else { vector / self.metre() }
    }

    #[inline]
    pub(crate) fn out_of_metres(&self, vector: Vec3) -> Vec3 {
        if self.scale_bits == 0 { vector } else { vector * self.metre() }
    }

    /// `position`, brought inside the world.
    #[inline]
    pub(crate) fn inside(&self, position: Vec3) -> Vec3 {
        position.map(|part| self.confine(part))
    }

    #[inline(always)]
    pub(crate) fn cell(&self, position: Vec3) -> [i32; 3] {
        [self.coarse(position.x), self.coarse(position.y), self.coarse(position.z)]
    }

    /// A box around all that lies within `extents` of `position` as it moves by `travel`.
    #[inline(always)]
    pub(crate) fn bounds(&self, position: Vec3, extents: V3, travel: V3) -> Aabb<3> {
        let cell = self.cell(position);
        let steps = |length: i64| (length >> (LENGTH_BITS - BOX_BITS)) as i32 + 1;
        let (back, forth) =
            (extents - travel.map(|part| part.min(0)), extents + travel.map(|part| part.max(0)));
        Aabb {
            min: std::array::from_fn(|axis| cell[axis] - steps(back.0[axis])),
            max: std::array::from_fn(|axis| cell[axis] + steps(forth.0[axis])),
        }
    }
}

/// A unit quaternion in Q30.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    vector: V3,
    scalar: i64,
}

impl Turn {
    /// Any quaternion will do: one that is not of unit length is scaled to it.
    #[inline]
    pub fn new(rotation: Quat) -> Self {
        let narrow = |rotation: Quat| {
            let [x, y, z, scalar] =
                rotation.to_array().map(|part| round_shift(part.raw().clamp(-5 << 30, 5 << 30), 2));
            Self { vector: V3([x, y, z]), scalar }
        };
        // What a step wrote is of unit length to a few bits, and needs no root.
        let turn = narrow(rotation);
        if (turn.square() - UNIT).abs() <= 16 { turn } else { narrow(rotation.normalize()) }
    }

    #[inline(always)]
    pub fn of([x, y, z, scalar]: [i32; 4]) -> Self {
        Self { vector: V3::from([x, y, z]), scalar: scalar.into() }
    }

    #[inline(always)]
    pub fn words(self) -> [i32; 4] {
        let [x, y, z] = self.vector.words();
        [x, y, z, self.scalar as i32]
    }

    #[inline(always)]
    pub fn to_quat(self) -> Quat {
        let Vec3 { x, y, z } = self.vector.to_direction();
        Quat::new(x, y, z, Fx::from_raw(self.scalar << 2))
    }

    #[inline]
    fn square(self) -> i64 {
        round_shift(self.vector.wide_dot(self.vector) + self.scalar * self.scalar, 30)
    }

    /// Where it takes x, y and z.
    #[inline]
    pub fn axes(self) -> [V3; 3] {
        let (V3([x, y, z]), w) = (self.vector, self.scalar);
        let twice = |sum: i64| round_shift(sum, 29);
        [
            V3([UNIT - twice(y * y + z * z), twice(x * y + w * z), twice(x * z - w * y)]),
            V3([twice(x * y - w * z), UNIT - twice(x * x + z * z), twice(y * z + w * x)]),
            V3([twice(x * z + w * y), twice(y * z - w * x), UNIT - twice(x * x + y * y)]),
        ]
    }

    /// This, and then a turn about `radians` by its length.
    #[inline]
    pub fn then(self, radians: Vec3) -> Quat {
        let by = if radians.abs().max_element() < Fx::HALF {
            // Series for the half angle, whose first missing terms are under 4e-8.
            let half = V3(radians.to_array().map(Fx::raw)).shrunk(3);
            let square = half.dot(half);
            let series = |divisors: [i64; 3]| {
                divisors.iter().fold(UNIT, |sum, by| UNIT - mul(square, sum) / by)
            };
            Self { vector: half.times(series([42, 20, 6])), scalar: series([30, 12, 2]) }
        } else {
            Self::new(Quat::from_scaled_axis(radians))
        };
        let vector = self.vector.times(by.scalar)
            + by.vector.times(self.scalar)
            + by.vector.cross(self.vector);
        let product =
            Self { vector, scalar: mul(by.scalar, self.scalar) - by.vector.dot(self.vector) };
        // One Newton step keeps the length at one.
        let correction = (3 * UNIT - product.square()) / 2;
        let Vec3 { x, y, z } = product.vector.times(correction).to_direction();
        Quat::new(x, y, z, Fx::from_raw(mul(product.scalar, correction) << 2))
    }
}
