//! A convex hull in integer form, and its distance from a point or a segment.

use std::sync::Arc;

use super::elements::{Edge, Face, Segment, between_segments};
use super::gap::{Feature, Gap};
use crate::vector::{UNIT, V3, div};

pub(crate) const MAX_FACES: usize = 60;
pub(crate) const MAX_FACE_CORNERS: usize = 16;
pub(super) const MAX_RIDGES: usize = 96;

#[derive(Debug)]
pub(super) struct Plane {
    pub normal: V3,
    pub height: i64,
    /// Each corner in turn, with the direction out of the face across the side that leaves it.
    outline: Vec<(u8, V3)>,
}

/// An edge, and the two faces that meet in it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ridge {
    pub edge: Edge,
    pub faces: [u8; 2],
}

#[derive(Debug)]
pub(crate) struct Polytope {
    corners: Vec<V3>,
    pub(super) planes: Vec<Plane>,
    pub(super) ridges: Vec<Ridge>,
    middle: V3,
}

/// A polytope, turned as in the world.
#[derive(Clone, Debug)]
pub(crate) struct Hull {
    pub polytope: Arc<Polytope>,
    pub axes: [V3; 3],
}

impl Plane {
    /// The face whose corners have their bits in `mask`. It walks around them, always keeping the
    /// others to the left.
    fn new(corners: &[V3], mask: u32, middle: V3) -> Option<Self> {
        let members = || (0..corners.len()).filter(|at| mask >> at & 1 == 1);
        let furthest = |score: &dyn Fn(V3) -> i128| members().max_by_key(|&at| score(corners[at]));
        let first = furthest(&|corner| (corner - middle).square())?;
        let along = (corners[furthest(&|corner| (corner - corners[first]).square())?]
            - corners[first])
            .split()?
            .0;
        let across = |corner: V3| along.cross(corner - corners[first]);
        let normal = across(corners[furthest(&|corner| across(corner).square())?]).split()?.0;
        let (normal, mut outline, mut at) =
            (normal.signed(normal.dot(corners[first] - middle)), Vec::new(), first);
        while outline.len() < MAX_FACE_CORNERS {
            let ways = members().filter_map(|to| Some((to, (corners[to] - corners[at]).split()?)));
            let (next, (way, _)) = ways.reduce(|best, other| {
                let outward = best.1.0.cross(normal).dot(other.1.0);
                if outward > UNIT >> 14 || (outward > -(UNIT >> 14) && other.1.1 > best.1.1) {
                    other
                } else {
                    best
                }
            })?;
            outline.push((at as u8, way.cross(normal)));
            at = next;
            if outline.iter().any(|&(corner, _)| usize::from(corner) == at) {
                break;
            }
        }
        let height = corners.iter().map(|corner| normal.dot(*corner)).max()?;
        (outline.len() >= 3).then_some(Self { normal, height, outline })
    }
}

impl Polytope {
    /// `faces` have a bit for each of their corners. None if they do not enclose anything.
    pub fn new(corners: Vec<V3>, faces: &[u32]) -> Option<Self> {
        let middle = corners
            .iter()
            .fold(V3::ZERO, |sum, &corner| sum + corner)
            .map(|sum| sum / corners.len().max(1) as i64);
        let (masks, planes): (Vec<u32>, Vec<Plane>) = faces
            .iter()
            .filter_map(|&mask| Some((mask, Plane::new(&corners, mask, middle)?)))
            .unzip();
        let mut ridges = Vec::new();
        for (face, plane) in planes.iter().enumerate() {
            for (side, &(from, _)) in plane.outline.iter().enumerate() {
                let to = plane.outline[(side + 1) % plane.outline.len()].0;
                let (both, ends) =
                    (1 << from | 1 << to, [from, to].map(|at| corners[usize::from(at)]));
                if let Some(other) =
                    (face + 1..masks.len()).find(|&other| masks[other] & both == both)
                {
                    let (axis, length) = (ends[1] - ends[0]).split()?;
                    let edge = Edge {
                        centre: (ends[0] + ends[1]).shrunk(1),
                        segment: Segment { axis, half: length / 2 },
                    };
                    ridges.push(Ridge { edge, faces: [face as u8, other as u8] });
                }
            }
        }
        (planes.len() >= 4 && (6..=MAX_RIDGES).contains(&ridges.len())).then_some(Self {
            corners,
            planes,
            ridges,
            middle,
        })
    }

    /// How far the surface is from the middle at least.
    pub fn thickness(&self) -> i64 {
        self.planes
            .iter()
            .map(|plane| plane.height - plane.normal.dot(self.middle))
            .min()
            .unwrap_or(0)
    }

    pub fn outlines(&self) -> Vec<Vec<usize>> {
        self.planes
            .iter()
            .map(|plane| plane.outline.iter().map(|&(corner, _)| corner.into()).collect())
            .collect()
    }

    /// The face that a point is furthest outside of, and how far.
    fn facing(&self, height_of: impl Fn(V3) -> i64) -> (&Plane, i64) {
        let heights =
            self.planes.iter().map(|plane| (plane, height_of(plane.normal) - plane.height));
        heights.max_by_key(|&(_, height)| height).expect("it has four faces")
    }

    /// The way from a point to the surface, as a direction and a length that is negative inside.
    fn way_from(&self, point: V3) -> (V3, i64) {
        let (plane, height) = self.facing(|normal| normal.dot(point));
        let over = || {
            plane
                .outline
                .iter()
                .all(|&(corner, side)| side.dot(point - self.corners[usize::from(corner)]) <= 0)
        };
        if height <= 0 || over() {
            return (-plane.normal, height);
        }
        let ways = self.ridges.iter().map(|Ridge { edge, .. }| {
            edge.centre + edge.segment.at(edge.segment.nearest(point - edge.centre)) - point
        });
        ways.min_by_key(|way| way.square())
            .and_then(V3::split)
            .filter(|way| way.1 > 16)
            .unwrap_or((-plane.normal, height))
    }

    /// Whether a segment about `centre` has a point inside.
    fn is_crossed(&self, centre: V3, segment: &Segment) -> bool {
        let (mut enter, mut leave) = (-segment.half, segment.half);
        for plane in &self.planes {
            let (room, rising) =
                (plane.height + 16 - plane.normal.dot(centre), plane.normal.dot(segment.axis));
            match rising.signum() {
                1 => leave = leave.min(div(room, rising)),
                -1 => enter = enter.max(div(room, rising)),
                _ if room < 0 => return false,
                _ => {}
            }
        }
        enter <= leave
    }

    /// The point of a segment that is nearest or deepest, from its centre, and the way from there
    /// to the surface.
    fn way_from_segment(&self, centre: V3, segment: &Segment) -> (V3, (V3, i64)) {
        let (end, nearest) = (segment.at(segment.half), |edge: &Edge| {
            between_segments(segment, &edge.segment, edge.centre - centre)
        });
        if !self.is_crossed(centre, segment) {
            let ends = [end, -end].map(|end| (end, self.way_from(centre + end)));
            let beside = self
                .ridges
                .iter()
                .map(|ridge| nearest(&ridge.edge))
                .min_by_key(|(_, way)| way.square());
            let beside = beside.and_then(|(from, way)| Some((from, way.split()?)));
            return ends.into_iter().chain(beside).min_by_key(|(_, way)| way.1).unwrap_or(ends[0]);
        }
        let (plane, height) = self.facing(|normal| normal.dot(centre) - normal.dot(end).abs());
        let mut best = (end.signed(-plane.normal.dot(end)), (-plane.normal, height));
        for Ridge { edge, faces } in &self.ridges {
            let normals = faces.map(|face| self.planes[usize::from(face)].normal);
            if (normals[0].dot(segment.axis) < 0) != (normals[1].dot(segment.axis) < 0)
                && let Some((across, _)) = edge
                    .segment
                    .axis
                    .cross(segment.axis)
                    .split()
                    .filter(|across| across.1 > UNIT / 32)
                && let out = across.signed(across.dot(normals[0] + normals[1]))
                && out.dot(centre - edge.centre) > best.1.1
            {
                best = (nearest(edge).0, (-out, out.dot(centre - edge.centre)));
            }
        }
        best
    }
}

impl Hull {
    pub fn middle(&self) -> V3 {
        self.polytope.middle.over(&self.axes)
    }

    pub fn corners(&self) -> impl Iterator<Item = V3> {
        self.polytope.corners.iter().map(|corner| corner.over(&self.axes))
    }

    #[inline]
    pub(super) fn reach(&self, direction: V3) -> i64 {
        let own = direction.along(&self.axes);
        self.polytope.corners.iter().map(|corner| corner.wide_dot(own)).max().unwrap_or(0) >> 30
    }

    pub(super) fn face_toward<const N: usize>(&self, direction: V3) -> Face<N> {
        let own = direction.along(&self.axes);
        let plane = self
            .polytope
            .planes
            .iter()
            .max_by_key(|plane| plane.normal.wide_dot(own))
            .expect("it has four faces");
        let mut face = Face {
            normal: plane.normal.over(&self.axes),
            corners: [V3::ZERO; N],
            sides: [V3::ZERO; N],
            count: plane.outline.len().min(N),
        };
        for (at, &(corner, side)) in plane.outline.iter().take(N).enumerate() {
            (face.corners[at], face.sides[at]) = (
                self.polytope.corners[usize::from(corner)].over(&self.axes),
                side.over(&self.axes),
            );
        }
        face
    }

    /// The gap from a point, or a segment through it, to this at `offset`.
    pub(super) fn gap_from(&self, segment: Option<&Segment>, offset: V3) -> Gap {
        let centre = (-offset).along(&self.axes);
        let (from, (way, distance)) = match segment {
            None => (V3::ZERO, self.polytope.way_from(centre)),
            Some(segment) => self.polytope.way_from_segment(
                centre,
                &Segment { axis: segment.axis.along(&self.axes), ..*segment },
            ),
        };
        Gap {
            normal: way.over(&self.axes),
            distance,
            feature: Feature::Core(from.over(&self.axes)),
        }
    }
}
