//! A top-down brawl for up to 256 players, which uses all of Retick's prediction.
//!
//! | Prefab | Policy | Because |
//! |---|---|---|
//! | [`FIGHTER`] | `PredictedIfOwned` | one's own must answer at once, and the others' must not jitter |
//! | [`SHOT`] | `Full` | it flies straight, so a guess is nearly always right |
//! | [`PICKUP`], [`FOUNTAIN`] | `Relay` | two players must not both see themselves take one |
//! | [`BALL`] | `SoftCorrection` | there are too many to rewind |
//!
//! Lengths are in metres and speeds in metres a second. Abilities are in `data/abilities.toml`.

mod attacks;
mod bodies;
pub mod bot;
mod fighters;
mod floor;
mod pickups;
mod shots;
mod skills;

use retick::abilities::{Abilities, Activation, Cue, Refusal, Rulebook};
use retick::prelude::*;
use retick_physics::d2;

pub use bodies::{BALL, BALL_RADIUS, WALL};
pub use fighters::{FIGHTER, Fighter, Spot};
pub use pickups::{FOUNTAIN, Gift, PICKUP, Pickup};
pub use shots::{Missile, SHOT, Shot};
pub use skills::{Action, Heading, Skill, Vitals};

/// The game.
#[derive(Clone)]
pub struct Arena {
    abilities: Abilities<Arena>,
    ids: skills::Ids,
}

/// The match's settings.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// Seeds the layout and all the dice.
    pub seed: u64,
    /// How many loose balls roll about. The floor grows by 4 square metres for each.
    pub bodies: u16,
    /// The match finishes when a fighter has scored this many knock-outs. With 0 it never does.
    pub knock_outs_to_win: u16,
}

impl Default for Rules {
    fn default() -> Self {
        Self { seed: 0, bodies: 50, knock_outs_to_win: 0 }
    }
}

/// The stick with which a player walks. Each axis runs from -127 to 127.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pad {
    /// To the right.
    pub x: i8,
    /// Up the screen.
    pub y: i8,
}

impl Pad {
    /// No longer than 1, so that a diagonal is no faster.
    fn lean(self) -> Vec2 {
        (vec2(self.x, self.y) / 127).clamp_length(Fx::ONE)
    }
}

/// What the view hears of.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A cue of an ability or an effect.
    Cue(Cue),
    /// The source struck the subject, here.
    Hit(Vec2),
    /// A fireball or a slam went off here.
    Blast(Vec2),
    /// The source's zap ran from the first point to the second.
    Beam(Vec2, Vec2),
    /// The source took the subject.
    PickedUp(Gift),
    /// The source was knocked out, by this player if they are still there. Verified only.
    KnockedOut(Option<Player>),
    /// The source is back, here.
    Respawned(Vec2),
}

impl From<Cue> for Event {
    fn from(cue: Cue) -> Self {
        Self::Cue(cue)
    }
}

impl Arena {
    /// The abilities' definitions, for a view that reads cooldowns, gauges and cues.
    pub fn rulebook(&self) -> &Rulebook {
        &self.abilities
    }
}

impl Default for Arena {
    fn default() -> Self {
        skills::load().expect("the built-in abilities are valid")
    }
}

impl Game for Arena {
    type Config = Rules;
    type Input = Pad;
    type Command = Action;
    type Event = Event;

    const MAX_SEATS: u16 = 256;

    fn id(&self) -> GameId {
        GameId::new("arena", 1).with_data(&self.abilities.data_hash())
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        sim.seed(rules.seed);
        sim.prefab(FIGHTER).policy(Policy::PredictedIfOwned).with(Fighter::default());
        sim.prefab(SHOT).policy(Policy::Full);
        sim.prefab(PICKUP).policy(Policy::Relay);
        sim.prefab(FOUNTAIN).policy(Policy::Relay);
        sim.prefab(BALL).policy(Policy::SoftCorrection);
        sim.register::<Shot>();
        sim.track::<Spot>(fighters::TRACKED_TICKS);
        self.abilities.setup(sim);
        bodies::setup(sim);
        pickups::setup(sim);
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        fighters::enter(self, sim, player);
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        if let Some(fighter) = fighters::of(sim, player) {
            sim.despawn(fighter);
        }
    }

    fn sanitize(&self, pad: Pad) -> Pad {
        Pad { x: pad.x.max(-127), y: pad.y.max(-127) }
    }

    fn check(&self, sim: &Sim<Self>, player: Player, action: &Action) -> Result<(), Reason> {
        let fighter = fighters::of(sim, player).ok_or(Refusal::NotAnActor)?;
        Ok(self.abilities.check(sim, fighter, self.ability(action.skill))?)
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, action: &Action) {
        let fighter = fighters::of(sim, player).expect("the command was checked");
        let activation = Activation::new(self.ability(action.skill)).aimed(action.aim.direction());
        self.abilities.activate(sim, fighter, activation).expect("the command was checked");
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        self.abilities.tick(sim);
        fighters::walk(self, sim);
        d2::step(sim);
        fighters::follow_bodies(sim);
        shots::fly(self, sim);
        pickups::collect(self, sim);
        pickups::restock(sim);
        fighters::fall_and_rise(self, sim);
    }
}
