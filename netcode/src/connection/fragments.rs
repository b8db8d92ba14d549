//! Putting together a packet that was too long for one datagram. If a fragment is lost, so is the
//! packet.

use crate::protocol::datagram::{FRAGMENT_BYTES, Fragment};
use crate::protocol::{Reject, require};

/// How many packets can be incomplete at once.
const PARTIALS: usize = 6;

#[derive(Default)]
struct PartialPacket {
    /// The number of the datagram that holds fragment 0.
    first: u64,
    count: u8,
    missing: u8,
    /// A bit for each fragment that has come.
    held: [u64; 4],
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Assembler {
    partials: Vec<PartialPacket>,
}

impl Assembler {
    /// Takes the fragment of datagram `number`. When it completes a packet, copies that into
    /// `packet` and says so.
    pub fn add(
        &mut self,
        number: u64,
        fragment: Fragment,
        packet: &mut Vec<u8>,
    ) -> Result<bool, Reject> {
        let Fragment { index, count, bytes } = fragment;
        // A packet's fragments have consecutive numbers, so the first one names it.
        let first = number.checked_sub(index.into()).ok_or(Reject::OutOfRange)?;
        let Some(partial) = self.partial(first, count) else { return Ok(false) };
        let (word, bit) = (usize::from(index / 64), 1 << (index % 64));
        require(partial.count == count && partial.held[word] & bit == 0, Reject::OutOfRange)?;
        partial.held[word] |= bit;
        debug_assert!(partial.missing > 0, "each index below the count comes once");
        partial.missing -= 1;
        let start = usize::from(index) * FRAGMENT_BYTES;
        if partial.bytes.len() < start + bytes.len() {
            partial.bytes.resize(start + bytes.len(), 0);
        }
        partial.bytes[start..start + bytes.len()].copy_from_slice(bytes);
        if partial.missing == 0 {
            packet.clone_from(&partial.bytes);
        }
        Ok(partial.missing == 0)
    }

    /// The packet that starts at `first`, in place of the oldest if it is new; none if it is older
    /// still.
    fn partial(&mut self, first: u64, count: u8) -> Option<&mut PartialPacket> {
        if let Some(known) = self.partials.iter().position(|partial| partial.first == first) {
            return Some(&mut self.partials[known]);
        }
        if self.partials.len() < PARTIALS {
            self.partials.push(PartialPacket::default());
        }
        let oldest = self
            .partials
            .iter_mut()
            .min_by_key(|partial| partial.first)
            .filter(|old| old.first < first)?;
        (oldest.first, oldest.count, oldest.missing, oldest.held) = (first, count, count, [0; 4]);
        oldest.bytes.clear();
        Some(oldest)
    }
}
