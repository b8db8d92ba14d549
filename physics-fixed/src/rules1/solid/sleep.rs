//! Islands fall asleep together, and wake together in the step that disturbs them.

use retick::math::Vec3;
use retick::{Stage, World};

use super::ledger::Contact;
use super::state::{Derived, Mode, Step};
use crate::solid::{Body, Scenery};

impl Step {
    /// Wakes each island that has lost a neighbour, or has one that runs.
    pub(super) fn wake_disturbed(&mut self, world: &World) {
        if self.sleepers == 0 {
            return;
        }
        let bodies = world.column::<Body>();
        self.islands.reset(self.motions.len());
        for contact in world.list::<Contact>().iter().filter(|contact| !contact.sensor) {
            let rows = contact.pair.map(|entity| bodies.row_of(entity));
            for (own, other) in [(0, 1), (1, 0)] {
                let Some(sleeper) = rows[own].filter(|&row| self.motions[row].mode == Mode::Asleep)
                else {
                    continue;
                };
                match rows[other].map(|row| (row, self.motions[row].mode)) {
                    Some((row, Mode::Asleep)) => self.islands.join(sleeper as u32, row as u32),
                    Some((_, Mode::Held)) => {}
                    None if world.has::<Scenery>(contact.pair[other]) => {}
                    _ => self.islands.flag(sleeper as u32),
                }
            }
        }
        self.wake_flagged();
    }

    /// Wakes each island that a running body is about to touch, and says whether there was one.
    pub(super) fn wake_struck(&mut self, world: &World, derived: &Derived) -> bool {
        if self.sleepers == 0 {
            return false;
        }
        let mut any = false;
        for pair in self.pairs.iter().filter(|pair| pair.level_leaf().is_none()) {
            let [a, b] = [pair.a, pair.b].map(|at| self.rows[at as usize] as usize);
            let sleeper = match (self.motions[a].mode, self.motions[b].mode) {
                (Mode::Asleep, Mode::Running) => a,
                (Mode::Running, Mode::Asleep) => b,
                _ => continue,
            };
            let (first, second) = (&derived.roster.traits[a], &derived.roster.traits[b]);
            let solid = first.layers.meets(second.layers) && !first.sensor && !second.sensor;
            if solid
                && self
                    .encounter(world.column::<Body>().rows(), derived, a, b)
                    .is_some_and(|pair| pair.is_near())
            {
                self.islands.flag(sleeper as u32);
                any = true;
            }
        }
        if any {
            self.wake_flagged();
        }
        any
    }

    fn wake_flagged(&mut self) {
        for (motion, row) in self.motions.iter_mut().zip(0..) {
            if motion.mode == Mode::Asleep && self.islands.is_flagged(row) {
                motion.mode = Mode::Running;
                self.sleepers -= 1;
            }
        }
    }

    /// An island sleeps once all of it has been still for long enough. One that touches a kinematic
    /// body never does, as the game may move that at any time.
    pub(super) fn fall_asleep(&mut self, stage: &mut Stage) {
        let (bodies, ticks) = (stage.column::<Body>().rows(), self.units.ticks_to_sleep());
        let runs = |row: &u32| self.motions[*row as usize].mode == Mode::Running;
        let is_drowsy = |row: u32| bodies[row as usize].still_ticks >= ticks;
        if !self.settings.sleep || !self.rows.iter().any(|row| runs(row) && is_drowsy(*row)) {
            return;
        }
        self.islands.reset(bodies.len());
        for [a, b] in self.ledger.links.iter().filter(|link| link.iter().all(runs)) {
            self.islands.join(*a, *b);
        }
        for &row in self.rows.iter().filter(|row| runs(row) && !is_drowsy(**row)) {
            self.islands.flag(row);
        }
        for &row in self.rows.iter().filter(|row| runs(row)) {
            if !self.islands.is_flagged(row) {
                let body = stage.column_mut::<Body>().row_mut(row as usize);
                (body.velocity, body.angular_velocity, body.still_ticks) =
                    (Vec3::ZERO, Vec3::ZERO, Body::ASLEEP);
            }
        }
    }
}
