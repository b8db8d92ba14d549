//! What a node says of itself in a handshake: what it is, what it wants, and how it runs its match.

use core::time::Duration;

use retick::{ManyPlayers, Players, State, Tick};

/// What a node is and wants, as it tells the other end of a link.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    Peer(PeerIntent),
    /// Asks for `seats`, and for `any` more. Those that were last held under `resume_key` come
    /// first.
    Client {
        seats: ManyPlayers,
        any: u8,
        resume_key: Option<u64>,
        /// Tells this process from others on the same seats.
        incarnation: u32,
        /// Whether its players bring data, which must be there when they join.
        has_data: bool,
    },
    /// A delayed spectator cannot use state, which must be applied as it comes.
    Spectator {
        takes_state: bool,
    },
    /// Answers a client or a spectator, whose ticks it holds back by `delay_ticks`.
    Host {
        granted: ManyPlayers,
        sends_state: bool,
        delay_ticks: u32,
        house: House,
    },
    Heir(HeirIntent),
    /// Asks for the terms of the match, and for nothing else.
    Enquirer,
}

/// How a host runs its match, as it tells those who follow it.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct House {
    /// The host's own. They count only among peers and under host migration, which have 64 seats at
    /// most.
    pub seats: Players,
    /// The fewest players with which the match starts, while it is in its lobby; otherwise 0.
    pub lobby: u8,
    pub pause_limit_ms: u32,
    pub timeout_ms: u16,
    /// Whether the followers learn the players' addresses, to turn to them when their host has
    /// gone.
    pub migrates: bool,
    /// The least delay for spectators, which a successor keeps to.
    pub spectator_delay_ticks: u32,
    /// Whether its followers are sent only what they see.
    pub hides: bool,
}

impl House {
    pub fn pause_limit(&self) -> Duration {
        Duration::from_millis(self.pause_limit_ms.into())
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.max(1000).into())
    }
}

/// What a client whose host has gone says to the others.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HeirIntent {
    pub seats: Players,
    pub incarnation: u32,
    /// Whether it holds all that the host of its epoch took over. One that does not can only
    /// follow.
    pub may_vote: bool,
    /// The epoch and the last tick of its log.
    pub epoch: u32,
    pub last: Tick,
}

/// What a peer says of itself.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PeerIntent {
    pub seats: Players,
    /// The seats with which it means to start the match; none once it knows that the match has
    /// begun.
    pub founders: Players,
    /// Tells this process from others on the same seats. It is never 0.
    pub incarnation: u32,
    /// The silence after which it drops another peer.
    pub timeout_ms: u16,
    /// These two as in a [`House`].
    pub lobby: u8,
    pub pause_limit_ms: u32,
    /// The hash of the saved world that it means to start from, or 0.
    pub saved_hash: u64,
}
