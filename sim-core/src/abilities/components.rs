//! An actor's state. It is split by how often each part changes, and holds deadlines rather than
//! countdowns, so a tick on which nothing is due writes only the small `ActorTime`.

use super::ids::{
    AbilityId, AttributeId, EffectId, MAX_ATTRIBUTES, MAX_CASTS, MAX_EFFECTS, MAX_GRANTED, Tags,
};
use crate::math::{Fx, Vec3};
use crate::{Entity, List, PredictionKey, Stage, State, Tick, World};

/// A deadline that is never reached.
pub(super) const NEVER: u32 = u32::MAX;
/// Bounds the periods and steps that one tick can owe.
pub(super) const MAX_PACE: u32 = 64;
/// How many of the latest pairs of key and attribute an actor remembers.
const KEYED_CHANGES_KEPT: usize = 8;

/// The actor's own time in ticks, against which its deadlines stand. It rests while nothing is due.
#[derive(State, Clone, Copy)]
pub(super) struct ActorTime {
    pub elapsed: Fx,
    /// So that a command, which runs before the tick proper, starts its timers on this tick's time.
    pub advanced_on: Tick,
    /// No deadline is earlier.
    pub due: u32,
}

impl ActorTime {
    pub fn now(&self) -> u32 {
        self.elapsed.floor_int().max(0) as u32
    }

    /// As it will be once it has been advanced on this tick.
    pub fn on_this_tick(self, stage: &Stage, actor: Entity) -> Self {
        if self.advanced_on == stage.tick() || stage.is_frozen(actor) {
            return self;
        }
        Self {
            elapsed: self.elapsed + stage.pace_of(actor).min(Fx::from_int(MAX_PACE as i32)),
            advanced_on: stage.tick(),
            ..self
        }
    }

    /// The deadline that many ticks from now. The actor will be woken for it.
    pub fn deadline(stage: &mut Stage, actor: Entity, ticks: u32) -> u32 {
        let Some(time) = stage.get::<Self>(actor).map(|time| time.on_this_tick(stage, actor))
        else {
            return NEVER;
        };
        let deadline = time.now().saturating_add(ticks);
        stage.insert(actor, Self { due: time.due.min(deadline), ..time });
        deadline
    }

    /// Advances the actor ahead of the tick proper if something falls due on it, and says whether
    /// it does.
    pub fn catch_up(stage: &mut Stage, actor: Entity) -> bool {
        let time = stage.get::<Self>(actor).map(|time| time.on_this_tick(stage, actor));
        time.is_some_and(|time| {
            time.due <= time.now() && !stage.is_frozen(actor) && stage.insert(actor, time)
        })
    }

    pub fn of(world: &World, actor: Entity) -> u32 {
        world.get(actor).map_or(0, Self::now)
    }
}

#[derive(State, Clone, Copy, Default)]
pub(super) struct Attributes {
    pub base: [Fx; MAX_ATTRIBUTES],
    pub current: [Fx; MAX_ATTRIBUTES],
}

/// All that the actor's effects and casts grant.
#[derive(State, Clone, Copy, Default)]
pub(super) struct ActorTags(pub Tags);

#[derive(State, Clone, Copy)]
pub(super) struct StayingEffect {
    pub effect: EffectId,
    pub serial: u32,
    pub stacks: u8,
    pub strength: Fx,
    pub source: Option<Entity>,
    pub key: Option<PredictionKey>,
    pub ends: u32,
    pub next_period: u32,
}

#[derive(State, Clone, Copy, Default)]
pub(super) struct Effects {
    pub staying: List<StayingEffect, MAX_EFFECTS>,
    pub last_serial: u32,
}

/// How much of each effect's bonuses losses have used up, by serial. Only an actor with such an
/// effect has it.
#[derive(State, Clone, Copy, Default)]
pub(super) struct Spent(pub List<(u32, [Fx; MAX_ATTRIBUTES]), MAX_EFFECTS>);

impl Spent {
    pub fn of(&self, serial: u32, attribute: AttributeId) -> Fx {
        self.0.iter().find(|it| it.0 == serial).map_or(Fx::ZERO, |it| it.1[attribute.index()])
    }

    pub fn touches(&self, attribute: AttributeId) -> bool {
        self.0.iter().any(|it| it.1[attribute.index()] != Fx::ZERO)
    }

    pub fn set(&mut self, serial: u32, attribute: AttributeId, amount: Fx) {
        if self.0.iter().all(|it| it.0 != serial) {
            // It has a row for each staying effect at most, so only foreign bytes can have filled
            // it.
            _ = self.0.push((serial, Default::default()));
        }
        self.0
            .iter_mut()
            .filter(|it| it.0 == serial)
            .for_each(|it| it.1[attribute.index()] = amount);
    }
}

/// A request to use an ability. It is state, so it can be a game's `Command` or part of one.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activation {
    /// What to use.
    pub ability: AbilityId,
    /// Who gets the steps' `target_effects`. Whether it is in range is for the game to check.
    pub target: Option<Entity>,
    /// A direction or a place, kept for the steps' actions. In 2D, z is 0.
    pub aim: Vec3,
}

#[derive(State, Clone, Copy)]
pub(super) struct RunningCast {
    pub activation: Activation,
    pub key: Option<PredictionKey>,
    pub step: u8,
    pub step_ends: u32,
}

#[derive(State, Clone, Copy)]
pub(super) struct Granted {
    pub ability: AbilityId,
    pub ready: u32,
}

/// An ability runs at most once at a time, so its id names the cast.
#[derive(State, Clone, Copy, Default)]
pub(super) struct Casts {
    pub running: List<RunningCast, MAX_CASTS>,
    pub granted: List<Granted, MAX_GRANTED>,
}

impl Casts {
    pub fn find(&self, ability: AbilityId) -> Option<usize> {
        self.running.iter().position(|cast| cast.activation.ability == ability)
    }
}

#[derive(State, Clone, Copy)]
pub(super) struct KeyedChange {
    pub key: PredictionKey,
    pub attribute: AttributeId,
    pub amount: Fx,
}

/// What the latest keys did to current values, for a HUD. Verified ticks keep it too, since a tick
/// that asked which kind it was could never be promoted.
#[derive(State, Clone, Copy, Default)]
pub(super) struct KeyedChanges(pub List<KeyedChange, KEYED_CHANGES_KEPT>);

impl KeyedChanges {
    pub fn add(&mut self, mut change: KeyedChange) {
        let same = self
            .0
            .iter()
            .position(|held| (held.key, held.attribute) == (change.key, change.attribute));
        if let Some(held) = same.and_then(|index| self.0.remove(index)) {
            change.amount += held.amount;
        } else if self.0.is_full() {
            self.0.remove(0);
        }
        if change.amount != Fx::ZERO {
            self.0.push(change).expect("room was made above");
        }
    }
}

pub(super) fn tags_of(world: &World, actor: Entity) -> Option<Tags> {
    world.get::<ActorTags>(actor).map(|tags| tags.0)
}

pub(super) fn effects_of(world: &World, actor: Entity) -> &[StayingEffect] {
    world.get::<Effects>(actor).map_or(&[], |effects| &effects.staying)
}

pub(super) fn casts_of(world: &World, actor: Entity) -> &[RunningCast] {
    world.get::<Casts>(actor).map_or(&[], |casts| &casts.running)
}

pub(super) fn granted_to(world: &World, actor: Entity) -> &[Granted] {
    world.get::<Casts>(actor).map_or(&[], |casts| &casts.granted)
}
