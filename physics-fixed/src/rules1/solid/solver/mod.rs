//! The soft-step contact solver, eight contacts at a time.
//!
//! A spin is held as a rim speed, and an impulse as the speed that it gives the pair's reduced mass. So all
//! coefficients are ratios, and any size and mass fits 32 bits.

mod batch;
mod passes;
mod vectors;

use batch::Batch;

use crate::colour::{Colouring, Link};
use crate::format::{AGILITY_BITS, SPEED_CLAMP};
use crate::lanes::{Kernel, Lanes, Quad, WIDTH, run_scalar};
use crate::solid::geometry::MAX_POINTS;

/// A vector with a fourth word, as the lanes read it.
pub(super) fn quad([x, y, z]: [i32; 3], fourth: i32) -> Quad {
    [x, y, z, fourth]
}

/// One manifold, laid out for transposing into lanes. Arms are in units of their body's radius.
#[derive(Clone, Copy, Default)]
pub(super) struct Constraint {
    pub slots: [u32; 2],
    /// The normal, then the share of an impulse that moves the first body.
    pub normal: Quad,
    /// The first tangent, then the friction.
    pub tangent: Quad,
    /// The bias and the mass scale of the softness, the restitution, and the number of points.
    pub response: Quad,
    /// For each point: the first arm and the gap, then the second arm and the held impulse.
    pub points: [[Quad; 2]; MAX_POINTS],
    /// Where friction acts: each arm, then the impulse held along each tangent.
    pub centre: [Quad; 2],
    /// The radius of the patch as an arm of each body, the impulse held against twisting, and a mask of
    /// whether this is an impact at several points.
    pub twist: Quad,
}

/// What a constraint holds after the last substep.
pub(super) struct Impulses {
    pub points: [i32; MAX_POINTS],
    pub tangents: [i32; 2],
    pub twist: i32,
    /// Whether it pushed at any time in the step.
    pub pushed: bool,
}

/// A linear and an angular vector for each slot.
#[derive(Default)]
pub(super) struct Motions {
    pub linear: Vec<Quad>,
    pub angular: Vec<Quad>,
}

impl Motions {
    fn reset(&mut self, slots: usize) {
        for column in [&mut self.linear, &mut self.angular] {
            column.clear();
            column.resize(slots, [0; 4]);
        }
    }

    #[inline(always)]
    fn words(&mut self) -> [&mut [i32]; 2] {
        [self.linear.as_flattened_mut(), self.angular.as_flattened_mut()]
    }
}

#[derive(Default)]
pub(super) struct Solver {
    pub velocities: Motions,
    /// The sums of the velocities over the substeps.
    pub moved: Motions,
    /// The velocities as the last substep began.
    before: Motions,
    gravity: Vec<Quad>,
    /// The upper triangle of each inverse inertia: the diagonal, then xy, xz and yz.
    agility: [Vec<Quad>; 2],
    pub constraints: Vec<Constraint>,
    links: Vec<Link>,
    colouring: Colouring,
    places: Vec<u32>,
    /// For each batch, the constraint in each lane. Past the last constraint means none.
    members: Vec<[u32; WIDTH]>,
    batches: Vec<Batch>,
}

impl Solver {
    /// Starts again, with only slot 0: a body that is at rest and stays so.
    pub fn clear(&mut self) {
        self.velocities.reset(1);
        let [diagonal, rest] = &mut self.agility;
        for column in [&mut self.gravity, diagonal, rest] {
            column.clear();
            column.push([0; 4]);
        }
        self.constraints.clear();
        self.links.clear();
    }

    /// Returns the body's slot. `gravity` is what one substep adds.
    #[inline]
    pub fn add_body(&mut self, velocity: [[i32; 3]; 2], gravity: [i32; 3], agility: [[i32; 3]; 2]) -> u32 {
        self.velocities.linear.push(quad(velocity[0], 0));
        self.velocities.angular.push(quad(velocity[1], 0));
        self.gravity.push(quad(gravity, 0));
        self.agility[0].push(quad(agility[0], 0));
        self.agility[1].push(quad(agility[1], 0));
        self.gravity.len() as u32 - 1
    }

    /// Returns a blank constraint to fill in.
    #[inline]
    pub fn add_constraint(&mut self, link: Link) -> &mut Constraint {
        self.links.push(link);
        self.constraints.push_mut(Constraint::default())
    }

    pub fn solve(&mut self, substeps: i32, bounce_speed: i32) {
        let slots = self.gravity.len();
        self.moved.reset(slots);
        self.before.reset(slots);
        let (batches, places) = self.colouring.assign(slots, &self.links);
        self.places.clear();
        self.places.extend_from_slice(places);
        self.members.clear();
        self.members.resize(batches, [u32::MAX; WIDTH]);
        for (&place, constraint) in places.iter().zip(0..) {
            self.members.as_flattened_mut()[place as usize] = constraint;
        }
        if self.batches.len() < batches {
            self.batches.resize_with(batches, Batch::default);
        }
        if batches == 0 {
            return;
        }
        run_scalar(Prepare { solver: self, bounce_speed });
        run_scalar(WarmStart(self));
        for substep in 0..substeps {
            run_scalar(SolveSoftly { solver: self, first: substep == 0 });
            run_scalar(Relax(self));
        }
        run_scalar(Bounce(self));
    }

    #[inline]
    pub fn impulses(&self, constraint: usize) -> Impulses {
        let place = self.places[constraint] as usize;
        self.batches[place / WIDTH].impulses(place % WIDTH)
    }
}

// Each stage is a kernel of its own, as one function holding them all is very slow to compile.

struct Prepare<'a> {
    solver: &'a mut Solver,
    bounce_speed: i32,
}

impl Kernel for Prepare<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Solver { velocities, agility, constraints, members, batches, .. } = self.solver;
        for (batch, members) in batches.iter_mut().zip(members.iter()) {
            batch.prepare::<L>(constraints, members, agility);
            batch.aim_rebounds::<L>(velocities, self.bounce_speed);
        }
    }
}

struct WarmStart<'a>(&'a mut Solver);

impl Kernel for WarmStart<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Solver { velocities, before, gravity, members, batches, .. } = self.0;
        before.linear.copy_from_slice(&velocities.linear);
        before.angular.copy_from_slice(&velocities.angular);
        for (speed, gain) in velocities.linear.as_flattened_mut().iter_mut().zip(gravity.as_flattened()) {
            *speed += gain;
        }
        for batch in &batches[..members.len()] {
            batch.warm_start::<L>(velocities);
        }
    }
}

struct SolveSoftly<'a> {
    solver: &'a mut Solver,
    first: bool,
}

impl Kernel for SolveSoftly<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Solver { velocities, before, moved, members, batches, .. } = self.solver;
        if !self.first {
            repeat_last_push(velocities, before);
        }
        for batch in &mut batches[..members.len()] {
            batch.solve_softly::<L>(velocities);
        }
        integrate_positions(velocities, moved);
    }
}

struct Relax<'a>(&'a mut Solver);

impl Kernel for Relax<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Solver { velocities, moved, members, batches, .. } = self.0;
        for batch in &mut batches[..members.len()] {
            batch.relax::<L>(velocities, moved);
        }
    }
}

struct Bounce<'a>(&'a mut Solver);

impl Kernel for Bounce<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Solver { velocities, members, batches, .. } = self.0;
        for batch in &mut batches[..members.len()] {
            batch.bounce::<L>(velocities);
        }
    }
}

/// Gravity and the warm start of a later substep. Together they are exactly what the last substep did to
/// each body, so no contact has to be visited.
#[inline(always)]
fn repeat_last_push(velocities: &mut Motions, before: &mut Motions) {
    for (speeds, earlier) in velocities.words().into_iter().zip(before.words()) {
        for (speed, earlier) in speeds.iter_mut().zip(earlier) {
            let now = (*speed).clamp(-SPEED_CLAMP, SPEED_CLAMP);
            *speed = now + (now - *earlier);
            *earlier = now;
        }
    }
}

#[inline(always)]
fn integrate_positions(velocities: &mut Motions, moved: &mut Motions) {
    for (speeds, sums) in velocities.words().into_iter().zip(moved.words()) {
        for (speed, sum) in speeds.iter_mut().zip(sums) {
            *speed = (*speed).clamp(-SPEED_CLAMP, SPEED_CLAMP);
            *sum += *speed;
        }
    }
}
