//! The checksum of handshakes, and of links in the clear. It tells damage and strays, and is no
//! defence.

use retick::mix;
use twox_hash::XxHash3_64;

use super::{Reject, require};

#[inline]
fn checksum(key: u64, number: u64, bytes: &[u8]) -> [u8; 4] {
    (mix(key.wrapping_add(number), XxHash3_64::oneshot(bytes)) as u32).to_le_bytes()
}

/// Adds the checksum of what runs from `start` to the end of `out`.
#[inline]
pub(crate) fn append(key: u64, number: u64, out: &mut Vec<u8>, start: usize) {
    let sum = checksum(key, number, &out[start..]);
    out.extend_from_slice(&sum);
}

/// The datagram without its checksum, if that holds.
#[inline]
pub(crate) fn strip(key: u64, number: u64, datagram: &[u8]) -> Result<&[u8], Reject> {
    let (body, found) = datagram.split_last_chunk().ok_or(Reject::Damaged)?;
    require(checksum(key, number, body) == *found, Reject::Damaged).map(|()| body)
}
