//! Stepping the bodies, and hearing what touched.

use retick::math::Transform2;
use retick::{Stage, World};

use crate::character;
use crate::events::ContactEvent;
use crate::flat::Dynamics;
use crate::lanes::Backend;
use crate::rules1;

/// Advances every body by one tick of its clock. Call it once in `Game::tick`.
///
/// Frozen bodies and those whose clock is stopped stay where they are, and nothing can move them.
pub fn step(stage: &mut Stage) {
    if !stage.require_setup::<Dynamics>("d2::setup") {
        return;
    }
    if stage.engine_rules() == 1 {
        return rules1::flat::step(stage);
    }
    character::before_step::<Transform2>(stage);
    rules1::flat::step(stage);
    character::after_step::<Transform2>(stage);
}

/// What began and ceased to touch in the last step, in an order that every node agrees on.
pub fn events(world: &World) -> &[ContactEvent] {
    world.list()
}

/// Chooses the instructions that this runner's steps use, until its scratch memory is dropped. No result changes.
pub fn use_backend(stage: &mut Stage, backend: Backend) {
    rules1::flat::use_backend(stage, backend);
}
