//! The scene of the ability system: eight actors who use random abilities on each other.

use retick::abilities::{Abilities, AbilityId, Activation, Cue, Rulebook};
use retick::prelude::*;

struct Brawl {
    abilities: Abilities<Self>,
    known: [AbilityId; 3],
}

impl Game for Brawl {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = Cue;

    fn id(&self) -> GameId {
        GameId::new("brawl", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        self.abilities.setup(sim);
        for _ in 0..8 {
            let actor = sim.spawn(Prefab::new("actor")).id();
            self.abilities.make_actor(sim, actor, &self.known).expect("three abilities fit");
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        self.abilities.tick(sim);
        let [caster, target, ability] = [8, 8, 3].map(|bound| sim.dice().below(bound) as usize);
        let [caster, target] = [caster, target].map(|index| sim.entities()[index]);
        // Many are refused, which is part of the scene.
        _ = self.abilities.activate(sim, caster, Activation::new(self.known[ability]).on(target));
    }
}

pub fn abilities(ticks: u32, engine_rules: u16) -> u64 {
    let definitions =
        toml::from_str(include_str!("abilities.toml")).expect("the scene's rules parse");
    let rules = Rulebook::new(&definitions).expect("the scene's rules are sound");
    let known =
        ["ignite", "clout", "retreat"].map(|name| rules.ability(name).expect("it is in the rules"));
    super::play(
        Brawl { abilities: Abilities::builder(rules).build().expect("no action is named"), known },
        ticks,
        engine_rules,
    )
}
