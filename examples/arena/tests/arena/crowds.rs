//! Whole matches between bots.

use retick::engine::{Mode, Policies};

use super::*;

/// Gives the next tick each bot's input and commands, and returns their keys.
fn let_bots_decide(brawl: &mut Brawl) -> Vec<(Skill, PredictionKey)> {
    let (tick, mut keys) = (brawl.game.world.tick() + 1, Vec::new());
    for player in brawl.game.world.players() {
        brawl.game.set_input(player, bot::input(&brawl.game.world, player, tick, 7));
        if let Some(action) = bot::command(&brawl.game.world, player, tick, 7) {
            let key = brawl.game.command(player, action);
            keys.push((action.skill, key));
            keys.extend(
                bot::follow_up(&action).map(|next| (next.skill, brawl.follow_up(key, next))),
            );
        }
    }
    keys
}

fn play(brawl: &mut Brawl, ticks: u32) -> Vec<(Skill, Verdict)> {
    let mut verdicts = Vec::new();
    for _ in 0..ticks {
        let keys = let_bots_decide(brawl);
        brawl.run(1);
        verdicts.extend(keys.into_iter().map(|(skill, key)| (skill, brawl.verdict(key))));
    }
    verdicts
}

#[test]
fn bots_use_every_skill_and_get_some_of_each_rejected() {
    let mut brawl = Brawl::new(Rules::default(), 8);
    let verdicts = play(&mut brawl, 3_600);
    for skill in Skill::ALL {
        let count = |accepted| {
            verdicts
                .iter()
                .filter(|it| it.0 == skill && (it.1 == Verdict::Accepted) == accepted)
                .count()
        };
        assert!(
            count(true) > count(false) && count(false) > 0,
            "{skill:?}: {} and {}",
            count(true),
            count(false)
        );
    }
    for verdict in [
        rejected(Refusal::Blocked),
        rejected(Refusal::OnCooldown),
        Verdict::Rejected(Reason::DEPENDENCY),
    ] {
        assert!(verdicts.iter().any(|it| it.1 == verdict), "{verdict:?}");
    }
    assert!(brawl.events(|event| matches!(event, Event::KnockedOut(Some(_)))).len() > 5);
    assert!(brawl.events(|event| matches!(event, Event::PickedUp(_))).len() > 5);
}

#[test]
fn the_prefabs_use_every_policy() {
    let mut brawl = Brawl::new(Rules::default(), 2);
    brawl.cast(ANN, Skill::Fireball);
    brawl.run(1);
    let policy =
        |prefab| Policies::default().policy_of(&brawl.game.world, brawl.all(prefab)[0]).unwrap();
    let expected = [Policy::PredictedIfOwned, Policy::Full, Policy::Relay, Policy::SoftCorrection];
    assert_eq!([FIGHTER, SHOT, PICKUP, BALL].map(policy), expected);
}

#[test]
fn sixty_four_bots_keep_a_thousand_balls_on_a_floor_of_4400_square_metres() {
    let rules = Rules { bodies: 1_000, ..Rules::default() };
    assert_eq!((rules.half_width() * rules.half_width() * 4).round_int(), 4_400);
    let mut brawl = Brawl::new(rules, 64);
    let start = brawl.game.world.clone();
    play(&mut brawl, 600);
    let world = &brawl.game.world;
    assert!(
        brawl.all(BALL).into_iter().all(|ball| world.position_of(ball) != start.position_of(ball))
    );
    for entity in [brawl.all(BALL), brawl.all(FIGHTER)].concat() {
        assert!(world.position_of(entity).unwrap().abs().max_element() <= rules.half_width());
    }
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut brawl = Brawl::new(Rules { bodies: 200, ..Rules::default() }, 8);
    let (start, mut records) = (brawl.game.world.clone(), Vec::new());
    for _ in 0..900 {
        let_bots_decide(&mut brawl);
        records.push(brawl.game.record.clone());
        brawl.run(1);
    }
    // Every buffer has now been as full as these ticks make it.
    let Sandbox { runner, world, .. } = &mut brawl.game;
    let end = world.clone();
    world.clone_from(&start);
    let counted = allocation_counter::measure(|| {
        records.iter().for_each(|record| _ = runner.step(world, record, Mode::Verified).unwrap());
    });
    assert_eq!((counted.count_total, world.hash()), (0, end.hash()));
}

#[test]
fn balls_start_apart_and_moving_on_the_largest_floor() {
    let world =
        Sandbox::new(Arena::default(), Rules { bodies: u16::MAX, ..Rules::default() }, 1).world;
    let balls = world.column::<Body>().rows();
    assert!(balls.len() == 65_535 && balls.iter().all(|ball| ball.velocity.length() > fx!(0.99)));
    // The next in its row of the grid, and the one in the next row.
    for step in [1, 256] {
        assert!(
            balls
                .iter()
                .zip(&balls[step..])
                .all(|(a, b)| !a.position.is_within(b.position, BALL_RADIUS * 2))
        );
    }
}

#[test]
fn predicting_under_any_policy_leaves_the_verified_match_as_it_was() {
    let mut plain = Brawl::new(Rules::default(), 8);
    play(&mut plain, 900);
    for policy in [None, Some(Policy::Relay), Some(Policy::PredictedIfOwned)] {
        let mut brawl = Brawl::new(Rules::default(), 8);
        let policies = brawl.game.runner.policies_mut();
        policies.set_local(Players::only(ANN));
        policies.set_for_all(policy);
        let mut predicted = brawl.game.world.clone();
        for tick in 0..900 {
            let_bots_decide(&mut brawl);
            if tick % 20 == 0 {
                predicted.clone_from(&brawl.game.world);
            }
            let (ben, mode) =
                (brawl.fighter(BEN), Mode::Predicted { guessed: Players::NONE, held: None });
            let before = predicted.position_of(ben);
            brawl.game.runner.step(&mut predicted, &brawl.game.record, mode).unwrap();
            assert_eq!(predicted.position_of(ben), before, "another player's fighter is frozen");
            brawl.run(1);
        }
        assert_eq!(brawl.game.world.hash(), plain.game.world.hash(), "{policy:?}");
    }
}
