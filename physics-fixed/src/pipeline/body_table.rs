//! What is constant about each moving body, in integer form. Only the bodies that change are worked
//! out again.

use std::mem::swap;
use std::ops::Range;

use retick::math::{Quat, Vec3};
use retick::{Entity, World};

use super::changes::Versions;
use super::dimension::{BodyDynamics, Dimension, StepSettings, per_axis, per_spin};
use super::piece::{Extras, Piece, far_travel};
use crate::format::{
    AGILITY_BITS, BOX_BITS, LENGTH_BITS, MARGIN, MAX_REACH, MIN_SIZE, TOP_SPEED, Units,
};
use crate::material::{BodyKind, Locks, MASSES};
use crate::vector::V3;

/// A radius of gyration is raised to this part of the body's reach, which the solver's formats
/// need.
const SLIMMEST: i64 = 30;

/// One row of the bodies.
#[derive(Clone)]
pub(super) struct BodySpec {
    /// The raw `Fx`, or 0 unless the body is dynamic.
    pub mass: u64,
    pub pieces: Range<u32>,
    /// The centre of mass, unturned.
    pub centre: [i32; 3],
    /// What gravity adds to the velocity in a substep.
    pub gravity: [i32; 3],
    /// Spin is held as the speed of a rim whose radius is 2 to this power, as a local length.
    pub rim_bits: u32,
    pub top_spin: i32,
    /// Above this speed, of its centre or its rim, the body is swept.
    pub swept_speed: i32,
    /// From the origin to the edge of the margin, in bounding-box steps.
    pub coarse_reach: i32,
    pub kind: BodyKind,
    pub can_sleep: bool,
    /// One ball about the centre of mass, which is the same however it is turned.
    pub is_ball: bool,
    /// Whether it has no damping and no lock, and is not static.
    pub is_plain: bool,
    pub has_centre: bool,
    pub is_lopsided: bool,
    /// Along each axis, then about each.
    pub locks: [[bool; 3]; 2],
    /// How far it reaches from its centre, and the thickness of its thinnest piece.
    pub extent: i32,
    pub thickness: i32,
    /// The part of the velocity and of the spin that damping takes in a tick, in Q2.30.
    pub damping: [i32; 2],
    /// The square of the rim over the radius of gyration about each principal axis. It is 0 if
    /// nothing turns the body.
    pub agility: [i32; 3],
}

/// What a [`BodySpec`] was made from.
struct Origin<S: Dimension> {
    entity: Entity,
    source: Option<(S::BodySource, Locks)>,
    colliders: Range<u32>,
    axes: Quat,
    /// The length of the pool with its corners in it.
    pool_end: usize,
}

type ColliderOrigin<S> = (Entity, <S as Dimension>::ColliderSource, Extras);

#[derive(Default)]
pub(super) struct Rows<S: Dimension> {
    pub specs: Vec<BodySpec>,
    /// Grouped by body.
    pub pieces: Vec<Piece<S>>,
    pub pool: Vec<S::Corner>,
    origins: Vec<Origin<S>>,
    colliders: Vec<ColliderOrigin<S>>,
}

#[derive(Default)]
pub(super) struct BodyTable<S: Dimension> {
    source: (Versions<9>, Units, Vec3),
    /// Counts the changes.
    pub generation: u64,
    pub rows: Rows<S>,
    /// The rows from the first that changed, as they were.
    tail: Rows<S>,
    /// A reach that most bodies are within, in bounding-box steps, and the rows of those that reach
    /// further.
    pub usual_reach: i32,
    pub outsized: Vec<u32>,
    pub has_one_piece_each: bool,
    /// The row and the piece of each sensor.
    pub sensors: Vec<[u32; 2]>,
    /// The row of each part's body, the part's place among the parts, and the part.
    parts: Vec<(u32, u32, Entity)>,
    /// The same parts and rows, in order of entity.
    owners: Vec<(Entity, u32)>,
    wanted: Vec<ColliderOrigin<S>>,
}

impl<S: Dimension> BodyTable<S> {
    #[inline]
    fn source_of(world: &World, settings: &StepSettings) -> (Versions<9>, Units, Vec3) {
        (S::body_table_versions(world), settings.units, settings.gravity)
    }

    /// Whether it is known to be up to date.
    #[inline]
    pub fn is_of(&self, world: &World, settings: &StepSettings) -> bool {
        self.source.0.is_some() && self.source == Self::source_of(world, settings)
    }

    /// Like [`refresh`](Self::refresh) for a world that has some `rows` of the one that `whole` is
    /// of, with all their parts.
    pub fn take_rows(
        &mut self,
        world: &World,
        settings: &StepSettings,
        whole: &Self,
        rows: &[u32],
    ) {
        if !self.is_of(world, settings) {
            (self.source, self.generation) =
                (Self::source_of(world, settings), self.generation + 1);
            self.list_parts(world);
            self.rows.truncate(0);
            rows.iter().for_each(|&row| self.rows.copy(&whole.rows, row as usize));
            self.summarise();
        }
    }

    #[inline]
    pub fn refresh(&mut self, world: &World, settings: &StepSettings) {
        let source = Self::source_of(world, settings);
        if source.0.is_none() || source != self.source {
            // Every row is in terms of the units and the gravity, so none can be kept.
            if (source.1, source.2) != (self.source.1, self.source.2) {
                self.rows.truncate(0);
                self.generation += 1;
            }
            self.source = source;
            self.update(world, settings);
        }
    }

    /// The row of the body that a collider moves with, and its piece.
    pub fn find(&self, world: &World, collider: Entity) -> Option<(usize, &Piece<S>)> {
        let as_part = || {
            Some(
                self.owners[self.owners.binary_search_by_key(&collider, |owner| owner.0).ok()?].1
                    as usize,
            )
        };
        let row = world.column::<S::Body>().row_of(collider).or_else(as_part)?;
        Some((row, self.pieces_of(row).iter().find(|piece| piece.entity == collider)?))
    }

    #[inline(always)]
    pub fn pieces_of(&self, row: usize) -> &[Piece<S>] {
        let Range { start, end } = self.rows.specs[row].pieces;
        &self.rows.pieces[start as usize..end as usize]
    }

    /// How the principal axes lie in a body.
    #[inline]
    pub fn axes_of(&self, row: usize) -> Quat {
        self.rows.origins[row].axes
    }

    fn list_parts(&mut self, world: &World) {
        let bodies = world.column::<S::Body>();
        self.parts.clear();
        self.parts.extend(
            S::parts(world).zip(0..).filter_map(|([part, body], place)| {
                Some((bodies.row_of(body)? as u32, place, part))
            }),
        );
        self.parts.sort_unstable_by_key(|&(row, place, _)| (row, place));
    }

    fn update(&mut self, world: &World, settings: &StepSettings) {
        let (bodies, locks) = (world.column::<S::Body>(), world.column::<Locks>());
        self.list_parts(world);
        let (mut next_part, mut cursors, mut in_tail) = (0, [0; 2], None);
        for (row, &entity) in bodies.entities().iter().enumerate() {
            let parts = self.parts[next_part..]
                .iter()
                .take_while(|part| part.0 as usize == row)
                .map(|part| part.2);
            next_part += parts.clone().count();
            self.wanted.clear();
            self.wanted.extend(std::iter::once(entity).chain(parts).filter_map(|collider| {
                Some((
                    collider,
                    S::collider_source(world, collider, &mut cursors[0])?,
                    Extras::of::<S>(world, collider, entity),
                ))
            }));
            let source = S::body_source(world, entity, &mut cursors[1])
                .map(|source| (source, locks.get(entity).copied().unwrap_or_default()));
            // Rows stay in place up to the first that differs. From there each is copied from the
            // tail, or made anew.
            if in_tail.is_none() && self.rows.holds(row, entity, &source, &self.wanted) {
                continue;
            }
            let at = in_tail.get_or_insert_with(|| self.rows.split_into(row, &mut self.tail));
            // Rows keep their order, so those that are gone are skipped for good.
            while self
                .tail
                .origins
                .get(*at)
                .is_some_and(|old| bodies.row_of(old.entity).is_none_or(|now| now < row))
            {
                *at += 1;
            }
            if self.tail.holds(*at, entity, &source, &self.wanted) {
                self.rows.copy(&self.tail, *at);
            } else {
                self.rows.add(world, entity, source, &self.wanted, settings);
            }
        }
        if in_tail.is_some() || self.rows.specs.len() != bodies.entities().len() {
            self.rows.truncate(bodies.entities().len());
            self.generation += 1;
        }
        self.summarise();
    }

    fn summarise(&mut self) {
        let specs = &self.rows.specs;
        let reaches = || specs.iter().map(|spec| i64::from(spec.coarse_reach));
        // Twice the mean: a few large bodies must not coarsen the sieve for all the rest.
        let limit = 2 * reaches().sum::<i64>() / specs.len().max(1) as i64;
        self.usual_reach = reaches().filter(|&reach| reach <= limit).max().unwrap_or(0) as i32;
        self.outsized.clear();
        self.outsized
            .extend(reaches().zip(0..).filter(|&(reach, _)| reach > limit).map(|(_, row)| row));
        self.has_one_piece_each = specs.iter().all(|spec| spec.pieces.len() == 1);
        self.sensors.clear();
        for (spec, row) in specs.iter().zip(0..) {
            self.sensors.extend(
                spec.pieces
                    .clone()
                    .filter(|&piece| self.rows.pieces[piece as usize].sensor)
                    .map(|piece| [row, piece]),
            );
        }
        self.owners.clear();
        self.owners.extend(self.parts.iter().map(|&(row, _, part)| (part, row)));
        self.owners.sort_unstable();
    }
}

impl<S: Dimension> Rows<S> {
    #[inline]
    fn holds(
        &self,
        row: usize,
        entity: Entity,
        source: &Option<(S::BodySource, Locks)>,
        colliders: &[ColliderOrigin<S>],
    ) -> bool {
        self.origins.get(row).is_some_and(|origin| {
            let held =
                &self.colliders[origin.colliders.start as usize..origin.colliders.end as usize];
            origin.entity == entity && origin.source == *source && held == colliders
        })
    }

    fn truncate(&mut self, len: usize) {
        self.specs.truncate(len);
        self.origins.truncate(len);
        self.pieces.truncate(self.specs.last().map_or(0, |last| last.pieces.end as usize));
        self.colliders.truncate(self.origins.last().map_or(0, |last| last.colliders.end as usize));
        self.pool.truncate(self.origins.last().map_or(0, |last| last.pool_end));
    }

    /// Keeps the rows before `row`, and leaves the others in `tail`. Returns where they begin
    /// there.
    fn split_into(&mut self, row: usize, tail: &mut Self) -> usize {
        tail.truncate(0);
        // Whichever part is the smaller is copied.
        if row < self.specs.len() / 2 {
            swap(self, tail);
            (0..row).for_each(|kept| self.copy(tail, kept));
            return row;
        }
        (row..self.specs.len()).for_each(|moved| tail.copy(self, moved));
        self.truncate(row);
        0
    }

    fn copy(&mut self, from: &Self, row: usize) {
        let (spec, origin) = (&from.specs[row], &from.origins[row]);
        let firsts = [self.pieces.len() as u32, self.colliders.len() as u32];
        self.pieces.extend(
            spec.pieces
                .clone()
                .map(|piece| from.pieces[piece as usize].moved(&from.pool, &mut self.pool)),
        );
        self.colliders.extend_from_slice(
            &from.colliders[origin.colliders.start as usize..origin.colliders.end as usize],
        );
        self.specs.push(BodySpec { pieces: firsts[0]..self.pieces.len() as u32, ..*spec });
        self.origins.push(Origin {
            colliders: firsts[1]..self.colliders.len() as u32,
            pool_end: self.pool.len(),
            ..*origin
        });
    }

    fn add(
        &mut self,
        world: &World,
        entity: Entity,
        source: Option<(S::BodySource, Locks)>,
        colliders: &[ColliderOrigin<S>],
        settings: &StepSettings,
    ) {
        let (units, firsts) =
            (&settings.units, [self.pieces.len() as u32, self.colliders.len() as u32]);
        for (collider, source, extras) in colliders {
            if let Some(form) = S::form(world, *collider, source, units, &mut self.pool) {
                self.pieces.push(Piece::new([*collider, entity], form, extras, &self.pool, units));
            }
        }
        self.colliders.extend_from_slice(colliders);
        let first = self.pieces.get(firsts[0] as usize).map(|piece| &piece.shape);
        let dynamics = source.map(|(source, locks)| (S::dynamics(&source, first, units), locks));
        let mut spec = self.measure(
            firsts[0]..self.pieces.len() as u32,
            dynamics.as_ref().map(|dynamics| &dynamics.0),
            units,
        );
        // A contact's arms are from the centre of mass, so moving that changes the contact.
        let moved =
            spec.centre.iter().fold(spec.kind as u64, |hash, &part| retick::mix(hash, part as u64));
        self.pieces[firsts[0] as usize..].iter_mut().for_each(|piece| piece.digest ^= moved as u32);
        if let Some((dynamics, locks)) =
            dynamics.as_ref().filter(|dynamics| dynamics.0.kind == BodyKind::Dynamic)
        {
            spec.weigh::<S>(dynamics, locks, settings);
            self.pieces[firsts[0] as usize..].iter_mut().for_each(|piece| piece.mass = spec.mass);
        }
        self.specs.push(spec);
        let (colliders, axes) = (
            firsts[1]..self.colliders.len() as u32,
            dynamics.map_or(Quat::IDENTITY, |dynamics| dynamics.0.axes),
        );
        self.origins.push(Origin { entity, source, colliders, axes, pool_end: self.pool.len() });
    }

    fn measure(
        &self,
        range: Range<u32>,
        dynamics: Option<&BodyDynamics>,
        units: &Units,
    ) -> BodySpec {
        let pieces = &self.pieces[range.start as usize..range.end as usize];
        let centre = dynamics.map(|dynamics| {
            V3(per_axis::<S, _>(|axis| units.length(dynamics.centre[axis]).into()))
        });
        // A game may have written any centre, and one that is out of range counts as none.
        let centre =
            centre.filter(|centre| centre.length() <= i64::from(MAX_REACH)).unwrap_or_default();
        let (mut reach, mut extent, mut thickness) = (0, i64::from(MIN_SIZE), MAX_REACH);
        for piece in pieces {
            let (view, origin) = (S::view(&piece.shape, &self.pool), V3::from(piece.origin));
            let from = |point: V3| {
                if point == origin {
                    piece.reach.into()
                } else {
                    S::reach_from(view, point - origin)
                }
            };
            (reach, extent) =
                (reach.max(from(V3::ZERO)), extent.max(from(centre)).min(2 * i64::from(MAX_REACH)));
            thickness = thickness.min(piece.thickness);
        }
        let (rim_bits, kind) =
            (rim_bits_for(extent), dynamics.map_or(BodyKind::Static, |dynamics| dynamics.kind));
        let is_round = |piece: &Piece<S>| {
            piece.is_ball && piece.origin == [0; 3] && !piece.has_belt && !piece.one_way
        };
        let swept_travel = far_travel(thickness);
        BodySpec {
            mass: 0,
            pieces: range,
            centre: centre.words(),
            gravity: [0; 3],
            rim_bits,
            top_spin: top_spin(S::TOP_TURNS[0], rim_bits, units),
            // From a Q20 length in a tick to a Q18 speed.
            swept_speed: ((swept_travel * i64::from(units.tick_rate)) >> 2).min(i32::MAX.into())
                as i32,
            coarse_reach: ((reach + i64::from(MARGIN / 2)) >> (LENGTH_BITS - BOX_BITS)) as i32 + 1,
            kind,
            can_sleep: false,
            is_ball: centre == V3::ZERO && matches!(pieces, [only] if is_round(only)),
            is_plain: kind != BodyKind::Static,
            has_centre: centre != V3::ZERO,
            is_lopsided: false,
            locks: [[false; 3]; 2],
            extent: extent as i32,
            thickness,
            damping: [0; 2],
            agility: [0; 3],
        }
    }
}

/// The rim within one and a half of which `reach` lies.
#[inline]
pub(super) fn rim_bits_for(reach: i64) -> u32 {
    (reach.max(MIN_SIZE.into()) * 4 / 3).ilog2().min(30)
}

/// The rim speed of `turn` 128ths of a radian in a tick, or the top speed.
#[inline]
pub(super) fn top_spin(turn: i64, rim_bits: u32, units: &Units) -> i32 {
    // The shift is 7 for the 128ths, and 2 from a Q20 rim to a Q18 speed.
    (((i64::from(units.tick_rate) * turn).saturating_mul(1 << rim_bits)) >> 9).min(TOP_SPEED.into())
        as i32
}

/// The most agility of a body that reaches this far from its centre.
pub(super) fn most_agility(rim_bits: u32, reach: i64) -> i32 {
    agility(rim_bits, reach / SLIMMEST + 1)
}

fn agility(rim_bits: u32, gyration: i64) -> i32 {
    let ratio = (1 << (rim_bits + AGILITY_BITS)) / gyration;
    // Q12.20 ends at 2,048.
    (ratio.saturating_mul(ratio) >> AGILITY_BITS).min(1700 << AGILITY_BITS) as i32
}

impl BodySpec {
    fn weigh<S: Dimension>(
        &mut self,
        dynamics: &BodyDynamics,
        locks: &Locks,
        settings: &StepSettings,
    ) {
        let units = &settings.units;
        self.mass = dynamics.mass.clamp(*MASSES.start(), *MASSES.end()).raw() as u64;
        self.can_sleep = dynamics.can_sleep;
        self.locks = [
            per_axis::<S, _>(|axis| [locks.x, locks.y, locks.z][axis]),
            per_spin::<S, _>(|axis| [locks.turn_x, locks.turn_y, locks.turn_z][axis]),
        ];
        let gravity = settings.gravity * dynamics.gravity_scale;
        self.gravity = per_axis::<S, _>(|axis| {
            if self.locks[0][axis] { 0 } else { units.acceleration(gravity[axis]) }
        });
        self.damping = dynamics.damping.map(|rate| units.damping(rate));
        self.is_plain = self.damping == [0; 2] && self.locks == [[false; 3]; 2];
        if !dynamics.lock_rotation {
            let most = most_agility(self.rim_bits, self.extent.into());
            self.agility = per_spin::<S, _>(|axis| {
                agility(self.rim_bits, units.length(dynamics.gyration[axis]).max(1).into())
                    .clamp(1, most)
            });
            self.is_lopsided = S::AXES == 3 && self.agility != [self.agility[0]; 3];
        }
    }
}
