//! A character's own move: along the ground, over steps, and through the air.

use retick::math::{Fx, Vec3};

use super::cast::Stop;
use super::planes::{MAX_PLANES, Planes};
use super::{CharacterMover, Trip};
use crate::character::shapes::{BodyPose, CharacterHit};

/// A longer walk takes longer strides.
const MAX_STRIDES: i32 = 128;
/// How many casts a stride or a flight may take, for ground that is finely cut.
const CASTS_PER_STRIDE: i32 = 32;
/// How often one move may land or take off.
const MAX_PHASES: usize = 4;
/// The longest move, in metres. From further off a piece cannot be measured.
const MAX_METRES: i32 = 400;

/// A walk in progress.
#[derive(Clone, Copy)]
struct Stride {
    /// The level motion that was asked for.
    run: Vec3,
    /// How much of the move is still to go, from 1 to 0.
    left: Fx,
    /// What has stopped it at this spot.
    walls: Planes,
}

impl<P: BodyPose> CharacterMover<'_, P> {
    /// Moves by as much of `motion` as is free, and tells `on_hit` of what it runs into.
    pub fn travel(&self, trip: &mut Trip, motion: Vec3, on_hit: &mut dyn FnMut(&CharacterHit)) {
        let (gait, motion) = (&self.gait, motion.clamp_length(self.scene.metre * MAX_METRES));
        let (run, may_land) =
            (gait.level(motion), gait.up != Vec3::ZERO && gait.rise(motion) <= Fx::ZERO);
        trip.ground = None;
        if let Some(landing) =
            may_land.then(|| self.find_ground(trip, self.snap_distance())).flatten()
            && landing.gap < self.skin / 2
            && run != Vec3::ZERO
        {
            trip.position = self.advance(trip.position, gait.up * (self.skin - landing.gap));
        }
        let mut left = Fx::ONE;
        for _ in 0..MAX_PHASES {
            left = match trip.ground {
                _ if left == Fx::ZERO => break,
                Some(_) => self.walk(trip, Stride { run, left, walls: Planes::default() }, on_hit),
                None => self.fly(trip, motion, left, on_hit),
            };
        }
        if may_land && trip.ground.is_none() && motion != Vec3::ZERO {
            self.find_ground(trip, Fx::ZERO);
        }
        if trip.ground.is_some() {
            trip.velocity = gait.level(trip.velocity);
        }
    }

    /// Covers the level distance over any ground. Returns how much of the move is left if it leaves
    /// the ground.
    fn walk(
        &self,
        trip: &mut Trip,
        mut stride: Stride,
        on_hit: &mut dyn FnMut(&CharacterHit),
    ) -> Fx {
        let (gait, whole) = (&self.gait, stride.run.length());
        // Short enough that the steepest ground cannot drop out of reach within one.
        let followed =
            (gait.snap_distance * gait.min_rise).clamp(self.thickness / 4, self.thickness);
        // Casts that get nowhere are counted, so that a corner cannot use up the whole walk's.
        let (longest, mut stalls) = (followed.max(whole / MAX_STRIDES), 0);
        for _ in 0..CASTS_PER_STRIDE * ((whole / longest).floor_int() + 1) {
            let Some(ground) = trip.ground else { return stride.left };
            let (run, share) = self.next_run(&stride, ground.normal, longest);
            if run == Vec3::ZERO || stalls > MAX_PLANES {
                break;
            }
            let (from, motion) = (trip.position, gait.onto(ground.normal, run));
            let stop = self.cast(from, motion);
            trip.position = stop.map_or(from + motion, |stop| stop.position);
            stride.left -= share * stop.map_or(Fx::ONE, |stop| stop.share);
            let gone = trip.position.distance(from);
            stalls = if gone > self.precision { 0 } else { stalls + 1 };
            if gone > self.skin {
                stride.walls.clear();
            }
            match stop.map(|stop| stop.touch) {
                Some(touch) if gait.is_gentle(touch.normal) => trip.ground = Some(touch),
                Some(touch) if stalls > 0 => {
                    if self.step_over(trip, &mut stride, &ground, &touch) {
                        stalls = 0;
                    } else {
                        stride.walls.block(touch.normal);
                        trip.velocity = self
                            .upright(&stride.walls, ground.normal)
                            .slide(gait.level(trip.velocity));
                        trip.wall.get_or_insert(touch);
                        on_hit(&touch);
                    }
                }
                // What stopped it is met again on the next round, from the ground that is here.
                _ => {
                    let climbed = gait.rise(trip.position - from).max(Fx::ZERO);
                    let has_landed = self.find_ground(trip, gait.snap_distance + climbed).is_some();
                    // In a notch, settling can undo more than the stride gained.
                    let way = trip.position - from;
                    if has_landed
                        && gait.rise(way) >= Fx::ZERO
                        && way.dot(stride.run) < -self.precision * whole
                    {
                        (trip.position, trip.ground) = (from, Some(ground));
                        break;
                    }
                }
            }
        }
        Fx::ZERO
    }

    /// The next level motion, of at most `longest`, and its share of the move.
    fn next_run(&self, stride: &Stride, ground: Vec3, longest: Fx) -> (Vec3, Fx) {
        let free = self.upright(&stride.walls, ground).slide(stride.run);
        let share = stride.left.min(longest / free.length().max(Fx::EPSILON));
        (free * share, share)
    }

    /// Walls as they bound a level motion that follows the ground. So nothing runs up a steep slope
    /// or under a roof.
    fn upright(&self, walls: &Planes, ground: Vec3) -> Planes {
        let gait = &self.gait;
        walls.map(|normal| {
            gait.level(normal) - gait.level(ground) * (gait.rise(normal) / gait.rise(ground))
        })
    }

    /// Goes up, a little across and down, if that ends on ground that is at most a step above
    /// `ground`.
    fn step_over(
        &self,
        trip: &mut Trip,
        stride: &mut Stride,
        ground: &CharacterHit,
        riser: &CharacterHit,
    ) -> bool {
        let gait = &self.gait;
        let ahead = -gait.level(riser.normal).normalize();
        let uphill = gait.rise(gait.onto(ground.normal, ahead * self.thickness)).max(Fx::ZERO);
        let highest = gait.step_height + uphill + self.skin;
        let attempt = |lift| {
            let (landing, share) = self.hop(trip.position, stride, ahead, lift)?;
            let offset = landing.touch.point - ground.point;
            let height =
                gait.rise(offset).min(offset.dot(ground.normal) / gait.rise(ground.normal));
            (height <= gait.step_height + self.tolerance * 3).then_some((landing, share))
        };
        // Under a lintel only the step's own height will do.
        let measured = || {
            let sole = trip.position - gait.up * self.scene.shapes.reach_along(-gait.up);
            let above =
                sole + gait.level(riser.point - sole) + ahead * self.skin + gait.up * highest;
            self.cast_point(above, -gait.up, highest)
                .filter(|&drop| drop > self.skin)
                .map(|drop| highest - drop)
        };
        // The full height is tried first, as it needs no measuring.
        let stepped = (gait.step_height > Fx::ZERO)
            .then(|| attempt(highest).or_else(|| attempt(measured()?)));
        let Some((landing, share)) = stepped.flatten() else { return false };
        (trip.position, trip.ground) = (landing.position, Some(landing.touch));
        stride.left -= share;
        true
    }

    /// Where it lands after a short way `ahead` at that height, and the share of the move that it
    /// takes.
    fn hop(&self, from: Vec3, stride: &Stride, ahead: Vec3, lift: Fx) -> Option<(Stop, Fx)> {
        let (gait, mut stride) = (&self.gait, *stride);
        let top = self.advance(from, gait.up * lift);
        for _ in 0..3 {
            let (run, share) = self.next_run(&stride, gait.up, self.thickness / 4);
            if run.normalize().dot(ahead) <= Fx::from_ratio(1, 1000) {
                return None;
            }
            let stop = self.cast(top, run);
            if let Some(stop) = stop.filter(|stop| stop.touch.distance <= self.precision) {
                stride.walls.block(stop.touch.normal);
                continue;
            }
            let (over, done) =
                stop.map_or((top + run, Fx::ONE), |stop| (stop.position, stop.share));
            let landing =
                self.descend(over, gait.rise(top - from) + gait.snap_distance + self.skin)?;
            // If it slid back off, this was a slope and no step.
            let slid = gait.level(landing.position - over).length();
            // Along a riser that it meets nearly square on, even that little can undo all the way
            // that it made.
            let has_gained = (landing.position - from).dot(stride.run) >= Fx::ZERO;
            return (slid <= (over.distance(top) / 16).max(self.tolerance * 2) && has_gained)
                .then_some((landing, share * done));
        }
        None
    }

    /// Slides along what it meets. Returns how much of the move is left if it lands.
    fn fly(
        &self,
        trip: &mut Trip,
        mut motion: Vec3,
        mut left: Fx,
        on_hit: &mut dyn FnMut(&CharacterHit),
    ) -> Fx {
        let (gait, mut sides, mut stalls) = (&self.gait, Planes::default(), 0);
        let is_rising = gait.rise(motion) > Fx::ZERO;
        for _ in 0..CASTS_PER_STRIDE {
            let free = sides.slide(motion) * left;
            let Some(stop) = self.cast(trip.position, free) else {
                trip.position += free;
                break;
            };
            (trip.position, left) = (stop.position, left - left * stop.share);
            let (touch, facing_up) = (stop.touch, gait.rise(stop.touch.normal));
            stalls = if touch.distance > self.precision { 0 } else { stalls + 1 };
            if stalls > MAX_PLANES {
                break;
            } else if touch.distance > self.skin {
                sides.clear();
            }
            on_hit(&touch);
            if is_rising && gait.is_gentle(touch.normal) {
                // The ground climbs faster than the jump.
                motion = gait.onto(touch.normal, gait.level(motion));
            }
            if is_rising {
                sides.block(touch.normal);
            } else if let Some(landing) = self.support(stop, &mut sides) {
                trip.ground = Some(landing.touch);
                return left;
            }
            self.note_obstacle(trip, &touch, motion);
            if facing_up > Fx::ZERO && !gait.is_gentle(touch.normal) {
                // Running at a steep slope neither climbs it nor slows the fall.
                sides.block(gait.level(touch.normal));
            }
            trip.velocity = sides.slide(trip.velocity);
        }
        Fx::ZERO
    }

    fn note_obstacle(&self, trip: &mut Trip, touch: &CharacterHit, motion: Vec3) {
        let (gait, facing_up) = (&self.gait, self.gait.rise(touch.normal));
        if gait.rise(motion) > Fx::ZERO && facing_up < Fx::from_ratio(-1, 10) {
            trip.ceiling.get_or_insert(*touch);
        }
        if facing_up.abs() < gait.min_rise && gait.level(motion).dot(touch.normal) < Fx::ZERO {
            trip.wall.get_or_insert(*touch);
        }
    }
}
