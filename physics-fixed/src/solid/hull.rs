//! Convex hulls, as a game makes them and the world holds them.

use retick::math::{Fx, Vec3};
use retick::{List, State};

use super::geometry::{MAX_FACE_CORNERS, MAX_FACES, Polytope};
use crate::error::PhysicsError;
use crate::format::{MAX_REACH, Units};
use crate::vector::V3;

const MAX_CORNERS: usize = 32;

/// The least convex shape around some points. It is a component of a collider whose shape is
/// [`Shape::Mesh`](super::Shape::Mesh).
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hull {
    corners: List<Vec3, MAX_CORNERS>,
    /// For each face, a bit for each corner that lies in it.
    faces: List<u32, MAX_FACES>,
}

impl Hull {
    /// The hull of 4 to 32 points, in any order. Points inside it, and repeats, are dropped.
    ///
    /// # Errors
    /// If there are too many points, if they lie in one plane, or if a face would have over 16
    /// corners.
    pub fn new(points: &[Vec3]) -> Result<Self, PhysicsError> {
        if !(4..=MAX_CORNERS).contains(&points.len()) {
            return Err(PhysicsError::Degenerate("a hull needs 4 to 32 points"));
        }
        let scaled = at_one_size(points);
        let all = faces_of(&scaled);
        // A corner is where at least three faces meet.
        let is_corner = |at: &usize| {
            all.iter().filter(|&&face| face >> at & 1 == 1).count() >= 3
                && !scaled[..*at].contains(&scaled[*at])
        };
        let kept: Vec<usize> = (0..points.len()).filter(is_corner).collect();
        let renumbered =
            |face: &u32| kept.iter().rev().fold(0, |bits, at| bits << 1 | face >> at & 1);
        let faces: Vec<u32> =
            all.iter().map(renumbered).filter(|face| face.count_ones() >= 3).collect();
        if faces.len() < 4 {
            return Err(PhysicsError::Degenerate("a hull's points must not lie in one plane"));
        }
        let corners: Vec<Vec3> = kept.iter().map(|&at| points[at]).collect();
        match (List::from_slice(&corners), List::from_slice(&faces)) {
            (Ok(corners), Ok(list))
                if faces.iter().all(|face| face.count_ones() as usize <= MAX_FACE_CORNERS) =>
            {
                Ok(Self { corners, faces: list })
            }
            _ => Err(PhysicsError::Degenerate("a hull may have 60 faces, of 16 corners each")),
        }
    }

    /// Its corners, from its collider's origin.
    pub fn corners(&self) -> &[Vec3] {
        &self.corners
    }

    /// For each face, the places of its corners in [`Hull::corners`], anticlockwise from outside.
    /// It is for drawing.
    pub fn faces(&self) -> Vec<Vec<usize>> {
        Polytope::new(at_one_size(&self.corners), &self.faces)
            .map_or_else(Vec::new, |polytope| polytope.outlines())
    }

    /// The integer form, or an error if it is out of range.
    pub(crate) fn polytope(&self, units: &Units) -> Result<Polytope, PhysicsError> {
        let near = self.corners.iter().all(|corner| units.length(corner.length()) <= MAX_REACH);
        PhysicsError::require(near, "a hull's reach from its origin", "500 m or less")?;
        let polytope = Polytope::new(
            self.corners.iter().map(|&corner| units.lengths(corner)).collect(),
            &self.faces,
        );
        let thick =
            |polytope: &Polytope| polytope.thickness() >= i64::from(units.ranges.least_size) / 2;
        polytope.filter(thick).ok_or(PhysicsError::Degenerate("a hull must be 1 mm thick"))
    }

    /// A cheap bound on how far it reaches from its origin.
    pub(crate) fn rough_reach(&self) -> Fx {
        self.corners.iter().fold(Fx::ZERO, |reach, corner| {
            reach.max(corner.x.abs() + corner.y.abs() + corner.z.abs())
        })
    }
}

/// The points from the first, scaled by a power of two so that the furthest is about 2^24 away.
fn at_one_size(points: &[Vec3]) -> Vec<V3> {
    let from_first = || points.iter().map(|&point| point - points[0]);
    let bits =
        from_first().map(|point| point.abs().max_element().raw()).max().unwrap_or(0).max(1).ilog2();
    from_first()
        .map(|point| {
            V3(point.to_array().map(|part| ((i128::from(part.raw()) << 24) >> bits) as i64))
        })
        .collect()
}

/// For each plane that has all the points behind it, those that lie in it. With so few, every three
/// can be tried.
fn faces_of(points: &[V3]) -> Vec<u32> {
    /// A four-thousandth of the hull's size, so that rounding does not split a flat face.
    const FLAT: i64 = 1 << 12;
    let (count, mut faces) = (points.len(), Vec::<u32>::new());
    let threes = (0..count)
        .flat_map(|a| (a + 1..count).flat_map(move |b| (b + 1..count).map(move |c| [a, b, c])));
    for [a, b, c] in threes.map(|three| three.map(|at| points[at])) {
        let Some((along, _)) = (b - a).split() else { continue };
        let Some((normal, _)) = along.cross(c - a).split().filter(|across| across.1 > FLAT) else {
            continue;
        };
        let heights = points.iter().map(|&point| normal.dot(point - a));
        // All on one side, but not all in the plane.
        if heights.clone().all(|height| height <= FLAT)
            != heights.clone().all(|height| height >= -FLAT)
        {
            let face =
                heights.rev().fold(0, |bits, height| bits << 1 | u32::from(height.abs() <= FLAT));
            // Many threes find one face, some only a part of it. The largest is kept.
            if faces.iter().all(|known| face & !known != 0) {
                faces.retain(|known| known & !face != 0);
                faces.push(face);
            }
        }
    }
    faces
}
