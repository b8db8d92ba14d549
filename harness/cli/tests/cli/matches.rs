//! The demonstration, `run`, `synctest` and `soak`.

use crate::{items, read, retick, write};

const BAD_NETWORK: &str = "--rtt-ms 150 --jitter-ms 20 --loss-percent 10";

#[test]
fn with_no_command_it_plays_a_checked_match() {
    let summary = retick("").text(0);
    assert!(
        summary.contains("crash of player:1") && summary.contains("ok: every verified tick"),
        "{summary}"
    );
}

#[test]
fn a_crowded_arena_on_a_bad_network_rolls_back_and_ends_ok_under_each_policy() {
    let steps = ["game", "full", "relay", "soft", "owned"].map(|policy| {
        let line = format!(
            "run --game arena --players 4 --bodies 1000 {BAD_NETWORK} --policy {policy} --ticks 60 --json"
        );
        let outcome = retick(&line).json(0);
        for node in items(&outcome["nodes"]) {
            assert!(
                node["rollbacks"].as_u64() > Some(0) && node["hash"] == outcome["offline_hash"],
                "{policy}: {node}"
            );
        }
        outcome["nodes"][0]["predicted_entity_steps"].as_u64().unwrap()
    });
    let [_, full, relay, soft, owned] = steps;
    assert!(relay == 0 && owned < soft && soft < full, "{steps:?}");
}

#[test]
fn a_seed_gives_the_same_output_twice_and_another_seed_does_not() {
    for topology in ["peer", "server"] {
        let line = format!(
            "run --topology {topology} --players 3 --spectators 1 --bodies 8 --ticks 200 {BAD_NETWORK} --json"
        );
        let [first, again, other] =
            [1, 1, 2].map(|seed| retick(&format!("{line} --seed {seed}")).text(0));
        assert!(first == again && first != other);
    }
}

#[test]
fn the_json_has_every_name_that_scripts_rely_on() {
    let outcome = retick("run --bodies 4 --ticks 200 --json").json(0);
    let node = &outcome["nodes"][1];
    assert_eq!(
        (&outcome["ticks"], &node["node"], &node["connected"]),
        (&200.into(), &"player:1".into(), &true.into())
    );
    let counts = "verified_tick rollbacks resimulated_ticks stalled_ticks late_inputs predicted_entity_steps \
        bytes_sent_per_s bytes_received_per_s packets_sent_per_s rejected_packets full_frames recovery_entries \
        keys/issued keys/accepted keys/rejected keys/expired \
        events/predicted events/confirmed events/cancelled events/unpredicted";
    for name in counts.split_whitespace() {
        assert!(node.pointer(&format!("/{name}")).is_some_and(|count| count.is_u64()), "{name}");
    }
    assert!(items(&outcome["desyncs"]).is_empty() && node["hash"].as_str().unwrap().len() == 16);
}

#[test]
fn tampering_is_reported_by_the_sessions_exits_1_and_leaves_a_report_and_dumps() {
    write(
        "tamper.toml",
        "game = 'minimal'\nticks = 9\n[[fault]]\ntick = 100\nnode = 'player:1'\nkind = 'tamper'",
    );
    let outcome =
        retick("run tamper.toml --ticks 200 --json --report tamper.html --dump tampered").json(1);
    let desync = &outcome["desyncs"][0];
    assert_eq!((&desync["tick"], &desync["component"]), (&100.into(), &"Tally".into()));
    assert_ne!(desync["values"][0], desync["values"][1]);
    assert!(String::from_utf8(read("tamper.html")).unwrap().contains("<td>Tally"));
    let compared = retick("diff tampered/ours.dump tampered/theirs.dump --json").json(1);
    assert_eq!(
        (&compared["tick"], &compared["desyncs"][0]["values"]),
        (&desync["tick"], &desync["values"])
    );
}

#[test]
fn a_bad_call_exits_2_and_says_what_to_change() {
    write("bad.toml", "ticks = 5\ngame = 'chess'");
    let cases = [
        ("run bad.toml", "bad.toml: line 2: `game` must be arena"),
        ("run missing.toml", "missing.toml: "),
        ("run --loss-percent 101", "`loss_percent` must be a number from 0 to 100, not `101`"),
        ("run --players 17", "from 1 to 16 between peers"),
        ("run --game duel --players 3", "`players` must be 2 in duel"),
        ("run --rtt 5", "--rtt-ms"),
        ("synctest --rtt-ms 5", "no use for that key"),
        ("soak --seeds 9..3", "such as 0..1000"),
        ("soak --shard 5/4", "from 1/N to N/N"),
        ("peer --seat 2", "--seat must be from 0 to 1"),
        ("join --clients 3", "do not fit in 2 seats"),
    ];
    for (line, message) in cases {
        let said = retick(line).text(2);
        assert!(said.contains(message), "{line}: {said}");
    }
}

#[test]
fn a_bad_flag_is_told_of_in_json_too() {
    for line in ["run --players 0 --json", "--json run --no-such-flag"] {
        let finished = retick(line);
        let json: serde_json::Value = serde_json::from_str(&finished.out).unwrap();
        assert!(finished.status == 2 && json["ok"] == false && json["error"].is_string(), "{json}");
    }
}

#[test]
fn dash_ends_ok_between_peers_and_under_a_server_with_loss_and_culling() {
    for topology in ["peer", "server"] {
        let line =
            format!("run --game dash --topology {topology} {BAD_NETWORK} --ticks 240 --json");
        let [whole, culled] = ["", " --area-radius 24"].map(|area| {
            let outcome = retick(&format!("{line}{area}")).json(0);
            let nodes = items(&outcome["nodes"]);
            assert!(nodes.iter().all(|node| node["hash"] == outcome["offline_hash"]), "{outcome}");
            nodes.iter().filter_map(|node| node["predicted_entity_steps"].as_u64()).sum::<u64>()
        });
        assert!(0 < culled && culled < whole, "{topology}: {culled} of {whole}");
    }
}

#[test]
fn a_client_that_wakes_to_a_full_frame_and_a_farewell_hears_the_true_verdicts() {
    write(
        "woken.toml",
        "fault = [{ kind = 'freeze', tick = 146, node = 'player:1', ticks = 152 }]",
    );
    let settings =
        "--bodies 0 --ticks 236 --tick-rate 30 --seed 9377 --timeout-ms 4000 --rtt-ms 200";
    let outcome =
        retick(&format!("run woken.toml --game dash --topology server {settings} --json")).json(0);
    assert_eq!(outcome["nodes"][2]["connected"], false);
}

#[test]
fn the_reference_games_pass_the_sync_test() {
    for game in ["arena", "brawler", "dash", "duel", "minimal"] {
        assert_eq!(
            retick(&format!("synctest --game {game} --bodies 12 --ticks 300 --json")).json(0)["ticks"],
            300
        );
    }
}

#[test]
fn a_soak_holds_reuse_against_the_full_step_and_catches_a_planted_fault() {
    let line = "soak --game arena --seeds 0..4 --ticks 300 --shrink 0 --json";
    assert!(retick(line).json(0)["reused_steps"].as_u64() > Some(1000));
    let failure = &retick(&format!("{line} --policy full --bodies 60 --reuse planted")).json(1)["failures"]
        [0];
    assert!(
        failure["check"] == "reuse" && failure["fields"][0]["component"].is_string(),
        "{failure}"
    );
}

#[test]
fn shards_share_out_the_seeds() {
    let ticks = |shard| {
        let outcome =
            retick(&format!("soak --game minimal --seeds 5..25 --shard {shard} --json")).json(0);
        assert!(items(&outcome["failures"]).is_empty());
        [&outcome["runs"], &outcome["ticks"]].map(|count| count.as_u64().unwrap())
    };
    let shares = ["1/3", "2/3", "3/3"].map(ticks);
    assert_eq!(shares.map(|share| share[0]), [7, 7, 6]);
    assert_eq!(ticks("1/1"), [20, shares.iter().map(|share| share[1]).sum()]);
}

#[test]
fn a_flag_overrides_the_picks_that_it_rules_out() {
    for flag in ["--topology peer", "--replication state", "--players 17"] {
        assert_eq!(
            retick(&format!("soak --game minimal --seeds 0..6 --ticks 20 {flag} --json")).json(0)["runs"],
            6
        );
    }
}

#[test]
fn a_failed_seed_leaves_a_scenario_and_the_command_that_reproduces_it() {
    let outcome =
        retick("soak --game minimal --seeds 3 --players 3 --loss-percent 100 --out soaked --json")
            .json(1);
    let (_, line) =
        outcome["failures"][0]["command"].as_str().unwrap().split_once(" run ").unwrap();
    assert_eq!(
        retick(&format!("run {line} --json")).json(1)["failures"][0]["message"],
        outcome["failures"][0]["message"]
    );
}
