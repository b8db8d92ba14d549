//! What can be wrong with a sprite sheet.

use crate::fighting::DataError;

/// Why a sprite sheet or one of its tags was refused. Frames count from 1, as on Aseprite's
/// timeline.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SheetError {
    /// The text is not Aseprite's JSON. This is the parser's message, with the line.
    #[error("this is not the JSON data of an Aseprite sprite sheet: {0}")]
    Json(String),
    /// The export has no `"tags"`, or no `"slices"`.
    #[error("the sheet has no {0}: tick them under Meta, or pass --list-{0}")]
    Missing(&'static str),
    /// Some of the sprite's frames were not exported, or are out of order.
    #[error(
        "the sheet's frames are not the sprite's: export all of them in order, without Ignore Empty"
    )]
    FramesDoNotMatch,
    /// A slice's name says nothing of what it is.
    #[error(
        "slice {0:?}: start its name with push, hurt, hit, throw or origin, or with _ to leave it out"
    )]
    UnknownSlice(String),
    /// No tag has this name.
    #[error("the sheet has no tag {0:?}")]
    UnknownTag(String),
    /// Several tags have this name.
    #[error("the sheet has several tags called {0:?}")]
    RepeatedTag(String),
    /// This frame does not have exactly one push box.
    #[error("frame {0} must show exactly one push slice")]
    PushBoxes(u16),
    /// This frame has several origins.
    #[error("frame {0} must show one origin slice at most")]
    Origins(u16),
    /// The game has no effect for an attack.
    #[error("tag {tag:?}: the game has no effect for a slice whose user data is {data:?}")]
    NoEffect {
        /// The tag.
        tag: String,
        /// The user data of the attack's slices.
        data: String,
    },
    /// This tag lasts over 65,535 ticks.
    #[error("tag {0:?} lasts over 65,535 ticks")]
    TooLong(String),
    /// The tick rate or the scale is not above zero, or the scale leaves a box no size.
    #[error("tick_rate and pixels_per_unit must be above zero, and leave every box a size")]
    Scale,
    /// This tag gives no valid animation.
    #[error("tag {0:?}: {1}")]
    Animation(String, DataError),
}
