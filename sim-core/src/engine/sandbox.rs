//! One world stepped by hand, for tests and tools.

use crate::engine::record::{Order, Record};
use crate::engine::{ENGINE_RULES, Mode, Runner};
use crate::game::events::Occurrence;
use crate::game::{Game, Misuse, Sim, TuningError};
use crate::state::ids::{Player, PredictionKey};
use crate::world::World;

/// A game with no session around it: set inputs, step, look.
#[non_exhaustive]
pub struct Sandbox<G: Game> {
    #[doc(hidden)]
    pub runner: Runner<G>,
    /// The current world.
    pub world: World,
    /// The record of the next tick. Its roster and inputs are kept from tick to tick.
    pub record: Record<G>,
}

impl<G: Game> Sandbox<G> {
    /// A match at 60 ticks a second, which all of `seats` players join on tick 1.
    pub fn new(game: G, config: G::Config, seats: impl TryInto<u16>) -> Self {
        Self::at_tick_rate(game, config, seats, 60)
    }

    /// Like [`new`](Self::new), at another number of ticks a second.
    pub fn at_tick_rate(
        game: G,
        config: G::Config,
        seats: impl TryInto<u16>,
        tick_rate: u16,
    ) -> Self {
        Self::under(ENGINE_RULES, game, config, seats, tick_rate)
    }

    /// Like [`at_tick_rate`](Self::at_tick_rate), under that version of the engine's rules.
    #[doc(hidden)]
    pub fn under(
        engine_rules: u16,
        game: G,
        config: G::Config,
        seats: impl TryInto<u16>,
        tick_rate: u16,
    ) -> Self {
        let (runner, world) = Runner::start_under(
            engine_rules,
            game,
            config,
            seats.try_into().unwrap_or(u16::MAX),
            tick_rate,
        );
        let record = Record { players: world.all_seats(), ..Record::new(world.seats()) };
        Self { runner, world, record }
    }

    /// The game.
    pub fn game(&self) -> &G {
        self.runner.game()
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
        self.issue(player, None, action)
    }

    /// Like [`command`](Self::command), for an action that is rejected unless `earlier` is
    /// accepted.
    pub fn command_after(&mut self, earlier: PredictionKey, action: G::Command) -> PredictionKey {
        self.issue(earlier.player, Some(earlier.number), action)
    }

    fn issue(&mut self, player: Player, after: Option<u32>, action: G::Command) -> PredictionKey {
        let queued = self.record.commands.iter().filter(|order| order.key.player == player).count();
        let key =
            PredictionKey { player, number: self.world.last_command(player) + queued as u32 + 1 };
        self.record.commands.push(Order { key, after, action: Some(action) });
        key
    }

    /// Runs one verified tick, and returns what happened on it.
    ///
    /// # Errors
    /// The first mistake that the game made, in `setup` or on this tick.
    pub fn step(&mut self) -> Result<Vec<Occurrence<G::Event>>, Misuse> {
        self.runner.step(&mut self.world, &self.record, Mode::Verified)?;
        self.record.clear_one_shots();
        Ok(self.runner.occurrences().collect())
    }

    /// Runs that many verified ticks.
    ///
    /// # Errors
    /// As [`step`](Self::step). It stops at the first.
    pub fn run(&mut self, ticks: u32) -> Result<(), Misuse> {
        (0..ticks).try_for_each(|_| self.step().map(drop))
    }

    /// Goes on with other [tuning data](Game::tuning). The world stays as it is, and prefabs follow
    /// the new data.
    ///
    /// # Errors
    /// If the game refuses the data. Nothing changes then.
    pub fn reload_tuning(&mut self, tuning: &[u8]) -> Result<(), TuningError> {
        self.runner.retune(tuning, &self.world).map(drop)
    }

    /// Changes the world between ticks.
    ///
    /// # Errors
    /// The first mistake that `edit` made. Its other changes stand.
    pub fn edit<R>(&mut self, edit: impl FnOnce(&mut Sim<G>) -> R) -> Result<R, Misuse> {
        self.runner.edit(&mut self.world, edit)
    }
}
