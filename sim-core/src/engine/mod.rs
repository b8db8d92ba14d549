//! What sessions are built from: running a tick, keeping history, and the local side of prediction.
//!
//! A game needs none of this, except perhaps a [`Sandbox`] for its tests.

mod blend;
mod easing;
mod history;
mod record;
mod runner;
mod sandbox;
mod soft;
mod tamper;

pub use easing::{Between, Easing};
pub use history::History;
pub use record::{Order, Record};
pub use runner::{Mode, Outcome, Runner};
pub use sandbox::Sandbox;
pub use soft::{Soft, SoftSettings};
pub use tamper::tamper;

pub use crate::bytes::{Reader, put_varint, unzigzag, zigzag};
pub use crate::game::events::{Occurrence, What};
pub use crate::game::roles::{Area, Policies, Role};
pub use crate::game::{SeatInput, VIEW_LAG_STEPS};
pub use crate::mix::{mix, name_hash};
pub use crate::world::builtin::VERDICTS_KEPT;
pub use crate::world::{DeltaCodec, MAX_WORLD_BYTES, SNAPSHOT_FORMAT, WorldHasher};
