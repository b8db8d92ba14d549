//! What a server that replicates only what is visible needs to know of bodies and joints.

use core::any::TypeId;

use retick::math::{Fx, Vec3};
use retick::{Entity, Stage, World, columns};

use super::dimension::{Dimension, Kinetic, per_axis, per_spin};
use crate::format::{ONE, UNIT_BITS};
use crate::material::BodyKind;
use crate::vector::V3;

/// `reads` are the dimension's settings, and the components that a
/// [`BodyDynamics`](super::BodyDynamics) is made from.
pub(crate) fn share<S: Dimension>(stage: &mut Stage, reads: &[TypeId]) {
    columns::coast::<S::Body>(stage, coast::<S>, reads);
    columns::tie(stage, tie_joints::<S>);
}

/// A joint goes with each body that it moves, and brings along both that it holds.
fn tie_joints<S: Dimension>(world: &World, tie: &mut dyn FnMut(Entity, Entity)) {
    for (entity, joint) in world.iter::<S::Joint>() {
        for body in S::joined(joint) {
            tie(entity, body);
            if world.has::<S::Body>(body) {
                tie(body, entity);
            }
        }
    }
}

/// What a step makes of a body that meets nothing. It has the step's bits unless the body is
/// locked, on a clock of its own, past a speed limit, off its centre or damped in its spin.
fn coast<S: Dimension>(
    world: &World,
    (entity, mut row): (Entity, usize),
    body: &S::Body,
) -> S::Body {
    let (settings, mut next) = (S::settings(world), *body);
    let units = &settings.units;
    let source = S::body_source(world, entity, &mut row)
        .filter(|_| !body.sleeps() && world.pace_of(entity) > Fx::ZERO);
    let Some(dynamics) = source
        .map(|source| S::dynamics(&source, None, units))
        .filter(|dynamics| dynamics.kind != BodyKind::Static)
    else {
        return next;
    };
    let (is_dynamic, [linear, angular]) = (dynamics.kind == BodyKind::Dynamic, body.velocities());
    let gravity = if is_dynamic { settings.gravity * dynamics.gravity_scale } else { Vec3::ZERO };
    let kept = i64::from(ONE - if is_dynamic { units.damping(dynamics.damping[0]) } else { 0 });
    let speed = per_axis::<S, _>(|axis| {
        (i64::from(units.speed(linear[axis])) * kept / (1 << UNIT_BITS)) as i32
    });
    let gain = per_axis::<S, _>(|axis| {
        if gravity[axis] == Fx::ZERO { 0 } else { units.acceleration(gravity[axis]) }
    });
    let (steps, position) = (units.substeps, body.position());
    let travel =
        |axis: usize| units.travel_fx(speed[axis] * steps + gain[axis] * (steps * (steps + 1) / 2));
    next.set_position(per_axis::<S, _>(|axis| units.confine(position[axis]) + travel(axis)).into());
    if is_dynamic {
        next.set_velocities([
            per_axis::<S, _>(|axis| units.speed_fx(speed[axis] + gain[axis] * steps)).into(),
            angular,
        ]);
    }
    if angular != Vec3::ZERO {
        let angle = |spin: Fx| {
            let turned =
                i128::from(spin.raw()) * i128::from(i64::from(steps) * units.substep_seconds);
            ((turned + (1 << 33) + (turned >> 127)) >> 34).clamp((-ONE).into(), ONE.into()) as i64
        };
        next.set_turn(S::turned(body.turn(), V3(per_spin::<S, _>(|axis| angle(angular[axis])))));
    }
    next
}
