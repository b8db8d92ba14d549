//! A match outlives its host, with one outcome and no verified tick taken back.

use std::time::Duration;

use retick::prelude::*;
use retick_harness::network::Outage;
use retick_netcode::token::{Claims, Secret};
use retick_netcode::{EndReason, Event, Replication, Session, Status, Wait};

use crate::party::*;
use crate::rig::{Node, Rig, SERVER, client};

const TIMEOUT_FRAMES: u32 = 300;

fn migrating(seating: Seating, seed: u64, seats: u8) -> Rig<Party> {
    let (mut rig, replication) =
        (rig(seed, 5), [Replication::Inputs, Replication::State][seed as usize % 2]);
    let secure = |builder: crate::rig::Builder<Party>| {
        if seed % 4 < 2 { builder } else { builder.secret(Secret::from_bytes([3; 32])) }
    };
    seating.seat(
        &mut rig,
        (Rules::default(), seats),
        |builder| builder.host_migration().replication(replication),
        secure,
    );
    rig.run(60 + seed as u32);
    rig
}

/// The frames until every node has verified a tick that the old host never ran.
#[track_caller]
fn frames_to_resume(rig: &mut Rig<Party>, old_head: Tick) -> u32 {
    rig.run_until(900, |rig| {
        rig.nodes.iter().all(|(&address, node)| {
            address == SERVER || has_new_host(node) && node.session.verified().tick() > old_head
        })
    })
}

fn has_new_host(node: &Node<Party>) -> bool {
    node.count(|event| matches!(event, Event::HostChanged { .. })) > 0
}

#[track_caller]
fn assert_nothing_taken_back(rig: &mut Rig<Party>, old_host: Node<Party>) {
    rig.assert_plays_on();
    assert_eq!(rig.nodes.values().filter(|node| node.session.is_host()).count(), 1);
    rig.nodes.insert(SERVER, old_host);
    rig.assert_agreement(party());
    rig.crash(SERVER);
}

#[test]
fn play_resumes_within_two_seconds_of_a_goodbye() {
    let mut slowest = 0;
    for (seating, seats) in [
        (Seating::Hosted, 2),
        (Seating::Hosted, 4),
        (Seating::Dedicated, 1),
        (Seating::Dedicated, 8),
    ] {
        for seed in 0..8 {
            let mut rig = migrating(seating, seed, seats);
            let head = rig.session(SERVER).predicted().tick();
            rig.session(SERVER).leave();
            slowest = slowest.max(frames_to_resume(&mut rig, head));
            let old_host = rig.crash(SERVER);
            assert_nothing_taken_back(&mut rig, old_host);
        }
    }
    println!("{slowest} frames");
    assert!(slowest <= 120, "{slowest}");
}

#[test]
fn play_resumes_within_two_seconds_of_the_timeout_after_a_crash() {
    let mut slowest = 0;
    for (seating, seats) in [
        (Seating::Hosted, 3),
        (Seating::Hosted, 4),
        (Seating::Dedicated, 2),
        (Seating::Dedicated, 8),
    ] {
        for seed in 0..8 {
            let mut rig = migrating(seating, seed, seats);
            let old_host = rig.crash(SERVER);
            slowest = slowest.max(frames_to_resume(&mut rig, old_host.session.predicted().tick()));
            assert_nothing_taken_back(&mut rig, old_host);
            assert_eq!(rig.session(1).verified().players().len(), rig.nodes.len());
            assert_eq!(
                rig.node(1)
                    .count(|event| *event == Event::Waiting(vec![(Player::SERVER, Wait::NewHost)])),
                1
            );
        }
    }
    println!("{slowest} frames");
    assert!(slowest <= TIMEOUT_FRAMES + 120, "{slowest}");
}

#[test]
fn the_survivor_with_the_newest_ticks_takes_over() {
    for seed in 0..4 {
        let mut rig = migrating(Seating::Hosted, seed, 4);
        (1..3).for_each(|address| rig.black_out(address, 50));
        rig.run(45);
        let (old_host, newest) = (rig.crash(SERVER), rig.verified(3));
        assert!(newest > rig.verified(1) + 25);
        frames_to_resume(&mut rig, newest);
        assert!(
            rig.all(
                |node| node.count(|event| *event == Event::HostChanged { host: Player(3) }) == 1
            )
        );
        assert_nothing_taken_back(&mut rig, old_host);
    }
}

#[test]
fn only_a_side_with_the_majority_goes_on() {
    // The host is seat 0, and may go on with half: the rest could then choose nobody.
    let cuts: [(u8, &[u16], &[u16]); 4] = [
        (4, &[SERVER], &[1, 2, 3]),
        (4, &[SERVER, 1], &[1, SERVER]),
        (5, &[SERVER, 1], &[2, 3, 4]),
        (2, &[SERVER], &[SERVER]),
    ];
    for ((seats, side, survivors), seed) in
        cuts.into_iter().flat_map(|cut| (0..4).map(move |seed| (cut, seed)))
    {
        let mut rig = migrating(Seating::Hosted, seed, seats);
        for (&near, far) in
            side.iter().flat_map(|near| (1..seats.into()).map(move |far| (near, far)))
        {
            let mut outage = Outage::blackout(near, rig.after(1500));
            outage.toward = Some(far);
            if !side.contains(&far) {
                rig.network.disturb(outage);
            }
        }
        rig.run(1400);
        let playing: Vec<_> = rig
            .addresses()
            .into_iter()
            .filter(|address| rig.nodes[address].is(Status::Playing))
            .collect();
        assert_eq!(playing, survivors, "{seats} seats, seed {seed}");
        assert!(
            rig.all(|node| node.end_reason().is_none_or(|reason| reason == EndReason::NoMajority))
        );
        rig.assert_agreement(party());
    }
}

#[test]
fn a_host_that_is_cut_off_gains_no_majority_by_kicks_or_by_filling_their_seats() {
    const NEWCOMER: u16 = 9;
    for (seats, seed) in [3, 4, 5].into_iter().flat_map(|seats| [0, 1].map(|seed| (seats, seed))) {
        let mut rig = migrating(Seating::Hosted, seed, seats);
        for far in 1..seats.into() {
            let mut outage = Outage::blackout(SERVER, rig.after(1500));
            outage.toward = Some(far);
            rig.network.disturb(outage);
        }
        rig.run(60);
        (2..seats).for_each(|seat| _ = rig.session(SERVER).kick(Player(seat)));
        if seats == 3 {
            rig.add(NEWCOMER, Seating::Hosted.guest(Rules::default(), 2, seats));
        }
        rig.run(1300);
        assert_eq!(rig.node(SERVER).end_reason(), Some(EndReason::NoMajority), "{seats} seats");
        assert!((1..seats.into()).all(|far| rig.node(far).is(Status::Playing)), "{seats} seats");
        rig.nodes.remove(&NEWCOMER);
        rig.assert_agreement(party());
    }
}

#[test]
fn a_host_outlives_the_kicks_that_are_answered_and_seats_others_there() {
    for (seating, seed) in [(Seating::Hosted, 0), (Seating::Hosted, 1), (Seating::Dedicated, 4)] {
        let mut rig = migrating(seating, seed, 4);
        (1..4).for_each(|seat| _ = rig.session(SERVER).kick(Player(seat)));
        rig.run(TIMEOUT_FRAMES + 120);
        for address in 1..4 {
            assert_eq!(rig.crash(address).end_reason(), Some(EndReason::Kicked));
        }
        rig.add(9, seating.guest(Rules::default(), 2, 4));
        rig.run(120);
        rig.assert_plays_on();
    }
}

#[test]
fn commands_messages_and_a_pause_outlast_one_host_after_another() {
    for seed in 0..4 {
        let mut rig = rig(seed, 5);
        let house = |builder: crate::rig::Builder<Party>| {
            builder.host_migration().pause_limit(Duration::from_secs(600))
        };
        Seating::Hosted.seat(&mut rig, (Rules::default(), 5), house, |builder| builder);
        rig.run(60);
        for round in 0..3 {
            let host = *rig.nodes.iter().find(|(_, node)| node.session.is_host()).unwrap().0;
            let guests: Vec<_> =
                rig.addresses().into_iter().filter(|&address| address != host).collect();
            for &guest in &guests {
                rig.session(guest).command(Player(guest as u8), 1).unwrap();
                rig.session(guest).broadcast(&[round]).unwrap();
            }
            rig.run(seed as u32 * 3);
            rig.crash(host);
            rig.run(10);
            rig.session(guests[0]).pause().unwrap();
            rig.run(TIMEOUT_FRAMES + 180);
            assert!(rig.all(|node| node.session.is_paused()), "seed {seed}, round {round}");
            rig.session(guests[0]).resume();
            rig.assert_plays_on();
        }
        let [one, other] = rig.addresses()[..] else { panic!("two are left") };
        let heard =
            rig.node(one).messages().into_iter().filter(|message| u16::from(message.0) == other);
        assert_eq!(heard.map(|message| message.1[0]).collect::<Vec<_>>(), [0, 1, 2]);
        assert_eq!(walker(rig.session(one).verified(), other as u8).gifts, 3);
    }
}

#[test]
fn holders_of_tokens_find_each_other_and_their_spectator_follows() {
    let (mut rig, secret) = (rig(1, 5), Secret::from_bytes([4; 32]));
    let token = |seats| secret.issue(Claims { match_id: 1, seats, expires_at_unix_s: 999, id: 0 });
    let server = Session::server(party(), Rules::default()).seats(3).wait_for(3).host_migration();
    rig.add(SERVER, server.secret(secret.clone()).admit_tokens(1, Duration::ZERO));
    (0..3).for_each(|seat| {
        rig.add(
            seat.into(),
            client(party(), Rules::default(), seat, 3).token(token(Players::only(Player(seat)))),
        )
    });
    rig.add(
        20,
        Session::spectator(party(), Rules::default(), SERVER).seats(3).token(token(Players::NONE)),
    );
    rig.start();
    rig.run(100);
    rig.crash(SERVER);
    rig.run(TIMEOUT_FRAMES + 180);
    rig.assert_plays_on();
    assert_eq!(rig.node(20).count(|event| matches!(event, Event::Jumped { .. })), 0);
}

#[test]
fn a_spectator_whose_feed_dies_moves_to_another() {
    for (seating, feed) in [(Seating::Peers, 0), (Seating::Hosted, 20)] {
        let mut rig = seating.plain(2, 5, |builder| builder.host_migration());
        let spectator = |host| Session::spectator(party(), Rules::default(), host).seats(SEATS);
        rig.add(20, spectator(if seating == Seating::Peers { 1 } else { SERVER }));
        rig.add(21, spectator(feed));
        rig.start();
        rig.run(100);
        rig.crash(feed);
        rig.run(TIMEOUT_FRAMES + 180);
        rig.assert_plays_on();
    }
}

#[test]
fn without_the_setting_the_match_ends_with_its_host() {
    let mut rig = Seating::Hosted.plain(3, 0, |builder| builder);
    rig.session(SERVER).leave();
    rig.run(120);
    assert_eq!(rig.node(1).end_reason(), Some(EndReason::HostLeft));
}
