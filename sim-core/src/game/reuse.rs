//! Whether a tick that runs again takes from its earlier run what a wrong guess did not reach.

use crate::state::ids::Tick;
use crate::world::{Difference, World};

/// How a rollback treats the bodies that a wrong guess did not reach. No choice changes a result,
/// so nodes need not agree on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reuse {
    /// They are taken from the earlier run of the tick, wherever that is cheaper than stepping
    /// them.
    #[default]
    On,
    /// Every body is stepped again.
    Off,
    /// They are taken whatever that costs, and the result is compared with a full step, which wins.
    /// For tests.
    Checked,
    /// Like `Checked`, but a change fails to spread to the bodies in its way. It proves that the
    /// check can fail.
    Planted,
}

/// What reuse has done so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReuseReport {
    /// The physics steps that took some bodies from an earlier run.
    pub steps: u64,
    /// Those bodies, summed over the steps.
    pub bodies: u64,
    /// The first step that [`Reuse::Checked`] found to be wrong.
    pub mismatch: Option<ReuseMismatch>,
}

/// A step whose reuse gave another world than the full step. It is a fault of the engine, not of
/// the game.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReuseMismatch {
    /// Its tick.
    pub tick: Tick,
    /// The first fields that differ: with reuse, then in full.
    pub differences: Vec<Difference>,
}

pub(crate) struct ReuseState {
    pub mode: Reuse,
    /// No tick up to this one will run again.
    pub settled: Tick,
    pub runs: u64,
    pub report: ReuseReport,
    /// Where a check runs its full step.
    pub spare: Option<World>,
}

impl Default for ReuseState {
    fn default() -> Self {
        Self {
            mode: Reuse::On,
            settled: Tick(u32::MAX),
            runs: 0,
            report: ReuseReport::default(),
            spare: None,
        }
    }
}
