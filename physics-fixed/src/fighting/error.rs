//! What can be wrong with frame data.

use core::fmt;

use super::frames::{Frames, MAX_ATTACKS, MAX_DIRECTIONS};

/// Why frame data was refused. A data file's parser adds where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DataError {
    /// A box has no width or no height.
    EmptyRect,
    /// An animation has no frames.
    NoFrames,
    /// A span of frames runs backward, or is not inside its animation.
    FramesOutside {
        /// The span.
        span: Frames,
        /// The length of the animation.
        frames: u16,
    },
    /// An animation has this many attacks, which is too many.
    TooManyAttacks(usize),
    /// An attack could never land.
    AttackWithoutBoxes,
    /// A motion has this character, which is no direction.
    NotADirection(char),
    /// A motion has this many directions: none, or too many.
    MotionLength(usize),
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EmptyRect => {
                f.write_str("a box is [back, bottom, front, top], with back < front and bottom < top")
            }
            Self::NoFrames => f.write_str("an animation needs at least 1 frame"),
            Self::FramesOutside { span: Frames(first, last), frames } => {
                write!(f, "frames [{first}, {last}] are not a span within the animation's 1 to {frames}")
            }
            Self::TooManyAttacks(count) => {
                write!(f, "an animation has at most {MAX_ATTACKS} attacks, not {count}")
            }
            Self::AttackWithoutBoxes => f.write_str("an attack needs at least one box"),
            Self::NotADirection(found) => write!(f, "a motion is made of the digits 1 to 9, not {found:?}"),
            Self::MotionLength(count) => {
                write!(f, "a motion has 1 to {MAX_DIRECTIONS} directions, not {count}")
            }
        }
    }
}

impl core::error::Error for DataError {}
