//! Describing a session.

#[cfg(feature = "snow")]
mod access;
mod check;
mod life;
mod start;
mod visible;

use core::time::Duration;

use retick::engine::{SecretKey, SoftSettings};
use retick::math::Fx;
use retick::{DataTooLarge, Game, Player, PlayerData, Reuse, Tick};

use super::Session;
use crate::connection::Credentials;
use crate::play::{InputDelay, Minority, OnDesync, Replication, Timeouts};
use crate::replication::ViewSettings;
use crate::transport::Address;
pub(crate) use check::check_input_delay;
#[cfg(feature = "ggrs")]
pub(crate) use check::within;

#[derive(Clone, PartialEq)]
enum SessionKind<A> {
    Offline,
    Peer,
    Server,
    Client(A),
    Spectator(A),
}

enum ListedSeat<A> {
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
    kind: SessionKind<A>,
    listed: Vec<(Player, ListedSeat<A>)>,
    /// The methods that were called, so that one which means nothing here is refused.
    used: Vec<&'static str>,
    credentials: Credentials,
    pub(super) engine_rules: u16,
    tick_rate: u16,
    input_delay: InputDelay,
    hold_input: Duration,
    window_ticks: u32,
    catch_up_ticks: u32,
    timeouts: Timeouts,
    on_desync: OnDesync,
    minority: Minority,
    stop_at: Tick,
    history_ticks: Option<u32>,
    seats: Option<u64>,
    any_seats: u8,
    replication: Replication,
    wait_for: u64,
    view: ViewSettings,
    pub(super) secret_key: Option<SecretKey>,
    resume_key: Option<u64>,
    max_spectators: Option<usize>,
    least_spectator_delay_ticks: u32,
    spectator_delay_ticks: u32,
    soft: SoftSettings,
    reuse: Reuse,
    smoothing: (Duration, Fx),
    lobby: u8,
    player_data: Option<Result<PlayerData, DataTooLarge>>,
    pause_limit: Duration,
    saved: Option<Vec<u8>>,
    run_ahead_ticks: u32,
}

impl<G: Game> Session<G, ()> {
    /// Play on one machine. List each seat with [`local`](SessionBuilder::local), and update it
    /// with [`NoNetwork`](crate::transport::NoNetwork).
    pub fn offline(game: G, config: G::Config) -> SessionBuilder<G, ()> {
        SessionBuilder::new(game, config, SessionKind::Offline)
    }
}

impl<G: Game, A: Address> Session<G, A> {
    /// A peer in a match of up to 16 seats with no server. List every seat as
    /// [`local`](SessionBuilder::local), [`remote`](SessionBuilder::remote) or
    /// [`vacant`](SessionBuilder::vacant).
    ///
    /// A process that joins late or comes back after a crash is built the same way, with the config
    /// that the match was founded with: it finds out by itself that the match has begun.
    pub fn peer(game: G, config: G::Config) -> SessionBuilder<G, A> {
        SessionBuilder::new(game, config, SessionKind::Peer)
    }

    /// The authority of a match of up to 256 seats, which clients join and leave at any time.
    pub fn server(game: G, config: G::Config) -> SessionBuilder<G, A> {
        SessionBuilder::new(game, config, SessionKind::Server)
    }

    /// A player on `server`. It takes the seats listed as [`local`](SessionBuilder::local), or else
    /// any free one.
    pub fn client(game: G, config: G::Config, server: A) -> SessionBuilder<G, A> {
        SessionBuilder::new(game, config, SessionKind::Client(server))
    }

    /// Watches the match of `host`, which may be any networked session, another spectator included.
    pub fn spectator(game: G, config: G::Config, host: A) -> SessionBuilder<G, A> {
        SessionBuilder::new(game, config, SessionKind::Spectator(host))
    }
}

impl<G: Game, A: Address> SessionBuilder<G, A> {
    fn new(game: G, config: G::Config, kind: SessionKind<A>) -> Self {
        Self {
            game,
            config,
            kind,
            listed: Vec::new(),
            used: Vec::new(),
            credentials: Credentials::default(),
            engine_rules: retick::engine::ENGINE_RULES,
            tick_rate: 60,
            input_delay: InputDelay::Fixed(0),
            hold_input: Duration::from_millis(500),
            window_ticks: 8,
            catch_up_ticks: 32,
            timeouts: Timeouts {
                silence: Duration::from_secs(5),
                connect: Duration::from_secs(30),
            },
            on_desync: OnDesync::default(),
            minority: Minority::default(),
            stop_at: Tick(i32::MAX as u32),
            history_ticks: None,
            seats: None,
            any_seats: 0,
            replication: Replication::default(),
            wait_for: 0,
            view: ViewSettings::default(),
            secret_key: None,
            resume_key: None,
            max_spectators: None,
            least_spectator_delay_ticks: 0,
            spectator_delay_ticks: 0,
            soft: SoftSettings::default(),
            reuse: Reuse::default(),
            smoothing: (Duration::from_millis(120), Fx::from_int(4)),
            lobby: 0,
            player_data: None,
            pause_limit: Duration::ZERO,
            saved: None,
            run_ahead_ticks: 0,
        }
    }

    fn set(mut self, setting: &'static str, set: impl FnOnce(&mut Self)) -> Self {
        self.used.push(setting);
        set(&mut self);
        self
    }

    /// A seat that is played on this machine. There can be several.
    pub fn local(self, seat: u8) -> Self {
        self.set("local", |this| this.listed.push((Player(seat), ListedSeat::Local)))
    }

    /// A seat of the peer at `address`. Seats of one peer have the same address.
    pub fn remote(self, seat: u8, address: A) -> Self {
        self.set("remote", |this| this.listed.push((Player(seat), ListedSeat::Remote(address))))
    }

    /// A seat that is empty at the start, for someone to join later.
    pub fn vacant(self, seat: u8) -> Self {
        self.set("vacant", |this| this.listed.push((Player(seat), ListedSeat::Vacant)))
    }

    /// Asks the server for this many seats, whichever are free.
    pub fn any_seats(self, count: u8) -> Self {
        self.set("any_seats", |this| this.any_seats = count)
    }

    /// How many seats the match has, which every node must agree on. Peers and offline sessions
    /// count those that are listed; for the others the default is 64, and the most is
    /// [`Game::MAX_SEATS`].
    pub fn seats(self, count: impl TryInto<u64>) -> Self {
        self.set("seats", |this| this.seats = Some(count.try_into().unwrap_or(u64::MAX)))
    }

    /// Ticks a second, which every node must agree on. The default is 60.
    pub fn tick_rate(self, ticks_per_second: u16) -> Self {
        self.set("tick_rate", |this| this.tick_rate = ticks_per_second)
    }

    /// The default is none.
    pub fn input_delay(self, delay: InputDelay) -> Self {
        self.set("input_delay", |this| this.input_delay = delay)
    }

    /// The most ticks to predict before waiting. A peer's default is 8, and 0 is pure lockstep. A
    /// client's default is two seconds' worth.
    pub fn window_ticks(self, ticks: u32) -> Self {
        self.set("window_ticks", |this| this.window_ticks = ticks)
    }

    /// The verified worlds to keep besides the window, which is most of a session's memory. The
    /// default is two seconds' worth, or four where state is replicated. With fewer than two round
    /// trips' worth, desyncs are not explained and [`Replication::State`] has no baselines.
    pub fn history_ticks(self, ticks: u32) -> Self {
        self.set("history_ticks", |this| this.history_ticks = Some(ticks))
    }

    /// The most new ticks, and the most confirmed ones, that one update runs. The default is half a
    /// second's worth, and at least 32.
    pub fn catch_up_ticks(self, ticks: u32) -> Self {
        self.set("catch_up_ticks", |this| this.catch_up_ticks = ticks)
    }

    /// How long a node may be silent before it is dropped. The default is 5 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.set("timeout", |this| this.timeouts.silence = timeout)
    }

    /// How long to wait for a node that has never answered. The default is 30 s. A strict majority
    /// of the peers then starts without it.
    pub fn connect_timeout(self, timeout: Duration) -> Self {
        self.set("connect_timeout", |this| this.timeouts.connect = timeout)
    }

    /// The default is to report it and repair it.
    pub fn on_desync(self, choice: OnDesync) -> Self {
        self.set("on_desync", |this| this.on_desync = choice)
    }

    /// What a peer does when it no longer hears a strict majority. The default is to end with no
    /// result.
    pub fn minority(self, choice: Minority) -> Self {
        self.set("minority", |this| this.minority = choice)
    }

    /// Says that this peer comes into a match that has begun, so it never starts one. Any peer
    /// finds that out from the first player that it reaches. This matters if it reaches none, but a
    /// majority of the seats does reach each other: those cannot tell a match that is out of reach
    /// from one that has yet to start.
    pub fn rejoin(self) -> Self {
        self.set("rejoin", |_| {})
    }

    /// Has the server know this client again after a restart, and give it the seats that it had.
    /// Draw the key at random, and keep it where it outlasts the process.
    pub fn resume_key(self, key: u64) -> Self {
        self.set("resume_key", |this| this.resume_key = Some(key))
    }

    /// Lets a session with no secret and no token talk beyond loopback. Anybody who can reach its
    /// port can then take a free seat or watch, and anybody on the path can forge its packets.
    pub fn insecure(self) -> Self {
        self.set("insecure", |this| this.credentials.is_insecure = true)
    }

    /// How long the last input of a silent player stands in for the missing ones, half a second by
    /// default. After that, [`Game::guess`] is given the default input to go by.
    pub fn hold_input(self, time: Duration) -> Self {
        self.set("hold_input", |this| this.hold_input = time)
    }

    /// How many spectators this node feeds: by default 8, and for a client none.
    pub fn max_spectators(self, count: usize) -> Self {
        self.set("max_spectators", |this| this.max_spectators = Some(count))
    }

    /// Keeps each tick from this node's spectators until it is so old, whatever delay they choose,
    /// so that they cannot tell a player what the others are doing. The finish releases the rest.
    /// The default is 0.
    pub fn least_spectator_delay_ticks(self, ticks: u32) -> Self {
        self.set("least_spectator_delay_ticks", |this| this.least_spectator_delay_ticks = ticks)
    }

    /// What a server's frames carry.
    pub fn replication(self, replication: Replication) -> Self {
        self.set("replication", |this| this.replication = replication)
    }

    /// Has a server hold tick 1 until this many seats are ready. The default is to start at once.
    pub fn wait_for(self, players: impl TryInto<u64>) -> Self {
        self.set("wait_for", |this| this.wait_for = players.try_into().unwrap_or(u64::MAX))
    }

    /// Has a spectator stay this far behind its host, or as far as the host demands if that is
    /// more.
    pub fn spectator_delay_ticks(self, ticks: u32) -> Self {
        self.set("spectator_delay_ticks", |this| this.spectator_delay_ticks = ticks)
    }

    /// Each tick removes `1 - exp(-rate_per_second * dt)` of a `SoftCorrection` entity's error (8
    /// by default), and all of an error in position that is longer than `snap_distance` (4 by
    /// default).
    pub fn soft_correction(self, rate_per_second: Fx, snap_distance: Fx) -> Self {
        self.set("soft_correction", |this| {
            this.soft = SoftSettings { rate_per_second, snap_distance }
        })
    }

    /// Whether a rollback takes the bodies that a wrong guess did not reach from the earlier run of
    /// each tick. It does by default, and no choice changes a result.
    pub fn reuse(self, reuse: Reuse) -> Self {
        self.set("reuse", |this| this.reuse = reuse)
    }

    /// The view eases a rollback's jump out over `time` (120 ms by default; zero turns it off),
    /// unless it is longer than `snap_distance` (4 by default).
    pub fn smoothing(self, time: Duration, snap_distance: Fx) -> Self {
        self.set("smoothing", |this| this.smoothing = (time, snap_distance))
    }

    /// Runs no tick past this one, and keeps the links up so that every node can reach it.
    pub fn stop_at(self, tick: Tick) -> Self {
        self.set("stop_at", |this| this.stop_at = this.stop_at.min(tick))
    }
}
