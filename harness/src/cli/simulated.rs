//! The commands that play in virtual time: the demonstration, `run`, `synctest` and `soak`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Call, make_folder, write_file};
use crate::scenario::keys::{LINK_KEYS, TOP_KEYS};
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
        self.print(&outcome);
        if !self.flags.get_flag("json") {
            let match_s = scenario.ticks / u32::from(scenario.tick_rate);
            console::print_line(&format!(
                "{match_s} s of match took {seconds:.2} s. See --help for what else there is."
            ));
        }
        Ok(outcome.ok)
    }

    pub(super) fn run(&self) -> Result<bool, Error> {
        let (scenario, game) = self.scenario()?;
        let outcome = game.run_recorded(&scenario, self.recording().as_ref())?;
        if let Some(file) = self.get::<PathBuf>("report") {
            write_file(&file, outcome.report())?;
        }
        if let Some((folder, [ours, theirs])) = self.get::<PathBuf>("dump").zip(outcome.dumps.as_ref()) {
            make_folder(&folder)?;
            write_file(&folder.join("ours.dump"), ours)?;
            write_file(&folder.join("theirs.dump"), theirs)?;
        }
        self.print(&outcome);
        Ok(outcome.ok)
    }

    pub(super) fn synctest(&self) -> Result<bool, Error> {
        let (scenario, game) = self.scenario()?;
        let outcome = game.synctest(&scenario)?;
        self.print(&outcome);
        Ok(outcome.ok)
    }

    pub(super) fn soak(&self) -> Result<bool, Error> {
        let (flagged, named) = self.scenario()?;
        let games = self.harness.games.iter().map(|game| &**game as &dyn Soaked);
        let seats_all = |game: &&dyn Soaked| {
            !self.flags.contains_id("players") || game.players().contains(&flagged.players)
        };
        let games: Vec<_> = games.filter(seats_all).collect();
        let [share, of] = self.given::<[usize; 2]>("shard");
        let seeds = self.given::<Range<u64>>("seeds").skip(share - 1).step_by(of);
        let (bar, folder) = (console::progress_bar(seeds.size_hint().0 as u64), self.get::<PathBuf>("out"));
        folder.as_deref().map_or(Ok(()), make_folder)?;
        // A panic is a failure like any other, and shrinking it would print it a hundred times.
        std::panic::set_hook(Box::new(|_| {}));
        let soak = Soak {
            games: if self.flags.contains_id("game") || games.is_empty() { vec![named] } else { games },
            adjust: &|scenario| self.apply_flags(scenario),
            most_shrunk: self.given("shrink"),
            threads: self.get::<u16>("jobs").map_or_else(all_cores, usize::from),
            on_played: &bar,
        };
        let outcome = soak.run(seeds);
        drop((std::panic::take_hook(), bar));
        let mut outcome = outcome?;
        for failure in &mut outcome.failures {
            failure.command = Some(self.reproduction(failure, folder.as_deref())?);
        }
        self.print(&outcome);
        Ok(outcome.ok)
    }

    /// Saves the scenario if there is a folder for it, and gives the command that shows the failure again.
    fn reproduction(&self, failure: &SoakFailure, folder: Option<&Path>) -> Result<String, Error> {
        let program =
            std::env::args_os().next().map_or("retick".into(), |name| name.to_string_lossy().into_owned());
        let Some(folder) = folder else {
            let flags = TOP_KEYS.iter().chain(LINK_KEYS).filter_map(|key| {
                Some(format!(" --{} {}", key.name.replace('_', "-"), quoted(&self.get::<String>(key.name)?)))
            });
            return Ok(format!(
                "{} soak --seeds {}{} --out failures",
                quoted(&program),
                failure.seed,
                flags.collect::<String>()
            ));
        };
        let file = folder.join(format!("seed-{}.toml", failure.seed));
        let command = format!("{} run {}", quoted(&program), quoted(&file.to_string_lossy()));
        let comment: String =
            format!("{}\n{command}", failure.failure).lines().map(|line| format!("# {line}\n")).collect();
        write_file(&file, format!("{comment}{}", failure.scenario))?;
        Ok(command)
    }
}

fn quoted(word: &str) -> String {
    if word.contains(' ') { format!("\"{word}\"") } else { word.to_owned() }
}
