//! Matches played from a command line, with no window.

use std::time::Duration;

use clap::Parser;
use retick::{Game, Player, Tick};
use retick_arena::{Arena, Skill};
use retick_brawler::{Brawler, Profile, wins};
use retick_dash::Dash;
use retick_duel::{Duel, Fighter, Pad};
use retick_netcode::replay::Recorder;
use retick_netcode::{Event, Status, Wait};
use retick_physics::fighting::Dpad;

use super::*;
use crate::options::{GameName, Mode, Options};

const FRAME: Duration = Duration::from_micros(16_667);

fn options(line: &str) -> Options {
    Options::try_parse_from(["retick-play"].into_iter().chain(line.split_whitespace())).unwrap()
}

fn simulated<G: Playable>(line: &str) -> Simulated<G> {
    let options = options(line);
    Simulated::start(&options.settings, &options.simulation).unwrap()
}

fn idle(venue: &mut impl Venue, frames: u32) {
    (0..frames).for_each(|_| venue.update(FRAME, &mut |_| Default::default()).unwrap());
}

fn end(node: &Node<impl Playable, impl Address>) -> (Tick, u64) {
    (node.session.verified().tick(), node.session.verified().hash())
}

fn round_trip_ms(venue: &impl Venue) -> u128 {
    venue.node().session.links().next().unwrap().round_trip.as_millis()
}

#[test]
fn every_node_of_every_game_ends_on_one_hash_in_both_topologies() {
    fn check<G: Playable>(topology: &str) {
        let mut venue =
            simulated::<G>(&format!("--topology {topology} --bodies 10 --ticks 120 --bot"));
        idle(&mut venue, 300);
        assert_eq!(end(venue.node()).0, Tick(120));
        assert!(venue.nodes.iter().all(|(_, node)| end(node) == end(venue.node())));
    }
    for topology in ["peer", "server"] {
        check::<Arena>(topology);
        check::<Brawler>(topology);
        check::<Dash>(topology);
        check::<Duel>(topology);
    }
}

#[test]
fn the_hands_move_the_shown_fighter_and_the_bot_causes_rollbacks() {
    let mut venue = simulated::<Duel>("");
    let retreat = Pad { dpad: Dpad { left: true, ..Dpad::default() }, buttons: 0 };
    (0..150).for_each(|_| venue.update(FRAME, &mut |_| retreat).unwrap());
    let (_, fighter) = venue.node().session.verified().find_owned::<Fighter>(Player(0)).unwrap();
    assert!(fighter.at.x.round_int() < -200, "{}", fighter.at.x);
    assert!(venue.node().meter.samples.iter().any(|sample| sample.rollback_ticks > 0));
}

#[test]
fn a_chain_of_commands_gets_a_verdict_each() {
    let mut venue = simulated::<Arena>("--players 1 --bodies 0");
    idle(&mut venue, 90);
    let action = |skill| retick_arena::Action { skill, aim: Default::default() };
    venue.node_mut().command([Skill::Dash, Skill::Slam, Skill::Dash].map(action).into());
    idle(&mut venue, 60);
    let tally = venue.node().meter.tally;
    assert_eq!((tally.accepted, tally.refused), (2, 1));
}

#[test]
fn the_round_trip_follows_the_link_and_not_the_frame_rate() {
    let mut venue = simulated::<Duel>("--rtt-ms 40 --jitter-ms 0 --loss-percent 0");
    (0..30).for_each(|_| venue.update(6 * FRAME, &mut |_| Pad::default()).unwrap());
    assert!((40..80).contains(&round_trip_ms(&venue)), "{}", round_trip_ms(&venue));
    venue.network.link.rtt_ms = 300.0;
    idle(&mut venue, 300);
    assert!((280..350).contains(&round_trip_ms(&venue)), "{}", round_trip_ms(&venue));
}

#[test]
fn a_blackout_stalls_the_match_and_it_goes_on() {
    let mut venue = simulated::<Duel>("");
    idle(&mut venue, 60);
    venue.black_out(Duration::from_secs(1));
    idle(&mut venue, 120);
    assert!(venue.node().meter.samples.iter().any(|sample| sample.stalled));
    assert!(venue.node().events.iter().any(|event| matches!(event, Event::Resumed { .. })));
    assert_eq!(*venue.node().session.status(), Status::Playing);
}

#[test]
fn a_finished_duel_is_followed_by_one_rematch() {
    let mut venue = simulated::<Duel>("--bot");
    let count = |venue: &Simulated<Duel>| {
        venue.node().events.iter().filter(|event| matches!(event, Event::Restarted { .. })).count()
    };
    for _ in 0..60 {
        if count(&venue) == 0 {
            idle(&mut venue, 300);
        }
    }
    idle(&mut venue, 300);
    assert_eq!(count(&venue), 1);
    assert_eq!(venue.node().session.verified().finished_at(), None);
}

#[test]
fn a_recording_pauses_steps_seeks_and_ends_on_the_recorded_hash() {
    let mut venue = simulated::<Duel>("--bot --ticks 200");
    let mut recorder = Recorder::new(&venue.node().session, Vec::new());
    for _ in 0..300 {
        idle(&mut venue, 1);
        recorder.pull(&venue.node().session).unwrap();
    }
    let file = std::env::temp_dir().join(format!("retick-play-{}.replay", std::process::id()));
    std::fs::write(&file, recorder.finish(&venue.node().session).unwrap()).unwrap();
    let (game, mut playback) = (game_of(&file), Playback::<Duel>::open(&file).unwrap());
    std::fs::remove_file(file).unwrap();
    assert_eq!(game, Ok(GameName::Duel));

    playback.set_paused(true);
    playback.seek(Tick(50)).unwrap();
    idle(&mut playback, 10);
    playback.step();
    idle(&mut playback, 10);
    assert_eq!(playback.tick(), Tick(51));
    playback.set_speed(8.0);
    playback.set_paused(false);
    idle(&mut playback, 30);
    assert_eq!(end(playback.node()), end(venue.node()));
}

#[test]
fn a_client_joins_a_host_over_loopback_knowing_none_of_its_settings() {
    let Options { mode: Some(Mode::Host(host)), settings, .. } = options(
        "host --game duel --bind 127.0.0.1:0 --wait-for 2 --seed 5 --tick-rate 30 --ticks 60 --bot",
    ) else {
        panic!("that is a host's command line");
    };
    let mut host = Online::<Duel>::host(&settings, &host).unwrap();
    let address = host.title().rsplit(' ').next().unwrap();
    let Options { mode: Some(Mode::Join(join)), settings, .. } =
        options(&format!("join --server {address} --ticks 60 --bot"))
    else {
        panic!("that is a client's command line");
    };
    let mut client = Online::<Duel>::join(settings, &join, |_| idle(&mut host, 1)).unwrap();
    for _ in 0..1000 {
        idle(&mut host, 1);
        idle(&mut client, 1);
    }
    assert_eq!(client.node().player(), Some(Player(1)));
    assert_eq!(end(client.node()), (Tick(60), end(host.node()).1));
}

#[test]
fn a_brawl_waits_in_its_lobby_for_the_player_and_after_its_finish_for_their_vote() {
    for topology in ["peer", "server"] {
        let mut venue =
            simulated::<Brawler>(&format!("--topology {topology} --players 2 --name Red"));
        idle(&mut venue, 120);
        assert_eq!(venue.node().session.waiting_for(), [(Player(0), Wait::NotReady)]);
        venue.node_mut().session.set_ready(true);
        let off_the_edge =
            retick_brawler::Pad { dpad: Dpad { left: true, ..Dpad::default() }, buttons: 0 };
        (0..1200).for_each(|_| venue.update(FRAME, &mut |_| off_the_edge).unwrap());
        let node = venue.node_mut();
        assert_eq!(Profile::of(node.session.verified(), Player(0)).name.to_string(), "Red");
        assert!(
            node.company.has_voted(node.session.verified(), Player(1))
                && node.company.kill_cam().is_none()
        );
        node.company.vote(&node.session);
        idle(&mut venue, 60);
        let world = venue.node().session.verified();
        assert_eq!((world.finished_at(), wins(world, Player(1))), (None, 1));
    }
}

#[test]
fn offline_a_tuning_file_counts_whenever_it_is_saved_and_a_bad_one_is_told_of_once() {
    let file = std::env::temp_dir().join(format!("retick-play-{}.toml", std::process::id()));
    let text = String::from_utf8(Brawler::default().tuning().to_vec()).unwrap();
    std::fs::write(&file, &text).unwrap();
    let mut venue = Offline::<Brawler>::start(&options("").settings, Some(file.clone())).unwrap();
    let faster = text.replace("run_speed = 7", "run_speed = 9");
    for (saved, is_good) in [(&*faster, true), ("even = 3", false)] {
        std::fs::write(&file, saved).unwrap();
        idle(&mut venue, 30);
        assert_eq!((venue.retune().is_ok(), venue.retune()), (is_good, Ok(())));
        assert_eq!(venue.node().session.game().tuning(), faster.as_bytes());
    }
    std::fs::remove_file(file).unwrap();
}
