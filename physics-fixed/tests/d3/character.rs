//! The character controller.

use retick::Dice;
use retick::prelude::*;
use retick_physics::BodyKind;
use retick_physics::d3::{BodyDef, Character, Controller, Filter, MeshDef, Shape, Space};

use crate::rig::*;

/// From the sole to the centre, with the skin.
const STANDING: f64 = 0.905;

/// One tick of running at `run`, under gravity.
fn stride(rig: &mut Rig, character: &mut Character, run: Vec3) {
    rig.run(1);
    character.velocity = Vec3 { y: character.velocity.y - fx!(20) / 60 + run.y, ..run };
    let (controller, seconds) = (Controller::default(), rig.world().tick_seconds());
    rig.edit(|sim| {
        Space::in_tick(sim, |space| {
            space.move_character(&controller, character, seconds, Filter::default(), |_| {})
        })
    })
    .unwrap();
}

fn walk(rig: &mut Rig, start: Vec3, run: Vec3, ticks: u32) -> Vec<Character> {
    let mut character = Character::at(start + v(0, STANDING, 0));
    stride(rig, &mut character, Vec3::ZERO);
    let step = |_| {
        stride(rig, &mut character, run);
        character
    };
    (0..ticks).map(step).collect()
}

#[test]
fn at_any_speed_it_never_snags_on_a_flat_mesh() {
    let mut rig = Rig::new();
    rig.terrain(40, 1.0, material(0.6, 0.0), |_, _| 0.0);
    for speed in [0.3_f64, 5.0, 60.0, 400.0] {
        for heading in [0.0, 0.3, std::f64::consts::FRAC_PI_4, 2.356, 4.0_f64] {
            let direction = v(heading.cos(), 0, heading.sin());
            let ticks = (1800.0 / speed).min(100.0) as u32;
            for (character, tick) in
                walk(&mut rig, direction * -15, direction * n(speed), ticks).into_iter().zip(1..)
            {
                assert_close(
                    character.position,
                    direction * n(speed * f64::from(tick) / 60.0 - 15.0) + v(0, STANDING, 0),
                    1e-4,
                );
                assert!(character.ground.is_some() && character.velocity == direction * n(speed));
            }
        }
    }
}

#[test]
fn at_top_speed_it_never_leaves_a_closed_mesh() {
    let mut rig = Rig::new();
    // Rough ground, under a tent whose sides meet it at sharp angles.
    let height = |x: f64, z: f64| 0.5 * (x * 0.9).sin() * (z * 1.1).cos();
    rig.terrain(24, 1.0, material(0.6, 0.0), height);
    let vertices = &[v(0, 7, 0), v(-11, -1, -11), v(11, -1, -11), v(11, -1, 11), v(-11, -1, 11)];
    rig.add_mesh(&MeshDef {
        vertices,
        triangles: &[[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]],
        ..MeshDef::default()
    });
    let (mut character, mut draws, mut run, mut travelled) =
        (Character::at(v(0, 3, 0)), 0, Vec3::ZERO, Fx::ZERO);
    let mut dice = Dice::new(2, 0, &mut draws);
    for tick in 0..3000 {
        if tick % 4 == 0 {
            let heading = dice.direction() * *dice.pick(&[8, 60, 400]).unwrap();
            (run, character.velocity.y) = (
                vec3(heading.x, 0, heading.y),
                Fx::from_int(*dice.pick(&[0, 0, 9, 400, -400]).unwrap()),
            );
        }
        let before = character.position;
        stride(&mut rig, &mut character, run);
        travelled += character.position.distance(before);
        let [x, y, z] = character.position.to_array().map(Fx::to_f64);
        assert!(
            y > height(x, z) + 0.7 && y < 7.0 - x.abs().max(z.abs()) * 8.0 / 11.0 - 0.9,
            "tick {tick}: {character:?}"
        );
    }
    assert!(travelled > fx!(2000), "it was stuck: {travelled}");
}

#[test]
fn it_slides_along_a_wall_of_triangles_and_stops_in_a_corner() {
    let mut rig = Rig::new();
    rig.floor();
    let vertices: Vec<_> = (0..42).map(|at| v(at / 2 - 1, at % 2 * 3, 1)).collect();
    let triangles: Vec<_> = (0..40).map(|at| [at, at + 1, at + 2]).collect();
    rig.add_mesh(&MeshDef { vertices: &vertices, triangles: &triangles, ..MeshDef::default() });
    rig.add(fixed(v(16, 0, 0), Shape::cuboid(v(1, 5, 5))));
    let path = walk(&mut rig, Vec3::ZERO, v(12, 0, 5), 120);
    assert_close(path[59].position, v(12, STANDING, 0.595), 0.006);
    assert_eq!(path[59].velocity.x, fx!(12));
    assert_close(path[119].position, v(14.595, STANDING, 0.595), 0.008);
}

#[test]
fn it_runs_up_and_down_a_slope_on_its_feet_and_stands_still_on_it() {
    let mut rig = Rig::new();
    rig.terrain(30, 1.0, material(0.6, 0.0), |x, _| x.clamp(0.0, 6.0));
    for (start, speed, end) in [(v(-3, 0, 0), 6, v(9, 6, 0)), (v(9, 6, 0), -6, v(-3, 0, 0))] {
        let path = walk(&mut rig, start, v(speed, 0, 0), 120);
        assert!(path.iter().all(|character| character.ground.is_some()));
        assert_close(path[119].position, end + v(0, STANDING, 0), 0.05);
    }
    let still = walk(&mut rig, v(3, 3.17, 0), Vec3::ZERO, 100);
    assert_close(still[99].position, still[10].position, 1e-4);
}

#[test]
fn it_cannot_climb_what_is_too_steep_and_slides_off_it() {
    let mut rig = Rig::new();
    rig.terrain(12, 1.0, material(0.6, 0.0), |x, _| x.max(0.0) * 1.5);
    for speed in [2, 60] {
        let path = walk(&mut rig, v(-2, 0, 0), v(speed, 0, 0), 200);
        assert!(path.iter().all(|character| character.position.y < n(STANDING + 0.02)));
    }
    let slid = walk(&mut rig, v(3, 5, 0), Vec3::ZERO, 500)[499];
    assert!(slid.ground.is_some() && slid.position.y < n(STANDING + 0.02), "{slid:?}");
}

#[test]
fn it_takes_stairs_at_any_speed_but_not_a_step_that_is_too_high() {
    for (rise, climbs) in [(0.1, true), (0.33, true), (0.38, false)] {
        for speed in [0.5, 4.0, 20.0] {
            let mut rig = Rig::new();
            rig.floor();
            for step in 0..4 {
                rig.add(fixed(
                    v(50.0 + 0.6 * f64::from(step), rise * f64::from(step), 0),
                    Shape::cuboid(v(50, rise, 5)),
                ));
            }
            let path = walk(&mut rig, v(-1, 0, 0), v(speed, 0, 0), (300.0 / speed) as u32);
            assert!(path.iter().all(|character| character.ground.is_some()), "{rise} at {speed}");
            assert_near(
                path.last().unwrap().position.y,
                STANDING + if climbs { 4.0 * rise } else { 0.0 },
                0.005,
            );
        }
    }
}

#[test]
fn it_jumps_bumps_its_head_and_falls_off_a_ledge() {
    let mut rig = Rig::new();
    rig.add(fixed(v(0, -1, 0), cube(1.0)));
    rig.add(fixed(v(0, 3.3, 0), cube(1.0)));
    let mut character = walk(&mut rig, Vec3::ZERO, Vec3::ZERO, 1)[0];
    stride(&mut rig, &mut character, v(0, 9, 0));
    assert!(character.ground.is_none());
    let mut peak = Fx::ZERO;
    for _ in 0..25 {
        stride(&mut rig, &mut character, Vec3::ZERO);
        peak = peak.max(character.position.y);
    }
    assert_near(peak, 1.395, 0.005);
    assert!(character.ground.is_some());
    assert!(walk(&mut rig, Vec3::ZERO, v(3, 0, 0), 90)[89].position.y < fx!(-5));
}

#[test]
fn it_rides_a_platform_that_moves_and_turns_and_is_pushed_by_a_door() {
    for rise in [-4, 4] {
        let mut rig = Rig::new();
        let deck =
            rig.add(BodyDef::new(BodyKind::Kinematic, v(0, -0.5, 0), Shape::cuboid(v(3, 0.5, 3))));
        let mut character = walk(&mut rig, v(2, 0, 0), Vec3::ZERO, 1)[0];
        rig.edit(|sim| {
            let deck = sim.get_mut::<retick_physics::d3::Body>(deck).unwrap();
            (deck.velocity, deck.angular_velocity) = (v(5, rise, 0), Vec3::Y * Fx::FRAC_PI_2);
        });
        (0..60).for_each(|_| stride(&mut rig, &mut character, Vec3::ZERO));
        assert_close(character.position, v(5, f64::from(rise) + STANDING, -2), 0.002);
        assert_eq!(character.ground.unwrap().body, deck);
    }
    let mut rig = Rig::new();
    rig.floor();
    rig.add(BodyDef { kind: BodyKind::Kinematic, ..moving(v(-2, 1, 0), v(3, 0, 0), cube(1.0)) });
    assert_close(
        walk(&mut rig, Vec3::ZERO, Vec3::ZERO, 59)[58].position,
        v(2.405, STANDING, 0),
        0.005,
    );
}

#[test]
fn a_mirrored_run_is_the_mirror_to_the_bit() {
    let paths = [1, -1].map(|side| {
        let mut rig = Rig::new();
        rig.floor();
        let ramp = Quat::from_scaled_axis(v(0.1, 0.2 * f64::from(side), 0.4 * f64::from(side)));
        rig.add(BodyDef {
            rotation: ramp,
            ..fixed(v(4 * side, 0, 0), Shape::cuboid(v(3, 0.3, 3)))
        });
        rig.add(fixed(v(9 * side, 0, 2), ball(2.0)));
        let path = walk(&mut rig, Vec3::ZERO, v(7 * side, 0, 1), 120);
        path.iter()
            .map(|character| Vec3 { x: character.position.x * side, ..character.position })
            .collect::<Vec<_>>()
    });
    assert_eq!(paths[0], paths[1]);
}
