//! What is in each sensor. It is found after the bodies have moved, along the paths that they
//! really took, and for bodies at rest as for any other.

use retick::math::Fx;
use retick::{Entity, World};

use super::body_table::BodyTable;
use super::dimension::Dimension;
use super::guard::between;
use super::level::StepLevel;
use super::mover::{Activity, Mover, loose_box, swept};
use super::movers::Movers;
use super::no_collide::NoCollidePairs;
use super::piece::Piece;
use super::state::Overlap;
use super::sweep::{Sweep, SweepOutcome, Trajectory};
use super::tracker::{LEVEL, event};
use crate::broad::{Aabb, Tree};
use crate::events::ContactEvent;
use crate::format::{SLOP, Units};
use crate::pair_table::PairTable;
use crate::vector::UNIT;

pub(super) struct SensorInput<'a, S: Dimension, const D: usize> {
    pub world: &'a World,
    pub units: &'a Units,
    pub body_table: &'a BodyTable<S>,
    pub level: &'a StepLevel<S, D>,
    pub movers: &'a Movers<D>,
    pub apart: &'a NoCollidePairs,
}

/// A row and a piece, or [`LEVEL`] and a leaf.
type PieceId = [u32; 2];

#[derive(Default)]
pub(super) struct Sensors<S: Dimension, const D: usize> {
    /// Of the sensors that move.
    tree: Tree<D>,
    candidates: Vec<[PieceId; 2]>,
    table: PairTable,
    stays: Vec<bool>,
    pool: Vec<S::Corner>,
    pub overlaps: Vec<Overlap<D>>,
}

impl<'a, S: Dimension, const D: usize> SensorInput<'a, S, D> {
    #[inline]
    fn mover(&self, row: u32) -> Mover {
        let (row, activity) = (row as usize, self.movers.activity(row as usize));
        if activity == Activity::Awake {
            return self.movers.list[row];
        }
        Mover::at_rest::<S>(
            &self.world.column().rows()[row],
            &self.body_table.rows.specs[row],
            activity,
            self.units,
        )
    }

    /// A box around all that a body covered in this step.
    #[inline]
    pub fn bounds(&self, row: u32) -> Aabb<D> {
        let (mover, spec) = (self.mover(row), &self.body_table.rows.specs[row as usize]);
        let reach = if spec.has_centre { 3 * spec.coarse_reach } else { spec.coarse_reach };
        swept(loose_box(mover.position, reach, self.units), mover.path::<S>(self.units).words())
    }

    fn piece(&self, [row, index]: PieceId) -> &'a Piece<S> {
        if row == LEVEL {
            &self.level.fixtures[index as usize].piece
        } else {
            &self.body_table.rows.pieces[index as usize]
        }
    }

    fn trajectory(&self, member @ [row, index]: PieceId) -> Trajectory<'a, S> {
        if row == LEVEL {
            return Trajectory::fixed(
                &self.piece(member).shape,
                &self.level.pool,
                self.level.fixtures[index as usize].position,
            );
        }
        Trajectory::of(
            self.piece(member),
            &self.body_table.rows.pool,
            &self.mover(row),
            &self.body_table.rows.specs[row as usize],
            self.units,
        )
    }
}

impl<S: Dimension, const D: usize> Sensors<S, D> {
    /// Lists the overlaps, and reports those that began or ended, each with its first row.
    #[inline]
    pub fn update(&mut self, input: &SensorInput<S, D>, events: &mut Vec<(u32, ContactEvent)>) {
        let held = input.world.list::<Overlap<D>>();
        self.overlaps.clear();
        if held.is_empty() && input.level.sensors.is_empty() && input.body_table.sensors.is_empty()
        {
            return;
        }
        self.find_candidates(input);
        self.table.rebuild(held.len(), |place| held[place].0);
        self.stays.clear();
        self.stays.resize(held.len(), false);
        for &members in &self.candidates {
            let [a, b] = members.map(|member| input.piece(member));
            let pair: [Entity; 2] = [a.entity, b.entity];
            // A mesh is one collider, however many of its triangles are met.
            if self.overlaps.last() == Some(&Overlap(pair))
                || !a.meets(b)
                || input.apart.holds([a.body, b.body])
            {
                continue;
            }
            let was = self.table.find(pair, |place| held[place].0);
            if overlaps(input, members, was.is_some(), &mut self.pool) {
                self.overlaps.push(Overlap(pair));
                match was {
                    Some(place) => self.stays[place] = true,
                    None => events.push((members[0][0], event(pair, true, Some(Fx::ZERO)))),
                }
            }
        }
        events.extend(
            held.iter()
                .zip(&self.stays)
                .filter(|(_, stays)| !**stays)
                .map(|(left, _)| (LEVEL, event(left.0, true, None))),
        );
    }

    /// The pairs that have a sensor and whose boxes overlap, each with the older moving one first,
    /// in order.
    fn find_candidates(&mut self, input: &SensorInput<S, D>) {
        let (body_table, level, found) = (input.body_table, input.level, &mut self.candidates);
        found.clear();
        self.tree.rebuild(body_table.sensors.iter().map(|&[row, _]| input.bounds(row)));
        for (spec, row) in body_table.rows.specs.iter().zip(0..) {
            let bounds = input.bounds(row);
            let mut offer = |other: PieceId| {
                found.extend(
                    spec.pieces
                        .clone()
                        .map(|piece| [[row, piece].min(other), [row, piece].max(other)]),
                )
            };
            level
                .sensor_tree
                .overlapping(&bounds, |sensor| offer([LEVEL, level.sensors[sensor as usize]]));
            self.tree.overlapping(&bounds, |sensor| {
                Some(body_table.sensors[sensor as usize])
                    .filter(|other| other[0] != row)
                    .map_or((), &mut offer)
            });
        }
        for &sensor in &body_table.sensors {
            level
                .tree
                .overlapping(&input.bounds(sensor[0]), |leaf| found.push([sensor, [LEVEL, leaf]]));
        }
        // The trees visit in no promised order, and two sensors find each other twice.
        found.sort_unstable();
        found.dedup();
    }
}

/// Whether two overlap at the end of the step, or else came from outside and crossed each other
/// during it.
fn overlaps<S: Dimension, const D: usize>(
    input: &SensorInput<S, D>,
    members: [PieceId; 2],
    was_inside: bool,
    pool: &mut Vec<S::Corner>,
) -> bool {
    let [a, b] = members.map(|member| input.trajectory(member));
    let mut sweep = Sweep {
        trajectories: [&a, &b],
        between: between::<S>(a.position, b.position, input.units),
        pool,
    };
    let (distance, normal) = sweep.separation(UNIT);
    // Only two that moved by as much as they are now apart can have crossed.
    let could_have = distance <= (b.travel - a.travel).dot(normal) + a.arc() + b.arc();
    if distance <= 0 {
        return was_inside || !is_walled_off(input, members, UNIT, pool);
    }
    if was_inside || !could_have {
        return false;
    }
    let (start, tolerance) = (sweep.separation(0), i64::from(SLOP / 10));
    if start.0 <= 0 {
        return !is_walled_off(input, members, 0, pool);
    }
    matches!(sweep.first_below(-tolerance, tolerance, start), SweepOutcome::At(..))
}

/// Whether a body reaches a sensor at `time` only because it has sunk into a piece of the level,
/// under whose surface the whole sensor lies.
fn is_walled_off<S: Dimension, const D: usize>(
    input: &SensorInput<S, D>,
    mut members: [PieceId; 2],
    time: i64,
    pool: &mut Vec<S::Corner>,
) -> bool {
    members.sort_by_key(|&member| input.piece(member).sensor);
    let piece = input.piece(members[0]);
    if piece.sensor || piece.mass == 0 || members[0][0] == LEVEL {
        return false;
    }
    let [body, sensor] = members.map(|member| input.trajectory(member));
    let from_body =
        |other: &Trajectory<S>| between::<S>(body.position, other.position, input.units);
    let mut is_hidden = false;
    input.level.tree.overlapping(&input.bounds(members[0][0]), |leaf| {
        let (solid, wall) = (input.piece([LEVEL, leaf]), input.trajectory([LEVEL, leaf]));
        let shape = S::view(&solid.shape, &input.level.pool);
        if solid.sensor
            || solid.one_way
            || !piece.meets(solid)
            || input.apart.holds([piece.body, solid.body])
            || S::is_behind(shape, body.centre_at(time) - from_body(&wall))
        {
            return;
        }
        let (to_wall, inward) =
            Sweep { trajectories: [&body, &wall], between: from_body(&wall), pool }
                .separation(time);
        let mut sweep = Sweep { trajectories: [&body, &sensor], between: from_body(&sensor), pool };
        is_hidden |= to_wall < 0 && sweep.gap_along(time, inward) > to_wall + i64::from(SLOP);
    });
    is_hidden
}
