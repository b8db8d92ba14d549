//! Describing a session, and checking the description.

use core::ops::RangeInclusive;
use core::time::Duration;

use retick::engine::{Runner, SoftSettings};
use retick::math::Fx;
use retick::{Game, Player, Players, State, Tick};

use super::Session;
use super::base::{Base, PerLink, Status};
use super::error::BuildError;
use super::follower::Follower;
use super::inputs::most_view_lag;
use super::keys::Keys;
use super::options::{InputDelay, OnDesync, Options, Replication};
use super::peer::Peer;
use super::role::Role;
use super::server::Server;
use crate::limits::*;
use crate::pacing::{Pacer, in_ticks};
use crate::timeline::{Dimensions, Timeline};
use crate::transport::Address;
use crate::view::{Display, Showing};
use crate::wire::access::Access;
use crate::wire::endpoint::Endpoint;
use crate::wire::terms::{Intent, Terms};

/// A client predicts this far at most, unless told otherwise; and never further than the limit.
const CLIENT_WINDOW: Duration = Duration::from_secs(2);
const MAX_CLIENT_WINDOW_TICKS: u32 = 200;

#[derive(Clone, PartialEq)]
enum Kind<A> {
    Offline,
    Peer,
    Server,
    Client(A),
    Spectator(A),
}

impl<A> Kind<A> {
    /// Its name, and the settings that it has no use for.
    fn describe(&self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Offline => (
                "an offline session",
                &[
                    "remote",
                    "any_seats",
                    "window_ticks",
                    "replication",
                    "wait_for",
                    "spectator_delay_ticks",
                    "secret",
                    "admit_tokens",
                    "token",
                ],
            ),
            Self::Peer => {
                ("a peer", &["any_seats", "replication", "wait_for", "spectator_delay_ticks", "token"])
            }
            Self::Server => {
                ("a server", &["remote", "any_seats", "window_ticks", "spectator_delay_ticks", "token"])
            }
            Self::Client(_) => {
                ("a client", &["remote", "vacant", "replication", "wait_for", "spectator_delay_ticks"])
            }
            Self::Spectator(_) => (
                "a spectator",
                &[
                    "local",
                    "remote",
                    "vacant",
                    "any_seats",
                    "input_delay",
                    "window_ticks",
                    "replication",
                    "wait_for",
                ],
            ),
        }
    }
}

enum Listed<A> {
    Local,
    Remote(A),
    Vacant,
}

/// The description of a session. It begins with one of [`Session`]'s constructors and ends with
/// [`start`](Self::start), which reports any mistake in it.
#[must_use = "call start() to get the session"]
pub struct SessionBuilder<G: Game, A> {
    game: G,
    config: G::Config,
    kind: Kind<A>,
    listed: Vec<(Player, Listed<A>)>,
    /// The methods that were called, so that one which means nothing here is refused.
    used: Vec<&'static str>,
    pub(super) access: Access,
    options: Options,
    history_ticks: Option<u32>,
    seats: Option<u8>,
    any_seats: u8,
    replication: Replication,
    wait_for: u8,
    spectator_delay_ticks: u32,
    soft: SoftSettings,
    smoothing: (Duration, Fx),
}

impl<G: Game> Session<G, ()> {
    /// Play on one machine. List each seat with [`local`](SessionBuilder::local), and update it with
    /// [`NoNetwork`](crate::transport::NoNetwork).
    pub fn offline(game: G, config: G::Config) -> SessionBuilder<G, ()> {
        SessionBuilder::new(game, config, Kind::Offline)
    }
}

impl<G: Game, A: Address> Session<G, A> {
    /// A peer in a match of up to 16 seats with no server. List every seat as [`local`](SessionBuilder::local),
    /// [`remote`](SessionBuilder::remote) or [`vacant`](SessionBuilder::vacant).
    ///
    /// A process that joins late or comes back after a crash is built the same way, with the config that
    /// the match was founded with: it finds out by itself that the match has begun.
    pub fn peer(game: G, config: G::Config) -> SessionBuilder<G, A> {
        SessionBuilder::new(game, config, Kind::Peer)
    }

    /// The authority of a match of up to 64 seats, which clients join and leave at any time.
    pub fn server(game: G, config: G::Config) -> SessionBuilder<G, A> {
        SessionBuilder::new(game, config, Kind::Server)
    }

    /// A player on `server`. It takes the seats listed as [`local`](SessionBuilder::local), or else any free one.
    pub fn client(game: G, config: G::Config, server: A) -> SessionBuilder<G, A> {
        SessionBuilder::new(game, config, Kind::Client(server))
    }

    /// Watches the match of `host`, which may be any networked session, another spectator included.
    pub fn spectator(game: G, config: G::Config, host: A) -> SessionBuilder<G, A> {
        SessionBuilder::new(game, config, Kind::Spectator(host))
    }
}

impl<G: Game, A: Address> SessionBuilder<G, A> {
    fn new(game: G, config: G::Config, kind: Kind<A>) -> Self {
        let options = Options {
            tick_rate: 60,
            input_delay: InputDelay::Fixed(0),
            window_ticks: 8,
            catch_up_ticks: 32,
            timeout: Duration::from_secs(5),
            connect_timeout: Duration::from_secs(30),
            on_desync: OnDesync::default(),
            stop_at: Tick(i32::MAX as u32),
        };
        Self {
            game,
            config,
            kind,
            listed: Vec::new(),
            used: Vec::new(),
            access: Access::default(),
            options,
            history_ticks: None,
            seats: None,
            any_seats: 0,
            replication: Replication::default(),
            wait_for: 0,
            spectator_delay_ticks: 0,
            soft: SoftSettings::default(),
            smoothing: (Duration::from_millis(120), Fx::from_int(4)),
        }
    }

    pub(super) fn set(mut self, setting: &'static str, set: impl FnOnce(&mut Self)) -> Self {
        self.used.push(setting);
        set(&mut self);
        self
    }

    /// A seat that is played on this machine. There can be several.
    pub fn local(self, seat: u8) -> Self {
        self.set("local", |this| this.listed.push((Player(seat), Listed::Local)))
    }

    /// A seat of the peer at `address`. Seats of one peer have the same address.
    pub fn remote(self, seat: u8, address: A) -> Self {
        self.set("remote", |this| this.listed.push((Player(seat), Listed::Remote(address))))
    }

    /// A seat that is empty at the start, for someone to join later.
    pub fn vacant(self, seat: u8) -> Self {
        self.set("vacant", |this| this.listed.push((Player(seat), Listed::Vacant)))
    }

    /// Asks the server for this many seats, whichever are free.
    pub fn any_seats(self, count: u8) -> Self {
        self.set("any_seats", |this| this.any_seats = count)
    }

    /// How many seats the match has, which every node must agree on. Peers and offline sessions count
    /// those that are listed; for the others the default is 64.
    pub fn seats(self, count: u8) -> Self {
        self.set("seats", |this| this.seats = Some(count))
    }

    /// Ticks a second, which every node must agree on. The default is 60.
    pub fn tick_rate(self, ticks_per_second: u16) -> Self {
        self.set("tick_rate", |this| this.options.tick_rate = ticks_per_second)
    }

    /// The default is none.
    pub fn input_delay(self, delay: InputDelay) -> Self {
        self.set("input_delay", |this| this.options.input_delay = delay)
    }

    /// The most ticks to predict before waiting. A peer's default is 8, and 0 is pure lockstep. A
    /// client's default is two seconds' worth.
    pub fn window_ticks(self, ticks: u32) -> Self {
        self.set("window_ticks", |this| this.options.window_ticks = ticks)
    }

    /// The verified worlds to keep besides the window, which is most of a session's memory. The default
    /// is two seconds' worth, or four where state is replicated. With fewer than two round trips' worth,
    /// desyncs are not explained and [`Replication::State`] has no baselines.
    pub fn history_ticks(self, ticks: u32) -> Self {
        self.set("history_ticks", |this| this.history_ticks = Some(ticks))
    }

    /// The most new ticks, and the most confirmed ones, that one update runs. The default is 32.
    pub fn catch_up_ticks(self, ticks: u32) -> Self {
        self.set("catch_up_ticks", |this| this.options.catch_up_ticks = ticks)
    }

    /// How long a node may be silent before it is dropped. The default is 5 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.set("timeout", |this| this.options.timeout = timeout)
    }

    /// How long to wait for a node that has never answered. The default is 30 s. Peers then start
    /// without it.
    pub fn connect_timeout(self, timeout: Duration) -> Self {
        self.set("connect_timeout", |this| this.options.connect_timeout = timeout)
    }

    /// The default is to report it and play on.
    pub fn on_desync(self, choice: OnDesync) -> Self {
        self.set("on_desync", |this| this.options.on_desync = choice)
    }

    /// What a server's frames carry.
    pub fn replication(self, replication: Replication) -> Self {
        self.set("replication", |this| this.replication = replication)
    }

    /// Has a server hold tick 1 until this many seats are ready. The default is to start at once.
    pub fn wait_for(self, players: u8) -> Self {
        self.set("wait_for", |this| this.wait_for = players)
    }

    /// Has a spectator stay this far behind its host.
    pub fn spectator_delay_ticks(self, ticks: u32) -> Self {
        self.set("spectator_delay_ticks", |this| this.spectator_delay_ticks = ticks)
    }

    /// How `SoftCorrection` entities are steered.
    pub fn soft_correction(self, settings: SoftSettings) -> Self {
        self.set("soft_correction", |this| this.soft = settings)
    }

    /// The view eases a rollback's jump out over `time` (120 ms by default; zero turns it off), unless
    /// it is longer than `snap_distance` (4 by default).
    pub fn smoothing(self, time: Duration, snap_distance: Fx) -> Self {
        self.set("smoothing", |this| this.smoothing = (time, snap_distance))
    }

    /// Runs no tick past this one, and keeps the links up so that every node can reach it.
    pub fn stop_at(self, tick: Tick) -> Self {
        self.set("stop_at", |this| this.options.stop_at = this.options.stop_at.min(tick))
    }

    fn check_settings(&mut self) -> Result<(), BuildError> {
        let (session, unused) = self.kind.describe();
        if let Some(&setting) = self.used.iter().find(|setting| unused.contains(setting)) {
            return Err(BuildError::NotForThisSession { setting, session });
        }
        for (what, bytes, most) in
            [("Input", G::Input::SIZE, MAX_INPUT_BYTES), ("Config", G::Config::SIZE, MAX_CONFIG_BYTES)]
        {
            if bytes > most {
                return Err(BuildError::TooLarge { what, bytes, most });
            }
        }
        let options = &mut self.options;
        within("tick_rate", options.tick_rate, 1..=MAX_TICK_RATE.into())?;
        let windows = match self.kind {
            Kind::Client(_) => 1..=MAX_CLIENT_WINDOW_TICKS,
            Kind::Peer => 0..=MAX_WINDOW_TICKS,
            _ => 0..=0,
        };
        if self.kind != Kind::Peer && !self.used.contains(&"window_ticks") {
            options.window_ticks =
                (in_ticks(CLIENT_WINDOW, options.tick_rate).floor_int() as u32).min(*windows.end());
        }
        within("window_ticks", options.window_ticks, (*windows.start()).into()..=(*windows.end()).into())?;
        check_input_delay(options.input_delay)?;
        self.history_ticks.map_or(Ok(()), |ticks| within("history_ticks", ticks, 4..=1024))?;
        within("catch_up_ticks", options.catch_up_ticks, 2..=256)?;
        let millis = |time: Duration| u64::try_from(time.as_millis()).unwrap_or(u64::MAX);
        within("timeout (in ms)", millis(options.timeout), 1000..=30_000)?;
        within("connect_timeout (in ms)", millis(options.connect_timeout), 100..=86_400_000)?;
        within("spectator_delay_ticks", self.spectator_delay_ticks, 0..=MAX_SPECTATOR_DELAY_TICKS.into())
    }

    /// Also lists the seats of a client's token.
    fn check_access(&mut self) -> Result<(), BuildError> {
        if self.access.match_id.is_some() && self.access.secret.is_none() {
            return Err(BuildError::NoSecret);
        }
        let Some(granted) = self.access.token.as_ref().map(|token| token.claims().seats) else {
            return Ok(());
        };
        if self.listed.is_empty() {
            self.listed.extend(granted.iter().map(|seat| (seat, Listed::Local)));
        }
        let fits = self.listed.iter().map(|(seat, _)| *seat).collect::<Players>() == granted
            && self.any_seats == 0
            && granted.is_empty() == matches!(self.kind, Kind::Spectator(_));
        fits.then_some(()).ok_or(BuildError::TokenSeats(granted))
    }

    /// The number of seats, and the local ones.
    fn check_seats(&mut self) -> Result<(u8, Players), BuildError> {
        let lists_all = matches!(self.kind, Kind::Offline | Kind::Peer);
        let most = if self.kind == Kind::Peer { MAX_PEER_SEATS } else { Player::MAX_SEATS };
        let highest = self.listed.iter().map(|(seat, _)| seat.0.saturating_add(1)).max().unwrap_or(1);
        let seats = self.seats.unwrap_or(if lists_all { highest } else { most });
        within("seats", seats, 1..=most.into())?;
        let (mut all, mut local) = (Players::NONE, Players::NONE);
        for &(player, ref listed) in &self.listed {
            if player.0 >= seats {
                return Err(BuildError::NoSuchSeat { player, seats });
            } else if all.contains(player) {
                return Err(BuildError::SeatTwice(player));
            }
            all.insert(player);
            local = local.union(if matches!(listed, Listed::Local) {
                Players::only(player)
            } else {
                Players::NONE
            });
        }
        if matches!(self.kind, Kind::Client(_)) && local.is_empty() && !self.used.contains(&"any_seats") {
            self.any_seats = 1;
        }
        if local.is_empty() && self.any_seats == 0 && !matches!(self.kind, Kind::Server | Kind::Spectator(_))
        {
            return Err(BuildError::NoLocalSeat);
        }
        if let Some(missing) = Players::first(seats).without(all).lowest().filter(|_| lists_all) {
            return Err(BuildError::SeatMissing(missing));
        }
        within("any_seats", self.any_seats, 0..=u64::from(seats) - local.len() as u64)?;
        within("wait_for", self.wait_for, 0..=seats.into())?;
        Ok((seats, local))
    }

    fn role(&self, seats: u8, local: Players) -> (Box<dyn Role<G, A>>, Intent, Showing) {
        let sends_state = self.replication == Replication::State;
        match &self.kind {
            Kind::Offline | Kind::Server => {
                let intent = Intent::Host { granted: Players::NONE, sends_state };
                (Box::new(Server::new(seats, local, sends_state, self.wait_for)), intent, Showing::Head)
            }
            Kind::Peer => {
                let mut addresses = vec![None; seats.into()];
                for (seat, listed) in &self.listed {
                    addresses[seat.index()] =
                        if let Listed::Remote(address) = listed { Some(address.clone()) } else { None };
                }
                let peer = Peer::new(local, &addresses);
                let intent = Intent::Peer { seats: local, founders: peer.founders() };
                (Box::new(peer), intent, Showing::ByPolicy)
            }
            Kind::Client(server) => {
                let intent = Intent::Client { seats: local, any: self.any_seats };
                (Box::new(Follower::new(server.clone(), seats, None)), intent, Showing::ByPolicy)
            }
            Kind::Spectator(host) => {
                let intent = Intent::Spectator { takes_state: self.spectator_delay_ticks == 0 };
                (
                    Box::new(Follower::new(host.clone(), seats, Some(self.spectator_delay_ticks))),
                    intent,
                    Showing::Head,
                )
            }
        }
    }

    fn dimensions(&self) -> Dimensions {
        // A desync's first tick must outlast the exchange that finds it, and a delta's baseline two round trips.
        let seconds = if self.replication == Replication::State || matches!(self.kind, Kind::Spectator(_)) {
            4
        } else {
            2
        };
        let usual_ticks =
            (seconds * u32::from(self.options.tick_rate)).max(120).max(2 * self.options.catch_up_ticks + 8);
        Dimensions {
            window_ticks: self.options.window_ticks,
            history_ticks: self.history_ticks.unwrap_or(usual_ticks),
            backlog_ticks: 256 + self.spectator_delay_ticks,
            soft: self.soft,
            ease_within: (!self.smoothing.0.is_zero()).then_some(self.smoothing.1),
        }
    }

    /// Checks the description, runs the game's `setup`, and returns the session. Nothing is sent until
    /// its first update.
    pub fn start(mut self) -> Result<Session<G, A>, BuildError> {
        self.check_settings()?;
        self.check_access()?;
        let (seats, local) = self.check_seats()?;
        let (options, dimensions, config) = (self.options, self.dimensions(), self.config);
        let display = Display::new(in_ticks(self.smoothing.0, options.tick_rate));
        let (role, intent, showing) = self.role(seats, local);
        let (mut runner, start) = Runner::start(self.game, config, seats, options.tick_rate);
        runner.policies_mut().set_local(local);
        let base = Base {
            net: Endpoint::new(Terms::of(runner.game(), &config, &start), intent, self.access),
            most_view_lag: most_view_lag(&start),
            timeline: Timeline::new(runner, start, &dimensions),
            contacts: PerLink::default(),
            closing: Vec::new(),
            keys: Keys::new(),
            pacer: Pacer::new(options.catch_up_ticks),
            options,
            status: Status::Connecting,
            ending: None,
            local,
            showing,
            delay_ticks: if let InputDelay::Fixed(ticks) = options.input_delay { ticks } else { 0 },
            stats: Default::default(),
            now: Duration::ZERO,
            clock: Fx::ZERO,
            elapsed_ticks: Fx::ZERO,
            delay_tuned_at: Duration::ZERO,
            decodes_left: 0,
        };
        Ok(Session::new(base, role, display))
    }
}

pub(crate) fn within(
    setting: &'static str,
    value: impl Into<u64>,
    range: RangeInclusive<u64>,
) -> Result<(), BuildError> {
    let (value, least, most) = (value.into(), *range.start(), *range.end());
    if range.contains(&value) { Ok(()) } else { Err(BuildError::OutOfRange { setting, value, least, most }) }
}

pub(super) fn check_input_delay(delay: InputDelay) -> Result<(), BuildError> {
    match delay {
        InputDelay::Fixed(ticks) => within("input_delay", ticks, 0..=MAX_INPUT_DELAY_TICKS.into()),
        InputDelay::Auto => Ok(()),
    }
}
