//! The velocities that the solver works on.

use std::num::Wrapping;

use crate::format::SPEED_CLAMP;
use crate::rules1::arithmetic::within;

/// Along x and y, the spin, and a spare word.
pub type Quad = [i32; 4];

const CLAMP: Quad = [SPEED_CLAMP, SPEED_CLAMP, SPEED_CLAMP / 2, 0];

/// One quad for each slot.
pub struct Motion {
    pub velocities: Vec<Quad>,
    /// The sum of the velocities of the substeps so far.
    pub travels: Vec<Quad>,
    /// What gravity and the contacts' impulses add in a substep.
    pub pushes: Vec<Quad>,
    /// The velocities, less what contacts have changed since `pushes` was brought up to date.
    pub marks: Vec<Quad>,
}

impl Motion {
    pub fn integrate_velocities(&mut self) {
        let others = self.pushes.as_flattened_mut().iter_mut().zip(self.marks.as_flattened_mut());
        for ((velocity, most), (push, mark)) in
            self.velocities.as_flattened_mut().iter_mut().zip(CLAMP.iter().cycle()).zip(others)
        {
            *push =
                within(Wrapping(*push) + Wrapping(*velocity) - Wrapping(*mark), 2 * SPEED_CLAMP).0;
            *velocity = within(Wrapping(*velocity) + Wrapping(*push), *most).0;
            *mark = *velocity;
        }
    }

    pub fn integrate_positions(&mut self) {
        for ((velocity, most), travel) in self
            .velocities
            .as_flattened()
            .iter()
            .zip(CLAMP.iter().cycle())
            .zip(self.travels.as_flattened_mut())
        {
            *travel += within(Wrapping(*velocity), *most).0;
        }
    }
}
