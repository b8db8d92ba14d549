//! What binds a datagram to its link and its place in it: a checksum, or with a secret a cipher.

use retick::mix;

use super::noise::Cipher;
use crate::protocol::{Reject, checksum};

/// Seals the datagrams of one link, and opens those of the other end.
pub(crate) enum Seal {
    /// It tells damage, strays and other connections. Whoever saw the handshake can forge it.
    Clear {
        send_key: u64,
        receive_key: u64,
    },
    Encrypted(Cipher),
}

impl Seal {
    /// The most that sealing adds to a datagram.
    pub const OVERHEAD_BYTES: usize = 16;

    pub fn clear(own_nonce: u64, their_nonce: u64) -> Self {
        Self::Clear {
            send_key: mix(own_nonce, their_nonce),
            receive_key: mix(their_nonce, own_nonce),
        }
    }

    /// Seals the datagram that runs from `start` to the end of `out`. Its header stays readable.
    #[inline]
    pub fn seal(&self, number: u64, out: &mut Vec<u8>, start: usize, header_bytes: usize) {
        match self {
            Self::Clear { send_key, .. } => checksum::append(*send_key, number, out, start),
            Self::Encrypted(cipher) => cipher.encrypt(number, out, start, start + header_bytes),
        }
    }

    /// What follows the header, if the seal holds.
    #[inline]
    pub fn open<'a>(
        &self,
        number: u64,
        datagram: &'a [u8],
        header_bytes: usize,
        room: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], Reject> {
        let body = match self {
            Self::Clear { receive_key, .. } => {
                checksum::strip(*receive_key, number, datagram)?.get(header_bytes..)
            }
            Self::Encrypted(cipher) => datagram
                .split_at_checked(header_bytes)
                .and_then(|(header, rest)| cipher.decrypt(number, header, rest, room)),
        };
        body.ok_or(Reject::Damaged)
    }
}
