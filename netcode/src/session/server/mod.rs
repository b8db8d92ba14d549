//! The session that confirms each tick itself, at its deadline: a server, or offline play, which is a
//! server that nobody dials. It never waits and never rolls back.

mod seat;

use retick::math::Fx;
use retick::{Game, Player, Players, SeatInput, Tick, World};

use super::base::{Base, PacketKind, PerLink, Status};
use super::inputs::{MAX_AHEAD_TICKS, sanitized};
use super::report::InputReport;
use super::role::{Envelope, Parts, Role, Ruling};
use super::uplink::{self, Upload};
use crate::event::Node;
use crate::pacing::moment;
use crate::timeline::Predictor;
use crate::transport::Address;
use crate::wire::bits::BitReader;
use crate::wire::endpoint::{LinkId, QUIET, Request};
use crate::wire::handshake::Identity;
use crate::wire::link::Farewell;
use crate::wire::terms::{Intent, Objection};
use seat::{Orders, Seat};

struct Client {
    seats: Players,
    /// The newest input that has come, and how early it did.
    newest: Option<(Tick, Fx)>,
    late_inputs: u32,
}

pub(super) struct Server<G: Game> {
    sends_state: bool,
    wait_for: usize,
    seats: Vec<Option<Seat<G>>>,
    clients: PerLink<Client>,
    own_orders: Orders<G::Command>,
    restart: Option<G::Config>,
    sampled: Tick,
}

impl<G: Game> Server<G> {
    pub fn new(seats: u8, local: Players, sends_state: bool, wait_for: u8) -> Self {
        Self {
            sends_state,
            wait_for: wait_for.into(),
            seats: (0..seats).map(|seat| local.contains(Player(seat)).then(|| Seat::new(0))).collect(),
            clients: PerLink::default(),
            own_orders: Orders::after(0),
            restart: None,
            sampled: Tick(0),
        }
    }

    /// Forgets all that was read ahead, as offline play goes on from `world`.
    pub fn go_on_from(&mut self, world: &World) {
        for (seat, player) in self.seats.iter_mut().zip((0..).map(Player)) {
            *seat = seat.take().map(|_| Seat::new(world.last_command(player)));
        }
        self.own_orders = Orders::after(world.last_command(Player::SERVER));
        (self.restart, self.sampled) = (None, world.tick());
    }

    fn free_seats(&self) -> Players {
        (0..self.seats.len() as u8).map(Player).filter(|seat| self.seats[seat.index()].is_none()).collect()
    }

    fn release(&mut self, link: LinkId) {
        self.clients
            .remove(link)
            .iter()
            .flat_map(|client| client.seats)
            .for_each(|seat| self.seats[seat.index()] = None);
    }

    /// Starts the match once enough players have the world, late enough for their first inputs to be on time.
    fn start_if_ready<A: Address>(&mut self, Parts { base, feeds, .. }: &mut Parts<G, A>) {
        let is_ready =
            |link: LinkId| feeds.followers.get(link).is_some_and(|feed| feed.acknowledged().is_some());
        let ready = self.clients.iter().filter(|(link, _)| is_ready(*link));
        let players = ready.clone().fold(base.local, |players, (_, client)| players.union(client.seats));
        if players.len() < self.wait_for {
            return;
        }
        base.pacer.hold();
        if players != base.local {
            base.pacer.shift(-moment(Tick(base.longest_round_trip_ticks(ready.map(|(link, _)| link)) + 6)));
        }
        for player in players {
            self.seats[player.index()].iter_mut().for_each(|seat| seat.plays_from = Some(Tick(1)));
        }
        base.start_playing(true);
    }
}

impl<G: Game> Predictor<G> for Server<G> {}

impl<G: Game, A: Address> Role<G, A> for Server<G> {
    fn judge(&mut self, base: &mut Base<G, A>, request: &Request<A>) -> Ruling {
        let Intent::Client { seats, any } = request.identity.intent else {
            return Ruling::Refuse(Objection::Topology);
        };
        // A player who comes back before the old link has timed out takes its place.
        let is_replaced = |(link, client): &(LinkId, &Client)| {
            !client.seats.intersection(seats).is_empty()
                && base.now >= base.net.link(*link).last_heard + QUIET
        };
        let replaced: Vec<_> =
            self.clients.iter().filter(is_replaced).map(|(link, client)| (link, client.seats)).collect();
        let free = replaced.iter().fold(self.free_seats(), |free, (_, seats)| free.union(*seats));
        if let Some(taken) = seats.without(free).lowest() {
            return Ruling::Refuse(Objection::SeatTaken(taken));
        }
        let granted = seats.union(free.without(seats).iter().take(any.into()).collect());
        if granted.len() < (seats.len() + usize::from(any)).max(1) {
            return Ruling::Refuse(Objection::Full);
        }
        for (link, _) in replaced {
            self.release(link);
            base.closing.push((link, Some(Farewell::Dropped { remaining: 0 })));
        }
        Ruling::Accept(Intent::Host { granted, sends_state: self.sends_state })
    }

    fn connected(
        &mut self,
        parts: &mut Parts<G, A>,
        link: LinkId,
        _: Identity,
        ours: Intent,
    ) -> Option<Node> {
        let Intent::Host { granted, .. } = ours else { return None };
        let world = parts.base.timeline.world(parts.base.timeline.verified());
        granted
            .iter()
            .for_each(|player| self.seats[player.index()] = Some(Seat::new(world.last_command(player))));
        self.clients.insert(link, Client { seats: granted, newest: None, late_inputs: 0 });
        parts.feeds.add(link, false, self.sends_state);
        granted.lowest().map(Node::Client)
    }

    fn receive(
        &mut self,
        Parts { base, feeds, .. }: &mut Parts<G, A>,
        envelope: Envelope,
        mut bits: BitReader,
    ) -> Option<()> {
        let (confirmed, client) = (base.timeline.log().last(), self.clients.get_mut(envelope.link)?);
        (envelope.kind == PacketKind::Follow).then_some(())?;
        feeds.read_request(envelope.link, confirmed, envelope.is_newest, &mut bits)?;
        let seats = &mut self.seats;
        let newest = uplink::read::<G>(
            &mut bits,
            client.seats,
            confirmed,
            confirmed + MAX_AHEAD_TICKS,
            |player, tick, upload| match (&mut seats[player.index()], upload) {
                (Some(seat), Upload::Input(input)) => seat.offer(tick, input, confirmed),
                (Some(seat), Upload::Order(order)) => seat.orders.offer(tick, order),
                (None, _) => {}
            },
        )?;
        if let Some(newest) = newest.filter(|&newest| client.newest.is_none_or(|(known, _)| newest > known)) {
            client.newest = Some((newest, moment(newest) - moment(confirmed) - base.pacer.ahead()));
        }
        Some(())
    }

    fn closed(&mut self, _: &mut Base<G, A>, link: LinkId, _: Option<Farewell>) {
        self.release(link);
    }

    fn settle(&mut self, parts: &mut Parts<G, A>) -> Tick {
        if parts.base.status == Status::Connecting {
            self.start_if_ready(parts);
        }
        parts.base.timeline.head()
    }

    fn pace(&mut self, parts: &mut Parts<G, A>) -> bool {
        parts.base.status == Status::Playing
    }

    fn next_input_tick(&self, _: &Base<G, A>) -> Option<Tick> {
        Some(self.sampled + 1)
    }

    fn put_inputs(&mut self, base: &mut Base<G, A>, tick: Tick, inputs: &[SeatInput<G::Input>]) {
        self.sampled = tick;
        for (player, &input) in base.local.iter().zip(inputs) {
            let Some(seat) = &mut self.seats[player.index()] else { continue };
            seat.offer(tick, input, tick.back(1));
            base.keys.take_for(player, |order| seat.orders.offer(tick, order));
        }
    }

    fn before_tick(&mut self, base: &mut Base<G, A>) {
        let (tick, most_view_lag, local) = (base.timeline.log().last() + 1, base.most_view_lag, base.local);
        let (expiry_ticks, mut late) = (u32::from(base.options.tick_rate), Players::NONE);
        base.keys.take_for(Player::SERVER, |order| self.own_orders.offer(tick, order));
        base.timeline.confirm(|game, record| {
            (record.players, record.restart) = (Players::NONE, self.restart.take());
            record.commands.clear();
            self.own_orders.take_due(tick, expiry_ticks, false, &mut record.commands);
            for ((seat, held), player) in self.seats.iter_mut().zip(&mut record.inputs).zip((0..).map(Player))
            {
                *held = SeatInput::default();
                let Some(seat) =
                    seat.as_mut().filter(|seat| seat.plays_from.is_some_and(|from| from <= tick))
                else {
                    continue;
                };
                let (input, is_late) = seat.take(game, tick);
                *held = sanitized(game, &input, most_view_lag);
                record.players.insert(player);
                seat.orders.take_due(tick, expiry_ticks, !local.contains(player), &mut record.commands);
                if is_late {
                    late.insert(player);
                }
            }
        });
        if !late.is_empty() {
            base.stats.late_inputs += late.len() as u64;
            for (_, client) in self.clients.iter_mut() {
                client.late_inputs =
                    client.late_inputs.saturating_add(late.intersection(client.seats).len() as u32);
            }
        }
    }

    fn send(&mut self, Parts { base, feeds, .. }: &mut Parts<G, A>) {
        let (tick, pause_ticks) = (base.timeline.verified(), (-base.pacer.ahead()).round_int().max(0) as u32);
        let waiting = if base.status == Status::Playing {
            InputReport::Clock { tick, pause_ticks }
        } else {
            InputReport::Nothing
        };
        for (link, client) in self.clients.iter() {
            feeds.send(base, link, Some(tick), |bits, with_report| {
                let late_inputs = with_report.then_some(client.late_inputs);
                // After a long silence the client could no longer place the tick.
                let newest = client.newest.filter(|(newest, _)| tick.since(*newest) < MAX_AHEAD_TICKS);
                newest
                    .map_or(waiting, |(tick, slack)| InputReport::Slack { tick, slack, late_inputs })
                    .write(bits);
            });
        }
    }

    fn has_delivered_all(&self, Parts { base, feeds, .. }: &Parts<G, A>) -> bool {
        !feeds.followers.iter().any(|(_, feed)| feed.lacks(base.timeline.verified()))
    }

    fn sends_state(&self) -> bool {
        self.sends_state
    }

    fn kick(&mut self, base: &mut Base<G, A>, player: Player) -> bool {
        let holder = self.clients.iter().find(|(_, client)| client.seats.contains(player));
        holder.map(|(link, _)| base.closing.push((link, Some(Farewell::Kicked)))).is_some()
    }

    fn restart(&mut self, config: G::Config) -> bool {
        self.restart = Some(config);
        true
    }
}
