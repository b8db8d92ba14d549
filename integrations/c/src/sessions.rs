//! The functions that start, drive and end a session.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;
use std::time::Duration;

use retick::math::Fx;
use retick::{Area, Entity, Player, Policy, Tick};
use retick_host::{Error, Settings, Told};

use crate::boundary::{Out, Outcome, guard, invalid, items, text};
use crate::games::input_reader;
use crate::handles::{GAMES, OpenSession, SESSIONS, enter, with_session};
use crate::types::*;

pub(crate) fn player(seat: i32) -> Outcome<Player> {
    u8::try_from(seat).map(Player).map_err(|_| invalid(format_args!("there is no seat {seat}")))
}

/// Starts a session from settings of the form `key=value`. With no config, the game's usual one
/// serves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_start(
    game: RetickGame,
    settings: *const *const c_char,
    setting_count: usize,
    config: *const c_void,
    config_bytes: usize,
    session: *mut RetickSession,
) -> RetickResult {
    guard(|| {
        // SAFETY: the header's contract.
        let (words, config, out) = unsafe {
            let words = items("settings", settings, setting_count)?
                .iter()
                .map(|&word| text("a setting", word));
            let config = items("config", config.cast(), config_bytes)?;
            (words.collect::<Outcome<Vec<_>>>()?, config, Out::one("session", session)?)
        };
        let game = GAMES.get(game.id)?;
        let play = game.game.start(Settings::parse(words)?, &game.config(config)?)?;
        let (told, drawn, scratch) = (Told::default(), Vec::new(), Vec::new());
        let open = OpenSession { game, play, told, is_told_waiting: false, drawn, scratch };
        out.put(RetickSession { id: SESSIONS.add(Mutex::new(open)) })
    })
}

/// Closes a session and completes its recording. Unless it is busy, the handle is then stale,
/// whatever the result. To the others this is a crash, unless `retick_session_leave` has run its
/// course.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_close(session: RetickSession) -> RetickResult {
    guard(|| {
        let open = SESSIONS.get(session.id)?;
        if open.is_poisoned() {
            return SESSIONS.remove(session.id).map(drop);
        }
        let mut entered = enter(&open)?;
        SESSIONS.remove(session.id)?;
        Ok(entered.play.control_mut().finish_recording()?)
    })
}

/// Receives, rolls back if need be, runs the ticks that are due, and sends. Call it once a frame,
/// with the time since any fixed moment. With no callback, or where it writes no valid input, the
/// default one is played.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_update(
    session: RetickSession,
    now_us: u64,
    read_input: RetickReadInput,
    user: *mut c_void,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        let mut read_input = unsafe { input_reader(read_input, user, open.game.sizes) };
        Ok(open.play.update(Duration::from_micros(now_us), &mut read_input)?)
    })
}

/// Like `retick_session_update`, but runs no new tick: for a loading screen.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_poll(session: RetickSession, now_us: u64) -> RetickResult {
    with_session(session, |open| Ok(open.play.poll(Duration::from_micros(now_us))?))
}

/// Issues a local seat's one-shot action, and gives its number. It gets one event: accepted,
/// rejected or expired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_command(
    session: RetickSession,
    seat: i32,
    command: *const c_void,
    command_bytes: usize,
    number: *mut u32,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        let (command, out) = unsafe {
            (items("command", command.cast(), command_bytes)?, Out::one("number", number)?)
        };
        if open.game.block_bytes.is_some() {
            return Err(invalid("a block game has no commands: put the action in its input"));
        }
        out.put(open.play.command(player(seat)?, command)?.number)
    })
}

/// Starts a new match on the same links, once the last is finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_restart(
    session: RetickSession,
    config: *const c_void,
    config_bytes: usize,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        let config = unsafe { items("config", config.cast(), config_bytes) }?;
        Ok(open.play.restart(&open.game.config(config)?)?)
    })
}

/// Sends bytes to one seat, or with `RETICK_NO_SEAT` to every other node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_send(
    session: RetickSession,
    seat: i32,
    message: *const c_void,
    message_bytes: usize,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        let message = unsafe { items("message", message.cast(), message_bytes) }?;
        let to = (seat != RETICK_NO_SEAT).then(|| player(seat)).transpose()?;
        Ok(open.play.control_mut().send_message(to, message)?)
    })
}

/// Readies this node's players up in a lobby, or takes that back.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_set_ready(session: RetickSession, is_ready: bool) -> RetickResult {
    with_session(session, |open| {
        open.play.control_mut().set_ready(is_ready);
        Ok(())
    })
}

/// Pauses the match, within the setting `pause_limit_ms`, or ends this node's pause.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_set_paused(
    session: RetickSession,
    is_paused: bool,
) -> RetickResult {
    with_session(session, |open| {
        if is_paused {
            return Ok(open.play.control_mut().pause()?);
        }
        open.play.control_mut().resume();
        Ok(())
    })
}

/// Removes a remote player. A server or any peer can.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_kick(session: RetickSession, seat: i32) -> RetickResult {
    with_session(session, |open| {
        if open.play.control_mut().kick(player(seat)?) {
            return Ok(());
        }
        Err(Error::refused(format_args!("this node can remove nobody from seat {seat}")).into())
    })
}

/// Begins to end the session. Keep updating until it has ended, which takes two seconds at most.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_leave(session: RetickSession) -> RetickResult {
    with_session(session, |open| {
        open.play.control_mut().leave();
        Ok(())
    })
}

/// Takes a replay to a tick, or to the nearest that it has.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_seek(session: RetickSession, tick: u32) -> RetickResult {
    with_session(session, |open| Ok(open.play.control_mut().seek(Tick(tick))?))
}

/// Sets how fast time passes offline or in a replay, from 0 to 16.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_set_speed(session: RetickSession, speed: f32) -> RetickResult {
    with_session(session, |open| Ok(open.play.control_mut().set_speed(speed.into())?))
}

/// Overrides how this node predicts an entity, with a `RetickPolicy`.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_set_policy(
    session: RetickSession,
    entity: u64,
    policy: u32,
) -> RetickResult {
    with_session(session, |open| {
        let policies = [
            None,
            Some(Policy::Full),
            Some(Policy::Relay),
            Some(Policy::SoftCorrection),
            Some(Policy::PredictedIfOwned),
        ];
        let policy = policies
            .get(policy as usize)
            .ok_or_else(|| invalid(format_args!("there is no policy {policy}")))?;
        open.play.control_mut().set_policy(Entity::from_bits(entity), *policy);
        Ok(())
    })
}

/// Predicts only what is within a radius of an anchor, for a local seat. A radius of 0 takes the
/// area away.
#[unsafe(no_mangle)]
pub extern "C" fn retick_session_set_area(
    session: RetickSession,
    seat: i32,
    anchor: u64,
    radius: f32,
) -> RetickResult {
    with_session(session, |open| {
        let area =
            (radius > 0.0).then(|| Area::around(Entity::from_bits(anchor), Fx::from_f32(radius)));
        open.play.control_mut().set_area(player(seat)?, area);
        Ok(())
    })
}
