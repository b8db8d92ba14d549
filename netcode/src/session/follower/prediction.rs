//! A client's own seats: their inputs and commands until the server has confirmed them.

use retick::math::Fx;
use retick::{Game, Order, Players, Record, SeatInput, Tick};

use super::lead::Lead;
use crate::pacing::{moment, tick_at};
use crate::session::base::Base;
use crate::session::inputs::guessed;
use crate::session::options::InputDelay;
use crate::session::uplink::Uplink;
use crate::transport::Address;
use crate::wire::endpoint::LinkId;

pub(super) struct Prediction<G: Game> {
    pub uplink: Uplink<G>,
    seats: Players,
    /// The first tick for which an input could be on time.
    plays_from: Tick,
    acknowledged: Tick,
    lead: Lead,
}

impl<G: Game> Prediction<G> {
    /// `server` is the moment that the server reported.
    pub fn new<A: Address>(base: &mut Base<G, A>, link: LinkId, server: Fx) -> Self {
        let mut lead = Lead::new(base.clock, server, base.round_trip_ticks(link));
        let plays_from = (tick_at(lead.target(base.clock, Fx::ONE, 0)) + 1).max(base.timeline.head() + 1);
        base.pacer.hold();
        Self {
            uplink: Uplink::new(base.local.len()),
            seats: base.local,
            plays_from,
            acknowledged: Tick(0),
            lead,
        }
    }

    pub fn acknowledge(&mut self, tick: Tick, slack: Fx) {
        if tick > self.acknowledged && tick <= self.uplink.newest {
            self.acknowledged = tick;
            self.lead.sample(tick, slack);
        }
    }

    /// Drops the commands that a confirmed record or the verified world has.
    pub fn forget_confirmed<A: Address>(&mut self, base: &Base<G, A>) {
        let (log, verified) = (base.timeline.log(), base.timeline.verified());
        self.uplink.orders.retain(|(_, Order { key, .. })| {
            let mut waiting =
                (verified.0 + 1..=log.last().0).flat_map(|tick| &log.record(Tick(tick)).commands);
            key.number > base.timeline.world(verified).last_command(key.player)
                && waiting.all(|ran| ran.key != *key)
        });
    }

    /// Drops what the server no longer needs, and steers toward the lead.
    pub fn steer<A: Address>(&mut self, base: &mut Base<G, A>, link: LinkId) {
        let confirmed = base.timeline.log().last();
        self.uplink.first = self.uplink.first.max(self.acknowledged.max(confirmed) + 1);
        limit_delay(base, link);
        self.lead.keep_ahead_of(base.clock, confirmed, base.round_trip_ticks(link));
        let target =
            self.lead.target(base.clock, base.elapsed_ticks, base.net.link(link).timing.loss_out_percent);
        let behind = target - moment(base.timeline.head() + base.delay_ticks) - base.pacer.ahead();
        if self.uplink.newest < self.plays_from { base.pacer.shift(behind) } else { base.pacer.steer(behind) }
    }

    pub fn next_input_tick(&self, head: Tick) -> Tick {
        (self.uplink.newest.max(head) + 1).max(self.plays_from)
    }

    pub fn put_inputs<A: Address>(
        &mut self,
        base: &mut Base<G, A>,
        tick: Tick,
        inputs: &[SeatInput<G::Input>],
    ) {
        if tick > self.uplink.newest + 1 {
            self.uplink.first = tick;
        }
        self.uplink.newest = tick;
        // The wait for an update is part of the input's trip, so it counts from when the tick fell due.
        self.lead.note_sent(tick, base.clock - (base.pacer.ahead() - Fx::ONE).clamp(Fx::ZERO, Fx::ONE));
        for ((player, ring), &input) in self.seats.iter().zip(&mut self.uplink.inputs).zip(inputs) {
            ring.set(tick, input);
            base.keys.take_for(player, |order| self.uplink.orders.push_back((tick, order)));
        }
    }

    /// Turns the record of `confirmed` into a guess for `tick`, and returns whose inputs are guessed.
    pub fn amend(&self, game: &G, confirmed: Tick, tick: Tick, record: &mut Record<G>) -> Players {
        let mut others = record.players;
        for player in others {
            record.inputs[player.index()] =
                guessed(game, &record.inputs[player.index()], tick.since(confirmed));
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
        record.commands.clear();
        record
            .commands
            .extend(self.uplink.orders.iter().filter(|(meant, _)| is_due(*meant)).map(|(_, order)| *order));
        record.restart = None;
        others
    }
}

/// A delay past the round trip would put the head behind the ticks already verified, and then no input
/// would ever fall due. It holds within a tick of the trip, so that jitter does not keep changing it.
fn limit_delay<G: Game, A: Address>(base: &mut Base<G, A>, link: LinkId) {
    if let InputDelay::Fixed(wanted) = base.options.input_delay {
        let trip_ticks = tick_at(base.round_trip_ticks(link)).0;
        base.delay_ticks = base.delay_ticks.clamp(trip_ticks, trip_ticks + 1).min(wanted);
    }
}
