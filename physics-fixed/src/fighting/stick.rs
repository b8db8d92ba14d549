//! From four direction buttons, which can contradict each other, to one of nine directions.

use retick::State;
use serde::{Deserialize, Serialize};

use super::Facing;

/// The direction buttons as they are held.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dpad {
    /// Toward negative x.
    pub left: bool,
    /// Toward positive x.
    pub right: bool,
    /// Crouch.
    pub down: bool,
    /// Jump.
    pub up: bool,
}

impl Dpad {
    /// The buttons with which a fighter who faces that way holds `direction`.
    pub fn holding(direction: Direction, facing: Facing) -> Self {
        let (x, y) = direction.seen(facing).axes();
        Self { left: x < 0, right: x > 0, down: y < 0, up: y > 0 }
    }

    /// With left and right swapped.
    #[must_use]
    pub fn mirrored(self) -> Self {
        Self { left: self.right, right: self.left, ..self }
    }
}

/// A direction as a fighter sees it. Each has the number of its key on a number pad, by which
/// motions are written.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// 1
    DownBack,
    /// 2
    Down,
    /// 3
    DownForward,
    /// 4
    Back,
    /// 5
    #[default]
    Neutral,
    /// 6
    Forward,
    /// 7
    UpBack,
    /// 8
    Up,
    /// 9
    UpForward,
}

impl Direction {
    const NUMBER_PAD: [Self; 9] = {
        use Direction::*;
        [DownBack, Down, DownForward, Back, Neutral, Forward, UpBack, Up, UpForward]
    };

    /// The direction of a digit from `'1'` to `'9'`.
    pub fn from_digit(digit: char) -> Option<Self> {
        Some(Self::NUMBER_PAD[digit.to_digit(10)?.checked_sub(1)? as usize])
    }

    /// How far forward and how far up it points, each -1, 0 or 1.
    pub fn axes(self) -> (i8, i8) {
        (self as i8 % 3 - 1, self as i8 / 3 - 1)
    }

    fn from_axes(forward: i8, up: i8) -> Self {
        Self::NUMBER_PAD[(forward + 1 + 3 * (up + 1)) as usize]
    }

    /// Converts, either way, between the view of a fighter who faces right and one who has
    /// `facing`.
    pub(super) fn seen(self, facing: Facing) -> Self {
        let (forward, up) = self.axes();
        if facing == Facing::Right { self } else { Self::from_axes(-forward, up) }
    }
}

/// What holding two opposite directions at once means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Opposites {
    /// They cancel.
    #[default]
    Neutral,
    /// Left and right cancel; up beats down.
    UpWins,
    /// The one pressed later wins. Two pressed on one tick cancel.
    LastWins,
}

impl Opposites {
    /// The direction of `now` for a fighter who faces right, given the last tick's buttons and
    /// direction.
    pub(super) fn clean(self, now: Dpad, before: Dpad, was: Direction) -> Direction {
        let (was_x, was_y) = was.axes();
        let x = self.axis([now.left, now.right], [before.left, before.right], was_x);
        let y = self.axis([now.down, now.up], [before.down, before.up], was_y);
        Direction::from_axes(x, if self == Self::UpWins && now.up { 1 } else { y })
    }

    fn axis(self, now: [bool; 2], before: [bool; 2], was: i8) -> i8 {
        let sum = |[negative, positive]: [bool; 2]| i8::from(positive) - i8::from(negative);
        match (self, now, before) {
            (Self::LastWins, [true, true], [true, true]) => was,
            (Self::LastWins, [true, true], _) => -sum(before),
            _ => sum(now),
        }
    }
}
