//! A kit for fighting games: boxes by animation frame, pushing, clashes and an input buffer.
//!
//! It is plain values and functions, apart from the rigid-body solver, in whatever unit the game
//! likes. Nothing in it favours a side or a seat: mirror the fighters and swap them, and every
//! result is mirrored and swapped to the bit.
//!
//! | Each tick | Call |
//! |---|---|
//! | listen | [`InputBuffer::record`], then [`take_press`](InputBuffer::take_press) and [`performed`](InputBuffer::performed) |
//! | animate | [`Playback::advance`] |
//! | push | [`Walls::push_back`] and [`Walls::separate`] |
//! | hit | [`clash`] or [`clash_all`], then [`Playback::spend`] and [`hit_stop`] |

mod animation;
mod aseprite;
mod buffer;
mod contact;
mod error;
mod frames;
mod melee;
mod push;
mod rect;
mod stick;

pub use animation::{Animation, Attack, AttackKind, Playback};
pub use aseprite::{BakeDef, SheetError, SpriteSheet};
pub use buffer::{InputBuffer, Motion};
pub use contact::{Contact, Pose, Touch, clash, hit_stop};
pub use error::DataError;
pub use frames::Frames;
pub use melee::{Clash, Victims, clash_all, clash_all_where};
pub use push::{Pusher, Walls};
pub use rect::{Facing, Rect};
pub use stick::{Direction, Dpad, Opposites};
