//! Calls that could lose a write or give a wrong answer in silence.

use retick::prelude::*;
use retick::{Misuse, Sandbox, VIEW_LAG_STEPS};

use crate::fixture::*;

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
enum Stance {
    #[default]
    Idle,
    Walking,
    Stunned(u8),
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
struct Fighter {
    #[state(blend)]
    velocity: Vec2,
    heading: Rot2,
    health: u8,
    stance: Stance,
    foe: Player,
    loot: List<u8, 4>,
    #[state(whole)]
    flags: u8,
}

/// Tracks and moves a fighter for each policy, all owned by seat 0. It ends after 20 ticks.
struct Ring;

const PREFABS: [(Prefab, Policy); 4] = [
    (Prefab::new("full"), Policy::Full),
    (Prefab::new("soft"), Policy::SoftCorrection),
    (Prefab::new("relay"), Policy::Relay),
    (Prefab::new("if owned"), Policy::PredictedIfOwned),
];

impl Game for Ring {
    type Config = i32;
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("ring", 1)
    }

    fn setup(&self, &start: &i32, sim: &mut Sim<Self>) {
        sim.track::<Spot>(8);
        sim.register::<Fighter>();
        for (prefab, policy) in PREFABS {
            sim.prefab(prefab).policy(policy).with(Spot { at: vec2(start, 0), hits: 0 });
            sim.spawn(prefab).owner(Player(0));
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each(|_, spot: &mut Spot| spot.at.x += Fx::ONE);
        if sim.match_ticks() == 20 {
            sim.finish();
        }
    }
}

/// A query changes its copy in one way, and the same row through its context in another.
fn both(
    start: Fighter,
    in_copy: fn(&mut Fighter),
    through_cx: fn(&mut Fighter),
) -> Result<Fighter, Misuse> {
    Sandbox::new(Ring, 0, 1).edit(|sim| {
        let entity = sim.spawn(THING).with(start).id();
        sim.each(|cx, fighter: &mut Fighter| {
            in_copy(fighter);
            through_cx(cx.get_mut(entity).unwrap());
        });
        *sim.get(entity).unwrap()
    })
}

#[test]
fn two_changes_of_one_field_in_a_query_both_count() {
    let loot = List::from_slice(&[1]).unwrap();
    let start = Fighter { health: 100, stance: Stance::Stunned(9), loot, ..Fighter::default() };
    let change = |it: &mut Fighter| {
        it.velocity += vec2(1, 10);
        it.heading = Rot2::from_angle(fx!(0.25)) * it.heading;
        it.health -= 10;
        it.stance = Stance::Stunned(8);
        it.foe = Player(1);
        it.flags |= 1;
        it.loot.push(2).unwrap();
    };
    let end = both(start, change, change).unwrap();
    assert_eq!(
        (end.velocity, end.health, end.stance, end.foe),
        (vec2(2, 20), 80, Stance::Stunned(7), Player(1))
    );
    assert!((end.heading.angle() - fx!(0.5)).abs() < fx!(0.00001) && *end.loot == [1, 2, 2]);
    assert_eq!(end.flags, 1);
    let end = both(start, |it| it.loot.clear(), |it| it.loot.push(3).unwrap()).unwrap();
    assert_eq!(*end.loot, [3]);
    assert_eq!(both(start, |it| it.health -= 60, |it| it.health -= 60).unwrap().health, 0);
}

#[test]
fn two_values_that_cannot_both_count_are_an_error_that_names_the_field() {
    let error = both(
        Fighter::default(),
        |it| it.stance = Stance::Walking,
        |it| it.stance = Stance::Stunned(3),
    );
    assert_eq!(
        error.unwrap_err().to_string(),
        "a query set Fighter.stance both in its copy and through cx: write it one way"
    );
    let error = both(Fighter::default(), |it| it.foe = Player(1), |it| it.foe = Player(2));
    assert_eq!(error, Err(Misuse::WrittenTwice { name: "Fighter", field: "foe" }));
}

#[test]
fn hit_stop_waits_while_the_worlds_clock_stands_still() {
    let stops: [fn(&mut retick::Clock); 2] =
        [|clock| clock.stop_for(9), |clock| clock.set_scale(Fx::ZERO)];
    for stop in stops {
        let mut game = idle();
        let struck = game.edit(|sim| sim.spawn(THING).id()).unwrap();
        game.edit(|sim| (sim.clock_of(struck).unwrap().stop_for(2), stop(sim.clock()))).unwrap();
        game.run(5).unwrap();
        game.edit(|sim| (sim.clock().resume(), sim.clock().set_scale(Fx::ONE))).unwrap();
        let paces = [(); 3].map(|()| game.run(1).map(|()| game.world.pace_of(struck)).unwrap());
        assert_eq!(paces, [Fx::ZERO, Fx::ZERO, Fx::ONE]);
    }
}

/// Runs a tick, and gives the x of each entity as each seat saw it with a lag of 4 ticks.
fn sights(game: &mut Sandbox<Ring>) -> [Vec<i32>; 2] {
    game.record.inputs.iter_mut().for_each(|seat| seat.view_lag = 4 * VIEW_LAG_STEPS);
    game.run(1).unwrap();
    let seen_from = |sim: &Sim<Ring>, seat| {
        let x_of =
            |&entity| sim.seen_by::<Spot>(Player(seat)).find(|it| it.0 == entity).unwrap().1.at.x;
        assert_eq!(sim.seen_by::<Spot>(Player(seat)).count(), sim.entities().len());
        sim.entities().iter().map(x_of).map(Fx::round_int).collect()
    };
    game.edit(|sim| [0, 1].map(|seat| seen_from(sim, seat))).unwrap()
}

#[test]
fn a_look_back_moves_only_what_that_player_saw_in_the_past() {
    let mut game = Sandbox::new(Ring, 0, 2);
    game.run(10).unwrap();
    assert_eq!(sights(&mut game), [[10, 10, 6, 10], [10, 10, 6, 6]]);
    game.edit(|sim| sim.spawn(PREFABS[2].0).id()).unwrap();
    game.run(2).unwrap();
    assert_eq!(
        sights(&mut game)[0],
        [13, 13, 9, 13, 0],
        "a newcomer is drawn where it was spawned"
    );
}

#[test]
fn a_look_back_just_after_a_restart_sees_the_new_match() {
    let mut game = Sandbox::new(Ring, 0, 2);
    game.run(20).unwrap();
    game.record.restart = Some(500);
    assert_eq!(sights(&mut game)[1], [500; 4]);
    assert_eq!(sights(&mut game)[1], [501, 501, 500, 500]);
}
