//! Criterion benches of Retick alone: maths, a step, a save, a hash and a snapshot.

use std::hint::black_box;
use std::time::Duration;

use criterion::Criterion;
use retick::prelude::*;
use retick_benches::physics2d::retick;
use retick_benches::physics2d::scene::Scene;
use retick_benches::rollback::{Engine, TIMED, warm_up};

fn maths(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("maths");
    let (a, b) = (fx!(12.345), fx!(-0.678));
    group.bench_function("mul", |bench| bench.iter(|| black_box(a) * black_box(b)));
    group.bench_function("div", |bench| bench.iter(|| black_box(a) / black_box(b)));
    group.bench_function("sqrt", |bench| bench.iter(|| black_box(a).sqrt()));
    group.bench_function("sin_cos", |bench| bench.iter(|| black_box(a).sin_cos()));
    group.bench_function("atan2", |bench| bench.iter(|| black_box(a).atan2(black_box(b))));
    group.bench_function("normalize", |bench| bench.iter(|| black_box(vec2(a, b)).normalize()));
}

fn scene(criterion: &mut Criterion, name: &str) {
    let mut engine = retick(&Scene::named(name));
    warm_up(&mut engine);
    let before = engine.world.clone();
    engine.step(TIMED.start);
    let (after, mut saved) = (engine.world.clone(), before.clone());

    let mut group = criterion.benchmark_group(name);
    group.bench_function("restore and step", |bench| {
        bench.iter(|| {
            engine.restore(TIMED.start);
            engine.step(TIMED.start);
        });
    });
    // In turn, since saving an unchanged world copies nothing.
    let mut worlds = [&after, &before].into_iter().cycle();
    group.bench_function("save", |bench| {
        bench.iter(|| worlds.next().map(|world| saved.copy_from(world)))
    });
    let mut hasher = retick::engine::WorldHasher::default();
    group.bench_function("hash", |bench| {
        bench.iter(|| worlds.next().map(|world| hasher.hash(world)))
    });
    group.bench_function("snapshot", |bench| bench.iter(|| after.snapshot()));
}

fn main() {
    let brief = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    let mut criterion = brief.configure_from_args();
    maths(&mut criterion);
    for name in ["skirmish", "swarm", "pyramid", "pile"] {
        scene(&mut criterion, name);
    }
    criterion.final_summary();
}
