//! The functions that read a session: its events, its view and its state.

use std::ffi::c_void;

use retick::{Entity, Player, Tick};
use retick_host::{Drawn, Moment, Told, prefab_id};
use retick_netcode::{Certainty, Status};

use crate::block;
use crate::boundary::{ABSENT, Out, Outcome, invalid};
use crate::handles::with_session;
use crate::sessions::player;
use crate::types::*;

/// Takes the oldest event and its data, or is ABSENT. If the data does not fit, the event says how
/// long it is, and stays for the next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_next_event(
    session: RetickSession,
    event: *mut RetickEvent,
    data: *mut c_void,
    capacity: usize,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        let (event, data) =
            unsafe { (Out::one("event", event)?, Out::many("data", data.cast::<u8>(), capacity)?) };
        while !open.is_told_waiting {
            open.play.next_event(&mut open.told).then_some(()).ok_or(ABSENT)?;
            open.is_told_waiting = open.told.prefab != Some(block::CHUNK);
        }
        event.put(event_of(&open.told))?;
        data.put_at(0, &open.told.data)?;
        open.is_told_waiting = false;
        Ok(())
    })
}

/// Gives the entities to draw. The count is written even if they do not fit. A block game has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_entities(
    session: RetickSession,
    entities: *mut RetickEntity,
    capacity: usize,
    count: *mut usize,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        let (out, count) =
            unsafe { (Out::many("entities", entities, capacity)?, Out::one("count", count)?) };
        if open.game.block_bytes.is_none() {
            open.play.control().draw(&mut open.drawn);
        }
        count.put(open.drawn.len())?;
        out.require(open.drawn.len())?;
        open.drawn
            .iter()
            .enumerate()
            .try_for_each(|(index, drawn)| out.put_at(index, &[entity_of(drawn)]))
    })
}

/// Reads an entity's component at a `RetickMoment`, or is ABSENT. For a resource, the entity does
/// not matter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_read(
    session: RetickSession,
    value: RetickValue,
    entity: u64,
    moment: u32,
    bytes: *mut c_void,
    capacity: usize,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::many("bytes", bytes.cast::<u8>(), capacity) }?;
        let (index, len) = (value.index as usize, value.bytes as usize);
        if open.game.game.value(index).is_none_or(|known| known.layout.size() != len) {
            return Err(invalid("the value is not one that retick_game_find gave for this game"));
        }
        out.require(len)?;
        open.scratch.resize(len, 0);
        let is_there =
            open.play.read(index, Entity::from_bits(entity), moment_of(moment)?, &mut open.scratch);
        if is_there { out.put_at(0, &open.scratch) } else { Err(ABSENT) }
    })
}

/// Copies out a block game's state at a `RetickMoment`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_block(
    session: RetickSession,
    moment: u32,
    state: *mut c_void,
    capacity: usize,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::many("state", state.cast::<u8>(), capacity) }?;
        let len = open
            .game
            .block_bytes
            .ok_or_else(|| invalid("this game is in Rust: use retick_session_read"))?;
        out.require(len)?;
        let control = open.play.control();
        let world = if moment_of(moment)? == Moment::Verified {
            control.verified()
        } else {
            control.predicted()
        };
        block::pieces(world, len).try_for_each(|(offset, piece)| out.put_at(offset, piece))
    })
}

/// Says where the session stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_info(
    session: RetickSession,
    info: *mut RetickInfo,
) -> RetickResult {
    with_session(session, |open| {
        let (control, stats) = (open.play.control(), open.play.control().stats());
        // SAFETY: the header's contract.
        unsafe { Out::one("info", info) }?.put(RetickInfo {
            status: match control.status() {
                Status::Lobby => RetickStatus::Lobby,
                Status::Playing => RetickStatus::Playing,
                Status::Watching => RetickStatus::Watching,
                Status::Ended(_) => RetickStatus::Ended,
                _ => RetickStatus::Connecting,
            },
            seats: control.verified().seats().into(),
            verified_tick: control.verified().tick().0,
            predicted_tick: control.predicted().tick().0,
            round_trip_us: control.round_trip().as_micros().try_into().unwrap_or(u32::MAX),
            input_delay_ticks: stats.input_delay_ticks,
            rollbacks: stats.rollbacks,
            bytes_sent: stats.bytes_sent,
            bytes_received: stats.bytes_received,
            is_paused: control.is_paused(),
        })
    })
}

/// Says who has a seat.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_seat(
    session: RetickSession,
    seat: i32,
    info: *mut RetickSeat,
) -> RetickResult {
    with_session(session, |open| {
        let (control, player) = (open.play.control(), player(seat)?);
        let guest = control.guest(player);
        // SAFETY: the header's contract.
        unsafe { Out::one("info", info) }?.put(RetickSeat {
            is_local: control.local_players().contains(player),
            is_present: control.predicted().players().contains(player),
            is_in_lobby: guest.is_some(),
            is_ready: guest.is_some_and(|guest| guest.is_ready),
        })
    })
}

/// Gives the hash of a verified tick of the last two seconds or so, or is ABSENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_session_hash(
    session: RetickSession,
    tick: u32,
    hash: *mut u64,
) -> RetickResult {
    with_session(session, |open| {
        // SAFETY: the header's contract.
        unsafe { Out::one("hash", hash) }?
            .put(open.play.control().hash_at(Tick(tick)).ok_or(ABSENT)?)
    })
}

fn moment_of(number: u32) -> Outcome<Moment> {
    let moment = [Moment::Drawn, Moment::Predicted, Moment::Verified].get(number as usize).copied();
    moment.ok_or_else(|| invalid(format_args!("there is no moment {number}")))
}

fn seat_of(player: Option<Player>) -> i32 {
    player.map_or(RETICK_NO_SEAT, |player| player.0.into())
}

fn entity_of(drawn: &Drawn) -> RetickEntity {
    let (position, rotation) =
        drawn.pose.map_or(([0.0; 3], [0.0, 0.0, 0.0, 1.0]), |pose| pose.to_floats());
    let (id, prefab, owner) = (drawn.entity.bits(), prefab_id(drawn.prefab), seat_of(drawn.owner));
    RetickEntity { id, prefab, position, rotation, owner, has_pose: drawn.pose.is_some() }
}

fn event_of(told: &Told) -> RetickEvent {
    RetickEvent {
        kind: told.kind,
        certainty: match told.certainty {
            Some(Certainty::Predicted) => RetickCertainty::Predicted,
            Some(Certainty::Confirmed) => RetickCertainty::Confirmed,
            Some(Certainty::Cancelled) => RetickCertainty::Cancelled,
            Some(Certainty::Unpredicted) | None => RetickCertainty::Unpredicted,
        },
        id: told.id,
        source: told.source.map_or(0, Entity::bits),
        subject: told.subject.map_or(0, Entity::bits),
        prefab: told.prefab.map_or(0, prefab_id),
        tick: told.tick.0,
        seat: seat_of(told.seat),
        command: told.key.map_or(0, |key| key.number),
        code: told.code,
        data_bytes: told.data.len() as u32,
    }
}
