//! The protocol below the sessions: bits, handshakes and links. It does no IO and reads no clock.
//! `docs/wire.md` has the format.

pub(crate) mod access;
pub(crate) mod bits;
mod cookie;
pub(crate) mod endpoint;
mod fragments;
pub(crate) mod handshake;
pub(crate) mod link;
#[cfg_attr(not(feature = "snow"), path = "noise/absent.rs")]
mod noise;
pub(crate) mod outbox;
pub(crate) mod records;
mod reliable;
mod seal;
pub(crate) mod terms;
pub(crate) mod timing;
pub(crate) mod values;

/// The version of the wire format. Nodes whose versions differ refuse each other.
pub const PROTOCOL_VERSION: u16 = 1;
