//! What a game tells a character controller, and what it hears back.

use retick::math::{Fx, Vec2};
use retick::{Entity, State};

use super::query::Hit;
use crate::error::PhysicsError;

/// How a character moves. The defaults suit a person in metres.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Controller {
    /// The default is positive y. Zero is for a game seen from above, in which all is wall and
    /// nothing is ground.
    pub up: Vec2,
    /// The steepest ground, in radians, up to 1.5. The default is 50 degrees.
    pub max_slope: Fx,
    /// The highest ledge that it walks onto. The default is 0.3.
    pub step_height: Fx,
    /// How far it is drawn down to stay on the ground. The default is 0.3.
    pub snap_distance: Fx,
    /// The most force with which it pushes a dynamic body. The default is 100.
    pub push_force: Fx,
    /// Whether it falls through one-way platforms.
    pub drop_through: bool,
}

impl Default for Controller {
    fn default() -> Self {
        Self {
            up: Vec2::Y,
            max_slope: Fx::from_int(50).to_radians(),
            step_height: Fx::from_ratio(3, 10),
            snap_distance: Fx::from_ratio(3, 10),
            push_force: Fx::from_int(100),
            drop_through: false,
        }
    }
}

impl Controller {
    pub(crate) fn check(&self) -> Result<(), PhysicsError> {
        let slopes = Fx::ZERO..=Fx::from_ratio(3, 2);
        PhysicsError::require(slopes.contains(&self.max_slope), "max_slope", "0 to 1.5 radians")?;
        let least = self.step_height.min(self.snap_distance).min(self.push_force);
        PhysicsError::require(
            least >= Fx::ZERO,
            "a character's step_height, snap_distance or push_force",
            "0 or more",
        )
    }
}

/// What came of a move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moved {
    /// How far the character went since its last move, with rides and pushes.
    pub translation: Vec2,
    /// What it stands on now.
    pub ground: Option<Hit>,
    /// What stopped it going sideways.
    pub wall: Option<Hit>,
    /// What it met going up.
    pub ceiling: Option<Hit>,
    /// What left it no room, in this move or since the one before. It stays where it last had room.
    pub crushed_by: Option<Entity>,
}
