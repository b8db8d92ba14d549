//! Attributes, effects, tags, abilities and cues. All their state is in the world, so all of it is
//! predicted, and a rejected ability goes as a unit when its tick is run again.
//!
//! ```
//! use retick::abilities::*;
//! use retick::Sandbox;
//! use retick::prelude::*;
//!
//! #[derive(State, Clone, Copy)]
//! struct Mage;
//!
//! struct Duel {
//!     abilities: Abilities<Duel>,
//!     sprint: AbilityId,
//! }
//!
//! impl Game for Duel {
//!     type Config = ();
//!     type Input = ();
//!     type Command = Activation;
//!     type Event = Cue;
//!
//!     fn id(&self) -> GameId {
//!         GameId::new("duel", 1).with_data(&self.abilities.data_hash())
//!     }
//!     fn setup(&self, _: &(), sim: &mut Sim<Self>) {
//!         self.abilities.setup(sim);
//!         sim.prefab(Prefab::new("mage")).with(Mage);
//!     }
//!     fn join(&self, sim: &mut Sim<Self>, player: Player) {
//!         let mage = sim.spawn(Prefab::new("mage")).owner(player).id();
//!         self.abilities.make_actor(sim, mage, &[self.sprint]).expect("one ability fits");
//!     }
//!     fn check(&self, sim: &Sim<Self>, player: Player, command: &Activation) -> Result<(), Reason> {
//!         let (mage, _) = sim.find_owned::<Mage>(player).ok_or(Refusal::NotAnActor)?;
//!         Ok(self.abilities.check(sim, mage, command.ability)?)
//!     }
//!     fn apply(&self, sim: &mut Sim<Self>, player: Player, command: &Activation) {
//!         if let Some((mage, _)) = sim.find_owned::<Mage>(player) {
//!             self.abilities.activate(sim, mage, *command).expect("it was checked");
//!         }
//!     }
//!     fn tick(&self, sim: &mut Sim<Self>) {
//!         self.abilities.tick(sim);
//!     }
//! }
//!
//! let haste = ModifierDef::new("speed", Operation::Multiply, fx!(1.5));
//! let rules = Rulebook::new(
//!     &Definitions::default()
//!         .attribute(AttributeDef::new("mana", 100))
//!         .attribute(AttributeDef::new("speed", 6))
//!         .effect(EffectDef::timed("haste", 120).modifier(haste))
//!         .ability(AbilityDef::new("sprint").cost("mana", 10).step(StepDef::new(0).self_effect("haste"))),
//! )?;
//! let (sprint, speed) = (rules.ability("sprint")?, rules.attribute("speed")?);
//! let mut game = Sandbox::new(Duel { abilities: Abilities::builder(rules.clone()).build()?, sprint }, (), 1);
//!
//! game.command(Player(0), Activation::new(sprint));
//! game.step()?;
//! assert_eq!(rules.value(&game.world, game.world.entities()[0], speed), fx!(9));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod actors;
mod attributes;
mod bonuses;
mod casts;
mod components;
mod cues;
mod definitions;
mod edition;
mod effects;
mod errors;
mod fingerprint;
mod formula;
mod ids;
mod names;
mod reading;
mod resolve;
mod rulebook;
mod rules;
mod system;

pub use components::Activation;
pub use cues::{Cue, CuePhase};
pub use definitions::{
    AbilityDef, AttributeDef, ChangeDef, CostDef, Definitions, EffectDef, Lifetime, ModifierDef,
    Operation, StackBy, Stacking, StepDef,
};
pub(crate) use edition::Edition;
pub use effects::{Application, EffectHandle};
pub use errors::{DefinitionError, Problem, Refusal};
pub use ids::{
    AbilityId, AttributeId, CueId, EffectId, MAX_ATTRIBUTES, MAX_CASTS, MAX_EFFECTS, MAX_GRANTED,
    MAX_TAGS, TagId,
};
pub use reading::{ActiveEffect, Gauge};
pub use rulebook::Rulebook;
pub use system::{Abilities, AbilitiesBuilder, Cast, Hit};
