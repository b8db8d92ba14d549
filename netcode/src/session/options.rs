//! The settings of a session.

use core::time::Duration;

use retick::Tick;

/// How many ticks after it is read a local input takes effect. Each tick of delay is one less to predict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputDelay {
    /// This many. A client uses no more than its round trip, which already leaves nothing to predict.
    Fixed(u32),
    /// Follows the round trip, a tick at a time: it leaves 4 ticks to prediction, and adds at most 4
    /// unless the window needs more. In lockstep it covers the whole trip.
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
}

/// What a peer does once a desync has been reported. Clients and spectators take their host's world
/// unless they stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDesync {
    /// Play on as it is.
    #[default]
    Report,
    /// End the session.
    Stop,
    /// Take the world of the majority; on a tie, of the side with the lowest seat.
    Resync,
}

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub tick_rate: u16,
    pub input_delay: InputDelay,
    pub window_ticks: u32,
    pub catch_up_ticks: u32,
    pub timeout: Duration,
    pub connect_timeout: Duration,
    pub on_desync: OnDesync,
    pub stop_at: Tick,
}
