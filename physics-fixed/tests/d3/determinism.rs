//! The same bits on every back end, in every process, anywhere in the world and whatever else is in
//! it.

use std::process::Command;

use retick::Dice;
use retick::engine::{DeltaCodec, Mode};
use retick::math::Transform3;
use retick::prelude::*;
use retick_physics::d3::{
    self, BodyDef, Character, Collider, Controller, Filter, Settings, Shape, Space,
};
use retick_physics::{Backend, BodyKind};

use crate::rig::*;

/// Every shape and kind of body, on a mesh, with a sensor and a stack that sleeps until it is
/// struck.
fn scene() -> Rig {
    let mut rig = Rig::with(Settings::default());
    rig.terrain(
        12,
        1.5,
        material(0.6, 0.0),
        |x, z| if x < -3.0 { 0.0 } else { (x * x + z * z) / 40.0 },
    );
    rig.add(fixed(v(2, 0, 2), Collider { sensor: true, ..ball(1.5).into() }));
    let paddle = BodyDef::new(BodyKind::Kinematic, v(1, 0.5, 1), Shape::cuboid(v(1.5, 0.2, 0.1)));
    rig.add(BodyDef { angular_velocity: v(0, 2, 0), ..paddle });
    rig.heap(45, v(0, 1, 0), 7);
    for level in 0..3 {
        rig.add(dynamic(v(-7, 0.5 + f64::from(level), 0), cube(0.5)));
    }
    rig.add(BodyDef { gravity_scale: Fx::ZERO, ..moving(v(-7, 2.4, -60), v(0, 0, 30), ball(0.3)) });
    rig
}

fn hashes(rig: &mut Rig, ticks: u32) -> Vec<u64> {
    let tick = |_| {
        rig.run(1);
        rig.world().hash()
    };
    (0..ticks).map(tick).collect()
}

#[test]
fn scalar_and_vector_paths_give_the_same_bits_and_nothing_overflows() {
    let [fastest, scalar, counting] =
        [Backend::Fastest, Backend::Scalar, Backend::Counting].map(|backend| {
            let mut rig = scene();
            rig.edit(|sim| d3::use_backend(sim, backend));
            rig.add(moving(v(1, 300, 1), v(0, -400, 0), made_of(cube(0.3), 0.6, 1.0)));
            hashes(&mut rig, 200)
        });
    assert!(fastest == scalar && scalar == counting);
    assert_eq!(Backend::take_overflows(), 0);
}

#[test]
fn the_results_are_those_of_every_platform() {
    assert_eq!(hashes(&mut scene(), 200)[199], 13_411_283_462_005_123_245);
}

#[test]
fn an_island_is_the_same_whatever_is_added_removed_or_frozen_far_away() {
    let play = |crowded: bool| {
        let mut rig = Rig::with(Settings::default());
        rig.floor();
        let before = if crowded { rig.heap(40, v(60, 0, 0), 1) } else { Vec::new() };
        let island = rig.heap(27, Vec3::ZERO, 2);
        let tick = |tick: usize| {
            match (crowded, tick) {
                (true, 30) => _ = rig.heap(50, v(-60, 0, 0), 3),
                (true, 60) => rig.edit(|sim| sim.despawn_all(before[..9].iter().copied())),
                (true, 70..90) => {
                    _ = rig.0.runner.policies_mut().set(before[tick - 60], Some(Policy::Relay))
                }
                _ => {}
            }
            rig.predict(1);
            rig.bodies(&island)
        };
        (0..300).map(tick).collect::<Vec<_>>()
    };
    assert!(play(false) == play(true));
}

#[test]
fn a_scene_a_thousand_kilometres_away_gives_the_same_bits() {
    let [near, far] = [Vec3::ZERO, v(1e6, -1e6, 1e6)].map(|origin| {
        let mut rig = Rig::new();
        rig.add(fixed(origin + v(0, -1, 0), Shape::cuboid(v(20, 1, 20))));
        let heap = rig.heap(27, origin, 2);
        rig.run(200);
        rig.bodies(&heap)
            .iter()
            .map(|body| (body.position - origin, body.rotation))
            .collect::<Vec<_>>()
    });
    assert_eq!(near, far);
}

#[test]
fn scratch_memory_decides_nothing() {
    let (mut kept, mut cleared) = (scene(), scene());
    let mut earlier = kept.world().clone();
    for tick in 0..150 {
        if tick % 10 == 5 {
            // The runner has just been somewhere else, as after a rollback.
            let now = std::mem::replace(&mut kept.0.world, earlier);
            kept.run(2);
            earlier = std::mem::replace(&mut kept.0.world, now);
        }
        cleared.0.runner.clear_scratch();
        assert_eq!(hashes(&mut kept, 1), hashes(&mut cleared, 1), "tick {tick}");
    }
}

/// The test runs itself again, and the child finds the snapshot through this variable.
const SNAPSHOT: &str = "RETICK_D3_SNAPSHOT";

#[test]
fn a_snapshot_taken_mid_impact_continues_exactly_in_a_fresh_process() {
    if let Some(path) = std::env::var_os(SNAPSHOT) {
        let mut rig = Rig::new();
        rig.0.world.restore(&std::fs::read(path).unwrap()).unwrap();
        return println!("{:?}", hashes(&mut rig, 300));
    }
    let mut rig = scene();
    rig.run(70);
    assert!(
        rig.world().iter::<d3::Body>().any(|(_, body)| body.is_asleep())
            && !d3::events(rig.world()).is_empty()
    );
    let path = std::env::temp_dir().join(format!("retick-d3-{}.snapshot", std::process::id()));
    std::fs::write(&path, rig.world().snapshot()).unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.args(["in_a_fresh_process", "--nocapture"]).env(SNAPSHOT, &path).output();
    std::fs::remove_file(path).unwrap();
    assert!(
        String::from_utf8_lossy(&output.unwrap().stdout)
            .contains(&format!("{:?}", hashes(&mut rig, 300)))
    );
}

#[test]
fn a_steady_tick_and_its_queries_allocate_nothing() {
    let mut rig = scene();
    let start = rig.world().clone();
    let mut play = || {
        let retick::Sandbox { runner, world, record, .. } = &mut rig.0;
        world.copy_from(&start);
        let mut character = Character { velocity: v(3, -1, 0), ..Character::at(v(-2, 2, 0)) };
        for _ in 0..150 {
            runner.step(world, record, Mode::Verified).unwrap();
            Space::of(world)
                .move_character(
                    &Controller::default(),
                    &mut character,
                    fx!(0.02),
                    Filter::default(),
                    |_| {},
                )
                .unwrap();
        }
    };
    play();
    play();
    assert_eq!(allocation_counter::measure(play).count_total, 0);
}

#[test]
fn any_snapshot_that_decodes_is_harmless() {
    let mut source = Rig::with(Settings::default());
    source.terrain(2, 3.0, material(0.6, 0.0), |_, _| 0.0);
    source.add(fixed(v(1, 0, 1), cube(0.5)));
    source.heap(12, Vec3::ZERO, 5);
    source.run(45);
    let (mut rig, mut draws, mut decoded) = (Rig::new(), 0, 0);
    let mut dice = Dice::new(6, 0, &mut draws);
    // A whole snapshot carries its hash, which a forger would mend. The codec beneath it does not.
    let (blank, mut codec) = (Rig::new().0.world, DeltaCodec::default());
    for round in 0..4000 {
        let mut snapshot = Vec::new();
        codec.encode(source.world(), &blank, &mut snapshot);
        for _ in 0..1 + round % 3 {
            let at = dice.below(snapshot.len() as u32) as usize;
            snapshot[at] = [0, 0x7f, 0x80, 0xff, dice.below(256) as u8][dice.below(5) as usize];
        }
        if codec.decode(&snapshot, &blank, &mut rig.0.world).is_ok() {
            decoded += 1;
            exercise(&mut rig);
        }
    }
    assert!(decoded > 500, "{decoded}");
}

#[test]
fn any_values_in_the_components_are_harmless() {
    let mut draws = 0;
    let mut dice = Dice::new(8, 0, &mut draws);
    for round in 0..400 {
        let mut rig = Rig::with(Settings {
            substeps: [1, 4, 8][round % 3],
            units_per_metre: [1, 256][round % 2],
            ..Settings::default()
        });
        rig.terrain(2, 3.0, material(0.6, 0.0), |_, _| 0.0);
        let mut wild = || match dice.below(6) {
            0 => *dice.pick(&[Fx::MAX, Fx::MIN, Fx::ZERO, Fx::EPSILON]).unwrap(),
            1 => Fx::from_raw(dice.next_u64() as i64 >> dice.below(40)),
            2 => dice.between(fx!(-600), fx!(600)),
            _ => dice.between(fx!(-2), fx!(2)),
        };
        for at in 0..8 {
            let kind =
                [BodyKind::Dynamic, BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Static]
                    [at % 4];
            let entity = rig.add(BodyDef::new(kind, Vec3::ZERO, ball(1.0)));
            let [position, velocity, spin, half, other] =
                [0; 5].map(|_| Vec3::ZERO.map(|_| wild()));
            let rotation = Quat::new(wild(), wild(), wild(), wild());
            let shape =
                [Shape::sphere(half.x), Shape::capsule(half.x, half.y), Shape::cuboid(half)]
                    [(at + round) % 3];
            rig.edit(|sim| {
                if let Some(scenery) = sim.get_mut::<d3::Scenery>(entity) {
                    (scenery.position, scenery.rotation, scenery.collider.shape) =
                        (position, rotation, shape);
                    return sim.resource_mut::<Settings>().gravity = other;
                }
                let body = sim.get_mut::<d3::Body>(entity).unwrap();
                (body.position, body.rotation, body.velocity, body.angular_velocity) =
                    (position, rotation, velocity, spin);
                let dynamics = sim.get_mut::<d3::Dynamics>(entity).unwrap();
                (dynamics.mass, dynamics.gravity_scale, dynamics.angular_damping) =
                    (other.x, other.y, other.z);
                sim.get_mut::<Collider>(entity).unwrap().shape = shape;
                sim.clock_of(entity).unwrap().set_scale(if at == 1 { half.z } else { Fx::ONE });
                d3::apply_impulse_at(sim, entity, other, half);
            });
        }
        exercise(&mut rig);
        let [from, by] = [0; 2].map(|_| Vec3::ZERO.map(|_| wild()));
        let mut character = Character { velocity: by, ..Character::at(from) };
        rig.edit(|sim| {
            Space::in_tick(sim, |space| {
                space.cast_ray(from, by, Filter::default());
                space.nearest(from, by.x, Filter::default());
                space
                    .move_character(
                        &Controller { radius: fx!(1), ..Controller::default() },
                        &mut character,
                        from.y,
                        Filter::default(),
                        |_| {},
                    )
                    .unwrap();
            })
        });
        assert!(character.position.abs().max_element() <= fx!(1_024_000_000));
    }
}

/// Overflow checks are on in tests, so any overflow here panics.
fn exercise(rig: &mut Rig) {
    rig.run(3);
    let (space, pose) = (Space::of(rig.world()), Transform3::from_position(v(1, 9, 1)));
    space.cast_ray(pose.position, v(0, -20, 0), Filter::default());
    space.cast_shape(&cube(1.0), pose, v(0, -20, 0), Filter::default()).unwrap();
}
