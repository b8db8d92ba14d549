//! Remembering recent presses and directions, and finding motions in them.

use retick::math::Fx;
use retick::{List, State};
use serde::{Deserialize, Serialize};

use super::{DataError, Direction, Dpad, Facing, Opposites};

/// Enough for the longest motion with a stray direction after every other step.
const DIRECTIONS_KEPT: usize = 12;

/// Directions to pass through in order, such as `"236"` for a quarter circle forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "WrittenMotion", into = "WrittenMotion")]
pub struct Motion {
    directions: List<Direction, { Motion::MAX_DIRECTIONS }>,
    within_ticks: u8,
    charge_ticks: u8,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenMotion {
    directions: String,
    within_ticks: u8,
    #[serde(default)]
    charge_ticks: u8,
}

impl From<Motion> for WrittenMotion {
    fn from(Motion { directions, within_ticks, charge_ticks }: Motion) -> Self {
        let directions =
            directions.iter().map(|direction| char::from(b'1' + *direction as u8)).collect();
        Self { directions, within_ticks, charge_ticks }
    }
}

impl TryFrom<WrittenMotion> for Motion {
    type Error = DataError;

    fn try_from(written: WrittenMotion) -> Result<Self, DataError> {
        Ok(Self::new(&written.directions, written.within_ticks)?.charged(written.charge_ticks))
    }
}

impl Motion {
    /// The most directions that a motion can have.
    pub const MAX_DIRECTIONS: usize = super::frames::MAX_DIRECTIONS;

    /// A motion written in [number-pad digits](Direction), whose first direction was last held at
    /// most `within_ticks` ago. Stray directions in between are forgiven.
    ///
    /// # Errors
    /// If a character is not a digit from 1 to 9, or there are none or over
    /// [`Motion::MAX_DIRECTIONS`].
    pub fn new(digits: &str, within_ticks: u8) -> Result<Self, DataError> {
        let wrong_length = DataError::MotionLength(digits.chars().count());
        let mut directions = List::new();
        for digit in digits.chars() {
            let direction = Direction::from_digit(digit).ok_or(DataError::NotADirection(digit))?;
            directions.push(direction).map_err(|_| wrong_length)?;
        }
        if directions.is_empty() {
            Err(wrong_length)
        } else {
            Ok(Self { directions, within_ticks, charge_ticks: 0 })
        }
    }

    /// Makes it a charge motion: the first direction, or a diagonal beside it, must be held this
    /// long.
    #[must_use]
    pub fn charged(self, charge_ticks: u8) -> Self {
        Self { charge_ticks, ..self }
    }
}

/// A stretch of one direction, as a fighter who faces right sees it.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
struct Hold {
    direction: Direction,
    /// Counts up from when it was let go. `u8::MAX` is too long ago for any motion.
    age_ticks: u8,
    held_ticks: u8,
}

/// One player's recent input. Keep it in a component, so that it rolls back.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputBuffer {
    dpad: Dpad,
    #[state(whole)]
    buttons: u8,
    /// For each button, `u8::MAX` less the age of a press that has not been taken; 0 if there is
    /// none.
    freshness: [u8; 8],
    /// Newest first.
    holds: List<Hold, DIRECTIONS_KEPT>,
}

impl InputBuffer {
    /// Takes in one tick's input: the directions, and up to eight buttons as bits.
    ///
    /// Call it on every tick with the fighter's pace. At pace 0 nothing ages, so what is entered
    /// during hit-stop still counts when it ends.
    pub fn record(&mut self, dpad: Dpad, buttons: u8, opposites: Opposites, pace: Fx) {
        let passed = u8::from(pace > Fx::ZERO);
        let pressed = buttons & !self.buttons;
        for (button, freshness) in self.freshness.iter_mut().enumerate() {
            *freshness =
                if pressed >> button & 1 == 1 { u8::MAX } else { freshness.saturating_sub(passed) };
        }
        let direction = opposites.clean(dpad, self.dpad, self.direction(Facing::Right));
        if self.holds.first().is_none_or(|hold| hold.direction != direction) {
            if self.holds.is_full() {
                self.holds.pop();
            }
            self.holds
                .insert(0, Hold { direction, age_ticks: 0, held_ticks: 0 })
                .expect("there is room now");
        }
        self.holds[0].held_ticks = self.holds[0].held_ticks.saturating_add(1);
        self.holds[1..]
            .iter_mut()
            .for_each(|hold| hold.age_ticks = hold.age_ticks.saturating_add(passed));
        (self.dpad, self.buttons) = (dpad, buttons);
    }

    /// The direction that is held, with opposites cleaned.
    pub fn direction(&self, facing: Facing) -> Direction {
        self.holds.first().map_or(Direction::Neutral, |hold| hold.direction.seen(facing))
    }

    /// Whether one of `buttons` went down at most `within_ticks` ago. A press is taken only once.
    pub fn take_press(&mut self, buttons: u8, within_ticks: u8) -> bool {
        let mut taken = false;
        for (button, freshness) in self.freshness.iter_mut().enumerate() {
            if buttons >> button & 1 == 1 && *freshness > 0 && u8::MAX - *freshness <= within_ticks
            {
                (*freshness, taken) = (0, true);
            }
        }
        taken
    }

    /// Whether the recent directions contain `motion`, for a fighter who now has this facing.
    pub fn performed(&self, motion: &Motion, facing: Facing) -> bool {
        let recent =
            |hold: &&Hold| hold.age_ticks <= motion.within_ticks && hold.age_ticks < u8::MAX;
        let mut holds = self.holds.iter().take_while(recent).enumerate();
        let mut steps = motion.directions.iter().map(|step| step.seen(facing));
        let Some(first) = steps.next() else { return false };
        // Holds are newest first, so the motion is matched from its end. `any` uses up the holds
        // that it passes.
        steps.rev().all(|step| holds.any(|(_, hold)| hold.direction == step))
            && holds.any(|(place, hold)| match motion.charge_ticks {
                0 => hold.direction == first,
                needed => self.charge_ticks(place, first) >= u32::from(needed),
            })
    }

    /// Forgets every direction but the one that is held, so that one motion gives one move.
    pub fn forget_motions(&mut self) {
        while self.holds.len() > 1 {
            self.holds.pop();
        }
    }

    /// For how long the stick leaned `toward` without a break, up to the end of the hold at
    /// `place`.
    fn charge_ticks(&self, place: usize, toward: Direction) -> u32 {
        let (x, y) = toward.axes();
        let leans = |hold: &&Hold| {
            let (held_x, held_y) = hold.direction.axes();
            hold.direction == toward || held_x * x + held_y * y > 0 && (x == 0 || y == 0)
        };
        self.holds[place..].iter().take_while(leans).map(|hold| u32::from(hold.held_ticks)).sum()
    }

    /// The buffer of a player who had swapped left and right all along.
    #[must_use]
    pub fn mirrored(mut self) -> Self {
        self.holds.iter_mut().for_each(|hold| hold.direction = hold.direction.seen(Facing::Left));
        Self { dpad: self.dpad.mirrored(), ..self }
    }
}
