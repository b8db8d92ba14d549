//! A platform fighter for four, on the character controller, abilities and the fighting kit.
//!
//! Blows throw a fighter further the less health they have, and one who leaves the stage loses a
//! life. Seats 0 to 3 fight, and any others watch.

mod blows;
pub mod bot;
mod bout;
mod data;
mod fighter;
mod lives;
pub mod party;
mod profile;
mod set;
mod stage;

use retick::abilities::{Activation, Cue, Refusal};
use retick::prelude::*;
use retick_physics::d2;
use retick_physics::fighting::Dpad;

pub use bout::{Bout, Score};
pub use data::{Blow, Brawler, Vitals};
pub use fighter::{Action, FIGHTER, Fighter};
pub use profile::{Build, Name, NameError, Profile, printable};
pub use set::wins;
pub use stage::{BOUNDS, ISLAND, ISLAND_HALF_SIZE, LEDGE, LIFT, PLATFORM_HALF_SIZE, SHUTTLE};

/// How many seats fight.
pub const FIGHTERS: usize = 4;

/// The match's settings. A rematch may change them.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// Decides where the platforms start and where fighters come back in.
    pub seed: u64,
    /// The match finishes when all but one have lost theirs or left. With 0 it never does.
    pub lives: u8,
    /// Whether a bot fights on for one who leaves or drops out, until the seat is taken again.
    /// Otherwise they forfeit.
    pub has_stand_ins: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { seed: 0, lives: 3, has_stand_ins: false }
    }
}

/// What a player holds.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pad {
    /// Left and right run. Down drops through a platform, and up aims a blow upward.
    pub dpad: Dpad,
    /// [`JUMP`](Self::JUMP), [`JAB`](Self::JAB) and [`SMASH`](Self::SMASH), as bits.
    pub buttons: u8,
}

impl Pad {
    /// From the ground, and once more in the air.
    pub const JUMP: u8 = 1;
    /// A quick blow. In the air it is a spin.
    pub const JAB: u8 = 2;
    /// A slow, strong blow. In the air it is a spin too.
    pub const SMASH: u8 = 4;
}

/// A command. A refused one is rejected with a [`Refusal`].
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skill {
    /// A level rush that strikes, on the ground or in the air.
    Lunge,
    /// Takes a few blows for a short time, and a blow that it takes whole throws nobody.
    Shield,
}

/// What the view hears of. A blow's source is the attacker, and its subject the victim.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A blow landed here.
    Hit(Vec2),
    /// A shield took a blow here.
    Blocked(Vec2),
    /// The source left the stage here, after a blow from this player if any. Verified only.
    RingOut(Vec2, Option<Player>),
    /// The source came back in here.
    Returned(Vec2),
    /// From the abilities.
    Cue(Cue),
}

impl From<Cue> for Event {
    fn from(cue: Cue) -> Self {
        Self::Cue(cue)
    }
}

impl Game for Brawler {
    type Config = Rules;
    type Input = Pad;
    type Command = Skill;
    type Event = Event;

    fn id(&self) -> GameId {
        self.id
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        sim.seed(rules.seed);
        d2::setup(sim, d2::Settings::default()).expect("the default settings are in range");
        self.abilities.setup(sim);
        sim.register::<Fighter>();
        *sim.resource_mut() = Bout::default();
        sim.keep_on_restart::<set::Set>();
        stage::build(sim);
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        lives::join(self, sim, player);
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        lives::leave(sim, player);
    }

    fn stand_in(&self, sim: &Sim<Self>, player: Player) -> Option<Pad> {
        let Rules { seed, has_stand_ins, .. } = *sim.config();
        let is_fighting = sim.resource::<Bout>().still_in().any(|fighter| fighter == player);
        (has_stand_ins && is_fighting).then(|| bot::input(sim, player, sim.tick(), seed))
    }

    fn tuning(&self) -> &[u8] {
        self.tuning.as_bytes()
    }

    fn retune(&self, tuning: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(tuning).map_err(|error| format!("save it as UTF-8: {error}"))?;
        Self::load(text).map_err(|error| error.to_string())
    }

    fn sanitize(&self, pad: Pad) -> Pad {
        Pad { buttons: pad.buttons & (Pad::JUMP | Pad::JAB | Pad::SMASH), ..pad }
    }

    fn check(&self, sim: &Sim<Self>, player: Player, &skill: &Skill) -> Result<(), Reason> {
        let (entity, fighter) = sim.find_owned::<Fighter>(player).ok_or(Refusal::NotAnActor)?;
        if fighter.action != Action::Idle {
            return Err(Refusal::Blocked.into());
        }
        Ok(self.abilities.check(sim, entity, self.ability(skill))?)
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, &skill: &Skill) {
        if let Some(entity) = bot::avatar(sim, player) {
            self.abilities
                .activate(sim, entity, Activation::new(self.ability(skill)))
                .expect("it was checked");
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        self.abilities.tick(sim);
        stage::drive(sim);
        sim.each(|cx, fighter: &mut Fighter| fighter.act(self, cx));
        // This carries the fighters with their platforms, those in hit-stop too.
        d2::step(sim);
        blows::exchange(self, sim);
        lives::referee(self, sim);
    }
}
