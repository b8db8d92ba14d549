//! Keyed BLAKE2s, from which cookies, tokens' keys and fresh values all come.

use blake2::Blake2sMac256;
use blake2::digest::{KeyInit, Mac};

pub(crate) type Key = [u8; 32];

/// The first byte of each message, so that no result can serve for another purpose.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Link = 1,
    Token = 2,
    Cookie = 3,
    Draw = 4,
}

pub(crate) fn begin(key: &Key, purpose: Purpose) -> Blake2sMac256 {
    Blake2sMac256::new(key.into()).chain_update([purpose as u8])
}

pub(crate) fn mac(key: &Key, purpose: Purpose, message: &[u8]) -> Key {
    begin(key, purpose).chain_update(message).finalize().into_bytes().into()
}

pub(crate) fn first_word(bytes: Key) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[0])
}

/// Stretches a session's entropy into values that nobody can guess and that never come twice.
#[derive(Default)]
pub(crate) struct Draws {
    entropy: Key,
    count: u64,
}

impl Draws {
    pub fn new(entropy: Key) -> Self {
        Self { entropy, count: 0 }
    }

    pub fn key(&mut self) -> Key {
        self.count += 1;
        mac(&self.entropy, Purpose::Draw, &self.count.to_le_bytes())
    }

    pub fn word(&mut self) -> u64 {
        first_word(self.key())
    }
}
