//! Desyncs: found, explained and mended.

use retick::prelude::*;
use retick_netcode::{EndReason, Event, Node, OnDesync, Replication};

use crate::games::*;
use crate::rig::{Rig, SERVER};

const TAMPERED: Tick = Tick(50);

/// Asserts that `address` reported the one changed field, on its exact tick.
#[track_caller]
fn assert_explained(rig: &mut Rig<Purses>, address: u16) {
    let desyncs = rig.node(address).desyncs();
    assert!(!desyncs.is_empty(), "node {address} reported nothing");
    for desync in desyncs {
        let [found] = &desync.differences[..] else { panic!("{desync:?}") };
        assert_eq!(
            (desync.tick, found.component.as_str(), found.field.as_str()),
            (TAMPERED, "Purse", "coins")
        );
        let values = found.values.clone().map(|value| value.parse::<u32>().unwrap());
        assert!(values[0] ^ values[1] == 1 && found.entity.is_some());
    }
}

/// The nodes that took another's world, once all hold the same one again.
#[track_caller]
fn repaired(rig: &mut Rig<Purses>) -> Vec<u16> {
    let tick = rig.nodes.keys().map(|&address| rig.verified(address)).min().unwrap();
    let hashes: Vec<_> =
        rig.nodes.values().map(|node| node.session.hash_at(tick).unwrap()).collect();
    assert!(
        tick > TAMPERED + 30 && hashes.iter().all(|&hash| hash == hashes[0]),
        "at tick {tick}: {hashes:x?}"
    );
    let took = |node: &crate::rig::Node<Purses>| {
        node.count(|event| matches!(event, Event::Repaired { .. }))
    };
    rig.nodes.iter().flat_map(|(&address, node)| vec![address; took(node)]).collect()
}

#[test]
fn one_changed_field_is_named_with_its_tick_at_every_window_and_the_match_goes_on() {
    for window in 0..=64 {
        let mut rig =
            peers(window.into(), 3, link(150, 20, 10), |builder| builder.window_ticks(window));
        let victim = (window % 3) as u16;
        rig.session(victim).tamper_at(TAMPERED);
        rig.run_until(2000, |rig| rig.verified(0) > TAMPERED);
        rig.run(600);
        (0..3).for_each(|address| assert_explained(&mut rig, address));
        assert_eq!(repaired(&mut rig), [victim], "window {window}");
        assert_eq!(rig.node(victim).desyncs().len(), 2);
    }
}

#[test]
fn on_a_tie_the_side_with_the_lowest_seat_wins() {
    for (seats, victims, losers) in
        [(2, vec![0], vec![1]), (2, vec![1], vec![1]), (4, vec![0, 3], vec![1, 2])]
    {
        let mut rig = peers(1, seats, link(100, 10, 5), |builder| builder);
        victims.iter().for_each(|&victim| rig.session(victim).tamper_at(TAMPERED));
        rig.run(600);
        assert_eq!(repaired(&mut rig), losers);
    }
}

#[test]
fn a_report_comes_once_with_both_snapshots_and_peers_built_only_to_report_play_on_apart() {
    let mut rig = peers(1, 2, link(100, 0, 0), |builder| builder.on_desync(OnDesync::Report));
    rig.session(1).tamper_at(TAMPERED);
    rig.run(900);
    let [desync] = &rig.node(0).desyncs()[..] else { panic!("expected one report") };
    let worlds = desync.snapshots.clone().unwrap().map(|snapshot| {
        let mut world = rig.session(0).starting_world().clone();
        world.restore(&snapshot).map(|()| world).unwrap()
    });
    assert_eq!(
        (desync.with, &worlds[0].diff(&worlds[1], 9)),
        (Node::Peer(Player(1)), &desync.differences)
    );
    assert_eq!(worlds[0].hash(), rig.node(0).log[&TAMPERED].1);
    assert!(rig.verified(0) > Tick(850));
}

#[test]
fn sessions_built_to_stop_report_first() {
    let mut rig = peers(1, 2, link(100, 0, 10), |builder| builder.on_desync(OnDesync::Stop));
    rig.session(0).tamper_at(TAMPERED);
    rig.run(400);
    for address in 0..2 {
        assert_explained(&mut rig, address);
        assert_eq!(rig.node(address).end_reason(), Some(EndReason::Desync));
    }
}

#[test]
fn a_client_or_spectator_that_differs_is_reported_on_both_ends_and_repaired() {
    for (replication, victim) in
        [(Replication::Inputs, 1), (Replication::State, 1), (Replication::Inputs, 10)]
    {
        let mut rig = served(1, 2, link(100, 0, 0), replication);
        rig.add(10, spectator(SERVER, 2));
        rig.session(victim).tamper_at(TAMPERED);
        rig.run(300);
        [victim, SERVER].into_iter().for_each(|address| assert_explained(&mut rig, address));
        assert_eq!(repaired(&mut rig), [victim], "{replication:?}");
        assert!(
            rig.node(0).desyncs().is_empty() && rig.session(victim).stats().recovery_entries == 0
        );
    }
}

#[test]
fn the_spectator_of_a_peer_that_is_mended_ends_up_right_too() {
    let mut rig = peers(1, 3, link(100, 10, 5), |builder| builder);
    rig.add(10, spectator(2, 3));
    rig.session(2).tamper_at(TAMPERED);
    rig.run(900);
    assert!(repaired(&mut rig).starts_with(&[2]));
}

#[test]
fn peers_that_cannot_be_repaired_part_and_only_a_majority_plays_on() {
    for (seats, survivors) in [(2, 0), (3, 2)] {
        let (mut rig, odd) = (purses(1, link(100, 0, 0)), seats - 1);
        for seat in 0..seats {
            let peer = crate::rig::peer(Purses, 0, seat, seats);
            rig.add(seat.into(), if seat == odd { peer.on_desync(OnDesync::Report) } else { peer });
        }
        rig.session(odd.into()).tamper_at(TAMPERED);
        rig.run(900);
        assert_eq!(rig.node(0).desyncs().len(), 1);
        assert_eq!(
            rig.nodes.values().filter(|node| node.end_reason().is_none()).count(),
            survivors
        );
        assert!(rig.node(odd.into()).end_reason().is_some());
    }
}

#[test]
fn peers_that_differ_again_after_every_repair_end() {
    let mut rig = peers(1, 2, link(100, 0, 0), |builder| builder);
    rig.run_until(2400, |rig| {
        let next = rig.session(1).predicted().tick() + 1;
        if next.0.is_multiple_of(11) {
            rig.session(1).tamper_at(next);
        }
        rig.nodes.values().all(|node| node.end_reason() == Some(EndReason::Desync))
    });
}

#[test]
fn a_spectators_open_dispute_does_not_hold_up_the_repair_of_its_host() {
    let mut rig = peers(1, 3, link(100, 0, 0), |builder| builder);
    rig.add(10, spectator(2, 3));
    rig.session(10).tamper_at(TAMPERED);
    // It vanishes with the dispute open, which its host then keeps for seconds.
    rig.run_until(200, |rig| !rig.node(10).desyncs().is_empty());
    rig.crash(10);
    let tick = rig.session(2).predicted().tick() + 1;
    rig.session(2).tamper_at(tick);
    rig.run_until(90, |rig| {
        rig.node(2).count(|event| matches!(event, Event::Repaired { .. })) == 1
    });
}

#[test]
fn a_second_desync_after_a_repair_is_found_too() {
    let mut rig = peers(1, 3, link(100, 0, 0), |builder| builder);
    rig.session(1).tamper_at(TAMPERED);
    rig.run(500);
    rig.session(2).tamper_at(Tick(600));
    rig.run(400);
    assert_eq!(repaired(&mut rig), [1, 2]);
    assert!(rig.node(0).desyncs().iter().map(|desync| desync.tick).eq([TAMPERED, Tick(600)]));
}

#[test]
fn a_delayed_spectator_is_repaired_without_skipping_its_delay() {
    for seed in 0..8 {
        let mut rig = served(seed, 1, link(100, 0, 30), Replication::Inputs);
        rig.add(10, spectator(SERVER, 1).spectator_delay_ticks(300));
        rig.session(10).tamper_at(Tick(150));
        rig.run(1500);
        assert!(rig.node(10).bells().windows(2).all(|pair| pair[1] == pair[0] + 1), "seed {seed}");
        let (tick, hash) = (rig.verified(10), rig.session(10).verified().hash());
        assert_eq!(
            (rig.node(SERVER).log[&tick].1, rig.node(10).desyncs().len()),
            (hash, 1),
            "seed {seed}"
        );
    }
}
