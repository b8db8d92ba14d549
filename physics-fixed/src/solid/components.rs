//! What 3D physics keeps in the world. Only [`Body`] changes from tick to tick, so only it is saved
//! again.

use retick::math::{Fx, Quat, Transform3, Vec3};
use retick::{Entity, State, World};

use super::Shape;
use crate::format::Units;
use crate::material::{BodyKind, Layers, Material, SurfaceOf};
use crate::rules::EngineRules;

/// A resource. A game may change `gravity` and `sleep` on any tick.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The default is 10 units a second squared, down y.
    pub gravity: Vec3,
    /// 1 to 256. Tolerances and limits are in metres, and scale by the nearest power of two.
    pub units_per_metre: u16,
    /// 1 to 8. More make stacks stiffer and cost more. The default is 4.
    pub substeps: u8,
    /// Whether an island that has been still for half a second is no longer stepped. The default is
    /// yes.
    pub sleep: bool,
    /// The slowest impact that bounces, in metres a second. The default is 1.
    pub bounce_threshold: Fx,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            gravity: Vec3::Y * Fx::from_int(-10),
            units_per_metre: 1,
            substeps: 4,
            sleep: true,
            bounce_threshold: Fx::ONE,
        }
    }
}

impl Settings {
    #[inline]
    pub(crate) fn units_of(world: &World) -> Units {
        let settings = world.resource::<Self>();
        Units::new(
            settings.units_per_metre,
            settings.substeps,
            world.tick_rate(),
            EngineRules::of(world).ranges(),
        )
    }
}

/// Where a dynamic or kinematic body is, and how it moves. A game may write any field between
/// steps.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Body {
    /// Its origin, which is the centre of a sphere, a capsule or a box.
    #[state(position, blend)]
    pub position: Vec3,
    /// How it is turned.
    #[state(rotation, blend)]
    pub rotation: Quat,
    /// Of the centre of mass, in units a second.
    #[state(blend)]
    pub velocity: Vec3,
    /// Radians a second, about the world's axes.
    #[state(blend)]
    pub angular_velocity: Vec3,
    pub(crate) still_ticks: u16,
}

impl Body {
    pub(crate) const ASLEEP: u16 = u16::MAX;

    /// Its position and rotation.
    pub fn transform(&self) -> Transform3 {
        Transform3::new(self.position, self.rotation)
    }

    /// Whether steps skip it until something disturbs it. A velocity or a spin wakes it.
    #[inline]
    pub fn is_asleep(&self) -> bool {
        self.still_ticks == Self::ASLEEP
            && self.velocity == Vec3::ZERO
            && self.angular_velocity == Vec3::ZERO
    }

    /// Has the next step move it and its island. Call it after moving a sleeper that touches
    /// nothing.
    pub fn wake(&mut self) {
        self.still_ticks = 0;
    }
}

/// What a body is shaped like and what it meets. A game may change it; a step clamps sizes that are
/// out of range.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collider {
    /// The default is a sphere of radius 0.5.
    pub shape: Shape,
    /// Its surface and density.
    pub material: Material,
    /// What it meets.
    pub layers: Layers,
    /// Whether it only reports what overlaps it.
    pub sensor: bool,
}

impl From<Shape> for Collider {
    fn from(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }
}

/// How a moving body answers to forces. A game may change it on any tick.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dynamics {
    /// [`BodyKind::Static`] here holds the body where it is.
    pub kind: BodyKind,
    /// Whether contacts and impulses cannot turn it.
    pub lock_rotation: bool,
    /// Whether it may fall asleep.
    pub can_sleep: bool,
    /// Its mass, which is spread evenly through its shape unless it has an [`Inertia`].
    pub mass: Fx,
    /// How much of the world's gravity it feels.
    pub gravity_scale: Fx,
    /// The rate per second at which its velocity decays.
    pub linear_damping: Fx,
    /// The rate per second at which its spin decays.
    pub angular_damping: Fx,
}

/// A static collider or a mesh. Changing one rebuilds the level's tree.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scenery {
    /// Its centre, or a mesh's origin.
    #[state(position)]
    pub position: Vec3,
    /// How it is turned.
    #[state(rotation)]
    pub rotation: Quat,
    /// Its shape and surface.
    pub collider: Collider,
}

/// A further component of a collider: its rolling resistance, and the velocity of its conveyor.
pub type Surface = SurfaceOf<Vec3>;

/// How the mass of a hull or a compound body is spread. A game may give one to any body, or change
/// it.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inertia {
    /// The centre of mass, from the body's origin.
    pub centre: Vec3,
    /// The radius of gyration about each principal axis: the moment of inertia is the mass times
    /// its square.
    pub gyration: Vec3,
    /// How the principal axes are turned in the body.
    pub axes: Quat,
}

impl Inertia {
    /// The angular velocity that a body turned by `rotation` gains from `moment`, which is already
    /// over its mass.
    pub(crate) fn response(&self, rotation: Quat, moment: Vec3) -> Vec3 {
        let frame = rotation * self.axes;
        let own = frame.inverse() * moment;
        frame
            * Vec3::from(
                [0, 1, 2].map(|axis| own[axis] / self.gyration[axis] / self.gyration[axis]),
            )
    }
}

/// Marks a collider that was attached to another entity's body.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub body: Entity,
    /// In the body's frame.
    pub placement: Transform3,
}
