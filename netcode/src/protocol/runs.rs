//! Runs of a peer's inputs: for some seats and ticks, only what changed and what rides along.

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
#[derive(Clone, Copy, Default)]
pub(crate) struct InputBatch {
    pub after: Tick,
    pub last: Tick,
    /// A bit for each seat that has a run.
    seats: u64,
}

impl InputBatch {
    /// A batch that has no runs yet.
    #[inline]
    pub fn new(after: Tick, last: Tick) -> Self {
        Self { after, last, seats: 0 }
    }
}

/// One seat's part of an [`InputBatch`]. Its lists are in the order of ticks.
pub(crate) struct InputRun<G: Game> {
    /// The input of the batch's `after`, against which the first change is coded.
    pub base: SeatInput<G::Input>,
    pub changes: Vec<(Tick, SeatInput<G::Input>)>,
    extras: Vec<(Tick, Extra<G>)>,
}

/// The contents of one packet's batches, of which no two have the same seat. It is used again, so
/// that a steady tick allocates nothing.
pub(crate) struct Runs<G: Game> {
    by_seat: Vec<InputRun<G>>,
    extra_count: usize,
}

impl<G: Game> Runs<G> {
    pub fn new(seats: u8) -> Self {
        let run =
            |_| InputRun { base: SeatInput::default(), changes: Vec::new(), extras: Vec::new() };
        Self { by_seat: (0..seats).map(run).collect(), extra_count: 0 }
    }

    /// Makes room for all but the busiest packets.
    pub fn reserve(&mut self) {
        for run in &mut self.by_seat {
            run.changes.reserve(64);
            run.extras.reserve(MAX_COMMANDS_IN_FLIGHT);
        }
    }

    /// Begins a packet.
    #[inline]
    pub fn clear(&mut self) {
        if self.has_extras() {
            self.drop_extras();
        }
    }

    #[cold]
    fn drop_extras(&mut self) {
        self.by_seat.iter_mut().for_each(|run| run.extras.clear());
        self.extra_count = 0;
    }

    #[inline]
    pub fn has_extras(&self) -> bool {
        self.extra_count > 0
    }

    #[inline]
    pub fn of(&self, batch: &InputBatch) -> impl Iterator<Item = (Player, &InputRun<G>)> {
        let seats = Players::from_bits(batch.seats).iter_narrow();
        seats.map(|seat| (seat, &self.by_seat[seat.index()]))
    }

    /// Adds a run to `batch`, and lends it for its changes.
    #[inline]
    pub fn add_run(
        &mut self,
        batch: &mut InputBatch,
        seat: Player,
        base: SeatInput<G::Input>,
    ) -> &mut InputRun<G> {
        let run = &mut self.by_seat[seat.index()];
        debug_assert!(run.extras.is_empty(), "a packet has one run of a seat");
        run.changes.clear();
        run.base = base;
        batch.seats |= 1 << seat.0;
        run
    }

    pub fn add_extra(&mut self, seat: Player, tick: Tick, extra: Extra<G>) {
        self.by_seat[seat.index()].extras.push((tick, extra));
        self.extra_count += 1;
    }

    /// `may_have_extras` says whether the reader expects the flag for them.
    #[inline(always)]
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
        if may_have_extras && bits.flag(self.of(batch).any(|(_, run)| run.has_extras())) {
            return bits.aside(|bits| {
                self.of(batch).for_each(|(_, run)| run.encode_with_extras(bits, batch))
            });
        }
        for (_, run) in self.of(batch) {
            let (mut written, mut previous) = (batch.after, &run.base);
            for (tick, input) in &run.changes {
                // A tick whose input is unchanged is one zero bit.
                bits.zeros(tick.since(written) - 1);
                write_change(bits, input, previous);
                (written, previous) = (*tick, input);
            }
            bits.zeros(batch.last.since(written));
        }
    }

    /// Reads a batch of `seats`. A seat whose base `input_at` does not have is left out.
    #[inline(always)]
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
        require(count <= last.0, Reject::OutOfRange)?;
        let mut batch = InputBatch::new(last.back(count), last);
        for seat in seats.iter_narrow() {
            let base = input_at(seat, batch.after);
            let run = base.map(|base| self.add_run(&mut batch, seat, base));
            match run.filter(|_| !with_extras) {
                Some(run) => run.decode_changes(bits, last, count)?,
                None => {
                    bits.aside(|bits| self.decode_by_tick(bits, batch, (seat, base), with_extras))?
                }
            }
        }
        Ok(batch)
    }

    /// Reads a run that has extras, or reads past one that has no base.
    #[cold]
    fn decode_by_tick(
        &mut self,
        bits: &mut BitReader,
        batch: InputBatch,
        (seat, mut input): (Player, Option<SeatInput<G::Input>>),
        with_extras: bool,
    ) -> Result<(), Reject> {
        for tick in (batch.after.0 + 1..=batch.last.0).map(Tick) {
            match (bits.flag()?, &mut input) {
                (false, _) => {}
                (true, None) => skip_changed::<SeatInput<G::Input>>(bits)?,
                (true, Some(input)) => {
                    *input = read_changed(bits, input)?;
                    self.by_seat[seat.index()].changes.push((tick, *input));
                }
            }
            if with_extras {
                self.decode_extras(bits, seat, input.and(Some(tick)))?;
            }
        }
        Ok(())
    }

    /// Reads what rides one input, and keeps it if that input's `tick` is given.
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
            require(is_allowed && self.extra_count < MAX_EXTRAS, Reject::OverAllowance)?;
            if let Some(tick) = tick {
                self.add_extra(seat, tick, extra);
            }
        }
        Ok(())
    }
}

impl<G: Game> InputRun<G> {
    #[inline]
    pub fn has_extras(&self) -> bool {
        !self.extras.is_empty()
    }

    /// Reads the inputs of the `count` ticks that end with `last`.
    #[inline(always)]
    fn decode_changes(
        &mut self,
        bits: &mut BitReader,
        last: Tick,
        count: u32,
    ) -> Result<(), Reject> {
        let (mut input, mut left) = (self.base, count);
        while left > 0 {
            left -= 1 + bits.skip_zeros(left - 1);
            if bits.flag()? {
                input = read_changed(bits, &input)?;
                self.changes.push((Tick(last.0 - left), input));
            }
        }
        Ok(())
    }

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
