//! Race: runners go as fast as their players push, for a set number of ticks.

pub mod bots;
pub mod client;

use std::collections::BTreeMap;

use retick::prelude::*;
use serde::Deserialize;

const RUNNER: Prefab = Prefab::new("runner");

/// The game.
#[derive(Clone, Copy)]
pub struct Race;

/// A match's settings, which an order gives as JSON.
#[derive(State, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    /// How long it lasts.
    pub ticks: u32,
}

#[derive(State, Clone, Copy, Default)]
struct Runner {
    distance: u64,
}

impl Game for Race {
    type Config = Rules;
    type Input = u8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("race", 1)
    }

    fn setup(&self, _: &Rules, sim: &mut Sim<Self>) {
        sim.prefab(RUNNER).with(Runner::default());
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        if sim.find_owned::<Runner>(player).is_none() {
            sim.spawn(RUNNER).owner(player);
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each(|cx, runner: &mut Runner| runner.distance += u64::from(cx.input()));
        if sim.tick().0 >= sim.config().ticks {
            sim.finish();
        }
    }
}

/// How far each seat has run.
pub fn standings(world: &World) -> BTreeMap<u8, u64> {
    let runners = world.iter::<Runner>();
    runners.filter_map(|(entity, it)| Some((world.owner_of(entity)?.0, it.distance))).collect()
}
