//! The sync test: with no network, every tick is run again in each way that a session might run it.

use std::collections::VecDeque;
use std::fmt;

use retick::engine::{Mode, Runner, WorldHasher};

use retick::{Game, Occurrence, Player, Record, Reuse, State, Tick, What, World};
use serde::Serialize;

use crate::check::{Field, Hash, MAX_FIELDS};
use crate::{Error, Scenario, Subject};

/// How often a tick is also run from a snapshot in a fresh game, as a late joiner would.
const SNAPSHOT_TICKS: u32 = 16;
/// How often the window is first run on a wrong guess, so that the rollback has something to
/// correct.
const WRONG_GUESS_TICKS: u32 = 3;

/// What [`Subject::synctest`] found. As JSON it is what `retick synctest --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[must_use = "a game that fails is not an error: check `ok`, or call `assert_ok`"]
pub struct SyncOutcome {
    /// Whether every run of every tick agreed.
    pub ok: bool,
    /// The last tick that was run.
    pub ticks: u32,
    /// Its hash.
    pub hash: Hash,
    /// The likely kind of fault.
    pub cause: Option<Cause>,
    /// Where it first showed: the value on the first run, then on the other.
    pub desyncs: Vec<Field>,
}

/// Why a game failed the sync test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// A result depends on something outside the world: a field or static that changes, a clock, or
    /// the order of a hash map.
    Outside,
    /// A result depends on what earlier ticks left in scratch memory.
    Scratch,
    /// Sanitising an input twice gives another input than doing it once.
    Sanitize,
    /// A physics step that reused an earlier run differs from the full step. That is a fault of the
    /// engine.
    Reuse,
    /// The game called the engine wrongly, in the way named.
    Misuse(String),
}

impl SyncOutcome {
    /// For a test.
    ///
    /// # Panics
    /// With the first field that differs, if there is one.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(self.ok, "{self}");
    }
}

impl fmt::Display for SyncOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.desyncs.iter().try_for_each(|field| writeln!(f, "{field}"))?;
        let cause = match &self.cause {
            None => {
                return write!(
                    f,
                    "ok: {} ticks gave the same result on every run ({})",
                    self.ticks, self.hash
                );
            }
            Some(Cause::Outside) => {
                "a tick gave two results from one world. Look for state outside the world (a field of the game, a \
                 static), a read of a clock, or iteration over a hash map"
            }
            Some(Cause::Scratch) => {
                "a tick's result depends on what earlier ticks left in scratch memory"
            }
            Some(Cause::Sanitize) => "`sanitize` changes an input that it has already sanitised",
            Some(Cause::Reuse) => {
                "reusing an earlier run gave another world than the full step. This is a fault of the engine: \
                 please report it, and build sessions with `Reuse::Off` meanwhile"
            }
            Some(Cause::Misuse(misuse)) => misuse,
        };
        write!(f, "FAILED by tick {}: {cause}", self.ticks)
    }
}

struct Finding(Cause, Vec<Field>);

/// The first run of a tick.
struct Done<G: Game> {
    before: World,
    record: Record<G>,
    hash: u64,
    events: Vec<u8>,
}

struct SyncTest<'a, G: Game> {
    subject: &'a Subject<G>,
    scenario: &'a Scenario,
    runner: Runner<G>,
    world: World,
    /// As many ticks as a rollback goes back, the oldest first.
    window: VecDeque<Done<G>>,
    hasher: WorldHasher,
}

impl<G: Game> Subject<G> {
    /// Plays the scenario's bots offline. After every tick it rolls back by the scenario's `window`
    /// and runs those ticks again; every so often it first runs them on a wrong guess, or also runs
    /// one from a snapshot, in a fresh game. What the physics reuses of an earlier run is held
    /// against a full step.
    ///
    /// # Errors
    /// If the scenario cannot be played.
    pub fn synctest(&self, scenario: &Scenario) -> Result<SyncOutcome, Error> {
        self.admit(scenario)?;
        let (mut runner, world) = self.start(scenario);
        runner.set_reuse(if scenario.reuse == Reuse::On { Reuse::Checked } else { scenario.reuse });
        let (window, hasher) = Default::default();
        let mut test = SyncTest { subject: self, scenario, runner, world, window, hasher };
        let found = test
            .check_setup()
            .and_then(|()| (0..scenario.ticks).try_for_each(|_| test.check_next_tick()));
        let (cause, desyncs) = found.err().map(|Finding(cause, fields)| (cause, fields)).unzip();
        let (ticks, hash) = (test.world.tick().0, Hash(test.world.hash()));
        Ok(SyncOutcome {
            ok: cause.is_none(),
            ticks,
            hash,
            cause,
            desyncs: desyncs.unwrap_or_default(),
        })
    }
}

/// Runs a tick, and gives the encoding of its events.
fn step<G: Game>(
    runner: &mut Runner<G>,
    world: &mut World,
    record: &Record<G>,
) -> Result<Vec<u8>, Finding> {
    let stepped = runner.step(world, record, Mode::Verified);
    stepped.map_err(|misuse| Finding(Cause::Misuse(misuse.to_string()), Vec::new()))?;
    if let Some(found) = &runner.reuse_report().mismatch {
        return Err(Finding(Cause::Reuse, Field::all(found.tick, found.differences.clone())));
    }
    let mut bytes = Vec::new();
    for Occurrence { what, source, subject, .. } in runner.occurrences() {
        if let What::Event(event) = what {
            (event, [source, subject]).append_to(&mut bytes);
        }
    }
    Ok(bytes)
}

impl<G: Game> SyncTest<'_, G> {
    fn check_setup(&self) -> Result<(), Finding> {
        let differences = self.world.diff(&self.subject.start(self.scenario).1, MAX_FIELDS);
        if differences.is_empty() {
            Ok(())
        } else {
            Err(Finding(Cause::Outside, Field::all(Tick(0), differences)))
        }
    }

    fn check_next_tick(&mut self) -> Result<(), Finding> {
        let record = self.subject.bots_record(self.scenario, self.runner.game(), &self.world);
        if !record
            .inputs
            .iter()
            .all(|seat| self.runner.game().sanitize(seat.input).same(&seat.input))
        {
            return Err(Finding(Cause::Sanitize, Vec::new()));
        }
        let before = self.world.clone();
        self.runner.expect_reruns_after(before.tick().back(self.scenario.window.into()));
        let events = step(&mut self.runner, &mut self.world, &record)?;
        self.window.push_back(Done { before, record, hash: self.hasher.hash(&self.world), events });
        if self.window.len() > usize::from(self.scenario.window.max(1)) {
            self.window.pop_front();
        }
        if self.world.tick().0.is_multiple_of(WRONG_GUESS_TICKS) {
            self.guess_wrong()?;
        }
        self.check_rollback()?;
        if self.world.tick().0.is_multiple_of(SNAPSHOT_TICKS) {
            self.check_snapshot()
        } else {
            Ok(())
        }
    }

    /// Runs the window as if one player, a different one each time, had been silent.
    fn guess_wrong(&mut self) -> Result<(), Finding> {
        let silent =
            Player((self.world.tick().0 / WRONG_GUESS_TICKS % u32::from(self.world.seats())) as u8);
        let mut world = self.window[0].before.clone();
        for done in &self.window {
            let mut record = done.record.clone();
            record.inputs[silent.index()].input = self.runner.game().sanitize(G::Input::default());
            record.commands.retain(|order| order.key.player != silent);
            step(&mut self.runner, &mut world, &record)?;
        }
        Ok(())
    }

    fn check_rollback(&mut self) -> Result<(), Finding> {
        let mut again = self.window[0].before.clone();
        for index in 0..self.window.len() {
            let events = step(&mut self.runner, &mut again, &self.window[index].record)?;
            self.compare(index, &again, &events)?;
        }
        Ok(())
    }

    fn check_snapshot(&mut self) -> Result<(), Finding> {
        let (index, (mut runner, mut world)) =
            (self.window.len() - 1, self.subject.start(self.scenario));
        let restored = world.restore(&self.window[index].before.snapshot());
        restored.map_err(|error| Finding(Cause::Misuse(error.to_string()), Vec::new()))?;
        let events = step(&mut runner, &mut world, &self.window[index].record)?;
        self.compare(index, &world, &events)
    }

    fn compare(&mut self, index: usize, again: &World, events: &[u8]) -> Result<(), Finding> {
        let done = &self.window[index];
        if self.hasher.hash(again) == done.hash && events == done.events {
            return Ok(());
        }
        let first = self.window.get(index + 1).map_or(&self.world, |next| &next.before);
        let mut fields = Field::all(again.tick(), first.diff(again, MAX_FIELDS));
        if fields.is_empty() {
            let values = [&done.events[..], events].map(|events| format!("{events:02x?}"));
            fields.push(Field {
                tick: again.tick().0,
                component: "events".to_owned(),
                values,
                ..Field::default()
            });
        }
        Err(Finding(self.diagnose(index)?, fields))
    }

    /// Scratch memory is to blame if clearing it makes a much-used game agree with a fresh one.
    fn diagnose(&mut self, index: usize) -> Result<Cause, Finding> {
        let Done { before, record, .. } = &self.window[index];
        let run = |runner: &mut Runner<G>| {
            let mut world = before.clone();
            runner.clear_scratch();
            step(runner, &mut world, record).map(|events| (world.hash(), events))
        };
        let fresh = run(&mut self.subject.start(self.scenario).0)?;
        // One agreement could be luck, as two small hash maps often have the same order.
        for _ in 0..16 {
            if run(&mut self.runner)? != fresh {
                return Ok(Cause::Outside);
            }
        }
        Ok(Cause::Scratch)
    }
}
