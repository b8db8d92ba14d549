//! One step of every body: find what may touch, build contacts, solve, move, sleep.

mod character;
mod contacts;
mod friction;
mod motion;
mod narrow;
mod sleep;
mod solver;
mod traits;

use retick::math::Fx;
use retick::{Stage, World};

pub(crate) use character::move_character;
pub(crate) use contacts::Contact;
use contacts::Ledger;
use motion::{Mode, Motion};

use crate::broad::{Aabb, BroadPhase, Pair};
use crate::format::Units;
use crate::islands::Islands;
use crate::lanes::Backend;
use crate::solid::geometry::Patch;
use crate::solid::level::Level;
use crate::solid::{Body, Settings};
use solver::Solver;
use traits::Roster;

/// What steps and queries derive from a world. No result depends on what it held before.
#[derive(Default)]
struct Derived {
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
struct Step {
    units: Units,
    /// What the world's clock does to the loads in contacts: its pace squared.
    load_scale: Fx,
    settings: Settings,
    /// What a substep adds to a velocity.
    gravity: [i32; 3],
    frozen: Vec<bool>,
    /// One for each row of [`Body`], or none if every clock runs normally.
    paces: Vec<Fx>,
    /// One for each row of [`Body`].
    motions: Vec<Motion>,
    sleepers: usize,
    /// The bodies in the broad phase, in order, and their boxes.
    rows: Vec<u32>,
    boxes: Vec<Aabb<3>>,
    broad: BroadPhase<3>,
    pairs: Vec<Pair>,
    patches: Vec<Patch>,
    ledger: Ledger,
    solver: Solver,
    islands: Islands,
}

pub(crate) fn step(stage: &mut Stage) {
    stage.with_scratch(|stage, derived: &mut Derived| {
        stage.with_scratch(|stage, step: &mut Step| step.run(stage, derived));
    });
}

impl Step {
    fn run(&mut self, stage: &mut Stage, derived: &mut Derived) {
        (self.settings, self.units) = (stage.resource(), Settings::units_of(stage));
        self.load_scale = stage.pace() * stage.pace();
        derived.refresh(stage, &self.units);
        self.assign_modes(stage, derived);
        self.wake_disturbed(stage);
        self.find_pairs(stage, derived);
        if self.wake_struck(stage, derived) {
            self.find_pairs(stage, derived);
        }
        self.build_contacts(stage, derived);
        self.solver.solve(self.units.substeps, self.bounce_speed(stage));
        self.move_bodies(stage, derived);
        self.record_contacts(stage, derived);
        self.fall_asleep(stage);
    }

    /// Slower impacts do not bounce, so that bodies come to rest.
    fn bounce_speed(&self, world: &World) -> i32 {
        self.units.speed(self.settings.bounce_threshold * world.pace() * self.units.metre()).max(0)
    }

    fn find_pairs(&mut self, world: &World, derived: &mut Derived) {
        let bodies = world.column::<Body>().rows();
        self.rows.clear();
        self.boxes.clear();
        for (row, body) in bodies.iter().enumerate() {
            match self.motions[row].mode {
                Mode::Running => self.enlist(row, body, derived),
                Mode::Asleep | Mode::Held => self.enlist_still(row, body, derived),
                Mode::Absent => {}
            }
        }
        self.pairs.clear();
        self.pairs.extend_from_slice(self.broad.find_pairs(
            Backend::Scalar,
            &self.boxes,
            &derived.level.tree,
        ));
    }
}
