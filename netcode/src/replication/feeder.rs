//! Making and sending the frames of all of a node's followers.

use core::time::Duration;

use retick::engine::DeltaCodec;
use retick::{Game, Players, Tick};

use super::archive::Archive;
use super::feed::{Feed, FeedPhase};
use super::projection::Projection;
use crate::connection::{ChunkPace, Connection};
use crate::limits::MAX_WORLD_BYTES_ON_WIRE;
use crate::play::SessionClock;
use crate::protocol::frame::{Frame, FrameSpan, News, SentFrame};
use crate::protocol::glimpse::StreamPiece;
use crate::protocol::message::{FullFrame, ReliableMessage};
use crate::protocol::packet::{MAX_PACKET_BYTES, PACKET_BUDGET_BYTES};
use crate::timeline::Timeline;

/// An acknowledgement is on time within a round trip and this.
const ACK_SLACK_TICKS: u32 = 8;
/// Past this loss, full frames are paced down to what the link carried in health.
const HEAVY_LOSS_PERCENT: u8 = 20;
/// More than all of a frame but its records and its delta.
const FRAME_OVERHEAD_BYTES: usize = 64;
/// The chain covers every tick before it, so it need not be in every frame.
const TICKS_PER_HASH: u32 = 4;

/// Deltas to one world, each encoded once however many followers have its baseline.
#[derive(Default)]
struct Deltas {
    /// The chain of hashes at that world.
    chain: u64,
    /// By baseline. Those past `count` are spare.
    made: Vec<(Tick, Vec<u8>)>,
    count: usize,
    codec: DeltaCodec,
}

impl Deltas {
    fn between<G: Game>(&mut self, timeline: &Timeline<G>, baseline: Tick, tick: Tick) -> &[u8] {
        // The chain, unlike the tick, also changes with a repair.
        if core::mem::replace(&mut self.chain, timeline.log().hashes(tick).chain) != self.chain {
            self.count = 0;
        }
        let known = self.made[..self.count].iter().position(|(from, _)| *from == baseline);
        let index = known.unwrap_or_else(|| {
            self.count += 1;
            self.made.resize(self.made.len().max(self.count), Default::default());
            let (from, bytes) = &mut self.made[self.count - 1];
            *from = baseline;
            bytes.clear();
            self.codec.encode(timeline.world(tick), timeline.world(baseline), bytes);
            self.count - 1
        });
        &self.made[index].1
    }
}

pub(crate) struct Feeder {
    archive: Archive,
    deltas: Deltas,
    /// With it, no record and no world is ever sent whole.
    projection: Option<Box<Projection>>,
    /// The last tick of the match, whose hash must not be left out.
    stop_at: Tick,
    /// Whether clients get ticks before they are final.
    is_provisional: bool,
    full_frames: u64,
    recovery_entries: u64,
}

impl Feeder {
    pub fn new(stop_at: Tick, projection: Option<Box<Projection>>) -> Self {
        let (archive, deltas) = Default::default();
        Self {
            archive,
            deltas,
            projection,
            stop_at,
            is_provisional: false,
            full_frames: 0,
            recovery_entries: 0,
        }
    }

    /// This node is a host that may be succeeded. Its clients get each tick as it is run, and are
    /// told when it is final.
    pub fn become_provisional(&mut self) {
        self.is_provisional = true;
    }

    /// The newest tick that any follower may have.
    #[inline]
    pub fn newest<G: Game>(&self, timeline: &Timeline<G>) -> Tick {
        if self.is_provisional { timeline.settled() } else { timeline.verified() }
    }

    pub fn full_frames(&self) -> u64 {
        self.full_frames
    }

    pub fn recovery_entries(&self) -> u64 {
        self.recovery_entries
    }

    pub fn projection_mut(&mut self) -> Option<&mut Projection> {
        self.projection.as_deref_mut()
    }

    /// Call it straight after each tick, with every follower and the seats that it plays.
    #[inline]
    pub fn follow_tick<'a, G: Game>(
        &mut self,
        timeline: &Timeline<G>,
        followers: impl Iterator<Item = (&'a mut Feed, Players)>,
    ) {
        if let Some(projection) = &mut self.projection {
            projection.follow_tick(timeline, self.stop_at, followers);
        }
    }

    /// Call it before a tick's frames are sent, with the same.
    #[inline]
    pub fn prepare<'a, G: Game>(
        &mut self,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        followers: impl Iterator<Item = (&'a mut Feed, Players)>,
    ) {
        if let Some(projection) = &mut self.projection {
            for follower in followers {
                self.full_frames += u64::from(projection.open_if_due(
                    timeline,
                    follower,
                    clock.now(),
                    self.stop_at,
                ));
            }
        } else if let Some(needed) =
            followers.filter_map(|(feed, _)| feed.needs_records_after()).min()
        {
            self.archive.update(timeline, [needed, self.newest(timeline)]);
        }
    }

    /// Sends one follower its frame. `newest` is the last tick that it may have.
    pub fn send<G: Game, A>(
        &mut self,
        (feed, connection): (&mut Feed, &mut Connection<A>),
        timeline: &Timeline<G>,
        clock: &SessionClock,
        newest: Option<Tick>,
        news: News,
    ) {
        debug_assert!(newest <= Some(self.newest(timeline)));
        // A server that hides anything must never reach the records and deltas below.
        if self.projection.is_some() {
            return send_glimpses((feed, connection), clock, newest, news);
        }
        let round_trip_ticks = clock.in_whole_ticks(connection.timing().round_trip());
        let ticks = newest.filter(|_| feed.is_wanted).and_then(|newest| {
            let baseline = self.advance((feed, connection), timeline, clock, newest)?;
            let patience_ticks = round_trip_ticks + ACK_SLACK_TICKS;
            let reach = feed.reach(baseline, patience_ticks);
            Some([baseline, baseline + patience_ticks, newest.min(reach)])
        });
        let is_late = ticks.is_some_and(|[_, on_time, newest]| newest > on_time);
        let may_send = feed.earn_credit() || !is_late;
        let final_tick = self.is_provisional.then(|| timeline.verified());
        let span = ticks
            .filter(|_| may_send)
            .and_then(|ticks| self.span(timeline, feed.sends_state, ticks));
        let frame =
            Frame { news, is_recovering: feed.is_recovering(), final_tick, span, piece: None };
        let bytes = connection.send_packet(clock.now(), &frame);
        if frame.span.is_some() {
            feed.count_frame(bytes, is_late);
        }
    }

    /// Moves a feed through its phases, and returns its baseline if it is on deltas.
    #[inline]
    fn advance<G: Game, A>(
        &mut self,
        (feed, connection): (&mut Feed, &mut Connection<A>),
        timeline: &Timeline<G>,
        clock: &SessionClock,
        newest: Tick,
    ) -> Option<Tick> {
        match feed.phase {
            FeedPhase::Held(..) | FeedPhase::TooLarge => return None,
            FeedPhase::Sending(_) if !connection.is_idle() => {
                connection.set_pace(pace(feed, connection, clock));
                return None;
            }
            _ => {}
        }
        let oldest =
            self.archive.first().max(if feed.sends_state { timeline.oldest() } else { Tick(0) });
        let (was_recovering, trip) = (feed.is_recovering(), connection.timing().round_trip());
        let baseline =
            feed.choose_baseline([oldest, newest], clock.in_whole_ticks(trip), clock.tick_rate());
        self.recovery_entries += u64::from(feed.is_recovering() && !was_recovering);
        if baseline.is_none() {
            feed.phase = self.hold_full_frame(timeline, newest.min(timeline.verified()), false);
        }
        baseline
    }

    /// Makes the repair that a link has asked for, and sends any full frame that it may now have.
    #[cold]
    pub fn send_full_frame<G: Game, A>(
        &mut self,
        (feed, connection): (&mut Feed, &mut Connection<A>),
        timeline: &Timeline<G>,
        clock: &SessionClock,
        newest: Tick,
    ) {
        // A full frame is the whole world, hidden parts and all.
        if !connection.is_idle() || self.projection.is_some() {
            return;
        }
        if let Some(tick) = feed.take_due_repair(clock.now(), newest) {
            let tick = if self.can_go_on_from(timeline, tick) { tick } else { newest };
            feed.phase = self.hold_full_frame(timeline, tick, true);
        }
        if let FeedPhase::Held(tick, ref mut message) = feed.phase
            && tick <= newest
        {
            connection.send_message(core::mem::take(message));
            connection.set_pace(pace(feed, connection, clock));
            (feed.phase, self.full_frames) = (FeedPhase::Sending(tick), self.full_frames + 1);
        }
    }

    fn can_go_on_from<G: Game>(&self, timeline: &Timeline<G>, tick: Tick) -> bool {
        tick >= self.archive.first()
            && timeline.settled_world(tick).and(timeline.hashes(tick)).is_some()
    }

    /// Encodes the world of `tick`. If that has left the history, it takes the newest, which then
    /// has to wait until it is as old.
    #[cold]
    fn hold_full_frame<G: Game>(
        &mut self,
        timeline: &Timeline<G>,
        tick: Tick,
        is_repair: bool,
    ) -> FeedPhase {
        let tick = if self.can_go_on_from(timeline, tick) { tick } else { timeline.verified() };
        let (hashes, record, mut delta) =
            (timeline.log().hashes(tick), timeline.log().record(tick), Vec::new());
        self.deltas.codec.encode(timeline.world(tick), &timeline.start, &mut delta);
        let frame = FullFrame {
            tick,
            hash: hashes.world,
            chain: hashes.chain,
            is_repair,
            record: record.clone(),
            delta: &delta,
        };
        match ReliableMessage::FullFrame(frame).encode() {
            message if message.len() <= MAX_WORLD_BYTES_ON_WIRE => FeedPhase::Held(tick, message),
            message => {
                log::warn!(
                    "the world takes {} bytes, which is too large to be sent",
                    message.len()
                );
                FeedPhase::TooLarge
            }
        }
    }

    /// The span of a frame from `baseline`. Records alone can stop short, but a delta is all or
    /// nothing. A follower whose frames stopped before `needed` would fall further behind with each
    /// round trip.
    #[inline]
    fn span<'a, G: Game>(
        &'a mut self,
        timeline: &Timeline<G>,
        with_state: bool,
        [baseline, needed, newest]: [Tick; 3],
    ) -> Option<FrameSpan<'a, &'a [u8]>> {
        let archive = &self.archive;
        let budget = |last| if last < needed { MAX_PACKET_BYTES / 2 } else { PACKET_BUDGET_BYTES };
        let is_full =
            |&last: &Tick| !with_state && archive.records(baseline, last).len() >= budget(last);
        let last = (baseline < newest)
            .then(|| (baseline.0 + 1..newest.0).map(Tick).find(is_full).unwrap_or(newest))?;
        let (hash, delta) = if with_state {
            (Some(timeline.log().hashes(last).world), self.deltas.between(timeline, baseline, last))
        } else {
            (
                (last.0.is_multiple_of(TICKS_PER_HASH) || last == self.stop_at)
                    .then(|| archive.chain(last)),
                &[][..],
            )
        };
        let (records, hash) = (archive.records(baseline, last), hash.map(|hash| hash as u32));
        let fits = records.len() + delta.len() + FRAME_OVERHEAD_BYTES <= MAX_PACKET_BYTES;
        fits.then_some(FrameSpan { baseline, last, hash, records, delta })
    }
}

fn send_glimpses<A>(
    (feed, connection): (&mut Feed, &mut Connection<A>),
    clock: &SessionClock,
    newest: Option<Tick>,
    news: News,
) {
    let (now, timing) = (clock.now(), connection.timing());
    // An acknowledgement rides the follower's next packet, and a piece has two frames in which to
    // arrive.
    let round_trip = timing.round_trip()
        + 2 * timing.jitter()
        + Duration::from_secs(4) / clock.tick_rate().into();
    let loss_percent = timing.loss_out_percent();
    let mut send = |piece: Option<StreamPiece>| {
        let frame: SentFrame =
            Frame { news, is_recovering: false, final_tick: None, span: None, piece };
        connection.send_packet(now, &frame);
    };
    match &mut feed.phase {
        FeedPhase::Glimpses(view_feed) => {
            view_feed.outflow.set_loss(loss_percent);
            view_feed.outflow.send(newest, [now, round_trip], send);
        }
        _ => send(None),
    }
}

fn pace<A>(feed: &Feed, connection: &Connection<A>, clock: &SessionClock) -> ChunkPace {
    let healthy =
        u32::try_from(feed.healthy_bytes() * i64::from(clock.tick_rate())).unwrap_or(u32::MAX);
    let is_struggling =
        feed.is_recovering() && connection.timing().loss_out_percent() > HEAVY_LOSS_PERCENT;
    if is_struggling { ChunkPace::Exactly(healthy) } else { ChunkPace::AtLeast(healthy) }
}
