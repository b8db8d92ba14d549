//! How far a character can go in a straight line.

use core::cell::LazyCell;

use retick::math::{Fx, Vec3};

use super::CharacterMover;
use super::planes::GRAZING;
use crate::character::scene::Obstacle;
use crate::character::shapes::{BodyPose, CharacterHit, PieceGap, Tester};

/// A cast looks this many skins past its end, so that a slow move also stops a skin short.
const LOOK_AHEAD_SKINS: i32 = 8;
/// Only a graze takes more than a few steps.
const MAX_NEWTON_STEPS: usize = 24;

/// What stops a cast.
#[derive(Clone, Copy)]
pub struct Stop {
    pub touch: CharacterHit,
    /// Where the character stops.
    pub position: Vec3,
    /// How much of the motion that is, from 0 to 1.
    pub share: Fx,
    /// The gap there, which is a skin unless it started closer.
    pub gap: Fx,
}

#[derive(Clone, Copy)]
struct Ray {
    tester: Tester,
    from: Vec3,
    direction: Vec3,
}

impl<P: BodyPose> CharacterMover<'_, P> {
    pub(super) fn cast(&self, from: Vec3, motion: Vec3) -> Option<Stop> {
        self.cast_where(from, motion, |_, _| true)
    }

    /// As far along `motion` as is free.
    pub fn advance(&self, from: Vec3, motion: Vec3) -> Vec3 {
        self.cast(from, motion).map_or(from + motion, |stop| stop.position)
    }

    /// The first piece that the character would enter, of those that `count` with the normal there.
    ///
    /// A piece that it only passes, however closely, is not in the way. So the corners of the tiles
    /// in a floor or a wall are never met.
    pub(super) fn cast_where(
        &self,
        from: Vec3,
        motion: Vec3,
        counts: impl Fn(&Obstacle<P>, Vec3) -> bool,
    ) -> Option<Stop> {
        let (direction, length) = (motion.try_normalize()?, motion.length());
        let (ray, range) = (
            Ray { tester: Tester::Character, from, direction },
            length + self.skin * LOOK_AHEAD_SKINS,
        );
        let mut first: Option<(Fx, CharacterHit, Fx)> = None;
        // As far as it is in one tile, it would be in the next, whose corner must not stop it.
        let sunk = LazyCell::new(|| self.sunk(from));
        self.scene.visit(from, direction * range, Fx::ZERO, |obstacle| {
            let start = obstacle.gap(Tester::Character, from, Fx::ONE);
            let reaching = |level: Fx, range| self.approach(obstacle, ray, start, level, range);
            let (shallow, noise) = (-self.tolerance, self.precision * 2);
            // One that it is in already lets it no deeper, or each stride would add to the depth.
            let own = shallow.min(start.distance - noise);
            let Some(found) = reaching(own, range) else { return };
            let sunk = sunk[usize::from(obstacle.is_one_way())];
            let inside = if start.distance <= sunk + self.precision { own } else { sunk + shallow };
            let deeper = if inside < own { reaching(inside, range) } else { Some(found) };
            let Some((entry, gap)) = deeper else { return };
            let until = |level| reaching(level, entry).map_or(entry, |found| found.0);
            // A wall that it grazes and the corner of its next tile are entered together. Half as
            // deep, the wall comes well before.
            let met = until(inside + self.tolerance / 2);
            let at = from + direction * entry;
            if first.is_none_or(|(held, touch, _)| {
                (met, obstacle.label.rank) < (held, touch.label.rank)
            }) && gap.normal.dot(direction) < -GRAZING * 2
                && counts(obstacle, gap.normal)
                && self.is_solid(obstacle, [(from, start), (at, gap)], Fx::ONE)
            {
                let point = obstacle.nearest(Tester::Character, at, Fx::ONE);
                let distance = until(self.skin);
                let touch =
                    CharacterHit { label: obstacle.label, point, normal: gap.normal, distance };
                first = Some((met, touch, start.distance.min(self.skin)));
            }
        });
        let (_, touch, gap) = first.filter(|(_, touch, _)| touch.distance < length)?;
        let share = touch.distance / length;
        Some(Stop { touch, position: from + motion * share, share, gap })
    }

    /// The least gap at `at` to what is solid, and to what is one-way. Each goes from zero down to
    /// the overlap past which the character would be pushed out, or pass through.
    fn sunk(&self, at: Vec3) -> [Fx; 2] {
        let [mut solid, mut one_way] = [Fx::ZERO; 2];
        self.scene.visit(at, Vec3::ZERO, Fx::ZERO, |obstacle| {
            let gap = obstacle.gap(Tester::Character, at, Fx::ONE);
            solid = solid.min(gap.distance.max(-self.tolerance * 2));
            if obstacle.is_one_way() && !self.is_passing(gap) {
                one_way = one_way.min(gap.distance);
            }
        });
        [solid, solid.min(one_way)]
    }

    /// How far a point goes before it is half a skin from anything.
    pub(super) fn cast_point(&self, from: Vec3, direction: Vec3, range: Fx) -> Option<Fx> {
        let (ray, mut least) = (Ray { tester: Tester::Point, from, direction }, None);
        self.scene.visit(from, direction * range, self.skin, |obstacle| {
            let start = obstacle.gap(Tester::Point, from, Fx::ONE);
            if let Some((distance, _)) = self.approach(obstacle, ray, start, self.skin / 2, range) {
                least = Some(least.map_or(distance, |least: Fx| least.min(distance)));
            }
        });
        least
    }

    /// How far along the ray the gap first falls to `level`, and that gap. It is convex along the
    /// ray, so Newton's steps never pass that place.
    fn approach(
        &self,
        obstacle: &Obstacle<P>,
        ray: Ray,
        start: PieceGap,
        level: Fx,
        range: Fx,
    ) -> Option<(Fx, PieceGap)> {
        let (mut gone, mut gap) = (Fx::ZERO, start);
        for _ in 0..MAX_NEWTON_STEPS {
            if gap.distance <= level + self.precision {
                return Some((gone, gap));
            }
            let closing = -gap.normal.dot(ray.direction);
            gone += (gap.distance - level) / closing.max(Fx::EPSILON);
            if closing <= Fx::ZERO || gone > range {
                return None;
            }
            gap = obstacle.gap(ray.tester, ray.from + ray.direction * gone, Fx::ONE);
        }
        (gap.distance <= self.skin).then_some((gone, gap))
    }
}
