//! The kinds of event, numbered for other languages. The C header and the C# bindings are made from
//! this file too.

/// What an event tells of. Its other fields are as each kind says. Later versions add kinds at the
/// end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum EventKind {
    /// There is no event.
    #[default]
    None = 0,
    /// The game's own event, in the data, with an id and a certainty.
    Game = 1,
    /// The source, of the prefab, was spawned.
    Appeared = 2,
    /// The source was despawned.
    Disappeared = 3,
    /// The source is now sent to this client.
    CameIntoView = 4,
    /// The source is no longer sent to this client.
    LeftView = 5,
    /// The seat's command, with the number in the id, was applied.
    Accepted = 6,
    /// The game refused that command, for the reason in the code.
    Rejected = 7,
    /// That command came too late.
    Expired = 8,
    /// This node is playing or watching.
    Started = 9,
    /// The seat's player is present from the tick.
    Joined = 10,
    /// The seat's player is gone from the tick.
    Left = 11,
    /// The game finished the match on the tick.
    Finished = 12,
    /// A new match began on the tick.
    Restarted = 13,
    /// Somebody in the lobby came, went or readied up.
    LobbyChanged = 14,
    /// Everybody in the lobby is ready.
    AllReady = 15,
    /// The seat sent the data. The code is 1 if it was for this node alone.
    Message = 16,
    /// The seat paused the match, which rests on the tick.
    Paused = 17,
    /// The match goes on.
    Unpaused = 18,
    /// The match waits for as many players as the code says, who are named in the text.
    Waiting = 19,
    /// The seat's node has taken over as the host.
    HostChanged = 20,
    /// The link to the node in the text is up.
    Connected = 21,
    /// That link has been silent for half a second.
    Interrupted = 22,
    /// That link is heard again.
    Resumed = 23,
    /// That link is closed.
    Disconnected = 24,
    /// This node and another refused each other, for the reason in the text.
    Refused = 25,
    /// The verified world was replaced by that of the tick.
    Jumped = 26,
    /// Two nodes differ from the tick on. The text has a line for each field, with this node's
    /// value first.
    Desync = 27,
    /// This node took another's world of the tick.
    Repaired = 28,
    /// The session is over, for the reason in the text.
    Ended = 29,
}
