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
    /// Those against an immovable body and then the rest, each with its contact.
    links: [(Vec<ConstraintLink>, Vec<u32>); 2],
    colourings: [Colouring; 2],
    /// Only the first `counts` of each are of this step.
    contacts: Vec<contact::ContactBatch<D, A>>,
    joints: Vec<joint::JointBatch<D, A>>,
    counts: [usize; 2],
}

impl<const D: usize, const A: usize> Solver<D, A> {
    /// Starts again, with room for `bodies`.
    pub fn clear(&mut self, bodies: usize) {
        self.bodies.clear(bodies);
        self.counts = [0; 2];
        for (links, contacts) in &mut self.links {
            links.clear();
            contacts.clear();
        }
    }

    #[inline(always)]
    pub fn add_contact(&mut self, link: ConstraintLink, contact: u32) {
        debug_assert!(link.bodies[0] != link.bodies[1] || link.bodies[0] == IMMOVABLE);
        let (links, contacts) =
            &mut self.links[usize::from(link.bodies[0].min(link.bodies[1]) != IMMOVABLE)];
        links.push(link);
        contacts.push(contact);
    }

    /// Makes room for a joint for each link, which [`Solver::set_joint`] must then give.
    pub fn link_joints(&mut self, links: &[ConstraintLink]) {
        self.counts[1] = self.colourings[1].assign(self.bodies.slots(), links).0;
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

    /// Contacts on the ground come first, which keeps a stack from leaning.
    fn batch_contacts(&mut self) {
        let [(links, contacts), rest] = &mut self.links;
        links.append(&mut rest.0);
        contacts.append(&mut rest.1);
        let (count, places) = self.colourings[0].assign(self.bodies.slots(), links);
        self.counts[0] = count;
        if self.contacts.len() < count {
            self.contacts.resize(count, Zeroable::zeroed());
        }
        self.contacts[..count].iter_mut().for_each(|batch| batch.members = [0; WIDTH]);
        for (&place, &contact) in places.iter().zip(contacts.iter()) {
            self.contacts[place as usize / WIDTH].members[place as usize % WIDTH] = contact;
        }
    }

    /// The first of `contacts` and of `setups` must be blank: it fills the lanes that a batch has
    /// to spare.
    pub fn solve<C: StoredContact>(
        &mut self,
        backend: Backend,
        contacts: &mut [C],
        setups: &mut [ContactSetup],
        constants: &StepConstants,
    ) {
        debug_assert_eq!(contacts.len(), setups.len());
        self.batch_contacts();
        self.run(
            backend,
            bytemuck::cast_slice_mut(contacts),
            bytemuck::cast_slice_mut(setups),
            constants,
        );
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
        backend.run(Prepare(work));
        if jointed {
            backend.run(FollowJoints(work));
        }
        // Each substep solves with springs, moves, and then relaxes, which takes back the speed
        // that the springs added.
        while work.substep < constants.substeps {
            work.substep += 1;
            backend.run(Accelerate(work));
            if jointed {
                backend.run(SolveJoints(work));
            }
            backend.run(SolveAndMove(work));
            if jointed {
                backend.run(FollowJoints(work));
                backend.run(RelaxJoints(work));
            }
            backend.run(Relax(work));
        }
        backend.run(Finish(work));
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
        for batch in work.contacts.iter_mut() {
            batch.prepare::<L>(work.records, work.setups, work.bodies, work.constants);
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
            (true, 1) => work.bodies.sweep([Chore::Accelerate, BeginContacts]),
            (true, _) => work.bodies.sweep([EndContacts, Chore::Accelerate, BeginContacts]),
            (false, _) => work.bodies.sweep([Chore::Accelerate]),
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
            work.bodies.sweep([BeginContacts]);
        }
        for batch in work.contacts.iter_mut() {
            batch.solve::<L>(&mut work.bodies.velocities);
        }
        if work.joints.is_empty() {
            work.bodies.sweep([EndContacts, Move, BeginContacts]);
        } else {
            work.bodies.sweep([EndContacts, Move]);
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
            work.bodies.sweep([BeginContacts]);
        }
        for batch in work.contacts.iter_mut() {
            batch.relax::<L>(work.bodies, reach);
        }
        if is_last || !work.joints.is_empty() {
            work.bodies.sweep([EndContacts]);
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
        work.bodies.sweep([Limit]);
    }
}
