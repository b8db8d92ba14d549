//! Each kind of fault has its effect on each kind of node, and the match survives it.

use retick_harness::{Check, NodeOutcome, Outcome};

use crate::fixture::{Bug, passes, scenario, ships};

const SETUPS: [&str; 3] =
    ["topology = 'peer'", "topology = 'server'", "topology = 'server'\nreplication = 'state'"];

fn with_faults(setup: &str, faults: &str) -> String {
    format!(
        "{setup}\nplayers = 3\nspectators = 1\ntimeout_ms = 2000\nlink = {{ jitter_ms = 8, loss_percent = 3 }}\nfault = [{faults}]"
    )
}

fn node<'a>(outcome: &'a Outcome, name: &str) -> &'a NodeOutcome {
    outcome.nodes.iter().find(|node| node.node.to_string() == name).unwrap()
}

#[test]
fn passing_faults_lose_nobody() {
    let kinds = [
        "kind = 'blackout', ticks = 60",
        "kind = 'blackout', ticks = 60, direction = 'send'",
        "kind = 'blackout', ticks = 60, direction = 'receive', toward = 'player:0'",
        "kind = 'loss', ticks = 120, percent = 50",
        "kind = 'freeze', ticks = 60",
        "kind = 'slow', ticks = 120, updates_per_s = 5",
        "kind = 'clock', percent = -4",
        "kind = 'input_delay', value = 4",
    ];
    for (setup, kind) in SETUPS.into_iter().flat_map(|setup| kinds.map(|kind| (setup, kind))) {
        for name in ["player:1", "spectator:0"] {
            let outcome =
                passes(&with_faults(setup, &format!("{{ tick = 200, node = '{name}', {kind} }}")));
            let in_step = |node: &NodeOutcome| {
                node.connected && node.verified_tick == 600 && node.hash == outcome.offline_hash
            };
            assert!(outcome.nodes.iter().all(in_step), "{outcome}");
        }
    }
}

#[test]
fn faults_have_their_effect() {
    let play =
        |kind: &str| passes(&format!("fault = [{{ tick = 100, node = 'player:1', {kind} }}]"));
    let calm = passes("");
    let stalls = |outcome: &Outcome| node(outcome, "player:0").stalled_ticks;
    for kind in
        ["'blackout', ticks = 60", "'loss', ticks = 300, percent = 90", "'freeze', ticks = 60"]
    {
        assert!(stalls(&play(&format!("kind = {kind}"))) > stalls(&calm) + 30, "{kind}");
    }
    let packets = |outcome: &Outcome| node(outcome, "player:1").packets_sent_per_s;
    assert!(packets(&play("kind = 'slow', ticks = 900, updates_per_s = 15")) < packets(&calm) / 2);
    assert!(packets(&play("kind = 'clock', percent = -30")) < packets(&calm) * 4 / 5);
    let rerun =
        |outcome: &Outcome| outcome.nodes.iter().map(|node| node.resimulated_ticks).sum::<u64>();
    assert!(rerun(&play("kind = 'input_delay', value = 8")) < rerun(&calm) / 2);
    assert!(node(&passes("link.corrupt_percent = 10"), "player:0").rejected_packets > 30);
}

#[test]
fn a_crashed_node_is_checked_as_far_as_it_got_and_a_fresh_one_takes_its_place() {
    for (setup, name) in
        SETUPS.into_iter().flat_map(|setup| ["player:0", "spectator:0"].map(|name| (setup, name)))
    {
        let [crash, join] = [(150, "crash"), (200, "join")]
            .map(|(tick, kind)| format!("{{ tick = {tick}, node = '{name}', kind = '{kind}' }}"));
        let crashed = passes(&with_faults(setup, &crash));
        assert!(
            !node(&crashed, name).connected
                && (60..150).contains(&node(&crashed, name).verified_tick),
            "{crashed}"
        );
        for faults in [format!("{crash}, {join}"), join] {
            let outcome = passes(&with_faults(setup, &faults));
            assert!(
                outcome
                    .nodes
                    .iter()
                    .all(|node| node.connected && node.hash == outcome.offline_hash),
                "{outcome}"
            );
        }
    }
}

#[test]
fn peers_that_are_cut_apart_end_and_if_they_play_on_the_run_fails() {
    let cut = "timeout_ms = 1000\nfault = [{ tick = 100, node = 'player:1', kind = 'blackout', ticks = 9000 }]";
    assert!(passes(cut).nodes.iter().all(|node| !node.connected && node.verified_tick < 120));
    let outcome = ships(Bug::None).run(&scenario(&format!("minority = 'play-on'\n{cut}"))).unwrap();
    assert!(outcome.nodes.iter().all(|node| node.connected && node.verified_tick == 600));
    assert_eq!((outcome.ok, outcome.failures[0].check), (false, Check::Records), "{outcome}");
}

#[test]
fn the_last_of_two_peers_plays_on_after_a_goodbye_or_if_the_scenario_says_so() {
    for (minority, kind, plays_on) in
        [("end", "leave", true), ("end", "crash", false), ("play-on", "crash", true)]
    {
        let outcome = passes(&format!(
            "minority = '{minority}'\nfault = [{{ tick = 100, node = 'player:1', kind = '{kind}' }}]"
        ));
        assert_eq!(
            [0, 1].map(|seat| outcome.nodes[seat].connected),
            [plays_on, false],
            "{outcome}"
        );
    }
}

#[test]
fn a_client_whose_round_trip_is_too_long_to_play_on_is_told_so() {
    let text = "topology = 'server'\nticks = 2400\ntick_rate = 240\ntimeout_ms = 30000\nlink = { rtt_ms = 1900 }";
    let outcome = ships(Bug::None).run(&scenario(text)).unwrap();
    assert!(
        !outcome.ok && outcome.failures.iter().any(|failure| failure.message.contains("too slow")),
        "{outcome}"
    );
}

#[test]
fn tampering_fails_the_run_and_the_sessions_name_the_field() {
    for (setup, name) in
        SETUPS[..2].iter().flat_map(|setup| ["player:1", "spectator:0"].map(|name| (setup, name)))
    {
        let fault = format!("{{ tick = 301, node = '{name}', kind = 'tamper' }}");
        let outcome = ships(Bug::None).run(&scenario(&with_faults(setup, &fault))).unwrap();
        let reported = outcome
            .desyncs
            .iter()
            .map(|found| &found.field)
            .find(|field| !field.component.is_empty());
        let reported = reported.unwrap_or_else(|| panic!("{outcome}"));
        assert_eq!(
            (outcome.ok, reported.tick, &*reported.component, &*reported.field),
            (false, 301, "Ship", "at.x")
        );
        assert!(
            outcome.nodes.iter().all(|node| node.hash == outcome.offline_hash),
            "not repaired: {outcome}"
        );
    }
}

#[test]
fn a_session_that_ends_while_its_links_are_sound_fails_the_run() {
    let text = "on_desync = 'stop'\nfault = [{ tick = 100, node = 'player:1', kind = 'tamper' }]";
    let outcome = ships(Bug::None).run(&scenario(text)).unwrap();
    let checks: Vec<_> = outcome.failures.iter().map(|failure| failure.check).collect();
    assert!(
        [Check::Hashes, Check::Desync, Check::Connection]
            .iter()
            .all(|check| checks.contains(check)),
        "{outcome}"
    );
}

#[test]
fn a_network_that_carries_nothing_fails_the_run() {
    for setup in SETUPS {
        let outcome = ships(Bug::None)
            .run(&scenario(&format!("{setup}\nticks = 60\nlink.loss_percent = 100")))
            .unwrap();
        assert_eq!(
            outcome.failures.first().map(|failure| failure.check),
            Some(Check::Progress),
            "{outcome}"
        );
    }
}

#[test]
fn every_key_and_event_is_accounted_for() {
    for setup in SETUPS {
        let outcome = passes(&with_faults(setup, ""));
        let NodeOutcome { keys, events, rollbacks, .. } = node(&outcome, "player:1");
        assert!(
            keys.accepted > 0 && keys.rejected > 0 && events.cancelled > 0 && *rollbacks > 0,
            "{keys:?} {events:?}"
        );
        assert_eq!(keys.issued, keys.accepted + keys.rejected + keys.expired);
        assert_eq!(events.predicted, events.confirmed + events.cancelled);
    }
}

#[test]
fn a_sound_game_passes_a_short_soak() {
    let outcome = ships(Bug::None).soak(0..24).unwrap();
    outcome.assert_ok();
    assert!(outcome.runs == 24 && outcome.ticks > 24 * 1000);
}

#[test]
fn a_client_whose_input_delay_exceeds_its_lead_still_plays() {
    for (setup, delay) in SETUPS[1..].iter().flat_map(|setup| [6, 20].map(|delay| (setup, delay))) {
        let late = "fault = [{ tick = 100, node = 'player:1', kind = 'join' }]";
        let outcome = passes(&format!("{setup}\ninput_delay = {delay}\nlink.rtt_ms = 0\n{late}"));
        assert!(
            outcome.nodes[1..].iter().all(|node| node.keys.accepted > 0 && node.full_frames < 3),
            "{outcome}"
        );
        assert!(node(&outcome, "server").late_inputs < 5, "{outcome}");
    }
}

#[test]
fn a_kick_removes_its_victim_alone_whoever_asks_for_it() {
    for setup in SETUPS {
        let kick = "{ tick = 150, node = 'player:1', kind = 'kick', by = 'player:2' }";
        let outcome = passes(&with_faults(setup, kick));
        for name in ["player:0", "player:2", "spectator:0"] {
            assert_eq!(node(&outcome, name).verified_tick, 600, "{outcome}");
        }
        let victim = node(&outcome, "player:1");
        assert!(!victim.connected && victim.verified_tick < 300, "{outcome}");
    }
}

#[test]
fn only_a_player_is_kicked_and_only_by_another_player_or_the_server() {
    for (victim, by, message) in [
        ("server", "player:0", "`node` must be"),
        ("spectator:0", "server", "`node` must be"),
        ("player:0", "player:0", "`by` must be"),
        ("player:0", "spectator:0", "`by` must be"),
    ] {
        let kick = format!("{{ tick = 9, node = '{victim}', kind = 'kick', by = '{by}' }}");
        let outcome = ships(Bug::None).run(&scenario(&with_faults(SETUPS[1], &kick)));
        assert!(outcome.is_err_and(|error| error.to_string().contains(message)), "{kick}");
    }
}
