//! Trying a level on the physics, before any game does.

use retick::Sandbox;
use retick::prelude::*;
use retick_physics::{d2, d3};

use crate::{Form, Level, LevelError};

/// Has the physics of as many dimensions as its config says, and nothing else.
struct Empty;

impl Game for Empty {
    type Config = u8;
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("retick.level", 1)
    }

    fn setup(&self, &dimensions: &u8, sim: &mut Sim<Self>) {
        let set_up = if dimensions == 2 {
            d2::setup(sim, Default::default())
        } else {
            d3::setup(sim, Default::default())
        };
        set_up.expect("the default settings are in range");
    }

    fn tick(&self, _: &mut Sim<Self>) {}
}

impl Level {
    /// Spawns it alone, with the default settings of its first piece's physics.
    ///
    /// # Errors
    /// One for each piece that the physics refuses.
    pub fn try_alone(&self) -> Result<World, Vec<LevelError>> {
        let is_flat = self.pieces.first().is_none_or(|piece| matches!(piece.form, Form::Flat(_)));
        let (mut trial, mut errors) =
            (Sandbox::new(Empty, if is_flat { 2 } else { 3 }, 1), Vec::new());
        let spawn = |sim: &mut Sim<Empty>| {
            errors.extend(self.pieces.iter().filter_map(|piece| piece.spawn(sim).err()))
        };
        trial.edit(spawn).expect("the physics declares all that it uses");
        if errors.is_empty() { Ok(trial.world) } else { Err(errors) }
    }
}
