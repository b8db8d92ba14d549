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

mod checks;
mod guard;
mod input;
mod packer;
mod sessions;
mod worlds;

use std::panic::{AssertUnwindSafe, catch_unwind};

use ggrs::GgrsError;
use retick::engine::Runner;
use retick::{Game, Misuse, Player, Players, PredictionKey, State, Tick, World};

pub use guard::Guard;
pub use input::{COMMANDS_PER_TICK, Config, Packed};
pub use sessions::GgrsSession;

use crate::limits::{MAX_COMMAND_BYTES, MAX_INPUT_BYTES, MAX_TICK_RATE};
use crate::play::CommandKeys;
use crate::session::builder::within;
use crate::{BuildError, CommandError, EndReason, Event, InputRequest};
use packer::InputPacker;
use worlds::Worlds;

/// After this many calls without a new tick, every peer has the last input of a seat that was
/// kicked. At 60 a second, ggrs has sent it again twice.
const STALLS_BEFORE_DISCONNECT: u32 = 30;

/// A game under a ggrs session. It answers every request to save, load and advance.
pub struct Adapter<G: Game, S> {
    session: Guard<S>,
    worlds: Worlds<G>,
    keys: CommandKeys<G>,
    local: Players,
    packer: InputPacker<G>,
    /// The tick whose local inputs were read last. They are kept while ggrs waits.
    read_through: Tick,
    /// The calls in a row on which ggrs waited for a peer.
    stalls: u32,
    sends_checkpoints: bool,
    failure: Option<AdapterError>,
}

impl<G: Game, S: GgrsSession<G>> Adapter<G, S> {
    /// Runs the game's `setup`. `session` must not have advanced yet, and its handles are the
    /// seats.
    ///
    /// ggrs compares nothing when it connects, so every node must be given the same game, config
    /// and tick rate.
    ///
    /// # Errors
    /// If the seats, the prediction window or the tick rate are out of range, or the game's input
    /// or command is too large.
    pub fn new(game: G, config: G::Config, tick_rate: u16, session: S) -> Result<Self, BuildError> {
        let shape = session.shape();
        within("num_players", shape.seats as u64, 1..=Player::MAX_SEATS.into())?;
        // With a window of 1, ggrs waits for a silent peer in the very state in which it cannot
        // disconnect one.
        if shape.has_peers && shape.window_ticks != 0 {
            within(
                "max_prediction_window (unless 0)",
                shape.window_ticks as u64,
                2..=u32::MAX.into(),
            )?;
        }
        within("tick_rate", tick_rate, 1..=MAX_TICK_RATE.into())?;
        for (what, bytes, most) in [
            ("Input", G::Input::SIZE, MAX_INPUT_BYTES),
            ("Command", G::Command::SIZE, MAX_COMMAND_BYTES),
        ] {
            if bytes > most {
                return Err(BuildError::TooLarge { what, bytes, most });
            }
        }
        let (runner, start) = Runner::start(game, config, shape.seats as u16, tick_rate);
        let (mut worlds, mut keys) = (Worlds::new(runner, &start, &shape), CommandKeys::new());
        let local = session.local_players();
        for player in local {
            keys.open(PredictionKey { player, number: 0 });
            worlds.notices.own_keys_from(player, 1);
        }
        Ok(Self {
            session: Guard { session, kicks: Players::NONE },
            worlds,
            keys,
            local,
            packer: InputPacker::new(local, &shape),
            read_through: Tick(0),
            stalls: 0,
            sends_checkpoints: !shape.wants_hashes,
            failure: None,
        })
    }

    /// Has ggrs receive, roll back, advance and send. Call it once a tick. It returns how many new
    /// ticks ran: none while ggrs synchronises or waits, and several when a spectator catches up.
    ///
    /// `read_input` is called once for each local player and tick. The tick that it is told does
    /// not include ggrs's input delay.
    ///
    /// # Errors
    /// If ggrs fails, or the game misuses the engine. Any but [`AdapterError::Ggrs`] is final.
    pub fn advance(
        &mut self,
        read_input: impl FnMut(InputRequest) -> G::Input,
    ) -> Result<u32, AdapterError> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if !self.session.is_running() {
            self.session.poll();
        }
        if !self.session.is_running() {
            return Ok(0);
        }
        if self.is_kicked() {
            // The others may still lack its last inputs.
            self.session.poll();
            return Ok(0);
        }
        self.packer.acknowledge(self.worlds.verified, self.session.unacknowledged());
        if self.read_through <= self.worlds.head {
            self.read_inputs(read_input);
        }
        if self.packer.is_full() {
            self.session.poll();
            return Ok(0);
        }
        if self.stalls >= STALLS_BEFORE_DISCONNECT {
            let kicked = self.session.kicks.union(self.worlds.kicked(self.worlds.head));
            self.session.disconnect_one_of(kicked);
        }
        let before = self.worlds.head;
        self.run_requests()?;
        self.settle_keys();
        self.stalls = if self.worlds.head > before { 0 } else { self.stalls.saturating_add(1) };
        Ok(self.worlds.head.since(before))
    }

    fn is_kicked(&self) -> bool {
        self.local.without(self.worlds.kicked(self.worlds.verified)) != self.local
    }

    fn read_inputs(&mut self, mut read_input: impl FnMut(InputRequest) -> G::Input) {
        let (world, tick) = (self.worlds.history.world(self.worlds.head), self.worlds.head + 1);
        self.local
            .iter()
            .for_each(|player| self.keys.take_for(player, |order| self.packer.queue(order)));
        let checkpoint = self.worlds.checks.newest().filter(|_| self.sends_checkpoints);
        self.packer.pack(world, |player, packed| {
            packed.input = self.worlds.runner.game().sanitize(read_input(InputRequest {
                player,
                tick,
                world,
            }));
            (packed.kicks, packed.checkpoint) = (self.session.kicks, checkpoint);
        });
        self.read_through = tick;
    }

    fn run_requests(&mut self) -> Result<(), AdapterError> {
        // What the peers say can make ggrs assert, and that must not take the application down.
        let advance = AssertUnwindSafe(|| self.session.advance(&self.packer.inputs));
        let Ok(requests) = catch_unwind(advance) else {
            return Err(self.failure.insert(AdapterError::Broken).clone());
        };
        let answered =
            self.worlds.answer(requests.map_err(AdapterError::Ggrs)?, self.session.confirmed());
        answered.map_err(|misuse| self.failure.insert(AdapterError::Game(misuse)).clone())
    }

    fn settle_keys(&mut self) {
        let is_kicked = self.is_kicked();
        let Worlds { history, notices, verified, .. } = &mut self.worlds;
        self.keys.settle(history.world(*verified), &mut notices.events);
        if is_kicked {
            self.keys.close_all();
            self.keys.expire_all(&mut notices.events);
            notices.cancel_all();
            notices.events.push(Event::Ended(EndReason::Kicked));
        }
    }

    /// Like [`Session::command`](crate::Session::command).
    ///
    /// # Errors
    /// If the seat is not local, the command is too large, or too many wait for their verdicts.
    pub fn command(
        &mut self,
        player: Player,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        self.keys.issue(player, None, action)
    }

    /// Like [`Session::command_after`](crate::Session::command_after).
    ///
    /// # Errors
    /// As [`command`](Self::command), and if `earlier` is not one of its seat's latest keys.
    pub fn command_after(
        &mut self,
        earlier: PredictionKey,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        self.keys.issue(earlier.player, Some(earlier.number), action)
    }

    /// The notices, verdicts, joins, leaves, desyncs and finish since the last call, in order.
    /// Events about the network are ggrs's own: take them from [`session_mut`](Self::session_mut).
    pub fn take_events(&mut self) -> impl Iterator<Item = Event<G::Event>> + use<'_, G, S> {
        core::iter::from_fn(|| self.worlds.notices.events.pop())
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

    /// The ggrs session, to poll it, take its events or disconnect a player. Only the adapter may
    /// give it inputs or advance it.
    pub fn session_mut(&mut self) -> &mut Guard<S> {
        &mut self.session
    }
}

/// Why an [`Adapter`] could not advance.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AdapterError {
    /// A sync test failed, or a spectator fell too far behind.
    #[error("ggrs: {0}")]
    Ggrs(GgrsError),
    /// The game broke a rule of the engine. No further tick runs.
    #[error("{0}")]
    Game(Misuse),
    /// ggrs failed an assertion, as it does when peers have different last inputs of one that
    /// vanished. No further tick runs.
    #[error("ggrs failed an assertion and cannot go on: the match has no result")]
    Broken,
}
