//! One update: receive, roll back, tick, settle, send.

use core::time::Duration;
use std::io;

use retick::math::Fx;
use retick::{Game, Misuse, Player, SeatInput, Tick, World, fx};

use super::error::SessionError;
use super::lifecycle::Exit;
use super::referee::Decision;
use super::topology::Topology;
use super::{Session, SessionFault};
use crate::event::EndReason;
use crate::limits::MAX_SESSION_AGE;
use crate::links::{Link, Remote};
use crate::play::{Commands, Ending};
use crate::protocol::frame::News;
use crate::transport::{Address, Transport};

/// Polls between two frames leave the ticks due. After this long with only polls, the game has
/// paused.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

/// What the input closure is told. It is called exactly once for each local player and tick, but
/// that a change of host has the ticks that were only predicted read again.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InputRequest<'a> {
    /// Whose input is wanted.
    pub player: Player,
    /// The tick on which it will take effect.
    pub tick: Tick,
    /// The newest predicted world.
    pub world: &'a World,
}

type ReadInput<'a, G> = &'a mut dyn FnMut(InputRequest, &mut Commands<G>) -> <G as Game>::Input;

impl<G: Game, A: Address> Session<G, A> {
    /// Receives, rolls back if need be, runs the ticks that are due, and sends. Call it once a
    /// frame, at any rate. `now` is the time since any fixed moment.
    ///
    /// # Errors
    /// After [`SessionError::Transport`] the session can go on. Any other is final, and every later
    /// update returns it too.
    pub fn update(
        &mut self,
        now: Duration,
        transport: &mut impl Transport<Address = A>,
        mut read_input: impl FnMut(InputRequest) -> G::Input,
    ) -> Result<(), SessionError> {
        self.run(now, transport, Some(&mut |request, _| read_input(request)))
    }

    /// Like [`update`](Self::update), for a closure that also issues commands.
    ///
    /// # Errors
    /// As [`update`](Self::update).
    pub fn update_with(
        &mut self,
        now: Duration,
        transport: &mut impl Transport<Address = A>,
        mut read_input: impl FnMut(InputRequest, &mut Commands<G>) -> G::Input,
    ) -> Result<(), SessionError> {
        self.run(now, transport, Some(&mut read_input))
    }

    /// Like [`update`](Self::update), but runs no new tick: for a loading screen, or between
    /// frames. The ticks of a longer pause are not made up for.
    ///
    /// # Errors
    /// As [`update`](Self::update).
    pub fn poll(
        &mut self,
        now: Duration,
        transport: &mut impl Transport<Address = A>,
    ) -> Result<(), SessionError> {
        self.run(now, transport, None)
    }

    fn run(
        &mut self,
        now: Duration,
        transport: &mut impl Transport<Address = A>,
        read_input: Option<ReadInput<G>>,
    ) -> Result<(), SessionError> {
        if !self.clock.has_started() {
            self.begin(transport);
        }
        self.pass_time(now, read_input.is_some());
        // An error of the transport waits until the update has been carried out.
        let received = self.receive(transport);
        if self.fault.is_none() && !self.has_said_farewell() {
            self.fault = self.play(read_input).err().map(SessionFault::Game);
        }
        if self.has_post() && self.fault.is_none() && !self.has_said_farewell() {
            self.send_post(transport);
        }
        self.end_once_heard();
        let sent = self.flush(transport);
        match self.fault {
            Some(SessionFault::Game(misuse)) => Err(SessionError::Game(misuse)),
            Some(SessionFault::Unsecured) => Err(SessionError::Unsecured),
            Some(SessionFault::NoAddresses) => Err(SessionError::NoAddresses),
            None => received.and(sent).map_err(SessionError::Transport),
        }
    }

    #[cold]
    fn begin(&mut self, transport: &mut impl Transport<Address = A>) {
        let incarnation = self.links.seed(transport.entropy());
        self.incarnation = incarnation;
        match &mut self.topology {
            Topology::Peer(peer) => {
                let step =
                    peer.start(incarnation, &mut self.links, &mut self.timeline, &self.clock);
                self.end_on_error(step);
            }
            Topology::Follower(follower) => follower.start(incarnation, &mut self.links),
            // The others dial, and so show by their addresses whether they mean to leave the
            // machine.
            Topology::Server(_)
                if self.links.keeps_to_loopback() && transport.listens_beyond_loopback() =>
            {
                self.fault = Some(SessionFault::Unsecured);
            }
            _ => {}
        }
    }

    #[inline]
    fn pass_time(&mut self, given: Duration, is_playing: bool) {
        let elapsed = self.clock.pass_to(given);
        let (now, elapsed_ticks) = (self.clock.now(), self.clock.elapsed_ticks());
        self.links.begin_update(now, elapsed);
        self.pacer.pass(elapsed_ticks);
        self.view_clock.fade(&mut self.timeline, elapsed_ticks);
        if is_playing {
            self.last_played = now;
        } else if now >= self.last_played + LONGEST_FRAME {
            self.pacer.excuse();
        }
        if now >= MAX_SESSION_AGE {
            self.end_on_error(Err(EndReason::TooOld));
        }
    }

    fn play(&mut self, read_input: Option<ReadInput<G>>) -> Result<(), Misuse> {
        if self.timeline.is_partial() {
            self.take_glimpses();
        }
        let step = self.act_on_arrivals();
        self.end_on_error(step);
        self.watch_links();
        // Wrong guesses are mended first, so that no new tick builds on one.
        self.reconcile()?;
        if self.has_post() {
            self.follow_cards(read_input.is_some());
        }
        let read_input = read_input.filter(|_| !self.has_stopped_playing() && self.pace());
        self.follow_status();
        let has_news = read_input.map_or(Ok(false), |read_input| self.run_due_ticks(read_input))?;
        if self.settings.run_ahead_ticks > 0 {
            self.run_ahead()?;
        }
        self.settle_results();
        self.follow_standstill();
        self.check_handover();
        self.send(has_news);
        if let Exit::Ending(reason) = &self.exit {
            self.say_farewell(reason.clone());
        }
        Ok(())
    }

    /// Acts on the board, and brings this node's part of it up to date. `has_loaded` unless the
    /// game only polls.
    #[cold]
    fn follow_cards(&mut self, has_loaded: bool) {
        self.take_office_if_elected();
        self.limit_pauses();
        self.follow_lobby(has_loaded);
        self.keep_board();
        self.follow_pauses();
    }

    /// Lets the topology complete what records it can.
    #[inline]
    fn act_on_arrivals(&mut self) -> Result<(), Ending> {
        let (links, timeline, clock) = (&mut self.links, &mut self.timeline, &self.clock);
        match &mut self.topology {
            Topology::Peer(peer) => {
                peer.settle(&self.board, links, timeline, clock, &mut self.pacer)?
            }
            Topology::Server(server) => server.settle(&self.board, links, timeline, clock)?,
            Topology::Follower(follower) => {
                follower.settle(&self.board, links, timeline, clock, self.settings.stop_at)?
            }
            Topology::Playback(playback) => playback.check_hash(timeline),
        }
        Ok(())
    }

    #[inline]
    fn reconcile(&mut self) -> Result<(), Misuse> {
        let last = if self.topology.runs_records_at_once() {
            Tick(u32::MAX)
        } else {
            self.timeline.head()
        };
        self.timeline.reconcile(
            &self.topology,
            last.min(self.settings.stop_at),
            self.settings.catch_up_ticks,
        )
    }

    /// Steers the input delay and the pacer, and says whether ticks may run.
    #[inline]
    fn pace(&mut self) -> bool {
        let is_paused = self.pauses.at.is_some_and(|tick| self.timeline.head() >= tick);
        let last_tick = self.last_tick();
        let (links, timeline, clock, pacer) =
            (&mut self.links, &mut self.timeline, &self.clock, &mut self.pacer);
        self.delay.tune(clock, self.settings.window_ticks, || {
            links.iter().filter_map(|(_, link)| input_trip(link)).max()
        });
        let may_run = match &mut self.topology {
            Topology::Peer(peer) => peer.pace(links, timeline, clock, pacer, last_tick),
            Topology::Server(server) => server.pace(is_paused, links, clock, pacer),
            Topology::Follower(follower) => {
                follower.pace(links, timeline, clock, pacer, (&mut self.delay, is_paused))
            }
            Topology::Playback(playback) => playback.pace(timeline, pacer),
        };
        if is_paused {
            pacer.rest_on_head();
        }
        may_run
    }

    /// The last tick that may run for now.
    #[inline]
    fn last_tick(&self) -> Tick {
        self.pauses.at.map_or(self.settings.stop_at, |tick| tick.min(self.settings.stop_at))
    }

    /// Runs the view on through the local inputs that are waiting out their delay.
    #[cold]
    fn run_ahead(&mut self) -> Result<(), Misuse> {
        let waiting = self
            .topology
            .next_input_tick(&self.timeline)
            .map_or(0, |next| next.since(self.timeline.head() + 1));
        // Before a client's first input, its next is some way off with none waiting.
        let ticks = waiting.min(self.delay.ticks()).min(self.settings.run_ahead_ticks);
        self.timeline.run_ahead(&self.topology, ticks)
    }

    /// Returns whether any input was read or tick run.
    fn run_due_ticks(&mut self, read_input: ReadInput<G>) -> Result<bool, Misuse> {
        let mut has_news = false;
        while self.pacer.is_due() && self.timeline.head() < self.last_tick() {
            has_news |= self.read_inputs(read_input);
            match &mut self.topology {
                Topology::Peer(peer) => peer.before_tick(&mut self.timeline),
                Topology::Server(server) => {
                    server.before_tick(&mut self.links, &mut self.timeline, &mut self.keys)
                }
                Topology::Playback(playback) => playback.before_tick(&mut self.timeline),
                Topology::Follower(_) => {}
            }
            if !self.timeline.may_advance(self.settings.window_ticks) {
                self.pacer.stall();
                break;
            }
            self.timeline.advance(&self.topology)?;
            self.feeder.follow_tick(&self.timeline, self.links.followers());
            self.pacer.ticked();
            has_news = true;
        }
        Ok(has_news)
    }

    /// Reads the local inputs up to the input delay past the next tick, and says whether there were
    /// any.
    #[inline]
    fn read_inputs(&mut self, read_input: ReadInput<G>) -> bool {
        let (timeline, mut any) = (&self.timeline, false);
        let last = (timeline.head() + 1 + self.delay.ticks()).min(self.last_tick());
        while let Some(tick) = self.topology.next_input_tick(timeline).filter(|&tick| tick <= last)
        {
            let (game, world) = (timeline.runner.game(), timeline.world(timeline.head()));
            let unsent = self.keys.unsent();
            let read = |player| {
                let input = read_input(
                    InputRequest { player, tick, world },
                    &mut Commands { keys: &mut self.keys, player },
                );
                SeatInput { input: game.sanitize(input), view_lag: 0 }
            };
            self.inputs.clear();
            self.inputs.extend(self.topology.seats().iter().map(read));
            if self.keys.unsent() > unsent {
                self.view_clock.note_command();
            }
            // After the closure, since a command that it issued fixes the moment that was aimed at.
            let view_lag = self.view_clock.view_lag(tick, self.settings.most_view_lag);
            if view_lag > 0 {
                self.inputs.iter_mut().for_each(|seat| seat.view_lag = view_lag);
            }
            let (inputs, keys) = (&self.inputs, &mut self.keys);
            match &mut self.topology {
                Topology::Peer(peer) => peer.put_inputs(inputs, keys),
                Topology::Server(server) => server.put_inputs(tick, inputs, keys),
                Topology::Follower(follower) => {
                    follower.put_inputs(tick, inputs, keys, &self.clock, &self.pacer)
                }
                Topology::Playback(playback) => playback.put_inputs(inputs, keys),
            }
            if tick == last {
                return true;
            }
            any = true;
        }
        any
    }

    /// Hands out the verdicts, checks the hashes and moves the view on.
    #[inline]
    fn settle_results(&mut self) {
        let (verified, events) = self.timeline.verified_with_events();
        self.keys.settle(verified, events);
        if self.timeline.verified() >= self.settings.stop_at {
            self.abandon_predictions();
        }
        let (links, timeline, clock) = (&mut self.links, &mut self.timeline, &self.clock);
        let step = match (
            self.referee.check(links, timeline, clock, self.topology.seats()),
            &mut self.topology,
        ) {
            (Decision::Stop, _) => Err(EndReason::Desync),
            (Decision::Part, Topology::Peer(peer)) => {
                peer.part_from_the_unrepaired(links, timeline, clock)
            }
            _ => Ok(()),
        };
        self.view_clock.refresh(
            timeline,
            self.topology.showing(),
            [clock.ticks(), clock.elapsed_ticks(), self.pacer.progress()],
        );
        self.end_on_error(step);
    }

    /// Sends one packet on each link for every tick, or for every tick's worth of time without one.
    #[inline]
    fn send(&mut self, has_news: bool) {
        if has_news || self.is_time_to_send() || matches!(self.exit, Exit::Ending(_)) {
            self.last_sent = self.clock.ticks();
            self.send_packets();
        }
        if self.links.find(|link| link.feed.has_pending_frame()).is_some() {
            self.send_full_frames();
        }
    }

    /// Whether to send although no tick has run.
    fn is_time_to_send(&self) -> bool {
        let waited = self.clock.ticks() - self.last_sent;
        // The next tick brings a packet anyway, so one that is about to fall due is waited for.
        let is_ticking = (Fx::HALF..Fx::ONE).contains(&self.pacer.ahead()) && waited < fx!(1.5);
        // At a very low tick rate, one packet a tick would pass for an interruption.
        let is_overdue = waited * 8 >= Fx::from(self.clock.tick_rate());
        is_overdue || waited >= fx!(0.95) && !is_ticking
    }

    #[inline]
    fn send_packets(&mut self) {
        let (links, feeder, timeline, clock) =
            (&mut self.links, &mut self.feeder, &self.timeline, &self.clock);
        feeder.prepare(timeline, clock, links.followers());
        match &mut self.topology {
            Topology::Peer(peer) => peer.send(links, feeder, timeline, clock, self.delay.ticks()),
            Topology::Server(server) => server.send(links, feeder, timeline, clock, &self.pacer),
            Topology::Follower(follower) => follower.send(links, timeline, clock),
            Topology::Playback(_) => {}
        }
        if links.find(Link::is_spectator).is_some() {
            self.send_to_spectators();
        }
    }

    #[inline(never)]
    fn send_to_spectators(&mut self) {
        let (feeder, timeline, clock) = (&mut self.feeder, &self.timeline, &self.clock);
        for (_, link) in self.links.iter_mut().filter(|(_, link)| link.is_spectator()) {
            let newest =
                self.topology.feedable(timeline).map(|tick| self.audience.newest(timeline, tick));
            feeder.send(link.downstream(), timeline, clock, newest, News::Nothing);
        }
    }

    #[cold]
    fn send_full_frames(&mut self) {
        let Some(feedable) = self.topology.feedable(&self.timeline) else { return };
        for (_, link) in self.links.iter_mut().filter(|(_, link)| link.feed.has_pending_frame()) {
            let newest = if link.is_spectator() {
                self.audience.newest(&self.timeline, feedable)
            } else {
                feedable
            };
            self.feeder.send_full_frame(link.downstream(), &self.timeline, &self.clock, newest);
        }
    }

    #[inline]
    fn flush(&mut self, transport: &mut impl Transport<Address = A>) -> io::Result<()> {
        let (keeps_to_loopback, mut result) = (self.links.keeps_to_loopback(), Ok(()));
        self.links.flush(|to, datagram| {
            // Every datagram of a session passes here, handshakes included.
            if keeps_to_loopback && transport.is_exposed(to) {
                self.fault.get_or_insert(SessionFault::Unsecured);
                return;
            }
            self.traffic.packets_sent += 1;
            self.traffic.bytes_sent += datagram.len() as u64;
            if let Err(error) = transport.send(to, datagram) {
                result = Err(error);
            }
        });
        result
    }
}

/// How long a local input takes over this link to be part of a record that this node has.
fn input_trip<A>(link: &Link<A>) -> Option<Duration> {
    let timing = link.connection.timing();
    match link.remote {
        Remote::Peer(_) => Some(timing.round_trip() / 2 + timing.jitter()),
        Remote::Host => Some(timing.round_trip() + timing.jitter()),
        Remote::Client(_) | Remote::Spectator | Remote::Enquirer => None,
    }
}
