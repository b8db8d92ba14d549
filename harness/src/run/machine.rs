//! The machine under a simulated node: its clock, when it gets a frame, and what it has measured.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use retick::Tick;
use retick_netcode::Stats;

use super::outcome::Sample;
use crate::NodeId;
use crate::network::Traffic;

const MILLION: u128 = 1_000_000;

/// A made-up address. Real matches use the same type, so that a game's session is compiled once.
pub(super) fn address_of(node: NodeId) -> SocketAddr {
    let (role, number) = match node {
        NodeId::Server => (0, 0),
        NodeId::Player(seat) => (1, seat),
        NodeId::Spectator(number) => (2, number),
    };
    (Ipv4Addr::new(127, 1, role, number), 7000).into()
}

/// A display that shows one frame for each tick, by a clock of its own.
pub(super) struct Machine {
    /// When the next frame is due, in virtual time.
    pub due: Duration,
    /// Until then no frame is run.
    pub frozen_until: Duration,
    /// Until then frames are at least `slow_gap` apart.
    pub slow_until: Duration,
    pub slow_gap: Duration,
    pub speed_ppm: u32,
    frames: u64,
    last_run: Duration,
}

impl Machine {
    pub fn new(first_frame: Duration) -> Self {
        let [frozen_until, slow_until, slow_gap, last_run] = [Duration::ZERO; 4];
        Self {
            due: first_frame,
            frozen_until,
            slow_until,
            slow_gap,
            speed_ppm: MILLION as u32,
            frames: 0,
            last_run,
        }
    }

    pub fn recover(&mut self) {
        (self.frozen_until, self.slow_until, self.speed_ppm) =
            (Duration::ZERO, Duration::ZERO, MILLION as u32);
    }

    /// Takes the frame that is due, and gives the machine's own time unless the frame is skipped.
    pub fn take_frame(&mut self, time_of_frames: impl Fn(u64) -> Duration) -> Option<Duration> {
        let (now, own_time) = (self.due, time_of_frames(self.frames));
        self.frames += 1;
        let frame_ns = (time_of_frames(self.frames) - own_time).as_nanos() * MILLION
            / u128::from(self.speed_ppm);
        self.due += Duration::from_nanos(frame_ns as u64);
        // Half a frame of grace, so that 30 updates a second is every second frame and not every
        // third.
        let is_held = now < self.slow_until && (now + self.due) / 2 < self.last_run + self.slow_gap;
        (now >= self.frozen_until && !is_held).then(|| {
            self.last_run = now;
            own_time
        })
    }
}

/// Turns a node's running totals into [`Sample`]s.
#[derive(Default)]
pub(super) struct Meter {
    open: Sample,
    began: Duration,
    traffic: Traffic,
    rollbacks: u64,
    stalled_ticks: u64,
}

impl Meter {
    /// Call it after every update.
    pub fn note(&mut self, verified: Tick, stats: &Stats) {
        self.open.verified_tick = verified.0;
        if std::mem::replace(&mut self.rollbacks, stats.rollbacks) < stats.rollbacks {
            self.open.deepest_rollback_ticks =
                self.open.deepest_rollback_ticks.max(stats.last_rollback_ticks.into());
        }
        self.open.longest_lead_ticks = self.open.longest_lead_ticks.max(stats.lead_ticks.into());
        let before = std::mem::replace(&mut self.stalled_ticks, stats.stalled_ticks);
        self.open.stalled_ticks += stats.stalled_ticks.saturating_sub(before) as f64;
    }

    pub fn cut(&mut self, now: Duration, traffic: Traffic) -> Sample {
        let seconds = (now - std::mem::replace(&mut self.began, now)).as_secs_f64();
        let before = std::mem::replace(&mut self.traffic, traffic);
        Sample {
            end_s: now.as_secs_f64(),
            bytes_sent_per_s: (traffic.bytes_sent - before.bytes_sent) as f64 / seconds,
            bytes_received_per_s: (traffic.bytes_received - before.bytes_received) as f64 / seconds,
            ..std::mem::take(&mut self.open)
        }
    }
}
