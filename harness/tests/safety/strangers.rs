//! What a node spends on those who were not invited.

use std::collections::BTreeMap;
use std::time::Duration;

use retick::mix;
use retick_netcode::Transport;
use retick_netcode::limits::MAX_HANDSHAKES_PER_UPDATE;
use retick_netcode::token::Claims;
use retick_netcode::transport::MemoryNetwork;

use crate::fixture::*;
use crate::rig::SERVER;
use crate::tap::{TAP, Tap};
use crate::targets::forger::{self, CHALLENGE, HELLO, PROBE, nonce_of};
use crate::targets::game::{Race, bot};
use crate::targets::stage::{Datagram, Stage};

#[test]
fn an_unproved_address_is_never_sent_more_than_came_from_it() {
    for is_encrypted in [false, true] {
        let (mut rig, mut tap) = (rig(), Tap::between(0, SERVER));
        rig.add(SERVER, locked(server(), is_encrypted));
        rig.add(0, locked(client(TAP), is_encrypted));
        tap.run(&mut rig, 60);
        // The link falls silent, so that its probes are worth an answer too.
        (0..30).for_each(|_| tap.step_with(&mut rig, |_, _, _| Vec::new()));
        let mut samples: BTreeMap<_, _> = tap
            .seen
            .iter()
            .map(|(near, sent)| ((sent[0].min(7), *near, sent.len()), sent.clone()))
            .collect();
        samples.insert(
            (8, true, 0),
            forger::rewrite(&forger::handshake(HELLO, 1, &[0; 8]), |bytes| bytes[1] = 9),
        );
        let (mut address, mut answered) = (1000, BTreeMap::new());
        for (&(kind, ..), sample) in &samples {
            let cuts: Vec<_> = (0..sample.len())
                .map(|len| forger::rewrite(sample, |bytes| bytes.truncate(len)))
                .collect();
            (address..).zip(&cuts).for_each(|(from, cut)| send(&mut rig, from, SERVER, cut));
            rig.run(5);
            for (from, cut) in (address..).zip(&cuts) {
                let replied: usize =
                    collect(&mut rig, from).iter().map(|(_, reply)| reply.len()).sum();
                assert!(replied <= cut.len(), "{replied} bytes for {cut:?}");
                *answered.entry(kind).or_insert(0) += replied;
            }
            address += cuts.len() as u16;
        }
        rig.run(600);
        assert!(
            (1000..address).all(|from| collect(&mut rig, from).is_empty()),
            "nothing is resent"
        );
        assert!([HELLO, PROBE, 8].iter().all(|kind| answered[kind] > 0), "{answered:?}");
    }
}

/// Junk of every kind, from ever new addresses. `challenges` are the replies to earlier junk.
fn junk(roll: u64, real: &Datagram, challenges: &mut Vec<Datagram>) -> Datagram {
    let (from, to) = (100 + (roll >> 32) as u16 % 60_000, real.to);
    let noise = |len: u64| (0..len).map(|at| mix(roll, at) as u8).collect::<Vec<_>>();
    match (roll % 6, challenges.pop_if(|_| roll.is_multiple_of(6))) {
        // It proves its address, and claims to have the secret.
        (_, Some(Datagram { from, to, bytes })) => {
            let body = [&bytes[19..35], &[1], &[0; 56], &noise(150)].concat();
            Datagram {
                from: to,
                to: from,
                bytes: forger::handshake(HELLO, nonce_of(&bytes), &body),
            }
        }
        (0 | 1, _) => Datagram { from, to, bytes: forger::handshake(HELLO, roll, &[0; 73]) },
        (2, _) => {
            Datagram { from, to, bytes: forger::handshake((roll >> 8) as u8 % 8, roll, &noise(60)) }
        }
        (3, _) => Datagram { from, ..real.clone() },
        (4, _) => Datagram { from, to, bytes: noise(roll >> 56) },
        _ => Datagram { bytes: [&real.bytes[..2], &noise(30)].concat(), ..real.clone() },
    }
}

#[test]
fn with_100_junk_datagrams_for_each_real_one_a_match_stays_in_step_and_memory_stays_flat() {
    let served = [
        server().secret(secret()).admit_tokens(MATCH_ID, Duration::ZERO).wait_for(1),
        client(0).token(token(0)),
    ];
    for builders in [served, [0, 1].map(|seat| peer(seat, 1 - u16::from(seat)).secret(secret()))] {
        let (mut stage, mut challenges, mut rolls, mut denied) =
            (Stage::default(), Vec::new(), 0, 0);
        (0..).zip(builders).for_each(|(address, builder)| stage.start(address, builder));
        challenges.reserve(4096);
        let mut flood = |stage: &mut Stage, frames: u32| {
            for _ in 0..frames {
                let (real, replies): (Vec<_>, Vec<_>) =
                    stage.step().into_iter().partition(|sent| sent.to < 2);
                denied += replies.iter().filter(|reply| reply.bytes[0] == 4).count();
                challenges.clear();
                challenges.extend(replies.into_iter().filter(|reply| reply.bytes[0] == CHALLENGE));
                for datagram in real {
                    for _ in 0..100 {
                        rolls += 1;
                        stage.deliver(junk(mix(7, rolls), &datagram, &mut challenges));
                    }
                    stage.deliver(datagram);
                }
            }
        };
        // Every ring is used once, and then no more may stay allocated than the junk that is on its
        // way.
        flood(&mut stage, 300);
        let grown = allocation_counter::measure(|| flood(&mut stage, 600));
        assert!(grown.bytes_current < 16_000, "{grown:?}");
        let tick = stage.session(1).verified().tick().back(2);
        assert!(
            tick.0 > 870 && denied > 10_000 && stage.session(0).stats().rejected_packets > 50_000,
            "{tick} {denied}"
        );
        assert!(
            stage
                .session(0)
                .hash_at(tick)
                .is_some_and(|hash| stage.session(1).hash_at(tick) == Some(hash))
        );
        assert_eq!(stage.session(0).links().count(), 1);
    }
}

#[test]
fn an_update_answers_a_bounded_number_of_diallers_and_bad_tokens_do_not_crowd_out_good_ones() {
    let mut rig = guarded();
    let watcher = |id, match_id| {
        spectator(SERVER).token(secret().issue(Claims {
            seats: Default::default(),
            id,
            match_id,
            ..claims(0)
        }))
    };
    (0..40).for_each(|id| rig.add(200 + id, watcher(id.into(), 0)));
    (0..40).for_each(|id| rig.add(300 + id, watcher(id.into(), MATCH_ID)));
    rig.run_until(30, |rig| links(rig, SERVER) > 0);
    assert_eq!(links(&mut rig, SERVER), MAX_HANDSHAKES_PER_UPDATE / 2);
    rig.run(60);
    assert_eq!(links(&mut rig, SERVER), 40);
    rig.assert_agreement(Race);
}

#[test]
fn an_update_takes_a_bounded_number_of_datagrams() {
    let (network, mut session) = (MemoryNetwork::default(), server().start().unwrap());
    let (mut socket, mut stranger) = (network.socket(0), network.socket(1));
    (0..20_000).for_each(|_| stranger.send(&0, &[0x40; 8]).unwrap());
    session.update(Duration::ZERO, &mut socket, bot).unwrap();
    assert_eq!(
        session.stats().rejected_packets,
        retick_netcode::limits::MAX_DATAGRAMS_PER_UPDATE as u64
    );
}

#[test]
fn diallers_that_are_refused_for_their_terms_or_for_want_of_room_do_not_crowd_out_a_player() {
    let crowds: [&dyn Fn() -> _; 2] =
        [&|| spectator(SERVER).tick_rate(30), &|| client(SERVER).local(0)];
    for refused in crowds {
        let mut rig = rig();
        rig.add(SERVER, server().local(0));
        // Theirs are the lower addresses, so their greetings come first.
        (0..80).for_each(|id| rig.add(200 + id, refused()));
        rig.add(300, client(SERVER).local(1));
        let frames = rig.run_until(30, |rig| links(rig, SERVER) == 1);
        assert!(frames <= 8, "it had to ask again, and got in after {frames} frames");
    }
}
