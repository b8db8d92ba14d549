//! Clocks, streams, commands, the tracked past and restarts.

use retick::prelude::*;
use retick::{Order, What};

use crate::fixture::*;

#[test]
fn hit_stop_holds_one_entitys_timers_from_the_next_tick() {
    let mut game = playing(|sim| sim.each(|cx, spot: &mut Spot| spot.at.x += cx.pace()));
    let [stopped, slowed] =
        game.edit(|sim| [(); 2].map(|()| sim.spawn(THING).with(Spot::default()).id())).unwrap();
    let edit = |sim: &mut Sim<Scripted>| {
        sim.clock_of(stopped).unwrap().stop_for(2);
        sim.clock_of(slowed).unwrap().set_scale(Fx::HALF);
    };
    game.edit(edit).unwrap();
    for expected in [[0, 1], [0, 2], [2, 3], [4, 4]] {
        game.step().unwrap();
        assert_eq!(
            [stopped, slowed].map(|e| (game.world.get::<Spot>(e).unwrap().at.x * 2).round_int()),
            expected
        );
    }
    game.edit(|sim| sim.clock().stop_for(1)).unwrap();
    game.step().unwrap();
    assert_eq!(game.world.paced_entities().collect::<Vec<_>>(), [(slowed, Fx::ZERO)]);
}

#[test]
fn one_entitys_rolls_do_not_shift_anothers() {
    let roll = |other_rolls: u32| {
        let edit = |sim: &mut Sim<Scripted>| {
            let [first, second] = [(); 2].map(|()| sim.spawn(THING).id());
            (0..other_rolls)
                .for_each(|_| _ = (sim.dice_of(first).unwrap().next_u32(), sim.dice().next_u32()));
            [(); 2].map(|()| sim.dice_of(second).unwrap().next_u32())
        };
        idle().edit(edit).unwrap()
    };
    assert!(roll(0) == roll(5) && roll(0)[0] != roll(0)[1]);
}

#[test]
fn each_command_gets_one_verdict_and_a_dependant_falls_with_its_opener() {
    let mut game = idle();
    let keys = [true, false, true, true, true].map(|allowed| game.command(Player(1), allowed));
    game.record.commands[2].after = Some(keys[1].number);
    game.record.commands[3].after = Some(keys[0].number);
    game.record.commands[4].action = None;
    game.record.commands.push(Order { key: keys[0], after: None, action: Some(true) });
    let happened = game.step().unwrap();
    let (accepted, fell) = (Verdict::Accepted, Verdict::Rejected(Reason::DEPENDENCY));
    let expected = [accepted, Verdict::Rejected(Reason(7)), fell, accepted, Verdict::Expired];
    assert_eq!(keys.map(|key| game.world.verdict(key).unwrap()), expected);
    assert_eq!(
        happened.iter().map(|spawn| spawn.key.unwrap()).collect::<Vec<_>>(),
        [keys[0], keys[3]]
    );
    assert_eq!(game.world.key_of(game.world.entities()[1]), Some(keys[3]));
}

#[test]
fn a_tick_sees_tracked_components_as_far_back_as_the_player_did() {
    let mut game = playing(|sim| {
        let seen = sim.seen_by::<Spot>(Player(0)).next().unwrap().1.at.x;
        sim.resource_mut::<Score>().0 = (seen * 4).round_int() as u32;
        sim.each(|_, spot: &mut Spot| spot.at.x += Fx::ONE);
    });
    game.edit(|sim| sim.spawn(THING).with(Spot::default()).id()).unwrap();
    game.run(10).unwrap();
    // In quarters: no lag, a tick and a quarter, and more than the four ticks that are kept.
    for (view_lag, expected) in [(0, 40), (5, 44 - 5), (200, 48 - 16)] {
        game.record.inputs[0].view_lag = view_lag;
        game.step().unwrap();
        assert_eq!(game.world.resource::<Score>().0, expected);
    }
}

#[test]
fn a_restart_sets_up_again_and_a_snapshot_carries_its_config() {
    let rules = |sim: &mut Sim<Scripted>| match sim.match_ticks() {
        2 => _ = sim.spawn(OTHER),
        3 => sim.finish(),
        _ => {}
    };
    let (mut game, mut joiner) = (playing(rules), playing(rules));
    game.record.restart = Some(1);
    game.run(4).unwrap();
    let late = game.command(Player(0), true);
    game.step().unwrap();
    assert_eq!(
        (game.world.finished_at(), game.world.verdict(late)),
        (Some(Tick(3)), Some(Verdict::Expired))
    );

    game.record.restart = Some(55);
    assert_eq!(game.step().unwrap()[0].what, What::Disappeared(OTHER));
    assert_eq!(
        (game.world.tick(), game.world.match_ticks(), game.world.last_command(Player(0))),
        (Tick(6), 1, 1)
    );
    joiner.world.restore(&game.world.snapshot()).unwrap();
    game.step().and(joiner.step()).unwrap();
    assert_eq!(joiner.world.column::<Health>().rows(), [Health { points: 55 }]);
    assert_eq!(joiner.world.hash(), game.world.hash());
}
