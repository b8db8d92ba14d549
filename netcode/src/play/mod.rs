//! The local side of playing, which every topology shares: time, input delay, inputs and command
//! keys.

mod clock;
mod delay;
mod inputs;
mod keys;
mod options;
mod status;

pub(crate) use clock::SessionClock;
pub(crate) use delay::Delay;
pub(crate) use inputs::{InputRing, InputRules, RING_TICKS};
pub(crate) use keys::CommandKeys;
pub use keys::{CommandError, Commands};
pub(crate) use options::Timeouts;
pub use options::{InputDelay, Minority, OnDesync, Replication};
pub(crate) use status::Ending;
pub use status::Status;
