//! What a player sees, tick by tick, in real sessions: between peers, and as the client of a
//! server.
#![expect(clippy::disallowed_types, reason = "views, links and the references for them use floats")]

#[path = "../rig/mod.rs"]
mod rig;

mod abilities;
mod allocation;
mod area;
mod bridge;
mod commands;
mod events;
mod lag;
mod mages;
mod matches;
mod pair;
mod policies;
mod soft;
mod view;
mod yard;
