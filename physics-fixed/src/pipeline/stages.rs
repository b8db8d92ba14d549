//! One step of the physics, as its stages in order.

use bytemuck::TransparentWrapper;
use retick::math::Fx;
use retick::{Stage, World};

use super::dimension::{Dimension, StepSettings};
use super::level::StepLevel;
use super::state::{Broken, Heard};
use super::tracker::LEVEL;
use super::{advance, body_table, guard, joints, movers, narrow, rest, sensors, settle};
use crate::broad::BroadPhase;
use crate::colour::{ConstraintLink, IMMOVABLE};
use crate::events::ContactEvent;
use crate::format::{IMPULSE_CLAMP, Units};
use crate::lanes::Backend;
use crate::solver::{ContactLayout, Solver, StepConstants, StoredContact};

#[derive(Default)]
pub(super) struct Step<S: Dimension, const D: usize, const A: usize> {
    pub backend: Backend,
    pub constants: (Units, StepConstants),
    pub body_table: body_table::BodyTable<S>,
    pub joints: joints::Joints<S>,
    pub movers: movers::Movers<D>,
    pub rest: rest::Dormancy,
    pub broad: BroadPhase<D>,
    pub narrow: narrow::Narrow<S>,
    pub solver: Solver<D, A>,
    pub advanced: advance::Advanced,
    pub pools: guard::Pools<S>,
    pub sensors: sensors::Sensors<S, D>,
    pub settling: settle::Settling<S::Contact>,
    /// Each with the row of its first body, or [`LEVEL`] if its pair is gone.
    pub events: Vec<(u32, ContactEvent)>,
    pub heard: Vec<ContactEvent>,
}

impl<S: Dimension, const D: usize, const A: usize> Step<S, D, A> {
    /// It may be run on some of the bodies alone, so a store that it comes to read or write must be
    /// made known to `reuse` too.
    #[inline(never)]
    pub fn run(&mut self, stage: &mut Stage, level: &StepLevel<S, D>, settings: &StepSettings) {
        self.derive(stage, level, settings);
        self.find_contacts(stage, level, settings);
        self.solve(stage, settings);
        self.move_bodies(stage, level, settings);
        self.report(stage, level, &settings.units);
        self.settle(stage, level, &settings.units);
        self.announce(stage);
    }

    /// Brings what is kept of the world up to date with it.
    fn derive(&mut self, stage: &mut Stage, level: &StepLevel<S, D>, settings: &StepSettings) {
        self.body_table.refresh(stage, settings);
        self.joints.refresh::<D, A>(
            stage,
            &self.body_table,
            [self.body_table.generation, level.generation],
            &settings.units,
        );
        if self.constants.0 != settings.units {
            self.constants = (settings.units, StepConstants::new(&settings.units));
        }
        // The threshold is in metres a second whatever the game's units, hence the default ones.
        self.constants.1.bounce_speed =
            Units::default().speed(settings.bounce_threshold * stage.pace()).max(0);
    }

    /// Waking is rare, and what wakes must take part in this very step, so then the search begins
    /// again.
    fn find_contacts(
        &mut self,
        stage: &mut Stage,
        level: &StepLevel<S, D>,
        settings: &StepSettings,
    ) {
        let Self { body_table, joints, movers, rest, narrow, .. } = self;
        let units = &settings.units;
        movers.classify::<S>(stage, &body_table.rows.specs, settings.sleep);
        narrow.disturbed.clear();
        joints.find_disturbed::<D, A>(stage, body_table, movers, &mut narrow.disturbed);
        // Each further round wakes at least one island, so this ends.
        loop {
            rest.wake(
                stage,
                &rest::Derived { body_table, level, joints },
                movers,
                &narrow.disturbed,
            );
            movers.gather(stage, body_table, units);
            let pairs = self.broad.find_some(self.backend, movers.boxes(), &level.tree, &|pairs| {
                movers.thin_out(pairs)
            });
            let (pace, apart, held) = (stage.pace(), &joints.apart, stage.list());
            let (pieces, pool) = (&body_table.rows.pieces[..], &body_table.rows.pool[..]);
            let (proxies, movers) = (movers.proxies(), &movers.list[..]);
            narrow.collide(
                &narrow::NarrowInput {
                    units,
                    pace,
                    pieces,
                    pool,
                    level,
                    movers,
                    proxies,
                    apart,
                    rest,
                    held,
                },
                pairs,
            );
            if narrow.disturbed.is_empty() {
                return;
            }
        }
    }

    #[inline(never)]
    fn solve(&mut self, stage: &mut Stage, settings: &StepSettings) {
        let Self {
            body_table, joints, movers, solver, narrow: narrow::Narrow { tracker, .. }, ..
        } = self;
        // Impulses are kept as at a pace of 1, so that a stack does not jump when the world's clock
        // changes.
        let (units, load_scale) = (&settings.units, stage.pace() * stage.pace());
        solver.clear(body_table.rows.specs.len());
        joints.prepare(stage, body_table, movers, solver, (units, &self.constants.1), load_scale);
        let (setups, notes) = (&mut tracker.setups[..], &tracker.notes[..]);
        solver.link_contacts(setups.len(), |contact, bodies| {
            let (setup, note) = (&mut setups[contact], &notes[contact]);
            if setup.points == 0 {
                return None;
            }
            // Its slot, and that again if the contact can move it.
            let mut enter = |row: u32| {
                if row == LEVEL {
                    return (0, IMMOVABLE);
                }
                let slot = movers.slot(row as usize, body_table, bodies, units);
                (slot, if movers.list[row as usize].yields { slot } else { IMMOVABLE })
            };
            let (first, second) = (enter(note.rows[0]), enter(note.rows[1]));
            setup.slots = [first.0, second.0];
            let costly = setup.points > if D == 2 { 1 } else { 2 };
            Some(ConstraintLink {
                bodies: [first.1, second.1],
                costly: costly.into(),
                id: contact as u32,
            })
        });
        scale_impulses::<D>(&mut tracker.contacts, load_scale);
        solver.solve(self.backend, &mut tracker.contacts, &mut tracker.setups, &self.constants.1);
        if load_scale != Fx::ONE {
            scale_impulses::<D>(&mut tracker.contacts, load_scale.recip());
        }
        joints.store(stage, solver, units, load_scale);
    }

    fn move_bodies(&mut self, stage: &mut Stage, level: &StepLevel<S, D>, settings: &StepSettings) {
        let Self { body_table, movers, advanced, pools, .. } = self;
        if movers.awake_count() == 0 {
            advanced.any_drowsy = false;
            return;
        }
        let (column, units) = (stage.column_mut::<S::Body>(), &settings.units);
        advance::Advance {
            units: *units,
            body_table,
            solved: &self.solver.bodies,
            sleep: settings.sleep,
        }
        .all(column, movers, advanced);
        let is_slow = |row: &&u32| !movers.list[**row as usize].is_fast;
        advanced.fast.extend(self.narrow.sunk.iter().filter(is_slow));
        if !advanced.fast.is_empty() {
            let apart = &self.joints.apart;
            guard::TunnelGuard { units, body_table, level, apart, movers, pools }.run(
                column,
                &mut advanced.fast,
                self.broad.pairs(),
            );
        }
    }

    /// Finds which contacts and overlaps began or ended.
    fn report(&mut self, world: &World, level: &StepLevel<S, D>, units: &Units) {
        let Self { body_table, movers, events, .. } = self;
        events.clear();
        let pose = |row: u32| movers.list.get(row as usize).map_or(0, |mover| mover.digest);
        self.narrow.tracker.close(pose, |closing| units.speed_fx(closing) / world.pace(), events);
        self.sensors.update(
            &sensors::SensorInput {
                world,
                units,
                body_table,
                level,
                movers,
                apart: &self.joints.apart,
            },
            events,
        );
    }

    /// Puts still islands to sleep, and saves the contacts.
    fn settle(&mut self, stage: &mut Stage, level: &StepLevel<S, D>, units: &Units) {
        let derived = &rest::Derived { body_table: &self.body_table, level, joints: &self.joints };
        let (tracker, movers) = (&mut self.narrow.tracker, &self.movers);
        self.settling.part(stage, derived, movers, &tracker.claimed, &mut self.events);
        if self.advanced.any_drowsy {
            self.settling.fall_asleep::<S, D, A>(stage, &self.joints, movers, tracker, units);
        }
        self.settling.save(stage, &mut tracker.contacts);
    }

    /// Pairs that are gone come first, then the others in the order of their bodies.
    fn announce(&mut self, stage: &mut Stage) {
        // Adding one wraps `LEVEL` round to the front.
        self.events.sort_unstable_by_key(|(row, event)| {
            (row.wrapping_add(1), event.a, event.b, event.sensor)
        });
        self.heard.clear();
        self.heard.extend(self.events.iter().map(|(_, event)| event));
        stage.set_list::<Heard<D>>(Heard::wrap_slice(&self.heard));
        stage.set_list(&self.sensors.overlaps);
        stage.set_list(Broken::<D>::wrap_slice(&self.joints.broken));
    }
}

#[inline]
fn scale_impulses<const D: usize>(contacts: &mut [impl StoredContact], factor: Fx) {
    for contact in contacts.iter_mut().take_while(|_| factor != Fx::ONE) {
        for impulse in
            &mut contact.words_mut()[ContactLayout::<D>::PUSHES..ContactLayout::<D>::WEAR]
        {
            *impulse =
                (Fx::from_int(*impulse) * factor).round_int().clamp(-IMPULSE_CLAMP, IMPULSE_CLAMP);
        }
    }
}
