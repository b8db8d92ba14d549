//! The sessions that take their records from a host: a client, which predicts, and a spectator, which waits.

mod lead;
mod prediction;

use retick::math::Fx;
use retick::{Game, Misuse, Players, Record, SeatInput, Tick, fx};

use super::base::{Base, PacketKind, Status};
use super::report::InputReport;
use super::role::{Envelope, Parts, Role};
use super::upstream::{FullFrame, Upstream};
use crate::event::{EndReason, Event, Node};
use crate::pacing::{Supply, moment};
use crate::timeline::{Log, Predictor};
use crate::transport::Address;
use crate::view::Showing;
use crate::wire::bits::BitReader;
use crate::wire::endpoint::LinkId;
use crate::wire::handshake::Identity;
use crate::wire::link::Farewell;
use crate::wire::terms::Intent;
use prediction::Prediction;

pub(super) struct Follower<G: Game, A> {
    host: A,
    link: Option<LinkId>,
    upstream: Upstream<G>,
    /// A client's seats, once the server has said where its clock is.
    prediction: Option<Prediction<G>>,
    /// `None` for a client.
    spectator_delay_ticks: Option<u32>,
    supply: Supply,
    /// The host is gone. The session ends once the records that it holds have been played.
    parted: Option<EndReason>,
}

impl<G: Game, A: Address> Follower<G, A> {
    pub fn new(host: A, seats: u8, spectator_delay_ticks: Option<u32>) -> Self {
        let (upstream, supply) = (Upstream::new(seats), Supply::default());
        Self { host, link: None, upstream, prediction: None, spectator_delay_ticks, supply, parted: None }
    }

    /// The delay of a spectator that plays its records at its own pace.
    fn paced_delay_ticks(&self) -> Option<u32> {
        self.spectator_delay_ticks.filter(|_| !self.upstream.takes_state)
    }

    /// Keeps a spectator the delay behind what its host supplies evenly. It catches up at up to twice
    /// the speed, and it never stops to wait, so it plays to the end when the supply does.
    fn pace_spectator(&mut self, base: &mut Base<G, A>, delay_ticks: u32) {
        let target = self.supply.trusted(base.clock, base.timeline.log().last()) - moment(Tick(delay_ticks));
        let behind = target - moment(base.timeline.head()) - base.pacer.ahead();
        base.pacer.set_pace((behind / 24).clamp(fx!(-0.05), Fx::ONE));
    }
}

impl<G: Game, A> Predictor<G> for Follower<G, A> {
    fn predict(&self, game: &G, log: &Log<G>, tick: Tick, record: &mut Record<G>) -> Players {
        record.clone_from(log.record(log.last()));
        self.prediction.as_ref().map_or(record.players, |own| own.amend(game, log.last(), tick, record))
    }
}

impl<G: Game, A: Address> Role<G, A> for Follower<G, A> {
    fn connected(
        &mut self,
        Parts { base, .. }: &mut Parts<G, A>,
        link: LinkId,
        theirs: Identity,
        _: Intent,
    ) -> Option<Node> {
        let Intent::Host { granted, sends_state } = theirs.intent else { return None };
        (self.link, self.upstream.takes_state) = (Some(link), sends_state);
        if self.spectator_delay_ticks.is_some() {
            base.showing = if sends_state { Showing::Past } else { Showing::Head };
            return Some(Node::Host);
        }
        base.local = granted.intersection(Players::first(base.timeline.start.seats()));
        base.timeline.runner.policies_mut().set_local(base.local);
        Some(Node::Server)
    }

    fn receive(
        &mut self,
        Parts { base, disputes, .. }: &mut Parts<G, A>,
        envelope: Envelope,
        mut bits: BitReader,
    ) -> Option<()> {
        (envelope.kind == PacketKind::Frame).then_some(())?;
        let report = InputReport::read(&mut bits, base.timeline.head().max(base.timeline.log().last()))?;
        self.upstream.read_frame(base, disputes, (envelope.link, envelope.is_newest), bits)?;
        match (&mut self.prediction, report) {
            (Some(own), InputReport::Slack { tick, slack, late_inputs }) => {
                own.acknowledge(tick, slack);
                base.stats.late_inputs = base.stats.late_inputs.max(late_inputs.unwrap_or(0).into());
            }
            (None, InputReport::Clock { tick, pause_ticks })
                if self.upstream.is_synced() && !base.local.is_empty() =>
            {
                self.prediction =
                    Some(Prediction::new(base, envelope.link, moment(tick) - moment(Tick(pause_ticks))));
                base.start_playing(false);
            }
            _ => {}
        }
        Some(())
    }

    fn follows(&self, link: LinkId) -> bool {
        self.link == Some(link)
    }

    fn take_full_frame(&mut self, base: &mut Base<G, A>, frame: &FullFrame<G>) -> Result<(), Misuse> {
        let verified = Some(base.timeline.verified()).filter(|_| self.upstream.is_synced());
        self.upstream.take_full_frame(base, frame)?;
        if let Some(delay_ticks) =
            self.spectator_delay_ticks.filter(|_| verified != Some(base.timeline.verified()))
        {
            base.pacer.hold();
            base.pacer.shift(-moment(Tick(delay_ticks + 2)));
            self.supply = Supply::default();
            if core::mem::replace(&mut base.status, Status::Watching) == Status::Connecting {
                base.tell(Event::Started);
            }
        }
        Ok(())
    }

    fn closed(&mut self, _: &mut Base<G, A>, _: LinkId, farewell: Option<Farewell>) {
        self.link = None;
        self.parted = Some(match farewell {
            Some(Farewell::Left) => EndReason::HostLeft,
            Some(Farewell::Kicked) => EndReason::Kicked,
            Some(Farewell::Dropped { .. }) => EndReason::Dropped,
            None => EndReason::TimedOut,
        });
    }

    fn settle(&mut self, Parts { base, .. }: &mut Parts<G, A>) -> Tick {
        if let Some(reason) = &self.parted {
            if base.timeline.verified() >= base.timeline.log().last().min(base.options.stop_at) {
                // Its own spectators may still lack the last ticks, but a new command would never get a tick.
                if base.keys.has_unsent() { base.end(reason.clone()) } else { base.leave(reason.clone()) }
            }
        } else if self.link.is_none() {
            base.net.dial(base.now, &self.host, None);
            if base.now >= base.options.connect_timeout {
                base.end(base.net.rumoured_refusal().map_or(EndReason::TimedOut, EndReason::Refused));
            }
        }
        self.prediction.iter_mut().for_each(|own| own.forget_confirmed(base));
        if self.paced_delay_ticks().is_some() { base.timeline.head() } else { Tick(u32::MAX) }
    }

    fn pace(&mut self, Parts { base, .. }: &mut Parts<G, A>) -> bool {
        if let Some((own, link)) = self.prediction.as_mut().zip(self.link) {
            own.steer(base, link);
            return true;
        }
        let delay_ticks = self.paced_delay_ticks().filter(|_| self.upstream.is_synced());
        delay_ticks.map(|delay_ticks| self.pace_spectator(base, delay_ticks)).is_some()
    }

    fn next_input_tick(&self, base: &Base<G, A>) -> Option<Tick> {
        self.prediction.as_ref().map(|own| own.next_input_tick(base.timeline.head()))
    }

    fn put_inputs(&mut self, base: &mut Base<G, A>, tick: Tick, inputs: &[SeatInput<G::Input>]) {
        self.prediction.iter_mut().for_each(|own| own.put_inputs(base, tick, inputs));
    }

    fn send(&mut self, Parts { base, disputes, .. }: &mut Parts<G, A>) {
        let Some(link) = self.link else { return };
        self.upstream.note_applied(base, disputes, link);
        base.net.send_packet(base.now, link, |mut bits, _| {
            self.upstream.write_request(&mut bits, true, false);
            match &self.prediction {
                Some(own) => own.uplink.write(&mut bits),
                None => _ = bits.flag(false),
            }
            bits.finish();
        });
    }

    fn has_delivered_all(&self, _: &Parts<G, A>) -> bool {
        self.link.is_none() || self.prediction.as_ref().is_none_or(|own| own.uplink.orders.is_empty())
    }

    fn feedable(&self, base: &Base<G, A>) -> Option<Tick> {
        self.upstream.is_synced().then(|| base.timeline.verified())
    }

    fn sends_state(&self) -> bool {
        self.upstream.takes_state
    }
}
