//! The settings of a session.

use core::time::Duration;

/// How many ticks after it is read a local input takes effect. Each tick of delay is one less to
/// predict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputDelay {
    /// This many. A client uses no more than its round trip, which already leaves nothing to
    /// predict, and no less than what of that trip its window cannot cover.
    Fixed(u32),
    /// Follows the round trip, a tick at a time: it leaves 4 ticks to prediction, and adds at most
    /// 4 unless the window needs more. In lockstep it covers the whole trip.
    Auto,
}

/// What a server's frames carry besides the records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replication {
    /// A hash. Bandwidth does not depend on the size of the world.
    #[default]
    Inputs,
    /// A lossless delta of the world, which overwrites what the client computed.
    State,
    /// Only what each seat [sees](retick::Game::see), within a byte budget. The rest never leaves
    /// the server.
    Visible,
}

/// What a node does once a desync has been reported. Clients and spectators take their host's world
/// unless they stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDesync {
    /// Play on as it is, apart from the other peers. It is for debugging.
    Report,
    /// End the session.
    Stop,
    /// Take the world of the majority; on a tie, of the side with the lowest seat. Peers that this
    /// does not bring together part: a strict majority that agrees plays on, and every other peer
    /// ends.
    #[default]
    Resync,
}

/// What a peer does once it no longer hears a strict majority of the last agreed roster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Minority {
    /// End with [`EndReason::NoMajority`](crate::EndReason::NoMajority), so that a match has one
    /// outcome.
    #[default]
    End,
    /// Drop the others and play on. Each side of a cut then has a match, and a winner, of its own.
    PlayOn,
}

/// How long a node waits for another.
#[derive(Clone, Copy)]
pub(crate) struct Timeouts {
    /// For one that has fallen silent.
    pub silence: Duration,
    /// For one that has never answered.
    pub connect: Duration,
}
