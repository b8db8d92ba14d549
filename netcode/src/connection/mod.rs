//! Links between nodes: opening them, and carrying packets and messages over them. It does no IO
//! and reads no clock.
//!
//! A [`Connection`] owns all that belongs to one link, so dropping it forgets the link. The
//! [`Endpoint`] answers and makes handshakes, and takes each datagram to its connection.

mod access;
mod cookie;
mod endpoint;
mod flow;
mod fragments;
mod lane;
#[cfg_attr(not(feature = "snow"), path = "noise/absent.rs")]
mod noise;
mod outbox;
mod reliable;
mod seal;
mod sealer;
mod timing;
mod window;

use core::time::Duration;

use retick::State;

pub(crate) use access::Credentials;
pub(crate) use endpoint::{Arrival, Connected, Dialler, Endpoint, LinkId, Packet};
pub(crate) use flow::ChunkPace;
pub(crate) use lane::ByteBudget;

use crate::limits::{MAX_PEER_SEATS, MAX_WORLD_BYTES_ON_WIRE, MESSAGE_BYTES_PER_SECOND};
use crate::pacing::has_passed;
use crate::protocol::datagram::{self, DatagramBody, Farewell, HEADER_BYTES};
use crate::protocol::handshake::{Cookie, Probe};
use crate::protocol::intent::Intent;
use crate::protocol::packet::{Encode, PacketOpening, Stamps};
use crate::protocol::post::Post;
use crate::protocol::{Reject, require};
use crate::token::Claims;
use flow::Flow;
use fragments::Assembler;
use lane::{Item, Lane};
use reliable::{Receiver, Sender};
use seal::Seal;
use sealer::Sealer;
use timing::Timing;
use window::ReplayWindow;

/// A link this quiet counts as interrupted, and a new process may take its place.
pub(crate) const QUIET: Duration = Duration::from_millis(500);
/// A link that has been silent for this long sends probes, so far apart.
const PROBE_AFTER: Duration = Duration::from_millis(250);
const PROBE_EVERY: Duration = Duration::from_millis(100);
/// No link gets this far, and sums of numbers below it cannot overflow.
const MAX_NUMBER: u64 = 1 << 62;

/// What a datagram completed.
pub(crate) enum Delivery {
    Nothing,
    /// It is in the buffer. `is_newest` unless a later one overtook it.
    Packet {
        is_newest: bool,
    },
    Message(Vec<u8>),
    Post(Vec<Item>),
    Farewell(Farewell),
}

/// The most that the other end may make this one hold.
#[derive(Clone, Copy)]
struct LinkAllowance {
    fragments: u8,
    message_bytes: usize,
    /// For how many nodes it may send and pass on cards and the game's messages.
    voices: u8,
}

impl LinkAllowance {
    fn of(intent: Intent) -> Self {
        // Only a peer or a host has a reason to send a world. 8 KiB holds a list of hashes or a
        // finding.
        let (fragments, message_bytes, voices) = match intent {
            Intent::Peer(_) => (u8::MAX, MAX_WORLD_BYTES_ON_WIRE, MAX_PEER_SEATS),
            Intent::Host { .. } => (u8::MAX, MAX_WORLD_BYTES_ON_WIRE, u8::MAX),
            Intent::Client { .. } | Intent::Heir(_) => (32, 8 << 10, 1),
            Intent::Spectator { .. } => (0, 8 << 10, 0),
            Intent::Enquirer => (0, 0, 0),
        };
        Self { fragments, message_bytes, voices }
    }

    /// Twice what the messages may take, which leaves room for envelopes and cards.
    fn lane(self) -> Lane {
        Lane::new(ByteBudget::new(2 * MESSAGE_BYTES_PER_SECOND * u32::from(self.voices)))
    }
}

/// How a dialler was let in.
struct AcceptedHello {
    /// The cookie of its `Hello` and the answer, to repeat that if it was lost.
    cookie: Cookie,
    answer: Vec<u8>,
    token: Option<Claims>,
    is_for_watching: bool,
}

/// Finding the other end again when nothing is heard, in case an address has changed.
#[derive(Default)]
struct Probing {
    /// What the other end last asked this one's probes to carry.
    cookie: Cookie,
    is_owed: bool,
    next: Duration,
}

pub(crate) struct Connection<A> {
    address: A,
    /// Both ends know it, and probes carry it.
    name: u64,
    /// `None` if this end dialled.
    admission: Option<AcceptedHello>,
    allowance: LinkAllowance,
    sealer: Sealer,
    window: ReplayWindow,
    newest_packet: u64,
    last_heard: Duration,
    bytes_received: u64,
    timing: Timing,
    probing: Probing,
    assembler: Assembler,
    sender: Sender,
    flow: Flow,
    receiver: Receiver,
    lane: Lane,
}

impl<A> Connection<A> {
    /// `round_trip` is a first guess.
    fn new(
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
            admission: None,
            allowance: LinkAllowance::of(theirs),
            sealer: Sealer::new(seal),
            window: ReplayWindow::default(),
            newest_packet: 0,
            last_heard: now,
            bytes_received: 0,
            timing: Timing::new(round_trip),
            probing: Probing::default(),
            assembler: Assembler::default(),
            sender: Sender::default(),
            flow: Flow::new(),
            receiver: Receiver::default(),
            lane: LinkAllowance::of(theirs).lane(),
        }
    }

    #[inline]
    pub fn address(&self) -> &A {
        &self.address
    }

    pub fn name(&self) -> u64 {
        self.name
    }

    #[inline]
    pub fn timing(&self) -> &Timing {
        &self.timing
    }

    /// Sent, then received.
    pub fn bytes(&self) -> [u64; 2] {
        [self.sealer.bytes_sent(), self.bytes_received]
    }

    #[inline]
    pub fn is_silent_for(&self, time: Duration, now: Duration) -> bool {
        has_passed(time, self.last_heard, now)
    }

    /// Whether the other end has gone that long without taking more of a message.
    #[inline]
    pub fn is_stuck_for(&self, time: Duration, now: Duration) -> bool {
        self.sender.waiting_since().is_some_and(|since| now >= since + time)
    }

    /// Whether every message has been acknowledged.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.sender.is_idle()
    }

    /// Whether a message is on its way, in either direction.
    pub fn carries_a_message(&self) -> bool {
        !self.is_idle() || self.receiver.is_busy()
    }

    fn token(&self) -> Option<Claims> {
        self.admission.as_ref()?.token
    }

    /// Whether the other end dialled with a credential that takes no seat.
    pub fn is_for_watching(&self) -> bool {
        self.admission.as_ref().is_some_and(|admission| admission.is_for_watching)
    }

    /// How many more posts it takes before some are acknowledged.
    pub fn lane_room(&self) -> usize {
        self.lane.room()
    }

    /// The numbers of the posts that have yet to be acknowledged.
    pub fn posts_in_flight(&self) -> core::ops::Range<u64> {
        self.lane.in_flight()
    }

    pub fn is_lane_idle(&self) -> bool {
        self.lane.is_idle()
    }

    /// Queues a post, which arrives once and in order. The lane must have room.
    pub fn post(&mut self, post: &Post) {
        // At its full size, as growing would leave a key in freed memory.
        let mut item = Item::new(Vec::with_capacity(datagram::BUNDLE_BYTES));
        post.encode(&mut item);
        self.lane.push(item);
    }

    /// Sends a packet, which is never resent, and returns its length.
    #[inline(never)]
    pub fn send_packet<P: Encode>(&mut self, now: Duration, packet: &P) -> usize {
        self.sealer.send_packet(|mut bits| {
            let stamps = self.timing.count_packet().then(|| self.timing.stamps(now));
            PacketOpening { stamps, kind: P::KIND }.encode(&mut bits);
            packet.encode(bits);
        })
    }

    /// Takes the stamps of a packet that has been decoded whole.
    #[inline]
    pub fn take_stamps(&mut self, now: Duration, stamps: Stamps) {
        self.timing.take_stamps(now, stamps);
    }

    /// Queues a message, which arrives whole and in order.
    pub fn send_message(&mut self, message: Vec<u8>) {
        self.sender.push(message);
    }

    pub fn set_pace(&mut self, pace: ChunkPace) {
        self.flow.set_pace(pace);
    }

    /// Hands over this update's datagrams, with the probe, the acknowledgement and the chunks that
    /// are due.
    #[inline]
    fn flush(&mut self, now: Duration, room: &mut Vec<u8>, send: &mut impl FnMut(&A, &[u8])) {
        if (self.is_silent_for(PROBE_AFTER, now) || self.probing.is_owed)
            && now >= self.probing.next
        {
            self.send_probe(now);
        }
        if let Some(acknowledgement) = self.receiver.acknowledgement(room) {
            self.sealer.send(DatagramBody::Acknowledgement(acknowledgement));
        }
        if !self.is_idle() {
            self.send_chunks(now);
        }
        if !self.lane.is_idle() {
            self.send_bundle(now, room);
        }
        self.sealer.drain(|datagram| send(&self.address, datagram));
    }

    #[cold]
    fn send_probe(&mut self, now: Duration) {
        // It is nearly always the silent end that has moved, so the other is asked only later.
        let is_deaf = self.is_silent_for(2 * PROBE_AFTER, now);
        self.sealer.send_probe(self.name, self.probing.cookie, is_deaf);
        (self.probing.is_owed, self.probing.next) = (false, now + PROBE_EVERY);
    }

    /// How long to wait for an acknowledgement. It wanders, so that resends cannot keep step with a
    /// link that loses every nth datagram.
    fn answered_within(&self) -> Duration {
        let margin = Duration::from_millis(25 + retick::mix(0, self.sealer.bytes_sent()) % 40);
        self.timing.round_trip() + 2 * self.timing.jitter() + margin
    }

    #[cold]
    fn send_bundle(&mut self, now: Duration, room: &mut Vec<u8>) {
        if let Some(bundle) = self.lane.bundle(now, self.answered_within(), room) {
            self.sealer.send(DatagramBody::Bundle(bundle));
        }
    }

    #[cold]
    fn send_chunks(&mut self, now: Duration) {
        let answered_within = self.answered_within();
        // On a lossy link, waiting a round trip for each miss would take many, so spare pace goes
        // to repeats.
        let waits = [
            answered_within,
            answered_within / (1 + u32::from(self.timing.loss_out_percent()) / 12),
        ];
        self.flow.begin_update(now, &self.timing);
        while self.flow.may_send(now)
            && let Some((chunk, is_repeat)) =
                self.sender.next_chunk(now, waits.map(|wait| now.checked_sub(wait)))
        {
            self.flow.count(self.sealer.send(DatagramBody::Chunk(chunk)), is_repeat);
        }
    }

    /// The number and the bytes of a datagram whose seal is this link's.
    #[inline]
    fn unseal<'a>(
        &self,
        datagram: &'a [u8],
        room: &'a mut Vec<u8>,
    ) -> Result<(u64, &'a [u8]), Reject> {
        let header = *datagram.first_chunk().ok_or(Reject::Damaged)?;
        let number = datagram::number_of(header, self.window.oldest());
        Ok((number, self.sealer.seal().open(number, datagram, HEADER_BYTES, room)?))
    }

    /// The number and body of a datagram that is this link's and has not come before.
    fn open<'a>(
        &mut self,
        now: Duration,
        datagram: &'a [u8],
        room: &'a mut Vec<u8>,
    ) -> Result<(u64, DatagramBody<'a>), Reject> {
        let (number, bytes) = self.unseal(datagram, room)?;
        let body = DatagramBody::decode([datagram[0], datagram[1]], bytes)?;
        self.admit(now, number, datagram.len()).map(|()| (number, body))
    }

    /// Only a datagram whose seal held may move the window, or count as a sign of life.
    #[inline]
    fn admit(&mut self, now: Duration, number: u64, bytes: usize) -> Result<(), Reject> {
        self.timing.count(self.window.admit(number)?);
        (self.last_heard, self.bytes_received) = (now, self.bytes_received + bytes as u64);
        Ok(())
    }

    /// Like [`receive`](Self::receive) for a datagram that is a whole packet, as nearly all are.
    /// Gives the packet, and whether it is the newest.
    #[inline]
    fn receive_packet<'a>(
        &mut self,
        now: Duration,
        datagram: &'a [u8],
        room: &'a mut Vec<u8>,
    ) -> Result<(&'a [u8], bool), Reject> {
        let (number, packet) = self.unseal(datagram, room)?;
        self.admit(now, number, datagram.len())?;
        Ok((packet, self.note_packet(number)))
    }

    #[inline]
    fn note_packet(&mut self, number: u64) -> bool {
        self.newest_packet = self.newest_packet.max(number);
        self.newest_packet == number
    }

    /// Takes a datagram. A packet is left in `packet`, and `room` is scratch space.
    fn receive(
        &mut self,
        now: Duration,
        datagram: &[u8],
        room: &mut Vec<u8>,
        packet: &mut Vec<u8>,
    ) -> Result<Delivery, Reject> {
        let (number, body) = self.open(now, datagram, room)?;
        match body {
            DatagramBody::Packet(bytes) => bytes.clone_into(packet),
            DatagramBody::Fragment(fragment) => {
                require(fragment.count <= self.allowance.fragments, Reject::OverAllowance)?;
                if !self.assembler.add(number, fragment, packet)? {
                    return Ok(Delivery::Nothing);
                }
            }
            DatagramBody::Chunk(chunk) => {
                let message = self.receiver.take_chunk(chunk, self.allowance.message_bytes)?;
                return Ok(message.map_or(Delivery::Nothing, Delivery::Message));
            }
            DatagramBody::Acknowledgement(held) => {
                return self.sender.take_acknowledgement(held).map(|()| Delivery::Nothing);
            }
            DatagramBody::Bundle(bundle) => return self.lane.take(bundle, now).map(Delivery::Post),
            DatagramBody::Farewell(farewell) => return Ok(Delivery::Farewell(farewell)),
        }
        Ok(Delivery::Packet { is_newest: self.note_packet(number) })
    }

    fn receive_probe(
        &mut self,
        now: Duration,
        probe: Probe,
        sealed: &[u8],
        room: &mut Vec<u8>,
    ) -> Result<(), Reject> {
        require((self.window.oldest()..MAX_NUMBER).contains(&probe.number), Reject::StaleProbe)?;
        self.sealer.seal().open(probe.number, sealed, Probe::SIZE, room)?;
        self.admit(now, probe.number, sealed.len())?;
        self.probing.is_owed |= probe.is_deaf;
        Ok(())
    }

    /// The other end has had a probe from an address that it does not know.
    fn take_challenge(&mut self, cookie: Cookie) {
        self.probing = Probing { cookie, is_owed: true, next: Duration::ZERO };
    }
}
