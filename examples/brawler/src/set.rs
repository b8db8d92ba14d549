//! The score of a set: how many matches each player has won on these links.

use retick::prelude::*;

use crate::{FIGHTERS, Name, Profile};

/// A resource that outlasts a restart. Wins go with a seat and a name, so another who takes the
/// seat has none.
#[derive(State, Clone, Copy, Default)]
pub(crate) struct Set([(Name, u16); FIGHTERS]);

/// How many matches of the set the seat's player has won.
pub fn wins(world: &World, player: Player) -> u16 {
    match world.resource::<Set>().0.get(player.index()) {
        Some(&(name, wins)) if name == Profile::of(world, player).name => wins,
        _ => 0,
    }
}

pub(crate) fn count_win(stage: &mut Stage, winner: Player) {
    let entry = (Profile::of(stage, winner).name, wins(stage, winner).saturating_add(1));
    stage.resource_mut::<Set>().0[winner.index()] = entry;
}
