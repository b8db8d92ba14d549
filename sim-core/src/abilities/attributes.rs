//! Changing bases, and deriving an actor's tags and current values from its effects and casts.

use super::bonuses::forget_ended;
use super::components::{
    ActorTags, Attributes, KeyedChange, KeyedChanges, Spent, StayingEffect, casts_of, effects_of,
    tags_of,
};
use super::edition::Edition;
use super::formula::Totals;
use super::ids::{AttributeId, MAX_ATTRIBUTES, Tags};
use super::rulebook::Rulebook;
use crate::math::Fx;
use crate::{Entity, Stage, State, World};

impl Rulebook {
    /// Changes an attribute for good, within its bounds, and returns by how much it moved.
    ///
    /// A gain goes to the base. A loss lowers the current value by that much: it uses up what
    /// effects add, those that end soonest first, and takes the rest from the base.
    pub fn change(
        &self,
        stage: &mut Stage,
        actor: Entity,
        attribute: AttributeId,
        amount: Fx,
    ) -> Fx {
        match amount < Fx::ZERO {
            true => (Edition::of(stage).lose)(self, stage, actor, attribute, -amount),
            false => self.move_base(stage, actor, attribute, amount),
        }
    }

    pub(crate) fn move_base(
        &self,
        stage: &mut Stage,
        actor: Entity,
        attribute: AttributeId,
        by: Fx,
    ) -> Fx {
        let before = self.base(stage, actor, attribute);
        self.set_base(stage, actor, attribute, before + by);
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

    /// How much can be taken before it reaches zero or its minimum.
    pub(super) fn spendable(&self, world: &World, actor: Entity, attribute: AttributeId) -> Fx {
        let floor = self.attributes[attribute.index()].min.max(Fx::ZERO);
        ((Edition::of(world).holding)(self, world, actor, attribute) - floor).max(Fx::ZERO)
    }

    /// Derives the tags and current values afresh. What moved is put down to the current key.
    pub(crate) fn refresh(&self, stage: &mut Stage, actor: Entity) {
        let Some(&before) = stage.get::<Attributes>(actor) else { return };
        forget_ended(stage, actor);
        let effects = effects_of(stage, actor);
        let from_effects = effects.iter().map(|it| self.effect_rule(it.effect).grants);
        let from_casts = casts_of(stage, actor)
            .iter()
            .map(|it| self.step_rule(it.activation.ability, it.step).grants);
        let tags = from_effects.chain(from_casts).fold(Tags::default(), Tags::union);
        let after = self.modified(before.base, effects, tags, stage.get(actor));
        // Only what changed is written, so that the other pages need no saving.
        if tags_of(stage, actor) != Some(tags) {
            stage.insert(actor, ActorTags(tags));
        }
        if !after.same(&before) {
            stage.insert(actor, after);
            note_changes(stage, actor, &before, &after);
        }
    }

    /// Like [`refresh`](Self::refresh), but a cap that fell takes no base down yet: it may be back
    /// within the tick.
    pub(super) fn refresh_sparing_bases(&self, stage: &mut Stage, actor: Entity) {
        let Some(&Attributes { base, .. }) = stage.get(actor) else { return };
        self.refresh(stage, actor);
        if let Some(values) = stage.get_mut::<Attributes>(actor) {
            values.base = base;
        }
    }

    pub(super) fn modified(
        &self,
        base: [Fx; MAX_ATTRIBUTES],
        effects: &[StayingEffect],
        tags: Tags,
        spent: Option<&Spent>,
    ) -> Attributes {
        let mut totals = [Totals::default(); MAX_ATTRIBUTES];
        for effect in effects {
            let rule = self.effect_rule(effect.effect);
            if !tags.has_any(rule.suspended_by) {
                rule.modifiers
                    .iter()
                    .for_each(|it| totals[it.attribute.index()].include(it, effect));
            }
        }
        let mut values = Attributes::default();
        for (index, rule) in self.attributes.iter().enumerate() {
            // A cap is an earlier attribute, so its current value is already in `values`.
            let cap = rule.capped_by.map_or(Fx::MAX, |cap| values.current[cap.index()]);
            let max = cap.clamp(rule.min, rule.max);
            let (attribute, base) = (AttributeId(index as u8), base[index].clamp(rule.min, max));
            let current = match spent.filter(|spent| spent.touches(attribute)) {
                Some(spent) => self.breakdown(attribute, base, effects, tags).value(spent),
                None => totals[index].applied_to(base),
            };
            (values.base[index], values.current[index]) = (base, current.clamp(rule.min, max));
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
