//! A player who chases, wanders or forages, and works through the skills without minding whether
//! they are ready. So some of its commands are rejected.

use retick::mix;
use retick::prelude::*;

use crate::{Action, Heading, Pad, Pickup, Skill, Spot, fighters};

const PLAN_TICKS: u32 = 30;
const COMMAND_TICKS: u32 = 40;
/// A turn of these outlasts every cooldown.
const ROTATION: [Skill; 6] =
    [Skill::Fireball, Skill::Zap, Skill::Stun, Skill::Dash, Skill::Poison, Skill::Shield];

/// The stick of `player` on `tick`.
pub fn input(world: &World, player: Player, tick: Tick, seed: u64) -> Pad {
    let roll = Beat::of(player, tick, seed, PLAN_TICKS).roll;
    let chase = |me| Some((any_foe(world, me, (roll >> 48) as usize)?, fx!(3)));
    let forage = |me| {
        Some((nearest(world, me, world.iter::<Pickup>().map(|(_, pickup)| pickup.at))?, fx!(0.5)))
    };
    let goal = match roll % 8 {
        0..3 => avatar(world, player).and_then(chase),
        3..5 => avatar(world, player).and_then(forage),
        _ => None,
    };
    // Eight directions with a dead zone, like a keyboard, so that the input does not change every
    // tick.
    let [x, y] = match goal {
        Some((offset, near)) => {
            offset.to_array().map(|way| if way.abs() > near { way.signum().round_int() } else { 0 })
        }
        None => [roll >> 8, roll >> 32].map(|bits| (bits % 3) as i32 - 1),
    };
    Pad { x: x as i8 * 127, y: y as i8 * 127 }
}

/// The command that `player` gives on `tick`, aimed at the nearest foe in `world`.
pub fn command(world: &World, player: Player, tick: Tick, seed: u64) -> Option<Action> {
    let beat = Beat::of(player, tick, seed, COMMAND_TICKS);
    let me = beat.starts_now.then(|| avatar(world, player))??;
    // One time in eight it repeats the last skill, which is seldom ready.
    let turn = beat.count.wrapping_sub(u32::from(beat.roll.is_multiple_of(8)));
    let aim = nearest_foe(world, me).map_or(Heading((beat.roll >> 16) as u16), Heading::of);
    Some(Action { skill: ROTATION[turn as usize % ROTATION.len()], aim })
}

/// The command to give straight after `opener`, depending on its key: a slam after a dash.
pub fn follow_up(opener: &Action) -> Option<Action> {
    (opener.skill == Skill::Dash).then_some(Action { skill: Skill::Slam, ..*opener })
}

/// The fighter of `player`.
pub fn avatar(world: &World, player: Player) -> Option<Entity> {
    fighters::of(world, player)
}

/// One of the equal stretches into which a bot divides time. Each bot's start at other ticks.
struct Beat {
    count: u32,
    starts_now: bool,
    roll: u64,
}

impl Beat {
    fn of(player: Player, tick: Tick, seed: u64, length_ticks: u32) -> Self {
        let stream = mix(mix(seed, player.0.into()), length_ticks.into());
        let clock = tick.0.wrapping_add(u32::from(stream as u16));
        let count = clock / length_ticks;
        Self {
            count,
            starts_now: clock.is_multiple_of(length_ticks),
            roll: mix(stream, count.into()),
        }
    }
}

/// The offset to the foe that `roll` picks. It is asked for on every tick, so it does not search.
fn any_foe(world: &World, me: Entity, roll: usize) -> Option<Vec2> {
    let column = world.column::<Spot>();
    let (spots, my_row) = (column.rows(), column.row_of(me)?);
    let foe_row = (my_row + 1 + roll.checked_rem(spots.len() - 1)?) % spots.len();
    Some(spots[foe_row].at - spots[my_row].at)
}

fn nearest_foe(world: &World, me: Entity) -> Option<Vec2> {
    let foes = world.iter::<Spot>().filter(|&(foe, _)| foe != me && fighters::is_up(world, foe));
    nearest(world, me, foes.map(|(_, spot)| spot.at))
}

/// The offset from `me` to the nearest of `places`, by the longer axis.
fn nearest(world: &World, me: Entity, places: impl Iterator<Item = Vec2>) -> Option<Vec2> {
    let here = fighters::place_of(world, me);
    places.map(|place| place - here).min_by_key(|offset| offset.abs().max_element())
}
