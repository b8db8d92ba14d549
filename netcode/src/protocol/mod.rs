//! Everything that goes over the wire, as typed values with their codecs. `docs/wire.md` has the
//! format.
//!
//! Nothing here keeps state. A decoder gives a whole value or a [`Reject`], and only reads what it
//! is told of the receiver, so bytes that fail halfway have changed nothing.

pub(crate) mod ballot;
pub(crate) mod bits;
pub(crate) mod checksum;
pub(crate) mod datagram;
pub(crate) mod follow;
pub(crate) mod frame;
pub(crate) mod glimpse;
pub(crate) mod handshake;
pub(crate) mod intent;
pub(crate) mod invitation;
pub(crate) mod member;
pub(crate) mod message;
pub(crate) mod packet;
pub(crate) mod post;
pub(crate) mod records;
pub(crate) mod refusal;
mod reject;
pub(crate) mod runs;
pub(crate) mod terms;
pub(crate) mod values;

pub use reject::Reject;
pub(crate) use reject::{Rejections, require};

/// The version of the wire format. Nodes whose versions differ refuse each other.
pub const PROTOCOL_VERSION: u16 = 2;
