//! The bodies that take part in this step: those awake, and those at rest that may be near them.

use retick::Stage;
use retick::math::{Fx, Vec2};

use super::roster::{Build, Roster};
use crate::BodyKind;
use crate::broad::{Aabb, Sieve};
use crate::d2::Body;
use crate::d2::geometry::{Corner, Local, Outline};
use crate::format::{BOX_BITS, LENGTH_BITS, MARGIN, ONE, UNIT_BITS, Units};
use crate::lanes::Quad;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Awake,
    Asleep,
    /// Frozen by a policy, or stopped by its clock.
    Held,
}

/// A body in this step. Its place in the list is its slot in the solver, and slot 0 stands for the level.
#[derive(Clone, Copy)]
pub struct Mover {
    pub position: Vec2,
    /// Not read for a ball, which stays [`Local::X`].
    pub rotation: [i32; 2],
    /// The centre of mass, turned.
    pub center: [i32; 2],
    /// Its row of [`Body`].
    pub row: u32,
    pub activity: Activity,
    /// Whether it is awake and dynamic.
    pub yields: bool,
    pub is_fast: bool,
}

impl Mover {
    const LEVEL: Self = Self {
        position: Vec2::ZERO,
        rotation: [ONE, 0],
        center: [0; 2],
        row: u32::MAX,
        activity: Activity::Held,
        yields: false,
        is_fast: false,
    };

    #[inline(always)]
    pub fn rotation(&self) -> Local {
        Local::new(self.rotation[0], self.rotation[1])
    }

    #[inline(always)]
    pub fn center(&self) -> Local {
        Local::new(self.center[0], self.center[1])
    }
}

/// A collider in this step.
#[derive(Clone, Copy)]
pub struct Proxy {
    pub slot: u32,
    pub piece: u32,
    /// Where its turned corners begin, or [`Proxy::UNTURNED`].
    first_corner: u32,
}

impl Proxy {
    const UNTURNED: u32 = u32::MAX;
}

#[derive(Default)]
pub struct Movers {
    /// For each row of [`Body`]. Empty if all are awake.
    pub activities: Vec<Activity>,
    /// For each row of [`Body`]. Empty if all are 1.
    paces: Vec<Fx>,
    frozen: Vec<bool>,
    present: Vec<bool>,
    sieve: Sieve<2>,
    pub list: Vec<Mover>,
    /// For each slot: the velocity and spin, and what gravity adds to them in a substep.
    pub velocities: Vec<Quad>,
    pub gravities: Vec<Quad>,
    pub proxies: Vec<Proxy>,
    pub boxes: Vec<Aabb<2>>,
    corners: Vec<Corner>,
}

impl Movers {
    /// Decides which bodies are awake, and at what pace.
    pub fn classify(&mut self, stage: &Stage, sleep: bool) {
        let column = stage.column::<Body>();
        let count = column.rows().len();
        stage.frozen_rows::<Body>(&mut self.frozen);
        self.activities.clear();
        self.activities
            .extend(self.frozen.iter().map(|&frozen| if frozen { Activity::Held } else { Activity::Awake }));
        self.paces.clear();
        if stage.pace() != Fx::ONE {
            self.paces.resize(count, stage.pace());
        }
        for (row, pace) in
            stage.paced_entities().filter_map(|(entity, pace)| Some((column.row_of(entity)?, pace)))
        {
            if pace > Fx::ZERO {
                self.paces.resize(count, Fx::ONE);
                self.paces[row] = pace;
            } else {
                self.activities.resize(count, Activity::Awake);
                self.activities[row] = Activity::Held;
            }
        }
        for (row, body) in column.rows().iter().enumerate().take(if sleep { count } else { 0 }) {
            if self.activity(row) == Activity::Awake && body.is_asleep() {
                self.activities.resize(count, Activity::Awake);
                self.activities[row] = Activity::Asleep;
            }
        }
    }

    #[inline(always)]
    pub fn activity(&self, row: usize) -> Activity {
        self.activities.get(row).copied().unwrap_or(Activity::Awake)
    }

    /// The pace of a body that does not run at 1.
    #[inline(always)]
    pub fn pace(&self, row: usize) -> Option<Fx> {
        self.paces.get(row).copied().filter(|&pace| pace != Fx::ONE)
    }

    /// The slot of the body in `row`, if it is in this step.
    pub fn slot_of(&self, row: usize) -> Option<u32> {
        if self.activities.is_empty() {
            return Some(row as u32 + 1);
        }
        self.list[1..]
            .binary_search_by_key(&(row as u32), |mover| mover.row)
            .ok()
            .map(|index| index as u32 + 1)
    }

    /// Lists the bodies in the order of their rows, with a box for each collider.
    pub fn gather(&mut self, bodies: &[Body], roster: &Roster, units: &Units) {
        if !self.activities.is_empty() {
            self.sift(bodies, roster, units);
        }
        self.list.clear();
        self.velocities.clear();
        self.gravities.clear();
        self.proxies.clear();
        self.boxes.clear();
        self.corners.clear();
        self.push(Mover::LEVEL, [0; 4], [0; 4]);
        for (row, (body, build)) in bodies.iter().zip(&roster.builds).enumerate() {
            if self.activities.is_empty() || self.present[row] {
                self.add(row, body, build, roster, units);
            }
        }
    }

    /// Marks as present the bodies that are awake, and those that the sieve cannot rule out.
    fn sift(&mut self, bodies: &[Body], roster: &Roster, units: &Units) {
        let coarse = |body: &Body| [units.coarse(body.position.x), units.coarse(body.position.y)];
        self.boxes.clear();
        for row in (0..bodies.len()).filter(|&row| self.activities[row] == Activity::Awake) {
            let (build, at) = (&roster.builds[row], coarse(&bodies[row]));
            let (velocity, gravity) = self.motion(row, &bodies[row], build, units);
            let aabb = swept(Aabb { min: at, max: at }, free_travel(&velocity, &gravity, units));
            self.boxes.push(aabb.grown(build.coarse_reach + 2));
        }
        self.sieve.rebuild(&self.boxes, roster.usual_reach + 2);
        self.present.clear();
        let present = |(body, activity): (&Body, &Activity)| {
            (*activity == Activity::Awake) | self.sieve.passes(coarse(body))
        };
        self.present.extend(bodies.iter().zip(&self.activities).map(present));
        roster.outsized.iter().for_each(|&row| self.present[row as usize] = true);
    }

    #[inline(always)]
    fn push(&mut self, mover: Mover, velocity: Quad, gravity: Quad) {
        self.list.push(mover);
        self.velocities.push(velocity);
        self.gravities.push(gravity);
    }

    #[inline(always)]
    fn add(&mut self, row: usize, body: &Body, build: &Build, roster: &Roster, units: &Units) {
        let activity = self.activity(row);
        let awake = activity == Activity::Awake;
        let (velocity, gravity) = if awake { self.motion(row, body, build, units) } else { ([0; 4], [0; 4]) };
        let is_fast = is_faster(&velocity, build.fast_speed);
        let position = Vec2::new(units.confine(body.position.x), units.confine(body.position.y));
        let mut mover = Mover {
            position,
            row: row as u32,
            activity,
            yields: awake && build.mass != 0,
            is_fast,
            ..Mover::LEVEL
        };
        let (slot, first_box) = (self.list.len() as u32, self.boxes.len());
        if build.is_ball {
            let ([x, y], reach) = ([units.coarse(position.x), units.coarse(position.y)], build.coarse_reach);
            self.proxies.push(Proxy { slot, piece: build.pieces.start, first_corner: Proxy::UNTURNED });
            self.boxes.push(Aabb { min: [x - reach, y - reach], max: [x + reach, y + reach] });
        } else {
            let rotation = Local::from_rotation(body.rotation);
            let center = Local::new(build.center[0], build.center[1]).rotated(rotation);
            (mover.rotation, mover.center) =
                ([rotation.x as i32, rotation.y as i32], [center.x as i32, center.y as i32]);
            for piece in build.pieces.clone() {
                let outline = roster.pieces[piece as usize].outline.turn_into(
                    &roster.corners,
                    rotation,
                    &mut self.corners,
                );
                self.proxies.push(Proxy { slot, piece, first_corner: outline.first });
                self.boxes.push(outline.hull(&self.corners).aabb(position, MARGIN / 2, units));
            }
        }
        if is_fast {
            let travel = free_travel(&velocity, &gravity, units);
            self.boxes[first_box..].iter_mut().for_each(|aabb| *aabb = swept(*aabb, travel));
        }
        self.push(mover, velocity, gravity);
    }

    /// The velocity of an awake body after damping, and its gravity. A body on a slow clock is just a slower body.
    #[inline(always)]
    fn motion(&self, row: usize, body: &Body, build: &Build, units: &Units) -> (Quad, Quad) {
        let (mut linear, mut angular, mut gravity, mut damping) =
            (body.velocity, body.angular_velocity, build.gravity, build.damping);
        if build.kind == BodyKind::Static {
            return ([0; 4], [0; 4]);
        }
        if let Some(pace) = self.pace(row) {
            let times = |value: i32, factor: Fx, limit: i32| {
                (Fx::from_int(value) * factor).round_int().clamp(-limit, limit)
            };
            (linear, angular) = (linear * pace, angular * pace);
            gravity = gravity.map(|part| times(part, pace * pace, (64 << 18) / units.substeps));
            damping = damping.map(|loss| times(loss, pace, ONE));
        }
        let mut velocity = [units.speed(linear.x), units.speed(linear.y), build.spin(angular), 0];
        if is_faster(&velocity, units.top_speed) {
            let capped = linear.normalize() * units.speed_fx(units.top_speed);
            (velocity[0], velocity[1]) = (units.speed(capped.x), units.speed(capped.y));
        }
        if damping != [0; 2] {
            // Rounded toward zero, so that a damped body comes to a full stop.
            let damp =
                |speed: i32, loss: i32| (i64::from(speed) * i64::from(ONE - loss) / (1 << UNIT_BITS)) as i32;
            velocity = [
                damp(velocity[0], damping[0]),
                damp(velocity[1], damping[0]),
                damp(velocity[2], damping[1]),
                0,
            ];
        }
        (velocity, [gravity[0], gravity[1], 0, 0])
    }

    /// The outline of a proxy, and the pool that it lies in.
    #[inline(always)]
    pub fn outline<'a>(&'a self, proxy: &Proxy, roster: &'a Roster) -> (Outline, &'a [Corner]) {
        let outline = roster.pieces[proxy.piece as usize].outline;
        match proxy.first_corner {
            Proxy::UNTURNED => (outline, &roster.corners),
            first => (Outline { first, ..outline }, &self.corners),
        }
    }

    /// How far the body in `slot` would move in this tick if nothing touched it.
    #[inline]
    pub fn free_travel(&self, slot: u32, units: &Units) -> Local {
        free_travel(&self.velocities[slot as usize], &self.gravities[slot as usize], units)
    }
}

#[inline(always)]
pub fn is_faster(velocity: &Quad, speed: i32) -> bool {
    let velocity = Local::new(velocity[0], velocity[1]);
    velocity.dot(velocity) > i64::from(speed) * i64::from(speed)
}

#[inline]
fn free_travel(velocity: &Quad, gravity: &Quad, units: &Units) -> Local {
    let steps = units.substeps;
    let part = |axis: usize| units.travel(velocity[axis] * steps + gravity[axis] * (steps * (steps + 1) / 2));
    Local::new(part(0), part(1))
}

/// The box around all that `aabb` covers as it moves by `travel`.
#[inline]
pub fn swept(aabb: Aabb<2>, travel: Local) -> Aabb<2> {
    let coarse = |length: i64| (length.max(0) >> (LENGTH_BITS - BOX_BITS)) as i32 + 1;
    Aabb {
        min: [aabb.min[0] - coarse(-travel.x), aabb.min[1] - coarse(-travel.y)],
        max: [aabb.max[0] + coarse(travel.x), aabb.max[1] + coarse(travel.y)],
    }
}
