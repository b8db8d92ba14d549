//! What the window and the bot share: starting a match from the command line, and ending with it.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use pucks::{Pucks, Rules, Score};
use retick_bevy::{ErrorKind, Match, MatchError, SessionEvent, Settings};
use retick_netcode::Event;

/// Runs `app` on the match that the arguments describe: its ticks, and then the session's settings.
/// The variable `PUCKS_LEVEL` may name a baked level.
pub fn run(app: &mut App) -> AppExit {
    match start() {
        Ok(running) => app.insert_resource(running).add_systems(Update, follow_session).run(),
        Err(error) => {
            eprintln!("{error}");
            AppExit::error()
        }
    }
}

fn start() -> Result<Match<Pucks>, Box<dyn std::error::Error>> {
    let mut words = std::env::args().skip(1);
    let ticks = words
        .next()
        .and_then(|word| word.parse().ok())
        .ok_or("the arguments are TICKS KEY=VALUE...")?;
    let level = std::env::var_os("PUCKS_LEVEL").map(std::fs::read).transpose();
    let level = level.map_err(|error| format!("PUCKS_LEVEL: {error}"))?.unwrap_or_default();
    Ok(Match::start(Pucks::new(&level)?, Rules { ticks }, Settings::parse(words)?)?)
}

fn follow_session(
    mut running: ResMut<Match<Pucks>>,
    mut events: MessageReader<SessionEvent<Pucks>>,
    mut errors: MessageReader<MatchError>,
    mut exit: MessageWriter<AppExit>,
) {
    for SessionEvent(event) in events.read() {
        match event {
            Event::Finished { tick } => {
                let (Score([first, second, ..]), hash) =
                    (running.verified().resource(), running.hash_at(*tick));
                println!(
                    "finished on tick {tick} at {first}:{second} with hash {:016x}",
                    hash.unwrap_or(0)
                );
                println!("rollbacks: {}", running.stats().rollbacks);
                running.leave();
            }
            Event::Desync(desync) => println!("{desync}"),
            Event::Ended(reason) => {
                println!("{reason}");
                exit.write(AppExit::from_code(running.verified().finished_at().is_none().into()));
            }
            _ => {}
        }
    }
    for MatchError(error) in errors.read() {
        eprintln!("{error}");
        if error.kind() == ErrorKind::Fatal {
            exit.write(AppExit::error());
        }
    }
}
