//! The integrity check that binds a datagram to its connection and its place in it.

use retick::engine::mix;
use twox_hash::XxHash3_64;

/// Seals the datagrams of one link, and opens those of the other end.
pub(crate) struct Seal {
    send_key: u64,
    receive_key: u64,
}

const CHECK_BYTES: usize = 4;

#[inline]
fn check(key: u64, number: u64, bytes: &[u8]) -> [u8; CHECK_BYTES] {
    (mix(key.wrapping_add(number), XxHash3_64::oneshot(bytes)) as u32).to_le_bytes()
}

impl Seal {
    /// The seal of handshakes, which come before any key. It only tells damage.
    pub const OPEN: Seal = Seal { send_key: 0, receive_key: 0 };

    /// The most that sealing adds to a datagram.
    pub const OVERHEAD_BYTES: usize = CHECK_BYTES;

    pub fn new(own_nonce: u64, their_nonce: u64) -> Self {
        Self { send_key: mix(own_nonce, their_nonce), receive_key: mix(their_nonce, own_nonce) }
    }

    /// Seals the datagram that runs from `start` to the end of `out`.
    #[inline]
    pub fn seal(&self, number: u64, out: &mut Vec<u8>, start: usize) {
        let check = check(self.send_key, number, &out[start..]);
        out.extend_from_slice(&check);
    }

    /// The datagram without its seal, if the seal holds.
    #[inline]
    pub fn open<'a>(&self, number: u64, datagram: &'a [u8]) -> Option<&'a [u8]> {
        let (body, found) = datagram.split_last_chunk()?;
        (check(self.receive_key, number, body) == *found).then_some(body)
    }
}
