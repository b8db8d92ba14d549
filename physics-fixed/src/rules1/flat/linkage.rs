//! One joint in the solver. It works in `Fx` and metres, as an anchor may lie far outside its body.

use retick::math::{Fx, Rot2, Vec2};

use super::motion::{Motion, Quad};
use super::roster::Build;
use super::state::JointLoad;
use crate::flat::geometry::Local;
use crate::flat::{Joint, JointKind};
use crate::format::{SPEED_CLAMP, Softness, Units, round_shift, share_of_first};
use crate::joint::Limits;

/// A joint that is out of place comes back no faster than this, in metres or radians a second.
const PULL_SPEED: Fx = Fx::from_int(100);

fn in_metres(value: Fx, units: &Units) -> Fx {
    Fx::from_raw(value.raw() / (1 << units.scale_bits))
}

fn from_unit(value: i32) -> Fx {
    Fx::from_raw(i64::from(value) << 2)
}

/// One body of a joint.
pub struct End {
    pub slot: u32,
    /// None for a body that does not move in this step.
    build: Option<Build>,
    first_rotation: Local,
    /// From the centre of mass, unturned.
    anchor: Vec2,
    /// From the body's origin, as the step began.
    centre: Vec2,
    share: Fx,
    /// Its share over the square of its radius of gyration.
    turning: Fx,
    /// The anchor as it is turned now.
    arm: Vec2,
}

impl End {
    pub fn new(
        moving: Option<(u32, &Build)>,
        rotation: Local,
        anchor: Vec2,
        units: &Units,
    ) -> Self {
        let centre =
            moving.map_or(Local::ZERO, |(_, build)| Local::new(build.centre[0], build.centre[1]));
        let centre = centre.to_length(&Units::default());
        Self {
            slot: moving.map_or(0, |(slot, _)| slot),
            build: moving.map(|(_, build)| build.clone()),
            first_rotation: rotation,
            anchor: anchor.map(|part| in_metres(part, units)) - centre,
            centre: rotation.to_rotation() * centre,
            share: Fx::ZERO,
            turning: Fx::ZERO,
            arm: Vec2::ZERO,
        }
    }

    fn mass(&self) -> u64 {
        self.build.as_ref().map_or(0, |build| build.mass)
    }

    fn take_share(&mut self, share: Fx) {
        let Some(build) = &self.build else { return };
        let per_rim = Fx::from_raw(1 << (52 - build.rim_bits));
        (self.share, self.turning) =
            (share, Fx::from_raw(i64::from(build.spin_response) << 8) * per_rim * per_rim * share);
    }

    fn velocity(&self, motion: &Motion) -> (Vec2, Fx) {
        let [x, y, spin, _] = motion.velocities[self.slot as usize];
        let speed = |part: i32| Fx::from_raw(i64::from(part) << 14);
        (
            Vec2::new(speed(x), speed(y)),
            self.build.as_ref().map_or(Fx::ZERO, |build| build.angular_velocity(spin)),
        )
    }

    /// The mark moves too, since joints apply their whole impulse anew in each substep.
    fn push(&self, motion: &mut Motion, impulse: Vec2, moment: Fx) {
        let Some(build) = self.build.as_ref().filter(|build| build.mass != 0) else { return };
        let (gain, slot) = (impulse * self.share, self.slot as usize);
        for (word, (gain, bits)) in
            [(gain.x, 14), (gain.y, 14), (moment * self.turning, 34 - build.rim_bits)]
                .into_iter()
                .enumerate()
        {
            let (held, limit) = (motion.velocities[slot][word], i64::from(SPEED_CLAMP));
            let sum = (i64::from(held) + round_shift(gain.raw().clamp(-1 << 60, 1 << 60), bits))
                .clamp(-limit, limit) as i32;
            motion.velocities[slot][word] = sum;
            motion.marks[slot][word] =
                motion.marks[slot][word].wrapping_add(sum.wrapping_sub(held));
        }
    }
}

/// One direction in which the two bodies can move against each other.
#[derive(Clone, Copy, Default)]
struct Freedom {
    /// Zero for an angle.
    direction: Vec2,
    levers: [Fx; 2],
    mass: Fx,
    /// The length or angle now.
    value: Fx,
}

/// A constraint's error as a speed, with the softness by which it is removed.
#[derive(Clone, Copy)]
struct Pull {
    bias: Fx,
    mass_scale: Fx,
}

impl Pull {
    const RIGID: Self = Self { bias: Fx::ZERO, mass_scale: Fx::ONE };

    fn soft(softness: Softness, error: Fx, substep_rate: Fx) -> Self {
        let bias = (error * substep_rate * from_unit(softness.bias)).clamp(-PULL_SPEED, PULL_SPEED);
        Self { bias, mass_scale: from_unit(softness.mass_scale) }
    }

    /// The new total impulse.
    fn impulse(self, held: Fx, speed: Fx, mass: Fx) -> Fx {
        (held - (speed + self.bias) * mass) * self.mass_scale
    }
}

pub struct Linkage {
    pub ends: [End; 2],
    pub load_row: usize,
    pub load: JointLoad,
    kind: JointKind,
    substep_rate: Fx,
    limits: Option<Limits>,
    /// The speed, and the most impulse in a substep.
    motor: Option<(Fx, Fx)>,
    /// The value at rest.
    spring: Option<(Fx, Softness)>,
    /// Between the centres of mass, and between the bodies' angles, as the step began.
    first_offset: Vec2,
    first_angle: Fx,
    /// From the first anchor to the second.
    gap: Vec2,
    angle: Freedom,
    /// Across the axis of a prismatic joint.
    across: Freedom,
    free: Freedom,
}

impl Linkage {
    /// `offset` is from the first body's origin to the second's, in the game's units.
    pub fn new(
        joint: &Joint,
        mut ends: [End; 2],
        offset: Vec2,
        (load_row, load): (usize, JointLoad),
        pace: Fx,
        units: &Units,
    ) -> Self {
        let share = from_unit(share_of_first(ends[0].mass(), ends[1].mass()));
        ends[0].take_share(share);
        ends[1].take_share(Fx::ONE - share);
        let lighter = &ends[usize::from(share < Fx::HALF)];
        let reduced_mass = Fx::from_raw(lighter.mass() as i64) * lighter.share;
        let substep_rate = Fx::from_int(units.substep_rate);
        let measure = |value: Fx| {
            if joint.kind == JointKind::Revolute { value } else { in_metres(value, units) }
        };
        let motor = joint.motor.map(|motor| {
            let most = in_metres(
                motor.max_force.max(Fx::ZERO) / reduced_mass * pace * pace / substep_rate,
                units,
            );
            (
                measure(motor.speed) * pace,
                if joint.kind == JointKind::Revolute { in_metres(most, units) } else { most },
            )
        });
        let spring = joint.spring.map(|spring| {
            let radians = (Fx::TAU * spring.hertz * pace / substep_rate)
                .clamp(Fx::EPSILON, Fx::from_int(100));
            (measure(spring.rest), Softness::new(radians, spring.damping_ratio.max(Fx::ZERO)))
        });
        let uses_angle = joint.kind != JointKind::Distance
            && (joint.kind != JointKind::Revolute
                || joint.limits.is_some()
                || joint.spring.is_some());
        let rotations: [Rot2; 2] = [0, 1].map(|side| ends[side].first_rotation.to_rotation());
        let mut linkage = Self {
            load_row,
            load: JointLoad {
                spring: spring.map_or(Fx::ZERO, |_| load.spring),
                motor: motor.map_or(Fx::ZERO, |_| load.motor),
                lower: joint.limits.map_or(Fx::ZERO, |_| load.lower),
                upper: joint
                    .limits
                    .filter(|limits| limits.min < limits.max)
                    .map_or(Fx::ZERO, |_| load.upper),
                ..load
            },
            kind: joint.kind,
            substep_rate,
            limits: joint
                .limits
                .map(|Limits { min, max }| Limits { min: measure(min), max: measure(max) }),
            motor,
            spring,
            first_offset: offset.map(|part| in_metres(part, units)) + ends[1].centre
                - ends[0].centre,
            first_angle: if uses_angle {
                (rotations[0] * joint.reference).angle_to(rotations[1])
            } else {
                Fx::ZERO
            },
            gap: Vec2::ZERO,
            angle: Freedom {
                levers: [Fx::ONE; 2],
                mass: inverse(ends[0].turning + ends[1].turning),
                ..Freedom::default()
            },
            across: Freedom::default(),
            free: Freedom::default(),
            ends,
        };
        linkage.follow(&[], units);
        linkage
    }

    pub fn follow(&mut self, travels: &[Quad], units: &Units) {
        let (mut moved, mut turned, mut rotations) =
            ([Vec2::ZERO; 2], [Fx::ZERO; 2], [Rot2::IDENTITY; 2]);
        for (side, end) in self.ends.iter_mut().enumerate() {
            let [x, y, spin, _] = travels.get(end.slot as usize).copied().unwrap_or_default();
            let angle = end.build.as_ref().map_or(0, |build| build.angle(spin, units));
            moved[side] = Vec2::new(units.travel_fx(x), units.travel_fx(y))
                .map(|part| in_metres(part, units));
            turned[side] = Fx::from_raw(angle << 2);
            rotations[side] =
                if angle == 0 { end.first_rotation } else { end.first_rotation.turned(angle) }
                    .to_rotation();
            end.arm = rotations[side] * end.anchor;
        }
        let arms = [self.ends[0].arm, self.ends[1].arm];
        self.gap = self.first_offset + moved[1] - moved[0] + arms[1] - arms[0];
        self.angle.value = self.first_angle + turned[1] - turned[0];
        match self.kind {
            JointKind::Revolute | JointKind::Weld => self.free = self.angle,
            JointKind::Distance => {
                self.free = self.along(self.gap.try_normalize().unwrap_or(Vec2::Y), arms)
            }
            JointKind::Prismatic { axis } => {
                let (axis, arms) = (rotations[0] * axis, [arms[0] + self.gap, arms[1]]);
                (self.free, self.across) = (self.along(axis, arms), self.along(axis.perp(), arms));
            }
        }
    }

    fn along(&self, direction: Vec2, arms: [Vec2; 2]) -> Freedom {
        let (levers, [a, b]) = (arms.map(|arm| arm.cross(direction)), &self.ends);
        let mass = inverse(
            Fx::ONE + a.turning * levers[0] * levers[0] + b.turning * levers[1] * levers[1],
        );
        Freedom { direction, levers, mass, value: self.gap.dot(direction) }
    }

    fn speed(&self, motion: &Motion, freedom: &Freedom) -> Fx {
        let (a, b) = (self.ends[0].velocity(motion), self.ends[1].velocity(motion));
        (b.0 - a.0).dot(freedom.direction) + b.1 * freedom.levers[1] - a.1 * freedom.levers[0]
    }

    fn apply(&self, motion: &mut Motion, freedom: &Freedom, impulse: Fx) {
        if impulse != Fx::ZERO {
            self.ends[0].push(motion, freedom.direction * -impulse, freedom.levers[0] * -impulse);
            self.ends[1].push(motion, freedom.direction * impulse, freedom.levers[1] * impulse);
        }
    }

    fn apply_at_anchors(&self, motion: &mut Motion, impulse: Vec2) {
        self.ends[0].push(motion, -impulse, -self.ends[0].arm.cross(impulse));
        self.ends[1].push(motion, impulse, self.ends[1].arm.cross(impulse));
    }

    pub fn warm_start(&self, motion: &mut Motion) {
        let load = &self.load;
        self.apply(motion, &self.free, load.spring + load.motor + load.lower + load.upper);
        match self.kind {
            JointKind::Distance => {}
            JointKind::Revolute | JointKind::Weld => self.apply_at_anchors(motion, load.point),
            JointKind::Prismatic { .. } => self.apply(motion, &self.across, load.point.x),
        }
        if matches!(self.kind, JointKind::Weld | JointKind::Prismatic { .. }) {
            self.apply(motion, &self.angle, load.angle);
        }
    }

    /// Solves one freedom, with its total impulse kept within `bounds`, and returns that total.
    fn settle(
        &self,
        motion: &mut Motion,
        freedom: &Freedom,
        held: Fx,
        pull: Pull,
        bounds: [Fx; 2],
    ) -> Fx {
        let impulse = pull
            .impulse(held, self.speed(motion, freedom), freedom.mass)
            .clamp(bounds[0], bounds[1]);
        self.apply(motion, freedom, impulse - held);
        impulse
    }

    pub fn solve(&mut self, motion: &mut Motion, pull: bool) {
        let (rate, any) = (self.substep_rate, [Fx::MIN, Fx::MAX]);
        let hold =
            |error: Fx| if pull { Pull::soft(Softness::JOINT, error, rate) } else { Pull::RIGID };
        if let Some((rest, softness)) = self.spring {
            let spring = Pull::soft(softness, self.free.value - rest, rate);
            self.load.spring = self.settle(motion, &self.free, self.load.spring, spring, any);
        }
        if let Some((speed, most)) = self.motor {
            let drive = Pull { bias: -speed, ..Pull::RIGID };
            self.load.motor =
                self.settle(motion, &self.free, self.load.motor, drive, [-most, most]);
        }
        if let Some(Limits { min, max }) = self.limits {
            let (over, under) = (self.free.value - min, self.free.value - max);
            let stop = |error: Fx, inside: bool| {
                if inside { Pull { bias: error * rate, ..Pull::RIGID } } else { hold(error) }
            };
            if min < max {
                self.load.lower = self.settle(
                    motion,
                    &self.free,
                    self.load.lower,
                    stop(over, over > Fx::ZERO),
                    [Fx::ZERO, Fx::MAX],
                );
                self.load.upper = self.settle(
                    motion,
                    &self.free,
                    self.load.upper,
                    stop(under, under < Fx::ZERO),
                    [Fx::MIN, Fx::ZERO],
                );
            } else {
                self.load.lower = self.settle(motion, &self.free, self.load.lower, hold(over), any);
            }
        }
        if matches!(self.kind, JointKind::Weld | JointKind::Prismatic { .. }) {
            self.load.angle =
                self.settle(motion, &self.angle, self.load.angle, hold(self.angle.value), any);
        }
        match self.kind {
            JointKind::Distance => {}
            JointKind::Revolute | JointKind::Weld => {
                self.pin(motion, [hold(self.gap.x), hold(self.gap.y)])
            }
            JointKind::Prismatic { .. } => {
                self.load.point.x = self.settle(
                    motion,
                    &self.across,
                    self.load.point.x,
                    hold(self.across.value),
                    any,
                );
            }
        }
    }

    /// Holds the anchors together along both axes at once.
    fn pin(&mut self, motion: &mut Motion, pulls: [Pull; 2]) {
        let [a, b] = &self.ends;
        let at_anchor = |end: &End| {
            let (linear, angular) = end.velocity(motion);
            linear + end.arm.perp() * angular
        };
        let speed = at_anchor(b) - at_anchor(a) + Vec2::new(pulls[0].bias, pulls[1].bias);
        // The inverse of `1 + sum of turning * perp(arm) perp(arm)^T`, in a form that cancels
        // nothing.
        let (a_pull, b_pull) = (a.arm * a.turning, b.arm * b.turning);
        let determinant = Fx::ONE
            + a_pull.dot(a.arm)
            + b_pull.dot(b.arm)
            + a_pull.cross(b.arm) * a.arm.cross(b_pull);
        let excess = (speed + a_pull * a.arm.dot(speed) + b_pull * b.arm.dot(speed)) / determinant;
        let impulse = (self.load.point - excess) * pulls[0].mass_scale;
        self.apply_at_anchors(motion, impulse - self.load.point);
        self.load.point = impulse;
    }
}

fn inverse(value: Fx) -> Fx {
    if value > Fx::ZERO { value.recip() } else { Fx::ZERO }
}
