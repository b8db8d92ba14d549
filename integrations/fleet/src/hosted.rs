//! One match: its session, its socket, its recording, and the rules by which it ends.

use std::any::Any;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use retick::{Game, Player, Players, World};
use retick_netcode::replay::Recorder;
use retick_netcode::token::{Claims, Secret};
use retick_netcode::transport::Udp;
use retick_netcode::{Event, Session, SessionBuilder, Stats, Status};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Options;
use crate::archive::Archive;
use crate::error::OrderError;
use crate::order::{Ending, MatchId, Order, Report, parse};

/// The settings of a match's server.
pub type ServerBuilder<G> = SessionBuilder<G, std::net::SocketAddr>;

type Judge = Arc<dyn Fn(&World) -> Value + Send + Sync>;

pub(crate) struct Recipe<G: Game> {
    pub game: G,
    pub adjust: Box<dyn Fn(ServerBuilder<G>) -> ServerBuilder<G> + Send + Sync>,
    pub result: Judge,
}

/// What a server gives a new match.
pub(crate) struct Venue<'a> {
    pub id: MatchId,
    pub socket: Udp,
    pub options: &'a Options,
    pub archive: &'a Archive,
}

/// A match, with the tokens of its seats and then those of its spectators.
pub(crate) type Opened = (Box<dyn Hosted>, [Vec<String>; 2]);

/// A [`Recipe`] without its game's type, so that the rest of the server is compiled once.
pub(crate) trait Opener: Send + Sync {
    fn open(&self, order: Order, venue: Venue) -> Result<Opened, OrderError>;
}

pub(crate) struct Progress {
    pub tick: u32,
    pub players: usize,
    pub stats: Stats,
}

pub(crate) trait Hosted: Send {
    /// How often to update it.
    fn period(&self) -> Duration;
    /// Gives `None` once the match is over. It does not unwind.
    fn update(&mut self, must_stop: bool) -> Option<Progress>;
    /// Completes the replay, which may wait for the disk. It does not unwind.
    fn close(self: Box<Self>) -> Report;
}

/// Runs a game's code, and gives a panic of it as its message.
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let message = |panic: Box<dyn Any + Send>| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        format!("the game panicked: {}", text.or(panic.downcast_ref().copied()).unwrap_or("?"))
    };
    catch_unwind(AssertUnwindSafe(work)).map_err(message)
}

impl<G: Game<Config: DeserializeOwned> + Clone> Opener for Recipe<G> {
    fn open(&self, order: Order, venue: Venue) -> Result<Opened, OrderError> {
        let (Venue { id, socket, options, archive }, secret) = (venue, Secret::generate());
        let unix_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let builder = Session::server(self.game.clone(), config_of::<G>(order.config.as_deref())?)
            .seats(order.seats)
            .wait_for(order.wait_for.unwrap_or(order.seats))
            .max_spectators(order.spectators.into())
            .secret(secret.clone())
            .admit_tokens(id.0, unix_time);
        let builder = order.tick_rate.into_iter().fold(builder, SessionBuilder::tick_rate);
        let session =
            (self.adjust)(builder).start().map_err(|why| OrderError::Invalid(why.to_string()))?;

        let expires_at_unix_s = unix_time.as_secs() + u64::from(options.longest_s);
        let token = |seats, number| {
            secret.issue(Claims { match_id: id.0, seats, expires_at_unix_s, id: number }).reveal()
        };
        let seats = session.verified().all_seats().iter();
        let tokens = [
            seats.map(|seat: Player| token(Players::only(seat), 0)).collect(),
            (0..order.spectators.into()).map(|number| token(Players::NONE, number)).collect(),
        ];
        // The file comes last, so that a bad order leaves none behind.
        let file = archive.create_replay(id).map_err(OrderError::Disk)?;
        let hosted = Match {
            recorder: Recorder::new(&session, file),
            report: Report {
                id,
                state: Ending::Failed,
                began_unix_s: unix_time.as_secs(),
                tick: 0,
                hash: String::new(),
                result: Value::Null,
                error: None,
                replay_error: None,
            },
            session,
            socket,
            judge: self.result.clone(),
            limits: Limits::of(options),
            began: Instant::now(),
            occupied_at: Duration::ZERO,
            finished_at: None,
            is_leaving: false,
        };
        Ok((Box::new(hosted), tokens))
    }
}

/// With none given, a unit config is `null`, and a struct has its defaults.
fn config_of<G: Game<Config: DeserializeOwned>>(
    given: Option<&RawValue>,
) -> Result<G::Config, OrderError> {
    let parsed = match given {
        None => parse(b"null").or_else(|_| parse(b"{}")),
        Some(given) => parse(given.get().as_bytes()),
    };
    parsed.map_err(|why| OrderError::Invalid(format!("config: {why}")))
}

struct Limits {
    join: Duration,
    empty: Duration,
    results: Duration,
    longest: Duration,
}

impl Limits {
    fn of(options: &Options) -> Self {
        let [join, empty, results, longest] =
            [options.join_s, options.empty_s, options.results_s, options.longest_s]
                .map(|seconds| Duration::from_secs(seconds.into()));
        Self { join, empty, results, longest }
    }
}

struct Match<G: Game> {
    session: Session<G>,
    socket: Udp,
    recorder: Recorder<G, File>,
    judge: Judge,
    /// It is kept up to date, as after a panic the session cannot be asked.
    report: Report,
    limits: Limits,
    began: Instant,
    /// When it last had a player, or had not started.
    occupied_at: Duration,
    finished_at: Option<Duration>,
    is_leaving: bool,
}

impl<G: Game> Match<G> {
    fn play(&mut self, must_stop: bool) -> Result<Option<Progress>, String> {
        let now = self.began.elapsed();
        // A dedicated server has no seat, so it is never asked for an input.
        let updated = self.session.update(now, &mut self.socket, |_| G::Input::default());
        // A full disk ends the recording, and the players play on.
        if let (Err(cause), None) = (self.recorder.pull(&self.session), &self.report.replay_error) {
            tracing::error!(%cause, "the replay is cut short");
            self.report.replay_error = Some(cause.to_string());
        }
        updated.map_err(|error| error.to_string())?;
        while let Some(event) = self.session.next_event() {
            self.hear(&event, now);
        }
        let world = self.session.verified();
        let (tick, players) = (world.tick().0, world.humans().len());
        if players > 0 || tick == 0 {
            self.occupied_at = now;
        }
        if self.finished_at.is_none() && !self.is_leaving {
            self.report.tick = tick;
        }
        if let Some(ending) = self.due_ending(now, must_stop).filter(|_| !self.is_leaving) {
            if self.finished_at.is_none() {
                self.sum_up(self.session.verified().tick());
            }
            (self.report.state, self.is_leaving) = (ending, true);
            self.session.leave();
        }
        let is_on = !matches!(self.session.status(), Status::Ended(_));
        Ok(is_on.then(|| Progress { tick, players, stats: self.session.stats() }))
    }

    fn hear(&mut self, event: &Event<G::Event>, now: Duration) {
        match *event {
            Event::Joined { player, tick } => {
                tracing::info!(seat = player.0, tick = tick.0, "joined")
            }
            Event::Left { player, tick } => tracing::info!(seat = player.0, tick = tick.0, "left"),
            Event::Finished { tick } => {
                self.finished_at = Some(now);
                self.sum_up(tick);
            }
            _ => {}
        }
    }

    fn sum_up(&mut self, tick: retick::Tick) {
        let world = self.session.world_at(tick).unwrap_or(self.session.verified());
        (self.report.tick, self.report.hash) = (world.tick().0, format!("{:016x}", world.hash()));
        self.report.result = (self.judge)(world);
    }

    fn due_ending(&self, now: Duration, must_stop: bool) -> Option<Ending> {
        let (Limits { join, empty, results, longest }, emptied_for) =
            (&self.limits, now - self.occupied_at);
        match self.finished_at {
            Some(at) => (must_stop || now >= at + *results || !emptied_for.is_zero())
                .then_some(Ending::Finished),
            None if must_stop => Some(Ending::Stopped),
            None if self.report.tick == 0 && now >= *join => Some(Ending::NotStarted),
            None if emptied_for > *empty => Some(Ending::Emptied),
            None => (now >= *longest).then_some(Ending::TooLong),
        }
    }
}

impl<G: Game> Hosted for Match<G> {
    fn period(&self) -> Duration {
        Duration::from_secs(1) / self.session.starting_world().tick_rate().into()
    }

    fn update(&mut self, must_stop: bool) -> Option<Progress> {
        contained(|| self.play(must_stop)).flatten().unwrap_or_else(|error| {
            (self.report.state, self.report.error) = (Ending::Failed, Some(error));
            None
        })
    }

    fn close(self: Box<Self>) -> Report {
        let Self { recorder, session, mut report, .. } = *self;
        let has_failed = report.error.is_some();
        let closed = contained(|| {
            // A session that failed may be half way through a tick, so only what was pulled is written.
            let file = if has_failed { recorder.close() } else { recorder.finish(&session) };
            report.replay_error =
                file.and_then(|file| file.sync_all()).err().map(|it| it.to_string());
            // Dropping a game runs its code too.
            drop(session);
        });
        if let (Err(error), false) = (closed, has_failed) {
            (report.state, report.error) = (Ending::Failed, Some(error));
        }
        report
    }
}
