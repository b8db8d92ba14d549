//! The bounds that a game can meet. `docs/limits.md` explains them.

/// The most seats in a match between peers.
pub const MAX_PEER_SEATS: u8 = 16;
/// The most spectators attached to one node. Each of them can host as many again.
pub const MAX_SPECTATORS: usize = 1024;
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
/// A node remembers the tokens of this many kicked players.
pub const MAX_REVOKED_TOKENS: usize = 1024;
/// An update that has decoded this many deltas leaves any further datagrams for the next one.
pub const MAX_DELTAS_PER_UPDATE: usize = 64;
