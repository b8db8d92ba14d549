//! The contact points of two hulls.

use std::hint::select_unpredictable;

use super::{Corner, Hull, Local};
use crate::format::{SLOP, UNIT_BITS, round_shift};

/// Differences smaller than this do not change which feature is chosen, so that contacts keep their
/// ids.
const TOLERANCE: i64 = SLOP as i64 / 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    /// On the first hull's surface, from its origin.
    pub at: Local,
    pub separation: i64,
    /// A corner of the first hull in the high byte, and one of the second in the low.
    pub id: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct Manifold {
    /// From the first hull to the second.
    pub normal: Local,
    pub points: [Point; 2],
    pub count: usize,
}

impl Manifold {
    #[inline(always)]
    pub(super) fn single(normal: Local, at: Local, separation: i64, margin: i64) -> Option<Self> {
        (separation <= margin).then_some(Self {
            normal,
            points: [Point { at, separation, id: 0 }; 2],
            count: 1,
        })
    }

    /// The least separation. A lone point is in both places of `points`.
    #[inline(always)]
    pub fn separation(&self) -> i64 {
        self.points[0].separation.min(self.points[1].separation)
    }

    /// From the second hull's view, where the first hull's origin is at `offset`.
    #[inline(always)]
    pub(super) fn flipped(self, offset: Local) -> Self {
        let flip = |point: Point| Point {
            at: point.at + self.normal.times(point.separation) + offset,
            separation: point.separation,
            id: point.id.swap_bytes(),
        };
        Self {
            normal: -self.normal,
            points: [flip(self.points[1]), flip(self.points[0])],
            count: self.count,
        }
    }
}

#[inline(always)]
pub(super) fn convex(a: &Hull, b: &Hull, offset: Local, margin: i64) -> Option<Manifold> {
    match (a.corners, b.corners) {
        ([first], [second]) => {
            circles(first.point, a.radius, second.point + offset, b.radius, margin)
        }
        (_, [centre]) => with_circle(a, centre.point + offset, b.radius, margin),
        ([centre], _) => {
            Some(with_circle(b, centre.point - offset, a.radius, margin)?.flipped(offset))
        }
        _ => polygons(a, b, offset, margin),
    }
}

#[inline(always)]
fn circles(a: Local, a_radius: i64, b: Local, b_radius: i64, margin: i64) -> Option<Manifold> {
    if !(b - a).is_within(a_radius + b_radius + margin) {
        return None;
    }
    let (distance, normal) = (b - a).split();
    Manifold::single(normal, a + normal.times(a_radius), distance - a_radius - b_radius, margin)
}

#[inline(always)]
fn with_circle(hull: &Hull, centre: Local, radius: i64, margin: i64) -> Option<Manifold> {
    if hull.facing_edge(centre).1 >> UNIT_BITS > hull.radius + radius + margin {
        return None;
    }
    let touch = hull.nearest(centre);
    Manifold::single(
        touch.normal,
        centre - touch.normal.times(touch.distance),
        touch.distance - radius,
        margin,
    )
}

/// The edge of `a` that `b` is furthest outside of, and how far, between their cores.
#[inline(always)]
fn separating_edge(a: &Hull, b: &Hull, offset: Local) -> (usize, i64) {
    let best = match (a.is_box & b.is_box, a.corners, b.corners) {
        (true, [a0, a1, ..], [b0, b1, ..]) => {
            higher(box_axis(0, a0, [b0, b1], offset), box_axis(1, a1, [b0, b1], offset))
        }
        // With the count known, the inner loop is straight code.
        (_, edges, [b0, b1]) => highest_edge(edges, [b0, b1], offset),
        (_, edges, [b0, b1, b2]) => highest_edge(edges, [b0, b1, b2], offset),
        (_, edges, [b0, b1, b2, b3]) => highest_edge(edges, [b0, b1, b2, b3], offset),
        (_, edges, corners) => highest_edge(edges, corners, offset),
    };
    (best.0, round_shift(best.1, UNIT_BITS))
}

#[inline(always)]
fn higher(best: (usize, i64), next: (usize, i64)) -> (usize, i64) {
    select_unpredictable(next.1 > best.1, next, best)
}

#[inline(always)]
fn highest_edge<'a>(
    edges: &[Corner],
    corners: impl IntoIterator<Item = &'a Corner> + Copy,
    offset: Local,
) -> (usize, i64) {
    let height = |(edge, Corner { point, normal }): (usize, &Corner)| {
        let heights = corners.into_iter().map(|corner| corner.point.dot(*normal));
        (edge, heights.fold(i64::MAX, i64::min) + (offset - *point).dot(*normal))
    };
    edges.iter().enumerate().map(height).fold((0, i64::MIN), higher)
}

/// Between two boxes, `edge` and the one opposite are tested at once, against two corners of the
/// other.
#[inline(always)]
fn box_axis(edge: usize, own: &Corner, other: [&Corner; 2], offset: Local) -> (usize, i64) {
    let (normal, ahead) = (own.normal, offset.dot(own.normal));
    let both = own.point.dot(normal)
        + other[0].point.dot(normal).abs().max(other[1].point.dot(normal).abs());
    (edge + 2 * usize::from(ahead < 0), ahead.abs() - both)
}

#[inline(never)]
fn polygons(a: &Hull, b: &Hull, offset: Local, margin: i64) -> Option<Manifold> {
    let reach = a.radius + b.radius + margin;
    let (a_edge, a_height) = separating_edge(a, b, offset);
    if a_height > reach {
        return None;
    }
    let (b_edge, b_height) = separating_edge(b, a, -offset);
    if b_height > reach {
        return None;
    }
    let height = a_height.max(b_height);
    // Sharp corners that close on each other are seen only once their edges overlap. Between thin
    // shapes that is too late, as the tip of one has passed the other's by then.
    let try_corners = if reach > margin {
        height > -TOLERANCE
    } else {
        height > TOLERANCE && is_thin(a) && is_thin(b)
    };
    // The first hull wins near ties, so that the reference edge does not flip from tick to tick.
    if b_height > a_height + TOLERANCE {
        Some(against_edge(b, b_edge, a, -offset, try_corners, margin)?.flipped(offset))
    } else {
        against_edge(a, a_edge, b, offset, try_corners, margin)
    }
}

/// Whether the two are apart along an axis by more than `a` closes along it as it moves by `travel`.
/// It errs toward no.
#[inline]
pub fn stays_apart(a: &Hull, b: &Hull, offset: Local, travel: Local) -> bool {
    let clears = |own: &Hull, other: &Hull, offset: Local, travel: Local| {
        own.corners.len() > 1 && {
            let (edge, height) = separating_edge(own, other, offset);
            height - a.radius - b.radius > travel.along(own.corners[edge].normal).max(0)
        }
    };
    match (a.corners, b.corners) {
        ([first], [second]) => (second.point + offset - first.point).dot(travel) <= 0,
        _ => clears(a, b, offset, travel) || clears(b, a, -offset, -travel),
    }
}

/// Whether it is a polygon with an edge within 5 mm of its middle.
#[inline(always)]
fn is_thin(hull: &Hull) -> bool {
    let is_near = |middle: Local, corner: &Corner| {
        (corner.point - middle).along(corner.normal) < i64::from(SLOP)
    };
    match hull.corners {
        [first, second, ..] if hull.is_box => {
            is_near(Local::ZERO, first) || is_near(Local::ZERO, second)
        }
        [_, _, _, ..] => {
            let middle = hull.middle();
            hull.corners.iter().any(|corner| is_near(middle, corner))
        }
        _ => false,
    }
}

/// Clips the edge of `b` that most faces `edge` of `a` to it. With `try_corners`, two
/// corners may meet.
#[inline(always)]
pub(super) fn against_edge(
    a: &Hull,
    edge: usize,
    b: &Hull,
    offset: Local,
    try_corners: bool,
    margin: i64,
) -> Option<Manifold> {
    let Corner { point: start, normal } = a.corners[edge];
    let facing = facing_edge(b, normal);
    let (a_ends, b_ends) = ([edge, a.after(edge)], [facing, b.after(facing)]);
    let own = [start, a.corners[a_ends[1]].point];
    let other = [b.corners[b_ends[0]].point + offset, b.corners[b_ends[1]].point + offset];
    let tangent = normal.perp();
    if try_corners
        && let Some((own, other)) =
            nearest_corners(own, tangent, other, b.corners[facing].normal.perp())
    {
        return circles(own, a.radius, other, b.radius, margin);
    }

    // The other edge runs backward along this one.
    let length = (own[1] - start).along(tangent);
    let (high, low) = ((other[0] - start).along(tangent), (other[1] - start).along(tangent));
    if high < -TOLERANCE || low > length + TOLERANCE {
        return None;
    }
    let (high_height, low_height) =
        ((other[0] - start).along(normal), (other[1] - start).along(normal));
    let point = |along: i64, height: i64, ids: [usize; 2]| {
        let clipped = along.max(0).min(length);
        let height = if clipped == along || high <= low {
            height
        } else {
            height
                + (high_height - low_height) * (clipped.max(low).min(high) - along) / (high - low)
        };
        let along_edge = if a.radius == 0 {
            tangent.times(clipped)
        } else {
            Local::new(a.radius, clipped).rotated(normal)
        };
        let at = start + along_edge;
        Point { at, separation: height - a.radius - b.radius, id: (ids[0] << 8 | ids[1]) as u16 }
    };
    let first = point(low, low_height, [a_ends[0], b_ends[1]]);
    let second = point(high, high_height, [a_ends[1], b_ends[0]]);
    (first.separation.min(second.separation) <= margin).then_some(Manifold {
        normal,
        points: [first, second],
        count: 2,
    })
}

/// Two points in place of a contact of rounded corners whose `normal` is within 4 degrees of an
/// edge's. On one point, a capsule that lies on another with its end just past the other's would
/// slide off.
#[inline(never)]
pub fn flush(a: &Hull, b: &Hull, offset: Local, normal: Local, margin: i64) -> Option<Manifold> {
    let edge = facing_edge(a, -normal);
    let nearly = a.corners[edge].normal.cross(normal).abs() < (1 << (2 * UNIT_BITS)) / 14;
    nearly.then(|| against_edge(a, edge, b, offset, false, margin))?
}

/// For an `a` that pierces `b`, the contact that pushes it out on the side where its middle is, if
/// the shortest way out, `normal`, is through `b`. Its middle is never let through, so it would hang.
#[inline(never)]
pub fn out_by_middle(a: &Hull, b: &Hull, offset: Local, normal: Local) -> Option<Manifold> {
    if a.corners.len().min(b.corners.len()) < 2 {
        return None;
    }
    let middle = a.middle() - offset;
    let (edge, height) = b.facing_edge(middle);
    let Corner { point: start, normal: outward } = b.corners[edge];
    let length = (b.corners[b.after(edge)].point - start).along(outward.perp());
    let is_over_edge = height > 0 && (0..=length).contains(&(middle - start).along(outward.perp()));
    if !is_over_edge || normal.dot(outward) <= 0 {
        return None;
    }
    Some(against_edge(b, edge, a, -offset, false, 0)?.flipped(offset))
}

/// The edge whose normal is most opposed to `normal`.
#[inline(always)]
pub(super) fn facing_edge(hull: &Hull, normal: Local) -> usize {
    if let (true, [first, second, ..]) = (hull.is_box, hull.corners) {
        let (first, second) = (first.normal.dot(normal), second.normal.dot(normal));
        let (edge, agreement) = if first.abs() >= second.abs() { (0, first) } else { (1, second) };
        return edge + 2 * usize::from(agreement > 0);
    }
    (0..hull.corners.len()).min_by_key(|&edge| hull.corners[edge].normal.dot(normal)).unwrap_or(0)
}

/// An end of each edge, if the two are clearly the nearest points of those edges.
fn nearest_corners(
    own: [Local; 2],
    tangent: Local,
    other: [Local; 2],
    other_tangent: Local,
) -> Option<(Local, Local)> {
    let ends = |ends: [Local; 2], tangent: Local| [(ends[0], -tangent), (ends[1], tangent)];
    for (own, own_outward) in ends(own, tangent) {
        for (other, other_outward) in ends(other, other_tangent) {
            let beyond = [(other - own).along(own_outward), (own - other).along(other_outward)];
            if beyond[0] > TOLERANCE && beyond[1] > -TOLERANCE {
                return Some((own, other));
            }
        }
    }
    None
}
