//! Golden scenes: fixed work whose hash must be the same on every platform and in every release.

use std::fmt;

use retick::engine::{ENGINE_RULES, Mode, Runner, WorldHasher};
use retick::{Game, mix};
use serde::{Deserialize, Serialize};

use crate::check::Hash;
use crate::{Scenario, Subject, console};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SceneResult {
    pub name: String,
    pub hash: String,
    pub pinned: Option<String>,
    pub ticks_per_s: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Golden {
    pub ok: bool,
    /// The vector instructions in use, if the binary says.
    pub kernel: Option<String>,
    pub scenes: Vec<SceneResult>,
}

/// `pins` has a line for each scene: its name, then its hash.
fn pin_of(name: &str, pins: &str) -> Option<String> {
    let mut lines = pins.lines().filter_map(|line| line.trim().rsplit_once(' '));
    lines.find(|line| line.0.trim() == name).map(|line| line.1.to_lowercase())
}

impl SceneResult {
    pub fn measure(name: &str, ticks: u32, play: &dyn Fn() -> u64, pins: &str) -> Self {
        let (hash, seconds) = console::timed(play);
        Self {
            name: name.to_owned(),
            hash: Hash(hash).to_string(),
            pinned: pin_of(name, pins),
            ticks_per_s: (f64::from(ticks) / seconds.max(1e-6)) as u64,
        }
    }

    /// Plays a scene under each version of the engine's rules that has a pin, or else under the
    /// current one. The pin of rules 1 has the scene's bare name, and that of rules 2 is `name@2`.
    pub fn measure_by_rules(
        name: &str,
        ticks: u32,
        play: &dyn Fn(u16) -> u64,
        pins: &str,
    ) -> Vec<Self> {
        let label =
            |rules: u16| if rules == 1 { name.to_owned() } else { format!("{name}@{rules}") };
        let mut versions: Vec<_> =
            (1..=ENGINE_RULES).filter(|&rules| pin_of(&label(rules), pins).is_some()).collect();
        if versions.is_empty() {
            versions.push(ENGINE_RULES);
        }
        versions
            .into_iter()
            .map(|rules| Self::measure(&label(rules), ticks, &|| play(rules), pins))
            .collect()
    }
}

impl Golden {
    /// Every scene must be pinned: a check of nothing is no success.
    pub fn new(scenes: Vec<SceneResult>, kernel: Option<String>) -> Self {
        let ok = scenes.iter().all(|scene| scene.pinned.as_ref() == Some(&scene.hash));
        Self { ok, kernel, scenes }
    }

    pub fn has_pins(&self) -> bool {
        self.scenes.iter().any(|scene| scene.pinned.is_some())
    }

    pub fn as_pins(&self) -> String {
        self.scenes.iter().map(|scene| format!("{} {}\n", scene.name, scene.hash)).collect()
    }
}

impl fmt::Display for Golden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.scenes.iter().map(|scene| {
            let pinned = match &scene.pinned {
                Some(pinned) if *pinned == scene.hash => "same",
                Some(pinned) => pinned,
                None => "not pinned",
            };
            vec![
                scene.name.clone(),
                scene.hash.clone(),
                pinned.to_owned(),
                scene.ticks_per_s.to_string(),
            ]
        });
        f.write_str(&crate::table::aligned(&["scene", "hash", "pinned", "ticks/s"], rows))?;
        f.write_str(match (self.ok, self.has_pins()) {
            (true, _) => "ok",
            (false, true) => {
                "FAILED: results are not as pinned; if that is meant, use --pin DIR --force"
            }
            (false, false) => {
                "FAILED: nothing is pinned; use --pin golden, or name the pins with --pins"
            }
        })
    }
}

impl<G: Game> Subject<G> {
    /// The match behind a game's golden scene and its pinned replay.
    pub(crate) fn golden_scenario(&self) -> Scenario {
        let mut scenario = Scenario::default();
        scenario.players = 4.clamp(*self.players.start(), *self.players.end());
        (scenario.game, scenario.seed, scenario.ticks, scenario.bodies) =
            (Some(self.name()), 1, 1200, 40);
        scenario
    }

    /// One hash over every tick of the bots' offline match.
    pub(crate) fn golden_hash(&self, engine_rules: u16) -> u64 {
        let scenario = &self.golden_scenario();
        let (game, config, mut hasher) =
            ((self.game)(), (self.config)(scenario), WorldHasher::default());
        let (mut runner, mut world) =
            Runner::start_under(engine_rules, game, config, scenario.players, scenario.tick_rate);
        (0..scenario.ticks).fold(0, |chain, _| {
            let record = self.bots_record(scenario, runner.game(), &world);
            // A misuse is the same everywhere, and `run` and `synctest` report it.
            _ = runner.step(&mut world, &record, Mode::Verified);
            mix(chain, hasher.hash(&world))
        })
    }
}
