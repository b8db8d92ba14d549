//! A character rides whatever it stands on.

use retick::prelude::*;
use retick_physics::BodyKind;

use crate::rig::*;

/// Where the first character stands, as the platform sees it.
fn place_on(rig: &Rig, platform: Entity) -> DVec3 {
    let (at, turn) = rig.pose(platform);
    turn.inverse() * (rig.feet() - at)
}

#[test]
fn it_keeps_its_place_on_a_platform_however_that_moves_and_through_hit_stop() {
    each_seed(120, |new, luck| {
        let mut rig = new();
        let one_way = luck.chance(0.5);
        let platform = rig.add(Block {
            one_way,
            half: dvec3(4.0, 0.1, 4.0),
            ..block(0.0, -0.1, 1.0, 1.0).kinematic()
        });
        rig.add_hero(dvec3(luck.around(3.0), 0.0, luck.around(2.0)));
        rig.tick();
        let (start, rate, by_hand) =
            (place_on(&rig, platform), f64::from(rig.rate), luck.chance(0.5));
        // It rocks, or in 3D it may spin instead.
        let (rocks, turning) = (rig.is_flat() || luck.chance(0.5), luck.pick(&[0.0, 1.0, 3.0]));
        let mut velocity = DVec3::ZERO;
        for tick in 0..120 {
            if tick % 10 == 0 {
                velocity = dvec3(luck.around(1.0), luck.around(1.0), luck.around(1.0))
                    * luck.pick(&[0.0, 2.0, 25.0]);
                let (hero, ticks) = (rig.heroes[0].entity, luck.pick(&[0, 0, 7]));
                rig.edit(|sim| sim.clock_of(hero).unwrap().stop_for(ticks));
            }
            let sway = 0.1 * turning * 6.0 * (f64::from(tick) * 6.0 / rate).cos();
            let spin = if rocks { DVec3::Z * sway } else { DVec3::Y * turning };
            if by_hand {
                rig.shift(platform, velocity / rate, spin / rate)
            } else {
                rig.drive(platform, velocity, spin)
            }
            rig.tick();
            // An upright figure on a tilted plank has its feet over the place, not on it.
            let (at, turn) = rig.pose(platform);
            let slip = (at + turn * start - rig.feet()).with_y(0.0).length();
            let gap = rig.gap(rig.figure(0), &rig.blocks);
            ensure!(
                slip < 3e-4 && (-3e-4..0.011).contains(&gap),
                "tick {tick}: it slipped {slip}, with a gap of {gap}"
            );
            ensure!(rig.heroes[0].ground == Some(platform), "tick {tick}: it lost its ground");
        }
        Ok(())
    });
}

#[test]
fn a_step_carries_one_that_the_game_does_not_move_in_hit_stop() {
    for form in [Form::Flat, Form::Deep] {
        let mut rig = Rig::new(form, Build::Capsule, 60);
        let lift = rig.add(block(0.0, -0.1, 2.0, 0.1).kinematic().one_way());
        rig.add_hero(DVec3::ZERO);
        rig.tick();
        rig.drive(lift, dvec3(3.0, 6.0, 0.0), DVec3::ZERO);
        rig.game.run(30).unwrap();
        assert!(rig.feet().distance(dvec3(1.5, 3.0, 0.0)) < 1e-3, "{}", rig.feet());
    }
}

#[test]
fn a_platform_that_jumps_leaves_it_where_it_was() {
    each_kind(|new| {
        for (jump, is_marked) in
            [(dvec3(1.5, 0.0, 0.0), false), (dvec3(40.0, 9.0, 0.0), false), (DVec3::X * 0.5, true)]
        {
            let mut rig = new();
            let platform = rig.add(block(0.0, -0.1, 3.0, 0.1).kinematic());
            rig.add_hero(DVec3::ZERO);
            rig.run(0.1);
            rig.shift(platform, jump, DVec3::ZERO);
            if is_marked {
                rig.edit(|sim| sim.teleport(platform));
            }
            rig.run(0.1);
            assert!(rig.feet().x.abs() < 1e-6 && rig.feet().y < 1e-4, "{jump}: {}", rig.feet());
            assert_eq!(rig.heroes[0].ground.is_some(), jump.x < 3.0);
        }
    });
}

#[test]
fn a_wall_scrapes_it_off_and_a_floor_takes_it_from_a_lift_that_sinks() {
    each_kind(|new| {
        for (velocity, end) in [(DVec3::X * 2.0, 1.0), (DVec3::Y * -1.0, 0.0)] {
            let mut rig = new().floored();
            rig.add(block(2.0, 3.0, 1.0, 2.0));
            let platform = rig.add(block(0.0, 0.5, 1.0, 0.1).kinematic());
            rig.add_hero(DVec3::Y * 0.6);
            rig.tick();
            rig.drive(platform, velocity, DVec3::ZERO);
            for _ in 0..120 {
                rig.tick();
                assert_eq!(rig.heroes[0].crushed_by, None);
            }
            assert!(
                rig.feet().y.abs() < 0.011 && (rig.feet().x - end).abs() < 0.5,
                "{}",
                rig.feet()
            );
        }
    });
}

#[test]
fn a_jump_leaves_a_lift_that_sinks_as_fast() {
    each_kind(|new| {
        let mut rig = new();
        let lift = rig.add(block(0.0, -0.1, 3.0, 0.1).kinematic());
        rig.add_hero(DVec3::ZERO);
        rig.tick();
        rig.drive(lift, DVec3::Y * -3.0, DVec3::ZERO);
        rig.run(0.5);
        rig.heroes[0].rising = 3.0;
        rig.run(0.13);
        assert!(place_on(&rig, lift).y > 0.5);
    });
}

#[test]
fn a_lift_carries_a_character_on_a_crate_and_one_on_anothers_head() {
    for (form, on_crate) in
        [(Form::Flat, true), (Form::Deep, true), (Form::Flat, false), (Form::Deep, false)]
    {
        let mut rig = Rig::new(form, Build::Box, 60);
        let lift = rig.add(block(0.0, -0.5, 3.0, 0.5).kinematic());
        rig.add_hero(DVec3::Y * 1.82);
        match on_crate {
            true => {
                _ = rig.add(Block {
                    kind: BodyKind::Dynamic,
                    half: DVec3::splat(0.9),
                    ..block(0.0, 0.9, 1.0, 1.0)
                })
            }
            false => rig.add_hero(DVec3::ZERO),
        }
        rig.run(0.3);
        for tick in 0..240 {
            rig.drive(lift, dvec3(0.45, 3.0, 0.0) * (f64::from(tick) / 40.0).sin(), DVec3::ZERO);
            rig.tick();
            let place = place_on(&rig, lift);
            assert!(
                (place.y - 2.3).abs() < 0.03 && place.x.abs() < 0.03,
                "{form:?}, tick {tick}: {place}"
            );
            assert!(
                rig.heroes.iter().all(|hero| hero.crushed_by.is_none() && hero.ground.is_some())
            );
        }
    }
}
