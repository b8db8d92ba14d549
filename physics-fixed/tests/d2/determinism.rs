//! The same bits whatever the back end, the scratch memory, the place or the distant bodies.

use retick::prelude::*;
use retick_physics::Backend;
use retick_physics::d2::{self, Body, BodyDef, Settings};

use crate::lab::*;

fn jumble() -> (Lab, Vec<Entity>) {
    let mut lab = Lab::with(Settings::default());
    let bodies = lab.jumble(Vec2::ZERO);
    (lab, bodies)
}

#[track_caller]
fn assert_same_future(first: &mut Lab, second: &mut Lab, ticks: u32) {
    for tick in 0..ticks {
        assert_eq!(first.run(1), second.run(1));
        assert_eq!(first.world().hash(), second.world().hash(), "tick {tick}");
    }
}

#[test]
fn vector_and_scalar_back_ends_agree_on_every_tick() {
    println!("running on {}", Backend::Fastest.name());
    for backend in [Backend::Fastest, Backend::Narrow] {
        let (mut vector, mut scalar) = (jumble().0, jumble().0);
        vector.edit(|sim| d2::use_backend(sim, backend));
        scalar.edit(|sim| d2::use_backend(sim, Backend::Scalar));
        assert_same_future(&mut vector, &mut scalar, 200);
    }
}

/// Run under an emulator, this is also the check of NEON, wasm, 32-bit and big-endian machines.
#[test]
fn the_bodies_and_their_hash_are_the_same_on_every_machine() {
    let mut lab = jumble().0;
    lab.run(200);
    let words = |body: &Body| {
        [
            body.position.x,
            body.position.y,
            body.rotation.sin,
            body.velocity.x,
            body.angular_velocity,
        ]
    };
    let folded = lab
        .bodies()
        .iter()
        .flat_map(words)
        .fold(0, |hash, word| retick::mix(hash, word.raw() as u64));
    assert_eq!(
        [folded, lab.world().hash()],
        [14_206_486_812_198_147_238, 1_088_148_372_730_490_596]
    );
}

#[test]
fn a_snapshot_taken_mid_impact_has_the_same_future_in_a_fresh_process() {
    const SNAPSHOT: &str = "RETICK_D2_SNAPSHOT";
    let future = |lab: &mut Lab| {
        format!(
            "{:?}",
            (0..300).map(|_| (lab.run(1).len(), lab.world().hash())).collect::<Vec<_>>()
        )
    };
    if let Some(path) = std::env::var_os(SNAPSHOT) {
        let mut lab = Lab::with(Settings::default());
        lab.0.world.restore(&std::fs::read(path).unwrap()).unwrap();
        return println!("{}", future(&mut lab));
    }
    let mut lab = jumble().0;
    lab.run(50);
    assert!(!lab.run(1).is_empty());
    let path = std::env::temp_dir().join(format!("retick-d2-{}.snapshot", std::process::id()));
    std::fs::write(&path, lab.world().snapshot()).unwrap();
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args(["in_a_fresh_process", "--nocapture"]).env(SNAPSHOT, &path).output();
    std::fs::remove_file(path).unwrap();
    assert!(String::from_utf8_lossy(&output.unwrap().stdout).contains(&future(&mut lab)));
}

#[test]
fn a_stack_that_sleeps_is_restored_and_is_woken_has_the_same_future() {
    let mut lab = Lab::with(Settings::default()).floored();
    let stack = lab.stack(0.0, 1.0, 6);
    lab.run(120);
    let mut restored = lab.restored();
    assert!(restored.bodies().iter().all(Body::is_asleep));
    for lab in [&mut lab, &mut restored] {
        lab.edit(|sim| d2::apply_impulse(sim, stack[3], at(9.0, 0.0)));
    }
    assert_same_future(&mut restored, &mut lab, 300);
    assert!(lab.body(stack[5]).position.y < fx!(5));
}

#[test]
fn scratch_memory_from_another_history_changes_nothing() {
    let (mut lab, bodies) = jumble();
    lab.run(30);
    let (saved, mut fresh) = (lab.world().clone(), lab.restored());
    lab.edit(|sim| sim.despawn(bodies[5]));
    lab.add(fixed(0.0, 3.0, ball(1.0)));
    lab.run(8);
    lab.0.world.copy_from(&saved);
    assert_same_future(&mut lab, &mut fresh, 60);
}

#[test]
fn adding_removing_or_freezing_distant_bodies_changes_no_bit_of_an_island() {
    let (mut alone, own) = jumble();
    let mut crowded = Lab::with(Settings::default());
    let earlier = crowded.jumble(at(-40.0, 0.0));
    let same = crowded.jumble(Vec2::ZERO);
    for tick in 0..400 {
        match tick {
            20 => _ = crowded.jumble(at(30.0, 3.0)),
            40..60 => _ = crowded.edit(|sim| sim.despawn(earlier[tick - 40])),
            80 | 140 => earlier[25..].iter().for_each(|&entity| crowded.freeze(entity, tick == 80)),
            _ => {}
        }
        alone.run(1);
        crowded.run(1);
        assert!(
            own.iter().zip(&same).all(|(&own, &same)| alone.body(own) == crowded.body(same)),
            "tick {tick}"
        );
    }
}

#[test]
fn a_scene_1000_km_away_gives_the_same_bits() {
    let (mut near, mut far, shift) = (jumble().0, Lab::with(Settings::default()), at(1e6, -1e6));
    far.jumble(shift);
    near.run(200);
    far.run(200);
    for (near, far) in near.bodies().iter().zip(far.bodies()) {
        assert_eq!(
            (near.position + shift, near.rotation, near.velocity),
            (far.position, far.rotation, far.velocity)
        );
    }
}

#[test]
fn a_mirrored_scene_of_circles_gives_the_mirrored_result_to_the_bit() {
    let run = |side: f64| {
        let mut lab = Lab::new().floored();
        for index in 0..12 {
            let (x, y) = (
                f64::from(index % 4) * 1.125 + f64::from(index / 4) * 0.25,
                f64::from(index / 4) * 1.25 + 1.0,
            );
            let def = dynamic(side * x, y, made_of(ball(0.5), 0.5, 0.5));
            lab.add(BodyDef { angular_velocity: num(side), ..moving(def, side * (2.0 - x), 0.0) });
        }
        lab.run(240);
        let unmirrored = |body: &Body| {
            (body.position.x * num(side), body.position.y, body.rotation.sin * num(side))
        };
        lab.bodies().iter().map(unmirrored).collect::<Vec<_>>()
    };
    assert_eq!(run(1.0), run(-1.0));
}

#[test]
fn a_rollback_that_has_been_seen_before_allocates_nothing() {
    let mut lab = jumble().0;
    lab.run(40);
    let saved = lab.world().clone();
    let mut replay = || {
        lab.0.world.copy_from(&saved);
        for _ in 0..60 {
            lab.0
                .runner
                .step(&mut lab.0.world, &lab.0.record, retick::engine::Mode::Verified)
                .unwrap();
        }
    };
    replay();
    assert_eq!(allocation_counter::measure(replay).count_total, 0);
}
