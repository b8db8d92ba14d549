//! Walking, and each skill.

use retick::VIEW_LAG_STEPS;

use super::*;

#[test]
fn a_fighter_walks_six_metres_a_second_in_any_direction_and_stops_at_the_wall() {
    let mut brawl = Brawl::face_off(5);
    brawl.game.set_input(ANN, Pad { x: -128, y: -128 });
    brawl.game.set_input(BEN, Pad { x: 127, y: 0 });
    brawl.run(60);
    assert_near(brawl.place(ANN), Vec2::splat(Fx::FRAC_1_SQRT_2 * -6));
    assert!((fx!(9.4)..=fx!(10)).contains(&brawl.place(BEN).x));
}

#[test]
fn a_fireball_appears_on_the_tick_of_the_press_and_all_that_it_does_carries_the_key() {
    let mut brawl = Brawl::face_off(5);
    let key = brawl.cast(ANN, Skill::Fireball);
    brawl.run(1);
    let shot = brawl.all(SHOT)[0];
    assert_eq!((brawl.game.world.key_of(shot), brawl.vitals(ANN).mana), (Some(key), fx!(85)));
    brawl.run(20);
    let [hit] = brawl.hits()[..] else { panic!("{:?}", brawl.log) };
    assert_eq!((hit.source, hit.subject), (Some(shot), Some(brawl.fighter(BEN))));
    assert_eq!((brawl.vitals(BEN).health, brawl.all(SHOT).len()), (fx!(75), 0));
    assert!(brawl.log.iter().all(|occurrence| occurrence.key == Some(key)));
    let again = brawl.cast(ANN, Skill::Fireball);
    brawl.run(1);
    assert_eq!(brawl.verdict(again), rejected(Refusal::OnCooldown));
}

#[test]
fn a_hit_stops_its_victim_for_four_ticks() {
    let mut brawl = Brawl::face_off(5);
    brawl.cast(ANN, Skill::Zap);
    brawl.run(1);
    brawl.game.set_input(BEN, Pad { x: 0, y: 127 });
    brawl.run(4);
    assert_near(brawl.place(BEN), vec2(5, 0));
    brawl.run(1);
    assert_near(brawl.place(BEN), vec2(5, fx!(0.1)));
}

#[test]
fn a_shield_soaks_up_a_blow_keeps_a_stun_off_and_fades() {
    let mut brawl = Brawl::face_off(3);
    brawl.cast(BEN, Skill::Shield);
    brawl.cast(ANN, Skill::Fireball);
    brawl.cast(ANN, Skill::Stun);
    brawl.run(20);
    let dash = brawl.cast(BEN, Skill::Dash);
    brawl.run(1);
    assert_eq!((brawl.hits().len(), brawl.verdict(dash)), (2, Verdict::Accepted));
    assert_eq!((brawl.vitals(BEN).health, brawl.vitals(BEN).shield), (fx!(100), fx!(5)));
    brawl.run(80);
    assert_eq!(brawl.vitals(BEN).shield, Fx::ZERO);
}

#[test]
fn a_slam_ends_a_dash_and_is_refused_without_one() {
    let mut brawl = Brawl::face_off(5);
    let alone = brawl.cast(ANN, Skill::Slam);
    let dash = brawl.cast(ANN, Skill::Dash);
    let slam = brawl.follow_up(dash, Action { skill: Skill::Slam, aim: Heading(0) });
    brawl.run(20);
    assert_eq!(brawl.verdict(alone), rejected(Refusal::MissingTag));
    assert_near(brawl.place(ANN), vec2(3, 0));
    assert_eq!((brawl.vitals(BEN).health, brawl.hits()[0].key), (fx!(80), Some(slam)));
}

#[test]
fn a_stun_stops_a_wind_up_and_rejects_a_dash_with_its_follow_up() {
    let mut brawl = Brawl::face_off(2);
    brawl.cast(ANN, Skill::Stun);
    brawl.cast(BEN, Skill::Poison);
    brawl.run(5);
    let dash = brawl.cast(BEN, Skill::Dash);
    let slam = brawl.follow_up(dash, Action { skill: Skill::Slam, aim: Heading(0) });
    brawl.game.set_input(BEN, Pad { x: 127, y: 0 });
    brawl.run(40);
    assert_eq!(brawl.verdict(dash), rejected(Refusal::Blocked));
    assert_eq!(brawl.verdict(slam), Verdict::Rejected(Reason::DEPENDENCY));
    assert_eq!(brawl.log.iter().filter(|it| it.what == What::Appeared(SHOT)).count(), 1);
    assert_near(brawl.place(BEN), vec2(2, 0));
    brawl.run(30);
    assert!(brawl.place(BEN).x > fx!(3));
}

#[test]
fn poison_slows_and_drains_through_a_shield() {
    let mut brawl = Brawl::face_off(3);
    brawl.cast(BEN, Skill::Shield);
    brawl.cast(ANN, Skill::Poison);
    brawl.run(30);
    brawl.game.set_input(BEN, Pad { x: 0, y: 127 });
    brawl.run(60);
    assert_near(brawl.place(BEN), vec2(3, fx!(5.1)));
    brawl.run(200);
    assert_eq!(brawl.vitals(BEN).health, fx!(82));
}

#[test]
fn a_zap_hits_a_runner_where_the_player_saw_them() {
    let hits_with_lag = |lag_ticks: u8| {
        let mut brawl = Brawl::face_off(6);
        brawl.game.set_input(BEN, Pad { x: 0, y: 127 });
        brawl.run(9);
        brawl.game.record.inputs[ANN.index()].view_lag = lag_ticks * VIEW_LAG_STEPS;
        brawl.cast(ANN, Skill::Zap);
        brawl.run(1);
        brawl.hits().len()
    };
    assert_eq!([0, 9].map(hits_with_lag), [0, 1]);
}

#[test]
fn about_one_blow_in_ten_counts_double() {
    let damage = |seed| {
        let mut brawl = Brawl::face_off_under(Rules { seed, bodies: 0, ..Rules::default() }, 5);
        brawl.cast(ANN, Skill::Zap);
        brawl.run(1);
        100 - brawl.vitals(BEN).health.round_int()
    };
    let blows: Vec<_> = (0..200).map(damage).collect();
    assert!(blows.iter().all(|damage| [15, 30].contains(damage)));
    assert!((10..32).contains(&blows.iter().filter(|&&damage| damage == 30).count()));
}

#[test]
fn a_heading_points_where_it_was_aimed() {
    for offset in [vec2(3, 4), vec2(-3, 4), vec2(-1, 0), vec2(5, -12)] {
        assert!(Heading::of(offset).direction().is_within(offset.normalize(), fx!(0.0001)));
    }
}

#[test]
fn a_ball_is_knocked_away_by_a_walker_and_by_a_blast() {
    let speed_after = |at: Vec2, act: fn(&mut Brawl)| {
        let mut brawl = Brawl::face_off_under(Rules { bodies: 1, ..Rules::default() }, 5);
        let ball = brawl.all(BALL)[0];
        let rest = |body: &mut Body| (body.position, body.velocity) = (at, Vec2::ZERO);
        brawl.game.edit(|sim| sim.get_mut(ball).map(rest)).unwrap();
        act(&mut brawl);
        brawl.run(25);
        brawl.game.world.get::<Body>(ball).unwrap().velocity.length().round_int()
    };
    assert!(speed_after(vec2(0, 2), |brawl| brawl.game.set_input(ANN, Pad { x: 0, y: 127 })) > 6);
    assert_eq!(speed_after(vec2(5, 2), |brawl| _ = brawl.cast(ANN, Skill::Fireball)), 6);
    assert_eq!(speed_after(vec2(5, 3), |brawl| _ = brawl.cast(ANN, Skill::Fireball)), 0);
}
