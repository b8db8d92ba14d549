//! What the stages of a step share.

use retick::math::Fx;
use retick::{Column, World};

use super::ledger::{Contact, Ledger};
use super::solver::Solver;
use super::traits::Roster;
use crate::broad::{Aabb, BroadPhase, Pair};
use crate::format::Units;
use crate::islands::Islands;
use crate::solid::geometry::Patch;
use crate::solid::level::{Level, Piece};
use crate::solid::{Body, Settings};

/// What steps and queries derive from a world. No result depends on what it held before.
#[derive(Default)]
pub(super) struct Derived {
    pub level: Level,
    pub roster: Roster,
}

impl Derived {
    pub fn refresh(&mut self, world: &World, units: &Units) {
        self.level.refresh(world, units);
        self.roster.refresh(world, units);
    }
}

/// The working memory of a step.
#[derive(Default)]
pub(super) struct Step {
    pub units: Units,
    /// What the world's clock does to the loads in contacts: its pace squared.
    pub load_scale: Fx,
    pub settings: Settings,
    /// What a substep adds to a velocity.
    pub gravity: [i32; 3],
    pub frozen: Vec<bool>,
    /// One for each row of [`Body`], or none if every clock runs normally.
    pub paces: Vec<Fx>,
    /// One for each row of [`Body`].
    pub motions: Vec<Motion>,
    pub sleepers: usize,
    /// The bodies in the broad phase, in order, and their boxes.
    pub rows: Vec<u32>,
    pub boxes: Vec<Aabb<3>>,
    pub broad: BroadPhase<3>,
    pub pairs: Vec<Pair>,
    pub patches: Vec<Patch>,
    pub ledger: Ledger,
    pub solver: Solver,
    pub islands: Islands,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Mode {
    Running,
    Asleep,
    /// Frozen, made static, or on a clock that is stopped.
    Held,
    /// It lacks a component, and takes no part.
    #[default]
    Absent,
}

/// One body's motion in this tick, on the world's time. It is all zero unless the body runs.
#[derive(Clone, Copy, Default)]
pub(super) struct Motion {
    pub mode: Mode,
    /// Its place in the solver, or 0 while it has no contact.
    pub slot: u32,
    pub velocity: [i32; 3],
    pub rim_speed: [i32; 3],
    /// What a substep adds to the velocity.
    pub gravity: [i32; 3],
    /// Where it would go if it met nothing.
    pub travel: [i32; 3],
    /// How far turning can bring its surface toward anything.
    pub sway: i32,
}

/// What every pair reads, looked up once.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub bodies: &'a Column<Body>,
    /// Last tick's contacts.
    pub old: &'a [Contact],
    pub derived: &'a Derived,
}

/// What a body touches.
#[derive(Clone, Copy)]
pub(super) enum Other<'a> {
    Body(usize),
    Piece(&'a Piece),
}
