//! Moves each awake body by what the solver found, and stops a fast one short of the level.

use retick::math::{Fx, Vec2};

use super::level::{Fixture, Level};
use super::motion::{Motion, Quad};
use super::movers::{Activity, Mover, Movers, is_faster, swept};
use super::roster::{Build, Roster};
use crate::flat::Body;
use crate::flat::geometry::Local;
use crate::format::{ONE, SLEEP_SPEED, UNIT_BITS, Units, scale};

pub struct Advance<'a> {
    pub units: &'a Units,
    pub roster: &'a Roster,
    pub level: &'a Level,
    pub movers: &'a Movers,
    pub motion: &'a Motion,
    pub sleep: bool,
}

impl Advance<'_> {
    /// Returns whether any body has been still for long enough to sleep.
    pub fn all(&self, column: &mut retick::Column<Body>) -> bool {
        let mut longest_still = 0;
        for (slot, mover) in self
            .movers
            .list
            .iter()
            .enumerate()
            .filter(|(_, mover)| mover.activity == Activity::Awake)
        {
            longest_still = longest_still.max(self.one(slot, column.row_mut(mover.row as usize)));
        }
        longest_still >= u32::from(self.units.ticks_to_sleep())
    }

    fn one(&self, slot: usize, body: &mut Body) -> u32 {
        let (units, mover) = (self.units, &self.movers.list[slot]);
        let build = &self.roster.builds[mover.row as usize];
        let (velocity, mut travel) = (&self.motion.velocities[slot], self.motion.travels[slot]);
        if mover.yields && is_faster(&travel, build.fast_speed.saturating_mul(units.substeps)) {
            let [x, y, spin, _] =
                self.stop_at_level(slot as u32, mover, build, self.motion.travels[slot]);
            travel = [x, y, spin, 0];
        }
        // The position is inside the world, so the sum is far from overflowing.
        let moved = |at: Fx, summed_speed: i32| {
            Fx::from_raw(at.raw() + units.travel_fx(summed_speed).raw())
        };
        let mut position =
            Vec2::new(moved(mover.position.x, travel[0]), moved(mover.position.y, travel[1]));
        if travel[2] != 0 {
            let first =
                if build.is_ball { Local::from_rotation(body.rotation) } else { mover.rotation() };
            let rotation = first.turned(build.angle(travel[2], units));
            body.rotation = rotation.to_rotation();
            if build.centre != [0; 2] {
                position += (mover.centre()
                    - Local::new(build.centre[0], build.centre[1]).rotated(rotation))
                .to_length(units);
            }
        }
        body.position = position;
        if !mover.yields {
            // Until it is woken again, it disturbs sleepers only by its velocity.
            (body.still_ticks, body.asleep) = (1, 0);
            return 0;
        }
        body.velocity = Vec2::new(units.speed_fx(velocity[0]), units.speed_fx(velocity[1]));
        body.angular_velocity = build.angular_velocity(velocity[2]);
        let mut sleep_speed = SLEEP_SPEED;
        if let Some(pace) = self.movers.pace(mover.row as usize) {
            (body.velocity, body.angular_velocity) =
                (body.velocity / pace, body.angular_velocity / pace);
            sleep_speed = (Fx::from_int(SLEEP_SPEED) * pace.min(Fx::ONE)).floor_int();
        }
        let slow = |quad: &Quad, speed: i32| {
            quad[..3].iter().all(|part| part.unsigned_abs() < speed as u32)
        };
        // The travel counts too, as a body that is being pushed out of another has no velocity.
        let still = self.sleep
            && build.can_sleep
            && slow(velocity, sleep_speed)
            && slow(&travel, 2 * units.substeps * sleep_speed);
        body.still_ticks = if still {
            body.still_ticks.saturating_add(1).min(units.ticks_to_sleep().into())
        } else {
            0
        };
        body.asleep = 0;
        body.still_ticks
    }

    /// The narrow phase swept the path that the body would have taken alone. If a hit has sent it
    /// along another, this keeps the middle of each collider from crossing into the level.
    fn stop_at_level(&self, slot: u32, mover: &Mover, build: &Build, travel: Quad) -> Quad {
        let path = Local::new(self.units.travel(travel[0]), self.units.travel(travel[1]));
        if mover.is_fast && path == self.movers.free_travel(slot, self.units) {
            return travel;
        }
        let (length, direction) = path.split();
        let mut allowed = length;
        let first = self.movers.proxies().partition_point(|proxy| proxy.slot < slot);
        for proxy in &self.movers.proxies()[first..first + build.pieces.len()] {
            let (piece, (outline, pool)) = (
                &self.roster.pieces[proxy.piece as usize],
                self.movers.outline(proxy, self.roster),
            );
            let hull = outline.hull(pool);
            self.level.tree.overlapping(
                &swept(hull.aabb(mover.position, 0, self.units), path),
                |leaf| {
                    let fixture = &self.level.fixtures[leaf as usize];
                    if !(piece.sensor | fixture.piece.sensor)
                        && piece.layers.meets(fixture.piece.layers)
                    {
                        let from =
                            Local::from_length(mover.position - fixture.position, self.units)
                                + hull.middle();
                        allowed = allowed.min(self.clear_run(
                            fixture,
                            from,
                            direction,
                            length,
                            hull.thickness() / 4,
                        ));
                    }
                },
            );
        }
        if allowed < length {
            travel.map(|part| scale(part, ((allowed << UNIT_BITS) / length) as i32))
        } else {
            travel
        }
    }

    /// How far a disc of radius `core` gets before it meets the solid side of `fixture`.
    fn clear_run(
        &self,
        fixture: &Fixture,
        from: Local,
        direction: Local,
        length: i64,
        core: i64,
    ) -> i64 {
        let mut hull = self.level.hull(fixture);
        let clearance = hull.nearest(from).distance;
        let behind = hull.neighbours.is_some()
            && (from - hull.corners[0].point).dot(hull.corners[0].normal) < 0;
        if clearance <= 0 || behind {
            return length;
        }
        hull.radius += core.min(clearance / 2);
        let solid = |normal: Local| {
            !fixture.piece.one_way || normal.along(fixture.rotation.perp()) > i64::from(ONE / 2)
        };
        hull.ray(from, direction, length)
            .filter(|hit| solid(hit.normal))
            .map_or(length, |hit| hit.distance)
    }
}
