//! Runs a Retick session in Bevy. `docs/bevy.md` is its manual.
//!
//! Add a [`RetickPlugin`] with a system that reads input, and insert a [`Match`]. Each entity of
//! the view then has a Bevy entity with a [`Mirrored`] and a `Transform`, and events arrive as
//! [`Predicted`], [`Confirmed`], [`Cancelled`] and [`SessionEvent`] messages. The mirror runs one
//! way: nothing that Bevy does to it reaches the simulation.

mod messages;
mod mirror;
pub mod overlay;
mod plugin;
mod running;

pub use messages::{Cancelled, Confirmed, MatchError, News, Predicted, SessionEvent};
pub use mirror::{Absent, Mirrored, Mirrors};
pub use plugin::{InputWanted, RetickPlugin, RetickSystems};
pub use retick_host::{Control, Driver, Error, ErrorKind, Play, Settings};
pub use running::Match;
