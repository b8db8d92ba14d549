//! One link's stream of glimpses, put together again from its pieces.

use std::collections::BTreeMap;

use retick::engine::Reader;

use crate::limits::MAX_WORLD_BYTES_ON_WIRE;
use crate::protocol::glimpse::{StreamPiece, place_near};
use crate::protocol::{Reject, require};

/// The most that is kept of what has come ahead of a gap. The rest is sent again.
const MAX_EARLY_BYTES: usize = 4 << 20;
/// What keeping a piece counts for, besides its bytes.
const PIECE_COST_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Inflow {
    /// What has come with no gap, of which the first `taken` bytes are done with.
    bytes: Vec<u8>,
    taken: usize,
    received: u64,
    early: BTreeMap<u64, Vec<u8>>,
    early_bytes: usize,
}

impl Inflow {
    pub fn received(&self) -> u32 {
        self.received as u32
    }

    pub fn take(&mut self, piece: StreamPiece) -> Result<(), Reject> {
        let start = place_near(piece.offset, self.received).ok_or(Reject::OutOfRange)?;
        require(
            self.bytes.len() - self.taken <= 2 * MAX_WORLD_BYTES_ON_WIRE,
            Reject::OverAllowance,
        )?;
        if start <= self.received {
            self.append(start, piece.bytes);
            while let Some(next) =
                self.early.first_entry().filter(|next| *next.key() <= self.received)
            {
                let (start, bytes) = next.remove_entry();
                self.early_bytes -= bytes.len() + PIECE_COST_BYTES;
                self.append(start, &bytes);
            }
        } else if self.early_bytes < MAX_EARLY_BYTES {
            self.early_bytes += if self.early.contains_key(&start) { 0 } else { PIECE_COST_BYTES };
            // A repeat from the same place can be longer.
            let held = self.early.entry(start).or_default();
            let more = piece.bytes.get(held.len()..).unwrap_or_default();
            self.early_bytes += more.len();
            held.extend_from_slice(more);
        }
        Ok(())
    }

    fn append(&mut self, start: u64, bytes: &[u8]) {
        debug_assert!(start <= self.received);
        let new = bytes.get((self.received - start) as usize..).unwrap_or_default();
        // Moving only the lesser half keeps the cost constant for each byte.
        if self.taken > self.bytes.len() / 2 {
            self.bytes.drain(..core::mem::take(&mut self.taken));
        }
        self.bytes.extend_from_slice(new);
        self.received += new.len() as u64;
    }

    /// The next glimpse, once all of it has come.
    pub fn next_glimpse(&mut self) -> Option<&[u8]> {
        let mut reader = Reader(&self.bytes[self.taken..]);
        let glimpse = reader.bytes()?;
        self.taken = self.bytes.len() - reader.0.len();
        Some(glimpse)
    }
}
