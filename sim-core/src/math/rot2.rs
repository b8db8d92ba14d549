//! `Rot2`, a rotation in the plane.

use std::ops::{Mul, MulAssign};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::operators::operator;
use super::scalar::{Fx, rounded_dot};
use super::vector::Vec2;

/// An anticlockwise rotation, held as its cosine and sine so that applying it needs no
/// trigonometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[repr(C)]
pub struct Rot2 {
    /// The cosine of the angle.
    pub cos: Fx,
    /// The sine of the angle.
    pub sin: Fx,
}

impl Rot2 {
    /// No rotation.
    pub const IDENTITY: Self = Self { cos: Fx::ONE, sin: Fx::ZERO };

    /// From an angle in radians.
    #[inline]
    pub fn from_angle(angle: Fx) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self { cos, sin }
    }

    /// The rotation that turns x toward `direction`, which may have any length. Zero gives the
    /// identity.
    #[inline]
    pub fn from_direction(direction: Vec2) -> Self {
        direction.try_normalize().map_or(Self::IDENTITY, |unit| Self { cos: unit.x, sin: unit.y })
    }

    /// Where it takes the x axis.
    #[inline]
    pub const fn direction(self) -> Vec2 {
        Vec2::new(self.cos, self.sin)
    }

    /// The angle in `-PI..=PI`.
    #[inline]
    pub fn angle(self) -> Fx {
        self.sin.atan2(self.cos)
    }

    /// The signed angle of the shortest turn from this rotation to `other`.
    #[inline]
    pub fn angle_to(self, other: Self) -> Fx {
        (other * self.inverse()).angle()
    }

    /// The opposite rotation.
    #[inline]
    pub fn inverse(self) -> Self {
        Self { cos: self.cos, sin: -self.sin }
    }

    /// Brought back to unit length, after many products. Zero gives the identity.
    #[inline]
    pub fn normalize(self) -> Self {
        Self::from_direction(self.direction())
    }

    /// A cheap blend along the shortest arc, uneven in speed.
    #[inline]
    pub fn nlerp(self, to: Self, t: Fx) -> Self {
        Self::from_direction(self.direction().lerp(to.direction(), t))
    }

    /// A blend along the shortest arc at constant speed, exact at both ends.
    pub fn slerp(self, to: Self, t: Fx) -> Self {
        if t == Fx::ONE { to } else { Self::from_angle(self.angle_to(to) * t) * self }
    }
}

impl Default for Rot2 {
    #[inline]
    fn default() -> Self {
        Self::IDENTITY
    }
}

operator!(Mul::mul, MulAssign::mul_assign, |a: Rot2, b: Rot2| {
    let Vec2 { x: cos, y: sin } = a * b.direction();
    Rot2 { cos, sin }
});

impl Mul<Vec2> for Rot2 {
    type Output = Vec2;
    #[inline]
    fn mul(self, vector: Vec2) -> Vec2 {
        let parts = vector.to_array();
        Vec2::new(
            rounded_dot([self.cos, -self.sin], parts),
            rounded_dot([self.sin, self.cos], parts),
        )
    }
}
