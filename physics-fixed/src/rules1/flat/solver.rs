//! The soft-step solver, as its stages in order.

use super::batch::Batch;
use super::constraint::{Constraint, Constraints};
use super::joints::Joints;
use super::movers::Movers;
use crate::colour::Colouring;
use crate::format::{SPEED_CLAMP, Units};
use crate::lanes::{Kernel, Lanes, Quad, WIDTH, run_scalar};

/// Bounds two bodies' velocities and spins.
const CLAMP: [i32; WIDTH] =
    [SPEED_CLAMP, SPEED_CLAMP, SPEED_CLAMP / 2, 0, SPEED_CLAMP, SPEED_CLAMP, SPEED_CLAMP / 2, 0];

/// One quad for each slot, and an even number of them.
#[derive(Default)]
pub struct Motion {
    pub velocities: Vec<Quad>,
    /// The sum of the velocities of the substeps so far.
    pub travels: Vec<Quad>,
    /// What gravity and the contacts' impulses add in a substep. Keeping it for each body saves applying
    /// each contact's impulse again in every substep.
    pushes: Vec<Quad>,
    /// The velocities, less what contacts have changed since `pushes` was brought up to date.
    pub marks: Vec<Quad>,
}

#[derive(Default)]
pub struct Solver {
    colouring: Colouring,
    /// Only the first `batch_count` are of this step.
    batches: Vec<Batch>,
    batch_count: usize,
    pub motion: Motion,
}

impl Solver {
    pub fn solve(&mut self, movers: &Movers, work: Work) {
        let (links, indices) = work.constraints.in_solving_order();
        let (count, places) = self.colouring.assign(movers.list.len(), links);
        self.batch_count = count;
        if self.batches.len() < count {
            self.batches.resize(count, Batch::default());
        }
        self.batches[..count].iter_mut().for_each(|batch| batch.sources = [0; WIDTH]);
        for (&place, index) in places.iter().zip(indices) {
            self.batches[place as usize / WIDTH].sources[place as usize % WIDTH] = index * Constraint::QUADS;
        }

        let Motion { velocities, travels, pushes, marks } = &mut self.motion;
        for (quads, first) in [
            (velocities, &movers.velocities[..]),
            (pushes, &movers.gravities),
            (travels, &[]),
            (marks, &movers.velocities),
        ] {
            quads.clear();
            quads.extend_from_slice(first);
            quads.resize(movers.list.len().next_multiple_of(2), [0; 4]);
        }
        run_scalar(Substeps { solver: self, work });
    }
}

pub struct Work<'a> {
    pub constraints: &'a mut Constraints,
    pub joints: &'a mut Joints,
    pub units: &'a Units,
    pub bounce_threshold: i32,
}

struct Substeps<'a, 'b> {
    solver: &'a mut Solver,
    work: Work<'b>,
}

impl Kernel for Substeps<'_, '_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Work { constraints, joints, units, bounce_threshold } = self.work;
        let (batches, motion) =
            (&mut self.solver.batches[..self.solver.batch_count], &mut self.solver.motion);
        for batch in batches.iter_mut() {
            batch.prepare::<L>(&constraints.list, &motion.velocities, bounce_threshold);
        }
        for substep in 0..units.substeps {
            motion.integrate_velocities::<L>();
            if substep == 0 {
                for batch in batches.iter() {
                    batch.warm_start::<L>(&mut motion.velocities);
                }
            }
            joints.warm_start(motion);
            joints.solve(motion, true);
            for batch in batches.iter_mut() {
                batch.solve::<L>(&mut motion.velocities);
            }
            motion.integrate_positions::<L>();
            joints.follow(motion, units);
            joints.solve(motion, false);
            for batch in batches.iter_mut() {
                batch.relax::<L>(&mut motion.velocities, &motion.travels);
            }
        }
        for batch in batches.iter() {
            batch.bounce::<L>(&mut motion.velocities, bounce_threshold);
            batch.finish::<L>(&mut constraints.list);
        }
    }
}

#[inline(always)]
fn rows(quads: &mut [Quad]) -> &mut [[i32; WIDTH]] {
    quads.as_flattened_mut().as_chunks_mut().0
}

#[inline(always)]
fn clamped<L: Lanes>(velocities: L) -> L {
    let most = L::from_array(&CLAMP);
    velocities.min(most).max(L::splat(0) - most)
}

impl Motion {
    #[inline(always)]
    fn integrate_velocities<L: Lanes>(&mut self) {
        let others = rows(&mut self.pushes).iter_mut().zip(rows(&mut self.marks));
        for (velocity, (push, mark)) in rows(&mut self.velocities).iter_mut().zip(others) {
            let now = L::from_array(velocity);
            let gain = L::from_array(push) + (now - L::from_array(mark));
            let gain = gain.min(L::splat(2 * SPEED_CLAMP)).max(L::splat(-2 * SPEED_CLAMP));
            *push = gain.to_array();
            *velocity = clamped(now + gain).to_array();
            *mark = *velocity;
        }
    }

    #[inline(always)]
    fn integrate_positions<L: Lanes>(&mut self) {
        for (travel, velocity) in rows(&mut self.travels).iter_mut().zip(rows(&mut self.velocities)) {
            *travel = (L::from_array(travel) + clamped(L::from_array(velocity))).to_array();
        }
    }
}
