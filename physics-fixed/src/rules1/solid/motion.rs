//! Reading each body's motion into the formats of a step, and writing where that took it.

use retick::Stage;
use retick::math::{Fx, Quat, Vec3};

use super::state::{Derived, Mode, Motion, Step};
use super::traits::Traits;
use crate::format::{MARGIN, SLEEP_SPEED, Units};
use crate::solid::Body;
use crate::solid::geometry::{Convex, Gap, V3, cast, div};
use crate::solid::level::Level;
use crate::solid::local::Turn;

impl Motion {
    /// The sum of its velocities over the substeps, if it meets nothing.
    fn free_sum(&self, substeps: i32) -> [i32; 3] {
        let sum = |axis: usize| {
            self.velocity[axis] * substeps + self.gravity[axis] * (substeps * (substeps + 1) / 2)
        };
        [sum(0), sum(1), sum(2)]
    }
}

/// `speeds`, no faster than `limit`.
fn limited(speeds: V3, limit: i32) -> [i32; 3] {
    if speeds.taxicab() > i64::from(limit) {
        let length = speeds.length();
        if length > i64::from(limit) {
            return speeds.times(div(limit.into(), length)).words();
        }
    }
    speeds.words()
}

impl Step {
    pub(super) fn assign_modes(&mut self, stage: &Stage, derived: &Derived) {
        let bodies = stage.column::<Body>();
        stage.frozen_rows::<Body>(&mut self.frozen);
        self.paces.clear();
        if stage.pace() != Fx::ONE || stage.paced_entities().next().is_some() {
            self.paces.resize(bodies.rows().len(), stage.pace());
            for (entity, pace) in stage.paced_entities() {
                if let Some(row) = bodies.row_of(entity) {
                    self.paces[row] = pace;
                }
            }
        }
        self.sleepers = 0;
        self.motions.clear();
        self.motions.extend(bodies.rows().iter().zip(&derived.roster.traits).enumerate().map(
            |(row, (body, traits))| {
                let mode = if !traits.complete {
                    Mode::Absent
                } else if traits.fixed
                    || self.frozen.get(row) == Some(&true)
                    || self.paces.get(row).is_some_and(|&pace| pace <= Fx::ZERO)
                {
                    Mode::Held
                } else if body.is_asleep() && self.settings.sleep && traits.can_sleep {
                    self.sleepers += 1;
                    Mode::Asleep
                } else {
                    Mode::Running
                };
                Motion { mode, ..Motion::default() }
            },
        ));
        self.gravity = self.settings.gravity.to_array().map(|part| self.units.acceleration(part));
    }

    fn pace(&self, row: usize) -> Fx {
        self.paces.get(row).copied().unwrap_or(Fx::ONE)
    }

    /// The velocity, the spin and the gravity of a body with damping, a gravity scale or a clock.
    fn adjusted(&self, body: &Body, traits: &Traits, pace: Fx) -> (Vec3, Vec3, [i32; 3]) {
        let seconds = pace / self.units.tick_rate;
        let [linear, angular] = traits.damping.map(|rate| pace / (Fx::ONE + rate * seconds));
        let gravity = self.settings.gravity * (traits.gravity_scale * pace * pace);
        (
            body.velocity * linear,
            body.angular_velocity * angular,
            gravity.to_array().map(|part| self.units.acceleration(part)),
        )
    }

    /// Puts a running body in the broad phase.
    pub(super) fn enlist(&mut self, row: usize, body: &Body, derived: &mut Derived) {
        let (traits, units, pace) = (&derived.roster.traits[row], &self.units, self.pace(row));
        let (velocity, spin, gravity) = if traits.tuned || pace != Fx::ONE {
            self.adjusted(body, traits, pace)
        } else {
            (body.velocity, body.angular_velocity, self.gravity)
        };
        let motion = &mut self.motions[row];
        motion.velocity = limited(units.speeds(within_range(velocity, units)), units.top_speed);
        motion.gravity = if traits.is_dynamic() { gravity } else { [0; 3] };
        let [x, y, z] = motion.free_sum(units.substeps);
        motion.travel = [units.travel(x), units.travel(y), units.travel(z)];
        if spin != Vec3::ZERO {
            motion.rim_speed =
                limited(units.speeds(within_range(spin * traits.radius, units)), units.top_speed);
            if !traits.is_ball {
                let swept = units
                    .travel(V3::from(motion.rim_speed).taxicab() as i32)
                    .saturating_mul(units.substeps);
                motion.sway = swept.min(traits.outer - traits.inner);
            }
        }
        let shape = &mut derived.roster.shapes[row];
        shape.orient(body.rotation);
        let room = i64::from(MARGIN / 2 + motion.sway);
        self.boxes.push(units.bounds(
            body.position,
            shape.extents().map(|part| part + room),
            motion.travel.into(),
        ));
        self.rows.push(row as u32);
    }

    /// Puts a sleeping or held body in the broad phase.
    pub(super) fn enlist_still(&mut self, row: usize, body: &Body, derived: &mut Derived) {
        let shape = &mut derived.roster.shapes[row];
        shape.orient(body.rotation);
        let extents = shape.extents().map(|part| part + i64::from(MARGIN / 2));
        self.boxes.push(self.units.bounds(body.position, extents, V3::ZERO));
        self.rows.push(row as u32);
    }

    pub(super) fn move_bodies(&mut self, stage: &mut Stage, derived: &Derived) {
        for row in (0..self.motions.len()).filter(|&row| self.motions[row].mode == Mode::Running) {
            self.advance(row, stage.column_mut().row_mut(row), derived);
        }
    }

    fn advance(&self, row: usize, body: &mut Body, derived: &Derived) {
        let (motion, traits, units) =
            (&self.motions[row], &derived.roster.traits[row], &self.units);
        let (slot, solver) = (motion.slot as usize, &self.solver);
        let (velocity, mut sum, rim_speed, rim_sum);
        if slot == 0 {
            velocity = std::array::from_fn(|axis| {
                motion.velocity[axis] + motion.gravity[axis] * units.substeps
            });
            (sum, rim_speed) = (motion.free_sum(units.substeps), motion.rim_speed);
            rim_sum = rim_speed.map(|part| part * units.substeps);
        } else {
            [[velocity, rim_speed], [sum, rim_sum]] = [solver.velocities[slot], solver.moved[slot]]
                .map(|motion| motion.map(|vector| vector.map(|word| word.0)));
            if traits.is_dynamic() {
                sum = stop_at_level(sum, body.position, traits, &derived.level, units);
            }
        }
        body.position =
            units.inside(body.position + Vec3::from(sum.map(|part| units.travel_fx(part))));
        body.velocity = units.speeds_fx(velocity);
        if rim_sum != [0; 3] || rim_speed != [0; 3] {
            let radians =
                units.speeds_fx(rim_sum) * traits.per_radius * Fx::from_raw(units.substep_seconds);
            let spin = units.speeds_fx(rim_speed) * traits.per_radius;
            // Beside a contact, the wobble of a slow spin is too small to be worth its cost.
            if traits.is_isotropic() || (slot != 0 && spin.abs().max_element() < Fx::ONE) {
                (body.rotation, body.angular_velocity) =
                    (Turn::new(body.rotation).then(radians), spin);
            } else {
                turn_with_wobble(body, spin, radians, traits, units);
            }
        } else {
            body.angular_velocity = Vec3::ZERO;
        }
        let pace = self.pace(row);
        if pace != Fx::ONE {
            (body.velocity, body.angular_velocity) =
                (body.velocity / pace, body.angular_velocity / pace);
        }
        let is_still =
            |speeds: [i32; 3]| V3::from(speeds).square() < i128::from(SLEEP_SPEED).pow(2);
        let rests = self.settings.sleep
            && traits.can_sleep
            && pace == Fx::ONE
            && is_still(velocity)
            && is_still(rim_speed);
        body.still_ticks =
            if rests { body.still_ticks.wrapping_add(1).min(Body::ASLEEP - 1) } else { 0 };
    }
}

/// Shortens a velocity whose parts would each be clamped, so that it keeps its direction.
fn within_range(velocity: Vec3, units: &Units) -> Vec3 {
    let limit = units.speed_fx(units.top_speed);
    if velocity.abs().max_element() > limit { velocity.clamp_length(limit) } else { velocity }
}

/// Turns a body by `radians` and leaves it with `spin`, each corrected for the wobble of a lopsided
/// body.
fn turn_with_wobble(body: &mut Body, spin: Vec3, radians: Vec3, traits: &Traits, units: &Units) {
    let wobble = half_wobble(body.rotation, spin, traits, units);
    let before = body.rotation * wobble;
    body.rotation = Turn::new(body.rotation).then(radians + before / units.tick_rate);
    body.angular_velocity = spin + before + body.rotation * wobble;
}

/// Half of what a tick of Euler's equations adds to a spin, in the body's own frame. They are taken
/// as a symmetric series of shears, which neither gains nor loses energy over time.
fn half_wobble(rotation: Quat, spin: Vec3, traits: &Traits, units: &Units) -> Vec3 {
    // Past a radian a tick the series is unstable, and a spin keeps its axis.
    if !spin.is_within(Vec3::ZERO, Fx::from_int(units.tick_rate)) {
        return Vec3::ZERO;
    }
    let start = rotation.normalize().inverse() * spin;
    let mut own = start;
    for (axis, parts) in [(0, 2), (1, 2), (2, 1), (1, 2), (0, 2)] {
        let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
        let coupling = traits.inertia_ratio(next, axis) - traits.inertia_ratio(last, axis);
        let gain = coupling * own[next] * own[last] / (parts * units.tick_rate);
        own[axis] += gain;
    }
    (own - start) / 2
}

/// Contacts are found along a body's free path, but the solver may fling it along another. This
/// keeps its centre from crossing the level then.
fn stop_at_level(
    sum: [i32; 3],
    position: Vec3,
    traits: &Traits,
    level: &Level,
    units: &Units,
) -> [i32; 3] {
    let travel = V3::from(sum.map(|part| units.travel(part)));
    let core = Convex::ball((traits.inner / 2).into());
    let Some((direction, length)) =
        (travel.taxicab() > core.radius).then(|| travel.split()).flatten()
    else {
        return sum;
    };
    let mut free = length;
    level.tree.overlapping(&units.bounds(position, core.extents(), travel), |leaf| {
        let piece = &level.pieces[leaf as usize];
        if !piece.sensor && piece.layers.meets(traits.layers) {
            let offset = units.lengths(piece.position - position);
            let start = Gap::between(&core, &piece.convex, offset);
            let hit = cast(&core, &piece.convex, offset, start, direction, length);
            free = hit
                .filter(|hit| hit.1.normal.dot(direction) > 0)
                .map_or(free, |hit| free.min(hit.0));
        }
    });
    if free < length { V3::from(sum).times(div(free, length)).words() } else { sum }
}
