//! Ray casts, shape casts, overlaps and point queries against rapier's, on seeded cases.

use rapier2d::parry::query::{self, Ray, ShapeCastOptions};
use rapier2d::prelude::{Pose, SharedShape, Vector};
use retick::Dice;
use retick::math::Transform2;
use retick::prelude::*;
use retick_benches::physics2d::retick;
use retick_benches::physics2d::scene::{Scene, float};
use retick_physics::BodyKind;
use retick_physics::d2::{self, BodyDef, Filter, Shape, Space};

const CASES: u64 = 4000;
/// Metres. rapier iterates toward its answers in 32-bit floats.
const TOLERANCE: f32 = 2e-3;

fn vector(at: Vec2) -> Vector {
    Vector::new(float(at.x), float(at.y))
}

/// One shape at one pose, for both engines.
struct Both {
    shape: Shape,
    pose: Transform2,
    theirs: SharedShape,
    their_pose: Pose,
}

fn random_shape(dice: &mut Dice, spread: Fx) -> Both {
    let (a, b) = (dice.between(fx!(0.1), fx!(2)), dice.between(fx!(0.1), fx!(2)));
    let sides = dice.int(3, 8);
    let corner =
        |index: i32| Vec2::from_angle(Fx::TAU * Fx::from_ratio(index.into(), sides.into()));
    let points: Vec<_> = (0..sides).map(corner).map(|at| Vec2::new(at.x * a, at.y * b)).collect();
    let their_points: Vec<_> = points.iter().copied().map(vector).collect();
    let rounded = Shape::Polygon { radius: fx!(0.25), points: List::from_slice(&points).unwrap() };
    let (shape, theirs) = match dice.below(6) {
        0 => (Shape::circle(a), SharedShape::ball(float(a))),
        1 => (Shape::rectangle(a, b), SharedShape::cuboid(float(a), float(b))),
        2 => (Shape::capsule(a, b), SharedShape::capsule_y(float(a), float(b))),
        3 => (
            Shape::segment(points[0], points[1]),
            SharedShape::segment(their_points[0], their_points[1]),
        ),
        4 => (rounded, SharedShape::round_convex_hull(&their_points, 0.25).unwrap()),
        _ => (Shape::polygon(&points).unwrap(), SharedShape::convex_hull(&their_points).unwrap()),
    };
    let (position, angle) =
        (dice.direction() * dice.fraction() * spread, dice.between(fx!(-3), fx!(3)));
    let (pose, their_pose) = (
        Transform2::new(position, Rot2::from_angle(angle)),
        Pose::new(vector(position), float(angle)),
    );
    Both { shape, pose, theirs, their_pose }
}

/// Runs `check` on a world of one shape, a second shape and a translation that passes near the
/// first. It says whether it met something, which must happen in some cases and not in others.
fn for_each_case(spread: Fx, check: impl Fn(&Space, &Both, &Both, Vec2) -> bool) {
    let mut met = 0;
    for seed in 0..CASES {
        let (mut engine, mut draws) = (retick(&Scene { gravity: 0, items: Vec::new() }), 0);
        let dice = &mut Dice::new(seed, 0, &mut draws);
        let (target, probe) = (random_shape(dice, fx!(1)), random_shape(dice, spread));
        let def = BodyDef {
            rotation: target.pose.rotation,
            ..BodyDef::new(BodyKind::Static, target.pose.position, target.shape)
        };
        let add = |sim: &mut Sim<_>| {
            let entity = sim.spawn(Prefab::new("target")).id();
            d2::add_body(sim, entity, &def).unwrap();
        };
        engine.runner.edit(&mut engine.world, add).unwrap();
        let translation =
            (dice.direction() * fx!(2) - probe.pose.position) * dice.between(fx!(0.5), fx!(2));
        met += u64::from(check(&Space::of(&engine.world), &target, &probe, translation));
    }
    assert!((CASES / 10..CASES * 9 / 10).contains(&met), "{met} cases met something");
}

/// rapier's distance between the two with the probe moved by `shift`, negative in overlap.
fn their_separation(target: &Both, probe: &Both, shift: Vector) -> f32 {
    let moved = Pose::from_translation(shift) * probe.their_pose;
    query::contact(&target.their_pose, &*target.theirs, &moved, &*probe.theirs, 100.0)
        .unwrap()
        .map_or(0.0, |near| near.dist)
}

#[test]
fn ray_casts_agree() {
    for_each_case(fx!(9), |space, target, probe, translation| {
        let ours = space.cast_ray(probe.pose.position, translation, Filter::default());
        let ray = Ray::new(vector(probe.pose.position), vector(translation.normalize()));
        let theirs = target.theirs.cast_ray_and_get_normal(
            &target.their_pose,
            &ray,
            float(translation.length()),
            true,
        );
        match (ours, theirs) {
            (Some(ours), Some(theirs)) => {
                // Measured along the normal, as a grazing ray magnifies any error.
                let apart = (float(ours.distance) - theirs.time_of_impact)
                    * ray.dir.dot(vector(ours.normal));
                assert!(apart.abs() < TOLERANCE, "{ours:?} {theirs:?}");
                assert!(
                    ours.distance == Fx::ZERO || vector(ours.normal).dot(theirs.normal) > 0.99,
                    "{ours:?} {theirs:?}"
                );
            }
            _ => assert_eq!(ours.is_some(), theirs.is_some(), "{ours:?} {theirs:?}"),
        }
        ours.is_some()
    });
}

#[test]
fn shape_casts_agree() {
    for_each_case(fx!(14), |space, target, probe, translation| {
        let ours =
            space.cast_shape(&probe.shape, probe.pose, translation, Filter::default()).unwrap();
        let (direction, options) = (
            vector(translation.normalize()),
            ShapeCastOptions::with_max_time_of_impact(float(translation.length())),
        );
        let theirs = query::cast_shapes(
            &target.their_pose,
            Vector::ZERO,
            &*target.theirs,
            &probe.their_pose,
            direction,
            &*probe.theirs,
            options,
        )
        .unwrap();
        match (ours, theirs) {
            (Some(ours), Some(theirs)) => {
                let apart = (float(ours.distance) - theirs.time_of_impact)
                    * direction.dot(vector(ours.normal));
                assert!(apart.abs() < TOLERANCE, "{ours:?} {theirs:?}");
                // From just outside each shape, since rapier's distances from inside are rough.
                let (point, out) = (vector(ours.point), vector(ours.normal) * 0.05);
                let moved =
                    Pose::from_translation(direction * float(ours.distance)) * probe.their_pose;
                let from_target =
                    target.theirs.distance_to_point(&target.their_pose, point + out, true);
                let from_probe = probe.theirs.distance_to_point(&moved, point - out, true);
                assert!((from_target - 0.05).abs() < TOLERANCE, "{ours:?} {from_target}");
                assert!(
                    ours.distance == Fx::ZERO || (from_probe - 0.05).abs() < TOLERANCE,
                    "{ours:?}"
                );
            }
            (None, None) => {}
            // Only a graze may be a hit to one and a miss to the other.
            _ => {
                let distance = ours
                    .map(|hit| float(hit.distance))
                    .or(theirs.map(|hit| hit.time_of_impact))
                    .unwrap();
                let deepest = (0..50).map(|step| {
                    their_separation(
                        target,
                        probe,
                        direction * (distance + step as f32 * 0.01).min(options.max_time_of_impact),
                    )
                });
                assert!(deepest.fold(f32::MAX, f32::min).abs() < TOLERANCE, "{ours:?} {theirs:?}");
            }
        }
        ours.is_some()
    });
}

#[test]
fn overlaps_and_their_depths_agree() {
    for_each_case(fx!(5), |space, target, probe, _| {
        let (mut hits, theirs) = (Vec::new(), their_separation(target, probe, Vector::ZERO));
        space.overlap(&probe.shape, probe.pose, Filter::default(), &mut hits).unwrap();
        assert!(hits.is_empty() == (theirs > 0.0) || theirs.abs() < TOLERANCE, "{hits:?} {theirs}");
        // Leaving by our depth along our normal must bring the two just clear.
        if let Some(hit) = hits.first() {
            let clear =
                their_separation(target, probe, vector(hit.normal) * (0.01 - float(hit.distance)));
            assert!((clear - 0.01).abs() < TOLERANCE, "{hit:?} {clear}");
        }
        !hits.is_empty()
    });
}

#[test]
fn point_queries_agree() {
    for_each_case(fx!(3), |space, target, probe, _| {
        let (point, mut hits) = (probe.pose.position, Vec::new());
        space.overlap_point(point, Filter::default(), &mut hits);
        let ours = float(space.nearest(point, fx!(20), Filter::default()).unwrap().distance);
        let theirs = target.theirs.distance_to_point(&target.their_pose, vector(point), true);
        assert!((ours.max(0.0) - theirs).abs() < TOLERANCE, "{ours} {theirs}");
        assert_eq!(hits.is_empty(), ours > 0.0);
        !hits.is_empty()
    });
}
