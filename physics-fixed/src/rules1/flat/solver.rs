//! The soft-step solver, as its stages in order.

use super::constraint::Constraint;
use super::joints::Joints;
use super::motion::Motion;
use super::movers::Movers;
use crate::format::Units;
use crate::rules1::arithmetic::{IMMOVABLE, solving_order};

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
    constraints
        .iter_mut()
        .for_each(|constraint| constraint.prepare(&motion.velocities, bounce_threshold));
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
