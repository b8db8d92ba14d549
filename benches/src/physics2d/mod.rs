//! The 2D physics rows: 60 Hz, 4 substeps, density 1 and sleeping off.

#[cfg(feature = "box2d-baseline")]
pub mod box2d;
pub mod game;
pub mod rapier;
pub mod scene;

use retick::Policy;

use self::game::SceneGame;
use self::rapier::Rapier;
use self::scene::Scene;
use crate::report::{Figures, Report};
use crate::rollback::{Engine, Retick, Work, race, warm_up};

const SCENES: [&str; 4] = ["skirmish", "swarm", "pyramid", "pile"];

/// Adds the `rollback`, `step` and `snapshot` rows.
pub fn measure(report: &mut Report) {
    for name in SCENES {
        report.row(&format!("rollback/{name}"), "us", || {
            against_peers(Work::Frame, &Scene::named(name))
        });
    }
    report.row("rollback/swarm10k", "us", || {
        let scene = Scene::swarm10k();
        race(Work::Frame, &|| Box::new(retick(&scene)), &[])
    });
    report.row("rollback/skirmish-level", "us", || {
        let (small, large) = (Scene::named("skirmish"), Scene::named("skirmish").in_large_level());
        race(
            Work::Frame,
            &|| Box::new(retick(&large)),
            &[("skirmish", &|| Box::new(retick(&small)))],
        )
    });
    for name in SCENES {
        report
            .row(&format!("step/{name}"), "us", || against_peers(Work::Step, &Scene::named(name)));
    }
    report.row("step/swarm-frozen", "us", || {
        race(Work::Step, &|| Box::new(mostly_frozen_swarm()), &[])
    });
    report.row("snapshot/swarm", "bytes", || snapshot_bytes(&Scene::named("swarm")));
}

/// Retick with `scene` loaded.
pub fn retick(scene: &Scene) -> Retick<SceneGame> {
    Retick::new(SceneGame::new(scene.clone()), ())
}

fn against_peers(work: Work, scene: &Scene) -> Figures {
    race(
        work,
        &|| Box::new(retick(scene)),
        &[
            ("rapier", &|| Box::new(Rapier::new(scene))),
            #[cfg(feature = "box2d-baseline")]
            ("box2d", &|| Box::new(box2d::Box2d::new(scene))),
        ],
    )
}

/// The swarm with only every twentieth body running, so that those are spread among the frozen
/// ones.
fn mostly_frozen_swarm() -> Retick<SceneGame> {
    let mut engine = retick(&Scene::named("swarm"));
    let bodies = engine.world.column::<retick_physics::d2::Body>().entities();
    for (_, &body) in bodies.iter().enumerate().filter(|(row, _)| row % 20 != 0) {
        engine.runner.policies_mut().set(body, Some(Policy::Relay));
    }
    engine
}

fn snapshot_bytes(scene: &Scene) -> Figures {
    fn warm<E: Engine>(mut engine: E) -> E {
        warm_up(&mut engine);
        engine
    }
    let peers = vec![
        ("rapier", warm(Rapier::new(scene)).snapshot_bytes() as f64),
        #[cfg(feature = "box2d-baseline")]
        ("box2d", warm(box2d::Box2d::new(scene)).snapshot_bytes() as f64),
    ];
    (warm(retick(scene)).world.snapshot().len() as f64, peers)
}
