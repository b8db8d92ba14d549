//! Loading `data/`, and tying its names to the code.

use std::collections::BTreeMap;
use std::error::Error;

use retick::abilities::{Abilities, AbilityId, AttributeId, EffectId, Rulebook};
use retick::prelude::*;
use retick_physics::fighting::{Animation, BakeDef, SpriteSheet};
use serde::{Deserialize, Serialize};

use crate::{Action, Build, Fighter, Skill};

const PIXELS_PER_METRE: Fx = fx!(20);
/// In metres a second. It keeps a launch far inside the longest move that a character can make.
const MAX_SPEED: Fx = fx!(30);

/// What an attack does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blow {
    /// Out of 100 health.
    pub damage: u8,
    /// Away from the attacker and up, in metres a second, against full health.
    pub launch: [Fx; 2],
    /// For how long both fighters stand still.
    pub hit_stop_ticks: u32,
    /// For how long the victim is helpless after that.
    pub stun_ticks: u32,
}

/// What a [`Build`] is good at.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Physique {
    /// In metres a second.
    pub run_speed: Fx,
    /// Launches are divided by it.
    pub weight: Fx,
}

/// `data/tuning.toml`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tuning {
    blows: BTreeMap<String, Blow>,
    even: Physique,
    swift: Physique,
    heavy: Physique,
}

impl Tuning {
    /// A replay can bring any numbers, and none may overflow in a tick.
    fn check(&self) -> Result<(), String> {
        let within =
            |name: &str, value: Fx, least: Fx, most: Fx| match (least..=most).contains(&value) {
                true => Ok(()),
                false => Err(format!("{name} is {value}: keep it from {least} to {most}")),
            };
        for (name, blow) in &self.blows {
            for speed in blow.launch {
                within(&format!("blows.{name}.launch"), speed, -MAX_SPEED, MAX_SPEED)?;
            }
        }
        for (build, physique) in Build::ALL.into_iter().zip(self.physiques()) {
            within(&format!("{build}.run_speed"), physique.run_speed, Fx::ZERO, MAX_SPEED)?;
            within(&format!("{build}.weight"), physique.weight, Fx::HALF, fx!(10))?;
        }
        Ok(())
    }

    fn physiques(&self) -> [Physique; 3] {
        [self.even, self.swift, self.heavy]
    }
}

/// The parser's own report takes several, which a game's log has no room for.
fn in_one_line(error: &toml::de::Error, text: &str) -> String {
    let before = error.span().map_or(0, |span| span.start);
    let line = 1 + text.bytes().take(before).filter(|&byte| byte == b'\n').count();
    format!("line {line}: {}", error.message())
}

/// A fighter's bars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vitals {
    /// From 0 to 100.
    pub health: Fx,
    /// What the shield can still take.
    pub guard: Fx,
}

/// The game.
#[derive(Clone)]
pub struct Brawler {
    pub(crate) id: GameId,
    pub(crate) abilities: Abilities<Self>,
    pub(crate) skills: [AbilityId; 2],
    pub(crate) struck: EffectId,
    health: AttributeId,
    guard: AttributeId,
    /// One for each of [`Action::TAGS`].
    animations: Vec<Animation<Blow>>,
    /// One for each of [`Build::ALL`].
    physiques: [Physique; 3],
    pub(crate) tuning: String,
}

impl Brawler {
    pub(crate) fn load(text: &str) -> Result<Self, Box<dyn Error>> {
        let sheet = SpriteSheet::from_json(include_str!("../data/fighter.json"))?;
        let tuning: Tuning = toml::from_str(text).map_err(|error| in_one_line(&error, text))?;
        tuning.check()?;
        let def = BakeDef { pixels_per_unit: PIXELS_PER_METRE, ..BakeDef::default() };
        let animations = Action::TAGS
            .iter()
            .map(|tag| sheet.bake(tag, &def, |name| tuning.blows.get(name).copied()));
        let rules = Rulebook::new(&toml::from_str(include_str!("../data/abilities.toml"))?)?;
        Ok(Self {
            id: GameId::new("brawler", 1)
                .with_data(&sheet.data_hash())
                .with_data(&rules.data_hash())
                .with_values(&tuning),
            physiques: tuning.physiques(),
            tuning: text.to_owned(),
            skills: [rules.ability("lunge")?, rules.ability("shield")?],
            struck: rules.effect("struck")?,
            health: rules.attribute("health")?,
            guard: rules.attribute("guard")?,
            animations: animations.collect::<Result<_, _>>()?,
            abilities: Abilities::builder(rules)
                .action("lunge", |_, cx, _| Fighter::lunge(cx))
                .build()?,
        })
    }

    pub(crate) fn ability(&self, skill: Skill) -> AbilityId {
        self.skills[skill as usize]
    }

    pub(crate) fn physique(&self, build: Build) -> Physique {
        self.physiques[build as usize]
    }

    /// The boxes of an action. One that is no attack has those of standing.
    pub fn animation(&self, action: Action) -> &Animation<Blow> {
        self.animations.get(action as usize).unwrap_or(&self.animations[0])
    }

    /// The bars of a fighter in any world.
    pub fn vitals(&self, world: &World, fighter: Entity) -> Vitals {
        let value = |attribute| self.abilities.value(world, fighter, attribute);
        Vitals { health: value(self.health), guard: value(self.guard) }
    }

    /// What is left of a skill's cooldown.
    pub fn cooldown_ticks(&self, world: &World, fighter: Entity, skill: Skill) -> u32 {
        self.abilities.cooldown_ticks(world, fighter, self.ability(skill)).unwrap_or(0)
    }
}

impl Default for Brawler {
    fn default() -> Self {
        Self::load(include_str!("../data/tuning.toml")).expect("the built-in data is valid")
    }
}
