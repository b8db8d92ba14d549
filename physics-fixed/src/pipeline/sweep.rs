//! When two shapes that move and turn first come within a distance of each other.

use super::body_table::BodySpec;
use super::dimension::{Dimension, Turn};
use super::mover::Mover;
use super::piece::Piece;
use crate::format::{Units, root};
use crate::vector::{UNIT, V3, div, mul};

/// Only a graze, or a spin of several radians a tick, takes more steps than this.
const MAX_STEPS: usize = 24;

/// A shape on its way through a step. Times are parts of the step, in Q30.
pub(super) struct Trajectory<'a, S: Dimension> {
    shape: &'a S::Shape,
    pool: &'a [S::Corner],
    /// The raw `Fx` of its body's origin, and the centre of mass from there, as the step began.
    pub position: V3,
    centre: V3,
    turn: Turn,
    /// From the centre of mass to the shape's origin, unturned.
    arm: V3,
    pub travel: V3,
    pub angle: V3,
    /// The greatest radius on which turning moves its surface.
    radius: i64,
}

/// How a sweep ends.
pub(super) enum SweepOutcome {
    Never,
    /// The time, and the direction from the first to the second.
    At(i64, V3),
    /// They do not meet before this time, and the search gave up there.
    Unknown(i64),
}

impl<'a, S: Dimension> Trajectory<'a, S> {
    /// A shape of the level.
    pub fn fixed(shape: &'a S::Shape, pool: &'a [S::Corner], position: V3) -> Self {
        Self {
            shape,
            pool,
            position,
            centre: V3::ZERO,
            turn: S::UNTURNED,
            arm: V3::ZERO,
            travel: V3::ZERO,
            angle: V3::ZERO,
            radius: 0,
        }
    }

    /// A piece of a body, along the path that the step has given it.
    #[inline]
    pub fn of(
        piece: &'a Piece<S>,
        pool: &'a [S::Corner],
        mover: &Mover,
        spec: &BodySpec,
        units: &Units,
    ) -> Self {
        Self {
            shape: &piece.shape,
            pool,
            position: mover.position,
            centre: mover.centre.into(),
            turn: mover.turn,
            arm: V3::from(piece.origin) - spec.centre.into(),
            travel: mover.path::<S>(units),
            angle: if spec.is_ball { V3::ZERO } else { mover.angle::<S>(units) },
            radius: spec.extent.into(),
        }
    }

    /// A ball at `middle` of this shape, on a straight path between where that begins and ends.
    pub fn core<'b>(
        &self,
        middle: V3,
        ball: &'b S::Shape,
        pool: &'b [S::Corner],
    ) -> Trajectory<'b, S> {
        let [from, to] =
            [self.turn, self.turn_at(UNIT)].map(|turn| S::rotate(turn, self.arm + middle));
        Trajectory {
            centre: self.centre + from,
            travel: self.travel + to - from,
            ..Trajectory::fixed(ball, pool, self.position)
        }
    }

    #[inline]
    fn turn_at(&self, time: i64) -> Turn {
        if time == 0 || self.angle == V3::ZERO {
            self.turn
        } else {
            S::turned(self.turn, self.angle.shrunk(8).times(time).map(|part| part << 8))
        }
    }

    /// Where the centre of mass is, from where the body's origin began.
    #[inline]
    pub fn centre_at(&self, time: i64) -> V3 {
        self.centre + self.travel.times(time)
    }

    /// The shape, and its origin from where the body's began.
    #[inline]
    fn at(&self, time: i64, out: &mut Vec<S::Corner>) -> (S::Shape, V3) {
        let turn = self.turn_at(time);
        let arm = if self.arm == V3::ZERO { V3::ZERO } else { S::rotate(turn, self.arm) };
        (S::turn_shape(self.shape, self.pool, turn, out), self.centre_at(time) + arm)
    }

    /// Its least height along `direction` as the step begins, and no more than the least that it has
    /// during the step, both from where its body's origin began. `last` is how it ends up turned.
    #[inline]
    pub fn lowest(&self, direction: V3, last: Turn, rounding: i64) -> [i64; 2] {
        let shape = S::view(self.shape, self.pool);
        let below_centre = |turn: Turn| {
            let up = direction.along(&S::axes(turn));
            self.arm.dot(up) - S::reach(shape, -up)
        };
        let first = below_centre(self.turn);
        let last = if self.angle == V3::ZERO { first } else { below_centre(last) };
        // A point on a circle sags below its chord by `radius * angle^2 / 8` at most. This is Q15.
        let angle = (self.angle.taxicab() >> 15) + 1;
        let sag = mul(self.radius - rounding, angle * angle / 8);
        [first, first.min(last + self.travel.dot(direction)) - sag]
            .map(|height| height + self.centre.dot(direction))
    }

    /// The most that turning moves any point of it.
    #[inline]
    pub fn arc(&self) -> i64 {
        if self.angle == V3::ZERO {
            return 0;
        }
        // Q16, so that its product with a radius fits.
        let angle = self.angle.shrunk(14);
        (angle.length() * if S::AXES == 3 { self.radius_about(angle) } else { self.radius }) >> 16
    }

    /// How far it reaches from an axis through the centre of mass. A rod that spins about its
    /// length barely moves.
    fn radius_about(&self, axis: V3) -> i64 {
        let axis = axis.along(&S::axes(self.turn));
        let Some((axis, _)) = axis.split() else { return self.radius };
        let (first, shape) = (axis.perpendicular(), S::view(self.shape, self.pool));
        let [a, b] = [first, axis.cross(first)]
            .map(|way| S::reach(shape, way).max(S::reach(shape, -way)) + self.arm.dot(way).abs());
        // The axis is rounded, which the last term allows for.
        self.radius.min(V3([a, b, 0]).length() + self.radius / 64)
    }

    /// The most by which the height of any point along `direction` accelerates, over the step.
    #[inline]
    fn bend(&self, direction: V3, arc: i64) -> i64 {
        if self.angle == V3::ZERO {
            0
        } else {
            (self.angle.shrunk(14).cross(direction).length().saturating_mul(arc)) >> 16
        }
    }
}

/// Two flights, with room for their shapes.
pub(super) struct Sweep<'a, 'b, S: Dimension> {
    pub trajectories: [&'a Trajectory<'a, S>; 2],
    /// Between the origins of their bodies, as the step began.
    pub between: V3,
    pub pool: &'b mut Vec<S::Corner>,
}

impl<S: Dimension> Sweep<'_, '_, S> {
    #[inline]
    fn look<R>(&mut self, time: i64, ask: impl FnOnce([S::View<'_>; 2], V3) -> R) -> R {
        self.pool.clear();
        let (a, b) =
            (self.trajectories[0].at(time, self.pool), self.trajectories[1].at(time, self.pool));
        ask([S::view(&a.0, self.pool), S::view(&b.0, self.pool)], self.between + b.1 - a.1)
    }

    /// The distance at a time, and the direction along which it holds.
    pub fn separation(&mut self, time: i64) -> (i64, V3) {
        self.look(time, |shapes, offset| S::separation(shapes, offset))
    }

    /// How far the second lies beyond the first along a direction, at a time.
    #[inline]
    pub fn gap_along(&mut self, time: i64, normal: V3) -> i64 {
        self.look(time, |[a, b], offset| {
            offset.dot(normal) - S::reach(a, normal) - S::reach(b, -normal)
        })
    }

    /// When the distance first falls to within `tolerance` of `floor`, on its way below that.
    /// `start` is the separation as the step began, which must be above the floor.
    ///
    /// The gap along one direction is never more than the distance, and sags below the chord
    /// between two times by no more than the shapes' bend allows. So each step takes the time that
    /// this proves to be clear.
    pub fn first_below(&mut self, floor: i64, tolerance: i64, start: (i64, V3)) -> SweepOutcome {
        debug_assert!(start.0 > floor);
        let ([a, b], mut time, (mut distance, mut normal)) = (self.trajectories, 0, start);
        let each_arc = [a.arc(), b.arc()];
        let arcs = each_arc[0] + each_arc[1];
        for _ in 0..MAX_STEPS {
            let (room, left) = (distance - floor, UNIT - time);
            // Even closing at their most for the rest of the step, they stay clear.
            if room > mul((a.travel - b.travel).dot(normal) + arcs, left).max(0) {
                return SweepOutcome::Never;
            }
            let bend = a.bend(normal, each_arc[0]) + b.bend(normal, each_arc[1]);
            // Over a window the gap sags by at most `bend * window^2 / 8`. This holds that to half
            // the room.
            let window =
                if bend <= 4 * room { left } else { left.min(root(div(4 * room, bend) << 30)) };
            let lowest = distance - mul(mul(bend.min(1 << 32), window), window) / 8 - floor;
            let end = self.gap_along(time + window, normal);
            let clear = distance - end <= lowest;
            time += if clear { window } else { mul(window, div(lowest.max(0), distance - end)) };
            if time >= UNIT {
                return SweepOutcome::Never;
            }
            (distance, normal) = self.separation(time);
            if distance - floor <= tolerance {
                return SweepOutcome::At(time, normal);
            }
        }
        SweepOutcome::Unknown(time)
    }
}
