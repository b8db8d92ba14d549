//! One step of every body: find what may touch, build contacts, solve, move, sleep.

mod character;
mod contacts;
mod friction;
mod ledger;
mod motion;
mod narrow;
mod sleep;
mod solver;
mod state;
mod traits;

pub(crate) use character::move_character;
pub(crate) use ledger::Contact;
use retick::{Stage, World};
use state::{Derived, Mode, Step};

use crate::lanes::Backend;
use crate::solid::{Body, Settings};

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
