//! A player who changes buttons at random.

use retick::mix;
use retick::prelude::*;

use crate::Pad;

/// The mean length of a hold. Each tick ends it with the same chance, so nothing can foresee a
/// change.
const HOLD_TICKS: u64 = 8;

/// What `player` holds on `tick`. It does not depend on the world.
pub fn input(_world: &World, player: Player, tick: Tick, seed: u64) -> Pad {
    let stream = mix(seed, player.0.into());
    let mut rolls = (0..=tick.0).rev().map(|earlier| mix(stream, earlier.into()));
    let last_change = rolls.find(|roll| roll % HOLD_TICKS == 0);
    Pad(last_change.map_or(0, |roll| (roll >> 48) as u16))
}

/// The game has no entities, so a prediction area has no anchor.
pub fn avatar(_world: &World, _player: Player) -> Option<Entity> {
    None
}
