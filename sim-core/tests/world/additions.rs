//! Stores that the engine has gained since rules 1.

use retick::Sandbox;
use retick::engine::DeltaCodec;
use retick::prelude::*;

use crate::fixture::{Health, Score, Spot, THING};

/// A game before and after a part of the engine, set up between two of its own components, gained
/// stores.
struct Release {
    has_additions: bool,
}

impl Game for Release {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("release", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        sim.register::<Spot>();
        if self.has_additions {
            sim.declare_additions(|stage| {
                stage.register::<u16>();
                stage.resource_mut::<Score>().0 = 7;
            });
        }
        sim.register::<Health>();
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let thing = sim.spawn(THING).with(Spot::default()).with(Health { points: 3 }).id();
        if sim.engine_rules() > 1 {
            sim.insert(thing, 5_u16);
        }
    }
}

fn played(engine_rules: u16, has_additions: bool) -> Sandbox<Release> {
    let mut game = Sandbox::under(engine_rules, Release { has_additions }, (), 1, 60);
    game.run(5).unwrap();
    game
}

#[test]
fn a_rules_1_world_is_the_same_with_and_without_them() {
    let (mut old, mut new) = (played(1, false), played(2, true));
    assert_eq!(played(1, true).world.hash(), old.world.hash());
    assert_eq!(new.world.format_1_layout(), old.world.format_1_layout());
    let start = |has_additions| Sandbox::under(1, Release { has_additions }, (), 1, 60).world;
    let mut delta = Vec::new();
    DeltaCodec::default().encode(&old.world, &start(false), &mut delta);
    DeltaCodec::default().decode(&delta, &start(true), &mut new.world).unwrap();
    old.run(5).and(new.run(5)).unwrap();
    assert_eq!((new.world.engine_rules(), new.world.hash()), (1, old.world.hash()));
}

#[test]
fn under_rules_2_they_are_state_like_any_other() {
    let (mut game, mut other) = (played(2, true), played(1, true));
    other.world.restore(&game.world.snapshot()).unwrap();
    assert_eq!((other.world.iter::<u16>().count(), other.world.resource()), (5, Score(7)));
    game.edit(|sim| sim.resource_mut::<Score>().0 = 8).unwrap();
    assert_ne!(game.world.hash(), other.world.hash());
}
