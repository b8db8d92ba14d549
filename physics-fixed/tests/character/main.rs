//! The character controller, in 2D and in both forms of 3D.
//!
//! The seeded tests run a few seeds each. For more, name a range: `SEEDS=0..10000 cargo test --test
//! character`.
#![expect(clippy::disallowed_types, reason = "the reference is in floats")]

mod footing;
mod one_way;
mod reference;
mod riding;
mod rig;
mod solidity;
mod walking;
