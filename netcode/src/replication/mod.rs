//! Frames from a host to those who follow it: clients, spectators and peers that are joining.
//!
//! A frame is never resent. Each names a baseline that the follower has acknowledged, and carries
//! the records since, so the next one makes up for any loss. A follower with no baseline gets a
//! full frame.
//!
//! A server that hides what a seat may not see sends neither. Each of its links has a stream of
//! glimpses instead.

mod archive;
mod feed;
mod feeder;
mod health;
mod inflow;
mod outflow;
mod projection;
mod upstream;

pub(crate) use feed::Feed;
pub(crate) use feeder::Feeder;
pub(crate) use projection::{Projection, ViewSettings};
pub(crate) use upstream::{Upstream, ViewProgress};
