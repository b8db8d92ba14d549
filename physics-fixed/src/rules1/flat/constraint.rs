//! A contact as the solver takes it, and what each pass does to it.

use std::num::Wrapping;

use super::motion::Quad;
use crate::format::{GAP_BITS, ONE, PUSH_SPEED, SPEED_BITS, SPEED_CLAMP, Softness};
use crate::rules1::arithmetic::{Wide, Word, ZERO, round, round_up, times, within};

/// The most that a point's impulse changes its own velocity in a substep, in metres a second.
const MOST_SPEED: i32 = 1600;

/// Impulses are in units of relative velocity, so mass appears only as a share.
#[derive(Default)]
pub struct Constraint {
    /// Its place among this tick's contacts.
    pub contact: u32,
    pub slots: [u32; 2],
    /// The same, of only the bodies that it can move.
    pub pushed_slots: [u32; 2],
    pub normal: [Word; 2],
    /// The first body's share of an impulse.
    pub share: Word,
    pub friction: Word,
    pub restitution: Word,
    pub points: Vec<Point>,
    /// Whether it bounces. Then it parts by itself, and pushing it apart as well would add energy.
    pub is_lively: bool,
}

/// How one point resists motion along the normal or the tangent.
pub struct Axis {
    levers: [Word; 2],
    /// The spin that a unit of impulse gives each body, in Q8.24.
    responses: [Word; 2],
    mass: Word,
    most: Word,
    pub impulse: Word,
}

pub struct Point {
    pub normal: Axis,
    pub tangent: Axis,
    first_gap: Word,
    gap: Word,
    /// The relative velocity along the normal before the step.
    pub first_speed: Word,
    /// The sum of its impulses over the substeps.
    pub pushed: Word,
}

impl Point {
    /// `levers` are each body's along the normal, then along the tangent. `responses` are times
    /// each body's share.
    pub fn new(levers: Quad, responses: [i32; 2], gap: i32, impulses: [i32; 2]) -> Self {
        let [normal, tangent] = [0, 1].map(|at| {
            let levers = [levers[2 * at], levers[2 * at + 1]].map(Wrapping);
            let responses =
                [0, 1].map(|side| round(times(Wrapping(responses[side]), levers[side]), 30));
            let give = Wrapping(1 << 22)
                + round_up(times(responses[0], levers[0]) + times(responses[1], levers[1]), 32);
            let mass = Wrapping(((1_u64 << 52) / u64::from(give.0 as u32).max(1 << 22)) as i32);
            let most = round_up(times(mass, Wrapping((MOST_SPEED >> at) << SPEED_BITS)), 30);
            Axis { levers, responses, mass, most, impulse: within(Wrapping(impulses[at]), most.0) }
        });
        Self {
            normal,
            tangent,
            first_gap: Wrapping(gap),
            gap: Wrapping(gap),
            first_speed: ZERO,
            pushed: ZERO,
        }
    }

    /// The speed at which it may close without touching in this substep.
    fn allowance(&self) -> Word {
        Wrapping(4 * self.gap.0.clamp(0, MOST_SPEED << GAP_BITS))
    }
}

/// The velocities and spins of the two bodies, while a pass works on them.
struct Pair([[Word; 4]; 2]);

impl Pair {
    /// The second body's velocity less the first's, along a direction.
    fn along(&self, [x, y]: [Word; 2]) -> Wide {
        times(self.0[1][0] - self.0[0][0], x) + times(self.0[1][1] - self.0[0][1], y)
    }

    fn turning(&self, axis: &Axis) -> Wide {
        times(self.0[1][2], axis.levers[1]) - times(self.0[0][2], axis.levers[0])
    }

    fn spin_up(&mut self, axis: &Axis, impulse: Word) {
        self.0[0][2] =
            within(self.0[0][2] - round(times(impulse, axis.responses[0]), 24), SPEED_CLAMP);
        self.0[1][2] =
            within(self.0[1][2] + round(times(impulse, axis.responses[1]), 24), SPEED_CLAMP);
    }

    /// Takes `excess` from the impulse on `axis`, within bounds, and returns the change.
    fn correct(&mut self, axis: &mut Axis, excess: Word, [least, most]: [Word; 2]) -> Word {
        let change = (axis.impulse - excess).max(least).min(most) - axis.impulse;
        axis.impulse += change;
        self.spin_up(axis, change);
        change
    }
}

impl Constraint {
    fn read(&self, quads: &[Quad]) -> Pair {
        Pair(self.slots.map(|slot| quads[slot as usize].map(Wrapping)))
    }

    /// Shares an impulse between the bodies, and stores them.
    fn write(
        &self,
        Pair([mut a, mut b]): Pair,
        normal: Word,
        tangent: Word,
        velocities: &mut [Quad],
    ) {
        let [x, y] = self.normal;
        for (axis, push) in
            [times(normal, x) - times(tangent, y), times(normal, y) + times(tangent, x)]
                .into_iter()
                .enumerate()
        {
            let push = round(push, 30);
            let first = round(times(push, self.share), 30);
            (a[axis], b[axis]) =
                (within(a[axis] - first, SPEED_CLAMP), within(b[axis] + push - first, SPEED_CLAMP));
        }
        velocities[self.slots[0] as usize] = a.map(|word| word.0);
        velocities[self.slots[1] as usize] = b.map(|word| word.0);
    }

    /// Notes how fast each point is closing.
    pub fn prepare(&mut self, velocities: &[Quad], threshold: i32) {
        let pair = self.read(velocities);
        for point in &mut self.points {
            point.first_speed = round_up(pair.along(self.normal) + pair.turning(&point.normal), 30);
            self.is_lively |=
                point.first_speed.0.wrapping_abs() > threshold && self.restitution > ZERO;
        }
    }

    /// Applies the impulses that last tick ended with.
    pub fn warm_start(&self, velocities: &mut [Quad]) {
        let (mut pair, mut normal, mut tangent) = (self.read(velocities), ZERO, ZERO);
        for point in &self.points {
            pair.spin_up(&point.normal, point.normal.impulse);
            pair.spin_up(&point.tangent, point.tangent.impulse);
            (normal, tangent) = (normal + point.normal.impulse, tangent + point.tangent.impulse);
        }
        self.write(pair, normal, tangent, velocities);
    }

    /// Stops points from closing further than their gaps, and pushes overlapping ones apart as soft
    /// springs.
    pub fn solve(&mut self, velocities: &mut [Quad]) {
        let softness =
            if (1..ONE).contains(&self.share.0) { Softness::CONTACT } else { Softness::GROUND };
        let (mut pair, mut total) = (self.read(velocities), ZERO);
        let (linear, bias) =
            (pair.along(self.normal), Wrapping(if self.is_lively { 0 } else { softness.bias }));
        for point in &mut self.points {
            let push = round_up(times(point.gap.min(ZERO), bias), 28).max(Wrapping(-PUSH_SPEED));
            let speed = round_up(linear + pair.turning(&point.normal), 30)
                + total
                + point.allowance()
                + push;
            let (scale, axis) = (
                Wrapping(if point.gap > ZERO { ONE } else { softness.mass_scale }),
                &mut point.normal,
            );
            let excess = times(speed, round_up(times(axis.mass, scale), 30))
                + times(axis.impulse, Wrapping(ONE) - scale);
            total += pair.correct(axis, round_up(excess, 30), [ZERO, axis.most]);
        }
        self.write(pair, total, ZERO, velocities);
    }

    /// Measures the gaps anew, takes back the speed that pushing apart added, and applies friction.
    pub fn relax(&mut self, velocities: &mut [Quad], travels: &[Quad]) {
        let (moved, mut pair, mut normal, mut tangent) =
            (self.read(travels), self.read(velocities), ZERO, ZERO);
        let (linear, sliding) =
            (pair.along(self.normal), pair.along([-self.normal[1], self.normal[0]]));
        for point in &mut self.points {
            point.gap = point.first_gap
                + round_up(moved.along(self.normal) + moved.turning(&point.normal), 32);
            let (speed, axis) = (
                round_up(linear + pair.turning(&point.normal), 30) + normal + point.allowance(),
                &mut point.normal,
            );
            normal += pair.correct(axis, round_up(times(speed, axis.mass), 30), [ZERO, axis.most]);
            point.pushed = (point.pushed + axis.impulse).min(Wrapping(MOST_SPEED << SPEED_BITS));
        }
        for Point { normal, tangent: axis, .. } in &mut self.points {
            let speed = round(sliding + pair.turning(axis), 30) + tangent;
            let grip = round_up(times(normal.impulse, self.friction), 24).min(axis.most);
            tangent += pair.correct(axis, round(times(speed, axis.mass), 30), [-grip, grip]);
        }
        self.write(pair, normal, tangent, velocities);
    }

    /// Sends apart the points that hit faster than `threshold`.
    pub fn bounce(&self, velocities: &mut [Quad], threshold: i32) {
        let (mut pair, mut total) = (self.read(velocities), ZERO);
        let linear = pair.along(self.normal);
        for Point { normal: axis, first_speed, pushed, .. } in
            self.points.iter().filter(|point| point.first_speed.0 < -threshold)
        {
            let most = round_up(times(*pushed, self.restitution), 30).min(axis.most);
            let speed =
                round_up(linear + pair.turning(axis) + times(*first_speed, self.restitution), 30)
                    + total;
            let impulse = (-round_up(times(speed, axis.mass), 30)).max(ZERO).min(most);
            pair.spin_up(axis, impulse);
            total += impulse;
        }
        self.write(pair, total, ZERO, velocities);
    }
}
