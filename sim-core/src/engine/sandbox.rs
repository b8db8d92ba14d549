//! One world stepped by hand, for tests and tools.

use super::{Mode, Occurrence, Order, Record, Runner};
use crate::game::{Game, Misuse, Sim};
use crate::ids::{Player, Players, PredictionKey};
use crate::world::World;

/// A game with no session around it: set inputs, step, look.
pub struct Sandbox<G: Game> {
    /// What runs the ticks.
    pub runner: Runner<G>,
    /// The current world.
    pub world: World,
    /// The record of the next tick. Its roster and inputs are kept from tick to tick.
    pub record: Record<G>,
}

impl<G: Game> Sandbox<G> {
    /// A match at 60 ticks a second, which all of `seats` players join on tick 1.
    pub fn new(game: G, config: G::Config, seats: u8) -> Self {
        let (runner, world) = Runner::start(game, config, seats, 60);
        let record = Record { players: Players::first(seats), ..Record::new(world.seats()) };
        Self { runner, world, record }
    }

    /// Holds a player's input from the next tick on.
    ///
    /// # Panics
    /// If the match has no such seat.
    pub fn set_input(&mut self, player: Player, input: G::Input) {
        self.record.inputs[player.index()].input = self.runner.game().sanitize(input);
    }

    /// Issues a command on the next tick.
    pub fn command(&mut self, player: Player, action: G::Command) -> PredictionKey {
        let queued = self.record.commands.iter().filter(|order| order.key.player == player).count();
        let key = PredictionKey { player, number: self.world.last_command(player) + queued as u32 + 1 };
        self.record.commands.push(Order { key, after: None, action: Some(action) });
        key
    }

    /// Runs one verified tick, and returns what happened on it.
    pub fn step(&mut self) -> Result<Vec<Occurrence<G::Event>>, Misuse> {
        self.runner.step(&mut self.world, &self.record, Mode::Verified)?;
        self.record.commands.clear();
        self.record.restart = None;
        Ok(self.runner.occurrences().collect())
    }

    /// Runs that many verified ticks.
    pub fn run(&mut self, ticks: u32) -> Result<(), Misuse> {
        (0..ticks).try_for_each(|_| self.step().map(drop))
    }

    /// Changes the world between ticks.
    pub fn edit<R>(&mut self, edit: impl FnOnce(&mut Sim<G>) -> R) -> Result<R, Misuse> {
        self.runner.edit(&mut self.world, edit)
    }
}
