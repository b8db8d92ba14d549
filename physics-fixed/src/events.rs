//! What began and ceased to touch in a step.

use retick::math::Fx;
use retick::{Entity, State};

/// Whether two colliders met or parted.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContactPhase {
    /// They touch, and did not in the step before.
    Began,
    /// They no longer touch, or one of them is gone.
    Ended,
}

/// Two colliders met or parted. A body's first collider is the body's own entity.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContactEvent {
    /// Whether they met or parted.
    pub phase: ContactPhase,
    /// Whether either is a sensor, so that nothing was pushed.
    pub sensor: bool,
    /// The collider that was added first, of those that move.
    pub a: Entity,
    /// The other collider.
    pub b: Entity,
    /// How fast two solid colliders were closing when they met, and otherwise 0.
    pub speed: Fx,
}

impl ContactEvent {
    /// The collider that `entity` met, if it is one of the two.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        [(self.a, self.b), (self.b, self.a)]
            .into_iter()
            .find(|pair| pair.0 == entity)
            .map(|pair| pair.1)
    }
}
