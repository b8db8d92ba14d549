//! The soft-step contact solver.
//!
//! A spin is held as a rim speed, and an impulse as the speed that it gives the pair's reduced
//! mass.

use std::array::from_fn;
use std::num::Wrapping;

use crate::format::{GAP_BITS, IMPULSE_CLAMP, ONE, PUSH_SPEED, SPEED_CLAMP};
use crate::rules1::arithmetic::{Wide, Word, ZERO, round, round_up, solving_order, times, within};
use crate::solid::geometry::MAX_POINTS;

/// A flat landing needs several rounds over its points, or the first would tip the body over.
const SLAM_ROUNDS: usize = 6;

/// A vector and a fourth word.
pub(super) type Quad = [i32; 4];
type Vector = [Word; 3];
/// A velocity and a rim speed, or their sums over the substeps.
type Motion = [Vector; 2];

pub(super) fn quad([x, y, z]: [i32; 3], fourth: i32) -> Quad {
    [x, y, z, fourth]
}

fn split([x, y, z, fourth]: Quad) -> (Vector, Word) {
    ([x, y, z].map(Wrapping), Wrapping(fourth))
}

fn dot(a: Vector, b: Vector) -> Wide {
    (0..3).map(|at| times(a[at], b[at])).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)]
        .map(|(next, last)| round(times(a[next], b[last]) - times(a[last], b[next]), 30))
}

fn scaled(vector: Vector, factor: Word) -> Vector {
    vector.map(|part| round(times(part, factor), 30))
}

/// One manifold. Arms are in units of their body's radius.
#[derive(Clone, Copy, Default)]
pub(super) struct Constraint {
    pub slots: [u32; 2],
    /// The same, of only the bodies that it can move.
    pub pushed_slots: [u32; 2],
    /// The normal, then the share of an impulse that moves the first body.
    pub normal: Quad,
    /// The first tangent, then the friction.
    pub tangent: Quad,
    /// The bias and the mass scale of the softness, the restitution, and the number of points.
    pub response: Quad,
    /// For each point: the first arm and the gap, then the second arm and the held impulse.
    pub points: [[Quad; 2]; MAX_POINTS],
    /// Where friction acts: each arm, then the impulse held along each tangent.
    pub centre: [Quad; 2],
    /// The radius of the patch as an arm of each body, the impulse held against twisting, and
    /// whether this is an impact at several points.
    pub twist: Quad,
}

/// One direction in which a contact pushes, at one place.
pub(super) struct Axis {
    levers: [Vector; 2],
    /// What an impulse adds to each body's rim speed.
    responses: [Vector; 2],
    mass: Word,
    pub impulse: Word,
}

pub(super) struct Point {
    pub axis: Axis,
    first_gap: Word,
    /// The gap now, as the speed that closes it in a substep.
    gap: Word,
    /// The speed at which to part after an impact.
    rebound: Word,
    /// The greatest impulse of any substep.
    pub peak: Word,
}

/// A constraint as it is being solved.
pub(super) struct Solving {
    given: Constraint,
    /// The normal and the two tangents.
    frame: [Vector; 3],
    pub points: Vec<Point>,
    /// Along each tangent, and against twisting.
    pub grips: [Axis; 3],
}

#[derive(Default)]
pub(super) struct Solver {
    pub velocities: Vec<Motion>,
    pub moved: Vec<Motion>,
    gravity: Vec<Vector>,
    /// The rows of each inverse inertia.
    agility: Vec<[Vector; 3]>,
    pub constraints: Vec<Constraint>,
    /// One for each constraint.
    pub solved: Vec<Solving>,
}

impl Solver {
    /// Starts again, with only slot 0: a body that is at rest and stays so.
    pub fn clear(&mut self) {
        *self = Self::default();
        self.add_body([[0; 3]; 2], [0; 3], [[0; 3]; 2]);
    }

    /// Returns the body's slot. `gravity` is what one substep adds.
    pub fn add_body(
        &mut self,
        velocity: [[i32; 3]; 2],
        gravity: [i32; 3],
        [[xx, yy, zz], [xy, xz, yz]]: [[i32; 3]; 2],
    ) -> u32 {
        self.velocities.push(velocity.map(|vector| vector.map(Wrapping)));
        self.moved.push(Motion::default());
        self.gravity.push(gravity.map(Wrapping));
        self.agility.push([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]].map(|row| row.map(Wrapping)));
        self.gravity.len() as u32 - 1
    }

    pub fn solve(&mut self, substeps: i32, bounce_speed: i32) {
        let Self { velocities, moved, gravity, agility, constraints, solved } = self;
        let order = solving_order(
            gravity.len(),
            constraints.iter().map(|given| given.pushed_slots).enumerate(),
        );
        solved.extend(
            constraints.iter().map(|given| Solving::new(given, agility, velocities, bounce_speed)),
        );
        let mut before = velocities.clone();
        velocities
            .iter_mut()
            .zip(gravity)
            .for_each(|([linear, _], gain)| *linear = from_fn(|at| linear[at] + gain[at]));
        order.iter().for_each(|&at| solved[at].warm_start(velocities));
        for substep in 0..substeps {
            // Gravity and the warm start of a later substep are exactly what the last one did to
            // each body.
            for (speed, earlier) in
                words(velocities).zip(words(&mut before)).filter(|_| substep > 0)
            {
                let now = within(*speed, SPEED_CLAMP);
                (*speed, *earlier) = (now + (now - *earlier), now);
            }
            order.iter().for_each(|&at| solved[at].push_apart(Rule::Soft, velocities));
            for (speed, sum) in words(velocities).zip(words(moved)) {
                *speed = within(*speed, SPEED_CLAMP);
                *sum += *speed;
            }
            order.iter().for_each(|&at| solved[at].relax(velocities, moved));
        }
        order.iter().for_each(|&at| solved[at].bounce(velocities));
    }
}

fn words(motions: &mut [Motion]) -> impl Iterator<Item = &mut Word> {
    motions.as_flattened_mut().as_flattened_mut().iter_mut()
}

fn relative([a, b]: &[Motion; 2]) -> Vector {
    from_fn(|at| b[0][at] - a[0][at])
}

/// The speed that closes a gap in one substep.
fn speed_of(gap: Word) -> Word {
    within(gap, 2000 << GAP_BITS) << 2
}

impl Axis {
    /// What the spins add to the speed of parting.
    fn turning(&self, [a, b]: &[Motion; 2]) -> Wide {
        dot(a[1], self.levers[0]) + dot(b[1], self.levers[1])
    }

    /// The impulse to hold, for `excess` plus what the spins add to come to nothing.
    fn wanted(&self, pair: &[Motion; 2], excess: Word) -> Word {
        self.impulse - round(times(excess + round(self.turning(pair), 30), self.mass), 30)
    }

    fn turn(&self, pair: &mut [Motion; 2], impulse: Word) {
        for ([_, spin], response) in pair.iter_mut().zip(self.responses) {
            *spin = from_fn(|at| spin[at] + round(times(response[at], impulse), 20));
        }
    }

    /// Holds `impulse` from now on, turns the bodies by the change, and returns the change.
    fn hold(&mut self, pair: &mut [Motion; 2], impulse: Word) -> Word {
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        self.turn(pair, change);
        change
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
    fn struck(&self) -> bool {
        self.rebound.min(self.peak) > ZERO
    }

    /// The impulse to hold, when the bodies' centres part at `parting`.
    fn wanted(
        &self,
        rule: Rule,
        pair: &[Motion; 2],
        parting: Word,
        [bias, mass_scale, ..]: [Word; 4],
    ) -> Word {
        let impulse = match rule {
            Rule::Soft if self.gap <= ZERO => {
                let spring = round_up(times(self.gap, bias), 30).max(Wrapping(-PUSH_SPEED));
                round_up(times(self.axis.wanted(pair, parting + spring), mass_scale), 30)
            }
            Rule::Soft | Rule::Rigid => self.axis.wanted(pair, parting + self.gap.max(ZERO)),
            Rule::Rebound if self.struck() => self.axis.wanted(pair, parting - self.rebound),
            Rule::Rebound => return self.axis.impulse,
        };
        impulse.clamp(ZERO, Wrapping(IMPULSE_CLAMP))
    }
}

impl Solving {
    fn new(
        given: &Constraint,
        agility: &[[Vector; 3]],
        velocities: &[Motion],
        bounce_speed: i32,
    ) -> Self {
        let ((normal, share), (tangent, _)) = (split(given.normal), split(given.tangent));
        let (frame, pair) = (
            [normal, tangent, cross(normal, tangent)],
            given.slots.map(|slot| velocities[slot as usize]),
        );
        let agility = [(0, share), (1, Wrapping(ONE) - share)]
            .map(|(side, share)| agility[given.slots[side] as usize].map(|row| scaled(row, share)));
        // `linear` is what the bodies' masses alone add to the inverse mass.
        let axis = |levers: [Vector; 2], linear: i32, impulse: i32| {
            let responses =
                [0, 1].map(|side| agility[side].map(|row| round(dot(levers[side], row), 30)));
            let give = round_up(dot(levers[0], responses[0]) + dot(levers[1], responses[1]), 30)
                + Wrapping(linear);
            Axis {
                levers,
                responses,
                mass: Wrapping(((1 << 50) / i64::from(give.0.max(1 << 20))) as i32),
                impulse: Wrapping(impulse),
            }
        };
        let along = |direction: Vector, [a, b]: [Quad; 2], impulse: i32| {
            axis([cross(direction, split(a).0), cross(split(b).0, direction)], 1 << 20, impulse)
        };
        let point = |&[a, b]: &[Quad; 2]| {
            let (axis, first_gap) = (along(normal, [a, b], b[3]), Wrapping(a[3]));
            let closing = -round(dot(relative(&pair), normal) + axis.turning(&pair), 30);
            let rebound = if closing.0 > bounce_speed {
                round(times(closing, Wrapping(given.response[2])), 30)
            } else {
                ZERO
            };
            Point { axis, first_gap, gap: speed_of(first_gap), rebound, peak: ZERO }
        };
        let ([on_a, on_b, ..], centre) = (given.twist.map(Wrapping), given.centre);
        let twist = axis([scaled(normal, -on_a), scaled(normal, on_b)], 0, given.twist[2]);
        let grips =
            [along(frame[1], centre, centre[0][3]), along(frame[2], centre, centre[1][3]), twist];
        Self {
            given: *given,
            frame,
            points: given.points[..given.response[3] as usize].iter().map(point).collect(),
            grips,
        }
    }

    fn read(&self, motions: &[Motion]) -> [Motion; 2] {
        self.given.slots.map(|slot| motions[slot as usize])
    }

    /// Stores the spins, and the velocities after `impulses` along the frame.
    fn write(&self, velocities: &mut [Motion], [mut a, mut b]: [Motion; 2], impulses: Vector) {
        for at in 0..3 {
            let impulse = round(dot(impulses, self.frame.map(|axis| axis[at])), 30);
            let first = round(times(impulse, Wrapping(self.given.normal[3])), 30);
            (a[0][at], b[0][at]) = (a[0][at] - first, b[0][at] + impulse - first);
        }
        velocities[self.given.slots[0] as usize] = a;
        velocities[self.given.slots[1] as usize] = b;
    }

    fn load(&self) -> Word {
        self.points.iter().map(|point| point.axis.impulse).sum()
    }

    /// Applies the impulses that last tick ended with.
    fn warm_start(&self, velocities: &mut [Motion]) {
        let mut pair = self.read(velocities);
        self.points
            .iter()
            .map(|point| &point.axis)
            .chain(&self.grips)
            .for_each(|axis| axis.turn(&mut pair, axis.impulse));
        self.write(velocities, pair, [self.load(), self.grips[0].impulse, self.grips[1].impulse]);
    }

    /// Solves each point in turn by `rule`, and returns what that adds to their impulses.
    fn solve_points(&mut self, rule: Rule, pair: &mut [Motion; 2]) -> Word {
        let (parting, mut total) = (round(dot(relative(pair), self.frame[0]), 30), ZERO);
        for _ in 0..if self.given.twist[3] == 0 { 1 } else { SLAM_ROUNDS } {
            for point in &mut self.points {
                let impulse =
                    point.wanted(rule, pair, parting + total, self.given.response.map(Wrapping));
                total += point.axis.hold(pair, impulse);
            }
        }
        total
    }

    fn push_apart(&mut self, rule: Rule, velocities: &mut [Motion]) {
        let mut pair = self.read(velocities);
        let total = self.solve_points(rule, &mut pair);
        self.write(velocities, pair, [total, ZERO, ZERO]);
    }

    /// After the bodies have moved: takes back the speed that the springs gave, and applies
    /// friction.
    fn relax(&mut self, velocities: &mut [Motion], moved: &[Motion]) {
        let (moved, mut pair) = (self.read(moved), self.read(velocities));
        for point in &mut self.points {
            point.gap = speed_of(
                point.first_gap
                    + round(dot(relative(&moved), self.frame[0]) + point.axis.turning(&moved), 32),
            );
            point.peak = point.peak.max(point.axis.impulse);
        }
        let total = self.solve_points(Rule::Rigid, &mut pair);
        self.points.iter_mut().for_each(|point| point.peak = point.peak.max(point.axis.impulse));
        let limit = round_up(
            times(self.load().min(Wrapping(IMPULSE_CLAMP / 2)), Wrapping(self.given.tangent[3])),
            24,
        );
        let mut changes = [ZERO; 3];
        for at in [2, 0, 1] {
            let sliding = self
                .frame
                .get(at + 1)
                .map_or(ZERO, |&tangent| round(dot(relative(&pair), tangent), 30));
            let impulse = within(self.grips[at].wanted(&pair, sliding), limit.0);
            changes[at] = self.grips[at].hold(&mut pair, impulse);
        }
        self.write(velocities, pair, [total, changes[0], changes[1]]);
    }

    /// Restitution, at the points that were struck. They start the next tick with no impulse.
    fn bounce(&mut self, velocities: &mut [Motion]) {
        self.push_apart(Rule::Rebound, velocities);
        self.points
            .iter_mut()
            .filter(|point| point.struck())
            .for_each(|point| point.axis.impulse = ZERO);
    }
}
