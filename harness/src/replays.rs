//! Checking and comparing replay files.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use retick::Game;
use retick_netcode::replay::{self, Replay, ReplayError, Walk};
use serde::Serialize;

use crate::check::{Field, Hash, MAX_FIELDS};
use crate::{Error, Subject};

/// A file that begins as a replay does.
pub(crate) struct ReplayFile {
    pub path: PathBuf,
    pub game: String,
    bytes: Vec<u8>,
}

impl ReplayFile {
    /// Looks at the first bytes before it reads the rest, which in a foreign file may have no end.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let (mut file, mut bytes) = (File::open(path).map_err(Error::about(path))?, Vec::new());
        (&mut file)
            .take(replay::MAGIC.len() as u64)
            .read_to_end(&mut bytes)
            .map_err(Error::about(path))?;
        if bytes == replay::MAGIC {
            file.read_to_end(&mut bytes).map_err(Error::about(path))?;
        }
        let game = replay::Header::read(&bytes).map_err(Error::about(path))?.game;
        Ok(Self { path: path.to_owned(), game, bytes })
    }
}

/// What [`Subject::verify`] found in one replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[must_use = "a replay that plays differently is not an error: check `ok`, or call `assert_ok`"]
pub struct Verification {
    /// Whether it played as recorded.
    pub ok: bool,
    /// The file.
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// Its last tick.
    pub ticks: u32,
    /// Whether the recording was finished, and not cut short.
    pub complete: bool,
    /// The hash of the last tick, if it played as recorded.
    pub hash: Option<Hash>,
    /// What went wrong, if it did not.
    pub message: Option<String>,
    /// The fields that differ at the next keyframe: the played value, then the recorded one.
    pub desyncs: Vec<Field>,
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Verification {
    /// For a test.
    ///
    /// # Panics
    /// With the tick and the fields, if the replay plays differently.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(self.ok, "{self}");
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, cut) =
            (self.file.display(), if self.complete { "" } else { ", where the file is cut short" });
        match self.hash {
            Some(hash) => write!(f, "{file}: ok up to tick {} ({hash}){cut}", self.ticks),
            None => write!(f, "{file}: FAILED: {}", self.message.as_deref().unwrap_or_default()),
        }?;
        self.desyncs.iter().try_for_each(|field| write!(f, "\n    {field}"))
    }
}

/// Where two replays first differ.
#[derive(Default, Serialize)]
pub(crate) struct Comparison {
    pub ok: bool,
    /// The first tick that differs, or else the last that both have.
    tick: u32,
    /// That tick's two records, if they differ.
    records: Option<[String; 2]>,
    desyncs: Vec<Field>,
    last_ticks: [u32; 2],
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([first, second], tick) = (self.last_ticks, self.tick);
        match self.ok {
            true if first == second => write!(f, "ok: they agree up to tick {tick}"),
            true => {
                write!(
                    f,
                    "ok: they agree up to tick {tick}; one ends on tick {first}, the other on {second}"
                )
            }
            false => write!(f, "they first differ on tick {tick}"),
        }?;
        self.records.iter().flatten().try_for_each(|record| write!(f, "\n    {record}"))?;
        self.desyncs.iter().try_for_each(|field| write!(f, "\n    {field}"))
    }
}

impl<G: Game> Subject<G> {
    /// Runs a replay file again and checks every hash that it stores.
    ///
    /// # Errors
    /// If the file is unreadable, damaged, newer or of another game.
    pub fn verify(&self, file: impl AsRef<Path>) -> Result<Verification, Error> {
        self.verify_file(ReplayFile::open(file.as_ref())?)
    }

    pub(crate) fn verify_file(
        &self,
        ReplayFile { path, bytes, .. }: ReplayFile,
    ) -> Result<Verification, Error> {
        let game = (self.game)();
        let replay = Replay::read(&game, bytes).map_err(Error::about(&path))?;
        let played = replay.verify(game);
        let desyncs = match &played {
            Err(ReplayError::Mismatch(mismatch)) => {
                mismatch.keyframe.clone().map(|(tick, fields)| Field::all(tick, fields))
            }
            Ok(_) | Err(ReplayError::OtherStartingWorld | ReplayError::Misuse(_)) => None,
            Err(unreadable) => return Err(Error::about(&path)(unreadable)),
        };
        Ok(Verification {
            ok: played.is_ok(),
            file: path,
            ticks: replay.last_tick().0,
            complete: replay.is_complete(),
            hash: played.as_ref().ok().map(|world| Hash(world.hash())),
            message: played.err().map(|error| error.to_string()),
            desyncs: desyncs.unwrap_or_default(),
        })
    }

    pub(crate) fn diff(&self, files: [ReplayFile; 2]) -> Result<Comparison, Error> {
        let paths = files.each_ref().map(|file| file.path.clone());
        let [first, second] = files
            .map(|file| Replay::read(&(self.game)(), file.bytes).map_err(Error::about(&file.path)));
        let replays = [first?, second?];
        let [first, second] = [0, 1]
            .map(|side| replays[side].walk((self.game)()).map_err(Error::about(&paths[side])));
        let mut pair = Pair { walks: [first?, second?], paths };
        Ok(Comparison {
            last_ticks: replays.each_ref().map(|replay| replay.last_tick().0),
            ..pair.compare()?
        })
    }
}

struct Pair<'a, G: Game> {
    walks: [Walk<'a, G>; 2],
    paths: [PathBuf; 2],
}

impl<G: Game> Pair<'_, G> {
    /// Moves on, by at least a tick if `must_step`, to the next tick that both have.
    fn meet(&mut self, mut must_step: bool) -> Result<bool, Error> {
        loop {
            let [first, second] =
                self.walks.each_ref().map(|walk| (walk.take(), walk.world().tick()));
            if first == second && !std::mem::take(&mut must_step) {
                return Ok(true);
            }
            let behind = usize::from(second < first);
            if !self.walks[behind].step().map_err(Error::about(&self.paths[behind]))? {
                return Ok(false);
            }
        }
    }

    /// What was recorded counts before what this machine makes of the records.
    fn fields(&self) -> Result<Vec<Field>, Error> {
        let stored =
            |side: usize| self.walks[side].stored_world().map_err(Error::about(&self.paths[side]));
        let stored = [stored(0)?, stored(1)?];
        let [first, second] =
            [0, 1].map(|side| stored[side].as_ref().unwrap_or(self.walks[side].world()));
        let differences =
            if first.hash() == second.hash() { Vec::new() } else { first.diff(second, MAX_FIELDS) };
        Ok(Field::all(first.tick(), differences))
    }

    fn compare(&mut self) -> Result<Comparison, Error> {
        if !self.meet(false)? {
            return Err(Error::new(format!(
                "{} and {} have no tick in common",
                self.paths[0].display(),
                self.paths[1].display()
            )));
        }
        loop {
            let [first, second] = &self.walks;
            let (tick, mut desyncs) = (first.world().tick().0, self.fields()?);
            let records =
                first.record().zip(second.record()).filter(|(ours, theirs)| ours != theirs);
            let records =
                records.map(|(ours, theirs)| [format!("{ours:?}"), format!("{theirs:?}")]);
            let hashes_differ = first
                .stored_hash()
                .zip(second.stored_hash())
                .is_some_and(|(ours, theirs)| ours != theirs);
            // A hash names no field; the next keyframe does.
            while hashes_differ && desyncs.is_empty() && self.meet(true)? {
                desyncs = self.fields()?;
            }
            let ok = !hashes_differ && records.is_none() && desyncs.is_empty();
            if !ok || !self.meet(true)? {
                return Ok(Comparison { ok, tick, records, desyncs, ..Comparison::default() });
            }
        }
    }
}
