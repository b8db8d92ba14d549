//! Pucks as a GDExtension. The project in `project/` loads it.
#![expect(unsafe_code, reason = "every GDExtension has an unsafe entry")]

use godot::prelude::*;
use pucks::{Puck, Pucks, Rules, Score};
use retick_godot::Export;

struct PucksExtension;

#[gdextension]
// SAFETY: the project keeps to the bindings' rules: it uses Godot's objects on the main thread, and
// none once freed.
unsafe impl ExtensionLibrary for PucksExtension {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            retick_godot::set_game(|level| {
                Ok(Export::new(Pucks::new(level)?, Rules::default())
                    .component::<Puck>()
                    .resource::<Score>())
            });
        }
    }
}
