//! A [`Subject`] without its type, so that one binary can hold several games.

use retick::Game;

use crate::live::{Cast, LiveOutcome};
use crate::replays::{Comparison, Recording, ReplayFile, recorded, witness};
use crate::soak::Soaked;
use crate::{Error, Outcome, Scenario, Subject, SyncOutcome, Verification};

pub(super) trait AnyGame: Soaked {
    fn run_recorded(&self, scenario: &Scenario, recording: Option<&Recording>) -> Result<Outcome, Error>;
    fn play_live(
        &self,
        scenario: &Scenario,
        cast: Cast,
        recording: Option<&Recording>,
    ) -> Result<LiveOutcome, Error>;
    fn synctest(&self, scenario: &Scenario) -> Result<SyncOutcome, Error>;
    fn verify(&self, file: ReplayFile) -> Result<Verification, Error>;
    fn diff(&self, files: [ReplayFile; 2]) -> Result<Comparison, Error>;
    fn golden_scenario(&self) -> Scenario;
    fn golden_hash(&self, engine_rules: u16) -> u64;
}

impl<G: Game> AnyGame for Subject<G> {
    fn run_recorded(&self, scenario: &Scenario, recording: Option<&Recording>) -> Result<Outcome, Error> {
        // Before the file is made, so that a bad call overwrites nothing.
        self.admit(scenario)?;
        let witness = witness(scenario);
        recorded(recording, scenario, |node| node == witness, |watch| self.run_watched(scenario, watch))
    }

    fn play_live(
        &self,
        scenario: &Scenario,
        cast: Cast,
        recording: Option<&Recording>,
    ) -> Result<LiveOutcome, Error> {
        self.admit(scenario)?;
        recorded(recording, scenario, |_| true, |watch| self.play_live(scenario, cast, watch))
    }

    fn synctest(&self, scenario: &Scenario) -> Result<SyncOutcome, Error> {
        self.synctest(scenario)
    }

    fn verify(&self, file: ReplayFile) -> Result<Verification, Error> {
        self.verify_file(file)
    }

    fn diff(&self, files: [ReplayFile; 2]) -> Result<Comparison, Error> {
        self.diff(files)
    }

    fn golden_scenario(&self) -> Scenario {
        self.golden_scenario()
    }

    fn golden_hash(&self, engine_rules: u16) -> u64 {
        self.golden_hash(engine_rules)
    }
}
