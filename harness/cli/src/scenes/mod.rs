//! The engine's golden scenes. Each runs that many ticks and gives one hash over all of them.

mod abilities;
mod flat;
mod machines;
mod numbers;
mod solid;

use retick::engine::WorldHasher;

use retick::prelude::*;
use retick::{Sandbox, mix};

pub use abilities::abilities;
pub use flat::{joints_2d, pile_2d, walkers_2d};
pub use machines::machines;
pub use numbers::{maths, random};
pub use solid::pile_3d;

/// A game with no players, made of two functions.
struct Staged {
    setup: fn(&mut Sim<Self>),
    tick: fn(&mut Sim<Self>),
}

impl Game for Staged {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("scene", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        (self.setup)(sim);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        (self.tick)(sim);
    }
}

fn play<G: Game<Config = ()>>(game: G, ticks: u32, engine_rules: u16) -> u64 {
    let (mut sandbox, mut hasher) =
        (Sandbox::under(engine_rules, game, (), 1, 60), WorldHasher::default());
    (0..ticks).fold(0, |chain, _| {
        let events = sandbox.step().expect("a scene calls the engine rightly");
        mix(mix(chain, events.len() as u64), hasher.hash(&sandbox.world))
    })
}
