//! Why a file is not a replay that this build can play, or does not play as it was recorded.

use retick::{Difference, Misuse, Tick, TuningError};

/// Why a replay could not be read or played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The bytes do not begin as a replay does.
    #[error("this is not a Retick replay")]
    NotAReplay,
    /// It is in this later format.
    #[error("the replay is in format {0}, newer than this build's {ours}: upgrade Retick", ours = super::FORMAT)]
    NewerFormat(u16),
    /// It ends before its first keyframe, so there is nothing to play.
    #[error("the replay is cut short before its first keyframe")]
    CutShort,
    /// The chunk that starts at this byte fails its check, or makes no sense.
    #[error("the replay is damaged in the chunk at byte {offset}")]
    Damaged {
        /// Counted from the start of the file.
        offset: usize,
    },
    /// It is of another game, or of other rules of this one.
    #[error("the replay is of {theirs}, this build runs {ours}")]
    OtherGame {
        /// The name and rules version of this build.
        ours: String,
        /// Those in the file.
        theirs: String,
    },
    /// It was recorded with other game data.
    #[error("the replay was recorded with other game data: load the same files")]
    OtherData,
    /// The game does not take the tuning data that it carries.
    #[error("the replay's tuning data cannot be loaded: {0}")]
    Tuning(TuningError),
    /// A field of the game's state, input, command or config has moved, come, gone or changed its
    /// type. The text names it.
    #[error("the replay is of a build with other fields: {0}")]
    OtherField(String),
    /// The same, in a replay of format 1, which does not name its fields.
    #[error("the replay is of a build whose state, input or config had other fields")]
    OtherLayout,
    /// `setup` now builds another world from the same config.
    #[error("setup builds another starting world than the replay's")]
    OtherStartingWorld,
    /// The game called the engine wrongly.
    #[error(transparent)]
    Misuse(#[from] Misuse),
    /// Running its records does not give a hash that it stores.
    #[error("the replay plays as recorded up to tick {}, but not on tick {}", .0.last_good, .0.tick)]
    Mismatch(Box<Mismatch>),
}

/// Where playing a replay came apart from the recording.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The last tick whose stored hash was right.
    pub last_good: Tick,
    /// The first whose stored hash was not.
    pub tick: Tick,
    /// The first keyframe from then on, with the fields that differ there: the played value, then
    /// the recorded one.
    pub keyframe: Option<(Tick, Vec<Difference>)>,
}
