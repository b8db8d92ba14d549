//! The bounds that a game can meet. `docs/limits.md` explains them.

/// The most seats in a match between peers.
pub const MAX_PEER_SEATS: u8 = 16;
/// The most seats in a match whose host may be succeeded.
pub const MAX_MIGRATING_SEATS: u8 = 64;
/// What a client that is sent only what it sees receives in a second, unless its server is told
/// otherwise.
pub const DEFAULT_VIEW_BUDGET: u32 = 30_000;
/// The most spectators that one node can be built to feed. Each of them can host as many again.
pub const MAX_SPECTATORS: usize = 1024;
/// How many spectators a node feeds unless it is told otherwise. A client feeds none.
pub const DEFAULT_SPECTATORS: usize = 8;
/// The most bytes in the encoding of an input.
pub const MAX_INPUT_BYTES: usize = 256;
/// The most bytes in the encoding of a command, not counting zeros at its end.
pub const MAX_COMMAND_BYTES: usize = 512;
/// The most bytes in the encoding of a config.
pub const MAX_CONFIG_BYTES: usize = 8192;
/// The most commands of one seat that can wait for their verdicts.
pub const MAX_COMMANDS_IN_FLIGHT: usize = 32;
/// The most ticks that a peer can predict.
pub const MAX_WINDOW_TICKS: u32 = 64;
/// The longest input delay.
pub const MAX_INPUT_DELAY_TICKS: u32 = 32;
/// The fastest tick rate.
pub const MAX_TICK_RATE: u16 = 240;
/// The longest delay of a spectator: an hour at 60 ticks a second.
pub const MAX_SPECTATOR_DELAY_TICKS: u32 = 216_000;
/// The longest delay that a host can impose on its spectators: five minutes at 60 ticks a second.
pub const MAX_LEAST_SPECTATOR_DELAY_TICKS: u32 = 18_000;
/// The longest round trip on which a client can play.
pub const MAX_ROUND_TRIP_TICKS: u32 = 400;
/// The most bytes that a world may take as a full frame, for a join or a repair.
pub const MAX_WORLD_BYTES_ON_WIRE: usize = 32 << 20;
/// Past this many untaken events, the oldest are dropped and counted.
pub const MAX_QUEUED_EVENTS: usize = 1 << 17;
/// An update leaves any further datagrams for the next one.
pub const MAX_DATAGRAMS_PER_UPDATE: usize = 16_384;
/// So it does once a socket has given this many errors in place of datagrams.
pub const MAX_RECEIVE_ERRORS_PER_UPDATE: usize = 4096;
/// A session ends after this long, 90 days, before its ticks could run out at the fastest rate.
pub const MAX_SESSION_AGE: core::time::Duration = core::time::Duration::from_secs(90 * 86_400);
/// An update answers this many diallers at most. The others ask again.
pub const MAX_HANDSHAKES_PER_UPDATE: usize = 32;
/// A node remembers this many unexpired tokens of kicked players. Past that it forgets the one that
/// expires first, and refuses every token that expires no later.
pub const MAX_REVOKED_TOKENS: usize = 1 << 16;
/// An update that has decoded this many deltas leaves any further datagrams for the next one.
pub const MAX_DELTAS_PER_UPDATE: usize = 64;
/// The most bytes in one of the game's messages.
pub const MAX_MESSAGE_BYTES: usize = 1024;
/// What one node's messages may take, each counted with 32 bytes more. A lull saves up eight
/// seconds' worth.
pub const MESSAGE_BYTES_PER_SECOND: u32 = 1024;
/// A link that falls this many messages behind is closed.
pub const MAX_MESSAGES_KEPT: usize = 16_384;
/// The most bytes in an address that a [`Transport`](crate::Transport) writes for another node.
pub const MAX_ADDRESS_BYTES: usize = 64;
/// A node answers this many [enquiries](crate::Enquiry) at a time. The others wait their turn.
pub const MAX_ENQUIRERS: usize = 16;
/// The longest that a node can be allowed to pause one match: a day.
pub const MAX_PAUSE: core::time::Duration = core::time::Duration::from_secs(86_400);
/// The furthest that the view can run ahead.
pub const MAX_RUN_AHEAD_TICKS: u32 = 8;
