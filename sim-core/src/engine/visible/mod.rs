//! Replicating what is visible: each tick of a viewer's part of the world, as a *patch* against the
//! tick before.
//!
//! Both ends foresee each row, by physics' word or else in a straight line, and a patch has only
//! what departs from that. It is lossless. A server keeps one [`Survey`] of its world, in which
//! each change is encoded once, and a [`Viewer`] for each link. A client keeps a [`Scope`].
//! `docs/wire.md` has the format.
//!
//! A patch depends on nothing that its viewer may not see: not on a hidden row, nor on one from
//! before an entity came into view.

mod budget;
mod events;
mod globals;
mod plan;
mod reference;
mod rows;
mod scope;
mod survey;
mod viewer;
mod whole;

pub use reference::Projector;
pub use scope::Scope;
pub use survey::Survey;
pub use viewer::{PatchLimit, Viewer};

/// What a patch does to one entity. It is written in the low bits of the count of entities that
/// were passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Op {
    /// No more follow.
    End,
    /// Some of its rows are not as foreseen.
    Update,
    /// It stays as it is, and is stale, until it is renewed.
    Hold,
    /// All its rows are replaced.
    Renew,
    Leave,
    Despawn,
    /// It goes in before the next of the last tick's entities.
    Enter,
    Spawn,
}

impl Op {
    const BITS: u32 = 3;
    const ALL: [Self; 8] = [
        Self::End,
        Self::Update,
        Self::Hold,
        Self::Renew,
        Self::Leave,
        Self::Despawn,
        Self::Enter,
        Self::Spawn,
    ];
}

/// What a viewer has of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Freshness {
    /// Its rows of an earlier tick.
    Stale,
    /// Those of the last tick.
    Fresh,
    /// Those of the last two, and so its course.
    Steady,
}

/// Each patch ends with a hash of one part in this many of the view.
const CHECK_TICKS: u32 = 16;

/// Whether that part has `entity` on `tick`.
#[inline]
fn is_checked(entity: crate::Entity, tick: crate::Tick) -> bool {
    // The id is a hash, so this spreads the entities evenly over the ticks.
    (entity.bits() >> 32) as u32 % CHECK_TICKS == tick.0 % CHECK_TICKS
}
