//! What is particular to three dimensions: its components, shapes and geometry. [`d3`](crate::d3) is its public face.

mod bodies;
mod character;
mod components;
mod facet;
pub(crate) mod geometry;
pub(crate) mod level;
pub(crate) mod local;
pub(crate) mod query;
mod shape;

pub use bodies::{apply_impulse, apply_impulse_at, transform_of, velocity_at};
pub use character::{Character, Controller, ControllerOptions, Ground, Moved, OneWay};
pub use components::{Body, Collider, Dynamics, Scenery, Settings};
pub(crate) use facet::Facet;
pub use query::{Hit, LevelIndex, Space, cast_ray_at};
pub use shape::Shape;
