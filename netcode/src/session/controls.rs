//! What only a session with no network can do: play a replay, pause, step, seek, save and restore.

use core::any::Any;
use core::fmt;

use retick::math::Fx;
use retick::{Game, Player, Tick, World};

use super::playback::Playback;
use super::server::Server;
use super::{Session, Status};
use crate::replay::{Replay, ReplayError};
use crate::timeline::Takes;
use crate::transport::Address;

/// Why an offline session or a replay did not do as it was asked. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ControlError {
    /// Only a replay can do that.
    NotAReplay,
    /// The match has no such seat.
    NoSuchSeat(Player),
    /// The world is of another game.
    OtherGame {
        /// The name in this game's id.
        ours: String,
        /// That of the world's game.
        theirs: String,
    },
    /// The world is of a build in which a component or a field is elsewhere or missing. The text names it.
    OtherField(String),
    /// The world is of a match with other components, seats or tick rate.
    OtherMatch,
    /// The session has ended, or is of a kind that has a network.
    NotOffline,
    /// The replay could not be run that far.
    Replay(ReplayError),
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

impl fmt::Display for ControlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAReplay => f.write_str("this session is not a replay: build it with Session::replay"),
            Self::NoSuchSeat(player) => write!(f, "the match has no seat for {player}"),
            Self::OtherGame { ours, theirs } => {
                write!(f, "the world is of {theirs}, this session runs {ours}")
            }
            Self::OtherField(change) => write!(f, "the world is of a build with other fields: {change}"),
            Self::OtherMatch => {
                f.write_str("the world is of a match with other components, seats or tick rate")
            }
            Self::NotOffline => {
                f.write_str("only an offline session or a replay that has not ended can do that")
            }
            Self::Replay(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for ControlError {}

impl<G: Game, A: Address> Session<G, A> {
    pub(crate) fn takes(&self) -> &Takes<G> {
        &self.parts.base.timeline.takes
    }
}

impl<G: Game> Session<G, ()> {
    /// Plays a replay from its first tick, and rests on its last. Update it with
    /// [`NoNetwork`](crate::transport::NoNetwork); events and the view are those of any session. If it
    /// plays differently than it was recorded, there is an [`Event::Desync`](crate::Event::Desync).
    pub fn replay(game: G, replay: Replay<G>) -> Result<Self, ReplayError> {
        let game = replay.admit(game)?;
        let (config, header) = (replay.config(&game)?, replay.header());
        let mut builder = Self::server(game, config).seats(header.seats).tick_rate(header.tick_rate);
        builder.engine_rules = header.engine_rules;
        let mut session = builder.start().map_err(|_| ReplayError::Damaged { offset: 0 })?;
        replay.check_start(session.game(), session.starting_world())?;
        replay.check_keyframes(session.starting_world())?;
        let base = &mut session.parts.base;
        let mut playback = Playback::new(replay);
        let first = playback.world_at(base, Tick(0))?;
        base.timeline.replace(&first);
        playback.resume(true);
        base.status = Status::Watching;
        base.tell(crate::Event::Started);
        session.role = Box::new(playback);
        Ok(session)
    }

    /// The replay that this session plays, for its length and metadata.
    pub fn played_replay(&self) -> Option<&Replay<G>> {
        (&*self.role as &dyn Any).downcast_ref::<Playback<G>>().map(|playback| &playback.replay)
    }

    /// Sets how fast time passes, from 0 to 16. At 0 the session is paused, and the view shows its newest tick.
    pub fn set_speed(&mut self, speed: Fx) {
        let pacer = &mut self.parts.base.pacer;
        pacer.set_pace(speed.clamp(Fx::ZERO, Fx::from_int(16)) - Fx::ONE);
        if speed <= Fx::ZERO && !pacer.is_due() {
            pacer.rest_on_head();
        }
    }

    /// Pauses, and has the next update run exactly one more tick.
    pub fn step(&mut self) {
        self.set_speed(Fx::ZERO);
        self.parts.base.pacer.shift(Fx::ONE);
    }

    /// Goes to a tick of the present take, or to the nearest that it has, and hands every seat back to the recording.
    /// It runs fewer ticks than lie between two keyframes, and their events are not heard.
    pub fn seek(&mut self, tick: Tick) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        let (base, role) = (&mut self.parts.base, &mut *self.role as &mut dyn Any);
        let playback = role.downcast_mut::<Playback<G>>().ok_or(ControlError::NotAReplay)?;
        let world = playback.world_at(base, tick).map_err(ControlError::Replay)?;
        (base.local, base.status) = (Default::default(), Status::Watching);
        base.go_on_from(&world);
        playback.resume(true);
        Ok(())
    }

    /// Like [`seek`](Self::seek), in another [take](Replay::takes), counted from 0, or in the last.
    pub fn seek_in_take(&mut self, take: usize, tick: Tick) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        let role = &mut *self.role as &mut dyn Any;
        role.downcast_mut::<Playback<G>>().ok_or(ControlError::NotAReplay)?.turn_to(take);
        self.seek(tick)
    }

    /// Makes a seat of the replay a local one from the next tick on. The other seats keep to their recorded
    /// inputs, and stand still past the end.
    pub fn take_control(&mut self, player: Player) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        let (base, role) = (&mut self.parts.base, &mut *self.role as &mut dyn Any);
        let playback = role.downcast_mut::<Playback<G>>().ok_or(ControlError::NotAReplay)?;
        if player.0 >= base.timeline.start.seats() {
            return Err(ControlError::NoSuchSeat(player));
        }
        if !base.local.contains(player) {
            playback.resume(false);
            base.local.insert(player);
            base.open_keys(player);
            base.status = Status::Playing;
        }
        Ok(())
    }

    /// The present world, for [`restore`](Self::restore). [`World::snapshot`] makes bytes of it.
    pub fn save(&self) -> World {
        self.verified().clone()
    }

    /// Goes on from a saved world, as a training mode does. Commands that wait for their tick expire, and
    /// ticks and key numbers count on from the world's.
    pub fn restore(&mut self, saved: &World) -> Result<(), ControlError> {
        self.check_has_not_ended()?;
        self.starting_world().check_replacement(saved).map_err(ControlError::of_other_world)?;
        let (base, role) = (&mut self.parts.base, &mut *self.role as &mut dyn Any);
        if let Some(playback) = role.downcast_mut::<Playback<G>>() {
            playback.resume(false);
        } else {
            role.downcast_mut::<Server<G>>().ok_or(ControlError::NotOffline)?.go_on_from(saved);
        }
        base.go_on_from(saved);
        Ok(())
    }

    fn check_has_not_ended(&self) -> Result<(), ControlError> {
        if self.has_ended() { Err(ControlError::NotOffline) } else { Ok(()) }
    }
}
