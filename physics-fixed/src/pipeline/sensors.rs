//! What is in each sensor. It is found after the bodies have moved, along the paths that they really took, and for
//! bodies at rest as for any other.

use retick::math::Fx;
use retick::{Entity, World};

use super::dimension::Dimension;
use super::guard::between;
use super::ledger::{LEVEL, event};
use super::level::Level;
use super::mover::{Activity, Mover, loose_box, swept};
use super::movers::Movers;
use super::no_collide::Apart;
use super::piece::Piece;
use super::roster::Roster;
use super::state::Overlap;
use super::sweep::{Flight, Meeting, Sweep};
use crate::broad::{Aabb, Tree};
use crate::events::ContactEvent;
use crate::format::{SLOP, Units};
use crate::pair_table::PairTable;
use crate::vector::UNIT;

pub(super) struct Survey<'a, S: Dimension, const D: usize> {
    pub world: &'a World,
    pub units: &'a Units,
    pub roster: &'a Roster<S>,
    pub level: &'a Level<S, D>,
    pub movers: &'a Movers<D>,
    pub apart: &'a Apart,
}

/// A row and a piece, or [`LEVEL`] and a leaf.
type Member = [u32; 2];

#[derive(Default)]
pub(super) struct Sensors<S: Dimension, const D: usize> {
    /// Of the sensors that move.
    tree: Tree<D>,
    candidates: Vec<[Member; 2]>,
    table: PairTable,
    stays: Vec<bool>,
    pool: Vec<S::Corner>,
    pub overlaps: Vec<Overlap<D>>,
}

impl<'a, S: Dimension, const D: usize> Survey<'a, S, D> {
    #[inline]
    fn mover(&self, row: u32) -> Mover {
        let (row, activity) = (row as usize, self.movers.activity(row as usize));
        if activity == Activity::Awake {
            return self.movers.list[row];
        }
        Mover::at_rest::<S>(
            &self.world.column().rows()[row],
            &self.roster.rows.builds[row],
            activity,
            self.units,
        )
    }

    /// A box around all that a body covered in this step.
    #[inline]
    pub fn bounds(&self, row: u32) -> Aabb<D> {
        let (mover, build) = (self.mover(row), &self.roster.rows.builds[row as usize]);
        let reach = if build.has_centre { 3 * build.coarse_reach } else { build.coarse_reach };
        swept(loose_box(mover.position, reach, self.units), mover.path::<S>(self.units).words())
    }

    fn piece(&self, [row, index]: Member) -> &'a Piece<S> {
        if row == LEVEL {
            &self.level.fixtures[index as usize].piece
        } else {
            &self.roster.rows.pieces[index as usize]
        }
    }

    fn flight(&self, member @ [row, index]: Member) -> Flight<'a, S> {
        if row == LEVEL {
            return Flight::fixed(
                &self.piece(member).shape,
                &self.level.pool,
                self.level.fixtures[index as usize].position,
            );
        }
        Flight::of(
            self.piece(member),
            &self.roster.rows.pool,
            &self.mover(row),
            &self.roster.rows.builds[row as usize],
            self.units,
        )
    }
}

impl<S: Dimension, const D: usize> Sensors<S, D> {
    /// Lists the overlaps, and reports those that began or ended, each with its first row.
    #[inline]
    pub fn update(&mut self, survey: &Survey<S, D>, events: &mut Vec<(u32, ContactEvent)>) {
        let held = survey.world.list::<Overlap<D>>();
        self.overlaps.clear();
        if held.is_empty() && survey.level.sensors.is_empty() && survey.roster.sensors.is_empty() {
            return;
        }
        self.find_candidates(survey);
        self.table.rebuild(held.len(), |place| held[place].0);
        self.stays.clear();
        self.stays.resize(held.len(), false);
        for &members in &self.candidates {
            let [a, b] = members.map(|member| survey.piece(member));
            let pair: [Entity; 2] = [a.entity, b.entity];
            // A mesh is one collider, however many of its triangles are met.
            if self.overlaps.last() == Some(&Overlap(pair))
                || !a.meets(b)
                || survey.apart.holds([a.body, b.body])
            {
                continue;
            }
            let was = self.table.find(pair, |place| held[place].0);
            if overlaps(survey, members, was.is_some(), &mut self.pool) {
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

    /// The pairs that have a sensor and whose boxes overlap, each with the older moving one first, in order.
    fn find_candidates(&mut self, survey: &Survey<S, D>) {
        let (roster, level, found) = (survey.roster, survey.level, &mut self.candidates);
        found.clear();
        self.tree.rebuild(roster.sensors.iter().map(|&[row, _]| survey.bounds(row)));
        for (build, row) in roster.rows.builds.iter().zip(0..) {
            let bounds = survey.bounds(row);
            let mut offer = |other: Member| {
                found.extend(
                    build.pieces.clone().map(|piece| [[row, piece].min(other), [row, piece].max(other)]),
                )
            };
            level.sensor_tree.overlapping(&bounds, |sensor| offer([LEVEL, level.sensors[sensor as usize]]));
            self.tree.overlapping(&bounds, |sensor| {
                Some(roster.sensors[sensor as usize]).filter(|other| other[0] != row).map_or((), &mut offer)
            });
        }
        for &sensor in &roster.sensors {
            level.tree.overlapping(&survey.bounds(sensor[0]), |leaf| found.push([sensor, [LEVEL, leaf]]));
        }
        // The trees visit in no promised order, and two sensors find each other twice.
        found.sort_unstable();
        found.dedup();
    }
}

/// Whether two overlap at the end of the step, or else came from outside and crossed each other during it.
fn overlaps<S: Dimension, const D: usize>(
    survey: &Survey<S, D>,
    members: [Member; 2],
    was_inside: bool,
    pool: &mut Vec<S::Corner>,
) -> bool {
    let [a, b] = members.map(|member| survey.flight(member));
    let mut sweep =
        Sweep { flights: [&a, &b], between: between::<S>(a.position, b.position, survey.units), pool };
    let (distance, normal) = sweep.separation(UNIT);
    // Only two that moved by as much as they are now apart can have crossed.
    let could_have = distance <= (b.travel - a.travel).dot(normal) + a.arc() + b.arc();
    if distance <= 0 || was_inside || !could_have {
        return distance <= 0;
    }
    let (start, tolerance) = (sweep.separation(0), i64::from(SLOP / 10));
    start.0 <= 0 || matches!(sweep.first_below(-tolerance, tolerance, start), Meeting::At(..))
}
