//! A window for the reference games: against bots on a simulated network, over UDP, or from a
//! replay.
#![expect(clippy::disallowed_types, reason = "a window draws in floats and reads the clock")]

mod company;
mod meter;
mod node;
mod options;
mod paint;
mod playable;
mod scenes;
mod venue;
mod window;

use std::process::ExitCode;

use retick_arena::Arena;
use retick_brawler::Brawler;
use retick_dash::Dash;
use retick_duel::Duel;

use options::{GameName, Mode, Options};
use scenes::Staged;
use venue::{Offline, Online, Playback, Simulated};

fn main() -> ExitCode {
    let options = Options::read();
    let played = match &options.mode {
        Some(Mode::Replay { file }) => venue::game_of(file),
        _ => Ok(options.settings.game),
    }
    .and_then(|game| match game {
        GameName::Arena => play::<Arena>(options),
        GameName::Brawler => play::<Brawler>(options),
        GameName::Dash => play::<Dash>(options),
        GameName::Duel => play::<Duel>(options),
    });
    played.map_or_else(|message| window::fail(&message), |()| ExitCode::SUCCESS)
}

fn play<G: Staged>(Options { mode, settings, display, simulation }: Options) -> Result<(), String> {
    match mode {
        None => window::show(Simulated::<G>::start(&settings, &simulation)?, display),
        Some(Mode::Offline { tuning }) => {
            window::show(Offline::<G>::start(&settings, tuning)?, display)
        }
        Some(Mode::Peer(peer)) => window::show(Online::<G>::peer(&settings, &peer)?, display),
        Some(Mode::Host(host)) => window::show(Online::<G>::host(&settings, &host)?, display),
        Some(Mode::Join(join)) => {
            window::show(Online::<G>::join(settings, &join, venue::sleep)?, display)
        }
        Some(Mode::Replay { .. }) if display.record.is_some() => {
            Err("a replay cannot be recorded again: leave out --record".to_owned())
        }
        Some(Mode::Replay { file }) => window::show(Playback::<G>::open(&file)?, display),
    }
}
