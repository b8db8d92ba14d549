//! The matches that these tests disturb.

use std::time::Duration;

use retick::{Player, Players};
use retick_harness::network::Link;
use retick_netcode::token::{Claims, Secret, Token};
use retick_netcode::{EndReason, Refusal, Session, Status, Transport};

use crate::rig::{Builder, Rig, SERVER};
use crate::targets::game::{Race, Rules, bot};

pub type Match = Rig<Race>;

pub const RULES: Rules = Rules { finish_tick: 0 };
pub const SEATS: u8 = 4;
pub const MATCH_ID: u64 = 81;
pub const UNIX_TIME_S: u64 = 1_800_000_000;

pub fn secret() -> Secret {
    Secret::from_bytes([42; 32])
}

pub fn claims(seat: u8) -> Claims {
    Claims {
        match_id: MATCH_ID,
        seats: Players::only(Player(seat)),
        expires_at_unix_s: UNIX_TIME_S + 60,
        id: 1,
    }
}

pub fn token(seat: u8) -> Token {
    secret().issue(claims(seat))
}

pub fn rig() -> Match {
    Rig::new(1, Link::new(60.0, 0.0, 0.0), bot)
}

pub fn server() -> Builder<Race> {
    Session::server(Race, RULES).seats(SEATS)
}

pub fn client(host: u16) -> Builder<Race> {
    Session::client(Race, RULES, host).seats(SEATS).connect_timeout(Duration::from_secs(4))
}

pub fn spectator(host: u16) -> Builder<Race> {
    Session::spectator(Race, RULES, host).seats(SEATS).connect_timeout(Duration::from_secs(4))
}

/// One of two peers, which finds the other at `address`.
pub fn peer(seat: u8, address: u16) -> Builder<Race> {
    Session::peer(Race, RULES).local(seat).remote(1 - seat, address)
}

pub fn locked(builder: Builder<Race>, is_encrypted: bool) -> Builder<Race> {
    if is_encrypted { builder.secret(secret()) } else { builder }
}

/// A server that admits tokens, and nobody else yet.
pub fn guarded() -> Match {
    let mut rig = rig();
    let server = server().secret(secret()).max_spectators(64);
    rig.add(SERVER, server.admit_tokens(MATCH_ID, Duration::from_secs(UNIX_TIME_S)));
    rig
}

pub fn send(rig: &mut Match, from: u16, to: u16, datagram: &[u8]) {
    rig.network.socket(from).send(&to, datagram).unwrap();
}

/// All that has come to an address at which there is no session, with its senders.
pub fn collect(rig: &mut Match, address: u16) -> Vec<(u16, Vec<u8>)> {
    let (mut socket, mut buffer) = (rig.network.socket(address), [0; 1500]);
    std::iter::from_fn(|| {
        socket.receive(&mut buffer).unwrap().map(|(len, from)| (from, buffer[..len].to_vec()))
    })
    .collect()
}

pub fn links(rig: &mut Match, address: u16) -> usize {
    rig.session(address).links().count()
}

pub fn rejected(rig: &mut Match, address: u16) -> u64 {
    rig.session(address).stats().rejected_packets
}

/// Why a new node is turned away. All the while, `host` must make no link for it.
#[track_caller]
pub fn refusal_of(rig: &mut Match, host: u16, builder: Builder<Race>) -> Refusal {
    const ADDRESS: u16 = 50;
    let before = links(rig, host);
    rig.add(ADDRESS, builder);
    rig.run_until(400, |rig| {
        assert_eq!(links(rig, host), before);
        *rig.session(ADDRESS).status() != Status::Connecting
    });
    match rig.crash(ADDRESS).session.status() {
        Status::Ended(EndReason::Refused(refusal)) => refusal.clone(),
        other => panic!("it was not refused: {other:?}"),
    }
}

/// Asserts that while `step` runs for a second, each of `nodes` keeps pace and they all agree.
#[track_caller]
pub fn assert_plays_on(rig: &mut Match, nodes: &[u16], mut step: impl FnMut(&mut Match)) {
    let before: Vec<_> = nodes.iter().map(|&node| rig.verified(node)).collect();
    (0..60).for_each(|_| step(rig));
    for (&node, before) in nodes.iter().zip(before) {
        assert!(rig.verified(node).since(before) >= 52, "node {node}: {:?}", rig.session(node));
    }
    rig.assert_agreement(Race);
}
