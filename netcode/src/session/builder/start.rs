//! Putting a session together from its description.

use core::time::Duration;

use retick::engine::{Runner, SecretKey};
use retick::math::Fx;
use retick::{Game, Players, RestoreError, World};

use super::{ListedSeat, SessionBuilder, SessionKind};
use crate::follower::{Follower, FollowerKind};
use crate::limits::DEFAULT_SPECTATORS;
use crate::links::Links;
use crate::pacing::Pacer;
use crate::peer::{Peer, PeerSettings};
use crate::play::{CommandKeys, Delay, InputRules, Replication, SessionClock, Status};
use crate::post::{Board, Mail};
use crate::protocol::intent::{House, Intent};
use crate::protocol::terms::Terms;
use crate::replication::{Feeder, Projection};
use crate::server::Server;
use crate::session::audience::Audience;
use crate::session::error::BuildError;
use crate::session::lobby::OwnCards;
use crate::session::receive::Inbox;
use crate::session::referee::Referee;
use crate::session::topology::Topology;
use crate::session::{Session, SessionSettings};
use crate::timeline::{LEAST_BACKLOG_TICKS, Timeline, TimelineSize};
use crate::transport::Address;
use crate::view::ViewClock;

/// Besides its window, a peer keeps at least this many worlds for the ticks that wait for the
/// others' word.
const UNCONFIRMED_TICKS: u32 = 16;

/// A host that may be succeeded keeps at least this many, for the ticks that wait for its clients'
/// word.
const PROVISIONAL_TICKS: u32 = 64;
/// A saved world leaves room for the longest session at the fastest rate, before its ticks run out.
const MAX_SAVED_TICK: u32 = 1 << 28;

/// The parts of a description that decide the topology.
struct Seating {
    seats: u16,
    local: Players,
}

impl<G: Game, A: Address> SessionBuilder<G, A> {
    /// Checks the description, runs the game's `setup`, and returns the session. Nothing is sent
    /// until its first update.
    ///
    /// # Errors
    /// If a setting is out of range or means nothing to this kind of session, the seats or the
    /// credentials do not add up, or the saved world does not fit. The error says what to change.
    pub fn start(mut self) -> Result<Session<G, A>, BuildError> {
        self.check_settings()?;
        self.check_access()?;
        let (seats, local) = self.check_seats()?;
        let (clock, dimensions, audience) =
            (SessionClock::new(self.tick_rate), self.dimensions(seats), self.audience());
        let (house, player_data) = (self.house(local), self.player_data.and_then(Result::ok));
        let has_card = house.lobby > 0 || house.migrates || self.used.contains(&"introduce_itself");
        let make_topology = self.topology(Seating { seats, local }, house);
        let (mut runner, mut start) =
            Runner::start_under(self.engine_rules, self.game, self.config, seats, self.tick_rate);
        // A client builds the starting world too, to compare terms, and must get nothing from that
        // which is hidden.
        let terms = Terms::of(runner.game(), &self.config, &start);
        let secret_key = if house.hides && self.secret_key.is_none() {
            Some(drawn_key()?)
        } else {
            self.secret_key
        };
        if let Some(key) = secret_key {
            (runner, start) = runner.with_secret(&start, key);
        }
        runner.policies_mut().set_local(local);
        let (projection, board) =
            (house.hides.then(|| Projection::new(&start, self.view)), Board::new(start.server()));
        runner.set_reuse(self.reuse);
        let rules = InputRules::new(&start, clock.in_whole_ticks(self.hold_input));
        let (topology, intent) = make_topology(rules);
        let saved = self.saved.map(|snapshot| restored(&start, &snapshot)).transpose()?;
        let mut session = Session {
            links: Links::new(terms, intent, self.credentials),
            inbox: Some(Box::new(Inbox::new(seats, &topology))),
            topology,
            timeline: Timeline::new(runner, start, dimensions),
            view_clock: ViewClock::new(clock.in_ticks(self.smoothing.0), self.tick_rate),
            settings: SessionSettings {
                window_ticks: self.window_ticks,
                catch_up_ticks: self.catch_up_ticks,
                timeout: self.timeouts.silence,
                stop_at: self.stop_at,
                most_view_lag: rules.most_view_lag(),
                run_ahead_ticks: self.run_ahead_ticks,
            },
            status: Status::Connecting,
            has_started: false,
            exit: Default::default(),
            fault: None,
            clock,
            pacer: Pacer::new(self.catch_up_ticks),
            delay: Delay::new(self.input_delay),
            keys: CommandKeys::new(),
            inputs: Vec::new(),
            last_played: Duration::ZERO,
            feeder: Feeder::new(self.stop_at, projection),
            audience,
            referee: Referee::new(self.on_desync, self.timeouts.silence),
            traffic: Default::default(),
            last_sent: Fx::MIN,
            incarnation: 0,
            own_cards: OwnCards::new(player_data, has_card),
            board,
            mail: Mail::new(),
            pauses: Default::default(),
            standstill: Default::default(),
        };
        if house.migrates && session.is_host() {
            session.feeder.become_provisional();
        }
        saved.inspect(|saved| session.start_from(saved));
        Ok(session)
    }

    /// The settings that are checked fit their fields.
    fn house(&self, seats: Players) -> House {
        House {
            seats,
            lobby: self.lobby,
            pause_limit_ms: self.pause_limit.as_millis() as u32,
            timeout_ms: self.timeouts.silence.as_millis() as u16,
            migrates: self.used.contains(&"host_migration"),
            spectator_delay_ticks: self.least_spectator_delay_ticks,
            hides: self.replication == Replication::Visible,
        }
    }

    /// Gives the topology and what it says when it dials, once `setup` has made the rules for
    /// inputs known.
    fn topology(
        &self,
        Seating { seats, local }: Seating,
        house: House,
    ) -> impl FnOnce(InputRules) -> (Topology<G, A>, Intent) + use<G, A> {
        let Self {
            timeouts,
            minority,
            window_ticks,
            tick_rate,
            wait_for,
            any_seats: any,
            resume_key,
            ..
        } = *self;
        let (kind, delay_ticks) = (self.kind.clone(), self.spectator_delay_ticks);
        let (sends_state, rejoins) =
            (self.replication == Replication::State, self.used.contains(&"rejoin"));
        let has_data = self.player_data.is_some();
        let mut addresses = vec![None; seats.into()];
        for (seat, listed) in &self.listed {
            addresses[seat.index()] =
                if let ListedSeat::Remote(address) = listed { Some(address.clone()) } else { None };
        }
        move |rules| match kind {
            SessionKind::Offline | SessionKind::Server => (
                Topology::Server(Server::new(
                    seats,
                    local,
                    rules,
                    sends_state,
                    wait_for as u16,
                    house,
                )),
                Intent::Host { granted: Players::NONE.into(), sends_state, delay_ticks: 0, house },
            ),
            SessionKind::Peer => {
                let peer = Peer::new(
                    local,
                    addresses,
                    PeerSettings { timeouts, minority, window_ticks, rejoins, house },
                    rules,
                );
                let intent = peer.intent();
                (Topology::Peer(Box::new(peer)), intent)
            }
            SessionKind::Client(server) => (
                Topology::Follower(Box::new(Follower::new(
                    server,
                    FollowerKind::Client { seats: local, rules, window_ticks },
                    timeouts,
                    tick_rate,
                ))),
                Intent::Client { seats: local.into(), any, resume_key, incarnation: 0, has_data },
            ),
            SessionKind::Spectator(host) => (
                Topology::Follower(Box::new(Follower::new(
                    host,
                    FollowerKind::Spectator { delay_ticks },
                    timeouts,
                    tick_rate,
                ))),
                Intent::Spectator { takes_state: delay_ticks == 0 },
            ),
        }
    }

    fn audience(&self) -> Audience {
        // A player's machine and line are the server's to spare, not a stranger's to use.
        let usual =
            if matches!(self.kind, SessionKind::Client(_)) { 0 } else { DEFAULT_SPECTATORS };
        Audience::new((self.max_spectators, usual), self.least_spectator_delay_ticks, self.stop_at)
    }

    fn dimensions(&self, seats: u16) -> TimelineSize {
        // A desync's first tick must outlast the exchange that finds it, and a delta's baseline two
        // round trips.
        let takes_deltas = self.replication == Replication::State
            || matches!(self.kind, SessionKind::Spectator(_));
        let seconds = if takes_deltas { 4 } else { 2 };
        let usual_ticks =
            (seconds * u32::from(self.tick_rate)).max(120).max(2 * self.catch_up_ticks + 8);
        let least_ticks = match self.kind {
            SessionKind::Peer if seats > 2 => self.window_ticks + UNCONFIRMED_TICKS,
            SessionKind::Server if self.used.contains(&"host_migration") => PROVISIONAL_TICKS,
            _ => 0,
        };
        // One delta can span all of a host's ring, whose size is a power of two.
        let delta_ticks = match self.kind {
            SessionKind::Client(_) | SessionKind::Spectator(_) => {
                (4 * u32::from(self.tick_rate)).next_power_of_two()
            }
            _ => 0,
        };
        TimelineSize {
            window_ticks: self.window_ticks,
            history_ticks: self.history_ticks.unwrap_or(usual_ticks).max(least_ticks),
            // Enough to go on catching up for the round trip that brings the next.
            backlog_ticks: (8 * self.catch_up_ticks).max(LEAST_BACKLOG_TICKS).max(delta_ticks)
                + self.spectator_delay_ticks,
            soft: self.soft,
            ease_within: (!self.smoothing.0.is_zero()).then_some(self.smoothing.1),
        }
    }
}

fn restored(start: &World, snapshot: &[u8]) -> Result<World, BuildError> {
    let mut world = start.clone();
    world
        .restore(snapshot)
        .and_then(|()| start.check_replacement(&world))
        .map_err(BuildError::SavedWorld)?;
    if world.tick().0 > MAX_SAVED_TICK {
        return Err(BuildError::SavedWorld(RestoreError::Inconsistent(
            "a tick too late to go on from",
        )));
    }
    // A world that was saved with no key would have dice that a client can foresee.
    if let (Some(key), None) = (start.secret(), world.secret()) {
        world.keep_secret(key);
    }
    Ok(world)
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn drawn_key() -> Result<SecretKey, BuildError> {
    retick::engine::Reader(&crate::transport::system_entropy()).value().ok_or(BuildError::NoDiceKey)
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
fn drawn_key() -> Result<SecretKey, BuildError> {
    Err(BuildError::NoDiceKey)
}

impl<G: Game, A: Address> Session<G, A> {
    fn start_from(&mut self, saved: &World) {
        match &mut self.topology {
            Topology::Peer(peer) => peer.start_from(saved),
            Topology::Server(server) => server.go_on_from(saved),
            Topology::Follower(_) | Topology::Playback(_) => unreachable!("the builder refuses it"),
        }
        self.timeline.replace(saved);
    }
}
