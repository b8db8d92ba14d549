//! From a seed to the settings of a match and its network.

use std::ops::RangeInclusive;

use retick::Reuse;
use retick_netcode::{InputDelay, Minority, Replication};

use crate::Scenario;
use crate::chance::Chance;
use crate::scenario::{Policies, Topology};

/// Short, so that a crash costs few ticks. Lengths here are in ticks, so that they suit any tick
/// rate.
const TIMEOUT_TICKS: f64 = 120.0;

pub(super) fn settings(seed: u64, players: &RangeInclusive<u16>) -> Scenario {
    let (mut scenario, chance) = (Scenario::default(), &mut Chance::of(&[seed, 2]));
    scenario.seed = seed;
    scenario.ticks = chance.pick(&[500, 1000, 1000, 2000, 2000, 4000]) + chance.between(0, 300);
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
    let link = &mut scenario.link;
    let mut trip_ticks = chance.pick(&[0.0, 1.0, 3.0, 6.0, 9.0, 15.0]);
    if chance.percent(4.0) {
        // Longer than any peer's window, or than the two seconds of a client's.
        let is_served = scenario.topology == Topology::Server;
        trip_ticks = if is_served { 2.3 * f64::from(scenario.tick_rate).min(100.0) } else { 40.0 };
    }
    link.rtt_ms = (trip_ticks * tick_ms).round();
    scenario.timeout_ms = ((TIMEOUT_TICKS + 4.0 * trip_ticks) * tick_ms).round() as u32;
    link.jitter_ms = (chance.pick(&[0.0, 0.0, 0.5, 1.0, 3.0]) * tick_ms).round();
    link.loss_percent = chance.pick(&[0.0, 0.0, 2.0, 5.0, 10.0, 20.0]);
    link.burst_ticks = chance.pick(&[1.0, 1.0, 1.0, 3.0]);
    link.duplicate_percent = chance.pick(&[0.0, 0.0, 10.0]);
    link.corrupt_percent = chance.pick(&[0.0, 0.0, 5.0]);
    scenario.encrypted = chance.percent(20.0);
    // Runs of losses could outlast the timeout, and then each side would play on.
    if link.burst_ticks == 1.0 && chance.percent(10.0) {
        scenario.minority = Minority::PlayOn;
    }
    scenario.host_migration =
        chance.percent(if scenario.topology == Topology::Server { 50.0 } else { 15.0 });
    if scenario.topology == Topology::Server
        && !scenario.host_migration
        && Chance::of(&[seed, 4]).percent(50.0)
    {
        scenario.replication = Replication::Visible;
    }
    // Unchecked, it takes a crowd before anything is reused, and the offline run is then the judge.
    if chance.percent(5.0) {
        (scenario.bodies, scenario.ticks) = (60, scenario.ticks.min(1000));
    } else {
        scenario.reuse = Reuse::Checked;
    }
    scenario
}

/// For a match in which only what is visible is replicated.
pub(super) fn view(scenario: &mut Scenario) {
    let chance = &mut Chance::of(&[scenario.seed, 5]);
    scenario.view_radius = chance.pick(&[None, Some(1.0), Some(3.0), Some(6.0), Some(15.0)]);
    scenario.view_budget = chance.pick(&[1000, 6000, 30_000, 30_000]);
}

pub(super) fn input_delay(chance: &mut Chance) -> InputDelay {
    use InputDelay::{Auto, Fixed};
    chance.pick(&[Fixed(0), Fixed(0), Fixed(1), Fixed(2), Fixed(6), Auto])
}
