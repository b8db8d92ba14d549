//! Contacts from tick to tick: what the solver starts from, and the events of their coming and
//! going.

use retick::math::Fx;
use retick::{Stage, World};

use super::friction::{Side, aim_friction, place_friction, vector};
use super::ledger::{Contact, Ledger, Note, apart};
use super::solver::{Constraint, quad};
use super::state::{Derived, Mode, Other, Scene, Step};
use crate::events::{ContactEvent, ContactPhase};
use crate::format::{IMPULSE_CLAMP, SLOP, SPEED_BITS, Softness, share_of_first};
use crate::solid::geometry::Manifold;
use crate::solid::{Body, Scenery};

/// A manifold that closes faster than 1 m/s is solved with more care.
const SLAM_SPEED: i32 = 1 << SPEED_BITS;

fn rough(ratios: [i32; 3]) -> [i8; 3] {
    ratios.map(|ratio| (ratio / (1 << 24)) as i8)
}

impl Step {
    /// Gives a running body a slot in the solver, at its first contact.
    fn side<'a>(&mut self, bodies: &[Body], derived: &'a Derived, row: usize) -> Side<'a> {
        let (motion, traits) = (&mut self.motions[row], &derived.roster.traits[row]);
        if motion.mode != Mode::Running {
            return Side::STILL;
        }
        if motion.slot == 0 {
            let agility = traits.agility_in_world(bodies[row].rotation);
            motion.slot =
                self.solver.add_body([motion.velocity, motion.rim_speed], motion.gravity, agility);
        }
        let (velocity, rim_speed) = (motion.velocity.into(), motion.rim_speed.into());
        Side { slot: motion.slot, mass: traits.mass, traits: Some(traits), velocity, rim_speed }
    }

    pub(super) fn add_contact(
        &mut self,
        scene: &Scene,
        row: usize,
        other: Other,
        manifold: &Manifold,
    ) {
        let (bodies, derived, traits) = (scene.bodies, scene.derived, &scene.derived.roster.traits);
        let first = self.side(bodies.rows(), derived, row);
        let (entity, surface, second) = match other {
            Other::Piece(piece) => (piece.entity, piece.surface, Side::STILL),
            Other::Body(b) => {
                self.ledger.links.push([row as u32, b as u32]);
                (bodies.entities()[b], traits[b].surface, self.side(bodies.rows(), derived, b))
            }
        };
        let (sides, surface) = ([first, second], traits[row].surface.against(surface));
        let mut contact = Contact::new(
            [bodies.entities()[row], entity],
            false,
            manifold.gap() <= i64::from(SLOP),
        );
        contact.normal = rough(manifold.normal.words());
        let (was_touching, old) = self.ledger.recall(scene.old, contact.pair, contact.normal);
        let slowed =
            old.filter(|_| self.load_scale != Fx::ONE).map(|old| old.scaled(self.load_scale));
        let old = slowed.as_ref().or(old);

        let softness = if sides[0].mass == 0 || sides[1].mass == 0 {
            Softness::GROUND
        } else {
            Softness::CONTACT
        };
        let count = manifold.points().len();
        let index = self.solver.constraints.len() as u32;
        let constraint = self.solver.constraints.push_mut(Constraint::default());
        constraint.pushed_slots = [sides[0].pushed_slot(), sides[1].pushed_slot()];
        constraint.slots = [sides[0].slot, sides[1].slot];
        constraint.normal =
            quad(manifold.normal.words(), share_of_first(sides[0].mass, sides[1].mass));
        constraint.response =
            [softness.bias, softness.mass_scale, surface.restitution, count as i32];
        let smaller = usize::from(
            sides[1].traits.is_some_and(|b| sides[0].traits.is_none_or(|a| b.outer < a.outer)),
        );
        for ((point, words), spot) in
            manifold.points().iter().zip(&mut constraint.points).zip(&mut contact.spots)
        {
            let arms = [sides[0].arm(point.arms[0]), sides[1].arm(point.arms[1])];
            *words = [
                quad(arms[0], self.units.gap(point.gap.clamp(-1 << 30, 1 << 30) as i32)),
                quad(arms[1], 0),
            ];
            *spot = rough(arms[smaller]);
        }
        place_friction(constraint, manifold, &sides);
        let held = old.map_or([0; 3], |old| old.friction);
        let closing_speed =
            aim_friction(constraint, manifold.normal, &sides, held, surface.friction);
        constraint.twist[3] = -i32::from(count > 1 && closing_speed > SLAM_SPEED);
        if let Some(old) = old {
            hand_over(constraint, old, &contact.spots[..count]);
        }
        self.ledger.fresh.push(contact);
        self.ledger.notes.push(Note { constraint: Some(index), was_touching, closing_speed });
    }

    /// Saves the contacts with what the solver left in them, and the events that they make.
    pub(super) fn record_contacts(&mut self, stage: &mut Stage, derived: &Derived) {
        self.read_impulses();
        let mut saved = std::mem::take(&mut self.ledger.saved);
        saved.clear();
        self.ledger.events.clear();
        let (old, mut place) = (stage.list::<Contact>(), 0);
        for run in old.chunk_by(|first, second| first.pair == second.pair) {
            if !self.ledger.met[place] {
                if self.is_dormant(stage, derived, &run[0]) {
                    saved.extend_from_slice(run);
                } else if run.iter().any(|contact| contact.touching) {
                    self.ledger.events.push(event(&run[0], ContactPhase::Ended, Fx::ZERO));
                }
            }
            place += run.len();
        }
        self.note_changes(stage.pace());
        // Dormant contacts go first, where they need not be saved again.
        if saved.is_empty() {
            stage.set_list(&self.ledger.fresh);
        } else {
            saved.extend_from_slice(&self.ledger.fresh);
            stage.set_list(&saved);
        }
        stage.set_list(&self.ledger.events);
        self.ledger.saved = saved;
    }

    fn read_impulses(&mut self) {
        for (contact, note) in self.ledger.fresh.iter_mut().zip(&self.ledger.notes) {
            let Some(index) = note.constraint.map(|index| index as usize) else { continue };
            let (solved, constraint) =
                (&self.solver.solved[index], &self.solver.constraints[index]);
            for (impulse, point) in contact.impulses.iter_mut().zip(&solved.points) {
                (*impulse, contact.touching) =
                    (point.axis.impulse.0, contact.touching | (point.peak.0 > 0));
            }
            let [along, across, twist] = solved.grips.each_ref().map(|grip| grip.impulse.0);
            contact.twist = twist;
            if [along, across] != [0; 2] {
                let (normal, tangent) = (vector(constraint.normal), vector(constraint.tangent));
                contact.friction = (tangent.times(along.into())
                    + normal.cross(tangent).times(across.into()))
                .words();
            }
            if self.load_scale != Fx::ONE {
                *contact = contact.scaled(self.load_scale.recip());
            }
        }
    }

    fn note_changes(&mut self, pace: Fx) {
        let (Ledger { fresh, notes, events, .. }, mut place) = (&mut self.ledger, 0);
        for run in fresh.chunk_by(|first, second| first.pair == second.pair) {
            let notes = &notes[place..place + run.len()];
            place += run.len();
            let touching = run.iter().zip(notes).filter(|(contact, _)| contact.touching);
            match (notes[0].was_touching, touching.map(|(_, note)| note.closing_speed.max(0)).max())
            {
                (false, Some(speed)) => events.push(event(
                    &run[0],
                    ContactPhase::Began,
                    self.units.speed_fx(speed) / pace,
                )),
                (true, None) => events.push(event(&run[0], ContactPhase::Ended, Fx::ZERO)),
                _ => {}
            }
        }
    }

    /// Whether both of a contact's bodies are still there, and this step has not looked at the
    /// pair.
    fn is_dormant(&self, world: &World, derived: &Derived, contact: &Contact) -> bool {
        let rows = contact.pair.map(|entity| world.column::<Body>().row_of(entity));
        let is_passed_over = |(row, entity): (Option<usize>, _)| match row {
            Some(row) => {
                self.motions[row].mode != Mode::Absent
                    && !self.is_live(derived, row, contact.sensor)
            }
            None => world.has::<Scenery>(entity),
        };
        // Otherwise one has been made kinematic or static, and no step would ever look at the pair
        // again.
        let will_run = |&row: &usize| {
            self.motions[row].mode != Mode::Running && !derived.roster.traits[row].fixed
        };
        rows.iter().flatten().any(will_run)
            && rows.into_iter().zip(contact.pair).all(is_passed_over)
    }
}

fn event(contact: &Contact, phase: ContactPhase, speed: Fx) -> ContactEvent {
    ContactEvent { phase, sensor: contact.sensor, a: contact.pair[0], b: contact.pair[1], speed }
}

/// Each old point hands its impulse to the nearest new one, so none is lost when a manifold changes
/// form.
fn hand_over(constraint: &mut Constraint, old: &Contact, spots: &[[i8; 3]]) {
    for (&impulse, &spot) in
        old.impulses.iter().zip(&old.spots).filter(|(impulse, _)| **impulse > 0)
    {
        let nearest = (0..spots.len()).min_by_key(|&at| apart(spots[at], spot)).unwrap_or(0);
        let held = &mut constraint.points[nearest][1][3];
        *held = held.saturating_add(impulse).min(IMPULSE_CLAMP);
    }
    if spots.len() > 1 {
        constraint.twist[2] = old.twist.clamp(-IMPULSE_CLAMP, IMPULSE_CLAMP);
    }
}
