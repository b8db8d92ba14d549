//! One error for callers that cannot match on Rust's types.

use std::fmt;

use retick_netcode::SessionError;

/// What went wrong, in words, with a kind to act on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A setting, a value or a file's content is wrong. Nothing has changed.
    Invalid,
    /// The session cannot do that now. Nothing has changed.
    Refused,
    /// A socket or a file failed. A session can go on.
    Io,
    /// The session cannot go on, and every later update says so too.
    Fatal,
    /// The same inputs gave another world.
    Mismatch,
}

impl Error {
    /// An error that reads as `message`.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// One of [`ErrorKind::Invalid`].
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// One of [`ErrorKind::Refused`].
    pub fn refused(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub(crate) fn io(doing: impl fmt::Display, cause: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format_args!("cannot {doing}: {cause}"))
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<SessionError> for Error {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Transport(_) => Self::new(ErrorKind::Io, error),
            SessionError::Unsecured => Self::new(
                ErrorKind::Fatal,
                "a session with no secret talks only over loopback: set secret, or insecure on a network that you trust",
            ),
            _ => Self::new(ErrorKind::Fatal, error),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
