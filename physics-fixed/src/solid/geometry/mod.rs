//! Convex shapes in pair-local coordinates: how far apart two are, where they touch, and when they meet.
//!
//! Every function takes the `offset` from the centre of `a` to that of `b`, so no result depends on where
//! in the world the pair is.

mod axes;
mod cast;
mod convex;
mod facets;
mod manifold;
mod nearest;
mod polytope;
mod seams;

pub(crate) use crate::vector::{METRE, UNIT, V3, div, mul, to_fx};
pub(crate) use cast::{cast, cast_from_afar};
pub(crate) use convex::{Convex, Core, Cuboid, Segment, Triangle};
pub(crate) use manifold::{MAX_POINTS, Manifold};
pub(crate) use polytope::{Hull, MAX_FACE_CORNERS, MAX_FACES, Polytope};
pub(crate) use seams::{Patch, smooth, unwedge};

/// Differences under 2 mm decide nothing, so that a resting contact keeps its form from tick to tick.
const SLACK: i64 = METRE / 512;

/// What comes closest, as far as building a manifold needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Feature {
    /// This point of the core of `a`.
    Core(V3),
    FaceOfA,
    FaceOfB,
    /// An edge of each, by index.
    Edges(usize, usize),
}

/// How to choose among the axes that may separate two boxes, or a box and a triangle.
#[derive(Clone, Copy)]
struct Search {
    /// The first axis that separates them by more than this will do.
    enough: i64,
    /// How much better than a face a pair of edges must be.
    face_bias: i64,
}

/// How two shapes lie to each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    /// From `a` toward `b`.
    pub normal: V3,
    /// Negative in overlap. Between boxes and triangles it is measured along one axis, and so may fall short.
    pub distance: i64,
    /// In terms of the pair in order of rank.
    feature: Feature,
}

impl Gap {
    /// As exact as rounding allows, for casts and queries.
    #[inline]
    pub fn between(a: &Convex, b: &Convex, offset: V3) -> Self {
        Self::find(a, b, offset, Search { enough: i64::MAX, face_bias: 64 })
    }

    /// For contacts: faces win near ties, and any separating direction will do past `enough`.
    #[inline]
    pub fn up_to(a: &Convex, b: &Convex, offset: V3, enough: i64) -> Self {
        Self::find(a, b, offset, Search { enough, face_bias: SLACK })
    }

    #[inline]
    fn find(a: &Convex, b: &Convex, offset: V3, search: Search) -> Self {
        if a.rank() > b.rank() {
            Self::ranked(b, a, -offset, search).flipped()
        } else {
            Self::ranked(a, b, offset, search)
        }
    }

    #[inline]
    fn ranked(a: &Convex, b: &Convex, offset: V3, search: Search) -> Self {
        let cores = match (&a.core, &b.core) {
            (Core::Point, _) => nearest::from_point(&b.core, offset),
            (Core::Segment(segment), _) => nearest::from_segment(segment, &b.core, offset),
            (Core::Cuboid(a), Core::Cuboid(b)) => axes::cuboids(a, b, offset, search),
            (Core::Cuboid(a), Core::Triangle(b)) => axes::cuboid_and_triangle(a, b, offset, search),
            (Core::Hull(_), _) | (_, Core::Hull(_)) => facets::gap(a, b, offset, search),
            _ => unreachable!("the pair is ranked, and triangles never move"),
        };
        Self { distance: cores.distance - a.radius - b.radius, ..cores }
    }

    #[inline]
    fn flipped(self) -> Self {
        Self { normal: -self.normal, ..self }
    }
}
