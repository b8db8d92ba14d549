//! Figures for an overlay or a report.
#![expect(clippy::disallowed_types, reason = "statistics are for people, and decide nothing")]

use core::time::Duration;

use retick::{Game, ReuseReport};

use super::Session;
use crate::event::Node;
use crate::protocol::Reject;
use crate::transport::Address;

/// Totals since the session began, and a few present values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// How often predicted ticks were run again: after a wrong guess, and after each verified tick
    /// in which anything soft ran or anything frozen changed.
    pub rollbacks: u64,
    /// How many predicted ticks were run again.
    pub resimulated_ticks: u64,
    /// The depth of the latest rollback.
    pub last_rollback_ticks: u32,
    /// Predicted ticks that became verified without being run again.
    pub promoted_ticks: u64,
    /// Entities run on predicted ticks, re-simulated ones included.
    pub predicted_entity_steps: u64,
    /// Ticks of time lost while waiting for others.
    pub stalled_ticks: u64,
    /// Inputs that a server had to fill in: this client's, or on a server everybody's.
    pub late_inputs: u64,
    /// How many ticks of the predicted world rest on guesses now.
    pub lead_ticks: u32,
    /// The input delay now.
    pub input_delay_ticks: u32,
    /// Bytes of datagrams sent.
    pub bytes_sent: u64,
    /// Bytes of datagrams received, rejected ones included.
    pub bytes_received: u64,
    /// Datagrams sent.
    pub packets_sent: u64,
    /// Datagrams received.
    pub packets_received: u64,
    /// Datagrams that were dropped. [`Session::rejections`] has the reasons.
    pub rejected_packets: u64,
    /// Whole worlds sent or received, for joins, recovery and repairs.
    pub full_frames: u64,
    /// How often this client, or any that this node feeds, went into heavy-loss recovery.
    pub recovery_entries: u64,
    /// Events dropped because the application did not take them.
    pub dropped_events: u64,
}

/// The state of one link.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// Its other end.
    pub node: Node,
    /// The smoothed round trip. It includes the wait for an update at each end.
    pub round_trip: Duration,
    /// The mean distance of a round trip from that.
    pub jitter: Duration,
    /// The share of its datagrams that lately did not reach this node.
    pub loss_percent: f32,
    /// Bytes sent on it.
    pub bytes_sent: u64,
    /// Bytes received on it.
    pub bytes_received: u64,
    /// Whether it has been silent for half a second or more.
    pub interrupted: bool,
    /// Whether it is in heavy-loss recovery.
    pub recovering: bool,
}

impl<G: Game, A: Address> Session<G, A> {
    /// Totals for an overlay or a report.
    pub fn stats(&self) -> Stats {
        let (timeline, counts, traffic) = (&self.timeline, &self.timeline.counts, &self.traffic);
        Stats {
            rollbacks: counts.rollbacks,
            resimulated_ticks: counts.resimulated_ticks,
            last_rollback_ticks: counts.last_rollback_ticks,
            promoted_ticks: counts.promoted_ticks,
            predicted_entity_steps: counts.predicted_entity_steps,
            stalled_ticks: self.pacer.stalled_ticks(),
            late_inputs: self.topology.late_inputs(),
            lead_ticks: timeline.head().since(timeline.settled()),
            input_delay_ticks: self.delay.ticks(),
            bytes_sent: traffic.bytes_sent,
            bytes_received: traffic.bytes_received,
            packets_sent: traffic.packets_sent,
            packets_received: traffic.packets_received,
            rejected_packets: traffic.rejections.total(),
            full_frames: self.feeder.full_frames() + traffic.full_frames_received,
            recovery_entries: self.feeder.recovery_entries() + self.topology.recovery_entries(),
            dropped_events: timeline.notices.events.dropped,
        }
    }

    /// What rollbacks have taken from earlier runs, and whether
    /// [`Reuse::Checked`](retick::Reuse::Checked) has found any of it wrong.
    pub fn reuse_report(&self) -> &ReuseReport {
        self.timeline.runner.reuse_report()
    }

    /// How many datagrams were dropped, for each reason that has come up.
    pub fn rejections(&self) -> impl Iterator<Item = (Reject, u64)> + use<G, A> {
        self.traffic.rejections.iter()
    }

    /// The state of each link.
    pub fn links(&self) -> impl Iterator<Item = LinkStats> + use<'_, G, A> {
        self.links.iter().map(|(_, link)| {
            let (timing, [bytes_sent, bytes_received]) =
                (link.connection.timing(), link.connection.bytes());
            let upstream = self.topology.upstream_from(link.node);
            LinkStats {
                node: link.node,
                round_trip: timing.round_trip(),
                jitter: timing.jitter(),
                loss_percent: timing.loss_in_per_65536() as f32 * (100.0 / 65536.0),
                bytes_sent,
                bytes_received,
                interrupted: link.is_interrupted,
                recovering: link.feed.is_recovering()
                    || upstream.is_some_and(|it| it.is_recovering()),
            }
        })
    }
}
