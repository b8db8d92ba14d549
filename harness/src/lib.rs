//! Finds desyncs in any Retick game, on a simulated network and in virtual time.
//!
//! One line gives a game all the commands of the `retick` binary:
//!
//! ```no_run
//! # use retick_minimal::Minimal as MyGame;
//! fn main() -> std::process::ExitCode {
//!     retick_harness::main(MyGame)
//! }
//! ```
//!
//! A [`Subject`] adds bots and a config, and runs the same checks from a `#[test]`. A [`Harness`]
//! puts several games in one binary. The [`network`] also serves tests that drive sessions by hand.
#![expect(
    clippy::disallowed_types,
    reason = "rates and percentages are floats, and real matches read the clock"
)]

#[doc(hidden)]
pub mod access;
mod chance;
mod check;
mod cli;
mod console;
mod driver;
mod error;
mod golden;
#[cfg(not(target_family = "wasm"))]
mod live;
pub mod network;
mod output;
mod platforms;
mod recording;
mod replays;
mod report;
mod run;
pub mod scenario;
mod soak;
mod subject;
mod synctest;
mod table;
mod text;

pub use check::{Check, EventCounts, Failure, Field, Hash, KeyCounts};
pub use cli::Harness;
pub use error::Error;
pub use replays::Verification;
pub use run::{NodeOutcome, Outcome, Reported};
#[doc(no_inline)]
pub use scenario::{NodeId, Scenario};
pub use soak::{SoakFailure, SoakOutcome};
pub use subject::Subject;
pub use synctest::{Cause, SyncOutcome};

/// Runs the command in the program's arguments on `game`, under its default config and with random
/// bots.
pub fn main<G: retick::Game<Config: Default> + Clone>(game: G) -> std::process::ExitCode {
    Harness::new(Subject::new(game)).main()
}
