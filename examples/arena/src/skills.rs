//! The commands, and the tie between `data/abilities.toml` and the code.

use std::error::Error;

use retick::abilities::{
    Abilities, AbilityId, AttributeId, DefinitionError, EffectId, Rulebook, TagId,
};
use retick::prelude::*;

use crate::{Arena, Missile, attacks, fighters, shots};

/// A command: three bytes.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    /// What to do.
    pub skill: Skill,
    /// Which way. A shield and a slam ignore it.
    pub aim: Heading,
}

/// What a fighter can do. A refused one is rejected with a [`Refusal`](retick::abilities::Refusal).
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skill {
    /// A short rush.
    Dash,
    /// The follow-up to a dash: a blow to everything around, as the dash ends.
    Slam,
    /// A shot that burns whom it hits, and scatters balls.
    Fireball,
    /// Soaks up blows for a while, and keeps stuns off.
    Shield,
    /// A shot that leaves its victim helpless.
    Stun,
    /// After a wind-up, a shot that slows and drains. It stacks.
    Poison,
    /// A beam that hits at once, where its player saw the others.
    Zap,
}

impl Skill {
    /// Every skill.
    pub const ALL: [Self; 7] =
        [Self::Dash, Self::Slam, Self::Fireball, Self::Shield, Self::Stun, Self::Poison, Self::Zap];

    /// Its ability's name in the data.
    pub fn name(self) -> &'static str {
        ["dash", "slam", "fireball", "shield", "stun", "poison", "zap"][self as usize]
    }
}

/// A direction, in 65,536ths of a turn anticlockwise from the x axis.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heading(pub u16);

impl Heading {
    const TURN: Fx = Fx::from_int(1 << 16);

    /// The nearest heading to that of `offset`.
    pub fn of(offset: Vec2) -> Self {
        Self(offset.angle().mul_div(Self::TURN, Fx::TAU).round_int() as u16)
    }

    /// A vector of length 1.
    pub fn direction(self) -> Vec2 {
        Vec2::from_angle(Fx::from(self.0).mul_div(Fx::TAU, Self::TURN))
    }
}

/// A fighter's bars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vitals {
    /// From 0 to 100.
    pub health: Fx,
    /// From 0 to 100.
    pub mana: Fx,
    /// What the shield can still take.
    pub shield: Fx,
}

/// The names of the data that the code uses, looked up once.
#[derive(Clone, Copy)]
pub(crate) struct Ids {
    pub skills: List<AbilityId, { Skill::ALL.len() }>,
    pub health: AttributeId,
    pub mana: AttributeId,
    pub shield: AttributeId,
    pub speed: AttributeId,
    pub dashing: TagId,
    pub helpless: TagId,
    pub burnt: EffectId,
    pub slammed: EffectId,
    pub zapped: EffectId,
    pub stunned: EffectId,
    pub poisoned: EffectId,
    pub down: EffectId,
    pub regenerating: EffectId,
    pub healed: EffectId,
    pub refreshed: EffectId,
}

impl Ids {
    fn find(rules: &Rulebook) -> Result<Self, DefinitionError> {
        let mut skills = List::new();
        for skill in Skill::ALL {
            skills.push(rules.ability(skill.name())?).expect("there is a place for each");
        }
        Ok(Self {
            skills,
            health: rules.attribute("health")?,
            mana: rules.attribute("mana")?,
            shield: rules.attribute("shield")?,
            speed: rules.attribute("speed")?,
            dashing: rules.tag("state.dashing")?,
            helpless: rules.tag("helpless")?,
            burnt: rules.effect("burnt")?,
            slammed: rules.effect("slammed")?,
            zapped: rules.effect("zapped")?,
            stunned: rules.effect("stunned")?,
            poisoned: rules.effect("poisoned")?,
            down: rules.effect("down")?,
            regenerating: rules.effect("regenerating")?,
            healed: rules.effect("healed")?,
            refreshed: rules.effect("refreshed")?,
        })
    }
}

pub(crate) fn load() -> Result<Arena, Box<dyn Error>> {
    let rules = Rulebook::new(&toml::from_str(include_str!("../data/abilities.toml"))?)?;
    let ids = Ids::find(&rules)?;
    let abilities = Abilities::builder(rules)
        .action("lunge", |_, cx, cast| fighters::lunge(cx, cast.aim.truncate()))
        .action("shoot_fireball", |_, cx, cast| {
            shots::shoot(cx, Missile::Fireball, cast.aim.truncate())
        })
        .action("shoot_bolt", |_, cx, cast| shots::shoot(cx, Missile::Bolt, cast.aim.truncate()))
        .action("shoot_dart", |_, cx, cast| shots::shoot(cx, Missile::Dart, cast.aim.truncate()))
        .action("slam", move |abilities, cx, _| attacks::slam(abilities, cx, ids.slammed))
        .action("zap", move |abilities, cx, cast| {
            attacks::zap(abilities, cx, ids.zapped, cast.aim.truncate())
        })
        .calculation("blow", |_, cx, hit| attacks::roll_damage(cx, hit.amount))
        .build()?;
    Ok(Arena { abilities, ids })
}

impl Arena {
    /// The ability behind a skill.
    pub fn ability(&self, skill: Skill) -> AbilityId {
        self.ids.skills[skill as usize]
    }

    /// The bars of a fighter in any world.
    pub fn vitals(&self, world: &World, fighter: Entity) -> Vitals {
        let value = |attribute| self.abilities.value(world, fighter, attribute);
        Vitals {
            health: value(self.ids.health),
            mana: value(self.ids.mana),
            shield: value(self.ids.shield),
        }
    }
}
