//! One step of the physics, written once over a [`Dimension`], as its stages in order.
//!
//! An island's result depends on nothing outside it. All that is kept here between steps is either filled anew or keyed
//! on what it was derived from, so no result depends on that either.

mod advance;
mod bonds;
mod cover;
mod dimension;
mod guard;
mod joints;
mod ledger;
mod level;
mod merge;
mod movers;
mod narrow;
mod piece;
mod plan;
mod rest;
mod reuse;
mod roster;
mod sensors;
mod settle;
mod state;
mod sweep;

use bytemuck::TransparentWrapper;
pub(crate) use dimension::*;
pub(crate) use level::Level;
use retick::math::{Fx, Vec3};
use retick::{Entity, Stage, World};
pub(crate) use state::{Broken, Heard, Load};

use self::ledger::LEVEL;
use self::reuse::Stepper;
use self::state::{Bond, Dormant, Overlap, Thrust};
use crate::broad::BroadPhase;
use crate::colour::{IMMOVABLE, Link};
use crate::events::ContactEvent;
use crate::format::{IMPULSE_CLAMP, Units};
use crate::lanes::Backend;
use crate::material::{Group, Locks};
use crate::solver::{Contact, Layout, Pace, Solver};

/// Declares the stores of the pipeline. `A` is the number of axes of spin.
pub(crate) fn register<S: Dimension, const D: usize, const A: usize>(stage: &mut Stage) {
    stage.register::<Group>();
    stage.register::<Locks>();
    stage.register::<S::JointOptions>();
    stage.register::<Load<D, A>>();
    stage.register_list::<S::Contact>();
    stage.register_list::<Dormant<S::Contact>>();
    stage.register_list::<Overlap<D>>();
    stage.register_list::<Thrust<D>>();
    stage.register_list::<Bond<D>>();
    stage.register_list::<Heard<D>>();
    stage.register_list::<Broken<D>>();
}

pub(crate) fn step<S: Dimension, const D: usize, const A: usize>(stage: &mut Stage) {
    if stage.pace() <= Fx::ZERO {
        stage.set_list::<Heard<D>>(&[]);
        stage.set_list::<Broken<D>>(&[]);
    } else {
        stage.with_scratch(|stage, level: &mut Level<S, D>| {
            stage.with_scratch(|stage, stepper: &mut Stepper<S, D, A>| stepper.run(stage, level));
        });
    }
    stage.set_list::<Thrust<D>>(&[]);
}

/// Finishes a joint that has been given its dimension's `Joint`.
pub(crate) fn join<S: Dimension, const D: usize, const A: usize>(
    stage: &mut Stage,
    joint: Entity,
    bodies: [Entity; 2],
    options: Option<S::JointOptions>,
) {
    match options {
        Some(options) => _ = stage.insert(joint, options),
        None => _ = stage.remove::<S::JointOptions>(joint),
    }
    stage.insert(joint, Load::<D, A>::NONE);
    bodies.into_iter().for_each(|body| bonds::wake::<S>(stage, body));
    let bond = Bond::<D>::new::<S>(stage, bodies);
    stage.edit_list(|bonds| bonds.push(bond));
}

/// Gives a body these linear and angular accelerations during the next step.
pub(crate) fn thrust<S: Dimension, const D: usize>(
    stage: &mut Stage,
    body: Entity,
    accelerations: [Vec3; 2],
) {
    if accelerations != [Vec3::ZERO; 2] {
        bonds::wake::<S>(stage, body);
        stage.edit_list(|thrusts| thrusts.push(Thrust::<D> { body, accelerations }));
    }
}

pub(crate) fn use_backend<S: Dimension, const D: usize, const A: usize>(stage: &mut Stage, backend: Backend) {
    stage.with_scratch(|_, stepper: &mut Stepper<S, D, A>| stepper.whole.backend = backend);
}

#[derive(Default)]
struct Step<S: Dimension, const D: usize, const A: usize> {
    backend: Backend,
    pace: (Units, Pace),
    roster: roster::Roster<S>,
    joints: joints::Joints<S>,
    movers: movers::Movers<D>,
    rest: rest::Rest,
    broad: BroadPhase<D>,
    narrow: narrow::Narrow<S>,
    solver: Solver<D, A>,
    advanced: advance::Advanced,
    pools: guard::Pools<S>,
    sensors: sensors::Sensors<S, D>,
    settling: settle::Settling<S::Contact>,
    /// Each with the row of its first body, or [`LEVEL`] if its pair is gone.
    events: Vec<(u32, ContactEvent)>,
    heard: Vec<ContactEvent>,
}

impl<S: Dimension, const D: usize, const A: usize> Step<S, D, A> {
    /// It may be run on some of the bodies alone, so a store that it comes to read or write must be
    /// made known to [`reuse`] too.
    #[inline(never)]
    fn run(&mut self, stage: &mut Stage, level: &Level<S, D>, settings: &Settings) {
        self.derive(stage, level, settings);
        self.find_contacts(stage, level, settings);
        self.solve(stage, settings);
        self.move_bodies(stage, level, settings);
        self.report(stage, level, &settings.units);
        self.settle(stage, level, &settings.units);
        self.announce(stage);
    }

    /// Brings what is kept of the world up to date with it.
    fn derive(&mut self, stage: &mut Stage, level: &Level<S, D>, settings: &Settings) {
        self.roster.refresh(stage, settings);
        self.joints.refresh::<D, A>(
            stage,
            &self.roster,
            [self.roster.generation, level.generation],
            &settings.units,
        );
        if self.pace.0 != settings.units {
            self.pace = (settings.units, Pace::new(&settings.units));
        }
        self.pace.1.bounce_speed = Units::default().speed(settings.bounce_threshold * stage.pace()).max(0);
    }

    /// Waking is rare, and what wakes must take part in this very step, so then the search begins again.
    fn find_contacts(&mut self, stage: &mut Stage, level: &Level<S, D>, settings: &Settings) {
        let Self { roster, joints, movers, rest, narrow, .. } = self;
        let units = &settings.units;
        movers.classify::<S>(stage, &roster.rows.builds, settings.sleep);
        narrow.disturbed.clear();
        joints.find_disturbed::<D, A>(stage, roster, movers, &mut narrow.disturbed);
        loop {
            rest.wake(stage, &rest::Derived { roster, level, joints }, movers, &narrow.disturbed);
            movers.gather(stage, roster, units);
            let pairs = self
                .broad
                .find_some(self.backend, movers.boxes(), &level.tree, |pairs| movers.thin_out(pairs));
            let (pace, apart, held) = (stage.pace(), &joints.apart, stage.list());
            narrow.collide(&narrow::Scene { units, pace, roster, level, movers, apart, rest, held }, pairs);
            if narrow.disturbed.is_empty() {
                return;
            }
        }
    }

    fn solve(&mut self, stage: &mut Stage, settings: &Settings) {
        let Self { roster, joints, movers, solver, narrow: narrow::Narrow { ledger, .. }, .. } = self;
        // Impulses are kept as at a pace of 1, so that a stack does not jump when the world's clock changes.
        let (units, load_scale) = (&settings.units, stage.pace() * stage.pace());
        solver.clear(roster.rows.builds.len());
        joints.prepare(stage, roster, movers, solver, (units, &self.pace.1), load_scale);
        for ((tie, note), contact) in
            ledger.ties.iter_mut().zip(&ledger.notes).zip(0..).filter(|((tie, _), _)| tie.points != 0)
        {
            let mut bodies = [IMMOVABLE; 2];
            for side in (0..2).filter(|&side| note.rows[side] != LEVEL) {
                tie.slots[side] = movers.slot(note.rows[side] as usize, roster, &mut solver.bodies, units);
                bodies[side] =
                    if movers.list[note.rows[side] as usize].yields { tie.slots[side] } else { IMMOVABLE };
            }
            solver.add_contact(Link { bodies, costly: tie.points > if D == 2 { 1 } else { 2 } }, contact);
        }
        scale_impulses::<D>(&mut ledger.contacts, load_scale);
        solver.solve(self.backend, &mut ledger.contacts, &mut ledger.ties, &self.pace.1);
        if load_scale != Fx::ONE {
            scale_impulses::<D>(&mut ledger.contacts, load_scale.recip());
        }
        joints.store(stage, solver, units, load_scale);
    }

    fn move_bodies(&mut self, stage: &mut Stage, level: &Level<S, D>, settings: &Settings) {
        let Self { roster, movers, advanced, pools, .. } = self;
        if movers.awake_count() == 0 {
            advanced.any_drowsy = false;
            return;
        }
        let (column, units) = (stage.column_mut::<S::Body>(), &settings.units);
        advance::Advance { units: *units, roster, solved: &self.solver.bodies, sleep: settings.sleep }
            .all(column, movers, advanced);
        if !advanced.fast.is_empty() {
            let apart = &self.joints.apart;
            guard::Guard { units, roster, level, apart, movers, pools }.run(
                column,
                &mut advanced.fast,
                self.broad.pairs(),
            );
        }
    }

    /// Finds which contacts and overlaps began or ended.
    fn report(&mut self, world: &World, level: &Level<S, D>, units: &Units) {
        let Self { roster, movers, events, .. } = self;
        events.clear();
        let pose = |row: u32| movers.list.get(row as usize).map_or(0, |mover| mover.digest);
        self.narrow.ledger.close(pose, |closing| units.speed_fx(closing) / world.pace(), events);
        self.sensors.update(
            &sensors::Survey { world, units, roster, level, movers, apart: &self.joints.apart },
            events,
        );
    }

    /// Puts still islands to sleep, and saves the contacts.
    fn settle(&mut self, stage: &mut Stage, level: &Level<S, D>, units: &Units) {
        let derived = &rest::Derived { roster: &self.roster, level, joints: &self.joints };
        let (ledger, movers) = (&mut self.narrow.ledger, &self.movers);
        self.settling.part(stage, derived, movers, &ledger.claimed, &mut self.events);
        if self.advanced.any_drowsy {
            self.settling.fall_asleep::<S, D, A>(stage, &self.joints, movers, ledger, units);
        }
        self.settling.save(stage, &ledger.contacts[1..]);
    }

    /// Pairs that are gone come first, then the others in the order of their bodies.
    fn announce(&mut self, stage: &mut Stage) {
        self.events
            .sort_unstable_by_key(|(row, event)| (row.wrapping_add(1), event.a, event.b, event.sensor));
        self.heard.clear();
        self.heard.extend(self.events.iter().map(|(_, event)| event));
        stage.set_list::<Heard<D>>(Heard::wrap_slice(&self.heard));
        stage.set_list(&self.sensors.overlaps);
        stage.set_list(Broken::<D>::wrap_slice(&self.joints.broken));
    }
}

#[inline]
fn scale_impulses<const D: usize>(contacts: &mut [impl Contact], factor: Fx) {
    for contact in contacts.iter_mut().take_while(|_| factor != Fx::ONE) {
        for impulse in &mut contact.words_mut()[Layout::<D>::PUSHES..Layout::<D>::WEAR] {
            *impulse = (Fx::from_int(*impulse) * factor).round_int().clamp(-IMPULSE_CLAMP, IMPULSE_CLAMP);
        }
    }
}
