//! The smallest game: two bytes of input and eight of state, so that what is measured is the
//! session.

pub mod bot;

use retick::mix;
use retick::prelude::*;

/// The game. It seats up to 64 players and never finishes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Minimal;

/// The match's settings.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// Where the [`Tally`] starts.
    pub seed: u64,
}

/// Sixteen buttons.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pad(pub u16);

/// Every input so far, folded into one number. One wrong input changes it for good.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally(pub u64);

impl Game for Minimal {
    type Config = Rules;
    type Input = Pad;
    type Command = ();
    type Event = ();

    const MAX_SEATS: u16 = 256;

    fn id(&self) -> GameId {
        GameId::new("minimal", 1)
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        *sim.resource_mut() = Tally(rules.seed);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let Tally(mut tally) = sim.resource();
        for player in sim.players() {
            tally = mix(tally, u64::from(player.0) << 16 | u64::from(sim.input_of(player).0));
        }
        *sim.resource_mut() = Tally(tally);
    }
}

#[cfg(test)]
mod tests;
