//! Spawning, despawning and queries.

use retick::prelude::*;
use retick::{Dice, Misuse};

use crate::fixture::*;

#[test]
fn columns_keep_their_order_and_find_every_row_like_a_plain_list() {
    let (mut game, mut model, mut draws) = (idle(), Vec::new(), 0);
    let mut dice = Dice::new(1, 0, &mut draws);
    for points in 0..3000 {
        let edit = |sim: &mut Sim<Scripted>| {
            if dice.below(5) < 3 || model.is_empty() {
                model.push((sim.spawn(THING).with(Health { points }).id(), points));
            } else {
                let (gone, _) = model.remove(dice.below(model.len() as u32) as usize);
                assert!(sim.despawn(gone) && !sim.despawn(gone) && !sim.has::<Health>(gone));
            }
        };
        game.edit(edit).unwrap();
        if points % 50 == 0 {
            assert!(
                game.world
                    .iter::<Health>()
                    .map(|(entity, health)| (entity, health.points))
                    .eq(model.clone())
            );
            assert!(
                model
                    .iter()
                    .all(|&(entity, points)| game.world.get(entity) == Some(&Health { points }))
            );
        }
    }
}

#[test]
fn despawning_cascades_and_parents_cannot_loop() {
    let edit = |sim: &mut Sim<Scripted>| {
        let [grandchild, root, bystander] = [(); 3].map(|()| sim.spawn(THING).id());
        let child = sim.spawn(THING).parent(root).id();
        assert!(sim.set_parent(grandchild, Some(child)));
        assert!(!sim.set_parent(root, Some(grandchild)) && !sim.set_parent(root, Some(root)));
        sim.despawn(root);
        assert_eq!(sim.entities(), [bystander]);
    };
    idle().edit(edit).unwrap();
}

#[test]
fn an_id_depends_only_on_its_spawner() {
    let shot = |other_spawns: u32| {
        let edit = |sim: &mut Sim<Scripted>| {
            let [gun, other] = [(); 2].map(|()| sim.spawn(OTHER).id());
            (0..other_spawns).for_each(|_| _ = sim.as_entity(other, |cx| cx.spawn(THING).id()));
            (0..other_spawns).for_each(|_| _ = sim.spawn_from("wave", THING));
            sim.as_entity(gun, |cx| [cx.spawn(THING).id(), cx.spawn(THING).id()])
        };
        idle().edit(edit).unwrap()
    };
    assert_eq!(shot(0), shot(3));
    assert_ne!(shot(0)[0], shot(0)[1]);
}

#[test]
fn a_query_skips_what_it_spawns_and_what_is_despawned_before_its_turn() {
    let edit = |sim: &mut Sim<Scripted>| {
        let all = [1, 2, 3].map(|points| sim.spawn(THING).with(Health { points }).id());
        let mut visited = Vec::new();
        sim.each(|cx, health: &mut Health| {
            visited.push(health.points);
            health.points *= 10;
            let new = cx.spawn(OTHER).id();
            assert!(cx.has::<Health>(new));
            cx.despawn_all([all[0], all[1]]);
        });
        assert_eq!(visited, [1, 3]);
        assert_eq!(sim.column::<Health>().rows(), [30, 100, 100].map(|points| Health { points }));
    };
    idle().edit(edit).unwrap();
}

#[test]
fn a_write_through_the_context_and_one_to_the_copy_both_land() {
    let edit = |sim: &mut Sim<Scripted>| {
        let [first, second] = [(); 2].map(|()| sim.spawn(OTHER).with(Spot::default()).id());
        sim.each2(|cx, spot: &mut Spot, health: &mut Health| {
            spot.at.x += Fx::ONE;
            health.points -= 1;
            let (left, right) = cx.pair_mut::<Spot>(first, second).unwrap();
            (left.hits, right.hits) = (left.hits + 1, right.hits + 2);
        });
        assert_eq!(sim.column::<Spot>().rows(), [2, 4].map(|hits| Spot { at: vec2(1, 0), hits }));
        assert_eq!(sim.get(second), Some(&Health { points: 99 }));
        assert!(sim.pair_mut::<Spot>(first, first).is_none());
    };
    idle().edit(edit).unwrap();
}

#[test]
fn writing_an_undeclared_type_is_an_error_that_says_what_to_add() {
    let error = playing(|sim| _ = sim.spawn(THING).with(Score(1))).step().unwrap_err();
    assert_eq!(
        error.to_string(),
        "a tick wrote Score, which is not declared: call sim.register::<Score>() in setup"
    );
    assert_eq!(
        playing(|sim| _ = sim.prefab(THING).always_predicted()).step(),
        Err(Misuse::OutsideSetup("prefab"))
    );
}
