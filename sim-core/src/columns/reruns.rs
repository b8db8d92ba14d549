//! What a part of the engine needs in order to reuse its work when a tick runs again.

use crate::game::Stage;
use crate::game::reuse::{Reuse, ReuseMismatch};
use crate::state::ids::Tick;
use crate::world::World;

/// The most fields that are kept of a mismatch.
const MAX_FIELDS: usize = 12;

/// Which ticks may run again. It is no part of the state, and no result may depend on it.
#[derive(Clone, Copy)]
pub struct Reruns {
    /// Whether work is to be reused.
    pub reuse: Reuse,
    /// No tick up to this one will run again, once the present run has ended.
    pub settled: Tick,
    /// Another number for each run of any tick.
    pub run: u64,
}

impl Reruns {
    /// As they stand for the tick that is running.
    #[inline]
    pub fn of(stage: &Stage) -> Self {
        Self { reuse: stage.reuse.mode, settled: stage.reuse.settled, run: stage.reuse.runs }
    }
}

/// Notes that a step took that many bodies from an earlier run.
#[inline]
pub fn count_reuse(stage: &mut Stage, bodies: usize) {
    stage.reuse.report.steps += 1;
    stage.reuse.report.bodies += bodies as u64;
}

/// Holds what reuse has just made of `before` against what `in_full` makes of it, and reports the first
/// difference. The stage keeps the result of the reuse.
pub fn check_reuse(stage: &mut Stage, mut before: World, in_full: impl FnOnce(&mut Stage)) {
    stage.close_holes();
    core::mem::swap(&mut stage.world, &mut before);
    in_full(stage);
    stage.close_holes();
    let full = core::mem::replace(&mut stage.world, before);
    if stage.reuse.report.mismatch.is_none() && stage.world.hash() != full.hash() {
        let differences = stage.world.diff(&full, MAX_FIELDS);
        stage.reuse.report.mismatch = Some(ReuseMismatch { tick: full.tick(), differences });
    }
}
