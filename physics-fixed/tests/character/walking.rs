//! A character covers the distance that it asks for over any walkable ground, and gets no further
//! than that allows.

use retick::prelude::*;
use retick_physics::{BodyKind, d2};

use crate::rig::*;

/// Walks at `run` for that many ticks, each of which must go just that far, on the ground.
fn cover(rig: &mut Rig, run: DVec3, ticks: u32) -> Result<(), String> {
    rig.heroes[0].run = run;
    for tick in 0..ticks {
        let before = rig.feet();
        rig.tick();
        let short = (before + run / f64::from(rig.rate) - rig.feet()).with_y(0.0);
        ensure!(short.length() < 3e-4, "tick {tick} at {run} m/s: {short} short, from {before}");
        ensure!(
            rig.heroes[0].ground.is_some(),
            "tick {tick} at {run} m/s: aloft at {}",
            rig.feet()
        );
    }
    Ok(())
}

/// A velocity, slantwise in 3D, and for how many ticks it takes to get `length` along x.
fn pace(rig: &Rig, luck: &mut Luck, length: f64) -> (DVec3, u32) {
    let rate = f64::from(rig.rate);
    let along = (luck.pick(&[0.5, 2.0, 5.0, 15.0, 40.0]) * luck.within(0.8..1.2))
        .max(length * rate / 400.0);
    (rig.fit(dvec3(along, 0.0, along * luck.around(3.0))), (length * rate / along) as u32)
}

#[test]
fn it_keeps_its_speed_and_its_footing_over_hills_however_they_are_cut() {
    each_seed(80, |new, luck| {
        let (mut rig, mut points, mut angle) = (new(), vec![[-2.0, 0.0], [0.5, 0.0]], 0.0);
        let (piece, bend) = luck.pick(&[(0.05, 0.05), (0.25, 0.3), (1.0, 1.6)]);
        while let Some(&[x, y]) = points.last().filter(|point| point[0] < 10.0) {
            angle = f64::clamp(angle + luck.around(bend), -0.85, 0.85);
            let length = piece * luck.within(0.5..1.5);
            points.push([x + length * angle.cos(), y + length * angle.sin()]);
        }
        match luck.chance(0.5) {
            true => _ = rig.add_terrain(&points),
            false => points.windows(2).for_each(|pair| _ = rig.add(slab(pair[0], pair[1]))),
        }
        rig.add_hero(DVec3::ZERO);
        let (run, ticks) = pace(&rig, luck, 9.0);
        cover(&mut rig, run, ticks)
    });
}

#[test]
fn it_takes_stairs_up_and_down_at_any_speed_and_angle_and_beside_a_wall() {
    each_seed_and(120, &[1018, 5501], |new, luck| {
        let (mut rig, mut x, mut top) = (new(), 0.5, 0.0);
        rig.add(block(-1.0, -1.0, 1.5, 1.0));
        while x < 6.0 {
            // Wide enough that no foot spans two steps that go the same way, and no dip swallows
            // one.
            let (rise, tread) = (
                luck.pick(&[0.0, 0.003, 0.29, -0.29, 0.15]) * luck.within(0.7..1.0),
                luck.within(0.85..1.2),
            );
            top += rise;
            rig.add(block(x + tread / 2.0, top - 1.0, tread / 2.0, 1.0));
            x += tread;
        }
        rig.add_hero(DVec3::ZERO);
        let (run, ticks) = pace(&rig, luck, 5.0);
        if rig.is_flat() || luck.chance(0.6) {
            return cover(&mut rig, run, ticks);
        }
        rig.add(Block {
            at: dvec3(0.0, 0.0, 0.6),
            half: dvec3(20.0, 9.0, 0.1),
            ..block(0.0, 0.0, 1.0, 1.0)
        });
        rig.heroes[0].run = run.abs();
        (0..ticks).for_each(|_| rig.tick());
        let wanted = run.x * f64::from(ticks) / f64::from(rig.rate);
        ensure!(
            (rig.feet().x - wanted).abs() < 0.02,
            "beside a wall at {run} m/s: {} of {wanted}",
            rig.feet()
        );
        Ok(())
    });
}

#[test]
fn it_climbs_steep_stairs_at_a_crawl_but_no_step_that_is_too_high() {
    each_kind(|new| {
        for (riser, speed) in
            [(0.28, 0.25), (0.28, 15.0), (0.3, 4.0), (0.32, 0.25), (0.32, 15.0), (0.2, 0.05)]
        {
            let mut rig = new().floored();
            (0..3).map(f64::from).for_each(|step| {
                _ = rig.add(block(40.45 + step * 0.3, riser * (step + 0.5), 40.0, riser / 2.0))
            });
            rig.add_hero(DVec3::ZERO);
            rig.heroes[0].run = DVec3::X * speed;
            rig.run(1.2 / speed);
            let right = if riser <= 0.3 { riser * 3.0 } else { 0.0 };
            assert!(
                (rig.feet().y - right).abs() < 0.011,
                "{riser} m at {speed} m/s: {}",
                rig.feet()
            );
        }
    });
}

#[test]
fn it_steps_up_through_a_doorway_that_is_only_just_high_enough() {
    each_kind(|new| {
        let mut rig = new().floored();
        rig.add(block(6.0, 0.05, 5.0, 0.05));
        rig.add(block(6.0, 2.94, 5.0, 1.0));
        rig.add_hero(DVec3::ZERO);
        cover(&mut rig, DVec3::X * 2.0, 90).unwrap();
    });
}

#[test]
fn it_does_not_climb_what_is_too_steep() {
    each_kind(|new| {
        for (degrees, speed) in [(51.0, 15.0), (55.0, 0.5), (70.0, 4.0_f64)] {
            let mut rig = new().floored();
            rig.add_terrain(
                &[0.0, 0.5, 1.0, 9.0].map(|up| [1.0 + up / f64::to_radians(degrees).tan(), up]),
            );
            rig.add_hero(DVec3::ZERO);
            rig.heroes[0].run = dvec3(speed, 0.0, 1.0);
            for _ in 0..150 {
                rig.tick();
                assert!(
                    rig.feet().y < 0.011 && rig.heroes[0].ground.is_some(),
                    "{degrees} degrees: {}",
                    rig.feet()
                );
            }
        }
    });
}

#[test]
fn it_goes_through_a_tunnel_of_tiles_that_just_fits() {
    each_seed(40, |new, luck| {
        let (mut rig, spare, size) =
            (new(), luck.pick(&[0.0, 0.001, 0.005, 0.015, 0.03]), luck.within(0.2..0.6));
        let side = if rig.build == Build::Slim { 0.2 } else { 0.4 } + spare / 2.0;
        for x in (-2..(4.0 / size) as i32).map(|tile| f64::from(tile) * size * 2.0) {
            [-0.5, 2.3 + spare].into_iter().for_each(|y| _ = rig.add(block(x, y, size, 0.5)));
            for z in [-side - 0.5, side + 0.5].into_iter().take(if rig.is_flat() { 0 } else { 2 }) {
                rig.add(Block {
                    at: dvec3(x, 1.0, z),
                    half: dvec3(size, 1.0, 0.5),
                    ..block(0.0, 0.0, 1.0, 1.0)
                });
            }
        }
        rig.add_hero(DVec3::Y * (spare / 2.0 - rig.skin()).min(0.0));
        let (run, ticks) = pace(&rig, luck, 5.0);
        cover(&mut rig, run.with_z(0.0), ticks)
    });
}

#[test]
fn grazing_a_wall_of_tiles_at_any_angle_it_catches_on_no_seam() {
    each_seed_and(80, &[473, 2068, 2501, 9769], |new, luck| {
        let (mut rig, size) = (new().floored(), luck.within(0.1..0.5));
        // It flies up the wall, or in 3D it may walk along it.
        let along = if rig.is_flat() || luck.chance(0.5) { DVec3::Y } else { DVec3::Z };
        let side =
            if rig.build == Build::Slim { 0.2 } else { 0.4 } + luck.pick(&[0.0, 0.0002, 0.002]);
        for tile in (-2..(5.0 / size) as i32).map(f64::from) {
            let (at, half) =
                (DVec3::X * (side + 0.5) + along * tile * size * 2.0, dvec3(0.5, 3.0, 3.0));
            rig.add(Block {
                at,
                half: half * (1.0 - along) + along * size,
                ..block(0.0, 0.0, 1.0, 1.0)
            });
        }
        rig.add_hero(DVec3::ZERO);
        let (run, ticks) = pace(&rig, luck, 6.0);
        let (velocity, step) = (
            along * run.x + DVec3::X * run.x * 0.1_f64.powf(luck.within(1.0..5.5)),
            run.x / f64::from(rig.rate),
        );
        (rig.heroes[0].run, rig.heroes[0].rising, rig.heroes[0].gravity) =
            (velocity, velocity.y, 0.0);
        for tick in 0..ticks {
            let before = rig.feet();
            rig.tick();
            let short = step - (rig.feet() - before).dot(along);
            ensure!(
                short.abs() < 3e-4,
                "tick {tick} at {velocity} m/s: {short} short, from {before}"
            );
        }
        Ok(())
    });
}

#[test]
fn seen_from_above_it_goes_to_the_end_of_a_corridor_with_nothing_to_spare() {
    for shape in [d2::Shape::rectangle(Fx::HALF, Fx::HALF), d2::Shape::circle(Fx::HALF)] {
        let mut rig = Rig::new(Form::Flat, Build::Box, 60);
        (0..20).for_each(|tile| {
            _ = rig.add(block(f64::from(tile / 2), f64::from(tile % 2 * 2 - 1), 0.5, 0.5))
        });
        rig.add(block(9.0, 0.0, 0.5, 0.5));
        let (hero, controller) =
            (rig.spawn(), d2::Controller { up: Vec2::ZERO, ..Default::default() });
        rig.edit(|sim| {
            d2::add_body(sim, hero, &d2::BodyDef::new(BodyKind::Kinematic, Vec2::ZERO, shape))
                .unwrap();
            (0..100).for_each(|_| {
                _ = d2::move_character(sim, hero, &controller, vec2(fx!(0.1), fx!(0.03))).unwrap()
            });
        });
        assert!(rig.pose(hero).0.distance(DVec3::X * 7.99) < 1e-3, "{}", rig.pose(hero).0);
    }
}
