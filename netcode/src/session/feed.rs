//! Frames from a host to those who follow it: clients, spectators and peers that are joining.
//!
//! A frame is never resent. Each names a baseline that the follower has acknowledged, and carries the
//! records since, so the next one makes up for any loss.

use retick::engine::DeltaCodec;
use retick::{Game, Tick};

use super::base::{Base, PacketKind, PerLink};
use super::messages::Message;
use super::recovery::{Health, Signs};
use crate::timeline::Timeline;
use crate::transport::Address;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::endpoint::LinkId;
use crate::wire::link::{DEFAULT_PACE_BYTES, MAX_PACKET_BYTES, PACKET_BUDGET_BYTES};
use crate::wire::records::write_record;

/// The low bits by which a baseline is named.
pub(super) const BASELINE_BITS: u32 = 16;
/// An acknowledgement is on time within a round trip and this.
const ACK_SLACK_TICKS: u32 = 8;
/// However small its frames were, a struggling link may be sent this much a tick.
const LEAST_RATE_BYTES: i64 = 600;
/// Past this loss, full frames are paced down to what the link carried in health.
const HEAVY_LOSS_PERCENT: u8 = 20;

#[derive(Clone, Copy)]
enum Phase {
    /// The follower has asked for nothing yet.
    Waiting,
    /// The full frame of this tick is on its way.
    FullFrame(Tick),
    Deltas(Health),
}

pub(super) struct Feed {
    pub is_spectator: bool,
    /// Whether a joining peer asks for its seats.
    pub wants_seats: bool,
    sends_state: bool,
    is_wanted: bool,
    baseline: Option<Tick>,
    phase: Phase,
    recovering: bool,
    /// The mean size of a frame while acknowledgements were on time.
    healthy_bytes: i64,
    /// While they are late, frames are skipped to keep this from going below zero.
    credit_bytes: i64,
}

impl Feed {
    /// For a spectator that takes records alone, the tick at which to repair it.
    pub fn repair_tick(&self) -> Option<Tick> {
        self.acknowledged().filter(|_| self.is_spectator && !self.sends_state)
    }

    /// The newest tick that the follower has, once it is on deltas.
    pub fn acknowledged(&self) -> Option<Tick> {
        self.baseline.filter(|_| matches!(self.phase, Phase::Deltas(_)))
    }

    /// Whether the follower has a world, and has not acknowledged `tick` yet.
    pub fn lacks(&self, tick: Tick) -> bool {
        self.baseline.is_some_and(|baseline| baseline < tick)
    }
}

/// The bodies of frames, each encoded once however many followers need it.
#[derive(Default)]
struct Bodies {
    /// By tick, wrapping; each with the chain of hashes at that tick, which tells if it is still that record.
    records: Vec<(u64, Vec<u8>)>,
    /// Deltas to the world with the chain `deltas_for`, by baseline. Those past `delta_count` are spare.
    deltas: Vec<(Tick, Vec<u8>)>,
    delta_count: usize,
    deltas_for: u64,
    codec: DeltaCodec,
}

impl Bodies {
    #[inline]
    fn record<G: Game>(&mut self, timeline: &Timeline<G>, tick: Tick) -> &[u8] {
        let log = timeline.log();
        self.records.resize(log.capacity() as usize, (0, Vec::new()));
        let (chain, bytes) = &mut self.records[(tick.0 & (log.capacity() - 1)) as usize];
        if core::mem::replace(chain, log.hashes(tick).chain) != *chain {
            bytes.clear();
            bytes.reserve(64);
            write_record(bytes, log.record(tick), log.record(tick.back(1)));
        }
        bytes
    }

    fn delta<G: Game>(&mut self, timeline: &Timeline<G>, baseline: Tick, tick: Tick) -> &[u8] {
        if core::mem::replace(&mut self.deltas_for, timeline.log().hashes(tick).chain) != self.deltas_for {
            self.delta_count = 0;
        }
        let known = self.deltas[..self.delta_count].iter().position(|(from, _)| *from == baseline);
        let index = known.unwrap_or_else(|| {
            self.delta_count += 1;
            self.deltas.resize(self.deltas.len().max(self.delta_count), Default::default());
            let (from, bytes) = &mut self.deltas[self.delta_count - 1];
            *from = baseline;
            bytes.clear();
            self.codec.encode(timeline.world(tick), timeline.world(baseline), bytes);
            self.delta_count - 1
        });
        &self.deltas[index].1
    }
}

#[derive(Default)]
pub(super) struct Feeds {
    pub followers: PerLink<Feed>,
    bodies: Bodies,
}

impl Feeds {
    pub fn add(&mut self, link: LinkId, is_spectator: bool, sends_state: bool) {
        let feed = Feed {
            is_spectator,
            wants_seats: false,
            sends_state,
            is_wanted: false,
            baseline: None,
            phase: Phase::Waiting,
            recovering: false,
            healthy_bytes: 0,
            credit_bytes: 0,
        };
        self.followers.insert(link, feed);
    }

    /// Reads the part of a follower's packet that asks for frames and acknowledges them.
    #[inline]
    pub fn read_request(
        &mut self,
        link: LinkId,
        verified: Tick,
        is_newest: bool,
        bits: &mut BitReader,
    ) -> Option<()> {
        let (is_wanted, wants_seats) = (bits.flag()?, bits.flag()?);
        let baseline = bits.optional(|bits| bits.tick_near(verified, BASELINE_BITS))?;
        let Some(feed) = self.followers.get_mut(link) else { return Some(()) };
        if is_newest {
            (feed.is_wanted, feed.wants_seats) = (is_wanted, wants_seats);
        }
        feed.baseline = feed.baseline.max(baseline.filter(|&baseline| baseline <= verified));
        Some(())
    }

    /// Starts a full frame of `newest` to a follower, unless a message to it is still under way.
    pub fn send_full_frame<G: Game, A: Address>(
        &mut self,
        base: &mut Base<G, A>,
        link: LinkId,
        newest: Tick,
        is_repair: bool,
    ) -> bool {
        if let Some(feed) = self.followers.get_mut(link).filter(|_| base.net.link(link).is_idle())
            && let Some(message) = Message::full_frame(&base.timeline, newest, is_repair)
        {
            base.net.link_mut(link).send_message(message);
            base.stats.full_frames += 1;
            feed.phase = Phase::FullFrame(newest);
            return true;
        }
        false
    }

    /// Sends one follower its frame for the ticks up to `newest`. `report` writes what the host has to
    /// say about the follower's inputs.
    pub fn send<G: Game, A: Address>(
        &mut self,
        base: &mut Base<G, A>,
        link: LinkId,
        newest: Option<Tick>,
        report: impl FnOnce(&mut BitWriter, bool),
    ) {
        let round_trip_ticks = base.longest_round_trip_ticks([link].into_iter());
        let baseline = newest.and_then(|newest| self.choose_baseline(base, link, newest, round_trip_ticks));
        let newest = newest.unwrap_or_default();
        let (Some(feed), timeline, bodies) = (self.followers.get_mut(link), &base.timeline, &mut self.bodies)
        else {
            return;
        };
        let is_late =
            baseline.is_some_and(|baseline| newest.since(baseline) > round_trip_ticks + ACK_SLACK_TICKS);
        feed.credit_bytes =
            (feed.credit_bytes + feed.healthy_bytes.max(LEAST_RATE_BYTES)).min(LEAST_RATE_BYTES);
        let baseline = baseline.filter(|&baseline| baseline < newest && (!is_late || feed.credit_bytes > 0));
        let span = baseline.and_then(|baseline| {
            let needed = baseline + round_trip_ticks + ACK_SLACK_TICKS;
            Some((baseline, bodies.last_that_fits(timeline, feed.sends_state, [baseline, needed, newest])?))
        });
        let stop_at = base.options.stop_at;
        let bytes = base.net.send_packet(base.now, link, |mut bits, with_report| {
            PacketKind::Frame.write(&mut bits);
            report(&mut bits, with_report);
            bits.flag(feed.recovering);
            bodies.write(bits, timeline, feed.sends_state, span, stop_at);
        }) as i64;
        if span.is_some() {
            feed.credit_bytes -= if is_late { bytes } else { 0 };
            let share = if feed.healthy_bytes == 0 {
                1
            } else if is_late {
                i64::MAX
            } else {
                16
            };
            feed.healthy_bytes += (bytes - feed.healthy_bytes) / share;
        }
    }

    /// Moves a feed through its phases, and returns its baseline if it is on deltas.
    fn choose_baseline<G: Game, A: Address>(
        &mut self,
        base: &mut Base<G, A>,
        link: LinkId,
        newest: Tick,
        round_trip_ticks: u32,
    ) -> Option<Tick> {
        let feed = self.followers.get_mut(link).filter(|feed| feed.is_wanted)?;
        if let Phase::FullFrame(tick) = feed.phase {
            let lossy = feed.recovering && base.net.link(link).timing.loss_out_percent > HEAVY_LOSS_PERCENT;
            let healthy =
                feed.healthy_bytes.max(LEAST_RATE_BYTES) as usize * usize::from(base.options.tick_rate) / 60;
            base.net.link_mut(link).pace_bytes =
                if lossy { healthy.max(1) } else { healthy.max(DEFAULT_PACE_BYTES) };
            feed.baseline = feed.baseline.max(base.net.link(link).is_idle().then_some(tick));
        }
        let oldest =
            if feed.sends_state { base.timeline.oldest() } else { Tick(0) }.max(base.timeline.log().first());
        // A spectator that takes records alone loses nothing by waiting for as long as they are kept.
        let window_ticks = if feed.is_spectator && !feed.sends_state {
            u32::MAX
        } else {
            u32::from(base.options.tick_rate).max(60)
        };
        let signs = feed.baseline.filter(|&held| held >= oldest).map(|baseline| Signs {
            newest,
            baseline,
            round_trip_ticks,
            window_ticks,
        });
        let health = match feed.phase {
            Phase::FullFrame(_) if !base.net.link(link).is_idle() => return None,
            Phase::Waiting | Phase::FullFrame(_) => {
                signs.map(|signs| Health::after_full_frame(&signs, feed.recovering))
            }
            Phase::Deltas(health) => signs.and_then(|signs| health.check(&signs)),
        };
        let recovering = match health {
            Some(health) => matches!(health, Health::OnTrial { .. }),
            None => feed.recovering || matches!(feed.phase, Phase::Deltas(_)),
        };
        base.stats.recovery_entries += u64::from(recovering && !feed.recovering);
        feed.recovering = recovering;
        base.contacts.get_mut(link)?.recovering = recovering;
        let Some(health) = health else {
            self.send_full_frame(base, link, newest, false);
            return None;
        };
        feed.phase = Phase::Deltas(health);
        feed.baseline
    }
}

impl Bodies {
    /// The last tick of a frame from `baseline`. Records alone can stop short, but a delta is all or nothing.
    /// A follower whose frames stopped before `needed` would fall further behind with each round trip.
    #[inline]
    fn last_that_fits<G: Game>(
        &mut self,
        timeline: &Timeline<G>,
        with_state: bool,
        [baseline, needed, newest]: [Tick; 3],
    ) -> Option<Tick> {
        let (mut last, mut bytes) = (baseline, 0);
        let budget = |last| if last < needed { MAX_PACKET_BYTES / 2 } else { PACKET_BUDGET_BYTES };
        while last < newest && (with_state || bytes < budget(last)) {
            last += 1;
            bytes += self.record(timeline, last).len();
        }
        bytes += if with_state { self.delta(timeline, baseline, last).len() } else { 0 };
        (bytes + 64 <= MAX_PACKET_BYTES).then_some(last)
    }

    #[inline]
    fn write<G: Game>(
        &mut self,
        mut bits: BitWriter,
        timeline: &Timeline<G>,
        with_state: bool,
        span: Option<(Tick, Tick)>,
        stop_at: Tick,
    ) {
        bits.flag(span.is_some());
        let Some((baseline, last)) = span else {
            bits.finish();
            return;
        };
        let hashes = timeline.log().hashes(last);
        bits.bits(baseline.0, BASELINE_BITS);
        bits.number(last.since(baseline) - 1);
        // The chain covers every tick before it, so it need not be in every frame.
        if bits.flag(with_state || last.0.is_multiple_of(4) || last == stop_at) {
            bits.bits(if with_state { hashes.world } else { hashes.chain } as u32, 32);
        }
        let out = bits.finish();
        (baseline.0 + 1..=last.0).for_each(|tick| out.extend_from_slice(self.record(timeline, Tick(tick))));
        if with_state {
            out.extend_from_slice(self.delta(timeline, baseline, last));
        }
    }
}
