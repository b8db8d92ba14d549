//! What can be wrong with a sprite sheet.

use core::fmt;

use crate::fighting::DataError;

/// Why a sprite sheet or one of its tags was refused. Frames count from 1, as on Aseprite's timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SheetError {
    /// The text is not Aseprite's JSON. This is the parser's message, with the line.
    Json(String),
    /// The export has no `"tags"`, or no `"slices"`.
    Missing(&'static str),
    /// Some of the sprite's frames were not exported, or are out of order.
    FramesDoNotMatch,
    /// A slice's name says nothing of what it is.
    UnknownSlice(String),
    /// No tag has this name.
    UnknownTag(String),
    /// Several tags have this name.
    RepeatedTag(String),
    /// This frame does not have exactly one push box.
    PushBoxes(u16),
    /// This frame has several origins.
    Origins(u16),
    /// The game has no effect for an attack.
    NoEffect {
        /// The tag.
        tag: String,
        /// The user data of the attack's slices.
        data: String,
    },
    /// This tag lasts over 65,535 ticks.
    TooLong(String),
    /// The tick rate or the scale is not above zero, or the scale leaves a box no size.
    Scale,
    /// This tag gives no valid animation.
    Animation(String, DataError),
}

impl fmt::Display for SheetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Json(why) => write!(f, "this is not the JSON data of an Aseprite sprite sheet: {why}"),
            Self::Missing(what) => {
                write!(f, "the sheet has no {what}: tick them under Meta, or pass --list-{what}")
            }
            Self::FramesDoNotMatch => f.write_str(
                "the sheet's frames are not the sprite's: export all of them in order, without Ignore Empty",
            ),
            Self::UnknownSlice(name) => write!(
                f,
                "slice {name:?}: start its name with push, hurt, hit, throw or origin, or with _ to leave it out"
            ),
            Self::UnknownTag(name) => write!(f, "the sheet has no tag {name:?}"),
            Self::RepeatedTag(name) => write!(f, "the sheet has several tags called {name:?}"),
            Self::PushBoxes(frame) => write!(f, "frame {frame} must show exactly one push slice"),
            Self::Origins(frame) => write!(f, "frame {frame} must show one origin slice at most"),
            Self::NoEffect { tag, data } => {
                write!(f, "tag {tag:?}: the game has no effect for a slice whose user data is {data:?}")
            }
            Self::TooLong(tag) => write!(f, "tag {tag:?} lasts over 65,535 ticks"),
            Self::Scale => {
                f.write_str("tick_rate and pixels_per_unit must be above zero, and leave every box a size")
            }
            Self::Animation(tag, why) => write!(f, "tag {tag:?}: {why}"),
        }
    }
}

impl core::error::Error for SheetError {}
