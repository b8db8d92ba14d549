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
    let hashes: Vec<_> = rig.nodes.values().map(|node| node.session.hash_at(tick).unwrap()).collect();
    assert!(
        tick > TAMPERED + 30 && hashes.iter().all(|&hash| hash == hashes[0]),
        "at tick {tick}: {hashes:x?}"
    );
    let took = |node: &crate::rig::Node<Purses>| node.count(|event| matches!(event, Event::Repaired { .. }));
    rig.nodes.iter().flat_map(|(&address, node)| vec![address; took(node)]).collect()
}

#[test]
fn one_changed_field_is_named_with_its_tick_at_every_window_and_the_match_goes_on() {
    for window in 0..=64 {
        let mut rig = peers(window.into(), 3, link(150, 20, 10), |builder| {
            builder.window_ticks(window).on_desync(OnDesync::Resync)
        });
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
        let mut rig = peers(1, seats, link(100, 10, 5), |builder| builder.on_desync(OnDesync::Resync));
        victims.iter().for_each(|&victim| rig.session(victim).tamper_at(TAMPERED));
        rig.run(600);
        assert_eq!(repaired(&mut rig), losers);
    }
}

#[test]
fn a_report_comes_once_with_both_snapshots_and_the_peers_play_on_apart() {
    let mut rig = peers(1, 2, link(100, 0, 0), |builder| builder);
    rig.session(1).tamper_at(TAMPERED);
    rig.run(900);
    let [desync] = &rig.node(0).desyncs()[..] else { panic!("expected one report") };
    let worlds = desync.snapshots.clone().unwrap().map(|snapshot| {
        let mut world = rig.session(0).starting_world().clone();
        world.restore(&snapshot).map(|()| world).unwrap()
    });
    assert_eq!((desync.with, &worlds[0].diff(&worlds[1], 9)), (Node::Peer(Player(1)), &desync.differences));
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
        assert!(rig.node(0).desyncs().is_empty() && rig.session(victim).stats().recovery_entries == 0);
    }
}

#[test]
fn the_spectator_of_a_peer_that_is_mended_ends_up_right_too() {
    let mut rig = peers(1, 3, link(100, 10, 5), |builder| builder.on_desync(OnDesync::Resync));
    rig.add(10, spectator(2, 3));
    rig.session(2).tamper_at(TAMPERED);
    rig.run(900);
    assert!(repaired(&mut rig).starts_with(&[2]));
}

#[test]
fn a_peer_that_will_not_be_mended_is_reported_only_once() {
    let mut rig = purses(1, link(100, 0, 0));
    rig.add(0, crate::rig::peer(Purses, 0, 0, 2).on_desync(OnDesync::Resync));
    rig.add(1, crate::rig::peer(Purses, 0, 1, 2));
    rig.session(1).tamper_at(TAMPERED);
    rig.run(900);
    assert!(rig.nodes.values().all(|node| node.desyncs().len() == 1));
}

#[test]
fn a_second_desync_after_a_repair_is_found_too() {
    let mut rig = peers(1, 3, link(100, 0, 0), |builder| builder.on_desync(OnDesync::Resync));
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
        assert_eq!((rig.node(SERVER).log[&tick].1, rig.node(10).desyncs().len()), (hash, 1), "seed {seed}");
    }
}
