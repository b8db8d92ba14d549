//! What each stage of a substep does to a batch of contacts.
//!
//! The shares of the two bodies add up to one, so an impulse adds exactly itself to the speed at
//! which their centres part. A pass tracks that one number, and moves the centres once at its end.

use std::hint::black_box;

use super::bodies::{Bodies, BodyPair};
use super::constants::{MOST_SPEED, StepConstants};
use super::contact::{Block, ContactAxis, ContactBatch, ContactPoint};
use super::vector::{Vector, each};
use crate::format::{GAP_BITS, ONE, PUSH_SPEED, SPEED_BITS};
use crate::lanes::{Lanes, Quad};

/// What a pass asks of a point.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PointRule {
    /// To close no more than its gap, and to push overlap out as a damped spring.
    Soft,
    /// To close no more than its gap. Past this gap nothing is asked.
    Rigid(i32),
    /// To leave by its restitution.
    Rebound,
}

/// The change that a point wants in its impulse, and the bounds of that change.
#[derive(Clone, Copy)]
struct Request<L> {
    change: L,
    least: L,
    most: L,
}

impl<L: Lanes> Request<L> {
    #[inline(always)]
    fn bound(self, change: L) -> L {
        change.max(self.least).min(self.most)
    }
}

/// The speed at which a point may close without touching in this substep.
#[inline(always)]
fn allowance<L: Lanes>(gap: L) -> L {
    const { assert!(SPEED_BITS == GAP_BITS + 2) };
    let gap = gap.max(L::splat(0)).min(L::splat(MOST_SPEED << GAP_BITS));
    // Times four, from Q16 to Q18: lanes have no shift.
    (gap + gap) + (gap + gap)
}

impl<const A: usize> ContactPoint<A> {
    /// `surface` is the bias, the mass scale and the restitution.
    #[inline(always)]
    fn request<L: Lanes>(
        &self,
        rule: PointRule,
        speed: L,
        [bias, mass_scale, restitution]: [L; 3],
    ) -> Request<L> {
        let (gap, mass, held, zero) = (
            L::load(&self.gap),
            L::load(&self.axis.mass),
            L::load(&self.axis.impulse),
            L::splat(0),
        );
        // The whole impulse stays between 0 and its most: a contact never pulls.
        let (least, most) = (held.negated(), L::load(&self.axis.most) - held);
        match rule {
            PointRule::Soft => {
                let push = gap.min(zero).mul_up::<28>(bias).max(L::splat(-PUSH_SPEED));
                // A point that is still apart is rigid. Only overlap is a spring.
                let scale = gap.greater(zero).select(L::splat(ONE), mass_scale);
                let released = held.times(L::splat(ONE) - scale);
                let excess = L::round_up::<30>(
                    (speed + (allowance(gap) + push)).times(mass.mul_up::<30>(scale)) + released,
                );
                Request { change: excess.negated(), least, most }
            }
            PointRule::Rigid(reach) => {
                // What is about to bounce stops whole, since a bounce gives back only what was
                // taken.
                let allowed = if reach == i32::MAX {
                    allowance(gap)
                } else {
                    allowance(gap).and(bias.greater(zero))
                };
                let change = (speed + allowed).mul_up::<30>(mass).negated();
                Request { change, least, most: gap.greater(L::splat(reach)).select(least, most) }
            }
            PointRule::Rebound => {
                let before = L::load(&self.first_speed);
                let rebound = before.max(L::splat(-1000 << SPEED_BITS)).mul_up::<24>(restitution);
                Request {
                    change: (speed + rebound).mul_up::<30>(mass).negated(),
                    least: zero,
                    most,
                }
            }
        }
    }
}

impl<const A: usize> Block<A> {
    /// Guesses the second point's change as if both pushed, and then takes each in turn. That is
    /// the exact answer, whichever of them do push.
    #[inline(always)]
    fn settle<L: Lanes>(&self, rule: PointRule, requests: [Request<L>; 2]) -> [L; 2] {
        let mut coupling = Vector::<L, 3>::load(&self.couplings[0]);
        if rule == PointRule::Soft {
            let apart =
                L::load(&self.points[0].gap).min(L::load(&self.points[1].gap)).greater(L::splat(0));
            coupling = coupling.or_else(apart, Vector::load(&self.couplings[1]));
        }
        let [on_first, on_second, gain] = coupling.0;
        let alone = (requests[1].change - requests[0].change.mul_up::<24>(on_second))
            .within(L::splat(500 << SPEED_BITS));
        let guess = requests[1].bound(alone.mul_up::<24>(gain));
        let first = requests[0].bound(requests[0].change - guess.mul_up::<24>(on_first));
        [first, requests[1].bound(requests[1].change - first.mul_up::<24>(on_second))]
    }
}

impl<const A: usize> ContactAxis<A> {
    /// Holds against `speed` and what the spins add to it, up to `limit` either way, and returns
    /// the change.
    #[inline(always)]
    fn grip<L: Lanes, const D: usize>(
        &mut self,
        pair: &mut BodyPair<L, D, A>,
        speed: L,
        limit: L,
    ) -> L {
        let (held, speed) =
            (L::load(&self.impulse), L::round::<30>(pair.turning(&self.levers)) + speed);
        let impulse =
            (held - speed.mul::<30>(L::load(&self.mass))).within(limit.min(L::load(&self.most)));
        impulse.store(&mut self.impulse);
        pair.turn(&self.responses, impulse - held);
        impulse - held
    }
}

impl<const D: usize, const A: usize> ContactBatch<D, A> {
    /// Solves the points by `rule`, and returns what that adds to their impulses.
    #[inline(always)]
    fn solve_points<L: Lanes>(&mut self, rule: PointRule, pair: &mut BodyPair<L, D, A>) -> L {
        let surface = [L::load(&self.bias), L::load(&self.mass_scale), L::load(&self.restitution)];
        let (parting, mut total) = (pair.relative().dot(Vector::load(&self.frame[0])), L::splat(0));
        if self.points == 1 {
            let point = &mut self.blocks[0].points[0];
            let request = point.request(
                rule,
                L::round_up::<30>(parting + pair.turning(&point.axis.levers)),
                surface,
            );
            let change = request.bound(request.change);
            (L::load(&point.axis.impulse) + change).store(&mut point.axis.impulse);
            pair.turn(&point.axis.responses, change);
            return change;
        }
        for block in &mut self.blocks[..if D == 2 { 1 } else { self.points.div_ceil(2) }] {
            let requests = each!(at in 2 => {
                let point = &block.points[at];
                point.request(rule, L::round_up::<30>(parting + pair.turning(&point.axis.levers)) + total, surface)
            });
            let changes = block.settle(rule, requests);
            for side in 0..2 {
                let responses =
                    each!(at in 2 => Vector::load(&block.points[at].axis.responses[side]));
                pair.spin_up(side, Vector::blend::<20, 2>(responses, Vector(changes)));
            }
            for (point, change) in block.points.iter_mut().zip(changes) {
                (L::load(&point.axis.impulse) + change).store(&mut point.axis.impulse);
            }
            total = total + changes[0] + changes[1];
        }
        total
    }

    #[inline(always)]
    fn push_apart<L: Lanes>(&mut self, rule: PointRule, velocities: &mut [Quad]) {
        let mut pair = BodyPair::<L, D, A>::gather(velocities, &self.slots);
        let total = self.solve_points(rule, &mut pair);
        pair.scatter(
            Vector::load(&self.frame[0]).mul::<30>(total),
            L::load(&self.share),
            velocities,
            &self.slots,
        );
    }

    #[inline(always)]
    pub fn solve<L: Lanes>(&mut self, velocities: &mut [Quad]) {
        self.push_apart::<L>(PointRule::Soft, velocities);
    }

    /// After the bodies have moved: measures the gaps anew, takes back the speed that the springs
    /// gave, and applies friction. A point whose gap is over `reach` is left to the next tick.
    #[inline(always)]
    pub fn relax<L: Lanes>(&mut self, bodies: &mut Bodies<D>, reach: i32) {
        let moved = BodyPair::<L, D, A>::gather(&bodies.travels, &self.slots);
        let parted = moved.relative().dot(Vector::load(&self.frame[0]));
        let points = self.points.min(2 * (D - 1));
        for at in 0..points {
            let point = &mut self.blocks[at / 2].points[at % 2];
            (L::load(&point.first_gap)
                + L::round_up::<32>(parted + moved.turning(&point.axis.levers)))
            .store(&mut point.gap);
        }
        let mut pair = BodyPair::<L, D, A>::gather(&bodies.velocities, &self.slots);
        let (mut changes, mut load) = (Vector::<L, D>::zero(), L::splat(0));
        changes.0[0] = self.solve_points(PointRule::Rigid(reach), &mut pair);
        for at in 0..points {
            let point = &mut self.blocks[at / 2].points[at % 2];
            let impulse = L::load(&point.axis.impulse);
            (L::load(&point.pushed) + impulse)
                .min(L::splat(MOST_SPEED << SPEED_BITS))
                .store(&mut point.pushed);
            load = load + impulse;
        }
        // Friction is at most 4, so this keeps its limit within `MOST_SPEED`.
        let load = load.min(L::splat((MOST_SPEED / 4) << SPEED_BITS));
        // With `load` shared between branches, LLVM multiplies it in 64 bits, at five times the cost.
        if self.twists() {
            self.grips[A - 1].grip(
                &mut pair,
                L::splat(0),
                black_box(load).mul_up::<24>(L::load(&self.twisting)),
            );
        }
        for roller in &mut self.rollers[..usize::from(self.rolls) * (D - 1)] {
            roller.grip(
                &mut pair,
                L::splat(0),
                black_box(load).mul_up::<24>(L::load(&self.rolling)),
            );
        }
        let limit = load.mul_up::<24>(L::load(&self.friction));
        for at in 1..D {
            let sliding = L::round::<30>(pair.relative().dot(Vector::load(&self.frame[at])))
                + L::load(&self.belts[at - 1]);
            changes.0[at] = self.grips[at - 1].grip(&mut pair, sliding, limit);
        }
        pair.scatter(
            Vector::blend::<30, D>(self.frame(), changes),
            L::load(&self.share),
            &mut bodies.velocities,
            &self.slots,
        );
    }

    /// Lets each point that hit fast enough give back what it took. More would add energy in a hit
    /// on several things.
    #[inline(always)]
    pub fn allow_bounce<L: Lanes>(&mut self, constants: &StepConstants) {
        for at in 0..self.paired_points() {
            let ContactPoint { axis, pushed, first_speed, .. } =
                &mut self.blocks[at / 2].points[at % 2];
            let taken =
                L::load(pushed).mul_up::<24>(L::load(&self.restitution)).min(L::load(&axis.most));
            (L::load(&axis.impulse)
                + taken.and(L::splat(-constants.bounce_speed).greater(L::load(first_speed))))
            .store(&mut axis.most);
        }
    }

    #[inline(always)]
    pub fn bounce<L: Lanes>(&mut self, velocities: &mut [Quad]) {
        self.push_apart::<L>(PointRule::Rebound, velocities);
    }
}
