//! Casts and overlaps with known answers. The benchmarks' tests check them against rapier as well.

use retick::Dice;
use retick::math::Transform3;
use retick::prelude::*;
use retick_physics::Layers;
use retick_physics::d3::{self, Collider, Filter, LevelIndex, Shape, Space};

use crate::rig::*;

fn at(position: Vec3) -> Transform3 {
    Transform3::from_position(position)
}

#[test]
fn each_probe_meets_each_shape_where_their_sizes_say() {
    let capsule = Shape::capsule(fx!(0.5), fx!(0.25));
    for (target, top) in [(ball(1.0), 1.0), (cube(0.5), 0.5), (capsule, 0.75)] {
        let mut rig = Rig::new();
        let body = rig.add(dynamic(Vec3::ZERO, target));
        let (space, all, down) = (Space::of(rig.world()), Filter::default(), v(0, -9, 0));
        let cast = |shape, translation| {
            space.cast_shape(&shape, at(v(0, 5, 0)), translation, all).unwrap()
        };
        for (hit, reach) in [
            (space.cast_ray(v(0, 5, 0), down, all), 0.0),
            (cast(ball(0.2), down), 0.2),
            (cast(capsule, down), 0.75),
        ] {
            let hit = hit.unwrap();
            assert_eq!(hit.body, body);
            assert_close(hit.normal, Vec3::Y, 1e-8);
            assert_near(hit.distance, 5.0 - top - reach, 2e-5);
            assert_close(hit.point, v(0, top, 0), 2e-5);
        }
        assert_near(cast(cube(0.3), down).unwrap().distance, 4.7 - top, 2e-5);
        assert_eq!((cast(ball(0.2), -down), cast(ball(0.2), v(0, top - 4.79, 0))), (None, None));
        assert_eq!(space.cast_ray(v(0.1, 0, 0), down, all).unwrap().distance, Fx::ZERO);
        assert_near(space.nearest(v(0, 3, 0), fx!(9), all).unwrap().distance, 3.0 - top, 2e-5);
        assert_near(
            d3::cast_ray_at(&target, at(Vec3::ZERO), v(0, 5, 0), down).unwrap().unwrap().0,
            5.0 - top,
            2e-5,
        );
    }
}

#[test]
fn a_cast_across_the_whole_world_hits_at_its_edge() {
    let mut rig = Rig::new();
    let target = rig.add(fixed(v(3_999_990, 3_999_990, 0), ball(2.0)));
    let mut index = LevelIndex::default();
    for space in [Space::of(rig.world()), Space::indexed(rig.world(), &mut index)] {
        let hit = space.cast_ray(v(-4e6, -4e6, 0), v(8e6, 8e6, 0), Filter::default()).unwrap();
        assert_eq!(hit.body, target);
        assert_near(hit.distance, 7_999_990.0 * 2.0_f64.sqrt() - 2.0, 0.01);
    }
}

#[test]
fn no_ray_slips_between_the_triangles_of_a_mesh() {
    let mut rig = Rig::new();
    let height = |x: f64, z: f64| 0.2 * (x * 3.0 + z).sin();
    rig.terrain(10, 0.7, material(0.6, 0.0), height);
    let (mut index, mut draws) = (LevelIndex::default(), 0);
    let (space, mut dice) = (Space::indexed(rig.world(), &mut index), Dice::new(1, 0, &mut draws));
    for _ in 0..3000 {
        let (x, z) = (f64::from(dice.int(-4, 4)) * 0.7, f64::from(dice.int(-8, 8)) * 0.35);
        let (aim, back) = (v(x, height(x, z), z), any_vector(&mut dice, 1.0) + v(0, 4, 0));
        assert!(
            space.cast_ray(aim + back, back * -2, Filter::default()).is_some(),
            "{aim:?} {back:?}"
        );
    }
}

#[test]
fn every_way_to_make_a_space_gives_the_same_answers_straight_after_a_restore() {
    let mut source = Rig::new();
    source.terrain(8, 1.0, material(0.6, 0.0), |x, z| 0.3 * (x + z).sin());
    source.add(fixed(v(-2, 1, -2), cube(0.5)));
    source.heap(18, Vec3::ZERO, 3);
    source.run(30);
    let mut rig = Rig::new();
    rig.floor();
    rig.run(1);
    rig.0.world.restore(&source.world().snapshot()).unwrap();
    let ask = |space: &Space| {
        let mut draws = 0;
        let mut dice = Dice::new(4, 0, &mut draws);
        let case = |_| {
            let (from, by, all) =
                (any_vector(&mut dice, 4.0), any_vector(&mut dice, 6.0), Filter::default());
            let (shape, pose, mut overlaps) =
                (any_shape(&mut dice), Transform3::new(from, any_rotation(&mut dice)), Vec::new());
            space.overlap(&shape, pose, all, &mut overlaps).unwrap();
            (
                space.cast_ray(from, by, all),
                space.cast_shape(&shape, pose, by, all),
                space.nearest(from, fx!(2), all),
                overlaps,
            )
        };
        (0..300).map(case).collect::<Vec<_>>()
    };
    let plain = ask(&Space::of(source.world()));
    assert!(plain.iter().filter(|answers| answers.0.is_some()).count() > 40);
    assert_eq!(ask(&Space::indexed(rig.world(), &mut LevelIndex::default())), plain);
    assert_eq!(rig.edit(|sim| Space::in_tick(sim, ask)), plain);
}

#[test]
fn a_filter_chooses_by_layer_body_and_sensor() {
    let mut rig = Rig::new();
    let sensor = rig.add(fixed(v(1, 0, 0), Collider { sensor: true, ..ball(0.4).into() }));
    let near = rig.add(dynamic(v(2, 0, 0), ball(0.4)));
    let far =
        rig.add(dynamic(v(3, 0, 0), Collider { layers: Layers::new(2, 0), ..ball(0.4).into() }));
    let mesh = rig.terrain(4, 1.0, material(0.6, 0.0), |_, _| -1.0);
    let (space, all) = (Space::of(rig.world()), Filter::default());
    let first = |filter| space.cast_ray(Vec3::ZERO, v(9, 0, 0), filter).unwrap().body;
    let filters = [
        all,
        Filter { sensors: true, ..all },
        Filter { mask: 2, ..all },
        Filter { ignore: Some(near), ..all },
    ];
    assert_eq!(filters.map(first), [near, sensor, far, far]);
    let mut hits = Vec::new();
    space.overlap(&ball(2.0), at(Vec3::ZERO), all, &mut hits).unwrap();
    assert_eq!(
        hits.iter().map(|hit| (hit.body, hit.distance.round_int())).collect::<Vec<_>>(),
        [(mesh, -1), (near, 0)]
    );
    space.overlap_point(v(3.3, 0, 0), all, &mut hits);
    assert_eq!(hits.iter().map(|hit| hit.body).collect::<Vec<_>>(), [far]);
}
