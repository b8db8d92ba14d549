//! The packet that a peer sends another each tick: inputs, acknowledgements, timing and hashes.

use core::time::Duration;

use retick::math::Fx;
use retick::{Game, Player, Players, SeatInput, Tick};

use super::ballot::{Ballot, SEATS};
use super::bits::{BitReader, BitWriter};
use super::packet::{Encode, PacketKind};
use super::runs::{InputBatch, Runs};
use super::{Reject, require};
use crate::limits::MAX_INPUT_DELAY_TICKS;

/// A head that is sent short must lie within this of the last one that the receiver got.
pub(crate) const SHORT_HEAD_REACH_TICKS: u32 = (1 << HEAD_BITS) / 2 - 1;
const HEAD_BITS: u32 = 10;
const SEAT_BITS: u32 = 4;
/// An advantage counts in this many steps to a tick.
const ADVANTAGE_STEPS: i32 = 8;
const SILENCE_STEP_MS: u32 = 16;

/// The sender's ballot, which it sends until both ends hold the same.
pub(crate) struct Vote {
    pub ballot: Ballot,
    /// Whether the sender has seen the receiver hold that same ballot.
    pub is_shared: bool,
}

impl Vote {
    #[cold]
    pub fn of(ballot: &Ballot, is_shared: bool) -> Box<Self> {
        Box::new(Self { ballot: ballot.clone(), is_shared })
    }
}

/// The slow-changing fields, which come with the stamps.
#[derive(Clone, Copy)]
pub(crate) struct Digest {
    pub tick: Tick,
    /// The low half of the chain of hashes up to `tick`.
    pub chain: u32,
    pub delay_ticks: u32,
    /// How far the sender runs ahead of the receiver's inputs.
    pub advantage: Option<Fx>,
}

/// A seat whose inputs or news the sender asks to have relayed.
#[derive(Clone, Copy)]
pub(crate) struct RelayRequest {
    pub seat: Player,
    pub generation: u32,
    pub have: Option<Tick>,
}

/// The answer to a [`RelayRequest`].
pub(crate) struct Relay {
    pub seat: Player,
    pub generation: u32,
    /// Since the sender last heard that seat itself.
    pub silence: Option<Duration>,
    pub complete: Tick,
    pub inputs: InputBatch,
}

pub(crate) struct MemberPacket<G: Game> {
    /// How many seats the match has.
    seats: u8,
    pub vote: Option<Box<Vote>>,
    /// Whether the sender has not heard the receiver lately, or ever.
    pub is_deaf: bool,
    /// Whether the sender asks the receiver to leave.
    pub is_kick: bool,
    /// The sender's newest tick.
    pub head: Tick,
    pub is_head_in_full: bool,
    /// The last tick whose whole record the sender has.
    pub complete: Tick,
    /// The last of the receiver's inputs that the sender has. It is never before `complete`.
    pub acknowledged: Option<Tick>,
    pub inputs: InputBatch,
    pub digest: Option<Digest>,
    pub wants: Vec<RelayRequest>,
    pub relays: Vec<Relay>,
    pub runs: Runs<G>,
}

/// What a receiver knows that a member's packet is coded against.
pub(crate) struct MemberContext<F> {
    pub sender: Players,
    /// The head of the sender's last packet.
    pub last_head: Option<Tick>,
    pub is_stamped: bool,
    /// Gives a seat's input of a tick, if that is held.
    pub input_at: F,
}

impl<G: Game> MemberPacket<G> {
    /// A packet to fill or to decode into, again and again.
    pub fn new(seats: u8) -> Self {
        Self {
            seats,
            vote: None,
            is_deaf: false,
            is_kick: false,
            head: Tick(0),
            is_head_in_full: false,
            complete: Tick(0),
            acknowledged: None,
            inputs: InputBatch::default(),
            digest: None,
            wants: Vec::new(),
            relays: Vec::new(),
            runs: Runs::new(seats),
        }
    }

    /// Makes room for all but the busiest packets.
    pub fn roomy(seats: u8) -> Self {
        let mut packet = Self::new(seats);
        packet.runs.reserve();
        packet.wants.reserve(seats.into());
        packet.relays.reserve(seats.into());
        packet
    }

    #[inline]
    pub fn clear_all_but_runs(&mut self) {
        (self.vote, self.is_deaf, self.is_kick, self.is_head_in_full) = (None, false, false, false);
        self.wants.clear();
        self.relays.clear();
    }

    /// One bit stands for all the fields that a steady match leaves empty.
    #[inline]
    fn is_unusual(&self) -> bool {
        self.vote.is_some()
            || self.is_deaf | self.is_kick | self.is_head_in_full | self.runs.has_extras()
            || !(self.wants.is_empty() && self.relays.is_empty())
    }

    /// Overwrites this packet. After an error it holds nothing of use.
    #[inline]
    pub fn decode(
        &mut self,
        mut bits: BitReader,
        context: &MemberContext<impl Fn(Player, Tick) -> Option<SeatInput<G::Input>> + Copy>,
    ) -> Result<(), Reject> {
        let bits = &mut bits;
        self.clear_all_but_runs();
        self.runs.clear();
        let is_unusual = bits.flag()?;
        if is_unusual {
            bits.aside(|bits| self.decode_vote_and_flags(bits))?;
        }
        self.head = match self.is_head_in_full {
            true => bits.aside(BitReader::tick)?,
            false => bits.tick_near(context.last_head.ok_or(Reject::NoReference)?, HEAD_BITS)?,
        };
        self.complete = bits.tick_from(self.head)?;
        // 0 is `complete` itself, 1 is none, and any other is one more than the lead over
        // `complete`.
        self.acknowledged = match bits.count(i32::MAX as usize)? as u32 {
            1 => None,
            code => Some(self.complete + code.saturating_sub(1)),
        };
        self.inputs =
            self.runs.decode(bits, context.sender, (self.head, is_unusual), context.input_at)?;
        self.digest = None;
        if context.is_stamped {
            self.digest = Some(bits.aside(|bits| Digest::decode(bits, self.head))?);
        }
        if is_unusual {
            bits.aside(|bits| self.decode_wants_and_relays(bits, context))?;
        }
        Ok(())
    }

    #[cold]
    fn decode_vote_and_flags(&mut self, bits: &mut BitReader) -> Result<(), Reject> {
        self.vote = bits.optional(|bits| {
            let is_shared = bits.flag()?;
            Ok(Box::new(Vote { is_shared, ballot: Ballot::decode(bits, self.seats)? }))
        })?;
        (self.is_deaf, self.is_kick, self.is_head_in_full) =
            (bits.flag()?, bits.flag()?, bits.flag()?);
        Ok(())
    }

    #[cold]
    fn encode_vote_and_flags(&self, bits: &mut BitWriter) {
        bits.optional(self.vote.as_deref(), |bits, vote| {
            bits.flag(vote.is_shared);
            vote.ballot.encode(bits, self.seats);
        });
        for set in [self.is_deaf, self.is_kick, self.is_head_in_full] {
            bits.flag(set);
        }
    }

    #[cold]
    fn decode_wants_and_relays(
        &mut self,
        bits: &mut BitReader,
        context: &MemberContext<impl Fn(Player, Tick) -> Option<SeatInput<G::Input>> + Copy>,
    ) -> Result<(), Reject> {
        let others = Players::first(self.seats).without(context.sender);
        // Each list names a seat once at most, and none of the sender's own.
        let read_seat = |bits: &mut BitReader, left: &mut Players| {
            let seat = Player(bits.bits(SEAT_BITS)? as u8);
            require(left.contains(seat), Reject::ForeignSeat)?;
            left.remove(seat);
            Ok::<_, Reject>((seat, bits.number()?))
        };
        let (mut unwanted, mut unrelayed, head) = (others, others, self.head);
        for _ in 0..bits.count(SEATS)? {
            let (seat, generation) = read_seat(bits, &mut unwanted)?;
            self.wants.push(RelayRequest {
                seat,
                generation,
                have: bits.optional(|bits| bits.tick_from(head))?,
            });
        }
        for _ in 0..bits.count(SEATS)? {
            let (seat, generation) = read_seat(bits, &mut unrelayed)?;
            let steps = bits.optional(BitReader::number)?;
            let silence = steps.map(|steps| Duration::from_millis(SILENCE_STEP_MS.into()) * steps);
            let complete = bits.tick_from(head)?;
            let inputs =
                self.runs.decode(bits, Players::only(seat), (head, true), context.input_at)?;
            self.relays.push(Relay { seat, generation, silence, complete, inputs });
        }
        Ok(())
    }

    #[cold]
    fn encode_wants_and_relays(&self, bits: &mut BitWriter) {
        bits.number(self.wants.len() as u32);
        for want in &self.wants {
            bits.bits(want.seat.0.into(), SEAT_BITS);
            bits.number(want.generation);
            bits.optional(want.have, |bits, have| bits.tick_from(have, self.head));
        }
        bits.number(self.relays.len() as u32);
        for relay in &self.relays {
            bits.bits(relay.seat.0.into(), SEAT_BITS);
            bits.number(relay.generation);
            bits.optional(relay.silence, |bits, time| {
                bits.number(time.as_millis() as u32 / SILENCE_STEP_MS)
            });
            bits.tick_from(relay.complete, self.head);
            self.runs.encode(bits, &relay.inputs, self.head, true);
        }
    }
}

impl<G: Game> Encode for MemberPacket<G> {
    const KIND: PacketKind = PacketKind::Member;

    #[inline(always)]
    fn encode(&self, mut bits: BitWriter) {
        let is_unusual = bits.flag(self.is_unusual());
        if is_unusual {
            bits.aside(|bits| self.encode_vote_and_flags(bits));
        }
        if self.is_head_in_full {
            bits.number(self.head.0)
        } else {
            bits.bits(self.head.0, HEAD_BITS)
        }
        bits.tick_from(self.complete, self.head);
        // Between two peers they are nearly always equal, which takes one bit.
        bits.number(match self.acknowledged.map(|tick| tick.since(self.complete)) {
            Some(0) => 0,
            None => 1,
            Some(ahead) => ahead + 1,
        });
        self.runs.encode(&mut bits, &self.inputs, self.head, is_unusual);
        if let Some(digest) = &self.digest {
            bits.aside(|bits| digest.encode(bits, self.head));
        }
        if is_unusual {
            bits.aside(|bits| self.encode_wants_and_relays(bits));
        }
        bits.finish();
    }
}

impl Digest {
    #[cold]
    fn encode(&self, bits: &mut BitWriter, head: Tick) {
        bits.tick_from(self.tick, head);
        bits.bits(self.chain, 32);
        bits.number(self.delay_ticks);
        bits.optional(self.advantage, |bits, ticks| {
            bits.signed((ticks * ADVANTAGE_STEPS).round_int())
        });
    }

    #[cold]
    fn decode(bits: &mut BitReader, head: Tick) -> Result<Self, Reject> {
        Ok(Self {
            tick: bits.tick_from(head)?,
            chain: bits.bits(32)?,
            delay_ticks: bits.count(MAX_INPUT_DELAY_TICKS as usize)? as u32,
            advantage: bits
                .optional(BitReader::signed)?
                .map(|steps| Fx::from_int(steps) / ADVANTAGE_STEPS),
        })
    }
}
