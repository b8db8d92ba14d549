//! Rollback between peers who all stay.

use retick::mix;
use retick::prelude::*;
use retick_harness::network::{Direction, Outage};
use retick_netcode::limits::MAX_INPUT_BYTES;
use retick_netcode::{Event, InputDelay, Node, Session};

use crate::games::*;
use crate::rig::{Rig, peer};

#[test]
fn two_to_sixteen_peers_agree_through_loss_damage_and_reordering() {
    for seats in [2, 3, 16] {
        let mut bad = link(120, 40, 15);
        (bad.duplicate_percent, bad.corrupt_percent) = (10.0, 10.0);
        let mut rig = peers(seats.into(), seats, bad, |builder| builder.stop_at(Tick(300)));
        rig.run_until(1500, |rig| {
            rig.nodes.keys().all(|&address| rig.verified(address) == Tick(300))
        });
        rig.assert_agreement(Purses);
        let node = rig.node(0);
        Players::first(seats).iter().for_each(|player| node.assert_no_input_lost(player));
        assert_eq!(node.bells(), (1..=300).collect::<Vec<_>>());
        assert!(node.session.stats().rollbacks > 20 && node.session.stats().rejected_packets > 20);
        assert!(node.leaves().is_empty() && node.desyncs().is_empty());
    }
}

#[test]
fn a_peer_can_play_several_seats() {
    let mut rig = purses(1, link(80, 10, 10));
    rig.add(0, Session::peer(Purses, 0).local(0).local(2).remote(1, 1).remote(3, 1));
    rig.add(1, Session::peer(Purses, 0).local(1).local(3).remote(0, 0).remote(2, 0));
    rig.run(300);
    rig.assert_agreement(Purses);
    assert_eq!(rig.session(1).verified().players(), Players::first(4));
    Players::first(4).iter().for_each(|player| rig.node(1).assert_no_input_lost(player));
    rig.session(0).leave();
    rig.run_until(400, |rig| rig.session(1).verified().players().iter().eq([Player(1), Player(3)]));
}

#[test]
fn nodes_start_in_every_order_seconds_apart() {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    // The gaps meet every phase of the others' redialling.
    for (order, gap) in orders.into_iter().flat_map(|order| (0..20).map(move |gap| (order, gap))) {
        let mut rig = purses(gap.into(), link(50, 10, gap % 2 * 10));
        for seat in order {
            rig.run(3 * 60 + gap);
            rig.add(seat.into(), peer(Purses, 0, seat, 3));
        }
        rig.run_until(300, |rig| (0..3).all(|address| rig.verified(address) > Tick(60)));
        rig.assert_agreement(Purses);
        assert!(rig.nodes.values().all(|node| node.log[&Tick(1)].0.players == Players::first(3)));
    }
}

#[test]
fn constant_misprediction_on_a_long_link_is_no_desync() {
    let mut rig = Rig::new(1, link(300, 20, 5), |request| {
        mix(request.player.0.into(), request.tick.0.into()) as u8
    });
    (0..2).for_each(|seat| rig.add(seat.into(), peer(Purses, 0, seat, 2).window_ticks(16)));
    rig.run(900);
    rig.assert_agreement(Purses);
    assert!(rig.verified(0) > Tick(800) && rig.session(0).stats().rollbacks > 500);
    assert!(rig.nodes.values().all(|node| node.desyncs().is_empty()));
}

#[test]
fn rollbacks_of_exactly_the_window_match_the_offline_run() {
    for window in [1, 8, 62, 63, 64] {
        let mut rig = Rig::new(1, link(20, 0, 0), |request| {
            mix(request.player.0.into(), request.tick.0.into()) as u8
        });
        (0..2).for_each(|seat| rig.add(seat.into(), peer(Purses, 0, seat, 2).window_ticks(window)));
        rig.start();
        for _ in 0..3 {
            rig.run(20);
            rig.black_out(1, window + 10);
            rig.run(window + 10);
            assert_eq!(rig.session(0).stats().lead_ticks, window);
        }
        rig.run(30);
        rig.assert_agreement(Purses);
    }
}

#[test]
fn a_rollback_can_go_further_back_than_the_one_before() {
    // Seat 2 is quiet and far behind, so its guesses stand while seat 1 forces shallow rollbacks.
    // When its changed input comes at last, the rollback goes back past all of those.
    let mut rig = Rig::new(1, link(20, 0, 0), |request| match request.player.0 {
        2 => u8::from(request.tick > Tick(62)),
        seat => mix(seat.into(), request.tick.0.into()) as u8,
    });
    (0..3).for_each(|seat| rig.add(seat.into(), peer(Purses, 0, seat, 3).window_ticks(64)));
    rig.run_until(100, |rig| rig.session(2).predicted().tick() == Tick(60));
    let mut outage = Outage::blackout(2, rig.after(11));
    outage.direction = Direction::Send;
    rig.network.disturb(outage);
    let depths: Vec<_> =
        (0..20).map(|_| (rig.step(), rig.session(0).stats().last_rollback_ticks).1).collect();
    assert!(
        depths[..9].iter().all(|&depth| depth <= 3) && depths.iter().any(|&depth| depth >= 8),
        "{depths:?}"
    );
    rig.assert_agreement(Purses);
}

struct Bulky;

impl Game for Bulky {
    type Config = ();
    type Input = [[u64; 8]; MAX_INPUT_BYTES / 64];
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("bulky", 1)
    }

    fn setup(&self, (): &(), _: &mut Sim<Self>) {}

    fn tick(&self, _: &mut Sim<Self>) {}
}

fn noise(player: Player, tick: Tick) -> <Bulky as Game>::Input {
    std::array::from_fn(|row| {
        std::array::from_fn(|word| {
            mix(mix(player.0.into(), tick.0.into()), (row * 8 + word) as u64)
        })
    })
}

#[test]
fn a_spectator_keeps_up_with_records_that_fill_many_datagrams_in_a_round_trip() {
    let mut rig = Rig::new(1, link(200, 0, 0), |request| noise(request.player, request.tick));
    rig.add(0, Session::server(Bulky, ()).seats(3).local(0).local(1).local(2));
    rig.add(1, Session::spectator(Bulky, (), 0).seats(3));
    rig.run(900);
    assert!(rig.verified(0).since(rig.verified(1)) < 30 && rig.session(1).stats().full_frames == 1);
}

#[test]
fn the_largest_input_random_on_every_tick_is_never_lost_on_a_slow_link() {
    let mut rig = Rig::new(1, link(400, 30, 10), |request| noise(request.player, request.tick));
    rig.add(0, Session::peer(Bulky, ()).local(0).local(1).remote(2, 1).window_ticks(64));
    rig.add(1, Session::peer(Bulky, ()).local(2).remote(0, 0).remote(1, 0).window_ticks(64));
    rig.run_until(3000, |rig| rig.verified(1) > Tick(300));
    for (&tick, (record, _)) in &rig.node(1).log {
        assert!(
            Players::first(3)
                .iter()
                .all(|player| record.inputs[player.index()].input == noise(player, tick))
        );
    }
    // A datagram past the bound would be cut short on arrival, and fail its check.
    assert!(rig.nodes.values().all(|node| node.session.stats().rejected_packets == 0));
}

#[test]
fn an_outage_shorter_than_the_timeout_loses_nothing() {
    let mut rig = peers(1, 3, link(100, 10, 5), |builder| builder);
    rig.run(100);
    rig.black_out(2, 270);
    rig.run(700);
    rig.assert_agreement(Purses);
    let (other, node) = (Node::Peer(Player(2)), rig.node(0));
    let news = node.find(|event| {
        matches!(event, Event::Interrupted { .. } | Event::Resumed { .. }).then(|| event.clone())
    });
    assert_eq!(news, [Event::Interrupted { node: other }, Event::Resumed { node: other }]);
    node.assert_no_input_lost(Player(2));
    assert!(node.leaves().is_empty() && node.log.len() > 450);
}

#[test]
fn peers_whose_direct_link_is_down_play_on_through_a_third() {
    for direction in [Direction::Both, Direction::Send, Direction::Receive] {
        let mut rig = peers(1, 3, link(40, 5, 5), |builder| builder);
        rig.run(60);
        let mut outage = Outage::blackout(0, rig.after(1200));
        (outage.toward, outage.direction) = (Some(2), direction);
        rig.network.disturb(outage);
        rig.run(1200);
        assert!(rig.verified(2) > Tick(1150), "{direction:?}: {}", rig.verified(2));
        rig.run(200);
        rig.assert_agreement(Purses);
        assert!(rig.nodes.values().all(|node| node.leaves().is_empty()));
        assert_eq!(
            rig.session(0).links().filter(|link| !link.interrupted).count(),
            2,
            "{direction:?}"
        );
    }
}

#[test]
fn input_delay_changes_mid_match_without_losing_or_repeating_an_input() {
    let asked = std::rc::Rc::new(std::cell::RefCell::new(Vec::new()));
    let mut rig = peers(1, 2, link(100, 0, 0), |builder| builder);
    let (noted, first) = (asked.clone(), rig.session(0).predicted().tick().0 + 1);
    rig.script = Box::new(move |request| {
        noted.borrow_mut().extend((request.player == Player(0)).then_some(request.tick.0));
        held(request.player, request.tick)
    });
    for delay in [6, 2, 9, 0] {
        rig.session(0).set_input_delay(InputDelay::Fixed(delay)).unwrap();
        rig.run(60);
        assert_eq!(asked.borrow().last(), Some(&(rig.session(0).predicted().tick().0 + delay)));
    }
    assert!(asked.borrow().iter().copied().eq(first..=rig.session(0).predicted().tick().0));
    rig.node(1).assert_no_input_lost(Player(0));
    rig.assert_agreement(Purses);
}
