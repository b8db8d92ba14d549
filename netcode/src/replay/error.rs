//! Why a file is not a replay that this build can play, or does not play as it was recorded.

use core::fmt;

use retick::{Difference, Misuse, Tick, TuningError};

/// Why a replay could not be read or played.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplayError {
    /// The bytes do not begin as a replay does.
    NotAReplay,
    /// It is in this later format.
    NewerFormat(u16),
    /// It ends before its first keyframe, so there is nothing to play.
    CutShort,
    /// The chunk that starts at this byte fails its check, or makes no sense.
    Damaged {
        /// Counted from the start of the file.
        offset: usize,
    },
    /// It is of another game, or of other rules of this one.
    OtherGame {
        /// The name and rules version of this build.
        ours: String,
        /// Those in the file.
        theirs: String,
    },
    /// It was recorded with other game data.
    OtherData,
    /// The game does not take the tuning data that it carries.
    Tuning(TuningError),
    /// A field of the game's state, input, command or config has moved, come, gone or changed its type.
    /// The text names it.
    OtherField(String),
    /// The same, in a replay of format 1, which does not name its fields.
    OtherLayout,
    /// `setup` now builds another world from the same config.
    OtherStartingWorld,
    /// The game called the engine wrongly.
    Misuse(Misuse),
    /// Running its records does not give a hash that it stores.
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
    /// The first keyframe from then on, with the fields that differ there: the played value, then the
    /// recorded one.
    pub keyframe: Option<(Tick, Vec<Difference>)>,
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAReplay => f.write_str("this is not a Retick replay"),
            Self::NewerFormat(format) => {
                write!(
                    f,
                    "the replay is in format {format}, newer than this build's {}: upgrade Retick",
                    super::FORMAT
                )
            }
            Self::CutShort => f.write_str("the replay is cut short before its first keyframe"),
            Self::Damaged { offset } => write!(f, "the replay is damaged in the chunk at byte {offset}"),
            Self::OtherGame { ours, theirs } => {
                write!(f, "the replay is of {theirs}, this build runs {ours}")
            }
            Self::OtherData => {
                f.write_str("the replay was recorded with other game data: load the same files")
            }
            Self::Tuning(error) => write!(f, "the replay's tuning data cannot be loaded: {error}"),
            Self::OtherField(change) => write!(f, "the replay is of a build with other fields: {change}"),
            Self::OtherLayout => {
                f.write_str("the replay is of a build whose state, input or config had other fields")
            }
            Self::OtherStartingWorld => f.write_str("setup builds another starting world than the replay's"),
            Self::Misuse(misuse) => misuse.fmt(f),
            Self::Mismatch(mismatch) => {
                let Mismatch { last_good, tick, .. } = **mismatch;
                write!(f, "the replay plays as recorded up to tick {last_good}, but not on tick {tick}")
            }
        }
    }
}

impl core::error::Error for ReplayError {}

impl From<Misuse> for ReplayError {
    fn from(misuse: Misuse) -> Self {
        Self::Misuse(misuse)
    }
}
