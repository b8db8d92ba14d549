//! Putting together a packet that was too long for one datagram. If a fragment is lost, so is the packet.

/// The payload of every fragment but the last.
pub(crate) const FRAGMENT_BYTES: usize = 1160;
/// How many packets can be incomplete at once.
const PARTIALS: usize = 6;

#[derive(Default)]
struct Partial {
    /// The number of the datagram that holds fragment 0.
    first: u64,
    count: u8,
    missing: u8,
    held: [u64; 4],
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Assembler {
    partials: Vec<Partial>,
}

impl Assembler {
    /// Takes fragment `index` of `count` from datagram `number`. When it completes a packet, copies that
    /// into `packet` and says so.
    pub fn add(
        &mut self,
        number: u64,
        index: u8,
        count: u8,
        bytes: &[u8],
        packet: &mut Vec<u8>,
    ) -> Option<bool> {
        let fits = if index.checked_add(1)? == count {
            bytes.len() <= FRAGMENT_BYTES
        } else {
            bytes.len() == FRAGMENT_BYTES
        };
        let first = number.checked_sub(index.into()).filter(|_| fits && index < count)?;
        let Some(partial) = self.partial(first, count) else { return Some(false) };
        let (word, bit) = (usize::from(index / 64), 1 << (index % 64));
        if partial.count != count || partial.held[word] & bit != 0 {
            return None;
        }
        partial.held[word] |= bit;
        partial.missing -= 1;
        let start = usize::from(index) * FRAGMENT_BYTES;
        if partial.bytes.len() < start + bytes.len() {
            partial.bytes.resize(start + bytes.len(), 0);
        }
        partial.bytes[start..start + bytes.len()].copy_from_slice(bytes);
        if partial.missing == 0 {
            packet.clone_from(&partial.bytes);
        }
        Some(partial.missing == 0)
    }

    /// The packet that starts at `first`, in place of the oldest if it is new; none if it is older still.
    fn partial(&mut self, first: u64, count: u8) -> Option<&mut Partial> {
        if let Some(known) = self.partials.iter().position(|partial| partial.first == first) {
            return Some(&mut self.partials[known]);
        }
        if self.partials.len() < PARTIALS {
            self.partials.push(Partial::default());
        }
        let oldest =
            self.partials.iter_mut().min_by_key(|partial| partial.first).filter(|old| old.first < first)?;
        (oldest.first, oldest.count, oldest.missing, oldest.held) = (first, count, count, [0; 4]);
        oldest.bytes.clear();
        Some(oldest)
    }
}
