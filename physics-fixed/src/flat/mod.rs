//! What is particular to two dimensions: its components, shapes and geometry. [`d2`](crate::d2) is its public face.

mod bodies;
mod character;
mod components;
pub(crate) mod geometry;
mod joint;
pub(crate) mod level;
pub(crate) mod mass;
pub(crate) mod query;
mod shape;

pub(crate) use bodies::wake;
pub use bodies::{apply_impulse, apply_impulse_at, body_of, transform_of, velocity_at};
pub use character::{Controller, Moved};
pub(crate) use components::Part;
pub use components::{Body, Collider, Dynamics, Scenery, Settings};
pub use joint::{Joint, JointKind, Limits, Motor, Spring};
pub use query::{Hit, LevelIndex, Space};
pub use shape::Shape;
