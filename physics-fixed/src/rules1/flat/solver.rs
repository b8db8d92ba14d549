//! The soft-step solver, as its stages in order.

use std::num::Wrapping;

use super::constraint::Constraint;
use super::joints::Joints;
use super::movers::Movers;
use crate::format::{SPEED_CLAMP, Units};
use crate::rules1::arithmetic::{IMMOVABLE, solving_order, within};

/// Along x and y, the spin, and a spare word.
pub type Quad = [i32; 4];

const CLAMP: Quad = [SPEED_CLAMP, SPEED_CLAMP, SPEED_CLAMP / 2, 0];

/// One quad for each slot.
pub struct Motion {
    pub velocities: Vec<Quad>,
    /// The sum of the velocities of the substeps so far.
    pub travels: Vec<Quad>,
    /// What gravity and the contacts' impulses add in a substep.
    pushes: Vec<Quad>,
    /// The velocities, less what contacts have changed since `pushes` was brought up to date.
    pub marks: Vec<Quad>,
}

pub fn solve(
    movers: &Movers,
    constraints: &mut [Constraint],
    joints: &mut Joints,
    units: &Units,
    bounce_threshold: i32,
) -> Motion {
    let links = |grounded: bool| {
        let all = constraints.iter().map(|constraint| constraint.pushed_slots).enumerate();
        all.filter(move |(_, bodies)| bodies.contains(&IMMOVABLE) == grounded)
    };
    let order = solving_order(movers.list.len(), links(true).chain(links(false)));
    let mut motion = Motion {
        velocities: movers.velocities.clone(),
        travels: vec![[0; 4]; movers.list.len()],
        pushes: movers.gravities.clone(),
        marks: movers.velocities.clone(),
    };
    constraints.iter_mut().for_each(|constraint| constraint.prepare(&motion.velocities, bounce_threshold));
    for substep in 0..units.substeps {
        motion.integrate_velocities();
        if substep == 0 {
            order.iter().for_each(|&at| constraints[at].warm_start(&mut motion.velocities));
        }
        joints.live.iter().for_each(|linkage| linkage.warm_start(&mut motion));
        joints.live.iter_mut().for_each(|linkage| linkage.solve(&mut motion, true));
        order.iter().for_each(|&at| constraints[at].solve(&mut motion.velocities));
        motion.integrate_positions();
        joints.live.iter_mut().for_each(|linkage| linkage.follow(&motion.travels, units));
        joints.live.iter_mut().for_each(|linkage| linkage.solve(&mut motion, false));
        order.iter().for_each(|&at| constraints[at].relax(&mut motion.velocities, &motion.travels));
    }
    order.iter().for_each(|&at| constraints[at].bounce(&mut motion.velocities, bounce_threshold));
    motion
}

impl Motion {
    fn integrate_velocities(&mut self) {
        let others = self.pushes.as_flattened_mut().iter_mut().zip(self.marks.as_flattened_mut());
        for ((velocity, most), (push, mark)) in
            self.velocities.as_flattened_mut().iter_mut().zip(CLAMP.iter().cycle()).zip(others)
        {
            *push = within(Wrapping(*push) + Wrapping(*velocity) - Wrapping(*mark), 2 * SPEED_CLAMP).0;
            *velocity = within(Wrapping(*velocity) + Wrapping(*push), *most).0;
            *mark = *velocity;
        }
    }

    fn integrate_positions(&mut self) {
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
