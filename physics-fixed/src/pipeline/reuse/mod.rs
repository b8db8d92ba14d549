//! Running a step again at the cost of what differs from its earlier run.
//!
//! A step that may run again leaves a [`Memo`](memo::Memo) of all that it read and wrote. When it
//! does run again:
//!
//! 1. Whatever differs from what the memo read is *dirty*.
//! 2. Dirt spreads through contacts, overlaps, joints, parts and overlapping boxes until it stops.
//! 3. The ordinary pipeline steps a world that holds the dirty entities alone.
//! 4. If that took any of them into a clean one's box, dirt spreads on and they are stepped again.
//! 5. Their results are spliced into the memo's.
//!
//! That gives the bits of a full step, because the clean bodies read what they read before and meet
//! no dirty one in either run, and because every list has an order that does not depend on what
//! else is in it. A memo is trusted only as far as it has been compared, so it may be of any tick
//! or any past.

mod budget;
mod dirt;
mod footprints;
mod index;
mod lists;
mod memo;
mod rerun;
mod spread;

use retick::columns::{self, Reruns};
use retick::{Reuse, Stage};

use self::budget::ReuseBudget;
use self::memo::Memos;
use self::rerun::Rerun;
use super::bonds::Bonds;
use super::dimension::{Dimension, StepSettings};
use super::joints;
use super::level::StepLevel;
use super::stages::Step;
use super::state::Load;

/// With fewer bodies than this, stepping them all costs about as much as finding out which to step.
const FEWEST_BODIES: usize = 48;

/// The pipeline, with what it remembers of the steps that may run again.
#[derive(Default)]
pub(super) struct Stepper<S: Dimension, const D: usize, const A: usize> {
    pub whole: Step<S, D, A>,
    bonds: Bonds<D>,
    /// None until a step is worth remembering.
    reuse: Option<Box<(Memos<S, D>, Rerun<S, D, A>)>>,
    budget: ReuseBudget,
}

impl<S: Dimension, const D: usize, const A: usize> Stepper<S, D, A> {
    pub fn run(&mut self, stage: &mut Stage, level: &mut StepLevel<S, D>) {
        let (settings, reruns) = (&S::settings(stage), Reruns::of(stage));
        level.refresh(stage, &settings.units);
        self.bonds.refresh::<S, A>(stage, level.generation);
        let is_wanted = match reruns.reuse {
            Reuse::On => {
                stage.column::<S::Body>().iter().len() >= FEWEST_BODIES && self.budget.allows_step()
            }
            Reuse::Checked | Reuse::Planted => true,
            _ => false,
        };
        // A node that never predicts never makes a memo.
        if is_wanted && (self.reuse.is_some() || stage.tick() > reruns.settled) {
            self.run_with_memo(stage, level, settings, reruns);
        } else {
            if let Some(reuse) = &mut self.reuse {
                reuse.0.forget_all();
                Self::flatten(stage);
            }
            self.whole.run(stage, level, settings);
        }
        // Last, since a memo's rows must be those that its step read.
        joints::remove_broken::<S, D, A>(stage);
    }

    /// A full step reads as slices what the steps before it may only have borrowed from their
    /// memos.
    fn flatten(stage: &mut Stage) {
        columns::flatten::<S::Body>(stage);
        columns::flatten::<Load<D, A>>(stage);
    }

    #[inline(never)]
    fn run_with_memo(
        &mut self,
        stage: &mut Stage,
        level: &StepLevel<S, D>,
        settings: &StepSettings,
        reruns: Reruns,
    ) {
        let Self { whole, reuse, budget, .. } = self;
        let (memos, rerun) = &mut **reuse
            .get_or_insert_with(|| Box::new((Memos::new::<A>(stage), Rerun::new(stage))));
        let terms = memos.terms(stage, level, settings);
        // A settled tick never runs again: it may use its memo, but need not leave one.
        let (is_checked, is_kept) = (reruns.reuse != Reuse::On, stage.tick() > reruns.settled);
        let earlier = memos.find(stage.tick(), reruns);
        if let Some(memo) = earlier.filter(|&memo| memos.all[memo].terms == Some(terms))
            && (is_checked || budget.allows_attempt(stage.tick()))
        {
            let work = memos.all[memo].work;
            let most_work =
                if is_checked { usize::MAX } else { ReuseBudget::most_dirty_work(work) };
            (rerun.part.backend, rerun.spread.ignores_boxes) =
                (whole.backend, reruns.reuse == Reuse::Planted);
            let mut in_part = |stage: &mut Stage, whole: &Step<S, D, A>| {
                rerun.run(stage, (level, &whole.body_table), memos.open(memo), most_work, is_kept)
            };
            let dirty_work = if is_checked {
                let in_full = |stage: &mut Stage, whole: &mut Step<S, D, A>| {
                    whole.run(stage, level, settings)
                };
                columns::check_reuse(stage, whole, in_part, in_full)
            } else {
                in_part(stage, whole)
            };
            if let Some(dirty_work) = dirty_work {
                return budget.note_reuse(dirty_work, work);
            }
            budget.note_failure(stage.tick());
        } else if earlier.is_some() {
            budget.note_waste();
        }
        Self::flatten(stage);
        if is_kept {
            let memo = earlier.unwrap_or_else(|| memos.take(stage));
            let mut memo = memos.open(memo);
            memo.record_inputs(stage, terms);
            whole.run(stage, level, settings);
            memo.record_outputs(stage, level, whole);
        } else {
            earlier.inspect(|&memo| memos.forget(memo));
            whole.run(stage, level, settings);
        }
    }
}
