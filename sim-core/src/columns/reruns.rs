//! What a part of the engine needs in order to reuse its work when a tick runs again.

use core::mem::swap;

use crate::game::Stage;
use crate::game::reuse::{Reuse, ReuseMismatch};
use crate::state::ids::Tick;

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

/// Runs `reuse`. If that gives a result, it holds its world against what `in_full` makes of the
/// same one, and reports the first difference. The stage is left with the right world either way.
pub fn check_reuse<S, R>(
    stage: &mut Stage,
    shared: &mut S,
    reuse: impl FnOnce(&mut Stage, &S) -> Option<R>,
    in_full: impl FnOnce(&mut Stage, &mut S),
) -> Option<R> {
    // So that both runs start from the same rows.
    stage.close_holes();
    let mut other = stage.reuse.spare.take().unwrap_or_else(|| stage.world.emptied());
    other.copy_from(&stage.world);
    let result = reuse(stage, shared);
    if result.is_some() {
        swap(&mut *stage.world, &mut other);
        in_full(stage, shared);
        if stage.world.same_as(&other) {
            // The pages that it took from the earlier run keep their stamps, as they would with no
            // check.
            swap(&mut *stage.world, &mut other);
        } else if stage.reuse.report.mismatch.is_none() {
            let differences = other.diff(&stage.world, MAX_FIELDS);
            stage.reuse.report.mismatch = Some(ReuseMismatch { tick: other.tick(), differences });
        }
    }
    stage.reuse.spare = Some(other);
    result
}
