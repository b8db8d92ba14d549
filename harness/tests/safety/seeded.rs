//! A quick run of every fuzz target, on seeded bytes.

use std::panic::AssertUnwindSafe;

use retick::mix;

use crate::targets;

/// Runs `cases` inputs, of which at least `least_percent` must get past the target's first checks.
/// `RETICK_CASES` asks for more.
pub fn sweep(
    mut target: impl FnMut(&[u8]) -> bool,
    cases: u64,
    input_bytes: u64,
    least_percent: u64,
) {
    let cases = std::env::var("RETICK_CASES").map_or(cases, |cases| cases.parse().unwrap());
    let (mut deep, mut failed) = (0, Vec::new());
    for seed in 0..cases {
        let bytes: Vec<u8> = (0..input_bytes).map(|at| mix(seed, at) as u8).collect();
        match std::panic::catch_unwind(AssertUnwindSafe(|| target(&bytes))) {
            Ok(is_deep) => deep += u64::from(is_deep),
            Err(_) => failed.push(seed),
        }
    }
    assert!(failed.is_empty(), "these seeds panicked: {failed:?}");
    assert!(
        deep * 100 >= cases * least_percent,
        "only {deep} of {cases} got past the first checks"
    );
}

#[test]
fn spoiled_deltas_and_snapshots_are_refused_or_harmless() {
    sweep(targets::worlds::run, 10_000, 64, 5);
}

#[test]
fn spoiled_replays_are_refused_or_harmless() {
    sweep(targets::replays::run, 3000, 64, 10);
}

#[test]
fn forged_and_damaged_datagrams_change_nothing() {
    sweep(targets::packets::run, 300, 256, 80);
}

#[test]
fn only_the_genuine_token_is_admitted() {
    sweep(targets::tokens::run, 2000, 64, 5);
}

#[test]
fn a_rogue_node_panics_nobody_and_a_rogue_follower_stops_nobody() {
    sweep(targets::live::run, 600, 200, 90);
}
