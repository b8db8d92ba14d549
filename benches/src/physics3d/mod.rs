//! The 3D physics rows: 60 Hz, 4 substeps, density 1 and sleeping off.

pub mod rapier;
pub mod scene;

use self::rapier::Rapier;
use self::scene::Scene;
use crate::report::Report;
use crate::rollback::{Retick, Work, race};

/// Adds the `rollback` and `step` rows of `swarm3d` and `pile3d`.
pub fn measure(report: &mut Report) {
    for (family, work) in [("rollback", Work::Frame), ("step", Work::Step)] {
        for (name, scene) in [("swarm3d", Scene::swarm()), ("pile3d", Scene::pile())] {
            report.row(&format!("{family}/{name}"), "us", || {
                race(
                    work,
                    &|| Box::new(Retick::new(scene.clone(), ())),
                    &[("rapier", &|| Box::new(Rapier::new(&scene)))],
                )
            });
        }
    }
}
