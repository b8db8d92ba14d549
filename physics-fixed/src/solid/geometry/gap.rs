//! How two shapes lie to each other.

use crate::vector::{METRE, V3};

/// Differences under 2 mm decide nothing, so that a resting contact keeps its form from tick to
/// tick.
pub(super) const SLACK: i64 = METRE / 512;

/// What comes closest, as far as building a manifold needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feature {
    /// This point of the core of `a`.
    Core(V3),
    FaceOfA,
    FaceOfB,
    /// An edge of each, by index.
    Edges(usize, usize),
}

/// How to choose among the axes that may separate two boxes, or a box and a triangle.
#[derive(Clone, Copy)]
pub(super) struct Search {
    /// The first axis that separates them by more than this will do.
    pub enough: i64,
    /// How much better than a face a pair of edges must be.
    pub face_bias: i64,
}

/// How two shapes lie to each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    /// From `a` toward `b`.
    pub normal: V3,
    /// Negative in overlap. Between boxes and triangles it is measured along one axis, and so may
    /// fall short.
    pub distance: i64,
    /// In terms of the pair in order of rank.
    pub(super) feature: Feature,
}

impl Gap {
    #[inline]
    pub(super) fn flipped(self) -> Self {
        Self { normal: -self.normal, ..self }
    }
}
