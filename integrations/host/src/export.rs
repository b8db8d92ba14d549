//! A game and its matches without their types. Values cross in their `State` encoding.

use std::time::Duration;

use retick::state::Layout;
use retick::{Difference, Entity, Game, Player, PredictionKey, Sandbox, State, Tick, World};
use retick_netcode::replay::{Replay, ReplayError};
use retick_netcode::{Desync, View};

use crate::{Control, Error, ErrorKind, EventKind, Play, Settings, Told, sync_test};

const MAX_DIFFERENCES: usize = 32;

/// Writes a seat's input for a tick. The buffer holds the default input.
pub type ReadInput<'a> = &'a mut dyn FnMut(Player, Tick, &mut [u8]);

/// The encodings of a game's types.
#[derive(Clone, Copy, Debug)]
pub struct Layouts {
    /// Of `Game::Config`.
    pub config: Layout,
    /// Of `Game::Input`.
    pub input: Layout,
    /// Of `Game::Command`.
    pub command: Layout,
    /// Of `Game::Event`.
    pub event: Layout,
}

/// A component or a resource that can be read. Its name is its layout's.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// Its encoding.
    pub layout: Layout,
    /// Whether it belongs to no entity.
    pub is_resource: bool,
}

/// Which world a value is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The view, smoothed. A resource is the predicted one.
    Drawn,
    /// The newest world.
    Predicted,
    /// The newest world that is final.
    Verified,
}

/// A game, for callers that cannot name its types.
pub trait AnyGame: Send + Sync {
    /// The encodings of its types.
    fn layouts(&self) -> Layouts;
    /// The encoding of its usual config.
    fn default_config(&self) -> Vec<u8>;
    /// The place and description of the exported value of this name.
    fn find(&self, name: &str) -> Result<(usize, Value), Error>;
    /// The exported value in that place.
    fn value(&self, index: usize) -> Option<Value>;
    /// Starts a match.
    fn start(&self, settings: Settings, config: &[u8]) -> Result<Box<dyn AnyMatch>, Error>;
    /// Runs a whole replay against its stored hashes, and returns its last tick and hash.
    fn verify(&self, replay: &[u8]) -> Result<(Tick, u64), Error>;
    /// Plays at 60 ticks a second, and runs the last few ticks again after each. It returns the
    /// last hash.
    fn sync_test(
        &self,
        config: &[u8],
        seats: u8,
        ticks: u32,
        read_input: ReadInput,
    ) -> Result<u64, Error>;
}

/// A match of an [`AnyGame`].
pub trait AnyMatch: Send + Sync {
    /// The calls that need none of the game's types.
    fn control(&self) -> &dyn Control;
    /// The same, for those that change something.
    fn control_mut(&mut self) -> &mut dyn Control;
    /// As [`Play::update`]. An input that does not decode is played as the default, and reported.
    fn update(&mut self, now: Duration, read_input: ReadInput) -> Result<(), Error>;
    /// As [`Play::poll`].
    fn poll(&mut self, now: Duration) -> Result<(), Error>;
    /// Puts the next event in `told`, and says whether there was one.
    fn next_event(&mut self, told: &mut Told) -> bool;
    /// As [`Play::command`].
    fn command(&mut self, player: Player, command: &[u8]) -> Result<PredictionKey, Error>;
    /// As [`Play::restart`].
    fn restart(&mut self, config: &[u8]) -> Result<(), Error>;
    /// Encodes an exported value into `out`, which must have room, and says whether the entity has
    /// it.
    fn read(&self, index: usize, entity: Entity, moment: Moment, out: &mut [u8]) -> bool;
}

type Read<G> = fn(View<G>, Entity, Moment, &mut [u8]) -> bool;
type Describe<G> = fn(&G, &World, &Difference) -> String;

/// A game with the list of what another language may read of it.
#[derive(Clone)]
pub struct Export<G: Game> {
    game: G,
    config: G::Config,
    values: Vec<(Value, Read<G>)>,
    describe: Describe<G>,
}

impl<G: Game + Clone> Export<G> {
    /// Exports `game`. `config` serves where the other language gives none.
    pub fn new(game: G, config: G::Config) -> Self {
        Self {
            game,
            config,
            values: Vec::new(),
            describe: |_, _, difference| difference.to_string(),
        }
    }

    /// Lets the component `T` be read by its type's name.
    #[must_use]
    pub fn component<T: State>(self) -> Self {
        self.with(Value { layout: T::LAYOUT, is_resource: false }, |view, entity, moment, out| {
            let value = match moment {
                Moment::Drawn => view.get::<T>(entity),
                Moment::Predicted => view.predicted().get(entity).copied(),
                Moment::Verified => view.verified().get(entity).copied(),
            };
            value.inspect(|value| value.encode(out)).is_some()
        })
    }

    /// Lets the resource `T` be read by its type's name.
    #[must_use]
    pub fn resource<T: State + Default>(self) -> Self {
        self.with(Value { layout: T::LAYOUT, is_resource: true }, |view, _, moment, out| {
            let world = if moment == Moment::Verified { view.verified() } else { view.predicted() };
            world.resource::<T>().encode(out);
            true
        })
    }

    /// Words each field of a desync report, given a world of the match.
    #[must_use]
    pub fn describe_with(self, describe: Describe<G>) -> Self {
        Self { describe, ..self }
    }

    fn with(mut self, value: Value, read: Read<G>) -> Self {
        self.values.push((value, read));
        self
    }

    fn lines(&self, world: &World, differences: &[Difference]) -> String {
        differences
            .iter()
            .flat_map(|it| ["\n".to_owned(), (self.describe)(&self.game, world, it)])
            .collect()
    }

    fn explain(&self, replay: &Replay<G>, error: ReplayError) -> Error {
        let ReplayError::Mismatch(mismatch) = &error else { return Error::invalid(error) };
        let mut message = format!(
            "the replay plays differently between ticks {} and {}",
            mismatch.last_good, mismatch.tick
        );
        if let (Some((tick, differences)), Ok(start)) =
            (&mismatch.keyframe, replay.walk(self.game.clone()))
        {
            message += &format!(
                "; on tick {tick}, with this build first:{}",
                self.lines(start.world(), differences)
            );
        }
        Error::new(ErrorKind::Mismatch, message)
    }
}

fn decode<T: State>(what: &str, bytes: &[u8]) -> Result<T, Error> {
    T::decode(bytes).map_err(|error| Error::invalid(format_args!("the {what} is wrong: {error}")))
}

fn read_one<G: Game>(read_input: ReadInput, player: Player, tick: Tick) -> Result<G::Input, Error> {
    let mut room = [0; retick_netcode::limits::MAX_INPUT_BYTES];
    let bytes = room
        .get_mut(..G::Input::SIZE)
        .ok_or_else(|| Error::invalid("the game's input is too large"))?;
    G::Input::default().encode(bytes);
    read_input(player, tick, bytes);
    decode("input", bytes)
}

impl<G: Game + Clone> AnyGame for Export<G> {
    fn layouts(&self) -> Layouts {
        let (config, input) = (G::Config::LAYOUT, G::Input::LAYOUT);
        Layouts { config, input, command: G::Command::LAYOUT, event: G::Event::LAYOUT }
    }

    fn default_config(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.config.append_to(&mut bytes);
        bytes
    }

    fn find(&self, name: &str) -> Result<(usize, Value), Error> {
        let mut named =
            self.values.iter().map(|it| it.0).enumerate().filter(|it| it.1.layout.name() == name);
        match (named.next(), named.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => {
                Err(Error::invalid(format_args!("the game exports two types named {name}")))
            }
            (None, _) => {
                let names: Vec<_> = self.values.iter().map(|it| it.0.layout.name()).collect();
                Err(Error::invalid(format_args!("the game exports no {name:?}, only {names:?}")))
            }
        }
    }

    fn value(&self, index: usize) -> Option<Value> {
        self.values.get(index).map(|it| it.0)
    }

    fn start(&self, settings: Settings, config: &[u8]) -> Result<Box<dyn AnyMatch>, Error> {
        let play = settings.start(self.game.clone(), decode("config", config)?)?;
        Ok(Box::new(Exported { export: self.clone(), play }))
    }

    fn verify(&self, replay: &[u8]) -> Result<(Tick, u64), Error> {
        let replay = Replay::read(&self.game, replay).map_err(Error::invalid)?;
        let world =
            replay.verify(self.game.clone()).map_err(|error| self.explain(&replay, error))?;
        Ok((world.tick(), world.hash()))
    }

    fn sync_test(
        &self,
        config: &[u8],
        seats: u8,
        ticks: u32,
        read_input: ReadInput,
    ) -> Result<u64, Error> {
        if !(1..=G::MAX_SEATS).contains(&u16::from(seats)) {
            return Err(Error::invalid(format_args!(
                "seats is {seats}: choose from 1 to {}",
                G::MAX_SEATS
            )));
        }
        sync_test::run(
            Sandbox::new(self.game.clone(), decode("config", config)?, seats),
            ticks,
            |player, tick| read_one::<G>(read_input, player, tick),
            |first, second| self.lines(first, &first.diff(second, MAX_DIFFERENCES)),
        )
    }
}

struct Exported<G: Game> {
    export: Export<G>,
    play: Box<dyn Play<G>>,
}

impl<G: Game + Clone> AnyMatch for Exported<G> {
    fn control(&self) -> &dyn Control {
        &*self.play
    }

    fn control_mut(&mut self) -> &mut dyn Control {
        &mut *self.play
    }

    fn update(&mut self, now: Duration, read_input: ReadInput) -> Result<(), Error> {
        let mut inputs_read = Ok(());
        self.play.update(now, &mut |request| {
            read_one::<G>(read_input, request.player, request.tick).unwrap_or_else(|error| {
                inputs_read = Err(error);
                G::Input::default()
            })
        })?;
        inputs_read
    }

    fn poll(&mut self, now: Duration) -> Result<(), Error> {
        self.play.poll(now)
    }

    fn next_event(&mut self, told: &mut Told) -> bool {
        while let Some(event) = self.play.next_event() {
            told.fill(event, |Desync { with, tick, differences, .. }| {
                format!(
                    "desync with {with} at tick {tick}{}",
                    self.export.lines(self.play.verified(), differences)
                )
            });
            if told.kind != EventKind::None {
                return true;
            }
        }
        false
    }

    fn command(&mut self, player: Player, command: &[u8]) -> Result<PredictionKey, Error> {
        self.play.command(player, decode("command", command)?)
    }

    fn restart(&mut self, config: &[u8]) -> Result<(), Error> {
        self.play.restart(decode("config", config)?)
    }

    fn read(&self, index: usize, entity: Entity, moment: Moment, out: &mut [u8]) -> bool {
        self.export
            .values
            .get(index)
            .is_some_and(|(_, read)| read(self.play.view(), entity, moment, out))
    }
}
