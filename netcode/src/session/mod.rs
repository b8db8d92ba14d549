//! One `Session` type for every way to play. This file is what an application calls between
//! updates.
//!
//! The session owns the parts, runs the steps that all topologies share, and hands its topology the
//! few parts that each of its steps needs.

mod audience;
pub(crate) mod builder;
mod cards;
mod controls;
mod error;
mod invite;
mod lifecycle;
mod lobby;
mod messages;
mod migration;
mod opening;
mod pause;
mod post;
mod receive;
mod referee;
mod stats;
mod topology;
mod update;
mod visible;
mod waiting;

use core::time::Duration;
use std::net::SocketAddr;

use retick::math::Fx;
use retick::{
    Area, Entity, Game, Misuse, Player, Players, Policy, PredictionKey, Record, SeatInput, Tick,
    World,
};

pub use builder::SessionBuilder;
pub use controls::ControlError;
pub use error::{BuildError, RestartError, SessionError};
pub use lobby::{Guest, PlayerDataError};
pub use pause::PauseError;
pub use stats::{LinkStats, Stats};
pub use update::InputRequest;

use crate::event::{EndReason, Event, Node};
use crate::links::Links;
use crate::pacing::Pacer;
use crate::play::{CommandError, CommandKeys, Delay, Ending, InputDelay, SessionClock, Status};
use crate::post::{Board, Mail};
use crate::protocol::Rejections;
use crate::protocol::datagram::Farewell;
use crate::protocol::runs::Restart;
use crate::replication::Feeder;
use crate::timeline::Timeline;
use crate::transport::Address;
use crate::view::{View, ViewClock};
use audience::Audience;
use lifecycle::Exit;
use lobby::OwnCards;
use pause::Pauses;
use receive::Inbox;
use referee::Referee;
use topology::Topology;
use waiting::Standstill;

/// One node of a match: offline, a peer, a server, a client, a spectator or a replay. `A` is the
/// address type of its [`Transport`](crate::Transport).
///
/// It reads no clock and owns no socket or thread, so it can be another engine's resource.
///
/// ```
/// use std::time::Duration;
///
/// use retick_minimal::{Minimal, Pad, Rules};
/// use retick_netcode::{Event, Session, transport::MemoryNetwork};
///
/// let network = MemoryNetwork::default(); // or a `Udp` socket for each
/// let (mut server_socket, mut client_socket) = (network.socket(1), network.socket(2));
/// let mut server = Session::server(Minimal, Rules::default()).start()?;
/// let mut client = Session::client(Minimal, Rules::default(), 1_u16).start()?;
///
/// for frame in 0..120 {
///     let now = Duration::from_millis(16 * frame);
///     server.update(now, &mut server_socket, |_| Pad(0))?;
///     client.update(now, &mut client_socket, |_| Pad(7))?;
///     for event in client.take_events() {
///         if let Event::Joined { player, tick } = event {
///             println!("{player} plays from tick {}", tick.0);
///         }
///     }
///     // Draw `client.view()` here.
/// }
/// let verified = client.verified();
/// assert_eq!(server.hash_at(verified.tick()), Some(verified.hash()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Session<G: Game, A: Address = SocketAddr> {
    topology: Topology<G, A>,
    timeline: Timeline<G>,
    view_clock: ViewClock,
    settings: SessionSettings,
    status: Status,
    /// Whether the game has been told so.
    has_started: bool,
    exit: Exit,
    fault: Option<SessionFault>,

    clock: SessionClock,
    pacer: Pacer,
    delay: Delay,
    keys: CommandKeys<G>,
    /// The local inputs of one tick.
    inputs: Vec<SeatInput<G::Input>>,
    /// When the game last let ticks run, by calling `update`.
    last_played: Duration,

    links: Links<A>,
    /// Taken out while a datagram is in it.
    inbox: Option<Box<Inbox<G>>>,
    feeder: Feeder,
    audience: Audience,
    referee: Referee,
    traffic: TrafficCounts,
    /// The clock at which packets were last sent.
    last_sent: Fx,

    /// Tells this process from others on the same seats.
    incarnation: u32,
    own_cards: OwnCards,
    board: Board<A>,
    mail: Mail,
    pauses: Pauses,
    standstill: Standstill,
}

/// What the shared steps go by.
#[derive(Clone, Copy)]
struct SessionSettings {
    window_ticks: u32,
    catch_up_ticks: u32,
    timeout: Duration,
    stop_at: Tick,
    most_view_lag: u8,
    run_ahead_ticks: u32,
}

/// What makes every later update fail.
#[derive(Clone, Copy)]
enum SessionFault {
    Game(Misuse),
    Unsecured,
    NoAddresses,
}

#[derive(Default)]
struct TrafficCounts {
    bytes_sent: u64,
    bytes_received: u64,
    packets_sent: u64,
    packets_received: u64,
    full_frames_received: u64,
    rejections: Rejections,
}

impl<G: Game, A: Address> Session<G, A> {
    /// What has happened since the last call, in order.
    pub fn take_events(&mut self) -> impl Iterator<Item = Event<G::Event>> + use<'_, G, A> {
        core::iter::from_fn(|| self.next_event())
    }

    /// The oldest event that has not been taken. A loop over this can use the session inside it.
    pub fn next_event(&mut self) -> Option<Event<G::Event>> {
        self.timeline.notices.events.pop()
    }

    /// What to draw.
    pub fn view(&self) -> View<'_, G> {
        View { timeline: &self.timeline, view_clock: &self.view_clock }
    }

    /// How far the session has come.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// The seats played here. A client that asked for any knows them once it is connected.
    pub fn local_players(&self) -> Players {
        self.topology.seats()
    }

    /// The game.
    pub fn game(&self) -> &G {
        self.timeline.runner.game()
    }

    /// Issues a one-shot action, and returns its key at once. It rides the player's next input, is
    /// predicted on that tick, and gets exactly one [`Event::Verdict`]. A server or an offline
    /// session can also issue as [`Player::SERVER`].
    ///
    /// # Errors
    /// If the session is not playing, the seat is not local, the command is too large, or too many
    /// wait for their verdicts.
    pub fn command(
        &mut self,
        player: Player,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        self.issue(player, None, action)
    }

    /// Like [`command`](Self::command), for an action that is rejected unless `earlier` is
    /// accepted.
    ///
    /// # Errors
    /// As [`command`](Self::command), and if `earlier` is not one of its seat's latest keys.
    pub fn command_after(
        &mut self,
        earlier: PredictionKey,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        self.issue(earlier.player, Some(earlier.number), action)
    }

    fn issue(
        &mut self,
        player: Player,
        after: Option<u32>,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        if self.status == Status::Playing {
            self.keys.issue(player, after, action).inspect(|_| self.view_clock.note_command())
        } else {
            Err(CommandError::NotPlaying)
        }
    }

    /// Overrides how this node predicts one entity, from the next update; `None` returns it to its
    /// prefab's policy.
    pub fn set_policy(&mut self, entity: Entity, policy: impl Into<Option<Policy>>) {
        let timeline = &mut self.timeline;
        if timeline.runner.policies_mut().set(entity, policy.into()) {
            timeline.policies_changed(Some(entity));
        }
    }

    /// Overrides the policy of every prefab. An entity's own override still wins.
    pub fn set_policy_for_all(&mut self, policy: impl Into<Option<Policy>>) {
        let timeline = &mut self.timeline;
        if timeline.runner.policies_mut().set_for_all(policy.into()) {
            timeline.policies_changed(None);
        }
    }

    /// Gives a local player a prediction area, or takes it away. It is cheap to call every frame,
    /// to move the fall-back position.
    pub fn set_area(&mut self, player: Player, area: impl Into<Option<Area>>) {
        let (timeline, area) = (&mut self.timeline, area.into());
        let shape = |area: Option<Area>| area.map(|area| (area.anchor, area.radius));
        if shape(timeline.runner.policies().area(player)) != shape(area) {
            timeline.predict_afresh();
        }
        timeline.runner.policies_mut().set_area(player, area);
    }

    /// The prediction area of a local player.
    pub fn area(&self, player: Player) -> Option<Area> {
        self.timeline.runner.policies().area(player)
    }

    /// Changes the input delay in the middle of a match. No input is lost or repeated: a longer
    /// delay reads several at once, and a shorter one reads none for a while.
    ///
    /// # Errors
    /// If the delay is past [`MAX_INPUT_DELAY_TICKS`](crate::limits::MAX_INPUT_DELAY_TICKS).
    pub fn set_input_delay(&mut self, delay: InputDelay) -> Result<(), BuildError> {
        builder::check_input_delay(delay)?;
        self.delay.set(delay);
        Ok(())
    }

    /// Starts a new match on the same links, once the last is [finished](Event::Finished). It takes
    /// effect on one tick everywhere; if several peers ask, the first does.
    ///
    /// # Errors
    /// If the match is not finished, or as [`force_restart`](Self::force_restart).
    pub fn restart(&mut self, config: G::Config) -> Result<(), RestartError> {
        if self.verified().finished_at().is_none() {
            return Err(RestartError::NotFinished);
        }
        self.force_restart(config)
    }

    /// Like [`restart`](Self::restart), but a match that is not finished is abandoned for the new
    /// one.
    ///
    /// # Errors
    /// Unless this is a peer, a server or an offline session, and it is playing.
    pub fn force_restart(&mut self, config: G::Config) -> Result<(), RestartError> {
        // Or the second of two peers who ask at the finish would abandon the match of the first.
        let abandons = self.verified().finished_at().is_none();
        (*self.status() == Status::Playing && self.topology.restart(Restart { config, abandons }))
            .then_some(())
            .ok_or(RestartError::NotAllowed)
    }

    /// Removes a remote player, with any others of the same node, on one agreed tick. A server or
    /// any peer can; it returns whether that player was there to be removed.
    ///
    /// Peers that would be no majority without that player, such as one of two, can only ask it to
    /// leave. If it does not within the timeout, the match ends with no result.
    pub fn kick(&mut self, player: Player) -> bool {
        let kicked = match &mut self.topology {
            _ if matches!(self.exit, Exit::Parting(..) | Exit::Gone) => Ok(false),
            Topology::Peer(peer) => {
                peer.kick(player, &mut self.links, &mut self.timeline, &self.clock)
            }
            Topology::Server(server) => {
                Ok(server.kick(player, &mut self.links, &mut self.timeline))
            }
            Topology::Follower(_) | Topology::Playback(_) => Ok(false),
        };
        kicked.map_err(|reason| self.end_on_error(Err(reason))).unwrap_or(true)
    }

    /// Closes the link of the [`Node::Spectator`] with this number, and says whether there was one.
    pub fn kick_spectator(&mut self, number: u32) -> bool {
        let link = self.links.find(|link| link.node == Node::Spectator(number));
        link.and_then(|id| self.links.close(id, Some(Farewell::Kicked), self.timeline.events()))
            .is_some()
    }

    /// Begins to end the session. Keep updating until [`Event::Ended`], which comes once the others
    /// have its last commands, every tick that it verified and its goodbye, or after two seconds at
    /// most. They then play on without it, however few they are.
    pub fn leave(&mut self) {
        self.end_on_error(Err(Ending::AfterHandover(EndReason::Left)));
    }

    fn has_ended(&self) -> bool {
        matches!(self.status(), Status::Ended(_))
    }

    /// The newest world that is final.
    pub fn verified(&self) -> &World {
        self.view().verified()
    }

    /// The newest world, which may yet be rolled back.
    pub fn predicted(&self) -> &World {
        self.view().predicted()
    }

    /// The world of tick 0.
    pub fn starting_world(&self) -> &World {
        &self.timeline.start
    }

    /// The world of a verified tick of the last two seconds or so.
    pub fn world_at(&self, tick: Tick) -> Option<&World> {
        self.timeline.settled_world(tick).filter(|_| tick <= self.timeline.verified())
    }

    /// The hash of a recent verified tick.
    pub fn hash_at(&self, tick: Tick) -> Option<u64> {
        self.timeline
            .hashes(tick)
            .filter(|_| tick <= self.timeline.verified())
            .map(|hashes| hashes.world)
    }

    /// The record of a recent verified tick.
    pub fn record_at(&self, tick: Tick) -> Option<&Record<G>> {
        self.timeline.log().get(tick).filter(|_| tick <= self.timeline.verified())
    }

    /// Changes one field of this node's verified world at `tick`, to prove that a desync is caught.
    pub fn tamper_at(&mut self, tick: Tick) {
        self.timeline.tamper_at = Some(tick);
    }
}

impl<G: Game, A: Address> core::fmt::Debug for Session<G, A> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut session = f.debug_struct("Session");
        session.field("status", self.status()).field("local", &self.local_players());
        session
            .field("verified", &self.verified().tick())
            .field("predicted", &self.predicted().tick())
            .finish_non_exhaustive()
    }
}
