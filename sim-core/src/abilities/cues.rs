//! Cues: what effects and abilities tell the view, as ordinary events.

use super::components::{casts_of, effects_of};
use super::ids::CueId;
use super::rulebook::Rulebook;
use crate::math::Fx;
use crate::{Entity, Game, Sim, State, World};

/// The event of a cue. The game's `Event` must convert from it.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cue {
    /// Which cue.
    pub id: CueId,
    /// What it did.
    pub phase: CuePhase,
    /// The actor on which it plays.
    pub actor: Entity,
    /// For an effect's one-shot cue, who applied the effect.
    pub source: Option<Entity>,
    /// For an effect's one-shot cue, how far its changes moved their attributes: a damage number.
    pub amount: Fx,
}

/// What a cue did. On one actor, a cue's `Started` and `Ended` alternate however many things run
/// it.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum CuePhase {
    /// A one-shot cue played.
    Once,
    /// A running cue or an animation began.
    Started,
    /// It stopped. An actor that is despawned ends none of its cues: it disappears.
    Ended,
}

impl Cue {
    pub(super) fn new(id: CueId, phase: CuePhase, actor: Entity) -> Self {
        Self { id, phase, actor, source: None, amount: Fx::ZERO }
    }

    pub(super) fn emit<G: Game<Event: From<Cue>>>(self, sim: &mut Sim<G>) {
        // The id and phase go in the kind, because events are never matched by their payload.
        let kind = u32::from(self.id.0) << 2 | self.phase as u32;
        let event = sim.emit(self.into()).source(self.actor).kind(kind);
        if let Some(source) = self.source {
            event.subject(source);
        }
    }
}

impl Rulebook {
    /// The cues and animations that have started on an actor and not ended, each once. A late
    /// joiner's view starts from these.
    pub fn running_cues(&self, world: &World, actor: Entity) -> impl Iterator<Item = CueId> {
        let uses = self.cue_uses(world, actor);
        let earlier = uses.clone();
        uses.enumerate()
            .filter(move |&(n, cue)| earlier.clone().take(n).all(|it| it != cue))
            .map(|(_, cue)| cue)
    }

    fn cue_uses(&self, world: &World, actor: Entity) -> impl Iterator<Item = CueId> + Clone {
        let effects =
            effects_of(world, actor).iter().map(|it| self.effect_rule(it.effect).running_cue);
        let casts = casts_of(world, actor)
            .iter()
            .map(|it| self.step_rule(it.activation.ability, it.step).animation);
        effects.chain(casts).flatten()
    }

    /// Call it once something has stopped using one cue and started using another.
    pub(super) fn swap_cue<G: Game<Event: From<Cue>>>(
        &self,
        sim: &mut Sim<G>,
        actor: Entity,
        old: Option<CueId>,
        new: Option<CueId>,
    ) {
        if old == new {
            return;
        }
        for (cue, phase, uses) in [(old, CuePhase::Ended, 0), (new, CuePhase::Started, 1)] {
            if let Some(cue) =
                cue.filter(|&cue| self.cue_uses(sim, actor).filter(|&it| it == cue).count() == uses)
            {
                Cue::new(cue, phase, actor).emit(sim);
            }
        }
    }
}
