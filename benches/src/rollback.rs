//! Times steps and rollback frames of any engine, in any dimension.

use std::time::{Duration, Instant};

use retick::engine::{History, Mode, Runner};

use retick::{Game, Players, Record, Reuse, Tick, World};

use crate::report::Figures;

/// A rollback frame is one restore and this many times (step, save).
pub const FRAME_TICKS: u32 = 8;
/// The ticks that are timed.
pub const TIMED: std::ops::Range<u32> = 120..240;
/// The saved states that an engine keeps.
pub const RING: usize = 16;

/// An engine with a scene loaded, at tick 0.
pub trait Engine {
    /// Turns the live state of `tick` into that of the next.
    fn step(&mut self, tick: u32);
    /// Saves the live state as that of `tick`.
    fn save(&mut self, tick: u32);
    /// Makes the saved state of `tick` the live one.
    fn restore(&mut self, tick: u32);

    /// Whatever must happen before the frame from `tick`, and is no part of it.
    fn before_frame(&mut self, _tick: u32) {}

    /// From the saved state of `tick`, runs and saves the next [`FRAME_TICKS`].
    fn frame(&mut self, tick: u32) {
        self.restore(tick);
        for tick in tick..tick + FRAME_TICKS {
            self.step(tick);
            self.save(tick + 1);
        }
    }
}

/// Another engine with a plane scene loaded, whose moving bodies go by their place among those.
pub trait Steerable: Engine {
    /// Changes the velocity of one.
    fn steer(&mut self, body: usize, change: &dyn Fn([f32; 2]) -> [f32; 2]);
}

/// A Retick game on the runner and the ring of worlds that sessions use.
pub struct Retick<G: Game> {
    /// What runs the ticks.
    pub runner: Runner<G>,
    /// The live world.
    pub world: World,
    pub(crate) history: History,
    pub(crate) record: Record<G>,
}

impl<G: Game> Retick<G> {
    /// One seat at 60 Hz. Every step is a full one.
    pub fn new(game: G, config: G::Config) -> Self {
        let (mut runner, world) = Runner::start(game, config, 1, 60);
        runner.set_reuse(Reuse::Off);
        let record = Record { players: Players::first(1), ..Record::new(1) };
        Self { runner, history: History::new(&world, RING), world, record }
    }
}

/// Ticks run as predicted ones do, so that the runner's policies apply.
pub(crate) const MODE: Mode = Mode::Predicted { guessed: Players::first(0), held: None };

impl<G: Game> Engine for Retick<G> {
    fn step(&mut self, _: u32) {
        self.runner.step(&mut self.world, &self.record, MODE).expect("the game is sound");
    }

    fn save(&mut self, tick: u32) {
        self.history.world_mut(Tick(tick)).copy_from(&self.world);
    }

    fn restore(&mut self, tick: u32) {
        self.world.copy_from(self.history.world(Tick(tick)));
    }

    /// The history puts off a save until the next tick runs. The last one of the warm-up copies the
    /// whole level, as that world came from outside the history, which no frame's does.
    fn before_frame(&mut self, tick: u32) {
        if tick == TIMED.start {
            self.history.keep(Tick(tick));
        }
    }

    /// Each tick runs in place on a copy of the one before, so that one copy both restores and
    /// saves.
    fn frame(&mut self, tick: u32) {
        for tick in tick + 1..=tick + FRAME_TICKS {
            self.runner
                .step_boxed(self.history.prepare(Tick(tick)), &self.record, MODE)
                .expect("the game is sound");
        }
    }
}

/// What is timed on each tick.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// One step, with nothing saved.
    Step,
    /// One rollback frame.
    Frame,
}

/// Makes an engine with the scene loaded.
pub type Entrant<'a> = &'a dyn Fn() -> Box<dyn Engine>;

/// Microseconds for `work`, as the mean over [`TIMED`]. The engines take turns for several rounds,
/// and each tick counts with its fastest round, which leaves out what else the machine was doing.
pub fn race(work: Work, retick: Entrant, peers: &[(&'static str, Entrant)]) -> Figures {
    let entrants: Vec<Entrant> =
        [retick].into_iter().chain(peers.iter().map(|peer| peer.1)).collect();
    let mut fastest = vec![vec![Duration::MAX; TIMED.len()]; entrants.len()];
    let started = Instant::now();
    for round in 0..25 {
        if round >= 3 && started.elapsed() > Duration::from_secs(1) {
            break;
        }
        entrants
            .iter()
            .zip(&mut fastest)
            .for_each(|(make, fastest)| lap(&mut *make(), work, fastest));
    }
    let mean = |times: &Vec<Duration>| {
        times.iter().sum::<Duration>().as_secs_f64() * 1e6 / times.len() as f64
    };
    (
        mean(&fastest[0]),
        peers.iter().zip(&fastest[1..]).map(|(peer, times)| (peer.0, mean(times))).collect(),
    )
}

/// Brings a new engine to the first timed tick, with every slot of its ring in use.
pub fn warm_up(engine: &mut dyn Engine) {
    for tick in 0..TIMED.start {
        engine.step(tick);
        if tick + RING as u32 >= TIMED.start {
            engine.save(tick + 1);
        }
    }
}

fn lap(engine: &mut dyn Engine, work: Work, fastest: &mut [Duration]) {
    warm_up(engine);
    for (tick, fastest) in TIMED.zip(fastest) {
        engine.before_frame(tick);
        let started = Instant::now();
        match work {
            Work::Step => engine.step(tick),
            Work::Frame => engine.frame(tick),
        }
        *fastest = started.elapsed().min(*fastest);
    }
}
