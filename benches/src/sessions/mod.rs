//! The rows about sessions: their cost, bandwidth and stalls beside ggrs, and a server's overhead.

pub mod link;
pub mod ours;
pub mod race;
mod server;
mod theirs;

use std::cell::LazyCell;

use crate::report::{Figures, Report};
use race::{Course, Score, nanoseconds, race, sprint};

/// The bots' inputs are worked out beforehand, and repeat after this many ticks.
const SCRIPT_TICKS: usize = 1024;

/// Two peers, 100 ms apart.
pub const TWO: Course = Course { players: 2, matches: 1, round_trip_ms: 100, loss_percent: 0 };
/// Four peers, 100 ms apart.
pub const FOUR: Course = Course { players: 4, ..TWO };
/// One match is too few: a single long run of losses decides it.
const LOSSY: Course = Course { matches: 16, round_trip_ms: 200, loss_percent: 20, ..TWO };

fn figures([ours, theirs]: [Score; 2], figure: fn(Score) -> f64) -> Figures {
    (figure(ours), vec![("ggrs", figure(theirs))])
}

/// Adds the rows.
pub fn measure(report: &mut Report) {
    for (name, course) in [("session/2p", TWO), ("session/4p", FOUR)] {
        report.row(name, "ns per tick", || {
            let [ours, theirs] = sprint(course);
            (ours, vec![("ggrs", theirs)])
        });
    }
    let two = LazyCell::new(|| race(TWO, nanoseconds));
    report.row("wake/2p", "ns per tick", || figures(*two, |score| score.typical_cost));
    report.row("wire/2p", "bytes/s", || figures(*two, |score| score.bytes_per_second));
    report.row("packets/2p", "packets/s", || figures(*two, |score| score.packets_per_second));
    report.row("stall/2p", "ticks in 600", || {
        figures(race(LOSSY, nanoseconds), |score| score.lost_ticks)
    });
    report.row("server/64", "us", || server::race(server::SHARED));
    report.row("server/200", "us", || server::race(server::VISIBLE));
}
