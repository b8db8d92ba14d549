//! Stepping the bodies, and hearing what touched.

use bytemuck::TransparentWrapper;
use retick::math::Transform3;
use retick::{Stage, World};

use crate::character;
use crate::events::ContactEvent;
use crate::lanes::Backend;
use crate::pipeline::{self, Heard};
use crate::rules::EngineRules;
use crate::rules1;
use crate::solid::{Dynamics, Solid};

/// Advances every body by one tick of its clock. Call it once in `Game::tick`.
///
/// Frozen bodies and those whose clock is stopped stay where they are, and nothing can move them.
pub fn step(stage: &mut Stage) {
    if !stage.require_setup::<Dynamics>("d3::setup") {
        return;
    }
    match EngineRules::of(stage) {
        EngineRules::One => rules1::solid::step(stage),
        EngineRules::Live => {
            character::before_step::<Transform3>(stage);
            pipeline::step::<Solid, 3, 3>(stage);
            character::after_step::<Transform3>(stage);
        }
    }
}

/// What began and ceased to touch in the last step, in an order that every node agrees on.
pub fn events(world: &World) -> &[ContactEvent] {
    match EngineRules::of(world) {
        EngineRules::One => world.list(),
        EngineRules::Live => Heard::<3>::peel_slice(world.list()),
    }
}

/// Chooses the instructions that this runner's steps use, until its scratch memory is dropped. No
/// result changes.
pub fn use_backend(stage: &mut Stage, backend: Backend) {
    pipeline::use_backend::<Solid, 3, 3>(stage, backend);
}
