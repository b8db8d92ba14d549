//! Runs a Retick game under a ggrs session. `docs/ggrs.md` says what that can and cannot do.
//!
//! ```
//! # use retick::prelude::*;
//! # struct Count;
//! # impl Game for Count {
//! #     type Config = ();
//! #     type Input = u8;
//! #     type Command = ();
//! #     type Event = ();
//! #     fn id(&self) -> GameId { GameId::new("count", 1) }
//! #     fn setup(&self, (): &(), sim: &mut Sim<Self>) { *sim.resource_mut() = 0_u32; }
//! #     fn tick(&self, sim: &mut Sim<Self>) { *sim.resource_mut::<u32>() += u32::from(sim.input_of(Player(0))); }
//! # }
//! use retick_netcode::ggrs::{Adapter, Config};
//!
//! let session = ggrs::SessionBuilder::<Config<Count>>::new().start_synctest_session()?;
//! let mut adapter = Adapter::new(Count, (), 60, session)?;
//! for _ in 0..10 {
//!     adapter.advance(|_request| 3)?;
//! }
//! assert_eq!(adapter.verified().resource::<u32>(), 30);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod input;
mod sessions;
mod worlds;

use core::fmt;
use std::collections::VecDeque;

use ggrs::GgrsError;
use retick::engine::Runner;
use retick::{Game, Misuse, Order, Player, Players, PredictionKey, State, Tick, World};

pub use input::{COMMANDS_PER_TICK, Config, Packed};
pub use sessions::GgrsSession;

use crate::limits::{MAX_COMMAND_BYTES, MAX_INPUT_BYTES, MAX_INPUT_DELAY_TICKS, MAX_TICK_RATE};
use crate::session::builder::within;
use crate::session::keys::Keys;
use crate::{BuildError, CommandError, Event, InputRequest};
use worlds::Worlds;

/// A game under a ggrs session. It answers every request to save, load and advance.
pub struct Adapter<G: Game, S> {
    session: S,
    worlds: Worlds<G>,
    keys: Keys<G>,
    local: Players,
    /// Orders that no tick has run yet, oldest first, each with the tick on which it is to be sent.
    outgoing: VecDeque<(Tick, Order<G::Command>)>,
    /// The next tick's local inputs, which are kept while ggrs waits.
    inputs: Vec<(Player, Packed<G>)>,
    misuse: Option<Misuse>,
}

impl<G: Game, S: GgrsSession<G>> Adapter<G, S> {
    /// Runs the game's `setup`. `session` must not have advanced yet, and its handles are the seats.
    ///
    /// ggrs compares nothing when it connects, so every node must be given the same game, config and tick rate.
    pub fn new(game: G, config: G::Config, tick_rate: u16, session: S) -> Result<Self, BuildError> {
        let shape = session.shape();
        within("num_players", shape.seats as u64, 1..=Player::MAX_SEATS.into())?;
        within("tick_rate", tick_rate, 1..=MAX_TICK_RATE.into())?;
        for (what, bytes, most) in
            [("Input", G::Input::SIZE, MAX_INPUT_BYTES), ("Command", G::Command::SIZE, MAX_COMMAND_BYTES)]
        {
            if bytes > most {
                return Err(BuildError::TooLarge { what, bytes, most });
            }
        }
        let (runner, start) = Runner::start(game, config, shape.seats as u8, tick_rate);
        let (mut worlds, mut keys) = (Worlds::new(runner, &start, &shape), Keys::new());
        let local = session.local_players();
        for player in local {
            keys.open(PredictionKey { player, number: 0 });
            worlds.ledger.own_keys_from(player, 1);
        }
        Ok(Self { session, worlds, keys, local, outgoing: VecDeque::new(), inputs: Vec::new(), misuse: None })
    }

    /// Has ggrs receive, roll back, advance and send. Call it once a tick. It returns how many new ticks
    /// ran: none while ggrs synchronises or waits, and several when a spectator catches up.
    ///
    /// `read_input` is called once for each local player and tick. The tick that it is told does not
    /// include ggrs's input delay.
    pub fn advance(&mut self, read_input: impl FnMut(InputRequest) -> G::Input) -> Result<u32, AdapterError> {
        self.misuse.map_or(Ok(()), |misuse| Err(AdapterError::Game(misuse)))?;
        if !self.session.is_running() {
            return Ok(0);
        }
        if self.inputs.is_empty() {
            self.read_inputs(read_input);
        }
        let (before, requests) = (self.worlds.head, self.session.advance(&self.inputs));
        let answered = self.worlds.answer(requests.map_err(AdapterError::Ggrs)?, self.session.confirmed());
        answered.map_err(|misuse| AdapterError::Game(*self.misuse.insert(misuse)))?;
        let Worlds { history, ledger, verified, head, .. } = &mut self.worlds;
        self.keys.settle(history.world(*verified), &mut ledger.events);
        if *head > before {
            self.inputs.clear();
        }
        Ok(head.since(before))
    }

    fn read_inputs(&mut self, mut read_input: impl FnMut(InputRequest) -> G::Input) {
        let (world, tick) = (self.worlds.history.world(self.worlds.head), self.worlds.head + 1);
        self.outgoing.retain(|(_, order)| order.key.number > world.last_command(order.key.player));
        for player in self.local {
            let input = self.worlds.runner.game().sanitize(read_input(InputRequest { player, tick, world }));
            let mut packed = Packed::bare(input);
            self.keys.take_for(player, |order| self.outgoing.push_back((tick, order)));
            let due =
                self.outgoing.iter_mut().filter(|(at, order)| order.key.player == player && *at <= tick);
            for (slot, (at, order)) in packed.orders.iter_mut().zip(due) {
                // ggrs drops inputs when its delay is lowered, so an order that does not show is sent
                // again. The world ignores one that comes twice or out of turn.
                (*slot, *at) = (Some(*order), tick + MAX_INPUT_DELAY_TICKS + 1);
            }
            self.inputs.push((player, packed));
        }
    }

    /// Like [`Session::command`](crate::Session::command).
    pub fn command(&mut self, player: Player, action: G::Command) -> Result<PredictionKey, CommandError> {
        self.keys.issue(player, None, action)
    }

    /// Like [`Session::command_after`](crate::Session::command_after).
    pub fn command_after(
        &mut self,
        earlier: PredictionKey,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        self.keys.issue(earlier.player, Some(earlier.number), action)
    }

    /// The notices, verdicts, joins, leaves and finish since the last call, in order. Events about the
    /// network are ggrs's own: take them from [`session_mut`](Self::session_mut).
    pub fn take_events(&mut self) -> impl Iterator<Item = Event<G::Event>> + use<'_, G, S> {
        core::iter::from_fn(|| self.worlds.ledger.events.queue.pop_front())
    }

    /// The newest world, which may yet be rolled back.
    pub fn predicted(&self) -> &World {
        self.worlds.history.world(self.worlds.head)
    }

    /// The newest world whose inputs ggrs has all confirmed.
    pub fn verified(&self) -> &World {
        self.worlds.history.world(self.worlds.verified)
    }

    /// The world of a verified tick of the last second or so.
    pub fn world_at(&self, tick: Tick) -> Option<&World> {
        let world = self.worlds.history.world(tick);
        let is_held = self.worlds.head.since(tick) < self.worlds.history.capacity() as u32;
        (tick <= self.worlds.verified && is_held).then_some(world)
    }

    /// The game.
    pub fn game(&self) -> &G {
        self.worlds.runner.game()
    }

    /// The ggrs session.
    pub fn session(&self) -> &S {
        &self.session
    }

    /// The ggrs session, to poll it, take its events or disconnect a player. Only the adapter may give
    /// it inputs or advance it.
    pub fn session_mut(&mut self) -> &mut S {
        &mut self.session
    }
}

/// Why an [`Adapter`] could not advance.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AdapterError {
    /// A sync test failed, or a spectator fell too far behind.
    Ggrs(GgrsError),
    /// The game broke a rule of the engine. No further tick runs.
    Game(Misuse),
}

impl fmt::Display for AdapterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ggrs(error) => write!(f, "ggrs: {error}"),
            Self::Game(misuse) => misuse.fmt(f),
        }
    }
}

impl core::error::Error for AdapterError {}
