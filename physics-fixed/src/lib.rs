//! Deterministic rigid-body physics for Retick, in fixed point and built for rollback.
//!
//! All of its state is in the world, so it is saved, hashed, sent and rolled back with the game's
//! own.
//!
//! The `…Def` types and `Filter` will gain fields, so write them with `..Default::default()` or on
//! a constructor.

mod broad;
mod character;
mod colour;
pub mod d2;
pub mod d3;
#[cfg(test)]
mod dice;
mod error;
mod events;
pub mod fighting;
mod filter;
mod flat;
mod format;
mod islands;
mod joint;
mod lanes;
mod material;
mod merge;
mod moving_index;
mod pair_table;
mod pipeline;
mod rules;
mod rules1;
mod solid;
mod solver;
mod vector;

pub use error::{MeshError, PhysicsError};
pub use events::{ContactEvent, ContactPhase};
pub use joint::{DriveOf, Flex, JointBreak, JointOptionsOf, Limits, Motor, ReactionOf, Spring};
pub use lanes::Backend;
pub use material::{BodyKind, Group, Layers, Locks, Material, SurfaceOf};
