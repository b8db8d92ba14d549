//! Where two shapes touch: one normal and up to four points.

use super::convex::{Convex, Core, aligned};
use super::elements::{Edge, Face, Segment, between_segments};
use super::gap::{Feature, Gap, SLACK};
use super::polytope::MAX_FACE_CORNERS;
use crate::vector::{V3, div, mul};

pub(crate) const MAX_POINTS: usize = 4;
/// The most corners that clipping one box to another, or joining two manifolds, can give.
const MAX_CORNERS: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Point {
    /// On each shape's surface, from that shape's centre.
    pub arms: [V3; 2],
    pub gap: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Manifold {
    /// From `a` toward `b`.
    pub normal: V3,
    points: [Point; MAX_POINTS],
    count: usize,
}

/// A polygon or a segment that is being clipped.
struct ClipPolygon<const N: usize> {
    corners: [V3; N],
    count: usize,
}

impl<const N: usize> ClipPolygon<N> {
    /// What `shape`, with its centre at `centre`, turns toward a face with this normal.
    #[inline]
    fn of<const FACE: usize>(shape: &Convex, centre: V3, normal: V3) -> Self {
        let mut corners = [centre; N];
        let count = if let Some(face) = shape.face_toward::<FACE>(-normal) {
            for (corner, own) in corners.iter_mut().zip(face.corners) {
                *corner = centre + own;
            }
            face.count
        } else if let Core::Segment(segment) = &shape.core {
            (corners[0], corners[1]) =
                (centre - segment.at(segment.half), centre + segment.at(segment.half));
            2
        } else {
            1
        };
        Self { corners, count }
    }

    /// Keeps what lies at most `limit` along `side`.
    #[inline]
    fn clip(&mut self, side: V3, limit: i64) {
        let mut beyond = [0; N];
        let mut any = false;
        for (past, corner) in beyond.iter_mut().zip(&self.corners[..self.count]) {
            *past = side.dot(*corner) - limit;
            any |= *past > 0;
        }
        if !any {
            return;
        }
        let (corners, count) = (self.corners, std::mem::take(&mut self.count));
        let mut from = count - 1;
        for to in 0..count {
            // A segment has one edge, not two.
            if (beyond[from] > 0) != (beyond[to] > 0) && (count > 2 || to == 1) {
                self.push(
                    corners[from]
                        + (corners[to] - corners[from])
                            .times(div(beyond[from], beyond[from] - beyond[to])),
                );
            }
            if beyond[to] <= 0 {
                self.push(corners[to]);
            }
            from = to;
        }
    }

    #[inline]
    fn push(&mut self, corner: V3) {
        if let Some(slot) = self.corners.get_mut(self.count) {
            *slot = corner;
            self.count += 1;
        }
    }
}

impl Manifold {
    /// The points of a pair that lies as `gap` says, leaving out those over `margin` further apart
    /// than that.
    #[inline]
    pub fn new(a: &Convex, b: &Convex, offset: V3, gap: &Gap, margin: i64) -> Self {
        if a.rank() > b.rank() {
            Self::ranked(b, a, -offset, &gap.flipped(), margin).flipped()
        } else {
            Self::ranked(a, b, offset, gap, margin)
        }
    }

    #[inline]
    fn ranked(a: &Convex, b: &Convex, offset: V3, gap: &Gap, margin: i64) -> Self {
        let (normal, limit) = (gap.normal, gap.distance.max(0) + margin);
        let single =
            |on_a: V3| Self::of(normal, &[point_from_a(on_a, normal, gap.distance, offset)]);
        match (gap.feature, &a.core, &b.core) {
            (Feature::Core(core), Core::Segment(segment), _) => {
                Self::along_capsule(a, segment, b, offset, gap, limit)
                    .unwrap_or_else(|| single(core + normal.times(a.radius)))
            }
            (Feature::Core(core), ..) => single(core + normal.times(a.radius)),
            (Feature::FaceOfA, ..) => Self::on_face_of_b(b, a, -offset, -normal, limit).flipped(),
            (Feature::Edges(i, j), Core::Cuboid(a), Core::Cuboid(b)) => {
                single(crossing(&a.edge_toward(i, normal), &b.edge_toward(j, -normal), offset))
            }
            (Feature::Edges(i, j), Core::Cuboid(a), Core::Triangle(b)) => {
                single(crossing(&a.edge_toward(i, normal), &b.edge(j), offset))
            }
            _ => Self::on_face_of_b(a, b, offset, normal, limit),
        }
    }

    /// The points of `a` within `limit` of the face of `b` that looks against `normal`.
    pub(super) fn on_face_of_b(a: &Convex, b: &Convex, offset: V3, normal: V3, limit: i64) -> Self {
        if matches!(a.core, Core::Hull(_)) || matches!(b.core, Core::Hull(_)) {
            return Self::clipped::<MAX_FACE_CORNERS, { 2 * MAX_FACE_CORNERS }>(
                a, b, offset, normal, limit,
            );
        }
        Self::clipped::<4, MAX_CORNERS>(a, b, offset, normal, limit)
    }

    /// The nearest points of `a` to the whole plane of the face of `b` that looks against `normal`.
    pub(super) fn on_plane_of_b(a: &Convex, b: &Convex, offset: V3, normal: V3) -> Self {
        b.face_toward::<4>(-normal).map_or_else(Self::default, |face| {
            let outline =
                ClipPolygon::<MAX_FACE_CORNERS>::of::<MAX_FACE_CORNERS>(a, -offset, face.normal);
            Self::over_plane(&outline, a.radius, offset, (face.normal, face.corners[0]), i64::MAX)
        })
    }

    /// A face has up to `FACE` corners, and what is left of one after clipping, `N`.
    fn clipped<const FACE: usize, const N: usize>(
        a: &Convex,
        b: &Convex,
        offset: V3,
        normal: V3,
        limit: i64,
    ) -> Self {
        let Some(Face { normal: up, corners, sides, count }) = b.face_toward::<FACE>(-normal)
        else {
            return Self::default();
        };
        let mut outline = ClipPolygon::<N>::of::<FACE>(a, -offset, up);
        for (side, corner) in sides.iter().zip(corners).take(count) {
            // With slack, so that the corners of two equal faces are not clipped by rounding.
            outline.clip(*side, side.dot(corner) + SLACK);
        }
        Self::over_plane(&outline, a.radius, offset, (up, corners[0]), limit)
    }

    /// The corners of a rounded `outline` that are within `limit` of the plane through `point`.
    #[inline]
    fn over_plane<const N: usize>(
        outline: &ClipPolygon<N>,
        radius: i64,
        offset: V3,
        (up, point): (V3, V3),
        limit: i64,
    ) -> Self {
        let level = up.dot(point);
        let (mut points, mut count) = ([Point::default(); N], 0);
        for &corner in &outline.corners[..outline.count] {
            let height = up.dot(corner) - level;
            if height - radius <= limit {
                let arms = [corner + offset - up.times(radius), corner - up.times(height)];
                points[count] = Point { arms, gap: height - radius };
                count += 1;
            }
        }
        Self::of(-up, &points[..count])
    }

    /// Two points for a capsule that lies on a face or beside another capsule.
    fn along_capsule(
        a: &Convex,
        segment: &Segment,
        b: &Convex,
        offset: V3,
        gap: &Gap,
        limit: i64,
    ) -> Option<Self> {
        let Core::Segment(other) = &b.core else {
            let flat = Self::on_face_of_b(a, b, offset, gap.normal, limit);
            return (aligned(flat.normal, gap.normal)
                && flat.count == 2
                && flat.gap() <= gap.distance + SLACK)
                .then_some(flat);
        };
        let (centre, reach) =
            (segment.axis.dot(offset), mul(other.half, segment.axis.dot(other.axis).abs()));
        let ends = [(centre - reach).max(-segment.half), (centre + reach).min(segment.half)];
        let parallel = aligned(segment.axis, other.axis) || aligned(segment.axis, -other.axis);
        (parallel && ends[1] - ends[0] > SLACK).then(|| {
            let points = ends.map(|along| {
                let core = segment.at(along);
                let apart = gap.normal.dot(offset + other.at(other.nearest(core - offset)) - core);
                point_from_a(
                    core + gap.normal.times(a.radius),
                    gap.normal,
                    apart - a.radius - b.radius,
                    offset,
                )
            });
            Self::of(gap.normal, &points)
        })
    }

    /// Of more than four points, keeps a deepest one and those that span the most with it.
    #[inline]
    fn of(normal: V3, all: &[Point]) -> Self {
        let mut manifold = Self { normal, ..Self::default() };
        if all.len() <= MAX_POINTS {
            all.iter().for_each(|point| manifold.push(*point));
        } else {
            manifold.choose(all);
        }
        manifold
    }

    fn choose(&mut self, all: &[Point]) {
        let best = |score: &dyn Fn(&Point) -> i128| {
            *all.iter().max_by_key(|point| score(point)).expect("there are five")
        };
        let deepest = all.iter().map(|point| point.gap).min().unwrap_or(0);
        let centre = all
            .iter()
            .fold(V3::ZERO, |sum, point| sum + point.arms[0])
            .map(|sum| sum / all.len() as i64);
        // Of those about as deep, the outermost, so that rounding does not choose.
        let first = best(&|point| {
            if point.gap <= deepest + SLACK / 2 { (point.arms[0] - centre).square() } else { -1 }
        });
        let second = best(&|point| (point.arms[0] - first.arms[0]).square());
        self.push(first);
        let Some((along, _)) = (second.arms[0] - first.arms[0]).split() else { return };
        self.push(second);
        for across in [along.cross(self.normal), self.normal.cross(along)] {
            let aside = |point: &Point| across.dot(point.arms[0] - first.arms[0]);
            let widest = best(&|point| aside(point).into());
            if aside(&widest) > SLACK {
                self.push(widest);
            }
        }
    }

    /// Takes in the points of a manifold in the same plane. Their arms on `b` no longer mean
    /// anything.
    pub(super) fn absorb(&mut self, other: &Self) {
        let (mut all, mut count) = ([Point::default(); MAX_CORNERS], 0);
        for point in self.points().iter().chain(other.points()) {
            if all[..count].iter().all(|kept| (kept.arms[0] - point.arms[0]).taxicab() > 8 * SLACK)
            {
                all[count] = *point;
                count += 1;
            }
        }
        *self = Self::of(self.normal, &all[..count]);
    }

    #[inline]
    fn push(&mut self, point: Point) {
        self.points[self.count] = point;
        self.count += 1;
    }

    #[inline]
    fn flipped(mut self) -> Self {
        self.normal = -self.normal;
        self.points[..self.count].iter_mut().for_each(|point| point.arms.swap(0, 1));
        self
    }

    /// The same points of a shape of this `radius`, held along another normal.
    pub(super) fn turned_to(mut self, normal: V3, radius: i64, offset: V3) -> Self {
        for Point { arms, gap } in &mut self.points[..self.count] {
            arms[0] = arms[0] - self.normal.times(radius) + normal.times(radius);
            *gap = normal.dot(offset + arms[1] - arms[0]);
        }
        Self { normal, ..self }
    }

    /// The same contact, seen from a moment when the pair was `distance` further apart.
    #[inline]
    pub fn ahead(mut self, distance: i64) -> Self {
        self.points.iter_mut().for_each(|point| point.gap += distance);
        self
    }

    #[inline]
    pub fn points(&self) -> &[Point] {
        &self.points[..self.count]
    }

    /// The least gap of its points.
    #[inline]
    pub fn gap(&self) -> i64 {
        self.points().iter().fold(i64::MAX / 2, |least, point| least.min(point.gap))
    }
}

#[inline]
fn point_from_a(on_a: V3, normal: V3, gap: i64, offset: V3) -> Point {
    Point { arms: [on_a, on_a + normal.times(gap) - offset], gap }
}

/// The point of edge `a` that is nearest to edge `b`.
fn crossing(a: &Edge, b: &Edge, offset: V3) -> V3 {
    a.centre + between_segments(&a.segment, &b.segment, offset + b.centre - a.centre).0
}
