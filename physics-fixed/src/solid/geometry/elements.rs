//! The segments, edges and faces that shapes are made of.

use crate::vector::{UNIT, V3, div};

/// A line through a shape's centre.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub axis: V3,
    pub half: i64,
}

impl Segment {
    #[inline]
    pub fn at(&self, along: i64) -> V3 {
        self.axis.times(along)
    }

    /// How far along it lies its point nearest to `point`.
    #[inline]
    pub(super) fn nearest(&self, point: V3) -> i64 {
        self.axis.dot(point).clamp(-self.half, self.half)
    }
}

/// The side of a box or a triangle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub centre: V3,
    pub segment: Segment,
}

/// A flat polygon. Side `k` passes through corner `k`.
pub(super) struct Face<const N: usize> {
    pub normal: V3,
    pub corners: [V3; N],
    /// Directions out of the polygon, in its plane.
    pub sides: [V3; N],
    pub count: usize,
}

/// The point of `a` that is nearest to `b`, and the way from there to `b`.
pub(super) fn between_segments(a: &Segment, b: &Segment, offset: V3) -> (V3, V3) {
    let guess = match a.axis.cross(b.axis).split() {
        Some((across, sine)) if sine > UNIT >> 14 => div(offset.cross(b.axis).dot(across), sine),
        _ => a.axis.dot(offset),
    };
    let on_b = offset + b.at(b.nearest(a.at(guess.clamp(-a.half, a.half)) - offset));
    let on_a = a.at(a.nearest(on_b));
    (on_a, on_b - on_a)
}
