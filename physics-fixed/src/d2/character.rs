//! Moving a character.

use retick::math::{Fx, Transform2, Vec2};
use retick::{Entity, Stage, World};

use super::bodies::missing_body;
use crate::character::{self, CharacterHit, Gait};
use crate::error::PhysicsError;
use crate::flat::{Body, Controller, Hit, Moved};
use crate::rules::EngineRules;
use crate::rules1;

/// Moves a kinematic body by as much of `translation` as is free. Call it before
/// [`step`](super::step).
///
/// The game adds gravity to `translation` itself. The body's first collider is the shape that
/// moves, and its velocity should stay zero. From its first move on, every step carries it with its
/// ground and lets what moves push it. On a stopped clock it asks for no move, and a frozen
/// character only reports its ground.
///
/// # Errors
/// If the entity has no body, is static or is a part, or if its shape or the controller is out of
/// range.
pub fn move_character(
    stage: &mut Stage,
    entity: Entity,
    controller: &Controller,
    translation: Vec2,
) -> Result<Moved, PhysicsError> {
    if !stage.has::<Body>(entity) {
        return Err(missing_body(stage, entity));
    }
    if EngineRules::of(stage) == EngineRules::One {
        return rules1::flat::move_character(stage, entity, controller, translation);
    }
    controller.check()?;
    let Controller { up, max_slope, step_height, snap_distance, push_force, drop_through } =
        *controller;
    let gait =
        Gait::new(up.extend(Fx::ZERO), max_slope, [step_height, snap_distance], drop_through);
    let (trip, gone) = character::move_body::<Transform2>(
        stage,
        entity,
        gait,
        (translation.extend(Fx::ZERO), push_force),
    )?;
    let [ground, wall, ceiling] =
        [trip.ground, trip.wall, trip.ceiling].map(|touch| touch.map(hit));
    Ok(Moved { translation: gone.truncate(), ground, wall, ceiling, crushed_by: trip.crushed_by })
}

/// The body that left a character no room in the last step or move, if one did.
pub fn crushed_by(world: &World, character: Entity) -> Option<Entity> {
    character::crushed_by::<Transform2>(world, character)
}

fn hit(CharacterHit { label, point, normal, distance }: CharacterHit) -> Hit {
    Hit {
        collider: label.collider,
        body: label.body,
        point: point.truncate(),
        normal: normal.truncate(),
        distance,
    }
}
