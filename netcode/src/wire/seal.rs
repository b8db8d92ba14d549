//! What binds a datagram to its link and its place in it: a checksum, or with a secret a cipher.

use retick::mix;
use twox_hash::XxHash3_64;

use super::noise::Cipher;

/// Seals the datagrams of one link, and opens those of the other end.
pub(crate) enum Seal {
    /// It tells damage, strays and other connections. Whoever saw the handshake can forge it.
    Clear {
        send_key: u64,
        receive_key: u64,
    },
    Encrypted(Cipher),
}

const CHECK_BYTES: usize = 4;

#[inline]
fn check(key: u64, number: u64, bytes: &[u8]) -> [u8; CHECK_BYTES] {
    (mix(key.wrapping_add(number), XxHash3_64::oneshot(bytes)) as u32).to_le_bytes()
}

/// Adds the checksum of what runs from `start` to the end of `out`.
#[inline]
pub(super) fn add_check(key: u64, number: u64, out: &mut Vec<u8>, start: usize) {
    let check = check(key, number, &out[start..]);
    out.extend_from_slice(&check);
}

/// The datagram without its checksum, if that holds.
#[inline]
pub(super) fn checked(key: u64, number: u64, datagram: &[u8]) -> Option<&[u8]> {
    let (body, found) = datagram.split_last_chunk()?;
    (check(key, number, body) == *found).then_some(body)
}

impl Seal {
    /// The most that sealing adds to a datagram.
    pub const OVERHEAD_BYTES: usize = 16;

    pub fn clear(own_nonce: u64, their_nonce: u64) -> Self {
        Self::Clear { send_key: mix(own_nonce, their_nonce), receive_key: mix(their_nonce, own_nonce) }
    }

    /// Seals the datagram that runs from `start` to the end of `out`. Its header stays readable.
    #[inline]
    pub fn seal(&self, number: u64, out: &mut Vec<u8>, start: usize, header_bytes: usize) {
        match self {
            Self::Clear { send_key, .. } => add_check(*send_key, number, out, start),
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
    ) -> Option<&'a [u8]> {
        match self {
            Self::Clear { receive_key, .. } => checked(*receive_key, number, datagram)?.get(header_bytes..),
            Self::Encrypted(cipher) => {
                let (header, rest) = datagram.split_at_checked(header_bytes)?;
                cipher.decrypt(number, header, rest, room)
            }
        }
    }
}
