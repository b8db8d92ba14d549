//! The errors of a session, one type for each operation.

use std::io;

use retick::{Misuse, Player, Players, RestoreError};

/// A mistake in building a session.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A seat was listed more than once.
    #[error("seat {} is listed twice: list each seat once", .0.index())]
    SeatTwice(Player),
    /// A seat below the highest was not listed.
    #[error("seat {seat} is not listed: add .local({seat}), .remote({seat}, address) or .vacant({seat})", seat = .0.index())]
    SeatMissing(Player),
    /// A seat is past the last one of the match.
    #[error("there is no seat {} among {seats}: seats count from 0, and .seats(n) sets how many", .player.index())]
    NoSuchSeat {
        /// The seat.
        player: Player,
        /// How many there are.
        seats: u16,
    },
    /// A peer, a client or an offline session has no seat of its own.
    #[error("this session has no seat: add .local(seat), or build a spectator")]
    NoLocalSeat,
    /// A setting is outside its range.
    #[error("{setting} is {value}: choose from {least} to {most}")]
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
    #[error("{session} has no use for .{setting}(): remove it")]
    NotForThisSession {
        /// The builder's method.
        setting: &'static str,
        /// The kind of session.
        session: &'static str,
    },
    /// The encoding of the game's input or config, or of a player's data, is too long.
    #[error("the game's {what} takes {bytes} bytes: keep it to {most}")]
    TooLarge {
        /// Which of them.
        what: &'static str,
        /// Its length.
        bytes: usize,
        /// The most allowed.
        most: usize,
    },
    /// Tokens are to be admitted, but there is no secret to check them with.
    #[error("tokens are checked with the secret that made them: add .secret(secret)")]
    NoSecret,
    /// The token grants these seats, and the session asks for others.
    #[error("the token grants {}", seats_and_advice(*.0))]
    TokenSeats(Players),
    /// The secret is a spectator's, and the session is not.
    #[error("the secret lets its holder only watch: build a spectator, which admits no tokens")]
    SpectatorSecret,
    /// The snapshot to start from is not one of this game, seats and tick rate.
    #[error("the match cannot start from the snapshot: {0}")]
    SavedWorld(RestoreError),
    /// Host migration was asked of a server that replicates only what is visible.
    #[error(
        "no client holds the hidden state, so none could take over: remove .host_migration() or Replication::Visible"
    )]
    HiddenStateCannotMigrate,
    /// The view radius is below zero.
    #[error("view_radius is negative: choose 0 or more")]
    NegativeViewRadius,
    /// This target has no operating system to draw the key of the dice from.
    #[error("this target has no source of random bytes: add .dice_key(random)")]
    NoDiceKey,
}

fn seats_and_advice(granted: Players) -> String {
    if granted.is_empty() {
        "no seat: build a spectator".to_owned()
    } else {
        format!("the seats {granted:?}: build a client, and ask for no others")
    }
}

/// Why an update failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SessionError {
    /// The transport failed. The update was still carried out, and the session can go on.
    #[error("the transport failed: {0}")]
    Transport(io::Error),
    /// The game made a mistake. Every later update returns it too.
    #[error("{0}")]
    Game(Misuse),
    /// The session has no secret and no token, and would have to talk beyond loopback. Nothing was
    /// sent there, and every later update returns this too. See
    /// [`insecure`](crate::SessionBuilder::insecure).
    #[error(
        "a session with no secret talks only over loopback: add .secret(secret), or .insecure() on a network that you trust"
    )]
    Unsecured,
    /// The session was built for host migration, and its transport does not
    /// [write addresses](crate::Transport::write_address). Every later update returns this too.
    #[error("host migration needs a transport that implements write_address and read_address")]
    NoAddresses,
}

/// Why a restart was not asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestartError {
    /// The verified match is not finished.
    #[error("the match is not finished: wait for Event::Finished, or call force_restart")]
    NotFinished,
    /// Only a playing peer, a server or an offline session can restart.
    #[error("only a playing peer, a server or an offline session can restart the match")]
    NotAllowed,
}
