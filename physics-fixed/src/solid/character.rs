//! What a game tells a character controller, and what it keeps of a character.

use retick::math::{Fx, Vec3};
use retick::{Entity, State};

use super::query::Hit;
use super::shape::Shape;
use crate::error::PhysicsError;

/// The size of a character and what it can climb. See also [`ControllerOptions`].
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Controller {
    /// From its centre to either end of the capsule's segment. The default is 0.5.
    pub half_segment: Fx,
    /// The default is 0.4.
    pub radius: Fx,
    /// The steepest ground, in radians: 0 to 1.4. Anything steeper is a wall. The default is 50
    /// degrees.
    pub max_slope: Fx,
    /// The highest step that it walks up. The default is 0.35.
    pub step_height: Fx,
    /// How far it follows ground that drops away. The default is 0.35.
    pub snap_distance: Fx,
}

impl Default for Controller {
    fn default() -> Self {
        let step = Fx::from_ratio(7, 20);
        let max_slope = Fx::from_int(50).to_radians();
        Self {
            half_segment: Fx::HALF,
            radius: Fx::from_ratio(2, 5),
            max_slope,
            step_height: step,
            snap_distance: step,
        }
    }
}

impl Controller {
    /// Its capsule.
    pub const fn shape(&self) -> Shape {
        Shape::capsule(self.half_segment, self.radius)
    }

    pub(crate) fn check(&self) -> Result<(), PhysicsError> {
        PhysicsError::require(
            (Fx::ZERO..=Fx::from_ratio(7, 5)).contains(&self.max_slope),
            "max_slope",
            "0 to 1.4 radians",
        )?;
        PhysicsError::require(self.step_height >= Fx::ZERO, "step_height", "0 or more")?;
        PhysicsError::require(self.snap_distance >= Fx::ZERO, "snap_distance", "0 or more")
    }
}

/// A component for a character's body, with the fields of the 2D controller that [`Controller`]
/// lacks.
///
/// [`Space::move_character`](super::Space::move_character) reads that of the body that its filter
/// ignores.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ControllerOptions {
    /// The default is y. With zero nothing is ground, as for a character who swims.
    pub up: Vec3,
    /// The most force with which it pushes a dynamic body. The default is 100.
    pub push_force: Fx,
    /// Whether it falls through what is [`OneWay`].
    pub drop_through: bool,
}

impl Default for ControllerOptions {
    fn default() -> Self {
        Self { up: Vec3::Y, push_force: Fx::from_int(100), drop_through: false }
    }
}

/// A component that makes a collider or a mesh solid only from above, along its own y.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OneWay;

/// What a character stands on.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ground {
    /// The body or the mesh.
    pub body: Entity,
    /// Of its surface.
    pub normal: Vec3,
    /// The place under its sole, in the body's frame and as it was in the world.
    pub(crate) foothold: [Vec3; 2],
}

/// Where a character is and how it moves. Keep it in the world, alone or in a component of the
/// game's.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Character {
    /// The centre of its capsule.
    #[state(position, blend)]
    pub position: Vec3,
    /// The game adds gravity and steering, and a move takes out what the world stops. An upward
    /// part jumps. It leaves out the motion of a platform.
    #[state(blend)]
    pub velocity: Vec3,
    /// What it stood on after its last move.
    pub ground: Option<Ground>,
}

impl Character {
    /// At rest, and not yet on the ground.
    pub const fn at(position: Vec3) -> Self {
        Self { position, velocity: Vec3::ZERO, ground: None }
    }
}

/// What came of a move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moved {
    /// How far the character went since its last move, with rides and pushes.
    pub translation: Vec3,
    /// What it stands on now.
    pub ground: Option<Hit>,
    /// What stopped it going sideways.
    pub wall: Option<Hit>,
    /// What it met going up.
    pub ceiling: Option<Hit>,
    /// What left it no room, in this move or since the one before. It stays where it last had room.
    pub crushed_by: Option<Entity>,
}
