//! The last word on tunnelling: follows each fast body along the path that it really took, turning
//! included, and takes it back to where it would have sunk too deep.
//!
//! Contacts foresee a body's free, straight path. A spin, or a hit in the middle of the step, takes
//! it along another.

use retick::Column;
use retick::math::{Fx, Vec3};

use super::body_table::BodyTable;
use super::dimension::{Dimension, Kinetic, Turn, per_axis};
use super::level::{Fixture, StepLevel};
use super::mover::{Activity, Mover, loose_box, swept};
use super::movers::{Movers, Proxy};
use super::no_collide::NoCollidePairs;
use super::piece::Piece;
use super::sweep::{Sweep, SweepOutcome, Trajectory};
use crate::broad::Pair;
use crate::format::{MARGIN, SLOP, Units};
use crate::vector::{UNIT, V3};

/// Working memory.
#[derive(Default)]
pub(super) struct Pools<S: Dimension> {
    /// For turned shapes and for a core.
    corners: [Vec<S::Corner>; 2],
    /// One for each proxy.
    strides: Vec<Stride>,
}

/// How far a piece has gone in this step, as sums of speeds over the substeps.
struct Stride {
    linear: [i32; 3],
    /// Its thickness, less what turning has moved its surface.
    leeway: i32,
}

impl Stride {
    #[inline(always)]
    fn of<S: Dimension, const D: usize>(
        proxy: Proxy,
        movers: &Movers<D>,
        body_table: &BodyTable<S>,
        units: &Units,
    ) -> Self {
        let (gain, rows) = (&movers.list[proxy.row as usize].gain, &body_table.rows);
        let turning = if rows.specs[proxy.row as usize].is_ball {
            0
        } else {
            V3::from(gain.spin).taxicab() * 3 / 2
        };
        // From a Q20 length to a sum of Q18 speeds.
        let thickness = (i64::from(rows.pieces[proxy.piece as usize].thickness)
            * i64::from(units.substep_rate))
            >> 2;
        Self {
            linear: gain.linear,
            leeway: (thickness - turning).clamp(i32::MIN.into(), i32::MAX.into()) as i32,
        }
    }

    /// Whether the two have moved on each other by less than their thickness.
    #[inline(always)]
    fn stays_near(&self, other: &Self) -> bool {
        (V3::from(self.linear) - other.linear.into()).taxicab()
            < i64::from(self.leeway) + i64::from(other.leeway)
    }
}

pub(super) struct TunnelGuard<'a, S: Dimension, const D: usize> {
    pub units: &'a Units,
    pub body_table: &'a BodyTable<S>,
    pub level: &'a StepLevel<S, D>,
    pub apart: &'a NoCollidePairs,
    pub movers: &'a mut Movers<D>,
    pub pools: &'a mut Pools<S>,
}

/// From one raw position to another.
#[inline]
pub(super) fn between<S: Dimension>(from: V3, to: V3, units: &Units) -> V3 {
    V3(per_axis::<S, _>(|axis| units.length(Fx::from_raw(to.0[axis] - from.0[axis])).into()))
}

impl<S: Dimension> Pools<S> {
    /// When `piece` must stop, and the direction to what stops it. It may sink by `allowed` further
    /// than it has, and where it is deeper than `deepest` already, only its core is kept out.
    fn stop(
        &mut self,
        piece: &Piece<S>,
        trajectories: [&Trajectory<S>; 2],
        between: V3,
        [allowed, deepest]: [i64; 2],
    ) -> Option<(i64, V3)> {
        let [pool, core_pool] = &mut self.corners;
        let mut sweep = Sweep { trajectories, between, pool };
        let start = sweep.separation(0);
        let floor = start.0.min(0) - allowed;
        if floor >= -deepest {
            match sweep.first_below(floor, allowed / 2, start) {
                SweepOutcome::Never => return None,
                SweepOutcome::At(time, normal) => return Some((time, normal)),
                // A search that gave up is most often a graze, which must not cost the body its
                // way.
                SweepOutcome::Unknown(time) => {
                    let (distance, normal) = sweep.separation(UNIT);
                    if distance < floor {
                        return Some((time, normal));
                    }
                }
            }
        }
        core_pool.clear();
        let ball = S::point(core_pool);
        let core = trajectories[0].core(piece.middle.into(), &ball, core_pool);
        let mut sweep = Sweep { trajectories: [&core, trajectories[1]], between, pool };
        let start = sweep.separation(0);
        // Halving the room on every tick would in the end leave none.
        if (1..i64::from(SLOP / 50)).contains(&start.0)
            && (core.travel - trajectories[1].travel).dot(start.1) > 0
        {
            return Some((0, start.1));
        }
        let floor = (i64::from(piece.thickness) / 4).min(start.0 / 2);
        match (start.0 > 0).then(|| sweep.first_below(floor, floor / 2, start))? {
            SweepOutcome::Never => None,
            SweepOutcome::At(time, normal) => Some((time, normal)),
            SweepOutcome::Unknown(time) => Some((time, start.1)),
        }
    }
}

impl<'a, S: Dimension, const D: usize> TunnelGuard<'a, S, D> {
    /// `fast` are the rows of the bodies that went far or are deep in the level, and `pairs` are
    /// this step's.
    #[inline(never)]
    pub fn run(&mut self, column: &mut Column<S::Body>, fast: &mut Vec<u32>, pairs: &[Pair]) {
        // Bodies first and the level last: one that is carried along by another must still stay in
        // the level.
        self.pools.strides.clear();
        self.pools.strides.extend(
            self.movers
                .proxies()
                .iter()
                .map(|&proxy| Stride::of(proxy, self.movers, self.body_table, self.units)),
        );
        for pair in pairs {
            // A pair with the level has no second stride.
            let strides = &self.pools.strides;
            if strides.get(pair.b as usize).is_none_or(|b| strides[pair.a as usize].stays_near(b)) {
                continue;
            }
            let [a, b] = [pair.a, pair.b].map(|index| self.movers.proxies()[index as usize]);
            if (self.movers.list[a.row as usize].is_fast | self.movers.list[b.row as usize].is_fast)
                && a.row != b.row
            {
                let pieces = [a, b].map(|proxy| &self.body_table.rows.pieces[proxy.piece as usize]);
                if let Some(row) = self.keep_apart(column, [a.row as usize, b.row as usize], pieces)
                {
                    fast.push(row);
                    // Proxies are in the order of their rows.
                    let first = self.movers.proxies().partition_point(|proxy| proxy.row < row);
                    for at in first..first + self.body_table.pieces_of(row as usize).len() {
                        self.pools.strides[at] = Stride::of(
                            self.movers.proxies()[at],
                            self.movers,
                            self.body_table,
                            self.units,
                        );
                    }
                }
            }
        }
        for &row in fast.iter() {
            if self.movers.list[row as usize].yields {
                self.keep_in_level(column, row as usize);
            }
        }
    }

    fn trajectory(&self, row: usize, piece: &'a Piece<S>) -> Trajectory<'a, S> {
        Trajectory::of(
            piece,
            &self.body_table.rows.pool,
            &self.movers.list[row],
            &self.body_table.rows.specs[row],
            self.units,
        )
    }

    /// If one body would pass through another, the lighter is carried along by the other from when
    /// they meet. Returns its row.
    #[inline]
    fn keep_apart(
        &mut self,
        column: &mut Column<S::Body>,
        mut rows: [usize; 2],
        mut pieces: [&'a Piece<S>; 2],
    ) -> Option<u32> {
        let (a, b, units) = (&self.movers.list[rows[0]], &self.movers.list[rows[1]], self.units);
        let thickness = i64::from(pieces[0].thickness) + i64::from(pieces[1].thickness);
        let solid = !(pieces[0].sensor | pieces[1].sensor | pieces[0].one_way | pieces[1].one_way);
        if !solid || !pieces[0].meets(pieces[1]) || self.apart.holds(pieces.map(|piece| piece.body))
        {
            return None;
        }
        // What no contact can move counts as heavier than anything.
        let weight = |mover: &Mover, row: usize| {
            if mover.yields { self.body_table.rows.specs[row].mass } else { u64::MAX }
        };
        match [weight(a, rows[0]), weight(b, rows[1])] {
            [u64::MAX, u64::MAX] => return None,
            [first, second] if second < first => (rows.reverse(), pieces.reverse()).0,
            _ => {}
        }
        let [light, heavy] = [0, 1].map(|side| self.trajectory(rows[side], pieces[side]));
        let apart = between::<S>(light.position, heavy.position, units);
        let allowed = (thickness / 2).max(SLOP.into());
        let (time, _) = self.pools.stop(
            pieces[0],
            [&light, &heavy],
            apart,
            [allowed, thickness.max(allowed)],
        )?;
        // For the rest of the step the light one rides the heavy one, turning included.
        let arm = light.centre_at(time) - apart - heavy.centre_at(time);
        let swung = S::rotate(
            S::turned(S::UNTURNED, heavy.angle.shrunk(8).times(UNIT - time).map(|part| part << 8)),
            arm,
        ) - arm;
        self.cut_short(column, rows[0], time, heavy.travel.times(UNIT - time) + swung);
        Some(rows[0] as u32)
    }

    fn keep_in_level(&mut self, column: &mut Column<S::Body>, row: usize) {
        let (mover, units, level) = (&self.movers.list[row], self.units, self.level);
        let spec = &self.body_table.rows.specs[row];
        // A body turns about its centre of mass, which swings its origin too.
        let reach = if spec.has_centre { 3 * spec.coarse_reach } else { spec.coarse_reach };
        let bounds = swept(loose_box(mover.position, reach, units), mover.path::<S>(units).words());
        let (mut earliest, mut inward) = (UNIT, V3::ZERO);
        level.tree.overlapping(&bounds, |leaf| {
            let fixture = &level.fixtures[leaf as usize];
            for piece in self.body_table.pieces_of(row) {
                if !(piece.sensor | fixture.piece.sensor)
                    && piece.meets(&fixture.piece)
                    && !self.apart.holds([piece.body, fixture.piece.body])
                    && let Some((time, normal)) =
                        self.stop_at((row, column.rows()[row].turn()), piece, fixture)
                    // The tree visits in no promised order.
                    && (time, normal.0) < (earliest, inward.0)
                {
                    (earliest, inward) = (time, normal);
                }
            }
        });
        if earliest < UNIT {
            self.cut_short(column, row, earliest, V3::ZERO);
        }
        // One that could not move at all would be stopped again on every tick by the same motion.
        if earliest == 0 {
            let (body, inward) = (column.row_mut(row), inward.to_direction());
            let [linear, _] = body.velocities();
            let along = linear - inward * linear.dot(inward).max(Fx::ZERO);
            body.set_velocities([along, Vec3::ZERO]);
        }
    }

    /// `last` is how the body has ended up turned.
    #[inline(never)]
    fn stop_at(
        &mut self,
        (row, last): (usize, Turn),
        piece: &'a Piece<S>,
        fixture: &Fixture<S>,
    ) -> Option<(i64, V3)> {
        let (trajectory, fixed) = (
            self.trajectory(row, piece),
            Trajectory::fixed(&fixture.piece.shape, &self.level.pool, fixture.position),
        );
        let apart = between::<S>(trajectory.position, fixture.position, self.units);
        let middle =
            S::rotate(self.movers.list[row].turn, V3::from(piece.origin) + piece.middle.into());
        let shape = S::view(&fixture.piece.shape, &self.level.pool);
        if piece.one_way || S::is_behind(shape, middle - apart) {
            return None;
        }
        let thickness = i64::from(piece.thickness) + i64::from(fixture.piece.thickness);
        // Under a crowd's weight a contact gives a little, which must not cost a body its way.
        let allowed = (thickness / 2)
            .clamp((SLOP / 10).into(), (MARGIN / 2).into())
            .max(i64::from(piece.thickness / 8));
        // Most bodies stay clear of the nearest face, which takes no search to show.
        if let Some(up) = S::face_toward(shape, middle - apart) {
            let face = apart.dot(up) + S::reach(shape, up);
            let [first, least] =
                trajectory.lowest(up, last, piece.radius.into()).map(|it| it - face);
            if least >= first.clamp(-i64::from(piece.thickness / 4), 0) - allowed {
                return None;
            }
        }
        let (time, normal) = self.pools.stop(
            piece,
            [&trajectory, &fixed],
            apart,
            [allowed, thickness.max(allowed)],
        )?;
        // A one-way platform stops only what came from outside, within 60 degrees of its top.
        if fixture.piece.one_way {
            let inside = Sweep {
                trajectories: [&trajectory, &fixed],
                between: apart,
                pool: &mut self.pools.corners[0],
            }
            .separation(0)
            .0 < -i64::from(MARGIN);
            return (!inside && S::axes(fixture.turn)[1].dot(-normal) > UNIT / 2)
                .then_some((time, normal));
        }
        Some((time, normal))
    }

    /// Ends a body's own motion at `time`, and then moves it by `carried`. It keeps its velocity,
    /// which the next tick's contact deals with. Its digest stays that of the pose which the solver
    /// gave it, so no contact is kept.
    fn cut_short(&mut self, column: &mut Column<S::Body>, row: usize, time: i64, carried: V3) {
        let (mover, spec, body) =
            (&mut self.movers.list[row], &self.body_table.rows.specs[row], column.row_mut(row));
        debug_assert!(mover.activity == Activity::Awake);
        // `carried` is a Q20 length, and becomes a sum of Q18 speeds over the substeps.
        let sums = V3::from(mover.gain.linear).times(time)
            + carried.map(|part| (part * i64::from(self.units.substep_rate)) >> 2);
        mover.gain.linear = per_axis::<S, _>(|axis| {
            if spec.locks[0][axis] { 0 } else { sums.0[axis].clamp(-1 << 30, 1 << 30) as i32 }
        });
        // A ball has been turned already, and its turn makes no difference to where it stops.
        if mover.gain.spin != [0; 3] && !spec.is_ball {
            body.set_turn(mover.turn);
        }
        mover.gain.spin =
            if spec.is_ball { [0; 3] } else { V3::from(mover.gain.spin).times(time).words() };
        mover.put::<S>(body, spec, V3::ZERO, self.units);
        body.set_still_ticks(0);
    }
}
