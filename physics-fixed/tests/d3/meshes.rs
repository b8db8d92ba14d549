//! Bodies on triangle meshes and on tiled boxes.

use retick::Dice;
use retick::prelude::*;
use retick_physics::Layers;
use retick_physics::d3::{self, BodyDef, Collider, Filter, MeshDef, Shape};

use crate::rig::*;

/// Each rests with its centre 0.3 over the floor.
fn sliders() -> [(Shape, Quat); 5] {
    let (lying, askew) =
        (Quat::from_axis_angle(Vec3::Z, Fx::FRAC_PI_2), Quat::from_axis_angle(Vec3::Y, fx!(0.6)));
    let long = Shape::capsule(fx!(0.8), fx!(0.3));
    [
        (ball(0.3), askew),
        (cube(0.3), Quat::IDENTITY),
        (Shape::cuboid(v(0.9, 0.3, 0.5)), askew),
        (long, lying),
        (long, askew * lying),
    ]
}

fn assert_no_bumps(lay_floor: impl Fn(&mut Rig)) {
    for (shape, rotation) in sliders() {
        for velocity in [v(0.5, 0, 0), v(6, 0, 0), v(5, 0, 3), v(-30, 0, 30), v(70, 0, 9)] {
            let mut rig = Rig::new();
            lay_floor(&mut rig);
            let start = velocity.normalize() * -6 + v(0, 0.3, 0);
            let body =
                rig.add(BodyDef { rotation, ..moving(start, velocity, made_of(shape, 0.0, 0.0)) });
            for _ in 0..(fx!(720) / velocity.length()).floor_int().min(150) {
                rig.run(1);
                let body = rig.body(body);
                assert!(
                    body.velocity.distance(velocity) < fx!(0.02),
                    "{shape:?} at {velocity:?}: {body:?}"
                );
                assert_near(body.position.y, 0.3, 0.001);
            }
        }
    }
}

#[test]
fn nothing_bumps_on_the_inner_edges_of_a_flat_mesh() {
    assert_no_bumps(|rig| _ = rig.terrain(24, 0.75, material(0.0, 0.0), |_, _| 0.0));
}

#[test]
fn nothing_bumps_on_the_seams_of_a_floor_of_boxes() {
    assert_no_bumps(|rig| {
        for tile in 0..81 {
            rig.add(fixed(v(tile % 9 * 2 - 8, -1, tile / 9 * 2 - 8), cube(1.0)));
        }
    });
}

#[test]
fn a_sphere_rolls_over_a_mesh_as_over_one_box() {
    let ends = [true, false].map(|on_mesh| {
        let mut rig = Rig::new();
        let _ = if on_mesh {
            rig.terrain(30, 1.0, material(0.6, 0.0), |_, _| 0.0)
        } else {
            rig.floor()
        };
        let sphere = rig.add(moving(v(-9, 0.5, -5), v(7, 0, 4), ball(0.5)));
        rig.run(200);
        rig.body(sphere).position
    });
    assert_close(ends[0], ends[1], 0.002);
}

#[test]
fn real_edges_still_count_a_ridge_bears_a_plank_and_a_valley_holds_a_sphere() {
    let mut rig = Rig::new();
    rig.terrain(8, 2.0, material(0.6, 0.0), |x, _| if x.rem_euclid(4.0) < 1.0 { 1.0 } else { 0.0 });
    let plank = rig.add(dynamic(v(2, 1.2, -4.3), Shape::cuboid(v(2.6, 0.1, 0.4))));
    let pole = BodyDef {
        rotation: Quat::from_axis_angle(Vec3::Z, Fx::FRAC_PI_2),
        ..dynamic(v(2, 1.2, 4.3), Shape::capsule(fx!(2.5), fx!(0.1)))
    };
    let pole = rig.add(pole);
    let sphere = rig.add(dynamic(v(2, 1, 0.5), ball(0.5)));
    rig.run(240);
    assert_close(rig.body(plank).position, v(2, 1.1, -4.3), 0.002);
    assert_close(rig.body(pole).position, v(2, 1.1, 4.3), 0.002);
    assert_close(rig.body(sphere).position, v(2, 0.5 * 1.25_f64.sqrt(), 0.5), 0.002);
}

#[test]
fn nothing_falls_through_rough_ground_however_hard_it_is_thrown() {
    let height = |x: f64, z: f64| 0.4 * (x * 1.3).sin() * (z * 0.9).cos() + (x * x + z * z) / 12.0;
    let mut rig = Rig::new();
    let ground = rig.terrain(30, 1.0, material(0.6, 0.0), height);
    let mut draws = 0;
    let mut dice = Dice::new(9, 0, &mut draws);
    let thrown: Vec<_> = (0..36)
        .map(|at| {
            let velocity = any_vector(&mut dice, 5.0) - Vec3::Y * dice.between(fx!(0), fx!(390));
            let def = moving(
                v(at % 6 - 3, 6, at / 6 - 3) * fx!(1.3),
                velocity,
                Collider { layers: Layers::new(2, 3), ..any_shape(&mut dice).into() },
            );
            rig.add(BodyDef { rotation: any_rotation(&mut dice), ..def })
        })
        .collect();
    let mut index = d3::LevelIndex::default();
    for _ in 0..200 {
        rig.run(1);
        let space = d3::Space::indexed(rig.world(), &mut index);
        for body in rig.bodies(&thrown) {
            // A ray from far below meets the ground short of the body's centre.
            let hit = space.cast_ray(
                Vec3 { y: fx!(-9000), ..body.position },
                v(0, 9100, 0),
                Filter { mask: 1, ..Filter::default() },
            );
            let beyond_the_rim = body.position.x.abs().max(body.position.z.abs()) > fx!(14);
            assert!(
                beyond_the_rim
                    || hit.is_some_and(|hit| hit.body == ground && hit.point.y < body.position.y),
                "{body:?}"
            );
        }
    }
}

#[test]
fn a_mesh_is_where_its_pose_puts_it_and_is_solid_from_both_sides() {
    let mut rig = Rig::weightless();
    let vertices = [v(-2, 0, -2), v(2, 0, -2), v(0, 0, 2)];
    let (position, rotation) = (v(10, 0, 0), Quat::from_axis_angle(Vec3::Z, Fx::FRAC_PI_2));
    let mesh = rig.add_mesh(&MeshDef {
        vertices: &vertices,
        triangles: &[[0, 1, 2]],
        position,
        rotation,
        ..MeshDef::default()
    });
    let pair = [-1, 1]
        .map(|side| rig.add(moving(position + v(3, 0, 0) * side, v(-50, 0, 0) * side, ball(0.25))));
    rig.run(30);
    assert_near(rig.body(pair[0]).position.x, 9.75, 0.001);
    assert_near(rig.body(pair[1]).position.x, 10.25, 0.001);
    let [corners] = d3::mesh_triangles(rig.world(), mesh).collect::<Vec<_>>()[..] else {
        panic!("one triangle")
    };
    assert_close(corners[1], v(10, 2, -2), 1e-5);
}

#[test]
fn a_removed_mesh_stays_away_when_its_entity_becomes_a_hull() {
    let mut rig = Rig::new();
    let vertices = &[v(10, 0, -1), v(12, 0, -1), v(11, 0, 1)];
    let entity =
        rig.add_mesh(&d3::MeshDef { vertices, triangles: &[[0, 1, 2]], ..Default::default() });
    let is_there = |world: &World| {
        d3::Space::of(world).cast_ray(v(11, 1, 0), v(0, -2, 0), Default::default()).is_some()
    };
    assert!(is_there(rig.world()));
    let hull = d3::Hull::new(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z]).unwrap();
    let def = d3::BodyDef::of_hull(retick_physics::BodyKind::Static, Vec3::ZERO, hull);
    rig.edit(|sim| {
        d3::remove_body(sim, entity);
        d3::add_body(sim, entity, &def).unwrap();
    });
    assert!(!is_there(rig.world()));
    assert_eq!(d3::mesh_triangles(rig.world(), entity).count(), 0);
}
