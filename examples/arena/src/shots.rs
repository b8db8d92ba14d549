//! Shots. They fly over the balls, and end on a fighter, at a wall or at their range.

use retick::prelude::*;

use crate::attacks::{self, Sweep};
use crate::{Arena, Spot, fighters};

/// A shot, owned by the player who fired it.
pub const SHOT: Prefab = Prefab::new("shot");

const RANGE: Fx = fx!(14);

/// A kind of shot.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missile {
    /// It burns, and ends in a blast.
    Fireball,
    /// It stuns.
    Bolt,
    /// It poisons.
    Dart,
}

impl Missile {
    /// How near it must pass to hit.
    pub fn radius(self) -> Fx {
        if self == Self::Fireball { fx!(0.4) } else { fx!(0.2) }
    }

    fn speed(self) -> Fx {
        if self == Self::Fireball { fx!(16) } else { fx!(24) }
    }
}

/// A shot in flight.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shot {
    /// Its middle.
    #[state(position, blend)]
    pub at: Vec2,
    /// Of length 1.
    pub direction: Vec2,
    /// How much farther it can fly.
    pub range: Fx,
    /// What it is.
    pub missile: Missile,
    /// The fighter who fired it, whom it never hits.
    pub shooter: Entity,
}

pub(crate) fn shoot(cx: &mut Cx<Arena>, missile: Missile, direction: Vec2) {
    let (shooter, owner) = (cx.entity(), cx.owner());
    let at = fighters::place_of(cx, shooter);
    cx.spawn(SHOT).owner(owner).with(Shot { at, direction, range: RANGE, missile, shooter });
}

pub(crate) fn fly(arena: &Arena, sim: &mut Sim<Arena>) {
    let (half_width, tick_seconds) = (sim.config().half_width(), sim.tick_seconds());
    sim.each(|cx, shot: &mut Shot| {
        let length = (shot.missile.speed() * tick_seconds * cx.pace()).min(shot.range);
        let path = Sweep {
            from: shot.at,
            direction: shot.direction,
            length,
            radius: shot.missile.radius(),
        };
        let found = path.first_victim(
            cx,
            shot.shooter,
            cx.iter::<Spot>().map(|(entity, &spot)| (entity, spot)),
        );
        shot.at = path.at(found.map_or(length, |(along, _)| along));
        shot.range -= length;
        if found.is_some() || shot.range == Fx::ZERO || shot.at.abs().max_element() >= half_width {
            // What it does in the end still belongs to the command that fired it.
            cx.with_key(cx.key_of(cx.entity()), |cx| {
                land(arena, cx, shot, found.map(|(_, victim)| victim))
            });
        }
    });
}

fn land(Arena { abilities, ids }: &Arena, cx: &mut Cx<Arena>, shot: &Shot, victim: Option<Entity>) {
    let effect = match shot.missile {
        Missile::Fireball => ids.burnt,
        Missile::Bolt => ids.stunned,
        Missile::Dart => ids.poisoned,
    };
    if let Some(victim) = victim {
        attacks::strike(abilities, cx, shot.shooter, victim, effect);
    }
    if shot.missile == Missile::Fireball {
        attacks::blast(cx, shot.at);
    }
    cx.despawn_self();
}
