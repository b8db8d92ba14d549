//! Three-dimensional vectors of lanes.

use std::ops::{Add, Sub};

use super::AGILITY_BITS;
use crate::format::UNIT_BITS;
use crate::lanes::{Lanes, Quad, Row, WIDTH};

pub(super) const RATIO: i32 = UNIT_BITS as i32;
pub(super) const AGILITY: i32 = AGILITY_BITS as i32;

/// `value` times a Q2.30 ratio.
#[inline(always)]
pub(super) fn scale<L: Lanes>(value: L, ratio: L) -> L {
    L::round::<RATIO>(value.times(ratio))
}

#[derive(Clone, Copy)]
pub(super) struct Vector<L>(pub [L; 3]);

impl<L: Lanes> Vector<L> {
    #[inline(always)]
    pub fn load([x, y, z]: &[Row; 3]) -> Self {
        Self([L::load(x), L::load(y), L::load(z)])
    }

    #[inline(always)]
    pub fn store(self, [x, y, z]: &mut [Row; 3]) {
        self.0[0].store(x);
        self.0[1].store(y);
        self.0[2].store(z);
    }

    /// The vector in four words, and the fourth.
    #[inline(always)]
    pub fn split([x, y, z, fourth]: [L; 4]) -> (Self, L) {
        (Self([x, y, z]), fourth)
    }

    #[inline(always)]
    pub fn gather(quads: &[Quad], slots: &[u32; WIDTH]) -> Self {
        Self::split(L::gather(quads, slots)).0
    }

    #[inline(always)]
    pub fn scatter(self, quads: &mut [Quad], slots: &[u32; WIDTH]) {
        let [x, y, z] = self.0;
        L::scatter([x, y, z, L::splat(0)], quads, slots);
    }

    #[inline(always)]
    pub fn dot(self, Self([x, y, z]): Self) -> L::Wide {
        self.0[0].times(x) + self.0[1].times(y) + self.0[2].times(z)
    }

    /// One of the two is in Q2.30.
    #[inline(always)]
    pub fn cross(self, Self([x, y, z]): Self) -> Self {
        let [a, b, c] = self.0;
        Self([
            L::round::<RATIO>(b.times(z) - c.times(y)),
            L::round::<RATIO>(c.times(x) - a.times(z)),
            L::round::<RATIO>(a.times(y) - b.times(x)),
        ])
    }

    /// Times `factor`, less `BITS` fraction bits.
    #[inline(always)]
    pub fn times<const BITS: i32>(self, factor: L) -> Self {
        let [x, y, z] = self.0;
        Self([
            L::round::<BITS>(x.times(factor)),
            L::round::<BITS>(y.times(factor)),
            L::round::<BITS>(z.times(factor)),
        ])
    }

    /// Its parts along three vectors, which on one side or the other are in Q2.30.
    #[inline(always)]
    pub fn along(self, [x, y, z]: [Self; 3]) -> Self {
        Self([L::round::<RATIO>(self.dot(x)), L::round::<RATIO>(self.dot(y)), L::round::<RATIO>(self.dot(z))])
    }

    /// The inverse of [`Vector::along`].
    #[inline(always)]
    pub fn over(self, [Self(x), Self(y), Self(z)]: [Self; 3]) -> Self {
        self.along([Self([x[0], y[0], z[0]]), Self([x[1], y[1], z[1]]), Self([x[2], y[2], z[2]])])
    }
}

impl<L: Lanes> Add for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl<L: Lanes> Sub for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}
