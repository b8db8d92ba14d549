//! A match has one outcome: a strict majority plays on, and every other side ends with no result.

use retick::prelude::*;
use retick_harness::network::Outage;
use retick_netcode::{EndReason, Minority, Status};

use crate::games::*;
use crate::rig::{Rig, peer};

fn cut(rig: &mut Rig<Purses>, side: &[u16], frames: u32) {
    let rest: Vec<_> =
        rig.nodes.keys().copied().filter(|address| !side.contains(address)).collect();
    for (&near, &far) in side.iter().flat_map(|near| rest.iter().map(move |far| (near, far))) {
        let mut outage = Outage::blackout(near, rig.after(frames));
        outage.toward = Some(far);
        rig.network.disturb(outage);
    }
}

fn playing(rig: &Rig<Purses>) -> Vec<u16> {
    let is_playing = |address: &u16| *rig.nodes[address].session.status() == Status::Playing;
    rig.nodes.keys().copied().filter(is_playing).collect()
}

#[test]
fn of_the_two_sides_of_a_cut_only_a_strict_majority_plays_on() {
    let cuts: [(u8, &[u16], &[u16]); 5] = [
        (2, &[1], &[]),
        (3, &[0], &[1, 2]),
        (4, &[0], &[1, 2, 3]),
        (4, &[0, 3], &[]),
        (5, &[0, 1], &[2, 3, 4]),
    ];
    for ((seats, side, survivors), seed) in
        cuts.into_iter().flat_map(|cut| (0..6).map(move |seed| (cut, seed)))
    {
        let mut rig = peers(seed, seats, link(100, 10, 10), |builder| builder);
        rig.run(100 + seed as u32);
        cut(&mut rig, side, 330);
        rig.run(900);
        assert_eq!(playing(&rig), survivors, "{seats} peers, seed {seed}");
        let reasons = rig.nodes.values().filter_map(|node| node.end_reason());
        reasons.for_each(|reason| assert_eq!(reason, EndReason::NoMajority));
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_cut_that_heals_about_at_the_timeout_never_gives_two_outcomes() {
    for (seats, frames) in
        (2..5).flat_map(|seats| (286..314).step_by(2).map(move |frames| (seats, frames)))
    {
        let mut rig = peers(frames.into(), seats, link(100, 10, 20), |builder| builder);
        rig.run(60);
        cut(&mut rig, &[0], frames);
        rig.run(900);
        assert!(
            playing(&rig).len() >= if seats == 2 { 0 } else { usize::from(seats) - 1 },
            "{seats} {frames}"
        );
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_start_at_90_percent_loss_gives_one_match_or_none() {
    for seed in 0..24 {
        let (mut rig, seats) = (purses(seed, link(100, 10, 90)), 2 + seed as u8 % 3);
        (0..seats).for_each(|seat| rig.add(seat.into(), peer(Purses, 0, seat, seats)));
        rig.run(3000);
        if rig.nodes.values().any(|node| !node.log.is_empty()) {
            rig.assert_agreement(Purses);
        }
        let has_majority = |&address: &u16| {
            2 * rig.nodes[&address]
                .log
                .first_key_value()
                .map_or(9, |(_, (record, _))| record.players.len())
                > usize::from(seats)
        };
        assert!(playing(&rig).iter().all(has_majority), "seed {seed}");
    }
}

#[test]
fn a_game_that_opts_in_plays_on_as_a_minority() {
    let mut rig = peers(1, 3, link(100, 0, 0), |builder| builder.minority(Minority::PlayOn));
    cut(&mut rig, &[0], 9000);
    rig.run(900);
    let players = [0, 1, 2].map(|address| rig.session(address).verified().players().len());
    assert_eq!((playing(&rig), players), (vec![0, 1, 2], [1, 2, 2]));
}

#[test]
fn the_last_peer_outlives_all_who_say_goodbye_through_runs_of_losses() {
    for seed in 0..30 {
        let mut wire = link(100, 10, 30);
        wire.burst_ticks = 4.0;
        let mut rig = peers(seed, 4, wire, |builder| builder);
        for leaver in 1..4 {
            rig.run([1, 40, 100][seed as usize % 3]);
            rig.session(leaver).leave();
        }
        // A process exits as soon as its session has ended.
        for _ in 0..600 {
            rig.step();
            rig.nodes
                .values_mut()
                .filter(|node| node.end_reason().is_some())
                .for_each(|node| node.every_frames = 0);
        }
        assert_eq!(
            (playing(&rig), rig.session(0).verified().players().len()),
            (vec![0], 1),
            "seed {seed}"
        );
        rig.assert_agreement(Purses);
    }
}

#[test]
fn one_of_two_that_leaves_in_an_outage_hands_over_all_it_verified_or_has_no_result() {
    for (frames, reason) in
        [(30, EndReason::Left), (250, EndReason::Left), (400, EndReason::NoMajority)]
    {
        let mut rig = peers(1, 2, link(100, 0, 0), |builder| builder);
        rig.run(100);
        rig.black_out(0, frames);
        rig.run(5);
        rig.session(0).leave();
        rig.run_until(400, |rig| rig.node(0).end_reason().is_some());
        rig.node(0).every_frames = 0;
        rig.run(600);
        let survivors = if reason == EndReason::Left { vec![1] } else { vec![] };
        assert_eq!((rig.node(0).end_reason(), playing(&rig)), (Some(reason), survivors));
        rig.assert_agreement(Purses);
    }
}

#[test]
fn one_of_two_that_is_kicked_leaves_the_match_to_the_other() {
    let mut rig = peers(1, 2, link(100, 10, 10), |builder| builder);
    rig.run(60);
    assert!(rig.session(0).kick(Player(1)));
    rig.run(120);
    assert_eq!((playing(&rig), rig.node(1).end_reason()), (vec![0], Some(EndReason::Kicked)));
    rig.assert_agreement(Purses);
}

#[test]
fn a_rejoiner_who_reaches_only_a_peer_that_was_cut_off_joins_nobody() {
    for wait_frames in [30, 200, 290, 400] {
        let mut rig = peers(1, 5, link(60, 0, 0), |builder| builder);
        rig.run(60);
        cut(&mut rig, &[0, 4], 9000);
        rig.run(wait_frames);
        rig.add(4, peer(Purses, 0, 4, 5));
        rig.run(2400);
        assert_eq!(playing(&rig), [1, 2, 3]);
        assert!(rig.node(4).end_reason().is_some());
        rig.assert_agreement(Purses);
    }
}

#[test]
fn two_rejoins_that_overlap_at_any_distance_are_seated_in_the_one_match() {
    for (gap, first) in (0..100).step_by(7).zip([300, 520, 800, 1030].into_iter().cycle()) {
        let mut rig = peers(gap.into(), 3, link(20 + gap, 0, 0), |builder| builder);
        rig.run(first);
        rig.add(1, peer(Purses, 0, 1, 3));
        rig.run(gap);
        rig.black_out(0, gap % 3 * 60);
        rig.add(2, peer(Purses, 0, 2, 3));
        rig.run(600);
        let is_whole = |node: &crate::rig::Node<Purses>| {
            node.session.verified().players().len() == 3
                && node.session.verified().tick() > Tick(first + 250)
                && node.desyncs().is_empty()
        };
        assert!(rig.nodes.values().all(is_whole), "a gap of {gap} frames");
        rig.assert_agreement(Purses);
    }
}

#[test]
fn rejoiners_who_say_so_never_found_a_match_however_many_they_are() {
    let mut rig = purses(1, link(20, 0, 0));
    (0..3).for_each(|seat| rig.add(seat.into(), peer(Purses, 0, seat, 3).rejoin()));
    rig.run(1900);
    assert!(
        rig.nodes
            .values()
            .all(|node| node.log.is_empty() && node.end_reason() == Some(EndReason::TimedOut))
    );
}
