//! Reading actors out of a world, in a tick or for a HUD. What is not an actor reads as zero and
//! empty.

use super::components::{
    ActorTime, Attributes, KeyedChanges, NEVER, casts_of, effects_of, granted_to, tags_of,
};
use super::effects::EffectHandle;
use super::ids::{AbilityId, AttributeId, CueId, EffectId, TagId, Tags};
use super::rulebook::Rulebook;
use super::system::Cast;
use crate::math::Fx;
use crate::{Entity, Player, PredictionKey, World};

/// An effect that is staying on an actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActiveEffect {
    /// For removing it.
    pub handle: EffectHandle,
    /// Which effect.
    pub effect: EffectId,
    /// Who applied it last.
    pub source: Option<Entity>,
    /// How many stacks it has.
    pub stacks: u8,
    /// What is left on the actor's clock, unless it is infinite.
    pub remaining_ticks: Option<u32>,
}

/// One attribute as a HUD shows it. See [`Rulebook::gauge`].
#[derive(Clone, Copy)]
pub struct Gauge<'a> {
    /// The current value in the verified world.
    pub verified: Fx,
    /// The current value in the predicted world.
    pub predicted: Fx,
    attribute: AttributeId,
    changes: Option<&'a KeyedChanges>,
    verified_world: &'a World,
}

impl Gauge<'_> {
    /// What each of a local player's keys that has no verdict yet has done to the value so far.
    pub fn pending(&self, player: Player) -> impl Iterator<Item = (PredictionKey, Fx)> {
        let (attribute, settled) = (self.attribute, self.verified_world.last_command(player));
        (self.changes.into_iter().flat_map(|changes| &changes.0))
            .filter(move |it| {
                it.attribute == attribute && it.key.player == player && it.key.number > settled
            })
            .map(|it| (it.key, it.amount))
    }
}

impl Rulebook {
    /// An attribute's current value: its base with the modifiers applied.
    #[inline]
    pub fn value(&self, world: &World, actor: Entity, attribute: AttributeId) -> Fx {
        world
            .get::<Attributes>(actor)
            .and_then(|it| it.current.get(attribute.index()))
            .copied()
            .unwrap_or_default()
    }

    /// An attribute's base.
    #[inline]
    pub fn base(&self, world: &World, actor: Entity, attribute: AttributeId) -> Fx {
        world
            .get::<Attributes>(actor)
            .and_then(|it| it.base.get(attribute.index()))
            .copied()
            .unwrap_or_default()
    }

    /// Whether an actor has this tag or one below it.
    #[inline]
    pub fn has_tag(&self, world: &World, actor: Entity, tag: TagId) -> bool {
        tags_of(world, actor).is_some_and(|tags| tags.has_any(Tags::only(tag)))
    }

    /// Every actor.
    pub fn actors<'a>(&self, world: &'a World) -> &'a [Entity] {
        world.column::<ActorTime>().entities()
    }

    /// The effects on an actor, oldest first.
    pub fn effects(&self, world: &World, actor: Entity) -> impl Iterator<Item = ActiveEffect> {
        let now = ActorTime::of(world, actor);
        effects_of(world, actor).iter().map(move |it| ActiveEffect {
            handle: EffectHandle { actor, serial: it.serial },
            effect: it.effect,
            source: it.source,
            stacks: it.stacks,
            remaining_ticks: (it.ends != NEVER).then(|| it.ends.saturating_sub(now)),
        })
    }

    /// The abilities that an actor is running, oldest first.
    pub fn casts(&self, world: &World, actor: Entity) -> impl DoubleEndedIterator<Item = Cast> {
        casts_of(world, actor).iter().map(move |cast| cast.describe(world, actor))
    }

    /// The animation of the actor's newest cast that has one.
    pub fn animation(&self, world: &World, actor: Entity) -> Option<CueId> {
        self.casts(world, actor)
            .rev()
            .find_map(|cast| self.step_rule(cast.ability, cast.step).animation)
    }

    /// What is left of an ability's cooldown on the actor's clock, if the ability is granted.
    pub fn cooldown_ticks(&self, world: &World, actor: Entity, ability: AbilityId) -> Option<u32> {
        let granted = granted_to(world, actor).iter().find(|it| it.ability == ability)?;
        Some(granted.ready.saturating_sub(ActorTime::of(world, actor)))
    }

    /// An attribute's verified and predicted values, and the pending change of each unsettled key.
    pub fn gauge<'a>(
        &self,
        verified: &'a World,
        predicted: &'a World,
        actor: Entity,
        attribute: AttributeId,
    ) -> Gauge<'a> {
        Gauge {
            verified: self.value(verified, actor, attribute),
            predicted: self.value(predicted, actor, attribute),
            attribute,
            changes: predicted.get(actor),
            verified_world: verified,
        }
    }
}
