//! What a scenario's network and faults can excuse.

use retick_netcode::limits::MAX_INPUT_DELAY_TICKS;

use super::{FaultKind, NodeId, Scenario};

impl Scenario {
    /// The share of datagrams that the link makes useless, from 0 to 1.
    fn wasted_share(&self) -> f64 {
        1.0 - (1.0 - self.link.loss_percent / 100.0) * (1.0 - self.link.corrupt_percent / 100.0)
    }

    /// A silence that the link's own losses will hardly ever exceed.
    fn longest_gap_ticks(&self) -> f64 {
        let mean_run = self.link.burst_ticks.max(1.0 / (1.0 - self.wasted_share()));
        if self.wasted_share() > 0.0 { 15.0 * mean_run } else { 0.0 }
    }

    /// The longest that a round trip takes.
    pub(crate) fn round_trip_ticks(&self) -> u32 {
        self.ticks_in(self.link.rtt_ms + 2.0 * self.link.jitter_ms)
    }

    /// Bots give no command from this tick on, so that the last ones can still get their verdicts.
    pub(crate) fn last_command_tick(&self) -> u32 {
        let margin = MAX_INPUT_DELAY_TICKS + 2 * self.round_trip_ticks();
        self.ticks.saturating_sub(margin.saturating_add(self.longest_gap_ticks() as u32))
    }

    /// Whether two live nodes may go without a word from each other for most of the timeout.
    pub(crate) fn may_cut_links(&self) -> bool {
        let silences = self.faults.iter().map(|fault| match fault.kind {
            FaultKind::Loss { percent, .. } if percent <= 50.0 => 15.0,
            FaultKind::Slow { updates_per_s, .. } => f64::from(self.tick_rate) / updates_per_s,
            kind => kind.ticks().into(),
        });
        let silence = silences.sum::<f64>() + self.longest_gap_ticks() + f64::from(self.round_trip_ticks());
        silence >= 0.8 * f64::from(self.ticks_in(self.timeout_ms.into()))
    }

    /// Whether the session of `node` may end through no fault of the engine.
    pub(crate) fn may_disconnect(&self, node: NodeId) -> bool {
        let loses_its_host = self.faults.iter().any(|fault| {
            let is_upstream = fault.node == NodeId::Server || matches!(node, NodeId::Spectator(_));
            matches!(fault.kind, FaultKind::Crash | FaultKind::Join) && fault.node != node && is_upstream
        });
        loses_its_host || self.may_cut_links()
    }
}
