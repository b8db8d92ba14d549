//! A player who goes for the nearest foe, and makes for the island when off it.

use retick::mix;
use retick::prelude::*;
use retick_physics::fighting::{Dpad, Facing};

use crate::{Action, Fighter, ISLAND_HALF_SIZE, Pad, Skill};

/// How long it keeps to one whim.
const WHIM_TICKS: u32 = 20;
const SKILL_TICKS: u64 = 60;
const REACH: Fx = fx!(1.4);

/// The fighter of `player`.
pub fn avatar(world: &World, player: Player) -> Option<Entity> {
    world.find_owned::<Fighter>(player).map(|(entity, _)| entity)
}

/// The way from a fighter to the nearest other who is on the stage.
fn way_to_foe(world: &World, me: Entity) -> Option<Vec2> {
    let foes = world.iter::<Fighter>().filter(|(foe, it)| *foe != me && it.action != Action::Out);
    foes.map(|(foe, _)| Fighter::place(world, foe) - Fighter::place(world, me))
        .min_by_key(|way| way.length())
}

/// What `player` holds on `tick`.
pub fn input(world: &World, player: Player, tick: Tick, seed: u64) -> Pad {
    let Some((entity, me)) = world.find_owned::<Fighter>(player) else { return Pad::default() };
    let (at, stream) = (Fighter::place(world, entity), mix(seed, player.0.into()));
    let clock = tick.0.wrapping_add(stream as u32 % WHIM_TICKS);
    let (whim, tap) =
        (
            mix(stream, (clock / WHIM_TICKS).into()) % 8,
            |button| if clock % 10 < 3 { button } else { 0 },
        );
    let toward = |x: Fx| Dpad { left: x < Fx::ZERO, right: x > Fx::ZERO, ..Dpad::default() };
    if at.x.abs() > ISLAND_HALF_SIZE.x - Fx::HALF || at.y < Fx::ZERO {
        let is_sinking = me.velocity.y < Fx::ZERO && at.y < Fx::TWO;
        return Pad { dpad: toward(-at.x), buttons: if is_sinking { tap(Pad::JUMP) } else { 0 } };
    }
    match way_to_foe(world, entity) {
        _ if whim == 0 => Pad { dpad: toward(-at.x), buttons: tap(Pad::JUMP) },
        Some(way) if whim > 1 => {
            let (is_near, is_above, is_below) =
                (way.x.abs() < REACH, way.y > Fx::ONE, way.y < Fx::NEG_ONE);
            let faces = me.facing == me.facing.toward(way.x);
            let dpad = Dpad {
                up: is_above,
                down: is_below,
                ..toward(if is_near && faces { Fx::ZERO } else { way.x })
            };
            let button = match () {
                () if way.y > Fx::TWO => Pad::JUMP,
                () if !is_near || is_below => 0,
                () if whim > 4 => Pad::SMASH,
                () => Pad::JAB,
            };
            Pad { dpad, buttons: tap(button) }
        }
        _ => Pad::default(),
    }
}

/// A skill for `tick`, now and then. It does not look at cooldowns, so some are rejected.
pub fn command(world: &World, player: Player, tick: Tick, seed: u64) -> Option<Skill> {
    let ((entity, me), roll) =
        (world.find_owned::<Fighter>(player)?, mix(mix(!seed, player.0.into()), tick.0.into()));
    let faces_middle = me.facing == Facing::Right.toward(-Fighter::place(world, entity).x);
    roll.is_multiple_of(SKILL_TICKS).then_some(if faces_middle && roll >> 32 & 1 == 0 {
        Skill::Lunge
    } else {
        Skill::Shield
    })
}
