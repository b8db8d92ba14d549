//! A [`Subject`] without its type, so that one binary can hold several games.

use retick::Game;

#[cfg(not(target_family = "wasm"))]
use crate::live::{Cast, LiveOutcome};
use crate::recording::{Recording, Tape, witness};
use crate::replays::{Comparison, ReplayFile};
use crate::soak::Soaked;
use crate::{Error, Outcome, Scenario, Subject, SyncOutcome, Verification};

pub(super) trait AnyGame: Soaked {
    fn run_recorded(
        &self,
        scenario: &Scenario,
        recording: Option<&Recording>,
    ) -> Result<Outcome, Error>;
    #[cfg(not(target_family = "wasm"))]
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
    fn run_recorded(
        &self,
        scenario: &Scenario,
        recording: Option<&Recording>,
    ) -> Result<Outcome, Error> {
        let (witness, mut tape) = (witness(scenario), Tape::new(recording, scenario));
        let outcome = self.run_watched(scenario, &mut |node, session| {
            if node == witness {
                tape.follow(session);
            }
        })?;
        tape.close().map(|()| outcome)
    }

    #[cfg(not(target_family = "wasm"))]
    fn play_live(
        &self,
        scenario: &Scenario,
        cast: Cast,
        recording: Option<&Recording>,
    ) -> Result<LiveOutcome, Error> {
        self.play_live(scenario, cast, recording)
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
