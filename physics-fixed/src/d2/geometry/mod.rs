//! Shapes in integer form, and what can be asked of two of them. Nothing here knows of the world.

mod chain;
mod difference;
mod hull;
mod local;
mod manifold;

pub(super) use difference::{Difference, first_touch};
pub(super) use hull::{Corner, Form, Hull, MAX_OUTLINE, Outline};
pub(super) use local::Local;
pub(super) use manifold::{Manifold, Point, collide};
