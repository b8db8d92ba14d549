//! The step of the physics, written once over a [`Dimension`]. Its order is in `stages`.
//!
//! An island's result depends on nothing outside it. All that is kept here between steps is either
//! filled anew or keyed on what it was derived from, so no result depends on that either.

mod advance;
mod body_table;
mod bonds;
mod changes;
mod cover;
mod dimension;
mod guard;
mod joints;
mod level;
mod mover;
mod movers;
mod narrow;
mod no_collide;
mod piece;
mod plan;
mod rest;
mod reuse;
mod sensors;
mod settle;
mod sharing;
mod stages;
mod state;
mod sweep;
mod tracker;

pub(crate) use changes::{LevelExtras, Versions, digest, digest_with, versions};
pub(crate) use dimension::*;
pub(crate) use level::StepLevel;
use retick::math::{Fx, Vec3};
use retick::{Entity, Stage};
pub(crate) use sharing::share;
pub(crate) use state::{Broken, Heard, Load};

use self::reuse::Stepper;
use self::state::{Bond, Dormant, Overlap, Thrust};
use crate::lanes::Backend;
use crate::material::{Group, Locks};

/// Declares the stores of the pipeline. `A` is the number of axes of spin.
pub(crate) fn register<S: Dimension, const D: usize, const A: usize>(stage: &mut Stage) {
    stage.register::<Group>();
    stage.register::<Locks>();
    stage.register::<S::JointOptions>();
    stage.register::<Load<D, A>>();
    retick::columns::reckon_list::<S::Contact>(stage);
    retick::columns::reckon_list::<Dormant<S::Contact>>(stage);
    retick::columns::reckon_list::<Overlap<D>>(stage);
    stage.register_list::<Thrust<D>>();
    retick::columns::reckon_list::<Bond<D>>(stage);
    retick::columns::reckon_list::<Heard<D>>(stage);
    retick::columns::reckon_list::<Broken<D>>(stage);
}

pub(crate) fn step<S: Dimension, const D: usize, const A: usize>(stage: &mut Stage) {
    // While the world's clock stands still nothing moves, and the last step's events must not be
    // heard twice.
    if stage.pace() <= Fx::ZERO {
        stage.set_list::<Heard<D>>(&[]);
        stage.set_list::<Broken<D>>(&[]);
    } else {
        stage.with_scratch(|stage, level: &mut StepLevel<S, D>| {
            stage.with_scratch(|stage, stepper: &mut Stepper<S, D, A>| stepper.run(stage, level));
        });
    }
    stage.set_list::<Thrust<D>>(&[]);
}

/// Finishes a joint that has been given its dimension's `Joint`.
pub(crate) fn join<S: Dimension, const D: usize, const A: usize>(
    stage: &mut Stage,
    joint: Entity,
    bodies: [Entity; 2],
    options: Option<S::JointOptions>,
) {
    match options {
        Some(options) => _ = stage.insert(joint, options),
        None => _ = stage.remove::<S::JointOptions>(joint),
    }
    stage.insert(joint, Load::<D, A>::NONE);
    bodies.into_iter().for_each(|body| bonds::wake::<S>(stage, body));
    let bond = Bond::<D>::new::<S>(stage, bodies);
    stage.edit_list(|bonds| bonds.push(bond));
}

/// Gives a body these linear and angular accelerations during the next step.
pub(crate) fn thrust<S: Dimension, const D: usize>(
    stage: &mut Stage,
    body: Entity,
    accelerations: [Vec3; 2],
) {
    if accelerations != [Vec3::ZERO; 2] {
        bonds::wake::<S>(stage, body);
        stage.edit_list(|thrusts| thrusts.push(Thrust::<D> { body, accelerations }));
    }
}

pub(crate) fn use_backend<S: Dimension, const D: usize, const A: usize>(
    stage: &mut Stage,
    backend: Backend,
) {
    stage.with_scratch(|_, stepper: &mut Stepper<S, D, A>| stepper.whole.backend = backend);
}
