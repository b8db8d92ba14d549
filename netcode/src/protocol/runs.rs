//! Runs of a peer's inputs: for some seats and ticks, only what changed and what rides along.

use core::ops::Range;

use retick::{Game, Order, Player, PlayerData, Players, SeatInput, State, Tick};

use super::bits::{BitReader, BitWriter};
use super::values::{
    order_bytes, read_changed, read_order, read_value, skip_changed, write_change, write_order,
    write_value,
};
use super::{Reject, require};
use crate::limits::{MAX_COMMANDS_IN_FLIGHT, MAX_CONFIG_BYTES};

/// One input carries about this much of a seat's commands. The rest ride the next.
pub(crate) const COMMAND_BYTES_PER_INPUT: usize = 1024;
const MAX_RUN_TICKS: usize = 512;
/// More than an honest packet holds: its budget, and one full tick for each seat and each relay.
const MAX_EXTRAS: usize = 2048;

/// What can ride an input.
pub(crate) enum Extra<G: Game> {
    Order(Order<G::Command>),
    /// Boxed, or every order would take the room of a config.
    Restart(Box<Restart<G::Config>>),
    Data(Box<PlayerData>),
}

/// A request for a new match.
#[derive(Clone, Copy)]
pub(crate) struct Restart<C> {
    pub config: C,
    /// Whether the present match ends for it, if it has not yet.
    pub abandons: bool,
}

impl<G: Game> Clone for Extra<G> {
    fn clone(&self) -> Self {
        match self {
            Self::Order(order) => Self::Order(*order),
            Self::Restart(restart) => Self::Restart(restart.clone()),
            Self::Data(data) => Self::Data(data.clone()),
        }
    }
}

/// Extras, each with the tick of its input.
type Riding<G> = [(Tick, Extra<G>)];

/// The ticks after `after` up to `last`, of one or more seats. The default has none.
#[derive(Clone, Default)]
pub(crate) struct InputBatch {
    pub after: Tick,
    pub last: Tick,
    runs: Range<usize>,
}

/// One seat's part of a [`InputBatch`].
pub(crate) struct InputRun<'a, G: Game> {
    pub seat: Player,
    /// The input of the batch's `after`, against which the first change is coded.
    pub base: SeatInput<G::Input>,
    pub changes: &'a [(Tick, SeatInput<G::Input>)],
    pub extras: &'a Riding<G>,
}

struct Stored<I> {
    seat: Player,
    base: SeatInput<I>,
    changes: Range<usize>,
    extras: Range<usize>,
}

/// The contents of one packet's batches. It is used again, so that a steady tick allocates nothing.
pub(crate) struct Runs<G: Game> {
    runs: Vec<Stored<G::Input>>,
    changes: Vec<(Tick, SeatInput<G::Input>)>,
    extras: Vec<(Tick, Extra<G>)>,
}

impl<G: Game> Runs<G> {
    pub fn new() -> Self {
        Self { runs: Vec::new(), changes: Vec::new(), extras: Vec::new() }
    }

    /// Makes room for all but the busiest packets.
    pub fn reserve(&mut self, seats: usize) {
        self.runs.reserve(seats);
        self.changes.reserve(64 * seats);
        self.extras.reserve(MAX_COMMANDS_IN_FLIGHT * seats);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.runs.clear();
        self.changes.clear();
        self.extras.clear();
    }

    #[inline]
    pub fn has_extras(&self) -> bool {
        !self.extras.is_empty()
    }

    #[inline]
    pub fn of(&self, batch: &InputBatch) -> impl Iterator<Item = InputRun<'_, G>> {
        self.runs[batch.runs.clone()].iter().map(|run| InputRun {
            seat: run.seat,
            base: run.base,
            changes: &self.changes[run.changes.clone()],
            extras: if self.extras.is_empty() { &[] } else { &self.extras[run.extras.clone()] },
        })
    }

    /// A batch that has no runs yet.
    #[inline]
    pub fn begin(&self, after: Tick, last: Tick) -> InputBatch {
        InputBatch { after, last, runs: self.runs.len()..self.runs.len() }
    }

    /// Adds a run to the batch that was begun last. What follows belongs to it, in the order of
    /// ticks.
    #[inline]
    pub fn add_run(&mut self, batch: &mut InputBatch, seat: Player, base: SeatInput<G::Input>) {
        let [changes, extras] = [self.changes.len(), self.extras.len()].map(|end| end..end);
        self.runs.push(Stored { seat, base, changes, extras });
        batch.runs.end = self.runs.len();
    }

    #[inline]
    pub fn add_change(&mut self, tick: Tick, input: SeatInput<G::Input>) {
        self.changes.push((tick, input));
        self.runs.last_mut().expect("a run was added").changes.end += 1;
    }

    pub fn add_extra(&mut self, tick: Tick, extra: Extra<G>) {
        self.extras.push((tick, extra));
        self.runs.last_mut().expect("a run was added").extras.end += 1;
    }

    /// `may_have_extras` says whether the reader expects the flag for them.
    #[inline]
    pub fn encode(
        &self,
        bits: &mut BitWriter,
        batch: &InputBatch,
        head: Tick,
        may_have_extras: bool,
    ) {
        bits.number(batch.last.since(batch.after));
        if batch.last <= batch.after {
            return;
        }
        bits.tick_from(batch.last, head);
        if may_have_extras && bits.flag(self.of(batch).any(|run| !run.extras.is_empty())) {
            return self.of(batch).for_each(|run| run.encode_with_extras(bits, batch));
        }
        for run in self.of(batch) {
            let (mut written, mut previous) = (batch.after, &run.base);
            for (tick, input) in run.changes {
                // A tick whose input is unchanged is one zero bit.
                bits.zeros(tick.since(written) - 1);
                write_change(bits, input, previous);
                (written, previous) = (*tick, input);
            }
            bits.zeros(batch.last.since(written));
        }
    }

    /// Reads a batch of `seats`. A seat whose base `input_at` does not have is left out.
    #[inline]
    pub fn decode(
        &mut self,
        bits: &mut BitReader,
        seats: Players,
        (head, may_have_extras): (Tick, bool),
        input_at: impl Fn(Player, Tick) -> Option<SeatInput<G::Input>>,
    ) -> Result<InputBatch, Reject> {
        let count = bits.count(MAX_RUN_TICKS)? as u32;
        if count == 0 {
            return Ok(InputBatch::default());
        }
        let (last, with_extras) = (bits.tick_from(head)?, may_have_extras && bits.flag()?);
        let mut batch =
            self.begin(Tick(last.0.checked_sub(count).ok_or(Reject::OutOfRange)?), last);
        for seat in seats.iter_narrow() {
            let (mut tick, mut input) = (batch.after, input_at(seat, batch.after));
            input.inspect(|&base| self.add_run(&mut batch, seat, base));
            while tick < last {
                tick += 1 + if with_extras { 0 } else { bits.skip_zeros(last.since(tick) - 1) };
                match (bits.flag()?, &mut input) {
                    (false, _) => {}
                    (true, None) => skip_changed::<SeatInput<G::Input>>(bits)?,
                    (true, Some(input)) => {
                        *input = read_changed(bits, input)?;
                        self.add_change(tick, *input);
                    }
                }
                if with_extras {
                    self.decode_extras(bits, seat, input.and(Some(tick)))?;
                }
            }
        }
        Ok(batch)
    }

    /// Reads what rides one input, and keeps it if that input's `tick` is given.
    #[cold]
    fn decode_extras(
        &mut self,
        bits: &mut BitReader,
        seat: Player,
        tick: Option<Tick>,
    ) -> Result<(), Reject> {
        let (mut orders, mut others, mut bytes) = (0, 0, 0);
        while bits.flag()? {
            let extra = if bits.flag()? {
                require(bytes < COMMAND_BYTES_PER_INPUT, Reject::OverAllowance)?;
                let order = read_order(bits, seat)?;
                (orders, bytes) = (orders + 1, bytes + order_bytes(&order));
                Extra::Order(order)
            } else if bits.flag()? {
                others += 1;
                Extra::Data(Box::new(read_value(bits, PlayerData::SIZE)?))
            } else {
                others += 1;
                Extra::Restart(Box::new(Restart {
                    abandons: bits.flag()?,
                    config: read_value(bits, MAX_CONFIG_BYTES)?,
                }))
            };
            // The two others are a restart and the player's data.
            let is_allowed = orders <= MAX_COMMANDS_IN_FLIGHT && others <= 2;
            require(is_allowed && self.extras.len() < MAX_EXTRAS, Reject::OverAllowance)?;
            tick.into_iter().zip([extra]).for_each(|(tick, extra)| self.add_extra(tick, extra));
        }
        Ok(())
    }
}

impl<G: Game> InputRun<'_, G> {
    /// Each of its ticks after `after` up to `last`, with its input and what rides it.
    #[inline]
    pub fn entries(
        &self,
        after: Tick,
        last: Tick,
    ) -> impl Iterator<Item = (Tick, &SeatInput<G::Input>, &Riding<G>)> {
        let (earlier, mut changes) =
            self.changes.split_at(self.changes.partition_point(|(at, _)| *at <= after));
        let mut input = earlier.last().map_or(&self.base, |(_, input)| input);
        let mut extras = &self.extras[self.extras.partition_point(|(at, _)| *at <= after)..];
        (after.0 + 1..last.0 + 1).map(Tick).map(move |tick| {
            if let [(at, changed), later @ ..] = changes
                && *at == tick
            {
                (input, changes) = (changed, later);
            }
            let riding;
            (riding, extras) =
                extras.split_at(extras.iter().take_while(|(at, _)| *at == tick).count());
            (tick, input, riding)
        })
    }

    #[cold]
    fn encode_with_extras(&self, bits: &mut BitWriter, batch: &InputBatch) {
        let mut previous = &self.base;
        for (_, input, extras) in self.entries(batch.after, batch.last) {
            write_change(bits, input, core::mem::replace(&mut previous, input));
            for (_, extra) in extras {
                bits.flag(true);
                bits.flag(matches!(extra, Extra::Order(_)));
                match extra {
                    Extra::Order(order) => write_order(bits, order),
                    Extra::Data(data) => {
                        bits.flag(true);
                        write_value(bits, &**data);
                    }
                    Extra::Restart(restart) => {
                        bits.flag(false);
                        bits.flag(restart.abandons);
                        write_value(bits, &restart.config);
                    }
                }
            }
            bits.flag(false);
        }
    }
}
