//! The wire format in the clear, written again from `docs/wire.md`, for a member that says what it
//! likes.

use retick::engine::{Reader, put_varint};

use retick::mix;
use twox_hash::XxHash3_64;

pub const PACKET: u16 = 1;
pub const FRAGMENT: u16 = 2;
pub const CONTROL: u16 = 3;

pub const HELLO: u8 = 1;
pub const CHALLENGE: u8 = 2;
pub const ANSWER: u8 = 3;
pub const PROBE: u8 = 6;
/// The kind, the version and the nonce.
pub const PREFIX_BYTES: usize = 11;

fn with_check(key: u64, number: u64, mut bytes: Vec<u8>) -> Vec<u8> {
    let check = mix(key.wrapping_add(number), XxHash3_64::oneshot(&bytes)) as u32;
    bytes.extend(check.to_le_bytes());
    bytes
}

pub fn is_handshake(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|first| first >> 6 == 0)
}

pub fn handshake(kind: u8, nonce: u64, body: &[u8]) -> Vec<u8> {
    let version = retick_netcode::PROTOCOL_VERSION.to_le_bytes();
    with_check(0, 0, [&[kind][..], &version, &nonce.to_le_bytes(), body].concat())
}

pub fn nonce_of(handshake: &[u8]) -> u64 {
    Reader(&handshake[3..]).value().unwrap()
}

pub fn without_check(datagram: &[u8]) -> &[u8] {
    &datagram[..datagram.len().saturating_sub(4)]
}

/// Changes a handshake and mends its checksum, which anyone can.
pub fn rewrite(handshake: &[u8], change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = without_check(handshake).to_vec();
    change(&mut bytes);
    with_check(0, 0, bytes)
}

/// Speaks for one end of one link, once it has seen the welcome go by.
#[derive(Default)]
pub struct Forger {
    key: Option<u64>,
    number: u64,
    /// The message that the other end waits for.
    message: u64,
}

impl Forger {
    pub fn is_ready(&self) -> bool {
        self.key.is_some()
    }

    /// `is_ours` if the end that it speaks for sent the datagram.
    pub fn observe(&mut self, datagram: &[u8], is_ours: bool) {
        if datagram[0] == ANSWER && datagram.get(PREFIX_BYTES) == Some(&0) {
            let (nonce, name) =
                (nonce_of(datagram), Reader(&datagram[PREFIX_BYTES + 1..]).value().unwrap());
            let key = Some(if is_ours { mix(name, nonce) } else { mix(nonce, name) });
            if key != self.key {
                *self = Self { key, ..Self::default() };
            }
        } else if let (false, [0xc0..=0xff, _, 1, acknowledgement @ ..]) = (is_ours, datagram) {
            self.message = self.message.max(Reader(acknowledgement).varint().unwrap());
        }
    }

    pub fn seal(&mut self, kind: u16, body: &[u8]) -> Vec<u8> {
        self.number += 1;
        let header = (kind << 14 | self.number as u16 & 0x3fff).to_be_bytes();
        with_check(self.key.unwrap_or(0), self.number, [&header, body].concat())
    }

    /// One of the real node's datagrams, changed and numbered among the forged ones.
    pub fn reseal(&mut self, datagram: &[u8], change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut body = without_check(datagram)[2..].to_vec();
        change(&mut body);
        self.seal((datagram[0] >> 6).into(), &body)
    }

    /// Chunk `index` of `count` of the next message.
    pub fn chunk(&mut self, count: u64, index: u64, bytes: &[u8]) -> Vec<u8> {
        let mut body = vec![0];
        [self.message, count, index].into_iter().for_each(|number| put_varint(&mut body, number));
        self.seal(CONTROL, &[&body, bytes].concat())
    }

    /// A whole message, whose opening is its kind and its fields.
    pub fn message(&mut self, opening: &[u8], body: &[u8]) -> Vec<Vec<u8>> {
        let bytes = [opening, &[0; 22][opening.len()..], body].concat();
        let count = bytes.len().div_ceil(1112) as u64;
        let datagrams = bytes
            .chunks(1112)
            .zip(0..)
            .map(|(chunk, index)| self.chunk(count, index, chunk))
            .collect();
        self.message += 1;
        datagrams
    }
}
