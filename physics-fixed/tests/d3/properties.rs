//! What must hold of every scene of a kind, on seeded random ones.

use retick::Dice;
use retick::prelude::*;
use retick_physics::d3::{
    self, Body, BodyDef, Hull, JointDef, JointKind, MeshDef, Settings, Shape,
};
use retick_physics::{Backend, BodyKind};

use crate::rig::*;

fn for_seeds(seeds: u64, trial: impl Fn(u64, &mut Dice)) {
    (0..seeds).for_each(|seed| trial(seed, &mut Dice::new(seed, 0, &mut 0)));
}

fn any(dice: &mut Dice, least: f64, most: f64) -> f64 {
    dice.between(n(least), n(most)).to_f64()
}

#[test]
fn no_thin_spinning_shape_crosses_ground_of_any_kind() {
    for_seeds(200, |seed, dice| {
        let (mut rig, long, thin) = (Rig::new(), any(dice, 0.1, 1.5), any(dice, 0.005, 0.06));
        _ = match seed % 2 {
            0 => rig.add(fixed(v(0, -0.01, 0), Shape::cuboid(v(300, 0.01, 300)))),
            _ => rig.terrain(4, 150.0, material(0.6, 0.0), |_, _| 0.0),
        };
        let shapes = [
            Shape::cuboid(v(long, thin, thin)),
            Shape::cuboid(v(long, thin, long)),
            Shape::capsule(n(long), n(thin)),
            ball(thin),
        ];
        let shard = [
            v(long, 0, 0),
            v(-long, 0, 0),
            v(0, 0, long),
            v(0, 0, -long),
            v(0, 2.0 * thin, 0),
            v(0, -2.0 * thin, 0),
        ];
        let shape = shapes.get(seed as usize % 5).copied();
        let collider =
            made_of(shape.unwrap_or_default(), any(dice, 0.0, 1.0), any(dice, -1.0, 0.8).max(0.0));
        let velocity = any_vector(dice, 10.0) - v(0, any(dice, 3.5, 14.0).powi(2), 0);
        let body = rig.add(BodyDef {
            hull: shape.is_none().then(|| Hull::new(&shard).unwrap()),
            rotation: any_rotation(dice),
            angular_velocity: any_vector(dice, 35.0),
            ..moving(v(0, any(dice, 2.5, 6.0), 0), velocity, collider)
        });
        for tick in 0..80 {
            rig.run(1);
            assert!(rig.body(body).position.y > fx!(-0.01), "seed {seed}, tick {tick}");
        }
    });
}

#[test]
fn a_box_that_falls_flat_lands_flat() {
    for_seeds(60, |seed, dice| {
        let (mut rig, size) = (Rig::new(), any(dice, 0.15, 1.5));
        rig.floor();
        let shape = Shape::cuboid(v(size, size * any(dice, 0.2, 1.2), size * any(dice, 0.5, 1.5)));
        let def = moving(
            v(0, any(dice, 3.0, 5.0), 0),
            v(0, -any(dice, 0.0, 25.0), 0),
            made_of(shape, 0.6, any(dice, -0.6, 0.6).max(0.0)),
        );
        let body = rig.add(BodyDef {
            rotation: Quat::from_axis_angle(Vec3::Y, n(any(dice, 0.0, 3.0))),
            ..def
        });
        for _ in 0..70 {
            rig.run(1);
            let Body { position, angular_velocity, .. } = rig.body(body);
            let aside = position.x.abs().max(position.z.abs());
            assert!(
                angular_velocity.length() < fx!(0.2) && aside < fx!(0.01),
                "seed {seed}: {:?}",
                rig.body(body)
            );
        }
    });
}

#[test]
fn a_slab_rests_on_props_hundreds_of_times_lighter() {
    for_seeds(10, |seed, dice| {
        let (mut rig, half) = (Rig::with(Settings::default()), any(dice, 3.0, 8.0));
        rig.floor();
        for (x, z) in [(-1, -1), (1, -1), (1, 1), (-1, 1)] {
            rig.add(dynamic(v(x, 0, z) * n(half - 1.0) + v(0, 0.5, 0), cube(0.5)));
        }
        let slab = rig.add(dynamic(
            v(any(dice, -0.2, 0.2), any(dice, 2.0, 4.0), 0),
            Shape::cuboid(v(half, 1, half)),
        ));
        rig.run(480);
        assert!(
            rig.body(slab).position.y > fx!(1.8) && rig.body(slab).velocity.length() < fx!(0.1),
            "seed {seed}: {:?}",
            rig.body(slab)
        );
    });
}

#[test]
fn a_random_stack_stands_and_falls_asleep() {
    for_seeds(20, |seed, dice| {
        let (mut rig, mut height, mut stack) = (Rig::with(Settings::default()), 0.0, Vec::new());
        rig.floor();
        for _ in 0..dice.int(3, 8) {
            let half = v(any(dice, 0.6, 1.0), any(dice, 0.15, 0.3), any(dice, 0.6, 1.0));
            height += half.y.to_f64();
            let def = dynamic(
                v(any(dice, -0.1, 0.1), 1.05 * height, any(dice, -0.1, 0.1)),
                Shape::cuboid(half),
            );
            stack.push((
                rig.add(BodyDef {
                    rotation: Quat::from_axis_angle(Vec3::Y, n(any(dice, 0.0, 3.0))),
                    ..def
                }),
                height,
            ));
            height += half.y.to_f64();
        }
        rig.run(240);
        for (body, height) in stack {
            assert!(
                rig.body(body).is_asleep()
                    && rig.body(body).position.is_within(v(0, height, 0), fx!(0.18)),
                "seed {seed}"
            );
        }
    });
}

/// Bodies of any size, mass and speed in range, crowded together, and some of them jointed.
fn chaos(rig: &mut Rig, dice: &mut Dice) {
    let magnitude =
        |dice: &mut Dice, least: f64, most: f64| least * (most / least).powf(any(dice, 0.0, 1.0));
    let size = magnitude(dice, 0.02, 150.0);
    let bodies = [(); 10].map(|()| {
        let half = Vec3::ZERO.map(|_| n(magnitude(dice, (size / 100.0).max(0.003), size)));
        let shape = [Shape::sphere(half.x), Shape::capsule(half.x, half.y), Shape::cuboid(half)]
            [dice.below(3) as usize];
        let velocity = any_vector(dice, 1.0) * n(magnitude(dice, 1.0, 230.0));
        let collider = made_of(shape, any(dice, 0.0, 4.0), any(dice, -2.0, 4.0).max(0.0));
        rig.add(BodyDef {
            kind: [BodyKind::Static, BodyKind::Kinematic]
                .get(dice.below(10) as usize)
                .copied()
                .unwrap_or_default(),
            rotation: any_rotation(dice),
            angular_velocity: any_vector(dice, 100.0),
            mass: Some(n(magnitude(dice, 1.1e-6, 1e9))),
            ..moving(any_vector(dice, size), velocity, collider)
        })
    });
    for pair in bodies.chunks(2).take(dice.below(4) as usize) {
        let axis = any_vector(dice, 1.0);
        let kinds = [
            JointKind::Cone { axis, swing: fx!(1) },
            JointKind::Revolute { axis },
            JointKind::Prismatic { axis },
            JointKind::Distance,
            JointKind::Weld,
        ];
        let anchors =
            [0, 1].map(|side| d3::transform_of(rig.world(), pair[side]).unwrap().position);
        let (joint, def) = (
            rig.spawn(),
            JointDef { kind: kinds[dice.below(5) as usize], anchors, ..JointDef::default() },
        );
        _ = rig.edit(|sim| d3::add_joint(sim, joint, [pair[0], pair[1]], &def));
    }
}

#[test]
fn every_back_end_gives_the_same_bits_and_none_overflows_across_the_ranges() {
    for seed in 0..100 {
        let hashes = [Backend::Counting, Backend::Narrow, Backend::Fastest].map(|backend| {
            let mut rig = Rig::new();
            rig.edit(|sim| d3::use_backend(sim, backend));
            chaos(&mut rig, &mut Dice::new(seed, 0, &mut 0));
            rig.run(12);
            rig.world().hash()
        });
        assert_eq!((hashes, Backend::take_overflows()), ([hashes[0]; 3], 0), "seed {seed}");
    }
}

#[test]
fn no_weight_presses_a_bouncy_body_through_thin_ground() {
    for_seeds(40, |seed, dice| {
        let (mut rig, half) = (Rig::new(), any(dice, 0.25, 1.0));
        _ = match seed % 2 {
            0 => rig.add(fixed(v(0, -0.025, 0), Shape::cuboid(v(300, 0.025, 300)))),
            _ => rig.terrain(1, 400.0, material(0.6, 0.0), |_, _| 0.0),
        };
        let shape = if seed % 4 < 2 { ball(half) } else { cube(half) };
        let light = dynamic(v(9, half, 30), made_of(shape, 0.6, any(dice, 0.1, 0.8)));
        let light = rig.add(BodyDef { mass: Some(fx!(1)), ..light });
        let above = v(any(dice, 9.0, 9.3), 2.0 * half + 2.0, 30);
        let heavy = moving(above, v(0, -any(dice, 5.0, 20.0), 0), cube(1.0));
        rig.add(BodyDef { mass: Some(n(any(dice, 50.0, 300.0))), ..heavy });
        rig.run(120);
        assert!(rig.body(light).position.y > fx!(0), "seed {seed}: {:?}", rig.body(light));
    });
}

/// Without friction, flat ground can push only upward.
#[test]
fn no_landing_is_kicked_aside_by_a_seam() {
    for_seeds(120, |seed, dice| {
        let mut rig = Rig::new();
        if seed % 2 == 0 {
            rig.terrain(24, 1.0, material(0.0, 0.0), |_, _| 0.0);
        } else {
            for tile in 0..60 {
                rig.add(fixed(v(tile % 12 * 2 - 11, -1, tile / 12 * 2 - 4), cube(1.0)));
            }
        }
        let size = any(dice, 0.2, 1.2);
        let shapes = [
            ball(size),
            Shape::capsule(n(size * 0.6), n(size * 0.4)),
            Shape::cuboid(v(size, size * any(dice, 0.3, 1.0), size * any(dice, 0.3, 1.0))),
        ];
        let start = v(any(dice, -8.0, -6.0), 1.8 * size + 0.3, any(dice, -1.0, 1.0));
        let velocity = v(any(dice, 0.0, 25.0), -any(dice, 2.0, 25.0), 0);
        let def = moving(start, velocity, made_of(shapes[seed as usize % 3], 0.0, 0.0));
        let (rotation, angular_velocity) = (any_rotation(dice), any_vector(dice, 10.0));
        let body = rig.add(BodyDef { rotation, angular_velocity, ..def });
        rig.run(35);
        let kick = rig.body(body).velocity - velocity;
        assert!(kick.x.abs().max(kick.z.abs()) < fx!(0.3), "seed {seed}: {kick:?}");
    });
}

/// Each edge turns the velocity onto the next facet, which keeps its cosine.
#[test]
fn a_fast_ball_rounds_a_pipe_of_narrow_facets_at_its_speed() {
    for_seeds(30, |seed, dice| {
        let (mut rig, radius, speed) =
            (Rig::weightless(), any(dice, 0.05, 0.5), any(dice, 8.0, 50.0));
        let sides = dice.int(32, 256) as u32;
        let turn = std::f64::consts::TAU / f64::from(sides);
        let angles = (0..=sides).map(|corner| f64::from(corner % sides) * turn);
        let rim: Vec<_> = angles.map(|angle| (5.0 * angle.sin(), -5.0 * angle.cos())).collect();
        extrude(&mut rig, [-3, 3], &rim);
        let start = v(0, radius - 4.97, any(dice, -2.0, 2.0));
        let body = rig.add(moving(start, v(speed, 0, 0), made_of(ball(radius), 0.0, 0.0)));
        rig.run((28.0 / speed * 60.0) as u32);
        let Body { position, velocity, .. } = rig.body(body);
        let (kept, least) = (velocity.length().to_f64(), turn.cos().powi(sides as i32));
        assert!(kept > 0.95 * least * speed, "seed {seed}: {kept} of {speed} m/s");
        assert_near(position.z, start.z.to_f64(), 0.02);
        assert_near(vec2(position.x, position.y).length(), 5.0 - radius, 0.04);
    });
}

#[test]
fn what_slides_past_the_side_of_a_ramp_is_not_lifted() {
    for_seeds(60, |seed, dice| {
        let (mut rig, half) = (Rig::new(), any(dice, 0.2, 0.6));
        rig.terrain(1, 200.0, material(0.0, 0.0), |_, _| 0.0);
        let top = any(dice, 0.3, 2.0);
        let vertices = [v(0, 0, 0), v(0, 0, 3), v(3, top, 0), v(3, top, 3)];
        rig.add_mesh(&MeshDef {
            vertices: &vertices,
            triangles: &[[0, 1, 2], [2, 1, 3]],
            ..MeshDef::default()
        });
        let shape = if seed % 2 == 0 { ball(half) } else { cube(half) };
        let start = v(any(dice, -4.0, -2.0), half, -half - any(dice, 0.003, 0.05));
        let velocity = v(any(dice, 4.0, 40.0), 0, 0);
        let body = rig.add(moving(start, velocity, made_of(shape, 0.0, 0.0)));
        for _ in 0..60 {
            rig.run(1);
            assert!(rig.body(body).velocity.y < fx!(0.3), "seed {seed}: {:?}", rig.body(body));
        }
    });
}

const WIDE: [i32; 2] = [-20, 30];

/// Adds a mesh with no friction, which has this profile between two values of z.
fn extrude(rig: &mut Rig, ends: [i32; 2], profile: &[(f64, f64)]) {
    let vertices: Vec<_> = profile.iter().flat_map(|&(x, y)| ends.map(|z| v(x, y, z))).collect();
    let firsts = (0..vertices.len() as u32 - 2).step_by(2);
    let triangles: Vec<_> =
        firsts.flat_map(|at| [[at, at + 1, at + 2], [at + 2, at + 1, at + 3]]).collect();
    let material = material(0.0, 0.0);
    rig.add_mesh(&MeshDef {
        vertices: &vertices,
        triangles: &triangles,
        material,
        ..MeshDef::default()
    });
}

#[test]
fn a_box_slides_up_a_short_ramp_without_catching() {
    for_seeds(60, |seed, dice| {
        let (mut rig, run, speed) = (Rig::new(), any(dice, 0.2, 1.0), any(dice, 5.0, 40.0));
        extrude(&mut rig, WIDE, &[(-30.0, 0.0), (0.0, 0.0), (run, run / 10.0), (60.0, run / 10.0)]);
        let start = v(any(dice, -2.0, -1.0), 0.25, 0);
        let body = rig.add(moving(start, v(speed, 0, 0), made_of(cube(0.25), 0.0, 0.0)));
        rig.run(30);
        assert!(rig.body(body).velocity.x > n(0.9 * speed), "seed {seed}: {:?}", rig.body(body));
    });
}

#[test]
fn no_landing_is_launched_by_a_ramp_under_the_floor() {
    for_seeds(60, |seed, dice| {
        let mut rig = Rig::new();
        extrude(&mut rig, WIDE, &[(-30.0, 0.0), (60.0, 0.0)]);
        extrude(&mut rig, WIDE, &[(-30.0, -0.25), (0.0, -0.25), (0.3, -0.05), (60.0, -0.05)]);
        let shape = if seed % 2 == 0 { ball(0.3) } else { cube(0.3) };
        let (start, velocity) =
            (v(any(dice, -2.0, -1.0), 0.9, 0), v(any(dice, 20.0, 50.0), -25, 0));
        let body = rig.add(moving(start, velocity, made_of(shape, 0.0, 0.0)));
        rig.run(10);
        assert_near(rig.body(body).velocity.x, velocity.x.to_f64(), 0.1);
    });
}

#[test]
fn a_fast_box_bridges_a_narrow_groove() {
    for_seeds(60, |seed, dice| {
        let (mut rig, speed) = (Rig::new(), any(dice, 20.0, 50.0));
        extrude(&mut rig, WIDE, &[(-30.0, 0.0), (0.0, 0.0), (0.1, -0.05), (0.2, 0.0), (60.0, 0.0)]);
        let start = v(any(dice, -2.0, -1.0), 0.5, 0);
        let body = rig.add(moving(start, v(speed, 0, 0), made_of(cube(0.5), 0.0, 0.0)));
        rig.run(20);
        assert!(rig.body(body).velocity.x > n(speed - 0.1), "seed {seed}: {:?}", rig.body(body));
    });
}
