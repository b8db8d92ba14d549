//! The shapes of colliders, and their checked conversion to integer form.

use retick::math::{Fx, Transform2, Vec2};
use retick::{List, State};

use super::geometry::{Corner, Form, Local, MAX_OUTLINE, Outline};
use crate::error::PhysicsError;
use crate::format::{MAX_REACH, Units};

/// The shape of a collider, about its body's origin.
///
/// No radius, half-size or edge may be under 0.5 mm, and no part further than 500 m from the
/// origin.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// A disc.
    Circle {
        /// Its radius.
        radius: Fx,
        /// Its centre.
        centre: Vec2,
    },
    /// A rectangle about the origin.
    Rectangle {
        /// Half its width and half its height.
        half_size: Vec2,
    },
    /// All that is within `radius` of a segment.
    Capsule {
        /// Its radius.
        radius: Fx,
        /// The ends of the segment.
        ends: [Vec2; 2],
    },
    /// A line with no thickness and no mass, solid from both sides.
    Segment {
        /// Its ends.
        ends: [Vec2; 2],
    },
    /// One link of a [chain](crate::d2::add_chain), solid only from the left of its direction.
    ChainSegment {
        /// The point before it, its two ends, and the point after it.
        points: [Vec2; 4],
    },
    /// A convex polygon.
    Polygon {
        /// Rounds the polygon by growing it this much. It may be 0.
        radius: Fx,
        /// Three to eight corners, in order either way round.
        points: List<Vec2, 8>,
    },
}

impl Default for Shape {
    fn default() -> Self {
        Self::circle(Fx::HALF)
    }
}

impl Shape {
    /// A disc about the origin.
    pub const fn circle(radius: Fx) -> Self {
        Self::Circle { radius, centre: Vec2::ZERO }
    }

    /// A rectangle about the origin.
    pub const fn rectangle(half_width: Fx, half_height: Fx) -> Self {
        Self::Rectangle { half_size: Vec2::new(half_width, half_height) }
    }

    /// An upright capsule about the origin, `2 * (half_segment + radius)` tall.
    pub const fn capsule(half_segment: Fx, radius: Fx) -> Self {
        let ends =
            [Vec2::new(Fx::ZERO, half_segment.saturating_neg()), Vec2::new(Fx::ZERO, half_segment)];
        Self::Capsule { radius, ends }
    }

    /// A line with no thickness.
    pub const fn segment(from: Vec2, to: Vec2) -> Self {
        Self::Segment { ends: [from, to] }
    }

    /// A polygon of at most eight corners. That it is convex is checked where it is used.
    ///
    /// # Errors
    /// If there are more than eight points.
    pub fn polygon(points: &[Vec2]) -> Result<Self, PhysicsError> {
        let points =
            List::from_slice(points).map_err(|_| PhysicsError::Degenerate(CORNER_COUNT))?;
        Ok(Self::Polygon { radius: Fx::ZERO, points })
    }

    /// How far it reaches from its origin.
    pub(crate) fn reach(&self) -> Fx {
        let furthest =
            |points: &[Vec2]| points.iter().map(|point| point.length()).max().unwrap_or_default();
        match self {
            Self::Circle { radius, centre } => centre.length() + *radius,
            Self::Rectangle { half_size } => half_size.length(),
            Self::Capsule { radius, ends } => furthest(ends) + *radius,
            Self::Segment { ends } => furthest(ends),
            Self::ChainSegment { points } => furthest(&points[1..3]),
            Self::Polygon { radius, points } => furthest(points) + *radius,
        }
    }

    /// This shape moved within its body, as for a part of a compound body.
    #[must_use]
    pub fn transformed(mut self, by: Transform2) -> Self {
        if let Self::Rectangle { half_size } = self {
            let points = List::from_slice(&rectangle_corners(half_size)).unwrap_or_default();
            self = Self::Polygon { radius: Fx::ZERO, points };
        }
        let points: &mut [Vec2] = match &mut self {
            Self::Circle { centre, .. } => std::slice::from_mut(centre),
            Self::Capsule { ends, .. } | Self::Segment { ends } => ends,
            Self::ChainSegment { points } => points,
            Self::Polygon { points, .. } => points,
            Self::Rectangle { .. } => &mut [],
        };
        points.iter_mut().for_each(|point| *point = by.transform_point(*point));
        self
    }

    /// No less than the distance from the origin to any part.
    #[inline]
    pub(crate) fn rough_reach(&self) -> Fx {
        let (points, radius): (&[Vec2], Fx) = match self {
            Self::Circle { radius, centre } => (std::slice::from_ref(centre), *radius),
            Self::Rectangle { half_size } => (std::slice::from_ref(half_size), Fx::ZERO),
            Self::Capsule { radius, ends } => (ends, *radius),
            Self::Segment { ends } => (ends, Fx::ZERO),
            Self::ChainSegment { points } => (&points[1..3], Fx::ZERO),
            Self::Polygon { radius, points } => (points, *radius),
        };
        points.iter().fold(Fx::ZERO, |reach, point| reach.max(point.x.abs() + point.y.abs()))
            + radius
    }

    /// Checks the shape, and writes its corners to the front of `out`.
    pub(crate) fn outline(
        &self,
        units: &Units,
        out: &mut [Corner; MAX_OUTLINE],
    ) -> Result<Outline, PhysicsError> {
        let mut outline = match self {
            Self::Circle { radius, centre } => {
                let outline = trace(&[*centre], *radius, units.ranges.least_size, units, out)?;
                Outline {
                    form: if out[0].point == Local::ZERO { Form::Ball } else { Form::General },
                    ..outline
                }
            }
            Self::Rectangle { half_size } => {
                let least = units.length(half_size.min_element());
                PhysicsError::require(
                    least >= units.ranges.least_size,
                    "a rectangle's half_size",
                    "0.5 mm or more",
                )?;
                Outline {
                    form: Form::Box,
                    ..trace(&rectangle_corners(*half_size), Fx::ZERO, 0, units, out)?
                }
            }
            Self::Capsule { radius, ends } => {
                trace(ends, *radius, units.ranges.least_size, units, out)?
            }
            Self::Segment { ends } => trace(ends, Fx::ZERO, 0, units, out)?,
            Self::ChainSegment { points } => {
                trace(&[points[2], points[1]], Fx::ZERO, 0, units, out)?
            }
            Self::Polygon { radius, points } => trace_polygon(*points, *radius, units, out)?,
        };
        if let Self::ChainSegment { points: [before, from, to, after] } = *self {
            let normal =
                |from: Vec2, to: Vec2| Local::from_direction((to - from).normalize()).perp();
            out[2] = Corner { point: normal(to, after), normal: normal(before, from) };
            outline.form = Form::Chain;
        }
        Ok(outline)
    }
}

const CORNER_COUNT: &str = "a polygon needs 3 to 8 corners";

fn rectangle_corners(half: Vec2) -> [Vec2; 4] {
    [Vec2::new(half.x, -half.y), half, Vec2::new(-half.x, half.y), -half]
}

#[inline]
fn trace(
    points: &[Vec2],
    radius: Fx,
    least_radius: i32,
    units: &Units,
    out: &mut [Corner],
) -> Result<Outline, PhysicsError> {
    let radius = units.length(radius);
    let allowed = if least_radius > 0 { "0.5 mm or more" } else { "0 or more" };
    PhysicsError::require(radius >= least_radius, "a shape's radius", allowed)?;
    for (corner, &point) in out.iter_mut().zip(points) {
        *corner = Corner { point: Local::from_length(point, units), normal: Local::Y };
        let near = corner.point.is_within(i64::from(MAX_REACH - radius));
        PhysicsError::require(near, "a shape's reach from its body", "500 m or less")?;
    }
    for edge in 0..if points.len() > 1 { points.len() } else { 0 } {
        let side = out[(edge + 1) % points.len()].point - out[edge].point;
        let (length, direction) = if side.x == 0 || side.y == 0 {
            (
                side.max_part(),
                Local::new(side.x.signum() * Local::X.x, side.y.signum() * Local::X.x),
            )
        } else {
            side.split()
        };
        if length < i64::from(units.ranges.least_size) {
            return Err(PhysicsError::Degenerate(
                "two of its points are within 0.5 mm of each other",
            ));
        }
        out[edge].normal = -direction.perp();
    }
    Ok(Outline { first: 0, radius, count: points.len() as u8, form: Form::General })
}

fn trace_polygon(
    mut points: List<Vec2, 8>,
    radius: Fx,
    units: &Units,
    out: &mut [Corner],
) -> Result<Outline, PhysicsError> {
    if points.len() < 3 {
        return Err(PhysicsError::Degenerate(CORNER_COUNT));
    }
    // Hulls run anticlockwise.
    if (points[1] - points[0]).cross(points[2] - points[1]) < Fx::ZERO {
        points.reverse();
    }
    let outline = trace(&points, radius, 0, units, out)?;
    let corners = &out[..points.len()];
    // Every other corner must lie behind every edge, which also refuses a star that winds twice.
    for (edge, Corner { point, normal }) in corners.iter().enumerate() {
        let others = (2..corners.len()).map(|step| corners[(edge + step) % corners.len()].point);
        let depths = others.map(|other| (*point - other).along(*normal));
        if depths.clone().max() < Some(i64::from(units.ranges.least_size))
            || depths.min() <= Some(2)
        {
            return Err(PhysicsError::Degenerate(
                "a polygon must be convex and 0.5 mm thick, with no corners in line",
            ));
        }
    }
    Ok(outline)
}
