//! Files that release 0.1.0 wrote open whole, and play to the bits that it reached. They are never
//! written again.
//!
//! Each replay is a server's, whose second player joins late and leaves early. The arena's and the
//! dash's have commands, the duel's a restart with another config, and the minimal game's a jump.

mod unreleased;

use std::time::Duration;

use retick::Sandbox;
use retick::prelude::*;
use retick_arena::Arena;
use retick_dash::Dash;
use retick_duel::Duel;
use retick_minimal::Minimal;
use retick_netcode::replay::{Recorder, Replay, ReplayError};
use retick_netcode::transport::NoNetwork;
use retick_netcode::{Event, Session};

const SNAPSHOT_TICK: Tick = Tick(250);
const LATER_TICK: Tick = Tick(350);

/// The hashes that 0.1.0 gave.
struct Recorded {
    at_snapshot: u64,
    later: u64,
    last: (Tick, u64),
}

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/stored/0.1.0/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn tick_and_hash(world: &World) -> (Tick, u64) {
    (world.tick(), world.hash())
}

fn check_game<G: Game + Clone>(game: &G, recorded: &Recorded) {
    let name = game.id().name;
    let replay = || Replay::read(game, stored(&format!("{name}.replay"))).unwrap();
    let metadata = ["stage", "result"].map(|key| replay().metadata(key).map(<[u8]>::to_vec));
    assert_eq!(metadata, [Some(b"harbour".to_vec()), Some(name.into())]);
    assert!(replay().is_complete() && replay().header().engine_rules == 1);
    assert_eq!(tick_and_hash(&replay().verify(game.clone()).unwrap()), recorded.last);
    check_playback(game, replay(), recorded);
    check_snapshot(game, &replay(), recorded);
}

/// Plays it in a session, and records that in today's format.
fn check_playback<G: Game + Clone>(game: &G, replay: Replay<G>, recorded: &Recorded) {
    let mut session = Session::replay(game.clone(), replay).unwrap();
    let mut recorder = Recorder::new(&session, Vec::new());
    for frame in 0..recorded.last.0.0 + 5 {
        session
            .update(Duration::from_secs(frame.into()) / 60, &mut NoNetwork, |_| unreachable!())
            .unwrap();
        assert!(!session.take_events().any(|event| matches!(event, Event::Desync(_))));
        recorder.pull(&session).unwrap();
    }
    assert_eq!(tick_and_hash(session.verified()), recorded.last);
    let copy = Replay::read(game, recorder.finish(&session).unwrap()).unwrap();
    assert_eq!(tick_and_hash(&copy.verify(game.clone()).unwrap()), recorded.last);
    session.seek(LATER_TICK).unwrap();
    assert_eq!(session.verified().hash(), recorded.later);
}

/// Restores it over a new world, which has today's rules, and plays the replay's records on.
fn check_snapshot<G: Game + Clone>(game: &G, replay: &Replay<G>, recorded: &Recorded) {
    let mut walk = replay.walk(game.clone()).unwrap();
    let new_match =
        |world: &World| Sandbox::new(game.clone(), *world.config_as().unwrap(), world.seats());
    let (mut sandbox, mut second) = (new_match(walk.world()), new_match(walk.world()));
    assert_eq!(sandbox.world.engine_rules(), 2);
    sandbox.world.restore(&stored(&format!("{}.snapshot", game.id().name))).unwrap();
    assert_eq!(tick_and_hash(&sandbox.world), (SNAPSHOT_TICK, recorded.at_snapshot));
    while walk.step().unwrap() && walk.world().tick() <= LATER_TICK {
        if walk.world().tick() > SNAPSHOT_TICK {
            sandbox.record.clone_from(walk.record().unwrap());
            sandbox.step().unwrap();
        }
    }
    second.world.restore(&sandbox.world.snapshot()).unwrap();
    for world in [&sandbox.world, &second.world] {
        assert_eq!((world.engine_rules(), world.hash()), (1, recorded.later));
    }
}

#[test]
fn the_arenas_files_play_as_they_did() {
    let last = (Tick(499), 0xa36e_e706_e4be_1a7d);
    check_game(
        &Arena::default(),
        &Recorded { at_snapshot: 0x5948_2c58_b6e9_a95e, later: 0x1fa9_e8bf_efdc_ea88, last },
    );
}

#[test]
fn the_dashs_files_play_as_they_did() {
    let last = (Tick(499), 0xed40_8744_068c_1d49);
    check_game(
        &Dash,
        &Recorded { at_snapshot: 0x6464_5c2c_cbfa_b29c, later: 0xe589_b591_6bd2_9b81, last },
    );
}

#[test]
fn the_duels_files_play_as_they_did() {
    let last = (Tick(999), 0x91bd_61e6_59d1_f1ba);
    check_game(
        &Duel::default(),
        &Recorded { at_snapshot: 0xa851_b97a_5324_66da, later: 0xd440_d2cc_49b2_0186, last },
    );
}

#[test]
fn the_minimal_games_files_play_as_they_did() {
    let last = (Tick(1599), 0x40c0_adbc_c6bf_69ba);
    check_game(
        &Minimal,
        &Recorded { at_snapshot: 0x4708_6627_adcf_9d75, later: 0x647d_83e4_2a24_5177, last },
    );
}

#[test]
fn a_replay_that_was_cut_short_plays_up_to_its_last_whole_chunk() {
    let replay = Replay::read(&Dash, stored("dash-cut-short.replay")).unwrap();
    assert!(!replay.is_complete());
    assert_eq!(tick_and_hash(&replay.verify(Dash).unwrap()), (Tick(300), 0x712e_4fb8_3a12_5109));
}

#[test]
fn the_dumps_of_a_desync_hold_their_worlds_and_name_the_field() {
    let open = |name| {
        Replay::read(&Arena::default(), stored(name)).unwrap().verify(Arena::default()).unwrap()
    };
    let [ours, theirs] = ["ours.dump", "theirs.dump"].map(open);
    assert_eq!([ours.hash(), theirs.hash()], [0x1848_b827_5360_4a95, 0x787d_4592_f21e_b80f]);
    let differences: Vec<_> = ours.diff(&theirs, 9).iter().map(ToString::to_string).collect();
    assert_eq!(differences, ["Fighter.lunge.x of entity 2275eab75d04c793: 0 against 0.0000000002"]);
}

#[test]
fn a_stored_replay_opens_if_the_data_is_spelled_anew_and_not_if_it_has_changed() {
    let outcomes = |from: &str, to: &str| {
        let duel = Duel::from_toml(&retick_duel::FRAME_DATA.replace(from, to)).unwrap();
        let replay = || Replay::read(&duel, stored("duel.replay")).unwrap();
        let [verified, walked] =
            [replay().verify(duel.clone()).err(), replay().walk(duel.clone()).err()];
        [verified, walked, Session::replay(duel.clone(), replay()).err()]
    };
    assert_eq!(outcomes("\n", " # note\r\n"), [None, None, None]);
    assert_eq!(
        outcomes("\nhealth = ", "\nhealth = 1"),
        [const { Some(ReplayError::OtherData) }; 3]
    );
}
