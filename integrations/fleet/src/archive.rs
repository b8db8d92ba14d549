//! The folder of results and replays: `ID.replay` from a match's start, and `ID.json` from its end.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::order::{MatchId, Report};

pub(crate) struct Archive {
    folder: PathBuf,
    /// While it is set, the folder is tried before the server calls itself ready.
    is_in_doubt: AtomicBool,
}

impl Archive {
    /// Makes the folder, and tries a write, so that a bad one stops the server before any match.
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let this = Self { folder: folder.to_owned(), is_in_doubt: false.into() };
        this.try_a_write().map(|()| this)
    }

    /// A full disk still takes an empty file.
    fn try_a_write(&self) -> io::Result<()> {
        let trial = self.folder.join(format!("{}.trial", MatchId(getrandom::u64()?)));
        let written = File::create_new(&trial)?.write_all(b"trial");
        written.and(fs::remove_file(&trial))
    }

    pub fn doubt(&self) {
        self.is_in_doubt.store(true, Relaxed);
    }

    pub fn is_writable(&self) -> bool {
        if self.is_in_doubt.load(Relaxed) && self.try_a_write().is_ok() {
            self.is_in_doubt.store(false, Relaxed);
        }
        !self.is_in_doubt.load(Relaxed)
    }

    pub fn replay(&self, id: MatchId) -> PathBuf {
        self.folder.join(format!("{id}.replay"))
    }

    pub fn report(&self, id: MatchId) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }

    pub fn create_replay(&self, id: MatchId) -> io::Result<File> {
        self.try_a_write()?;
        File::create_new(self.replay(id))
    }

    /// The file appears whole or not at all, so whatever collects them need not ask.
    pub fn keep(&self, report: &Report) -> io::Result<()> {
        let partial = self.folder.join(format!("{}.partial", report.id));
        let text = serde_json::to_string_pretty(report)?;
        let mut file = File::create_new(&partial)?;
        writeln!(file, "{text}")
            .and_then(|()| file.sync_all())
            .and_then(|()| fs::rename(&partial, self.report(report.id)))
            .inspect_err(|_| _ = fs::remove_file(&partial))
    }
}
