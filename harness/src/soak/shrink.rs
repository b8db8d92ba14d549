//! Makes a failing scenario smaller for as long as it fails the same check.

use crate::Scenario;
use crate::check::{Check, Failure};
use crate::scenario::keys::every_key;

/// The most matches played to shrink one failure.
const MAX_TRIES: usize = 300;

/// `play` gives a scenario's first failure.
pub(super) fn shrink(
    (mut scenario, mut failure): (Scenario, Failure),
    play: impl Fn(&Scenario) -> Option<Failure>,
) -> (Scenario, Failure) {
    // After a success the list is shorter or the same step applies again, so the place in it is
    // kept.
    let (mut place, mut failed_in_a_row) = (0, 0);
    for _ in 0..MAX_TRIES {
        let mut candidates = simpler(&scenario, failure.check);
        if failed_in_a_row >= candidates.len() {
            break;
        }
        place %= candidates.len();
        let candidate = candidates.swap_remove(place);
        match play(&candidate).filter(|found| found.check == failure.check) {
            Some(found) => (scenario, failure, failed_in_a_row) = (candidate, found, 0),
            None => (place, failed_in_a_row) = (place + 1, failed_in_a_row + 1),
        }
    }
    (scenario, failure)
}

/// Each scenario that is one step simpler, the boldest steps first.
fn simpler(scenario: &Scenario, check: Check) -> Vec<Scenario> {
    let mut found = Vec::new();
    let mut offer = |change: &dyn Fn(&mut Scenario)| {
        let mut candidate = scenario.clone();
        change(&mut candidate);
        if candidate != *scenario && candidate.validate().is_ok() {
            found.push(candidate);
        }
    };
    (0..scenario.faults.len()).for_each(|index| offer(&|simple| _ = simple.faults.remove(index)));
    // Any match fails to finish if it ends before a joiner is in.
    if check != Check::Progress {
        offer(&|simple| simple.ticks = simple.ticks.div_ceil(2));
        offer(&|simple| simple.ticks -= simple.ticks / 8);
    }
    offer(&|simple| simple.spectators = simple.spectators.saturating_sub(1));
    offer(&|simple| simple.players -= 1);
    offer(&|simple| simple.bodies /= 2);
    let kept = ["game", "players", "bodies", "ticks", "seed", "timeout_ms"];
    for key in every_key().filter(|key| !kept.contains(&key.name)) {
        offer(&key.reset);
    }
    for index in 0..scenario.faults.len() {
        offer(&|simple| {
            simple.faults[index].kind.ticks_mut().into_iter().for_each(|ticks| *ticks /= 2)
        });
    }
    found
}
