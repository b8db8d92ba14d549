//! Figures for an overlay or a report.
#![expect(clippy::disallowed_types, reason = "statistics are for people, and decide nothing")]

use core::time::Duration;

use crate::event::Node;

/// Totals since the session began, and a few present values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// How often predicted ticks were run again: after a wrong guess, and after each verified tick while
    /// anything is frozen or soft.
    pub rollbacks: u64,
    /// How many ticks that came to.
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
    /// How far the predicted world is ahead of the verified one now.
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
    /// Datagrams that were damaged, repeated, stale or from a stranger.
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

pub(super) fn percent(per_65536: u32) -> f32 {
    per_65536 as f32 * (100.0 / 65536.0)
}
