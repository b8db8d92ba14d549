//! One step of the physics, as its stages in order.

mod advance;
mod batch;
mod bonds;
mod character;
mod constraint;
mod joints;
mod ledger;
mod linkage;
mod movers;
mod narrow;
mod roster;
mod sleep;
mod solver;
mod state;
#[cfg(test)]
mod tests;

use retick::math::Fx;
use retick::{Entity, Stage, World};

pub(crate) use self::character::move_character;
use self::movers::Activity;
pub(crate) use self::state::{Bond, Contact, JointLoad, join};
use crate::broad::BroadPhase;
use crate::flat::level::Level;
use crate::flat::{self, Body, Joint, Part, Scenery, Settings};
use crate::format::{IMPULSE_CLAMP, Units};
use crate::islands::Islands;
use crate::{Backend, ContactEvent};

pub(crate) fn step(stage: &mut Stage) {
    if stage.pace() <= Fx::ZERO {
        return stage.set_list::<ContactEvent>(&[]);
    }
    stage.with_scratch(|stage, workspace: &mut Workspace| workspace.step(stage));
}

/// Scratch memory. Each part is either filled anew in every step, or keyed on the versions it was derived from.
#[derive(Default)]
struct Workspace {
    level: Level,
    roster: roster::Roster,
    movers: movers::Movers,
    broad: BroadPhase<2>,
    ledger: ledger::Ledger,
    constraints: constraint::Constraints,
    bonds: bonds::Bonds,
    joints: joints::Joints,
    solver: solver::Solver,
    islands: Islands,
    /// The rows of sleeping bodies that something awake has reached.
    disturbed: Vec<u32>,
}

impl Workspace {
    fn step(&mut self, stage: &mut Stage) {
        let settings = stage.resource::<Settings>();
        let units = &settings.units(stage);
        self.level.refresh(stage, units);
        self.roster.refresh(stage, units, settings.gravity);
        self.bonds.refresh(stage);
        self.joints.index(stage.column::<Joint>().rows());
        self.movers.classify(stage, &self.roster, settings.sleep);
        // Waking is rare, and what wakes must take part in this very step.
        while !self.find_contacts(stage, units) {
            sleep::wake_islands(stage, &self.disturbed, &mut self.movers, &mut self.islands);
        }
        self.solve(stage, &settings, units);
        self.record_contacts(stage);

        let Self { roster, level, movers, solver, .. } = &*self;
        let advance =
            advance::Advance { units, roster, level, movers, motion: &solver.motion, sleep: settings.sleep };
        if advance.all(stage.column_mut()) {
            let links = (&self.movers, &self.constraints, &self.joints);
            sleep::settle_islands(stage.column_mut(), links, units, &mut self.islands);
        }
    }

    /// Returns false if a sleeping body was disturbed.
    fn find_contacts(&mut self, world: &World, units: &Units) -> bool {
        let (column, held) = (world.column::<Body>(), world.list::<Contact>());
        self.movers.gather(column.rows(), &self.roster, units);
        let pairs = self.broad.find_pairs(Backend::Scalar, self.movers.boxes(), &self.level.tree);
        self.ledger.open(held);
        self.constraints.clear();
        self.disturbed.clear();
        let Self { roster, level, movers, joints, .. } = self;
        let scene = narrow::Scene { units, roster, level, movers, bodies: column.entities(), held };
        scene.collide(pairs, joints, &mut self.ledger, &mut self.constraints, &mut self.disturbed);
        for joint in if movers.activities.is_empty() { &[] } else { world.column::<Joint>().rows() } {
            let [Some(a), Some(b)] = joint.bodies.map(|body| column.row_of(body)) else { continue };
            for (sleeper, other) in [(a, b), (b, a)] {
                if movers.activity(sleeper) == Activity::Asleep
                    && movers.slot_of(other).is_some_and(|slot| scene.disturbs(slot))
                {
                    self.disturbed.push(sleeper as u32);
                }
            }
        }
        self.disturbed.is_empty()
    }

    fn solve(&mut self, stage: &mut Stage, settings: &Settings, units: &Units) {
        // Impulses are kept as at a pace of 1, so that a stack does not jump when the world's clock changes.
        let pace = stage.pace();
        let load_scale = pace * pace;
        self.scale_impulses(load_scale);
        self.joints.prepare(stage, &self.roster, &self.movers, units, load_scale);
        let bounce_threshold = Units::default().speed(settings.bounce_threshold * pace).max(0);
        let work = solver::Work {
            constraints: &mut self.constraints,
            joints: &mut self.joints,
            units,
            bounce_threshold,
        };
        self.solver.solve(&self.movers, work);
        self.joints.store(stage, load_scale);
        if pace != Fx::ONE {
            self.scale_impulses(load_scale.recip());
        }
        for (constraint, &place) in self.constraints.list[1..].iter().zip(&self.constraints.contacts) {
            let ([closing, pushed, ..], outcome) =
                (constraint.gaps, &mut self.ledger.outcomes[place as usize]);
            let speed = units.speed_fx(closing);
            *outcome = (outcome.0 | (pushed != 0), if pace == Fx::ONE { speed } else { speed / pace });
            self.ledger.fresh[place as usize].impulses = constraint.impulses;
        }
    }

    fn scale_impulses(&mut self, factor: Fx) {
        if factor != Fx::ONE {
            for impulse in self.constraints.list.iter_mut().flat_map(|constraint| &mut constraint.impulses) {
                *impulse = (Fx::from_int(*impulse) * factor).round_int().clamp(-IMPULSE_CLAMP, IMPULSE_CLAMP);
            }
        }
    }

    fn record_contacts(&mut self, stage: &mut Stage) {
        let (column, parts, scenery) =
            (stage.column::<Body>(), stage.column::<Part>(), stage.column::<Scenery>());
        let is_at_rest = |pair: [Entity; 2]| {
            let rows = pair.map(|collider| sleep::row_of_collider(column, parts, collider));
            let rests = |(row, collider)| match row {
                Some(row) => self.movers.activity(row) != Activity::Awake,
                None => scenery.row_of(collider).is_some(),
            };
            // Two pieces of the level have no contact, even if one of them was a moving body until now.
            rows != [None; 2] && rows.into_iter().zip(pair).all(rests)
        };
        self.ledger.close(stage.list(), !self.movers.activities.is_empty(), is_at_rest);
        stage.set_list(self.ledger.contacts());
        stage.set_list(&self.ledger.events);
        for &collider in &self.ledger.unsupported {
            if let Some(body) = flat::body_of(stage, collider) {
                flat::wake(stage, body);
            }
        }
    }
}
