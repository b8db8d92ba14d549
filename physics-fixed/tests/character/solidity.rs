//! A character never ends a tick inside or beyond a solid, or else it is told that it is crushed.

use retick_physics::BodyKind;

use crate::rig::*;

/// The controller's tolerance, and the reference's own error.
const INSIDE: f64 = -0.0005;

fn check_room(rig: &Rig, statics: usize) -> Result<(), String> {
    for (index, hero) in rig.heroes.iter().enumerate() {
        let (figure, (level, movers)) = (rig.figure(index), rig.blocks.split_at(statics));
        ensure!(
            (figure.at - DVec3::Y * 4.0).abs().cmplt(dvec3(6.0, 4.0, 6.0)).all(),
            "it left the room: {figure:?}"
        );
        let gap = rig.gap(figure, level);
        ensure!(gap > INSIDE, "character {index} is {gap} into the level at {}", figure.at);
        // One that no step knows of can be entered by one that moves after it, and leaves on its
        // own next move.
        let others = (0..rig.heroes.len()).filter(|&other| other != index);
        let others = others.filter(|&other| rig.form != Form::Unbodied || other < index);
        let gap = others
            .map(|other| figure.gap(&rig.figure(other)))
            .fold(rig.gap(figure, movers), f64::min);
        ensure!(
            gap > INSIDE || hero.crushed_by.is_some(),
            "character {index} is {gap} into a mover at {}",
            figure.at
        );
    }
    Ok(())
}

#[test]
fn whatever_moves_in_a_closed_room_it_is_inside_nothing_unless_crushed() {
    each_seed_and(160, &[3288], |new, luck| {
        let mut rig = new();
        rig.add_cluttered_room(luck);
        let (statics, rate) = (rig.blocks.len(), f64::from(rig.rate));
        let mut movers: Vec<_> = (0..luck.pick(&[0, 1, 3]))
            .map(|_| {
                (rig.add(strewn(luck).kinematic()), luck.chance(0.5), DVec3::ZERO, DVec3::ZERO)
            })
            .collect();
        for _ in 0..luck.pick(&[1, 2, 4]) {
            rig.add_hero_in_the_clear(|| {
                dvec3(luck.around(5.5), luck.within(0.0..5.0), luck.around(5.5))
            });
        }
        for tick in 0..90 {
            for hero in rig.heroes.iter_mut().filter(|_| tick % 6 == 0) {
                hero.run = dvec3(luck.around(1.0), 0.0, luck.around(1.0))
                    * luck.pick(&[0.0, 1.0, 8.0, 30.0, 200.0]);
                hero.rising = luck.pick(&[hero.rising, hero.rising, 8.0, -30.0, 100.0]);
            }
            for (body, by_hand, velocity, spin) in &mut movers {
                if tick % 15 == 0 {
                    let target = rig.fit(
                        rig.feet()
                            + dvec3(luck.around(1.0), luck.within(0.0..2.0), luck.around(1.0)),
                    );
                    *velocity = (target - rig.pose(*body).0).normalize()
                        * luck.pick(&[0.5, 3.0, 12.0, 40.0]);
                    *spin = dvec3(0.0, luck.around(3.0), luck.around(3.0)) * luck.pick(&[0.0, 1.0]);
                }
                if *by_hand {
                    rig.shift(*body, *velocity / rate, *spin / rate)
                } else {
                    rig.drive(*body, *velocity, *spin)
                }
            }
            rig.tick();
            check_room(&rig, statics).map_err(|why| format!("tick {tick}: {why}"))?;
            ensure!(
                !movers.is_empty() || rig.heroes.iter().all(|it| it.crushed_by.is_none()),
                "tick {tick}: crushed by nothing"
            );
        }
        Ok(())
    });
}

#[test]
fn a_wall_at_any_speed_pushes_a_row_of_characters_ahead_of_it_over_tiles() {
    each_seed(80, |new, luck| {
        let mut rig = new();
        (-3..24).for_each(|tile| _ = rig.add(block(f64::from(tile), -0.5, 0.5, 0.5)));
        let wall = rig.add(
            block(-1.0 - luck.within(0.0..1.0), 1.5, luck.pick(&[0.01, 0.1, 0.5]), 1.5).kinematic(),
        );
        let count = if rig.form == Form::Unbodied { 1 } else { luck.pick(&[1, 3]) };
        let places = if luck.chance(0.5) { [0.0, 1.0, 2.0] } else { [2.0, 0.0, 1.0] };
        places[..count].iter().for_each(|&x| rig.add_hero(DVec3::X * x));
        let (speed, by_hand) = (luck.pick(&[2.0, 10.0, 40.0, 55.0]), luck.chance(0.5));
        let step = speed / f64::from(rig.rate);
        rig.tick();
        for tick in 0..(12.0 / step).min(300.0) as u32 {
            if by_hand {
                rig.shift(wall, DVec3::X * step, DVec3::ZERO)
            } else {
                rig.drive(wall, DVec3::X * speed, DVec3::ZERO)
            }
            rig.tick();
            for (index, hero) in rig.heroes.iter().enumerate() {
                let feet = rig.feet_of(index);
                ensure!(
                    feet.x > rig.pose(wall).0.x && feet.y.abs() < 0.011,
                    "tick {tick}: {index} is at {feet}"
                );
                ensure!(hero.crushed_by.is_none(), "tick {tick}: {index} is crushed in the open");
                let gap = (0..index)
                    .map(|other| rig.figure(index).gap(&rig.figure(other)))
                    .fold(1.0, f64::min);
                ensure!(gap > INSIDE, "tick {tick}: {index} is {gap} into another");
            }
        }
        Ok(())
    });
}

#[test]
fn a_lift_or_a_ram_crushes_it_and_never_puts_it_through_the_level() {
    each_kind(|new| {
        for (crusher, velocity) in
            [(block(0.0, 3.0, 3.0, 1.0), -DVec3::Y), (block(-2.0, 3.0, 1.0, 3.0), DVec3::X)]
        {
            let mut rig = new().floored();
            rig.add(block(1.05, 3.0, 0.05, 3.0));
            let crusher = rig.add(crusher.kinematic());
            rig.add_hero(DVec3::ZERO);
            rig.drive(crusher, velocity, DVec3::ZERO);
            rig.run(0.15);
            assert_eq!(rig.heroes[0].crushed_by, None);
            rig.run(1.8);
            assert_eq!(rig.heroes[0].crushed_by, Some(crusher));
            assert!(
                rig.gap(rig.figure(0), &rig.blocks[..2]) > INSIDE
                    && rig.feet().x < 1.0
                    && rig.feet().y > -0.02
            );
            rig.drive(crusher, -velocity, DVec3::ZERO);
            rig.run(2.0);
            assert_eq!(
                (rig.heroes[0].crushed_by, rig.heroes[0].ground),
                (None, Some(rig.blocks[0].0))
            );
        }
    });
}

#[test]
fn characters_that_start_overlapped_part_inside_the_level() {
    each_kind(|new| {
        for (x, offset) in [
            (0.0, DVec3::ZERO),
            (0.0, dvec3(0.05, 0.3, 0.0)),
            (1.55, DVec3::ZERO),
            (-1.55, DVec3::ZERO),
        ] {
            let mut rig = new().floored();
            [-2.05, 2.05].into_iter().for_each(|wall| _ = rig.add(block(wall, 3.0, 0.05, 3.0)));
            [DVec3::ZERO, offset]
                .into_iter()
                .for_each(|offset| rig.add_hero(DVec3::X * x + offset));
            rig.run(0.5);
            assert!(rig.figure(0).gap(&rig.figure(1)) > INSIDE, "{x} {offset}");
            for hero in 0..2 {
                let feet = rig.feet_of(hero);
                assert!(
                    feet.x.abs() < 2.0 && feet.y.abs() < 0.011 && feet.z.abs() < 1.0,
                    "{x} {offset}: {feet}"
                );
            }
        }
    });
}

#[test]
fn one_that_is_put_in_a_floor_of_tiles_comes_up() {
    each_kind(|new| {
        let mut rig = new();
        (-4..4).for_each(|tile| _ = rig.add(block(f64::from(tile) * 0.5, -1.0, 0.25, 1.0)));
        rig.add_hero(dvec3(0.1, -0.6, 0.0));
        rig.run(0.2);
        assert!(rig.feet().y.abs() < 0.011 && rig.heroes[0].crushed_by.is_none(), "{}", rig.feet());
    });
}

#[test]
fn a_crate_on_its_head_neither_moves_nor_crushes_it() {
    each_kind(|new| {
        let mut rig = new().floored();
        rig.add(Block {
            kind: BodyKind::Dynamic,
            half: DVec3::splat(0.3),
            ..block(0.0, 3.0, 1.0, 1.0)
        });
        rig.add_hero(DVec3::ZERO);
        for _ in 0..90 {
            rig.tick();
            assert!(
                rig.feet().length() < 1e-4 && rig.heroes[0].crushed_by.is_none(),
                "{}",
                rig.feet()
            );
        }
    });
}
