//! The simulated network does what its settings say.

use std::time::Duration;

use retick_harness::network::{Direction, Link, Outage, SimulatedNetwork};
use retick_netcode::Transport;

const SENT: u32 = 20_000;

/// Sends a numbered datagram every 10 ms, which is a tick, and lists what arrives and when, in ms.
fn deliveries(seed: u64, change: impl FnOnce(&mut Link)) -> Vec<(Vec<u8>, u32)> {
    let (mut network, mut buffer, mut arrived) =
        (SimulatedNetwork::new(seed, 100, Link::default()), [0; 8], Vec::new());
    change(&mut network.link);
    for now_ms in 0..SENT * 10 + 500 {
        network.advance_to(Duration::from_millis(now_ms.into()));
        if now_ms % 10 == 0 && now_ms < SENT * 10 {
            network.socket(0).send(&1, &[now_ms.to_le_bytes(), [0; 4]].concat()).unwrap();
        }
        while let Some((len, _)) = network.socket(1).receive(&mut buffer).unwrap() {
            arrived.push((buffer[..len].to_vec(), now_ms));
        }
    }
    arrived
}

fn sent_ms(datagram: &[u8]) -> u32 {
    u32::from_le_bytes(datagram[..4].try_into().unwrap())
}

#[track_caller]
fn assert_near(found: usize, expected: f64) {
    assert!((found as f64 / expected - 1.0).abs() < 0.12, "{found} is not near {expected}");
}

#[test]
fn delay_is_half_the_round_trip_give_or_take_the_jitter_and_reorders() {
    let arrived = deliveries(1, |link| *link = Link::new(100.0, 20.0, 0.0));
    let delays: Vec<_> =
        arrived.iter().map(|(datagram, at_ms)| at_ms - sent_ms(datagram)).collect();
    assert_eq!(
        (delays.len(), delays.iter().min(), delays.iter().max()),
        (SENT as usize, Some(&31), Some(&70))
    );
    assert_eq!(delays.iter().sum::<u32>() / SENT, 50);
    assert!(!arrived.is_sorted_by_key(|(datagram, _)| sent_ms(datagram)));
}

#[test]
fn losses_have_the_given_share_and_come_in_runs_of_the_given_length() {
    for (burst_ticks, mean_run) in [(1.0, 1.25), (6.0, 6.0)] {
        let arrived =
            deliveries(2, |link| (link.loss_percent, link.burst_ticks) = (20.0, burst_ticks));
        let runs =
            arrived.array_windows().filter(|[before, after]| after.1 - before.1 > 10).count();
        assert_near(SENT as usize - arrived.len(), 4000.0);
        assert_near(runs, 4000.0 / mean_run);
    }
    assert_eq!(deliveries(2, |link| (link.loss_percent, link.burst_ticks) = (100.0, 6.0)), []);
}

#[test]
fn duplicates_and_damage_have_the_given_shares() {
    assert_near(deliveries(3, |link| link.duplicate_percent = 10.0).len() - SENT as usize, 2000.0);
    let arrived = deliveries(3, |link| link.corrupt_percent = 10.0);
    let damaged = arrived
        .iter()
        .filter(|(datagram, at_ms)| *datagram != [at_ms.to_le_bytes(), [0; 4]].concat());
    assert_near(damaged.count(), 2000.0);
}

#[test]
fn the_seed_decides_every_accident() {
    let [first, again, other] =
        [4, 4, 5].map(|seed| deliveries(seed, |link| *link = Link::new(50.0, 9.0, 5.0)));
    assert!(first == again && first != other);
}

#[test]
fn an_outage_takes_only_its_direction_and_link_and_ends() {
    let open_paths = |direction, toward, at_s| {
        let mut network = SimulatedNetwork::new(0, 60, Link::default());
        let mut outage = Outage::blackout('a', Duration::from_secs(2));
        (outage.direction, outage.toward) = (direction, toward);
        network.disturb(outage);
        network.advance_to(Duration::from_secs(at_s));
        [('a', 'b'), ('b', 'a'), ('a', 'c'), ('b', 'c')].map(|(from, to)| {
            network.socket(from).send(&to, b"?").unwrap();
            network.socket(to).receive(&mut [0]).unwrap().is_some()
        })
    };
    assert_eq!(open_paths(Direction::Both, None, 1), [false, false, false, true]);
    assert_eq!(open_paths(Direction::Send, None, 1), [false, true, false, true]);
    assert_eq!(open_paths(Direction::Receive, None, 1), [true, false, true, true]);
    assert_eq!(open_paths(Direction::Both, Some('b'), 1), [false, false, true, true]);
    assert_eq!(open_paths(Direction::Both, None, 2), [true; 4]);
}
