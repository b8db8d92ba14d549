//! Changes of address, real and pretended.

use retick_harness::network::Link;
use retick_netcode::Event;

use crate::fixture::*;
use crate::rig::{Rig, SERVER};
use crate::tap::{TAP, Tap};
use crate::targets::forger::{self, PROBE};

const THIEF: u16 = 77;

fn relocate(rig: &mut Match, from: u16, to: u16) {
    let node = rig.crash(from);
    rig.nodes.insert(to, node);
}

fn assert_nobody_left(rig: &Match) {
    let is_loss = |event: &Event<u8>| {
        matches!(event, Event::Left { .. } | Event::Disconnected { .. } | Event::Ended(_))
    };
    assert!(!rig.nodes.values().any(|node| node.events.iter().any(is_loss)));
}

#[test]
fn a_client_whose_address_changes_keeps_its_seat_among_many_links() {
    for is_encrypted in [false, true] {
        let mut rig = rig();
        rig.add(SERVER, locked(server().max_spectators(10), is_encrypted));
        rig.add(0, locked(client(SERVER), is_encrypted));
        (20..30).for_each(|address| rig.add(address, locked(spectator(SERVER), is_encrypted)));
        rig.start();
        for (from, to) in [(0, 5), (5, 6), (6, 0)] {
            relocate(&mut rig, from, to);
            let moved_at = rig.verified(SERVER);
            assert!(
                rig.run_until(300, |rig| rig.verified(to) > moved_at) < 32,
                "within about half a second"
            );
            rig.run(60);
            assert_plays_on(&mut rig, &[SERVER, to], Rig::step);
        }
        assert_nobody_left(&rig);
    }
}

#[test]
fn either_peer_can_move_on_a_lossy_link() {
    for (is_encrypted, mover) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
        let mut rig = rig();
        (0..2).for_each(|seat| {
            rig.add(seat.into(), locked(peer(seat, 1 - u16::from(seat)), is_encrypted))
        });
        rig.start();
        rig.run(30);
        rig.network.link = Link::new(60.0, 20.0, 30.0);
        relocate(&mut rig, mover, 9);
        rig.run(120);
        rig.network.link = Link::new(60.0, 0.0, 0.0);
        rig.run(400);
        assert_plays_on(&mut rig, &[1 - mover, 9], Rig::step);
        assert_nobody_left(&rig);
    }
}

#[test]
fn a_node_that_still_hears_at_its_old_address_is_followed_to_the_new_one() {
    let (mut rig, mut tap) = (guarded(), Tap::between(0, SERVER));
    rig.add(0, client(TAP).token(token(0)));
    tap.run(&mut rig, 60);
    let step = |rig: &mut Match| {
        rig.step();
        for (from, datagram) in [TAP, 9].map(|address| collect(rig, address)).concat() {
            if from == 0 { send(rig, 9, SERVER, &datagram) } else { send(rig, TAP, 0, &datagram) }
        }
    };
    (0..400).for_each(|_| step(&mut rig));
    assert_plays_on(&mut rig, &[SERVER, 0], step);
    assert_nobody_left(&rig);
}

#[test]
fn copies_sent_first_from_another_address_neither_steal_nor_stop_a_link() {
    let (mut rig, mut tap) = (guarded(), Tap::between(0, SERVER));
    rig.add(0, client(TAP).token(token(0)));
    tap.run(&mut rig, 60);
    let (mut cookie, mut challenges) = ([0; 16], 0);
    for frame in 0..300 {
        // For a second the real path is dead, which is the thief's best chance.
        let is_cut = (60..120).contains(&frame);
        rig.step();
        for (_, reply) in collect(&mut rig, THIEF) {
            assert_eq!(reply[0], forger::CHALLENGE, "it is sent nothing of the match");
            (cookie, challenges) = (reply[19..35].try_into().unwrap(), challenges + 1);
        }
        for (from, datagram) in collect(&mut rig, TAP) {
            if from == 0 {
                send(&mut rig, THIEF, SERVER, &datagram);
            }
            if from == 0 && datagram[0] == PROBE {
                send(
                    &mut rig,
                    THIEF,
                    SERVER,
                    &forger::rewrite(&datagram, |bytes| bytes[19..35].copy_from_slice(&cookie)),
                );
            }
            if !is_cut {
                send(&mut rig, TAP, if from == 0 { SERVER } else { 0 }, &datagram);
            }
        }
    }
    assert!(challenges > 3);
    assert_plays_on(&mut rig, &[SERVER, 0], |rig| tap.step(rig));
    assert_nobody_left(&rig);
}
