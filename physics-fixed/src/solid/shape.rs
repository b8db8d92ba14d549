//! The shapes that a game names, and their sizes and inertia in the formats of a step.

use retick::State;
use retick::math::{Fx, Quat, Vec3};

use super::geometry::{Convex, Core, Cuboid, Segment, UNIT, V3, div, mul};
use super::local::Turn;
use crate::error::PhysicsError;
use crate::format::{AGILITY_BITS, MAX_REACH, Units};

/// A body slimmer than about 1 to 22 turns about its length as if it were no slimmer.
const MAX_AGILITY: i64 = 1000 << AGILITY_BITS;

/// The form of a collider, centred on its body.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// A ball.
    Sphere {
        /// Its radius.
        radius: Fx,
    },
    /// All within `radius` of a segment along y.
    Capsule {
        /// From the centre to either end of the segment.
        half_segment: Fx,
        /// Its radius.
        radius: Fx,
    },
    /// A box.
    Cuboid {
        /// From the centre to the faces.
        half: Vec3,
    },
    /// The triangles that [`add_mesh`](crate::d3::add_mesh) gave this entity, or its
    /// [`Hull`](super::Hull). No query takes it.
    Mesh,
}

impl Default for Shape {
    fn default() -> Self {
        Self::sphere(Fx::HALF)
    }
}

impl Shape {
    /// A ball.
    pub const fn sphere(radius: Fx) -> Self {
        Self::Sphere { radius }
    }

    /// An upright capsule, whose height is twice the sum of the two.
    pub const fn capsule(half_segment: Fx, radius: Fx) -> Self {
        Self::Capsule { half_segment, radius }
    }

    /// A box with these half extents.
    pub const fn cuboid(half: Vec3) -> Self {
        Self::Cuboid { half }
    }

    /// How far it reaches from its origin. A mesh counts as the largest that there can be.
    pub(crate) fn reach(&self, units: &Units) -> Fx {
        match *self {
            Self::Sphere { radius } => radius,
            Self::Capsule { half_segment, radius } => half_segment + radius,
            Self::Cuboid { half } => half.length(),
            Self::Mesh => units.length_fx(MAX_REACH),
        }
    }

    /// Its volume.
    pub fn volume(&self) -> Fx {
        let round = |half_segment: Fx, radius: Fx| {
            Fx::PI * radius * (radius * 4 / 3 + half_segment * 2) * radius
        };
        match *self {
            Self::Sphere { radius } => round(Fx::ZERO, radius),
            Self::Capsule { half_segment, radius } => round(half_segment, radius),
            Self::Cuboid { half } => half.x * 8 * half.y * half.z,
            Self::Mesh => Fx::ZERO,
        }
    }

    pub(crate) fn check(&self, units: &Units) -> Result<(), PhysicsError> {
        let (least, reach) = match *self {
            Self::Sphere { radius } => (radius, radius),
            Self::Capsule { half_segment, radius } => {
                PhysicsError::require(half_segment >= Fx::ZERO, "half_segment", "0 or more")?;
                (radius, half_segment + radius)
            }
            Self::Cuboid { half } => (half.min_element(), half.length()),
            Self::Mesh => {
                return Err(PhysicsError::Degenerate("Shape::Mesh needs add_mesh or a hull"));
            }
        };
        PhysicsError::require(
            units.length(least) >= units.ranges.least_size,
            "a radius or a half extent",
            "0.5 mm or more",
        )?;
        PhysicsError::require(
            units.length(reach) <= MAX_REACH,
            "a shape's reach from its centre",
            "500 m or less",
        )
    }

    /// Sizes that [`Shape::check`] refuses are clamped, as a snapshot may hold any.
    #[inline]
    pub(crate) fn convex(&self, units: &Units, rotation: Quat) -> Option<Convex> {
        let size =
            |value: Fx| i64::from(units.length(value).clamp(units.ranges.least_size, MAX_REACH));
        let mut convex = match *self {
            Self::Sphere { radius } => Convex::ball(size(radius)),
            Self::Capsule { half_segment, radius } => {
                let half = units.length(half_segment).clamp(0, MAX_REACH).into();
                Convex { core: Core::Segment(Segment { axis: V3::Y, half }), radius: size(radius) }
            }
            Self::Cuboid { half } => {
                let cuboid =
                    Cuboid { axes: [V3::X, V3::Y, V3::Z], half: V3(half.to_array().map(size)) };
                Convex { core: Core::Cuboid(cuboid), radius: 0 }
            }
            Self::Mesh => return None,
        };
        convex.orient(rotation);
        Some(convex)
    }

    /// A cheap bound on how far it reaches from its centre.
    #[inline]
    pub(crate) fn rough_reach(&self) -> Fx {
        match *self {
            Self::Sphere { radius } => radius.abs(),
            Self::Capsule { half_segment, radius } => half_segment.abs() + radius.abs(),
            Self::Cuboid { half } => half.x.abs() + half.y.abs() + half.z.abs(),
            Self::Mesh => Fx::ZERO,
        }
    }
}

impl Convex {
    #[inline]
    pub(crate) fn orient(&mut self, rotation: Quat) {
        match &mut self.core {
            Core::Segment(segment) => segment.axis = Turn::new(rotation).axes()[1],
            Core::Cuboid(cuboid) => cuboid.axes = Turn::new(rotation).axes(),
            Core::Hull(hull) => hull.axes = Turn::new(rotation).axes(),
            Core::Point | Core::Triangle(_) => {}
        }
    }

    /// The radii of the largest sphere inside it and of the smallest around it.
    pub(crate) fn radii(&self) -> (i64, i64) {
        match &self.core {
            Core::Segment(segment) => (self.radius, self.radius + segment.half),
            Core::Cuboid(Cuboid { half, .. }) => {
                (half.0[0].min(half.0[1]).min(half.0[2]), half.length())
            }
            Core::Hull(hull) => (hull.polytope.thickness(), self.reach_from(V3::ZERO)),
            Core::Point | Core::Triangle(_) => (self.radius, self.radius),
        }
    }

    /// The mass times the outer radius squared, over the inertia about each of its own axes.
    pub(crate) fn agility(&self) -> V3 {
        let outer = self.radii().1;
        let square = |length: i64| mul(div(length, outer), div(length, outer));
        let inertia = match &self.core {
            Core::Cuboid(cuboid) => {
                let [x, y, z] = cuboid.half.0.map(square);
                V3([(y + z) / 3, (x + z) / 3, (x + y) / 3])
            }
            Core::Segment(Segment { half, .. }) => {
                let (radius, tube) = (self.radius, div(3 * half, 3 * half + 2 * self.radius));
                let blend =
                    |of_tube: i64, of_caps: i64| mul(of_tube, tube) + mul(of_caps, UNIT - tube);
                let (ball, mixed) =
                    (square(radius) * 2 / 5, mul(div(*half, outer), div(radius, outer)));
                let across = blend(
                    square(radius) / 4 + square(*half) / 3,
                    ball + square(*half) + mixed * 3 / 4,
                );
                V3([across, blend(square(radius) / 2, ball), across])
            }
            Core::Point | Core::Hull(_) | Core::Triangle(_) => V3([UNIT * 2 / 5; 3]),
        };
        inertia.map(|part| div(1 << AGILITY_BITS, part.max(1)).min(MAX_AGILITY))
    }
}
