//! Opening the window, running its frames, and how the program ends.

mod app;
mod help;
mod knobs;
mod log;
mod marks;
mod stats;

use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use macroquad::prelude::*;
use retick_netcode::replay::Recorder;
use retick_netcode::{EndReason, Status};

use crate::options::Display;
use crate::paint::text;
use crate::scenes::Staged;
use crate::venue::{self, Venue};
use app::App;
use knobs::Knobs;

/// How long a node stays after its last tick, since others may still need its inputs and hashes.
const LINGER: Duration = Duration::from_millis(1500);
const GOODBYE_STEP: Duration = Duration::from_millis(20);

static IS_OPEN: AtomicBool = AtomicBool::new(false);

/// Ends the program for a bad call, a bad file or a missing display.
pub fn fail(message: &str) -> ! {
    eprintln!("error: {message}");
    process::exit(2)
}

/// Plays until the window is closed. The program ends there, as on some systems a window's loop
/// never returns.
pub fn show<V: Knobs<Game: Staged>>(venue: V, display: Display) -> Result<(), String> {
    if let Some(file) =
        display.record.as_ref().filter(|file| !display.force && file.symlink_metadata().is_ok())
    {
        return Err(format!(
            "{} exists: name another file, or add --force to replace it",
            file.display()
        ));
    }
    let window_title = format!("Retick: {}", retick::Game::id(venue.node().session.game()).name);
    let conf = Conf {
        window_title,
        window_width: 1280,
        window_height: 720,
        sample_count: 4,
        ..Conf::default()
    };
    // miniquad has no error for a window that cannot open: it panics.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if IS_OPEN.load(Ordering::Relaxed) {
            report(info);
        }
    }));
    let frames = async move {
        IS_OPEN.store(true, Ordering::Relaxed);
        let is_sound =
            run(App::new(venue, display.show), display.record.as_deref(), display.force).await;
        process::exit(i32::from(!is_sound.unwrap_or_else(|message| fail(&message))));
    };
    panic::catch_unwind(AssertUnwindSafe(|| macroquad::Window::from_config(conf, frames))).map_err(
        |cause| {
            if IS_OPEN.load(Ordering::Relaxed) {
                panic::resume_unwind(cause);
            }
            let detail = cause
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(cause.downcast_ref().copied());
            let detail = detail.unwrap_or("no reason was given");
            format!("cannot open a window ({detail}): it needs OpenGL, and on Linux an X11 DISPLAY")
        },
    )
}

/// Gives whether the match went as it should.
async fn run<V: Knobs<Game: Staged>>(
    mut app: App<V>,
    record: Option<&Path>,
    may_replace: bool,
) -> Result<bool, String> {
    let unwritable =
        |error| format!("cannot write {}: {error}", record.unwrap_or(Path::new("")).display());
    let create = if may_replace { File::create } else { File::create_new };
    let file = record.map(create).transpose().map_err(unwritable)?;
    let mut recorder = file.map(|file| Recorder::new(&app.venue.node().session, file));
    prevent_quit();
    text::sharpen();
    let (mut last_frame, mut lingered, mut failure) = (Instant::now(), Duration::ZERO, None);
    while failure.is_none() && lingered < LINGER && !is_quit_requested() && !app.wants_to_quit() {
        let before = std::mem::replace(&mut last_frame, Instant::now());
        failure = app.frame(last_frame - before).err().map(|error| error.to_string());
        let node = app.venue.node();
        recorder
            .iter_mut()
            .try_for_each(|recorder| recorder.pull(&node.session))
            .map_err(unwritable)?;
        if node.last_tick.is_some_and(|last| node.session.verified().tick() >= last) {
            lingered += last_frame - before;
        }
        next_frame().await;
    }
    let session = &app.venue.node().session;
    recorder.map(|recorder| recorder.finish(session)).transpose().map_err(unwritable)?;
    println!("tick {} hash {:016x}", session.verified().tick().0, session.verified().hash());
    let failure = failure.or(app.desync.take()).or(match session.status() {
        Status::Ended(why) if *why != EndReason::HostLeft && lingered.is_zero() => {
            Some(why.to_string())
        }
        _ => None,
    });
    leave(&mut app.venue);
    Ok(failure.inspect(|message| eprintln!("error: {message}")).is_none())
}

/// Updates until the session has ended, which takes a second at most.
fn leave(venue: &mut impl Venue) {
    venue.node_mut().session.leave();
    // If a goodbye cannot be sent, the others time this node out.
    while venue.update(GOODBYE_STEP, &mut |_| Default::default()).is_ok()
        && !matches!(venue.node().session.status(), Status::Ended(_))
    {
        venue::sleep(GOODBYE_STEP);
    }
}
