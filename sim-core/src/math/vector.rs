//! `Vec2` and `Vec3`. Sums of products are formed exactly and rounded once.

use std::iter::Sum;
use std::ops::{
    Add, AddAssign, Div, DivAssign, Index, IndexMut, Mul, MulAssign, Neg, Sub, SubAssign,
};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::operators::operator;
use super::scalar::Fx;
use super::wide;

/// Everything that does not depend on the number of dimensions.
macro_rules! vector {
    ($(#[$doc:meta])* $name:ident, $short:ident, $size:literal, $($axis:ident $index:literal),+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[repr(C)]
        pub struct $name {$(
            #[doc = concat!("The part along ", stringify!($axis), ".")]
            pub $axis: Fx,
        )+}

        #[doc = concat!("A [`", stringify!($name), "`] from integers or [`Fx`] values.")]
        #[inline]
        pub fn $short($($axis: impl Into<Fx>),+) -> $name {
            $name { $($axis: $axis.into()),+ }
        }

        impl $name {
            /// All zeros.
            pub const ZERO: Self = Self::splat(Fx::ZERO);
            /// All ones.
            pub const ONE: Self = Self::splat(Fx::ONE);

            /// From its parts.
            #[inline]
            pub const fn new($($axis: Fx),+) -> Self {
                Self { $($axis),+ }
            }

            /// With every part the same.
            #[inline]
            pub const fn splat(value: Fx) -> Self {
                Self { $($axis: value),+ }
            }

            /// The parts in order.
            #[inline]
            pub const fn to_array(self) -> [Fx; $size] {
                [$(self.$axis),+]
            }

            #[inline]
            pub(super) const fn raw(self) -> [i64; $size] {
                [$(self.$axis.raw()),+]
            }

            /// Applies a function to each part.
            #[inline]
            pub fn map(self, mut f: impl FnMut(Fx) -> Fx) -> Self {
                Self { $($axis: f(self.$axis)),+ }
            }

            #[inline]
            fn zip(self, other: Self, f: impl Fn(Fx, Fx) -> Fx) -> Self {
                Self { $($axis: f(self.$axis, other.$axis)),+ }
            }

            /// The dot product.
            #[inline]
            pub fn dot(self, other: Self) -> Fx {
                Fx::from_product(wide::dot(self.raw(), other.raw()))
            }

            /// The exact length, rounded down. The square never overflows or underflows on the way.
            #[inline]
            pub fn length(self) -> Fx {
                Fx::from_raw(wide::length(self.raw()))
            }

            /// The squared length, which saturates from a length of 46,341.
            #[inline]
            pub fn length_squared(self) -> Fx {
                self.dot(self)
            }

            /// The length of the difference.
            #[inline]
            pub fn distance(self, other: Self) -> Fx {
                (self - other).length()
            }

            /// The squared length of the difference.
            #[inline]
            pub fn distance_squared(self, other: Self) -> Fx {
                (self - other).length_squared()
            }

            /// Whether `other` is no further than `radius` away: exact at any range, with no root
            /// taken.
            #[inline]
            pub fn is_within(self, other: Self, radius: Fx) -> bool {
                let square = |gap: u64| u128::from(gap) * u128::from(gap);
                let gap = 0u128 $(.saturating_add(square(self.$axis.raw().abs_diff(other.$axis.raw()))))+;
                radius >= Fx::ZERO && gap <= square(radius.raw() as u64)
            }

            /// The unit vector in this direction, each part within 0.51 epsilons. Zero gives zero.
            #[inline]
            pub fn normalize(self) -> Self {
                self.try_normalize().unwrap_or(Self::ZERO)
            }

            /// [`normalize`](Self::normalize), or `None` for zero.
            #[inline]
            pub fn try_normalize(self) -> Option<Self> {
                wide::normalize(self.raw()).map(|raw| Self { $($axis: Fx::from_raw(raw[$index])),+ })
            }

            /// Shortened, if need be, so that its [`length`](Self::length) is at most `max`.
            #[inline]
            pub fn clamp_length(self, max: Fx) -> Self {
                let max = max.max(Fx::ZERO);
                if self.is_within(Self::ZERO, max) {
                    return self;
                }
                let (along, length) = match self.length() {
                    length if length < Fx::MAX => (self, length),
                    _ => (self / 2, (self / 2).length()),
                };
                let scaled = |length| along.map(|part| part.mul_div(max, length));
                // Rounded down, the length can leave the result a hair too long.
                let clamped = scaled(length);
                if clamped.length() <= max { clamped } else { scaled(length + Fx::EPSILON) }
            }

            /// Moves toward `target` by at most `max_step`, and never past it.
            #[inline]
            pub fn move_towards(self, target: Self, max_step: Fx) -> Self {
                self + (target - self).clamp_length(max_step)
            }

            /// Exactly `self` at `t = 0` and exactly `to` at `t = 1`.
            #[inline]
            pub fn lerp(self, to: Self, t: Fx) -> Self {
                self.zip(to, |from, to| from.lerp(to, t))
            }

            /// Bounced off a surface with this unit normal.
            #[inline]
            pub fn reflect(self, normal: Self) -> Self {
                self - normal * (self.dot(normal) * 2)
            }

            /// The magnitude of each part.
            #[inline]
            pub fn abs(self) -> Self {
                self.map(Fx::abs)
            }

            /// The lesser of each pair of parts.
            #[inline]
            pub fn min(self, other: Self) -> Self {
                self.zip(other, Fx::min)
            }

            /// The greater of each pair of parts.
            #[inline]
            pub fn max(self, other: Self) -> Self {
                self.zip(other, Fx::max)
            }

            /// Each part held between its bounds.
            #[inline]
            pub fn clamp(self, min: Self, max: Self) -> Self {
                self.max(min).min(max)
            }

            /// The least part.
            #[inline]
            pub fn min_element(self) -> Fx {
                Fx::MAX $(.min(self.$axis))+
            }

            /// The greatest part.
            #[inline]
            pub fn max_element(self) -> Fx {
                Fx::MIN $(.max(self.$axis))+
            }
        }

        operator!(Add::add, AddAssign::add_assign, |a: $name, b: $name| a.zip(b, Add::add));
        operator!(Sub::sub, SubAssign::sub_assign, |a: $name, b: $name| a.zip(b, Sub::sub));
        operator!(Mul::mul, MulAssign::mul_assign, |a: $name, b: $name| a.zip(b, Mul::mul));
        operator!(Mul::mul, MulAssign::mul_assign, |a: $name, b: Fx| a.map(|part| part * b));
        operator!(Mul::mul, MulAssign::mul_assign, |a: $name, b: i32| a.map(|part| part * b));
        operator!(Div::div, DivAssign::div_assign, |a: $name, b: Fx| a.map(|part| part / b));
        operator!(Div::div, DivAssign::div_assign, |a: $name, b: i32| a.map(|part| part / b));

        impl Mul<$name> for Fx {
            type Output = $name;
            #[inline]
            fn mul(self, vector: $name) -> $name {
                vector * self
            }
        }

        impl Neg for $name {
            type Output = Self;
            #[inline]
            fn neg(self) -> Self {
                self.map(Neg::neg)
            }
        }

        /// Saturates once, at the end, so the order of the terms does not matter.
        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
                let sums = terms.fold([0; $size], |sums, term| [$(sums[$index] + i128::from(term.$axis.raw())),+]);
                Self { $($axis: Fx::saturate(sums[$index])),+ }
            }
        }

        impl From<[Fx; $size]> for $name {
            #[inline]
            fn from([$($axis),+]: [Fx; $size]) -> Self {
                Self { $($axis),+ }
            }
        }

        /// Panics past the last axis, as an array does.
        impl Index<usize> for $name {
            type Output = Fx;
            #[inline]
            fn index(&self, axis: usize) -> &Fx {
                &bytemuck::cast_ref::<Self, [Fx; $size]>(self)[axis]
            }
        }

        impl IndexMut<usize> for $name {
            #[inline]
            fn index_mut(&mut self, axis: usize) -> &mut Fx {
                &mut bytemuck::cast_mut::<Self, [Fx; $size]>(self)[axis]
            }
        }
    };
}

vector!(
    /// A point or direction in the plane.
    Vec2, vec2, 2, x 0, y 1
);
vector!(
    /// A point or direction in right-handed space.
    Vec3, vec3, 3, x 0, y 1, z 2
);

/// `a * b - c * d`, rounded once. The difference of two products always fits in 128 bits.
#[inline]
fn determinant(a: Fx, b: Fx, c: Fx, d: Fx) -> Fx {
    Fx::from_product(wide::product(a.raw(), b.raw()) - wide::product(c.raw(), d.raw()))
}

impl Vec2 {
    /// The unit vector along x.
    pub const X: Self = Self::new(Fx::ONE, Fx::ZERO);
    /// The unit vector along y.
    pub const Y: Self = Self::new(Fx::ZERO, Fx::ONE);

    /// The unit vector at an angle in radians, anticlockwise from x.
    #[inline]
    pub fn from_angle(angle: Fx) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self::new(cos, sin)
    }

    /// The angle from x, in `-PI..=PI`. Zero gives 0.
    #[inline]
    pub fn angle(self) -> Fx {
        self.y.atan2(self.x)
    }

    /// Turned a quarter anticlockwise.
    #[inline]
    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The z of the cross product: positive when `other` is anticlockwise from `self`.
    #[inline]
    pub fn cross(self, other: Self) -> Fx {
        determinant(self.x, other.y, self.y, other.x)
    }

    /// With a z added.
    #[inline]
    pub const fn extend(self, z: Fx) -> Vec3 {
        Vec3::new(self.x, self.y, z)
    }
}

impl Vec3 {
    /// The unit vector along x.
    pub const X: Self = Vec2::X.extend(Fx::ZERO);
    /// The unit vector along y.
    pub const Y: Self = Vec2::Y.extend(Fx::ZERO);
    /// The unit vector along z.
    pub const Z: Self = Vec2::ZERO.extend(Fx::ONE);

    /// The cross product.
    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            determinant(self.y, other.z, self.z, other.y),
            determinant(self.z, other.x, self.x, other.z),
            determinant(self.x, other.y, self.y, other.x),
        )
    }

    /// Some unit vector at right angles to this one. Zero gives zero.
    #[inline]
    pub fn any_perpendicular(self) -> Self {
        let Self { x, y, z } = self;
        if x.abs() > z.abs() { Self::new(-y, x, Fx::ZERO) } else { Self::new(Fx::ZERO, -z, y) }
            .normalize()
    }

    /// Without its z.
    #[inline]
    pub const fn truncate(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }
}
