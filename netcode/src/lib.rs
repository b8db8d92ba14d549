//! Rollback sessions for Retick: offline, between peers, under a server and for spectators.
//!
//! Build a [`Session`], call [`update`](Session::update) once a frame, take its events and draw its
//! [`View`]. The clock and the [`Transport`] are handed in, so the same code runs over UDP and in a
//! test.

mod connection;
mod desync;
mod enquiry;
mod event;
mod follower;
#[cfg(feature = "ggrs")]
pub mod ggrs;
mod key;
pub mod limits;
mod links;
mod pacing;
mod peer;
mod play;
mod playback;
mod post;
mod protocol;
pub mod replay;
mod replication;
mod server;
mod session;
mod timeline;
pub mod token;
pub mod transport;
mod view;

pub use enquiry::{Enquiry, EnquiryError, Invitation};
pub use event::{Certainty, Desync, EndReason, Event, Message, Node, Notice, NoticeId, Wait};
pub use play::{CommandError, Commands, InputDelay, Minority, OnDesync, Replication, Status};
pub use post::MessageError;
pub use protocol::refusal::Refusal;
pub use protocol::{PROTOCOL_VERSION, Reject};
pub use retick::{Area, Record, What};
pub use session::{
    BuildError, ControlError, Guest, InputRequest, LinkStats, PauseError, PlayerDataError,
    RestartError, Session, SessionBuilder, SessionError, Stats,
};
pub use transport::{MAX_DATAGRAM_BYTES, Transport};
pub use view::{Pose, View};
