//! The exact distance from the core of a sphere or a capsule to any other core.

use super::convex::{Core, Cuboid, Triangle};
use super::elements::{Segment, between_segments};
use super::gap::{Feature, Gap};
use crate::vector::{UNIT, V3, div, mul};

/// Cores closer than this give no direction worth having, and count as crossing.
const CROSSING: i64 = 16;

/// The gap from `on_a` to a point that lies `to_b` from it.
#[inline]
fn spanning(on_a: V3, to_b: V3, crossed: impl FnOnce() -> V3) -> Gap {
    let (normal, distance) =
        to_b.split().filter(|split| split.1 > CROSSING).unwrap_or_else(|| (crossed(), 0));
    Gap { normal, distance, feature: Feature::Core(on_a) }
}

#[inline]
pub(super) fn from_point(b: &Core, offset: V3) -> Gap {
    match b {
        Core::Hull(hull) => hull.gap_from(None, offset),
        Core::Point => spanning(V3::ZERO, offset, || V3::Y),
        Core::Segment(segment) => {
            spanning(V3::ZERO, offset + segment.at(segment.nearest(-offset)), || {
                segment.axis.perpendicular()
            })
        }
        Core::Cuboid(cuboid) => point_to_cuboid(V3::ZERO, (-offset).along(&cuboid.axes), cuboid),
        Core::Triangle(triangle) if triangle.covers(-offset, 0) => {
            over_triangle(V3::ZERO, triangle, offset)
        }
        Core::Triangle(triangle) => {
            let to_edges = [0, 1, 2].map(|k| {
                let edge = triangle.edge(k);
                let centre = offset + edge.centre;
                (V3::ZERO, centre + edge.segment.at(edge.segment.nearest(-centre)))
            });
            shortest(to_edges, triangle)
        }
    }
}

pub(super) fn from_segment(a: &Segment, b: &Core, offset: V3) -> Gap {
    match b {
        Core::Hull(hull) => hull.gap_from(Some(a), offset),
        Core::Point => unreachable!("the pair is ranked"),
        Core::Segment(b) => {
            let (on_a, to_b) = between_segments(a, b, offset);
            let across = || {
                a.axis.cross(b.axis).split().map_or_else(|| a.axis.perpendicular(), |split| split.0)
            };
            spanning(on_a, to_b, across)
        }
        Core::Cuboid(cuboid) => segment_to_cuboid(a, cuboid, offset),
        Core::Triangle(triangle) => segment_to_triangle(a, triangle, offset),
    }
}

/// `local` is `on_a` in the frame of the box.
#[inline]
fn point_to_cuboid(on_a: V3, local: V3, cuboid: &Cuboid) -> Gap {
    let beyond = (local.map(i64::abs) - cuboid.half).0;
    let feature = Feature::Core(on_a);
    if beyond.iter().filter(|&&past| past > 0).count() > 1
        && let Some((direction, distance)) = (local.clamped(cuboid.half) - local).split()
    {
        return Gap { normal: direction.over(&cuboid.axes), distance, feature };
    }
    let axis = (1..3).fold(0, |best, axis| if beyond[axis] > beyond[best] { axis } else { best });
    Gap { normal: -cuboid.axes[axis].signed(local.0[axis]), distance: beyond[axis], feature }
}

fn segment_to_cuboid(a: &Segment, cuboid: &Cuboid, offset: V3) -> Gap {
    let (centre, axis) = ((-offset).along(&cuboid.axes), a.axis.along(&cuboid.axes));
    let along = nearest_along(centre, axis, a.half, cuboid.half);
    let outside = point_to_cuboid(a.at(along), centre + axis.times(along), cuboid);
    if outside.distance > CROSSING {
        return outside;
    }
    let crosses = cuboid.axes.iter().filter_map(|edge| edge.cross(a.axis).split());
    let directions = cuboid
        .axes
        .into_iter()
        .chain(crosses.filter(|split| split.1 > UNIT / 32).map(|split| split.0));
    let gaps = directions.map(|direction| {
        let normal = direction.signed(direction.wide_dot(offset));
        let distance =
            normal.dot(offset) - cuboid.reach(normal) - mul(a.half, a.axis.dot(normal).abs());
        Gap { normal, distance, ..outside }
    });
    gaps.max_by_key(|gap| gap.distance).unwrap_or(outside)
}

/// Where a segment comes nearest to a box, in the box's frame. The slope of the squared distance
/// rises along the segment, in straight pieces that end at the planes of the box.
fn nearest_along(centre: V3, axis: V3, half: i64, extents: V3) -> i64 {
    let sample = |along: i64| {
        let point = centre + axis.times(along);
        (along, axis.wide_dot(point - point.clamped(extents)) >> 2)
    };
    let (mut low, mut high) = (sample(-half), sample(half));
    if low.1 >= 0 || high.1 <= 0 {
        return if low.1 >= 0 { -half } else { half };
    }
    for k in 0..3 {
        for plane in [-extents.0[k], extents.0[k]] {
            let along = div(plane - centre.0[k], axis.0[k]);
            if low.0 < along && along < high.0 {
                let bend = sample(along);
                *(if bend.1 < 0 { &mut low } else { &mut high }) = bend;
            }
        }
    }
    low.0 + mul(high.0 - low.0, div(-low.1, high.1 - low.1))
}

/// The gap from a point to the plane of a triangle.
#[inline]
fn over_triangle(on_a: V3, triangle: &Triangle, offset: V3) -> Gap {
    let height = triangle.height_of(on_a - offset);
    Gap {
        normal: -triangle.normal.signed(height),
        distance: height.abs(),
        feature: Feature::Core(on_a),
    }
}

fn shortest(to_edges: [(V3, V3); 3], triangle: &Triangle) -> Gap {
    let (on_a, to_b) =
        to_edges.into_iter().min_by_key(|(_, to_b)| to_b.square()).unwrap_or_default();
    spanning(on_a, to_b, || -triangle.normal)
}

fn segment_to_triangle(a: &Segment, triangle: &Triangle, offset: V3) -> Gap {
    let height = triangle.height_of(-offset);
    let up = triangle.normal.signed(height);
    let slope = a.axis.dot(up);
    let (low_end, drop) = (a.at(-a.half).signed(slope), mul(a.half, slope.abs()));
    let pierces = drop > height.abs();
    if pierces {
        let through = low_end.times(div(height.abs(), drop));
        if triangle.covers(through - offset, 0) {
            return Gap {
                normal: -up,
                distance: height.abs() - drop,
                feature: Feature::Core(low_end),
            };
        }
    } else if triangle.covers(low_end - offset, 0) {
        return Gap { normal: -up, distance: height.abs() - drop, feature: Feature::Core(low_end) };
    }
    let to_edges = [0, 1, 2].map(|k| {
        let edge = triangle.edge(k);
        between_segments(a, &edge.segment, offset + edge.centre)
    });
    shortest(to_edges, triangle)
}
