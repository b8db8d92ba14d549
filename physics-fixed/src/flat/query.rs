//! Casts, overlaps and distances, asked of the world as it is now.

use std::ops::ControlFlow;

use retick::math::{Fx, Transform2, Vec2};
use retick::{Entity, Stage, Version, World, columns};

use super::components::Part;
use super::geometry::{Corner, Hull, Local, MAX_OUTLINE, MinkowskiDifference, Outline};
use super::level_tree::LevelTree;
use super::{Body, Collider, Scenery, Settings, Shape};
use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::format::{BOX_BITS, LENGTH_BITS, Units};
use crate::moving_index::{MovingCollider, MovingIndex};

/// Where a query met a collider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The collider.
    pub collider: Entity,
    /// Its body.
    pub body: Entity,
    /// On the collider's surface.
    pub point: Vec2,
    /// Out of the collider, toward what was cast or tested.
    pub normal: Vec2,
    /// Along a cast, and 0 if it began in overlap. For the other queries, between the surfaces, and
    /// negative in overlap.
    pub distance: Fx,
}

/// The tree of a world's static colliders, for those who query a large level outside a tick.
#[derive(Default)]
pub struct LevelIndex(LevelTree);

/// A world, ready to be queried. Every way to make one gives the same answers.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    pub(crate) world: &'a World,
    level: Option<&'a LevelTree>,
    moving_index: Option<&'a MovingIndex<2>>,
    pub(crate) units: Units,
}

/// A shape or a point, placed in the world.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    corners: [Corner; MAX_OUTLINE],
    outline: Outline,
    pub position: Vec2,
    pub reach: Fx,
}

/// A collider that a query may meet.
pub(crate) struct Target<'a> {
    pub entity: Entity,
    pub body: Entity,
    pub collider: &'a Collider,
    pub pose: Transform2,
    /// Breaks ties: the level first, then the oldest.
    pub rank: (bool, u32),
}

/// A straight move, which may have no length.
#[derive(Clone, Copy, Default)]
pub(crate) struct Path {
    translation: Vec2,
    pub direction: Vec2,
    pub length: Fx,
}

impl Path {
    pub fn new(translation: Vec2) -> Self {
        Self { translation, direction: translation.normalize(), length: translation.length() }
    }

    /// Exact to the last bit, however long the path is.
    fn advance(&self, distance: Fx) -> Vec2 {
        if distance == Fx::ZERO {
            Vec2::ZERO
        } else {
            self.translation.map(|part| part.mul_div(distance, self.length))
        }
    }
}

impl Probe {
    pub fn point(position: Vec2) -> Self {
        Self {
            corners: Default::default(),
            outline: Outline { count: 1, ..Outline::default() },
            position,
            reach: Fx::ZERO,
        }
    }

    pub fn new(shape: &Shape, pose: Transform2, units: &Units) -> Result<Self, PhysicsError> {
        let (mut probe, rotation) =
            (Self::point(pose.position), Local::from_rotation(pose.rotation));
        probe.outline = shape.outline(units, &mut probe.corners)?;
        probe.corners[probe.outline.entries()]
            .iter_mut()
            .for_each(|corner| *corner = corner.rotated(rotation));
        probe.reach = units.length_fx(probe.hull().reach_from(Local::ZERO) as i32 + 2);
        Ok(probe)
    }

    pub fn hull(&self) -> Hull<'_> {
        self.outline.hull(&self.corners)
    }
}

impl<'a> Space<'a> {
    /// Queries `world` by looking at each collider in turn. It needs no step to have run.
    pub fn of(world: &'a World) -> Self {
        Self { world, level: None, moving_index: None, units: Settings::units_of(world) }
    }

    /// Queries `world` through `index`, which is rebuilt only when the level has changed.
    pub fn indexed(world: &'a World, index: &'a mut LevelIndex) -> Self {
        Self::with_level(world, &mut index.0)
    }

    /// Queries the world inside a tick, through an index of the level and one of the moving bodies.
    pub fn in_tick<R>(stage: &mut Stage, ask: impl FnOnce(&Space) -> R) -> R {
        Self::in_stage(stage, |_, space| ask(space))
    }

    pub(crate) fn in_stage<R>(stage: &mut Stage, ask: impl FnOnce(&Stage, &Space) -> R) -> R {
        stage.with_scratch(|stage, moving_index: &mut MovingIndex<2>| {
            let is_filed = moving_index.refresh::<Collider>(stage, &Settings::units_of(stage));
            let moving_index = is_filed.then_some(&*moving_index);
            stage.with_scratch(|stage, level| {
                ask(stage, &Space { moving_index, ..Space::with_level(stage, level) })
            })
        })
    }

    fn with_level(world: &'a World, level: &'a mut LevelTree) -> Self {
        let plain = Self::of(world);
        level.refresh(world, &plain.units);
        Self { level: Some(level), ..plain }
    }

    /// The first collider on the way from `origin` to `origin + translation`.
    pub fn cast_ray(&self, origin: Vec2, translation: Vec2, filter: Filter) -> Option<Hit> {
        self.first_hit(&Probe::point(origin), translation, filter)
    }

    /// The first collider that `shape` meets as it moves from `pose` by `translation`.
    ///
    /// # Errors
    /// If the shape is degenerate or out of range.
    pub fn cast_shape(
        &self,
        shape: &Shape,
        pose: Transform2,
        translation: Vec2,
        filter: Filter,
    ) -> Result<Option<Hit>, PhysicsError> {
        Ok(self.first_hit(&Probe::new(shape, pose, &self.units)?, translation, filter))
    }

    /// Replaces the content of `hits` with the colliders that `shape` overlaps: the level first,
    /// then the oldest.
    ///
    /// # Errors
    /// If the shape is degenerate or out of range. `hits` is then left as it was.
    pub fn overlap(
        &self,
        shape: &Shape,
        pose: Transform2,
        filter: Filter,
        hits: &mut Vec<Hit>,
    ) -> Result<(), PhysicsError> {
        Probe::new(shape, pose, &self.units).map(|probe| self.overlapping(&probe, filter, hits))
    }

    /// As [`Space::overlap`], for the colliders that contain `point`.
    pub fn overlap_point(&self, point: Vec2, filter: Filter, hits: &mut Vec<Hit>) {
        self.overlapping(&Probe::point(point), filter, hits);
    }

    /// The collider whose surface is nearest to `point`, if one is within `range`, which is at most
    /// 500 m.
    pub fn nearest(&self, point: Vec2, range: Fx, filter: Filter) -> Option<Hit> {
        let range = range.min(self.units.length_fx(crate::format::MAX_REACH));
        let probe = Probe { reach: range, ..Probe::point(point) };
        self.best(&probe, &Path::default(), filter, |target| {
            self.separation(target, &probe).filter(|hit| hit.distance <= range)
        })
    }

    /// Where the collider `from` is nearest to the collider `to`, as for the sparks of a contact
    /// event. It is `None` if either is gone, or if their bodies are over 1,000 m apart along an
    /// axis.
    pub fn between(&self, from: Entity, to: Entity) -> Option<Hit> {
        let (from, to) = (self.target(from)?, self.target(to)?);
        self.separation(&from, &Probe::new(&to.collider.shape, to.pose, &self.units).ok()?)
    }

    fn first_hit(&self, probe: &Probe, translation: Vec2, filter: Filter) -> Option<Hit> {
        let path = Path::new(translation);
        self.best(probe, &path, filter, |target| {
            let from_front =
                |hit: &Hit| target.front().is_none_or(|front| hit.normal.dot(front) > Fx::ZERO);
            self.cast(target, probe, &path, 0)
                .map(|hit| Hit { distance: hit.distance.max(Fx::ZERO), ..hit })
                .filter(from_front)
        })
    }

    fn overlapping(&self, probe: &Probe, filter: Filter, hits: &mut Vec<Hit>) {
        hits.clear();
        self.candidates(probe, &Path::default(), filter, |target| {
            hits.extend(self.separation(target, probe).filter(|hit| hit.distance <= Fx::ZERO));
        });
        hits.sort_unstable_by_key(|hit| self.target(hit.collider).map(|target| target.rank));
    }

    /// The hit of least distance.
    pub(crate) fn best(
        &self,
        probe: &Probe,
        path: &Path,
        filter: Filter,
        test: impl Fn(&Target) -> Option<Hit>,
    ) -> Option<Hit> {
        let mut best: Option<(Hit, (bool, u32))> = None;
        self.candidates(probe, path, filter, |target| {
            if let Some(hit) = test(target)
                && best
                    .is_none_or(|(held, rank)| (hit.distance, target.rank) < (held.distance, rank))
            {
                best = Some((hit, target.rank));
            }
        });
        best.map(|(hit, _)| hit)
    }

    pub(crate) fn separation(&self, target: &Target, probe: &Probe) -> Option<Hit> {
        let placed = Probe::new(&target.collider.shape, target.pose, &self.units).ok()?;
        let offset = Local::from_length(probe.position - placed.position, &self.units);
        // No two shapes meet from further off, and a local length could not hold much more.
        if offset.max_part() > 1001 << LENGTH_BITS {
            return None;
        }
        let meeting = MinkowskiDifference::new(placed.hull(), probe.hull()).separation(offset);
        Some(self.hit(
            target,
            meeting.point,
            meeting.normal,
            Local::new(meeting.distance, 0).to_length(&self.units).x,
        ))
    }

    /// Where `probe` first comes within `skin` of the target. If it starts within, the distance is
    /// 0 or less.
    pub(crate) fn cast(
        &self,
        target: &Target,
        probe: &Probe,
        path: &Path,
        skin: i32,
    ) -> Option<Hit> {
        let (units, placed) =
            (&self.units, Probe::new(&target.collider.shape, target.pose, &self.units).ok()?);
        // Local lengths are short, so the cast skips ahead to just before the target.
        let reach = placed.reach + probe.reach + units.length_fx(skin + (1 << 16));
        let skipped = ((placed.position - probe.position).dot(path.direction) - reach)
            .clamp(Fx::ZERO, path.length);
        let offset = probe.position + path.advance(skipped) - placed.position;
        if offset.abs().max_element() > reach + reach / Fx::TWO {
            return None;
        }
        let (offset, difference) = (
            Local::from_length(offset, units),
            MinkowskiDifference::new(placed.hull(), probe.hull()),
        );
        let start = difference.separation(offset);
        if start.distance <= i64::from(skin) {
            return Some(self.hit(
                target,
                start.point,
                start.normal,
                skipped + units.length_fx(start.distance as i32 - skin),
            ));
        }
        let rest = (path.length - skipped).raw() >> (32 - LENGTH_BITS + units.scale_bits);
        let meeting = difference
            .cast(offset, Local::from_direction(path.direction), rest, skin.into())
            .filter(|_| rest > 0)?;
        Some(self.hit(
            target,
            meeting.point,
            meeting.normal,
            skipped + Local::new(meeting.distance, 0).to_length(units).x,
        ))
    }

    fn hit(&self, target: &Target, point: Local, normal: Local, distance: Fx) -> Hit {
        let point = target.pose.position + point.to_length(&self.units);
        Hit {
            collider: target.entity,
            body: target.body,
            point,
            normal: normal.to_direction(),
            distance,
        }
    }

    pub(crate) fn target(&self, entity: Entity) -> Option<Target<'a>> {
        let (scenery, colliders) =
            (self.world.column::<Scenery>(), self.world.column::<Collider>());
        if let Some(row) = scenery.row_of(entity) {
            return Some(self.fixed_target(entity, columns::at(scenery, row), row as u32));
        }
        let (row, body) = (
            colliders.row_of(entity)?,
            self.world.get::<Part>(entity).map_or(entity, |part| part.body),
        );
        let pose = self.confined(self.world.get::<Body>(body)?.transform());
        Some(Target {
            entity,
            body,
            collider: &colliders.rows()[row],
            pose,
            rank: (true, row as u32),
        })
    }

    fn confined(&self, pose: Transform2) -> Transform2 {
        Transform2::new(pose.position.map(|at| self.units.confine(at)), pose.rotation)
    }

    fn fixed_target(&self, entity: Entity, scenery: &'a Scenery, row: u32) -> Target<'a> {
        let pose = self.confined(Transform2::new(scenery.position, scenery.rotation));
        Target {
            entity,
            body: scenery.part_of.unwrap_or(entity),
            collider: &scenery.collider,
            pose,
            rank: (false, row),
        }
    }

    /// Visits, in no promised order, the colliders that pass the filter and lie near the probe's
    /// path.
    pub(crate) fn candidates(
        &self,
        probe: &Probe,
        path: &Path,
        filter: Filter,
        mut visit: impl FnMut(&Target),
    ) {
        let (units, half) = (&self.units, path.translation / Fx::TWO);
        let (middle, slack) = (probe.position + half, probe.reach + units.length_fx(1 << 16));
        let mut offer = |target: Target| {
            let (collider, offset) = (target.collider, target.pose.position - middle);
            let reach = collider.shape.rough_reach() + slack;
            if offset.x.abs() <= half.x.abs() + reach
                && offset.y.abs() <= half.y.abs() + reach
                && offset.cross(path.direction).abs() <= reach
                && filter.admits(target.body, collider.layers, collider.sensor)
            {
                visit(&target);
            }
        };
        let scenery = self.world.column::<Scenery>();
        let mut offer_row = |row: u32| {
            offer(self.fixed_target(
                scenery.entities()[row as usize],
                columns::at(scenery, row as usize),
                row,
            ))
        };
        // Boxes end at the world's edge, so a query from beyond it looks at every collider.
        let inside = probe.position.abs().max_element().raw() <= units.world_limit();
        let coarse = |length: Fx| length.raw() >> (32 - BOX_BITS + units.scale_bits);
        let at = probe.position.to_array().map(|part| units.coarse(part));
        let around = crate::broad::Aabb { min: at, max: at }.grown(coarse(slack) as i32);
        let travel = path.translation.to_array().map(coarse);
        if let Some(level) = self.level.filter(|_| inside) {
            let _ = level.tree.search(
                |aabb| around.sweeps(travel, aabb),
                |leaf, _| {
                    offer_row(level.rows[leaf as usize]);
                    ControlFlow::Continue(())
                },
            );
        } else {
            (0..scenery.iter().len() as u32).for_each(offer_row);
        }
        let (bodies, parts, mut cursor) =
            (self.world.column::<Body>(), self.world.column::<Part>(), 0);
        let colliders = self.world.column::<Collider>();
        let offer_moving = |row: usize| {
            let (entity, collider, row) =
                (colliders.entities()[row], &colliders.rows()[row], row as u32);
            let own = bodies.row_near(entity, &mut cursor);
            if let Some(body) = own.or_else(|| bodies.row_of(parts.get(entity)?.body)) {
                let pose = self.confined(bodies.rows()[body].transform());
                offer(Target {
                    entity,
                    body: bodies.entities()[body],
                    collider,
                    pose,
                    rank: (true, row),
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
        [Some(stage.version_now::<Part>()), None]
    }

    fn extent(&self, world: &World, entity: Entity) -> (Entity, Fx) {
        let part = world.get::<Part>(entity).filter(|_| !world.has::<Body>(entity));
        (part.map_or(entity, |part| part.body), self.shape.rough_reach())
    }
}

impl Target<'_> {
    /// The side from which a segment of a chain is solid.
    pub fn front(&self) -> Option<Vec2> {
        let Shape::ChainSegment { points } = self.collider.shape else { return None };
        Some(self.pose.rotation * (points[2] - points[1]).perp().normalize())
    }
}
