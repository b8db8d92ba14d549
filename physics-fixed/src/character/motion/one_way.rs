//! Whether a piece that is solid from one side only is so to the character now.

use retick::math::{Fx, Vec3};

use super::CharacterMover;
use crate::character::scene::Obstacle;
use crate::character::shapes::{BodyPose, PieceGap, Sides, Tester};

/// A one-way platform is solid where its normal is within 60 degrees of its up.
const LEAST_TOP: Fx = Fx::HALF;

impl<P: BodyPose> CharacterMover<'_, P> {
    /// Judges a meeting by where the character came from and where it meets the piece, each with
    /// its gap. Both are relative to the piece, so it does not matter which of the two moved.
    pub(super) fn is_solid(
        &self,
        obstacle: &Obstacle<P>,
        [(from, start), (at, gap)]: [(Vec3, PieceGap); 2],
        time: Fx,
    ) -> bool {
        match obstacle.sides(time) {
            Sides::All => true,
            Sides::Front(front) => gap.normal.dot(front) > Fx::ZERO,
            Sides::Top(up) => {
                !self.gait.drop_through
                    && !self.is_passing(start)
                    && gap.normal.dot(up) > LEAST_TOP
                    && !self.is_seam(obstacle, from, at, gap.normal, time)
            }
        }
    }

    pub(super) fn is_passing(&self, gap: PieceGap) -> bool {
        gap.distance < -self.skin / 2
    }

    /// Whether it meets the inside of one-way ground: a face that another piece covers, or a corner
    /// that adjoins a piece through which it is already passing.
    fn is_seam(
        &self,
        obstacle: &Obstacle<P>,
        from: Vec3,
        at: Vec3,
        normal: Vec3,
        time: Fx,
    ) -> bool {
        let point = obstacle.nearest(Tester::Character, at, time);
        let is_face = obstacle.has_face(normal, time);
        // Ground that it stands on stays ground, or it would fall through a floor under a one-way
        // block.
        if is_face && self.stood {
            return false;
        }
        let covers = |other: &Obstacle<P>| {
            other.gap(Tester::Point, point + normal * self.skin, time).distance < self.tolerance
        };
        let adjoins = |other: &Obstacle<P>| {
            other.gap(Tester::Point, point, time).distance < self.skin / 2
                && [from, at]
                    .into_iter()
                    .any(|place| self.is_passing(other.gap(Tester::Character, place, time)))
        };
        let mut is_seam = false;
        self.scene.visit(at, Vec3::ZERO, self.skin * 2, |other| {
            is_seam |= other.label != obstacle.label
                && other.is_one_way()
                && if is_face { covers(other) } else { adjoins(other) };
        });
        is_seam
    }
}
