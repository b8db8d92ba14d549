//! A character stays still when it asks for no move, and is grounded whenever something holds it
//! up.

use crate::rig::*;

#[test]
fn in_any_clutter_it_comes_to_rest_on_the_ground_and_never_shivers() {
    each_seed_and(160, &[2775], |new, luck| {
        let mut rig = new();
        rig.add_cluttered_room(luck);
        rig.add_hero_in_the_clear(|| {
            dvec3(luck.around(5.0), luck.within(0.0..4.0), luck.around(5.0))
        });
        let run = rig.fit(dvec3(luck.around(1.0), 0.0, luck.around(1.0))).normalize();
        rig.heroes[0].run = run * luck.pick(&[0.05, 0.15, 0.4]) * f64::from(rig.rate);
        for tick in 0..100 {
            let (before, stood) = (rig.feet(), rig.heroes[0].ground.is_some());
            rig.tick();
            // Coming down from a step, it may slip off what is too steep.
            let (step, stands) = (rig.feet() - before, rig.heroes[0].ground.is_some());
            ensure!(
                !stood || !stands || step.dot(run) > -2e-4 || step.y < 0.0,
                "tick {tick}: it went back by {step}"
            );
        }
        rig.heroes[0].run = DVec3::ZERO;
        let landed = (0..rig.ticks(3.0)).any(|_| (rig.tick(), rig.heroes[0].ground.is_some()).1);
        ensure!(landed, "it falls at {} m/s at {}", -rig.heroes[0].rising, rig.feet());
        rig.tick();
        let rest = rig.feet();
        for tick in 0..20 {
            rig.heroes[0].gravity = luck.pick(&[0.0, GRAVITY, 1000.0]);
            rig.tick();
            ensure!(
                rig.feet() == rest,
                "tick {tick} at rest: it moved by {} from {rest}",
                rig.feet() - rest
            );
            ensure!(
                rig.heroes[0].ground.is_some(),
                "tick {tick} at rest: it has no ground at {rest}"
            );
        }
        Ok(())
    });
}

#[test]
fn it_stands_in_a_notch_and_on_a_floor_beside_a_steep_slope() {
    each_kind(|new| {
        for (degrees, floor) in
            [(40.0, -1.0), (60.0, -1.0), (75.0, -1.0), (85.0, -1.0), (70.0, 2.0_f64)]
        {
            let (mut rig, (sin, cos)) = (new(), f64::to_radians(degrees).sin_cos());
            rig.add(slab([0.0, 0.0], [10.0 * cos, 10.0 * sin]));
            rig.add(slab([-10.0 * cos, 10.0 * sin], [0.0, 0.0]));
            rig.add(block(0.0, floor - 1.0, 9.0, 1.0));
            rig.add_hero(dvec3(0.1, 6.0, 0.0));
            rig.heroes[0].run = DVec3::X * floor.max(0.0);
            rig.run(2.5);
            let rest = rig.feet();
            for _ in 0..30 {
                rig.tick();
                assert!(
                    rig.heroes[0].ground.is_some() && rig.feet() == rest,
                    "{degrees} degrees: {rest} {}",
                    rig.feet()
                );
            }
        }
    });
}

#[test]
fn running_into_a_corner_or_under_a_roof_it_stops_dead() {
    each_kind(|new| {
        for (degrees, is_roof) in
            [(10.0, true), (30.0, true), (60.0, true), (15.0, false), (45.0, false), (75.0, false)]
        {
            let (mut rig, angle) = (new().floored(), f64::to_radians(degrees));
            if is_roof {
                rig.add(slab([12.0 - 20.0 * angle.cos(), 20.0 * angle.sin()], [12.0, 0.0]));
            } else {
                for yaw in [-angle, angle] {
                    rig.add(Block {
                        yaw,
                        half: dvec3(9.0, 2.0, 0.1),
                        ..block(12.0, 2.0, 1.0, 1.0)
                    });
                }
            }
            rig.add_hero(DVec3::X * -1.0);
            rig.heroes[0].run = dvec3(5.0, 0.0, if is_roof { 0.0 } else { 0.4 });
            rig.run(4.0);
            let rest = rig.feet();
            for _ in 0..30 {
                rig.tick();
                assert!(
                    rig.heroes[0].met_wall && rig.feet() == rest && rest.x > 0.0,
                    "{degrees} degrees: {rest} {}",
                    rig.feet()
                );
            }
        }
    });
}

#[test]
fn it_slides_down_a_wall_of_tiles_without_finding_a_foothold() {
    each_kind(|new| {
        let mut rig = new().floored();
        (0..20).for_each(|tile| _ = rig.add(block(1.0, f64::from(tile) * 0.5 + 0.25, 0.5, 0.25)));
        rig.add_hero(DVec3::Y * 7.0);
        (rig.heroes[0].run, rig.heroes[0].gravity) = (DVec3::X * 3.0, 2.0);
        while rig.heroes[0].ground.is_none() {
            rig.tick();
        }
        assert!(rig.feet().y.abs() < 1e-4, "{}", rig.feet());
    });
}

#[test]
fn in_3d_too_any_way_can_be_up() {
    use retick::prelude::*;
    use retick_physics::d3;
    let mut rig = Rig::new(Form::Deep, Build::Box, 60);
    let wall = rig.add(block(-3.0, 0.0, 1.0, 9.0));
    rig.add_hero(DVec3::ZERO);
    let hero = rig.heroes[0].entity;
    let moved = rig.edit(|sim| {
        sim.insert(hero, d3::ControllerOptions { up: Vec3::X, ..Default::default() });
        d3::move_character(
            sim,
            hero,
            &d3::Controller::default(),
            Vec3::new(fx!(-4), fx!(2), fx!(1)),
        )
        .unwrap()
    });
    assert_eq!((moved.ground.map(|hit| hit.body), moved.wall), (Some(wall), None));
    assert!(rig.feet().distance(dvec3(-1.595, 2.0, 1.0)) < 1e-3, "{}", rig.feet());
}
