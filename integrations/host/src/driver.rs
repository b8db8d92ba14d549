//! A session with its transport and its recording, behind traits that hide the transport's type.

use std::any::Any;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use retick::math::Fx;
use retick::{Area, Entity, Game, Player, Players, Policy, PredictionKey, Tick, World};
use retick_netcode::replay::Recorder;
use retick_netcode::{Event, Guest, InputRequest, Session, Stats, Status, Transport, View};

use crate::{Drawn, Error};

/// The calls of a [`Session`] that need none of the game's types. Each is as its namesake there.
#[expect(missing_docs, reason = "`Session` documents those that it has")]
pub trait Control: Send + Sync {
    fn status(&self) -> &Status;
    fn local_players(&self) -> Players;
    fn verified(&self) -> &World;
    fn predicted(&self) -> &World;
    fn hash_at(&self, tick: Tick) -> Option<u64>;
    fn stats(&self) -> Stats;
    fn is_paused(&self) -> bool;
    fn set_ready(&mut self, is_ready: bool);
    fn pause(&mut self) -> Result<(), Error>;
    fn resume(&mut self);
    fn kick(&mut self, player: Player) -> bool;
    fn leave(&mut self);
    fn set_policy(&mut self, entity: Entity, policy: Option<Policy>);
    fn set_area(&mut self, player: Player, area: Option<Area>);
    fn seek(&mut self, tick: Tick) -> Result<(), Error>;
    fn set_speed(&mut self, speed: f64) -> Result<(), Error>;

    /// Sends to one seat, or with none to every other node.
    fn send_message(&mut self, to: Option<Player>, bytes: &[u8]) -> Result<(), Error>;
    /// The seat's player, while they are in the lobby.
    fn guest(&self, player: Player) -> Option<Guest>;
    /// The longest round trip of any link.
    fn round_trip(&self) -> Duration;
    /// Replaces the content of `out` with the view's entities.
    fn draw(&self, out: &mut Vec<Drawn>);
    /// Completes the recording, if there is one. Dropping the match does too, but cannot report a
    /// failure.
    fn finish_recording(&mut self) -> Result<(), Error>;
}

/// A running match of `G`, over any transport.
pub trait Play<G: Game>: Control {
    /// As [`Session::update`], and then records the new ticks.
    fn update(
        &mut self,
        now: Duration,
        read_input: &mut dyn FnMut(InputRequest) -> G::Input,
    ) -> Result<(), Error>;
    /// As [`Session::poll`].
    fn poll(&mut self, now: Duration) -> Result<(), Error>;
    /// As [`Session::next_event`].
    fn next_event(&mut self) -> Option<Event<G::Event>>;
    /// As [`Session::view`].
    fn view(&self) -> View<'_, G>;
    /// As [`Session::game`].
    fn game(&self) -> &G;
    /// As [`Session::command`].
    fn command(&mut self, player: Player, action: G::Command) -> Result<PredictionKey, Error>;
    /// As [`Session::restart`].
    fn restart(&mut self, config: G::Config) -> Result<(), Error>;
    /// The `Session<G, A>`, for its other calls.
    fn session(&mut self) -> &mut dyn Any;
}

/// A session and the transport that it is updated with.
pub struct Driver<G: Game, T: Transport> {
    session: Session<G, T::Address>,
    transport: T,
    recorder: Option<Recorder<G, File>>,
}

impl<G: Game, T: Transport> Driver<G, T> {
    /// Joins the two.
    pub fn new(session: Session<G, T::Address>, transport: T) -> Self {
        Self { session, transport, recorder: None }
    }

    /// Records the match to a new file.
    ///
    /// # Errors
    /// If the file exists, or cannot be made.
    pub fn record(mut self, path: &Path) -> Result<Self, Error> {
        let file = File::create_new(path)
            .map_err(|cause| Error::io(format_args!("record to {}", path.display()), cause))?;
        self.recorder = Some(Recorder::new(&self.session, file));
        Ok(self)
    }

    /// A failure ends the recording, so it is reported once.
    fn pull(&mut self) -> Result<(), Error> {
        let pulled = self.recorder.as_mut().map_or(Ok(()), |recorder| recorder.pull(&self.session));
        pulled
            .inspect_err(|_| self.recorder = None)
            .map_err(|cause| Error::io("write the replay", cause))
    }

    fn close_recording(&mut self) -> Result<(), Error> {
        let finished = self
            .recorder
            .take()
            .map_or(Ok(()), |recorder| recorder.finish(&self.session).map(drop));
        finished.map_err(|cause| Error::io("write the replay", cause))
    }

    fn offline(&mut self) -> Result<&mut Session<G, ()>, Error> {
        let session: &mut dyn Any = &mut self.session;
        session
            .downcast_mut()
            .ok_or_else(|| Error::refused("only an offline session or a replay can do that"))
    }
}

impl<G: Game, T: Transport> Drop for Driver<G, T> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            _ = self.close_recording();
        }
    }
}

impl<G: Game, T: Transport + Send + Sync> Control for Driver<G, T> {
    fn status(&self) -> &Status {
        self.session.status()
    }

    fn local_players(&self) -> Players {
        self.session.local_players()
    }

    fn verified(&self) -> &World {
        self.session.verified()
    }

    fn predicted(&self) -> &World {
        self.session.predicted()
    }

    fn hash_at(&self, tick: Tick) -> Option<u64> {
        self.session.hash_at(tick)
    }

    fn stats(&self) -> Stats {
        self.session.stats()
    }

    fn is_paused(&self) -> bool {
        self.session.is_paused()
    }

    fn set_ready(&mut self, is_ready: bool) {
        self.session.set_ready(is_ready);
    }

    fn pause(&mut self) -> Result<(), Error> {
        self.session.pause().map_err(Error::refused)
    }

    fn resume(&mut self) {
        self.session.resume();
    }

    fn kick(&mut self, player: Player) -> bool {
        self.session.kick(player)
    }

    fn leave(&mut self) {
        self.session.leave();
    }

    fn set_policy(&mut self, entity: Entity, policy: Option<Policy>) {
        self.session.set_policy(entity, policy);
    }

    fn set_area(&mut self, player: Player, area: Option<Area>) {
        self.session.set_area(player, area);
    }

    fn seek(&mut self, tick: Tick) -> Result<(), Error> {
        self.offline()?.seek(tick).map_err(Error::refused)
    }

    fn set_speed(&mut self, speed: f64) -> Result<(), Error> {
        if !(0.0..=16.0).contains(&speed) {
            return Err(Error::invalid(format_args!("the speed is {speed}: choose from 0 to 16")));
        }
        self.offline().map(|session| session.set_speed(Fx::from_f64(speed)))
    }

    fn send_message(&mut self, to: Option<Player>, bytes: &[u8]) -> Result<(), Error> {
        match to {
            Some(player) => self.session.send_message(player, bytes),
            None => self.session.broadcast(bytes),
        }
        .map_err(Error::refused)
    }

    fn guest(&self, player: Player) -> Option<Guest> {
        self.session.lobby().find(|guest| guest.player == player)
    }

    fn round_trip(&self) -> Duration {
        self.session.links().map(|link| link.round_trip).max().unwrap_or_default()
    }

    fn draw(&self, out: &mut Vec<Drawn>) {
        let view = self.session.view();
        out.clear();
        out.extend(view.entities().map(|(entity, prefab)| Drawn {
            entity,
            prefab,
            owner: view.world_of(entity).owner_of(entity),
            pose: view.pose(entity),
        }));
    }

    fn finish_recording(&mut self) -> Result<(), Error> {
        self.close_recording()
    }
}

impl<G: Game, T: Transport + Send + Sync> Play<G> for Driver<G, T> {
    fn update(
        &mut self,
        now: Duration,
        read_input: &mut dyn FnMut(InputRequest) -> G::Input,
    ) -> Result<(), Error> {
        let updated = self.session.update(now, &mut self.transport, read_input);
        self.pull().and(updated.map_err(Error::from))
    }

    fn poll(&mut self, now: Duration) -> Result<(), Error> {
        let polled = self.session.poll(now, &mut self.transport);
        self.pull().and(polled.map_err(Error::from))
    }

    fn next_event(&mut self) -> Option<Event<G::Event>> {
        self.session.next_event()
    }

    fn view(&self) -> View<'_, G> {
        self.session.view()
    }

    fn game(&self) -> &G {
        self.session.game()
    }

    fn command(&mut self, player: Player, action: G::Command) -> Result<PredictionKey, Error> {
        self.session.command(player, action).map_err(Error::refused)
    }

    fn restart(&mut self, config: G::Config) -> Result<(), Error> {
        self.session.restart(config).map_err(Error::refused)
    }

    fn session(&mut self) -> &mut dyn Any {
        &mut self.session
    }
}
