//! Patches against a plain projection, sight against brute force, and sets of seats against a plain
//! set.

use std::collections::BTreeSet;

use retick::engine::visible::{PatchLimit, Projector, Scope, Survey, Viewer};
use retick::prelude::*;
use retick::{Dice, ManyPlayers, Privacy, Sandbox, Sight, Vantage};

const THING: Prefab = Prefab::new("thing");
const SECRET: Prefab = Prefab::new("secret");

#[derive(State, Clone, Copy)]
struct Mover(#[state(position)] Vec3, Vec3);

#[derive(State, Clone, Copy)]
struct Size(Fx);

#[derive(State, Clone, Copy)]
struct Pocket(List<Option<i16>, 3>, u128);

#[derive(State, Clone, Copy)]
struct Wall;

#[derive(State, Clone, Copy)]
struct Meeting(Entity, u8);

/// Does anything to anything. The config is the seed, and whether there is a third dimension.
struct Churn;

fn stir(sim: &mut Sim<Churn>) {
    let (all, depth) = (sim.entities().to_vec(), i32::from(sim.config().1));
    let [one, other] = [(); 2].map(|()| sim.dice().pick(&all).copied());
    let mut anywhere = |most: i32| {
        vec3(
            sim.dice().int(-most, most),
            sim.dice().int(-most, most),
            sim.dice().int(-most, most) * depth,
        )
    };
    let (mover, number) = (Mover(anywhere(20), anywhere(2) / 7), sim.dice().next_u64());
    let owner = [None, Some(Player(0)), Some(Player(1))][number as usize % 3];
    match (sim.dice().below(14), one) {
        (0..=2, _) | (_, None) => {
            _ = sim.spawn(if number % 7 == 0 { SECRET } else { THING }).owner(owner).with(mover)
        }
        (3, Some(one)) => _ = sim.despawn(one),
        (4, Some(one)) => _ = sim.insert(one, mover),
        (5, Some(one)) => _ = sim.remove::<Mover>(one),
        (6, Some(one)) => _ = sim.insert(one, Size(Fx::from((number % 12) as u8))),
        (7, Some(one)) => {
            let items = &[Some(number as i16), None, Some(-1)][..number as usize % 4];
            sim.insert(
                one,
                Pocket(List::from_slice(items).unwrap(), u128::from(number) << (number % 64)),
            );
        }
        (8, Some(one)) => sim.set_owner(one, owner),
        (9, Some(one)) => _ = sim.set_parent(one, other.filter(|_| number % 3 > 0)),
        (10, Some(one)) => _ = sim.tether(one, other.filter(|_| number % 3 == 0)),
        (11, Some(one)) => _ = sim.remove::<Wall>(one).is_none() && sim.insert(one, Wall),
        (12, Some(one)) => sim.edit_list(|list| {
            list.insert(number as usize % (list.len() + 1), Meeting(one, number as u8))
        }),
        (_, Some(one)) => _ = sim.emit(number as u32).source(one),
    }
}

impl Game for Churn {
    type Config = (u64, bool);
    type Input = ();
    type Command = ();
    type Event = u32;

    fn id(&self) -> GameId {
        GameId::new("churn", 1)
    }

    fn setup(&self, config: &(u64, bool), sim: &mut Sim<Self>) {
        sim.seed(config.0);
        sim.prefab(SECRET).private(Privacy::Owner);
        sim.register::<Mover>();
        sim.register::<Pocket>();
        sim.register::<Wall>();
        sim.register_list::<Meeting>();
        sim.reach::<Size>(|_, size| size.0);
        sim.keep_private::<Pocket>(Privacy::Owner);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        (0..4).for_each(|_| stir(sim));
        sim.each(|_, mover: &mut Mover| mover.0 += mover.1);
        sim.edit_list(|list: &mut Vec<Meeting>| list.truncate(6));
    }

    fn see(&self, sight: &mut Sight) {
        let world = sight.world();
        sight.near_where(Vec3::ZERO, sight.radius().unwrap(), |entity, _| {
            !world.has::<Wall>(entity)
        });
    }
}

/// Runs a match, and shows `check` each tick's patch with the scope before it.
fn stream(
    seed: u64,
    mut check: impl FnMut(&mut Scope, &[u8], &mut Projector, (Vantage, Option<Fx>), bool),
) {
    let (mut sandbox, draws) = (Sandbox::new(Churn, (seed, seed % 2 == 1), 2), &mut 0);
    let (mut survey, mut viewer, mut scope) =
        (Survey::new(&sandbox.world), Viewer::default(), Scope::new::<u32>(&sandbox.world));
    let (mut dice, seats) = (Dice::new(seed, 0, draws), Vantage::Seats(Players::first(1)));
    let from = (
        if seed.is_multiple_of(5) { Vantage::Everything } else { seats },
        Some(Fx::from(dice.int(0, 30))),
    );
    sandbox.run(dice.below(40)).unwrap();
    for tick in 0..80 {
        let (told, mut patch, is_exact) =
            (sandbox.step().unwrap(), Vec::new(), dice.below(20) == 0);
        survey.take(&sandbox.world, told.into_iter());
        let allowance =
            if is_exact { PatchLimit::Exact } else { PatchLimit::Bytes(1 << dice.below(11)) };
        viewer.patch((&mut survey, &Churn), from, allowance, &mut patch);
        if tick == 0 {
            scope.open::<u32>(&patch).unwrap();
        } else {
            check(&mut scope, &patch, &mut Projector::new(&sandbox.world), from, is_exact);
        }
    }
}

#[test]
fn a_scope_holds_its_part_of_the_world_whatever_happens_and_whatever_the_budget() {
    let (mut stale, mut told) = (0, Vec::new());
    for seed in 0..150 {
        stream(seed, |scope, patch, truth, from, is_exact| {
            scope.advance::<u32>(patch, &mut told).unwrap_or_else(|| panic!("seed {seed}"));
            let current = scope.world().without_stale();
            let (allowed, confidants) = truth.look(&Churn, from, scope.world().entities());
            assert!(
                current.entities().iter().all(|entity| allowed.contains(entity)),
                "seed {seed}"
            );
            assert_eq!(
                current.diff(&truth.project(current.entities(), from.0, confidants), 3),
                [],
                "seed {seed}"
            );
            let waiting = scope.world().entities().len() - current.entities().len();
            let (due, _) = truth.look(&Churn, from, &[]);
            assert!(
                !is_exact || waiting == 0 && due.iter().all(|&entity| current.contains(entity)),
                "seed {seed}"
            );
            stale += waiting;
        });
    }
    assert!(stale > 1000 && told.len() > 1000);
}

#[test]
fn a_damaged_patch_is_refused_or_gives_a_sound_world() {
    let (mut refused, draws) = (0, &mut 0);
    let mut dice = Dice::new(1, 1, draws);
    for seed in 0..150 {
        stream(seed, |scope, patch, _, _, _| {
            let (mut spoiled, at) = (patch.to_vec(), dice.below(patch.len() as u32) as usize);
            match dice.below(40) {
                0 => spoiled[at] ^= 1 << dice.below(8),
                1 => spoiled.truncate(at),
                2 => spoiled.insert(at, dice.next_u32() as u8),
                _ => {}
            }
            refused += u32::from(scope.advance::<u32>(&spoiled, &mut Vec::new()).is_none());
            let world = scope.world();
            world.clone().restore(&world.snapshot()).unwrap();
        });
    }
    assert!(refused > 100);
}

#[test]
fn near_finds_what_brute_force_does() {
    for seed in 0..200 {
        let (mut sandbox, draws) = (Sandbox::new(Churn, (seed, false), 1), &mut 0);
        let (mut dice, scale) = (Dice::new(seed, 1, draws), Fx::from(1_i32 << (seed % 20)) / 512);
        let fill = |sim: &mut Sim<Churn>| {
            for _ in 0..100 {
                let [x, y, z] = [(); 3].map(|()| dice.between(-scale, scale) * 30);
                let size = if dice.below(4) == 0 {
                    dice.fraction() * dice.fraction() * scale * 30
                } else {
                    Fx::ZERO
                };
                sim.spawn(THING)
                    .with(Mover(vec3(x, y, z * (seed % 2) as i32), Vec3::ZERO))
                    .with(Size(size));
            }
        };
        sandbox.edit(fill).unwrap();
        let (world, radius) = (&sandbox.world, dice.fraction() * scale * 30);
        for (seen_before, reach) in [(&[][..], radius), (world.entities(), radius + radius / 10)] {
            let is_near = |&entity: &Entity| {
                world
                    .position_of(entity)
                    .unwrap()
                    .is_within(Vec3::ZERO, reach + world.get::<Size>(entity).unwrap().0)
            };
            let from = (Vantage::Seats(Players::first(1)), Some(radius));
            let expected: Vec<_> = world.entities().iter().copied().filter(is_near).collect();
            assert_eq!(
                Projector::new(world).look(&Churn, from, seen_before).0,
                expected,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn sets_of_seats_behave_as_plain_sets_do() {
    let draws = &mut 0;
    let mut dice = Dice::new(2, 2, draws);
    for _ in 0..500 {
        let mut some = || -> BTreeSet<_> {
            (0..dice.below(9)).map(|_| Player(dice.below(256) as u8)).collect()
        };
        let plain = [some(), some()];
        let [one, other] = plain.each_ref().map(|set| set.iter().copied().collect::<Players>());
        assert!(one.union(other).iter().eq(plain[0].union(&plain[1]).copied()));
        assert!(one.without(other).iter().eq(plain[0].difference(&plain[1]).copied()));
        assert_eq!(one.intersection(one.union(other)), ManyPlayers::from(one).get());
        assert_eq!(
            (one.len(), one.is_empty(), one.lowest()),
            (plain[0].len(), plain[0].is_empty(), plain[0].first().copied())
        );
        assert!(plain[1].iter().all(|&seat| one.contains(seat) == plain[0].contains(&seat)
            && Players::only(seat).iter().eq([seat])));
    }
    assert!(
        (0..=256).all(|count| Players::below(count).iter().map(Player::index).eq(0..count.into()))
    );
}
