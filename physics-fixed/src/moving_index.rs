//! The moving colliders by where they are, so that a query need not look at each.
//!
//! Games move bodies between queries, so each query first looks for the pages of bodies that were
//! written.

use std::array::from_fn;

use retick::columns::{self, PageWatch};
use retick::math::Fx;
use retick::{Entity, Stage, State, Version, World};

use crate::broad::{Aabb, Bins};
use crate::format::{BOX_BITS, Units};
use crate::pipeline::Kinetic;

/// Fewer colliders than this are quicker to look at than to file.
const FEWEST_COLLIDERS: usize = 32;
const END: u32 = u32::MAX;
/// In bounding-box steps: past every position inside the world.
const EVERYWHERE: i32 = (1 << 30) - 1;

/// A dimension's moving collider.
pub(crate) trait MovingCollider: State {
    type Body: Kinetic;

    /// The versions of the other components that [`extent`](Self::extent) reads.
    fn sources(stage: &mut Stage) -> [Option<Version>; 2];
    /// Its body, and how far from that body's origin it reaches along any axis, however the body is
    /// turned.
    fn extent(&self, world: &World, entity: Entity) -> (Entity, Fx);
    /// Whether a game has given a body a rotation that stretches it past that.
    fn is_stretched(_body: &Self::Body) -> bool {
        false
    }
}

/// The versions of the bodies' entities, the colliders and their other sources, and the scale.
type Source = ([Option<Version>; 4], u32);

#[derive(Default)]
pub(crate) struct MovingIndex<const D: usize> {
    /// What the last query saw, and what the rest was built from.
    seen: Source,
    source: Option<Source>,
    /// For each body: its reach in bounding-box steps, and the row of its first collider.
    bodies: Vec<(i32, u32)>,
    /// For each collider, the next of its body.
    next: Vec<u32>,
    /// A box for each body, as it was in that version of the bodies.
    bins: Bins<D>,
    poses: Option<Version>,
    watch: PageWatch,
    written: Vec<std::ops::Range<usize>>,
}

impl<const D: usize> MovingIndex<D> {
    /// Brings it up to date, and says whether it did: not if looking at each collider is cheaper.
    #[inline]
    pub fn refresh<C: MovingCollider>(&mut self, stage: &mut Stage, units: &Units) -> bool {
        columns::flatten::<C::Body>(stage);
        stage.column::<C>().iter().len() >= FEWEST_COLLIDERS && self.follow::<C>(stage, units)
    }

    fn follow<C: MovingCollider>(&mut self, stage: &mut Stage, units: &Units) -> bool {
        let [first, second] = C::sources(stage);
        let (poses, colliders) =
            (Some(stage.version_now::<C::Body>()), Some(stage.version_now::<C>()));
        let source = (
            [stage.column::<C::Body>().entities_version(), colliders, first, second],
            units.scale_bits,
        );
        // A game that adds a body after each query would otherwise have all of them filed each
        // time.
        if std::mem::replace(&mut self.seen, source) != source && self.source != Some(source) {
            return false;
        }
        if self.source.replace(source) != Some(source) {
            self.rebuild::<C>(stage, units);
        }
        if std::mem::replace(&mut self.poses, poses) != poses {
            self.place::<C>(stage, units);
        }
        true
    }

    fn rebuild<C: MovingCollider>(&mut self, world: &World, units: &Units) {
        let (bodies, mut cursor) = (world.column::<C::Body>(), 0);
        self.bodies.clear();
        self.bodies.resize(bodies.iter().len(), (0, END));
        self.next.clear();
        for ((entity, collider), row) in world.iter::<C>().zip(0..) {
            let (body, reach) = collider.extent(world, entity);
            // Room is left for the two steps that are added below, against rounding.
            let steps = (reach.raw() >> (32 - BOX_BITS + units.scale_bits))
                .clamp(0, (EVERYWHERE - 2).into());
            let held = bodies.row_near(body, &mut cursor).map(|body| &mut self.bodies[body]);
            self.next.push(held.map_or(END, |(reach, first)| {
                *reach = (steps as i32 + 2).max(*reach);
                std::mem::replace(first, row)
            }));
        }
        self.bins.boxes_mut().clear();
        self.poses = None;
    }

    fn place<C: MovingCollider>(&mut self, world: &World, units: &Units) {
        let column = world.column::<C::Body>();
        let aabb = |row: usize| {
            let (position, reach) = (column.rows()[row].position(), self.bodies[row].0);
            let at = from_fn(|axis| units.coarse(position[axis]));
            let is_inside = (0..D).all(|axis| units.confine(position[axis]) == position[axis]);
            if is_inside && !C::is_stretched(&column.rows()[row]) {
                Aabb { min: at, max: at }.grown(reach)
            } else {
                // Its reach cannot be trusted, so every query is offered it.
                Aabb { min: [0; D], max: [0; D] }.grown(EVERYWHERE)
            }
        };
        self.written.clear();
        self.watch.look(column, |rows| self.written.push(rows));
        let written: usize = self.written.iter().map(ExactSizeIterator::len).sum();
        // When most have moved, filing all anew is cheaper than moving each from bin to bin.
        if self.bins.boxes().len() != self.bodies.len() || written > self.bodies.len() / 2 {
            let boxes = self.bins.boxes_mut();
            boxes.clear();
            boxes.extend((0..self.bodies.len()).map(aabb));
        } else {
            self.written.drain(..).flatten().for_each(|row| self.bins.set(row, aabb(row)));
        }
        self.bins.file();
    }

    /// Visits, in no promised order, the row of each collider that `around` may meet as it moves by
    /// `travel`.
    #[inline]
    pub fn along(&self, around: &Aabb<D>, travel: [i64; D], mut visit: impl FnMut(usize)) {
        self.bins.along(around, travel, |body| {
            let mut collider = self.bodies[body as usize].1;
            while collider != END {
                visit(collider as usize);
                collider = self.next[collider as usize];
            }
        });
    }
}
