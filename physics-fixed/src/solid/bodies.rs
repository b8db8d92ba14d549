//! Finding and pushing bodies, under any rules.

use retick::math::{Fx, Quat, Transform3, Vec3};
use retick::{Entity, Stage, World};

use super::components::{Body, Collider, Dynamics, Inertia, Part, Scenery, Settings};
use super::geometry::to_fx;
use crate::format::AGILITY_BITS;
use crate::material::BodyKind;

/// The pose of a moving body, a static one or a mesh.
pub fn transform_of(world: &World, body: Entity) -> Option<Transform3> {
    match world.get::<Scenery>(body) {
        Some(scenery) => Some(Transform3::new(scenery.position, scenery.rotation)),
        None => world.get::<Body>(body).map(Body::transform),
    }
}

/// The body of a collider, which for a body's first collider is the same entity.
pub fn body_of(world: &World, collider: Entity) -> Option<Entity> {
    world
        .get::<Part>(collider)
        .map(|part| part.body)
        .or_else(|| transform_of(world, collider).map(|_| collider))
}

/// Where a collider is in its [body](body_of)'s frame, for drawing it.
pub fn placement_of(world: &World, collider: Entity) -> Transform3 {
    world.get::<Part>(collider).map_or(Transform3::IDENTITY, |part| part.placement)
}

/// Where the centre of mass of a moving body is in the world.
pub(crate) fn centre_of(world: &World, entity: Entity) -> Option<Vec3> {
    let body = world.get::<Body>(entity)?;
    Some(
        world
            .get::<Inertia>(entity)
            .map_or(body.position, |inertia| body.transform().transform_point(inertia.centre)),
    )
}

/// How fast the part of `body` that is at `point` in the world moves. For a static body it is zero.
pub fn velocity_at(world: &World, body: Entity, point: Vec3) -> Vec3 {
    let arm = point - centre_of(world, body).unwrap_or_default();
    world
        .get::<Body>(body)
        .map_or(Vec3::ZERO, |body| body.velocity + body.angular_velocity.cross(arm))
}

/// Adds `impulse` over its mass to the velocity of a dynamic body. Any other entity ignores it.
pub fn apply_impulse(stage: &mut Stage, body: Entity, impulse: Vec3) {
    if let Some(centre) = centre_of(stage, body) {
        apply_impulse_at(stage, body, impulse, centre);
    }
}

/// As [`apply_impulse`], at `point` in the world, which spins the body too.
pub fn apply_impulse_at(stage: &mut Stage, body: Entity, impulse: Vec3, point: Vec3) {
    let units = Settings::units_of(stage);
    let Some(&dynamics) =
        stage.get::<Dynamics>(body).filter(|dynamics| dynamics.kind == BodyKind::Dynamic)
    else {
        return;
    };
    if let Some((&inertia, centre)) = stage.get::<Inertia>(body).zip(centre_of(stage, body))
        && let Some(body) = stage.get_mut::<Body>(body)
    {
        let gain = impulse / dynamics.mass;
        body.velocity += gain;
        if !dynamics.lock_rotation {
            body.angular_velocity += inertia.response(body.rotation, (point - centre).cross(gain));
        }
        return;
    }
    let convex = stage
        .get::<Collider>(body)
        .and_then(|collider| collider.shape.convex(&units, Quat::IDENTITY));
    let Some((body, convex)) = stage.get_mut::<Body>(body).zip(convex) else { return };
    let gain = impulse / dynamics.mass;
    body.velocity += gain;
    if !dynamics.lock_rotation && point != body.position {
        let radius = to_fx(convex.radii().1) * units.metre();
        let agility = convex.agility().0.map(|part| Fx::from_raw(part << (32 - AGILITY_BITS)));
        let own = body.rotation.inverse() * ((point - body.position) / radius).cross(gain);
        body.angular_velocity +=
            body.rotation * Vec3::from([0, 1, 2].map(|axis| own[axis] * agility[axis])) / radius;
    }
}
