//! Counts the allocations of the session rows. The counter slows every allocation down, so it has a
//! program of its own, in which nothing is timed.
#![expect(clippy::disallowed_types, reason = "the figures are means")]

use retick_benches::sessions::race::race;
use retick_benches::sessions::{FOUR, TWO};

fn allocations(work: &mut dyn FnMut()) -> f64 {
    allocation_counter::measure(work).count_total as f64
}

fn main() {
    for (name, course) in [("session/2p", TWO), ("session/4p", FOUR)] {
        let [ours, theirs] = race(course, allocations).map(|score| score.mean_cost);
        println!("{name}: allocations per tick: retick {ours}, ggrs {theirs:.1}");
    }
}
