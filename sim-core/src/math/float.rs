//! The edge: conversions to and from floats, arrays, glam and mint, for drawing and for reading
//! devices.
#![expect(clippy::disallowed_types, reason = "these conversions are the boundary with floats")]

use super::quat::Quat;
use super::rot2::Rot2;
use super::scalar::Fx;
use super::transform::{Transform2, Transform3};
use super::vector::{Vec2, Vec3};

const RAW_PER_UNIT: f64 = (1u64 << 32) as f64;

impl Fx {
    /// The nearest `f64`, which is exact below 2²¹.
    #[inline]
    pub fn to_f64(self) -> f64 {
        self.raw() as f64 / RAW_PER_UNIT
    }

    /// The nearest `f32`.
    #[inline]
    pub fn to_f32(self) -> f32 {
        self.raw() as f32 / RAW_PER_UNIT as f32
    }

    /// The nearest value, saturating; NaN gives 0. Not for use in a tick.
    #[inline]
    pub fn from_f64(value: f64) -> Self {
        Self::from_raw((value * RAW_PER_UNIT).round() as i64).max(Self::MIN)
    }

    /// As [`from_f64`](Self::from_f64).
    #[inline]
    pub fn from_f32(value: f32) -> Self {
        Self::from_f64(value.into())
    }
}

/// `to_glam`, the matching `From`, and `from_glam`, which stays explicit because it brings floats
/// in.
macro_rules! glam_twin {
    ($ours:ty, $theirs:ty, |$out:ident| $to:expr, |$back:ident| $from:expr) => {
        impl $ours {
            /// For drawing.
            #[inline]
            pub fn to_glam(self) -> $theirs {
                let $out = self;
                $to
            }

            /// The nearest value. Not for use in a tick.
            #[inline]
            pub fn from_glam($back: $theirs) -> Self {
                $from
            }
        }

        impl From<$ours> for $theirs {
            #[inline]
            fn from(value: $ours) -> Self {
                value.to_glam()
            }
        }
    };
}

glam_twin!(Vec2, glam::Vec2, |v| v.to_array().map(Fx::to_f32).into(), |vector| {
    vector.to_array().map(Fx::from_f32).into()
});
glam_twin!(Vec3, glam::Vec3, |v| v.to_array().map(Fx::to_f32).into(), |vector| {
    vector.to_array().map(Fx::from_f32).into()
});
glam_twin!(
    Quat,
    glam::Quat,
    |q| glam::Quat::from_array(q.to_array().map(Fx::to_f32)),
    |rotation| {
        let [x, y, z, w] = rotation.to_array().map(Fx::from_f32);
        Quat::new(x, y, z, w).normalize()
    }
);
glam_twin!(Rot2, glam::Quat, |r| Quat::from(r).to_glam(), |rotation| {
    Rot2::from_direction((Quat::from_glam(rotation) * Vec3::X).truncate())
});
glam_twin!(
    Transform2,
    glam::Affine2,
    |t| {
        let x_axis = t.rotation.direction().to_glam();
        glam::Affine2::from_cols(x_axis, x_axis.perp(), t.position.to_glam())
    },
    |affine| {
        let rotation = Rot2::from_direction(Vec2::from_glam(affine.matrix2.x_axis));
        Transform2::new(Vec2::from_glam(affine.translation), rotation)
    }
);
glam_twin!(
    Transform3,
    glam::Affine3A,
    |t| glam::Affine3A::from_rotation_translation(t.rotation.to_glam(), t.position.to_glam()),
    |affine| {
        let (_, rotation, position) = affine.to_scale_rotation_translation();
        Transform3::new(Vec3::from_glam(position), Quat::from_glam(rotation))
    }
);

/// `to_floats` and `from_floats` for an engine with another glam or none, and the same through
/// `mint`.
macro_rules! array_twin {
    ($ours:ty, $theirs:ty, $len:literal, $order:literal, $mint:ident) => {
        impl $ours {
            #[doc = concat!("For drawing, as `", $order, "`.")]
            #[inline]
            pub fn to_floats(self) -> [f32; $len] {
                self.to_glam().to_array()
            }

            /// The nearest value to an array, or to what converts to one, as mint's and glam's
            /// types do. Not for use in a tick.
            #[inline]
            pub fn from_floats(floats: impl Into<[f32; $len]>) -> Self {
                Self::from_glam(<$theirs>::from_array(floats.into()))
            }
        }

        #[cfg(feature = "mint")]
        impl From<$ours> for mint::$mint<f32> {
            #[inline]
            fn from(value: $ours) -> Self {
                value.to_floats().into()
            }
        }

        #[cfg(feature = "mint")]
        impl mint::IntoMint for $ours {
            type MintType = mint::$mint<f32>;
        }
    };
}

array_twin!(Vec2, glam::Vec2, 2, "[x, y]", Vector2);
array_twin!(Vec3, glam::Vec3, 3, "[x, y, z]", Vector3);
array_twin!(Quat, glam::Quat, 4, "[x, y, z, w]", Quaternion);
array_twin!(Rot2, glam::Quat, 4, "[x, y, z, w]` of a quaternion about `z", Quaternion);
