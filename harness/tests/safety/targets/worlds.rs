//! Deltas and snapshots: whatever is accepted must survive a round trip, and be safe to play on.

use std::cell::RefCell;

use retick::engine::{DeltaCodec, Mode};

use retick::{Game, Player, Players, Sandbox, Tick, World, mix};

use super::game::{Pad, Plant, Race, Rules};
use super::script::Script;

/// A match in full swing, and two older worlds for a delta to stand on.
pub struct Scene<G: Game> {
    pub game: Sandbox<G>,
    bases: [World; 2],
    deltas: [Vec<u8>; 2],
}

impl<G: Game> Scene<G> {
    pub fn new(
        mut game: Sandbox<G>,
        ticks: u32,
        mut prepare: impl FnMut(&mut Sandbox<G>, Player, Tick),
    ) -> Self {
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

    pub fn try_spoiled(&mut self, script: &[u8], is_affordable: impl Fn(&World) -> bool) -> bool {
        let mut script = Script(script);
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
        let expected =
            if world.restore(&bytes).is_ok() { &self.game.world } else { &self.bases[0] };
        assert_eq!(world.hash(), expected.hash(), "a restore is all or nothing");
        false
    }

    /// A game may call such a world a misuse, but it must not panic or hang.
    pub fn play_on(&mut self, world: &mut World) {
        let Sandbox { runner, record, .. } = &mut self.game;
        runner.clear_scratch();
        for mode in
            [Mode::Verified, Mode::Verified, Mode::Predicted { guessed: Players::NONE, held: None }]
        {
            _ = runner.step(world, record, mode);
        }
    }
}

pub fn delta(world: &World, base: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    DeltaCodec::default().encode(world, base, &mut bytes);
    bytes
}

pub fn run(bytes: &[u8]) -> bool {
    fn race() -> Scene<Race> {
        Scene::new(Sandbox::new(Race, Rules::default(), 4), 60, |game, player, tick| {
            let roll = mix(player.0.into(), tick.0.into());
            game.set_input(player, Pad { step: roll as i8, hop: roll >> 8 & 1 == 1 });
            (roll >> 16 & 7 == 0).then(|| game.command(player, Plant((roll >> 24) as u8)));
        })
    }
    thread_local!(static SCENE: RefCell<Scene<Race>> = RefCell::new(race()));
    SCENE.with_borrow_mut(|scene| scene.try_spoiled(bytes, |_| true))
}
