//! A game whose tick is whatever closure a test gives it.

use retick::Sandbox;
use retick::prelude::*;

pub const THING: Prefab = Prefab::new("thing");
pub const OTHER: Prefab = Prefab::new("other");

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Spot {
    #[state(position, blend)]
    pub at: Vec2,
    pub hits: u8,
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Health {
    pub points: i32,
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Bag {
    pub items: List<u16, 40>,
    pub best: Option<Entity>,
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Score(pub u32);

type Script = dyn Fn(&mut Sim<Scripted>) + Send + Sync;

pub struct Scripted(pub Box<Script>);

impl Game for Scripted {
    type Config = u32;
    type Input = i8;
    type Command = bool;
    type Event = u8;

    fn id(&self) -> GameId {
        GameId::new("scripted", 1)
    }

    fn setup(&self, config: &u32, sim: &mut Sim<Self>) {
        sim.seed((*config).into());
        sim.register::<Spot>();
        sim.register::<Bag>();
        sim.register_list::<u64>();
        sim.resource_mut::<Score>();
        sim.prefab(OTHER).with(Health { points: *config as i32 });
        sim.track::<Spot>(4);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        self.0(sim);
    }

    fn check(&self, _: &Sim<Self>, _: Player, allowed: &bool) -> Result<(), Reason> {
        allowed.then_some(()).ok_or(Reason(7))
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, _: &bool) {
        sim.spawn(THING).owner(player);
    }
}

pub fn playing(tick: impl Fn(&mut Sim<Scripted>) + Send + Sync + 'static) -> Sandbox<Scripted> {
    Sandbox::new(Scripted(Box::new(tick)), 100, 2)
}

pub fn idle() -> Sandbox<Scripted> {
    playing(|_| {})
}

/// One random change of any kind that a world can undergo.
pub fn churn(sim: &mut Sim<Scripted>) {
    let pick = |sim: &mut Sim<Scripted>| {
        let count = sim.entities().len() as u32;
        let row = sim.dice().below(count);
        sim.entities().get(row as usize).copied().unwrap_or(Entity::from_bits(0))
    };
    let (entity, other, value) = (pick(sim), pick(sim), sim.dice().next_u32());
    let roll = sim.dice().below(14);
    match roll {
        0..=2 => _ = sim.spawn(OTHER).with(Spot { at: vec2(value as i32, 1), hits: 0 }),
        3 => _ = sim.spawn(THING).owner(Player(1)).parent(other),
        4 => _ = sim.despawn(entity),
        5 => _ = sim.remove::<Spot>(entity),
        6 => {
            _ = sim.insert(
                entity,
                Bag { items: List::from_slice(&[value as u16; 33]).unwrap(), best: Some(other) },
            )
        }
        7 => _ = sim.get_mut::<Health>(entity).map(|health| health.points = value as i32),
        8 => _ = sim.get_mut::<Bag>(entity).map(|bag| bag.items.remove(3)),
        9 => sim.edit_list(|list| list.resize(value as usize % 600, u64::from(value))),
        10 => sim.resource_mut::<Score>().0 = value,
        11 => _ = sim.set_parent(entity, Some(other)),
        12 => _ = sim.dice_of(entity).map(|mut dice| dice.next_u32()),
        _ => sim.teleport(entity),
    }
}
