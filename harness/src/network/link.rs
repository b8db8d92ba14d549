//! One direction of one link: what it loses, delays, repeats and damages.

use std::time::Duration;

use crate::chance::Chance;

/// How a link treats datagrams. The default is perfect and instant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The round trip; each direction takes half.
    pub rtt_ms: f64,
    /// Each datagram is up to this much early or late, so they can overtake each other.
    pub jitter_ms: f64,
    /// The share of datagrams that vanish.
    pub loss_percent: f64,
    /// The mean length of a run of losses. At 1 each datagram is lost independently.
    pub burst_ticks: f64,
    /// The share that arrive twice.
    pub duplicate_percent: f64,
    /// The share that arrive with a flipped bit, cut short or overwritten.
    pub corrupt_percent: f64,
}

impl Default for Link {
    fn default() -> Self {
        Self::new(0.0, 0.0, 0.0)
    }
}

impl Link {
    /// A link with independent losses, and no duplicates or damage.
    pub const fn new(rtt_ms: f64, jitter_ms: f64, loss_percent: f64) -> Self {
        Self {
            rtt_ms,
            jitter_ms,
            loss_percent,
            burst_ticks: 1.0,
            duplicate_percent: 0.0,
            corrupt_percent: 0.0,
        }
    }
}

/// The state of one direction between two addresses.
pub(super) struct Path {
    pub chance: Chance,
    /// The tick up to which `in_burst` has been rolled.
    tick: u64,
    in_burst: bool,
}

impl Path {
    pub fn new(chance: Chance, tick: u64) -> Self {
        Self { chance, tick, in_burst: false }
    }

    /// Gilbert's model: a path is good or in a burst for a whole tick, and a burst loses
    /// everything.
    pub fn loses(&mut self, link: &Link, tick: u64) -> bool {
        let kept_percent = 100.0 - link.loss_percent;
        // Independent losses already come in runs of 100 / kept_percent.
        if link.burst_ticks * kept_percent <= 100.0 {
            return self.chance.percent(link.loss_percent);
        }
        let end_percent = 100.0 / link.burst_ticks;
        let start_percent = end_percent * link.loss_percent / kept_percent;
        while self.tick < tick {
            self.in_burst ^=
                self.chance.percent(if self.in_burst { end_percent } else { start_percent });
            self.tick += 1;
        }
        self.in_burst
    }

    pub fn delay(&mut self, link: &Link) -> Duration {
        let (mean_ns, jitter_ns) = ((link.rtt_ms * 5e5) as u64, (link.jitter_ms * 1e6) as u64);
        let latest_ns = mean_ns.saturating_add(jitter_ns);
        Duration::from_nanos(
            latest_ns.saturating_sub(self.chance.below(jitter_ns.saturating_mul(2))),
        )
    }

    pub fn damage(&mut self, datagram: &mut Vec<u8>) {
        let at = self.chance.below(datagram.len() as u64) as usize;
        match self.chance.below(8) {
            _ if datagram.is_empty() => {}
            0 => datagram.truncate(at),
            1 => datagram[at..]
                .iter_mut()
                .for_each(|byte| *byte ^= self.chance.between(1, 255) as u8),
            _ => datagram[at] ^= 1 << self.chance.below(8),
        }
    }
}
