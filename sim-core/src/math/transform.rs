//! Rigid transforms: a rotation, then a translation.

use std::ops::{Mul, MulAssign};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::operators::operator;
use super::quat::Quat;
use super::rot2::Rot2;
use super::scalar::Fx;
use super::vector::{Vec2, Vec3};

macro_rules! transform {
    ($(#[$doc:meta])* $name:ident, $vector:ident, $rotation:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[repr(C)]
        pub struct $name {
            /// Where the local origin is.
            pub position: $vector,
            /// How the local axes are turned.
            pub rotation: $rotation,
        }

        impl $name {
            /// At the origin, unturned.
            pub const IDENTITY: Self = Self::from_position($vector::ZERO);

            /// From its parts.
            #[inline]
            pub const fn new(position: $vector, rotation: $rotation) -> Self {
                Self { position, rotation }
            }

            /// At a position, unturned.
            #[inline]
            pub const fn from_position(position: $vector) -> Self {
                Self::new(position, $rotation::IDENTITY)
            }

            /// A local point in the outer frame.
            #[inline]
            pub fn transform_point(self, point: $vector) -> $vector {
                self.rotation * point + self.position
            }

            /// An outer point in the local frame.
            #[inline]
            pub fn inverse_transform_point(self, point: $vector) -> $vector {
                self.rotation.inverse() * (point - self.position)
            }

            /// The transform that undoes this one.
            #[inline]
            pub fn inverse(self) -> Self {
                Self::new(self.inverse_transform_point($vector::ZERO), self.rotation.inverse())
            }

            /// A blend along a straight line and the shortest arc, exact at both ends.
            pub fn lerp(self, to: Self, t: Fx) -> Self {
                Self::new(self.position.lerp(to.position, t), self.rotation.slerp(to.rotation, t))
            }
        }

        operator!(Mul::mul, MulAssign::mul_assign, |outer: $name, inner: $name| {
            $name::new(outer.transform_point(inner.position), outer.rotation * inner.rotation)
        });

        impl Mul<$vector> for $name {
            type Output = $vector;
            #[inline]
            fn mul(self, point: $vector) -> $vector {
                self.transform_point(point)
            }
        }
    };
}

transform!(
    /// A position and rotation in the plane. `a * b` applies `b` first.
    Transform2, Vec2, Rot2
);
transform!(
    /// A position and rotation in space. `a * b` applies `b` first.
    Transform3, Vec3, Quat
);

/// The same placement in the plane z = 0.
impl From<Transform2> for Transform3 {
    fn from(flat: Transform2) -> Self {
        Self::new(flat.position.extend(Fx::ZERO), flat.rotation.into())
    }
}
