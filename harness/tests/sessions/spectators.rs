//! Spectators of peers, servers and other spectators.

use retick::prelude::*;
use retick_netcode::{EndReason, Event, Refusal, Replication, Session};

use crate::games::*;
use crate::rig::SERVER;

#[test]
fn a_spectator_drops_a_peer_who_is_not_its_host_on_the_same_tick() {
    let mut rig = peers(1, 3, link(80, 10, 20), |builder| builder);
    rig.add(10, spectator(0, 3));
    rig.run(120);
    rig.crash(2);
    rig.run(500);
    assert!(rig.node(10).leaves().len() == 1 && rig.node(10).leaves() == rig.node(1).leaves());
    rig.assert_agreement(Purses);
}

#[test]
fn a_chain_of_spectators_attaches_mid_match_and_plays_every_tick_evenly() {
    let mut rig = peers(1, 2, link(80, 15, 10), |builder| builder);
    rig.run(100);
    [(12, 11), (11, 10), (10, 1)]
        .into_iter()
        .for_each(|(address, host)| rig.add(address, spectator(host, 2)));
    rig.start();
    rig.run(600);
    let mut uneven = 0;
    for _ in 0..600 {
        let before = rig.session(12).view().time_ticks();
        rig.step();
        uneven += u32::from((rig.session(12).view().time_ticks() - before - 1.0).abs() > 0.25);
    }
    assert!(
        uneven <= 12 && rig.verified(0).since(rig.verified(12)) < 50,
        "{uneven} uneven frames, at {}",
        rig.verified(12)
    );
    assert!(rig.node(12).bells().windows(2).all(|pair| pair[1] == pair[0] + 1));
    rig.assert_agreement(Purses);
}

#[test]
fn a_delayed_spectator_stays_behind_and_plays_to_the_end_after_its_host_has_gone() {
    for replication in [Replication::Inputs, Replication::State] {
        let mut rig = served(1, 2, link(60, 5, 5), replication);
        rig.add(10, spectator(SERVER, 2).spectator_delay_ticks(600));
        rig.run(1500);
        assert!(
            (600..630).contains(&rig.verified(SERVER).since(rig.verified(10))),
            "{}",
            rig.verified(10)
        );
        rig.session(SERVER).leave();
        rig.run_until(700, |rig| rig.node(10).end_reason() == Some(EndReason::HostLeft));
        assert!(rig.verified(SERVER).since(rig.verified(10)) < 4);
        rig.assert_agreement(Purses);
    }
}

#[test]
fn after_an_outage_a_spectator_catches_up_smoothly_and_misses_nothing() {
    let mut rig = peers(1, 2, link(60, 0, 0), |builder| builder);
    rig.add(10, spectator(0, 2));
    rig.run(120);
    rig.black_out(10, 240);
    for _ in 0..900 {
        let before = rig.verified(10);
        rig.step();
        assert!(rig.verified(10).since(before) <= 3);
    }
    assert!(
        rig.verified(0).since(rig.verified(10)) < 15 && rig.session(10).stats().full_frames == 1
    );
    assert!(rig.node(10).bells().windows(2).all(|pair| pair[1] == pair[0] + 1));
}

#[test]
fn a_spectator_that_stops_acknowledging_holds_nobody_back_and_is_dropped() {
    let play = |with_spectator: bool| {
        let mut rig = peers(1, 2, link(60, 0, 0), |builder| builder);
        if with_spectator {
            rig.add(10, spectator(0, 2));
        }
        rig.run(60);
        rig.nodes.remove(&10);
        rig.run(600);
        let dropped = rig.node(0).count(|event| matches!(event, Event::Disconnected { .. }));
        assert_eq!((dropped, rig.session(0).links().count()), (usize::from(with_spectator), 1));
        [0, 1].map(|seat| (rig.verified(seat), rig.session(seat).stats().stalled_ticks))
    };
    assert_eq!(play(true), play(false));
}

#[test]
fn a_spectator_of_a_state_server_passes_state_on() {
    let mut rig = served(1, 2, link(60, 10, 10), Replication::State);
    rig.add(10, spectator(SERVER, 2));
    rig.add(11, spectator(10, 2));
    rig.run(400);
    assert!(
        rig.verified(11) > Tick(370) && rig.session(11).verified().players() == Players::first(2)
    );
    rig.assert_agreement(Purses);
}

#[test]
fn the_end_of_a_chain_gets_the_last_tick_though_its_link_was_down_when_the_host_left() {
    let mut rig = served(1, 2, link(30, 0, 0), Replication::Inputs);
    rig.add(10, spectator(SERVER, 2));
    rig.add(11, spectator(10, 2));
    rig.run(120);
    rig.black_out(11, 25);
    rig.session(SERVER).leave();
    rig.run_until(120, |rig| rig.node(11).end_reason() == Some(EndReason::HostLeft));
    assert_eq!(rig.verified(11), rig.verified(SERVER));
}

#[test]
fn a_spectator_can_be_kicked() {
    let mut rig = peers(1, 2, link(30, 0, 0), |builder| builder);
    rig.add(10, spectator(0, 2));
    rig.start();
    assert!(!rig.session(0).kick_spectator(1) && rig.session(0).kick_spectator(0));
    rig.run_until(30, |rig| rig.node(10).end_reason() == Some(EndReason::Kicked));
    assert_eq!(rig.session(0).links().count(), 1);
}

#[test]
fn a_client_feeds_no_spectators_and_any_other_host_eight() {
    let mut rig = served(1, 1, link(30, 0, 0), Replication::Inputs);
    rig.add(9, spectator(0, 1));
    (10..20).for_each(|address| rig.add(address, spectator(SERVER, 1)));
    rig.run(200);
    assert_eq!(rig.node(9).end_reason(), Some(EndReason::Refused(Refusal::Topology)));
    let full = (10..20).filter(|&address| {
        rig.node(address).end_reason() == Some(EndReason::Refused(Refusal::Full))
    });
    assert_eq!(full.count(), 2);
    assert_eq!(rig.session(SERVER).links().count(), 1 + 8);
}

#[test]
fn a_host_keeps_its_ticks_from_spectators_whatever_delay_they_choose() {
    for replication in [Replication::Inputs, Replication::State] {
        let mut rig = purses(1, link(60, 5, 5));
        let server = Session::server(Purses, 0).seats(1).local(0).replication(replication);
        rig.add(SERVER, server.least_spectator_delay_ticks(600));
        rig.add(10, spectator(SERVER, 1));
        for frame in 0..2400 {
            if frame == 1000 {
                rig.add(11, spectator(SERVER, 1).spectator_delay_ticks(100));
            }
            rig.step();
            let newest = rig.verified(SERVER).back(600);
            assert!(
                rig.nodes
                    .range(..SERVER)
                    .all(|(_, node)| node.session.predicted().tick() <= newest)
            );
        }
        assert!(
            [10, 11].iter().all(|&address| rig.verified(SERVER).since(rig.verified(address)) < 630)
        );
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_host_with_the_shortest_history_feeds_a_far_spectator() {
    for replication in [Replication::Inputs, Replication::State] {
        let mut rig = purses(1, link(400, 0, 5));
        rig.add(
            SERVER,
            Session::server(Purses, 0).seats(1).local(0).replication(replication).history_ticks(4),
        );
        rig.run(400);
        rig.add(10, spectator(SERVER, 1).history_ticks(4));
        rig.run(600);
        assert!(rig.verified(10) > Tick(900), "{replication:?}: {}", rig.verified(10));
        rig.assert_agreement(Purses);
    }
}
