//! The topologies that take their records from a host: a client, which predicts, and a spectator, which waits.

mod lead;
mod prediction;
mod uplink;

use core::time::Duration;

use retick::math::Fx;
use retick::{Game, Misuse, Players, Record, SeatInput, Tick, fx};

use crate::connection::{Connection, LinkId};
use crate::event::{EndReason, Node};
use crate::limits::MAX_ROUND_TRIP_TICKS;
use crate::links::{Links, Remote};
use crate::pacing::{Pacer, Supply, moment};
use crate::play::{Clock, Delay, Ending, InputRules, Keys, Status, Timeouts};
use crate::protocol::datagram::Farewell;
use crate::protocol::follow::FollowPacket;
use crate::protocol::frame::News;
use crate::protocol::message::FullFrame;
use crate::protocol::terms::{Intent, Refusal};
use crate::replication::{Feed, Upstream};
use crate::timeline::{Log, Predictor, Timeline};
use crate::transport::Address;
use crate::view::Showing;
use prediction::Prediction;

/// A client starts to play once its records are within its window of the server's, or within this.
const CAUGHT_UP_TICKS: u32 = 60;

pub(crate) enum Part {
    /// `seats` are those that it asked for, until the server has answered.
    Client {
        seats: Players,
        rules: InputRules,
        window_ticks: u32,
    },
    Spectator {
        delay_ticks: u32,
    },
}

enum Host {
    Dialled,
    Linked(LinkId),
    /// The session ends once the records that it holds have been played.
    Gone(EndReason),
}

pub(crate) struct Follower<G: Game, A> {
    address: A,
    host: Host,
    part: Part,
    timeouts: Timeouts,
    upstream: Upstream,
    /// A client's seats, once the server has said where its clock is.
    prediction: Option<Prediction<G>>,
    supply: Supply,
    late_inputs: u32,
    /// Since when the round trip has been too long to play on.
    too_slow_since: Option<Duration>,
    outgoing: FollowPacket<G>,
}

impl<G: Game, A: Address> Follower<G, A> {
    pub fn new(address: A, part: Part, timeouts: Timeouts, tick_rate: u16) -> Self {
        Self {
            address,
            host: Host::Dialled,
            part,
            timeouts,
            upstream: Upstream::default(),
            prediction: None,
            supply: Supply::new(tick_rate),
            late_inputs: 0,
            too_slow_since: None,
            outgoing: FollowPacket::roomy(),
        }
    }

    #[inline]
    pub fn seats(&self) -> Players {
        if let Part::Client { seats, .. } = self.part { seats } else { Players::NONE }
    }

    #[inline]
    pub fn status(&self) -> Status {
        match self.part {
            Part::Client { .. } if self.prediction.is_some() => Status::Playing,
            Part::Spectator { .. } if self.upstream.is_synced() => Status::Watching,
            _ => Status::Connecting,
        }
    }

    #[inline]
    pub fn showing(&self) -> Showing {
        match self.part {
            Part::Client { .. } => Showing::ByPolicy,
            Part::Spectator { .. } if self.upstream.takes_state() => Showing::Past,
            Part::Spectator { .. } => Showing::Head,
        }
    }

    #[inline]
    pub fn upstream(&self) -> &Upstream {
        &self.upstream
    }

    #[inline]
    pub fn upstream_mut(&mut self) -> &mut Upstream {
        &mut self.upstream
    }

    pub fn late_inputs(&self) -> u64 {
        self.late_inputs.into()
    }

    #[inline]
    pub fn newest_input(&self) -> Option<Tick> {
        self.prediction.as_ref().map(|own| own.uplink.newest)
    }

    pub fn is_cut_off(&self) -> bool {
        matches!(self.host, Host::Gone(_))
    }

    /// The delay of a spectator that plays its records at its own pace.
    #[inline]
    pub fn paced_delay_ticks(&self) -> Option<u32> {
        let Part::Spectator { delay_ticks } = self.part else { return None };
        Some(delay_ticks).filter(|_| !self.upstream.takes_state())
    }

    /// Takes the link to the host into use, unless the other end is no host.
    pub fn connected(
        &mut self,
        connection: Connection<A>,
        theirs: Intent,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
    ) {
        let Intent::Host { granted, sends_state, delay_ticks: imposed } = theirs else { return };
        let node = match &mut self.part {
            Part::Client { seats, .. } => {
                *seats = granted.intersection(Players::first(timeline.start.seats()));
                timeline.runner.policies_mut().set_local(*seats);
                Node::Server
            }
            Part::Spectator { delay_ticks } => {
                *delay_ticks = delay_ticks.saturating_sub(imposed);
                Node::Host
            }
        };
        self.upstream = Upstream::new(sends_state);
        self.host =
            Host::Linked(links.open(connection, (node, Remote::Host), Feed::default(), timeline.events()));
    }

    /// The link to the host has closed, after its farewell if it gave one.
    pub fn host_closed(&mut self, farewell: Option<Farewell>) {
        self.host = Host::Gone(match farewell {
            Some(Farewell::Goodbye { .. } | Farewell::Desync | Farewell::Heard) => EndReason::HostLeft,
            Some(Farewell::Kicked) => EndReason::Kicked,
            Some(Farewell::Dropped { .. }) => EndReason::Dropped,
            Some(Farewell::NoMajority) => EndReason::NoMajority,
            Some(Farewell::WorldTooLarge) => EndReason::Refused(Refusal::WorldTooLarge),
            None => EndReason::TimedOut,
        });
    }

    /// Takes what a frame says of this client's inputs.
    #[inline]
    pub fn take_news(
        &mut self,
        news: News,
        server: &Connection<A>,
        timeline: &Timeline<G>,
        clock: &Clock,
        pacer: &mut Pacer,
    ) {
        match (&mut self.prediction, news, &self.part) {
            (Some(own), News::Slack { tick, slack, late_inputs }, _) => {
                own.acknowledge(tick, slack);
                self.late_inputs = self.late_inputs.max(late_inputs.unwrap_or(0));
            }
            (None, News::Clock { tick, pause_ticks }, &Part::Client { seats, rules, window_ticks }) => {
                let round_trip = server.timing().round_trip();
                let reach = window_ticks.max(CAUGHT_UP_TICKS) + clock.in_whole_ticks(round_trip);
                if self.upstream.is_synced()
                    && !seats.is_empty()
                    && tick.since(timeline.log().last()) <= reach
                {
                    let server = (moment(tick) - moment(Tick(pause_ticks)), round_trip);
                    self.prediction =
                        Some(Prediction::new((seats, rules, window_ticks), server, timeline.head(), clock));
                    pacer.hold();
                }
            }
            _ => {}
        }
    }

    /// Takes a full frame whose world is decoded and waits in the timeline.
    pub fn take_full_frame(
        &mut self,
        frame: &FullFrame<G>,
        timeline: &mut Timeline<G>,
        pacer: &mut Pacer,
    ) -> Result<(), Misuse> {
        let before = Some(timeline.verified()).filter(|_| self.upstream.is_synced());
        self.upstream.take_full_frame(timeline, frame)?;
        if let Part::Spectator { delay_ticks } = self.part
            && before != Some(timeline.verified())
        {
            pacer.hold();
            pacer.shift(-moment(Tick(delay_ticks + 2)));
            self.supply.reset();
        }
        Ok(())
    }

    /// `stop_at` is the last tick that will be played.
    #[inline]
    pub fn settle(
        &mut self,
        links: &mut Links<A>,
        timeline: &Timeline<G>,
        clock: &Clock,
        stop_at: Tick,
    ) -> Result<(), Ending> {
        self.prediction.iter_mut().for_each(|own| own.forget_confirmed(timeline));
        match &self.host {
            Host::Dialled if clock.now() >= self.timeouts.connect => {
                Err(links.rumoured_refusal().map_or(EndReason::TimedOut, EndReason::Refused).into())
            }
            Host::Dialled => {
                links.dial(&self.address, None);
                Ok(())
            }
            &Host::Linked(id) => self.check_round_trip(&links[id].connection, clock),
            // Its own spectators may still lack the last ticks.
            Host::Gone(reason) if timeline.verified() >= timeline.log().last().min(stop_at) => {
                Err(Ending::AfterHandover(reason.clone()))
            }
            Host::Gone(_) => Ok(()),
        }
    }

    /// A client holds each input until it comes back in a frame, and has room for only so many.
    #[inline]
    fn check_round_trip(&mut self, server: &Connection<A>, clock: &Clock) -> Result<(), Ending> {
        let is_too_slow = !self.seats().is_empty()
            && clock.in_whole_ticks(server.timing().round_trip()) > MAX_ROUND_TRIP_TICKS;
        self.too_slow_since = self.too_slow_since.or(Some(clock.now())).filter(|_| is_too_slow);
        // One hang of the server's can pass for a long trip, but not for so long.
        let is_lasting =
            self.too_slow_since.is_some_and(|since| clock.now() >= since + Duration::from_secs(3));
        if is_lasting { Err(EndReason::LinkTooSlow.into()) } else { Ok(()) }
    }

    /// Steers the pacer once the timeline is reconciled, and says whether ticks may run.
    #[inline]
    pub fn pace(
        &mut self,
        links: &Links<A>,
        timeline: &Timeline<G>,
        clock: &Clock,
        pacer: &mut Pacer,
        delay: &mut Delay,
    ) -> bool {
        if let (Some(own), &Host::Linked(id)) = (&mut self.prediction, &self.host) {
            own.steer(&links[id].connection, timeline, clock, pacer, delay);
            return true;
        }
        let Some(delay_ticks) = self.paced_delay_ticks().filter(|_| self.upstream.is_synced()) else {
            return false;
        };
        // It stays the delay behind what its host supplies evenly. It catches up at up to twice the speed,
        // and it never stops to wait, so it plays to the end when the supply does.
        let target = self.supply.trusted(clock.ticks(), timeline.log().last()) - moment(Tick(delay_ticks));
        let behind = target - moment(timeline.head()) - pacer.ahead();
        pacer.set_pace((behind / 24).clamp(fx!(-0.05), Fx::ONE));
        true
    }

    #[inline]
    pub fn next_input_tick(&self, head: Tick) -> Option<Tick> {
        self.prediction.as_ref().map(|own| own.next_input_tick(head))
    }

    #[inline]
    pub fn put_inputs(
        &mut self,
        tick: Tick,
        inputs: &[SeatInput<G::Input>],
        keys: &mut Keys<G>,
        clock: &Clock,
        pacer: &Pacer,
    ) {
        let due_at = clock.ticks() - (pacer.ahead() - Fx::ONE).clamp(Fx::ZERO, Fx::ONE);
        self.prediction.iter_mut().for_each(|own| own.put_inputs(tick, inputs, keys, due_at));
    }

    #[inline]
    pub fn send(&mut self, links: &mut Links<A>, timeline: &Timeline<G>, clock: &Clock) {
        let Host::Linked(id) = self.host else { return };
        if let Some(claim) = self.upstream.note_applied(timeline) {
            links[id].watch.claim(claim);
        }
        self.outgoing.reset(self.upstream.request(true));
        self.prediction.iter().for_each(|own| own.uplink.fill(&mut self.outgoing));
        links[id].connection.send_packet(clock.now(), &self.outgoing);
    }
}

impl<G: Game, A> Predictor<G> for Follower<G, A> {
    fn predict(&self, game: &G, log: &Log<G>, tick: Tick, record: &mut Record<G>) -> Players {
        record.clone_from(log.record(log.last()));
        self.prediction.as_ref().map_or(record.players, |own| own.amend(game, log.last(), tick, record))
    }
}
