//! What the moves of others do to a character: they carry it, push it or crush it.

use retick::Entity;
use retick::math::{Fx, Vec3};

use super::planes::{MAX_PLANES, Planes};
use super::{CharacterMover, Trip};
use crate::character::scene::Obstacle;
use crate::character::shapes::{BodyPose, Label, PieceGap, Tester};

/// Enough for the top speed against a character of 20 cm.
const MAX_SLICES: i32 = 1024;
const MAX_ESCAPE_STEPS: usize = 16;

/// What a free place must offer. Each is tried if the one before cannot be had.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clearance {
    /// It keeps its skin from what pushes it.
    Ample,
    /// It is inside nothing.
    Bare,
    /// It may pass one-way platforms and press into dynamic bodies, as neither can crush.
    Forced,
}

/// A part of the scene's time, and where the character is when it begins.
#[derive(Clone, Copy)]
struct TimeSlice {
    from: Vec3,
    times: [Fx; 2],
}

#[derive(Clone, Copy)]
struct Press {
    label: Label,
    moves: bool,
    /// How far along the normal the character must go.
    depth: Fx,
    normal: Vec3,
}

impl<P: BodyPose> CharacterMover<'_, P> {
    /// Takes the character through the scene's motion, and out of whatever was put on it.
    pub fn carry(&self, trip: &mut Trip) {
        // Nothing moves by more than a third of its thickness in a slice, so nothing passes
        // through it.
        let slices = (self.scene.travel * 3 / self.thickness).ceil_int().clamp(1, MAX_SLICES);
        let start = trip.position;
        for slice in 0..slices {
            let times = [slice, slice + 1].map(|count| Fx::from_ratio(count.into(), slices.into()));
            let wanted =
                trip.position + self.scene.foothold(times[1]) - self.scene.foothold(times[0]);
            let settle = |clearance| {
                self.settle(TimeSlice { from: trip.position, times }, wanted, clearance)
            };
            match settle(Clearance::Ample)
                .or_else(|_| settle(Clearance::Bare))
                .or_else(|_| settle(Clearance::Forced))
            {
                Ok(position) => trip.position = position,
                Err(crusher) => {
                    let began_inside = self.overlap(start, Fx::ZERO).is_some();
                    match began_inside.then(|| self.escape(trip.position)).flatten() {
                        Some(position) => trip.position = position,
                        None => trip.crushed_by = Some(crusher),
                    }
                    return;
                }
            }
        }
    }

    /// The free place nearest to `wanted` at the end of a slice, or the body that leaves none.
    fn settle(&self, slice: TimeSlice, wanted: Vec3, clearance: Clearance) -> Result<Vec3, Entity> {
        let (mut at, mut planes, mut lift) = (wanted, Planes::default(), Fx::ZERO);
        let mut culprit = None::<Press>;
        // The deepest goes first. The corner of a tile is never deeper than the floor that it is
        // part of.
        while let Some(press) = self.deepest(slice, at, clearance) {
            // What moves is blamed for a crush ahead of the wall that it presses the character
            // against.
            let blamed =
                *culprit.insert(culprit.filter(|held| held.moves || !press.moves).unwrap_or(press));
            let least = press.normal.dot(at - wanted) + press.depth;
            if self.gait.is_gentle(press.normal) {
                // Ground lifts it straight up, or it would creep down a plank that rocks.
                lift = lift.max(least / self.gait.rise(press.normal));
            }
            let is_spent = planes.count() == MAX_PLANES;
            planes.require(press.normal, least);
            // To get past even the thinnest wall takes twice its thickness, less the slice's third.
            let is_near = |at: &Vec3| !is_spent && at.is_within(slice.from, self.thickness * 3 / 2);
            let shift = planes.nearest(self.gait.up * lift, self.precision);
            at = shift.map(|shift| wanted + shift).filter(is_near).ok_or(blamed.label.body)?;
        }
        Ok(at)
    }

    fn deepest(&self, slice: TimeSlice, at: Vec3, clearance: Clearance) -> Option<Press> {
        let mut deepest = None::<Press>;
        self.scene.visit(at, Vec3::ZERO, self.skin, |obstacle| {
            if let Some(press) = self.press(obstacle, slice, at, clearance)
                && deepest.is_none_or(|held| {
                    (held.depth, press.label.rank) < (press.depth, held.label.rank)
                })
            {
                deepest = Some(press);
            }
        });
        deepest
    }

    /// How a piece presses on the character, if that ends the slice `at` this place.
    fn press(
        &self,
        obstacle: &Obstacle<P>,
        TimeSlice { from, times }: TimeSlice,
        at: Vec3,
        clearance: Clearance,
    ) -> Option<Press> {
        let (end, moves) = (obstacle.gap(Tester::Character, at, times[1]), obstacle.moves());
        let keeps_skin = moves && clearance == Clearance::Ample;
        let inside = -self.tolerance * 2;
        if end.distance >= if keeps_skin { self.skin } else { inside } {
            return None;
        }
        let start = obstacle.gap(Tester::Character, from, times[0]);
        let (is_loose, is_one_way) = (self.scene.is_loose(obstacle), obstacle.is_one_way());
        // A dynamic body may be a little inside, as its contacts are soft, and so may a one-way
        // platform.
        let least = if is_loose || is_one_way { start.distance.min(Fx::ZERO) } else { Fx::ZERO };
        let kept = match clearance {
            Clearance::Ample if start.distance < least + inside => self.skin,
            _ if keeps_skin => start.distance.clamp(least, self.skin),
            _ => least,
        };
        let slack = if keeps_skin && kept > Fx::ZERO { -self.precision * 2 } else { inside };
        // One that it is already on top of holds it, though it may be nearer to a side by the end.
        let met = if is_one_way { (from, start) } else { (at, end) };
        let presses = end.distance < kept + slack
            && (clearance != Clearance::Forced || !is_loose && !is_one_way)
            && self.is_solid(obstacle, [(from, start), met], times[0]);
        let PieceGap { distance, normal } =
            match is_one_way && end.normal.dot(start.normal) < Fx::HALF {
                true => PieceGap { normal: start.normal, ..end },
                false => end,
            };
        presses.then_some(Press { label: obstacle.label, moves, depth: kept - distance, normal })
    }

    /// The body that is deepest in the character at that place, of those that can crush it.
    pub fn intruder(&self, at: Vec3) -> Option<Entity> {
        self.overlap(at, Fx::ONE).map(|press| press.label.body)
    }

    fn overlap(&self, at: Vec3, time: Fx) -> Option<Press> {
        self.deepest(TimeSlice { from: at, times: [time; 2] }, at, Clearance::Forced)
    }

    /// The nearest way out of a deep overlap that goes through nothing else.
    fn escape(&self, from: Vec3) -> Option<Vec3> {
        let Some(press) = self.overlap(from, Fx::ONE) else { return Some(from) };
        let (up, reach) = (self.gait.up, self.scene.shapes.reach());
        let mut is_character = false;
        self.scene.visit(from, Vec3::ZERO, Fx::ZERO, |obstacle| {
            is_character |= obstacle.label == press.label && self.scene.is_character(obstacle);
        });
        let mut ways = retick::List::<(Vec3, Fx), 8>::new();
        let mut offer = |direction: Vec3, range| _ = ways.push((direction.normalize(), range));
        if is_character {
            // Two characters part sideways, whichever side has room.
            let axes = [self.gait.level(press.normal), Vec3::X, Vec3::Y, Vec3::Z]
                .map(|it| self.gait.level(it));
            let usable =
                |axis: &Vec3| axis.length() > Fx::HALF && (P::HAS_DEPTH || axis.z == Fx::ZERO);
            axes.into_iter()
                .filter(usable)
                .flat_map(|it| [it, -it])
                .for_each(|it| offer(it, reach * 3));
        } else {
            offer(press.normal, (press.depth + self.skin) * 2);
            if !press.label.rank.0 {
                // Sunk into a floor of tiles, its nearest way out of each is into the next.
                offer(up, reach);
            }
        }
        let exits =
            ways.iter().filter_map(|&(direction, range)| self.exit_along(from, direction, range));
        exits.min_by_key(|exit| exit.distance(from))
    }

    fn exit_along(&self, from: Vec3, direction: Vec3, range: Fx) -> Option<Vec3> {
        let is_shared = |obstacle: &Obstacle<P>| {
            self.scene.is_character(obstacle)
                && obstacle.gap(Tester::Character, from, Fx::ONE).distance < Fx::ZERO
        };
        let stop = self.cast_where(from, direction * range, |obstacle, _| !is_shared(obstacle));
        let (range, mut gone) = (stop.map_or(range, |stop| stop.touch.distance), Fx::ZERO);
        for _ in 0..MAX_ESCAPE_STEPS {
            match self.overlap(from + direction * gone, Fx::ONE) {
                None => return Some(from + direction * gone),
                Some(_) if gone == range => break,
                Some(press) => gone = (gone + press.depth + self.skin).min(range),
            }
        }
        None
    }
}
