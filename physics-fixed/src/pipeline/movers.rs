//! The bodies in this step's formats: those awake, and those at rest that may be near them.

use retick::math::{Fx, Vec3};
use retick::{Stage, World};

use super::body_table::{BodySpec, BodyTable, most_agility, top_spin};
use super::dimension::{DOZING, Dimension, Kinetic, per_axis, per_spin};
use super::mover::{Activity, Mover, is_faster, loose_box, swept};
use super::state::Thrust;
use crate::broad::{Aabb, Pair, Sieve};
use crate::format::{
    BOX_BITS, LENGTH_BITS, ONE, SPEED_BITS, SPEED_CLAMP, UNIT_BITS, Units, round_shift,
};
use crate::material::{BodyKind, Layers};
use crate::solver::{Bodies, BodyMotion, NewBody};

/// A collider in this step.
#[derive(Clone, Copy, Default)]
pub(super) struct Proxy {
    pub row: u32,
    pub piece: u32,
}

/// What can rule out a pair of moving colliders whose boxes overlap.
#[derive(Clone, Copy, Default)]
struct ProxySweep<const D: usize> {
    /// Before it was swept.
    aabb: Aabb<D>,
    /// In bounding-box steps.
    travel: [i16; 3],
    is_grouped: bool,
    layers: Layers,
}

#[derive(Default)]
pub(super) struct Movers<const D: usize> {
    /// One for each row of the bodies. Empty if all are awake.
    pub activities: Vec<Activity>,
    /// One for each row. Empty if all are 1.
    paces: Vec<Fx>,
    frozen: Vec<bool>,
    /// One for each row, but only those that are awake or have a proxy are of this step.
    pub list: Vec<Mover>,
    /// The rows that are awake, unless all are.
    awake: Vec<u32>,
    /// The rows that take part, unless all do.
    present: Vec<u32>,
    sieve: Sieve<D>,
    /// Only the first `proxy_count` of each are of this step.
    proxies: Vec<Proxy>,
    boxes: Vec<Aabb<D>>,
    proxy_count: usize,
    any_swept: bool,
    /// One for each proxy, if any is swept.
    courses: Vec<ProxySweep<D>>,
}

impl<const D: usize> Movers<D> {
    /// Decides which bodies are awake, and at what pace.
    pub fn classify<S: Dimension>(&mut self, stage: &Stage, specs: &[BodySpec], sleep: bool) {
        let column = stage.column::<S::Body>();
        debug_assert_eq!(specs.len(), column.iter().len());
        stage.frozen_rows::<S::Body>(&mut self.frozen);
        self.activities.clear();
        self.activities.extend(
            self.frozen.iter().map(|&frozen| if frozen { Activity::Held } else { Activity::Awake }),
        );
        self.paces.clear();
        if stage.pace() != Fx::ONE {
            self.paces.resize(specs.len(), stage.pace());
        }
        for (row, pace) in
            stage.paced_entities().filter_map(|(entity, pace)| Some((column.row_of(entity)?, pace)))
        {
            if pace > Fx::ZERO {
                self.paces.resize(specs.len(), Fx::ONE);
                self.paces[row] = pace;
            } else {
                self.activities.resize(specs.len(), Activity::Awake);
                self.activities[row] = Activity::Held;
            }
        }
        for (row, body) in
            column.rows().iter().enumerate().take(if sleep { specs.len() } else { 0 })
        {
            if body.sleeps() && specs[row].can_sleep && self.activity(row) == Activity::Awake {
                self.activities.resize(specs.len(), Activity::Awake);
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

    pub fn is_paced(&self) -> bool {
        !self.paces.is_empty()
    }

    #[inline(always)]
    pub fn awake_count(&self) -> usize {
        if self.activities.is_empty() { self.list.len() } else { self.awake.len() }
    }

    /// The row of the body that comes `at` among those awake.
    #[inline(always)]
    pub fn awake_row(&self, at: usize) -> usize {
        if self.activities.is_empty() { at } else { self.awake[at] as usize }
    }

    /// As [`Mover::stirs`], before the bodies have been gathered.
    #[inline]
    pub fn stirs_in<S: Dimension>(
        &self,
        bodies: &[S::Body],
        body_table: &BodyTable<S>,
        row: usize,
    ) -> bool {
        let moves = || {
            body_table.rows.specs[row].kind == BodyKind::Kinematic
                && bodies[row].velocities() != [Vec3::ZERO; 2]
        };
        self.activity(row) == Activity::Awake && (body_table.rows.specs[row].mass != 0 || moves())
    }

    pub fn boxes(&self) -> &[Aabb<D>] {
        &self.boxes[..self.proxy_count]
    }

    #[inline(always)]
    pub fn proxies(&self) -> &[Proxy] {
        &self.proxies[..self.proxy_count]
    }

    /// Reads the bodies, and gives each collider a box, in the order of their rows.
    pub fn gather<S: Dimension>(
        &mut self,
        world: &World,
        body_table: &BodyTable<S>,
        units: &Units,
    ) {
        let (bodies, specs, units) =
            (world.column::<S::Body>().rows(), &body_table.rows.specs[..], &{ *units });
        self.list.resize(specs.len(), Mover::STILL);
        self.proxies.resize(body_table.rows.pieces.len(), Proxy::default());
        self.boxes.resize(body_table.rows.pieces.len(), Aabb::EMPTY);
        (self.proxy_count, self.any_swept) = (0, false);
        let thrusts = world.list::<Thrust<D>>();
        // The usual case takes one pass. Otherwise forces must be in, and then the sieve, before
        // any box is made.
        if self.activities.is_empty() && thrusts.is_empty() {
            for (row, (body, spec)) in bodies.iter().zip(specs).enumerate() {
                self.read::<S>(row, body, spec, units);
                self.place(row, spec, body_table, units);
            }
            return self.sweep(body_table);
        }
        self.awake.clear();
        for row in 0..specs.len() {
            if self.activity(row) == Activity::Awake {
                self.awake.push(row as u32);
                self.read::<S>(row, &bodies[row], &specs[row], units);
            }
        }
        for thrust in thrusts {
            if let Some(row) = world
                .column::<S::Body>()
                .row_of(thrust.body)
                .filter(|&row| self.activity(row) == Activity::Awake)
            {
                self.thrust::<S>(row, thrust.accelerations, &specs[row], units);
            }
        }
        self.sift(bodies, body_table, units);
        for at in 0..self.present.len() {
            let row = self.present[at] as usize;
            if self.activity(row) != Activity::Awake {
                self.list[row] =
                    Mover::at_rest::<S>(&bodies[row], &specs[row], self.activities[row], units);
            }
            self.place(row, &specs[row], body_table, units);
        }
        self.sweep(body_table);
    }

    #[inline(always)]
    fn read<S: Dimension>(&mut self, row: usize, body: &S::Body, spec: &BodySpec, units: &Units) {
        let (pace, mover, [linear, angular]) =
            (self.paces.get(row), &mut self.list[row], body.velocities());
        *mover = Mover::at_rest::<S>(body, spec, Activity::Awake, units);
        mover.yields = spec.mass != 0;
        mover.gain.linear = spec.gravity;
        mover.velocity = BodyMotion {
            linear: per_axis::<S, _>(|axis| units.speed(linear[axis])),
            spin: per_spin::<S, _>(|axis| spin_of(angular[axis], spec)),
        };
        // Most bodies need nothing more, so the rest is kept out of line.
        let plain = pace.is_none() && spec.is_plain && body.still_ticks() != DOZING;
        if !plain
            || is_faster(mover.velocity.linear, units.top_speed)
            || is_faster(mover.velocity.spin, spec.top_spin)
        {
            (mover.velocity, mover.gain.linear) =
                adjusted::<S>(body, spec, pace.copied().unwrap_or(Fx::ONE), units);
        }
        mover.plan_sweep::<S>(spec, units);
    }

    fn thrust<S: Dimension>(
        &mut self,
        row: usize,
        [linear, angular]: [Vec3; 2],
        spec: &BodySpec,
        units: &Units,
    ) {
        let (pace, mover) =
            (self.paces.get(row).map_or(Fx::ONE, |&pace| pace * pace), &mut self.list[row]);
        let (most, seconds) =
            ((64 << SPEED_BITS) / units.substeps, Fx::from_raw(units.substep_seconds));
        let add = |held: i32, gain: i32, locked: bool| {
            if locked || spec.mass == 0 { 0 } else { (held + gain).clamp(-most, most) }
        };
        let BodyMotion { linear: held, spin } = mover.gain;
        mover.gain = BodyMotion {
            linear: per_axis::<S, _>(|axis| {
                add(held[axis], units.acceleration(linear[axis] * pace), spec.locks[0][axis])
            }),
            spin: per_spin::<S, _>(|axis| {
                add(spin[axis], spin_of(angular[axis] * pace * seconds, spec), spec.locks[1][axis])
            }),
        };
        mover.plan_sweep::<S>(spec, units);
    }

    #[inline(always)]
    fn place<S: Dimension>(
        &mut self,
        row: usize,
        spec: &BodySpec,
        body_table: &BodyTable<S>,
        units: &Units,
    ) {
        let (mover, mut len) = (&self.list[row], self.proxy_count);
        self.any_swept |= mover.is_swept;
        if spec.is_ball {
            self.proxies[len] = Proxy { row: row as u32, piece: spec.pieces.start };
            self.boxes[len] = loose_box(mover.position, spec.coarse_reach, units);
            len += 1;
        } else {
            // A turned box can overhang the sphere around its body, which is all that the sieve
            // knows of.
            let (axes, most) =
                (S::axes(mover.turn), spec.coarse_reach + (mover.sway >> (LENGTH_BITS - BOX_BITS)));
            let loose = loose_box(mover.position, most, units);
            for piece in spec.pieces.clone() {
                self.proxies[len] = Proxy { row: row as u32, piece };
                self.boxes[len] = mover
                    .bounds(
                        &body_table.rows.pieces[piece as usize],
                        &body_table.rows.pool,
                        &axes,
                        units,
                    )
                    .within(&loose);
                len += 1;
            }
        }
        self.proxy_count = len;
    }

    /// Stretches the boxes of the bodies that are about to go far.
    #[inline]
    fn sweep<S: Dimension>(&mut self, body_table: &BodyTable<S>) {
        self.courses.clear();
        if !self.any_swept {
            return;
        }
        self.courses.extend(self.proxies[..self.proxy_count].iter().zip(&mut self.boxes).map(
            |(proxy, stretched)| {
                let (mover, piece, aabb) = (
                    &self.list[proxy.row as usize],
                    &body_table.rows.pieces[proxy.piece as usize],
                    *stretched,
                );
                if mover.is_swept {
                    *stretched = swept(aabb, mover.travel);
                }
                let travel = per_axis::<S, _>(|axis| {
                    (mover.travel[axis] / (1 << (LENGTH_BITS - BOX_BITS))) as i16
                });
                ProxySweep { aabb, travel, is_grouped: piece.group.is_some(), layers: piece.layers }
            },
        ));
    }

    /// Drops the pairs whose boxes overlap only because both are stretched the same way, as in a
    /// falling crowd.
    pub fn thin_out(&self, pairs: &mut Vec<Pair>) {
        if self.courses.is_empty() {
            return;
        }
        let mut len = 0;
        for at in 0..pairs.len() {
            let pair = pairs[at];
            // A pair with the level has no second course, and always stays.
            let stays = self.courses.get(pair.b as usize).is_none_or(|b| {
                let a = &self.courses[pair.a as usize];
                (0..D).fold(
                    a.layers.meets(b.layers) | (a.is_grouped & b.is_grouped),
                    |near, axis| {
                        let travel = i32::from(a.travel[axis]) - i32::from(b.travel[axis]);
                        near & (a.aabb.min[axis] + travel.min(0) <= b.aabb.max[axis])
                            & (b.aabb.min[axis] <= a.aabb.max[axis] + travel.max(0))
                    },
                )
            });
            // Written whether it stays or not, since a branch here could not be predicted.
            pairs[len] = pair;
            len += usize::from(stays);
        }
        pairs.truncate(len);
    }

    /// Lists as present the bodies that are awake, and those that the sieve cannot rule out.
    fn sift<S: Dimension>(&mut self, bodies: &[S::Body], body_table: &BodyTable<S>, units: &Units) {
        self.present.clear();
        if self.awake.is_empty() {
            return;
        }
        // The sieve costs about as much for a body that is awake as it saves on one at rest.
        if 2 * self.awake.len() > bodies.len() {
            return self.present.extend(0..bodies.len() as u32);
        }
        let reaches = self.awake.iter().map(|&row| {
            let (mover, spec) = (&self.list[row as usize], &body_table.rows.specs[row as usize]);
            let reach = spec.coarse_reach + (mover.sway >> (LENGTH_BITS - BOX_BITS)) + 1;
            swept(loose_box(mover.position, reach, units), mover.travel)
        });
        self.sieve.rebuild(reaches, body_table.usual_reach + 2);
        self.present.resize(bodies.len(), 0);
        let mut len = 0;
        for ((body, activity), row) in bodies.iter().zip(&self.activities).zip(0..) {
            let position = body.position();
            self.present[len] = row;
            len += usize::from(
                (*activity == Activity::Awake)
                    | self.sieve.passes(std::array::from_fn(|axis| units.coarse(position[axis]))),
            );
        }
        self.present.truncate(len);
        // The sieve knows only the usual reach, so larger bodies always take part. Rows must stay
        // in order.
        if !body_table.outsized.is_empty() {
            self.present.extend_from_slice(&body_table.outsized);
            self.present.sort_unstable();
            self.present.dedup();
        }
    }

    /// The body's slot, which it is given at its first constraint. One at rest shares slot 0.
    #[inline(always)]
    pub fn slot<S: Dimension>(
        &mut self,
        row: usize,
        body_table: &BodyTable<S>,
        bodies: &mut Bodies<D>,
        units: &Units,
    ) -> u32 {
        let mover = &mut self.list[row];
        if mover.slot == 0 && mover.stirs() {
            mover.slot = enter(mover, row, body_table, bodies, units);
        }
        mover.slot
    }
}

#[inline(never)]
fn enter<S: Dimension, const D: usize>(
    mover: &Mover,
    row: usize,
    body_table: &BodyTable<S>,
    bodies: &mut Bodies<D>,
    units: &Units,
) -> u32 {
    let (spec, rim_bits) = (&body_table.rows.specs[row], u32::from(mover.rim_bits));
    let mut own = spec.agility;
    // A joint has widened the rim, and agility goes with the rim's square.
    if rim_bits != spec.rim_bits {
        let (wider, most) =
            (2 * (rim_bits - spec.rim_bits).min(15), most_agility(rim_bits, 3 << (rim_bits - 1)));
        own = own.map(|part| (i64::from(part) << wider).min(most.into()) as i32);
    }
    let mut agility = if spec.is_lopsided {
        S::agility(mover.turn, body_table.axes_of(row), own)
    } else {
        [own, [0; 3]]
    };
    let top_spin =
        if mover.is_jointed { top_spin(S::TOP_TURNS[1], rim_bits, units) } else { spec.top_spin };
    let mut limits =
        BodyMotion { linear: [SPEED_CLAMP.min(2 * units.top_speed); 3], spin: [top_spin; 3] };
    for axis in (0..3).filter(|_| !spec.is_plain) {
        if spec.locks[0][axis] {
            limits.linear[axis] = 0;
        }
        if spec.locks[1][axis] {
            (limits.spin[axis], agility[0][axis]) = (0, 0);
            // The products are xy, xz and yz, so only the one at `2 - axis` lacks this axis.
            (0..3)
                .filter(|&product| product != 2 - axis)
                .for_each(|product| agility[1][product] = 0);
        }
    }
    bodies.add(&NewBody {
        velocity: mover.velocity,
        gain: mover.gain,
        limits,
        agility,
        rim_bits,
        is_ball: spec.is_ball,
    })
}

/// An angular velocity as a rim speed. Past twice the body's limit it is clamped.
#[inline(always)]
fn spin_of(angular_velocity: Fx, spec: &BodySpec) -> i32 {
    // Q32 radians a second times a Q20 rim give a Q18 speed: 32 + 20 - 18 = 34.
    let shift = 34 - spec.rim_bits;
    let limit = i64::from(2 * spec.top_spin) << shift;
    round_shift(angular_velocity.raw().max(-limit).min(limit), shift) as i32
}

/// The velocity and the gravity of a body with damping, locks or a clock, or past a speed limit.
/// A body on a slow clock is just a slower body.
#[inline(never)]
fn adjusted<S: Dimension>(
    body: &S::Body,
    spec: &BodySpec,
    pace: Fx,
    units: &Units,
) -> (BodyMotion, [i32; 3]) {
    if spec.kind == BodyKind::Static {
        return Default::default();
    }
    let ([mut linear, mut angular], mut gravity, mut damping) =
        (body.velocities(), spec.gravity, spec.damping);
    if pace != Fx::ONE {
        let times = |value: i32, factor: Fx, limit: i32| {
            (Fx::from_int(value) * factor).round_int().clamp(-limit, limit)
        };
        (linear, angular) = (linear * pace, angular * pace);
        // An acceleration has time in it twice.
        gravity = gravity.map(|part| times(part, pace * pace, (64 << SPEED_BITS) / units.substeps));
        damping = damping.map(|loss| times(loss, pace, ONE));
    }
    let speeds = |linear: Vec3| {
        per_axis::<S, _>(|axis| if spec.locks[0][axis] { 0 } else { units.speed(linear[axis]) })
    };
    let spins = |angular: Vec3| {
        per_spin::<S, _>(|axis| if spec.locks[1][axis] { 0 } else { spin_of(angular[axis], spec) })
    };
    let mut velocity = BodyMotion { linear: speeds(linear), spin: spins(angular) };
    if is_faster(velocity.linear, units.top_speed) {
        velocity.linear = speeds(linear.normalize() * units.speed_fx(units.top_speed));
    }
    if is_faster(velocity.spin, spec.top_spin) {
        velocity.spin = spins(
            angular.normalize() * Fx::from_raw(i64::from(spec.top_spin) << (34 - spec.rim_bits)),
        );
    }
    // Rounded toward zero, so that a damped body comes to a full stop.
    let damp = |speed: i32, loss: i32| {
        (i64::from(speed) * i64::from(ONE - loss) / (1 << UNIT_BITS)) as i32
    };
    let velocity = BodyMotion {
        linear: per_axis::<S, _>(|axis| damp(velocity.linear[axis], damping[0])),
        spin: per_spin::<S, _>(|axis| damp(velocity.spin[axis], damping[1])),
    };
    (velocity, if body.still_ticks() == DOZING { [0; 3] } else { gravity })
}
