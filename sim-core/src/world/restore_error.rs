//! Why a snapshot or a delta is refused.

use crate::state::DecodeError;

/// The most that a world read from foreign bytes may hold, counted in its canonical encoding.
pub const MAX_WORLD_BYTES: usize = 64 << 20;

/// Why bytes did not give a world. The world that was to be restored is left as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// The bytes do not begin as a snapshot does.
    #[error("these bytes are not a Retick snapshot")]
    NotASnapshot,
    /// The snapshot is in this later format.
    #[error("the snapshot is in format {0}: upgrade Retick to read it")]
    NewerFormat(u16),
    /// The snapshot is of another game.
    #[error("the snapshot is of {theirs}, this game is {ours}")]
    OtherGame {
        /// The name in this game's id.
        ours: String,
        /// The one in the snapshot.
        theirs: String,
    },
    /// A component or a field has moved, come, gone or changed its type. The text names it.
    #[error("the snapshot is of a build with other fields: {0}")]
    OtherField(String),
    /// The snapshot is of a game with other components or fields, and in format 1, which does not
    /// name them.
    #[error("the snapshot is of a game with other components or fields")]
    OtherLayout,
    /// The bytes are cut short or altered.
    #[error("the snapshot is cut short or damaged")]
    Damaged,
    /// A row does not decode.
    #[error("the snapshot is damaged: {0}")]
    Value(DecodeError),
    /// The rows decode but contradict each other, in the way named.
    #[error("the snapshot has {0}")]
    Inconsistent(&'static str),
    /// The world would be larger than [`MAX_WORLD_BYTES`].
    #[error("the snapshot holds more than {} MiB of state", MAX_WORLD_BYTES >> 20)]
    TooLarge,
}
