//! Applying, stacking, running and removing effects.

use super::components::{ActorTime, Effects, MAX_PACE, NEVER, StayingEffect, effects_of, tags_of};
use super::cues::{Cue, CuePhase};
use super::definitions::{Lifetime, StackBy, Stacking};
use super::edition::Edition;
use super::errors::Refusal;
use super::ids::{EffectId, MAX_EFFECTS, TagId, Tags};
use super::rules::{ChangeRule, EffectRule};
use super::system::{Abilities, Hit};
use crate::math::Fx;
use crate::{Entity, Game, Sim, Stage, State};

/// An effect to apply, with who applies it and how strongly. A bare [`EffectId`] converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Application {
    effect: EffectId,
    source: Option<Entity>,
    strength: Fx,
}

impl From<EffectId> for Application {
    fn from(effect: EffectId) -> Self {
        Self { effect, source: None, strength: Fx::ONE }
    }
}

impl EffectId {
    /// This effect, as applied by `source`.
    pub fn by(self, source: Entity) -> Application {
        Application { source: Some(source), ..self.into() }
    }
}

impl Application {
    /// Scales the changes, the added modifiers and each factor's distance from one: a level, a
    /// charge.
    #[must_use]
    pub fn strength(self, strength: impl Into<Fx>) -> Self {
        Self { strength: strength.into(), ..self }
    }
}

/// Names one staying effect, with all its stacks. It is state, and is never reused on its actor.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[state(whole)]
pub struct EffectHandle {
    pub(super) actor: Entity,
    pub(super) serial: u32,
}

impl<G: Game<Event: From<Cue>>> Abilities<G> {
    /// Applies an effect under the current key, and returns its handle unless it is instant.
    ///
    /// The periods and expiries that the target has on this tick come first, wherever in the tick
    /// this is called.
    ///
    /// # Errors
    /// If the effect is undefined, the target is no actor, its tags forbid the effect, or it has no
    /// room.
    pub fn apply(
        &self,
        sim: &mut Sim<G>,
        target: Entity,
        application: impl Into<Application>,
    ) -> Result<Option<EffectHandle>, Refusal> {
        let application = application.into();
        let rule = self.effects.get(application.effect.index()).ok_or(Refusal::Undefined)?;
        if (Edition::of(sim).catch_up)(sim, target) {
            // They are no part of the command that is being applied.
            sim.as_part_of_key(None, 0, |sim| _ = self.run_effects(sim, target));
        }
        let admitted =
            tags_of(sim, target).ok_or(Refusal::NotAnActor)?.admit(rule.requires, rule.blocked_by);
        // Values are derived once, afterwards, so that replacing a raised cap does not let it dip.
        let handle = admitted.and_then(|()| {
            self.take_out(sim, target, |it| self.effect_grants(it, rule.removes));
            (rule.lifetime != Lifetime::Instant)
                .then(|| self.stay(sim, target, application))
                .transpose()
        });
        self.refresh(sim, target);
        let handle = handle?;
        self.interrupt(sim, target);
        if rule.period_ticks.is_none() {
            self.make_changes(sim, target, application);
        }
        Ok(handle)
    }

    /// Removes an effect with all its stacks, and says whether it was still there.
    pub fn remove(&self, sim: &mut Sim<G>, handle: EffectHandle) -> bool {
        self.remove_where(sim, handle.actor, |effect| effect.serial == handle.serial) > 0
    }

    /// Removes the effects that grant this tag or one below it, and returns how many.
    pub fn remove_tagged(&self, sim: &mut Sim<G>, actor: Entity, tag: TagId) -> usize {
        self.remove_where(sim, actor, |it| self.effect_grants(it, Tags::only(tag)))
    }

    fn effect_grants(&self, effect: &StayingEffect, tags: Tags) -> bool {
        self.effect_rule(effect.effect).grants.has_any(tags)
    }

    pub(super) fn remove_where(
        &self,
        sim: &mut Sim<G>,
        actor: Entity,
        goes: impl Fn(&StayingEffect) -> bool,
    ) -> usize {
        let count = self.take_out(sim, actor, goes);
        self.refresh(sim, actor);
        count
    }

    /// Removes effects and ends their cues, leaving the refresh to the caller.
    fn take_out(
        &self,
        sim: &mut Sim<G>,
        actor: Entity,
        goes: impl Fn(&StayingEffect) -> bool,
    ) -> usize {
        let mut count = 0;
        while let Some(index) = effects_of(sim, actor).iter().position(&goes) {
            let gone =
                sim.get_mut::<Effects>(actor).and_then(|effects| effects.staying.remove(index));
            self.swap_cue(
                sim,
                actor,
                gone.and_then(|it| self.effect_rule(it.effect).running_cue),
                None,
            );
            count += 1;
        }
        count
    }

    fn stay(
        &self,
        sim: &mut Sim<G>,
        actor: Entity,
        application: Application,
    ) -> Result<EffectHandle, Refusal> {
        let rule = self.effect_rule(application.effect);
        let shared = rule.stacking.as_ref().and_then(|stacking| {
            let shares = |it: &StayingEffect| {
                stacking.by == StackBy::Target || it.source == application.source
            };
            let index = effects_of(sim, actor)
                .iter()
                .position(|it| it.effect == application.effect && shares(it));
            Some((stacking, index?))
        });
        // Before `started`, which would already write the actor's time.
        if shared.is_none() && effects_of(sim, actor).len() == MAX_EFFECTS {
            return Err(Refusal::Full);
        }
        let fresh = started(sim, actor, rule, application);
        let serial = match shared {
            Some((stacking, index)) => {
                let held = effects_of(sim, actor)[index];
                if held.stacks >= stacking.limit {
                    self.retire_stack(sim, actor, &held);
                }
                add_stack(sim, actor, index, fresh, stacking)
            }
            None => {
                let serial = add_effect(sim, actor, fresh)?;
                self.swap_cue(sim, actor, None, rule.running_cue);
                serial
            }
        };
        Ok(EffectHandle { actor, serial })
    }

    fn make_changes(&self, sim: &mut Sim<G>, target: Entity, application: Application) {
        let Application { effect, source, strength } = application;
        let rule = self.effect_rule(effect);
        let mut moved = Fx::ZERO;
        for change in &rule.changes {
            if change.verified_only && !sim.is_verified() {
                continue;
            }
            let hit = Hit {
                effect,
                source,
                target,
                attribute: change.attribute,
                amount: change.amount * strength,
            };
            let amount = change.calculation.map_or(hit.amount, |calculation| {
                sim.as_entity(target, |cx| self.calculations[calculation](self, cx, &hit))
            });
            let amount = amount + self.absorb(sim, target, change, amount);
            moved += self.change(sim, target, change.attribute, amount);
        }
        if let Some(cue) = rule.cue {
            Cue { source, amount: moved, ..Cue::new(cue, CuePhase::Once, target) }.emit(sim);
        }
    }

    /// Takes what it can of a loss from the absorbing attribute, and returns how much that was.
    fn absorb(&self, stage: &mut Stage, target: Entity, change: &ChangeRule, amount: Fx) -> Fx {
        let Some(shield) = change.absorbed_by.filter(|_| amount < Fx::ZERO) else {
            return Fx::ZERO;
        };
        let share = self.spendable(stage, target, shield).min(-amount);
        self.change(stage, target, shield, -share);
        share
    }

    /// Runs the periods and expiries that are due, earliest first. Of those due together, periods
    /// go first. Says whether it ended on an expiry, after which the caller must refresh.
    pub(super) fn run_effects(&self, sim: &mut Sim<G>, actor: Entity) -> bool {
        let (now, mut expired) = (ActorTime::of(sim, actor), false);
        // `false` sorts first, so the last period runs before an expiry of the same tick.
        let next = |it: &StayingEffect| (it.next_period, false).min((it.ends, true));
        while let Some((index, &effect)) =
            effects_of(sim, actor).iter().enumerate().min_by_key(|(_, it)| next(it))
            && let (due, expires) = next(&effect)
            && due <= now
        {
            // A period must see the bases as the expiries before it left them.
            if core::mem::replace(&mut expired, expires) && !expires {
                self.refresh(sim, actor);
            }
            sim.with_key(effect.key, |sim| match expires {
                true => self.expire(sim, actor, index, effect),
                false => self.run_period(sim, actor, index, effect),
            });
        }
        expired
    }

    fn run_period(&self, sim: &mut Sim<G>, actor: Entity, index: usize, effect: StayingEffect) {
        let rule = self.effect_rule(effect.effect);
        let next_period = effect.next_period.saturating_add(rule.period_ticks.unwrap_or(NEVER));
        // Only foreign bytes can be further behind, and they must not stall the tick.
        let next_period = next_period.max(ActorTime::of(sim, actor).saturating_sub(MAX_PACE));
        replace(sim, actor, index, StayingEffect { next_period, ..effect });
        if tags_of(sim, actor).is_some_and(|tags| !tags.has_any(rule.suspended_by)) {
            let strength = effect.strength * i32::from(effect.stacks);
            self.make_changes(
                sim,
                actor,
                Application { effect: effect.effect, source: effect.source, strength },
            );
        }
    }

    fn expire(&self, sim: &mut Sim<G>, actor: Entity, index: usize, effect: StayingEffect) {
        let rule = self.effect_rule(effect.effect);
        if effect.stacks > 1
            && rule.stacking.as_ref().is_some_and(|stacking| stacking.expire_singly)
        {
            let ends = effect.ends.saturating_add(lifetime_ticks(rule));
            self.retire_stack(sim, actor, &effect);
            replace(sim, actor, index, StayingEffect { stacks: effect.stacks - 1, ends, ..effect });
        } else {
            self.take_out(sim, actor, |it| it.serial == effect.serial);
        }
        (Edition::of(sim).after_expiry)(self, sim, actor);
    }
}

impl Tags {
    pub(super) fn admit(self, requires: Tags, blocked_by: Tags) -> Result<(), Refusal> {
        if self.has_any(blocked_by) {
            return Err(Refusal::Blocked);
        }
        if self.has_all(requires) { Ok(()) } else { Err(Refusal::MissingTag) }
    }
}

fn lifetime_ticks(rule: &EffectRule) -> u32 {
    if let Lifetime::Ticks(ticks) = rule.lifetime { ticks } else { NEVER }
}

/// The effect as it is when it starts now.
fn started(
    stage: &mut Stage,
    actor: Entity,
    rule: &EffectRule,
    application: Application,
) -> StayingEffect {
    let Application { effect, source, strength } = application;
    let ends = ActorTime::deadline(stage, actor, lifetime_ticks(rule));
    let next_period = ActorTime::deadline(stage, actor, rule.period_ticks.unwrap_or(NEVER));
    StayingEffect {
        effect,
        serial: 0,
        stacks: 1,
        strength,
        source,
        key: stage.key(),
        ends,
        next_period,
    }
}

fn add_effect(stage: &mut Stage, actor: Entity, fresh: StayingEffect) -> Result<u32, Refusal> {
    let effects = stage.get_mut::<Effects>(actor).ok_or(Refusal::NotAnActor)?;
    effects.last_serial = effects.last_serial.wrapping_add(1);
    effects
        .staying
        .push(StayingEffect { serial: effects.last_serial, ..fresh })
        .map_err(|_| Refusal::Full)?;
    Ok(effects.last_serial)
}

/// The stack takes the latest source and key, and the greatest strength.
fn add_stack(
    stage: &mut Stage,
    actor: Entity,
    index: usize,
    fresh: StayingEffect,
    stacking: &Stacking,
) -> u32 {
    let held = effects_of(stage, actor)[index];
    let stacked = StayingEffect {
        serial: held.serial,
        stacks: held.stacks.saturating_add(1).min(stacking.limit),
        strength: held.strength.max(fresh.strength),
        ends: if stacking.keep_duration { held.ends } else { fresh.ends },
        next_period: if stacking.restart_period { fresh.next_period } else { held.next_period },
        ..fresh
    };
    replace(stage, actor, index, stacked);
    held.serial
}

fn replace(stage: &mut Stage, actor: Entity, index: usize, effect: StayingEffect) {
    if let Some(effects) = stage.get_mut::<Effects>(actor) {
        effects.staying[index] = effect;
    }
}
