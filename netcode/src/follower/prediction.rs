//! A client's own seats: their inputs and commands until the server has confirmed them.

use core::time::Duration;

use retick::math::Fx;
use retick::{Game, Order, Players, Record, SeatInput, Tick};

use super::lead::Lead;
use super::uplink::Uplink;
use crate::connection::Connection;
use crate::pacing::{Pacer, moment, tick_at};
use crate::play::{CommandKeys, Delay, InputRules, SessionClock};
use crate::timeline::Timeline;

/// Of the history, for the jitter in when ticks become final.
const SPARE_TICKS: u32 = 8;

pub(super) struct Prediction<G: Game> {
    pub uplink: Uplink<G>,
    seats: Players,
    rules: InputRules,
    window_ticks: u32,
    /// The first tick for which an input could be on time.
    plays_from: Tick,
    acknowledged: Tick,
    /// The first input whose slack counts.
    timed_from: Tick,
    lead: Lead,
    /// Whether it has rested on a pause, and has not learnt the server's clock since.
    pub is_stopped: bool,
    /// Whether it has just learnt that, so that a jump is no time lost.
    is_starting: bool,
}

impl<G: Game> Prediction<G> {
    /// `server` is the moment that the server reported, half of `round_trip` ago.
    pub fn new(
        (seats, rules, window_ticks): (Players, InputRules, u32),
        (server, round_trip): (Fx, Duration),
        head: Tick,
        clock: &SessionClock,
    ) -> Self {
        let mut lead = Lead::new(clock.ticks(), server, clock.in_ticks(round_trip));
        let plays_from =
            tick_at(lead.deadline(clock.ticks()) + lead.margin(Fx::ONE, 0)).max(head) + 1;
        Self {
            uplink: Uplink::new(seats.len()),
            seats,
            rules,
            window_ticks,
            plays_from,
            acknowledged: Tick(0),
            timed_from: Tick(0),
            lead,
            is_stopped: false,
            is_starting: false,
        }
    }

    /// Goes on after a pause, from the server's moment as in [`new`](Self::new).
    pub fn start_again(&mut self, (server, round_trip): (Fx, Duration), clock: &SessionClock) {
        self.lead = Lead::new(clock.ticks(), server, clock.in_ticks(round_trip));
        // The slack of an input from before the pause says nothing of the clock.
        (self.timed_from, self.is_stopped, self.is_starting) =
            (self.uplink.newest + 1, false, true);
    }

    pub fn acknowledge(&mut self, tick: Tick, slack: Fx) {
        if tick > self.acknowledged && tick <= self.uplink.newest {
            self.acknowledged = tick;
            if tick >= self.timed_from {
                self.lead.sample(tick, slack);
            }
        }
    }

    /// Drops the commands that a confirmed record or the settled world has.
    pub fn forget_confirmed(&mut self, timeline: &Timeline<G>) {
        let (log, settled) = (timeline.log(), timeline.settled());
        self.uplink.orders.retain(|(_, Order { key, .. })| {
            let mut waiting =
                (settled.0 + 1..=log.last().0).flat_map(|tick| &log.record(Tick(tick)).commands);
            key.number > timeline.world(settled).last_command(key.player)
                && waiting.all(|ran| ran.key != *key)
        });
    }

    /// Drops what the server no longer needs, and steers toward the lead.
    pub fn steer<A>(
        &mut self,
        server: &Connection<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        pacer: &mut Pacer,
        delay: &mut Delay,
    ) {
        let (confirmed, timing) = (timeline.log().last(), server.timing());
        self.uplink.first = self.uplink.first.max(self.acknowledged.max(confirmed) + 1);
        let trip = clock.in_ticks(timing.round_trip());
        let margin = self.lead.margin(clock.elapsed_ticks(), timing.loss_out_percent());
        // A frame that is late holds the window back as an input that is late does the server.
        let longest_lead = trip + margin + clock.in_ticks(2 * timing.jitter());
        // Ticks that wait for the host to make them final take room in the history too.
        let room_ticks =
            timeline.last_in_reach().since(timeline.settled()).saturating_sub(SPARE_TICKS);
        delay.fit(trip, longest_lead - moment(Tick(self.window_ticks.min(room_ticks))));
        self.lead.keep_ahead_of(clock.ticks(), confirmed, trip);
        let behind = self.lead.deadline(clock.ticks()) + margin
            - moment(timeline.head() + delay.ticks())
            - pacer.ahead();
        let behind =
            pacer.within(behind, (timeline.settled() + self.window_ticks).since(timeline.head()));
        let is_starting =
            core::mem::take(&mut self.is_starting) || self.uplink.newest < self.plays_from;
        if is_starting { pacer.shift(behind) } else { pacer.steer(behind) }
    }

    pub fn next_input_tick(&self, head: Tick) -> Tick {
        (self.uplink.newest.max(head) + 1).max(self.plays_from)
    }

    /// `due_at` is the clock at which the tick fell due: the wait for an update is part of an
    /// input's trip.
    pub fn put_inputs(
        &mut self,
        tick: Tick,
        inputs: &[SeatInput<G::Input>],
        keys: &mut CommandKeys<G>,
        due_at: Fx,
    ) {
        // A packet holds consecutive ticks, so those before a gap are given up.
        if tick > self.uplink.newest + 1 {
            self.uplink.first = tick;
        }
        self.uplink.newest = tick;
        self.lead.note_sent(tick, due_at);
        for ((player, ring), &input) in self.seats.iter().zip(&mut self.uplink.inputs).zip(inputs) {
            ring.set(tick, input);
            keys.take_for(player, |order| self.uplink.orders.push_back((tick, order)));
        }
    }

    /// Turns the record of `confirmed` into a guess for `tick`, and returns whose inputs are
    /// guessed.
    pub fn amend(&self, game: &G, confirmed: Tick, tick: Tick, record: &mut Record<G>) -> Players {
        let mut others = record.players;
        for player in others {
            record.inputs[player.index()] =
                self.rules.guessed(game, &record.inputs[player.index()], tick.since(confirmed));
        }
        for (player, ring) in self.seats.iter().zip(&self.uplink.inputs) {
            if let Some(&input) = ring.get(tick) {
                record.inputs[player.index()] = input;
                record.players.insert(player);
                others.remove(player);
            }
        }
        // An overdue command runs on the server's next tick at the earliest.
        let is_due = |meant: Tick| meant.max(confirmed + 1) == tick;
        record.clear_one_shots();
        record.commands.extend(
            self.uplink.orders.iter().filter(|(meant, _)| is_due(*meant)).map(|(_, order)| *order),
        );
        others
    }
}
