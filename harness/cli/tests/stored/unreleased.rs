//! Files in the formats and under the rules that are current. Until a release has those,
//! `.ci/repin` writes them again after a change that is meant.

use retick::Sandbox;
use retick::prelude::*;
use retick_arena::Arena;
use retick_brawler::Brawler;
use retick_dash::Dash;
use retick_duel::Duel;
use retick_minimal::Minimal;
use retick_netcode::replay::Replay;

use crate::{SNAPSHOT_TICK, tick_and_hash};

fn path_of<G: Game>(game: &G, extension: &str) -> String {
    format!("{}/tests/stored/unreleased/{}.{extension}", env!("CARGO_MANIFEST_DIR"), game.id().name)
}

fn replay_of<G: Game>(game: &G) -> Replay<G> {
    Replay::read(game, std::fs::read(path_of(game, "replay")).unwrap()).unwrap()
}

/// The snapshot must play on, by the replay's records, to the world that the replay ends with.
fn check<G: Game + Clone>(game: G) {
    let replay = replay_of(&game);
    assert!(replay.is_complete() && replay.header().engine_rules == 2);
    let last = tick_and_hash(&replay.verify(game.clone()).unwrap());
    let mut walk = replay.walk(game.clone()).unwrap();
    let mut sandbox =
        Sandbox::new(game.clone(), *walk.world().config_as().unwrap(), walk.world().seats());
    sandbox.world.restore(&std::fs::read(path_of(&game, "snapshot")).unwrap()).unwrap();
    assert!(sandbox.world.tick() == SNAPSHOT_TICK && SNAPSHOT_TICK < last.0);
    while walk.step().unwrap() {
        if walk.world().tick() > SNAPSHOT_TICK {
            sandbox.record.clone_from(walk.record().unwrap());
            sandbox.step().unwrap();
        }
    }
    assert_eq!(tick_and_hash(&sandbox.world), last);
}

fn write_snapshot<G: Game + Clone>(game: G) {
    let replay = replay_of(&game);
    let mut walk = replay.walk(game.clone()).unwrap();
    while walk.world().tick() < SNAPSHOT_TICK {
        assert!(walk.step().unwrap());
    }
    std::fs::write(path_of(&game, "snapshot"), walk.world().snapshot()).unwrap();
}

macro_rules! for_each_game {
    ($work:ident) => {
        $work(Arena::default());
        $work(Brawler::default());
        $work(Dash);
        $work(Duel::default());
        $work(Minimal);
    };
}

#[test]
fn each_games_replay_verifies_and_its_snapshot_plays_on_to_the_same_end() {
    for_each_game!(check);
}

#[test]
#[ignore = "`.ci/repin` runs it"]
fn write_the_snapshots() {
    for_each_game!(write_snapshot);
}
