//! What surrounds the play: lobbies, messages, pauses, rematches, bots, a host who leaves, and
//! tuning.

#[path = "../rig/mod.rs"]
mod rig;

mod feel;
mod lobby;
mod messages;
mod migration;
mod party;
mod pause;
mod results;
