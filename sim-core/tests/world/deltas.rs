//! Saving, hashing, deltas, snapshots and diffs.

use retick::engine::{DeltaCodec, History, Mode, WorldHasher, tamper};
use retick::prelude::*;
use retick::{Dice, RestoreError};

use crate::fixture::*;

fn churning() -> retick::Sandbox<Scripted> {
    playing(|sim| (0..12).for_each(|_| churn(sim)))
}

#[test]
fn partial_copies_and_cached_hashes_equal_whole_ones_across_rollbacks() {
    let mut game = churning();
    let (mut history, mut hasher) = (History::new(&game.world, 8), WorldHasher::default());
    for tick in (1..300).map(Tick) {
        game.step().unwrap();
        for again in tick.back(tick.0 % 5).0.max(1)..=tick.0 {
            let world = history.prepare(Tick(again));
            game.runner.step(world, &game.record, Mode::Verified).unwrap();
            assert_eq!(hasher.hash(world), world.hash());
        }
        assert_eq!(history.world(tick).hash(), game.world.hash());
    }
    assert_eq!(history.world(Tick(299)).diff(&game.world, 1), []);
    assert!(game.world.entities().len() > 300);
}

#[test]
fn a_delta_against_any_baseline_gives_the_world_back() {
    let (mut game, mut codec) = (churning(), DeltaCodec::default());
    let (mut past, mut out) = (vec![game.world.clone()], game.world.clone());
    for tick in 1..150 {
        game.step().unwrap();
        for (world, base) in [
            (&game.world, &past[tick - 1]),
            (&game.world, &past[tick / 2]),
            (&past[tick / 2], &game.world),
        ] {
            let mut delta = Vec::new();
            codec.encode(world, base, &mut delta);
            codec.decode(&delta, base, &mut out).unwrap();
            assert_eq!(out.hash(), world.hash());
        }
        past.push(game.world.clone());
    }
}

#[test]
fn a_restored_snapshot_continues_exactly() {
    let (mut game, mut fresh) = (churning(), churning());
    game.run(60).unwrap();
    fresh.world.restore(&game.world.snapshot()).unwrap();
    assert_eq!(fresh.world.entities(), game.world.entities());
    game.run(60).and(fresh.run(60)).unwrap();
    assert_eq!(fresh.world.snapshot(), game.world.snapshot());
}

#[test]
fn a_stored_snapshot_of_format_1_opens_whole_and_continues_exactly() {
    let script = Scripted(Box::new(|sim| (0..12).for_each(|_| churn(sim))));
    let (mut game, mut fresh) = (retick::Sandbox::under(1, script, 100, 2, 60), churning());
    game.run(60).unwrap();
    fresh.world.restore(include_bytes!("format-1.snapshot")).unwrap();
    assert_eq!(fresh.world.diff(&game.world, 1), []);
    game.run(60).and(fresh.run(60)).unwrap();
    assert_eq!(fresh.world.hash(), game.world.hash());
}

#[test]
fn the_past_of_a_tracked_component_follows_it_from_the_first_tick_after_a_snapshot() {
    let moving = || playing(|sim| sim.each(|_, spot: &mut Spot| spot.hits += 1));
    let (mut game, mut fresh) = (moving(), moving());
    game.edit(|sim| _ = sim.spawn(THING).with(Spot::default())).unwrap();
    game.run(9).unwrap();
    fresh.world.restore(&game.world.snapshot()).unwrap();
    game.run(1).and(fresh.run(1)).unwrap();
    assert_eq!(fresh.world.diff(&game.world, 1), []);
}

#[test]
fn damaged_bytes_change_nothing_and_whatever_decodes_can_be_played() {
    let (mut game, mut codec, mut draws, mut delta) =
        (churning(), DeltaCodec::default(), 0, Vec::new());
    let start = game.world.clone();
    game.run(8).unwrap();
    codec.encode(&game.world, &start, &mut delta);
    let (snapshot, mut dice, mut out) =
        (game.world.snapshot(), Dice::new(1, 0, &mut draws), start.clone());
    let (mut decoded, mut inconsistent) = (0, 0);
    for _ in 0..4000 {
        let [snapshot, delta] = [&snapshot, &delta].map(|bytes| {
            let (mut bytes, at) = (bytes.clone(), dice.below(bytes.len() as u32) as usize);
            if dice.below(8) == 0 {
                bytes.truncate(at)
            } else {
                bytes[at] ^= 1 << dice.below(8)
            }
            bytes
        });
        out.copy_from(&start);
        let expected = if out.restore(&snapshot).is_ok() { &game.world } else { &start };
        assert_eq!(out.hash(), expected.hash());
        match codec.decode(&delta, &start, &mut out) {
            Ok(()) => {
                decoded +=
                    u32::from(game.runner.step(&mut out, &game.record, Mode::Verified).is_ok())
            }
            Err(error) => inconsistent += u32::from(matches!(error, RestoreError::Inconsistent(_))),
        }
    }
    assert!(
        decoded > 100 && inconsistent > 10,
        "{decoded} decoded, {inconsistent} were inconsistent"
    );
}

#[test]
fn a_foreign_or_newer_snapshot_says_which_it_is() {
    let mut world = idle().world;
    let mut snapshot = world.snapshot();
    assert_eq!(world.restore(b"GIF89a"), Err(RestoreError::NotASnapshot));
    snapshot[6] ^= 1;
    assert_eq!(world.restore(&snapshot), Err(RestoreError::Damaged));
    let mut old = include_bytes!("format-1.snapshot").to_vec();
    old[6] ^= 1;
    assert_eq!(world.restore(&old), Err(RestoreError::OtherLayout));
    snapshot[4] = 9;
    assert_eq!(world.restore(&snapshot), Err(RestoreError::NewerFormat(9)));
}

#[test]
fn a_diff_names_the_entity_the_field_and_both_values() {
    let mut game = idle();
    let entity =
        game.edit(|sim| sim.spawn(OTHER).with(Spot { at: vec2(1, 2), hits: 0 }).id()).unwrap();
    let before = game.world.clone();
    game.edit(|sim| sim.get_mut::<Spot>(entity).unwrap().at.y = fx!(-2.5)).unwrap();
    let found: Vec<_> = before.diff(&game.world, 9).iter().map(ToString::to_string).collect();
    assert_eq!(found, [format!("Spot.at.y of entity {entity}: 2 against -2.5")]);

    let mut tampered = before.clone();
    tamper(&mut tampered);
    assert!(tampered.hash() != before.hash() && tampered.diff(&before, 9).len() == 1);
}

#[test]
fn the_order_of_rows_is_state() {
    let mut game = idle();
    let [first, _] = game.edit(|sim| [(); 2].map(|()| sim.spawn(OTHER).id())).unwrap();
    let before = game.world.clone();
    game.edit(|sim| sim.remove::<Health>(first).map(|health| sim.insert(first, health))).unwrap();
    assert_ne!(before.hash(), game.world.hash());
    assert_eq!(before.diff(&game.world, 9)[0].field, "[0] (order)");
}
