//! Rollback sessions for Retick: offline, between peers, under a server and for spectators.
//!
//! Build a [`Session`], call [`update`](Session::update) once a frame, take its events and draw its
//! [`View`]. The clock and the [`Transport`] are handed in, so the same code runs over UDP and in a test.

mod event;
#[cfg(feature = "ggrs")]
pub mod ggrs;
pub mod limits;
mod mac;
mod pacing;
pub mod replay;
mod session;
mod timeline;
pub mod token;
pub mod transport;
mod view;
mod wire;

pub use event::{Certainty, Desync, EndReason, Event, Node, Notice, NoticeId};
pub use retick::{Area, Record, What};
pub use session::{
    BuildError, CommandError, ControlError, InputDelay, InputRequest, LinkStats, OnDesync, Replication,
    RestartError, Session, SessionBuilder, SessionError, Stats, Status,
};
pub use transport::{MAX_DATAGRAM_BYTES, Transport};
pub use view::{Pose, View};
pub use wire::PROTOCOL_VERSION;
pub use wire::terms::Refusal;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

/// Compiles the manual's samples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/prediction.md")]
struct PredictionManual;
