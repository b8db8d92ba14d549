//! What Retick's engine integrations share.
//!
//! | Part | Job |
//! |---|---|
//! | [`Settings`] | describes a session in text, for a menu, a command line or another language |
//! | [`Driver`], as a [`Play`] | a session with its transport and its recording |
//! | [`Export`], as an [`AnyGame`] | a game without its types, whose values cross as bytes |
//! | [`Mirror`] | keeps one of the engine's objects for each entity of the view |

mod driver;
mod error;
mod event_kind;
mod export;
mod link;
mod mirror;
mod settings;
mod sync_test;
mod told;

pub use driver::{Control, Driver, Play};
pub use error::{Error, ErrorKind};
pub use event_kind::EventKind;
pub use export::{AnyGame, AnyMatch, Export, Layouts, Moment, ReadInput, Value};
pub use link::Link;
pub use mirror::{Drawn, Mirror, Scene};
pub use settings::Settings;
pub use told::{Told, prefab_id};
