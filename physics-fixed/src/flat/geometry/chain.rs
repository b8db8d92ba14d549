//! Contacts of any two hulls. A segment of a chain must not catch a body on the joint with its
//! neighbour.

use super::manifold::{against_edge, convex, facing_edge};
use super::{Corner, Hull, Local, Manifold, Point};
use crate::format::{ONE, SLOP};

/// The sine of an angle that counts as none: a quarter of a degree.
const FLAT: i64 = ONE as i64 / 256;

/// The contact of `a` with `b` at `offset`, if they are within `margin`. Two edges have both their
/// points, however far apart the second is, so that a body cannot pivot on the first and swing the
/// second through.
#[inline]
pub fn collide(a: &Hull, b: &Hull, offset: Local, margin: i64) -> Option<Manifold> {
    match (a.neighbours, b.neighbours) {
        (None, None) => convex(a, b, offset, margin),
        (Some(neighbours), _) => with_segment(a, neighbours, b, offset, margin),
        (_, Some(neighbours)) => {
            Some(with_segment(b, neighbours, a, -offset, margin)?.flipped(offset))
        }
    }
}

/// Keeps only normals that the whole chain has here. See [`Form::Chain`](super::Form::Chain) for
/// `neighbours`.
#[inline(never)]
fn with_segment(
    segment: &Hull,
    neighbours: &Corner,
    other: &Hull,
    offset: Local,
    margin: i64,
) -> Option<Manifold> {
    let Corner { point: start, normal } = segment.corners[0];
    if (other.middle() + offset - start).dot(normal) < 0 {
        return None;
    }
    let manifold = convex(segment, other, offset, margin)?;
    let tilt = manifold.normal.along(normal.perp());
    if tilt.abs() <= FLAT && manifold.normal.dot(normal) > 0 {
        return Some(manifold);
    }
    let (neighbour, side) = if tilt > 0 { (neighbours.normal, 1) } else { (neighbours.point, -1) };
    if side * neighbour.along(normal.perp()) > FLAT {
        // An outer corner. Past the neighbour's own normal, the contact is the neighbour's.
        return (side * neighbour.along(manifold.normal.perp()) >= -FLAT).then_some(manifold);
    }
    // A flat or inner corner cannot be touched: only the face can.
    if other.corners.len() > 1 {
        against_edge(segment, 0, other, offset, false, margin)
    } else {
        None
    }
}

/// The contact of `body` with the whole line of a chain's `segment` at `offset`, if its `travel`
/// grazes into that line from the side of a flat or inner corner. [`collide`] leaves such a corner
/// to the neighbour, which cannot steer a body round several short segments in one tick.
pub fn with_line_ahead(
    body: &Hull,
    segment: &Hull,
    offset: Local,
    travel: Local,
) -> Option<Manifold> {
    let (neighbours, Corner { point: start, normal }) = (segment.neighbours?, segment.corners[0]);
    let (closing, along) = (-travel.along(normal), travel.along(normal.perp()));
    let (neighbour, side) = if along < 0 { (neighbours.normal, 1) } else { (neighbours.point, -1) };
    if closing > along.abs() || side * neighbour.along(normal.perp()) > FLAT {
        return None;
    }
    let edge = facing_edge(body, normal);
    let points = [edge, body.after(edge)].map(|corner| {
        let at = body.corners[corner].point - normal.times(body.radius);
        Point { at, separation: (at - offset - start).along(normal), id: 0 }
    });
    let line = Manifold { normal: -normal, points, count: body.corners.len().min(2) };
    let (gap, slop) = (line.separation(), i64::from(SLOP));
    (gap > -body.radius - slop && closing > gap.max(0) + slop).then_some(line)
}
