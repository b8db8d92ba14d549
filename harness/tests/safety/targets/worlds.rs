//! Deltas and snapshots: whatever is accepted must survive a round trip, and be safe to play on.

use std::cell::RefCell;

use retick::engine::{DeltaCodec, Mode, Sandbox};
use retick::{Game, Player, Players, Tick, World};
use retick_arena::Arena;
use retick_duel::Duel;

use super::script::Script;

/// A match in full swing, and two older worlds for a delta to stand on.
pub struct Scene<G: Game> {
    pub game: Sandbox<G>,
    bases: [World; 2],
    deltas: [Vec<u8>; 2],
}

impl<G: Game> Scene<G> {
    fn new(mut game: Sandbox<G>, ticks: u32, mut prepare: impl FnMut(&mut Sandbox<G>, Player, Tick)) -> Self {
        let mut bases = [game.world.clone(), game.world.clone()];
        for tick in (1..=ticks).map(Tick) {
            game.record.players.iter().for_each(|player| prepare(&mut game, player, tick));
            game.step().unwrap();
            if tick.0 + 10 == ticks {
                bases[1] = game.world.clone();
            }
        }
        let deltas = bases.each_ref().map(|base| delta(&game.world, base));
        Self { game, bases, deltas }
    }

    fn try_spoiled(&mut self, mut script: Script, is_affordable: impl Fn(&World) -> bool) -> bool {
        let which = script.below(3);
        let Some(base) = self.bases.get(which) else { return self.try_snapshot(script) };
        let (mut bytes, mut world) = (self.deltas[which].clone(), base.clone());
        script.spoil_some(&mut bytes);
        if DeltaCodec::default().decode(&bytes, base, &mut world).is_err() {
            return false;
        }
        let mut again = base.clone();
        again.restore(&world.snapshot()).expect("a world that was accepted can be sent on");
        assert!(again.diff(&world, 1).is_empty() && again.hash() == world.hash());
        world.diff(&self.game.world, 8).iter().for_each(|difference| drop(difference.to_string()));
        if is_affordable(&world) {
            self.play_on(&mut world);
        }
        true
    }

    fn try_snapshot(&mut self, mut script: Script) -> bool {
        let (mut bytes, mut world) = (self.game.world.snapshot(), self.bases[0].clone());
        script.spoil_some(&mut bytes);
        let expected = if world.restore(&bytes).is_ok() { &self.game.world } else { &self.bases[0] };
        assert_eq!(world.hash(), expected.hash(), "a restore is all or nothing");
        false
    }

    /// A game may call such a world a misuse, but it must not panic or hang.
    pub fn play_on(&mut self, world: &mut World) {
        let Sandbox { runner, record, .. } = &mut self.game;
        runner.clear_scratch();
        for mode in [Mode::Verified, Mode::Verified, Mode::Predicted { guessed: Players::NONE, held: None }] {
            _ = runner.step(world, record, mode);
        }
    }
}

pub fn delta(world: &World, base: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    DeltaCodec::default().encode(world, base, &mut bytes);
    bytes
}

pub fn arena() -> Scene<Arena> {
    let rules = retick_arena::Rules { seed: 3, bodies: 8, ..Default::default() };
    Scene::new(Sandbox::new(Arena::default(), rules, 4), 400, |game, player, tick| {
        game.set_input(player, retick_arena::bot::input(&game.world, player, tick, 3));
        retick_arena::bot::command(&game.world, player, tick, 3).map(|action| game.command(player, action));
    })
}

fn duel() -> Scene<Duel> {
    Scene::new(Sandbox::new(Duel::default(), Default::default(), 2), 400, |game, player, tick| {
        game.set_input(player, retick_duel::bot::input(&game.world, player, tick, 3));
    })
}

pub fn run(bytes: &[u8]) -> bool {
    thread_local! {
        static SCENES: RefCell<(Scene<Arena>, Scene<Duel>)> = RefCell::new((arena(), duel()));
    }
    // Setting up 65,535 bodies is lawful, and would take all of a fuzzer's time.
    let is_small = |world: &World| world.config_as::<retick_arena::Rules>().is_none_or(|it| it.bodies < 64);
    let mut script = Script(bytes);
    SCENES.with_borrow_mut(|(arena, duel)| match script.below(4) {
        0 => duel.try_spoiled(script, |_| true),
        _ => arena.try_spoiled(script, is_small),
    })
}
