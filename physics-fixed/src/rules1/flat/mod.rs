//! One step of the physics, as its stages in order.

mod advance;
mod bonds;
mod character;
mod constraint;
mod joints;
mod ledger;
mod level;
mod linkage;
mod motion;
mod movers;
mod narrow;
mod roster;
mod sleep;
mod solver;
mod state;

use retick::math::Fx;
use retick::{Entity, Stage, World};

pub(crate) use self::character::move_character;
use self::level::Level;
use self::movers::Activity;
pub(crate) use self::state::{Bond, Contact, JointLoad, join};
use crate::broad::BroadPhase;
use crate::events::ContactEvent;
use crate::flat::{self, Body, Joint, Part, Scenery, Settings};
use crate::format::Units;
use crate::islands::Islands;
use crate::lanes::Backend;

pub(crate) fn step(stage: &mut Stage) {
    if stage.pace() <= Fx::ZERO {
        return stage.set_list::<ContactEvent>(&[]);
    }
    stage.with_scratch(|stage, workspace: &mut Workspace| workspace.step(stage));
}

/// Scratch memory. Each part is either filled anew in every step, or keyed on the versions it was
/// derived from.
#[derive(Default)]
struct Workspace {
    level: Level,
    roster: roster::Roster,
    movers: movers::Movers,
    broad: BroadPhase<2>,
    ledger: ledger::Ledger,
    constraints: Vec<constraint::Constraint>,
    bonds: bonds::Bonds,
    joints: joints::Joints,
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
        let motion = &self.solve(stage, &settings, units);
        self.record_contacts(stage);

        let Self { roster, level, movers, .. } = &*self;
        let advance =
            advance::Advance { units, roster, level, movers, motion, sleep: settings.sleep };
        if advance.all(stage.column_mut()) {
            let links = (&self.movers, &self.constraints[..], &self.joints);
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
        let scene = narrow::Scene {
            units,
            roster,
            level,
            movers,
            bodies: column.entities(),
            load_scale: world.pace() * world.pace(),
            held,
        };
        scene.collide(pairs, joints, &mut self.ledger, &mut self.constraints, &mut self.disturbed);
        for joint in if movers.activities.is_empty() { &[] } else { world.column::<Joint>().rows() }
        {
            let [Some(a), Some(b)] = joint.bodies.map(|body| column.row_of(body)) else { continue };
            for (sleeper, other) in [(a, b), (b, a)] {
                if movers.activity(sleeper) == Activity::Asleep && scene.disturbs(other as u32 + 1)
                {
                    self.disturbed.push(sleeper as u32);
                }
            }
        }
        self.disturbed.is_empty()
    }

    fn solve(&mut self, stage: &mut Stage, settings: &Settings, units: &Units) -> motion::Motion {
        let pace = stage.pace();
        let load_scale = pace * pace;
        self.joints.prepare(stage, &self.roster, &self.movers, units, load_scale);
        let bounce_threshold = Units::default().speed(settings.bounce_threshold * pace).max(0);
        let motion = solver::solve(
            &self.movers,
            &mut self.constraints,
            &mut self.joints,
            units,
            bounce_threshold,
        );
        self.joints.store(stage, load_scale);
        for constraint in &self.constraints {
            let (place, mut closing) = (constraint.contact as usize, 0);
            let (outcome, mut impulses) = (&mut self.ledger.outcomes[place], [0; 4]);
            for (at, point) in constraint.points.iter().enumerate() {
                (outcome.0, closing) =
                    (outcome.0 | (point.pushed.0 != 0), point.first_speed.0.min(closing));
                // A contact that bounced is parting, so its impulses would be a poor start for the
                // next tick.
                if !constraint.is_lively {
                    (impulses[at], impulses[2 + at]) =
                        (point.normal.impulse.0, point.tangent.impulse.0);
                }
            }
            outcome.1 = units.speed_fx(closing.wrapping_neg()) / pace;
            self.ledger.fresh[place].impulses =
                impulses.map(|impulse| narrow::paced(impulse, load_scale.recip()));
        }
        motion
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
            // Two pieces of the level have no contact, even if one of them was a moving body until
            // now.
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
