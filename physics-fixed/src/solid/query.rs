//! Casts and overlaps against a world as it is now.

use std::ops::ControlFlow;

use retick::math::{Fx, Transform3, Vec3};
use retick::{Entity, Stage, Version, World};

use super::geometry::{Convex, Gap, METRE, Manifold, V3, cast_from_afar, to_fx};
use super::level::{Level, Piece, convex_of, rough_reach_of, visit_pieces};
use super::{Body, Collider, Part, Scenery, Settings, Shape, body_of};
use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::format::{BOX_BITS, MAX_REACH, Units};
use crate::moving_index::{MovingCollider, MovingIndex};

/// What a query found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The collider or the mesh.
    pub collider: Entity,
    /// Its body.
    pub body: Entity,
    /// On its surface.
    pub point: Vec3,
    /// Out of it, toward the ray or the shape.
    pub normal: Vec3,
    /// How far a cast went, which is 0 if it began in overlap. Otherwise the gap, which is negative
    /// in overlap.
    pub distance: Fx,
}

/// Keeps the tree of a level between queries that are made outside a tick.
#[derive(Default)]
pub struct LevelIndex(Level);

/// A world that can be queried. It needs no step to have run, and answers the same however it was
/// made.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    pub(crate) world: &'a World,
    pub(crate) units: Units,
    level: Option<&'a Level>,
    moving_index: Option<&'a MovingIndex<3>>,
}

/// What a query is made with.
#[derive(Clone)]
pub(crate) struct Probe {
    pub convex: Convex,
    pub position: Vec3,
}

impl Probe {
    fn point(position: Vec3) -> Self {
        Self { convex: Convex::ball(0), position }
    }

    pub fn new(shape: &Shape, pose: Transform3, units: &Units) -> Result<Self, PhysicsError> {
        shape.check(units)?;
        Ok(Self {
            convex: shape.convex(units, pose.rotation).expect("it was checked"),
            position: pose.position,
        })
    }
}

/// A straight move, in metres.
#[derive(Clone, Copy)]
struct Path {
    direction: Vec3,
    length: Fx,
}

impl Path {
    fn new(translation: Vec3, units: &Units) -> Self {
        Self {
            direction: translation.try_normalize().unwrap_or(Vec3::Y),
            length: units.in_metres(translation).length(),
        }
    }
}

/// Casts a ray at one shape that is not in the world, such as a target where a shooter saw it.
///
/// Returns the distance and the normal. The shape's sizes are taken as metres.
///
/// # Errors
/// If the shape is out of range, or is [`Shape::Mesh`].
pub fn cast_ray_at(
    shape: &Shape,
    pose: Transform3,
    origin: Vec3,
    translation: Vec3,
) -> Result<Option<(Fx, Vec3)>, PhysicsError> {
    let units = Units::default();
    let (target, path) = (Probe::new(shape, pose, &units)?, Path::new(translation, &units));
    let found = cast_from_afar(
        &Convex::ball(0),
        &target.convex,
        pose.position - origin,
        path.direction,
        path.length,
    );
    Ok(found.map(|(distance, gap, _)| (distance, -gap.normal.to_direction())))
}

impl<'a> Space<'a> {
    /// Looks at every collider and triangle in turn.
    pub fn of(world: &'a World) -> Self {
        Self { world, units: Settings::units_of(world), level: None, moving_index: None }
    }

    /// Looks through `index`, which is built again only when the level changes.
    pub fn indexed(world: &'a World, index: &'a mut LevelIndex) -> Self {
        Self::of(world).through(&mut index.0)
    }

    /// Looks through this runner's index of the level, and one of the moving bodies.
    pub fn in_tick<R>(stage: &mut Stage, ask: impl FnOnce(&Space) -> R) -> R {
        stage.with_scratch(|stage, moving_index: &mut MovingIndex<3>| {
            let is_filed = moving_index.refresh::<Collider>(stage, &Settings::units_of(stage));
            let moving_index = is_filed.then_some(&*moving_index);
            stage.with_scratch(|stage, level| {
                ask(&Space { moving_index, ..Space::of(stage).through(level) })
            })
        })
    }

    fn through(self, level: &'a mut Level) -> Self {
        level.refresh(self.world, &self.units);
        Self { level: Some(level), ..self }
    }

    /// What lies first between `origin` and `origin + translation`.
    pub fn cast_ray(&self, origin: Vec3, translation: Vec3, filter: Filter) -> Option<Hit> {
        self.sweep(&Probe::point(origin), translation, filter, |_, _| true)
    }

    /// What `shape` meets first as it moves by `translation` from `pose`.
    ///
    /// # Errors
    /// If the shape is out of range, or is [`Shape::Mesh`].
    pub fn cast_shape(
        &self,
        shape: &Shape,
        pose: Transform3,
        translation: Vec3,
        filter: Filter,
    ) -> Result<Option<Hit>, PhysicsError> {
        Probe::new(shape, pose, &self.units)
            .map(|probe| self.sweep(&probe, translation, filter, |_, _| true))
    }

    /// Fills `hits` with what `shape` overlaps, the level first and then the oldest. A mesh is
    /// listed once, where it is deepest.
    ///
    /// # Errors
    /// If the shape is out of range, or is [`Shape::Mesh`]. `hits` is then left as it was.
    pub fn overlap(
        &self,
        shape: &Shape,
        pose: Transform3,
        filter: Filter,
        hits: &mut Vec<Hit>,
    ) -> Result<(), PhysicsError> {
        Probe::new(shape, pose, &self.units).map(|probe| self.list_overlaps(&probe, filter, hits))
    }

    /// As [`Space::overlap`], for the shapes that contain `point`.
    pub fn overlap_point(&self, point: Vec3, filter: Filter, hits: &mut Vec<Hit>) {
        self.list_overlaps(&Probe::point(point), filter, hits);
    }

    /// The surface nearest to `point`, within `range` and within 500 m.
    pub fn nearest(&self, point: Vec3, range: Fx, filter: Filter) -> Option<Hit> {
        self.closest(&Probe::point(point), range.min(self.units.length_fx(MAX_REACH)), filter)
    }

    /// Where the collider `from` is nearest to the collider `to`, as for the sparks of a contact
    /// event. It is `None` if either is gone, if both are meshes, or if they are over 500 m apart.
    pub fn between(&self, from: Entity, to: Entity) -> Option<Hit> {
        let (mut best, flipped) = (Best::default(), self.probe_of(to).is_none());
        let (probe, target) =
            if flipped { (self.probe_of(from)?, to) } else { (self.probe_of(to)?, from) };
        let filter = Filter { sensors: true, ..Filter::default() };
        // The two mostly touch, so a short search comes first.
        for range in [METRE as i32, MAX_REACH].map(|range| self.units.length_fx(range)) {
            if best.0.is_none() {
                self.within(&probe, range, filter, |piece, hit| {
                    if piece.entity == target {
                        best.offer(piece, hit);
                    }
                });
            }
        }
        let hit = best.hit()?;
        let (point, normal) = (hit.point + hit.normal * hit.distance, -hit.normal);
        Some(if flipped {
            Hit { collider: from, body: body_of(self.world, from)?, point, normal, ..hit }
        } else {
            hit
        })
    }

    fn probe_of(&self, collider: Entity) -> Option<Probe> {
        let (pose, shape) = match self.world.get::<Scenery>(collider) {
            Some(scenery) => {
                (Transform3::new(scenery.position, scenery.rotation), scenery.collider.shape)
            }
            None => {
                (self.moving_pose(collider, &mut 0)?.1, self.world.get::<Collider>(collider)?.shape)
            }
        };
        let convex = convex_of(self.world, collider, &shape, &self.units, pose.rotation)?;
        Some(Probe { convex, position: pose.position })
    }

    /// The body of a moving collider, and where the collider is.
    #[inline]
    fn moving_pose(&self, collider: Entity, cursor: &mut usize) -> Option<(Entity, Transform3)> {
        let bodies = self.world.column::<Body>();
        if let Some(row) = bodies.row_near(collider, cursor) {
            return Some((collider, bodies.rows()[row].transform()));
        }
        let part = self.world.get::<Part>(collider)?;
        Some((part.body, bodies.get(part.body)?.transform() * part.placement))
    }

    fn list_overlaps(&self, probe: &Probe, filter: Filter, hits: &mut Vec<Hit>) {
        hits.clear();
        self.within(probe, Fx::ZERO, filter, |_, hit| hits.push(hit));
        let (scenery, colliders) =
            (self.world.column::<Scenery>(), self.world.column::<Collider>());
        // The level has no row among the colliders, so it sorts first. The point and the normal
        // settle ties in a mesh.
        hits.sort_unstable_by_key(|hit| {
            (
                colliders.row_of(hit.collider),
                scenery.row_of(hit.collider),
                hit.distance,
                hit.point.to_array(),
                hit.normal.to_array(),
            )
        });
        hits.dedup_by_key(|hit| hit.collider);
    }

    /// The least gap to anything, if it is at most `range`.
    pub(crate) fn closest(&self, probe: &Probe, range: Fx, filter: Filter) -> Option<Hit> {
        let mut best = Best::default();
        self.within(probe, range, filter, |piece, hit| best.offer(piece, hit));
        best.hit()
    }

    fn within(&self, probe: &Probe, range: Fx, filter: Filter, mut visit: impl FnMut(&Piece, Hit)) {
        let limit = i64::from(self.units.length(range));
        self.candidates(probe, Vec3::ZERO, range.max(Fx::ZERO), filter, |piece| {
            let offset = self.units.lengths(piece.position - probe.position);
            let gap = Gap::between(&probe.convex, &piece.convex, offset);
            if gap.distance <= limit {
                visit(piece, self.hit(probe, piece, offset, &gap, to_fx(gap.distance)));
            }
        });
    }

    /// The first hit of a cast whose body and normal pass `counts`.
    pub(crate) fn sweep(
        &self,
        probe: &Probe,
        translation: Vec3,
        filter: Filter,
        counts: impl Fn(Entity, Vec3) -> bool,
    ) -> Option<Hit> {
        let (path, mut best) = (Path::new(translation, &self.units), Best::default());
        self.candidates(probe, translation, Fx::ZERO, filter, |piece| {
            let offset = self.units.in_metres(piece.position - probe.position);
            if let Some((distance, gap, offset)) =
                cast_from_afar(&probe.convex, &piece.convex, offset, path.direction, path.length)
                && counts(piece.body, -gap.normal.to_direction())
            {
                best.offer(piece, self.hit(probe, piece, offset, &gap, distance));
            }
        });
        best.hit()
    }

    fn hit(&self, probe: &Probe, piece: &Piece, offset: V3, gap: &Gap, metres: Fx) -> Hit {
        let manifold = Manifold::new(&probe.convex, &piece.convex, offset, gap, METRE / 256);
        let arm = manifold
            .points()
            .iter()
            .min_by_key(|point| point.gap)
            .map_or(-offset, |point| point.arms[1]);
        let point = piece.position + self.units.lengths_fx(arm);
        Hit {
            collider: piece.entity,
            body: piece.body,
            point,
            normal: -gap.normal.to_direction(),
            distance: metres * self.units.metre(),
        }
    }

    /// Visits, in no promised order, all that passes `filter` and may come within `range` of the
    /// moving probe.
    pub(crate) fn candidates(
        &self,
        probe: &Probe,
        translation: Vec3,
        range: Fx,
        filter: Filter,
        mut visit: impl FnMut(&Piece),
    ) {
        let units = &self.units;
        let extents =
            probe.convex.extents().map(|part| part + i64::from(units.length(range)) + METRE / 64);
        let (middle, room) =
            (probe.position + translation / 2, (translation / 2).abs() + units.lengths_fx(extents));
        let is_near = |centre: Vec3, reach: Fx| {
            (0..3).all(|axis| (centre[axis] - middle[axis]).abs() <= room[axis] + reach)
        };
        let mut offer = |piece: &Piece| {
            if filter.admits(piece.body, piece.layers, piece.sensor) {
                visit(piece);
            }
        };
        let inside = units.inside(probe.position) == probe.position;
        let around = units.bounds(probe.position, extents, V3::ZERO);
        let travel =
            translation.to_array().map(|part| part.raw() >> (32 - BOX_BITS + units.scale_bits));
        match self.level.filter(|_| inside) {
            Some(level) => {
                let _ = level.tree.search(
                    |aabb| around.sweeps(travel, aabb),
                    |leaf, _| {
                        offer(&level.pieces[leaf as usize]);
                        ControlFlow::Continue(())
                    },
                );
            }
            None => visit_pieces(self.world, units, is_near, |piece| offer(&piece)),
        }
        let (colliders, mut cursor) = (self.world.column::<Collider>(), 0);
        let offer_moving = |row: usize| {
            let (entity, collider) = (colliders.entities()[row], &colliders.rows()[row]);
            if let Some((body, pose)) = self.moving_pose(entity, &mut cursor)
                && is_near(pose.position, rough_reach_of(self.world, entity, &collider.shape))
                && let Some(convex) =
                    convex_of(self.world, entity, &collider.shape, units, pose.rotation)
            {
                offer(&Piece {
                    moves: true,
                    body,
                    ..Piece::new(entity, row, collider, pose.position, convex)
                });
            }
        };
        match self.moving_index.filter(|_| inside) {
            Some(moving_index) => moving_index.along(&around, travel, offer_moving),
            None => (0..colliders.rows().len()).for_each(offer_moving),
        }
    }
}

impl MovingCollider for Collider {
    type Body = Body;

    fn sources(stage: &mut Stage) -> [Option<Version>; 2] {
        [stage.version_now::<Part>(), stage.version_now::<super::Hull>()].map(Some)
    }

    fn extent(&self, world: &World, entity: Entity) -> (Entity, Fx) {
        let reach = rough_reach_of(world, entity, &self.shape);
        let part = world.get::<Part>(entity).filter(|_| !world.has::<Body>(entity));
        part.map_or((entity, reach), |part| {
            (part.body, reach + part.placement.position.length() * 9 / 8)
        })
    }

    fn is_stretched(body: &Body) -> bool {
        (body.rotation.dot(body.rotation) - Fx::ONE).abs() > Fx::from_ratio(1, 500)
    }
}

/// The hit of least distance so far, whatever the order in which they are offered.
#[derive(Default)]
struct Best(Option<(Hit, (bool, u32, u32))>);

impl Best {
    fn offer(&mut self, piece: &Piece, hit: Hit) {
        if self.0.is_none_or(|(held, rank)| (hit.distance, piece.rank()) < (held.distance, rank)) {
            self.0 = Some((hit, piece.rank()));
        }
    }

    fn hit(self) -> Option<Hit> {
        self.0.map(|(hit, _)| hit)
    }
}
