//! The topology that confirms each tick itself, at its deadline: a server, or offline play, which is a
//! server that nobody dials. It never waits and never rolls back.

mod admission;
mod seat;

use retick::{Game, Player, Players, SeatInput, Tick, World};

use crate::links::{Client, Links, Remote};
use crate::pacing::{Pacer, moment};
use crate::play::{Clock, InputRules, Keys, Status};
use crate::protocol::datagram::Farewell;
use crate::protocol::follow::{FollowPacket, MAX_AHEAD_TICKS};
use crate::protocol::frame::News;
use crate::replication::Feeder;
use crate::timeline::Timeline;
use crate::transport::Address;
use seat::{Orders, Seat};

/// Besides a round trip, the first tick waits this long for the clients' first inputs.
const START_MARGIN_TICKS: u32 = 6;

pub(crate) struct Server<G: Game> {
    own: Players,
    rules: InputRules,
    sends_state: bool,
    /// How many seats must be ready, until the match has begun.
    waits_for: Option<usize>,
    seats: Vec<Option<Seat<G>>>,
    /// By seat: what its last client gave to be known by. It outlasts that client's link.
    resume_keys: Vec<Option<u64>>,
    own_orders: Orders<G::Command>,
    restart: Option<G::Config>,
    sampled: Tick,
    late_inputs: u64,
}

impl<G: Game> Server<G> {
    pub fn new(seats: u8, own: Players, rules: InputRules, sends_state: bool, wait_for: u8) -> Self {
        Self {
            own,
            rules,
            sends_state,
            waits_for: Some(wait_for.into()),
            seats: (0..seats).map(|seat| own.contains(Player(seat)).then(|| Seat::new(0))).collect(),
            resume_keys: vec![None; seats.into()],
            own_orders: Orders::after(0),
            restart: None,
            sampled: Tick(0),
            late_inputs: 0,
        }
    }

    #[inline]
    pub fn seats(&self) -> Players {
        self.own
    }

    #[inline]
    pub fn status(&self) -> Status {
        if self.has_begun() { Status::Playing } else { Status::Connecting }
    }

    #[inline]
    pub fn has_begun(&self) -> bool {
        self.waits_for.is_none()
    }

    pub fn sends_state(&self) -> bool {
        self.sends_state
    }

    pub fn late_inputs(&self) -> u64 {
        self.late_inputs
    }

    /// Forgets all that was read ahead, as offline play goes on from `world`.
    pub fn go_on_from(&mut self, world: &World) {
        for (seat, player) in self.seats.iter_mut().zip((0..).map(Player)) {
            *seat = seat.take().map(|_| Seat::new(world.last_command(player)));
        }
        self.own_orders = Orders::after(world.last_command(Player::SERVER));
        (self.restart, self.sampled) = (None, world.tick());
    }

    /// Takes the inputs and commands of a client's packet. `confirmed` is the newest tick that has run.
    #[inline]
    pub fn take_packet(
        &mut self,
        client: &mut Client,
        packet: &FollowPacket<G>,
        confirmed: Tick,
        pacer: &Pacer,
    ) {
        for (player, inputs) in client.seats.iter().zip(packet.inputs_by_seat()) {
            let Some(seat) = &mut self.seats[player.index()] else { continue };
            inputs.for_each(|(tick, &input)| seat.offer(tick, input, confirmed));
        }
        for &(tick, order) in &packet.orders {
            self.seats[order.key.player.index()].iter_mut().for_each(|seat| seat.orders.offer(tick, order));
        }
        if packet.ticks > 0 && client.newest.is_none_or(|(known, _)| packet.newest > known) {
            client.newest = Some((packet.newest, moment(packet.newest) - moment(confirmed) - pacer.ahead()));
        }
    }

    /// Starts the match once enough players have the world, late enough for their first inputs to be on time.
    #[inline]
    pub fn settle<A: Address>(&mut self, links: &Links<A>, clock: &Clock, pacer: &mut Pacer) {
        let Some(needed) = self.waits_for else { return };
        let ready = links.clients().filter(|(_, link, _)| link.feed.acknowledged().is_some());
        let players = ready.clone().fold(self.own, |players, (.., client)| players.union(client.seats));
        if players.len() < needed {
            return;
        }
        if let Some(trip) = ready.map(|(_, link, _)| link.connection.timing().round_trip()).max() {
            pacer.hold();
            pacer.shift(-moment(Tick(clock.in_whole_ticks(trip) + START_MARGIN_TICKS)));
        }
        for player in players {
            self.seats[player.index()].iter_mut().for_each(|seat| seat.plays_from = Some(Tick(1)));
        }
        self.waits_for = None;
    }

    #[inline]
    pub fn next_input_tick(&self) -> Tick {
        self.sampled + 1
    }

    #[inline]
    pub fn put_inputs(&mut self, tick: Tick, inputs: &[SeatInput<G::Input>], keys: &mut Keys<G>) {
        self.sampled = tick;
        for (player, &input) in self.own.iter().zip(inputs) {
            let Some(seat) = &mut self.seats[player.index()] else { continue };
            seat.offer(tick, input, tick.back(1));
            keys.take_for(player, |order| seat.orders.offer(tick, order));
        }
    }

    /// Confirms the tick that is due with whatever has come for it.
    pub fn before_tick<A: Address>(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        keys: &mut Keys<G>,
    ) {
        let (tick, expiry_ticks) = (timeline.log().last() + 1, u32::from(timeline.start.tick_rate()));
        let mut late = Players::NONE;
        keys.take_for(Player::SERVER, |order| self.own_orders.offer(tick, order));
        timeline.confirm(|game, record| {
            (record.players, record.restart) = (Players::NONE, self.restart.take());
            record.commands.clear();
            self.own_orders.take_due(tick, expiry_ticks, false, &mut record.commands);
            for ((seat, held), player) in self.seats.iter_mut().zip(&mut record.inputs).zip((0..).map(Player))
            {
                let Some(seat) =
                    seat.as_mut().filter(|seat| seat.plays_from.is_some_and(|from| from <= tick))
                else {
                    *held = SeatInput::default();
                    continue;
                };
                let is_late;
                (*held, is_late) = seat.take(game, self.rules, tick);
                record.players.insert(player);
                seat.orders.take_due(tick, expiry_ticks, !self.own.contains(player), &mut record.commands);
                if is_late {
                    late.insert(player);
                }
            }
        });
        if !late.is_empty() {
            self.count_late(late, links);
        }
    }

    #[cold]
    fn count_late<A: Address>(&mut self, late: Players, links: &mut Links<A>) {
        self.late_inputs += late.len() as u64;
        for (_, link) in links.iter_mut() {
            if let Remote::Client(client) = &mut link.remote {
                client.late_inputs =
                    client.late_inputs.saturating_add(late.intersection(client.seats).len() as u32);
            }
        }
    }

    /// Sends each client this tick's frame.
    pub fn send<A: Address>(
        &self,
        links: &mut Links<A>,
        feeder: &mut Feeder,
        timeline: &Timeline<G>,
        clock: &Clock,
        pacer: &Pacer,
    ) {
        let (tick, pause_ticks) = (timeline.verified(), (-pacer.ahead()).round_int().max(0) as u32);
        let waiting = if self.has_begun() { News::Clock { tick, pause_ticks } } else { News::Nothing };
        for (_, link) in links.iter_mut() {
            let Some(client) = link.client() else { continue };
            let late_inputs = link.connection.timing().are_stamps_due().then_some(client.late_inputs);
            // After a long silence the client could no longer place the tick.
            let newest = client.newest.filter(|(newest, _)| tick.since(*newest) < MAX_AHEAD_TICKS);
            let news = newest.map_or(waiting, |(tick, slack)| News::Slack { tick, slack, late_inputs });
            feeder.send(link.downstream(), timeline, clock, Some(tick), news);
        }
    }

    /// Removes the client that has `player`, and says whether there is one.
    pub fn kick<A: Address>(
        &mut self,
        player: Player,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
    ) -> bool {
        let holder = links.find(|link| link.client().is_some_and(|client| client.seats.contains(player)));
        holder.map(|id| self.dismiss(id, Farewell::Kicked, links, timeline)).is_some()
    }

    pub fn restart(&mut self, config: G::Config) {
        self.restart = Some(config);
    }
}
