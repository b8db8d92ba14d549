//! A session's recent past, for the overlay: its rollbacks, its traffic and how its guesses ended.

use std::collections::VecDeque;
use std::time::Duration;

use retick::Verdict;
use retick_netcode::{Certainty, Event, Stats, What};

/// How many samples are kept.
pub const SAMPLES: usize = 128;
const SAMPLE_MS: u128 = 33;

/// The worst of one sample's time.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub lead_ticks: u32,
    pub rollback_ticks: u32,
    pub stalled: bool,
}

/// Over the last whole second.
#[derive(Clone, Copy, Default)]
pub struct Rates {
    pub rollbacks: f64,
    pub bytes_sent: f64,
    pub bytes_received: f64,
}

/// How the game's events and this node's commands have ended.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub confirmed: u32,
    pub cancelled: u32,
    pub unpredicted: u32,
    pub accepted: u32,
    pub refused: u32,
}

#[derive(Default)]
pub struct Meter {
    /// Oldest first.
    pub samples: VecDeque<Sample>,
    pub rates: Rates,
    pub tally: Tally,
    last: (Duration, Stats),
    second_began: (Duration, Stats),
}

impl Meter {
    pub fn sample(&mut self, now: Duration, stats: Stats) {
        let (then, before) = std::mem::replace(&mut self.last, (now, stats));
        let begun =
            (now.as_millis() / SAMPLE_MS - then.as_millis() / SAMPLE_MS).min(SAMPLES as u128);
        let fresh = Sample { lead_ticks: stats.lead_ticks, ..Sample::default() };
        self.samples.extend(std::iter::repeat_n(fresh, begun as usize));
        self.samples.drain(..self.samples.len().saturating_sub(SAMPLES));
        if let Some(sample) = self.samples.back_mut() {
            sample.lead_ticks = sample.lead_ticks.max(stats.lead_ticks);
            sample.stalled |= stats.stalled_ticks > before.stalled_ticks;
            if stats.rollbacks > before.rollbacks {
                sample.rollback_ticks = sample.rollback_ticks.max(stats.last_rollback_ticks);
            }
        }
        self.measure_rates(now, stats);
    }

    fn measure_rates(&mut self, now: Duration, stats: Stats) {
        let (began, before) = self.second_began;
        let seconds = (now - began).as_secs_f64();
        if seconds >= 1.0 {
            let rate = |total: fn(&Stats) -> u64| (total(&stats) - total(&before)) as f64 / seconds;
            self.rates = Rates {
                rollbacks: rate(|stats| stats.rollbacks),
                bytes_sent: rate(|stats| stats.bytes_sent),
                bytes_received: rate(|stats| stats.bytes_received),
            };
            self.second_began = (now, stats);
        }
    }

    pub fn count<E>(&mut self, event: &Event<E>) {
        let tally = &mut self.tally;
        match event {
            Event::Notice(notice) if matches!(notice.what, What::Event(_)) => {
                match notice.certainty {
                    Certainty::Predicted => {}
                    Certainty::Confirmed => tally.confirmed += 1,
                    Certainty::Cancelled => tally.cancelled += 1,
                    Certainty::Unpredicted => tally.unpredicted += 1,
                }
            }
            Event::Verdict { verdict: Verdict::Accepted, .. } => tally.accepted += 1,
            Event::Verdict { .. } => tally.refused += 1,
            _ => {}
        }
    }
}
