//! What a scenario's network and faults can excuse.

use retick_netcode::limits::MAX_INPUT_DELAY_TICKS;

use super::{Fault, FaultKind, NodeId, Scenario, Topology};

/// A host that may be succeeded gives up 300 ms before its clients would, and frames add to that.
const HOST_MARGIN_MS: f64 = 400.0;

/// Faults that follow each other so closely that their silences may add up.
struct Storm<'a> {
    faults: Vec<&'a Fault>,
    began: u32,
    ended: u32,
}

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

    /// The longest silence that `fault` alone can cause between live nodes.
    fn silence_of(&self, fault: &Fault) -> f64 {
        match fault.kind {
            FaultKind::Loss { percent, ticks, .. } if percent <= 50.0 => {
                (15.0 + self.longest_gap_ticks()).min(ticks.into())
            }
            FaultKind::Slow { updates_per_s, .. } => f64::from(self.tick_rate) / updates_per_s,
            kind => kind.ticks().into(),
        }
    }

    /// Whether a silence, made longer by the link itself, comes to most of the timeout.
    fn is_too_long(&self, silence_ticks: f64) -> bool {
        let timeout_ms = f64::from(self.timeout_ms);
        let may_be_succeeded = self.host_migration && self.topology == Topology::Server;
        let margin_ms = (0.2 * timeout_ms).max(if may_be_succeeded { HOST_MARGIN_MS } else { 0.0 });
        silence_ticks + self.longest_gap_ticks() + f64::from(self.round_trip_ticks())
            >= (timeout_ms - margin_ms) * f64::from(self.tick_rate) / 1000.0
    }

    /// The storms that may leave two live nodes without a word from each other for most of the
    /// timeout.
    fn grave_storms(&self) -> Vec<Storm<'_>> {
        let mut faults: Vec<_> = self.faults.iter().filter(|fault| fault.kind.hinders()).collect();
        faults.sort_by_key(|fault| fault.tick);
        // A link is whole again once a packet has gone each way.
        let mending_ticks = self.longest_gap_ticks() + f64::from(self.round_trip_ticks() + 15);
        let mut storms: Vec<Storm> = Vec::new();
        for fault in faults {
            let ended = fault.tick + fault.kind.ticks();
            match storms
                .last_mut()
                .filter(|last| f64::from(fault.tick) <= f64::from(last.ended) + mending_ticks)
            {
                Some(storm) => {
                    storm.ended = storm.ended.max(ended);
                    storm.faults.push(fault);
                }
                None => storms.push(Storm { faults: vec![fault], began: fault.tick, ended }),
            }
        }
        storms.retain(|storm| {
            let sum: f64 = storm.faults.iter().map(|fault| self.silence_of(fault)).sum();
            self.is_too_long(sum + mending_ticks * (storm.faults.len() - 1) as f64)
        });
        storms
    }

    /// Whether two live nodes may ever go without a word from each other for most of the timeout.
    pub(crate) fn may_cut_links(&self) -> bool {
        self.is_too_long(0.0) || !self.grave_storms().is_empty()
    }

    /// How long it can take for all to have acted on a silence: the longest wait is three timeouts.
    pub(crate) fn aftermath_ticks(&self) -> u32 {
        4 * (self.ticks_in(self.timeout_ms.into()) + self.round_trip_ticks())
    }

    /// Whether the link or a fault of its own may have cut `node` off, on `tick` of virtual time or
    /// lately.
    pub(crate) fn may_have_cut_off(&self, node: NodeId, tick: u32) -> bool {
        let hits = |storm: &Storm| {
            (storm.began..storm.ended.saturating_add(self.aftermath_ticks())).contains(&tick)
                && storm.faults.iter().any(|fault| fault.nodes().any(|named| named == node))
        };
        self.is_too_long(0.0) || self.grave_storms().iter().any(hits)
    }

    /// Whether any fault may have kept a goodbye that was begun on `tick` from being heard.
    pub(crate) fn may_drown_goodbye(&self, tick: u32) -> bool {
        let last = tick + self.ticks_in(2000.0) + self.round_trip_ticks();
        let overlaps = |fault: &Fault| {
            fault.tick <= last && tick <= fault.tick + fault.kind.ticks() + self.round_trip_ticks()
        };
        self.longest_gap_ticks() > f64::from(self.tick_rate)
            || self.faults.iter().any(|fault| fault.kind.hinders() && overlaps(fault))
    }

    /// How many inputs of the client `node` its faults and those of its hosts can make late.
    pub(crate) fn excused_late_inputs(&self, node: NodeId) -> u64 {
        let recovery_ticks = self.ticks_in(1000.0) + 2 * self.round_trip_ticks();
        let faults = self.faults.iter().filter(|fault| {
            fault.nodes().any(|it| it == node || it == NodeId::Server || self.host_migration)
        });
        let excused = faults.map(|fault| match fault.kind {
            FaultKind::Clock { percent } if percent.abs() > 1.0 => self.ticks,
            FaultKind::Pause { .. } | FaultKind::Restart => 0,
            kind => kind.ticks() + recovery_ticks,
        });
        // A gap holds a view up for a round trip, and a small budget pays for few copies against it.
        let has_long_gaps = self.hides()
            && self.view_budget < Self::default().view_budget
            && self.link.rtt_ms > 1000.0
            && self.link.burst_ticks > 1.0;
        if self.wasted_share() >= 0.5 || has_long_gaps {
            self.ticks.into()
        } else {
            excused.map(u64::from).sum()
        }
    }
}
