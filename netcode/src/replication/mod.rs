//! Frames from a host to those who follow it: clients, spectators and peers that are joining.
//!
//! A frame is never resent. Each names a baseline that the follower has acknowledged, and carries the
//! records since, so the next one makes up for any loss. A follower with no baseline gets a full frame.

mod archive;
mod feed;
mod feeder;
mod health;
mod upstream;

pub(crate) use feed::Feed;
pub(crate) use feeder::Feeder;
pub(crate) use upstream::Upstream;
