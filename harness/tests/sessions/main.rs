//! Sessions through everything that a network and its users do to them.
#![expect(clippy::disallowed_types, reason = "links and clocks are described with floats")]

#[path = "../rig/mod.rs"]
mod rig;

mod building;
mod churn;
mod desyncs;
mod games;
mod large;
mod majority;
mod membership;
mod pacing;
mod peers;
mod recovery;
mod server;
mod spectators;
