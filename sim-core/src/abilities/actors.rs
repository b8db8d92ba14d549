//! Making actors, granting them abilities, and running their time.

use super::components::{
    ActorTags, ActorTime, Attributes, Casts, Effects, Granted, KeyedChanges, NEVER, Spent,
    casts_of, effects_of, granted_to,
};
use super::cues::Cue;
use super::errors::Refusal;
use super::ids::{AbilityId, MAX_ATTRIBUTES, Tags};
use super::rulebook::Rulebook;
use super::system::{Abilities, Cast};
use crate::math::Fx;
use crate::{Entity, Game, List, Sim, Stage};

const SETUP: &str = "Rulebook::setup";

/// Working memory of one tick.
#[derive(Default)]
struct Due {
    actors: Vec<Entity>,
    steps: Vec<Cast>,
}

impl Rulebook {
    /// Declares an actor's components. Call it in `Game::setup`.
    pub fn setup(&self, stage: &mut Stage) {
        stage.register::<ActorTime>();
        stage.register::<ActorTags>();
        stage.register::<Attributes>();
        stage.register::<Effects>();
        stage.register::<Casts>();
        stage.register::<KeyedChanges>();
        stage.keep_private::<KeyedChanges>(crate::world::Privacy::Owner);
        stage.declare_additions(Stage::register::<Spent>);
    }

    /// Lets an actor use an ability. Granting it again changes nothing.
    ///
    /// # Errors
    /// If the ability is undefined, the entity is no actor, or it has
    /// [`MAX_GRANTED`](super::MAX_GRANTED) already.
    pub fn grant(
        &self,
        stage: &mut Stage,
        actor: Entity,
        ability: AbilityId,
    ) -> Result<(), Refusal> {
        self.abilities.get(ability.index()).ok_or(Refusal::Undefined)?;
        let granted = &mut stage.get_mut::<Casts>(actor).ok_or(Refusal::NotAnActor)?.granted;
        if granted.iter().any(|held| held.ability == ability) {
            return Ok(());
        }
        granted.push(Granted { ability, ready: 0 }).map_err(|_| Refusal::Full)
    }

    /// Makes a granted ability ready in that many ticks of the actor's clock; with 0, at once.
    pub fn set_cooldown(&self, stage: &mut Stage, actor: Entity, ability: AbilityId, ticks: u32) {
        let Some(index) = granted_to(stage, actor).iter().position(|it| it.ability == ability)
        else {
            return;
        };
        let ready = ActorTime::deadline(stage, actor, ticks);
        if let Some(casts) = stage.get_mut::<Casts>(actor) {
            casts.granted[index].ready = ready;
        }
    }
}

impl<G: Game<Event: From<Cue>>> Abilities<G> {
    /// Gives an entity the defined attributes and these abilities. On an actor it is a respawn: its
    /// effects, casts and cooldowns go, and their cues end.
    ///
    /// # Errors
    /// If an ability is undefined, there are too many, the entity is gone, or [`Rulebook::setup`]
    /// was not called.
    pub fn make_actor(
        &self,
        sim: &mut Sim<G>,
        entity: Entity,
        abilities: &[AbilityId],
    ) -> Result<(), Refusal> {
        sim.require_setup::<Casts>(SETUP).then_some(()).ok_or(Refusal::NotAnActor)?;
        let mut granted = List::<Granted, _>::new();
        for &ability in abilities {
            self.abilities.get(ability.index()).ok_or(Refusal::Undefined)?;
            if granted.iter().all(|held| held.ability != ability) {
                granted.push(Granted { ability, ready: 0 }).map_err(|_| Refusal::Full)?;
            }
        }
        // After the checks, so that a refusal changes nothing.
        self.cancel_where(sim, entity, |_| true);
        self.remove_where(sim, entity, |_| true);
        let mut base = [Fx::ZERO; MAX_ATTRIBUTES];
        base.iter_mut().zip(&self.attributes).for_each(|(base, rule)| *base = rule.base);
        // Serials count on, so that a handle from an earlier life names nothing.
        let effects = sim.get::<Effects>(entity).copied().unwrap_or_default();
        let time = ActorTime { elapsed: Fx::ZERO, advanced_on: sim.tick(), due: NEVER };
        let made = sim.insert(entity, time)
            && sim.insert(entity, ActorTags::default())
            && sim.insert(entity, self.modified(base, &[], Tags::default(), None))
            && sim.insert(entity, effects)
            && sim.insert(entity, Casts { running: List::new(), granted })
            && sim.insert(entity, KeyedChanges::default());
        if made { Ok(()) } else { Err(Refusal::NotAnActor) }
    }

    /// Takes an ability away, cancelling it if it is running.
    pub fn revoke(&self, sim: &mut Sim<G>, actor: Entity, ability: AbilityId) {
        self.cancel(sim, actor, ability);
        if let Some(casts) = sim.get_mut::<Casts>(actor) {
            casts.granted.retain(|held| held.ability != ability);
        }
    }

    /// Runs the effects and steps that are due on actors that are not frozen. Call it once in
    /// `Game::tick`.
    pub fn tick(&self, sim: &mut Sim<G>) {
        if !sim.require_setup::<Casts>(SETUP) {
            return;
        }
        sim.with_scratch(|sim, due: &mut Due| {
            advance_time(sim, &mut due.actors);
            for &actor in &due.actors {
                if self.run_effects(sim, actor) {
                    self.refresh(sim, actor);
                }
            }
            // A step of no ticks, or a fast clock, makes the next step due on this tick too.
            while self.run_steps(sim, due) {}
            due.actors.iter().for_each(|&actor| reschedule(sim, actor));
        });
    }

    /// Every due step begins before any of them acts, so two stuns that land together both land.
    /// Says whether any began.
    fn run_steps(&self, sim: &mut Sim<G>, due: &mut Due) -> bool {
        due.steps.clear();
        for &actor in &due.actors {
            let (now, first) = (ActorTime::of(sim, actor), due.steps.len());
            let mut index = 0;
            while let Some(&cast) = casts_of(sim, actor).get(index) {
                if cast.step_ends <= now {
                    // A cast that ends leaves its place to the next.
                    let Some(next) = self.next_step(sim, actor, index, cast.step_ends) else {
                        continue;
                    };
                    due.steps.push(next);
                }
                index += 1;
            }
            if due.steps.len() > first {
                self.interrupt(sim, actor);
            }
        }
        due.steps.iter().for_each(|&cast| self.perform(sim, cast));
        !due.steps.is_empty()
    }
}

/// Advances each actor that waits for something, and lists those whose wait is over.
fn advance_time(stage: &mut Stage, due: &mut Vec<Entity>) {
    due.clear();
    for row in 0..stage.column::<ActorTime>().rows().len() {
        let times = stage.column::<ActorTime>();
        let (actor, time) = (times.entities()[row], times.rows()[row]);
        // An idle actor's time rests, so its page is neither saved nor hashed again.
        if time.due == NEVER || stage.is_frozen(actor) {
            continue;
        }
        let time = time.on_this_tick(stage, actor);
        *stage.column_mut().row_mut(row) = time;
        if time.due <= time.now() {
            due.push(actor);
        }
    }
}

fn reschedule(stage: &mut Stage, actor: Entity) {
    let now = ActorTime::of(stage, actor);
    let effects = effects_of(stage, actor).iter().map(|it| it.ends.min(it.next_period));
    let steps = casts_of(stage, actor).iter().map(|it| it.step_ends);
    // A cooldown's end runs nothing, but the actor's time must keep going until then.
    let cooldowns = granted_to(stage, actor).iter().map(|it| it.ready).filter(|&ready| ready > now);
    let due = effects.chain(steps).chain(cooldowns).min().unwrap_or(NEVER);
    if let Some(time) = stage.get_mut::<ActorTime>(actor) {
        time.due = due;
    }
}
