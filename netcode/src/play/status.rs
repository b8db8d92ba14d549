//! How far a session has come, and how it is brought to an end.

use crate::event::EndReason;

/// How far a session has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is waiting for the others, or for the world of a match in progress.
    Connecting,
    /// It has a seat in a [lobby](crate::Session::lobby), and the match has not begun.
    Lobby,
    /// It runs ticks and takes commands.
    Playing,
    /// It follows a match in which it has no seat.
    Watching,
    /// It is over.
    Ended(EndReason),
}

/// A topology's finding that its session cannot go on.
pub(crate) enum Ending {
    /// With this update.
    Now(EndReason),
    /// Once the others have all that they need from this node, or after a second.
    AfterHandover(EndReason),
}

impl From<EndReason> for Ending {
    fn from(reason: EndReason) -> Self {
        Self::Now(reason)
    }
}
