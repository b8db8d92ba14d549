//! When a shape that moves in a straight line first meets another.

use retick::math::{Fx, Vec3};

use super::convex::{Convex, Core, Cuboid, Triangle};
use super::gap::{Feature, Gap};
use crate::vector::{METRE, V3, div, length_of, to_fx};

/// Shapes this close have met: 8 micrometres.
const TOUCH: i64 = 8;
/// Only a graze takes more than a few steps, and each of its steps quarters the gap.
const MAX_STEPS: usize = 32;

/// How far `a` moves along `direction`, up to `length`, before it touches `b`, and how they lie
/// then. `start` is their gap before it moves.
pub(crate) fn cast(
    a: &Convex,
    b: &Convex,
    offset: V3,
    start: Gap,
    direction: V3,
    length: i64,
) -> Option<(i64, Gap)> {
    // The gap is convex in the distance moved, so Newton's steps never pass the first touch.
    let (mut moved, mut gap) = (0, start);
    for _ in 0..MAX_STEPS {
        if gap.distance <= TOUCH {
            break;
        }
        let closing = gap.normal.dot(direction);
        moved += div(gap.distance, closing);
        if closing <= 0 || moved > length {
            return None;
        }
        gap = Gap::between(a, b, offset - direction.times(moved));
    }
    Some((moved, gap))
}

/// As [`cast`], from any distance, in metres. It also returns the offset at the touch.
pub(crate) fn cast_from_afar(
    a: &Convex,
    b: &Convex,
    offset: Vec3,
    direction: Vec3,
    length: Fx,
) -> Option<(Fx, Gap, V3)> {
    // Local coordinates take over where the bounding spheres could first meet.
    let reach = to_fx(a.extents().length() + b.extents().length() + METRE / 64);
    let ahead = offset.dot(direction);
    let skipped = (ahead - reach).max(Fx::ZERO);
    if skipped > length || ahead < -reach || !offset.is_within(direction * ahead, reach) {
        return None;
    }
    let (offset, length) =
        (V3::from_metres(offset - direction * skipped), (length - skipped).min(reach * 2));
    let (direction, length) = (V3::from_direction(direction), length_of(length));
    let (moved, gap) = match (&a.core, a.radius, &b.core) {
        (Core::Point, 0, Core::Triangle(triangle)) => ray_to_triangle(triangle, -offset, direction),
        (Core::Point, 0, Core::Cuboid(cuboid)) => ray_to_cuboid(cuboid, -offset, direction),
        _ => cast(a, b, offset, Gap::between(a, b, offset), direction, length),
    }?;
    (moved <= length).then(|| (skipped + to_fx(moved), gap, offset - direction.times(moved)))
}

fn struck(normal: V3) -> Gap {
    Gap { normal, distance: 0, feature: Feature::Core(V3::ZERO) }
}

/// The triangle is a little wider to a ray, so that none slips between two that share an edge.
fn ray_to_triangle(triangle: &Triangle, origin: V3, direction: V3) -> Option<(i64, Gap)> {
    let (height, rising) = (triangle.height_of(origin), triangle.normal.dot(direction));
    let moved = div(-height, rising);
    let hits = rising != 0
        && (0..8192 * METRE).contains(&moved)
        && triangle.covers(origin + direction.times(moved), TOUCH);
    hits.then(|| (moved, struck(triangle.normal.signed(rising))))
}

fn ray_to_cuboid(cuboid: &Cuboid, origin: V3, direction: V3) -> Option<(i64, Gap)> {
    let (V3(origin), V3(heading)) = (origin.along(&cuboid.axes), direction.along(&cuboid.axes));
    let (mut enter, mut leave, mut normal) = (-1, i64::MAX, direction);
    for (axis, half) in cuboid.half.0.into_iter().enumerate() {
        if heading[axis] == 0 {
            if origin[axis].abs() > half {
                return None;
            }
            continue;
        }
        let [near, far] = [-half, half]
            .map(|plane| div(plane * heading[axis].signum() - origin[axis], heading[axis]));
        if near > enter {
            (enter, normal) = (near, cuboid.axes[axis].signed(heading[axis]));
        }
        leave = leave.min(far);
    }
    (enter.max(0) <= leave).then(|| (enter.max(0), struck(normal)))
}
