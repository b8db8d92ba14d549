//! A hull against a box, a triangle or another hull, by the axis that separates them most.

use retick::List;

use super::convex::{Convex, Core};
use super::elements::{Edge, Segment, between_segments};
use super::gap::{Feature, Gap, Search};
use super::polytope::{MAX_FACES, MAX_RIDGES, Ridge};
use crate::vector::{UNIT, V3};

/// The normal of each face.
fn normals(shape: &Convex) -> List<V3, MAX_FACES> {
    let mut all = List::new();
    let mut add = |normal: V3| _ = all.push(normal);
    match &shape.core {
        Core::Hull(hull) => {
            hull.polytope.planes.iter().for_each(|plane| add(plane.normal.over(&hull.axes)))
        }
        Core::Cuboid(cuboid) => {
            cuboid.axes.into_iter().flat_map(|axis| [axis, -axis]).for_each(add)
        }
        Core::Triangle(triangle) => {
            [triangle.normal, -triangle.normal].into_iter().chain(triangle.sides).for_each(add)
        }
        Core::Point | Core::Segment(_) => {}
    }
    all
}

/// Visits each edge, with the places of its faces among the [`normals`].
fn each_ridge(shape: &Convex, mut visit: impl FnMut(Ridge)) {
    match &shape.core {
        Core::Hull(hull) => hull.polytope.ridges.iter().for_each(|&Ridge { edge, faces }| {
            let segment = Segment { axis: edge.segment.axis.over(&hull.axes), ..edge.segment };
            visit(Ridge { edge: Edge { centre: edge.centre.over(&hull.axes), segment }, faces });
        }),
        Core::Cuboid(cuboid) => (0..12).for_each(|ridge: usize| {
            let faces = [1, 2].map(|step| (ridge / 4 + step) % 3 * 2 + (ridge >> (step - 1) & 1));
            let [a, b] = faces.map(|face| cuboid.axes[face / 2].signed(-((face % 2) as i64)));
            visit(Ridge {
                edge: cuboid.edge_toward(ridge / 4, a + b),
                faces: faces.map(|face| face as u8),
            });
        }),
        Core::Triangle(triangle) => (0..6).for_each(|ridge: u8| {
            visit(Ridge {
                edge: triangle.edge(usize::from(ridge / 2)),
                faces: [ridge % 2, 2 + ridge / 2],
            })
        }),
        Core::Point | Core::Segment(_) => {}
    }
}

/// A bit for each of `normals` that points against `direction`.
#[inline]
fn sides(normals: &[V3], direction: V3) -> u64 {
    normals
        .iter()
        .rev()
        .fold(0, |bits, normal| bits << 1 | u64::from(normal.wide_dot(direction) < 0))
}

#[inline]
fn straddles(sides: u64, [first, second]: [u8; 2]) -> bool {
    (sides >> first ^ sides >> second) & 1 == 1
}

#[inline(never)]
pub(super) fn gap(a: &Convex, b: &Convex, offset: V3, Search { enough, face_bias }: Search) -> Gap {
    let (own, others) = (normals(a), normals(b));
    let along = |normal: V3, feature| Gap {
        normal,
        distance: normal.dot(offset) - a.reach(normal) - b.reach(-normal),
        feature,
    };
    // A triangle has two faces. Its sides only tell which way its edges look.
    let faces = if matches!(b.core, Core::Triangle(_)) { &others[..2] } else { &others };
    let mut best = along(-faces[0], Feature::FaceOfB);
    let candidates = faces[1..]
        .iter()
        .map(|&normal| (-normal, Feature::FaceOfB))
        .chain(own.iter().map(|&normal| (normal, Feature::FaceOfA)));
    for (normal, feature) in candidates {
        let gap = along(normal, feature);
        if gap.distance > best.distance + if feature == best.feature { 0 } else { face_bias / 4 } {
            best = gap;
        }
        if best.distance > enough {
            return best;
        }
    }
    let (mut ridges, mut bar) =
        (List::<(Ridge, u64), MAX_RIDGES>::new(), best.distance + face_bias);
    each_ridge(b, |ridge| _ = ridges.push((ridge, sides(&own, ridge.edge.segment.axis))));
    // Two edges can be what is closest only if each lies across the fold between the other's faces.
    each_ridge(a, |Ridge { edge, faces }| {
        let across = sides(&others, edge.segment.axis);
        for (other, _) in ridges
            .iter()
            .filter(|(other, back)| straddles(across, other.faces) && straddles(*back, faces))
        {
            let outward = |normals: &[V3], [first, second]: [u8; 2]| {
                normals[usize::from(first)] + normals[usize::from(second)]
            };
            let Some((normal, _)) = edge
                .segment
                .axis
                .cross(other.edge.segment.axis)
                .split()
                .filter(|cross| cross.1 > UNIT / 32)
            else {
                continue;
            };
            let (normal, between) = (
                normal.signed(normal.dot(outward(&own, faces))),
                offset + other.edge.centre - edge.centre,
            );
            if normal.dot(outward(&others, other.faces)) < 0 && normal.dot(between) > bar {
                let point =
                    edge.centre + between_segments(&edge.segment, &other.edge.segment, between).0;
                // Measured on the whole shapes, since rounding can let a wrong pair of edges
                // through.
                let gap = along(normal, Feature::Core(point));
                if gap.distance > bar {
                    (best, bar) = (gap, gap.distance);
                }
            }
        }
    });
    best
}
