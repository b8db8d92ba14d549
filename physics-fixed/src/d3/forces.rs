//! Forces, torques and explosions.

use retick::math::{Fx, Transform3, Vec3};
use retick::{Entity, Stage};

use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::material::BodyKind;
use crate::pipeline::thrust;
use crate::solid::{
    Body, Dynamics, Hit, Inertia, Settings, Shape, Solid, Space, apply_impulse_at, centre_of, mass,
};

/// Pushes a dynamic body through its centre of mass, all through the next step. Other entities are
/// left alone.
pub fn apply_force(stage: &mut Stage, body: Entity, force: Vec3) {
    push(stage, body, force, Vec3::ZERO);
}

/// As [`apply_force`], at `point` in the world, so that it turns the body too.
pub fn apply_force_at(stage: &mut Stage, body: Entity, force: Vec3, point: Vec3) {
    if let Some(centre) = centre_of(stage, body) {
        push(stage, body, force, (point - centre).cross(force));
    }
}

/// Turns a dynamic body, all through the next step.
pub fn apply_torque(stage: &mut Stage, body: Entity, torque: Vec3) {
    push(stage, body, Vec3::ZERO, torque);
}

fn push(stage: &mut Stage, body: Entity, force: Vec3, torque: Vec3) {
    let Some(&dynamics) = stage.get::<Dynamics>(body).filter(|held| held.kind == BodyKind::Dynamic)
    else {
        return;
    };
    let inertia = || {
        stage
            .get::<Inertia>(body)
            .copied()
            .or_else(|| mass::plain_inertia(stage, body, &Settings::units_of(stage)))
    };
    let turning =
        match stage.get::<Body>(body).filter(|_| !dynamics.lock_rotation && torque != Vec3::ZERO) {
            Some(held) => inertia().map_or(Vec3::ZERO, |inertia| {
                inertia.response(held.rotation, torque / dynamics.mass)
            }),
            None => Vec3::ZERO,
        };
    thrust::<Solid, 3>(stage, body, [force / dynamics.mass, turning]);
}

/// A blast, for [`explode`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Explosion {
    /// Where it goes off.
    pub centre: Vec3,
    /// How far it reaches: up to 500 m.
    pub radius: Fx,
    /// What a body at the centre gets. It falls evenly to nothing at the radius. A negative one
    /// pulls.
    pub impulse: Fx,
    /// What it pushes.
    pub filter: Filter,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

/// Gives each dynamic body within the radius an impulse away from the centre, at its nearest point.
/// Walls shelter nothing.
///
/// # Errors
/// If the radius is out of range.
pub fn explode(stage: &mut Stage, explosion: &Explosion) -> Result<(), PhysicsError> {
    let Explosion { centre, radius, impulse, filter, .. } = *explosion;
    stage.with_scratch(|stage, hits: &mut Vec<Hit>| {
        let blast = Shape::sphere(radius);
        Space::in_tick(stage, |space| {
            space.overlap(&blast, Transform3::from_position(centre), filter, hits)
        })?;
        // One impulse for each body, at its deepest collider.
        hits.sort_unstable_by_key(|hit| (hit.body, hit.distance, hit.collider));
        hits.dedup_by_key(|hit| hit.body);
        for hit in hits.iter() {
            let (closeness, inside) =
                ((-hit.distance / radius).min(Fx::ONE), -hit.distance > radius);
            // From inside a body the nearest surface says nothing of where it should go.
            let outward = centre_of(stage, hit.body)
                .filter(|_| inside)
                .and_then(|own| (own - centre).try_normalize());
            apply_impulse_at(
                stage,
                hit.body,
                outward.unwrap_or(-hit.normal) * impulse * closeness,
                if inside { centre } else { hit.point },
            );
        }
        Ok(())
    })
}
