//! Separate processes over loopback UDP.
#![expect(clippy::disallowed_types, reason = "the system is asked for free ports")]

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;

use retick_netcode::token::{Claims, Secret};

use crate::{Finished, command, items, retick, start, write};

fn two_free_addresses() -> String {
    let sockets = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    sockets.map(|socket| socket.local_addr().unwrap().to_string()).join(",")
}

#[test]
fn two_peers_end_on_the_same_hash_and_record_the_same_match() {
    let line = format!(
        "peer --game arena --bodies 10 --ticks 120 --peers {} --json",
        two_free_addresses()
    );
    let peers =
        [0, 1].map(|seat| start(&format!("{line} --seat {seat} --record peer-{seat}.replay")));
    let [first, second] = peers.map(|peer| Finished::of(peer).json(0)["nodes"][0].take());
    assert_eq!((&first["verified_tick"], &first["hash"]), (&120.into(), &second["hash"]));
    assert_eq!(
        retick("diff peer-0.replay peer-1.replay").text(0),
        "ok: they agree up to tick 120\n"
    );
}

#[test]
fn peers_that_differ_refuse_each_other_and_say_how() {
    let line = format!("peer --game minimal --peers {} --wait-s 2", two_free_addresses());
    let peers = [0, 1].map(|seat| start(&format!("{line} --seat {seat} --seed {seat}")));
    let said = peers.map(|peer| Finished::of(peer).text(1)).concat();
    assert!(said.contains("another config"), "{said}");
}

#[test]
fn a_server_its_clients_and_a_spectator_end_on_the_same_hash() {
    let game = "--game minimal --players 8 --ticks 120 --json";
    let mut server = start(&format!("serve {game} --bind 127.0.0.1:0"));
    let mut greeting = String::new();
    BufReader::new(server.stderr.as_mut().unwrap()).read_line(&mut greeting).unwrap();
    let address = greeting.strip_prefix("listening on ").unwrap();
    let joiners = ["--spectate", "--clients 8"]
        .map(|who| start(&format!("join {game} --server {address} {who}")));
    let [watched, played] = joiners.map(|joiner| Finished::of(joiner).json(0));
    let hash = Finished::of(server).json(0)["nodes"][0]["hash"].take();
    let nodes = [items(&watched["nodes"]), items(&played["nodes"])].concat();
    assert!(
        nodes.len() == 9
            && nodes.iter().all(|node| node["hash"] == hash && node["verified_tick"] == 120)
    );
}

#[test]
fn a_server_that_hides_draws_its_own_dice_and_its_clients_may_see_different_worlds() {
    let game = "--game duel --ticks 30 --json";
    let starting_hashes = [(); 2].map(|()| {
        let mut server = start(&format!(
            "serve {game} --replication visible --bind 127.0.0.1:0 --record dice.replay --force"
        ));
        let mut greeting = String::new();
        BufReader::new(server.stderr.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        let address = greeting.strip_prefix("listening on ").unwrap();
        retick(&format!("join {game} --server {address} --clients 2")).json(0);
        Finished::of(server).json(0);
        let file = std::fs::read(crate::folder().join("dice.replay")).unwrap();
        let game = retick_duel::Duel::default();
        let replay = retick_netcode::replay::Replay::read(&game, file).unwrap();
        retick_netcode::Session::replay(game, replay).unwrap().starting_world().hash()
    });
    assert_ne!(starting_hashes[0], starting_hashes[1]);
}

#[test]
fn a_server_with_a_secret_takes_tokens_from_a_file_or_the_environment_and_nobody_else() {
    let (game, secret) = ("--game minimal --players 2 --ticks 60 --encrypted", Secret::generate());
    let token = |seat| {
        let seats = retick::Players::only(retick::Player(seat));
        secret.issue(Claims { match_id: 81, seats, expires_at_unix_s: u64::MAX, id: 0 }).reveal()
    };
    write("secret", secret.reveal() + "\n");
    write("token", token(0));
    let mut server = start(&format!(
        "serve {game} --json --bind 127.0.0.1:0 --secret-file secret --match-id 81"
    ));
    let mut greeting = String::new();
    BufReader::new(server.stderr.as_mut().unwrap()).read_line(&mut greeting).unwrap();
    let join = format!("join {game} --server {}", greeting.strip_prefix("listening on ").unwrap());
    let stranger = retick(&join.replace("--encrypted", "")).text(1);
    assert!(stranger.contains("do not share a secret"), "{stranger}");
    let from_file = start(&format!("{join} --json --token-file token"));
    let from_environment =
        command(&format!("{join} --json")).env("RETICK_TOKEN", token(1)).spawn().unwrap();
    let hashes = [server, from_file, from_environment]
        .map(|node| Finished::of(node).json(0)["nodes"][0]["hash"].take());
    assert!(hashes.iter().all(|hash| *hash == hashes[0]));
}

#[test]
fn without_a_secret_a_node_does_not_leave_loopback_unasked() {
    // They all stop before they open a socket.
    for line in [
        "peer --seat 0 --peers 0.0.0.0:7000,127.0.0.1:7001",
        "join --server 0.0.0.0:7000",
        "serve --bind 0.0.0.0:0",
    ] {
        assert!(retick(line).text(2).contains("add a secret or a token, or --insecure"), "{line}");
    }
    assert!(retick("serve --encrypted").text(2).contains("needs a secret"));
    assert!(retick("serve --secret-file absent").text(2).contains("cannot read absent"));
}
