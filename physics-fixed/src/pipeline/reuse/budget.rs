//! Keeps reuse from costing more than it saves. Amounts are in hundredths of a full step.

use retick::Tick;

/// Enough to ride out a few rollbacks that reach everything.
const MOST_CREDIT: i32 = 400;
/// What it gets to prove itself with after a pause.
const TRIAL_CREDIT: i32 = 100;
/// Comparing and spreading until the dirt proves too much.
const FAILURE_COST: i32 = 50;
/// Making a memo, or copying from one.
const MEMO_COST: i32 = 12;
/// A dirty body costs about this many times what it does in a full step.
const DIRTY_COST: usize = 2;
/// A failed trial costs some three steps, which this makes a hundredth.
const PAUSE_STEPS: u32 = 300;

pub(super) struct ReuseBudget {
    credit: i32,
    paused_steps: u32,
    /// The last tick of a rollback in which the dirt has proved too much.
    failed_at: Option<Tick>,
}

impl Default for ReuseBudget {
    fn default() -> Self {
        Self { credit: MOST_CREDIT, paused_steps: 0, failed_at: None }
    }
}

impl ReuseBudget {
    /// The most work that is better stepped apart, of the `work` of a full step.
    pub fn most_dirty_work(work: usize) -> usize {
        work * (100 - MEMO_COST as usize) / (100 * DIRTY_COST)
    }

    /// Whether this step is to make or use a memo at all.
    #[inline]
    pub fn allows_step(&mut self) -> bool {
        self.paused_steps = self.paused_steps.saturating_sub(1);
        self.paused_steps == 0
    }

    /// Dirt seldom shrinks from one tick to the next, so one failure stands for the rest of its
    /// rollback.
    pub fn allows_attempt(&mut self, tick: Tick) -> bool {
        self.failed_at = self.failed_at.filter(|&failed| failed + 1 == tick).map(|_| tick);
        self.failed_at.is_none()
    }

    pub fn note_reuse(&mut self, dirty_work: usize, work: usize) {
        self.earn(100 - MEMO_COST - (100 * DIRTY_COST * dirty_work / work.max(1)).min(100) as i32);
    }

    pub fn note_failure(&mut self, tick: Tick) {
        self.failed_at = Some(tick);
        self.earn(-FAILURE_COST - MEMO_COST);
    }

    /// A memo was made, and is of no use to the step that runs again.
    pub fn note_waste(&mut self) {
        self.earn(-MEMO_COST);
    }

    fn earn(&mut self, amount: i32) {
        self.credit = (self.credit + amount).min(MOST_CREDIT);
        if self.credit < 0 {
            (self.credit, self.paused_steps) = (TRIAL_CREDIT, PAUSE_STEPS);
        }
    }
}
