//! One connection: numbered, sealed datagrams that carry packets, large messages and the farewell.

use core::time::Duration;

use retick::State;
use retick::engine::Reader;

use super::fragments::{Assembler, FRAGMENT_BYTES};
use super::outbox::Outbox;
use super::reliable::{Receiver, Sender};
use super::seal::Seal;
use super::timing::Timing;
use crate::transport::{Address, MAX_DATAGRAM_BYTES};

/// The top two bits of a datagram. Those of a handshake are 0.
const PACKET: u16 = 1;
const FRAGMENT: u16 = 2;
const CONTROL: u16 = 3;
const NUMBER_BITS: u32 = 14;
/// A datagram this far behind the newest is dropped.
const REPLAY_WINDOW: u64 = 512;

const CHUNK: u8 = 0;
const ACKNOWLEDGEMENT: u8 = 1;
const FAREWELL: u8 = 2;

/// The longest packet that can be sent at all.
pub(crate) const MAX_PACKET_BYTES: usize = u8::MAX as usize * FRAGMENT_BYTES;
/// Inputs and records that do not fit in this wait for a later packet.
pub(crate) const PACKET_BUDGET_BYTES: usize = 3 * FRAGMENT_BYTES;
/// How much of a large message goes out in a sixtieth of a second, unless a feed says less.
pub(crate) const DEFAULT_PACE_BYTES: usize = 4 * MAX_DATAGRAM_BYTES;

/// Why one end closes a link.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Farewell {
    /// The sender is going.
    Left,
    /// The receiver was removed on purpose.
    Kicked,
    /// The receiver was silent for too long; this many seats play on with the sender.
    Dropped { remaining: u8 },
}

/// What a datagram completed.
pub(crate) enum Delivery {
    Nothing,
    /// It is in the buffer. `is_newest` unless a later one overtook it.
    Packet {
        is_newest: bool,
    },
    Message(Vec<u8>),
    Farewell(Farewell),
}

/// The most that the other end may make this one hold.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub fragments: u8,
    pub message_bytes: usize,
}

pub(crate) struct Link<A> {
    pub address: A,
    pub timing: Timing,
    pub last_heard: Duration,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub pace_bytes: usize,
    allowance: Allowance,
    seal: Seal,
    next_number: u64,
    newest_number: u64,
    newest_packet: u64,
    /// A bit for each of the latest numbers, wrapping.
    seen: [u64; REPLAY_WINDOW as usize / 64],
    assembler: Assembler,
    sender: Sender,
    receiver: Receiver,
    paced_until: Duration,
}

impl<A: Address> Link<A> {
    pub(super) fn new(
        address: A,
        seal: Seal,
        allowance: Allowance,
        now: Duration,
        round_trip: Duration,
    ) -> Self {
        Self {
            address,
            timing: Timing::new(round_trip),
            last_heard: now,
            bytes_sent: 0,
            bytes_received: 0,
            pace_bytes: DEFAULT_PACE_BYTES,
            allowance,
            seal,
            next_number: 1,
            newest_number: 0,
            newest_packet: 0,
            seen: [0; _],
            assembler: Assembler::default(),
            sender: Sender::default(),
            receiver: Receiver::default(),
            paced_until: now,
        }
    }

    #[inline]
    fn send(&mut self, kind: u16, parts: [&[u8]; 2], outbox: &mut Outbox<A>) {
        let number = self.next_number;
        self.next_number += 1;
        self.bytes_sent += outbox.push(&self.address, |out, start| {
            out.extend_from_slice(
                &(kind << NUMBER_BITS | number as u16 & ((1 << NUMBER_BITS) - 1)).to_be_bytes(),
            );
            parts.iter().filter(|part| !part.is_empty()).for_each(|part| out.extend_from_slice(part));
            self.seal.seal(number, out, start);
        }) as u64;
    }

    /// Sends a packet, in fragments if need be. It is never resent, and one past
    /// [`MAX_PACKET_BYTES`] is not sent.
    #[inline]
    pub(super) fn send_packet(&mut self, packet: &[u8], outbox: &mut Outbox<A>) {
        if 2 + packet.len() + Seal::OVERHEAD_BYTES <= MAX_DATAGRAM_BYTES {
            self.send(PACKET, [packet, &[]], outbox);
        } else if let Ok(count) = u8::try_from(packet.len().div_ceil(FRAGMENT_BYTES)) {
            for (fragment, index) in packet.chunks(FRAGMENT_BYTES).zip(0..count) {
                self.send(FRAGMENT, [&[index, count], fragment], outbox);
            }
        }
    }

    pub(super) fn send_farewell(&mut self, farewell: Farewell, outbox: &mut Outbox<A>) {
        let mut bytes = [0; Farewell::SIZE];
        farewell.encode(&mut bytes);
        self.send(CONTROL, [&[FAREWELL], &bytes], outbox);
    }

    /// Queues a message, which arrives whole and in order.
    pub fn send_message(&mut self, message: Vec<u8>) {
        self.sender.push(message);
    }

    /// Whether every message has been acknowledged.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.sender.is_idle()
    }

    /// Sends the acknowledgement and the chunks that are due.
    #[inline]
    pub(super) fn send_reliable(&mut self, now: Duration, scratch: &mut Vec<u8>, outbox: &mut Outbox<A>) {
        if self.receiver.owes_acknowledgement {
            scratch.clear();
            self.receiver.write_acknowledgement(scratch);
            self.send(CONTROL, [&[ACKNOWLEDGEMENT], scratch], outbox);
        }
        if !self.is_idle() {
            self.send_chunks(now, scratch, outbox);
        }
    }

    fn send_chunks(&mut self, now: Duration, scratch: &mut Vec<u8>, outbox: &mut Outbox<A>) {
        let answered_within = self.timing.round_trip() + 2 * self.timing.jitter() + Duration::from_millis(40);
        // On a lossy link, waiting a round trip for each miss would take many, so spare pace goes to repeats.
        let overdue = now.checked_sub(answered_within / (1 + u32::from(self.timing.loss_out_percent) / 12));
        self.paced_until = self.paced_until.max(now.saturating_sub(Duration::from_millis(34)));
        while self.paced_until <= now {
            scratch.clear();
            if self.sender.write_chunk(now, overdue, scratch).is_none() {
                return;
            }
            self.send(CONTROL, [&[CHUNK], scratch], outbox);
            self.paced_until += Duration::from_secs(1) * scratch.len() as u32 / (60 * self.pace_bytes as u32);
        }
    }

    /// Opens a datagram, or returns `None` if it is not one of this link's or has come before.
    #[inline]
    pub(super) fn receive(
        &mut self,
        now: Duration,
        datagram: &[u8],
        packet: &mut Vec<u8>,
    ) -> Option<Delivery> {
        let header = u16::from_be_bytes(*datagram.first_chunk()?);
        let oldest = self.newest_number.saturating_sub(REPLAY_WINDOW - 1);
        let number = oldest + (u64::from(header).wrapping_sub(oldest) & ((1 << NUMBER_BITS) - 1));
        let body = self.seal.open(number, datagram)?.get(2..)?;
        self.admit(number)?;
        self.last_heard = now;
        self.bytes_received += datagram.len() as u64;
        let is_whole = match (header >> NUMBER_BITS, body) {
            (PACKET, _) => {
                body.clone_into(packet);
                true
            }
            (FRAGMENT, &[index, count, ref bytes @ ..]) if count <= self.allowance.fragments => {
                self.assembler.add(number, index, count, bytes, packet)?
            }
            (CONTROL, &[kind, ref bytes @ ..]) => return self.receive_control(kind, Reader(bytes)),
            _ => return None,
        };
        if !is_whole {
            return Some(Delivery::Nothing);
        }
        self.newest_packet = self.newest_packet.max(number);
        Some(Delivery::Packet { is_newest: self.newest_packet == number })
    }

    /// Moves the replay window, which only a datagram whose seal held may do.
    #[inline]
    fn admit(&mut self, number: u64) -> Option<()> {
        let place = |number: u64| ((number % REPLAY_WINDOW / 64) as usize, 1 << (number % 64));
        let advance = number.saturating_sub(self.newest_number);
        for (word, bit) in (0..advance.min(REPLAY_WINDOW)).map(|back| place(number - back)) {
            self.seen[word] &= !bit;
        }
        let (word, bit) = place(number);
        if self.seen[word] & bit != 0 {
            return None;
        }
        self.seen[word] |= bit;
        self.newest_number += advance;
        self.timing.count(advance);
        Some(())
    }

    fn receive_control(&mut self, kind: u8, mut reader: Reader) -> Option<Delivery> {
        match kind {
            CHUNK => Some(
                self.receiver
                    .read_chunk(reader, self.allowance.message_bytes)?
                    .map_or(Delivery::Nothing, Delivery::Message),
            ),
            ACKNOWLEDGEMENT => self.sender.read_acknowledgement(reader).map(|()| Delivery::Nothing),
            FAREWELL => reader.value().map(Delivery::Farewell),
            _ => None,
        }
    }
}
