//! The rows about sessions: their cost, bandwidth and stalls beside ggrs, and a server's overhead.

pub mod link;
pub mod ours;
pub mod race;
mod server;
mod theirs;

use std::cell::LazyCell;

use crate::report::{Figures, Report};
use race::{Course, Score, nanoseconds, race, sleep, spin};

/// The bots' inputs are worked out beforehand, and repeat after this many ticks.
const SCRIPT_TICKS: usize = 1024;

/// Two peers, 100 ms apart.
pub const TWO: Course = Course { players: 2, matches: 1, round_trip_ms: 100, loss_percent: 0, wait: spin };
/// Four peers, 100 ms apart.
pub const FOUR: Course = Course { players: 4, ..TWO };
/// One match is too few: a single long run of losses decides it.
const LOSSY: Course = Course { matches: 16, round_trip_ms: 200, loss_percent: 20, wait: sleep, ..TWO };

fn figures([ours, theirs]: [Score; 2], figure: fn(Score) -> f64) -> Figures {
    (figure(ours), vec![("ggrs", figure(theirs))])
}

/// Adds the rows.
pub fn measure(report: &mut Report) {
    let (two, cost) = (LazyCell::new(|| race(TWO, nanoseconds)), |score: Score| score.typical_cost);
    report.row("session/2p", "ns per tick", || figures(*two, cost));
    report.row("session/4p", "ns per tick", || figures(race(FOUR, nanoseconds), cost));
    report.row("wake/2p", "ns per tick", || figures(race(Course { wait: sleep, ..TWO }, nanoseconds), cost));
    report.row("wire/2p", "bytes/s", || figures(*two, |score| score.bytes_per_second));
    report.row("packets/2p", "packets/s", || figures(*two, |score| score.packets_per_second));
    report.row("stall/2p", "ticks in 600", || figures(race(LOSSY, nanoseconds), |score| score.lost_ticks));
    report.row("server/64", "us", server::race);
}
