//! Convex hulls and compound bodies.

use retick::Dice;
use retick::math::Transform3;
use retick::prelude::*;
use retick_physics::BodyKind;
use retick_physics::d3::{
    self, BodyDef, Dynamics, Filter, Hull, Inertia, PartDef, Settings, Shape, Space,
};

use crate::rig::*;

fn corners(half: Vec3) -> Vec<Vec3> {
    (0..8)
        .map(|at| {
            Vec3::from(
                [0, 1, 2].map(|axis| if at >> axis & 1 == 0 { half[axis] } else { -half[axis] }),
            )
        })
        .collect()
}

fn sorted(vector: Vec3) -> Vec3 {
    let mut parts = vector.to_array();
    parts.sort_unstable();
    parts.into()
}

#[test]
fn a_hull_drops_inner_and_repeated_points_and_refuses_flat_ones() {
    let points = [corners(Vec3::ONE), vec![Vec3::ZERO, Vec3::ONE, Vec3::X, v(1, 1, 0)]].concat();
    let hull = Hull::new(&points).unwrap();
    assert_eq!(
        (hull.corners().len(), hull.faces().iter().map(Vec::len).collect()),
        (8, vec![4; 6])
    );
    for (points, word) in [
        (corners(v(1, 0, 1)), "plane"),
        (vec![Vec3::X; 5], "plane"),
        (vec![Vec3::X; 3], "4 to 32"),
        (vec![Vec3::X; 33], "4 to 32"),
    ] {
        assert!(Hull::new(&points).unwrap_err().to_string().contains(word));
    }
}

#[test]
fn a_turned_hull_of_a_box_and_two_halves_of_it_have_the_mass_of_the_box() {
    let (mut rig, placement) =
        (Rig::new(), Transform3::new(v(1, 2, 3), Quat::from_scaled_axis(v(0.3, -0.7, 0.5))));
    let points: Vec<_> =
        corners(v(1, 2, 3)).into_iter().map(|corner| placement.transform_point(corner)).collect();
    let hull =
        rig.add(BodyDef::of_hull(BodyKind::Dynamic, Vec3::ZERO, Hull::new(&points).unwrap()));
    let halves = rig.add(dynamic(v(20, 0, 0), Shape::cuboid(v(1, 1, 3))));
    rig.attach(halves, PartDef::at(v(0, 2, 0), Shape::cuboid(v(1, 1, 3))));
    for (body, centre) in [(hull, v(1, 2, 3)), (halves, Vec3::Y)] {
        let inertia = rig.world().get::<Inertia>(body).unwrap();
        assert_near(rig.world().get::<Dynamics>(body).unwrap().mass, 48.0, 0.01);
        assert_close(inertia.centre, centre, 0.001);
        assert_close(sorted(inertia.gyration), (v(5, 10, 13) / 3).map(Fx::sqrt), 0.001);
    }
}

#[test]
fn queries_find_a_hull_of_a_box_where_they_find_the_box() {
    let (mut draws, half) = (0, v(0.5, 1, 1.5));
    let dice = &mut Dice::new(1, 0, &mut draws);
    for case in 0..300 {
        let (rotation, kind) =
            (any_rotation(dice), [BodyKind::Static, BodyKind::Dynamic][case % 2]);
        let (from, probe) = (any_vector(dice, 1.0).normalize() * 5, any_shape(dice));
        let (pose, way) =
            (Transform3::new(from, any_rotation(dice)), any_vector(dice, 0.25) - from);
        let defs = [
            BodyDef::new(kind, Vec3::ZERO, Shape::cuboid(half)),
            BodyDef::of_hull(kind, Vec3::ZERO, Hull::new(&corners(half)).unwrap()),
        ];
        let [boxed, hull] = defs.map(|def| {
            let mut rig = Rig::new();
            rig.add(BodyDef { rotation, ..def });
            let (space, all) = (Space::of(rig.world()), Filter::default());
            let hits = [
                space.cast_ray(from, way, all),
                space.cast_shape(&probe, pose, way, all).unwrap(),
                space.nearest(from, fx!(9), all),
            ];
            Vec3::from(hits.map(|hit| hit.unwrap().distance))
        });
        assert_close(hull, boxed, 0.005);
    }
}

#[test]
fn a_table_stands_on_its_legs_and_queries_name_the_leg_and_the_table() {
    let mut rig = Rig::with(Settings::default());
    rig.floor();
    let table = rig.add(dynamic(v(0, 1.5, 0), Shape::cuboid(v(1, 0.05, 1))));
    let legs = [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)].map(|(x, z)| {
        rig.attach(table, PartDef::at(v(x, -0.5, z), Shape::cuboid(v(0.05, 0.5, 0.05))))
    });
    rig.run(180);
    assert!(rig.body(table).is_asleep());
    assert_close(rig.body(table).position, v(0, 1, 0), 0.01);
    let ray = |filter| Space::of(rig.world()).cast_ray(v(5, 0.4, 0.9), v(-10, 0, 0), filter);
    assert_eq!(ray(Filter::default()).map(|hit| (hit.collider, hit.body)), Some((legs[2], table)));
    assert_eq!(ray(Filter { ignore: Some(table), ..Filter::default() }), None);
    rig.edit(|sim| legs[..2].iter().for_each(|&leg| _ = sim.despawn(leg)));
    rig.run(120);
    assert!(rig.body(table).position.y < fx!(0.8));
    rig.edit(|sim| d3::remove_body(sim, table));
    assert_eq!(d3::body_of(rig.world(), legs[2]), None);
}

#[test]
fn a_random_hull_comes_to_rest_on_a_face_on_a_box_a_mesh_or_another_hull() {
    for seed in 0..45 {
        let (mut rig, mut draws) = (Rig::with(Settings::default()), 0);
        let dice = &mut Dice::new(seed, 0, &mut draws);
        _ = match seed % 3 {
            0 => rig.floor(),
            1 => rig.terrain(12, 1.5, material(0.6, 0.0), |_, _| 0.0),
            _ => rig.add(BodyDef::of_hull(
                BodyKind::Static,
                -Vec3::Y,
                Hull::new(&corners(v(20, 1, 20))).unwrap(),
            )),
        };
        let hull = any_hull(dice);
        let body = rig.add(BodyDef {
            rotation: any_rotation(dice),
            ..BodyDef::of_hull(BodyKind::Dynamic, v(0, 2, 0), hull)
        });
        rig.run(420);
        let heights = hull
            .corners()
            .iter()
            .map(|&corner| rig.body(body).transform().transform_point(corner).y);
        assert!(rig.body(body).is_asleep(), "seed {seed}");
        assert!(heights.clone().all(|height| height > fx!(-0.003)), "seed {seed}");
        assert!(heights.filter(|&height| height < fx!(0.003)).count() >= 3, "seed {seed}");
    }
}
