//! Recording one node of a match to a file.

use std::fs::File;

use retick::Game;
use retick_netcode::Session;
use retick_netcode::replay::Recorder;

use crate::output::Output;
use crate::scenario::FaultKind;
use crate::{Error, NodeId, Scenario};

/// Where and how densely to record.
pub(crate) struct Recording {
    pub output: Output,
    pub keyframe_ticks: u32,
}

/// The first node that is there from start to end, or else the first that starts.
pub(crate) fn witness(scenario: &Scenario) -> NodeId {
    let stays = |node: &NodeId| {
        let mut faults = scenario.faults.iter().filter(|fault| fault.node == *node);
        faults.all(|fault| !matches!(fault.kind, FaultKind::Crash | FaultKind::Join))
    };
    let founder = scenario.nodes().find(|&node| scenario.is_founder(node));
    scenario.nodes().find(stays).or(founder).unwrap_or(NodeId::Player(0))
}

/// A recording in progress, or none.
pub(crate) struct Tape<'a, G: Game> {
    recording: Option<&'a Recording>,
    scenario: &'a Scenario,
    recorder: Option<Recorder<G, File>>,
    /// Set once there is nothing more to write.
    result: Option<Result<(), Error>>,
}

impl<'a, G: Game> Tape<'a, G> {
    pub fn new(recording: Option<&'a Recording>, scenario: &'a Scenario) -> Self {
        Self { recording, scenario, recorder: None, result: None }
    }

    /// Call it after each update. The first call makes the file, so a match that cannot start makes
    /// none.
    pub fn follow(&mut self, session: &Session<G>) {
        if let Some(recording) = self.recording.filter(|_| self.result.is_none()) {
            self.result =
                self.write(recording, session).map(|is_done| is_done.then_some(())).transpose();
        }
    }

    /// Says whether the last tick is written.
    fn write(&mut self, recording: &Recording, session: &Session<G>) -> Result<bool, Error> {
        if self.recorder.is_none() {
            let recorder = Recorder::new(session, recording.output.create()?);
            let recorder = self.recorder.insert(recorder.keyframe_ticks(recording.keyframe_ticks));
            recorder.metadata("scenario", self.scenario.to_string().as_bytes());
        }
        let written =
            match self.recorder.take_if(|_| session.verified().tick().0 >= self.scenario.ticks) {
                Some(done) => done.finish(session).map(|_| true),
                None => self
                    .recorder
                    .iter_mut()
                    .try_for_each(|recorder| recorder.pull(session))
                    .map(|()| false),
            };
        written.map_err(Error::about(&recording.output.path))
    }

    /// The failure so far, if there is one.
    pub fn check(&self) -> Result<(), Error> {
        self.result.clone().unwrap_or(Ok(()))
    }

    /// Ends the file on the last tick that the node verified, however its session ended.
    pub fn close(self) -> Result<(), Error> {
        self.check()?;
        let Some((recorder, recording)) = self.recorder.zip(self.recording) else { return Ok(()) };
        recorder.close().map(drop).map_err(Error::about(&recording.output.path))
    }
}
