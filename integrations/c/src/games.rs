//! The functions that need no session.

use std::ffi::{c_char, c_void};

use retick::{Player, Prefab, Tick};
use retick_host::{AnyGame, prefab_id};
use retick_netcode::token::Secret;

use crate::block::{self, Aligned};
use crate::boundary::{Out, guard, invalid, items, last_message, text};
use crate::handles::{GAMES, OpenGame};
use crate::types::*;

unsafe extern "Rust" {
    /// `export!` defines it, in the library that links this crate.
    safe fn retick_exported_game(data: &[u8]) -> crate::Opened;
}

/// The library's `RETICK_ABI_VERSION`.
#[unsafe(no_mangle)]
pub extern "C" fn retick_abi_version() -> u32 {
    RETICK_ABI_VERSION
}

/// Why this thread's last call failed, in UTF-8. It is never null, and lasts until the thread's
/// next failure.
#[unsafe(no_mangle)]
pub extern "C" fn retick_error_message() -> *const c_char {
    last_message()
}

/// Writes a new secret as text with its terminator, for the setting `secret`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_secret_generate(
    secret: *mut c_char,
    capacity: usize,
) -> RetickResult {
    guard(|| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::many("secret", secret.cast::<u8>(), capacity) }?;
        out.put_at(0, (Secret::generate().reveal() + "\0").as_bytes())
    })
}

/// Gives the id of the prefab with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_prefab_id(name: *const c_char, id: *mut u64) -> RetickResult {
    // SAFETY: the header's contract.
    guard(|| unsafe { Out::one("id", id)?.put(prefab_id(Prefab::new(text("name", name)?))) })
}

/// Opens the game that this library's Rust code exports. The data is the game's own, such as a
/// level.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_game_open(
    data: *const c_void,
    data_bytes: usize,
    game: *mut RetickGame,
) -> RetickResult {
    guard(|| {
        // SAFETY: the header's contract.
        let (data, out) =
            unsafe { (items("data", data.cast(), data_bytes)?, Out::one("game", game)?) };
        let game = retick_exported_game(data).map_err(invalid)?;
        out.put(RetickGame {
            id: GAMES.add(OpenGame { sizes: sizes_of(&*game), game, block_bytes: None }),
        })
    })
}

/// Opens a game that is written in C.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_game_define(
    def: *const RetickBlockDef,
    game: *mut RetickGame,
) -> RetickResult {
    guard(|| {
        // SAFETY: the header's contract.
        let (def, out) = unsafe { (&items("def", def, 1)?[0], Out::one("game", game)?) };
        // SAFETY: the header's contract.
        let game = Box::new(unsafe { block::define(def) }?);
        let sizes = RetickSizes {
            config_bytes: def.config_bytes,
            input_bytes: def.input_bytes,
            ..sizes_of(&*game)
        };
        out.put(RetickGame {
            id: GAMES.add(OpenGame { game, sizes, block_bytes: Some(def.state_bytes as usize) }),
        })
    })
}

/// Closes a game. Its sessions go on.
#[unsafe(no_mangle)]
pub extern "C" fn retick_game_close(game: RetickGame) -> RetickResult {
    guard(|| GAMES.remove(game.id).map(drop))
}

/// Gives the lengths of the game's types, to check the caller's own against.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_game_sizes(
    game: RetickGame,
    sizes: *mut RetickSizes,
) -> RetickResult {
    // SAFETY: the header's contract.
    guard(|| unsafe { Out::one("sizes", sizes) }?.put(GAMES.get(game.id)?.sizes))
}

/// Finds an exported component or resource by its type's name, for `retick_session_read`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_game_find(
    game: RetickGame,
    name: *const c_char,
    value: *mut RetickValue,
) -> RetickResult {
    guard(|| {
        // SAFETY: the header's contract.
        let (name, out) = unsafe { (text("name", name)?, Out::one("value", value)?) };
        let (index, found) = GAMES.get(game.id)?.game.find(name)?;
        out.put(RetickValue { index: index as u32, bytes: found.layout.size() as u32 })
    })
}

/// Plays a replay against its stored hashes, and gives its last tick and hash. A mismatch names
/// what differs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_game_verify(
    game: RetickGame,
    replay: *const c_void,
    replay_bytes: usize,
    tick: *mut u32,
    hash: *mut u64,
) -> RetickResult {
    guard(|| {
        // SAFETY: the header's contract.
        let (replay, tick, hash) = unsafe {
            (
                items("replay", replay.cast(), replay_bytes)?,
                Out::one("tick", tick)?,
                Out::one("hash", hash)?,
            )
        };
        let last = GAMES.get(game.id)?.game.verify(replay)?;
        tick.put(last.0.0).and(hash.put(last.1))
    })
}

/// Plays so many ticks with every seat taken, rolling back after each, and gives the last hash. A
/// tick that comes out differently is a mismatch, which names what differs. With no config, the
/// game's usual one serves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn retick_game_sync_test(
    game: RetickGame,
    config: *const c_void,
    config_bytes: usize,
    seats: u8,
    ticks: u32,
    read_input: RetickReadInput,
    user: *mut c_void,
    hash: *mut u64,
) -> RetickResult {
    guard(|| {
        // SAFETY: the header's contract.
        let (config, out) =
            unsafe { (items("config", config.cast(), config_bytes)?, Out::one("hash", hash)?) };
        let open = GAMES.get(game.id)?;
        // SAFETY: the header's contract.
        let mut read_input = unsafe { input_reader(read_input, user, open.sizes) };
        out.put(open.game.sync_test(&open.config(config)?, seats, ticks, &mut read_input)?)
    })
}

fn sizes_of(game: &dyn AnyGame) -> RetickSizes {
    let layouts = game.layouts();
    let [config_bytes, input_bytes, command_bytes, event_bytes] =
        [layouts.config, layouts.input, layouts.command, layouts.event]
            .map(|layout| layout.size() as u32);
    RetickSizes { config_bytes, input_bytes, command_bytes, event_bytes }
}

/// With no callback, every input is the default.
///
/// # Safety
/// The callback keeps to the header's contract.
pub(crate) unsafe fn input_reader(
    read_input: RetickReadInput,
    user: *mut c_void,
    sizes: RetickSizes,
) -> impl FnMut(Player, Tick, &mut [u8]) {
    move |player, tick, input| {
        let (Some(read_input), mut room, len) =
            (read_input, Aligned([0; _]), sizes.input_bytes as usize)
        else {
            return;
        };
        room.0[..len].copy_from_slice(&input[..len]);
        // SAFETY: the room is as long as it is said to be, and outlives the call.
        unsafe { read_input(user, player.0.into(), tick.0, (&raw mut room).cast(), len) };
        input[..len].copy_from_slice(&room.0[..len]);
    }
}
