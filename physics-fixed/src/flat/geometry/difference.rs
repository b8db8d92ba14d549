//! The Minkowski difference of two hulls, which turns distances and casts into those of a point.
//!
//! The second hull overlaps the first exactly when its offset lies in the difference. Nothing
//! iterates toward an answer, so nothing can fail to converge.

use super::hull::SurfacePoint;
use super::{Corner, Hull, Local, MAX_OUTLINE};

/// How two hulls meet, seen from the first one's origin.
#[derive(Clone, Copy)]
pub struct HullHit {
    /// Between the surfaces, or along a cast.
    pub distance: i64,
    /// From the first hull to the second.
    pub normal: Local,
    /// On the first hull's surface.
    pub point: Local,
}

pub struct MinkowskiDifference<'a> {
    first: Hull<'a>,
    second: Hull<'a>,
    corners: [Corner; 2 * MAX_OUTLINE],
    /// For each corner: the two that make it, and whether the edge from it is the first hull's.
    sources: [(u8, u8, bool); 2 * MAX_OUTLINE],
    count: usize,
}

/// Orders directions anticlockwise from the positive x axis.
fn comes_before(a: Local, b: Local) -> bool {
    let lower = |normal: Local| normal.y < 0 || (normal.y == 0 && normal.x < 0);
    if lower(a) == lower(b) { a.cross(b) > 0 } else { lower(b) }
}

/// The edge whose normal comes first, and how many edges there are.
fn first_edge(hull: &Hull, sign: i64) -> (usize, usize) {
    let normal = |edge: usize| {
        Local::new(hull.corners[edge].normal.x * sign, hull.corners[edge].normal.y * sign)
    };
    let count = hull.corners.len();
    let first = (1..count)
        .fold(0, |best, edge| if comes_before(normal(edge), normal(best)) { edge } else { best });
    (first, if count > 1 { count } else { 0 })
}

impl<'a> MinkowskiDifference<'a> {
    #[inline]
    pub fn new(first: Hull<'a>, second: Hull<'a>) -> Self {
        let ((mut a, mut a_left), (mut b, mut b_left)) =
            (first_edge(&first, 1), first_edge(&second, -1));
        let count = (a_left + b_left).max(1);
        let mut made =
            Self { first, second, corners: Default::default(), sources: Default::default(), count };
        // Both hulls' edges are in order of direction, so merging them walks around the
        // difference.
        for corner in 0..count {
            let (own, other) = (first.corners[a], second.corners[b].opposite());
            let of_first = b_left == 0 || (a_left > 0 && !comes_before(other.normal, own.normal));
            let normal = if of_first { own.normal } else { other.normal };
            made.corners[corner] = Corner { point: own.point + other.point, normal };
            made.sources[corner] = (a as u8, b as u8, of_first);
            if of_first {
                (a, a_left) = (first.after(a), a_left.saturating_sub(1));
            } else {
                (b, b_left) = (second.after(b), b_left - 1);
            }
        }
        made
    }

    fn hull(&self, extra_radius: i64) -> Hull<'_> {
        Hull::new(
            &self.corners[..self.count],
            self.first.radius + self.second.radius + extra_radius,
        )
    }

    /// The distance between the two with the second at `offset`. It is negative when they overlap.
    pub fn separation(&self, offset: Local) -> HullHit {
        let touch = self.hull(0).nearest(offset);
        self.meeting(touch, offset - touch.normal.times(touch.distance))
    }

    /// Where the second, moving from `offset`, first comes within `skin` of the first. It must
    /// start further off.
    pub fn cast(&self, offset: Local, direction: Local, length: i64, skin: i64) -> Option<HullHit> {
        let touch = self.hull(skin).ray(offset, direction, length)?;
        Some(
            self.meeting(
                touch,
                offset + direction.times(touch.distance) - touch.normal.times(skin),
            ),
        )
    }

    /// `touching` is an offset at which the surfaces meet.
    fn meeting(
        &self,
        SurfacePoint { distance, normal, corner, on_edge }: SurfacePoint,
        touching: Local,
    ) -> HullHit {
        let (a, b, of_first) = self.sources[corner];
        let point = if on_edge && of_first {
            touching + self.second.corners[usize::from(b)].point - normal.times(self.second.radius)
        } else {
            self.first.corners[usize::from(a)].point + normal.times(self.first.radius)
        };
        HullHit { distance, normal, point }
    }
}

/// How far `second` moves from `offset` before it touches `first`. A circle needs no difference
/// built.
pub fn first_touch(
    first: &Hull,
    second: &Hull,
    offset: Local,
    direction: Local,
    length: i64,
) -> Option<i64> {
    let grown = |hull: &Hull, from: Local, direction: Local| {
        Hull::new(hull.corners, first.radius + second.radius)
            .ray(from, direction, length)
            .map(|hit| hit.distance)
    };
    match (first.corners, second.corners) {
        (_, [centre]) => grown(first, centre.point + offset, direction),
        ([centre], _) => grown(second, centre.point - offset, -direction),
        _ => MinkowskiDifference::new(*first, *second)
            .cast(offset, direction, length, 0)
            .map(|hit| hit.distance),
    }
}
