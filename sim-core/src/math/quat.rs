//! `Quat`, a rotation in space.

use std::ops::{Mul, MulAssign, Neg};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::operators::operator;
use super::rot2::Rot2;
use super::scalar::{Fx, rounded_dot};
use super::vector::{Vec2, Vec3};
use super::wide;

/// A unit quaternion, with glam's conventions: right-handed, and `a * b` applies `b` first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[repr(C)]
pub struct Quat {
    /// The axis's x times the sine of half the angle.
    pub x: Fx,
    /// The axis's y times the sine of half the angle.
    pub y: Fx,
    /// The axis's z times the sine of half the angle.
    pub z: Fx,
    /// The cosine of half the angle.
    pub w: Fx,
}

impl Quat {
    /// No rotation.
    pub const IDENTITY: Self = Self::new(Fx::ZERO, Fx::ZERO, Fx::ZERO, Fx::ONE);

    /// From its parts, as they are.
    #[inline]
    pub const fn new(x: Fx, y: Fx, z: Fx, w: Fx) -> Self {
        Self { x, y, z, w }
    }

    #[inline]
    const fn from_parts(vector: Vec3, w: Fx) -> Self {
        Self::new(vector.x, vector.y, vector.z, w)
    }

    /// The parts in the order x, y, z, w.
    #[inline]
    pub const fn to_array(self) -> [Fx; 4] {
        [self.x, self.y, self.z, self.w]
    }

    /// The vector part.
    #[inline]
    pub const fn xyz(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }

    /// A turn in radians about an axis of any length. A zero axis gives the identity.
    pub fn from_axis_angle(axis: Vec3, angle: Fx) -> Self {
        let Some(axis) = axis.try_normalize() else { return Self::IDENTITY };
        let (sin, cos) = (angle / 2).sin_cos();
        Self::from_parts(axis.map(|part| rounded_dot([part], [sin])), cos)
    }

    /// A turn about `vector` by its length in radians.
    pub fn from_scaled_axis(vector: Vec3) -> Self {
        Self::from_axis_angle(vector, vector.length())
    }

    /// The shortest turn that takes one direction to another. They may have any length, and a zero
    /// gives the identity.
    pub fn from_rotation_arc(from: Vec3, to: Vec3) -> Self {
        let (from, to) = (from.normalize(), to.normalize());
        let (normal, cos) = (from.cross(to), from.dot(to));
        // Near a half turn the normal is mostly rounding, so it is squared up to `from` again.
        let axis = from.cross(normal.normalize().cross(from));
        let axis = if axis.length() < Fx::HALF { from.any_perpendicular() } else { axis };
        Self::from_axis_angle(axis, normal.length().atan2(cos))
    }

    /// The unit axis and the angle in `0..=PI` of the shortest arc. The identity gives x and 0.
    pub fn to_axis_angle(self) -> (Vec3, Fx) {
        let vector = if self.w < Fx::ZERO { -self.xyz() } else { self.xyz() };
        (vector.try_normalize().unwrap_or(Vec3::X), vector.length().atan2(self.w.abs()) * 2)
    }

    /// The axis times the angle, by the shortest arc.
    pub fn to_scaled_axis(self) -> Vec3 {
        let (axis, angle) = self.to_axis_angle();
        axis * angle
    }

    /// Where it takes x, y and z: the columns of its matrix. Cheaper than `*` for many vectors.
    #[inline]
    pub fn to_axes(self) -> [Vec3; 3] {
        let Self { x, y, z, w } = self;
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let sum = |a, b, c, d| rounded_dot([a, c], [b, d]);
        [
            Vec3::new(Fx::ONE - sum(y, y2, z, z2), sum(x, y2, w, z2), sum(x, z2, -w, y2)),
            Vec3::new(sum(x, y2, -w, z2), Fx::ONE - sum(x, x2, z, z2), sum(y, z2, w, x2)),
            Vec3::new(sum(x, z2, w, y2), sum(y, z2, -w, x2), Fx::ONE - sum(x, x2, y, y2)),
        ]
    }

    /// The opposite rotation.
    #[inline]
    pub fn inverse(self) -> Self {
        Self::from_parts(-self.xyz(), self.w)
    }

    /// The four-dimensional dot product.
    #[inline]
    pub fn dot(self, other: Self) -> Fx {
        rounded_dot(self.to_array(), other.to_array())
    }

    /// The angle in `0..=PI` of the shortest turn from this rotation to `other`.
    pub fn angle_between(self, other: Self) -> Fx {
        (other * self.inverse()).to_axis_angle().1
    }

    /// Brought back to unit length, after many products. Zero gives the identity.
    #[inline]
    pub fn normalize(self) -> Self {
        let Some(unit) = wide::normalize(self.to_array().map(Fx::raw)) else {
            return Self::IDENTITY;
        };
        let [x, y, z, w] = unit.map(Fx::from_raw);
        Self { x, y, z, w }
    }

    /// A cheap blend along the shortest arc, uneven in speed.
    #[inline]
    pub fn nlerp(self, to: Self, t: Fx) -> Self {
        let to = if self.dot(to) < Fx::ZERO { -to } else { to };
        Self::from_parts(self.xyz().lerp(to.xyz(), t), self.w.lerp(to.w, t)).normalize()
    }

    /// A blend along the shortest arc at constant speed, exact at both ends.
    pub fn slerp(self, to: Self, t: Fx) -> Self {
        if t == Fx::ONE {
            return to;
        }
        let (axis, angle) = (to * self.inverse()).to_axis_angle();
        Self::from_axis_angle(axis, angle * t) * self
    }
}

impl Default for Quat {
    #[inline]
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// The same turn, about z.
impl From<Rot2> for Quat {
    fn from(Rot2 { cos, sin }: Rot2) -> Self {
        // Two forms of the half angle, each taken where it does not vanish.
        let half = if cos >= Fx::ZERO {
            Vec2::new(Fx::ONE + cos, sin)
        } else {
            Vec2::new(sin, Fx::ONE - cos)
        };
        let half = if half.x < Fx::ZERO { -half } else { half }.normalize();
        Self::new(Fx::ZERO, Fx::ZERO, half.y, half.x)
    }
}

/// The other quaternion of the same rotation.
impl Neg for Quat {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self::from_parts(-self.xyz(), -self.w)
    }
}

operator!(Mul::mul, MulAssign::mul_assign, |a: Quat, b: Quat| {
    let (Quat { x, y, z, w }, b) = (a, b.to_array());
    Quat {
        x: rounded_dot([w, -z, y, x], b),
        y: rounded_dot([z, w, -x, y], b),
        z: rounded_dot([-y, x, w, z], b),
        w: rounded_dot([-x, -y, -z, w], b),
    }
});

impl Mul<Vec3> for Quat {
    type Output = Vec3;
    #[inline]
    fn mul(self, vector: Vec3) -> Vec3 {
        // v + w t + q × t, with t = 2 q × v.
        let Self { x, y, z, w } = self;
        let t = self.xyz().cross(vector + vector);
        vector
            + Vec3::new(
                rounded_dot([w, -z, y], t.to_array()),
                rounded_dot([z, w, -x], t.to_array()),
                rounded_dot([-y, x, w], t.to_array()),
            )
    }
}
