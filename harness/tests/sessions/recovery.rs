//! A server and a client that loses frames.

use retick::prelude::*;
use retick_arena::Arena;
use retick_harness::network::{Direction, Outage};
use retick_netcode::{EndReason, Replication, Status};

use crate::games::*;
use crate::rig::{Rig, SERVER, client};
use crate::server::{Drift, download};

fn lose<G: Game>(rig: &mut Rig<G>, direction: Direction, percent: u32, frames: u32) {
    let mut outage = Outage::blackout(0, rig.after(frames) + std::time::Duration::from_millis(1));
    (outage.direction, outage.loss_percent) = (direction, percent.into());
    rig.network.disturb(outage);
}

fn is_recovering<G: Game>(rig: &mut Rig<G>) -> bool {
    rig.session(0).links().any(|link| link.recovering)
}

#[test]
fn a_run_of_up_to_20_lost_frames_is_replayed_from_the_next_one_with_nothing_resent() {
    for replication in [Replication::Inputs, Replication::State] {
        let mut rig = served(1, 2, link(100, 0, 0), replication);
        rig.run(60);
        let (sent, ticks) = (rig.session(SERVER).stats().packets_sent, rig.verified(SERVER));
        for lost in 1..=20 {
            lose(&mut rig, Direction::Receive, 100, lost);
            rig.run(lost + 5);
            assert!(rig.verified(SERVER).since(rig.verified(0)) <= 4, "after {lost} lost frames");
            rig.run(40);
        }
        let stats = rig.session(SERVER).stats();
        assert_eq!(stats.packets_sent - sent, 2 * u64::from(rig.verified(SERVER).since(ticks)));
        assert_eq!((stats.full_frames, stats.recovery_entries), (2, 0));
        assert_eq!(rig.node(0).bells(), (1..=rig.verified(0).0).collect::<Vec<_>>());
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_link_with_no_loss_never_enters_recovery_however_long_it_is() {
    for rtt_ms in (0..=1000).step_by(50) {
        for (replication, bodies) in
            [(Replication::Inputs, 1), (Replication::State, 1), (Replication::State, 300)]
        {
            let mut rig = Rig::new(1, link(rtt_ms, rtt_ms / 50, 0), |_| 0);
            rig.add(
                SERVER,
                retick_netcode::Session::server(Drift, (bodies, bodies))
                    .seats(1)
                    .replication(replication),
            );
            rig.run(30);
            rig.add(0, client(Drift, (bodies, bodies), 0, 1));
            rig.start();
            rig.run(240);
            let stats = rig.session(SERVER).stats();
            assert_eq!(
                (stats.recovery_entries, stats.full_frames),
                (0, 1),
                "{replication:?} at {rtt_ms} ms"
            );
            assert!(rig.verified(SERVER).since(rig.verified(0)) <= rtt_ms * 33 / 1000 + 2);
        }
    }
}

fn recovers_from_heavy_loss<G: Game>(mut rig: Rig<G>) {
    rig.run(60);
    let healthy = download(&mut rig, 2);
    let (other, before) = (rig.session(1).stats(), rig.session(0).predicted().tick());
    lose(&mut rig, Direction::Both, 50, 600);
    let worst = (0..10).map(|_| download(&mut rig, 1)).max().unwrap();
    let predicted = rig.session(0).predicted().tick().since(before);
    assert!(
        predicted > 500,
        "it predicted only {predicted} ticks; {healthy} bytes a second in health"
    );
    assert!(rig.session(0).stats().recovery_entries > 0, "{healthy} bytes a second in health");
    let frames = rig.run_until(120, |rig| !is_recovering(rig));
    rig.run(120);
    let entries = rig.session(0).stats().recovery_entries;
    println!(
        "{healthy} bytes a second in health and at most {worst} under loss; {entries} entries; back after {frames} frames"
    );
    assert!(
        worst <= healthy
            && (1..=2).contains(&entries)
            && rig.session(SERVER).stats().recovery_entries == entries
    );
    assert!(rig.verified(SERVER).since(rig.verified(0)) <= 4);
    let now = rig.session(1).stats();
    assert_eq!(
        (now.full_frames, now.late_inputs, now.stalled_ticks),
        (other.full_frames, other.late_inputs, other.stalled_ticks)
    );
}

#[test]
fn half_the_packets_lost_for_ten_seconds_is_recovered_from_without_flapping_or_flooding() {
    for seed in 0..3 {
        let mut rig = Rig::new(seed, link(100, 0, 0), |_| 0);
        serve(&mut rig, || Drift, (1000, 1000), 2, Replication::State);
        recovers_from_heavy_loss(rig);
    }
}

#[test]
fn a_thousand_body_arena_recovers_from_heavy_loss_too() {
    let mut rig = arena(link(100, 0, 0));
    serve(&mut rig, Arena::default, arena_rules(1000), 2, Replication::State);
    (0..2).for_each(|seat| rig.session(seat).set_policy_for_all(Policy::PredictedIfOwned));
    recovers_from_heavy_loss(rig);
}

#[test]
fn a_frame_that_lacks_a_fragment_is_neither_verified_nor_acknowledged() {
    // Frames of 11 fragments, of which some but hardly ever all get through.
    let mut rig = Rig::new(1, link(0, 0, 0), |_| 0);
    serve(&mut rig, || Drift, (1000, 1000), 1, Replication::State);
    rig.run(60);
    lose(&mut rig, Direction::Receive, 70, 21);
    rig.step();
    let (verified, received) = (rig.verified(0), rig.session(0).stats().packets_received);
    rig.run(19);
    assert!(rig.verified(0) == verified && rig.session(0).stats().packets_received > received + 20);
    // Had any been acknowledged, the next frame would name a baseline that the client does not
    // have.
    rig.run(30);
    assert!(rig.verified(SERVER).since(rig.verified(0)) <= 1);
    assert_eq!(
        (rig.session(0).stats().rejected_packets, rig.session(0).stats().full_frames),
        (0, 1)
    );
    rig.assert_agreement(Drift);
}

#[test]
fn each_delta_is_applied_to_the_baseline_that_it_names_however_acks_are_reordered() {
    let mut rig = served(1, 2, link(200, 95, 0), Replication::State);
    rig.run(900);
    rig.assert_agreement(Purses);
    assert!(rig.verified(0) > Tick(850));
    assert!(
        rig.nodes
            .values()
            .all(|node| node.session.stats().rejected_packets == 0 && node.desyncs().is_empty())
    );
}

#[test]
fn a_blackout_of_any_length_ends_in_a_resumed_match_or_a_disconnect_to_rejoin_from() {
    let lengths = [1, 30, 59, 61, 120, 250, 290, 299, 300, 301, 310, 600, 4000];
    for (frames, direction) in lengths
        .into_iter()
        .flat_map(|n| [Direction::Both, Direction::Send, Direction::Receive].map(|d| (n, d)))
    {
        for replication in [Replication::Inputs, Replication::State] {
            let mut rig = served(1, 2, link(100, 10, 0), replication);
            rig.run(30);
            lose(&mut rig, direction, 100, frames);
            rig.run(frames + 150);
            let case = format!("{frames} frames, {direction:?}, {replication:?}");
            if let Some(reason) = rig.node(0).end_reason() {
                assert!(
                    frames > 280 && matches!(reason, EndReason::TimedOut | EndReason::Dropped),
                    "{case}: {reason}"
                );
                rig.add(0, client(Purses, 0, 0, 2));
                rig.run(120);
            }
            let late = rig.session(SERVER).stats().late_inputs;
            rig.run(60);
            assert_eq!(
                (rig.session(0).status().clone(), rig.session(SERVER).stats().late_inputs),
                (Status::Playing, late),
                "{case}"
            );
            assert!(
                rig.session(0).verified().players().len() == 2 && !is_recovering(&mut rig),
                "{case}"
            );
            rig.assert_agreement(Purses);
        }
    }
}

#[test]
fn a_client_that_only_polls_still_acknowledges_state() {
    let mut rig = served(1, 1, link(60, 0, 0), Replication::State);
    rig.node(0).is_paused = true;
    rig.run(300);
    assert_eq!(rig.session(SERVER).stats().recovery_entries, 0);
}
