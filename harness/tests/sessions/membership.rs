//! Peers that leave, crash, are kicked, join late and come back.

use retick::prelude::*;
use retick_arena::Arena;
use retick_harness::network::{Direction, Outage};
use retick_netcode::{EndReason, Event, Refusal, Replication, Status};

use crate::games::*;
use crate::rig::{Rig, SERVER, peer};

fn all_see(rig: &Rig<Purses>, seats: &[u8]) -> bool {
    let players: Players = seats.iter().copied().map(Player).collect();
    seats.iter().all(|&seat| rig.nodes[&seat.into()].session.verified().players() == players)
}

#[test]
fn survivors_who_hold_different_last_inputs_drop_a_vanished_peer_on_one_tick() {
    for seed in 0..40 {
        let (mut rig, gone) =
            (peers(seed, 3, link(80, 10, 20), |builder| builder), (seed % 3) as u16);
        rig.run(60);
        let survivors: Vec<u16> = (0..3).filter(|&seat| seat != gone).collect();
        let mut outage = Outage::blackout(gone, rig.after(100));
        (outage.toward, outage.direction) = (Some(survivors[seed as usize % 2]), Direction::Send);
        rig.network.disturb(outage);
        rig.run(4);
        rig.crash(gone);
        rig.run(450);
        let leaves: Vec<_> = survivors.iter().map(|&seat| rig.node(seat).leaves()).collect();
        assert!(leaves[0] == leaves[1] && leaves[0].len() == 1, "seed {seed}: {leaves:?}");
        assert!(rig.verified(survivors[0]) > leaves[0][0].1 + 60);
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_peer_that_leaves_is_not_waited_for_and_its_last_command_counts() {
    for leaver in 0..3 {
        let mut rig = peers(1, 3, link(100, 0, 0), |builder| builder);
        rig.run(60);
        let key = rig.session(leaver).command(Player(leaver as u8), 5).unwrap();
        rig.run(2);
        rig.session(leaver).leave();
        let (stayer, before) = ((leaver + 1) % 3, rig.verified(0));
        rig.run(60);
        assert_eq!(rig.node(leaver).end_reason(), Some(EndReason::Left));
        assert_eq!(rig.session(stayer).verified().verdict(key), Some(Verdict::Accepted));
        assert!(rig.verified(stayer).since(before) > 50 && rig.node(stayer).leaves().len() == 1);
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_node_that_leaves_as_its_packets_are_lost_still_hands_over_all_that_it_verified() {
    let wire = || link(30, 0, 0);
    let topologies = [
        (peers(1, 2, wire(), |builder| builder), 0),
        (served(1, 2, wire(), Replication::Inputs), SERVER),
    ];
    for (mut rig, leaver) in topologies {
        rig.add(50, spectator(leaver, 2));
        rig.run(90);
        let mut outage = Outage::blackout(leaver, rig.after(20));
        outage.direction = Direction::Send;
        rig.network.disturb(outage);
        rig.run(6);
        rig.session(leaver).leave();
        assert!(rig.run_until(45, |rig| rig.node(leaver).end_reason().is_some()) >= 14);
        rig.run(30);
        let last = rig.verified(leaver);
        assert!([1, 50].iter().all(|address| rig.nodes[address].log.contains_key(&last)));
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_command_given_just_before_leaving_runs() {
    let wire = || link(100, 10, 10);
    for mut rig in
        [peers(1, 2, wire(), |builder| builder), served(1, 2, wire(), Replication::Inputs)]
    {
        rig.run(60);
        let key = rig.session(0).command(Player(0), 5).unwrap();
        rig.session(0).leave();
        rig.run(60);
        assert_eq!(rig.node(0).end_reason(), Some(EndReason::Left));
        assert_eq!(rig.session(1).verified().verdict(key), Some(Verdict::Accepted));
    }
}

#[test]
fn a_node_that_nobody_hears_leaves_after_a_second() {
    let mut rig = peers(1, 2, link(30, 0, 0), |builder| builder);
    rig.run(30);
    rig.black_out(0, 600);
    rig.run(4);
    rig.session(0).leave();
    assert!(rig.run_until(62, |rig| rig.node(0).end_reason() == Some(EndReason::Left)) >= 60);
}

#[test]
fn a_kicked_peer_is_told_and_the_rest_agree_on_the_tick() {
    let mut rig = peers(1, 4, link(100, 10, 10), |builder| builder);
    rig.run(60);
    assert!(
        rig.session(3).kick(Player(0))
            && !rig.session(3).kick(Player(0))
            && !rig.session(3).kick(Player(3))
    );
    rig.run_until(60, |rig| all_see(rig, &[1, 2, 3]));
    assert_eq!(rig.crash(0).end_reason(), Some(EndReason::Kicked));
    rig.run(60);
    rig.assert_agreement(Purses);
}

#[test]
fn a_peer_that_goes_deaf_or_mute_takes_nobody_with_it() {
    for direction in [Direction::Receive, Direction::Send, Direction::Both] {
        let mut rig = peers(1, 4, link(100, 20, 10), |builder| builder);
        rig.run(60);
        let mut outage = Outage::blackout(0, rig.after(600));
        outage.direction = direction;
        rig.network.disturb(outage);
        rig.run(900);
        assert!(all_see(&rig, &[1, 2, 3]) && rig.verified(1) > Tick(550), "{direction:?}");
        rig.crash(0);
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_peer_that_wakes_to_find_itself_dropped_ends_and_can_come_back() {
    let mut rig = peers(1, 3, link(100, 0, 0), |builder| builder);
    rig.run(60);
    rig.node(1).every_frames = 0;
    rig.run(600);
    rig.node(1).every_frames = 1;
    rig.run_until(60, |rig| rig.node(1).end_reason() == Some(EndReason::Dropped));
    rig.add(1, peer(Purses, 0, 1, 3));
    rig.run_until(120, |rig| all_see(rig, &[0, 1, 2]));
    rig.assert_agreement(Purses);
}

#[test]
fn a_peer_that_restarts_at_once_is_back_long_before_the_timeout_with_its_keys_counting_on() {
    let mut rig = peers(1, 2, link(100, 0, 0), |builder| builder);
    let old = rig.session(0).command(Player(0), 1).unwrap();
    rig.run(60);
    rig.add(0, peer(Purses, 0, 0, 2));
    rig.run_until(150, |rig| rig.node(1).leaves().len() == 1 && all_see(rig, &[0, 1]));
    let new = rig.session(0).command(Player(0), 2).unwrap();
    rig.run(30);
    assert_eq!(
        (new.number, rig.session(1).verified().verdict(new)),
        (old.number + 1, Some(Verdict::Accepted))
    );
    rig.node(1).assert_no_input_lost(Player(0));
    rig.assert_agreement(Purses);
}

#[test]
fn a_second_process_cannot_take_a_seat_that_is_being_played() {
    let mut rig = peers(1, 2, link(50, 0, 0), |builder| builder);
    rig.add(9, peer(Purses, 0, 1, 2));
    rig.run(200);
    assert_eq!(rig.crash(9).end_reason(), Some(EndReason::Refused(Refusal::SeatTaken(Player(1)))));
    assert!(rig.node(0).leaves().is_empty() && rig.verified(0) > Tick(190));
}

#[test]
fn a_founder_that_never_comes_is_left_out_and_can_join_later() {
    let mut rig = purses(1, link(50, 0, 0));
    (0..2).for_each(|seat| {
        rig.add(
            seat.into(),
            peer(Purses, 0, seat, 3).connect_timeout(std::time::Duration::from_secs(2)),
        )
    });
    rig.run_until(200, |rig| all_see(rig, &[0, 1]));
    rig.add(2, peer(Purses, 0, 2, 3));
    rig.run_until(120, |rig| all_see(rig, &[0, 1, 2]));
    rig.assert_agreement(Purses);
}

#[test]
fn a_peer_joins_a_thousand_body_arena_within_two_seconds_and_stalls_nobody_past_the_window() {
    let (mut rig, rules) = (arena(link(100, 0, 5)), arena_rules(1000));
    (0..2).for_each(|seat| rig.add(seat.into(), peer(Arena::default(), rules, seat, 2).vacant(2)));
    rig.start();
    rig.run(120);
    let stalls = |rig: &mut Rig<Arena>| [0, 1].map(|seat| rig.session(seat).stats().stalled_ticks);
    let before = stalls(&mut rig);
    rig.add(2, peer(Arena::default(), rules, 2, 3));
    let frames = rig.run_until(120, |rig| {
        rig.nodes.values().all(|node| node.session.verified().players().len() == 3)
    });
    rig.run(30);
    let stalled = stalls(&mut rig)
        .into_iter()
        .zip(before)
        .map(|(after, before)| after - before)
        .max()
        .unwrap();
    println!("joined after {frames} frames; the others stalled for at most {stalled} ticks");
    assert!(stalled <= 8, "stalled for {stalled} ticks");
    assert_eq!(
        (
            rig.session(2).status().clone(),
            rig.node(2).count(|event| matches!(event, Event::Jumped { .. }))
        ),
        (Status::Playing, 1)
    );
    rig.assert_agreement(Arena::default());
}

#[test]
fn peers_that_all_pause_drop_nobody_but_one_that_pauses_alone_is_dropped() {
    let mut rig = peers(1, 3, link(60, 0, 0), |builder| builder);
    for address in 0..3 {
        rig.run(2);
        rig.node(address).is_paused = true;
    }
    rig.run(1200);
    assert!(rig.nodes.values().all(|node| node.session.links().count() == 2));
    (0..2).for_each(|address| rig.node(address).is_paused = false);
    // Three timeouts, less the 32 ticks that were due when the pause ended.
    assert!(rig.run_until(1000, |rig| all_see(rig, &[0, 1])) >= 900 - 32);
}
