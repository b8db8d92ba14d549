//! What a late input costs: a restore, a change to one body's velocity, the 7 old ticks again and a
//! new one.

use retick::math::{Fx, Vec2};
use retick::{Reuse, Tick, mix};
use retick_physics::d2::Body;

use crate::physics2d::game::SceneGame;
use crate::physics2d::rapier::Rapier;
use crate::physics2d::retick;
use crate::physics2d::scene::{Scene, float};
use crate::report::{Figures, Report};
use crate::rollback::{Engine, FRAME_TICKS, MODE, Retick, Steerable, TIMED, Work, race, warm_up};

/// Adds the `mispredict` rows.
pub fn measure(report: &mut Report) {
    report.row("mispredict/swarm", "us", || against_peers(&Scene::named("swarm")));
    report.row("mispredict/swarm10k", "us", || against_peers(&Scene::swarm10k()));
    report.row("mispredict/pile", "us", || against_peers(&Scene::named("pile")));
}

fn against_peers(scene: &Scene) -> Figures {
    check_against_full_steps(scene);
    let bodies = scene.moving_bodies();
    race(
        Work::Frame,
        &|| Box::new(ours(scene, Reuse::On)),
        &[
            ("rapier", &|| Box::new(Late { engine: Rapier::new(scene), bodies })),
            #[cfg(feature = "box2d-baseline")]
            ("box2d", &|| {
                Box::new(Late { engine: crate::physics2d::box2d::Box2d::new(scene), bodies })
            }),
        ],
    )
}

/// Every tick of every timed frame must have the hash that a full re-simulation gives.
fn check_against_full_steps(scene: &Scene) {
    let mut both = [Reuse::On, Reuse::Off].map(|reuse| ours(scene, reuse));
    both.iter_mut().for_each(|late| warm_up(late));
    for tick in TIMED {
        let [reused, full] = both.each_mut().map(|late| {
            late.frame(tick);
            Vec::from_iter(
                (1..=FRAME_TICKS).map(|ahead| late.engine.history.world(Tick(tick + ahead)).hash()),
            )
        });
        assert_eq!(reused, full, "reuse changed the frame from tick {tick}");
    }
}

fn ours(scene: &Scene, reuse: Reuse) -> Late<Retick<SceneGame>> {
    let mut engine = retick(scene);
    engine.runner.set_reuse(reuse);
    Late { engine, bodies: scene.moving_bodies() }
}

/// An engine each of whose frames begins with a change.
struct Late<E> {
    engine: E,
    bodies: usize,
}

impl<E> Late<E> {
    /// The body that the frame from `tick` changes, and what it adds to its velocity: 1 m/s in some
    /// direction.
    fn change(&self, tick: u32) -> (usize, Vec2) {
        let luck = mix(1, tick.into());
        (
            (luck % self.bodies as u64) as usize,
            Vec2::from_angle(Fx::TAU * Fx::from_raw((luck >> 32) as i64)),
        )
    }
}

/// How one kind of engine runs a frame with a change.
trait Correct: Engine {
    fn correct(&mut self, tick: u32, body: usize, by: Vec2);
}

impl<E: Steerable> Correct for E {
    fn correct(&mut self, tick: u32, body: usize, by: Vec2) {
        self.restore(tick);
        self.steer(body, &|[x, y]| [x + float(by.x), y + float(by.y)]);
        for tick in tick..tick + FRAME_TICKS {
            self.step(tick);
            self.save(tick + 1);
        }
    }
}

impl Correct for Retick<SceneGame> {
    fn correct(&mut self, tick: u32, body: usize, by: Vec2) {
        self.runner.expect_reruns_after(Tick(tick + 1));
        for next in tick + 1..=tick + FRAME_TICKS {
            let world = self.history.prepare(Tick(next));
            if next == tick + 1 {
                let edited = self
                    .runner
                    .edit(world, |sim| sim.column_mut::<Body>().row_mut(body).velocity += by);
                edited.expect("bodies are declared");
            }
            self.runner.step(world, &self.record, MODE).expect("the game is sound");
        }
    }
}

impl<E: Correct> Engine for Late<E> {
    fn step(&mut self, tick: u32) {
        self.engine.step(tick);
    }

    fn save(&mut self, tick: u32) {
        self.engine.save(tick);
    }

    fn restore(&mut self, tick: u32) {
        self.engine.restore(tick);
    }

    fn frame(&mut self, tick: u32) {
        let (body, by) = self.change(tick);
        self.engine.correct(tick, body, by);
    }
}
