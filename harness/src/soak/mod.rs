//! Many matches, each picked by a seed, on all cores. Failures are shrunk.

mod faults;
mod pick;
mod shrink;

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use retick::Game;
use retick_netcode::Replication;
use serde::Serialize;

use crate::check::Failure;
use crate::scenario::Topology;
use crate::{Error, Outcome, Scenario, Subject};

/// What [`Subject::soak`] found. As JSON it is what `retick soak --json` prints.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
#[must_use = "a seed that fails is not an error: check `ok`, or call `assert_ok`"]
pub struct SoakOutcome {
    /// Whether every match passed.
    pub ok: bool,
    /// How many matches were played, not counting those for shrinking.
    pub runs: u64,
    /// Their ticks.
    pub ticks: u64,
    /// Their physics steps that took some bodies from an earlier run.
    pub reused_steps: u64,
    /// By seed.
    pub failures: Vec<SoakFailure>,
}

/// A seed that failed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SoakFailure {
    /// The seed.
    pub seed: u64,
    /// The first thing that goes wrong in `scenario`.
    #[serde(flatten)]
    pub failure: Failure,
    /// The smallest scenario found that fails the same check.
    #[serde(serialize_with = "as_file")]
    pub scenario: Scenario,
    /// The command that reproduces it, when the soak was run as one.
    pub command: Option<String>,
}

fn as_file<S: serde::Serializer>(scenario: &Scenario, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(scenario)
}

impl SoakOutcome {
    /// For a test.
    ///
    /// # Panics
    /// With each failure and its scenario, if there are any.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(self.ok, "{self}");
    }
}

impl fmt::Display for SoakOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for SoakFailure { seed, failure, scenario, command } in &self.failures {
            let how = command.clone().unwrap_or_else(|| scenario.to_string());
            writeln!(f, "seed {seed}: {failure}\n  to reproduce: {how}")?;
        }
        let Self { runs, ticks, reused_steps, .. } = self;
        match self.failures.len() {
            0 => write!(
                f,
                "ok: {runs} matches, {ticks} ticks, {reused_steps} physics steps with reuse"
            ),
            failed => write!(f, "FAILED: {failed} of {runs} matches"),
        }
    }
}

/// A game as a soak sees it.
pub(crate) trait Soaked: Sync {
    fn name(&self) -> String;
    fn players(&self) -> &RangeInclusive<u16>;
    fn run(&self, scenario: &Scenario) -> Result<Outcome, Error>;
}

impl<G: Game> Soaked for Subject<G> {
    fn name(&self) -> String {
        self.name()
    }

    fn players(&self) -> &RangeInclusive<u16> {
        &self.players
    }

    fn run(&self, scenario: &Scenario) -> Result<Outcome, Error> {
        self.run(scenario)
    }
}

pub(crate) struct Soak<'a> {
    /// Each seed picks one.
    pub games: Vec<&'a dyn Soaked>,
    /// Overrides settings that the seed picked, before it picks the faults.
    pub adjust: &'a (dyn Fn(&mut Scenario) + Sync),
    /// Failures past this many are kept as they are.
    pub most_shrunk: u64,
    pub threads: usize,
    pub on_played: &'a (dyn Fn() + Sync),
}

pub(crate) fn all_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl<G: Game> Subject<G> {
    /// Plays a match for each seed, which picks the topology, settings, policies and faults.
    ///
    /// # Errors
    /// If a scenario cannot be played, as when no session takes the game.
    pub fn soak(&self, seeds: Range<u64>) -> Result<SoakOutcome, Error> {
        Soak {
            games: vec![self],
            adjust: &|_| {},
            most_shrunk: 1,
            threads: all_cores(),
            on_played: &|| {},
        }
        .run(seeds)
    }
}

impl Soak<'_> {
    #[expect(
        clippy::disallowed_methods,
        reason = "matches are independent, and results are sorted"
    )]
    pub fn run(&self, seeds: impl Iterator<Item = u64> + Send) -> Result<SoakOutcome, Error> {
        let (seeds, outcome, shrunk) =
            (Mutex::new(seeds), Mutex::new(SoakOutcome::default()), AtomicU64::new(0));
        let next_seed = || seeds.lock().expect("no worker panics").next();
        let work = || {
            while let Some(seed) = next_seed() {
                let (ticks, reused_steps, failure) = self.play(seed, &shrunk)?;
                let mut outcome = outcome.lock().expect("no worker panics");
                outcome.runs += 1;
                outcome.ticks += u64::from(ticks);
                outcome.reused_steps += reused_steps;
                outcome.failures.extend(failure);
                (self.on_played)();
            }
            Ok::<(), Error>(())
        };
        std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..self.threads).map(|_| scope.spawn(work)).collect();
            work().and(
                helpers.into_iter().try_for_each(|helper| helper.join().expect("no worker panics")),
            )
        })?;
        let mut outcome = outcome.into_inner().expect("no worker panics");
        outcome.failures.sort_by_key(|failure| failure.seed);
        Ok(SoakOutcome { ok: outcome.failures.is_empty(), ..outcome })
    }

    /// Gives the match's ticks and its reused steps too.
    fn play(
        &self,
        seed: u64,
        shrunk: &AtomicU64,
    ) -> Result<(u32, u64, Option<SoakFailure>), Error> {
        // By a hash, so that a shard gets all the games.
        let game = self.games[(retick::mix(0, seed) % self.games.len() as u64) as usize];
        let mut scenario = pick::settings(seed, game.players());
        scenario.game = Some(game.name());
        (self.adjust)(&mut scenario);
        // An override can rule out another of the picks, as peers do replicating state.
        let mends: [fn(&mut Scenario); 4] = [
            |scenario| scenario.host_migration &= !scenario.hides(),
            |scenario| {
                let Scenario { replication, view_radius, view_budget, .. } = Scenario::default();
                (scenario.replication, scenario.view_radius, scenario.view_budget) =
                    (replication, view_radius, view_budget);
            },
            |scenario| (scenario.topology, scenario.host_migration) = (Topology::Server, false),
            |scenario| scenario.replication = Replication::Visible,
        ];
        for mend in mends {
            if scenario.validate().is_err() {
                mend(&mut scenario);
                (self.adjust)(&mut scenario);
            }
        }
        if scenario.hides() {
            pick::view(&mut scenario);
            (self.adjust)(&mut scenario);
        }
        faults::add_faults(&mut scenario);
        let first_failure = |outcome: Outcome| outcome.failures.into_iter().next();
        let (ticks, outcome) = (scenario.ticks, game.run(&scenario)?);
        let reused_steps = outcome.nodes.iter().map(|node| node.reused_steps).sum();
        let failed = first_failure(outcome).map(|failure| {
            let mut found = (scenario, failure);
            if shrunk.fetch_add(1, Ordering::Relaxed) < self.most_shrunk {
                found = shrink::shrink(found, |simpler| first_failure(game.run(simpler).ok()?));
            }
            SoakFailure { seed, failure: found.1, scenario: found.0, command: None }
        });
        Ok((ticks, reused_steps, failed))
    }
}
