//! What only a session with no network can do: play a replay, pause, step, seek, save and restore.

use retick::math::Fx;
use retick::{Game, Player, Tick, TuningError, World};

use super::Session;
use super::topology::Topology;
use crate::playback::Playback;
use crate::replay::{Replay, ReplayError};
use crate::timeline::Takes;
use crate::transport::Address;

/// Why an offline session or a replay did not do as it was asked. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// Only a replay can do that.
    #[error("this session is not a replay: build it with Session::replay")]
    NotAReplay,
    /// The match has no such seat.
    #[error("the match has no seat for {0}")]
    NoSuchSeat(Player),
    /// The world is of another game.
    #[error("the world is of {theirs}, this session runs {ours}")]
    OtherGame {
        /// The name in this game's id.
        ours: String,
        /// That of the world's game.
        theirs: String,
    },
    /// The world is of a build in which a component or a field is elsewhere or missing. The text
    /// names it.
    #[error("the world is of a build with other fields: {0}")]
    OtherField(String),
    /// The world is of a match with other components, seats or tick rate.
    #[error("the world is of a match with other components, seats or tick rate")]
    OtherMatch,
    /// The session has ended, or is of a kind that has a network.
    #[error("only an offline session or a replay that has not ended can do that")]
    NotOffline,
    /// The replay could not be run that far.
    #[error("{0}")]
    Replay(ReplayError),
    /// The game did not take the tuning data.
    #[error("{0}")]
    Tuning(TuningError),
}

impl ControlError {
    fn of_other_world(cause: retick::RestoreError) -> Self {
        match cause {
            retick::RestoreError::OtherGame { ours, theirs } => Self::OtherGame { ours, theirs },
            retick::RestoreError::OtherField(change) => Self::OtherField(change),
            _ => Self::OtherMatch,
        }
    }
}

impl<G: Game, A: Address> Session<G, A> {
    pub(crate) fn takes(&self) -> &Takes<G> {
        &self.timeline.takes
    }

    pub(crate) fn starts_blank(&self) -> bool {
        self.timeline.notices.is_of_views
    }

    /// Whether a tick was settled without being run.
    pub(crate) fn was_given(&self, tick: Tick) -> bool {
        self.timeline.is_partial() || tick <= self.timeline.last_given
    }

    pub(crate) fn told_on(
        &self,
        tick: Tick,
    ) -> impl Iterator<Item = &retick::Occurrence<G::Event>> {
        self.timeline.told_on(tick)
    }
}

impl<G: Game> Session<G, ()> {
    /// Plays a replay from its first tick, and rests on its last. Update it with
    /// [`NoNetwork`](crate::transport::NoNetwork); events and the view are those of any session. If
    /// it plays differently than it was recorded, there is an
    /// [`Event::Desync`](crate::Event::Desync).
    ///
    /// # Errors
    /// If `game` has other data, fields or another starting world than the replay, or any of its
    /// worlds or tunings cannot be loaded.
    pub fn replay(game: G, replay: Replay<G>) -> Result<Self, ReplayError> {
        let game = replay.admit(game)?;
        let (config, header) = (replay.config(&game)?, replay.header());
        let mut builder =
            Self::server(game, config).seats(header.seats).tick_rate(header.tick_rate);
        (builder.engine_rules, builder.secret_key) = (header.engine_rules, header.secret);
        let mut session = builder.start().map_err(|_| ReplayError::Damaged { offset: 0 })?;
        if header.starts_blank {
            session.timeline.start_blank();
        }
        replay.check_start(session.game(), session.starting_world())?;
        replay.check_takes(&mut session.timeline.runner, &session.timeline.start)?;
        let mut playback = Playback::new(replay);
        let first = playback.world_at(&mut session.timeline, Tick(0))?;
        session.timeline.replace(&first);
        playback.hand_back();
        session.topology = Topology::Playback(playback);
        session.follow_status();
        Ok(session)
    }

    /// The replay that this session plays, for its length and metadata.
    pub fn played_replay(&self) -> Option<&Replay<G>> {
        if let Topology::Playback(playback) = &self.topology {
            Some(playback.replay())
        } else {
            None
        }
    }

    /// Sets how fast time passes, from 0 to 16. At 0 the session is paused, and the view shows its
    /// newest tick.
    pub fn set_speed(&mut self, speed: Fx) {
        let pacer = &mut self.pacer;
        pacer.set_pace(speed.clamp(Fx::ZERO, Fx::from_int(16)) - Fx::ONE);
        if speed <= Fx::ZERO && !pacer.is_due() {
            pacer.rest_on_head();
        }
    }

    /// Pauses, and has the next update run exactly one more tick.
    pub fn step(&mut self) {
        self.set_speed(Fx::ZERO);
        self.pacer.shift(Fx::ONE);
    }

    /// Goes to a tick of the present take, or to the nearest that it has, and hands every seat back
    /// to the recording. It runs fewer ticks than lie between two keyframes, and their events are
    /// not heard.
    ///
    /// # Errors
    /// If the session is not a replay or has ended, or the replay cannot be run that far.
    pub fn seek(&mut self, tick: Tick) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        let Topology::Playback(playback) = &mut self.topology else {
            return Err(ControlError::NotAReplay);
        };
        let world = playback.world_at(&mut self.timeline, tick).map_err(ControlError::Replay)?;
        playback.hand_back();
        self.go_on_from(&world);
        Ok(())
    }

    /// Like [`seek`](Self::seek), in another [take](Replay::takes), counted from 0, or in the last.
    ///
    /// # Errors
    /// As [`seek`](Self::seek).
    pub fn seek_in_take(&mut self, take: usize, tick: Tick) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        let Topology::Playback(playback) = &mut self.topology else {
            return Err(ControlError::NotAReplay);
        };
        playback.turn_to(take);
        self.seek(tick)
    }

    /// Makes a seat of the replay a local one from the next tick on. The other seats keep to their
    /// recorded inputs, and stand still past the end.
    ///
    /// # Errors
    /// If the session is not a replay or has ended, or the match has no such seat.
    pub fn take_control(&mut self, player: Player) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        let Topology::Playback(playback) = &mut self.topology else {
            return Err(ControlError::NotAReplay);
        };
        if !self.timeline.start.all_seats().contains(player) {
            return Err(ControlError::NoSuchSeat(player));
        }
        if !playback.seats().contains(player) {
            playback.take_over(player);
            self.open_keys(player);
            self.follow_status();
        }
        Ok(())
    }

    /// The present world, for [`restore`](Self::restore). [`World::snapshot`] makes bytes of it.
    pub fn save(&self) -> World {
        self.verified().clone()
    }

    /// Goes on from a saved world, as a training mode does. Commands that wait for their tick
    /// expire, and ticks and key numbers count on from the world's.
    ///
    /// # Errors
    /// If the world is of another game, build or kind of match, or the session has ended or is
    /// neither offline nor a replay. Nothing changes then.
    pub fn restore(&mut self, saved: &World) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        self.starting_world().check_replacement(saved).map_err(ControlError::of_other_world)?;
        match &mut self.topology {
            Topology::Playback(playback) => playback.resume(false),
            Topology::Server(server) => server.go_on_from(saved),
            Topology::Peer(_) | Topology::Follower(_) => return Err(ControlError::NotOffline),
        }
        self.go_on_from(saved);
        Ok(())
    }

    /// Goes on with other [tuning data](Game::tuning), as when a designer has saved a file. The
    /// world stays as it is, and prefabs follow the new data. A recording begins a new take, which
    /// carries it.
    ///
    /// # Errors
    /// If the game refuses the data, or the session is not an offline one. Nothing changes then.
    pub fn reload_tuning(&mut self, tuning: &[u8]) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        if !self.is_host() {
            return Err(ControlError::NotOffline);
        }
        let timeline = &mut self.timeline;
        timeline.start =
            timeline.runner.retune(tuning, &timeline.start).map_err(ControlError::Tuning)?;
        timeline.begin_take();
        Ok(())
    }

    /// Replaces the verified world with one of any tick.
    fn go_on_from(&mut self, world: &World) {
        self.abandon_predictions();
        self.timeline.replace(world);
        for player in self.keys.close_all() {
            if Some(player) == world.server() || self.local_players().contains(player) {
                self.open_keys(player);
            }
        }
        if self.has_started {
            self.follow_status();
        }
    }

    fn check_has_not_ended(&self) -> Result<(), ControlError> {
        if self.has_ended() { Err(ControlError::NotOffline) } else { Ok(()) }
    }
}
