//! Fixed-point maths: [`Fx`], its vectors, rotations and transforms.
//!
//! Every result has the same bits on every platform and in every profile, nothing panics, and
//! negating an input negates the result exactly wherever it would in real numbers.
//!
//! ```
//! use retick::fx;
//! use retick::math::{Fx, Rot2, vec2};
//!
//! let velocity = Rot2::from_angle(Fx::FRAC_PI_2) * vec2(3, 4);
//! assert_eq!(velocity, vec2(-4, 3));
//! assert_eq!(velocity.length() * fx!(0.5), fx!(2.5));
//! ```

mod exp;
mod float;
pub(crate) mod mix;
mod operators;
mod quat;
pub(crate) mod random;
mod rot2;
mod scalar;
mod text;
mod transform;
mod trig;
mod vector;
mod wide;

pub use crate::fx;
pub use quat::Quat;
pub use rot2::Rot2;
pub use scalar::Fx;
pub use text::ParseFxError;
pub use transform::{Transform2, Transform3};
pub use vector::{Vec2, Vec3, vec2, vec3};
