//! Worlds that share their pages: against plain copies, and for what they cost.

use retick::columns::{Excerpt, StoreId};
use retick::engine::{DeltaCodec, History, Mode, WorldHasher};
use retick::prelude::*;
use retick::{Dice, Sandbox};

use crate::fixture::*;

fn add_level(game: &mut Sandbox<Scripted>, things: i32) {
    let thing = |sim: &mut Sim<Scripted>, x| {
        _ = sim.spawn(OTHER).with(Bag::default()).with(Spot { at: vec2(x, 0), hits: 0 })
    };
    game.edit(|sim| (0..things).for_each(|x| thing(sim, x))).unwrap();
}

/// Through every way of reading one: by entity, by row, as slices, and as bytes.
#[track_caller]
fn assert_same(world: &World, plain: &World) {
    assert!(world.iter::<Bag>().eq(plain.iter::<Bag>()));
    assert!(plain.iter::<Spot>().all(|(entity, spot)| world.get(entity) == Some(spot)));
    assert_eq!((world.entities(), world.list::<u64>()), (plain.entities(), plain.list::<u64>()));
    assert_eq!(world.column::<Health>().rows(), plain.column::<Health>().rows());
    assert!(world.hash() == plain.hash() && world.snapshot() == plain.snapshot());
}

#[test]
fn under_rollbacks_that_change_the_past_every_held_world_equals_a_plain_copy() {
    // A wrong guess changes the number of rolls, and so all that follows.
    let mut game = playing(|sim| (0..sim.input_of(Player(0))).for_each(|_| churn(sim)));
    add_level(&mut game, 1200);
    let (mut history, mut plain) = (History::new(&game.world, 8), vec![game.world.clone()]);
    let (mut hasher, mut codec, mut draws) = (WorldHasher::default(), DeltaCodec::default(), 0);
    let (mut dice, mut kept) =
        (Dice::new(2, 0, &mut draws), (history.keep(Tick(0)), game.world.clone()));
    let mut decoded = kept.0.clone();
    for head in 1..80_u32 {
        let first = head.saturating_sub(dice.below(5)).max(1);
        plain.truncate(first as usize);
        for tick in first..=head {
            game.set_input(Player(0), dice.below(12) as i8);
            game.world.copy_from(&plain[tick as usize - 1]);
            game.step().unwrap();
            plain.push(game.world.clone());
            game.runner.step(history.prepare(Tick(tick)), &game.record, Mode::Verified).unwrap();
        }
        let [one, other] = [(); 2].map(|()| head.saturating_sub(dice.below(7)));
        if dice.below(4) == 0 {
            game.runner.edit(history.world_mut(Tick(one)), churn).unwrap();
            game.runner.edit(&mut plain[one as usize], churn).unwrap();
        }
        for tick in head.saturating_sub(6)..=head {
            assert_eq!(
                hasher.hash(history.world(Tick(tick))),
                plain[tick as usize].hash(),
                "tick {tick}"
            );
        }
        assert_same(history.world(Tick(one)), &plain[one as usize]);

        let (mut delta, base) = (Vec::new(), history.world(Tick(other)));
        codec.encode(history.world(Tick(one)), base, &mut delta);
        codec.decode(&delta, base, &mut decoded).unwrap();
        assert_eq!(decoded.hash(), plain[one as usize].hash());

        if head % 20 == 0 {
            assert_same(&kept.0, &kept.1);
            history.keep_in(Tick(other), &mut kept.0);
            kept.1.copy_from(&plain[other as usize]);
        }
        head.checked_sub(7).inspect(|&tick| history.release(Tick(tick)));
    }
}

/// Changes one spot as the physics does in a tick that runs again, which leaves the column a draft.
fn lend_spots(sim: &mut Sim<Scripted>) {
    let store = StoreId::component::<Spot>(sim).unwrap();
    let [mut saved, mut changes] = [(); 2].map(|()| Excerpt::new(sim));
    saved.save(sim, store, None);
    let row = sim.tick().0 * 37 % 1000;
    sim.column_mut::<Spot>().row_mut(row as usize).hits += 1;
    changes.select(sim, store, &[row]);
    (0..1000).step_by(50).for_each(|row| sim.column_mut::<Spot>().row_mut(row).at.y += Fx::ONE);
    saved.restore(sim, store, &changes);
}

#[test]
fn a_column_that_borrows_its_pages_reads_and_writes_as_a_plain_one() {
    let script = |lends: bool| {
        move |sim: &mut Sim<Scripted>| {
            (0..sim.input_of(Player(0))).for_each(|_| churn(sim));
            if lends {
                lend_spots(sim);
            } else {
                let row = sim.tick().0 * 37 % 1000;
                sim.column_mut::<Spot>().row_mut(row as usize).hits += 1;
            }
            (0..3).for_each(|_| churn(sim));
            // From here on it is never a draft again.
            if sim.tick() == Tick(70) {
                sim.resource_mut::<Score>().0 =
                    sim.column::<Spot>().rows().iter().map(|spot| u32::from(spot.hits)).sum();
            }
        }
    };
    let [mut lending, mut game] = [true, false].map(|lends| playing(script(lends)));
    [&mut lending, &mut game].into_iter().for_each(|game| add_level(game, 1200));
    let (mut history, mut plain) = (History::new(&lending.world, 8), vec![game.world.clone()]);
    for head in 1..80_u32 {
        let first = head.saturating_sub(head % 5).max(1);
        plain.truncate(first as usize);
        for tick in first..=head {
            game.set_input(Player(0), (retick::mix(head.into(), tick.into()) % 9) as i8);
            game.world.copy_from(&plain[tick as usize - 1]);
            game.step().unwrap();
            plain.push(game.world.clone());
            lending.runner.step(history.prepare(Tick(tick)), &game.record, Mode::Verified).unwrap();
        }
        for tick in head.saturating_sub(5)..=head {
            assert_same(history.world(Tick(tick)), &plain[tick as usize]);
        }
        assert_same(&history.world(Tick(head)).clone(), &game.world);
    }
}

#[test]
fn a_world_that_was_kept_can_be_played_on_without_changing_the_history() {
    let mut game = playing(|sim| (0..20).for_each(|_| churn(sim)));
    add_level(&mut game, 600);
    let (mut history, start) = (History::new(&game.world, 4), game.world.clone());
    let mut kept = history.keep(Tick(0));
    history.prepare(Tick(1));
    for _ in 0..20 {
        game.step().unwrap();
        game.runner.step(&mut kept, &game.record, Mode::Verified).unwrap();
    }
    assert_same(&kept, &game.world);
    assert_same(history.world(Tick(0)), &start);
}

/// A level, and a few things at its end that come, change and go.
struct Siege;

impl Game for Siege {
    type Config = u32;
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("siege", 1)
    }

    fn setup(&self, walls: &u32, sim: &mut Sim<Self>) {
        sim.register::<Health>();
        (0..*walls).for_each(|_| _ = sim.spawn(THING).with(Bag::default()).with(Spot::default()));
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        if sim.tick().0.is_multiple_of(4) {
            sim.spawn(OTHER).with(Spot::default()).with(Health { points: 30 });
        }
        sim.each2(|cx, health: &mut Health, spot: &mut Spot| {
            (health.points, spot.hits) = (health.points - 1, spot.hits + 1);
            if health.points == 0 {
                cx.despawn_self();
            }
        });
    }
}

#[test]
fn a_level_is_held_once_and_a_steady_tick_allocates_nothing() {
    let mut game = Sandbox::new(Siege, 50_000, 1);
    let (mut copy, mut history) = (None, None);
    let level = allocation_counter::measure(|| copy = Some(game.world.clone())).bytes_current;
    let mut run = |history: &mut History, heads: core::ops::Range<u32>| {
        for tick in heads.flat_map(|head| head.saturating_sub(3).max(1)..=head) {
            game.runner.step(history.prepare(Tick(tick)), &game.record, Mode::Verified).unwrap();
        }
    };
    let held = allocation_counter::measure(|| {
        run(history.insert(History::new(copy.as_ref().unwrap(), 128)), 1..600)
    });
    assert!(
        held.bytes_current < 3 * level,
        "{} bytes for 128 worlds of {level}",
        held.bytes_current
    );
    assert_eq!(
        allocation_counter::measure(|| run(history.as_mut().unwrap(), 600..900)).count_total,
        0
    );
}
