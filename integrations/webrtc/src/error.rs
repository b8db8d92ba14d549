//! Why a room or one of its links failed.

use core::fmt;

use crate::LINK_TIMEOUT;

/// Why a room could not be opened or entered. Once a player is in, there is none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoomError {
    /// A setting is wrong, as the text says.
    Settings(String),
    /// The system lacks something that WebRTC needs, as the text says.
    Unavailable(String),
    /// The signalling server refused, hung up or did not answer.
    Signalling {
        /// Its address.
        url: String,
        /// What happened.
        reason: String,
    },
    /// Nobody with this code hosts a room.
    NoHost,
    /// The room holds as many as its host allows.
    Full,
    /// The host is there, but no link to it came up.
    Link(LinkError),
}

impl fmt::Display for RoomError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Settings(mistake) => f.write_str(mistake),
            Self::Unavailable(reason) => write!(f, "WebRTC cannot run here: {reason}"),
            Self::Signalling { url, reason } => {
                write!(
                    f,
                    "cannot reach the signalling server at {url} ({reason}): check that it runs"
                )
            }
            Self::NoHost => {
                f.write_str("nobody hosts this room: check its code, or ask for a new one")
            }
            Self::Full => f.write_str("the room is full"),
            Self::Link(error) => write!(f, "cannot connect to the host: {error}"),
        }
    }
}

/// Why a link to another member did not come up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    /// There is no direct route, and no TURN server is set.
    NeedsTurn,
    /// There is no direct route, and the TURN server refused the user name or the credential.
    TurnCredentials {
        /// Its address.
        url: String,
    },
    /// There is no direct route, and the TURN server gave no relay for another reason.
    TurnUnavailable,
    /// This end has a relay, and nothing got through even so.
    NoRoute,
    /// The WebRTC stack gave this error.
    Stack(String),
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NeedsTurn => f.write_str("there is no direct route between the networks: add a TURN server"),
            Self::TurnCredentials { url } => {
                write!(f, "the TURN server at {url} refused the credentials: they are wrong or have expired")
            }
            Self::TurnUnavailable => f.write_str(
                "there is no direct route, and the TURN server gave no relay: check that it runs and has room",
            ),
            Self::NoRoute => {
                write!(f, "nothing got through in {LINK_TIMEOUT:?}, even by relay: a firewall may block it")
            }
            Self::Stack(reason) => write!(f, "WebRTC failed: {reason}"),
        }
    }
}

impl core::error::Error for RoomError {}
impl core::error::Error for LinkError {}
