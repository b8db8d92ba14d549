//! Moving a character.

use retick::math::{Fx, Transform3, Vec3};
use retick::{Entity, Stage, World};

use super::bodies::missing_body;
use crate::character::{self, CharacterHit, Gait, Trip};
use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::rules::EngineRules;
use crate::rules1;
use crate::solid::{Body, Character, Controller, ControllerOptions, Hit, Moved, Space};

/// Moves a kinematic body by as much of `translation` as is free. Call it before
/// [`step`](super::step).
///
/// It is [`d2::move_character`](crate::d2::move_character) in three dimensions. The shape that
/// moves is the body's collider, for which [`Controller::shape`] serves. The body may have
/// [`ControllerOptions`].
///
/// # Errors
/// If the entity has no body, is static or is a part, or if its shape or the controller is out of
/// range. A hull cannot be a character's shape.
pub fn move_character(
    stage: &mut Stage,
    entity: Entity,
    controller: &Controller,
    translation: Vec3,
) -> Result<Moved, PhysicsError> {
    if !stage.has::<Body>(entity) {
        return Err(missing_body(stage, entity));
    }
    let options = options_of(stage, Some(entity));
    let gait = gait(controller, options)?;
    let (trip, gone) =
        character::move_body::<Transform3>(stage, entity, gait, (translation, options.push_force))?;
    Ok(moved(&trip, gone))
}

/// The body that left a character no room in the last step or [`move_character`], if one did.
pub fn crushed_by(world: &World, character: Entity) -> Option<Entity> {
    character::crushed_by::<Transform3>(world, character)
}

impl Space<'_> {
    /// Moves a capsule that needs no body for `seconds`, and tells `on_hit` of what it ran into. It
    /// pushes nothing.
    ///
    /// Call it once after each step, with no seconds in hit-stop: it first rides and is pushed by
    /// what moved in that step. A character that also has a body names that in `filter.ignore`.
    ///
    /// # Errors
    /// If the controller is out of range.
    pub fn move_character(
        &self,
        controller: &Controller,
        character: &mut Character,
        seconds: Fx,
        filter: Filter,
        mut on_hit: impl FnMut(&Hit),
    ) -> Result<Moved, PhysicsError> {
        if EngineRules::of(self.world) == EngineRules::One {
            return rules1::solid::move_character(
                self, controller, character, seconds, filter, on_hit,
            )
            .map(|()| Moved::default());
        }
        let gait = gait(controller, options_of(self.world, filter.ignore))?;
        let (from, figure) = (character.position, (&controller.shape(), gait, filter));
        let trip = character::move_unbodied(self, figure, character, seconds, &mut |touch| {
            on_hit(&hit(*touch))
        })?;
        Ok(moved(&trip, trip.position - from))
    }
}

fn options_of(world: &World, body: Option<Entity>) -> ControllerOptions {
    body.and_then(|body| world.get(body)).copied().unwrap_or_default()
}

fn gait(controller: &Controller, options: ControllerOptions) -> Result<Gait, PhysicsError> {
    let Controller { max_slope, step_height, snap_distance, .. } = *controller;
    controller.check()?;
    PhysicsError::require(options.push_force >= Fx::ZERO, "push_force", "0 or more")?;
    Ok(Gait::new(options.up, max_slope, [step_height, snap_distance], options.drop_through))
}

fn moved(trip: &Trip, translation: Vec3) -> Moved {
    let [ground, wall, ceiling] =
        [trip.ground, trip.wall, trip.ceiling].map(|touch| touch.map(hit));
    Moved { translation, ground, wall, ceiling, crushed_by: trip.crushed_by }
}

fn hit(CharacterHit { label, point, normal, distance }: CharacterHit) -> Hit {
    Hit { collider: label.collider, body: label.body, point, normal, distance }
}
