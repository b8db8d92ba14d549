//! A player who runs at a foe or at the tower, strafes, jumps and dashes, and shoots a little too
//! eagerly.

use retick::mix;
use retick::prelude::*;

use crate::{Action, Aim, Pad, Runner, Silhouette};

const PLAN_TICKS: u32 = 36;
/// Just over the rifle's cooldown, so that a late command makes the next one too early.
const COMMAND_TICKS: u32 = 22;
/// It steers in 32nds of a turn, so that its input does not change on every tick.
const YAW_MASK: u16 = 0xf800;

/// What `player` holds on `tick`.
pub fn input(world: &World, player: Player, tick: Tick, seed: u64) -> Pad {
    let Some((me, runner)) = world.find_owned::<Runner>(player) else { return Pad::default() };
    let (roll, beat) = plan(player, tick, seed, PLAN_TICKS);
    let here = runner.character.position;
    let yaw = match roll % 8 {
        0..4 if let Some(foe) = nearest_foe(world, me, here) => Aim::along(foe - here).yaw,
        0..6 => Aim::along(-here).yaw,
        _ => (roll >> 48) as u16,
    };
    Pad {
        aim: Aim { yaw: yaw.wrapping_add(!YAW_MASK / 2) & YAW_MASK, pitch: 0 },
        forward: i8::from(!(roll >> 8).is_multiple_of(8)),
        right: ((roll >> 16) % 3) as i8 - 1,
        jump: (roll >> 24).is_multiple_of(3) && beat < 4,
        dash: (roll >> 32).is_multiple_of(3),
    }
}

/// The command that `player` gives on `tick`, aimed at the nearest foe in `world`.
pub fn command(world: &World, player: Player, tick: Tick, seed: u64) -> Option<Action> {
    let (roll, beat) = plan(player, tick, seed, COMMAND_TICKS);
    let (me, runner) = (beat == 0).then(|| world.find_owned::<Runner>(player))??;
    let aim = Aim::along(nearest_foe(world, me, runner.eye()).unwrap_or_default() - runner.eye());
    Some(match roll % 5 {
        0 => Action::Throw(Aim { pitch: aim.pitch.saturating_add(1500), ..aim }),
        1 => Action::Fire(Aim { yaw: aim.yaw.wrapping_add((roll >> 56) as u16 * 4), ..aim }),
        _ => Action::Fire(aim),
    })
}

/// The runner of `player`.
pub fn avatar(world: &World, player: Player) -> Option<Entity> {
    world.find_owned::<Runner>(player).map(|(entity, _)| entity)
}

/// The roll for the stretch of `length_ticks` that `tick` is in, and how far into it `tick` is.
fn plan(player: Player, tick: Tick, seed: u64, length_ticks: u32) -> (u64, u32) {
    let stream = mix(mix(seed, length_ticks.into()), player.0.into());
    let clock = tick.0.wrapping_add(stream as u32 % length_ticks);
    (mix(stream, (clock / length_ticks).into()), clock % length_ticks)
}

fn nearest_foe(world: &World, me: Entity, here: Vec3) -> Option<Vec3> {
    let foes = world.iter::<Silhouette>().filter(|(foe, _)| *foe != me);
    foes.map(|(_, foe)| foe.at).min_by_key(|at| at.distance_squared(here))
}
