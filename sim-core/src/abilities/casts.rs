//! Activating, stepping and cancelling abilities.

use super::components::{Activation, ActorTime, Casts, RunningCast, casts_of, granted_to, tags_of};
use super::cues::{Cue, CuePhase};
use super::errors::Refusal;
use super::ids::{AbilityId, MAX_CASTS, TagId, Tags};
use super::rulebook::Rulebook;
use super::system::{Abilities, Cast};
use crate::math::{Fx, Vec2, Vec3};
use crate::{Entity, Game, Sim, Stage, World};

impl Activation {
    /// With no target and no aim.
    pub const fn new(ability: AbilityId) -> Self {
        Self { ability, target: None, aim: Vec3::ZERO }
    }

    /// With a target.
    #[must_use]
    pub const fn on(self, target: Entity) -> Self {
        Self { target: Some(target), ..self }
    }

    /// With an aim in the plane.
    #[must_use]
    pub const fn aimed(self, aim: Vec2) -> Self {
        self.aimed_3d(aim.extend(Fx::ZERO))
    }

    /// With an aim in space.
    #[must_use]
    pub const fn aimed_3d(self, aim: Vec3) -> Self {
        Self { aim, ..self }
    }
}

impl RunningCast {
    pub(super) fn describe(&self, world: &World, caster: Entity) -> Cast {
        let Activation { ability, target, aim } = self.activation;
        let step_remaining_ticks = self.step_ends.saturating_sub(ActorTime::of(world, caster));
        Cast { caster, ability, target, aim, key: self.key, step: self.step, step_remaining_ticks }
    }
}

impl Rulebook {
    /// Whether [`activate`](Abilities::activate) would succeed now: the body of `Game::check`.
    ///
    /// # Errors
    /// The refusal that `activate` would give.
    pub fn check(&self, stage: &Stage, caster: Entity, ability: AbilityId) -> Result<(), Refusal> {
        let time = stage.get::<ActorTime>(caster).ok_or(Refusal::NotAnActor)?;
        self.check_at(stage, caster, ability, time.on_this_tick(stage, caster).now())
    }

    /// Whether an ability is usable in a world between ticks: for greying out a button, or for a
    /// bot.
    ///
    /// # Errors
    /// Why it is not.
    pub fn is_ready(
        &self,
        world: &World,
        caster: Entity,
        ability: AbilityId,
    ) -> Result<(), Refusal> {
        self.check_at(world, caster, ability, ActorTime::of(world, caster))
    }

    fn check_at(
        &self,
        world: &World,
        caster: Entity,
        ability: AbilityId,
        now: u32,
    ) -> Result<(), Refusal> {
        let tags = tags_of(world, caster).ok_or(Refusal::NotAnActor)?;
        let rule = self.abilities.get(ability.index()).ok_or(Refusal::Undefined)?;
        let granted = granted_to(world, caster).iter().find(|it| it.ability == ability);
        let ready = granted.ok_or(Refusal::NotGranted)?.ready;
        tags.admit(rule.requires, rule.blocked_by)?;
        // The casts that activating it would cancel take up no room.
        let surviving =
            casts_of(world, caster).iter().filter(|cast| !self.cast_grants(cast, rule.cancels));
        if ready > now {
            Err(Refusal::OnCooldown)
        } else if surviving.clone().any(|cast| cast.activation.ability == ability) {
            Err(Refusal::AlreadyRunning)
        } else if rule
            .costs
            .iter()
            .any(|&(attribute, cost)| self.spendable(world, caster, attribute) < cost)
        {
            Err(Refusal::CannotAfford)
        } else if surviving.count() == MAX_CASTS {
            Err(Refusal::Full)
        } else {
            Ok(())
        }
    }

    fn cast_grants(&self, cast: &RunningCast, tags: Tags) -> bool {
        self.step_rule(cast.activation.ability, cast.step).grants.has_any(tags)
    }
}

impl<G: Game<Event: From<Cue>>> Abilities<G> {
    /// Checks an ability, pays for it, starts its cooldown and begins its first step, under the
    /// current key.
    ///
    /// # Errors
    /// If the caster is no actor or lacks the ability, or its tags, cooldown, costs or running
    /// casts forbid it.
    pub fn activate(
        &self,
        sim: &mut Sim<G>,
        caster: Entity,
        activation: Activation,
    ) -> Result<(), Refusal> {
        // An undefined id gives the inert rule, which has no steps. The check refuses it before
        // they are read.
        let (ability, rule) = (activation.ability, self.ability_rule(activation.ability));
        self.check(sim, caster, ability)?;
        self.cancel_where(sim, caster, |cast| self.cast_grants(cast, rule.cancels));
        for &(attribute, cost) in &rule.costs {
            self.change(sim, caster, attribute, -cost);
        }
        self.set_cooldown(sim, caster, ability, rule.cooldown_ticks);
        let step_ends = ActorTime::deadline(sim, caster, rule.steps[0].ticks);
        let cast = RunningCast { activation, key: sim.key(), step: 0, step_ends };
        let casts = sim.get_mut::<Casts>(caster).ok_or(Refusal::NotAnActor)?;
        casts.running.push(cast).map_err(|_| Refusal::Full)?;
        self.swap_cue(sim, caster, None, rule.steps[0].animation);
        self.refresh(sim, caster);
        self.interrupt(sim, caster);
        self.perform(sim, cast.describe(sim, caster));
        self.pass_empty_steps(sim, caster, ability);
        Ok(())
    }

    /// Ends a running ability's step now and begins the next, under the ability's own key: a charge
    /// that is let go. Says whether it was running.
    pub fn end_step(&self, sim: &mut Sim<G>, caster: Entity, ability: AbilityId) -> bool {
        let Some(index) = sim.get::<Casts>(caster).and_then(|casts| casts.find(ability)) else {
            return false;
        };
        let now = ActorTime::deadline(sim, caster, 0);
        if let Some(next) = self.next_step(sim, caster, index, now) {
            self.interrupt(sim, caster);
            self.perform(sim, next);
            self.pass_empty_steps(sim, caster, ability);
        }
        true
    }

    /// Stops a running ability, and says whether it was running. Its cost and cooldown stand.
    pub fn cancel(&self, sim: &mut Sim<G>, caster: Entity, ability: AbilityId) -> bool {
        self.cancel_where(sim, caster, |cast| cast.activation.ability == ability) > 0
    }

    /// Stops the running abilities that grant this tag or one below it, and returns how many.
    pub fn cancel_tagged(&self, sim: &mut Sim<G>, caster: Entity, tag: TagId) -> usize {
        self.cancel_where(sim, caster, |cast| self.cast_grants(cast, Tags::only(tag)))
    }

    pub(super) fn interrupt(&self, sim: &mut Sim<G>, caster: Entity) {
        let tags = tags_of(sim, caster).unwrap_or_default();
        self.cancel_where(sim, caster, |cast| {
            tags.has_any(self.ability_rule(cast.activation.ability).interrupted_by)
        });
    }

    pub(super) fn cancel_where(
        &self,
        sim: &mut Sim<G>,
        caster: Entity,
        stops: impl Fn(&RunningCast) -> bool,
    ) -> usize {
        let mut count = 0;
        while let Some(index) = casts_of(sim, caster).iter().position(&stops) {
            let cast = sim.get_mut::<Casts>(caster).and_then(|casts| casts.running.remove(index));
            let animation =
                cast.and_then(|it| self.step_rule(it.activation.ability, it.step).animation);
            self.swap_cue(sim, caster, animation, None);
            count += 1;
        }
        if count > 0 {
            self.refresh(sim, caster);
        }
        count
    }

    fn pass_empty_steps(&self, sim: &mut Sim<G>, caster: Entity, ability: AbilityId) {
        while let Some(index) = sim.get::<Casts>(caster).and_then(|casts| casts.find(ability))
            && let cast = casts_of(sim, caster)[index]
            && cast.step_ends <= ActorTime::of(sim, caster)
            && let Some(next) = self.next_step(sim, caster, index, cast.step_ends)
        {
            self.interrupt(sim, caster);
            self.perform(sim, next);
        }
    }

    /// Moves a cast into a step that starts at `start`, and returns it for
    /// [`perform`](Self::perform). After the last step it ends the cast.
    pub(super) fn next_step(
        &self,
        sim: &mut Sim<G>,
        caster: Entity,
        index: usize,
        start: u32,
    ) -> Option<Cast> {
        let cast = casts_of(sim, caster)[index];
        let ability = cast.activation.ability;
        sim.with_key(cast.key, |sim| {
            let Some(rule) = self.ability_rule(ability).steps.get(usize::from(cast.step) + 1)
            else {
                self.cancel(sim, caster, ability);
                return None;
            };
            let next = RunningCast {
                step: cast.step + 1,
                step_ends: start.saturating_add(rule.ticks),
                ..cast
            };
            sim.get_mut::<Casts>(caster)?.running[index] = next;
            self.swap_cue(
                sim,
                caster,
                self.step_rule(ability, cast.step).animation,
                rule.animation,
            );
            self.refresh(sim, caster);
            Some(next.describe(sim, caster))
        })
    }

    /// Plays the cue, applies the effects and runs the action of a step that has just begun.
    pub(super) fn perform(&self, sim: &mut Sim<G>, cast: Cast) {
        let (caster, rule) = (cast.caster, self.step_rule(cast.ability, cast.step));
        // Each step of each ability counts its spawns apart from the others.
        let part = u32::from(cast.ability.0) << 8 | u32::from(cast.step);
        sim.as_part_of_key(cast.key, part, |sim| {
            if let Some(cue) = rule.cue {
                Cue::new(cue, CuePhase::Once, caster).emit(sim);
            }
            let on_self = rule.self_effects.iter().map(|effect| (caster, effect));
            let on_target =
                rule.target_effects.iter().filter_map(|effect| Some((cast.target?, effect)));
            for (actor, effect) in on_self.chain(on_target) {
                // An effect that is refused, by an immunity say, does not fail its ability.
                _ = self.apply(sim, actor, effect.by(caster));
            }
            if let Some(action) = rule.action.filter(|_| sim.contains(caster)) {
                sim.as_entity(caster, |cx| self.actions[action](self, cx, &cast));
            }
        });
    }
}
