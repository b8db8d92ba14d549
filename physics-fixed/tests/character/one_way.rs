//! One-way ground is judged by relative motion and across its pieces.

use crate::rig::*;

#[test]
fn whatever_was_above_a_one_way_lift_ends_up_on_it() {
    each_seed(120, |new, luck| {
        let (mut rig, starts_on_floor) = (new(), luck.chance(0.3));
        if starts_on_floor {
            rig = rig.floored();
        }
        let lift = rig.add(
            block(0.0, -0.2 - luck.within(0.0..0.3), 2.0, luck.pick(&[0.01, 0.1]))
                .kinematic()
                .one_way(),
        );
        rig.add_hero(dvec3(
            luck.around(1.5),
            if starts_on_floor { 0.0 } else { luck.within(0.0..2.0) },
            0.0,
        ));
        let speed = luck.pick(&[0.5, 2.0, 5.0, 30.0, if starts_on_floor { 1.0 } else { -2.0 }]);
        let (by_hand, step) = (luck.chance(0.5), DVec3::Y * speed / f64::from(rig.rate));
        rig.tick();
        for _ in 0..rig.ticks(1.5) {
            if by_hand {
                rig.shift(lift, step, DVec3::ZERO)
            } else {
                rig.drive(lift, DVec3::Y * speed, DVec3::ZERO)
            }
            rig.tick();
        }
        let gap = rig.gap(rig.figure(0), &rig.blocks[rig.blocks.len() - 1..]);
        ensure!(
            rig.heroes[0].ground == Some(lift) && gap.abs() < 0.011,
            "at {speed} m/s the gap is {gap}"
        );
        Ok(())
    });
}

#[test]
fn tiles_act_as_one_piece() {
    each_seed_and(120, &[3810], |new, luck| {
        let ([mut whole, mut tiled], size) =
            ([(); 2].map(|()| new().floored()), luck.pick(&[0.25, 0.5, 1.0]));
        let (top, rows) = (luck.within(0.4..2.5), luck.pick(&[1, 1, 2]));
        whole.add(block(0.0, top - 0.1 * f64::from(rows), 16.0, 0.1 * f64::from(rows)).one_way());
        for (tile, row) in
            (0..(32.0 / size) as u32).flat_map(|tile| (0..rows).map(move |row| (tile, row)))
        {
            let (x, y) = ((f64::from(tile) + 0.5) * size - 16.0, top - 0.1 - 0.2 * f64::from(row));
            // In 3D one more seam crosses them all, just beside the start.
            for &z in if tiled.is_flat() { &[0.0][..] } else { &[-59.9, 60.1] } {
                tiled.add(Block { at: dvec3(x, y, z), ..block(x, y, size / 2.0, 0.1).one_way() });
            }
        }
        [&mut whole, &mut tiled].into_iter().for_each(|rig| rig.add_hero(DVec3::ZERO));
        for tick in 0..whole.ticks(1.8) {
            if tick % whole.ticks(0.15) == 0 {
                let (run, across, drops) = (luck.around(8.0), luck.around(3.0), luck.chance(0.2));
                let jump = (2.0 * GRAVITY * (top + luck.around(0.4))).sqrt();
                for hero in [&mut whole.heroes[0], &mut tiled.heroes[0]] {
                    (hero.run, hero.drop_through) = (dvec3(run, 0.0, across), drops);
                    hero.rising = if hero.ground.is_some() && !drops && run > 0.0 {
                        jump
                    } else {
                        hero.rising
                    };
                }
            }
            whole.tick();
            tiled.tick();
            ensure!(
                whole.feet().distance(tiled.feet()) < 0.011,
                "tick {tick}: {} and {}",
                whole.feet(),
                tiled.feet()
            );
        }
        Ok(())
    });
}

#[test]
fn a_one_way_lift_passes_one_that_it_presses_to_a_ceiling_and_one_that_it_comes_down_on() {
    each_kind(|new| {
        for (y, speed) in [(-0.5, 2.0), (2.5, -2.0)] {
            let mut rig = new().floored();
            rig.add(block(0.0, 3.5, 5.0, 0.5));
            let lift = rig.add(block(0.0, y, 2.0, 0.1).kinematic().one_way());
            rig.add_hero(DVec3::ZERO);
            rig.drive(lift, DVec3::Y * speed, DVec3::ZERO);
            for _ in 0..150 {
                rig.tick();
                assert_eq!(rig.heroes[0].crushed_by, None);
            }
            assert!(rig.feet().length() < 0.011, "{}", rig.feet());
        }
    });
}

#[test]
fn it_jumps_up_through_a_one_way_mesh_walks_along_it_and_drops_back() {
    for (form, build) in KINDS.into_iter().filter(|kind| kind.0 != Form::Flat) {
        let mut rig = Rig::new(form, build, 60).floored();
        let mesh = rig.add_terrain(&[-3.0, -0.1, 0.3, 1.0, 9.0].map(|x| [x, 1.2]));
        rig.edit(|sim| sim.insert(mesh, retick_physics::d3::OneWay));
        rig.add_hero(DVec3::X * -4.0);
        rig.heroes[0].run = DVec3::X * 2.0;
        for (rising, drops, end) in [
            (0.0, false, [-2.0, 0.0]),
            (8.0, false, [0.0, 1.2]),
            (0.0, false, [2.0, 1.2]),
            (0.0, true, [4.0, 0.0]),
        ] {
            (rig.heroes[0].rising, rig.heroes[0].drop_through) = (rising, drops);
            rig.run(1.0);
            assert!(
                rig.feet().distance(dvec3(end[0], end[1], 0.0)) < 0.011,
                "{form:?} {build:?}: {}",
                rig.feet()
            );
        }
    }
}
