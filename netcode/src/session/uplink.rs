//! A client's inputs and commands on their way to the server.

use std::collections::VecDeque;

use retick::{Game, Order, Player, Players, SeatInput, State, Tick};

use super::inputs::{InputRing, MAX_AHEAD_TICKS, changed_bytes};
use super::keys::wire_bytes;
use crate::limits::MAX_COMMANDS_IN_FLIGHT;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::link::PACKET_BUDGET_BYTES;
use crate::wire::values::{read_change, read_order, write_change, write_order};

const NEWEST_BITS: u32 = 12;

/// What the local seats have given and the server may still need.
pub(super) struct Uplink<G: Game> {
    /// One for each local seat, from the lowest.
    pub inputs: Vec<InputRing<G::Input>>,
    /// Each with the tick that it rides. It is resent until the verified world has its verdict.
    pub orders: VecDeque<(Tick, Order<G::Command>)>,
    /// The inputs from `first` to `newest` are neither acknowledged nor too late.
    pub first: Tick,
    pub newest: Tick,
}

impl<G: Game> Uplink<G> {
    pub fn new(seats: usize) -> Self {
        let inputs = (0..seats).map(|_| InputRing::new()).collect();
        Self {
            inputs,
            orders: VecDeque::with_capacity(MAX_COMMANDS_IN_FLIGHT),
            first: Tick(1),
            newest: Tick(0),
        }
    }

    /// The oldest tick from which the inputs fit in a packet. The newest ones have the most chance of
    /// being on time.
    fn first_that_fits(&self) -> Tick {
        let (mut first, mut bytes) = (self.newest + 1, 0);
        while first > self.first && bytes < PACKET_BUDGET_BYTES {
            first = first.back(1);
            let changed =
                |ring: &&InputRing<G::Input>| !ring.get(first).copied().same(&ring.get(first + 1).copied());
            bytes += 1 + self.inputs.iter().filter(changed).count() * changed_bytes::<G::Input>();
        }
        first
    }

    pub fn write(&self, bits: &mut BitWriter) {
        let first = self.first_that_fits();
        if !bits.flag(first <= self.newest || !self.orders.is_empty()) {
            return;
        }
        bits.bits(self.newest.0, NEWEST_BITS);
        bits.number((self.newest + 1).since(first));
        for ring in &self.inputs {
            let mut previous = SeatInput::default();
            for tick in (first.0..=self.newest.0).map(Tick) {
                let input = ring.get(tick).copied().unwrap_or(previous);
                write_change(bits, &input, &previous);
                previous = input;
            }
        }
        let mut bytes = 0;
        for (tick, order) in &self.orders {
            bytes += wire_bytes(order);
            if !bits.flag(bytes < PACKET_BUDGET_BYTES) {
                return;
            }
            bits.number(order.key.player.0.into());
            bits.number(self.newest.since(*tick));
            write_order(bits, order);
        }
        bits.flag(false);
    }
}

pub(super) enum Upload<G: Game> {
    Input(SeatInput<G::Input>),
    Order(Order<G::Command>),
}

/// Reads what a client with `seats` wrote, and returns the tick of its newest input. Nothing in it can
/// name another seat, or a tick past `latest`.
#[inline]
pub(super) fn read<G: Game>(
    bits: &mut BitReader,
    seats: Players,
    near: Tick,
    latest: Tick,
    mut take: impl FnMut(Player, Tick, Upload<G>),
) -> Option<Option<Tick>> {
    if !bits.flag()? {
        return Some(None);
    }
    let newest = bits.tick_near(near, NEWEST_BITS).filter(|&newest| newest <= latest)?;
    let count = bits.count(MAX_AHEAD_TICKS.min(newest.0) as usize)? as u32;
    for player in seats {
        let mut input = SeatInput::default();
        for back in (0..count).rev() {
            input = read_change(bits, &input)?;
            take(player, newest.back(back), Upload::Input(input));
        }
    }
    while bits.flag()? {
        let player =
            Some(Player(bits.count(u8::MAX.into())? as u8)).filter(|&player| seats.contains(player))?;
        let tick = newest.back(bits.number()?);
        take(player, tick, Upload::Order(read_order(bits, player)?));
    }
    Some((count > 0).then_some(newest))
}
