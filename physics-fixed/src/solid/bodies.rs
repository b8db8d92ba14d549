//! Finding and pushing bodies, under any rules.

use retick::math::{Fx, Quat, Transform3, Vec3};
use retick::{Entity, Stage, World};

use super::components::{Body, Collider, Dynamics, Scenery, Settings};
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

/// How fast the part of `body` that is at `point` in the world moves. For a static body it is zero.
pub fn velocity_at(world: &World, body: Entity, point: Vec3) -> Vec3 {
    world
        .get::<Body>(body)
        .map_or(Vec3::ZERO, |body| body.velocity + body.angular_velocity.cross(point - body.position))
}

/// Adds `impulse` over its mass to the velocity of a dynamic body. Any other entity ignores it.
pub fn apply_impulse(stage: &mut Stage, body: Entity, impulse: Vec3) {
    if let Some(centre) = stage.get::<Body>(body).map(|body| body.position) {
        apply_impulse_at(stage, body, impulse, centre);
    }
}

/// As [`apply_impulse`], at `point` in the world, which spins the body too.
pub fn apply_impulse_at(stage: &mut Stage, body: Entity, impulse: Vec3, point: Vec3) {
    let units = Settings::units_of(stage);
    let Some(&dynamics) = stage.get::<Dynamics>(body).filter(|dynamics| dynamics.kind == BodyKind::Dynamic)
    else {
        return;
    };
    let convex =
        stage.get::<Collider>(body).and_then(|collider| collider.shape.convex(&units, Quat::IDENTITY));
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
