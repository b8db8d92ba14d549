//! Bugs planted in a game are each caught, and located.

use retick_harness::{Cause, Check, Field, Scenario};

use crate::fixture::{BUG_TICK, Bug, scenario, ships};

const NOT_DETERMINISTIC: [Bug; 4] = [Bug::HiddenState, Bug::HashMapOrder, Bug::Clock, Bug::Scratch];

#[track_caller]
fn assert_is_the_planted_field(found: &Field) {
    assert_eq!((&*found.component, &*found.field), ("Ship", "luck"));
    assert!((BUG_TICK..BUG_TICK + 8).contains(&found.tick) && found.entity.is_some(), "{found}");
}

#[test]
fn the_sync_test_names_the_tick_the_field_and_the_kind_of_bug() {
    ships(Bug::None).synctest(&Scenario::default()).unwrap().assert_ok();
    for bug in NOT_DETERMINISTIC {
        let outcome = ships(bug).synctest(&Scenario::default()).unwrap();
        let cause = if bug == Bug::Scratch { Cause::Scratch } else { Cause::Outside };
        assert_eq!(
            (outcome.ok, outcome.cause, outcome.desyncs[0].tick),
            (false, Some(cause), BUG_TICK),
            "{bug:?}"
        );
        assert_is_the_planted_field(&outcome.desyncs[0]);
    }
}

#[test]
fn the_sync_test_also_covers_events_and_sanitize() {
    let [events, sanitize] = [Bug::FlickeringEvent, Bug::Sanitize]
        .map(|bug| ships(bug).synctest(&Scenario::default()).unwrap());
    assert_eq!(
        (events.desyncs[0].component.as_str(), events.desyncs[0].tick),
        ("events", BUG_TICK)
    );
    assert_eq!(sanitize.cause, Some(Cause::Sanitize));
}

#[test]
fn a_match_fails_against_the_offline_run_and_the_sessions_notice_too() {
    for bug in NOT_DETERMINISTIC {
        let outcome = ships(bug).run(&scenario("ticks = 120")).unwrap();
        assert_eq!(
            (outcome.ok, outcome.failures[0].check),
            (false, Check::Hashes),
            "{bug:?}: {outcome}"
        );
        assert_is_the_planted_field(&outcome.failures[0].fields[0]);
        assert_is_the_planted_field(&outcome.desyncs[0].field);
    }
}

#[test]
fn events_that_differ_between_runs_fail_though_every_hash_agrees() {
    let outcome = ships(Bug::FlickeringEvent).run(&Scenario::default()).unwrap();
    assert!(
        !outcome.ok && outcome.failures.iter().all(|failure| failure.check == Check::Events),
        "{outcome}"
    );
}

#[test]
fn a_panic_is_a_failure() {
    let outcome = ships(Bug::Panic).run(&Scenario::default()).unwrap();
    assert_eq!(
        (outcome.ok, outcome.failures[0].to_string()),
        (false, "a node panicked: planted".to_owned())
    );
}

#[test]
fn a_soak_finds_a_bug_that_needs_a_fault_and_shrinks_it_to_that_fault() {
    let subject = ships(Bug::NeedsEveryone).players(3..=3);
    subject.run(&scenario("players = 3")).unwrap().assert_ok();
    let outcome = subject.soak(0..16).unwrap();
    let small = &outcome
        .failures
        .iter()
        .min_by_key(|failure| failure.scenario.to_string().len())
        .unwrap()
        .scenario;
    assert!(
        small.ticks < 420 && small.spectators == 0 && small.link.loss_percent == 0.0,
        "{small}"
    );
    assert!(small.faults.len() <= 1, "{small}");
    assert!(!subject.run(&scenario(&small.to_string())).unwrap().ok);
}

#[test]
fn the_report_lists_the_fields_and_keeps_the_games_names_as_text() {
    let text =
        "ticks = 120\nfault = [{ tick = 20, node = 'player:1', kind = 'freeze', ticks = 9 }]";
    let page = ships(Bug::HiddenState).run(&scenario(text)).unwrap().report();
    assert!(page.contains("<td>Ship<td>luck") && page.contains("freeze of player:1 for 9 ticks"));
    assert!(page.contains("&#60;b&#62;ships") && !page.contains("<b>ships"));
    assert_eq!((page.matches("<svg").count(), page.matches("<polyline").count()), (5, 10));
    assert!(
        ["<script", "src=", "href=", "url(", "NaN"].iter().all(|foreign| !page.contains(foreign))
    );
}
