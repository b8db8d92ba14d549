//! Finds what differs from a memo, and all that this reaches.

use retick::columns;
use retick::math::Fx;
use retick::{Column, Entity, Stage, Version, World};

use super::dirt::Dirt;
use super::index::EntityIndex;
use super::memo::{Memo, OpenMemo};
use crate::broad::Aabb;
use crate::format::Units;
use crate::pipeline::dimension::{Dimension, Kinetic};
use crate::pipeline::state::Thrust;

/// In bounding-box steps: what rounding and a little more speed add to a box. It saves a second
/// search.
const LEEWAY: i32 = 2;

#[derive(Default)]
pub(super) struct DirtSpread<const D: usize> {
    pub dirt: Dirt,
    /// For each entity from which dirt has spread, a box in which no body is clean.
    cleared: Vec<Aabb<D>>,
    /// Whether the bodies are in the rows that they had.
    pub rows_hold: bool,
    /// From each joint and each part to its bodies, and the versions of those two components.
    links: EntityIndex<2>,
    linked: [Option<Version>; 2],
    frozen: Vec<bool>,
    paces: Vec<(Entity, Fx)>,
    /// The boxes of the bodies that are gone.
    vacated: Vec<Aabb<D>>,
    /// The box and the flag of each body whose row may have changed.
    moved: Vec<(Aabb<D>, bool)>,
    /// The fault of [`Reuse::Planted`](retick::Reuse::Planted).
    pub ignores_boxes: bool,
}

impl<const D: usize> DirtSpread<D> {
    /// Marks all that the step would read otherwise than the memo did, unless that is more than
    /// `most` entities. The memo's lists and rows become the world's.
    pub fn compare<S: Dimension>(
        &mut self,
        stage: &mut Stage,
        open: &mut OpenMemo<S, D>,
        most: usize,
    ) -> Option<()> {
        let (memo, stores, dirt) = (&mut *open.memo, &mut *open.stores, &mut self.dirt);
        dirt.clear(most);
        self.cleared.clear();
        let before = &memo.before;
        for &store in stores.sources.iter().chain([&stores.body, &stores.load]) {
            before.compare(stage, store, |world, entity| {
                dirt.mark::<S>(world, entity);
                dirt.goes_on()
            });
        }
        // A part or a joint that has changed also dirties the bodies that it had. Its new ones
        // come by spreading.
        before.compare(stage, stores.part, |world, part| {
            dirt.mark::<S>(world, part);
            before.get::<S::Part>(part).inspect(|old| dirt.mark::<S>(world, S::body_of(old)));
            dirt.goes_on()
        });
        before.compare(stage, stores.joint, |world, joint| {
            dirt.mark::<S>(world, joint);
            for body in before.get::<S::Joint>(joint).into_iter().flat_map(S::joined) {
                dirt.mark_end::<S>(world, body);
            }
            dirt.goes_on()
        });
        dirt.goes_on().continue_value()?;
        stores.contacts.compare::<S>(stage, &mut memo.read.contacts, dirt);
        stores.dormant.compare::<S>(stage, &mut memo.read.dormant, dirt);
        stores.overlaps.compare::<S>(stage, &mut memo.read.overlaps, dirt);
        self.compare_forces_and_clocks::<S>(stage, memo);
        self.follow_rows::<S>(stage, memo);
        self.compare_frozen::<S>(stage, memo);
        self.link::<S>(stage);
        Some(())
    }

    fn compare_forces_and_clocks<S: Dimension>(&mut self, world: &World, memo: &mut Memo<D>) {
        let thrusts = world.list::<Thrust<D>>();
        if self.dirt.mark_unlike::<S, _, 1>(world, [&memo.thrusts, thrusts], |thrust| [thrust.body])
        {
            memo.thrusts.clear();
            memo.thrusts.extend_from_slice(thrusts);
        }
        self.paces.clear();
        self.paces.extend(world.paced_entities());
        if self.dirt.mark_unlike::<S, _, 1>(world, [&memo.paces, &self.paces], |paced| [paced.0]) {
            memo.paces.clone_from(&self.paces);
        }
    }

    /// Moves what the memo has for each row to where that body is now. Those that came or went are
    /// dirty already.
    fn follow_rows<S: Dimension>(&mut self, world: &World, memo: &mut Memo<D>) {
        let (old, new) = (memo.before.column::<S::Body>(), world.column::<S::Body>());
        let (aligned, rows) = (columns::aligned_rows(new, old), new.iter().len());
        self.vacated.clear();
        self.rows_hold = aligned == rows && rows == old.iter().len();
        if self.rows_hold {
            return;
        }
        self.moved.clear();
        self.moved.resize(rows - aligned, (Aabb::EMPTY, false));
        let (boxes, mut cursor) = (memo.footprints.boxes(), aligned);
        for (row, (entity, _)) in old.iter().enumerate().skip(aligned) {
            match new.row_near(entity, &mut cursor) {
                Some(now) => {
                    self.moved[now - aligned] = (boxes[row], memo.frozen.get(row) == Some(&true))
                }
                None => self.vacated.push(boxes[row]),
            }
        }
        memo.footprints.edit(|boxes| {
            boxes.truncate(aligned);
            boxes.extend(self.moved.iter().map(|moved| moved.0));
        });
        if !memo.frozen.is_empty() {
            memo.frozen.truncate(aligned);
            memo.frozen.extend(self.moved.iter().map(|moved| moved.1));
        }
    }

    fn compare_frozen<S: Dimension>(&mut self, stage: &Stage, memo: &mut Memo<D>) {
        stage.frozen_rows::<S::Body>(&mut self.frozen);
        if self.frozen != memo.frozen {
            let is_in = |flags: &[bool], row: usize| flags.get(row) == Some(&true);
            for (row, &entity) in stage.column::<S::Body>().entities().iter().enumerate() {
                if is_in(&self.frozen, row) != is_in(&memo.frozen, row) {
                    self.dirt.mark::<S>(stage, entity);
                }
            }
            memo.frozen.clone_from(&self.frozen);
        }
    }

    fn link<S: Dimension>(&mut self, world: &World) {
        let versions = [world.column::<S::Joint>().version(), world.column::<S::Part>().version()];
        if std::mem::replace(&mut self.linked, versions) != versions || versions.contains(&None) {
            self.links.forget();
        }
        let joints = world
            .iter::<S::Joint>()
            .flat_map(|(entity, joint)| S::joined(joint).map(|body| [entity, body]));
        self.links.build(joints.chain(S::parts(world)));
    }

    /// Spreads from each entity that it has not yet spread from. Returns the work of stepping the
    /// dirt, unless that is more than `most_work`.
    pub fn spread<S: Dimension>(
        &mut self,
        world: &World,
        open: &mut OpenMemo<S, D>,
        units: &Units,
        most_work: usize,
    ) -> Option<usize> {
        let (memo, stores, bodies) = (&mut *open.memo, &mut *open.stores, world.column());
        while let Some(aabb) = self.vacated.pop() {
            self.mark_within::<S>(world, memo, &aabb);
        }
        loop {
            debug_assert!(self.cleared.len() <= self.dirt.entities.len());
            // A contact between two dirty bodies is listed from both of its ends.
            let work = self.dirt.entities.len() + stores.contacts.places.len() / 2;
            if work > most_work || self.dirt.is_everywhere {
                return None;
            }
            // The dirt is its own queue: `cleared` has an entry for each that has had its turn.
            let Some(&entity) = self.dirt.entities.get(self.cleared.len()) else {
                return Some(work);
            };
            let dirt = &mut self.dirt;
            stores
                .contacts
                .follow(&memo.read.contacts, entity, |ends| dirt.mark_ends::<S>(world, &ends));
            stores
                .dormant
                .follow(&memo.read.dormant, entity, |ends| dirt.mark_ends::<S>(world, &ends));
            stores
                .overlaps
                .follow(&memo.read.overlaps, entity, |ends| dirt.mark_ends::<S>(world, &ends));
            self.links.holding(entity, |_, [holder, body]| {
                dirt.mark::<S>(world, holder);
                dirt.mark_end::<S>(world, body);
            });
            let cleared = self.clear_around::<S>((world, bodies), memo, entity, units);
            self.cleared.push(cleared);
        }
    }

    /// Marks the bodies that one met in the earlier run, and those that it is likely to meet in
    /// this one.
    fn clear_around<S: Dimension>(
        &mut self,
        (world, bodies): (&World, &Column<S::Body>),
        memo: &mut Memo<D>,
        entity: Entity,
        units: &Units,
    ) -> Aabb<D> {
        let Some(row) = bodies.row_of(entity) else { return Aabb::EMPTY };
        let (was, olds) = (memo.footprints.boxes()[row], memo.before.column::<S::Body>());
        let old = if self.rows_hold { columns::row(olds, row) } else { olds.get(entity) };
        let Some(both) = old.zip(columns::row(bodies, row)).filter(|_| !was.is_empty()) else {
            return Aabb::EMPTY;
        };
        let (from, to) = (both.0.position(), both.1.position());
        let moved = |corner: [i32; D]| {
            std::array::from_fn(|axis| {
                corner[axis]
                    .saturating_add(units.coarse(to[axis]).saturating_sub(units.coarse(from[axis])))
            })
        };
        // Its old box, moved as far as the body was. `check_box` makes up for a wrong guess.
        let mut likely = Aabb { min: moved(was.min), max: moved(was.max) }.grown(LEEWAY);
        if likely.overlaps(&was) {
            likely = likely.union(&was);
        } else {
            self.mark_within::<S>(world, memo, &was);
        }
        self.mark_within::<S>(world, memo, &likely);
        likely
    }

    /// Marks the bodies that a dirty one could have met, now that its step has shown its box.
    pub fn check_box<S: Dimension>(
        &mut self,
        world: &World,
        memo: &mut Memo<D>,
        entity: Entity,
        aabb: &Aabb<D>,
    ) {
        if !self.dirt.find(entity).is_ok_and(|place| self.cleared[place].contains(aabb)) {
            self.mark_within::<S>(world, memo, aabb);
        }
    }

    /// Whether dirt has spread from every dirty entity.
    pub fn has_stopped(&self) -> bool {
        self.cleared.len() == self.dirt.entities.len() && !self.dirt.is_everywhere
    }

    #[inline]
    fn mark_within<S: Dimension>(&mut self, world: &World, memo: &mut Memo<D>, aabb: &Aabb<D>) {
        if self.ignores_boxes {
            return;
        }
        let entities = world.column::<S::Body>().entities();
        memo.footprints.overlapping(aabb, |row| self.dirt.mark::<S>(world, entities[row as usize]));
    }
}
