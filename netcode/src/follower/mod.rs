//! The topologies that take their records from a host: a client, which predicts, and a spectator,
//! which waits.

mod election;
mod lead;
mod prediction;
mod succession;
mod uplink;

use core::time::Duration;

use retick::math::Fx;
use retick::{Game, Misuse, Player, PlayerData, Players, Record, SeatInput, Tick, fx};

use crate::connection::{Connection, LinkId};
use crate::event::{EndReason, Node};
use crate::limits::MAX_ROUND_TRIP_TICKS;
use crate::links::{Links, Remote};
use crate::pacing::{Pacer, Supply, moment};
use crate::play::{CommandKeys, Delay, Ending, InputRules, SessionClock, Status, Timeouts};
use crate::post::Board;
use crate::protocol::follow::{DEAF_AFTER, FollowPacket, Request};
use crate::protocol::frame::News;
use crate::protocol::intent::{House, Intent};
use crate::protocol::message::FullFrame;
use crate::protocol::post::Reign;
use crate::replication::{Feed, Upstream};
use crate::timeline::{Predictor, RecordLog, Timeline};
use crate::transport::Address;
use crate::view::Showing;
use election::Election;
use prediction::Prediction;
pub(crate) use succession::Mandate;

/// A client starts to play once its records are within its window of the server's, or within this.
const CAUGHT_UP_TICKS: u32 = 60;

pub(crate) enum FollowerKind {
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

enum HostLink {
    Dialled,
    Linked(LinkId),
    /// It has gone, and another may take its place by this time. Otherwise this is why the session
    /// ends.
    Sought(EndReason, Duration),
    /// The session ends once the records that it holds have been played.
    Gone(EndReason),
}

pub(crate) struct Follower<G: Game, A> {
    address: A,
    host: HostLink,
    part: FollowerKind,
    house: House,
    incarnation: u32,
    /// What a host that may be succeeded has said of its reign.
    reign: Option<Reign>,
    /// The last reign of which this node holds the whole inherited log, and whether it has lost
    /// none since.
    epoch: u32,
    may_vote: bool,
    /// From when a client loses its host until the next is in office.
    election: Option<Election>,
    /// What the local players bring, for predicting their join.
    data: Vec<(Player, PlayerData)>,
    /// The earliest tick that a host has said it is on. Every command of an earlier process in these
    /// seats has run by then.
    seated_by: Tick,
    has_played: bool,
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
    pub fn new(address: A, part: FollowerKind, timeouts: Timeouts, tick_rate: u16) -> Self {
        Self {
            address,
            host: HostLink::Dialled,
            part,
            house: House::default(),
            incarnation: 0,
            reign: None,
            epoch: 0,
            may_vote: false,
            election: None,
            data: Vec::new(),
            seated_by: Tick(u32::MAX),
            has_played: false,
            timeouts,
            upstream: Upstream::default(),
            prediction: None,
            supply: Supply::new(tick_rate),
            late_inputs: 0,
            too_slow_since: None,
            outgoing: FollowPacket::roomy(),
        }
    }

    /// The first update has begun, and has drawn the number of this process.
    pub fn start(&mut self, drawn: u32, links: &mut Links<A>) {
        let mut intent = links.intent();
        if let Intent::Client { incarnation, .. } = &mut intent {
            (*incarnation, self.incarnation) = (drawn, drawn);
        }
        links.set_intent(intent);
    }

    #[inline]
    pub fn house(&self) -> House {
        self.house
    }

    /// The silence after which a link is closed.
    pub fn timeout(&self) -> Duration {
        self.timeouts.silence
    }

    pub fn introduce(&mut self, seat: Player, data: Option<PlayerData>) {
        self.data.retain(|&(player, _)| player != seat);
        self.data.extend(data.map(|data| (seat, data)));
    }

    #[inline]
    pub fn seats(&self) -> Players {
        if let FollowerKind::Client { seats, .. } = self.part { seats } else { Players::NONE }
    }

    #[inline]
    pub fn status(&self) -> Status {
        match self.part {
            FollowerKind::Client { .. } if self.has_played => Status::Playing,
            FollowerKind::Client { .. } if self.house.lobby > 0 => Status::Lobby,
            FollowerKind::Spectator { .. } if self.upstream.is_synced() => Status::Watching,
            _ => Status::Connecting,
        }
    }

    #[inline]
    pub fn showing(&self) -> Showing {
        match self.part {
            FollowerKind::Client { .. } => Showing::ByPolicy,
            FollowerKind::Spectator { .. } if self.upstream.takes_state() => Showing::Past,
            FollowerKind::Spectator { .. } => Showing::Head,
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

    /// Whether its host has gone for good, so that it only plays out the records that it has.
    pub fn is_orphaned(&self) -> bool {
        matches!(self.host, HostLink::Gone(_))
    }

    pub fn is_cut_off(&self) -> bool {
        matches!(self.host, HostLink::Sought(..) | HostLink::Gone(_))
    }

    /// The delay of a spectator that plays its records at its own pace.
    #[inline]
    pub fn paced_delay_ticks(&self) -> Option<u32> {
        let FollowerKind::Spectator { delay_ticks } = self.part else { return None };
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
        let Intent::Host { granted, sends_state, delay_ticks: imposed, house } = theirs else {
            return;
        };
        let is_first = matches!(self.host, HostLink::Dialled);
        // Only the first host can hide, and then none follows it.
        let hides = is_first && house.hides;
        let house = House { hides, migrates: house.migrates && !hides, ..house };
        let node = match &mut self.part {
            FollowerKind::Client { seats, .. } if is_first => {
                *seats = granted.get().intersection(timeline.start.all_seats());
                timeline.runner.policies_mut().set_local(*seats);
                // From here on, only the host's word makes a tick final.
                if house.migrates {
                    timeline.set_final_through(Tick(0));
                }
                Node::Server
            }
            FollowerKind::Client { .. } => Node::Server,
            FollowerKind::Spectator { delay_ticks } => {
                // The host already holds the ticks back by that much.
                *delay_ticks = delay_ticks.saturating_sub(if is_first { imposed } else { 0 });
                Node::Host
            }
        };
        if is_first && house.hides {
            timeline.become_partial();
            self.upstream = Upstream::of_glimpses();
        } else if is_first || sends_state != self.upstream.takes_state() {
            self.upstream = Upstream::new(sends_state);
        }
        if house.migrates {
            // All must miss a host at the time that it expects them to.
            self.timeouts.silence = house.timeout();
        }
        self.house = house;
        self.release_followers(links, timeline);
        self.host = HostLink::Linked(links.open(
            connection,
            (node, Remote::Host),
            Feed::default(),
            timeline.events(),
        ));
    }

    /// Takes what a frame says of this client's inputs.
    #[inline]
    pub fn take_news(
        &mut self,
        news: News,
        server: &Connection<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        pacer: &mut Pacer,
    ) {
        let round_trip = server.timing().round_trip();
        match (&mut self.prediction, news, &self.part) {
            _ if self.election.is_some() => {}
            (Some(own), News::Clock { tick, pause_ticks }, _) if own.is_stopped => {
                own.start_again((moment(tick) - moment(Tick(pause_ticks)), round_trip), clock);
            }
            // The pause was over before the server had reached it, or before it had said its clock.
            (Some(own), News::Slack { .. }, _) if own.is_stopped => {
                own.start_again((moment(timeline.log().last()), round_trip), clock);
            }
            (Some(own), News::Slack { tick, slack, late_inputs }, _) => {
                own.acknowledge(tick, slack);
                self.late_inputs = self.late_inputs.max(late_inputs.unwrap_or(0));
            }
            (
                None,
                News::Clock { tick, pause_ticks },
                &FollowerKind::Client { seats, rules, window_ticks },
            ) => {
                let reach = window_ticks.max(CAUGHT_UP_TICKS) + clock.in_whole_ticks(round_trip);
                self.seated_by = self.seated_by.min(tick);
                // Keys count on from the settled world. A host that may be succeeded sends only a
                // final world, which can be older than those commands.
                let knows_its_last_key =
                    self.has_played || !self.house.migrates || timeline.settled() >= self.seated_by;
                if self.upstream.is_synced()
                    && knows_its_last_key
                    && !seats.is_empty()
                    && tick.since(timeline.log().last()) <= reach
                {
                    let server = (moment(tick) - moment(Tick(pause_ticks)), round_trip);
                    self.prediction = Some(Prediction::new(
                        (seats, rules, window_ticks),
                        server,
                        timeline.head(),
                        clock,
                    ));
                    (self.has_played, self.house.lobby) = (true, 0);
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
        if before != Some(timeline.verified()) {
            self.note_jump(pacer);
        }
        Ok(())
    }

    /// The timeline goes on from a world of the host's, so a spectator waits out its delay again.
    pub fn note_jump(&mut self, pacer: &mut Pacer) {
        if let FollowerKind::Spectator { delay_ticks } = self.part {
            pacer.hold();
            pacer.shift(-moment(Tick(delay_ticks + 2)));
            self.supply.reset();
        }
    }

    /// `stop_at` is the last tick that will be played.
    #[inline]
    pub fn settle(
        &mut self,
        board: &Board<A>,
        links: &mut Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        stop_at: Tick,
    ) -> Result<(), Ending> {
        self.prediction.iter_mut().for_each(|own| own.forget_confirmed(timeline));
        self.adopt_epoch(timeline);
        if self.house.lobby > 0 && timeline.log().last() > timeline.log().first() {
            self.house.lobby = 0;
        }
        match &self.host {
            HostLink::Sought(..) => {
                self.seek_host(board, links, clock);
                Ok(())
            }
            HostLink::Dialled if clock.now() >= self.timeouts.connect => {
                Err(links.unproved_refusal().map_or(EndReason::TimedOut, EndReason::Refused).into())
            }
            HostLink::Dialled => {
                links.dial(&self.address, None);
                Ok(())
            }
            &HostLink::Linked(id) => self.check_round_trip(&links[id].connection, clock),
            // Its own spectators may still lack the last ticks.
            HostLink::Gone(reason)
                if timeline.is_full()
                    || timeline.settled() >= timeline.log().last().min(stop_at) =>
            {
                Err(Ending::AfterHandover(reason.clone()))
            }
            HostLink::Gone(_) => Ok(()),
        }
    }

    /// A client holds each input until it comes back in a frame, and has room for only so many.
    #[inline]
    fn check_round_trip(
        &mut self,
        server: &Connection<A>,
        clock: &SessionClock,
    ) -> Result<(), Ending> {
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
        clock: &SessionClock,
        pacer: &mut Pacer,
        (delay, is_paused): (&mut Delay, bool),
    ) -> bool {
        if let (Some(own), &HostLink::Linked(id), None) =
            (&mut self.prediction, &self.host, &self.election)
        {
            own.is_stopped |= is_paused;
            if own.is_stopped {
                pacer.rest_for(0);
            } else {
                own.steer(&links[id].connection, timeline, clock, pacer, delay);
            }
            return !own.is_stopped;
        }
        let Some(delay_ticks) = self.paced_delay_ticks().filter(|_| self.upstream.is_synced())
        else {
            return false;
        };
        // It stays the delay behind what its host supplies evenly. It catches up at up to twice the
        // speed, and it never stops to wait, so it plays to the end when the supply does.
        let target =
            self.supply.trusted(clock.ticks(), timeline.log().last()) - moment(Tick(delay_ticks));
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
        keys: &mut CommandKeys<G>,
        clock: &SessionClock,
        pacer: &Pacer,
    ) {
        let due_at = clock.ticks() - (pacer.ahead() - Fx::ONE).clamp(Fx::ZERO, Fx::ONE);
        self.prediction.iter_mut().for_each(|own| own.put_inputs(tick, inputs, keys, due_at));
    }

    #[inline]
    pub fn send(&mut self, links: &mut Links<A>, timeline: &Timeline<G>, clock: &SessionClock) {
        let HostLink::Linked(id) = self.host else { return self.hold_followers(links, clock) };
        let is_deaf = links[id].connection.is_silent_for(DEAF_AFTER, clock.now());
        if self.election.is_some() {
            // What it holds means nothing to a host until it has dropped what that host lacks.
            self.outgoing.reset(Request { is_deaf, ..Request::default() });
            links[id].connection.send_packet(clock.now(), &self.outgoing);
            return;
        }
        if let Some(claim) = self.upstream.note_applied(timeline) {
            links[id].watch.claim(claim);
        }
        self.outgoing.reset(Request { is_deaf, ..self.upstream.request(true) });
        self.prediction.iter().for_each(|own| own.uplink.fill(&mut self.outgoing));
        links[id].connection.send_packet(clock.now(), &self.outgoing);
    }
}

impl<G: Game, A> Predictor<G> for Follower<G, A> {
    fn predict(&self, game: &G, log: &RecordLog<G>, tick: Tick, record: &mut Record<G>) -> Players {
        let confirmed = log.record(log.last());
        record.clone_from(confirmed);
        let guessed = self
            .prediction
            .as_ref()
            .map_or(record.players, |own| own.amend(game, log.last(), tick, record));
        let joining = record.players.without(confirmed.players);
        if !joining.is_empty() {
            record
                .player_data
                .extend(self.data.iter().filter(|(player, _)| joining.contains(*player)));
        }
        guessed
    }
}
