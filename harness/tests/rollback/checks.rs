//! Matches and sync tests hold reuse against the full step, in a game with joints, sensors, spawns
//! and queries.

use retick::mix;
use retick_harness::{Cause, Check, Outcome, Scenario, Subject};

use crate::yard::{Plan, Yard};

/// Odd seeds are in three dimensions.
fn yard() -> Subject<Yard> {
    let plan = |scenario: &Scenario| Plan { seed: scenario.seed, is_solid: scenario.seed % 2 == 1 };
    Subject::with_config(|| Yard, plan).input(|_, player, tick, seed| {
        let deed = mix(mix(seed, player.0.into()), tick.0.into());
        if deed.is_multiple_of(6) { deed } else { 0 }
    })
}

fn scenario(text: &str) -> Scenario {
    Scenario::parse(&format!("ticks = 60\n{text}")).unwrap()
}

fn reused_steps(outcome: &Outcome) -> u64 {
    outcome.nodes.iter().map(|node| node.reused_steps).sum()
}

#[test]
fn peers_and_clients_reuse_under_every_policy_and_agree_with_the_full_step() {
    for (seed, policy) in (0..).zip(["full", "relay", "soft", "owned", "mixed"]) {
        for (seed, topology) in (seed..).zip(["peer", "server"]) {
            let text = format!(
                "reuse = 'checked'\nseed = {seed}\npolicy = '{policy}'\ntopology = '{topology}'"
            );
            let outcome = yard().run(&scenario(&text)).unwrap();
            outcome.assert_ok();
            assert!(reused_steps(&outcome) > 100, "{text}: {}", reused_steps(&outcome));
        }
    }
}

#[test]
fn reuse_is_on_unless_it_is_turned_off() {
    let [usual, off] = ["", "reuse = 'off'"].map(|text| yard().run(&scenario(text)).unwrap());
    assert_eq!((usual.ok, off.ok, usual.offline_hash), (true, true, off.offline_hash));
    assert_eq!((reused_steps(&usual) > 100, reused_steps(&off)), (true, 0));
}

#[test]
fn a_match_catches_dirt_that_fails_to_spread_and_names_the_field() {
    let outcome = yard().run(&scenario("reuse = 'planted'")).unwrap();
    assert_eq!((outcome.ok, outcome.failures[0].check), (false, Check::Reuse), "{outcome}");
    assert!(!outcome.failures[0].fields[0].field.is_empty(), "{outcome}");
}

#[test]
fn a_match_that_one_process_could_not_hold_is_refused_with_its_limit() {
    let error = yard().run(&scenario("players = 8\nbodies = 65535")).unwrap_err().to_string();
    assert!(error.contains("`bodies` must be from 0 to 25000 with 8 nodes"), "{error}");
}

#[test]
fn the_sync_test_catches_dirt_that_fails_to_spread() {
    yard().synctest(&scenario("")).unwrap().assert_ok();
    let outcome = yard().synctest(&scenario("reuse = 'planted'")).unwrap();
    assert_eq!(outcome.cause, Some(Cause::Reuse), "{outcome}");
    assert!(!outcome.desyncs[0].field.is_empty(), "{outcome}");
}
