//! Pick-ups, and the fountains that put out a new one some time after the last was taken.

use retick::prelude::*;

use crate::{Arena, Event, Fighter, Spot, floor};

/// Something to walk over.
pub const PICKUP: Prefab = Prefab::new("pickup");
/// Where pick-ups appear.
pub const FOUNTAIN: Prefab = Prefab::new("fountain");

const REACH: Fx = fx!(1);
const RESTOCK_TICKS: u32 = 300;

/// What a pick-up gives.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gift {
    /// Health, and the end of any poison.
    Health,
    /// Mana.
    Mana,
}

/// A pick-up, waiting.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pickup {
    /// Its middle.
    #[state(position)]
    pub at: Vec2,
    /// What it gives.
    pub gift: Gift,
}

#[derive(State, Clone, Copy)]
struct Fountain {
    #[state(position)]
    at: Vec2,
    stock: Option<Entity>,
    /// Runs while there is no stock.
    wait: Timer,
}

pub(crate) fn setup(sim: &mut Sim<Arena>) {
    sim.register::<Pickup>();
    let ring = sim.config().ring_half_width(sim.seats());
    for _ in 0..3 + sim.seats() / 8 {
        let at = floor::anywhere(sim.dice(), ring);
        sim.spawn(FOUNTAIN).with(Fountain { at, stock: None, wait: Timer::ticks(1) });
    }
}

pub(crate) fn restock(sim: &mut Sim<Arena>) {
    sim.each(|cx, fountain: &mut Fountain| {
        if !fountain.stock.is_some_and(|pickup| cx.contains(pickup))
            && fountain.wait.advance(cx.pace())
        {
            let gift = if cx.dice().chance(Fx::HALF) { Gift::Health } else { Gift::Mana };
            fountain.stock = Some(cx.spawn(PICKUP).with(Pickup { at: fountain.at, gift }).id());
            fountain.wait = Timer::ticks(RESTOCK_TICKS);
        }
    });
}

pub(crate) fn collect(Arena { abilities, ids }: &Arena, sim: &mut Sim<Arena>) {
    sim.each2(|cx, fighter: &mut Fighter, spot: &mut Spot| {
        let in_reach = cx.iter::<Pickup>().find(|(_, pickup)| pickup.at.is_within(spot.at, REACH));
        if let Some((pickup, &Pickup { gift, .. })) = in_reach.filter(|_| fighter.down.is_done()) {
            let (taker, effect) =
                (cx.entity(), if gift == Gift::Health { ids.healed } else { ids.refreshed });
            abilities.apply(cx, taker, effect).expect("nothing blocks it");
            cx.emit(Event::PickedUp(gift)).subject(pickup);
            cx.despawn(pickup);
        }
    });
}
