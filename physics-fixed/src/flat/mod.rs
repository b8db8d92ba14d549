//! What is particular to two dimensions: its components, shapes and geometry. [`d2`](crate::d2) is
//! its public face.

mod bodies;
mod character;
mod components;
mod dimension;
pub(crate) mod geometry;
mod joint;
mod level_tree;
pub(crate) mod mass;
mod meeting;
pub(crate) mod query;
mod shape;

pub(crate) use bodies::wake;
pub use bodies::{apply_impulse, apply_impulse_at, body_of, transform_of, velocity_at};
pub use character::{Controller, Moved};
pub(crate) use components::Part;
pub use components::{Body, Collider, Dynamics, Scenery, Settings, Surface};
pub(crate) use dimension::Flat;
pub use joint::{Axle, Drive, Joint, JointKind, JointOptions, Reaction};
pub use query::{Hit, LevelIndex, Space};
pub use shape::Shape;
