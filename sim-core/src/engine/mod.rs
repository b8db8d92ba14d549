//! What sessions are built from: running a tick, keeping history, and the local side of prediction.
//!
//! This is for `retick-netcode` and the harness, which name this crate's exact version. It changes
//! without notice.

mod blend;
mod easing;
mod history;
pub(crate) mod record;
mod runner;
pub(crate) mod sandbox;
mod soft;
mod tamper;
pub mod visible;

pub use easing::{Between, Easing};
pub use history::History;
pub use runner::{Mode, Runner, TickOutcome};
pub use soft::{Soft, SoftSettings};
pub use tamper::tamper;

pub use crate::game::roles::{Policies, Role};
pub use crate::math::mix::name_hash;
pub use crate::math::random::SecretKey;
pub use crate::state::bytes::{Reader, put_bytes, put_varint, unzigzag, zigzag};
pub use crate::world::builtin::{ENGINE_RULES, VERDICTS_KEPT};
pub use crate::world::{DeltaCodec, WorldHasher};
