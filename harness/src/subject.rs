//! A game, with what the harness needs to play it: a config, bots and an anchor for the prediction
//! area.

use std::ops::RangeInclusive;

use retick::engine::Runner;

use retick::{
    Entity, Game, Order, Player, Players, PredictionKey, Record, State, Tick, World, mix,
};

use crate::chance::Chance;
use crate::{Error, Scenario};

/// How long the default bot holds an input.
const HOLD_TICKS: u64 = 8;
/// How many ticks it lets pass between commands, on average.
const COMMAND_TICKS: u64 = 30;

type Bot<T> = Box<dyn Fn(&World, Player, Tick, u64) -> T + Send + Sync>;
type Anchor = Box<dyn Fn(&World, Player) -> Option<Entity> + Send + Sync>;
type Configure<C> = Box<dyn Fn(&Scenario) -> C + Send + Sync>;

/// A game under test. Its methods are the harness's checks, ready for a plain `#[test]`.
///
/// ```
/// # use retick_minimal::{Minimal as MyGame, Rules};
/// use retick_harness::{Scenario, Subject};
///
/// let subject = Subject::with_config(|| MyGame, |scenario| Rules { seed: scenario.seed });
/// subject.synctest(&Scenario::default())?.assert_ok();
/// subject.run(&Scenario::parse("players = 3\n[link]\nloss_percent = 10")?)?.assert_ok();
/// # Ok::<(), retick_harness::Error>(())
/// ```
pub struct Subject<G: Game> {
    pub(crate) game: Box<dyn Fn() -> G + Send + Sync>,
    pub(crate) config: Configure<G::Config>,
    pub(crate) input: Bot<G::Input>,
    pub(crate) command: Bot<Option<G::Command>>,
    pub(crate) follow_up: fn(&G::Command) -> Option<G::Command>,
    pub(crate) anchor: Anchor,
    pub(crate) players: RangeInclusive<u16>,
}

impl<G: Game> Subject<G> {
    /// `game` under its default config, played by bots that hold random inputs and give random
    /// commands.
    pub fn new(game: G) -> Self
    where
        G: Clone,
        G::Config: Default,
    {
        Self::with_config(move || game.clone(), |_| G::Config::default())
    }

    /// Like [`new`](Self::new), with a function that makes the game for each node, and one that
    /// makes the config from a scenario's `seed`, `bodies` and so on.
    pub fn with_config(
        game: impl Fn() -> G + Send + Sync + 'static,
        config: impl Fn(&Scenario) -> G::Config + Send + Sync + 'static,
    ) -> Self {
        Self {
            game: Box::new(game),
            config: Box::new(config),
            input: Box::new(|_, player, tick, seed| held_input(player, tick, seed)),
            command: Box::new(|_, player, tick, seed| rare_command(player, tick, seed)),
            follow_up: |_| None,
            anchor: Box::new(first_owned_with_a_position),
            players: 1..=G::MAX_SEATS,
        }
    }

    /// Sets what a player holds on a tick. The bot is given its node's predicted world and the
    /// scenario's seed.
    #[must_use]
    pub fn input(
        self,
        bot: impl Fn(&World, Player, Tick, u64) -> G::Input + Send + Sync + 'static,
    ) -> Self {
        Self { input: Box::new(bot), ..self }
    }

    /// Sets which command a player gives on a tick, if any.
    #[must_use]
    pub fn command(
        self,
        bot: impl Fn(&World, Player, Tick, u64) -> Option<G::Command> + Send + Sync + 'static,
    ) -> Self {
        Self { command: Box::new(bot), ..self }
    }

    /// Sets the command, if any, that follows another at once and depends on its key.
    #[must_use]
    pub fn follow_up(self, follow_up: fn(&G::Command) -> Option<G::Command>) -> Self {
        Self { follow_up, ..self }
    }

    /// Sets what a player's prediction area follows. By default it is the first entity with a
    /// position that they own.
    #[must_use]
    pub fn anchor(
        self,
        anchor: impl Fn(&World, Player) -> Option<Entity> + Send + Sync + 'static,
    ) -> Self {
        Self { anchor: Box::new(anchor), ..self }
    }

    /// Sets how many seats the game can have.
    #[must_use]
    pub fn players(self, players: RangeInclusive<u8>) -> Self {
        Self { players: (*players.start()).into()..=(*players.end()).into(), ..self }
    }

    /// The name in the game's id, in lower case.
    pub fn name(&self) -> String {
        (self.game)().id().name.to_lowercase()
    }

    /// Checks `scenario`, and that it suits this game.
    pub(crate) fn admit(&self, scenario: &Scenario) -> Result<(), Error> {
        let (name, least, most) = (self.name(), self.players.start(), self.players.end());
        if let Some(other) = scenario.game.as_ref().filter(|game| game.to_lowercase() != name) {
            return Err(scenario.blame("game", format!("`game` must be {name}, not `{other}`")));
        }
        if !self.players.contains(&scenario.players) {
            let allowed =
                if least == most { least.to_string() } else { format!("from {least} to {most}") };
            let message =
                format!("`players` must be {allowed} in {name}, not {}", scenario.players);
            return Err(scenario.blame("players", message));
        }
        scenario.validate()
    }

    /// The config of the match that follows one which finished on `tick`.
    pub(crate) fn next_config(&self, scenario: &Scenario, tick: Tick) -> G::Config {
        let mut next = scenario.clone();
        next.seed = mix(scenario.seed, tick.0.into());
        (self.config)(&next)
    }

    pub(crate) fn start(&self, scenario: &Scenario) -> (Runner<G>, World) {
        let (runner, start) = Runner::start(
            (self.game)(),
            (self.config)(scenario),
            scenario.players,
            scenario.tick_rate,
        );
        if scenario.hides() {
            runner.with_secret(&start, [scenario.dice_key(), 0])
        } else {
            (runner, start)
        }
    }

    /// What the bots, all present and with no network between them, make of the tick after `world`.
    pub(crate) fn bots_record(&self, scenario: &Scenario, game: &G, world: &World) -> Record<G> {
        let mut record =
            Record { players: Players::below(scenario.players), ..Record::new(scenario.players) };
        for player in record.players {
            let (tick, number) = (world.tick() + 1, world.last_command(player) + 1);
            record.inputs[player.index()].input =
                game.sanitize((self.input)(world, player, tick, scenario.seed));
            let opener = (self.command)(world, player, tick, scenario.seed);
            let both = [
                (number, None, opener),
                (number + 1, Some(number), opener.as_ref().and_then(self.follow_up)),
            ];
            for (number, after, action) in both.into_iter().filter(|order| order.2.is_some()) {
                record.commands.push(Order {
                    key: PredictionKey { player, number },
                    after,
                    action,
                });
            }
        }
        record.restart = world.finished_at().map(|tick| self.next_config(scenario, tick));
        record
    }
}

fn held_input<I: State + Default>(player: Player, tick: Tick, seed: u64) -> I {
    let stream = mix(seed, player.0.into());
    let hold = (u64::from(tick.0) + stream % HOLD_TICKS) / HOLD_TICKS;
    Chance::of(&[stream, hold]).value().unwrap_or_default()
}

fn rare_command<C: State>(player: Player, tick: Tick, seed: u64) -> Option<C> {
    let mut chance = Chance::of(&[seed, player.0.into(), tick.0.into()]);
    // A command of no size is how a game says that it has none.
    (C::SIZE > 0 && chance.below(COMMAND_TICKS) == 0).then(|| chance.value())?
}

fn first_owned_with_a_position(world: &World, player: Player) -> Option<Entity> {
    world.owned_by(player).find(|&entity| world.position_of(entity).is_some())
}
