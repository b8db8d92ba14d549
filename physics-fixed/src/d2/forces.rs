//! Forces, torques and explosions.

use retick::math::{Fx, Transform2, Vec2, Vec3};
use retick::{Entity, Stage};

use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::flat::{Body, Dynamics, Flat, Hit, Shape, Space, apply_impulse_at};
use crate::material::BodyKind;
use crate::pipeline::thrust;

/// Pushes a dynamic body through its centre of mass, all through the next step. Other entities are
/// left alone.
pub fn apply_force(stage: &mut Stage, body: Entity, force: Vec2) {
    push(stage, body, force, Fx::ZERO);
}

/// As [`apply_force`], at `point` in the world, so that it turns the body too.
pub fn apply_force_at(stage: &mut Stage, body: Entity, force: Vec2, point: Vec2) {
    if let Some(centre) = centre_of(stage, body) {
        push(stage, body, force, (point - centre).cross(force));
    }
}

/// Turns a dynamic body, all through the next step.
pub fn apply_torque(stage: &mut Stage, body: Entity, torque: Fx) {
    push(stage, body, Vec2::ZERO, torque);
}

fn push(stage: &mut Stage, body: Entity, force: Vec2, torque: Fx) {
    let Some(&dynamics) = stage.get::<Dynamics>(body).filter(|held| held.kind == BodyKind::Dynamic)
    else {
        return;
    };
    let turning = if dynamics.lock_rotation {
        Fx::ZERO
    } else {
        torque / dynamics.mass / dynamics.gyration / dynamics.gyration
    };
    thrust::<Flat, 2>(stage, body, [(force / dynamics.mass).extend(Fx::ZERO), Vec3::Z * turning]);
}

fn centre_of(stage: &Stage, body: Entity) -> Option<Vec2> {
    Some(
        stage
            .get::<Body>(body)?
            .transform()
            .transform_point(stage.get::<Dynamics>(body)?.centre_of_mass),
    )
}

/// A blast, for [`explode`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Explosion {
    /// Where it goes off.
    pub centre: Vec2,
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
        let blast = Shape::circle(radius);
        Space::in_tick(stage, |space| {
            space.overlap(&blast, Transform2::from_position(centre), filter, hits)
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
