//! What can be wrong with frame data.

use super::frames::{Frames, MAX_ATTACKS, MAX_DIRECTIONS};

/// Why frame data was refused. A data file's parser adds where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// A box has no width or no height.
    #[error("a box is [back, bottom, front, top], with back < front and bottom < top")]
    EmptyRect,
    /// An animation has no frames.
    #[error("an animation needs at least 1 frame")]
    NoFrames,
    /// A span of frames runs backward, or is not inside its animation.
    #[error("frames [{}, {}] are not a span within the animation's 1 to {frames}", .span.0, .span.1)]
    FramesOutside {
        /// The span.
        span: Frames,
        /// The length of the animation.
        frames: u16,
    },
    /// An animation has this many attacks, which is too many.
    #[error("an animation has at most {MAX_ATTACKS} attacks, not {0}")]
    TooManyAttacks(usize),
    /// An attack could never land.
    #[error("an attack needs at least one box")]
    AttackWithoutBoxes,
    /// A motion has this character, which is no direction.
    #[error("a motion is made of the digits 1 to 9, not {0:?}")]
    NotADirection(char),
    /// A motion has this many directions: none, or too many.
    #[error("a motion has 1 to {MAX_DIRECTIONS} directions, not {0}")]
    MotionLength(usize),
}
