//! The commands that hold results against stored ones: `verify`, `diff`, `golden` and `platforms`.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{AnyGame, Call, Play, Scene};
use crate::golden::{Golden, SceneResult};
use crate::output::make_folder;
use crate::platforms::{Platforms, Target};
use crate::recording::Recording;
use crate::replays::ReplayFile;
use crate::{Error, Verification, text};

const DEFAULT_PINS: &str = "golden/hashes.txt";

#[derive(Default, Serialize)]
struct Verifications {
    ok: bool,
    replays: Vec<Verification>,
}

impl fmt::Display for Verifications {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.replays.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl Call<'_> {
    fn open(&self, path: &Path) -> Result<(ReplayFile, &dyn AnyGame), Error> {
        let file = ReplayFile::open(path)?;
        let foreign = || {
            format!(
                "the replay is of {}, this build runs {}",
                file.game.escape_debug(),
                self.harness.names()
            )
        };
        let game =
            self.harness.find(&file.game).ok_or_else(|| Error::new(foreign()).in_file(path))?;
        Ok((file, game))
    }

    pub(super) fn verify(&self) -> Result<bool, Error> {
        let verify = |path: &PathBuf| self.open(path).and_then(|(file, game)| game.verify(file));
        let replays = self.all("REPLAY").iter().map(verify).collect::<Result<Vec<_>, _>>()?;
        let all = Verifications { ok: replays.iter().all(|replay| replay.ok), replays };
        self.print(&all)?;
        Ok(all.ok)
    }

    pub(super) fn diff(&self) -> Result<bool, Error> {
        let (first, game) = self.open(&self.given::<PathBuf>("A"))?;
        let comparison = game.diff([first, ReplayFile::open(&self.given::<PathBuf>("B"))?])?;
        self.print(&comparison)?;
        Ok(comparison.ok)
    }

    pub(super) fn golden(&self) -> Result<bool, Error> {
        let golden = match self.get::<PathBuf>("pin") {
            Some(folder) => self.pin(&folder)?,
            None => self.play_scenes(self.pins()?.as_deref()),
        };
        self.print(&golden)?;
        Ok(golden.ok)
    }

    fn pins(&self) -> Result<Option<String>, Error> {
        match (self.get::<PathBuf>("pins"), self.harness.pins) {
            (Some(file), _) => text::read(&file).map(Some),
            (None, Some(built_in)) => Ok(Some(built_in.to_owned())),
            (None, None) => Path::new(DEFAULT_PINS)
                .exists()
                .then(|| text::read(Path::new(DEFAULT_PINS)))
                .transpose(),
        }
    }

    fn play_scenes(&self, pins: Option<&str>) -> Golden {
        let (harness, lines) =
            (self.harness, pins.unwrap_or_default().trim_start_matches('\u{feff}'));
        let scenes =
            harness.scenes.iter().flat_map(|&Scene { name, ticks, ref play }| match play {
                Play::Plain(play) => {
                    vec![SceneResult::measure(name, ticks, &|| play(ticks), lines)]
                }
                Play::ByRules(play) => {
                    SceneResult::measure_by_rules(name, ticks, &|rules| play(ticks, rules), lines)
                }
            });
        let games = harness.games.iter().flat_map(|game| {
            let ticks = game.golden_scenario().ticks;
            SceneResult::measure_by_rules(
                &game.name(),
                ticks,
                &|rules| game.golden_hash(rules),
                lines,
            )
        });
        Golden::new(scenes.chain(games).collect(), harness.kernel.clone())
    }

    /// Everything is played before anything is written, and the scenes twice, so that what cannot
    /// even agree with itself is not pinned as if it did.
    fn pin(&self, folder: &Path) -> Result<Golden, Error> {
        let (mut claims, games) = (self.claims(), &self.harness.games);
        let hashes = claims.file_in(folder, "hashes.txt")?;
        let replays =
            games.iter().map(|game| claims.file_in(folder, &format!("{}.replay", game.name())));
        let replays = replays.collect::<Result<Vec<_>, _>>()?;
        let pins = self.play_scenes(None).as_pins();
        let mut golden = self.play_scenes(Some(&pins));
        for game in games {
            let outcome = game.run(&game.golden_scenario())?;
            outcome.failures.iter().for_each(|failure| eprintln!("{}: {failure}", game.name()));
            golden.ok &= outcome.ok;
        }
        if golden.ok {
            make_folder(folder)?;
            for (game, output) in games.iter().zip(replays) {
                let recording = Recording { output, keyframe_ticks: 600 };
                golden.ok &= game.run_recorded(&game.golden_scenario(), Some(&recording))?.ok;
            }
            hashes.write(pins)?;
        }
        Ok(golden)
    }

    pub(super) fn platforms(&self) -> Result<bool, Error> {
        let host = || format!("{} {}", std::env::consts::ARCH, std::env::consts::OS);
        let machine = self.get("machine").unwrap_or_else(host);
        let saved = self
            .all::<PathBuf>("merge")
            .iter()
            .map(|file| Target::load(file))
            .collect::<Result<Vec<_>, _>>()?;
        let mut targets: Vec<_> = saved.into_iter().flatten().collect();
        for target in self.all::<String>("target") {
            eprintln!("building and running {target}");
            targets.push(Target::build_and_run(
                &target,
                &self.given::<String>("profile"),
                &machine,
            )?);
        }
        if targets.is_empty() && !self.flags.contains_id("merge") {
            targets.push(Target::here(self.play_scenes(self.pins()?.as_deref()), &machine));
        }
        let platforms = Platforms::new(targets);
        self.print(&platforms)?;
        Ok(platforms.ok)
    }
}
