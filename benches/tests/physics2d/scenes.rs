//! The scenes that are timed also behave.

use retick::prelude::*;
use retick_benches::physics2d::retick;
use retick_benches::physics2d::scene::Scene;
use retick_benches::rollback::{Engine, FRAME_TICKS, TIMED, warm_up};
use retick_physics::d2::Body;

fn bodies(world: &World) -> &[Body] {
    world.column().rows()
}

#[test]
fn nothing_leaves_the_swarms_box_and_it_never_has_more_energy_than_at_the_start() {
    let mut engine = retick(&Scene::named("swarm"));
    let energy = |world: &World| {
        bodies(world).iter().fold(Fx::ZERO, |sum, body| sum + body.velocity.length_squared())
    };
    let first = energy(&engine.world);
    for tick in 0..3600 {
        engine.step(tick);
        assert!(
            bodies(&engine.world).iter().all(|body| body.position.abs().max_element() < fx!(31.25))
        );
        // The allowance is for velocities being rounded to 2^-18.
        assert!(energy(&engine.world) <= first * fx!(1.000001), "tick {tick}");
    }
    println!("{first} became {}", energy(&engine.world));
}

#[test]
fn a_timed_rollback_frame_ends_on_the_same_world_as_plain_steps() {
    let scene = Scene::named("pile");
    let (mut rolled, mut stepped) = (retick(&scene), retick(&scene));
    warm_up(&mut rolled);
    let last = TIMED.start + 20;
    (TIMED.start..=last).for_each(|tick| rolled.frame(tick));
    rolled.restore(last + FRAME_TICKS);
    (0..last + FRAME_TICKS).for_each(|tick| stepped.step(tick));
    assert_eq!(rolled.world.hash(), stepped.world.hash());
    assert!(bodies(&rolled.world).iter().all(|body| body.position.y > fx!(0)));
}

#[test]
fn the_large_level_has_10_000_more_shapes_and_changes_no_bit_of_the_skirmish() {
    let (small, large) = (Scene::named("skirmish"), Scene::named("skirmish").in_large_level());
    assert_eq!(large.items.len(), small.items.len() + 10_000);
    let [small, large] = [small, large].map(|scene| {
        let mut engine = retick(&scene);
        warm_up(&mut engine);
        bodies(&engine.world).to_vec()
    });
    assert_eq!(small, large);
}

#[cfg(feature = "box2d-baseline")]
#[test]
#[expect(clippy::disallowed_types, reason = "Box2D uses floats")]
fn the_pyramid_stands_about_as_still_as_in_box2d() {
    /// The furthest that any box has gone sideways, and down.
    fn worst(start: &[[f32; 2]], end: &[[f32; 2]]) -> [f32; 2] {
        [0, 1].map(|axis| {
            start.iter().zip(end).map(|(a, b)| (a[axis] - b[axis]).abs()).fold(0.0, f32::max)
        })
    }
    let positions = |world: &World| {
        bodies(world).iter().map(|body| body.position.to_glam().to_array()).collect::<Vec<_>>()
    };
    let scene = Scene::named("pyramid");
    let (mut ours, mut theirs) =
        (retick(&scene), retick_benches::physics2d::box2d::Box2d::new(&scene));
    let starts = (positions(&ours.world), theirs.positions());
    for tick in 0..3600 {
        ours.step(tick);
        theirs.step(tick);
    }
    let (ours, theirs) =
        (worst(&starts.0, &positions(&ours.world)), worst(&starts.1, &theirs.positions()));
    println!("the worst drift and sag in metres: {ours:?} in Retick, {theirs:?} in Box2D");
    assert!(ours[0] < theirs[0] + 0.002 && ours[1] < theirs[1] + 0.002);
}
