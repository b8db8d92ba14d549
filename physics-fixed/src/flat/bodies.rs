//! Finding and pushing bodies, under any rules.

use retick::math::{Fx, Transform2, Vec2};
use retick::{Entity, Stage, World};

use super::components::{Body, Dynamics, Part, Scenery};
use crate::material::BodyKind;

/// The body of a collider, which for a body's first collider is the same entity.
pub fn body_of(world: &World, collider: Entity) -> Option<Entity> {
    let moving = || {
        world
            .get::<Part>(collider)
            .map(|part| part.body)
            .or(world.has::<Body>(collider).then_some(collider))
    };
    world
        .get::<Scenery>(collider)
        .map(|scenery| scenery.part_of.unwrap_or(collider))
        .or_else(moving)
}

/// Where a body of any kind is.
pub fn transform_of(world: &World, body: Entity) -> Option<Transform2> {
    let fixed = || {
        world
            .get::<Scenery>(body)
            .map(|scenery| Transform2::new(scenery.position, scenery.rotation))
    };
    world.get::<Body>(body).map(Body::transform).or_else(fixed)
}

/// The velocity of the point of a body that is at `point` in the world. It is zero for a static
/// body.
pub fn velocity_at(world: &World, body: Entity, point: Vec2) -> Vec2 {
    world.get::<Body>(body).zip(world.get::<Dynamics>(body)).map_or(
        Vec2::ZERO,
        |(body, dynamics)| {
            body.velocity
                + (point - body.transform().transform_point(dynamics.centre_of_mass)).perp()
                    * body.angular_velocity
        },
    )
}

/// Changes a dynamic body's velocity by `impulse` over its mass. Other entities are left alone.
pub fn apply_impulse(stage: &mut Stage, body: Entity, impulse: Vec2) {
    if let Some((body, dynamics)) = dynamic_mut(stage, body) {
        body.velocity += impulse / dynamics.mass;
    }
}

/// As [`apply_impulse`], at `point` in the world, so that it turns the body too.
pub fn apply_impulse_at(stage: &mut Stage, body: Entity, impulse: Vec2, point: Vec2) {
    if let Some((body, dynamics)) = dynamic_mut(stage, body) {
        let (arm, gain) = (
            point - body.transform().transform_point(dynamics.centre_of_mass),
            impulse / dynamics.mass,
        );
        body.velocity += gain;
        if !dynamics.lock_rotation && dynamics.gyration > Fx::ZERO {
            body.angular_velocity += (arm / dynamics.gyration).cross(gain) / dynamics.gyration;
        }
    }
}

fn dynamic_mut(stage: &mut Stage, entity: Entity) -> Option<(&mut Body, Dynamics)> {
    let dynamics =
        *stage.get::<Dynamics>(entity).filter(|dynamics| dynamics.kind == BodyKind::Dynamic)?;
    Some((stage.get_mut(entity)?, dynamics))
}

pub(crate) fn wake(stage: &mut Stage, entity: Entity) {
    if stage.get::<Body>(entity).is_some_and(|body| body.asleep != 0)
        && let Some(body) = stage.get_mut::<Body>(entity)
    {
        body.wake();
    }
}
