//! What a collider is made of, what it meets, and how its body moves.

use retick::State;
use retick::math::Fx;

use crate::error::PhysicsError;
use crate::format::{ONE, RESPONSE_BITS, Units, root};

/// The least and the greatest mass.
pub(crate) const MASSES: std::ops::RangeInclusive<Fx> =
    Fx::from_ratio(1, 1_000_000)..=Fx::from_int(1_000_000_000);

/// How a body moves.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BodyKind {
    /// By gravity, contacts and joints.
    #[default]
    Dynamic,
    /// By the velocity that the game sets. It pushes dynamic bodies, and nothing pushes it.
    Kinematic,
    /// Not at all. It costs nothing to step or to save.
    Static,
}

/// The surface and the density of a collider.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Material {
    /// 0 to 4. Two colliders use the geometric mean of theirs. The default is 0.6.
    pub friction: Fx,
    /// 0 to 4: above 1 it is a bumper, which adds energy. Two colliders use the greater of theirs.
    /// The default is 0.
    pub restitution: Fx,
    /// Mass per square unit in 2D and per cubic unit in 3D. The default is 1.
    pub density: Fx,
}

impl Default for Material {
    fn default() -> Self {
        Self { friction: Fx::from_ratio(3, 5), restitution: Fx::ZERO, density: Fx::ONE }
    }
}

impl Material {
    pub(crate) fn check(&self, units: &Units) -> Result<(), PhysicsError> {
        PhysicsError::require(
            (Fx::ZERO..=Fx::from_int(4)).contains(&self.friction),
            "friction",
            "0 to 4",
        )?;
        PhysicsError::require(
            (Fx::ZERO..=Fx::from_int(units.ranges.most_restitution)).contains(&self.restitution),
            "restitution",
            "0 to 4",
        )?;
        PhysicsError::require(self.density >= Fx::ZERO, "density", "0 or more")
    }
}

/// A material in the solver's formats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Surface {
    /// Q8.24.
    pub friction: i32,
    /// Q2.30.
    pub restitution: i32,
}

impl Surface {
    pub fn of(material: &Material) -> Self {
        Self {
            friction: (material.friction.raw() >> (32 - RESPONSE_BITS)).clamp(0, 4 << RESPONSE_BITS)
                as i32,
            restitution: (material.restitution.raw() >> 2).clamp(0, ONE.into()) as i32,
        }
    }

    #[inline]
    pub fn against(self, other: Self) -> Self {
        let friction = if self.friction == other.friction {
            self.friction
        } else {
            root(i64::from(self.friction) * i64::from(other.friction)) as i32
        };
        Self { friction, restitution: self.restitution.max(other.restitution) }
    }
}

/// Which colliders meet. Two do when each is in a layer of the other's mask.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layers {
    /// The layers that this is in, a bit each. The default is the first.
    #[state(whole)]
    pub member: u32,
    /// The layers that this meets. The default is all.
    #[state(whole)]
    pub mask: u32,
}

impl Default for Layers {
    fn default() -> Self {
        Self::new(1, u32::MAX)
    }
}

impl Layers {
    /// In the layers `member`, and meeting the layers `mask`.
    pub const fn new(member: u32, mask: u32) -> Self {
        Self { member, mask }
    }

    /// Whether the two meet.
    #[inline]
    pub const fn meets(self, other: Self) -> bool {
        self.member & other.mask != 0 && other.member & self.mask != 0
    }
}

/// A component that overrides the [`Layers`] between colliders that have the same one.
///
/// Put it on a collider's entity. A part or a segment of a chain that has none takes its body's.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// They never meet, as the limbs of one ragdoll.
    Apart(u32),
    /// They always meet.
    Together(u32),
}

/// A component that keeps a dynamic body from moving along, or turning about, some of the world's
/// axes.
///
/// In 2D only `x`, `y` and `turn_z` count.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named for what it locks")]
pub struct Locks {
    pub x: bool,
    pub y: bool,
    pub z: bool,
    pub turn_x: bool,
    pub turn_y: bool,
    pub turn_z: bool,
}

/// A component that makes a collider resist rolling, or carry things along. It is placed as a
/// [`Group`] is.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SurfaceOf<V> {
    /// 0 to 1: the part of a round shape's radius by which the load acts against its rolling. A
    /// ball stays on a slope whose tangent is less than this. Two colliders use the greater of
    /// theirs.
    pub rolling_resistance: Fx,
    /// How fast the surface runs: in 2D clockwise around the shape, and in 3D along the collider's
    /// own axes.
    pub conveyor: V,
}
