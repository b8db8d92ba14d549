//! The size of the floor, a square around the origin.

use retick::Dice;
use retick::prelude::*;

use crate::Rules;

const BARE_SQUARE_METRES: i32 = 400;
const SQUARE_METRES_PER_BALL: i32 = 4;

impl Rules {
    /// How far each wall is from the middle.
    pub fn half_width(&self) -> Fx {
        Fx::from(BARE_SQUARE_METRES + SQUARE_METRES_PER_BALL * i32::from(self.bodies)).sqrt() / 2
    }

    /// Half the width of the middle part, where fighters and pick-ups appear. It grows with the
    /// seats and not with the floor, so that a few fighters still meet among many balls.
    pub(crate) fn ring_half_width(&self, seats: u16) -> Fx {
        Fx::from(8 + seats / 4).min(self.half_width() - Fx::ONE)
    }
}

/// A point in the square of this half width.
pub(crate) fn anywhere(mut dice: Dice, half_width: Fx) -> Vec2 {
    vec2(dice.between(-half_width, half_width), dice.between(-half_width, half_width))
}
