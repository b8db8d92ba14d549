//! Moving a character.

use retick::math::Vec2;
use retick::{Entity, Stage};

use crate::error::PhysicsError;
use crate::flat::{Controller, Moved};
use crate::rules1;

/// Moves a kinematic body by as much of `translation` as is free. Call it before [`step`](super::step).
///
/// The game adds gravity to `translation` itself. The body's first collider is the shape that moves, and its
/// velocity should stay zero. A frozen character only reports its ground.
pub fn move_character(
    stage: &mut Stage,
    entity: Entity,
    controller: &Controller,
    translation: Vec2,
) -> Result<Moved, PhysicsError> {
    rules1::flat::move_character(stage, entity, controller, translation)
}
