//! The harness's checks, and that each of them can fail.
#![expect(clippy::disallowed_types, reason = "statistics, and bugs planted on purpose")]

mod builds;
mod faults;
mod fixture;
mod network;
mod planted;
mod recording;
mod replays;
mod scenarios;
