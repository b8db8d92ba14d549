//! The soft-step solver, eight constraints at a time, written once for `D` axes of motion and `A`
//! of spin.
//!
//! A lane's result never depends on the other lanes of its batch. A batch skips only work that
//! would change nothing.

mod bodies;
mod constants;
mod contact;
mod freedom;
mod joint;
mod passes;
mod record;
mod vector;

pub(crate) use bodies::{Bodies, BodyMotion, NewBody};
use bytemuck::Zeroable;
pub(crate) use constants::{Pull, StepConstants};
pub(crate) use freedom::FreedomRules;
pub(crate) use joint::{Impulses, JointPlan, JointStance};
pub(crate) use record::{ContactLayout, ContactSetup, Head, StoredContact, contact};

use self::bodies::Chore::{self, BeginContacts, EndContacts, Limit, Move};
use crate::colour::{Colouring, ConstraintLink, IMMOVABLE};
use crate::lanes::{Backend, Kernel, Lanes, Quad, WIDTH};

#[derive(Default)]
pub(crate) struct Solver<const D: usize, const A: usize> {
    pub bodies: Bodies<D>,
    /// Those of the contacts against an immovable body, and then the rest.
    links: [Vec<ConstraintLink>; 2],
    colourings: [Colouring; 2],
    /// Only the first `counts` of each are of this step.
    contacts: Vec<contact::ContactBatch<D, A>>,
    joints: Vec<joint::JointBatch<D, A>>,
    counts: [usize; 2],
    /// What the batches' spare lanes were last filled with.
    blank: u32,
}

impl<const D: usize, const A: usize> Solver<D, A> {
    /// Starts again, with room for `bodies`.
    pub fn clear(&mut self, bodies: usize) {
        self.bodies.clear(bodies);
        self.counts = [0; 2];
    }

    /// `link` gives each of `count` contacts that is to be solved its bodies.
    #[inline(always)]
    pub fn link_contacts(
        &mut self,
        count: usize,
        mut link: impl FnMut(usize, &mut Bodies<D>) -> Option<ConstraintLink>,
    ) {
        let [grounded, others] = self.links.each_mut().map(|links| {
            links.resize(links.len().max(count), Zeroable::zeroed());
            &mut links[..count]
        });
        let mut lens = (0, 0);
        for contact in 0..count {
            let Some(link) = link(contact, &mut self.bodies) else { continue };
            debug_assert!(link.bodies[0] != link.bodies[1] || link.bodies[0] == IMMOVABLE);
            // Written to both and kept in one, since a branch here could not be predicted.
            (grounded[lens.0], others[lens.1]) = (link, link);
            let is_grounded = link.bodies[0].min(link.bodies[1]) == IMMOVABLE;
            lens = (lens.0 + usize::from(is_grounded), lens.1 + usize::from(!is_grounded));
        }
        // Contacts on the ground come first, which keeps a stack from leaning.
        grounded[lens.0..][..lens.1].copy_from_slice(&others[..lens.1]);
        self.batch_contacts(lens.0 + lens.1, count as u32);
    }

    /// Makes room for a joint for each link, which [`Solver::set_joint`] must then give.
    pub fn link_joints(&mut self, links: &[ConstraintLink]) {
        self.colourings[1].assign(self.bodies.slots(), links);
        self.counts[1] = self.colourings[1].batches;
        self.joints.resize(self.joints.len().max(self.counts[1]), Zeroable::zeroed());
        self.joints[..self.counts[1]].iter_mut().for_each(joint::JointBatch::clear);
    }

    #[inline(always)]
    pub fn set_joint(
        &mut self,
        joint: usize,
        plan: &JointPlan,
        stance: &JointStance,
        held: &Impulses<D, A>,
    ) {
        let place = self.colourings[1].place_of(joint);
        self.joints[place / WIDTH].set(place % WIDTH, plan, stance, held);
    }

    #[inline(always)]
    pub fn get_joint(&self, joint: usize) -> Impulses<D, A> {
        let place = self.colourings[1].place_of(joint);
        self.joints[place / WIDTH].get(place % WIDTH)
    }

    /// Spare lanes get the `blank` contact.
    fn batch_contacts(&mut self, count: usize, blank: u32) {
        let (links, colouring) = (&self.links[0][..count], &mut self.colourings[0]);
        if colouring.assign(self.bodies.slots(), links)
            | (std::mem::replace(&mut self.blank, blank) != blank)
        {
            self.contacts.resize(self.contacts.len().max(colouring.batches), Zeroable::zeroed());
            self.contacts[..colouring.batches]
                .iter_mut()
                .for_each(|batch| batch.members = [blank; WIDTH]);
            for (at, link) in links.iter().enumerate() {
                let place = colouring.place_of(at);
                self.contacts[place / WIDTH].members[place % WIDTH] = link.id;
            }
        }
        self.counts[0] = colouring.batches;
    }

    pub fn solve<C: StoredContact>(
        &mut self,
        backend: Backend,
        contacts: &mut Vec<C>,
        setups: &mut Vec<ContactSetup>,
        constants: &StepConstants,
    ) {
        debug_assert_eq!(contacts.len(), setups.len());
        // A blank one at the end fills the lanes that a batch has to spare.
        contacts.push(C::zeroed());
        setups.push(ContactSetup::zeroed());
        self.run(
            backend,
            bytemuck::cast_slice_mut(contacts),
            bytemuck::cast_slice_mut(setups),
            constants,
        );
        contacts.pop();
        setups.pop();
    }

    fn run(
        &mut self,
        backend: Backend,
        records: &mut [Quad],
        setups: &mut [Quad],
        constants: &StepConstants,
    ) {
        if self.counts == [0; 2] {
            return;
        }
        let is_sparse =
            (0..2).all(|kind| self.counts[kind] == 0 || !self.colourings[kind].is_dense);
        let instructions = backend.pick(is_sparse);
        let (contacts, joints) =
            (&mut self.contacts[..self.counts[0]], &mut self.joints[..self.counts[1]]);
        let (work, jointed) = (
            &mut KernelData {
                bodies: &mut self.bodies,
                contacts,
                joints,
                records,
                setups,
                constants,
                substep: 0,
            },
            self.counts[1] > 0,
        );
        instructions.run(Prepare(work));
        if jointed {
            instructions.run(FollowJoints(work));
        }
        // Each substep solves with springs, moves, and then relaxes, which takes back the speed
        // that the springs added.
        while work.substep < constants.substeps {
            work.substep += 1;
            instructions.run(Accelerate(work));
            if jointed {
                instructions.run(SolveJoints(work));
            }
            instructions.run(SolveAndMove(work));
            if jointed {
                instructions.run(FollowJoints(work));
                instructions.run(RelaxJoints(work));
            }
            instructions.run(Relax(work));
        }
        instructions.run(Finish(work));
    }
}

struct KernelData<'a, const D: usize, const A: usize> {
    bodies: &'a mut Bodies<D>,
    contacts: &'a mut [contact::ContactBatch<D, A>],
    joints: &'a mut [joint::JointBatch<D, A>],
    records: &'a mut [Quad],
    setups: &'a mut [Quad],
    constants: &'a StepConstants,
    /// From 1.
    substep: i32,
}

/// Each stage is a kernel of its own, as one function that held them all would be very slow to
/// compile.
macro_rules! stages {
    ($($name:ident($work:ident) $body:block)*) => {$(
        struct $name<'a, 'b, const D: usize, const A: usize>(&'a mut KernelData<'b, D, A>);

        impl<const D: usize, const A: usize> Kernel for $name<'_, '_, D, A> {
            #[inline(always)]
            fn run<L: Lanes>(self) {
                let $work = self.0;
                $body
            }
        }
    )*};
}

stages! {
    Prepare(work) {
        let words = &mut [L::splat(0); contact::WORDS];
        for batch in work.contacts.iter_mut() {
            batch.prepare(work.records, work.setups, work.bodies, work.constants, words);
        }
        for batch in work.joints.iter_mut() {
            batch.prepare::<L>(&work.bodies.inertias);
        }
    }
    FollowJoints(work) {
        for batch in work.joints.iter_mut() {
            batch.follow::<L>(&work.bodies.travels, work.constants);
        }
    }
    Accelerate(work) {
        // With no joints to solve between them, neighbouring chores are done in one sweep.
        match (work.joints.is_empty(), work.substep) {
            (true, 1) => work.bodies.sweep::<L, _>([Chore::Accelerate, BeginContacts]),
            (true, _) => work.bodies.sweep::<L, _>([EndContacts, Chore::Accelerate, BeginContacts]),
            (false, 1) => work.bodies.sweep::<L, _>([Chore::Accelerate]),
            (false, _) => work.bodies.sweep::<L, _>([EndContacts, Chore::Accelerate]),
        }
        for batch in work.joints.iter() {
            batch.warm_start::<L>(&mut work.bodies.velocities);
        }
    }
    SolveJoints(work) {
        for batch in work.joints.iter_mut() {
            batch.solve::<L>(&mut work.bodies.velocities, work.constants, true);
        }
    }
    SolveAndMove(work) {
        if !work.joints.is_empty() {
            work.bodies.sweep::<L, _>([BeginContacts]);
        }
        for batch in work.contacts.iter_mut() {
            batch.solve::<L>(&mut work.bodies.velocities);
        }
        if work.joints.is_empty() {
            work.bodies.sweep::<L, _>([EndContacts, Move, BeginContacts]);
        } else {
            work.bodies.sweep::<L, _>([EndContacts, Move]);
        }
    }
    RelaxJoints(work) {
        for batch in work.joints.iter_mut() {
            batch.solve::<L>(&mut work.bodies.velocities, work.constants, false);
        }
    }
    Relax(work) {
        // Slowing a body for a gap that it has yet to cross would take from its bounce in the next
        // tick.
        let is_last = work.substep == work.constants.substeps;
        let reach = if is_last { work.constants.slop_gap } else { i32::MAX };
        if !work.joints.is_empty() {
            work.bodies.sweep::<L, _>([BeginContacts]);
        }
        for batch in work.contacts.iter_mut() {
            batch.relax::<L>(work.bodies, reach);
        }
        if is_last {
            work.bodies.sweep::<L, _>([EndContacts]);
        }
    }
    Finish(work) {
        // The second pass makes up for what one bounce took from another of the same body.
        for pass in 0..2 {
            for batch in work.contacts.iter_mut().filter(|batch| batch.bounces) {
                if pass == 0 {
                    batch.allow_bounce::<L>(work.constants);
                }
                batch.bounce::<L>(&mut work.bodies.velocities);
            }
        }
        for batch in work.contacts.iter_mut() {
            batch.finish::<L>(work.records, work.setups, &work.bodies.travels);
        }
        for batch in work.joints.iter_mut() {
            batch.finish::<L>();
        }
        work.bodies.sweep::<L, _>([Limit]);
    }
}
