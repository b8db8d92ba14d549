//! What the physics keeps in the world. What changes each tick is apart from what does not, so
//! saving is cheap.

use bytemuck::{Pod, Zeroable};
use retick::math::{Fx, Rot2, Transform2, Vec2};
use retick::{Entity, State, World};

use super::Shape;
use crate::error::PhysicsError;
use crate::format::Units;
use crate::material::{BodyKind, Layers, MASSES, Material, SurfaceOf};
use crate::rules::EngineRules;

/// The world's resource of physics settings. A game may change `gravity` and `sleep` at any time.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// In units per second squared. The default is 10 downward, along negative y.
    pub gravity: Vec2,
    /// How many of the game's units make a metre, 1 to 256. Ranges and tolerances follow the
    /// nearest power of two.
    pub units_per_metre: u16,
    /// Solver passes in a tick, 1 to 8. The default is 4.
    pub substeps: u8,
    /// Whether islands that are still for half a second stop being stepped. The default is yes.
    pub sleep: bool,
    /// Slower impacts than this, in metres a second, do not bounce. The default is 1.
    pub bounce_threshold: Fx,
}

impl Default for Settings {
    fn default() -> Self {
        let gravity = Vec2::new(Fx::ZERO, Fx::from_int(-10));
        Self { gravity, units_per_metre: 1, substeps: 4, sleep: true, bounce_threshold: Fx::ONE }
    }
}

impl Settings {
    pub(crate) fn units(&self, world: &World) -> Units {
        Units::new(
            self.units_per_metre,
            self.substeps,
            world.tick_rate(),
            EngineRules::of(world).ranges(),
        )
    }

    pub(crate) fn units_of(world: &World) -> Units {
        world.resource::<Self>().units(world)
    }
}

/// The pose and velocity of a dynamic or kinematic body. A game may write them between steps.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[state(pod)]
#[repr(C)]
pub struct Body {
    /// Where the body's origin is.
    #[state(position, blend)]
    pub position: Vec2,
    /// How the body is turned about its origin.
    #[state(rotation, blend)]
    pub rotation: Rot2,
    /// Of the centre of mass, in units a second.
    #[state(blend)]
    pub velocity: Vec2,
    /// In radians a second, anticlockwise.
    #[state(blend)]
    pub angular_velocity: Fx,
    pub(crate) still_ticks: u32,
    pub(crate) asleep: u32,
}

impl Body {
    /// The position and rotation together.
    pub fn transform(&self) -> Transform2 {
        Transform2::new(self.position, self.rotation)
    }

    /// Whether steps leave the body alone. Giving it a velocity wakes it.
    #[inline]
    pub fn is_asleep(&self) -> bool {
        self.asleep != 0 && self.velocity == Vec2::ZERO && self.angular_velocity == Fx::ZERO
    }

    /// Wakes the body, and with it all that it touches. Call this after moving a sleeper that
    /// touches nothing.
    pub fn wake(&mut self) {
        (self.still_ticks, self.asleep) = (0, 0);
    }
}

/// How a dynamic or kinematic body responds. A game may change it; a step clamps what is out of
/// range.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dynamics {
    /// A body that is made [`BodyKind::Static`] here stays where it is.
    pub kind: BodyKind,
    /// Whether contacts and joints cannot turn the body.
    pub lock_rotation: bool,
    /// Whether the body may fall asleep.
    pub can_sleep: bool,
    /// 10^-6 to 10^9.
    pub mass: Fx,
    /// The centre of mass, from the body's origin.
    pub centre_of_mass: Vec2,
    /// The radius of gyration: the moment of inertia is `mass` times its square.
    pub gyration: Fx,
    /// Multiplies gravity.
    pub gravity_scale: Fx,
    /// The velocity falls at this rate, per second.
    pub linear_damping: Fx,
    /// The angular velocity falls at this rate, per second.
    pub angular_damping: Fx,
}

impl Dynamics {
    pub(crate) fn check(&self, units: &Units) -> Result<(), PhysicsError> {
        if self.kind == BodyKind::Dynamic && self.mass == Fx::ZERO {
            return Err(PhysicsError::ZeroMass);
        }
        let weighable = self.kind != BodyKind::Dynamic || MASSES.contains(&self.mass);
        PhysicsError::require(weighable, "a body's mass", "0.000001 to 1,000,000,000")?;
        let reach = units.length_fx(crate::format::MAX_REACH);
        PhysicsError::require(
            self.centre_of_mass.length() <= reach,
            "centre_of_mass",
            "within 500 m of the body",
        )?;
        PhysicsError::require(
            self.gravity_scale.abs() <= Fx::from_int(100),
            "gravity_scale",
            "-100 to 100",
        )?;
        PhysicsError::require(
            self.linear_damping.min(self.angular_damping) >= Fx::ZERO,
            "damping",
            "0 or more",
        )
    }
}

/// A shape with its material and its rules of contact. It is a component of moving bodies and their
/// parts.
///
/// A game may change it. One that is changed to be out of range meets nothing.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collider {
    /// The default is a circle of radius 0.5.
    pub shape: Shape,
    /// Friction, restitution and density.
    pub material: Material,
    /// What it meets.
    pub layers: Layers,
    /// A sensor reports what overlaps it and pushes nothing.
    pub sensor: bool,
    /// A one-way platform is solid only to what comes at it from its body's positive y.
    pub one_way: bool,
}

impl From<Shape> for Collider {
    fn from(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }
}

/// A further component of a collider: its rolling resistance, and the speed of its conveyor.
pub type Surface = SurfaceOf<Fx>;

/// Marks a [`Collider`] that was attached to another entity's body.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub body: Entity,
}

/// A collider of a static body. Changing any rebuilds the level's tree, so what moves often should
/// be kinematic.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scenery {
    /// Where the shape's origin is.
    #[state(position)]
    pub position: Vec2,
    /// How the shape is turned about its origin.
    #[state(rotation)]
    pub rotation: Rot2,
    /// Its shape and surface.
    pub collider: Collider,
    /// The body, if that is another entity.
    pub(crate) part_of: Option<Entity>,
}
