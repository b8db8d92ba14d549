//! The commands that play in virtual time: the demonstration, `run`, `synctest` and `soak`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use retick_netcode::limits::MAX_PEER_SEATS;

use super::Call;
use crate::output::{check_folder, make_folder};
use crate::scenario::Topology;
use crate::scenario::keys::every_key;
use crate::soak::{Soak, SoakFailure, Soaked, all_cores};
use crate::{Error, Scenario, console};

const DEMONSTRATION: &str = r#"
spectators = 1
ticks = 1200
seed = 7
link = { rtt_ms = 120, jitter_ms = 15, loss_percent = 8, duplicate_percent = 2, corrupt_percent = 1 }
fault = [
    { tick = 300, node = "player:0", kind = "blackout", ticks = 45 },
    { tick = 600, node = "player:1", kind = "crash" },
    { tick = 690, node = "player:1", kind = "join" },
]
"#;

impl Call<'_> {
    pub(super) fn demonstrate(&self) -> Result<bool, Error> {
        let (game, mut scenario) = (&self.harness.games[0], Scenario::parse(DEMONSTRATION)?);
        scenario.players = 4.clamp(*game.players().start(), *game.players().end());
        scenario.faults.truncate(if scenario.players > 1 { 3 } else { 1 });
        let (outcome, seconds) = console::timed(|| game.run(&scenario));
        let outcome = outcome?;
        self.print(&outcome)?;
        if !self.flags.get_flag("json") {
            let match_s = scenario.ticks / u32::from(scenario.tick_rate);
            console::print_line(&format!(
                "{match_s} s of match took {seconds:.2} s. See --help for what else there is."
            ))?;
        }
        Ok(outcome.ok)
    }

    pub(super) fn run(&self) -> Result<bool, Error> {
        let (scenario, game) = self.scenario()?;
        let (mut claims, folder) = (self.claims(), self.get::<PathBuf>("dump"));
        let recording = self.recording(&mut claims)?;
        let report = self.get("report").map(|file| claims.file(file)).transpose()?;
        let mut dumps = Vec::new();
        for (folder, name) in folder.iter().flat_map(|it| [(it, "ours.dump"), (it, "theirs.dump")])
        {
            dumps.push(claims.file_in(folder, name)?);
        }
        let outcome = game.run_recorded(&scenario, recording.as_ref())?;
        report.map_or(Ok(()), |report| report.write(outcome.report()))?;
        if let Some((folder, worlds)) = folder.zip(outcome.dumps.as_ref()) {
            make_folder(&folder)?;
            dumps.iter().zip(worlds).try_for_each(|(dump, world)| dump.write(world))?;
        }
        self.print(&outcome)?;
        Ok(outcome.ok)
    }

    pub(super) fn synctest(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        // It has no network, so the peers' limit is none of its own.
        if scenario.players > u16::from(MAX_PEER_SEATS) {
            scenario.topology = Topology::Server;
        }
        let outcome = game.synctest(&scenario)?;
        self.print(&outcome)?;
        Ok(outcome.ok)
    }

    pub(super) fn soak(&self) -> Result<bool, Error> {
        let ((flagged, named), keys) = (self.scenario()?, self.keys()?);
        let games = self.harness.games.iter().map(|game| &**game as &dyn Soaked);
        let seats_all = |game: &&dyn Soaked| {
            !self.flags.contains_id("players") || game.players().contains(&flagged.players)
        };
        let games: Vec<_> = games.filter(seats_all).collect();
        let [share, of] = self.given::<[usize; 2]>("shard");
        let (range, folder) = (self.given::<Range<u64>>("seeds"), self.get::<PathBuf>("out"));
        let is_played =
            |seed| range.contains(&seed) && (seed - range.start) % of as u64 == share as u64 - 1;
        folder
            .as_deref()
            .map_or(Ok(()), |folder| self.check_room_for_failures(folder, is_played))?;
        let seeds = range.skip(share - 1).step_by(of);
        let bar = console::progress_bar(seeds.size_hint().0 as u64);
        // A panic is a failure like any other, and shrinking it would print it a hundred times.
        std::panic::set_hook(Box::new(|_| {}));
        let soak = Soak {
            games: if self.flags.contains_id("game") || games.is_empty() {
                vec![named]
            } else {
                games
            },
            adjust: &|scenario| keys.apply(scenario),
            most_shrunk: self.given("shrink"),
            threads: self.get::<u16>("jobs").map_or_else(all_cores, usize::from),
            on_played: &bar,
        };
        let outcome = soak.run(seeds);
        drop((std::panic::take_hook(), bar));
        let mut outcome = outcome?;
        folder.as_deref().map_or(Ok(()), make_folder)?;
        for failure in &mut outcome.failures {
            failure.command = Some(self.reproduction(failure, folder.as_deref())?);
        }
        self.print(&outcome)?;
        Ok(outcome.ok)
    }

    /// Any seed may fail, so none that is played may have a file in `folder` already.
    fn check_room_for_failures(
        &self,
        folder: &Path,
        is_played: impl Fn(u64) -> bool,
    ) -> Result<(), Error> {
        check_folder(folder)?;
        let seed_of = |name: &str| name.strip_prefix("seed-")?.strip_suffix(".toml")?.parse().ok();
        let names =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut seeds =
            names.filter_map(|name| seed_of(name.to_str()?)).filter(|&seed| is_played(seed));
        seeds.try_for_each(|seed| self.claims().file_in(folder, &file_of(seed)).map(drop))
    }

    /// Saves the scenario if there is a folder for it, and gives the command that shows the failure
    /// again.
    fn reproduction(&self, failure: &SoakFailure, folder: Option<&Path>) -> Result<String, Error> {
        let program = std::env::args_os()
            .next()
            .map_or("retick".into(), |name| name.to_string_lossy().into_owned());
        let Some(folder) = folder else {
            let flags = every_key().filter_map(|key| {
                let value = self.flags.get_raw(key.name)?.next_back()?.to_string_lossy();
                Some(format!(" --{} {}", key.name.replace('_', "-"), quoted(&value)))
            });
            return Ok(format!(
                "{} soak --seeds {}{} --out failures",
                quoted(&program),
                failure.seed,
                flags.collect::<String>()
            ));
        };
        let file = self.claims().file_in(folder, &file_of(failure.seed))?;
        let command = format!("{} run {}", quoted(&program), quoted(&file.path.to_string_lossy()));
        let comment: String = format!("{}\n{command}", failure.failure)
            .lines()
            .map(|line| format!("# {line}\n"))
            .collect();
        file.write(format!("{comment}{}", failure.scenario))?;
        Ok(command)
    }
}

fn file_of(seed: u64) -> String {
    format!("seed-{seed}.toml")
}

fn quoted(word: &str) -> String {
    if word.contains(' ') { format!("\"{word}\"") } else { word.to_owned() }
}
