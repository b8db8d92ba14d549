//! Keeping two fighters apart and between the walls.

use core::cmp::Ordering;

use retick::math::{Fx, vec2};

use super::{Facing, Pose, Rect};

/// A fighter, as far as pushing goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pusher {
    /// The push box, on the stage.
    pub rect: Rect,
    /// Decides who goes which way when their places do not.
    pub facing: Facing,
}

impl<E> From<&Pose<'_, E>> for Pusher {
    fn from(pose: &Pose<'_, E>) -> Self {
        Self { rect: pose.push_box(), facing: pose.facing }
    }
}

/// The ends of the stage. They should be far enough apart for both fighters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Walls {
    /// The least x that a push box can cover.
    pub left: Fx,
    /// The greatest.
    pub right: Fx,
}

impl Walls {
    /// Splits a knock of `distance` along x into the moves of the victim and the attacker. What the
    /// wall denies the victim pushes the attacker away, so that a cornered fighter is not hit for
    /// ever.
    pub fn push_back(self, victim: Rect, distance: Fx) -> [Fx; 2] {
        let room_left = (self.left - victim.min().x).min(Fx::ZERO);
        let room_right = (self.right - victim.max().x).max(Fx::ZERO);
        let moved = distance.clamp(room_left, room_right);
        [moved, moved - distance]
    }

    /// How far along x each fighter must move to be inside the walls and clear of the other.
    ///
    /// They share an overlap equally, unless one is cornered. A corner cannot be stolen by jumping
    /// into it: of two against one wall the lower keeps it, or else the one whose back is to it.
    /// Two who are alike in place, height and facing are left together, since parting them would
    /// favour a seat.
    pub fn separate(self, pushers: [Pusher; 2]) -> [Fx; 2] {
        let confined = pushers.map(|pusher| self.confine(pusher.rect));
        let inside = [0, 1].map(|side| {
            let rect = pushers[side].rect.placed(vec2(confined[side], 0), Facing::Right);
            Pusher { rect, ..pushers[side] }
        });
        let (left, right) = match inside[0].rect.overlap(inside[1].rect).map(|_| self.order(inside))
        {
            Some(Ordering::Less) => (0, 1),
            Some(Ordering::Greater) => (1, 0),
            Some(Ordering::Equal) | None => return confined,
        };
        let (left_box, right_box) = (inside[left].rect, inside[right].rect);
        // Rounded up, so that an odd overlap is cleared with the same step for both.
        let half = (left_box.max().x - right_box.min().x + Fx::EPSILON) / 2;
        let together = self.confine_span(left_box.min().x - half, right_box.max().x + half);
        let mut moves = confined;
        moves[left] += together - half;
        moves[right] += together + half;
        moves
    }

    /// How far along x one box must move to be inside the walls.
    pub fn confine(self, rect: Rect) -> Fx {
        self.confine_span(rect.min().x, rect.max().x)
    }

    fn confine_span(self, from: Fx, to: Fx) -> Fx {
        (self.left - from).max(Fx::ZERO) - (to - self.right).max(Fx::ZERO)
    }

    /// `Less` if the first belongs on the left.
    fn order(self, [first, second]: [Pusher; 2]) -> Ordering {
        let heights = |rect: Rect| (rect.min().y, rect.max().y);
        let middle_doubled = |rect: Rect| rect.min().x + rect.max().x;
        let lower_left = first.rect.min().y.cmp(&second.rect.min().y);
        let by_place = middle_doubled(first.rect).cmp(&middle_doubled(second.rect));
        let by_facing = (first.facing == Facing::Left).cmp(&(second.facing == Facing::Left));
        let lower_behind = match first.facing {
            Facing::Right => heights(first.rect).cmp(&heights(second.rect)),
            Facing::Left => heights(second.rect).cmp(&heights(first.rect)),
        };
        let both_left = first.rect.min().x.max(second.rect.min().x) <= self.left;
        let both_right = first.rect.max().x.min(second.rect.max().x) >= self.right;
        let by_corner = match (both_left, both_right) {
            (true, false) => lower_left.then(by_facing),
            (false, true) => lower_left.reverse().then(by_facing),
            _ => Ordering::Equal,
        };
        by_corner.then(by_place).then(by_facing).then(lower_behind)
    }
}
