//! So many removals on one tick that rows are left as holes, which nothing may notice.

use std::sync::{Arc, Mutex};

use retick::engine::Mode;
use retick::prelude::*;
use retick::{Dice, What};

use crate::fixture::*;

/// What the world should hold, as plain lists.
#[derive(Default)]
struct Model {
    /// Each with its parent.
    entities: Vec<(Entity, Option<Entity>)>,
    health: Vec<(Entity, i32)>,
    gone: Vec<Entity>,
}

impl Model {
    fn despawn(&mut self, entity: Entity) {
        let (mut doomed, mut next) = (vec![entity], 0);
        while let Some(&parent) = doomed.get(next) {
            doomed.extend(
                self.entities.iter().filter(|held| held.1 == Some(parent)).map(|held| held.0),
            );
            next += 1;
        }
        self.gone.extend(
            self.entities.extract_if(.., |held| doomed.contains(&held.0)).map(|held| held.0),
        );
        self.health.retain(|held| !doomed.contains(&held.0));
    }

    fn spawn(&mut self, sim: &mut Sim<Scripted>, parent: Option<Entity>) {
        let entity = sim.spawn(OTHER).id();
        let parent = parent.filter(|_| sim.set_parent(entity, parent));
        self.entities.push((entity, parent));
        self.health.push((entity, 100));
    }

    fn health_of(&mut self, entity: Entity) -> Option<&mut i32> {
        self.health.iter_mut().find(|held| held.0 == entity).map(|held| &mut held.1)
    }

    #[track_caller]
    fn assert_rows(&self, world: &World) {
        let column = world.column::<Health>();
        assert!(world.entities().iter().eq(self.entities.iter().map(|held| &held.0)));
        assert!(
            column
                .iter()
                .map(|(entity, health)| (entity, health.points))
                .eq(self.health.iter().copied())
        );
        assert!(
            self.health.iter().enumerate().all(|(row, held)| column.row_of(held.0) == Some(row))
        );
    }

    /// One step of any kind, on the visited entity or another. Reads by row come `reads` times in
    /// 1,000.
    fn act(&mut self, cx: &mut Cx<Scripted>, dice: &mut Dice, known: &[Entity], reads: u32) {
        let (own, other) = (cx.entity(), known[dice.below(known.len() as u32) as usize]);
        match dice.below(10) {
            0..=3 => (cx.despawn_self(), self.despawn(own)).0,
            4 => (cx.despawn(other), self.despawn(other)).1,
            5 => self.spawn(cx, Some(other)),
            6 => {
                assert_eq!(
                    cx.remove::<Health>(other).map(|health| health.points),
                    self.health_of(other).copied()
                );
                self.health.retain(|held| held.0 != other);
            }
            7 if !cx.has::<Health>(other) && cx.insert(other, Health { points: 5 }) => {
                self.health.push((other, 5))
            }
            8 if cx.set_parent(other, None) => {
                self.entities
                    .iter_mut()
                    .filter(|held| held.0 == other)
                    .for_each(|held| held.1 = None);
            }
            _ if other != own => {
                cx.get_mut::<Health>(other).into_iter().for_each(|health| health.points += 7);
                self.health_of(other).into_iter().for_each(|points| *points += 7);
            }
            _ => {}
        }
        assert_eq!(cx.contains(other), self.entities.iter().any(|held| held.0 == other));
        assert_eq!(
            cx.get::<Health>(other).map(|health| health.points),
            self.health_of(other).copied()
        );
        if dice.below(1000) < reads {
            self.assert_rows(cx);
            assert_eq!(World::clone(cx).hash(), cx.hash());
        }
    }
}

#[test]
fn whatever_a_crowd_does_while_it_is_visited_the_world_is_as_plain_lists_would_be() {
    for (seed, reads) in [0, 0, 3, 3, 30, 300].into_iter().enumerate() {
        let (mut game, mut model, mut draws) = (idle(), Model::default(), 0);
        let mut dice = Dice::new(seed as u64, 0, &mut draws);
        let edit = |sim: &mut Sim<Scripted>| {
            for number in 0..900 {
                let parent = sim
                    .entities()
                    .get(dice.below(900) as usize)
                    .copied()
                    .filter(|_| number % 3 == 0);
                model.spawn(sim, parent);
            }
            let known = sim.entities().to_vec();
            sim.each(|cx, health: &mut Health| {
                let own = cx.entity();
                assert_eq!(Some(health.points), model.health_of(own).copied());
                model.act(cx, &mut dice, &known, reads);
                if cx.get(own) == Some(health) {
                    health.points += 1;
                    *model.health_of(own).unwrap() += 1;
                }
            });
            model.assert_rows(sim);
            // Outside any query too, with the tick ending on the holes.
            known
                .iter()
                .step_by(2)
                .for_each(|&entity| (sim.despawn(entity), model.despawn(entity)).1);
        };
        game.edit(edit).unwrap();
        model.assert_rows(&game.world);
        let gone = game.runner.occurrences().filter(|it| matches!(it.what, What::Disappeared(_)));
        assert_eq!(gone.filter_map(|it| it.source).collect::<Vec<_>>(), model.gone);
    }
}

#[test]
fn despawning_one_at_a_time_gives_the_world_that_despawning_all_at_once_does() {
    let hashes = [false, true].map(|at_once| {
        let mut game = idle();
        let all: Vec<_> = game
            .edit(|sim| (0..3000).map(|_| sim.spawn(OTHER).owner(Player(0)).id()).collect())
            .unwrap();
        let doomed = all.iter().copied().step_by(3);
        let edit = |sim: &mut Sim<Scripted>| match at_once {
            true => sim.despawn_all(doomed),
            false => doomed.for_each(|entity| assert!(sim.despawn(entity))),
        };
        game.edit(edit).unwrap();
        game.world.hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn frozen_entities_stay_the_frozen_ones_while_a_crowd_around_them_goes() {
    let visited = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&visited);
    let mut game = playing(move |sim| {
        sim.each(|cx, health: &mut Health| {
            if health.points % 3 == 1 {
                cx.despawn_self();
            }
            if health.points % 400 == 1 {
                let mut frozen = Vec::new();
                cx.frozen_rows::<Health>(&mut frozen);
                assert!(
                    frozen
                        .into_iter()
                        .eq(cx.iter::<Health>().map(|(_, health)| health.points % 3 == 0))
                );
            }
        });
        sim.each(|_, health: &mut Health| log.lock().unwrap().push(health.points));
    });
    for points in 0..1500 {
        let entity = game.edit(|sim| sim.spawn(THING).with(Health { points }).id()).unwrap();
        game.runner.policies_mut().set(entity, (points % 3 == 0).then_some(Policy::Relay));
    }
    game.runner
        .step(&mut game.world, &game.record, Mode::Predicted { guessed: Players::NONE, held: None })
        .unwrap();
    assert_eq!(*visited.lock().unwrap(), (2..1500).step_by(3).collect::<Vec<_>>());
}

#[test]
fn a_version_taken_in_the_middle_of_a_tick_changes_with_each_write() {
    let edit = |sim: &mut Sim<Scripted>| {
        let entity = sim.spawn(OTHER).id();
        let [first, again] = [(); 2].map(|()| sim.version_now::<Health>());
        sim.get_mut::<Health>(entity).unwrap().points = 1;
        assert!(first == again && sim.version_now::<Health>() != first);
    };
    idle().edit(edit).unwrap();
}

#[test]
fn a_row_that_is_written_twice_among_holes_keeps_both_writes() {
    let mut game = playing(|sim| {
        let mut turn = 0;
        sim.each(|cx, health: &mut Health| {
            turn += 1;
            // The first half leaves holes, which are still open when the second half is written.
            if turn <= 1000 {
                return cx.despawn_self();
            }
            let entity = cx.entity();
            health.points += 1;
            cx.get_mut::<Health>(entity).unwrap().points += 10;
        });
    });
    game.edit(|sim| (0..2000).for_each(|_| _ = sim.spawn(OTHER))).unwrap();
    game.step().unwrap();
    assert_eq!(game.world.column::<Health>().rows(), [Health { points: 111 }; 1000]);
}
