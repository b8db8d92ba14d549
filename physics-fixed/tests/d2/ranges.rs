//! Inside the documented ranges nothing overflows, outside them creation fails, and no snapshot
//! does harm.

use retick::Dice;
use retick::prelude::*;
use retick_physics::d2::{
    self, BodyDef, Collider, Filter, JointDef, JointKind, Limits, Settings, Shape, Space,
};
use retick_physics::{Backend, BodyKind, Material, PhysicsError};

use crate::lab::*;

/// Spread evenly over the orders of magnitude.
fn magnitude(dice: &mut Dice, least: f64, most: f64) -> f64 {
    least * (most / least).powf(real(dice.fraction()))
}

fn random_body(dice: &mut Dice, scene_size: f64) -> BodyDef {
    let mut size = || magnitude(dice, (scene_size / 100.0).max(0.006), scene_size);
    let (a, b) = (size(), size());
    let wedge = Shape::polygon(&[at(-a, 0.0), at(a, 0.0), at(0.0, b)]).unwrap();
    let shape =
        [ball(a), block(a, b), Shape::capsule(num(a), num(b)), wedge][dice.below(4) as usize];
    BodyDef {
        kind: [BodyKind::Static, BodyKind::Kinematic]
            .get(dice.below(8) as usize)
            .copied()
            .unwrap_or_default(),
        position: dice.direction() * dice.fraction() * num(2.0 * scene_size),
        rotation: Rot2::from_direction(dice.direction()),
        velocity: dice.direction() * num(magnitude(dice, 1.0, 4000.0).min(399.9)),
        angular_velocity: dice.between(fx!(-100), fx!(100)),
        mass: Some(num(magnitude(dice, 1.1e-6, 1e9))),
        centre_of_mass: dice.chance(fx!(0.2)).then(|| dice.direction() * num(a)),
        lock_rotation: dice.chance(fx!(0.1)),
        collider: made_of(shape, real(dice.fraction()) * 4.0, real(dice.fraction())),
        ..BodyDef::default()
    }
}

#[test]
fn no_lane_overflows_in_random_scenes_across_the_documented_ranges() {
    let mut events = 0;
    for seed in 0..400 {
        let mut draws = 0;
        let dice = &mut Dice::new(seed, 0, &mut draws);
        let gravity = dice.direction() * num(magnitude(dice, 1.0, 999.0));
        let mut lab =
            Lab::with(Settings { gravity, substeps: dice.int(1, 8) as u8, ..Settings::default() });
        lab.edit(|sim| d2::use_backend(sim, Backend::Counting));
        let size = magnitude(dice, 0.01, 240.0);
        let bodies: Vec<_> = (0..16).map(|_| lab.add(random_body(dice, size))).collect();
        for pair in bodies.chunks(2).take(dice.below(4) as usize) {
            let kinds = [
                JointKind::Revolute,
                JointKind::Distance,
                JointKind::Weld,
                JointKind::Prismatic { axis: Vec2::X },
            ];
            let anchors =
                [0, 1].map(|end| d2::transform_of(lab.world(), pair[end]).unwrap().position);
            let (joint, def) = (
                lab.spawn(),
                JointDef { kind: kinds[dice.below(4) as usize], anchors, ..JointDef::default() },
            );
            let made = lab.edit(|sim| d2::add_joint(sim, joint, [pair[0], pair[1]], &def));
            assert!(matches!(made, Ok(()) | Err(PhysicsError::JointNeedsTwoBodies)));
        }
        events += lab.run(20).len();
        assert_eq!(Backend::take_overflows(), 0, "seed {seed}");
    }
    assert!(events > 10_000);
}

#[test]
fn a_body_outside_the_ranges_is_refused_by_name_and_nothing_is_added() {
    let plain = dynamic(0.0, 0.0, ball(0.5));
    let polygon = |points: &[(f64, f64)]| {
        dynamic(
            0.0,
            0.0,
            Shape::polygon(&points.iter().map(|&(x, y)| at(x, y)).collect::<Vec<_>>()).unwrap(),
        )
    };
    let weightless = Collider {
        material: Material { density: Fx::ZERO, ..Material::default() },
        ..plain.collider
    };
    for (def, word) in [
        (polygon(&[(0.0, 0.0), (1.0, 0.0)]), "3 to 8"),
        (polygon(&[(0.0, 0.0), (1.0, 0.0), (2.0, 0.0)]), "convex"),
        (polygon(&[(0.0, 0.0), (2.0, 0.0), (1.0, 0.2), (1.0, 2.0)]), "convex"),
        (polygon(&[(0.0, 0.0), (0.0, 0.0), (1.0, 1.0)]), "two of its points"),
        (dynamic(0.0, 0.0, ball(0.0)), "radius"),
        (dynamic(0.0, 0.0, ball(501.0)), "500 m"),
        (fixed(0.0, 0.0, block(1e9, 1.0)), "500 m"),
        (dynamic(0.0, 0.0, block(-1.0, 1.0)), "half_size"),
        (dynamic(0.0, 0.0, Shape::segment(at(0.0, 0.0), at(1.0, 0.0))), "no mass"),
        (dynamic(0.0, 0.0, weightless), "no mass"),
        (dynamic(0.0, 0.0, made_of(ball(1.0), 5.0, 0.0)), "friction"),
        (dynamic(0.0, 0.0, made_of(ball(1.0), 0.0, 4.5)), "restitution"),
        (dynamic(5e6, 0.0, ball(1.0)), "position"),
        (moving(plain, 300.0, 300.0), "velocity"),
        (BodyDef { mass: Some(Fx::ZERO), ..plain }, "no mass"),
        (BodyDef { mass: Some(fx!(-1)), ..plain }, "mass"),
        (BodyDef { rotation: Rot2 { cos: Fx::ZERO, sin: Fx::ZERO }, ..plain }, "rotation"),
        (BodyDef { linear_damping: fx!(-1), ..plain }, "damping"),
    ] {
        let mut lab = Lab::new();
        let entity = lab.spawn();
        let hash = lab.world().hash();
        let error = lab.edit(|sim| d2::add_body(sim, entity, &def)).unwrap_err();
        assert!(error.to_string().contains(word), "{error} does not say {word}");
        assert_eq!(lab.world().hash(), hash);
    }
}

#[test]
fn settings_joints_and_entities_that_cannot_work_are_refused() {
    let mut lab = Lab::new();
    let (wall, body, spare) =
        (lab.add(fixed(0.0, 0.0, ball(1.0))), lab.add(dynamic(3.0, 0.0, ball(1.0))), lab.spawn());
    let backward =
        JointDef { limits: Some(Limits { min: fx!(1), max: fx!(0) }), ..JointDef::default() };
    lab.edit(|sim| {
        assert_eq!(
            d2::add_body(sim, wall, &BodyDef::default()),
            Err(PhysicsError::AlreadyAdded(wall))
        );
        assert_eq!(
            d2::add_joint(sim, spare, [body, spare], &JointDef::default()),
            Err(PhysicsError::NoBody(spare))
        );
        assert_eq!(
            d2::add_joint(sim, spare, [body, body], &JointDef::default()),
            Err(PhysicsError::JointNeedsTwoBodies)
        );
        assert!(
            d2::add_joint(sim, spare, [wall, body], &backward)
                .unwrap_err()
                .to_string()
                .contains("limits")
        );
        assert!(
            d2::setup(sim, Settings { substeps: 0, ..Settings::default() })
                .unwrap_err()
                .to_string()
                .contains("substeps")
        );
        sim.despawn(spare);
        assert_eq!(
            d2::add_body(sim, spare, &BodyDef::default()),
            Err(PhysicsError::NoSuchEntity(spare))
        );
    });
}

/// Overwrites eight bytes of the encoding with an extreme, if that still decodes.
fn scramble<T: State>(value: &mut T, dice: &mut Dice) {
    let mut bytes = vec![0; T::SIZE + 8];
    value.encode(&mut bytes);
    let word = [i64::MAX, -i64::MAX, 0, -1, dice.next_u64() as i64 >> dice.below(40)]
        [dice.below(5) as usize];
    bytes[dice.below(T::SIZE as u32) as usize..][..8].copy_from_slice(&word.to_le_bytes());
    *value = T::decode(&bytes[..T::SIZE]).unwrap_or(*value);
}

#[test]
fn any_values_that_decode_are_harmless_to_steps_and_queries() {
    fn scramble_column<T: State>(sim: &mut Stage, dice: &mut Dice) {
        for row in sim.column_mut::<T>().rows_mut() {
            (0..dice.below(3)).for_each(|_| scramble(row, dice));
        }
    }
    let mut start = Lab::with(Settings::default());
    let bodies = start.jumble(Vec2::ZERO);
    for (index, kind) in
        [JointKind::Weld, JointKind::Distance, JointKind::Prismatic { axis: Vec2::Y }]
            .into_iter()
            .enumerate()
    {
        start.join(bodies[10 + index], bodies[20 + index], JointDef::at(kind, at(0.0, 3.0)));
    }
    start.run(60);
    for seed in 0..400 {
        let (mut lab, mut draws) = (start.restored(), 0);
        let dice = &mut Dice::new(seed, 0, &mut draws);
        lab.edit(|sim| {
            scramble_column::<d2::Body>(sim, dice);
            scramble_column::<d2::Dynamics>(sim, dice);
            scramble_column::<Collider>(sim, dice);
            scramble_column::<d2::Scenery>(sim, dice);
            scramble_column::<d2::Joint>(sim, dice);
            (0..dice.below(2)).for_each(|_| scramble(sim.resource_mut::<Settings>(), dice));
            scramble(sim.clock_of(bodies[10]).unwrap(), dice);
            (0..dice.below(2)).for_each(|_| scramble(sim.clock(), dice));
            sim.remove::<d2::Dynamics>(bodies[4]);
            sim.remove::<d2::Body>(bodies[1]);
        });
        let mut twin = lab.restored();
        twin.edit(|sim| d2::use_backend(sim, Backend::Scalar));
        assert_eq!(lab.run(3), twin.run(3));
        assert_eq!(lab.world().hash(), twin.world().hash(), "seed {seed}");
        let mut ray = [at(0.0, 9.0), at(1.0, -20.0)];
        scramble(&mut ray, dice);
        let mut index = d2::LevelIndex::default();
        for space in [Space::of(lab.world()), Space::indexed(lab.world(), &mut index)] {
            space.cast_ray(ray[0], ray[1], Filter::default());
            space.nearest(ray[0], ray[1].x, Filter::default());
        }
    }
}
