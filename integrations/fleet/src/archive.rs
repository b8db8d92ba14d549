//! The folder of results and replays: `ID.replay` from a match's start, and `ID.json` from its end.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::order::{MatchId, Report};

pub(crate) struct Archive(PathBuf);

impl Archive {
    /// Makes the folder, and tries a write, so that a bad one stops the server before any match.
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let trial = folder.join(format!("{}.trial", MatchId(getrandom::u64()?)));
        File::create_new(&trial).and_then(|_| fs::remove_file(&trial))?;
        Ok(Self(folder.to_owned()))
    }

    pub fn replay(&self, id: MatchId) -> PathBuf {
        self.0.join(format!("{id}.replay"))
    }

    pub fn report(&self, id: MatchId) -> PathBuf {
        self.0.join(format!("{id}.json"))
    }

    pub fn create_replay(&self, id: MatchId) -> io::Result<File> {
        File::create_new(self.replay(id))
    }

    /// The file appears whole or not at all, so whatever collects them need not ask.
    pub fn keep(&self, report: &Report) -> io::Result<()> {
        let partial = self.0.join(format!("{}.partial", report.id));
        let mut file = File::create(&partial)?;
        writeln!(file, "{}", serde_json::to_string_pretty(report)?)?;
        file.sync_all()?;
        fs::rename(partial, self.report(report.id))
    }
}
