//! Shapes in integer form, and what can be asked of two of them. Nothing here knows of the world.

mod chain;
mod difference;
mod hull;
mod local;
mod manifold;

pub(crate) use chain::{collide, with_line_ahead};
pub(crate) use difference::{MinkowskiDifference, first_touch};
pub(crate) use hull::{Corner, Form, Hull, MAX_OUTLINE, Outline};
pub(crate) use local::Local;
pub(crate) use manifold::{Manifold, Point, flush, out_by_middle, stays_apart};
