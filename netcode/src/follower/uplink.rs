//! A client's inputs and commands on their way to the server.

use std::collections::VecDeque;

use retick::{Game, Order, State, Tick};

use crate::limits::MAX_COMMANDS_IN_FLIGHT;
use crate::play::InputRing;
use crate::protocol::follow::{FollowPacket, MAX_AHEAD_TICKS};
use crate::protocol::packet::PACKET_BUDGET_BYTES;
use crate::protocol::values::{changed_input_bytes, order_bytes};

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

    /// The oldest tick from which the inputs fit in a packet. The newest ones have the most chance
    /// of being on time.
    fn first_that_fits(&self) -> Tick {
        let (mut first, mut bytes) = (self.newest + 1, 0);
        while first > self.first.max((self.newest + 1).back(MAX_AHEAD_TICKS))
            && bytes < PACKET_BUDGET_BYTES
        {
            first = first.back(1);
            let changed = |ring: &&InputRing<G::Input>| {
                !ring.get(first).copied().same(&ring.get(first + 1).copied())
            };
            bytes +=
                1 + self.inputs.iter().filter(changed).count() * changed_input_bytes::<G::Input>();
        }
        first
    }

    /// Adds the inputs and orders that fit to `packet`.
    pub fn fill(&self, packet: &mut FollowPacket<G>) {
        let first = self.first_that_fits();
        (packet.newest, packet.ticks) = (self.newest, (self.newest + 1).since(first));
        for ring in &self.inputs {
            packet.inputs.extend(
                (first.0..=self.newest.0)
                    .map(|tick| ring.get(Tick(tick)).copied().unwrap_or_default()),
            );
        }
        let mut bytes = 0;
        packet.orders.extend(self.orders.iter().copied().take_while(|(_, order)| {
            bytes += order_bytes(order);
            bytes < PACKET_BUDGET_BYTES
        }));
    }
}
