//! From a seed to faults. They come in storms, anywhere in the match, and overlap within each.

use retick_netcode::Minority;

use super::pick::input_delay;
use crate::chance::Chance;
use crate::network::Direction;
use crate::scenario::{Fault, FaultKind, Topology};
use crate::{NodeId, Scenario};

/// The mean number of ticks between two storms.
const TICKS_PER_STORM: u32 = 500;

struct Weather<'a> {
    scenario: &'a mut Scenario,
    chance: Chance,
    nodes: Vec<NodeId>,
    timeout_ticks: u32,
}

pub(super) fn add_faults(scenario: &mut Scenario) {
    let (chance, nodes) = (Chance::of(&[scenario.seed, 3]), scenario.nodes().collect());
    let timeout_ticks = scenario.ticks_in(scenario.timeout_ms.into());
    let mut weather = Weather { scenario, chance, nodes, timeout_ticks };
    let ticks = weather.scenario.ticks;
    for _ in 0..weather.chance.between(0, 2 * ticks / TICKS_PER_STORM + 1) {
        let tick = weather.chance.between(1, ticks);
        weather.add_storm(tick);
    }
    // Two who kicked each other would both play on.
    if weather.scenario.minority == Minority::End {
        weather.add_kicks();
    }
    scenario.faults.sort_by_key(|fault| fault.tick);
    // Each side of a cut would play on, and the run would rightly fail for its two outcomes.
    if scenario.minority == Minority::PlayOn && scenario.may_cut_links() {
        scenario.faults.retain(|fault| !fault.kind.hinders());
    }
    // That can leave a join as the first fault of the one peer that has to start the match.
    let first = NodeId::Player(0);
    while !scenario.is_founder(first) {
        let join = scenario.faults.iter().position(|fault| fault.node == first);
        scenario.faults.remove(join.expect("its first fault is a join"));
    }
}

impl Weather<'_> {
    fn add_storm(&mut self, start: u32) {
        // Most storms spare a majority, or few matches would live to meet the later ones.
        let players = u32::from(self.scenario.players);
        let migrates = self.scenario.host_migration;
        let spares_a_majority =
            (self.scenario.topology == Topology::Peer || migrates) && self.chance.percent(85.0);
        let first_victim = self.chance.between(0, players - 1);
        let victims = if spares_a_majority { (players - 1) / 2 } else { players };
        let may_lose = |node: NodeId| match node {
            NodeId::Server => migrates,
            NodeId::Player(seat) => (u32::from(seat) + first_victim) % players < victims,
            NodeId::Spectator(_) => true,
        };
        let spread_ticks = self.chance.pick(&[2, 20, 60, 2 * self.timeout_ticks]);
        if migrates && self.nodes[0] == NodeId::Server && self.chance.percent(50.0) {
            let (tick, kind) = (
                start + self.chance.between(0, spread_ticks),
                self.chance.pick(&[FaultKind::Crash, FaultKind::Leave]),
            );
            self.add(tick, NodeId::Server, kind);
        }
        for _ in 0..self.chance.between(1, 4) {
            let (tick, node) =
                (start + self.chance.between(0, spread_ticks), self.chance.pick(&self.nodes));
            match self.chance.below(19) {
                0..=6 => self.add_trouble(tick, node, may_lose(node)),
                7 => self.add_partition(tick, may_lose),
                8 => self.add_setting(tick, node),
                16.. if matches!(node, NodeId::Spectator(_)) => {}
                16 => self.add(tick, node, FaultKind::Restart),
                17.. => {
                    let ticks = self.length(true);
                    self.add(tick, node, FaultKind::Pause { ticks });
                }
                _ if node == NodeId::Server => {}
                9..=11 => self.add(tick, node, FaultKind::Join),
                12 | 13 => self.add_absence(tick, node, FaultKind::Crash, may_lose(node)),
                _ => self.add_absence(tick, node, FaultKind::Leave, true),
            }
        }
    }

    /// They fall within other faults, where a kicker or its victim may be cut off.
    fn add_kicks(&mut self) {
        let mut nodes = self.nodes.clone();
        nodes.retain(|node| !matches!(node, NodeId::Spectator(_)));
        for fault in self.scenario.faults.clone() {
            let mut pair = [fault.node, self.chance.pick(&nodes)];
            pair.rotate_left(self.chance.pick(&[0, 1]));
            if let [victim @ NodeId::Player(_), by @ (NodeId::Player(_) | NodeId::Server)] = pair
                && victim != by
                && self.chance.percent(8.0)
            {
                let tick = fault.tick + self.chance.between(0, fault.kind.ticks().max(20));
                self.add_absence(tick, victim, FaultKind::Kick { by }, true);
            }
        }
    }

    fn add(&mut self, tick: u32, node: NodeId, kind: FaultKind) {
        let is_a_founder =
            self.scenario.faults.iter().any(|fault| fault.node == node && fault.tick < tick);
        // A first fault that is a join would keep the node out until then, which half of them
        // should not.
        if kind == FaultKind::Join
            && !is_a_founder
            && (node == NodeId::Player(0) || self.chance.percent(70.0))
        {
            self.scenario.faults.push(Fault { tick, node, kind: FaultKind::Crash });
        }
        self.scenario.faults.push(Fault { tick, node, kind });
    }

    /// A length that outlasts the timeout only if the node `may_be_lost`.
    fn length(&mut self, may_be_lost: bool) -> u32 {
        let lengths =
            [5, 20, 60, self.timeout_ticks - 5, self.timeout_ticks + 10, 2 * self.timeout_ticks];
        self.chance.pick(&lengths[..if may_be_lost { 6 } else { 3 }])
    }

    /// Most of those who are gone come back.
    fn add_return(&mut self, tick: u32, node: NodeId) {
        // A server that came back would begin another match.
        if node != NodeId::Server && self.chance.percent(80.0) {
            self.add(tick, node, FaultKind::Join);
        }
    }

    fn add_trouble(&mut self, tick: u32, node: NodeId, may_be_lost: bool) {
        let (ticks, chance) = (self.length(may_be_lost), &mut self.chance);
        let direction = chance.pick(&[Direction::Both, Direction::Send, Direction::Receive]);
        let toward = Some(chance.pick(&self.nodes)).filter(|&other| other != node);
        let updates_per_s = f64::from(self.scenario.tick_rate) / chance.pick(&[2.0, 6.0, 15.0]);
        let kind = match chance.below(6) {
            0 | 1 => FaultKind::Blackout { ticks, direction, toward: None },
            2 => FaultKind::Blackout { ticks, direction, toward },
            3 => FaultKind::Loss { ticks, percent: chance.pick(&[30.0, 50.0, 80.0]), direction },
            4 => FaultKind::Freeze { ticks },
            _ => FaultKind::Slow { ticks, updates_per_s },
        };
        self.add(tick, node, kind);
        if ticks > self.timeout_ticks {
            let back = tick + ticks + self.chance.between(0, 60);
            self.add_return(back, node);
        }
    }

    /// Cuts every link between two sides.
    fn add_partition(&mut self, tick: u32, may_lose: impl Fn(NodeId) -> bool) {
        let (ticks, nodes) = (self.length(true), self.nodes.iter().copied());
        let (side, rest): (Vec<_>, Vec<_>) =
            nodes.partition(|&node| may_lose(node) && self.chance.percent(60.0));
        for node in side {
            for &other in &rest {
                self.add(
                    tick,
                    node,
                    FaultKind::Blackout { ticks, direction: Direction::Both, toward: Some(other) },
                );
            }
            if ticks > self.timeout_ticks {
                let back = tick + self.chance.between(self.timeout_ticks, ticks + 60);
                self.add_return(back, node);
            }
        }
    }

    fn add_setting(&mut self, tick: u32, node: NodeId) {
        let kind = if matches!(node, NodeId::Player(_)) && self.chance.percent(50.0) {
            FaultKind::InputDelay { value: input_delay(&mut self.chance) }
        } else {
            FaultKind::Clock { percent: self.chance.pick(&[-5.0, -1.0, 1.0, 5.0]) }
        };
        self.add(tick, node, kind);
    }

    fn add_absence(&mut self, tick: u32, node: NodeId, kind: FaultKind, may_be_lost: bool) {
        let back = tick + self.length(may_be_lost);
        self.add(tick, node, kind);
        if may_be_lost {
            self.add_return(back, node)
        } else {
            self.add(back, node, FaultKind::Join)
        }
    }
}
