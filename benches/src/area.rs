//! What a prediction area saves: a rollback frame of the swarm with about 5% of it inside, beside
//! one with no area.

use std::time::{Duration, Instant};

use retick::engine::{History, Mode, Runner};

use retick::prelude::*;
use retick::{Area, Record};

use crate::physics2d::game::SceneGame;
use crate::physics2d::scene::Scene;
use crate::report::{Figures, Report};
use crate::rollback::{FRAME_TICKS, RING, TIMED};

/// A circle of this radius covers 5% of the swarm's box.
const RADIUS: Fx = fx!(7.9);
const ROUNDS: usize = 5;

/// Adds the `rollback/area` row.
pub fn measure(report: &mut Report) {
    report.row("rollback/area", "us", culled_against_whole);
}

fn culled_against_whole() -> Figures {
    let (scene, areas) = (Scene::named("swarm"), [Some(Area::at(Vec3::ZERO, RADIUS)), None]);
    let mut fastest = areas.map(|_| vec![Duration::MAX; TIMED.len()]);
    for _ in 0..ROUNDS {
        areas.iter().zip(&mut fastest).for_each(|(&area, fastest)| lap(&scene, area, fastest));
    }
    let [culled, whole] = fastest
        .map(|times| times.iter().sum::<Duration>().as_secs_f64() * 1e6 / times.len() as f64);
    (culled, vec![("unculled", whole)])
}

/// As in a session, each frame starts from a newly verified world. Otherwise the area would empty,
/// as bodies freeze on leaving it and none come in.
fn lap(scene: &Scene, area: Option<Area>, fastest: &mut [Duration]) {
    let (mut runner, start) = Runner::start(SceneGame::new(scene.clone()), (), 1, 60);
    runner.policies_mut().set_area(Player(0), area);
    let (mut history, record) =
        (History::new(&start, RING), Record { players: Players::first(1), ..Record::new(1) });
    let mut step = |tick, mode| {
        _ = runner
            .step_boxed(history.prepare(Tick(tick)), &record, mode)
            .expect("the game is sound")
    };
    (1..TIMED.start).for_each(|tick| step(tick, Mode::Verified));
    for (verified, fastest) in TIMED.zip(fastest) {
        step(verified, Mode::Verified);
        let started = Instant::now();
        for tick in verified + 1..=verified + FRAME_TICKS {
            step(tick, Mode::Predicted { guessed: Players::NONE, held: None });
        }
        *fastest = started.elapsed().min(*fastest);
    }
}
