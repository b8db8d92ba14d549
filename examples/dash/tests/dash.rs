//! The rules of dash, and bots playing it.

use retick::engine::{Mode, Role};

use retick::prelude::*;
use retick::{Sandbox, VIEW_LAG_STEPS, What};
use retick_dash::{
    Action, Aim, CRATE, Dash, Event, GRENADE, Grenade, HALF_WIDTH, NOT_READY, Pad, Rules, Runner,
    bot,
};
use retick_physics::d3::{self, Body, BodyDef, Collider, Shape};
use retick_physics::{BodyKind, Layers};

const ME: Player = Player(0);
const FOE: Player = Player(1);

/// Two runners who stand at these places, in an arena with no crates.
fn standing(places: [Vec3; 2]) -> Sandbox<Dash> {
    let mut game = Sandbox::new(Dash, Rules { bodies: 0, ..Rules::default() }, 2);
    game.run(1).unwrap();
    for (player, at) in [ME, FOE].into_iter().zip(places) {
        game.edit(|sim| {
            let runner = bot::avatar(sim, player).unwrap();
            Runner::put(sim, runner, at + Vec3::Y);
        })
        .unwrap();
    }
    game.run(30).unwrap();
    game
}

fn runner(game: &Sandbox<Dash>, player: Player) -> Runner {
    *game.world.find_owned::<Runner>(player).unwrap().1
}

fn heading(direction: Vec3) -> Pad {
    Pad { aim: Aim::along(direction), forward: 1, ..Pad::default() }
}

fn events(game: &mut Sandbox<Dash>) -> Vec<Event> {
    let heard = game.step().unwrap().into_iter();
    heard
        .filter_map(|heard| if let What::Event(event) = heard.what { Some(event) } else { None })
        .collect()
}

fn let_bots_choose(game: &mut Sandbox<Dash>) {
    let tick = Tick(game.world.tick().0 + 1);
    for player in game.world.players() {
        game.set_input(player, bot::input(&game.world, player, tick, 3));
        if let Some(action) = bot::command(&game.world, player, tick, 3) {
            game.command(player, action);
        }
    }
}

#[test]
fn a_shot_hits_a_fast_runner_where_the_shooter_saw_them_and_not_where_they_are() {
    for (lag_ticks, aims_at_the_past, hits) in
        [(9, true, true), (0, true, false), (9, false, false), (0, false, true)]
    {
        let mut game = standing([vec3(0, 0, 28), vec3(-15, 0, 15)]);
        game.set_input(FOE, heading(Vec3::X));
        game.run(40).unwrap();
        let seen = runner(&game, FOE).character.position;
        game.run(9).unwrap();
        let target = if aims_at_the_past { seen } else { runner(&game, FOE).character.position };
        game.record.inputs[0].view_lag = lag_ticks * VIEW_LAG_STEPS;
        game.command(ME, Action::Fire(Aim::along(target - runner(&game, ME).eye())));
        game.run(1).unwrap();
        assert_eq!(
            runner(&game, FOE).health < Runner::FULL_HEALTH,
            hits,
            "{lag_ticks} {aims_at_the_past}"
        );
    }
}

#[test]
fn three_shots_fell_a_runner_who_then_comes_back_but_none_goes_through_the_tower() {
    for (z, score) in [(10, 1), (0, 0)] {
        let mut game = standing([vec3(-12, 0, z), vec3(12, 0, z)]);
        for _ in 0..3 {
            let shot = Action::Fire(Aim::along(Vec3::X));
            let keys = [game.command(ME, shot), game.command(ME, shot)];
            game.run(20).unwrap();
            assert_eq!(
                keys.map(|key| game.world.verdict(key).unwrap()),
                [Verdict::Accepted, Verdict::Rejected(NOT_READY)]
            );
        }
        assert_eq!((runner(&game, ME).score, runner(&game, FOE).is_up()), (score, score == 0));
        game.run(90).unwrap();
        assert_eq!(runner(&game, FOE).health, Runner::FULL_HEALTH);
    }
}

#[test]
fn a_grenade_bounces_and_its_blast_hurts_runners_and_wakes_crates() {
    let mut game = standing([vec3(20, 0, 20), vec3(-20, 0, 20)]);
    let loose = |at, shape: Shape, layer| {
        let collider = Collider { layers: Layers::new(layer, u32::MAX), ..shape.into() };
        BodyDef { mass: Some(fx!(20)), ..BodyDef::new(BodyKind::Dynamic, at, collider) }
    };
    let def = loose(vec3(18, fx!(0.5), 18), Shape::cuboid(Vec3::splat(Fx::HALF)), 2);
    let near = game.edit(|sim| {
        let near = sim.spawn(CRATE).id();
        d3::add_body(sim, near, &def).map(|()| near)
    });
    let near = near.unwrap().unwrap();
    game.edit(|sim| {
        let grenade = sim.spawn(GRENADE).owner(FOE).with(Grenade { fuse: Timer::ticks(70) }).id();
        d3::add_body(sim, grenade, &loose(vec3(20, 3, 18), Shape::sphere(Grenade::RADIUS), 8))
            .unwrap();
    })
    .unwrap();
    let before: Vec<_> = (0..69).flat_map(|_| events(&mut game)).collect();
    assert!(
        matches!(before[..], [Event::Bounced(_)])
            && game.world.get::<Body>(near).unwrap().is_asleep(),
        "{before:?}"
    );
    assert!(matches!(events(&mut game)[..], [Event::Blast(_), Event::Hit(60..80)]));
    assert!(
        game.world.get::<Body>(near).unwrap().velocity.x < fx!(-5)
            && runner(&game, ME).character.velocity.z > fx!(5)
    );
    assert_eq!(runner(&game, FOE).health, Runner::FULL_HEALTH);
}

#[test]
fn the_stairs_and_the_lift_both_lead_up_the_tower() {
    let mut game = standing([vec3(12, 0, 0), vec3(fx!(-4.5), 1, 0)]);
    game.set_input(ME, heading(-Vec3::X));
    game.run(40).unwrap();
    game.set_input(ME, Pad::default());
    game.run(109).unwrap();
    for player in [ME, FOE] {
        let character = runner(&game, player).character;
        assert!(
            character.ground.is_some() && (character.position.y - fx!(3.93)).abs() < fx!(0.05),
            "{character:?}"
        );
    }
}

#[test]
fn bots_use_every_rule_and_nothing_leaves_the_arena() {
    let mut game = Sandbox::new(Dash, Rules { seed: 3, bodies: 90 }, 8);
    let (mut heard, mut fastest) = ([0; 7], Fx::ZERO);
    for _ in 0..2400 {
        let_bots_choose(&mut game);
        events(&mut game).iter().for_each(|event| heard[usize::from(event.variant())] += 1);
        fastest = game
            .world
            .iter::<Runner>()
            .map(|(_, runner)| runner.character.velocity.length())
            .fold(fastest, Fx::max);
        for (_, body) in game.world.iter::<Body>().skip(1) {
            let inside =
                body.position.abs().max_element() < HALF_WIDTH.into() && body.position.y > Fx::ZERO;
            assert!(inside, "{body:?}");
        }
    }
    assert!(
        heard.iter().all(|&count| count > 10) && fastest >= Runner::DASH_SPEED,
        "{heard:?} {fastest}"
    );
}

#[test]
fn the_prediction_area_keeps_up_with_a_dash_and_changes_nothing_about_it() {
    let start = || {
        let mut game = Sandbox::new(Dash, Rules { seed: 1, bodies: 200 }, 1);
        game.run(60).unwrap();
        let inward = -runner(&game, ME).character.position;
        game.set_input(ME, Pad { dash: true, ..heading(inward) });
        game
    };
    let (mut verified, mut predicted) = (start(), start());
    predicted.runner.policies_mut().set_local(Players::first(1));
    predicted.runner.policies_mut().set_area(ME, retick_dash::area(&predicted.world, ME));
    for _ in 0..90 {
        verified.run(1).unwrap();
        let Sandbox { runner: engine, world, record, .. } = &mut predicted;
        engine.step(world, record, Mode::Predicted { guessed: Players::NONE, held: None }).unwrap();
        assert!(engine.roles().iter().filter(|role| **role == Role::Frozen).count() > 60);
        assert_eq!(runner(&predicted, ME), runner(&verified, ME));
    }
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut game = Sandbox::new(Dash, Rules::default(), 4);
    let start = game.world.clone();
    let mut play = || {
        game.world.copy_from(&start);
        for _ in 0..400 {
            let_bots_choose(&mut game);
            game.runner.step(&mut game.world, &game.record, Mode::Verified).unwrap();
            game.record.commands.clear();
        }
        game.record.inputs.fill(Default::default());
    };
    play();
    play();
    assert_eq!(allocation_counter::measure(play).count_total, 0);
}
