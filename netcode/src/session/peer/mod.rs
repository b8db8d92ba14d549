//! The session in which every node holds every input, and a tick is confirmed once all have come.

mod balance;
mod members;
mod packet;
mod poll;
mod roster;
mod seating;
mod stream;

use core::time::Duration;

use retick::math::Fx;
use retick::{Game, Misuse, Player, Players, Record, SeatInput, Tick};

use super::base::{Base, PacketKind, PerLink, Status};
use super::report::InputReport;
use super::role::{Envelope, Parts, Role, Ruling};
use super::upstream::{FullFrame, Upstream};
use crate::event::{EndReason, Event, Node};
use crate::pacing::moment;
use crate::timeline::{Log, Predictor};
use crate::transport::Address;
use crate::wire::bits::BitReader;
use crate::wire::endpoint::{LinkId, QUIET, Request};
use crate::wire::handshake::Identity;
use crate::wire::link::Farewell;
use crate::wire::terms::{Intent, Objection, Refusal};
use balance::Balance;
use members::{Member, Presence};
use roster::Roster;
use stream::Extra;

/// How often timeouts and dials are looked at.
const UPKEEP: Duration = Duration::from_millis(50);

enum Phase<G: Game> {
    /// Waiting to hear from every other founder.
    Founding,
    /// The match had begun. This process follows a sponsor, like a spectator, until it is seated.
    Joining {
        upstream: Upstream<G>,
        sponsor: Option<LinkId>,
        last_led: Duration,
    },
    /// Seated, and catching up with the others before its first tick.
    WarmingUp,
    Playing,
}

pub(super) struct Peer<G: Game, A> {
    own: Players,
    phase: Phase<G>,
    roster: Roster<G>,
    members: PerLink<Member>,
    /// By seat.
    presence: Vec<Presence<A>>,
    /// Seats whose peer turned this one down, and is not dialled again.
    refusing: Players,
    balance: Balance,
    /// Every seated peer has confirmed this tick, so no later poll can change a record up to it. Only
    /// such ticks are fed to spectators and joiners.
    stable: Tick,
    /// The last complete tick, and the count of stalled ticks when it became so.
    stuck: (Tick, u64),
    /// Whether the next record lacked a remote input when this update began, so no local one completes it.
    waits_for_others: bool,
    next_upkeep: Duration,
    restart: Option<G::Config>,
}

impl<G: Game, A: Address> Peer<G, A> {
    /// `addresses` has one entry for each seat: none for a local or a vacant one.
    pub fn new(own: Players, addresses: &[Option<A>]) -> Self {
        let seats_at = |address: &Option<A>| -> Players {
            (0..)
                .map(Player)
                .zip(addresses)
                .filter(|(_, other)| address.is_some() && *other == address)
                .map(|(seat, _)| seat)
                .collect()
        };
        let founders = addresses.iter().fold(own, |founders, address| founders.union(seats_at(address)));
        Self {
            own,
            phase: Phase::Founding,
            roster: Roster::founded(addresses.len() as u8, own, founders),
            members: PerLink::default(),
            presence: addresses
                .iter()
                .map(|address| Presence::new(address.clone(), seats_at(address)))
                .collect(),
            refusing: Players::NONE,
            balance: Balance::default(),
            stable: Tick(0),
            stuck: (Tick(0), 0),
            waits_for_others: false,
            next_upkeep: Duration::ZERO,
            restart: None,
        }
    }

    pub fn founders(&self) -> Players {
        self.roster.seated()
    }

    #[inline]
    fn confirm_complete(&mut self, base: &mut Base<G, A>) {
        let (through, waiting_for) = self.roster.complete_through();
        let through = through.min(base.timeline.last_with_room());
        self.waits_for_others = !waiting_for.without(self.own).is_empty();
        let most_view_lag = base.most_view_lag;
        while base.timeline.log().last() < through {
            let tick = base.timeline.log().last() + 1;
            base.timeline
                .confirm_known(|game, record| _ = self.roster.fill(game, tick, most_view_lag, record));
        }
    }

    /// The last tick that every seated peer is known to have confirmed. A newcomer can take it back.
    #[inline]
    fn confirmed_by_all(&self, base: &Base<G, A>) -> Tick {
        let others = self.roster.seated().without(self.own).iter();
        others.map(|seat| self.presence[seat.index()].confirmed).fold(base.timeline.verified(), Tick::min)
    }

    fn upkeep(&mut self, base: &mut Base<G, A>) {
        self.next_upkeep = base.now + UPKEEP;
        self.dial_missing(base);
        self.drop_the_silent(base);
        if matches!(self.phase, Phase::Playing) {
            self.drop_the_stuck(base);
        }
    }

    /// Runs at full speed to where the others are.
    #[cold]
    fn warm_up(&mut self, base: &mut Base<G, A>) -> bool {
        let heard = self.members.iter().filter(|(_, member)| member.holds_seats && member.head > Tick(0));
        let target = heard.map(|(link, member)| moment(member.head) + base.round_trip_ticks(link) / 2).min();
        if base.status == Status::Connecting {
            if !self.roster.is_veteran()
                || base.timeline.verified() < self.roster.ended_through.min(base.timeline.log().last())
            {
                return false;
            }
            base.start_playing(false);
        }
        let behind = target.unwrap_or(Fx::ZERO) - moment(base.timeline.head());
        // Asking for more than the window allows would count as time lost.
        let room = (base.timeline.verified() + base.options.window_ticks + 1).since(base.timeline.head());
        base.pacer.shift(behind.clamp(Fx::ZERO, moment(Tick(room))) - base.pacer.ahead());
        // With a short window it cannot get that close, but it is playing all the same.
        let is_present =
            !base.timeline.world(base.timeline.verified()).players().intersection(self.own).is_empty();
        if behind < Fx::TWO || is_present {
            self.phase = Phase::Playing;
        }
        true
    }

    fn objection(&self, base: &Base<G, A>, seats: Players, founders: Players) -> Option<Objection> {
        let Some(lowest) = seats.lowest().filter(|_| seats.without(self.roster.all_seats()).is_empty())
        else {
            return Some(Objection::Roster);
        };
        let is_held = |(link, _): &(LinkId, &Member)| base.now < base.net.link(*link).last_heard + QUIET;
        let held =
            self.members.iter().filter(is_held).fold(self.own, |held, (_, member)| held.union(member.seats));
        if let Some(taken) = held.intersection(seats).lowest() {
            return Some(Objection::SeatTaken(taken));
        }
        let ours = self.roster.seated();
        let found_together = matches!(self.phase, Phase::Founding)
            && ours.contains(lowest)
            && !founders.intersection(self.own).is_empty();
        let is_unchanged =
            self.roster.all_seats().iter().all(|seat| self.roster.tenure(seat).generation <= 1);
        let agrees = (founders == ours || !is_unchanged) && self.presence[lowest.index()].group == seats;
        (found_together && !agrees).then_some(Objection::Roster)
    }
}

impl<G: Game, A> Predictor<G> for Peer<G, A> {
    #[inline]
    fn predict(&self, game: &G, _: &Log<G>, tick: Tick, record: &mut Record<G>) -> Players {
        let guessed = self.roster.fill(game, tick, u8::MAX, record);
        // Running `setup` is too dear to do on a guess.
        record.restart = None;
        guessed
    }
}

impl<G: Game, A: Address> Role<G, A> for Peer<G, A> {
    fn judge(&mut self, base: &mut Base<G, A>, request: &Request<A>) -> Ruling {
        let Intent::Peer { seats, founders } = request.identity.intent else {
            return Ruling::Refuse(Objection::Topology);
        };
        if let Some(objection) = self.objection(base, seats, founders) {
            return Ruling::Refuse(objection);
        }
        // When two dial each other, the lower seat's dial makes the link. Its own still opens the way through a NAT.
        if self.own.lowest() < seats.lowest()
            && seats.lowest().is_some_and(|seat| base.net.redirect_dial(seat, &request.from))
        {
            return Ruling::Ignore;
        }
        Ruling::Accept(base.net.intent)
    }

    fn connected(
        &mut self,
        Parts { base, feeds, .. }: &mut Parts<G, A>,
        link: LinkId,
        theirs: Identity,
        _: Intent,
    ) -> Option<Node> {
        let Intent::Peer { seats, .. } = theirs.intent else { return None };
        let lowest =
            seats.lowest().filter(|_| seats.without(self.roster.all_seats().without(self.own)).is_empty())?;
        let replaced = self.members.iter().filter(|(_, old)| !old.seats.intersection(seats).is_empty());
        base.closing.extend(replaced.map(|(old, _)| (old, None)));
        for presence in seats.iter().map(Player::index) {
            let presence = &mut self.presence[presence];
            (presence.address, presence.group) = (Some(base.net.link(link).address.clone()), seats);
        }
        self.refusing = self.refusing.without(seats);
        self.members.insert(link, Member { seats, incarnation: theirs.incarnation, ..Member::default() });
        self.recognise(base, link);
        feeds.add(link, false, false);
        self.dial_missing(base);
        Some(Node::Peer(lowest))
    }

    fn refused(&mut self, base: &mut Base<G, A>, seat: Option<Player>, refusal: Refusal) {
        if matches!(self.phase, Phase::Founding) {
            return base.end(EndReason::Refused(refusal));
        }
        self.refusing = self.refusing.union(seat.map_or(Players::NONE, Players::only));
        base.tell(Event::Refused { refusal });
    }

    #[inline]
    fn receive(&mut self, parts: &mut Parts<G, A>, envelope: Envelope, mut bits: BitReader) -> Option<()> {
        let link = envelope.link;
        match envelope.kind {
            PacketKind::Member => self.read_from_member(parts, envelope, &mut bits),
            PacketKind::Follow => {
                parts.feeds.read_request(link, parts.base.timeline.verified(), envelope.is_newest, &mut bits)
            }
            PacketKind::Frame => {
                self.members.get_mut(link)?.offered_at = Some(parts.base.now);
                if matches!(self.phase, Phase::Founding) {
                    self.become_joiner(&mut parts.base);
                }
                match &mut self.phase {
                    Phase::Joining { upstream, sponsor, .. } if *sponsor == Some(link) => {
                        InputReport::read(&mut bits, Tick(0))?;
                        upstream.read_frame(
                            &mut parts.base,
                            &mut parts.disputes,
                            (link, envelope.is_newest),
                            bits,
                        )
                    }
                    _ => Some(()),
                }
            }
        }
    }

    fn follows(&self, link: LinkId) -> bool {
        matches!(self.phase, Phase::Joining { sponsor, .. } if sponsor == Some(link))
    }

    fn take_full_frame(&mut self, base: &mut Base<G, A>, frame: &FullFrame<G>) -> Result<(), Misuse> {
        let Phase::Joining { upstream, .. } = &mut self.phase else { return Ok(()) };
        upstream.take_full_frame(base, frame)
    }

    fn closed(&mut self, base: &mut Base<G, A>, link: LinkId, farewell: Option<Farewell>) {
        let Some(member) = self.members.remove(link).filter(|member| member.holds_seats) else { return };
        match farewell {
            Some(Farewell::Left) => self.change_seats(base, member.seats, None),
            Some(Farewell::Kicked) => base.end(EndReason::Kicked),
            Some(Farewell::Dropped { remaining }) => self.dropped_by(base, member.seats, remaining.into()),
            None => {}
        }
    }

    #[inline]
    fn settle(&mut self, parts: &mut Parts<G, A>) -> Tick {
        let base = &mut parts.base;
        if base.now >= self.next_upkeep {
            self.upkeep(base);
        }
        match self.phase {
            Phase::Founding => self.start_if_all_heard(base),
            Phase::Joining { .. } => self.choose_sponsor(base),
            Phase::WarmingUp => {}
            Phase::Playing if self.members.iter().all(|(_, member)| member.holds_seats) => {}
            Phase::Playing => self.admit_joiners(parts),
        }
        if self.roster.is_veteran() {
            self.confirm_complete(&mut parts.base);
        }
        if matches!(self.phase, Phase::Joining { .. } | Phase::WarmingUp) {
            Tick(u32::MAX)
        } else {
            parts.base.timeline.head()
        }
    }

    #[inline]
    fn pace(&mut self, Parts { base, .. }: &mut Parts<G, A>) -> bool {
        match self.phase {
            Phase::Founding | Phase::Joining { .. } => false,
            Phase::WarmingUp => self.warm_up(base),
            Phase::Playing => {
                let is_heard =
                    |link: LinkId| base.now < base.net.link(link).last_heard + members::RELAY_AFTER;
                let excesses = self
                    .members
                    .iter()
                    .filter_map(|(link, member)| member.advantage.excess().filter(|_| is_heard(link)));
                let (sum, count) =
                    excesses.fold((Fx::ZERO, 0), |(sum, count), excess| (sum + excess, count + 1));
                base.pacer.set_pace(
                    self.balance.pace_change(if count > 1 { sum / count } else { sum }, base.elapsed_ticks),
                );
                true
            }
        }
    }

    #[inline]
    fn next_input_tick(&self, _: &Base<G, A>) -> Option<Tick> {
        Some(self.roster.have(self.own.lowest()?)? + 1)
    }

    #[inline]
    fn put_inputs(&mut self, base: &mut Base<G, A>, _: Tick, inputs: &[SeatInput<G::Input>]) {
        for (seat, &input) in self.own.iter().zip(inputs) {
            let stream = &mut self.roster.streams[seat.index()];
            stream.push(input);
            base.keys.take_for(seat, |order| stream.attach(Extra::Order(order)));
            self.restart
                .take()
                .into_iter()
                .for_each(|config| stream.attach(Extra::Restart(Box::new(config))));
        }
    }

    #[inline]
    fn before_tick(&mut self, base: &mut Base<G, A>) {
        if !self.waits_for_others {
            self.confirm_complete(base);
        }
    }

    #[inline]
    fn send(&mut self, Parts { base, feeds, .. }: &mut Parts<G, A>) {
        if self.roster.is_veteran() {
            self.stable = self.stable.max(self.confirmed_by_all(base));
        }
        let is_member = |link| self.members.get(link).is_some_and(|member| member.holds_seats);
        let (wanted, is_feeding) =
            (self.wanted_seats(base.now), feeds.followers.iter().any(|(link, _)| !is_member(link)));
        wanted.iter().for_each(|seat| self.presence[seat.index()].asked_at = Some(base.now));
        for link in self.members.places() {
            match (self.members.get(link).map(|member| member.holds_seats), &self.phase) {
                (None, _) => {}
                (Some(true), _) => self.send_to_member(base, link, wanted, is_feeding),
                (Some(false), Phase::Founding | Phase::Playing) => {
                    feeds.send(base, link, Some(self.stable), |bits, _| InputReport::Nothing.write(bits));
                }
                (Some(false), Phase::Joining { upstream, sponsor, .. }) => {
                    base.net.send_packet(base.now, link, |mut bits, _| {
                        upstream.write_request(&mut bits, *sponsor == Some(link), *sponsor == Some(link));
                        bits.finish();
                    });
                }
                // It may be a founder that has not shown itself yet, or another joiner.
                (Some(false), Phase::WarmingUp) => self.send_to_member(base, link, wanted, is_feeding),
            }
        }
    }

    fn has_delivered_all(&self, _: &Parts<G, A>) -> bool {
        let newest = self.own.lowest().and_then(|seat| self.roster.have(seat)).filter(|&tick| tick > Tick(0));
        self.members.iter().all(|(_, member)| !member.holds_seats || member.acked >= newest)
    }

    fn feedable(&self, _: &Base<G, A>) -> Option<Tick> {
        matches!(self.phase, Phase::Founding | Phase::Playing).then_some(self.stable)
    }

    fn kick(&mut self, base: &mut Base<G, A>, player: Player) -> bool {
        let may = self.roster.is_veteran() && self.roster.seated().without(self.own).contains(player);
        if may {
            let holder =
                self.members.iter().find(|(_, member)| member.holds_seats && member.seats.contains(player));
            base.closing.extend(holder.map(|(link, _)| (link, Some(Farewell::Kicked))));
            let seats = holder.map_or(self.presence[player.index()].group, |(_, member)| member.seats);
            self.change_seats(base, seats.union(Players::only(player)), None);
        }
        may
    }

    fn restart(&mut self, config: G::Config) -> bool {
        self.restart = Some(config);
        true
    }
}
