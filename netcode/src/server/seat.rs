//! One seat on a server: what has come for it, and what goes into the record at the deadline.

use std::collections::VecDeque;

use retick::{Game, Order, PlayerData, SeatInput, State, Tick};

use crate::limits::{MAX_COMMAND_BYTES, MAX_COMMANDS_IN_FLIGHT};
use crate::play::{InputRing, InputRules};
use crate::protocol::values::order_bytes;

/// A remote seat's commands run at this many a tick once a burst is spent; the rest wait or expire.
const COMMANDS_PER_TICK: usize = 2;
/// And at this many bytes a tick, since every follower gets them again in each frame of a round
/// trip.
const BYTES_PER_TICK: usize = 192;
const BURST_BYTES: usize = 2 * MAX_COMMANDS_IN_FLIGHT * MAX_COMMAND_BYTES;

/// The commands of one seat, from their arrival to their tick.
pub(super) struct Orders<C> {
    /// Each with the tick that it is meant for.
    waiting: VecDeque<(Tick, Order<C>)>,
    last_number: u32,
    credit: usize,
    spent_bytes: usize,
}

impl<C: State> Orders<C> {
    pub fn after(last_number: u32) -> Self {
        Self {
            waiting: VecDeque::with_capacity(8),
            last_number,
            credit: MAX_COMMANDS_IN_FLIGHT,
            spent_bytes: 0,
        }
    }

    /// Queues the next order in line. Any other is a repeat, or will be sent again.
    pub fn offer(&mut self, tick: Tick, order: Order<C>) {
        if self.last_number.checked_add(1) == Some(order.key.number)
            && self.waiting.len() < MAX_COMMANDS_IN_FLIGHT
        {
            self.last_number = order.key.number;
            self.waiting.push_back((tick, order));
        }
    }

    /// Moves the orders that are due on `tick` to `out`. One more than `expiry_ticks` late only
    /// expires.
    #[inline]
    pub fn take_due(
        &mut self,
        tick: Tick,
        expiry_ticks: u32,
        is_throttled: bool,
        out: &mut Vec<Order<C>>,
    ) {
        self.credit = if is_throttled { self.credit + COMMANDS_PER_TICK } else { usize::MAX }
            .min(MAX_COMMANDS_IN_FLIGHT);
        self.spent_bytes =
            if is_throttled { self.spent_bytes.saturating_sub(BYTES_PER_TICK) } else { 0 };
        while let Some((meant, order)) = self.waiting.pop_front_if(|(meant, _)| {
            *meant <= tick && self.credit > 0 && self.spent_bytes < BURST_BYTES
        }) {
            let order = Order {
                action: order.action.filter(|_| tick.since(meant) <= expiry_ticks),
                ..order
            };
            (self.credit, self.spent_bytes) =
                (self.credit - 1, self.spent_bytes + order_bytes(&order));
            out.push(order);
        }
    }
}

pub(super) struct Seat<G: Game> {
    pub orders: Orders<G::Command>,
    /// The first tick on which the player is present, once that is known.
    pub plays_from: Option<Tick>,
    /// Whether the player has promised data that has not come, and so cannot join yet.
    pub awaits_data: bool,
    data: Option<PlayerData>,
    is_data_due: bool,
    inputs: InputRing<G::Input>,
    /// The newest input that is not ahead of the server, late or not.
    last: (Tick, SeatInput<G::Input>),
}

impl<G: Game> Seat<G> {
    pub fn new(last_command: u32) -> Self {
        Self {
            orders: Orders::after(last_command),
            plays_from: None,
            awaits_data: false,
            data: None,
            is_data_due: false,
            inputs: InputRing::new(),
            last: Default::default(),
        }
    }

    /// The seat of a player under an earlier host, with their last input if they were present. One
    /// who was not joins only once their card has come again, as their data is on it.
    pub fn taken_over(last_command: u32, last: Option<(Tick, SeatInput<G::Input>)>) -> Self {
        Self {
            plays_from: last.map(|(tick, _)| tick),
            awaits_data: last.is_none(),
            last: last.unwrap_or_default(),
            ..Self::new(last_command)
        }
    }

    /// The same player, in a world that may not have their data.
    pub fn renewed(self, last_command: u32) -> Self {
        Self { data: self.data, is_data_due: true, ..Self::new(last_command) }
    }

    pub fn introduce(&mut self, data: Option<PlayerData>) {
        self.is_data_due |= core::mem::replace(&mut self.data, data) != data;
        self.awaits_data = false;
    }

    /// The player's data, if no record has had it yet.
    #[inline]
    pub fn take_data(&mut self) -> Option<PlayerData> {
        if core::mem::take(&mut self.is_data_due) { self.data } else { None }
    }

    #[inline]
    pub fn offer(&mut self, tick: Tick, input: SeatInput<G::Input>, confirmed: Tick) {
        // A late input is in no record, but is the best guess for those that are missing after it.
        if tick > confirmed {
            self.inputs.set(tick, input);
        } else if tick > self.last.0 {
            self.last = (tick, input);
        }
        self.plays_from.get_or_insert(tick);
    }

    /// Puts what has come for a later tick into a guess for it.
    pub fn foresee(
        &self,
        game: &G,
        rules: InputRules,
        tick: Tick,
        input: &mut SeatInput<G::Input>,
        commands: &mut Vec<Order<G::Command>>,
    ) {
        *input = self.inputs.get(tick).map_or(*input, |known| rules.sanitized(game, known));
        commands.extend(
            self.orders.waiting.iter().filter(|(meant, _)| *meant == tick).map(|(_, order)| *order),
        );
    }

    /// The input for `tick`, and whether it had to be filled in.
    #[inline]
    pub fn take(&mut self, game: &G, rules: InputRules, tick: Tick) -> (SeatInput<G::Input>, bool) {
        match self.inputs.get(tick) {
            Some(&input) => {
                self.last = (tick, input);
                (rules.sanitized(game, &input), false)
            }
            None => {
                let last = rules.sanitized(game, &self.last.1);
                (rules.guessed(game, &last, tick.since(self.last.0)), true)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use retick::{Player, PredictionKey};

    use super::*;

    /// How many commands of 200 bytes run in the 1,000 ticks after the burst is spent.
    fn long_commands_run(is_throttled: bool) -> usize {
        let (mut orders, mut ran) = (Orders::<[u64; 25]>::after(0), Vec::new());
        for tick in (1..=1400).map(Tick) {
            for number in orders.last_number + 1..orders.last_number + 3 {
                let key = PredictionKey { player: Player(0), number };
                orders.offer(tick, Order { key, after: None, action: Some([u64::MAX; 25]) });
            }
            ran.retain(|_| tick > Tick(401));
            orders.take_due(tick, u32::MAX, is_throttled, &mut ran);
        }
        ran.len()
    }

    #[test]
    fn a_flood_of_long_commands_is_held_to_192_bytes_a_tick() {
        // Each counts for 24 bytes besides its own.
        assert!(long_commands_run(true).abs_diff(1000 * 192 / 224) <= 1);
        assert_eq!(long_commands_run(false), 2000);
    }
}
