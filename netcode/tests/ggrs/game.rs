//! A small game in which every input, command and leave changes the world for good, and its script.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use retick::mix;
use retick::prelude::*;

#[derive(Default)]
pub struct Market {
    /// State outside the world, which no sound game has.
    pub hidden: Option<AtomicU64>,
    pub is_cheating: AtomicBool,
}

#[derive(State, Clone, Copy, Debug, Default)]
pub struct Till(pub u64);

#[derive(State, Clone, Copy, Debug)]
pub struct Crate(pub u8);

/// A bid of a multiple of 3 is refused.
pub type Bid = u8;

const CRATE: Prefab = Prefab::new("crate");

fn ring_up(sim: &mut Sim<Market>, value: u64) {
    let Till(total) = sim.resource();
    *sim.resource_mut() = Till(mix(total, value));
}

impl Game for Market {
    type Config = ();
    type Input = u8;
    type Command = Bid;
    type Event = Bid;

    fn id(&self) -> GameId {
        GameId::new("market", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        *sim.resource_mut() = Till(0);
        sim.prefab(CRATE).with(Crate(0));
    }

    fn sanitize(&self, input: u8) -> u8 {
        input.min(200)
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        ring_up(sim, player.0.into());
    }

    fn check(&self, _: &Sim<Self>, _: Player, bid: &Bid) -> Result<(), Reason> {
        if bid.is_multiple_of(3) { Err(Reason(1)) } else { Ok(()) }
    }

    fn apply(&self, sim: &mut Sim<Self>, _: Player, &bid: &Bid) {
        sim.spawn(CRATE).with(Crate(bid));
        sim.emit(bid);
        ring_up(sim, bid.into());
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        for player in sim.players() {
            ring_up(sim, sim.input_of(player).into());
        }
        if self.is_cheating.load(Ordering::Relaxed) {
            ring_up(sim, 1);
        }
        self.hidden.iter().for_each(|count| ring_up(sim, count.fetch_add(1, Ordering::Relaxed)));
    }
}

/// What `player` holds on `tick`.
pub fn input(player: Player, tick: Tick) -> u8 {
    mix(player.0.into(), (tick.0 / 5).into()) as u8
}

/// What `player` bids on `tick`: up to two bids, of which the second depends on the first.
pub fn bids(player: Player, tick: Tick) -> Option<(Bid, Option<Bid>)> {
    let [chance, first, second, ..] = mix(tick.0.into(), player.0.into()).to_le_bytes();
    (chance < 64).then_some((first, (chance < 24).then_some(second)))
}
