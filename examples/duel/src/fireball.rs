//! Fireballs: one for each fighter at a time. Two that meet destroy each other.

use retick::prelude::*;
use retick_physics::fighting::{Facing, Rect};

use crate::{Duel, Fighter, FrameData};

/// A fireball, the child of the fighter who cast it.
pub const FIREBALL: Prefab = Prefab::new("fireball");

/// A fireball in flight.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fireball {
    /// Its middle.
    #[state(position, blend)]
    pub at: Vec2,
    /// Which way it flies.
    pub facing: Facing,
}

impl Fireball {
    /// Its hit box, on the stage.
    pub fn rect(&self, data: &FrameData) -> Rect {
        data.fireball.rect.placed(self.at, self.facing)
    }
}

/// The fireball that `caster` has in flight.
pub(crate) fn of(world: &World, caster: Entity) -> Option<(Entity, Fireball)> {
    world.children_of(caster).find_map(|child| Some((child, *world.get(child)?)))
}

pub(crate) fn release(cx: &mut Cx<Duel>, data: &FrameData, fighter: &Fighter) {
    let (caster, owner, facing) = (cx.entity(), cx.owner(), fighter.facing);
    let at = fighter.at + facing.orient(data.fireball.from);
    cx.spawn(FIREBALL).parent(caster).owner(owner).with(Fireball { at, facing });
}

pub(crate) fn fly(sim: &mut Sim<Duel>, data: &FrameData) {
    sim.each(|cx, fireball: &mut Fireball| {
        fireball.at.x += fireball.facing.forward(data.fireball.speed);
        if fireball.at.x.abs() > data.walls().right {
            cx.despawn_self();
        }
    });
    let column = sim.column::<Fireball>();
    if let (&[first, second], [one, other]) = (column.entities(), column.rows())
        && one.rect(data).overlap(other.rect(data)).is_some()
    {
        sim.despawn_all([first, second]);
    }
}
