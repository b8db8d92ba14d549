//! Islands fall asleep when all their bodies are still, and wake together when one is disturbed.

use retick::math::{Fx, Vec2};
use retick::{Column, Entity, World};

use super::constraint::Constraint;
use super::joints::Joints;
use super::movers::{Activity, Movers};
use super::state::Contact;
use crate::flat::Part;
use crate::flat::{Body, Joint};
use crate::format::Units;
use crate::islands::Islands;

/// The row of [`Body`] that a collider moves with.
pub fn row_of_collider(
    bodies: &Column<Body>,
    parts: &Column<Part>,
    collider: Entity,
) -> Option<usize> {
    bodies.row_of(collider).or_else(|| bodies.row_of(parts.get(collider)?.body))
}

/// Wakes the islands of the bodies in the rows `disturbed`, as the contacts that they fell asleep
/// with link them.
pub fn wake_islands(world: &World, disturbed: &[u32], movers: &mut Movers, islands: &mut Islands) {
    let (bodies, parts) = (world.column::<Body>(), world.column::<Part>());
    islands.reset(bodies.rows().len());
    let contacts =
        world.list::<Contact>().iter().filter(|contact| contact.is_solid()).map(Contact::pair);
    for pair in contacts.chain(world.column::<Joint>().rows().iter().map(|joint| joint.bodies)) {
        let sleeper = |entity| {
            row_of_collider(bodies, parts, entity)
                .filter(|&row| movers.activity(row) == Activity::Asleep)
        };
        if let [Some(a), Some(b)] = pair.map(sleeper) {
            islands.join(a as u32, b as u32);
        }
    }
    disturbed.iter().for_each(|&row| islands.flag(row));
    for (activity, row) in movers.activities.iter_mut().zip(0..) {
        if *activity == Activity::Asleep && islands.is_flagged(row) {
            *activity = Activity::Awake;
        }
    }
}

/// Puts to sleep each island in which every body has been still for long enough.
pub fn settle_islands(
    bodies: &mut Column<Body>,
    (movers, constraints, joints): (&Movers, &[Constraint], &Joints),
    units: &Units,
    islands: &mut Islands,
) {
    islands.reset(movers.list.len());
    let contacts = constraints.iter().map(|constraint| constraint.slots);
    for [a, b] in contacts
        .chain(joints.live.iter().map(|linkage| [linkage.ends[0].slot, linkage.ends[1].slot]))
    {
        let moves = |slot: u32| {
            movers.list[slot as usize].is_woken || movers.velocities[slot as usize] != [0; 4]
        };
        match (movers.list[a as usize].yields, movers.list[b as usize].yields) {
            (true, true) => islands.join(a, b),
            (true, false) if moves(b) => islands.flag(a),
            (false, true) if moves(a) => islands.flag(b),
            _ => {}
        }
    }
    let yielding = || movers.list.iter().zip(0..).filter(|(mover, _)| mover.yields);
    for (mover, slot) in yielding() {
        if bodies.rows()[mover.row as usize].still_ticks < u32::from(units.ticks_to_sleep()) {
            islands.flag(slot);
        }
    }
    for (mover, _) in yielding().filter(|&(_, slot)| !islands.is_flagged(slot)) {
        let body = bodies.row_mut(mover.row as usize);
        (body.velocity, body.angular_velocity, body.still_ticks, body.asleep) =
            (Vec2::ZERO, Fx::ZERO, 0, 1);
    }
}
