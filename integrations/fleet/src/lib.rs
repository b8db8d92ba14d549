//! Turns a game into a dedicated server that hosts many matches. `docs/fleet.md` is its manual.

mod agones;
mod archive;
mod control;
mod door;
mod error;
mod hosted;
mod matches;
mod metrics;
mod options;
mod order;
mod server;
mod workers;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use retick::{Game, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use error::StartError;
use hosted::Recipe;
pub use hosted::ServerBuilder;
pub use options::Options;
pub use server::Server;

/// A game, and how its matches are to be hosted.
pub struct Fleet<G: Game>(Recipe<G>);

impl<G: Game<Config: DeserializeOwned> + Clone> Fleet<G> {
    /// Each match gets a clone of `game`, and the config that its order has as JSON.
    pub fn new(game: G) -> Self {
        let result = Arc::new(|_: &World| serde_json::Value::Null);
        Self(Recipe { game, adjust: Box::new(|builder| builder), result })
    }

    /// Sets what a match's result says of its last world, such as the scores.
    #[must_use]
    pub fn result<R: Serialize>(self, of: impl Fn(&World) -> R + Send + Sync + 'static) -> Self {
        let result = Arc::new(move |world: &World| serde_json::json!(of(world)));
        Self(Recipe { result, ..self.0 })
    }

    /// Adds settings to each match's server, such as its replication. The seats, the tick rate and
    /// who may join are set already.
    #[must_use]
    pub fn session(
        self,
        adjust: impl Fn(ServerBuilder<G>) -> ServerBuilder<G> + Send + Sync + 'static,
    ) -> Self {
        Self(Recipe { adjust: Box::new(adjust), ..self.0 })
    }

    /// Starts a server beside the caller, which keeps the process's signals and logging.
    ///
    /// # Errors
    /// If the options do not fit together, or the key, the folder or the address cannot be used.
    pub fn start(self, options: Options) -> Result<Server, StartError> {
        Server::start(Box::new(self.0), options)
    }

    /// The whole program: it reads [`Options`] from the command line and the environment, logs JSON
    /// to standard error, and serves until a signal has drained it.
    pub fn main(self) -> ExitCode {
        let options = Options::parse();
        let logs = tracing_subscriber::fmt().json().flatten_event(true).with_span_list(false);
        // It would report a failed write with `eprintln!`, which panics on the same failure.
        let logs = logs.log_internal_errors(false);
        _ = logs.with_max_level(options.log).with_writer(std::io::stderr).try_init();
        std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "panicked")));
        match Server::serve_until_signalled(Box::new(self.0), options) {
            Ok(code) => code,
            Err(error) => {
                tracing::error!(%error, "cannot serve");
                ExitCode::from(2)
            }
        }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/fleet.md")]
struct Manual;
