//! Keeping time: stalls, drifting clocks, slow machines and the automatic input delay.

use std::time::Duration;

use retick::{Policy, Tick};
use retick_netcode::transport::NoNetwork;
use retick_netcode::{InputDelay, Session};

use crate::games::*;
use crate::rig::{Rig, SERVER, client, peer};

fn stalls(rig: &Rig<Purses>) -> Vec<u64> {
    rig.nodes.values().map(|node| node.session.stats().stalled_ticks).collect()
}

#[test]
fn lockstep_with_a_delay_just_over_the_one_way_latency_never_stalls_or_predicts() {
    let mut rig = peers(1, 2, link(96, 0, 0), |builder| {
        builder.window_ticks(0).input_delay(InputDelay::Fixed(3))
    });
    rig.run(30);
    let (before, tick) = (stalls(&rig), rig.verified(0));
    rig.run(1800);
    assert_eq!(stalls(&rig), before);
    assert!(rig.verified(0).since(tick).abs_diff(1800) <= 2);
    assert!(rig.nodes.values().all(|node| node.session.stats().predicted_entity_steps == 0));
    rig.assert_agreement(Purses);
}

#[test]
fn rollbacks_end_up_shared_when_one_peer_is_ahead_or_its_clock_drifts() {
    for (tick_rate, clock_rate, head_start) in
        [(30, 1.0, 10), (120, 1.0, 10), (30, 1.02, 0), (60, 0.97, 0), (120, 1.02, 0)]
    {
        let mut rig =
            peers(1, 2, link(100, 5, 0), |builder| builder.tick_rate(tick_rate).window_ticks(32));
        rig.frames_per_second = 240;
        rig.node(0).clock_rate = 0.0;
        rig.run(head_start * 240 / u32::from(tick_rate));
        rig.node(0).clock_rate = clock_rate;
        rig.run(240 * 900 / u32::from(tick_rate));
        let mut leads = [0.0; 2];
        for _ in 0..1000 {
            rig.step();
            (0..2).for_each(|seat| {
                leads[usize::from(seat)] += f64::from(rig.session(seat).stats().lead_ticks) / 1000.0
            });
        }
        assert!(
            (leads[0] - leads[1]).abs() < 1.5,
            "{tick_rate} Hz, clock {clock_rate}: leads of {leads:?}"
        );
        assert_eq!(stalls(&rig), [0, 0]);
    }
}

#[test]
fn pacing_keeps_the_tick_rate_and_one_packet_a_tick_at_any_frame_rate() {
    for frames_per_second in [60, 144, 1000] {
        let mut rig = peers(1, 4, link(100, 10, 5), |builder| builder.window_ticks(12));
        rig.frames_per_second = frames_per_second;
        let before = (rig.verified(0), rig.session(0).stats().packets_sent);
        rig.run(30 * frames_per_second);
        let (ticks, packets) =
            (rig.verified(0).since(before.0), rig.session(0).stats().packets_sent - before.1);
        assert!(ticks.abs_diff(1800) <= 12, "{ticks} ticks at {frames_per_second} frames a second");
        assert!(
            packets.abs_diff(3 * 1800) <= 100,
            "{packets} packets at {frames_per_second} frames a second"
        );
    }
}

#[test]
fn two_peers_at_200_ms_and_20_percent_loss_lose_fewer_than_53_ticks_in_600() {
    for seed in 0..20 {
        let mut rig = peers(seed, 2, link(200, 0, 20), |builder| builder);
        let before = rig.session(0).predicted().tick();
        rig.run(600);
        let lost = 600_u32.saturating_sub(rig.session(0).predicted().tick().since(before));
        assert!(
            lost < 53 && stalls(&rig).iter().all(|&stalled| stalled < 53),
            "seed {seed}: lost {lost}, {:?}",
            stalls(&rig)
        );
    }
}

#[test]
fn a_slow_or_frozen_peer_catches_up_within_its_budget() {
    let mut rig = peers(1, 2, link(40, 0, 0), |builder| builder.window_ticks(64).catch_up_ticks(8));
    rig.node(1).every_frames = 0;
    rig.run(200);
    rig.node(1).every_frames = 5;
    for _ in 0..600 {
        let before = rig.session(1).predicted().tick();
        rig.step();
        assert!(rig.session(1).predicted().tick().since(before) <= 8);
    }
    assert!(rig.verified(0) > Tick(550) && rig.node(0).leaves().is_empty());
    rig.assert_agreement(Purses);
}

#[test]
fn an_automatic_delay_follows_the_round_trip_up_and_down() {
    let mut rig = purses(1, link(20, 0, 0));
    (0..2).for_each(|seat| {
        rig.add(seat.into(), peer(Purses, 0, seat, 2).input_delay(InputDelay::Auto))
    });
    for (rtt_ms, expected) in [(20, 0..=0), (200, 3..=4), (500, 8..=10), (20, 0..=0)] {
        rig.network.link = link(rtt_ms, 0, 0);
        rig.run(900);
        let (delay, before) = (rig.session(0).stats().input_delay_ticks, stalls(&rig));
        assert!(expected.contains(&delay), "a delay of {delay} at {rtt_ms} ms");
        rig.run(120);
        assert_eq!(stalls(&rig), before, "at {rtt_ms} ms");
    }
    rig.assert_agreement(Purses);
}

#[test]
fn a_link_at_one_tick_a_second_is_never_taken_for_interrupted() {
    let mut rig = peers(1, 2, link(60, 0, 0), |builder| builder.tick_rate(1));
    rig.run(600);
    assert_eq!(
        rig.node(0).count(|event| matches!(event, retick_netcode::Event::Interrupted { .. })),
        0
    );
    assert!(rig.verified(0) >= Tick(9));
}

#[test]
fn a_client_that_hung_shows_the_present_again_in_the_same_short_time_at_any_tick_rate() {
    for tick_rate in [20, 30, 60, 120, 240] {
        let mut rig = purses(1, link(100, 0, 0));
        rig.add(SERVER, Session::server(Purses, 0).seats(1).tick_rate(tick_rate));
        rig.add(0, client(Purses, 0, 0, 1).tick_rate(tick_rate));
        rig.session(0).set_policy_for_all(Policy::Relay);
        rig.run(300);
        let lag_s = |rig: &mut Rig<Purses>| {
            (f64::from(rig.verified(SERVER).0) - rig.session(0).view().relay_time_ticks())
                / f64::from(tick_rate)
        };
        let usual_s = lag_s(&mut rig);
        rig.node(0).every_frames = 0;
        rig.run(240);
        rig.node(0).every_frames = 1;
        rig.run(150);
        assert!(
            lag_s(&mut rig) < usual_s + 0.1,
            "{tick_rate} Hz: {} s against {usual_s}",
            lag_s(&mut rig)
        );
    }
}

#[test]
fn a_client_makes_up_for_a_long_hang_as_soon_at_any_tick_rate() {
    let frames = [60, 240].map(|tick_rate| {
        let (mut rig, timeout) = (purses(1, link(100, 0, 0)), std::time::Duration::from_secs(30));
        rig.add(SERVER, Session::server(Purses, 0).seats(1).tick_rate(tick_rate).timeout(timeout));
        rig.add(0, client(Purses, 0, 0, 1).tick_rate(tick_rate).timeout(timeout));
        rig.run(120);
        rig.node(0).every_frames = 0;
        rig.run(1500);
        rig.node(0).every_frames = 1;
        rig.run_until(600, |rig| rig.verified(0) + u32::from(tick_rate) / 4 >= rig.verified(SERVER))
    });
    assert!(frames.iter().all(|&frames| frames < 90), "{frames:?}");
}

#[test]
fn the_first_step_of_an_offline_session_runs_a_tick() {
    let mut session = Session::offline(Purses, 0).local(0).start().unwrap();
    for tick in 1..4 {
        session.step();
        session.update(Duration::from_secs(tick.into()), &mut NoNetwork, |_| 0).unwrap();
        assert_eq!(session.verified().tick(), Tick(tick));
    }
}

#[test]
fn the_ticks_of_a_long_poll_are_not_run_in_a_burst() {
    let (mut session, at) = (Session::offline(Purses, 0).local(0).start().unwrap(), |frame| {
        Duration::from_secs(frame) / 60
    });
    (0..10).for_each(|frame| session.update(at(frame), &mut NoNetwork, |_| 0).unwrap());
    let before = session.verified().tick();
    (10..130).for_each(|frame| session.poll(at(frame), &mut NoNetwork).unwrap());
    session.update(at(130), &mut NoNetwork, |_| 0).unwrap();
    assert!(
        session.verified().tick().since(before) <= 2,
        "{before} to {}",
        session.verified().tick()
    );
}
