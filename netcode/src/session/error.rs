//! The errors of a session, one type for each operation.

use core::fmt;
use std::io;

use retick::{Misuse, Player, Players, RestoreError};

/// A mistake in building a session.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildError {
    /// A seat was listed more than once.
    SeatTwice(Player),
    /// A seat below the highest was not listed.
    SeatMissing(Player),
    /// A seat is past the last one of the match.
    NoSuchSeat {
        /// The seat.
        player: Player,
        /// How many there are.
        seats: u16,
    },
    /// A peer, a client or an offline session has no seat of its own.
    NoLocalSeat,
    /// A setting is outside its range.
    OutOfRange {
        /// The builder's method.
        setting: &'static str,
        /// The value given.
        value: u64,
        /// The least allowed.
        least: u64,
        /// The most allowed.
        most: u64,
    },
    /// A setting means nothing to this kind of session.
    NotForThisSession {
        /// The builder's method.
        setting: &'static str,
        /// The kind of session.
        session: &'static str,
    },
    /// The encoding of the game's input or config, or of a player's data, is too long.
    TooLarge {
        /// Which of them.
        what: &'static str,
        /// Its length.
        bytes: usize,
        /// The most allowed.
        most: usize,
    },
    /// Tokens are to be admitted, but there is no secret to check them with.
    NoSecret,
    /// The token grants these seats, and the session asks for others.
    TokenSeats(Players),
    /// The secret is a spectator's, and the session is not.
    SpectatorSecret,
    /// The snapshot to start from is not one of this game, seats and tick rate.
    SavedWorld(RestoreError),
    /// Host migration was asked of a server that replicates only what is visible.
    HiddenStateCannotMigrate,
    /// The view radius is below zero.
    NegativeViewRadius,
    /// This target has no operating system to draw the key of the dice from.
    NoDiceKey,
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SeatTwice(Player(seat)) => write!(f, "seat {seat} is listed twice: list each seat once"),
            Self::SeatMissing(Player(seat)) => {
                write!(
                    f,
                    "seat {seat} is not listed: add .local({seat}), .remote({seat}, address) or .vacant({seat})"
                )
            }
            Self::NoSuchSeat { player: Player(seat), seats } => {
                write!(
                    f,
                    "there is no seat {seat} among {seats}: seats count from 0, and .seats(n) sets how many"
                )
            }
            Self::NoLocalSeat => {
                f.write_str("this session has no seat: add .local(seat), or build a spectator")
            }
            Self::OutOfRange { setting, value, least, most } => {
                write!(f, "{setting} is {value}: choose from {least} to {most}")
            }
            Self::NotForThisSession { setting, session } => {
                write!(f, "{session} has no use for .{setting}(): remove it")
            }
            Self::TooLarge { what, bytes, most } => {
                write!(f, "the game's {what} takes {bytes} bytes: keep it to {most}")
            }
            Self::NoSecret => {
                f.write_str("tokens are checked with the secret that made them: add .secret(secret)")
            }
            Self::SpectatorSecret => f.write_str(
                "the secret lets its holder only watch: build a spectator, which admits no tokens",
            ),
            Self::HiddenStateCannotMigrate => f.write_str(
                "no client holds the hidden state, so none could take over: remove .host_migration() or Replication::Visible",
            ),
            Self::NegativeViewRadius => f.write_str("view_radius is negative: choose 0 or more"),
            Self::NoDiceKey => f.write_str("this target has no source of random bytes: add .dice_key(random)"),
            Self::SavedWorld(error) => write!(f, "the match cannot start from the snapshot: {error}"),
            Self::TokenSeats(seats) if seats.is_empty() => {
                f.write_str("the token grants no seat: build a spectator")
            }
            Self::TokenSeats(seats) => {
                write!(f, "the token grants the seats {seats:?}: build a client, and ask for no others")
            }
        }
    }
}

/// Why an update failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum SessionError {
    /// The transport failed. The update was still carried out, and the session can go on.
    Transport(io::Error),
    /// The game made a mistake. Every later update returns it too.
    Game(Misuse),
    /// The session has no secret and no token, and would have to talk beyond loopback. Nothing was sent
    /// there, and every later update returns this too. See [`insecure`](crate::SessionBuilder::insecure).
    Unsecured,
    /// The session was built for host migration, and its transport does not
    /// [write addresses](crate::Transport::write_address). Every later update returns this too.
    NoAddresses,
}

impl fmt::Display for SessionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Transport(error) => write!(f, "the transport failed: {error}"),
            Self::Game(misuse) => misuse.fmt(f),
            Self::NoAddresses => f.write_str("host migration needs a transport that implements write_address and read_address"),
            Self::Unsecured => f.write_str(
                "a session with no secret talks only over loopback: add .secret(secret), or .insecure() on a network that you trust",
            ),
        }
    }
}

/// Why a restart was not asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RestartError {
    /// The verified match is not finished.
    NotFinished,
    /// Only a playing peer, a server or an offline session can restart.
    NotAllowed,
}

impl fmt::Display for RestartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFinished => "the match is not finished: wait for Event::Finished, or call force_restart",
            Self::NotAllowed => "only a playing peer, a server or an offline session can restart the match",
        })
    }
}

impl core::error::Error for BuildError {}
impl core::error::Error for SessionError {}
impl core::error::Error for RestartError {}
