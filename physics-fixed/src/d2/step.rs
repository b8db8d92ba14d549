//! Stepping the bodies, and hearing what touched.

use bytemuck::TransparentWrapper;
use retick::math::Transform2;
use retick::{Stage, World};

use crate::character;
use crate::events::ContactEvent;
use crate::flat::{Dynamics, Flat};
use crate::lanes::Backend;
use crate::pipeline::{self, Heard};
use crate::rules::EngineRules;
use crate::rules1;

/// Advances every body by one tick of its clock. Call it once in `Game::tick`.
///
/// Frozen bodies and those whose clock is stopped stay where they are, and nothing can move them.
pub fn step(stage: &mut Stage) {
    if !stage.require_setup::<Dynamics>("d2::setup") {
        return;
    }
    match EngineRules::of(stage) {
        EngineRules::One => rules1::flat::step(stage),
        EngineRules::Live => {
            character::before_step::<Transform2>(stage);
            pipeline::step::<Flat, 2, 1>(stage);
            character::after_step::<Transform2>(stage);
        }
    }
}

/// What began and ceased to touch in the last step, in an order that every node agrees on.
pub fn events(world: &World) -> &[ContactEvent] {
    match EngineRules::of(world) {
        EngineRules::One => world.list(),
        EngineRules::Live => Heard::<2>::peel_slice(world.list()),
    }
}

/// Chooses the instructions that this runner's steps use, until its scratch memory is dropped. No
/// result changes.
pub fn use_backend(stage: &mut Stage, backend: Backend) {
    pipeline::use_backend::<Flat, 2, 1>(stage, backend);
}
