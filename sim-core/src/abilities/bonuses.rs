//! What each effect adds to an attribute, and how much of that losses have used up.
//!
//! A loss comes out of the bonus that ends soonest, so an effect takes only its unspent part when
//! it goes.

use core::cmp::Reverse;

use super::components::{Spent, StayingEffect, effects_of, tags_of};
use super::formula::Totals;
use super::ids::{AttributeId, MAX_EFFECTS, Tags};
use super::rulebook::Rulebook;
use crate::math::Fx;
use crate::{Entity, List, Stage};

/// One attribute's value, split into what it would be without bonuses and what each effect adds to
/// that.
pub(super) struct Breakdown {
    attribute: AttributeId,
    /// The penalties and overrides.
    plain: Totals,
    /// Before any bound, with nothing spent.
    whole: Fx,
    /// Each effect's serial and worth, the last to end first. A worth counts only the effects that
    /// outlast it, so it stays the same when an earlier one ends.
    worths: List<(u32, Fx), MAX_EFFECTS>,
}

impl Breakdown {
    /// The value before any bound.
    pub fn value(&self, spent: &Spent) -> Fx {
        let used = |&(serial, worth): &(u32, Fx)| spent.of(serial, self.attribute).min(worth);
        self.worths.iter().map(used).fold(self.whole, |value, used| value - used)
    }

    /// Takes what it can of `loss` from the bonuses, and returns the rest.
    fn spend(&self, spent: &mut Spent, mut loss: Fx) -> Fx {
        // From the effect that ends soonest.
        for &(serial, worth) in self.worths.iter().rev() {
            let used = spent.of(serial, self.attribute);
            let taken = (worth - used).min(loss);
            if taken > Fx::ZERO {
                spent.set(serial, self.attribute, used + taken);
                loss -= taken;
            }
        }
        loss
    }
}

impl Rulebook {
    pub(super) fn breakdown(
        &self,
        attribute: AttributeId,
        base: Fx,
        effects: &[StayingEffect],
        tags: Tags,
    ) -> Breakdown {
        let modifiers = |effect: &StayingEffect| {
            let rule = self.effect_rule(effect.effect);
            let active = !tags.has_any(rule.suspended_by);
            rule.modifiers.iter().filter(move |it| active && it.attribute == attribute)
        };
        let mut in_order =
            List::<_, MAX_EFFECTS>::from_slice(effects).expect("they come from such a list");
        in_order.sort_unstable_by_key(|it| Reverse((it.ends, it.serial)));
        let mut plain = Totals::default();
        for effect in effects {
            modifiers(effect)
                .filter(|it| !it.is_bonus(effect))
                .for_each(|it| plain.include(it, effect));
        }
        let (mut totals, mut whole, mut worths) = (plain, plain.applied_to(base), List::new());
        for effect in &in_order {
            modifiers(effect)
                .filter(|it| it.is_bonus(effect))
                .for_each(|it| totals.include(it, effect));
            let before = core::mem::replace(&mut whole, totals.applied_to(base));
            if whole > before {
                worths
                    .push((effect.serial, whole - before))
                    .expect("there is room for every effect");
            }
        }
        Breakdown { attribute, plain, whole, worths }
    }

    /// Lowers the current value by `loss`, bonuses first, and returns how far it moved.
    pub(super) fn lose(
        &self,
        stage: &mut Stage,
        actor: Entity,
        attribute: AttributeId,
        loss: Fx,
    ) -> Fx {
        let (base, shown) =
            (self.base(stage, actor, attribute), self.value(stage, actor, attribute));
        let tags = tags_of(stage, actor).unwrap_or_default();
        let breakdown = self.breakdown(attribute, base, effects_of(stage, actor), tags);
        let mut rest = loss;
        if !breakdown.worths.is_empty() {
            let mut spent = stage.get::<Spent>(actor).copied().unwrap_or_default();
            // What a bound hides is forfeited, or it would soak up the loss unseen.
            let hidden = (breakdown.value(&spent) - shown).max(Fx::ZERO);
            rest = breakdown.spend(&mut spent, loss + hidden);
            stage.insert(actor, spent);
        }
        let lowered = if rest > Fx::ZERO { breakdown.plain.lowered(base, rest) } else { base };
        self.set_base(stage, actor, attribute, lowered);
        match breakdown.plain.is_overridden() {
            true => self.base(stage, actor, attribute) - base,
            false => self.value(stage, actor, attribute) - shown,
        }
    }

    /// One of an effect's stacks is about to end or be replaced. It is the one that was spent
    /// first.
    pub(super) fn retire_stack(&self, stage: &mut Stage, actor: Entity, effect: &StayingEffect) {
        let Some(mut spent) = stage.get::<Spent>(actor).copied() else { return };
        for attribute in (0..self.attributes.len() as u8).map(AttributeId) {
            let used = spent.of(effect.serial, attribute);
            if used > Fx::ZERO {
                let base = self.base(stage, actor, attribute);
                let breakdown =
                    self.breakdown(attribute, base, effects_of(stage, actor), Tags::default());
                let worth = breakdown
                    .worths
                    .iter()
                    .find(|it| it.0 == effect.serial)
                    .map_or(Fx::ZERO, |it| it.1);
                let left = used.min(worth) - worth / i32::from(effect.stacks.max(1));
                spent.set(effect.serial, attribute, left.max(Fx::ZERO));
            }
        }
        stage.insert(actor, spent);
    }
}

/// Drops what was spent of effects that have gone, and the component once it is empty.
pub(super) fn forget_ended(stage: &mut Stage, actor: Entity) {
    let Some(held) = stage.get::<Spent>(actor) else { return };
    let mut kept = *held;
    kept.0.retain(|(serial, _)| effects_of(stage, actor).iter().any(|it| it.serial == *serial));
    if kept.0.is_empty() {
        stage.remove::<Spent>(actor);
    } else if kept.0.len() < held.0.len() {
        stage.insert(actor, kept);
    }
}
