//! Each way in which a match ends, and what is kept of it.

use crate::*;

#[test]
fn a_panic_ends_its_own_match_and_no_other_on_the_thread() {
    let rig = rig("");
    let mut bots = rig.bots(2, 90);
    bots.extend(rig.bots(1, PANICS_ON_TICK_20));
    play(&mut bots, |bots| bots[..2].iter().any(|bot| bot.final_hash.is_none())).unwrap();
    assert!(rig.ask("GET", "/metrics", "").1.contains("retick_players 2\n"));
    play(&mut bots[..2], |_| true).unwrap();

    let (sound, broken) = (rig.report(&bots[0].id), rig.report(&bots[2].id));
    assert_eq!((&sound["state"], &sound["result"]), (&json!("finished"), &json!(90)));
    assert_eq!(sound["hash"], format!("{:016x}", bots[0].final_hash.unwrap()));
    assert_eq!(broken["state"], "failed");
    assert!(broken["error"].as_str().unwrap().contains("planted in a tick"));
    let before_the_panic = rig.replay(&bots[2].id).verify(Brittle).unwrap().tick().0;
    assert!(before_the_panic < 20 && broken["tick"] == before_the_panic);

    let metrics = rig.ask("GET", "/metrics", "").1;
    for line in ["matches 0", "players 0", r#"matches_ended_total{state="failed"} 1"#] {
        assert!(metrics.contains(&format!("retick_{line}\n")), "{metrics}");
    }
    assert_eq!(rig.ask("GET", "/healthz", "").0, 200);
}

#[test]
fn a_match_that_lacks_a_player_ends_unstarted() {
    let rig = rig("--join-s 1");
    let (nobody, mut bots) = (rig.bots(1, 60), rig.bots(2, 60));
    _ = play(&mut bots[..1], |_| true);
    for id in [&nobody[0].id, &bots[0].id] {
        assert_eq!(rig.report(id)["state"], "not_started");
    }
}

#[test]
fn a_match_whose_players_vanish_ends_and_keeps_its_replay() {
    let rig = rig("--empty-s 1");
    let mut bots = rig.bots(2, u32::MAX);
    play_until_tick(&mut bots, 30);
    assert_eq!(rig.report(&bots[0].id)["state"], "emptied");
    let replay = rig.replay(&bots[0].id);
    assert!(replay.is_complete() && replay.verify(Brittle).unwrap().tick().0 > 30);
}

#[test]
fn a_match_that_never_finishes_ends_at_the_longest_time() {
    let rig = rig("--longest-s 3");
    let mut bots = rig.bots(1, u32::MAX);
    play(&mut bots, |_| true).unwrap();
    assert_eq!(rig.report(&bots[0].id)["state"], "too_long");
}

#[test]
fn a_draining_server_takes_no_order_and_lets_its_match_finish() {
    let rig = rig("");
    let mut bots = rig.bots(2, 90);
    rig.server.drain();
    assert_eq!(rig.ask("POST", "/matches", &order(2, 60).to_string()).0, 503);
    assert_eq!(["/readyz", "/healthz"].map(|path| rig.ask("GET", path, "").0), [503, 200]);
    play(&mut bots, |_| true).unwrap();
    rig.server.wait();
    let report = std::fs::read(rig.folder.path().join(format!("matches/{}.json", bots[0].id)));
    assert_eq!(serde_json::from_slice::<Value>(&report.unwrap()).unwrap()["state"], "finished");
}

/// A game that panics when a server puts its match away.
#[derive(Clone)]
struct Clinging;

impl Game for Clinging {
    type Config = ();
    type Input = u8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        Race.id()
    }

    fn setup(&self, (): &(), _: &mut Sim<Self>) {}

    fn tick(&self, _: &mut Sim<Self>) {}
}

impl Drop for Clinging {
    fn drop(&mut self) {
        let is_put_away = std::thread::current().name() == Some("archive");
        assert!(!is_put_away || std::thread::panicking(), "planted in drop");
    }
}

#[test]
fn a_panic_while_a_match_is_put_away_still_leaves_a_result() {
    let folder = TempDir::new().unwrap();
    let server = Fleet::new(Clinging).start(options(&folder, "--join-s 1")).unwrap();
    let rig = Rig { control: Control::new(server.control_address(), KEY), server, folder };
    let tickets = rig.control.order(&json!({ "seats": 1 })).unwrap();
    let report = rig.report(tickets["id"].as_str().unwrap());
    assert!(report["state"] == "failed" && report["error"].to_string().contains("planted in drop"));
}

#[test]
fn a_game_that_is_stuck_in_setup_shows_and_does_not_keep_a_server_from_stopping() {
    let rig = rig("");
    let control = Control::new(rig.server.control_address(), KEY);
    std::thread::spawn(move || control.order(&order(1, STICKS_IN_SETUP)).is_ok());
    until(|| (rig.ask("GET", "/healthz", "").0 == 503).then_some(()));
    let stopping = std::thread::spawn(move || drop(rig));
    until(|| stopping.is_finished().then_some(()));
}

#[test]
fn a_game_that_is_stuck_in_a_tick_does_not_keep_a_drain_from_ending() {
    let rig = rig("--longest-s 3");
    let mut unattended = order(1, STICKS_ON_TICK_20);
    unattended["wait_for"] = json!(0);
    rig.control.order(&unattended).unwrap();
    rig.server.drain();
    let waiting = std::thread::spawn(move || rig.server.wait());
    until(|| waiting.is_finished().then_some(()));
}
