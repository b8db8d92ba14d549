//! A two-player fighting game on [`retick_physics::fighting`].
//!
//! Seats 0 and 1 fight, and any others watch. Every number is in `data/frames.toml`. No rule looks
//! at a seat or a side, so a mirrored fight has the mirrored result.

mod blows;
pub mod bot;
mod bout;
mod data;
mod fighter;
mod fireball;
mod spacing;

use retick::prelude::*;
use retick_physics::fighting::Dpad;

pub use bout::{Bout, Phase};
pub use data::{Blow, FrameData, LoadError};
pub use fighter::{Action, FIGHTER, Fighter};
pub use fireball::{FIREBALL, Fireball};

/// The frame data that [`Duel::default`] plays with.
pub const FRAME_DATA: &str = include_str!("../data/frames.toml");

/// The seats that fight. The first starts on the left.
pub const SEATS: [Player; 2] = [Player(0), Player(1)];

/// The game.
#[derive(Clone, Debug)]
pub struct Duel {
    data: FrameData,
    id: GameId,
}

/// The match's settings. A rematch may change them.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// Tells one match from another. Nothing in a duel is left to luck.
    pub seed: u64,
    /// The match finishes when someone has won this many rounds. With 0 it never does.
    pub rounds_to_win: u8,
    /// After this long, a round goes to the healthier fighter.
    pub round_ticks: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self { seed: 0, rounds_to_win: 2, round_ticks: 60 * 60 }
    }
}

/// What a player holds.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pad {
    /// The directions, as on the screen.
    pub dpad: Dpad,
    /// [`PUNCH`](Self::PUNCH), [`KICK`](Self::KICK) and [`THROW`](Self::THROW), as bits.
    pub buttons: u8,
}

impl Pad {
    /// A jab, or after a motion a special.
    pub const PUNCH: u8 = 1;
    /// A roundhouse, or while crouching a sweep.
    pub const KICK: u8 = 2;
    /// A throw, which cannot be blocked.
    pub const THROW: u8 = 4;
}

/// What the view hears of. A blow's source is the attacker, and its subject the victim.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// The source began a jump or an attack.
    Began(Action),
    /// A blow landed here.
    Hit(Vec2),
    /// A blow was blocked here.
    Blocked(Vec2),
    /// The subject was thrown.
    Thrown,
    /// The source's throw met another.
    ThrowBroken,
    /// The fighters are on their marks for this round.
    Round(u16),
    /// They may move.
    Fight,
    /// A round went to this player, or was drawn. Verified only.
    RoundOver(Option<Player>),
    /// The match went to this player. Verified only.
    MatchOver(Player),
}

impl Duel {
    /// The game with other frame data, in the format of [`FRAME_DATA`].
    pub fn from_toml(text: &str) -> Result<Self, LoadError> {
        let data = FrameData::from_toml(text)?;
        Ok(Self { id: GameId::new("duel", 1).with_values(&data), data })
    }

    /// The frame data, for a view that draws boxes.
    pub fn data(&self) -> &FrameData {
        &self.data
    }
}

impl Default for Duel {
    fn default() -> Self {
        Self::from_toml(FRAME_DATA).expect("the built-in frame data is valid")
    }
}

impl Game for Duel {
    type Config = Rules;
    type Input = Pad;
    type Command = ();
    type Event = Cue;

    fn id(&self) -> GameId {
        self.id
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        sim.seed(rules.seed);
        sim.register::<Fighter>();
        sim.register::<Fireball>();
        *sim.resource_mut() = Bout::default();
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        if SEATS.contains(&player) {
            sim.spawn(FIGHTER).owner(player).with(Fighter::on_mark(&self.data, player));
        }
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        if let Some((fighter, _)) = sim.find_owned::<Fighter>(player) {
            sim.despawn(fighter);
            sim.resource_mut::<Bout>().phase = Phase::Waiting;
        }
    }

    fn sanitize(&self, pad: Pad) -> Pad {
        Pad { buttons: pad.buttons & (Pad::PUNCH | Pad::KICK | Pad::THROW), ..pad }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let phase = sim.resource::<Bout>().phase;
        sim.each(|cx, fighter: &mut Fighter| {
            let pad = if phase.lets_fighters_move() { cx.input() } else { Pad::default() };
            fighter.step(cx, &self.data, pad);
        });
        fireball::fly(sim, &self.data);
        spacing::keep_apart(sim, &self.data);
        if let Some(pair) = fighter::pair(sim) {
            if matches!(phase, Phase::Fight(_)) {
                blows::exchange(sim, &self.data, pair);
            }
            bout::referee(sim, &self.data, pair);
        }
    }
}
