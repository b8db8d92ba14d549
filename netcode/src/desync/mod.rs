//! Noticing a desync, and finding its first tick and field and who is right.
//!
//! Packets claim a hash that covers every tick so far. On a mismatch the two ends swap their recent
//! hashes, which gives both the first bad tick, and then their worlds of that tick.

mod dispute;
mod vote;
mod watch;

pub(crate) use dispute::{Dispute, DisputeSide};
pub(crate) use vote::{PeerHash, winner};
pub(crate) use watch::{Claim, DesyncWatch, TRUCE};
