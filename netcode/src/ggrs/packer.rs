//! Fits this node's inputs and commands into what a ggrs message can hold.
//!
//! Each message repeats every input that is not yet acknowledged, and ggrs's UDP socket reads 4,096
//! bytes of one. A longer message is never read, so never acknowledged, so never shorter: the match
//! is frozen for good.

use std::collections::VecDeque;

use retick::{Game, Order, Player, Players, State, Tick, World};

use super::input::{COMMANDS_PER_TICK, Packed};
use super::sessions::SessionShape;
use crate::limits::MAX_INPUT_DELAY_TICKS;

/// What 4,096 bytes leave after a header for 64 seats and the framing of 128 inputs, ggrs's most.
const MESSAGE_BYTES: usize = 2950;

/// What one tick's inputs add to a message.
struct TickCost {
    tick: Tick,
    bytes: usize,
    /// The part of `bytes` that is commands.
    command_bytes: usize,
}

pub(super) struct InputPacker<G: Game> {
    /// The latest input of each local seat.
    pub inputs: Vec<(Player, Packed<G>)>,
    /// Orders that no tick has run yet, oldest first, each with the tick on which it was sent.
    orders: VecDeque<(Order<G::Command>, Option<Tick>)>,
    /// The ticks that some peer may not have acknowledged, oldest first.
    in_flight: VecDeque<TickCost>,
    /// This node's share, by seats, since a spectator's messages carry everybody's commands.
    most_command_bytes: usize,
    window_ticks: u32,
}

/// At least what ggrs's coding, an exclusive or and then run lengths, spends on a change.
fn cost<T: State>(before: &T, after: &T) -> usize {
    if before.same(after) {
        return 0;
    }
    let [mut old, mut new] = [Vec::new(), Vec::new()];
    before.append_to(&mut old);
    after.append_to(&mut new);
    old.iter_mut().zip(new).for_each(|(old, new)| *old ^= new);
    // A stretch of changes and the zeros after it have a header each, and a byte of ones splits a
    // stretch.
    let stretches = old.split(|&byte| byte == 0).filter(|stretch| !stretch.is_empty());
    stretches
        .map(|stretch| 4 + stretch.len() + stretch.iter().filter(|&&byte| byte == !0).count())
        .sum()
}

impl<G: Game> InputPacker<G> {
    pub fn new(local: Players, shape: &SessionShape) -> Self {
        Self {
            inputs: local.iter().map(|player| (player, Packed::default())).collect(),
            orders: VecDeque::new(),
            in_flight: VecDeque::new(),
            most_command_bytes: MESSAGE_BYTES * local.len() / shape.seats,
            window_ticks: shape.window_ticks as u32,
        }
    }

    pub fn queue(&mut self, order: Order<G::Command>) {
        self.orders.push_back((order, None));
    }

    /// Forgets what every peer has. `unacknowledged` is ggrs's count of inputs, which it has only
    /// after a second.
    pub fn acknowledge(&mut self, verified: Tick, unacknowledged: Option<usize>) {
        // A peer cannot have sent an input much further ahead of the last that it had of ours.
        let certain = verified.back(self.window_ticks + 2 * MAX_INPUT_DELAY_TICKS + 1);
        // The newest may not have been handed to ggrs yet.
        let most = unacknowledged.map_or(usize::MAX, |count| count + 1);
        while self.in_flight.len() > most
            || self.in_flight.front().is_some_and(|load| load.tick <= certain)
        {
            self.in_flight.pop_front();
        }
    }

    /// Whether the newest inputs have to wait for acknowledgements.
    pub fn is_full(&self) -> bool {
        self.in_flight.len() > 1
            && self.in_flight.iter().map(|load| load.bytes).sum::<usize>() > MESSAGE_BYTES
    }

    /// Makes the inputs of the tick after `head`: `update` sets all of one but its orders.
    pub fn pack(&mut self, head: &World, mut update: impl FnMut(Player, &mut Packed<G>)) {
        let (tick, mut bytes) = (head.tick() + 1, 0);
        for (player, packed) in &mut self.inputs {
            let before = packed.without_orders();
            update(*player, packed);
            bytes += cost(&before, &packed.without_orders());
        }
        self.orders.retain(|(order, _)| order.key.number > head.last_command(order.key.player));
        // ggrs drops inputs when its delay is lowered, and the world ignores the orders after one
        // that is missing.
        if self
            .orders
            .iter()
            .any(|(_, sent)| sent.is_some_and(|sent| sent + MAX_INPUT_DELAY_TICKS < tick))
        {
            self.orders.iter_mut().for_each(|(_, sent)| *sent = None);
        }
        let command_bytes = self.pack_orders(tick);
        self.in_flight.push_back(TickCost { tick, bytes: bytes + command_bytes, command_bytes });
    }

    /// Takes the oldest orders that there is room for, and always one if none is in flight.
    fn pack_orders(&mut self, tick: Tick) -> usize {
        let earlier: usize = self.in_flight.iter().map(|load| load.command_bytes).sum();
        let (mut added, mut counts) = (0, [0; Player::MAX_SEATS as usize]);
        for (order, sent) in self.orders.iter_mut().filter(|(_, sent)| sent.is_none()) {
            let (player, count) = (order.key.player, &mut counts[order.key.player.index()]);
            if *count == COMMANDS_PER_TICK {
                continue;
            }
            let (_, packed) = self
                .inputs
                .iter_mut()
                .find(|input| input.0 == player)
                .expect("only local seats have keys");
            let slot = &mut packed.orders[order.key.number as usize % COMMANDS_PER_TICK];
            let bytes = cost(slot, &Some(*order));
            if earlier + added > 0 && earlier + added + bytes > self.most_command_bytes {
                break;
            }
            (*slot, *sent, *count, added) = (Some(*order), Some(tick), *count + 1, added + bytes);
        }
        added
    }
}
