//! Steps the dirty entities alone, and splices what they did into what a memo's step did.

use bytemuck::TransparentWrapper;
use retick::columns::{self, Excerpt, StoreId};
use retick::{Entity, Stage, World};

use super::memo::{Memo, OpenMemo, Stores};
use super::spread::DirtSpread;
use crate::broad::Aabb;
use crate::events::ContactEvent;
use crate::joint::JointBreak;
use crate::merge::merge;
use crate::pipeline::body_table::BodyTable;
use crate::pipeline::dimension::{Dimension, StepSettings};
use crate::pipeline::level::StepLevel;
use crate::pipeline::stages::Step;
use crate::pipeline::state::{Broken, Dormant, Heard, Overlap};
use crate::pipeline::tracker::LEVEL;
use crate::solver::StoredContact;

pub(super) struct Rerun<S: Dimension, const D: usize, const A: usize> {
    /// A pipeline of its own, so that what the other has derived from the whole world stays.
    pub part: Step<S, D, A>,
    pub spread: DirtSpread<D>,
    /// The dirty rows of the stores that a step goes through.
    excerpt: Excerpt,
    /// The row and the box of each dirty body.
    rows: Vec<u32>,
    boxes: Vec<Aabb<D>>,
    /// Working memory, as the events are.
    other_rows: Vec<u32>,
    events: [Vec<Heard<D>>; 3],
}

/// The row of the body that a collider moves with.
#[inline]
fn row_of<S: Dimension>(world: &World, collider: Entity) -> Option<usize> {
    let bodies = world.column::<S::Body>();
    bodies.row_of(collider).or_else(|| bodies.row_of(S::body_of(world.get::<S::Part>(collider)?)))
}

impl<S: Dimension, const D: usize, const A: usize> Rerun<S, D, A> {
    pub fn new(world: &World) -> Self {
        let (rows, boxes, other_rows, events) = Default::default();
        let (part, spread) = Default::default();
        Self { part, spread, excerpt: Excerpt::new(world), rows, boxes, other_rows, events }
    }

    /// Does what a full step would, and returns the work that this took. If that would be more than
    /// `most_work`, the step is still to be done, and the memo is spoilt. So it is too unless
    /// `is_kept`. `derived` is what the last full step worked out of its bodies.
    pub fn run(
        &mut self,
        stage: &mut Stage,
        (level, derived): (&StepLevel<S, D>, &BodyTable<S>),
        mut open: OpenMemo<S, D>,
        most_work: usize,
        is_kept: bool,
    ) -> Option<usize> {
        // Taken, so that the memo counts as spoilt on every early return.
        let settings = &open.memo.terms.take()?;
        self.spread.compare(stage, &mut open, most_work)?;
        let derived = Some(derived).filter(|table| table.is_of(stage, &settings.settings));
        let mut work = 0;
        // Each round counts at least 1, so this runs once even with no dirt.
        while work == 0 || !self.spread.has_stopped() {
            work += self
                .spread
                .spread(stage, &mut open, &settings.settings.units, most_work.checked_sub(work)?)?
                .max(1);
            self.step_dirt(stage, (level, derived), &mut open, &settings.settings);
            // A moving sensor has appeared, and the memo's boxes do not say where the clean bodies
            // went.
            if !open.memo.covers_paths && !self.part.body_table.sensors.is_empty() {
                return None;
            }
            for ((entity, _), aabb) in self.excerpt.iter::<S::Body>().zip(&self.boxes) {
                self.spread.check_box::<S>(stage, open.memo, entity, aabb);
            }
        }
        if is_kept {
            open.keep_components_read(stage);
        }
        self.splice_events(stage, open.memo, open.stores.events);
        self.splice_broken(stage, open.memo);
        self.splice_state(stage, &mut open);
        if is_kept {
            self.rows
                .iter()
                .zip(&self.boxes)
                .for_each(|(&row, &aabb)| open.memo.footprints.set(row as usize, aabb));
            open.keep_written(stage);
            open.memo.terms = Some(*settings);
        }
        let clean_bodies = open.memo.footprints.boxes().len() - self.rows.len();
        columns::count_reuse(stage, clean_bodies);
        Some(work)
    }

    /// Leaves the result in the excerpt, and the stage's components as they were.
    fn step_dirt(
        &mut self,
        stage: &mut Stage,
        (level, derived): (&StepLevel<S, D>, Option<&BodyTable<S>>),
        open: &mut OpenMemo<S, D>,
        settings: &StepSettings,
    ) {
        let Stores { body, load, joint, part, contacts, dormant, overlaps, .. } = &mut *open.stores;
        let (excerpt, dirty) = (&mut self.excerpt, &self.spread.dirt.entities);
        excerpt.select_entities(stage, *body, dirty, &mut self.rows);
        for store in [*load, *joint, *part] {
            excerpt.select_entities(stage, store, dirty, &mut self.other_rows);
        }
        excerpt.select(stage, contacts.store, contacts.sorted_places());
        excerpt.select(stage, dormant.store, dormant.sorted_places());
        excerpt.select(stage, overlaps.store, overlaps.sorted_places());
        let stores = [*body, *load, *joint, *part, contacts.store, dormant.store, overlaps.store];
        // For this one step the stage holds the dirty rows alone. The second exchange puts the
        // world back.
        stores.iter().for_each(|&store| excerpt.exchange(stage, store));
        if let Some(derived) = derived {
            self.part.body_table.take_rows(stage, settings, derived, &self.rows);
        }
        self.part.run(stage, level, settings);
        self.part.cover(stage, level, open.memo.covers_paths, &mut self.boxes);
        stores.iter().for_each(|&store| excerpt.exchange(stage, store));
    }

    fn splice_state(&mut self, stage: &mut Stage, open: &mut OpenMemo<S, D>) {
        let (Memo { after, written, .. }, stores) = (&mut *open.memo, &mut *open.stores);
        for store in [stores.body, stores.load] {
            after.restore(stage, store, &self.excerpt);
        }
        let (dirt, fresh, rows_hold) = (&self.spread.dirt, &self.excerpt, self.spread.rows_hold);
        let first_row =
            |world: &World, contact: &S::Contact| row_of::<S>(world, contact.head().pair()[0]);
        stores.contacts.splice(
            stage,
            (&written.contacts, dirt),
            fresh.list(),
            rows_hold,
            first_row,
        );
        let colliders = |_: &World, contact: &Dormant<S::Contact>| contact.0.head().colliders;
        stores.dormant.splice(stage, (&written.dormant, dirt), fresh.list(), true, colliders);
        let first_row = |world: &World, overlap: &Overlap<D>| row_of::<S>(world, overlap.0[0]);
        stores.overlaps.splice(
            stage,
            (&written.overlaps, dirt),
            fresh.list(),
            rows_hold,
            first_row,
        );
    }

    fn splice_events(&mut self, stage: &mut Stage, memo: &mut Memo<D>, store: StoreId) {
        let is_dirty = |Heard(event): &Heard<D>| self.spread.dirt.holds_any([event.a, event.b]);
        let (held, fresh) = (memo.events.rows(), &self.part.events);
        self.other_rows.clear();
        self.other_rows.extend((0..).zip(held).filter(|it| is_dirty(it.1)).map(|(place, _)| place));
        let pairs = || self.other_rows.iter().map(|&place| place as usize).zip(fresh);
        let keeps_place = |(place, &(row, new)): (usize, &(u32, ContactEvent))| {
            let Heard(old) = held[place];
            (old.a, old.b, old.sensor, place < memo.partings)
                == (new.a, new.b, new.sensor, row == LEVEL)
        };
        if self.other_rows.len() == fresh.len()
            && (self.spread.rows_hold || fresh.is_empty())
            && pairs().all(keeps_place)
        {
            columns::restore_list(stage, store, &memo.events);
            columns::patch_list(stage, store, pairs().map(|(place, it)| (place, Heard::<D>(it.1))));
        } else {
            self.merge_events(stage, memo);
        }
        columns::copy(&mut memo.events, columns::sealed_list(stage, store));
    }

    #[inline(never)]
    fn merge_events(&mut self, stage: &mut Stage, memo: &mut Memo<D>) {
        let is_dirty = |Heard(event): &Heard<D>| self.spread.dirt.holds_any([event.a, event.b]);
        let (held, fresh) = (memo.events.rows(), &self.part.events);
        // As a full step's `announce` has them: the pairs that are gone, then the others by row.
        let (held, fresh) = (
            held.split_at(memo.partings),
            fresh.split_at(fresh.partition_point(|&(row, _)| row == LEVEL)),
        );
        let [all, section, added] = &mut self.events;
        all.clear();
        for (held, fresh, are_gone) in [(held.0, fresh.0, true), (held.1, fresh.1, false)] {
            memo.partings = all.len();
            section.clear();
            held.split(is_dirty).for_each(|clean| section.extend_from_slice(clean));
            added.clear();
            added.extend(fresh.iter().map(|&(_, event)| Heard(event)));
            merge(section, added, |Heard(event)| {
                let row = if are_gone { None } else { row_of::<S>(stage, event.a) };
                (row, event.a, event.b, event.sensor)
            });
            all.extend_from_slice(section);
        }
        stage.set_list(all);
    }

    /// The stage has those of the dirt.
    fn splice_broken(&self, stage: &mut Stage, memo: &mut Memo<D>) {
        if memo.broken.is_empty() && stage.list::<Broken<D>>().is_empty() {
            return;
        }
        let dirt = &self.spread.dirt;
        memo.broken.retain(|broken| dirt.find(broken.joint).is_err());
        let joints = stage.column::<S::Joint>();
        let fresh: &[JointBreak] = Broken::<D>::peel_slice(stage.list());
        merge(&mut memo.broken, fresh, |broken| joints.row_of(broken.joint));
        stage.set_list(Broken::<D>::wrap_slice(&memo.broken));
    }
}
