//! Separate processes over loopback UDP.
#![expect(clippy::disallowed_types, reason = "the system is asked for free ports")]

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;

use crate::{Finished, items, retick, start};

fn two_free_addresses() -> String {
    let sockets = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    sockets.map(|socket| socket.local_addr().unwrap().to_string()).join(",")
}

#[test]
fn two_peers_end_on_the_same_hash_and_record_the_same_match() {
    let line = format!("peer --game arena --bodies 10 --ticks 120 --peers {} --json", two_free_addresses());
    let peers = [0, 1].map(|seat| start(&format!("{line} --seat {seat} --record peer-{seat}.replay")));
    let [first, second] = peers.map(|peer| Finished::of(peer).json(0)["nodes"][0].take());
    assert_eq!((&first["verified_tick"], &first["hash"]), (&120.into(), &second["hash"]));
    assert_eq!(retick("diff peer-0.replay peer-1.replay").text(0), "ok: they agree up to tick 120\n");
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
    let joiners =
        ["--spectate", "--clients 8"].map(|who| start(&format!("join {game} --server {address} {who}")));
    let [watched, played] = joiners.map(|joiner| Finished::of(joiner).json(0));
    let hash = Finished::of(server).json(0)["nodes"][0]["hash"].take();
    let nodes = [items(&watched["nodes"]), items(&played["nodes"])].concat();
    assert!(
        nodes.len() == 9 && nodes.iter().all(|node| node["hash"] == hash && node["verified_tick"] == 120)
    );
}
