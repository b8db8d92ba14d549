//! A player who follows one plan for half a second, and then rolls another.

use retick::mix;
use retick::prelude::*;
use retick_physics::fighting::{Direction, Dpad};

use crate::{Action, Fighter, Pad, fighter, fireball};

const PLAN_TICKS: u32 = 30;
/// How long each direction of a motion is held.
const STEP_TICKS: u32 = 2;
const THROW_RANGE: Fx = fx!(85);
const JAB_RANGE: Fx = fx!(120);
const KICK_RANGE: Fx = fx!(165);

#[derive(Clone, Copy)]
enum Plan {
    Jab,
    Roundhouse,
    Sweep,
    Throw,
    JumpIn,
    Guard,
    Fireball,
    Uppercut,
}

/// A plan that is listed twice is twice as likely.
const PLANS: [Plan; 12] = {
    use Plan::*;
    [Jab, Jab, Roundhouse, Sweep, Throw, Throw, JumpIn, Guard, Guard, Guard, Fireball, Uppercut]
};

/// What `player` holds on `tick`.
pub fn input(world: &World, player: Player, tick: Tick, seed: u64) -> Pad {
    let Some(pair) = fighter::pair(world).filter(|_| player.index() < 2) else {
        return Pad::default();
    };
    let (fighters, foe_side) = (fighter::both(world, pair), 1 - player.index());
    let (me, foe) = (&fighters[player.index()], &fighters[foe_side]);
    let stream = mix(seed, player.0.into());
    // Each bot has its own offset, so that they do not change plans on the same tick.
    let clock = tick.0.wrapping_add(stream as u32 % PLAN_TICKS);
    let plan = PLANS[mix(stream, (clock / PLAN_TICKS).into()) as u32 as usize % PLANS.len()];
    let threatened = foe.action.is_attack() || fireball::of(world, pair[foe_side]).is_some();
    let (direction, buttons) = follow(plan, clock % PLAN_TICKS, me, foe, threatened);
    Pad { dpad: Dpad::holding(direction, me.facing), buttons }
}

/// The fighter of `player`.
pub fn avatar(world: &World, player: Player) -> Option<Entity> {
    world.find_owned::<Fighter>(player).map(|(entity, _)| entity)
}

fn follow(plan: Plan, beat: u32, me: &Fighter, foe: &Fighter, threatened: bool) -> (Direction, u8) {
    use Direction::*;
    let gap = (foe.at.x - me.at.x).abs();
    let tap = |button| if beat % 6 < 3 { button } else { 0 };
    let close_in = |range, direction, button| {
        if gap > range { (Forward, 0) } else { (direction, tap(button)) }
    };
    let special = |motion: [Direction; 3]| match beat / STEP_TICKS {
        step @ 0..3 => (motion[step as usize], 0),
        3 => (motion[2], Pad::PUNCH),
        _ => (DownBack, 0),
    };
    match plan {
        _ if me.action == Action::Jump => {
            (Neutral, if me.velocity.y < fx!(-5) { Pad::KICK } else { 0 })
        }
        Plan::Jab => close_in(
            JAB_RANGE,
            if foe.action == Action::Crouch { Down } else { Neutral },
            Pad::PUNCH,
        ),
        Plan::Roundhouse => close_in(KICK_RANGE, Neutral, Pad::KICK),
        Plan::Sweep => close_in(KICK_RANGE, Down, Pad::KICK),
        Plan::Throw => close_in(THROW_RANGE, Neutral, Pad::THROW),
        Plan::JumpIn => (UpForward, 0),
        Plan::Guard => (if threatened && !foe.is_airborne() { DownBack } else { Back }, 0),
        Plan::Uppercut if gap < KICK_RANGE => special([Forward, Down, DownForward]),
        Plan::Fireball | Plan::Uppercut => special([Down, DownForward, Forward]),
    }
}
