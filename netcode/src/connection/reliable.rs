//! Large messages, one at a time: cut into chunks, acknowledged and resent.

use core::time::Duration;
use std::collections::VecDeque;

use crate::protocol::datagram::{Acknowledgement, CHUNK_BYTES, Chunk};
use crate::protocol::{Reject, require};

/// Chunks are sent only this far past the first one that is missing.
const WINDOW_CHUNKS: usize = 4096;
const MAX_QUEUED_MESSAGES: usize = 8;

#[derive(Default)]
pub(super) struct Sender {
    queue: VecDeque<Vec<u8>>,
    /// The number of the message at the front.
    number: u64,
    /// For each chunk that has been sent.
    is_acknowledged: Vec<bool>,
    first_missing: usize,
    /// When each chunk was last sent, the longest ago first.
    in_flight: VecDeque<(Duration, usize)>,
    /// Since when the front message has made no progress.
    waiting_since: Option<Duration>,
}

impl Sender {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    #[inline]
    pub fn waiting_since(&self) -> Option<Duration> {
        self.waiting_since
    }

    /// Queues a message. It is dropped if the other end has stopped taking them.
    pub fn push(&mut self, message: Vec<u8>) {
        if self.queue.len() < MAX_QUEUED_MESSAGES {
            self.queue.push_back(message);
        }
    }

    /// The chunk to send now, and whether it is a repeat. One that was sent by `lost` goes first,
    /// then a new one, and with neither of those one that was sent by `doubtful`.
    pub fn next_chunk(
        &mut self,
        now: Duration,
        [lost, doubtful]: [Option<Duration>; 2],
    ) -> Option<(Chunk<'_>, bool)> {
        let message = self.queue.front()?;
        let (count, sent) =
            (message.len().div_ceil(CHUNK_BYTES).max(1), self.is_acknowledged.len());
        self.waiting_since.get_or_insert(now);
        while self.in_flight.pop_front_if(|(_, index)| self.is_acknowledged[*index]).is_some() {}
        debug_assert!(self.first_missing <= sent && sent <= count);
        let has_new = sent < count.min(self.first_missing + WINDOW_CHUNKS);
        let repeat = self
            .in_flight
            .pop_front_if(|(at, _)| Some(*at) <= if has_new { lost } else { doubtful });
        let index = repeat.map(|(_, index)| index).or(has_new.then_some(sent))?;
        self.is_acknowledged.resize(sent.max(index + 1), false);
        self.in_flight.push_back((now, index));
        let bytes = &message[index * CHUNK_BYTES..message.len().min((index + 1) * CHUNK_BYTES)];
        Some((Chunk { message: self.number, count, index, bytes }, repeat.is_some()))
    }

    pub fn take_acknowledgement(&mut self, acknowledgement: Acknowledgement) -> Result<(), Reject> {
        let Acknowledgement { message, first_missing, held } = acknowledgement;
        let sent = self.is_acknowledged.len();
        // The other end awaits the next message, so it has all of this one.
        if message == self.number + 1 && sent > 0 {
            self.queue.pop_front();
            *self = Self {
                queue: core::mem::take(&mut self.queue),
                number: message,
                ..Self::default()
            };
        } else if message == self.number {
            require(first_missing <= sent, Reject::OutOfTurn)?;
            // Only progress counts, or repeating one acknowledgement would keep the resends coming
            // for ever.
            if first_missing > self.first_missing {
                self.is_acknowledged[self.first_missing..first_missing].fill(true);
                (self.first_missing, self.waiting_since) = (first_missing, None);
            }
            for (bit, known) in
                self.is_acknowledged[first_missing..].iter_mut().take(held.len() * 8).enumerate()
            {
                *known |= held[bit / 8] >> (bit % 8) & 1 == 1;
            }
        }
        require(message <= self.number, Reject::OutOfTurn)
    }
}

/// Holds only what has really arrived, whatever length a chunk declares.
#[derive(Default)]
pub(super) struct Receiver {
    number: u64,
    message: Vec<u8>,
    first_missing: usize,
    /// The chunks from the first missing one on.
    early: VecDeque<Option<Vec<u8>>>,
    owes_acknowledgement: bool,
}

impl Receiver {
    /// Whether part of a message has come.
    pub fn is_busy(&self) -> bool {
        self.first_missing > 0 || !self.early.is_empty()
    }

    /// Takes a chunk of a message of at most `most_bytes`, and returns the message if that
    /// completes it.
    pub fn take_chunk(
        &mut self,
        chunk: Chunk,
        most_bytes: usize,
    ) -> Result<Option<Vec<u8>>, Reject> {
        let Chunk { message, count, index, bytes } = chunk;
        require(count <= most_bytes.div_ceil(CHUNK_BYTES), Reject::OverAllowance)?;
        require(index * CHUNK_BYTES + bytes.len() <= most_bytes, Reject::OverAllowance)?;
        require(message <= self.number, Reject::OutOfTurn)?;
        let offset = index.checked_sub(self.first_missing).filter(|_| message == self.number);
        require(offset.is_none_or(|offset| offset < WINDOW_CHUNKS), Reject::OverAllowance)?;
        // Even for a chunk that has come before, whose acknowledgement may have been lost.
        self.owes_acknowledgement = true;
        let Some(offset) = offset else { return Ok(None) };
        self.early.resize(self.early.len().max(offset + 1), None);
        self.early[offset] = Some(bytes.to_vec());
        while let Some(Some(chunk)) = self.early.pop_front_if(|chunk| chunk.is_some()) {
            self.message.extend_from_slice(&chunk);
            self.first_missing += 1;
        }
        if self.first_missing < count {
            return Ok(None);
        }
        self.early.clear();
        (self.number, self.first_missing) = (message + 1, 0);
        Ok(Some(core::mem::take(&mut self.message)))
    }

    /// The acknowledgement, if one is owed. Its bits are put in `room`.
    #[inline]
    pub fn acknowledgement<'a>(&mut self, room: &'a mut Vec<u8>) -> Option<Acknowledgement<'a>> {
        core::mem::take(&mut self.owes_acknowledgement).then(|| {
            room.clear();
            room.resize(self.early.len().div_ceil(8), 0);
            for (bit, _) in self.early.iter().enumerate().filter(|(_, chunk)| chunk.is_some()) {
                room[bit / 8] |= 1 << (bit % 8);
            }
            Acknowledgement { message: self.number, first_missing: self.first_missing, held: room }
        })
    }
}
