//! The types and constants of the header.

use std::ffi::{c_char, c_void};

use retick_host::EventKind;

/// The version of this header. `retick_abi_version` gives the library's, and the two must be equal.
pub const RETICK_ABI_VERSION: u32 = 1;
/// The room that `retick_secret_generate` needs.
pub const RETICK_SECRET_BYTES: u32 = 65;
/// In place of a seat: nobody, or for a message everybody.
pub const RETICK_NO_SEAT: i32 = -1;
/// The most bytes in a block game's state.
pub const RETICK_MAX_STATE_BYTES: u32 = 4194304;
/// The most bytes in a block game's input.
pub const RETICK_MAX_INPUT_BYTES: u32 = 32;
/// The most bytes in a block game's config.
pub const RETICK_MAX_CONFIG_BYTES: u32 = 256;
/// The most cues of one tick of a block game.
pub const RETICK_MAX_CUES: u32 = 64;

/// How a call went. After anything but OK and ABSENT, `retick_error_message` says why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum RetickResult {
    /// It worked.
    Ok = 0,
    /// There is no such thing now: no event, no such component, no hash of that tick. It is not an
    /// error.
    Absent = 1,
    /// A pointer was null.
    NullPointer = 2,
    /// A handle is closed, or was never opened.
    StaleHandle = 3,
    /// A buffer is too short. Nothing is lost: call again with more room.
    ShortBuffer = 4,
    /// A setting, a value or a file's content is wrong.
    Invalid = 5,
    /// The session cannot do that now.
    Refused = 6,
    /// The session is inside another call, on another thread or further up this one's stack.
    Busy = 7,
    /// A socket or a file failed. The session can go on.
    Io = 8,
    /// The session cannot go on. Close it.
    Fatal = 9,
    /// The same inputs gave another state.
    Mismatch = 10,
    /// Rust code panicked. A session that it happened in can only be closed.
    Panicked = 11,
}

/// How far a session has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum RetickStatus {
    /// It waits for the others.
    Connecting = 0,
    /// It has a seat in a lobby.
    Lobby = 1,
    /// It runs ticks and takes commands.
    Playing = 2,
    /// It follows a match in which it has no seat.
    Watching = 3,
    /// It is over.
    Ended = 4,
}

/// How sure an event is. An id comes as predicted and later as confirmed or cancelled, or just once
/// as unpredicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum RetickCertainty {
    /// It is final, and was never predicted. The session's own events all are.
    Unpredicted = 0,
    /// It happened on a predicted tick.
    Predicted = 1,
    /// What was predicted did happen.
    Confirmed = 2,
    /// What was predicted did not happen.
    Cancelled = 3,
}

/// Which world is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum RetickMoment {
    /// The view, smoothed. A resource or a block is the predicted one.
    Drawn = 0,
    /// The newest world.
    Predicted = 1,
    /// The newest world that is final.
    Verified = 2,
}

/// How one node predicts an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum RetickPolicy {
    /// As its prefab says.
    OfPrefab = 0,
    /// It is predicted and rolled back.
    Full = 1,
    /// It is drawn between verified ticks.
    Relay = 2,
    /// It is predicted, and steered toward the truth.
    SoftCorrection = 3,
    /// Full for a local owner, and otherwise Relay.
    PredictedIfOwned = 4,
}

/// A game. No id is used twice, and 0 never is.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RetickGame {
    /// What the library knows it by.
    pub id: u64,
}

/// One node of a match. No id is used twice, and 0 never is.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RetickSession {
    /// What the library knows it by.
    pub id: u64,
}

/// The bytes in each of a game's types.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RetickSizes {
    /// The match's settings.
    pub config_bytes: u32,
    /// What a player holds down.
    pub input_bytes: u32,
    /// A one-shot action.
    pub command_bytes: u32,
    /// The data of a game event.
    pub event_bytes: u32,
}

/// A component or a resource that the game exports.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RetickValue {
    /// Its place among the game's.
    pub index: u32,
    /// The length of its encoding.
    pub bytes: u32,
}

/// An entity as it should be drawn.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RetickEntity {
    /// It stays the same through rollbacks, and is the same on every node.
    pub id: u64,
    /// What it was spawned as: see `retick_prefab_id`.
    pub prefab: u64,
    /// x, y and z, smoothed. In 2D, z is 0.
    pub position: [f32; 3],
    /// A quaternion's x, y, z and w, smoothed. In 2D it turns about z.
    pub rotation: [f32; 4],
    /// Its owner's seat, or `RETICK_NO_SEAT`.
    pub owner: i32,
    /// Whether it has a position at all.
    pub has_pose: bool,
}

/// Something that happened. Its kind says which fields count, and the others are 0 or
/// `RETICK_NO_SEAT`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RetickEvent {
    /// What it tells of.
    pub kind: EventKind,
    /// How sure it is.
    pub certainty: RetickCertainty,
    /// The same for a prediction and for what settles it; or a command's number.
    pub id: u64,
    /// The entity that it came from.
    pub source: u64,
    /// The entity that it happened to.
    pub subject: u64,
    /// The source's prefab, in news of an entity.
    pub prefab: u64,
    /// When it happened.
    pub tick: u32,
    /// Whom it concerns.
    pub seat: i32,
    /// The number of this session's command that caused it.
    pub command: u32,
    /// A reason, a flag or a count.
    pub code: u32,
    /// The length of its data. Text is UTF-8, with no terminator.
    pub data_bytes: u32,
}

/// Where a session stands.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RetickInfo {
    /// How far it has come.
    pub status: RetickStatus,
    /// How many seats the match has.
    pub seats: u32,
    /// The newest tick that is final.
    pub verified_tick: u32,
    /// The newest tick.
    pub predicted_tick: u32,
    /// The longest of its links.
    pub round_trip_us: u32,
    /// The input delay now.
    pub input_delay_ticks: u32,
    /// How often predicted ticks were run again.
    pub rollbacks: u64,
    /// Bytes of datagrams sent.
    pub bytes_sent: u64,
    /// Bytes of datagrams received.
    pub bytes_received: u64,
    /// Whether the match rests on the tick of a pause.
    pub is_paused: bool,
}

/// Who has a seat.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RetickSeat {
    /// It is played on this node.
    pub is_local: bool,
    /// It is played in the predicted world.
    pub is_present: bool,
    /// Its player is in the lobby.
    pub is_in_lobby: bool,
    /// They have readied up.
    pub is_ready: bool,
}

/// An event of a block game, such as a sound. Cues of one kind within 4 ticks are taken for the
/// same one.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RetickCue {
    /// A number of the game's choosing.
    pub kind: u32,
    /// Whatever goes with it.
    pub values: [i32; 3],
}

/// What a block game's step is given, and what it gives back.
#[derive(Debug)]
#[repr(C)]
pub struct RetickTick {
    /// Counted from 1 in each match.
    pub tick: u32,
    /// How many seats the match has.
    pub seats: u32,
    /// A bit for each seat that has a player.
    pub present: u64,
    /// An array of one input for each seat; zeros for an empty one. Another machine's can hold any
    /// bytes.
    pub inputs: *const c_void,
    /// The match's settings, which can also hold any bytes.
    pub config: *const c_void,
    /// Room for `RETICK_MAX_CUES`.
    pub cues: *mut RetickCue,
    /// Set it to the number of cues written.
    pub cue_count: u32,
    /// Set it to end the match with this tick.
    pub finish: bool,
}

/// Names some bytes of a block, for desync reports.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RetickField {
    /// What a report calls it.
    pub name: *const c_char,
    /// Where it, or its first item, begins.
    pub offset: u32,
    /// Its length, or each item's.
    pub bytes: u32,
    /// How many items it has; 0 if it is no array.
    pub count: u32,
    /// From one item's start to the next; 0 if they adjoin.
    pub stride: u32,
}

/// Writes a local seat's input for a tick, over the default one. It is called once for each.
pub type RetickReadInput = Option<
    unsafe extern "C" fn(user: *mut c_void, seat: u32, tick: u32, input: *mut c_void, bytes: usize),
>;

/// Writes the first state over zeros. It may be called several times.
pub type RetickSetup =
    Option<unsafe extern "C" fn(user: *mut c_void, state: *mut c_void, config: *const c_void)>;

/// Runs one tick on the state. It may be any tick, and the result must follow from the two
/// arguments alone.
pub type RetickStep =
    Option<unsafe extern "C" fn(user: *mut c_void, state: *mut c_void, tick: *mut RetickTick)>;

/// A game whose state is one plain block, with no pointers in it. Begin with zeros, and set what
/// matters.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RetickBlockDef {
    /// Nodes whose names, rules or sizes differ refuse each other.
    pub name: *const c_char,
    /// Raise it whenever the same inputs would give another result.
    pub rules: u32,
    /// The length of the block. It is handed over aligned to 16.
    pub state_bytes: u32,
    /// The length of one seat's input.
    pub input_bytes: u32,
    /// The length of the match's settings.
    pub config_bytes: u32,
    /// It may be null.
    pub setup: RetickSetup,
    /// It may not.
    pub step: RetickStep,
    /// Given to both. It must last as long as the game and its sessions.
    pub user: *mut c_void,
    /// Names for desync reports, which are copied. It may be null.
    pub fields: *const RetickField,
    /// How many there are.
    pub field_count: usize,
}
