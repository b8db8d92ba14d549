//! Why a server does not start, and why it makes no match.

use std::io;

/// Why a server did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The key is missing or weak. The error never repeats it.
    #[error(
        "set RETICK_FLEET_KEY or --key-file to 32 or more ASCII letters, digits or signs: \
         `openssl rand -hex 32` makes them"
    )]
    Key,
    /// Matches listen on every address, so none could be given to their players.
    #[error("--bind is every address: name the one that players dial with --public-host")]
    NoPublicHost,
    /// The system refused.
    #[error("cannot {0}: {1}")]
    Io(String, #[source] io::Error),
}

/// Why an order made no match.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OrderError {
    #[error("{0}")]
    Invalid(String),
    /// Another server may take the same order.
    #[error("{0}")]
    Unavailable(&'static str),
    /// Another server may take it too.
    #[error("this server cannot write to its folder: {0}")]
    Disk(io::Error),
    #[error("{0}")]
    Failed(String),
}
