//! The packet from a client, a spectator or a joining peer to its host.

use core::time::Duration;

use retick::{Game, Order, Player, Players, SeatInput, Tick};

use super::bits::{BitReader, BitWriter};
use super::frame::BASELINE_BITS;
use super::packet::{Encode, PacketKind};
use super::values::{read_change, read_order, write_change, write_order};
use super::{Reject, require};
use crate::limits::MAX_COMMANDS_IN_FLIGHT;

/// An input this far past the newest complete tick is not believed, and a packet holds no more
/// ticks.
pub(crate) const MAX_AHEAD_TICKS: u32 = 256;
pub(crate) const DEAF_AFTER: Duration = Duration::from_millis(200);
const NEWEST_BITS: u32 = 12;

/// What every follower says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Request {
    pub wants_frames: bool,
    /// Whether it has not heard its host for [`DEAF_AFTER`].
    pub is_deaf: bool,
    /// The newest tick that it has, once it has a world.
    pub baseline: Option<Tick>,
    /// If it is sent only what it sees: the low bits of how much of that stream it has.
    pub received: Option<u32>,
}

pub(crate) struct FollowPacket<G: Game> {
    pub request: Request,
    /// The inputs are those of the `ticks` up to this one.
    pub newest: Tick,
    pub ticks: u32,
    /// Seat by seat, from the lowest. They name no seat: the link decides whose they are.
    pub inputs: Vec<SeatInput<G::Input>>,
    /// Each with the tick that it rides.
    pub orders: Vec<(Tick, Order<G::Command>)>,
}

/// What a host knows that a follower's packet is coded against.
#[derive(Clone, Copy)]
pub(crate) struct FollowContext {
    /// The seats that the sender plays under this host.
    pub seats: Players,
    /// The newest tick that this host gives out.
    pub verified: Tick,
}

impl<G: Game> FollowPacket<G> {
    /// A packet to fill or to decode into, again and again.
    pub fn new() -> Self {
        let (inputs, orders) = (Vec::new(), Vec::new());
        Self { request: Request::default(), newest: Tick(0), ticks: 0, inputs, orders }
    }

    /// Makes room for all but the busiest packets.
    pub fn roomy() -> Self {
        let (inputs, orders) = (Vec::with_capacity(64), Vec::with_capacity(MAX_COMMANDS_IN_FLIGHT));
        Self { inputs, orders, ..Self::new() }
    }

    /// Empties it but for `request`.
    #[inline]
    pub fn reset(&mut self, request: Request) {
        (self.request, self.ticks) = (request, 0);
        self.inputs.clear();
        self.orders.clear();
    }

    /// The inputs of each seat in turn, with their ticks.
    #[inline]
    pub fn inputs_by_seat(
        &self,
    ) -> impl Iterator<Item = impl Iterator<Item = (Tick, &SeatInput<G::Input>)>> {
        let first = (self.newest + 1).back(self.ticks);
        self.inputs
            .chunks(self.ticks.max(1) as usize)
            .map(move |inputs| (first.0..).map(Tick).zip(inputs))
    }

    /// Overwrites this packet. After an error it holds nothing of use.
    #[inline]
    pub fn decode(&mut self, mut bits: BitReader, context: FollowContext) -> Result<(), Reject> {
        let FollowContext { seats, verified } = context;
        let (wants_frames, is_deaf) = (bits.flag()?, bits.flag()?);
        let baseline = bits.optional(|bits| bits.tick_near(verified, BASELINE_BITS))?;
        let received = bits.optional(|bits| bits.bits(32))?;
        // A joiner's last host may have been ahead of this one.
        self.reset(Request {
            wants_frames,
            is_deaf,
            baseline: baseline.filter(|&baseline| baseline <= verified),
            received,
        });
        if !bits.flag()? {
            return Ok(());
        }
        require(!seats.is_empty(), Reject::ForeignSeat)?;
        self.newest = bits.tick_near(verified, NEWEST_BITS)?;
        // Further ahead, an input could overwrite one that the server's ring still needs.
        require(self.newest <= verified + MAX_AHEAD_TICKS, Reject::OutOfRange)?;
        self.ticks = bits.count(MAX_AHEAD_TICKS.min(self.newest.0) as usize)? as u32;
        for _ in seats {
            let mut input = SeatInput::default();
            for _ in 0..self.ticks {
                input = read_change(&mut bits, &input)?;
                self.inputs.push(input);
            }
        }
        while bits.flag()? {
            let player = Player(bits.count(u8::MAX.into())? as u8);
            require(seats.contains(player), Reject::ForeignSeat)?;
            let order = (self.newest.back(bits.number()?), read_order(&mut bits, player)?);
            // No more could be queued, and they are sent again.
            if self.orders.len() < MAX_COMMANDS_IN_FLIGHT * seats.len() {
                self.orders.push(order);
            }
        }
        Ok(())
    }
}

impl<G: Game> Encode for FollowPacket<G> {
    const KIND: PacketKind = PacketKind::Follow;

    #[inline]
    fn encode(&self, mut bits: BitWriter) {
        bits.flag(self.request.wants_frames);
        bits.flag(self.request.is_deaf);
        bits.optional(self.request.baseline, |bits, tick| bits.bits(tick.0, BASELINE_BITS));
        bits.optional(self.request.received, |bits, received| bits.bits(received, 32));
        if bits.flag(self.ticks > 0 || !self.orders.is_empty()) {
            bits.bits(self.newest.0, NEWEST_BITS);
            bits.number(self.ticks);
            for inputs in self.inputs_by_seat() {
                let mut previous = SeatInput::default();
                for (_, &input) in inputs {
                    write_change(&mut bits, &input, &core::mem::replace(&mut previous, input));
                }
            }
            for (tick, order) in &self.orders {
                bits.flag(true);
                bits.number(order.key.player.0.into());
                bits.number(self.newest.since(*tick));
                write_order(&mut bits, order);
            }
            bits.flag(false);
        }
        bits.finish();
    }
}
