//! 3D casts, distances, mechanisms and the benchmark scenes, checked against rapier3d.
#![expect(clippy::disallowed_types, reason = "rapier uses floats")]

mod mechanisms;

use rapier3d::parry::query::{self, Ray, ShapeCastOptions};
use rapier3d::prelude::{Pose, Rotation, SharedShape, Vector};
use retick::math::Transform3;
use retick::prelude::*;
use retick::{Dice, Sandbox};
use retick_benches::physics3d::rapier::{Rapier, shape, vector};
use retick_benches::physics3d::scene::Scene;
use retick_benches::rollback::{Engine, TIMED};
use retick_physics::BodyKind;
use retick_physics::d3::{self, Body, BodyDef, Filter, Hit, MeshDef, Shape, Space};

/// rapier finds a cast by iterating in `f32`, which is good to about this many metres.
const BOUND: f32 = 2e-3;

fn any_vector(dice: &mut Dice, reach: i32) -> Vec3 {
    Vec3::ZERO.map(|_| dice.between((-reach).into(), reach.into()))
}

fn any_pose(dice: &mut Dice, reach: i32) -> Transform3 {
    Transform3::new(any_vector(dice, reach), Quat::from_scaled_axis(any_vector(dice, 3)))
}

fn any_shape(dice: &mut Dice, kind: u32) -> Shape {
    let size = Vec3::ZERO.map(|_| dice.between(fx!(0.1), fx!(1.5)));
    [Shape::sphere(size.x), Shape::capsule(size.x, size.y / 2), Shape::cuboid(size)][kind as usize]
}

fn pose(ours: Transform3) -> Pose {
    Pose::from_parts(
        vector(ours.position),
        Rotation::from_array(ours.rotation.to_array().map(Fx::to_f32)),
    )
}

/// The same sphere, capsule, box or crumpled mesh in both engines.
fn any_target(dice: &mut Dice, kind: u32) -> (World, SharedShape, Pose) {
    let (mut game, at) =
        (Sandbox::new(Scene { gravity: 0, bodies: Vec::new() }, (), 1), any_pose(dice, 1));
    let Transform3 { position, rotation } = at;
    let theirs = game.edit(|sim| {
        let entity = sim.spawn(Prefab::new("target")).id();
        if kind < 3 {
            let ours = any_shape(dice, kind);
            d3::add_body(
                sim,
                entity,
                &BodyDef { rotation, ..BodyDef::new(BodyKind::Static, position, ours) },
            )
            .unwrap();
            return shape(&ours);
        }
        let vertices: Vec<_> =
            (0..25).map(|at| vec3(at % 5 - 2, dice.fraction(), at / 5 - 2)).collect();
        let triangles: Vec<_> = (0..20)
            .filter(|at| at % 5 != 4)
            .flat_map(|at| [[at, at + 5, at + 1], [at + 1, at + 5, at + 6]])
            .collect();
        d3::add_mesh(
            sim,
            entity,
            &MeshDef {
                vertices: &vertices,
                triangles: &triangles,
                position,
                rotation,
                ..MeshDef::default()
            },
        )
        .unwrap();
        SharedShape::trimesh(vertices.into_iter().map(vector).collect(), triangles).unwrap()
    });
    (game.world, theirs.unwrap(), pose(at))
}

/// Calls `check` with 400 paths toward each kind of target, and wants a hit from a fair part of
/// them.
fn for_each_path(
    seed: u64,
    mut check: impl FnMut(&mut Dice, &Space, (&SharedShape, &Pose), Transform3, Vec3) -> bool,
) {
    let mut draws = 0;
    let mut dice = Dice::new(seed, 0, &mut draws);
    for kind in 0..4 {
        let case = |_: &u32| {
            let (world, target, at) = any_target(&mut dice, kind);
            let mut from = any_pose(&mut dice, 1);
            from.position = from.position.normalize() * 8;
            let path = (any_vector(&mut dice, 1) - from.position) * dice.between(fx!(0.7), fx!(2));
            check(&mut dice, &Space::of(&world), (&target, &at), from, path)
        };
        let hits = (0..400).filter(case).count();
        assert!((40..400).contains(&hits), "{hits} hits on kind {kind}");
    }
}

/// Compares along the normal, as a glancing cast turns any error into a long way along the path.
fn is_same_hit(ours: Option<Hit>, theirs: Option<(f32, Vector)>, path: Vec3) -> bool {
    let Some((hit, (share, normal))) = ours.zip(theirs) else {
        return ours.is_some() == theirs.is_some();
    };
    let apart = (hit.distance.to_f32() - share * vector(path).length())
        * hit.normal.dot(path.normalize()).to_f32();
    apart.abs() < BOUND && vector(hit.normal).dot(normal) > 0.99
}

#[test]
fn rays_agree() {
    for_each_path(1, |_, space, (target, at), from, path| {
        let theirs = target.cast_ray_and_get_normal(
            at,
            &Ray::new(vector(from.position), vector(path)),
            1.0,
            true,
        );
        let ours = space.cast_ray(from.position, path, Filter::default());
        assert!(
            is_same_hit(ours, theirs.map(|hit| (hit.time_of_impact, hit.normal)), path),
            "{ours:?} {theirs:?}"
        );
        ours.is_some()
    });
}

/// Where the two casts differ, rapier's own distance query must bear ours out: the shapes touch
/// where ours stopped, and nowhere before.
#[test]
fn sphere_capsule_and_box_casts_agree() {
    for kind in 0..3 {
        let mut disputes = 0;
        for_each_path(2, |dice, space, (target, at), from, path| {
            let (probe, options) =
                (any_shape(dice, kind), ShapeCastOptions::with_max_time_of_impact(1.0));
            let theirs = query::cast_shapes(
                &pose(from),
                vector(path),
                &*shape(&probe),
                at,
                Vector::ZERO,
                &**target,
                options,
            );
            let theirs = theirs.unwrap().map(|hit| (hit.time_of_impact, at.rotation * hit.normal2));
            let ours = space.cast_shape(&probe, from, path, Filter::default()).unwrap();
            if !is_same_hit(ours, theirs, path) {
                let gap_after = |travel: Fx| {
                    let there = pose(Transform3 {
                        position: from.position + path.normalize() * travel,
                        ..from
                    });
                    query::distance(&there, &*shape(&probe), at, &**target).unwrap().distance
                };
                let free = ours.map_or(path.length(), |hit| hit.distance);
                println!(
                    "probe {kind}: ours {ours:?}, rapier's {theirs:?} of {}; gap {}",
                    path.length(),
                    gap_after(free)
                );
                assert!(ours.is_none() || gap_after(free) < BOUND);
                assert!((0..500).all(|step| gap_after(free * step / 500) > 0.0));
                disputes += 1;
            }
            ours.is_some()
        });
        assert!(disputes <= 8, "{disputes} of 1,600 casts of probe {kind} differ");
    }
}

#[test]
fn overlaps_agree() {
    for kind in 0..3 {
        for_each_path(3, |dice, space, (target, at), _, _| {
            let (probe, from, mut hits) = (any_shape(dice, kind), any_pose(dice, 2), Vec::new());
            space.overlap(&probe, from, Filter::default(), &mut hits).unwrap();
            let apart =
                query::distance(&pose(from), &*shape(&probe), at, &**target).unwrap().distance;
            assert!(if hits.is_empty() { apart > 0.0 } else { apart < BOUND }, "{hits:?} {apart}");
            !hits.is_empty()
        });
    }
}

/// The mean height and the mean squared speed at the last timed tick: ours, and then rapier's.
fn outcomes(scene: Scene) -> [[f32; 2]; 2] {
    fn means(motions: impl Iterator<Item = [Vector; 2]>) -> [f32; 2] {
        let all: Vec<_> =
            motions.map(|[position, velocity]| [position.y, velocity.length_squared()]).collect();
        [0, 1].map(|part| all.iter().map(|one| one[part]).sum::<f32>() / all.len() as f32)
    }
    let (mut theirs, mut ours) = (Rapier::new(&scene), Sandbox::new(scene, (), 1));
    (0..TIMED.end).for_each(|tick| theirs.step(tick));
    ours.run(TIMED.end).unwrap();
    [
        means(
            ours.world.iter::<Body>().map(|(_, body)| [body.position, body.velocity].map(vector)),
        ),
        means(theirs.motions()),
    ]
}

#[test]
fn both_engines_make_the_same_thing_of_the_scenes() {
    let [ours, theirs] = outcomes(Scene::pile());
    assert!(
        (ours[0] - theirs[0]).abs() < 0.1 && ours[1] < 0.1 && theirs[1] < 0.1,
        "{ours:?} {theirs:?}"
    );
    let [ours, theirs] = outcomes(Scene::swarm());
    assert!((20.0..26.0).contains(&ours[1]) && ours[1] >= theirs[1] * 0.9, "{ours:?} {theirs:?}");
}
