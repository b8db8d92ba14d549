//! One connection: numbered, sealed datagrams that carry packets, large messages and the farewell.

use core::time::Duration;

use retick::State;
use retick::engine::Reader;

use super::cookie::Cookie;
use super::fragments::{Assembler, FRAGMENT_BYTES};
use super::handshake::{Handshake, Probe};
use super::outbox::Outbox;
use super::reliable::{Receiver, Sender};
use super::seal::Seal;
use super::terms::Intent;
use super::timing::Timing;
use crate::transport::{Address, MAX_DATAGRAM_BYTES};

/// The top two bits of a datagram. Those of a handshake are 0.
const PACKET: u16 = 1;
const FRAGMENT: u16 = 2;
const CONTROL: u16 = 3;
const HEADER_BYTES: usize = 2;
const NUMBER_BITS: u32 = 14;
/// No link gets this far, and sums of numbers below it cannot overflow.
const MAX_NUMBER: u64 = 1 << 62;
/// A datagram this far behind the newest is dropped.
const REPLAY_WINDOW: u64 = 512;

/// A link that has been silent for this long sends probes, so far apart.
const PROBE_AFTER: Duration = Duration::from_millis(250);
const PROBE_EVERY: Duration = Duration::from_millis(100);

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
struct Allowance {
    fragments: u8,
    message_bytes: usize,
}

impl Allowance {
    fn of(intent: Intent) -> Self {
        match intent {
            Intent::Peer { .. } | Intent::Host { .. } => Self { fragments: u8::MAX, message_bytes: 32 << 20 },
            Intent::Client { .. } => Self { fragments: 32, message_bytes: 8 << 10 },
            Intent::Spectator { .. } => Self { fragments: 0, message_bytes: 8 << 10 },
        }
    }
}

pub(crate) struct Link<A> {
    pub address: A,
    /// Both ends know it, and probes carry it.
    pub name: u64,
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
    /// What the other end last asked this one's probes to carry.
    cookie: Cookie,
    owes_probe: bool,
    next_probe: Duration,
}

impl<A: Address> Link<A> {
    pub(super) fn new(
        address: A,
        name: u64,
        seal: Seal,
        theirs: Intent,
        now: Duration,
        round_trip: Duration,
    ) -> Self {
        Self {
            address,
            name,
            timing: Timing::new(round_trip),
            last_heard: now,
            bytes_sent: 0,
            bytes_received: 0,
            pace_bytes: DEFAULT_PACE_BYTES,
            allowance: Allowance::of(theirs),
            seal,
            next_number: 1,
            newest_number: 0,
            newest_packet: 0,
            seen: [0; _],
            assembler: Assembler::default(),
            sender: Sender::default(),
            receiver: Receiver::default(),
            paced_until: now,
            cookie: Cookie::default(),
            owes_probe: false,
            next_probe: now,
        }
    }

    /// The one source of numbers, and so of nonces.
    #[inline]
    fn take_number(&mut self) -> u64 {
        self.next_number += 1;
        self.next_number - 1
    }

    #[inline]
    fn send(&mut self, kind: u16, parts: [&[u8]; 2], outbox: &mut Outbox<A>) {
        let number = self.take_number();
        self.bytes_sent += outbox.push(&self.address, |out, start| {
            out.extend_from_slice(
                &(kind << NUMBER_BITS | number as u16 & ((1 << NUMBER_BITS) - 1)).to_be_bytes(),
            );
            parts.iter().filter(|part| !part.is_empty()).for_each(|part| out.extend_from_slice(part));
            self.seal.seal(number, out, start, HEADER_BYTES);
        }) as u64;
    }

    /// Sends a packet, in fragments if need be. It is never resent, and one past
    /// [`MAX_PACKET_BYTES`] is not sent.
    #[inline]
    pub(super) fn send_packet(&mut self, packet: &[u8], outbox: &mut Outbox<A>) {
        if HEADER_BYTES + packet.len() + Seal::OVERHEAD_BYTES <= MAX_DATAGRAM_BYTES {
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

    /// Since when the other end has acknowledged no more of a message that is under way.
    #[inline]
    pub fn unacknowledged_since(&self) -> Option<Duration> {
        self.sender.waiting_since
    }

    pub(super) fn drop_buffers(&mut self) {
        (self.assembler, self.sender, self.receiver) = Default::default();
    }

    /// Sends the probe, the acknowledgement and the chunks that are due.
    #[inline]
    pub(super) fn send_upkeep(&mut self, now: Duration, scratch: &mut Vec<u8>, outbox: &mut Outbox<A>) {
        if (now >= self.last_heard + PROBE_AFTER || self.owes_probe) && now >= self.next_probe {
            // It is nearly always the silent end that has moved, so the other is asked only later.
            self.send_probe(now, now >= self.last_heard + 2 * PROBE_AFTER, scratch, outbox);
        }
        if self.receiver.owes_acknowledgement {
            scratch.clear();
            self.receiver.write_acknowledgement(scratch);
            self.send(CONTROL, [&[ACKNOWLEDGEMENT], scratch], outbox);
        }
        if !self.is_idle() {
            self.send_chunks(now, scratch, outbox);
        }
    }

    fn send_probe(&mut self, now: Duration, is_deaf: bool, scratch: &mut Vec<u8>, outbox: &mut Outbox<A>) {
        let probe = Probe { number: self.take_number(), cookie: self.cookie, is_deaf };
        (self.owes_probe, self.next_probe) = (false, now + PROBE_EVERY);
        scratch.clear();
        probe.append_to(scratch);
        self.seal.seal(probe.number, scratch, 0, Probe::SIZE);
        self.bytes_sent += Handshake::Probe(scratch).send(self.name, &self.address, outbox) as u64;
    }

    /// The other end has had a probe from an address that it does not know.
    pub(super) fn take_challenge(&mut self, cookie: Cookie) {
        (self.cookie, self.owes_probe, self.next_probe) = (cookie, true, Duration::ZERO);
    }

    pub(super) fn is_newest(&self, number: u64) -> bool {
        number > self.newest_number
    }

    pub(super) fn receive_probe(
        &mut self,
        now: Duration,
        probe: Probe,
        sealed: &[u8],
        room: &mut Vec<u8>,
    ) -> Option<()> {
        (self.oldest_number()..MAX_NUMBER).contains(&probe.number).then_some(())?;
        self.seal.open(probe.number, sealed, Probe::SIZE, room)?;
        self.admit(now, probe.number, sealed.len())?;
        self.owes_probe |= probe.is_deaf;
        Some(())
    }

    fn send_chunks(&mut self, now: Duration, scratch: &mut Vec<u8>, outbox: &mut Outbox<A>) {
        // The margin wanders, so that resends cannot keep step with a link that loses every nth datagram.
        let margin = Duration::from_millis(25 + retick::mix(0, self.bytes_sent) % 40);
        let answered_within = self.timing.round_trip() + 2 * self.timing.jitter() + margin;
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

    #[inline]
    fn oldest_number(&self) -> u64 {
        self.newest_number.saturating_sub(REPLAY_WINDOW - 1)
    }

    /// The kind, number and body of a datagram, unless it is not one of this link's or has come before.
    #[inline]
    fn open<'a>(
        &mut self,
        now: Duration,
        datagram: &'a [u8],
        room: &'a mut Vec<u8>,
    ) -> Option<(u16, u64, &'a [u8])> {
        let (header, oldest) = (u16::from_be_bytes(*datagram.first_chunk()?), self.oldest_number());
        let number = oldest + (u64::from(header).wrapping_sub(oldest) & ((1 << NUMBER_BITS) - 1));
        let body = self.seal.open(number, datagram, HEADER_BYTES, room)?;
        self.admit(now, number, datagram.len())?;
        Some((header >> NUMBER_BITS, number, body))
    }

    /// Keeps nothing of a datagram, and says whether it is a farewell.
    pub(super) fn receive_closed(
        &mut self,
        now: Duration,
        datagram: &[u8],
        room: &mut Vec<u8>,
    ) -> Option<bool> {
        self.open(now, datagram, room).map(|opened| matches!(opened, (CONTROL, _, [FAREWELL, ..])))
    }

    /// Takes a datagram; `None` rejects it. `room` is scratch space.
    #[inline]
    pub(super) fn receive(
        &mut self,
        now: Duration,
        datagram: &[u8],
        room: &mut Vec<u8>,
        packet: &mut Vec<u8>,
    ) -> Option<Delivery> {
        let (kind, number, body) = self.open(now, datagram, room)?;
        let is_whole = match (kind, body) {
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
    fn admit(&mut self, now: Duration, number: u64, bytes: usize) -> Option<()> {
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
        self.last_heard = now;
        self.bytes_received += bytes as u64;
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
