//! Convex shapes in pair-local coordinates: how far apart two are, where they touch, and when they
//! meet.
//!
//! Every function takes the `offset` from the centre of `a` to that of `b`, so no result depends on
//! where in the world the pair is.

mod axes;
mod cast;
mod convex;
mod elements;
mod facets;
mod gap;
mod manifold;
mod nearest;
mod polytope;
mod seams;
mod separation;

pub(crate) use crate::vector::{METRE, UNIT, V3, div, mul, to_fx};
pub(crate) use cast::{cast, cast_from_afar};
pub(crate) use convex::{Convex, Core, Cuboid, Triangle};
pub(crate) use elements::Segment;
pub(crate) use gap::Gap;
pub(crate) use manifold::{MAX_POINTS, Manifold};
pub(crate) use polytope::{Hull, MAX_FACE_CORNERS, MAX_FACES, Polytope};
pub(crate) use seams::{Patch, smooth, unwedge};
