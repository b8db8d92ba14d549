//! A game that costs next to nothing, and still has all that a session must carry: entities with
//! parents, commands, events, an input that not every bit pattern is, and an end.

use retick::prelude::*;
use retick_netcode::InputRequest;

const RUNNER: Prefab = Prefab::new("runner");
const FLAG: Prefab = Prefab::new("flag");

#[derive(Clone, Copy)]
pub struct Race;

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Rules {
    /// With 0 it never finishes.
    pub finish_tick: u8,
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Pad {
    pub step: i8,
    pub hop: bool,
}

/// Plants a flag for this many ticks.
#[derive(State, Clone, Copy, Debug, PartialEq)]
pub struct Plant(pub u8);

#[derive(State, Clone, Copy, Debug, Default)]
pub struct Runner {
    #[state(position, blend)]
    pub at: Vec2,
}

/// What a runner has planted.
#[derive(State, Clone, Copy, Debug, Default)]
pub struct Garden {
    pub lives: List<u16, 20>,
    pub newest: Option<Entity>,
}

impl Game for Race {
    type Config = Rules;
    type Input = Pad;
    type Command = Plant;
    type Event = u8;

    fn id(&self) -> GameId {
        GameId::new("race", 1)
    }

    fn setup(&self, _: &Rules, sim: &mut Sim<Self>) {
        sim.prefab(RUNNER).with(Runner::default()).with(Garden::default());
        sim.register_list::<Player>();
        sim.resource_mut::<u32>();
        sim.register::<Plant>();
        sim.track::<Runner>(4);
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        sim.spawn(RUNNER).owner(player);
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        sim.find_owned::<Runner>(player)
            .map(|(runner, _)| runner)
            .map(|runner| sim.despawn(runner));
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, plant: &Plant) {
        if let Some(runner) = sim.find_owned::<Runner>(player).map(|(runner, _)| runner) {
            let newest = sim.get::<Garden>(runner).and_then(|garden| garden.newest);
            let parent = newest.filter(|&flag| sim.contains(flag)).unwrap_or(runner);
            let flag = sim.spawn(FLAG).with(Plant(plant.0 % 16)).parent(parent).id();
            if let Some(garden) = sim.get_mut::<Garden>(runner) {
                (garden.newest, _) = (Some(flag), garden.lives.push(plant.0.into()));
            }
            sim.edit_list(|planters| {
                planters.truncate(15);
                planters.insert(0, player);
            });
            *sim.resource_mut() = sim.dice_of(flag).map_or(0, |mut dice| dice.next_u32());
            sim.emit(plant.0);
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each(|cx, runner: &mut Runner| {
            runner.at += vec2(cx.input().step, u8::from(cx.input().hop))
        });
        sim.each(|cx, plant: &mut Plant| match plant.0.checked_sub(1) {
            Some(left) => plant.0 = left,
            None => cx.despawn_self(),
        });
        if sim.match_ticks() == u32::from(sim.config().finish_tick) {
            sim.finish();
        }
    }
}

/// An input that changes every few ticks.
pub fn bot(InputRequest { player, tick, .. }: InputRequest) -> Pad {
    let roll = retick::mix(player.0.into(), (tick.0 / 5).into());
    Pad { step: roll as i8, hop: roll >> 8 & 1 == 1 }
}
