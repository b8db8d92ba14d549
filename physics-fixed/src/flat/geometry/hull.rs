//! Every shape as a rounded convex hull: one corner for a circle, two for a capsule, more for a
//! polygon.

use retick::math::Vec2;

use super::Local;
use crate::broad::Aabb;
use crate::format::{BOX_BITS, LENGTH_BITS, UNIT_BITS, Units, root};

/// The most entries that one shape takes in a pool of corners.
pub const MAX_OUTLINE: usize = 8;

/// A corner, and the outward normal of the edge that runs anticlockwise from it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Corner {
    pub point: Local,
    pub normal: Local,
}

impl Corner {
    #[inline(always)]
    pub fn rotated(&self, rotation: Local) -> Self {
        Self { point: self.point.rotated(rotation), normal: self.normal.rotated(rotation) }
    }

    #[inline(always)]
    pub fn opposite(&self) -> Self {
        Self { point: -self.point, normal: -self.normal }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    General,
    /// A circle about the origin, which turning leaves as it is.
    Ball,
    /// Four corners, each the opposite of the next but one.
    Box,
    /// A one-sided segment. A third entry follows its two corners: the normal of the neighbour at
    /// the first corner in `point`, and that of the neighbour at the second in `normal`.
    Chain,
}

/// Where a shape lies in a pool of corners.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outline {
    pub first: u32,
    pub radius: i32,
    pub count: u8,
    pub form: Form,
}

impl Outline {
    pub fn entries(&self) -> std::ops::Range<usize> {
        let first = self.first as usize;
        first..first + usize::from(self.count) + usize::from(self.form == Form::Chain)
    }

    #[inline(always)]
    pub fn hull<'a>(&self, pool: &'a [Corner]) -> Hull<'a> {
        let (corners, rest) = pool[self.first as usize..].split_at(self.count.into());
        let neighbours = if self.form == Form::Chain { rest.first() } else { None };
        Hull { corners, radius: self.radius.into(), is_box: self.form == Form::Box, neighbours }
    }

    /// Adds a turned copy of the shape to `out`.
    #[inline]
    pub fn turn_into(&self, pool: &[Corner], rotation: Local, out: &mut Vec<Corner>) -> Self {
        let (first, corners) = (out.len() as u32, &pool[self.entries()]);
        if self.form == Form::Box {
            let normal = corners[0].normal.rotated(rotation);
            let one = Corner { point: corners[0].point.rotated(rotation), normal };
            let two = Corner { point: corners[1].point.rotated(rotation), normal: normal.perp() };
            out.extend_from_slice(&[one, two, one.opposite(), two.opposite()]);
        } else {
            out.extend(corners.iter().map(|corner| corner.rotated(rotation)));
        }
        Self { first, ..*self }
    }
}

/// A shape about its body's origin.
#[derive(Clone, Copy)]
pub struct Hull<'a> {
    pub corners: &'a [Corner],
    pub radius: i64,
    pub is_box: bool,
    /// See [`Form::Chain`].
    pub neighbours: Option<&'a Corner>,
}

/// A place on the surface of a hull.
#[derive(Clone, Copy)]
pub struct SurfacePoint {
    /// From a point, negative inside; or along a ray.
    pub distance: i64,
    /// Outward.
    pub normal: Local,
    /// The corner, or the one from which the edge runs.
    pub corner: usize,
    pub on_edge: bool,
}

impl<'a> Hull<'a> {
    pub fn new(corners: &'a [Corner], radius: i64) -> Self {
        Self { corners, radius, is_box: false, neighbours: None }
    }

    #[inline(always)]
    pub fn after(&self, corner: usize) -> usize {
        if corner + 1 == self.corners.len() { 0 } else { corner + 1 }
    }

    /// The mean of the corners.
    pub fn middle(&self) -> Local {
        let (sum, count) = (
            self.corners.iter().fold(Local::ZERO, |sum, corner| sum + corner.point),
            self.corners.len(),
        );
        Local::new(sum.x / count as i64, sum.y / count as i64)
    }

    /// How far the surface is from `point` at most.
    pub fn reach_from(&self, point: Local) -> i64 {
        let squares =
            self.corners.iter().map(|corner| (corner.point - point).dot(corner.point - point));
        self.radius
            + squares.max().filter(|&square| square > 0).map_or(0, |square| root(square) + 1)
    }

    /// How far it reaches from its origin along `direction`.
    #[inline]
    pub fn reach(&self, direction: Local) -> i64 {
        self.radius
            + (self.corners.iter().map(|corner| corner.point.dot(direction)).max().unwrap_or(0)
                >> UNIT_BITS)
    }

    /// How far the surface is from the middle at least.
    pub fn thickness(&self) -> i64 {
        if self.corners.len() < 3 {
            return self.radius;
        }
        let middle = self.middle();
        self.radius
            + self
                .corners
                .iter()
                .map(|corner| (corner.point - middle).along(corner.normal))
                .min()
                .unwrap_or(0)
    }

    /// The box around the hull at `position`, grown by `margin`.
    #[inline]
    pub fn aabb(&self, position: Vec2, margin: i32, units: &Units) -> Aabb<2> {
        let (mut low, mut high) = (self.corners[0].point, self.corners[0].point);
        for Corner { point, .. } in &self.corners[1..] {
            low = Local::new(low.x.min(point.x), low.y.min(point.y));
            high = Local::new(high.x.max(point.x), high.y.max(point.y));
        }
        let (x, y, pad) =
            (units.coarse(position.x), units.coarse(position.y), self.radius + i64::from(margin));
        let coarse = |length: i64| (length >> (LENGTH_BITS - BOX_BITS)) as i32;
        Aabb {
            min: [x + coarse(low.x - pad), y + coarse(low.y - pad)],
            max: [x + coarse(high.x + pad) + 1, y + coarse(high.y + pad) + 1],
        }
    }

    /// The edge that `point` is furthest outside of, and how far, from the core, in Q14.50.
    #[inline]
    pub fn facing_edge(&self, point: Local) -> (usize, i64) {
        let mut best = (0, i64::MIN);
        for (edge, corner) in self.corners.iter().enumerate() {
            let height = (point - corner.point).dot(corner.normal);
            best = if height > best.1 { (edge, height) } else { best };
        }
        best
    }

    /// The place on the surface that is nearest to `point`.
    #[inline]
    pub fn nearest(&self, point: Local) -> SurfacePoint {
        let count = self.corners.len();
        let at_corner = |corner: usize| {
            let (distance, normal) = (point - self.corners[corner].point).split();
            let normal =
                if distance == 0 && count > 1 { self.corners[corner].normal } else { normal };
            SurfacePoint { distance: distance - self.radius, normal, corner, on_edge: false }
        };
        if count == 1 {
            return at_corner(0);
        }
        let past = |edge: usize, corner: usize| {
            self.corners[edge].normal.cross(point - self.corners[corner].point)
        };
        let mut edge = self.facing_edge(point).0;
        // Edges in line with each other tie, so the point may lie beside a neighbour.
        for _ in 0..count {
            let (before, after) = (edge.checked_sub(1).unwrap_or(count - 1), self.after(edge));
            if past(edge, after) > 0 {
                if past(after, after) <= 0 {
                    return at_corner(after);
                }
                edge = after;
            } else if past(edge, edge) < 0 {
                if past(before, edge) >= 0 {
                    return at_corner(edge);
                }
                edge = before;
            } else {
                break;
            }
        }
        let Corner { point: start, normal } = self.corners[edge];
        SurfacePoint {
            distance: (point - start).along(normal) - self.radius,
            normal,
            corner: edge,
            on_edge: true,
        }
    }

    /// Where a ray from outside enters the hull, within `length`.
    pub fn ray(&self, origin: Local, direction: Local, length: i64) -> Option<SurfacePoint> {
        let edges = if self.corners.len() > 1 { 0..self.corners.len() } else { 0..0 };
        let on_edge = edges.into_iter().find_map(|edge| self.ray_at_edge(edge, origin, direction));
        let corners = if self.radius > 0 { 0..self.corners.len() } else { 0..0 };
        let on_corner = || {
            corners
                .filter_map(|corner| self.ray_at_corner(corner, origin, direction))
                .min_by_key(|hit| hit.distance)
        };
        // Rounding may put an origin that is just outside just inside.
        let hit = on_edge.or_else(on_corner).filter(|hit| (-4..=length).contains(&hit.distance))?;
        Some(SurfacePoint { distance: hit.distance.max(0), ..hit })
    }

    #[inline]
    fn ray_at_edge(&self, edge: usize, origin: Local, direction: Local) -> Option<SurfacePoint> {
        let normal = self.corners[edge].normal;
        let closing = -normal.along(direction);
        if closing <= 0 {
            return None;
        }
        let shift = normal.times(self.radius) - origin;
        let (start, end) =
            (self.corners[edge].point + shift, self.corners[self.after(edge)].point + shift);
        // Neighbouring edges share this test of a corner, so no ray slips between them.
        if direction.cross(start) < 0 || direction.cross(end) > 0 {
            return None;
        }
        let (from, to) = (start.along(direction), end.along(direction));
        let distance = (-start.dot(normal) / closing).clamp(from.min(to), from.max(to));
        Some(SurfacePoint { distance, normal, corner: edge, on_edge: true })
    }

    #[inline]
    fn ray_at_corner(
        &self,
        corner: usize,
        origin: Local,
        direction: Local,
    ) -> Option<SurfacePoint> {
        let centre = self.corners[corner].point - origin;
        let aside = centre.along(direction.perp());
        if aside.abs() > self.radius {
            return None;
        }
        let short = root(self.radius * self.radius - aside * aside);
        let normal =
            Local::new((-short << UNIT_BITS) / self.radius, (-aside << UNIT_BITS) / self.radius);
        let normal = normal.split().1.rotated(direction);
        Some(SurfacePoint {
            distance: centre.along(direction) - short,
            normal,
            corner,
            on_edge: false,
        })
    }
}
