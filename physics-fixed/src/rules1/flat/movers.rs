//! The bodies in this step's formats.

use retick::Stage;
use retick::math::{Fx, Vec2};

use super::motion::Quad;
use super::roster::{Build, Roster};
use crate::broad::Aabb;
use crate::flat::Body;
use crate::flat::geometry::{Corner, Local, Outline};
use crate::format::{BOX_BITS, LENGTH_BITS, MARGIN, ONE, SPEED_BITS, UNIT_BITS, Units};
use crate::material::BodyKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Awake,
    Asleep,
    /// Frozen by a policy, or stopped by its clock.
    Held,
}

/// A body in this step. Its place in the list is its slot in the solver, and slot 0 stands for the
/// level.
#[derive(Clone, Copy)]
pub struct Mover {
    pub position: Vec2,
    /// Not read for a ball, which stays [`Local::X`].
    pub rotation: [i32; 2],
    /// The centre of mass, turned.
    pub centre: [i32; 2],
    /// Its row of [`Body`].
    pub row: u32,
    pub activity: Activity,
    /// Whether it is awake and dynamic.
    pub yields: bool,
    /// Whether the game has woken it, as it does after moving one by hand.
    pub is_woken: bool,
    pub is_fast: bool,
}

impl Mover {
    const LEVEL: Self = Self {
        position: Vec2::ZERO,
        rotation: [ONE, 0],
        centre: [0; 2],
        row: u32::MAX,
        activity: Activity::Held,
        yields: false,
        is_woken: false,
        is_fast: false,
    };

    fn turn(&mut self, body: &Body, build: &Build) -> Local {
        let rotation = Local::from_rotation(body.rotation);
        self.rotation = [rotation.x as i32, rotation.y as i32];
        if build.centre != [0; 2] {
            let centre = Local::new(build.centre[0], build.centre[1]).rotated(rotation);
            self.centre = [centre.x as i32, centre.y as i32];
        }
        rotation
    }

    pub fn rotation(&self) -> Local {
        Local::new(self.rotation[0], self.rotation[1])
    }

    pub fn centre(&self) -> Local {
        Local::new(self.centre[0], self.centre[1])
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
    pub list: Vec<Mover>,
    /// For each slot: the velocity and spin, and what gravity adds to them in a substep.
    pub velocities: Vec<Quad>,
    pub gravities: Vec<Quad>,
    /// Only the first `proxy_count` of each are of this step.
    proxies: Vec<Proxy>,
    boxes: Vec<Aabb<2>>,
    proxy_count: usize,
    corners: Vec<Corner>,
}

impl Movers {
    /// Decides which bodies are awake, and at what pace.
    pub fn classify(&mut self, stage: &Stage, roster: &Roster, sleep: bool) {
        let column = stage.column::<Body>();
        let count = column.rows().len();
        stage.frozen_rows::<Body>(&mut self.frozen);
        self.activities.clear();
        self.activities.extend(
            self.frozen.iter().map(|&frozen| if frozen { Activity::Held } else { Activity::Awake }),
        );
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
            if self.activity(row) == Activity::Awake
                && body.is_asleep()
                && roster.builds[row].can_sleep
            {
                self.activities.resize(count, Activity::Awake);
                self.activities[row] = Activity::Asleep;
            }
        }
    }

    pub fn activity(&self, row: usize) -> Activity {
        self.activities.get(row).copied().unwrap_or(Activity::Awake)
    }

    /// The pace of a body that does not run at 1.
    pub fn pace(&self, row: usize) -> Option<Fx> {
        self.paces.get(row).copied().filter(|&pace| pace != Fx::ONE)
    }

    /// Lists the bodies in the order of their rows, with a box for each collider.
    pub fn gather(&mut self, bodies: &[Body], roster: &Roster, units: &Units) {
        let slots = bodies.len() + 1;
        self.list.resize(slots, Mover::LEVEL);
        self.velocities.resize(slots, [0; 4]);
        self.gravities.resize(slots, [0; 4]);
        for ((row, mover), (velocity, gravity)) in (0..bodies.len() as u32)
            .zip(&mut self.list[1..])
            .zip(self.velocities[1..].iter_mut().zip(&mut self.gravities[1..]))
        {
            let (body, build) = (&bodies[row as usize], &roster.builds[row as usize]);
            let activity = self.activities.get(row as usize).copied().unwrap_or(Activity::Awake);
            let (awake, pace) = (activity == Activity::Awake, self.paces.get(row as usize));
            let (own, pull) =
                if awake { motion(body, build, pace, units) } else { ([0; 4], [0; 4]) };
            (*velocity, *gravity) = (own, pull);
            *mover = Mover {
                position: Vec2::new(units.confine(body.position.x), units.confine(body.position.y)),
                row,
                activity,
                yields: awake && build.mass != 0,
                is_woken: awake && body.still_ticks == 0,
                is_fast: is_faster(&own, build.fast_speed),
                ..Mover::LEVEL
            };
        }
        self.place(bodies, roster, units);
    }

    /// Turns each collider and gives it a box, which for a fast body covers its whole path.
    fn place(&mut self, bodies: &[Body], roster: &Roster, units: &Units) {
        self.corners.clear();
        self.proxies.resize(roster.pieces.len(), Proxy { slot: 0, piece: 0, first_corner: 0 });
        self.boxes.resize(roster.pieces.len(), Aabb::EMPTY);
        let (proxies, boxes, mut len) = (&mut self.proxies[..], &mut self.boxes[..], 0);
        for (mover, slot) in self.list[1..].iter_mut().zip(1..) {
            let (build, first) = (&roster.builds[mover.row as usize], len);
            if build.is_ball {
                let ([x, y], reach) =
                    (mover.position.to_array().map(|at| units.coarse(at)), build.coarse_reach);
                proxies[len] =
                    Proxy { slot, piece: build.pieces.start, first_corner: Proxy::UNTURNED };
                boxes[len] = Aabb { min: [x - reach, y - reach], max: [x + reach, y + reach] };
                len += 1;
            } else {
                let rotation = mover.turn(&bodies[mover.row as usize], build);
                for piece in build.pieces.clone() {
                    let outline = roster.pieces[piece as usize].outline.turn_into(
                        &roster.corners,
                        rotation,
                        &mut self.corners,
                    );
                    proxies[len] = Proxy { slot, piece, first_corner: outline.first };
                    boxes[len] =
                        outline.hull(&self.corners).aabb(mover.position, MARGIN / 2, units);
                    len += 1;
                }
            }
            if mover.is_fast {
                let travel = free_travel(
                    &self.velocities[slot as usize],
                    &self.gravities[slot as usize],
                    units,
                );
                boxes[first..len].iter_mut().for_each(|aabb| *aabb = swept(*aabb, travel));
            }
        }
        self.proxy_count = len;
    }

    pub fn boxes(&self) -> &[Aabb<2>] {
        &self.boxes[..self.proxy_count]
    }

    pub fn proxies(&self) -> &[Proxy] {
        &self.proxies[..self.proxy_count]
    }

    /// The outline of a proxy, and the pool that it lies in.
    pub fn outline<'a>(&'a self, proxy: &Proxy, roster: &'a Roster) -> (Outline, &'a [Corner]) {
        let outline = roster.pieces[proxy.piece as usize].outline;
        match proxy.first_corner {
            Proxy::UNTURNED => (outline, &roster.corners),
            first => (Outline { first, ..outline }, &self.corners),
        }
    }

    /// How far the body in `slot` would move in this tick if nothing touched it.
    pub fn free_travel(&self, slot: u32, units: &Units) -> Local {
        free_travel(&self.velocities[slot as usize], &self.gravities[slot as usize], units)
    }
}

pub fn is_faster(velocity: &Quad, speed: i32) -> bool {
    let velocity = Local::new(velocity[0], velocity[1]);
    velocity.dot(velocity) > i64::from(speed) * i64::from(speed)
}

fn free_travel(velocity: &Quad, gravity: &Quad, units: &Units) -> Local {
    let steps = units.substeps;
    let part = |axis: usize| {
        units.travel(velocity[axis] * steps + gravity[axis] * (steps * (steps + 1) / 2))
    };
    Local::new(part(0), part(1))
}

/// The box around all that `aabb` covers as it moves by `travel`.
pub fn swept(aabb: Aabb<2>, travel: Local) -> Aabb<2> {
    let coarse = |length: i64| (length.max(0) >> (LENGTH_BITS - BOX_BITS)) as i32 + 1;
    Aabb {
        min: [aabb.min[0] - coarse(-travel.x), aabb.min[1] - coarse(-travel.y)],
        max: [aabb.max[0] + coarse(travel.x), aabb.max[1] + coarse(travel.y)],
    }
}

/// The velocity of an awake body after damping, and its gravity.
fn motion(body: &Body, build: &Build, pace: Option<&Fx>, units: &Units) -> (Quad, Quad) {
    let velocity = [
        units.speed(body.velocity.x),
        units.speed(body.velocity.y),
        build.spin(body.angular_velocity),
        0,
    ];
    let plain = pace.is_none() && build.damping == [0; 2] && build.kind != BodyKind::Static;
    if plain && !is_faster(&velocity, units.top_speed) {
        return (velocity, [build.gravity[0], build.gravity[1], 0, 0]);
    }
    let ([x, y, spin], gravity) =
        adjusted_motion(body, build, pace.copied().unwrap_or(Fx::ONE), *units);
    ([x, y, spin, 0], [gravity[0], gravity[1], 0, 0])
}

/// With the speed limit, damping and the clock. A body on a slow clock is just a slower body.
fn adjusted_motion(body: &Body, build: &Build, pace: Fx, units: Units) -> ([i32; 3], [i32; 2]) {
    let (mut linear, mut angular) = (body.velocity, body.angular_velocity);
    let (mut gravity, mut damping) = (build.gravity, build.damping);
    if build.kind == BodyKind::Static {
        return ([0; 3], [0; 2]);
    }
    if pace != Fx::ONE {
        let times = |value: i32, factor: Fx, limit: i32| {
            (Fx::from_int(value) * factor).round_int().clamp(-limit, limit)
        };
        (linear, angular) = (linear * pace, angular * pace);
        gravity = gravity.map(|part| times(part, pace * pace, (64 << SPEED_BITS) / units.substeps));
        damping = damping.map(|loss| times(loss, pace, ONE));
    }
    let mut speeds = [units.speed(linear.x), units.speed(linear.y), 0, 0];
    if is_faster(&speeds, units.top_speed) {
        let capped = linear.normalize() * units.speed_fx(units.top_speed);
        speeds = [units.speed(capped.x), units.speed(capped.y), 0, 0];
    }
    // Rounded toward zero, so that a damped body comes to a full stop.
    let damp = |speed: i32, loss: i32| {
        (i64::from(speed) * i64::from(ONE - loss) / (1 << UNIT_BITS)) as i32
    };
    (
        [
            damp(speeds[0], damping[0]),
            damp(speeds[1], damping[0]),
            damp(build.spin(angular), damping[1]),
        ],
        gravity,
    )
}
