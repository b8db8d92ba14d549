//! Which of the other end's datagrams have come, so that none counts twice.

use crate::protocol::{Reject, require};

/// A datagram this far behind the newest is dropped.
const SIZE: u64 = 512;

#[derive(Default)]
pub(super) struct ReplayWindow {
    newest: u64,
    /// A bit for each of the latest numbers, wrapping.
    seen: [u64; SIZE as usize / 64],
}

impl ReplayWindow {
    #[inline]
    pub fn newest(&self) -> u64 {
        self.newest
    }

    #[inline]
    pub fn oldest(&self) -> u64 {
        self.newest.saturating_sub(SIZE - 1)
    }

    /// Notes a datagram whose seal held, and returns how far that moved the newest number on.
    #[inline]
    pub fn admit(&mut self, number: u64) -> Result<u64, Reject> {
        debug_assert!(number >= self.oldest());
        let place = |number: u64| ((number % SIZE / 64) as usize, 1 << (number % 64));
        let (advance, (word, bit)) = (number.saturating_sub(self.newest), place(number));
        if advance != 1 {
            core::hint::cold_path();
            require(advance > 0 || self.seen[word] & bit == 0, Reject::Repeated)?;
            // The numbers that were skipped take over the bits of those that leave the window.
            for (word, bit) in (1..advance.min(SIZE)).map(|back| place(number - back)) {
                self.seen[word] &= !bit;
            }
        }
        self.seen[word] |= bit;
        self.newest += advance;
        Ok(advance)
    }
}
