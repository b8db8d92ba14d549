//! Changing bases, and deriving an actor's tags and current values from its effects and casts.

use super::components::{
    ActorTags, Attributes, KeyedChange, KeyedChanges, StayingEffect, casts_of, effects_of, tags_of,
};
use super::definitions::Operation;
use super::ids::{AttributeId, EffectId, MAX_ATTRIBUTES, Tags};
use super::rulebook::Rulebook;
use super::rules::{FACTOR_ONE, ModifierRule};
use crate::math::Fx;
use crate::{Entity, Stage, State, World};

/// The modifiers of one attribute. The sums are exact, so their order cannot matter.
#[derive(Clone, Copy, Default)]
struct Totals {
    add: i128,
    multiply: i128,
    divide: i128,
    overridden: Option<(EffectId, Fx)>,
}

impl Totals {
    fn include(&mut self, modifier: &ModifierRule, effect: &StayingEffect) {
        let scaled = i128::from((modifier.value * effect.strength).raw()) * i128::from(effect.stacks);
        match modifier.operation {
            Operation::Add => self.add += scaled,
            Operation::Multiply => self.multiply += scaled,
            Operation::Divide => self.divide += scaled,
            Operation::Override => {
                self.overridden = self.overridden.max(Some((effect.effect, modifier.value)))
            }
        }
    }

    fn applied_to(&self, base: Fx) -> Fx {
        let plus = |start: Fx, sum: i128| Fx::saturate(i128::from(start.raw()) + sum);
        let sum = plus(base, self.add);
        match self.overridden {
            Some((_, value)) => value,
            None if (self.multiply, self.divide) == (0, 0) => sum,
            None => sum.mul_div(
                plus(FACTOR_ONE, self.multiply).max(Fx::ZERO),
                plus(FACTOR_ONE, self.divide).max(Fx::ONE),
            ),
        }
    }
}

impl Rulebook {
    /// Adds to an attribute's base, within its bounds, and returns by how much the base moved.
    pub fn change(&self, stage: &mut Stage, actor: Entity, attribute: AttributeId, amount: Fx) -> Fx {
        let before = self.base(stage, actor, attribute);
        self.set_base(stage, actor, attribute, before + amount);
        self.base(stage, actor, attribute) - before
    }

    /// Sets an attribute's base, within its bounds.
    pub fn set_base(&self, stage: &mut Stage, actor: Entity, attribute: AttributeId, value: Fx) {
        if let Some(base) =
            stage.get_mut::<Attributes>(actor).and_then(|it| it.base.get_mut(attribute.index()))
        {
            *base = value;
            self.refresh(stage, actor);
        }
    }

    /// How much of the base can be taken before it reaches zero or its minimum.
    pub(super) fn spendable(&self, world: &World, actor: Entity, attribute: AttributeId) -> Fx {
        let floor = self.attributes[attribute.index()].min.max(Fx::ZERO);
        (self.base(world, actor, attribute) - floor).max(Fx::ZERO)
    }

    /// Derives the tags and current values afresh. What moved is put down to the current key.
    pub(super) fn refresh(&self, stage: &mut Stage, actor: Entity) {
        let Some(&before) = stage.get::<Attributes>(actor) else { return };
        let effects = effects_of(stage, actor);
        let from_effects = effects.iter().map(|it| self.effect_rule(it.effect).grants);
        let from_casts =
            casts_of(stage, actor).iter().map(|it| self.step_rule(it.activation.ability, it.step).grants);
        let tags = from_effects.chain(from_casts).fold(Tags::default(), Tags::union);
        let after = self.modified(before.base, effects, tags);
        if tags_of(stage, actor) != Some(tags) {
            stage.insert(actor, ActorTags(tags));
        }
        if !after.same(&before) {
            stage.insert(actor, after);
            note_changes(stage, actor, &before, &after);
        }
    }

    pub(super) fn modified(
        &self,
        base: [Fx; MAX_ATTRIBUTES],
        effects: &[StayingEffect],
        tags: Tags,
    ) -> Attributes {
        let mut totals = [Totals::default(); MAX_ATTRIBUTES];
        for effect in effects {
            let rule = self.effect_rule(effect.effect);
            if !tags.has_any(rule.suspended_by) {
                rule.modifiers.iter().for_each(|it| totals[it.attribute.index()].include(it, effect));
            }
        }
        let mut values = Attributes::default();
        for (index, rule) in self.attributes.iter().enumerate() {
            let cap = rule.capped_by.map_or(Fx::MAX, |cap| values.current[cap.index()]);
            let max = cap.clamp(rule.min, rule.max);
            values.base[index] = base[index].clamp(rule.min, max);
            values.current[index] = totals[index].applied_to(values.base[index]).clamp(rule.min, max);
        }
        values
    }
}

fn note_changes(stage: &mut Stage, actor: Entity, before: &Attributes, after: &Attributes) {
    let Some(key) = stage.key() else { return };
    let Some(changes) = stage.get_mut::<KeyedChanges>(actor) else { return };
    for (index, (&before, &after)) in (0..).zip(before.current.iter().zip(&after.current)) {
        if before != after {
            changes.add(KeyedChange { key, attribute: AttributeId(index), amount: after - before });
        }
    }
}
