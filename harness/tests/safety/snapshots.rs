//! Worlds that decode, and yet could not have come from a game.

use retick::engine::DeltaCodec;

use retick::prelude::*;
use retick::{MAX_WORLD_BYTES, RestoreError, Sandbox, World};
use retick_arena::Arena;
use retick_duel::Duel;
use retick_physics::d2::{self, Body, Collider};

use crate::seeded::sweep;
use crate::targets::game::{Race, Rules};
use crate::targets::worlds::{Scene, delta};

fn arena(ticks: u32) -> Scene<Arena> {
    let rules = retick_arena::Rules { seed: 3, bodies: 8, ..Default::default() };
    Scene::new(Sandbox::new(Arena::default(), rules, 4), ticks, |game, player, tick| {
        game.set_input(player, retick_arena::bot::input(&game.world, player, tick, 3));
        retick_arena::bot::command(&game.world, player, tick, 3)
            .map(|action| game.command(player, action));
    })
}

/// Applies the changes that made `second` out of `base` to `first`.
fn combine(base: &World, first: &World, second: &World) -> Result<(), RestoreError> {
    DeltaCodec::default().decode(&delta(second, base), first, &mut base.clone())
}

#[test]
fn a_cycle_of_parents_is_refused() {
    let mut game = Sandbox::new(Race, Rules::default(), 3);
    game.run(1).unwrap();
    let [root, one, other] = game.world.entities().try_into().unwrap();
    game.edit(|sim| [one, other].map(|child| sim.set_parent(child, Some(root)))).unwrap();
    let base = game.world.clone();
    let [first, second] = [(one, other), (other, one)].map(|(child, parent)| {
        game.world = base.clone();
        assert!(game.edit(|sim| sim.set_parent(child, Some(parent))).unwrap());
        game.world.clone()
    });
    assert_eq!(
        combine(&base, &first, &second),
        Err(RestoreError::Inconsistent("a cycle of parents"))
    );
}

#[test]
fn a_contact_whose_body_or_collider_is_missing_is_harmless() {
    let mut game = arena(20).game;
    let [one, other] = [0, 1].map(|nth| game.world.iter::<Body>().nth(nth).unwrap().0);
    let beside = game.world.get::<Body>(one).unwrap().position + vec2(fx!(0.3), fx!(0));
    game.edit(|sim| sim.get_mut::<Body>(other).unwrap().position = beside).unwrap();
    game.run(1).unwrap();
    assert!(!d2::events(&game.world).is_empty(), "they touch");
    let touching = game.world.clone();
    let removals: [fn(&mut Sim<Arena>, Entity) -> bool; 3] = [
        |sim, entity| sim.remove::<Body>(entity).is_some(),
        |sim, entity| sim.remove::<Collider>(entity).is_some(),
        |sim, entity| sim.despawn(entity),
    ];
    for remove in removals {
        game.world = touching.clone();
        assert!(game.edit(|sim| remove(sim, other)).unwrap());
        let mut fresh = arena(20).game;
        fresh.world.restore(&game.world.snapshot()).unwrap();
        fresh.record.clone_from(&game.record);
        game.run(30).and(fresh.run(30)).unwrap();
        assert_eq!(fresh.world.hash(), game.world.hash());
    }
}

struct Hoard;

impl Game for Hoard {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("hoard", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        sim.register_list::<[u64; 128]>();
        sim.register_list::<[i64; 128]>();
    }

    fn tick(&self, _: &mut Sim<Self>) {}
}

#[test]
fn small_deltas_cannot_add_up_to_a_world_past_the_limit() {
    let (mut game, rows) = (Sandbox::new(Hoard, (), 1), MAX_WORLD_BYTES / 1024 * 6 / 10);
    let base = game.world.clone();
    game.edit(|sim| sim.set_list(&vec![[0_u64; 128]; rows])).unwrap();
    let first = std::mem::replace(&mut game.world, base.clone());
    game.edit(|sim| sim.set_list(&vec![[0_i64; 128]; rows])).unwrap();
    assert_eq!(combine(&base, &first, &game.world), Err(RestoreError::TooLarge));
}

#[test]
fn spoiled_worlds_of_the_reference_games_are_refused_or_harmless() {
    // Setting up 65,535 bodies is lawful, and slow.
    let is_small = |world: &World| {
        world.config_as::<retick_arena::Rules>().is_none_or(|rules| rules.bodies < 64)
    };
    let mut brawl = arena(400);
    sweep(|script| brawl.try_spoiled(script, is_small), 10_000, 64, 5);
    let mut bout = Scene::new(
        Sandbox::new(Duel::default(), Default::default(), 2),
        400,
        |game, player, tick| {
            game.set_input(player, retick_duel::bot::input(&game.world, player, tick, 3));
        },
    );
    sweep(|script| bout.try_spoiled(script, |_| true), 3000, 64, 5);
}
