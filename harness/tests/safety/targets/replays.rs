//! Replays whose chunks are spoiled and then given good checks again, as a forger would.

use std::sync::LazyLock;
use std::time::Duration;

use retick::{Player, Tick};
use retick_netcode::Session;
use retick_netcode::replay::{FORMAT, Header, MAGIC, Recorder, Replay};
use retick_netcode::transport::NoNetwork;
use twox_hash::XxHash3_64;

use super::game::{Plant, Race, Rules, bot};
use super::script::Script;

/// A file can lawfully hold a thousand quiet ticks in a few bytes.
const MOST_TICKS: u32 = 2000;

/// The kind and the payload of each chunk of a match with commands, a restart and several
/// keyframes.
static CHUNKS: LazyLock<Vec<(u8, Vec<u8>)>> = LazyLock::new(|| {
    let mut session =
        Session::offline(Race, Rules { finish_tick: 50 }).local(0).local(1).start().unwrap();
    let mut recorder = Recorder::new(&session, Vec::new()).keyframe_ticks(30);
    recorder.metadata("map", b"field");
    for frame in 0..90 {
        session.update(Duration::from_millis(frame * 17), &mut NoNetwork, bot).unwrap();
        _ = session.restart(Rules::default());
        if frame % 9 == 0 {
            _ = session.command(Player(1), Plant(frame as u8));
        }
        recorder.pull(&session).unwrap();
    }
    let file = recorder.finish(&session).unwrap();
    let (mut chunks, mut rest) = (Vec::new(), &file[6..]);
    while let Some(frame) = rest.split_off(..11) {
        let len = u32::from_le_bytes(frame[1..5].try_into().unwrap());
        chunks.push((frame[0], rest.split_off(..len as usize).unwrap().to_vec()));
    }
    assert_eq!(file_of(&chunks), file);
    chunks
});

fn file_of(chunks: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let check =
        |bytes: &[u8]| (XxHash3_64::oneshot_with_seed(FORMAT.into(), bytes) as u32).to_le_bytes();
    let mut file = [&MAGIC[..], &FORMAT.to_le_bytes()].concat();
    for (kind, payload) in chunks {
        let frame = [&[*kind][..], &(payload.len() as u32).to_le_bytes(), &check(payload)].concat();
        file.extend([&frame, &check(&frame)[..2], payload].concat());
    }
    file
}

pub fn run(bytes: &[u8]) -> bool {
    let (mut script, mut chunks) = (Script(bytes), CHUNKS.clone());
    for _ in 0..=script.below(3) {
        let (one, other) = (script.below(chunks.len()), script.below(chunks.len()));
        match script.below(10) {
            0 => chunks.swap(one, other),
            1 => chunks.insert(one, chunks[other].clone()),
            2 => _ = chunks.remove(one),
            3 => chunks[one].0 = script.below(8) as u8,
            _ => script.spoil(&mut chunks[one].1),
        }
    }
    let mut file = file_of(&chunks);
    if script.below(8) == 1 {
        script.spoil(&mut file);
    }
    _ = Header::read(&file);
    let Ok(replay) = Replay::read(&Race, file).map_err(|error| error.to_string()) else {
        return false;
    };
    if replay.last_tick().since(replay.first_tick()) <= MOST_TICKS {
        _ = replay.verify(Race).map_err(|error| error.to_string());
    }
    if let Ok(mut session) = Session::replay(Race, replay) {
        for frame in 0..4 {
            _ = session.update(Duration::from_millis(frame * 100), &mut NoNetwork, bot);
            _ = session.seek(Tick(script.below(100) as u32));
        }
    }
    true
}
