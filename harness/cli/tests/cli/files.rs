//! `verify`, `diff`, `golden` and `platforms`.

use crate::{Finished, command, items, read, retick, write};

#[test]
fn the_golden_scenes_give_the_pinned_hashes_and_a_changed_one_fails() {
    let golden = retick("golden --json").json(0);
    assert!(
        items(&golden["scenes"])
            .iter()
            .all(|scene| scene["hash"] == scene["pinned"] && scene["ticks_per_s"].is_u64())
    );
    write("wrong.txt", include_str!("../../golden/hashes.txt").replacen("maths ", "maths 0", 1));
    let wrong = retick("golden --pins wrong.txt").text(1);
    let pins = include_str!("../../golden/hashes.txt").lines().count();
    assert_eq!(wrong.matches("same").count(), pins - 1, "{wrong}");
}

#[test]
fn the_corpus_plays_as_it_was_recorded() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/golden")).unwrap();
    let replays = folder
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().unwrap() == "replay");
    let verified = Finished::of(command("verify --json").args(replays).spawn().unwrap()).json(0);
    assert!(items(&verified["replays"]).len() >= 4);
    assert!(
        items(&verified["replays"])
            .iter()
            .all(|replay| replay["complete"] == true && replay["ticks"] == 1200)
    );
}

#[test]
fn ten_minutes_of_duel_take_under_100_kb() {
    let played =
        retick("run --game duel --ticks 36000 --rtt-ms 0 --record long.replay --json").json(0);
    assert!(read("long.replay").len() < 100_000, "{} bytes", read("long.replay").len());
    assert_eq!(
        retick("verify long.replay --json").json(0)["replays"][0]["hash"],
        played["offline_hash"]
    );
}

#[test]
fn diff_names_the_first_tick_with_its_records_and_fields() {
    write("late.toml", "fault = [{ tick = 200, node = 'player:1', kind = 'crash' }]");
    retick("run --game minimal --players 3 --record early.replay").text(0);
    retick("run --game minimal --players 3 late.toml --record late.replay").text(0);
    let compared = retick("diff early.replay late.replay --json").json(1);
    assert!((170..260).contains(&compared["tick"].as_u64().unwrap()), "{compared}");
    assert!(
        compared["records"][0] != compared["records"][1]
            && compared["desyncs"][0]["component"] == "Tally"
    );
}

#[test]
fn a_file_that_cannot_be_played_exits_2_and_says_why() {
    retick("run --game minimal --record good.replay").text(0);
    retick("run --game duel --ticks 9 --record other.replay").text(0);
    let good = read("good.replay");
    write("damaged.replay", [&good[..200], &[!good[200]], &good[201..]].concat());
    write("newer.replay", b"RTKR\x03\x00 and whatever comes next");
    write("foreign.replay", "ticks = 600");
    let cases = [
        ("verify damaged.replay", "damaged.replay: the replay is damaged"),
        ("verify newer.replay", "format 3, newer than"),
        ("verify foreign.replay", "not a Retick replay"),
        ("diff good.replay other.replay", "other.replay: the replay is of duel"),
    ];
    for (line, message) in cases {
        let said = retick(line).text(2);
        assert!(said.contains(message), "{line}: {said}");
    }
    write("cut.replay", &good[..good.len() / 2]);
    assert!(retick("verify cut.replay").text(0).contains("where the file is cut short"));
}

#[test]
fn results_from_several_machines_merge_and_a_differing_hash_fails() {
    let saved = |target: &str, hash: &str| {
        let scenes = serde_json::json!([{ "name": "maths", "hash": hash, "ticks_per_s": 5 }]);
        let result = serde_json::json!({ "target": target, "emulated": target == "c", "machine": "m", "ok": true, "scenes": scenes });
        write(
            &format!("{target}.json"),
            serde_json::json!({ "ok": true, "targets": [result] }).to_string(),
        );
    };
    [("a", "01"), ("b", "01"), ("c", "02")]
        .into_iter()
        .for_each(|(target, hash)| saved(target, hash));
    assert_eq!(
        items(&retick("platforms --merge a.json b.json --json").json(0)["targets"]).len(),
        2
    );
    let table = retick("platforms --merge a.json b.json c.json").text(1);
    assert!(
        table.contains("[3] emulated") && table.contains("maths gives 02 on c but 01 on a"),
        "{table}"
    );
}
