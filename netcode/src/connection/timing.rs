//! Round trip, jitter and loss, measured from a few bits in every eighth packet.

use core::time::Duration;

use crate::protocol::packet::{STAMP_BITS, Stamps};

const STAMP_MASK: u32 = (1 << STAMP_BITS) - 1;
const PACKETS_PER_STAMP: u32 = 8;
const MAX_HOLD: Duration = Duration::from_secs(1);

pub(crate) struct Timing {
    round_trip_us: i64,
    jitter_us: i64,
    samples: i64,
    packets: u32,
    /// Their latest stamp, and when it came.
    to_echo: Option<(u32, Duration)>,
    /// Datagrams due and received since the last stamp.
    tally: (u32, u32),
    /// Of their datagrams, in parts per 65,536.
    loss_in: i64,
    /// Of ours, as they report it.
    loss_out_percent: u8,
}

#[inline]
fn stamp(time: Duration) -> u32 {
    (time.as_secs() as u32).wrapping_mul(1000).wrapping_add(time.subsec_millis()) & STAMP_MASK
}

impl Timing {
    /// `round_trip` is a first guess, which the first sample replaces.
    pub fn new(round_trip: Duration) -> Self {
        let round_trip_us = round_trip.as_micros() as i64;
        Self {
            round_trip_us,
            jitter_us: 0,
            samples: 0,
            packets: 0,
            to_echo: None,
            tally: (0, 0),
            loss_in: 0,
            loss_out_percent: 0,
        }
    }

    pub fn round_trip(&self) -> Duration {
        Duration::from_micros(self.round_trip_us as u64)
    }

    /// The mean distance of a round trip from the mean.
    pub fn jitter(&self) -> Duration {
        Duration::from_micros(self.jitter_us as u64)
    }

    /// Whether the round trip is measured, and no longer the first guess.
    pub fn is_measured(&self) -> bool {
        self.samples > 0
    }

    pub fn loss_out_percent(&self) -> u8 {
        self.loss_out_percent
    }

    pub fn loss_in_per_65536(&self) -> u32 {
        self.loss_in as u32
    }

    /// Counts a datagram that moved the newest number on by `advance`.
    #[inline]
    pub fn count(&mut self, advance: u64) {
        self.tally = (
            self.tally.0.saturating_add(advance.min(1 << 16) as u32),
            self.tally.1.saturating_add(1),
        );
    }

    /// Whether the next packet has stamps.
    #[inline]
    pub fn are_stamps_due(&self) -> bool {
        let next = self.packets.wrapping_add(1);
        // The first packets all have them, so that a new link is measured soon.
        next.is_multiple_of(PACKETS_PER_STAMP) || next < PACKETS_PER_STAMP
    }

    /// Counts a packet that is being sent, and says whether it is to have stamps.
    #[inline]
    pub fn count_packet(&mut self) -> bool {
        let is_due = self.are_stamps_due();
        self.packets = self.packets.wrapping_add(1);
        is_due
    }

    pub fn stamps(&mut self, now: Duration) -> Stamps {
        let echo = self
            .to_echo
            .take()
            .map(|(theirs, at)| (theirs, now - at))
            .filter(|echo| echo.1 < MAX_HOLD);
        let (due, received) = core::mem::take(&mut self.tally);
        let (due, lost) = (i64::from(due), i64::from(due) - i64::from(received));
        // A running mean, in which the past counts for 48 datagrams.
        self.loss_in = ((self.loss_in * 48 + (lost << 16)) / (48 + due)).clamp(0, 1 << 16);
        Stamps {
            sent_ms: stamp(now),
            echo_ms: echo.map(|(theirs, held)| (theirs + stamp(held)) & STAMP_MASK),
            loss_percent: ((self.loss_in as u32 * 100 + (1 << 15)) >> 16) as u8,
        }
    }

    pub fn take_stamps(&mut self, now: Duration, stamps: Stamps) {
        (self.to_echo, self.loss_out_percent) = (Some((stamps.sent_ms, now)), stamps.loss_percent);
        if let Some(echo_ms) = stamps.echo_ms {
            self.sample(stamp(now).wrapping_sub(echo_ms) & STAMP_MASK);
        }
    }

    fn sample(&mut self, trip_ms: u32) {
        // Rounding and a fast clock can take a very short trip below zero.
        let trip_us = if trip_ms > STAMP_MASK - 1024 { 0 } else { i64::from(trip_ms) * 1000 };
        let mut error = trip_us - self.round_trip_us;
        if self.samples > 0 {
            // One hitch at either end must not pass for a slower link.
            error = error.min(20_000 + 4 * self.jitter_us);
            self.jitter_us += (error.abs() - self.jitter_us) / 8;
        }
        // A plain mean of the first eight samples. After that, each counts for an eighth.
        self.samples = (self.samples + 1).min(8);
        self.round_trip_us += error / self.samples;
    }
}
