//! How fast the chunks of a message go. The match's own packets share the line, so the rate rises
//! only while next to nothing is lost and no queue builds up, and it halves at the first sign of
//! either.

use core::time::Duration;

use super::timing::Timing;

/// In bytes a second: where every link starts, and what it falls back to.
const USUAL_RATE: u32 = 288_000;
const MAX_RATE: u32 = 32 * USUAL_RATE;
/// The rate is judged once a round trip, and no more often than this.
const LEAST_ROUND: Duration = Duration::from_millis(100);
/// A round trip this much over the link's shortest means that a queue is filling.
const QUEUE_DELAY: Duration = Duration::from_millis(30);
/// Time that passes without sending is made up for only this far.
const MAX_BURST: Duration = Duration::from_millis(34);

/// What the owner of a message knows of the link.
#[derive(Clone, Copy)]
pub(crate) enum ChunkPace {
    /// It carries at least this many bytes a second.
    AtLeast(u32),
    /// It is struggling, and must be sent no more.
    Exactly(u32),
}

pub(super) struct Flow {
    pace: ChunkPace,
    rate: u32,
    /// When the bytes sent so far will have left, at the present rate.
    sent_until: Duration,
    round: Round,
    shortest_trip: Duration,
}

#[derive(Default)]
struct Round {
    began: Duration,
    bytes: u64,
    repeated_bytes: u64,
}

impl Flow {
    pub fn new() -> Self {
        let (sent_until, round) = Default::default();
        Self {
            pace: ChunkPace::AtLeast(0),
            rate: USUAL_RATE,
            sent_until,
            round,
            shortest_trip: Duration::MAX,
        }
    }

    pub fn set_pace(&mut self, pace: ChunkPace) {
        self.pace = pace;
    }

    fn bytes_per_second(&self) -> u32 {
        match self.pace {
            ChunkPace::AtLeast(least) => self.rate.max(least),
            ChunkPace::Exactly(rate) => rate.max(1),
        }
    }

    /// Call it once an update, before any chunk is sent.
    pub fn begin_update(&mut self, now: Duration, timing: &Timing) {
        self.sent_until = self.sent_until.max(now.saturating_sub(MAX_BURST));
        let length = now - self.round.began;
        if length < timing.round_trip().max(LEAST_ROUND) || !timing.is_measured() {
            return;
        }
        self.shortest_trip = self.shortest_trip.min(timing.round_trip());
        let Round { bytes, repeated_bytes, .. } =
            core::mem::replace(&mut self.round, Round { began: now, ..Round::default() });
        let is_queued =
            timing.round_trip() > self.shortest_trip + QUEUE_DELAY + 2 * timing.jitter();
        // A rate that was not used has shown nothing.
        let was_used = u128::from(bytes) * 2000 >= u128::from(self.rate) * length.as_millis();
        // The rate rises by half if at least half of it was used and at most an eighth was repeats.
        let is_clear = was_used && !is_queued && repeated_bytes * 8 <= bytes;
        self.rate =
            if is_clear { self.rate / 2 * 3 } else { self.rate / 2 }.clamp(USUAL_RATE, MAX_RATE);
    }

    pub fn may_send(&self, now: Duration) -> bool {
        self.sent_until <= now
    }

    pub fn count(&mut self, bytes: usize, is_repeat: bool) {
        self.sent_until += Duration::from_secs(1) * bytes as u32 / self.bytes_per_second();
        self.round.bytes += bytes as u64;
        self.round.repeated_bytes += if is_repeat { bytes as u64 } else { 0 };
    }
}
