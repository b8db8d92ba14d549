//! Datagrams from one who sees everything and can claim any address, but has no key: copies,
//! spoiled copies and noise. Two peers must play the very match that they would have played without
//! it.

use std::sync::LazyLock;

use retick::Tick;
use retick_netcode::Session;
use retick_netcode::token::Secret;

use super::forger::{is_handshake, rewrite};
use super::game::{Race, Rules};
use super::script::Script;
use super::stage::{Datagram, Stage};

const LAST_TICK: Tick = Tick(24);
const STRANGER: u16 = 2;

fn stage(is_encrypted: bool) -> Stage {
    let mut stage = Stage::default();
    for seat in 0..2 {
        let peer =
            Session::peer(Race, Rules::default()).local(seat).remote(1 - seat, (1 - seat).into());
        let peer = if is_encrypted { peer.secret(Secret::from_bytes([9; 32])) } else { peer };
        stage.start(seat.into(), peer.stop_at(LAST_TICK));
    }
    stage
}

/// Plays to the end, and returns both hashes.
fn finish(stage: &mut Stage) -> [u64; 2] {
    for _ in 0..240 {
        if [0, 1].iter().all(|&node| stage.session(node).verified().tick() == LAST_TICK) {
            return [0, 1].map(|node| stage.session(node).verified().hash());
        }
        stage.step_undisturbed();
    }
    panic!(
        "the match did not get to its end: {:?}",
        [0, 1].map(|node| format!("{:?}", stage.session(node)))
    );
}

fn forge(script: &mut Script, seen: &[Datagram], is_encrypted: bool) -> Datagram {
    let mut forged = seen[seen.len() - 1 - script.below(seen.len().min(256))].clone();
    match script.below(6) {
        0 => forged.from = STRANGER,
        1 => (forged.from, forged.to) = (forged.to, forged.from),
        2 => forged.from = forged.to,
        _ => {}
    }
    match script.below(8) {
        0 => {}
        1 => forged.bytes = script.bytes(80).to_vec(),
        // In the clear, one who has seen a handshake can forge the rest of it under a member's
        // address.
        2..=5 if is_handshake(&forged.bytes) && (is_encrypted || forged.from == STRANGER) => {
            forged.bytes = rewrite(&forged.bytes, |bytes| script.spoil(bytes));
        }
        _ => script.spoil(&mut forged.bytes),
    }
    forged
}

pub fn run(bytes: &[u8]) -> bool {
    static UNDISTURBED: LazyLock<[u64; 2]> = LazyLock::new(|| finish(&mut stage(false)));
    let mut script = Script(bytes);
    let is_encrypted = script.below(2) == 1;
    let (mut stage, mut seen, mut stranger_credit) = (stage(is_encrypted), Vec::new(), 0_usize);
    for _ in 0..LAST_TICK.0 {
        let sent = stage.step();
        for reply in sent.iter().filter(|reply| reply.to == STRANGER) {
            stranger_credit =
                stranger_credit.checked_sub(reply.bytes.len()).expect("a reply is no longer");
        }
        seen.extend(sent.iter().filter(|datagram| datagram.to != STRANGER).cloned());
        // The forgeries win every race.
        for _ in 0..script.below(4) {
            let forged = forge(&mut script, &seen, is_encrypted);
            stranger_credit += if forged.from == STRANGER { forged.bytes.len() } else { 0 };
            stage.deliver(forged);
        }
        sent.into_iter().for_each(|datagram| stage.deliver(datagram));
    }
    assert_eq!(finish(&mut stage), *UNDISTURBED);
    stage.session(0).stats().rejected_packets > 0
}
