//! The gap between any two shapes, by the method that suits the pair.

use super::convex::{Convex, Core};
use super::gap::{Gap, SLACK, Search};
use super::{axes, facets, nearest};
use crate::vector::V3;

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
}
