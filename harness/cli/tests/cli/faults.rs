//! Scenarios with one right result each.

use serde_json::Value;

use crate::{items, retick, write};

#[track_caller]
fn run(name: &str, flags: &str, status: i32) -> Value {
    let file = format!("{}/tests/scenarios/{name}.toml", env!("CARGO_MANIFEST_DIR"));
    write("scenario.toml", std::fs::read(file).unwrap());
    retick(&format!("run scenario.toml --json {flags}")).json(status)
}

/// Whether each node reached the end, on the offline run's hash.
fn finishers(outcome: &Value) -> Vec<bool> {
    let has_finished = |node: &Value| {
        assert_eq!(
            node["connected"] == true,
            node["hash"] == outcome["offline_hash"] && node["verified_tick"] == outcome["ticks"]
        );
        node["connected"] == true
    };
    items(&outcome["nodes"]).iter().map(has_finished).collect()
}

#[test]
fn a_duel_that_is_cut_in_two_has_no_winner() {
    assert_eq!(finishers(&run("split-duel", "", 0)), [false, false]);
    assert_eq!(run("split-duel", "--minority play-on", 1)["failures"][0]["check"], "records");
}

#[test]
fn a_rejoiner_joins_the_majority() {
    assert_eq!(finishers(&run("rejoin-the-minority", "", 0)), [false, true, true, true]);
}

#[test]
fn rare_orders_of_faults_pass_every_check() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios/sound"));
    for entry in folder.unwrap() {
        run(&format!("sound/{}", entry.unwrap().path().file_stem().unwrap().display()), "", 0);
    }
}

#[test]
fn a_view_flows_over_a_long_and_lossy_link() {
    assert!(run("lossy-long-view", "", 0)["nodes"][1]["late_inputs"].as_u64() < Some(400));
}

#[test]
fn rejoins_that_overlap_are_all_seated_with_no_desync() {
    for name in ["rejoins-false-desync", "rejoins-real-desync"] {
        let outcome = run(name, "", 0);
        assert_eq!((finishers(&outcome), items(&outcome["desyncs"]).len()), (vec![true; 3], 0));
        assert!(outcome["nodes"][0]["stalled_ticks"].as_u64() < Some(300), "{outcome}");
    }
}

#[test]
fn the_inputs_of_a_client_whose_round_trip_passes_its_window_count() {
    assert!(run("long-round-trip", "", 0)["nodes"][0]["late_inputs"].as_u64() < Some(48));
}

#[test]
fn clients_stall_about_as_long_as_their_server_hangs() {
    let outcome = run("stall-count", "", 0);
    for client in &items(&outcome["nodes"])[1..] {
        assert!((260..=320).contains(&client["stalled_ticks"].as_u64().unwrap()), "{client}");
    }
}

#[test]
fn the_replay_of_a_node_that_is_dropped_has_every_tick_that_it_verified() {
    let verified =
        run("replay-tail", "--record tail.replay", 0)["nodes"][0]["verified_tick"].take();
    let checked = retick("verify tail.replay").text(0);
    assert!(
        verified.as_u64() > Some(270) && checked.contains(&format!("{verified}")),
        "{verified}: {checked}"
    );
}
