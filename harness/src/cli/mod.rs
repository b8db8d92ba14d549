//! The command line, for one game or several.

mod any_game;
mod files;
mod grammar;
#[cfg(not(target_family = "wasm"))]
mod live;
mod simulated;

use std::fmt::Display;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches};
use retick::Game;
use serde::Serialize;

use any_game::AnyGame;

use crate::error::one_of;
use crate::output::Claims;
use crate::recording::Recording;
use crate::scenario::keys::Keys;
use crate::{Error, Scenario, Subject, console};

struct Scene {
    name: &'static str,
    ticks: u32,
    play: Play,
}

enum Play {
    Plain(fn(u32) -> u64),
    /// It is also given the version of the engine's rules.
    ByRules(fn(u32, u16) -> u64),
}

/// The `retick` commands over any games.
///
/// ```no_run
/// # use retick_minimal::{Minimal as MyGame, bot};
/// use retick_harness::{Harness, Subject};
///
/// fn main() -> std::process::ExitCode {
///     Harness::new(Subject::new(MyGame).input(bot::input)).main()
/// }
/// ```
pub struct Harness {
    games: Vec<Box<dyn AnyGame>>,
    scenes: Vec<Scene>,
    pins: Option<&'static str>,
    kernel: Option<String>,
}

/// One call of the program.
struct Call<'a> {
    harness: &'a Harness,
    flags: &'a ArgMatches,
}

impl Harness {
    /// A harness whose default game is this one.
    pub fn new<G: Game>(game: Subject<G>) -> Self {
        Self { games: vec![Box::new(game)], scenes: Vec::new(), pins: None, kernel: None }
    }

    /// Adds a game, which `--game` picks by the name in its id.
    #[must_use]
    pub fn game<G: Game>(mut self, game: Subject<G>) -> Self {
        self.games.push(Box::new(game));
        self
    }

    /// Adds a golden scene, beside the one that each game has. `play` is given `ticks` and returns
    /// a hash.
    #[must_use]
    pub fn scene(mut self, name: &'static str, ticks: u32, play: fn(u32) -> u64) -> Self {
        self.scenes.push(Scene { name, ticks, play: Play::Plain(play) });
        self
    }

    /// Like [`scene`](Self::scene), for one that has a pin for each version of the engine's rules.
    #[doc(hidden)]
    #[must_use]
    pub fn scene_by_rules(
        mut self,
        name: &'static str,
        ticks: u32,
        play: fn(u32, u16) -> u64,
    ) -> Self {
        self.scenes.push(Scene { name, ticks, play: Play::ByRules(play) });
        self
    }

    /// Builds in the `hashes.txt` that `golden --pin` wrote. Without it `golden` looks for
    /// `golden/hashes.txt` in the current folder.
    #[must_use]
    pub fn pinned(self, hashes: &'static str) -> Self {
        Self { pins: Some(hashes), ..self }
    }

    /// Names the vector instructions in use, for the table of `platforms`.
    #[must_use]
    pub fn kernel(self, name: impl Display) -> Self {
        Self { kernel: Some(name.to_string()), ..self }
    }

    /// Runs the command in the program's arguments. In a browser, which gives none, it is
    /// `golden --json`.
    pub fn main(&self) -> ExitCode {
        let grammar = grammar::command();
        let flags = if console::IS_BROWSER {
            grammar.try_get_matches_from(["retick", "golden", "--json"])
        } else {
            grammar.try_get_matches()
        };
        let flags = flags.unwrap_or_else(|error| {
            // No flag has been read, but a script that asked for JSON must still get some.
            if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
                print_json_error(error.to_string().trim().trim_start_matches("error: "));
            }
            error.exit()
        });
        let (command, flags) = flags.subcommand().unwrap_or(("", &flags));
        let call = Call { harness: self, flags };
        let result = match command {
            "run" => call.run(),
            "synctest" => call.synctest(),
            "soak" => call.soak(),
            "verify" => call.verify(),
            "diff" => call.diff(),
            "golden" => call.golden(),
            "platforms" => call.platforms(),
            #[cfg(not(target_family = "wasm"))]
            "peer" => call.peer(),
            #[cfg(not(target_family = "wasm"))]
            "serve" => call.serve(),
            #[cfg(not(target_family = "wasm"))]
            "join" => call.join(),
            _ => call.demonstrate(),
        };
        result.map(|ok| ExitCode::from(u8::from(!ok))).unwrap_or_else(|error| call.refuse(error))
    }

    fn find(&self, name: &str) -> Option<&dyn AnyGame> {
        self.games.iter().map(|game| &**game).find(|game| game.name() == name.to_lowercase())
    }

    fn names(&self) -> String {
        one_of(self.games.iter().map(|game| game.name()))
    }
}

fn print_json_error(message: &str) {
    // If this cannot be printed, the status and standard error still say it.
    _ = console::print_line(&serde_json::json!({ "ok": false, "error": message }).to_string());
}

impl Call<'_> {
    /// A flag's value, if this command has the flag and it has one.
    fn get<T: Clone + Send + Sync + 'static>(&self, name: &str) -> Option<T> {
        self.flags.try_get_one(name).ok().flatten().cloned()
    }

    fn all<T: Clone + Send + Sync + 'static>(&self, name: &str) -> Vec<T> {
        self.flags.get_many(name).into_iter().flatten().cloned().collect()
    }

    /// The value of a flag that is required or has a default.
    fn given<T: Clone + Send + Sync + 'static>(&self, name: &str) -> T {
        self.get(name).expect("the grammar gives this flag a value")
    }

    fn print(&self, found: &(impl Serialize + Display)) -> Result<(), Error> {
        console::print_line(&match self.flags.get_flag("json") {
            true => serde_json::to_string_pretty(found).expect("results are plain data"),
            false => found.to_string(),
        })
    }

    fn refuse(&self, mut error: Error) -> ExitCode {
        // Only a scenario has lines.
        error.file = error.file.or(error.line.and(self.get("scenario")));
        eprintln!("error: {error}");
        if self.flags.get_flag("json") {
            print_json_error(&error.to_string());
        }
        ExitCode::from(2)
    }

    /// The scenario keys that were given as flags.
    fn keys(&self) -> Result<Keys, Error> {
        Keys::from_arg_matches(self.flags).map_err(Error::new)
    }

    /// The file's scenario under the flags, and its game.
    fn scenario(&self) -> Result<(Scenario, &dyn AnyGame), Error> {
        let mut scenario = self
            .get::<PathBuf>("scenario")
            .map_or_else(|| Ok(Scenario::default()), Scenario::load)?;
        self.keys()?.apply(&mut scenario);
        let name = scenario.game.get_or_insert_with(|| self.harness.games[0].name()).clone();
        let unknown = || {
            scenario.blame("game", format!("`game` must be {}, not `{name}`", self.harness.names()))
        };
        let game = self.harness.find(&name).ok_or_else(unknown)?;
        Ok((scenario, game))
    }

    fn claims(&self) -> Claims {
        let inputs =
            ["scenario", "secret-file", "token-file"].into_iter().filter_map(|flag| self.get(flag));
        Claims::new(self.flags.get_flag("force"), inputs)
    }

    fn recording(&self, claims: &mut Claims) -> Result<Option<Recording>, Error> {
        let output = self.get("record").map(|file| claims.file(file)).transpose()?;
        Ok(output.map(|output| Recording { output, keyframe_ticks: self.given("keyframe-ticks") }))
    }
}
