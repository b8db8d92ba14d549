//! What each stage of a substep does to one batch.
//!
//! The shares of the two bodies add up to one, so an impulse adds exactly itself to the linear speed of
//! parting. A pass tracks that one number, and moves the bodies once at its end.

use super::Motions;
use super::batch::{Axis, Batch, Point};
use super::vectors::{AGILITY, RATIO, Vector, scale};
use crate::format::{GAP_BITS, IMPULSE_CLAMP, ONE, PUSH_SPEED, RESPONSE_BITS, SPEED_BITS};
use crate::lanes::Lanes;

/// The motions of each lane's two bodies.
pub(super) struct Pair<L> {
    linear: [Vector<L>; 2],
    pub spins: [Vector<L>; 2],
}

impl<L: Lanes> Pair<L> {
    #[inline(always)]
    pub fn relative(&self) -> Vector<L> {
        self.linear[1] - self.linear[0]
    }
}

impl Axis {
    /// What the spins add to the speed of parting.
    #[inline(always)]
    pub fn turning<L: Lanes>(&self, spins: &[Vector<L>; 2]) -> L::Wide {
        spins[0].dot(Vector::load(&self.levers[0])) + spins[1].dot(Vector::load(&self.levers[1]))
    }

    /// The impulse to hold, for `excess` plus what the spins add to come to nothing.
    #[inline(always)]
    fn wanted<L: Lanes>(&self, spins: &[Vector<L>; 2], excess: L) -> L {
        L::load(&self.impulse) - scale(excess + L::round::<RATIO>(self.turning(spins)), L::load(&self.mass))
    }

    #[inline(always)]
    fn turn<L: Lanes>(&self, spins: &mut [Vector<L>; 2], impulse: L) {
        spins[0] = spins[0] + Vector::load(&self.responses[0]).times::<AGILITY>(impulse);
        spins[1] = spins[1] + Vector::load(&self.responses[1]).times::<AGILITY>(impulse);
    }

    /// Holds `impulse` from now on, turns the bodies by the change, and returns the change.
    #[inline(always)]
    fn hold<L: Lanes>(&mut self, spins: &mut [Vector<L>; 2], impulse: L) -> L {
        let change = impulse - L::load(&self.impulse);
        impulse.store(&mut self.impulse);
        self.turn(spins, change);
        change
    }

    /// Holds against sliding, up to `limit` either way.
    #[inline(always)]
    fn grip<L: Lanes>(&mut self, spins: &mut [Vector<L>; 2], sliding: L, limit: L) -> L {
        let impulse = self.wanted(spins, sliding).min(limit).max(L::splat(0) - limit);
        self.hold(spins, impulse)
    }
}

#[inline(always)]
fn pushing<L: Lanes>(impulse: L) -> L {
    impulse.max(L::splat(0)).min(L::splat(IMPULSE_CLAMP))
}

/// The speed that closes a gap in one substep.
#[inline(always)]
pub(super) fn speed_of<L: Lanes>(gap: L) -> L {
    const { assert!(SPEED_BITS == GAP_BITS + 2) };
    let gap = gap.min(L::splat(2000 << GAP_BITS)).max(L::splat(-2000 << GAP_BITS));
    (gap + gap) + (gap + gap)
}

impl Batch {
    #[inline(always)]
    pub fn read<L: Lanes>(&self, Motions { linear, angular }: &Motions) -> Pair<L> {
        let ([a, b], angular) = (&self.slots, &angular[..linear.len()]);
        Pair {
            linear: [Vector::gather(linear, a), Vector::gather(linear, b)],
            spins: [Vector::gather(angular, a), Vector::gather(angular, b)],
        }
    }

    /// Stores the spins, and the velocities after `impulse`.
    #[inline(always)]
    fn write<L: Lanes>(&self, Motions { linear, angular }: &mut Motions, pair: Pair<L>, impulse: Vector<L>) {
        let ([a, b], angular) = (&self.slots, &mut angular[..linear.len()]);
        let on_a = impulse.times::<RATIO>(L::load(&self.share));
        (pair.linear[0] - on_a).scatter(linear, a);
        (pair.linear[1] + (impulse - on_a)).scatter(linear, b);
        pair.spins[0].scatter(angular, a);
        pair.spins[1].scatter(angular, b);
    }

    #[inline(always)]
    fn directions<L: Lanes>(&self) -> [Vector<L>; 3] {
        [Vector::load(&self.frame[0]), Vector::load(&self.frame[1]), Vector::load(&self.frame[2])]
    }

    /// Applies the impulses that last tick ended with.
    #[inline(always)]
    pub fn warm_start<L: Lanes>(&self, velocities: &mut Motions) {
        let mut pair = self.read::<L>(velocities);
        let mut held = [L::splat(0), L::load(&self.tangents[0].impulse), L::load(&self.tangents[1].impulse)];
        for point in &self.points[..self.count] {
            held[0] = held[0] + L::load(&point.axis.impulse);
            point.axis.turn(&mut pair.spins, L::load(&point.axis.impulse));
        }
        self.tangents[0].turn(&mut pair.spins, held[1]);
        self.tangents[1].turn(&mut pair.spins, held[2]);
        if self.count > 1 {
            self.twist.turn(&mut pair.spins, L::load(&self.twist.impulse));
        }
        self.write(velocities, pair, Vector(held).over(self.directions()));
    }

    /// Solves each point in turn by `rule`, and returns what that adds to their impulses.
    #[inline(always)]
    fn solve_points<L: Lanes>(&mut self, rule: Rule, spins: &mut [Vector<L>; 2], parting: L) -> L {
        let (mut total, softness) = (L::splat(0), [L::load(&self.bias), L::load(&self.mass_scale)]);
        let mut active = L::splat(-1);
        for _ in 0..self.rounds {
            for point in &mut self.points[..self.count] {
                let impulse = point.wanted(rule, spins, parting + total, softness);
                total = total + point.axis.hold(spins, active.select(impulse, L::load(&point.axis.impulse)));
            }
            // The other lanes must end as they would in any other batch.
            active = L::load(&self.slams);
        }
        total
    }

    #[inline(always)]
    fn push_apart<L: Lanes>(&mut self, rule: Rule, velocities: &mut Motions) {
        let (mut pair, normal) = (self.read::<L>(velocities), Vector::load(&self.frame[0]));
        let parting = L::round::<RATIO>(pair.relative().dot(normal));
        let total = self.solve_points(rule, &mut pair.spins, parting);
        self.write(velocities, pair, normal.times::<RATIO>(total));
    }

    /// Stops the bodies from closing more than their gap, and pushes out overlap as a damped spring.
    #[inline(always)]
    pub fn solve_softly<L: Lanes>(&mut self, velocities: &mut Motions) {
        self.push_apart::<L>(Rule::Soft, velocities);
    }

    /// After the bodies have moved: takes back the speed that the springs gave, and applies friction.
    #[inline(always)]
    pub fn relax<L: Lanes>(&mut self, velocities: &mut Motions, moved: &Motions) {
        let (moved, normal) = (self.read::<L>(moved), Vector::load(&self.frame[0]));
        let parted = moved.relative().dot(normal);
        for point in &mut self.points[..self.count] {
            let opened = L::round::<32>(parted + point.axis.turning(&moved.spins));
            speed_of(L::load(&point.first_gap) + opened).store(&mut point.gap);
            L::load(&point.axis.impulse).max(L::load(&point.peak)).store(&mut point.peak);
        }

        let mut pair = self.read::<L>(velocities);
        let Vector([parting, first, second]) = pair.relative().along(self.directions());
        let total = self.solve_points(Rule::Rigid, &mut pair.spins, parting);
        let mut load = L::splat(0);
        for point in &mut self.points[..self.count] {
            L::load(&point.axis.impulse).max(L::load(&point.peak)).store(&mut point.peak);
            load = load + L::load(&point.axis.impulse);
        }
        let load = load.min(L::splat(IMPULSE_CLAMP / 2));
        let limit = L::round_up::<{ RESPONSE_BITS as i32 }>(load.times(L::load(&self.friction)));
        if self.count > 1 {
            self.twist.grip(&mut pair.spins, L::splat(0), limit);
        }
        let mut impulses = [total, first, second];
        for (axis, sliding) in self.tangents.iter_mut().zip(&mut impulses[1..]) {
            *sliding = axis.grip(&mut pair.spins, *sliding, limit);
        }
        self.write(velocities, pair, Vector(impulses).over(self.directions()));
    }

    /// Restitution, at the points that were struck. They start the next tick with no impulse.
    #[inline(always)]
    pub fn bounce<L: Lanes>(&mut self, velocities: &mut Motions) {
        if self.bounces {
            self.push_apart::<L>(Rule::Rebound, velocities);
            for point in &mut self.points[..self.count] {
                let kept = point.struck::<L>().select(L::splat(0), L::load(&point.axis.impulse));
                kept.store(&mut point.axis.impulse);
            }
        }
    }
}

/// What a pass asks of a point.
#[derive(Clone, Copy)]
enum Rule {
    Soft,
    Rigid,
    Rebound,
}

impl Point {
    #[inline(always)]
    fn struck<L: Lanes>(&self) -> L {
        L::load(&self.rebound).min(L::load(&self.peak)).greater(L::splat(0))
    }

    /// The impulse to hold, when the bodies' centres part at `parting`.
    #[inline(always)]
    fn wanted<L: Lanes>(
        &self,
        rule: Rule,
        spins: &[Vector<L>; 2],
        parting: L,
        [bias, mass_scale]: [L; 2],
    ) -> L {
        let gap = L::load(&self.gap);
        match rule {
            Rule::Soft => {
                let open = gap.greater(L::splat(0));
                let spring = L::round_up::<RATIO>(gap.times(bias)).max(L::splat(-PUSH_SPEED));
                let rigid = self.axis.wanted(spins, parting + open.select(gap, spring));
                pushing(L::round_up::<RATIO>(rigid.times(open.select(L::splat(ONE), mass_scale))))
            }
            Rule::Rigid => pushing(self.axis.wanted(spins, parting + gap.max(L::splat(0)))),
            Rule::Rebound => {
                let impulse = pushing(self.axis.wanted(spins, parting - L::load(&self.rebound)));
                self.struck::<L>().select(impulse, L::load(&self.axis.impulse))
            }
        }
    }
}
