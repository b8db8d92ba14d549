//! The topology that confirms each tick itself, at its deadline: a server, or offline play, which
//! is a server that nobody dials. It never waits and never rolls back.

mod admission;
mod lobby;
mod quorum;
mod seat;
mod succession;

use core::time::Duration;

use retick::{Game, Player, Players, Record, SeatInput, Tick, World};

use crate::event::EndReason;
use crate::links::{Client, Links, Remote};
use crate::pacing::{Pacer, moment};
use crate::play::{CommandKeys, InputRules, SessionClock, Status};
use crate::post::Board;
use crate::protocol::datagram::Farewell;
use crate::protocol::follow::{FollowPacket, MAX_AHEAD_TICKS};
use crate::protocol::frame::News;
use crate::protocol::intent::House;
use crate::protocol::post::Reign;
use crate::protocol::runs::Restart;
use crate::replication::Feeder;
use crate::timeline::{Predictor, RecordLog, Timeline};
use crate::transport::Address;
use quorum::Quorum;
use seat::{Orders, Seat};

pub(crate) struct Server<G: Game> {
    own: Players,
    rules: InputRules,
    sends_state: bool,
    house: House,
    /// Only where a client may succeed this server.
    quorum: Option<Quorum>,
    /// The seats of an earlier host's clients that have yet to follow this one, and when they are
    /// given up.
    awaited: (Players, Duration),
    /// Whether it has just started or taken over, so that the clients do not know its clock.
    is_stopped: bool,
    /// How many seats must be ready, until the match has begun.
    waits_for: Option<usize>,
    seats: Vec<Option<Seat<G>>>,
    /// By seat: what its last client gave to be known by. It outlasts that client's link.
    resume_keys: Vec<Option<u64>>,
    own_orders: Orders<G::Command>,
    restart: Option<Restart<G::Config>>,
    sampled: Tick,
    late_inputs: u64,
}

impl<G: Game> Server<G> {
    pub fn new(
        seats: u16,
        own: Players,
        rules: InputRules,
        sends_state: bool,
        wait_for: u16,
        house: House,
    ) -> Self {
        Self {
            own,
            rules,
            sends_state,
            house,
            quorum: house.migrates.then(|| {
                Quorum::new(Reign::default(), seats, house.timeout(), Players::below(seats))
            }),
            awaited: Default::default(),
            is_stopped: false,
            waits_for: Some(wait_for.max(house.lobby.into()).into()),
            seats: Players::below(seats)
                .iter()
                .map(|seat| own.contains(seat).then(|| Seat::new(0)))
                .collect(),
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
        match self.waits_for {
            None => Status::Playing,
            Some(_) if self.house.lobby > 0 => Status::Lobby,
            Some(_) => Status::Connecting,
        }
    }

    #[inline]
    pub fn house(&self) -> House {
        self.house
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

    /// Forgets all that was read ahead, as play goes on from `world`.
    pub fn go_on_from(&mut self, world: &World) {
        for (seat, player) in self.seats.iter_mut().zip(world.all_seats()) {
            *seat = seat.take().map(|seat| seat.renewed(world.last_command(player)));
        }
        self.own_orders = Orders::after(world.server().map_or(0, |seat| world.last_command(seat)));
        (self.restart, self.sampled) = (None, world.tick());
    }

    /// Takes the inputs and commands of a client's packet. `confirmed` is the newest tick that has
    /// run.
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
        // The decoder has checked that each is of one of this client's seats.
        for &(tick, order) in &packet.orders {
            self.seats[order.key.player.index()]
                .iter_mut()
                .for_each(|seat| seat.orders.offer(tick, order));
        }
        if packet.ticks > 0 && client.newest.is_none_or(|(known, _)| packet.newest > known) {
            client.newest =
                Some((packet.newest, moment(packet.newest) - moment(confirmed) - pacer.ahead()));
        }
    }

    /// Acts on what has arrived.
    #[inline]
    pub fn settle<A: Address>(
        &mut self,
        board: &Board<A>,
        links: &Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        if let Some(needed) = self.waits_for {
            self.start_if_ready(needed, board, links);
        }
        if self.quorum.is_some() { self.count_quorum(links, timeline, clock) } else { Ok(()) }
    }

    #[inline]
    pub fn next_input_tick(&self) -> Tick {
        self.sampled + 1
    }

    #[inline]
    pub fn put_inputs(
        &mut self,
        tick: Tick,
        inputs: &[SeatInput<G::Input>],
        keys: &mut CommandKeys<G>,
    ) {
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
        keys: &mut CommandKeys<G>,
    ) {
        if timeline.is_full() {
            return;
        }
        // A command that is more than a second late expires.
        let (tick, expiry_ticks) =
            (timeline.log().last() + 1, u32::from(timeline.start.tick_rate()));
        let mut late = Players::NONE;
        if let Some(seat) = timeline.start.server() {
            keys.take_for(seat, |order| self.own_orders.offer(tick, order));
        }
        timeline.confirm(|game, record| {
            record.clear_one_shots();
            record.players = Players::NONE;
            if let Some(Restart { config, abandons }) = self.restart.take() {
                (record.restart, record.abandons) = (Some(config), abandons);
            }
            self.own_orders.take_due(tick, expiry_ticks, false, &mut record.commands);
            for ((seat, held), player) in
                self.seats.iter_mut().zip(&mut record.inputs).zip((0..=u8::MAX).map(Player))
            {
                let Some(seat) = seat.as_mut().filter(|seat| {
                    !seat.awaits_data && seat.plays_from.is_some_and(|from| from <= tick)
                }) else {
                    *held = SeatInput::default();
                    continue;
                };
                let is_late;
                (*held, is_late) = seat.take(game, self.rules, tick);
                record.players.insert(player);
                record.player_data.extend(seat.take_data().map(|data| (player, data)));
                seat.orders.take_due(
                    tick,
                    expiry_ticks,
                    !self.own.contains(player),
                    &mut record.commands,
                );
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
        clock: &SessionClock,
        pacer: &Pacer,
    ) {
        let (tick, pause_ticks) = (timeline.settled(), (-pacer.ahead()).round_int().max(0) as u32);
        let waiting =
            if self.has_begun() { News::Clock { tick, pause_ticks } } else { News::Nothing };
        for (_, link) in links.iter_mut() {
            let Some(client) = link.client() else { continue };
            let late_inputs =
                link.connection.timing().are_stamps_due().then_some(client.late_inputs);
            // After a long silence the client could no longer place the tick.
            let newest = client.newest.filter(|(newest, _)| tick.since(*newest) < MAX_AHEAD_TICKS);
            let news =
                newest.map_or(waiting, |(tick, slack)| News::Slack { tick, slack, late_inputs });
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
        let holder =
            links.find(|link| link.client().is_some_and(|client| client.seats.contains(player)));
        holder.map(|id| self.dismiss(id, Farewell::Kicked, links, timeline)).is_some()
    }

    pub fn restart(&mut self, restart: Restart<G::Config>) {
        self.restart = Some(restart);
    }
}

/// Only for the view's run-ahead: the inputs that have come early, and the last ones for the rest.
impl<G: Game> Predictor<G> for Server<G> {
    fn predict(&self, game: &G, log: &RecordLog<G>, tick: Tick, record: &mut Record<G>) -> Players {
        record.clone_from(log.record(log.last()));
        record.clear_one_shots();
        for player in record.players {
            if let Some(seat) = &self.seats[player.index()] {
                seat.foresee(
                    game,
                    self.rules,
                    tick,
                    &mut record.inputs[player.index()],
                    &mut record.commands,
                );
            }
        }
        record.players.without(self.own)
    }
}
