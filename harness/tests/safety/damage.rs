//! Datagrams that are damaged, forged or played again.

use retick::Player;
use retick::engine::put_varint;
use retick_netcode::{Event, Status};

use crate::fixture::*;
use crate::rig::SERVER;
use crate::tap::{Bits, TAP, Tap};
use crate::targets::forger::{self, ANSWER, CHALLENGE, CONTROL, FRAGMENT, HELLO, PACKET, nonce_of};
use crate::targets::game::{Plant, Race};

fn tapped_peers(is_encrypted: bool) -> (Match, Tap) {
    let (mut rig, mut tap) = (rig(), Tap::between(0, 1));
    (0..2).for_each(|seat| rig.add(seat.into(), locked(peer(seat, TAP), is_encrypted)));
    tap.run(&mut rig, 90);
    (rig, tap)
}

/// Sends peer 1 what `forge` makes of each of peer 0's datagrams, ahead of the real one. All must
/// be counted, and the match must be the one that is played without them.
fn assert_all_are_dropped(mut forge: impl FnMut(&[u8]) -> Vec<Vec<u8>>) {
    for is_encrypted in [false, true] {
        let ((mut rig, mut tap), (mut twin, mut twin_tap)) =
            (tapped_peers(is_encrypted), tapped_peers(is_encrypted));
        let (before, mut forged) = (rejected(&mut rig, 1), 0);
        for frame in 0..40 {
            for rig in [&mut rig, &mut twin] {
                rig.session(0).command(Player(0), Plant(frame)).unwrap();
            }
            twin_tap.step(&mut twin);
            tap.step_with(&mut rig, |_, is_near, datagram| {
                let mut all = if is_near { forge(datagram) } else { Vec::new() };
                forged += all.len() as u64;
                all.push(datagram.to_vec());
                all
            });
        }
        tap.run(&mut rig, 10);
        twin_tap.run(&mut twin, 10);
        assert!(forged >= 38);
        assert_eq!(rejected(&mut rig, 1) - before, forged);
        assert!(rig.node(1).log == twin.node(1).log && rig.node(1).events == twin.node(1).events);
    }
}

#[test]
fn a_datagram_with_any_one_bit_flipped_is_dropped_and_counted() {
    assert_all_are_dropped(|datagram| {
        let flipped = |bit: usize| {
            let mut bytes = datagram.to_vec();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        };
        (0..8 * datagram.len()).map(flipped).collect()
    });
}

#[test]
fn a_datagram_that_is_cut_or_lengthened_is_dropped_and_counted() {
    assert_all_are_dropped(|datagram| {
        let resized =
            |len| datagram.iter().copied().chain(std::iter::repeat(0)).take(len).collect();
        (0..datagram.len()).chain([datagram.len() + 1, 1152, 1153, 1400]).map(resized).collect()
    });
}

#[test]
fn of_a_datagram_and_its_copy_only_one_counts() {
    assert_all_are_dropped(|datagram| vec![datagram.to_vec()]);
}

#[test]
fn forged_numbers_from_the_future_do_not_move_the_replay_window() {
    assert_all_are_dropped(|datagram| {
        let number = u16::from_be_bytes([datagram[0], datagram[1]]);
        [600, 5000, 15_000]
            .map(|ahead| [&(number + ahead).to_be_bytes(), &datagram[2..]].concat())
            .into()
    });
}

#[test]
fn a_whole_recorded_connection_played_again_gets_no_seat() {
    let (mut rig, mut tap) = (guarded(), Tap::between(0, SERVER));
    rig.add(0, client(TAP).token(token(0)));
    tap.run(&mut rig, 90);
    assert_eq!(rig.session(SERVER).verified().players().len(), 1);
    rig.session(0).leave();
    tap.run(&mut rig, 20);
    // While its cookie is still fresh: from its own address, from another, and then to a new
    // process.
    for (from, restarts) in [(TAP, false), (77, false), (TAP, true)] {
        if restarts {
            rig.add(SERVER, server().secret(secret()).admit_tokens(MATCH_ID, Default::default()));
        }
        for (_, datagram) in tap.seen.iter().filter(|(is_near, _)| *is_near) {
            send(&mut rig, from, SERVER, datagram);
            rig.step();
            assert_eq!(links(&mut rig, SERVER), 0);
        }
    }
}

#[test]
fn a_copied_greeting_is_no_good_with_the_copiers_own_cookie() {
    let (mut rig, mut tap) = (guarded(), Tap::between(0, SERVER));
    rig.add(0, client(TAP).token(token(0)));
    let has_greeting = |datagram: &[u8]| datagram[0] == HELLO && datagram.len() > 100;
    for _ in 0..30 {
        tap.step_with(
            &mut rig,
            |_, _, sent| if has_greeting(sent) { vec![] } else { vec![sent.to_vec()] },
        );
    }
    let hello = tap.seen.iter().find(|(_, datagram)| has_greeting(datagram)).unwrap().1.clone();
    send(&mut rig, 77, SERVER, &hello);
    rig.run(6);
    let challenge = collect(&mut rig, 77).remove(0).1;
    send(
        &mut rig,
        77,
        SERVER,
        &forger::rewrite(&hello, |bytes| bytes[11..27].copy_from_slice(&challenge[19..35])),
    );
    rig.run(6);
    assert_eq!(
        (collect(&mut rig, 77)[0].1[0], links(&mut rig, SERVER)),
        (4, 0),
        "it is told of a wrong secret"
    );
}

#[test]
fn forged_challenges_and_refusals_do_not_end_an_encrypted_session() {
    let (mut rig, mut tap) = (guarded(), Tap::between(0, SERVER));
    rig.add(0, client(TAP).token(token(0)));
    for _ in 0..60 {
        tap.step_with(&mut rig, |_, _, datagram| vec![datagram.to_vec()]);
        // For a second, one who sees each Hello answers it sooner than the server can.
        for (_, hello) in std::mem::take(&mut tap.seen).iter().filter(|(_, sent)| sent[0] == HELLO)
        {
            let (nonce, tag) = (nonce_of(hello), &hello[19..27]);
            let other_version =
                forger::rewrite(&forger::handshake(5, nonce, &[]), |bytes| bytes[1] ^= 0x40);
            let forgeries = [
                forger::handshake(ANSWER, nonce, &[1; 140]),
                forger::handshake(4, nonce, &[]),
                other_version,
                forger::handshake(CHALLENGE, nonce, &[tag, &[7; 16]].concat()),
            ];
            forgeries.iter().for_each(|forged| send(&mut rig, TAP, 0, forged));
        }
    }
    tap.run(&mut rig, 120);
    assert_eq!(*rig.session(0).status(), Status::Playing);
    assert_eq!(
        rig.node(0).find(|event| matches!(event, Event::Refused { .. }).then_some(())).len(),
        1
    );
}

#[test]
fn a_short_packet_that_declares_a_huge_length_is_rejected_with_nothing_allocated() {
    let (mut rig, mut tap) = (rig(), Tap::between(0, 1));
    (0..2).for_each(|seat| rig.add(seat.into(), peer(seat, TAP)));
    (0..90).for_each(|_| tap.step_honestly(&mut rig));
    let chunk = |count: u64, index: u64| {
        let mut body = vec![0, 0];
        [count, index].into_iter().for_each(|number| put_varint(&mut body, number));
        body
    };
    let opening =
        |flags| Bits::default().flags(flags).put(rig.verified(0).0, 10).signed(0).number(0);
    let member = || opening(&[0, 1, 0]);
    let order = || {
        opening(&[0, 1, 1, 0, 0, 0, 0])
            .number(1)
            .signed(0)
            .flags(&[1, 0, 1, 1])
            .number(1)
            .number(0)
            .flags(&[1])
    };
    let lies = [
        (PACKET, member().number(u32::MAX - 1).bytes()),
        (PACKET, member().number(500).signed(500).bytes()),
        (PACKET, order().number(1 << 30).bytes()),
        (FRAGMENT, vec![200, 255, 1, 2, 3]),
        (CONTROL, chunk(u64::MAX, 0)),
        (CONTROL, chunk(1 << 31, 1 << 30)),
        (CONTROL, chunk(29_000, 28_999)),
    ];
    let (mut victim, wire) = (rig.crash(1), retick_netcode::transport::MemoryNetwork::default());
    let (mut liar, mut socket) = (wire.socket(TAP), wire.socket(1));
    for (kind, body) in lies {
        retick_netcode::Transport::send(&mut liar, &1, &tap.forger.seal(kind, &body)).unwrap();
        let before = victim.session.stats().rejected_packets;
        let counted = allocation_counter::measure(|| {
            victim.session.poll(Default::default(), &mut socket).unwrap()
        });
        assert_eq!(
            (victim.session.stats().rejected_packets - before, counted.bytes_total),
            (1, 0),
            "{body:?}"
        );
    }
    rig.nodes.insert(1, victim);
    rig.assert_agreement(Race);
}
