//! Checks each definition and turns it into a rule.

use super::definitions::{
    AbilityDef, AttributeDef, ChangeDef, EffectDef, Lifetime, ModifierDef, Operation, StepDef,
};
use super::errors::Problem;
use super::ids::Tags;
use super::names::Names;
use super::rules::{
    AbilityRule, AttributeRule, ChangeRule, EffectRule, FACTOR_ONE, ModifierRule, StepRule,
};
use crate::math::Fx;

/// So that a factor in millionths fits in an `Fx`.
const MAX_FACTOR: Fx = Fx::from_int(1000);
const MAX_STEPS: usize = u8::MAX as usize;

fn refuse(mistaken: bool, why: &'static str) -> Result<(), Problem> {
    if mistaken { Err(Problem::Invalid(why)) } else { Ok(()) }
}

fn each<D, R>(
    definitions: &[D],
    resolve: impl FnMut(&D) -> Result<R, Problem>,
) -> Result<Vec<R>, Problem> {
    definitions.iter().map(resolve).collect()
}

pub(super) fn attribute(names: &Names, def: &AttributeDef) -> Result<AttributeRule, Problem> {
    let (min, max) = (def.min.unwrap_or(Fx::MIN), def.max.unwrap_or(Fx::MAX));
    let capped_by = names.optional_attribute(&def.capped_by)?;
    refuse(min > max, "its min is above its max")?;
    refuse(def.base < min || def.base > max, "its base is outside its bounds")?;
    // `None` is less than any `Some`, so an attribute with no cap passes.
    refuse(
        capped_by >= Some(names.attribute(&def.name)?),
        "capped_by must name an earlier attribute",
    )?;
    Ok(AttributeRule { base: def.base, min, max, capped_by })
}

pub(super) fn effect(names: &mut Names, def: &EffectDef) -> Result<EffectRule, Problem> {
    refuse(def.period_ticks == Some(0), "its period is zero ticks")?;
    refuse(def.lifetime == Lifetime::Ticks(0), "its lifetime is zero ticks: make it instant")?;
    refuse(
        def.stacking.as_ref().is_some_and(|stacking| stacking.limit == 0),
        "its stack limit is zero",
    )?;
    if let (Lifetime::Ticks(ticks), Some(period)) = (def.lifetime, def.period_ticks) {
        let extendable =
            def.stacking.as_ref().is_some_and(|rule| !rule.keep_duration || rule.expire_singly);
        refuse(period > ticks && !extendable, "it would end before its first period")?;
    }
    if def.lifetime == Lifetime::Instant {
        refuse(def.period_ticks.is_some(), "a period needs a lifetime")?;
        refuse(
            !def.modifiers.is_empty(),
            "modifiers need a lifetime: an instant effect makes changes",
        )?;
        refuse(!def.grants.is_empty(), "granting tags needs a lifetime")?;
        refuse(!def.suspended_by.is_empty(), "suspended_by needs a lifetime: use blocked_by")?;
        refuse(def.stacking.is_some(), "stacking needs a lifetime")?;
        refuse(def.running_cue.is_some(), "a running cue needs a lifetime")?;
    }
    Ok(EffectRule {
        lifetime: def.lifetime,
        period_ticks: def.period_ticks,
        changes: each(&def.changes, |def| change(names, def))?,
        modifiers: each(&def.modifiers, |def| modifier(names, def))?,
        grants: names.granted(&def.grants)?,
        requires: names.asked(&def.requires)?,
        blocked_by: blocking(names, &def.blocked_by, &def.requires)?,
        suspended_by: names.asked(&def.suspended_by)?,
        removes: names.asked(&def.removes)?,
        stacking: def.stacking.clone(),
        cue: names.optional_cue(&def.cue)?,
        running_cue: names.optional_cue(&def.running_cue)?,
    })
}

fn blocking(names: &Names, blockers: &[String], required: &[String]) -> Result<Tags, Problem> {
    let blockers = names.asked(blockers)?;
    refuse(names.granted(required)?.has_any(blockers), "it is blocked by a tag that it requires")?;
    Ok(blockers)
}

fn change(names: &mut Names, def: &ChangeDef) -> Result<ChangeRule, Problem> {
    refuse(
        def.absorbed_by.as_ref() == Some(&def.attribute),
        "an attribute cannot absorb its own loss",
    )?;
    Ok(ChangeRule {
        attribute: names.attribute(&def.attribute)?,
        amount: def.amount,
        calculation: def.calculation.as_deref().map(|name| names.calculations.intern(name)),
        absorbed_by: names.optional_attribute(&def.absorbed_by)?,
        verified_only: def.verified_only,
    })
}

fn modifier(names: &Names, def: &ModifierDef) -> Result<ModifierRule, Problem> {
    let value = match def.operation {
        Operation::Add | Operation::Override => def.value,
        Operation::Multiply | Operation::Divide => {
            let millionths = (def.value * FACTOR_ONE).round();
            refuse(
                def.value < Fx::ZERO || def.value > MAX_FACTOR,
                "a factor must be from 0 to 1000",
            )?;
            refuse(
                def.operation == Operation::Divide && millionths == Fx::ZERO,
                "it divides by zero",
            )?;
            millionths - FACTOR_ONE
        }
    };
    Ok(ModifierRule {
        attribute: names.attribute(&def.attribute)?,
        operation: def.operation,
        value,
    })
}

pub(super) fn ability(names: &mut Names, def: &AbilityDef) -> Result<AbilityRule, Problem> {
    refuse(def.steps.is_empty(), "it has no steps")?;
    if def.steps.len() > MAX_STEPS {
        return Err(Problem::TooMany("step", MAX_STEPS));
    }
    for (index, cost) in def.costs.iter().enumerate() {
        refuse(cost.amount < Fx::ZERO, "a cost is negative: give with an effect")?;
        if def.costs[..index].iter().any(|earlier| earlier.attribute == cost.attribute) {
            return Err(Problem::Duplicate("cost", cost.attribute.clone()));
        }
    }
    let (grants, interrupted_by) =
        (names.granted(&def.grants)?, blocking(names, &def.interrupted_by, &def.requires)?);
    let steps = each(&def.steps, |def| step(names, def, grants))?;
    refuse(
        steps.iter().any(|step| step.grants.has_any(interrupted_by)),
        "a tag that it grants interrupts it",
    )?;
    Ok(AbilityRule {
        costs: each(&def.costs, |cost| Ok((names.attribute(&cost.attribute)?, cost.amount)))?,
        cooldown_ticks: def.cooldown_ticks,
        requires: names.asked(&def.requires)?,
        blocked_by: blocking(names, &def.blocked_by, &def.requires)?.union(interrupted_by),
        cancels: names.asked(&def.cancels)?,
        interrupted_by,
        steps,
    })
}

fn step(names: &mut Names, def: &StepDef, inherited: Tags) -> Result<StepRule, Problem> {
    Ok(StepRule {
        ticks: def.ticks,
        grants: names.granted(&def.grants)?.union(inherited),
        self_effects: each(&def.self_effects, |name| names.effect(name))?,
        target_effects: each(&def.target_effects, |name| names.effect(name))?,
        action: def.action.as_deref().map(|name| names.actions.intern(name)),
        cue: names.optional_cue(&def.cue)?,
        animation: names.optional_cue(&def.animation)?,
    })
}
