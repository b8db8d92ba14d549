//! Runs a Retick session in Godot, and bakes levels from its scenes. `docs/godot.md` is its manual.
//!
//! A GDExtension that links this crate has the nodes `RetickSession` and `RetickLevel`. It names
//! its game once, with [`set_game`], when it is loaded.

mod actions;
#[cfg(feature = "bake")]
mod bake;
mod events;
mod scene;
mod session;
mod settings;
mod values;

use std::sync::{Arc, Mutex, PoisonError};

use retick::Game;
pub use retick_host::Export;
use retick_host::{AnyGame, Error};

type Open = Arc<dyn Fn(&[u8]) -> Result<Box<dyn AnyGame>, Error> + Send + Sync>;
type Make<G> = fn(&[u8]) -> Result<Export<G>, Box<dyn std::error::Error>>;

static GAME: Mutex<Option<Open>> = Mutex::new(None);

/// Names the game that every `RetickSession` plays. `make` gets the bytes of the node's
/// `level_file`, or none.
pub fn set_game<G: Game + Clone>(make: Make<G>) {
    let open: Open = Arc::new(move |level| Ok(Box::new(make(level).map_err(Error::invalid)?)));
    *GAME.lock().unwrap_or_else(PoisonError::into_inner) = Some(open);
}

fn open_game(level: &[u8]) -> Result<Box<dyn AnyGame>, Error> {
    let open = GAME.lock().unwrap_or_else(PoisonError::into_inner).clone();
    open.ok_or_else(|| {
        Error::invalid("the extension has no game: call retick_godot::set_game as it loads")
    })?(level)
}
