//! From a seed to a scenario: first the settings, then faults that leave a calm phase at the end.

use std::ops::RangeInclusive;

use retick_netcode::{InputDelay, Replication};

use crate::chance::Chance;
use crate::network::Direction;
use crate::scenario::{Fault, FaultKind, Policies, Topology};
use crate::{NodeId, Scenario};

/// Short, so that a crash costs few ticks. Lengths here are in ticks, so that they suit any tick rate.
const TIMEOUT_TICKS: f64 = 120.0;
/// Time for the match to start before the first fault.
const OPENING_TICKS: u32 = 60;
/// Time after the last fault for a timeout and a rejoin.
const CALM_TICKS: u32 = 240;

pub(super) fn settings(seed: u64, players: &RangeInclusive<u8>) -> Scenario {
    let (mut scenario, chance) = (Scenario::default(), &mut Chance::of(&[seed, 2]));
    scenario.seed = seed;
    scenario.ticks = chance.between(420, 540);
    scenario.tick_rate = chance.pick(&[30, 60, 60, 60, 120]);
    scenario.players =
        chance.pick(&[1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 8]).clamp(*players.start(), *players.end());
    if chance.percent(40.0) {
        scenario.topology = Topology::Server;
        scenario.replication = chance.pick(&[Replication::Inputs, Replication::State]);
    }
    scenario.spectators = chance.pick(&[0, 0, 0, 1, 1, 2]);
    scenario.chain_spectators = scenario.spectators > 1 && chance.percent(50.0);
    scenario.spectator_delay = chance.pick(&[0, 0, 0, 20]);
    scenario.bodies = chance.pick(&[0, 2, 6, 12]);
    scenario.input_delay = input_delay(chance);
    scenario.window = chance.pick(&[0, 1, 2, 4, 8, 8, 8, 16]);
    use Policies::{Full, Game, Mixed, Owned, Relay, Soft};
    scenario.policy = chance.pick(&[Game, Game, Full, Relay, Soft, Owned, Mixed, Mixed]);
    scenario.area_radius = chance.pick(&[None, None, Some(2.0), Some(6.0)]);

    let tick_ms = 1000.0 / f64::from(scenario.tick_rate);
    scenario.timeout_ms = (TIMEOUT_TICKS * tick_ms).round() as u32;
    let link = &mut scenario.link;
    link.rtt_ms = (chance.pick(&[0.0, 1.0, 3.0, 6.0, 9.0, 15.0]) * tick_ms).round();
    link.jitter_ms = (chance.pick(&[0.0, 0.0, 0.5, 1.0, 3.0]) * tick_ms).round();
    link.loss_percent = chance.pick(&[0.0, 0.0, 2.0, 5.0, 10.0, 20.0]);
    link.burst_ticks = chance.pick(&[1.0, 1.0, 1.0, 3.0]);
    link.duplicate_percent = chance.pick(&[0.0, 0.0, 10.0]);
    link.corrupt_percent = chance.pick(&[0.0, 0.0, 5.0]);
    scenario.encrypted = chance.percent(20.0);
    scenario
}

fn input_delay(chance: &mut Chance) -> InputDelay {
    use InputDelay::{Auto, Fixed};
    chance.pick(&[Fixed(0), Fixed(0), Fixed(1), Fixed(2), Fixed(6), Auto])
}

pub(super) fn add_faults(scenario: &mut Scenario) {
    let chance = &mut Chance::of(&[scenario.seed, 3]);
    let (first, calm) =
        (OPENING_TICKS + 4 * scenario.round_trip_ticks(), scenario.ticks.saturating_sub(CALM_TICKS));
    let nodes: Vec<_> = scenario.nodes().collect();
    // Somebody must be there throughout, for the others to come back to.
    let keeper = match scenario.topology {
        Topology::Server => NodeId::Server,
        Topology::Peer => NodeId::Player(chance.below(scenario.players.into()) as u8),
    };
    for _ in 0..if first < calm { chance.between(0, 4) } else { 0 } {
        let (tick, node) = (chance.between(first, calm - 1), chance.pick(&nodes));
        let ticks = chance.pick(&[5, 20, 60, 60, 180]).min(calm - tick);
        let direction = chance.pick(&[Direction::Both, Direction::Send, Direction::Receive]);
        let kind = match chance.below(12) {
            0 | 1 => FaultKind::Blackout { ticks, direction, toward: None },
            2 => FaultKind::Blackout {
                ticks,
                direction,
                toward: Some(chance.pick(&nodes)).filter(|&other| other != node),
            },
            3 => FaultKind::Loss { ticks, percent: chance.pick(&[30.0, 50.0, 80.0]), direction },
            4 => FaultKind::Freeze { ticks },
            5 => FaultKind::Slow {
                ticks,
                updates_per_s: f64::from(scenario.tick_rate) / chance.pick(&[2.0, 6.0, 15.0]),
            },
            6 => FaultKind::Clock { percent: chance.pick(&[-5.0, -1.0, 1.0, 5.0]) },
            7 if matches!(node, NodeId::Player(_)) => FaultKind::InputDelay { value: input_delay(chance) },
            8 if node != keeper => FaultKind::Join,
            9.. if node != keeper => FaultKind::Crash,
            _ => continue,
        };
        scenario.faults.push(Fault { tick, node, kind });
        if kind == FaultKind::Crash && chance.percent(70.0) {
            scenario.faults.push(Fault { tick: tick + ticks, node, kind: FaultKind::Join });
        }
    }
    scenario.faults.sort_by_key(|fault| fault.tick);
}
