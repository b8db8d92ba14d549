//! Casts and overlaps. `benches/tests` compares them with rapier's on seeded cases.

use retick::Dice;
use retick::math::Transform2;
use retick::prelude::*;
use retick_physics::Layers;
use retick_physics::d2::{BodyDef, Collider, Filter, LevelIndex, Space};

use crate::lab::*;

#[test]
fn a_ray_cast_straight_after_a_restore_hits() {
    let mut lab = Lab::new().floored();
    let target = lab.add(dynamic(3.0, 0.5, ball(0.5)));
    lab.run(5);
    let restored = lab.restored();
    let hit = Space::of(restored.world())
        .cast_ray(at(0.0, 0.5), at(9.0, 0.0), Filter::default())
        .unwrap();
    assert_eq!(hit.body, target);
    assert_near(hit.distance, 2.5, 1e-4);
    assert_near(hit.normal.x, -1.0, 1e-4);
}

#[test]
fn a_cast_across_the_whole_world_hits_a_small_shape_at_its_edge() {
    let (mut lab, edge, mut index) = (Lab::new(), 4e6, LevelIndex::default());
    let coin = lab.add(fixed(edge, edge - 1.0, ball(0.01)));
    for space in [Space::of(lab.world()), Space::indexed(lab.world(), &mut index)] {
        let (from, across) = (at(-edge, -edge - 1.0), at(2.0 * edge + 5.0, 2.0 * edge + 5.0));
        let hit = space.cast_ray(from, across, Filter::default()).unwrap();
        assert_eq!(hit.collider, coin);
        assert_near(hit.point.x, edge - 0.01 / 2_f64.sqrt(), 1e-5);
        assert_near(hit.distance, 2.0 * edge * 2_f64.sqrt() - 0.01, 1e-5);
        assert_eq!(space.cast_ray(from + at(0.0, 0.015), across, Filter::default()), None);
        let wide = space.cast_shape(
            &block(300.0, 300.0),
            Transform2::from_position(from),
            across,
            Filter::default(),
        );
        assert_eq!(wide.unwrap().unwrap().collider, coin);
    }
}

#[test]
fn a_filter_picks_layers_skips_a_body_with_its_parts_and_leaves_out_sensors() {
    let mut lab = Lab::new();
    let own = lab.add(dynamic(0.0, 0.0, ball(0.5)));
    let part = lab.attach(own, block(1.0, 0.1));
    let sensor = lab.add(fixed(2.0, 0.0, Collider { sensor: true, ..ball(0.5).into() }));
    let [near, far] = [(4.0, 1), (6.0, 2)].map(|(x, member)| {
        lab.add(kinematic(x, 0.0, Collider { layers: Layers::new(member, 0), ..ball(0.5).into() }))
    });
    let (space, past_own) =
        (Space::of(lab.world()), Filter { ignore: Some(own), ..Filter::default() });
    let first = |filter| space.cast_ray(Vec2::ZERO, at(9.0, 0.0), filter).map(|hit| hit.collider);
    assert_eq!(first(Filter::default()), Some(own));
    assert_eq!(first(past_own), Some(near));
    assert_eq!(first(Filter { sensors: true, ..past_own }), Some(sensor));
    assert_eq!(first(Filter { mask: 2, ..past_own }), Some(far));

    let mut hits = Vec::new();
    space.overlap_point(at(0.9, 0.0), Filter::default(), &mut hits);
    assert_eq!(hits.iter().map(|hit| (hit.collider, hit.body)).collect::<Vec<_>>(), [(part, own)]);
    assert_near(space.nearest(at(6.0, 2.0), fx!(2), past_own).unwrap().distance, 1.5, 1e-5);
    assert_eq!(space.nearest(at(6.0, 2.0), fx!(1.4), past_own), None);
}

#[test]
fn the_tree_gives_the_same_answers_as_looking_at_every_collider() {
    let (mut lab, mut draws, mut index) = (Lab::new(), 0, LevelIndex::default());
    let dice = &mut Dice::new(5, 0, &mut draws);
    let place = |dice: &mut Dice| dice.direction() * dice.between(fx!(0), fx!(40));
    for _ in 0..200 {
        let def = fixed(0.0, 0.0, block(real(dice.between(fx!(0.1), fx!(2))), 0.2));
        lab.add(BodyDef {
            position: place(dice),
            rotation: Rot2::from_direction(dice.direction()),
            ..def
        });
    }
    let (spaces, mut found) =
        ([Space::of(lab.world()), Space::indexed(lab.world(), &mut index)], 0);
    for _ in 0..500 {
        let (pose, translation) = (Transform2::from_position(place(dice)), place(dice));
        let [plain, indexed] = spaces.map(|space| {
            let (mut hits, filter) = (Vec::new(), Filter::default());
            space.overlap(&ball(2.0), pose, filter, &mut hits).unwrap();
            hits.extend(space.cast_ray(pose.position, translation, filter));
            hits.extend(space.cast_shape(&block(0.3, 0.4), pose, translation, filter).unwrap());
            hits.extend(space.nearest(pose.position, fx!(5), filter));
            hits
        });
        assert_eq!(plain, indexed);
        found += plain.len();
    }
    assert!(found > 1000);
}
