//! What is particular to three dimensions: its components, shapes and geometry. [`d3`](crate::d3)
//! is its public face.

mod bodies;
mod character;
mod components;
mod dimension;
mod facet;
pub(crate) mod geometry;
mod hull;
mod joint;
pub(crate) mod level;
pub(crate) mod local;
pub(crate) mod mass;
mod meeting;
pub(crate) mod query;
mod shape;
mod wobble;

pub(crate) use bodies::centre_of;
pub use bodies::{
    apply_impulse, apply_impulse_at, body_of, placement_of, transform_of, velocity_at,
};
pub use character::{Character, Controller, ControllerOptions, Ground, Moved, OneWay};
pub(crate) use components::Part;
pub use components::{Body, Collider, Dynamics, Inertia, Scenery, Settings, Surface};
pub(crate) use dimension::Solid;
pub(crate) use facet::Facet;
pub use hull::Hull;
pub use joint::{Axle, Drive, Joint, JointKind, JointOptions, Reaction};
pub use query::{Hit, LevelIndex, Space, cast_ray_at};
pub use shape::Shape;
