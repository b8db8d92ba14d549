//! Recording a match from any session, and playing it again. `docs/replays.md` has the format.
//!
//! ```
//! # use std::time::Duration;
//! # use retick_minimal::{Minimal, Pad, Rules};
//! use retick_netcode::replay::{Recorder, Replay};
//! use retick_netcode::{Session, transport::NoNetwork};
//!
//! let mut session = Session::offline(Minimal, Rules::default()).local(0).start()?;
//! let mut recorder = Recorder::new(&session, Vec::new()); // or a file
//! for frame in 0..120 {
//!     session.update(Duration::from_millis(frame * 16), &mut NoNetwork, |_| Pad(7))?;
//!     recorder.pull(&session)?;
//! }
//! let replay = Replay::read(&Minimal, recorder.finish(&session)?)?;
//! assert_eq!(replay.verify(Minimal)?.hash(), session.verified().hash());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chunk;
mod cursor;
mod error;
mod file;
mod header;
mod recorder;
mod ticks;
mod views;
mod walk;

pub(crate) use cursor::ReplayCursor;
pub use error::{Mismatch, ReplayError};
pub use file::Replay;
pub use header::Header;
pub use recorder::{Recorder, dump};
pub use walk::Walk;

/// The first bytes of every replay.
pub const MAGIC: [u8; 4] = *b"RTKR";

/// The version of the format that a [`Recorder`] writes.
pub const FORMAT: u16 = 2;
