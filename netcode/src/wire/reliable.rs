//! Large messages, one at a time: cut into chunks, paced, acknowledged and resent.

use core::time::Duration;
use std::collections::VecDeque;

use retick::engine::{Reader, put_varint};

const CHUNK_BYTES: usize = 1150;
/// Chunks are sent only this far past the first one that is missing.
const WINDOW_CHUNKS: usize = 512;
const MAX_QUEUED_MESSAGES: usize = 8;

/// In the order in which they need sending.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Chunk {
    Unsent,
    Sent(Duration),
    Acknowledged,
}

#[derive(Default)]
pub(crate) struct Sender {
    queue: VecDeque<Vec<u8>>,
    /// The number of the message at the front.
    number: u64,
    chunks: Vec<Chunk>,
    first_missing: usize,
    /// Since when the front message has made no progress.
    pub waiting_since: Option<Duration>,
}

impl Sender {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Queues a message. It is dropped if the other end has stopped taking them.
    pub fn push(&mut self, message: Vec<u8>) {
        if self.queue.len() < MAX_QUEUED_MESSAGES {
            self.queue.push_back(message);
        }
    }

    /// Writes the next chunk that is unsent, or else the one that has waited longest, if it was sent by `overdue`.
    pub fn write_chunk(&mut self, now: Duration, overdue: Option<Duration>, out: &mut Vec<u8>) -> Option<()> {
        let message = self.queue.front()?;
        self.waiting_since.get_or_insert(now);
        self.chunks.resize(message.len().div_ceil(CHUNK_BYTES).max(1), Chunk::Unsent);
        let window = self.chunks.iter().enumerate().skip(self.first_missing).take(WINDOW_CHUNKS);
        let last_due = overdue.map_or(Chunk::Unsent, Chunk::Sent);
        let (index, _) = window.min_by_key(|(_, chunk)| **chunk).filter(|(_, chunk)| **chunk <= last_due)?;
        self.chunks[index] = Chunk::Sent(now);
        [self.number, self.chunks.len() as u64, index as u64]
            .into_iter()
            .for_each(|value| put_varint(out, value));
        out.extend_from_slice(&message[index * CHUNK_BYTES..message.len().min((index + 1) * CHUNK_BYTES)]);
        Some(())
    }

    pub fn read_acknowledgement(&mut self, mut reader: Reader) -> Option<()> {
        let (number, first_missing) = (reader.varint()?, reader.varint()?);
        if number == self.number + 1 && !self.chunks.is_empty() {
            self.queue.pop_front();
            self.chunks.clear();
            (self.number, self.first_missing, self.waiting_since) = (number, 0, None);
        } else if number == self.number && !self.chunks.is_empty() {
            let start = usize::try_from(first_missing).ok().filter(|&start| start < self.chunks.len())?;
            if start > self.first_missing {
                (self.first_missing, self.waiting_since) = (start, None);
            }
            for (bit, chunk) in self.chunks[start..].iter_mut().take(reader.0.len() * 8).enumerate() {
                if reader.0[bit / 8] >> (bit % 8) & 1 == 1 {
                    *chunk = Chunk::Acknowledged;
                }
            }
        }
        (number <= self.number).then_some(())
    }
}

/// Holds only what has really arrived, whatever length a chunk declares.
#[derive(Default)]
pub(crate) struct Receiver {
    number: u64,
    message: Vec<u8>,
    first_missing: usize,
    /// The chunks from the first missing one on.
    early: VecDeque<Option<Vec<u8>>>,
    pub owes_acknowledgement: bool,
}

impl Receiver {
    /// Takes a chunk of a message of at most `most_bytes`, and returns the message if that completes it.
    pub fn read_chunk(&mut self, mut reader: Reader, most_bytes: usize) -> Option<Option<Vec<u8>>> {
        let (number, count) = (reader.varint()?, reader.count(most_bytes.div_ceil(CHUNK_BYTES))?);
        let index = reader.count(count.checked_sub(1)?)?;
        let fits = reader.0.len() <= CHUNK_BYTES.min(most_bytes - index * CHUNK_BYTES);
        if !fits
            || number > self.number
            || index >= self.first_missing + WINDOW_CHUNKS && number == self.number
        {
            return None;
        }
        self.owes_acknowledgement = true;
        let Some(offset) = index.checked_sub(self.first_missing).filter(|_| number == self.number) else {
            return Some(None);
        };
        self.early.resize(self.early.len().max(offset + 1), None);
        self.early[offset] = Some(reader.0.to_vec());
        while let Some(Some(chunk)) = self.early.pop_front_if(|chunk| chunk.is_some()) {
            self.message.extend_from_slice(&chunk);
            self.first_missing += 1;
        }
        if self.first_missing < count {
            return Some(None);
        }
        self.early.clear();
        (self.number, self.first_missing) = (number + 1, 0);
        Some(Some(core::mem::take(&mut self.message)))
    }

    pub fn write_acknowledgement(&mut self, out: &mut Vec<u8>) {
        self.owes_acknowledgement = false;
        put_varint(out, self.number);
        put_varint(out, self.first_missing as u64);
        let start = out.len();
        out.resize(start + self.early.len().div_ceil(8), 0);
        for (bit, _) in self.early.iter().enumerate().filter(|(_, chunk)| chunk.is_some()) {
            out[start + bit / 8] |= 1 << (bit % 8);
        }
    }
}
