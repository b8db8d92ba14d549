//! Eight contacts in lanes, and how they are filled.

use super::passes::speed_of;
use super::vectors::{AGILITY, RATIO, Vector, scale};
use super::{AGILITY_BITS, Constraint, Impulses, MAX_POINTS, Motions};
use crate::format::ONE;
use crate::lanes::{Lanes, Quad, Row, WIDTH};

/// A flat landing needs several rounds over its points, or the first would tip the body over.
const SLAM_ROUNDS: usize = 6;

/// One direction in which a contact pushes, at one place.
#[derive(Clone, Default)]
pub(super) struct Axis {
    /// What each body's rim speed adds to the speed of parting.
    pub levers: [[Row; 3]; 2],
    /// What an impulse adds to each body's rim speed.
    pub responses: [[Row; 3]; 2],
    /// The impulse that cancels a unit of speed.
    pub mass: Row,
    pub impulse: Row,
}

#[derive(Clone, Default)]
pub(super) struct Point {
    pub axis: Axis,
    pub first_gap: Row,
    /// The gap now, as the speed that closes it in a substep.
    pub gap: Row,
    /// The speed at which to part after an impact.
    pub rebound: Row,
    /// The greatest impulse of any substep.
    pub peak: Row,
}

#[derive(Clone, Default)]
pub(super) struct Batch {
    pub slots: [[u32; WIDTH]; 2],
    /// The most points of any lane. The points that a lane lacks have no mass, and change nothing.
    pub count: usize,
    pub bounces: bool,
    /// The mask of the lanes that take more than one round in each pass, and the most rounds of any lane.
    pub slams: Row,
    pub rounds: usize,
    /// The normal and the two tangents.
    pub frame: [[Row; 3]; 3],
    pub share: Row,
    pub friction: Row,
    restitution: Row,
    pub bias: Row,
    pub mass_scale: Row,
    pub tangents: [Axis; 2],
    pub points: [Point; MAX_POINTS],
    pub twist: Axis,
}

/// Reads one quad of each lane's constraint.
macro_rules! field {
    ($lanes:ident $($path:tt)*) => {{
        let [a, b, c, d, e, f, g, h] = $lanes;
        L::transpose([&a$($path)*, &b$($path)*, &c$($path)*, &d$($path)*, &e$($path)*, &f$($path)*, &g$($path)*, &h$($path)*])
    }};
}

/// The rows of an inverse inertia.
type Matrix<L> = [Vector<L>; 3];

#[inline(always)]
fn weighted_agility<L: Lanes>(agility: &[Vec<Quad>; 2], slots: &[u32; WIDTH], share: L) -> Matrix<L> {
    let Vector([xx, yy, zz]) = Vector::gather(&agility[0], slots).times::<RATIO>(share);
    let Vector([xy, xz, yz]) = Vector::gather(&agility[1], slots).times::<RATIO>(share);
    [Vector([xx, xy, xz]), Vector([xy, yy, yz]), Vector([xz, yz, zz])]
}

impl Axis {
    /// `linear` is what the bodies' masses alone add to the inverse mass.
    #[inline(always)]
    fn set<L: Lanes>(&mut self, levers: [Vector<L>; 2], agility: &[Matrix<L>; 2], linear: i32, impulse: L) {
        let responses = [levers[0].along(agility[0]), levers[1].along(agility[1])];
        let turning = L::round_up::<RATIO>(levers[0].dot(responses[0]) + levers[1].dot(responses[1]));
        let mut masses = (turning + L::splat(linear)).max(L::splat(1 << AGILITY)).to_array();
        for mass in &mut masses {
            *mass = (((ONE as u64) << AGILITY_BITS) / *mass as u64) as i32;
        }
        self.mass.0 = masses;
        impulse.store(&mut self.impulse);
        for body in 0..2 {
            levers[body].store(&mut self.levers[body]);
            responses[body].store(&mut self.responses[body]);
        }
    }

    #[inline(always)]
    fn set_along<L: Lanes>(
        &mut self,
        direction: Vector<L>,
        arms: [Vector<L>; 2],
        agility: &[Matrix<L>; 2],
        impulse: L,
    ) {
        self.set([direction.cross(arms[0]), arms[1].cross(direction)], agility, 1 << AGILITY, impulse);
    }
}

impl Batch {
    #[inline(always)]
    pub fn prepare<L: Lanes>(
        &mut self,
        all: &[Constraint],
        members: &[u32; WIDTH],
        agility: &[Vec<Quad>; 2],
    ) {
        const NONE: &Constraint = &Constraint::NONE;
        let mut lanes = [NONE; WIDTH];
        self.count = 0;
        for lane in 0..WIDTH {
            lanes[lane] = all.get(members[lane] as usize).unwrap_or(NONE);
            [self.slots[0][lane], self.slots[1][lane]] = lanes[lane].slots;
            self.count = self.count.max(lanes[lane].response[3] as usize);
        }
        let (normal, share) = Vector::split(field!(lanes.normal));
        let (tangent, friction) = Vector::split(field!(lanes.tangent));
        let [bias, mass_scale, restitution, counts] = field!(lanes.response);
        let frame = [normal, tangent, normal.cross(tangent)];
        for (direction, rows) in frame.into_iter().zip(&mut self.frame) {
            direction.store(rows);
        }
        share.store(&mut self.share);
        friction.store(&mut self.friction);
        restitution.store(&mut self.restitution);
        bias.store(&mut self.bias);
        mass_scale.store(&mut self.mass_scale);
        let agility = [
            weighted_agility(agility, &self.slots[0], share),
            weighted_agility(agility, &self.slots[1], L::splat(ONE) - share),
        ];

        for (at, point) in self.points[..self.count].iter_mut().enumerate() {
            let (arm_a, gap) = Vector::split(field!(lanes.points[at][0]));
            let (arm_b, impulse) = Vector::split(field!(lanes.points[at][1]));
            point.axis.set_along(normal, [arm_a, arm_b], &agility, impulse);
            L::load(&point.axis.mass).and(counts.greater(L::splat(at as i32))).store(&mut point.axis.mass);
            gap.store(&mut point.first_gap);
            speed_of(gap).store(&mut point.gap);
            point.peak = Row::default();
        }
        let (arm_a, first) = Vector::split(field!(lanes.centre[0]));
        let (arm_b, second) = Vector::split(field!(lanes.centre[1]));
        self.tangents[0].set_along(frame[1], [arm_a, arm_b], &agility, first);
        self.tangents[1].set_along(frame[2], [arm_a, arm_b], &agility, second);
        self.rounds = 1;
        if self.count > 1 {
            let [on_a, on_b, impulse, slams] = field!(lanes.twist);
            slams.store(&mut self.slams);
            self.rounds = if slams.bits() == 0 { 1 } else { SLAM_ROUNDS };
            let levers = [normal.times::<RATIO>(L::splat(0) - on_a), normal.times::<RATIO>(on_b)];
            self.twist.set(levers, &agility, 0, impulse);
        }
    }

    #[inline(always)]
    pub fn aim_rebounds<L: Lanes>(&mut self, velocities: &Motions, bounce_speed: i32) {
        let restitution = L::load(&self.restitution);
        self.bounces = false;
        if restitution.greater(L::splat(0)).bits() == 0 {
            return;
        }
        let pair = self.read::<L>(velocities);
        let parting = pair.relative().dot(Vector::load(&self.frame[0]));
        for point in &mut self.points[..self.count] {
            let closing = L::splat(0) - L::round::<RATIO>(parting + point.axis.turning(&pair.spins));
            let rebound = scale(closing, restitution).and(closing.greater(L::splat(bounce_speed)));
            self.bounces |= rebound.greater(L::splat(0)).bits() != 0;
            rebound.store(&mut point.rebound);
        }
    }

    #[inline]
    pub fn impulses(&self, lane: usize) -> Impulses {
        let mut points = [0; MAX_POINTS];
        let mut pushed = false;
        for (impulse, point) in points.iter_mut().zip(&self.points[..self.count]) {
            *impulse = point.axis.impulse.0[lane];
            pushed |= point.peak.0[lane] > 0;
        }
        let tangents = [self.tangents[0].impulse.0[lane], self.tangents[1].impulse.0[lane]];
        Impulses {
            points,
            tangents,
            twist: if self.count > 1 { self.twist.impulse.0[lane] } else { 0 },
            pushed,
        }
    }
}

impl Constraint {
    const NONE: Self = Self {
        slots: [0; 2],
        normal: [0; 4],
        tangent: [0; 4],
        response: [0; 4],
        points: [[[0; 4]; 2]; MAX_POINTS],
        centre: [[0; 4]; 2],
        twist: [0; 4],
    };
}
