//! Watches every encryption of whole matches, to show that no key and nonce come twice.

use core::cell::RefCell;
use core::time::Duration;
use std::collections::BTreeSet;
use std::io;

use retick::{Player, Players};
use retick_minimal::{Minimal, Pad, Rules};
use snow::types::Cipher;

use crate::token::{Claims, Secret};
use crate::transport::{MemoryNetwork, MemorySocket};
use crate::{Session, SessionBuilder, Status, Transport};

type CryptoKey = [u8; 32];

thread_local! {
    static USED: RefCell<Vec<(CryptoKey, u64)>> = const { RefCell::new(Vec::new()) };
}

struct Watched(Box<dyn Cipher>, CryptoKey);

pub fn watched(cipher: Box<dyn Cipher>) -> Box<dyn Cipher> {
    Box::new(Watched(cipher, CryptoKey::default()))
}

impl Cipher for Watched {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn set(&mut self, key: &CryptoKey) {
        self.1 = *key;
        self.0.set(key);
    }

    fn encrypt(&self, nonce: u64, header: &[u8], plain: &[u8], out: &mut [u8]) -> usize {
        USED.with_borrow_mut(|used| used.push((self.1, nonce)));
        self.0.encrypt(nonce, header, plain, out)
    }

    fn decrypt(
        &self,
        nonce: u64,
        header: &[u8],
        sealed: &[u8],
        out: &mut [u8],
    ) -> Result<usize, snow::Error> {
        self.0.decrypt(nonce, header, sealed, out)
    }
}

/// Loses every third datagram, so that handshakes are resent too.
struct Lossy {
    socket: MemorySocket,
    sent: u32,
    fixed_entropy: Option<CryptoKey>,
}

impl Transport for Lossy {
    type Address = u16;

    fn send(&mut self, to: &u16, datagram: &[u8]) -> io::Result<()> {
        self.sent += 1;
        if self.sent % 3 == 2 { Ok(()) } else { self.socket.send(to, datagram) }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, u16)>> {
        self.socket.receive(buffer)
    }

    fn entropy(&mut self) -> CryptoKey {
        self.fixed_entropy.unwrap_or_else(|| self.socket.entropy())
    }
}

/// Plays two nodes for `frames`, then again with the second restarted; and all that twice over.
fn play(builder: impl Fn(u16) -> SessionBuilder<Minimal, u16>, frames: u64, has_entropy: bool) {
    let network = MemoryNetwork::default();
    let start = |address: u16| {
        let fixed_entropy = (!has_entropy).then_some([address as u8; 32]);
        (
            builder(address).start().unwrap(),
            Lossy { socket: network.socket(address), sent: 0, fixed_entropy },
        )
    };
    for _ in 0..2 {
        let mut nodes = [start(0), start(1)];
        for frame in 0..2 * frames {
            for (session, socket) in &mut nodes {
                session
                    .update(Duration::from_millis(17 * frame), socket, |_| Pad(frame as u16))
                    .unwrap();
            }
            if frame % frames == frames - 1 {
                assert!(
                    !has_entropy
                        || nodes.iter().all(|(session, _)| *session.status() == Status::Playing)
                );
                nodes[1] = start(1);
            }
        }
    }
}

/// The count of encryptions, and of distinct pairs among them.
fn play_every_kind(has_entropy: bool, frames: u64) -> (usize, usize) {
    let (secret, rules) = (Secret::from_bytes([7; 32]), Rules::default());
    let claims =
        Claims { match_id: 1, seats: Players::only(Player(1)), expires_at_unix_s: 9999, id: 1 };
    let served = |address| match address {
        0 => Session::server(Minimal, rules).secret(secret.clone()).admit_tokens(1, Duration::ZERO),
        _ => Session::client(Minimal, rules, 0).token(secret.issue(claims)),
    };
    let peer = |own: u16| {
        Session::peer(Minimal, rules)
            .local(own as u8)
            .remote(1 - own as u8, 1 - own)
            .secret(secret.clone())
    };
    play(served, frames, has_entropy);
    play(peer, 400, has_entropy);
    let used = USED.take();
    (used.len(), used.iter().collect::<BTreeSet<_>>().len())
}

#[test]
fn no_key_and_nonce_repeat_across_resends_reconnects_restarts_and_a_wrap_of_the_number() {
    let (encryptions, distinct) = play_every_kind(true, 17_000);
    assert!(encryptions > 8 * 16_384);
    assert_eq!(distinct, encryptions);
}

#[test]
fn the_watch_notices_a_transport_whose_entropy_repeats() {
    let (encryptions, distinct) = play_every_kind(false, 100);
    assert!(distinct < encryptions);
}
