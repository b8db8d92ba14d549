//! One update: receive, roll back, tick, pace, send.

use core::time::Duration;
use std::io;

use retick::math::Fx;
use retick::{Game, Misuse, Player, SeatInput, Tick, World, fx};

use super::Session;
use super::base::Status;
use super::error::SessionError;
use super::report::InputReport;
use super::role::Parts;
use crate::event::{EndReason, Event};
use crate::limits::{MAX_DATAGRAMS_PER_UPDATE, MAX_DELTAS_PER_UPDATE};
use crate::transport::{Address, Transport};
use crate::wire::link::Farewell;

/// What the input closure is told. It is called exactly once for each local player and tick.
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

type ReadInput<'a, G> = &'a mut dyn FnMut(InputRequest) -> <G as Game>::Input;

impl<G: Game, A: Address> Session<G, A> {
    /// Receives, rolls back if need be, runs the ticks that are due, and sends. Call it once a frame, at
    /// any rate. `now` is the time since any fixed moment.
    pub fn update(
        &mut self,
        now: Duration,
        transport: &mut impl Transport<Address = A>,
        mut read_input: impl FnMut(InputRequest) -> G::Input,
    ) -> Result<(), SessionError> {
        self.run(now, transport, Some(&mut read_input))
    }

    /// Like [`update`](Self::update), but runs no new tick: for a loading screen, or between frames.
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
        self.pass_time(now, transport);
        let received = self.receive(transport);
        if self.misuse.is_none() && !self.has_ended() {
            self.misuse = self.play(read_input).err();
        }
        let sent = self.flush(transport);
        self.misuse.map_or(Ok(()), |misuse| Err(SessionError::Game(misuse)))?;
        received.and(sent).map_err(SessionError::Transport)
    }

    fn pass_time(&mut self, now: Duration, transport: &mut impl Transport<Address = A>) {
        let base = &mut self.parts.base;
        let last = self.last_update.replace(now).unwrap_or_else(|| {
            base.net.seed(transport.entropy());
            now
        });
        base.pass(now.saturating_sub(last));
        base.net.begin_update(now.saturating_sub(last));
        self.display.fade(&mut base.timeline, base.elapsed_ticks);
    }

    fn receive(&mut self, transport: &mut impl Transport<Address = A>) -> io::Result<()> {
        self.parts.base.decodes_left = MAX_DELTAS_PER_UPDATE;
        for _ in 0..MAX_DATAGRAMS_PER_UPDATE {
            let Some((len, from)) = transport.receive(&mut self.datagram)? else { break };
            let accepted = self.dispatch(from, len);
            let stats = &mut self.parts.base.stats;
            stats.packets_received += 1;
            stats.bytes_received += len as u64;
            stats.rejected_packets += u64::from(accepted.is_none());
            if self.parts.base.decodes_left == 0 {
                break;
            }
        }
        Ok(())
    }

    fn play(&mut self, read_input: Option<ReadInput<G>>) -> Result<(), Misuse> {
        let limit = self.role.settle(&mut self.parts);
        self.watch_links();
        let base = &mut self.parts.base;
        base.timeline.reconcile(&*self.role, limit.min(base.options.stop_at), base.options.catch_up_ticks)?;
        base.tune_delay();
        let mut has_news = false;
        // A last command needs a tick to ride on.
        let is_leaving = base.leaving.is_some() && !base.keys.has_unsent();
        if let Some(read_input) = read_input.filter(|_| !is_leaving && self.role.pace(&mut self.parts)) {
            has_news = self.run_due_ticks(read_input)?;
        }
        self.settle_results();
        if let Some((reason, deadline)) = self.parts.base.leaving.clone()
            && (self.parts.base.now >= deadline || is_leaving && self.has_delivered_all())
        {
            self.parts.base.end(reason);
        }
        self.send(has_news);
        if let Some(reason) = self.parts.base.ending.take() {
            self.end(reason);
        }
        Ok(())
    }

    /// If it went before its last packets had arrived, the others would see another end to the match.
    #[cold]
    fn has_delivered_all(&self) -> bool {
        let Parts { base, feeds, .. } = &self.parts;
        let mut spectators = feeds.followers.iter().filter(|(_, feed)| feed.is_spectator);
        self.role.has_delivered_all(&self.parts)
            && !spectators.any(|(_, feed)| feed.lacks(base.timeline.verified()))
    }

    /// Returns whether any input was read or tick run.
    fn run_due_ticks(&mut self, read_input: ReadInput<G>) -> Result<bool, Misuse> {
        let mut has_news = false;
        while self.parts.base.pacer.is_due()
            && self.parts.base.timeline.head() < self.parts.base.options.stop_at
        {
            has_news |= self.read_inputs(read_input);
            let base = &mut self.parts.base;
            self.role.before_tick(base);
            let timeline = &mut base.timeline;
            let lead = timeline.head().since(timeline.verified());
            if lead >= base.options.window_ticks && (lead > 0 || timeline.log().last() <= timeline.head()) {
                base.stats.stalled_ticks += base.pacer.stall();
                break;
            }
            timeline.advance(&*self.role)?;
            base.pacer.ticked();
            has_news = true;
        }
        Ok(has_news)
    }

    /// Reads the local inputs up to the input delay past the next tick, and says whether there were any.
    fn read_inputs(&mut self, read_input: ReadInput<G>) -> bool {
        let base = &mut self.parts.base;
        let (last, mut any) =
            ((base.timeline.head() + 1 + base.delay_ticks).min(base.options.stop_at), false);
        while let Some(tick) = self.role.next_input_tick(base).filter(|&tick| tick <= last) {
            let (game, world) = (base.timeline.runner.game(), base.timeline.world(base.timeline.head()));
            let view_lag = self.display.view_lag(tick, base.most_view_lag);
            let read = |player| SeatInput {
                input: game.sanitize(read_input(InputRequest { player, tick, world })),
                view_lag,
            };
            self.inputs.clear();
            self.inputs.extend(base.local.iter().map(read));
            self.role.put_inputs(base, tick, &self.inputs);
            any = true;
        }
        any
    }

    /// Hands out the verdicts, checks the hashes and moves the view on.
    fn settle_results(&mut self) {
        let Parts { base, disputes, .. } = &mut self.parts;
        let (verified, events) = base.timeline.verified_with_events();
        base.keys.settle(verified, events);
        if base.timeline.verified() >= base.options.stop_at {
            base.abandon_predictions();
        }
        disputes.check(base);
        self.display.refresh(
            &mut base.timeline,
            base.showing,
            [base.clock, base.elapsed_ticks, base.pacer.progress()],
        );
    }

    /// Sends one packet on each link for every tick, or for every tick's worth of time without one.
    fn send(&mut self, has_news: bool) {
        let waited = self.parts.base.clock - self.last_sent;
        // The next tick brings a packet anyway, so one that is about to fall due is waited for.
        let is_ticking = (Fx::HALF..Fx::ONE).contains(&self.parts.base.pacer.ahead()) && waited < fx!(1.5);
        // At a very low tick rate, one packet a tick would pass for an interruption.
        let is_overdue = waited * 8 >= Fx::from(self.parts.base.options.tick_rate);
        if has_news || is_overdue || waited >= fx!(0.95) && !is_ticking || self.parts.base.ending.is_some() {
            self.last_sent = self.parts.base.clock;
            self.role.send(&mut self.parts);
            self.feed_spectators();
        }
        self.send_owed_repairs();
    }

    fn feed_spectators(&mut self) {
        let Parts { base, feeds, .. } = &mut self.parts;
        for link in feeds.followers.places().filter(|_| self.spectators_seen > 0) {
            if feeds.followers.get(link).is_some_and(|feed| feed.is_spectator) {
                feeds.send(base, link, self.role.feedable(base), |bits, _| InputReport::Nothing.write(bits));
            }
        }
    }

    #[cold]
    fn end(&mut self, reason: EndReason) {
        let base = &mut self.parts.base;
        base.abandon_predictions();
        base.net.retain_dials(|_| false);
        for link in base.contacts.places() {
            if base.contacts.remove(link).is_some() {
                base.net.close(base.now, link, Some(Farewell::Left));
            }
        }
        base.closing.clear();
        base.status = Status::Ended(reason.clone());
        base.tell(Event::Ended(reason));
    }

    fn flush(&mut self, transport: &mut impl Transport<Address = A>) -> io::Result<()> {
        let (base, mut result) = (&mut self.parts.base, Ok(()));
        base.net.send_upkeep(base.now);
        base.net.outbox.drain(|to, datagram| {
            base.stats.packets_sent += 1;
            base.stats.bytes_sent += datagram.len() as u64;
            if let Err(error) = transport.send(to, datagram) {
                result = Err(error);
            }
        });
        result
    }
}
