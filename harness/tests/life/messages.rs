//! The game's messages arrive once and in order, within their limits, and hold up no input.

use retick::prelude::*;
use retick_harness::network::Outage;
use retick_netcode::limits::MAX_MESSAGE_BYTES;
use retick_netcode::{MessageError, Session};

use crate::party::*;
use crate::rig::SERVER;

#[test]
fn they_arrive_once_and_in_order_over_a_bad_link() {
    for seating in SEATINGS {
        let mut rig = seating.plain(1, 30, |builder| builder);
        rig.add(20, Session::spectator(party(), Rules::default(), seating.host()).seats(SEATS));
        rig.start();
        for number in 0..100_u8 {
            let sender = rig.session(1);
            if number % 2 == 0 {
                sender.broadcast(&[number])
            } else {
                sender.send_message(Player(2), &[number])
            }
            .unwrap();
            rig.run(u32::from(number % 3));
        }
        rig.run(300);
        let every =
            |step| (0..100).step_by(step).map(|number| (1, vec![number])).collect::<Vec<_>>();
        for address in rig.addresses() {
            let expected = match address {
                1 => Vec::new(),
                2 => every(1),
                _ => every(2),
            };
            assert_eq!(rig.node(address).messages(), expected, "{seating:?} {address}");
        }
    }
}

#[test]
fn peers_that_cannot_reach_each_other_talk_through_the_rest() {
    let mut rig = Seating::Peers.plain(2, 0, |builder| builder);
    let mut cut = Outage::blackout(1, rig.after(900));
    cut.toward = Some(2);
    rig.network.disturb(cut);
    for number in 0..20 {
        rig.session(1).send_message(Player(2), &[number]).unwrap();
        rig.run(if number == 9 { 120 } else { 3 });
    }
    rig.run(120);
    let expected: Vec<_> = (0..20).map(|number| (1, vec![number])).collect();
    assert_eq!(rig.node(2).messages(), expected);
    rig.run(900);
    assert_eq!((rig.node(2).messages(), rig.node(3).messages()), (expected, Vec::new()));
}

#[test]
fn a_flood_is_refused_at_the_sender_and_costs_no_input() {
    for seating in SEATINGS {
        let mut rig = seating.plain(3, 0, |builder| builder);
        rig.run(120);
        let before: Vec<_> = rig.nodes.values().map(|node| node.session.stats()).collect();
        let mut sent = 0;
        for _ in 0..600 {
            for address in 1..4 {
                match rig.session(address).broadcast(&[1; MAX_MESSAGE_BYTES]) {
                    Ok(()) => sent += 1,
                    Err(error) => assert_eq!(error, MessageError::TooFast),
                }
            }
            rig.step();
        }
        rig.run(60);
        // Eight seconds' worth at once, and then ten seconds at the rate.
        assert_eq!((sent, rig.node(seating.address(0)).messages().len()), (3 * 17, 3 * 17));
        for (node, before) in rig.nodes.values().zip(before) {
            let after = node.session.stats();
            assert_eq!(
                (after.late_inputs, after.stalled_ticks),
                (before.late_inputs, before.stalled_ticks),
                "{seating:?}"
            );
        }
    }
}

#[test]
fn one_that_cannot_be_sent_says_why() {
    let mut rig = Seating::Dedicated.plain(4, 0, |builder| builder);
    rig.add(20, Session::spectator(party(), Rules::default(), SERVER).seats(SEATS));
    rig.start();
    assert_eq!(rig.session(20).broadcast(b""), Err(MessageError::NotInMatch));
    assert_eq!(rig.session(1).broadcast(&[0; 1025]), Err(MessageError::TooLarge(1025)));
    for seat in [Player(1), Player(9), Player(200)] {
        assert_eq!(rig.session(1).send_message(seat, b""), Err(MessageError::NoSuchPlayer(seat)));
    }
    rig.session(1).send_message(Player::SERVER, b"up").unwrap();
    rig.session(SERVER).send_message(Player(3), b"down").unwrap();
    rig.run(30);
    assert_eq!(rig.node(SERVER).messages(), [(1, b"up".to_vec())]);
    assert_eq!(rig.node(3).messages(), [(Player::SERVER.0, b"down".to_vec())]);
}

#[test]
fn the_last_words_of_one_who_leaves_arrive() {
    for (seating, seed) in
        SEATINGS.into_iter().flat_map(|seating| (0..5).map(move |seed| (seating, seed)))
    {
        let mut rig = seating.plain(seed, 20, |builder| builder);
        rig.session(1).broadcast(b"bye").unwrap();
        rig.session(1).leave();
        rig.run(240);
        assert_eq!(rig.node(2).messages(), [(1, b"bye".to_vec())], "{seating:?} {seed}");
    }
}

#[test]
fn a_peer_that_comes_back_gets_none_of_what_was_said_before() {
    let mut rig = Seating::Peers.plain(5, 0, |builder| builder);
    rig.session(1).broadcast(b"to all who are here").unwrap();
    rig.session(1).send_message(Player(3), b"to the first on this seat").unwrap();
    rig.run(30);
    // While 2 is out of its reach, 1 gives the others its recent messages to pass on.
    rig.add(3, crate::rig::peer(party(), Rules::default(), 3, SEATS));
    rig.run(150);
    let mut cut = Outage::blackout(1, rig.after(120));
    cut.toward = Some(2);
    rig.network.disturb(cut);
    rig.run(90);
    rig.session(1).broadcast(b"welcome back").unwrap();
    rig.run(120);
    assert_eq!(rig.node(3).messages(), [(1, b"welcome back".to_vec())]);
}
