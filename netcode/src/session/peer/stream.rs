//! One seat's inputs and commands in tick order, and runs of them on the wire.

use std::collections::VecDeque;

use retick::{Game, Order, Player, Players, SeatInput, State, Tick};

use crate::limits::{MAX_COMMANDS_IN_FLIGHT, MAX_CONFIG_BYTES};
use crate::session::inputs::{InputRing, MAX_AHEAD_TICKS, changed_bytes};
use crate::session::keys::{BYTES_PER_TICK, wire_bytes};
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::values::{read_change, read_order, read_value, write_change, write_order, write_value};

/// What can ride an input.
pub(super) enum Extra<G: Game> {
    Order(Order<G::Command>),
    /// Boxed, or every order would take the room of a config.
    Restart(Box<G::Config>),
}

pub(super) struct Stream<G: Game> {
    /// Every input up to here has come.
    pub have: Tick,
    /// Every input from here to `have` is the same.
    steady_from: Tick,
    inputs: InputRing<G::Input>,
    extras: VecDeque<(Tick, Extra<G>)>,
}

impl<G: Game> Stream<G> {
    pub fn new() -> Self {
        Self {
            have: Tick(0),
            steady_from: Tick(0),
            inputs: InputRing::new(),
            extras: VecDeque::with_capacity(2 * MAX_COMMANDS_IN_FLIGHT),
        }
    }

    /// Starts again after `tick`, whose input the next is coded against.
    pub fn begin(&mut self, tick: Tick, input: SeatInput<G::Input>) {
        self.inputs.clear();
        self.extras.clear();
        self.inputs.set(tick, input);
        (self.have, self.steady_from) = (tick, tick);
    }

    #[inline]
    pub fn push(&mut self, input: SeatInput<G::Input>) {
        let is_repeat = self.input(self.have).is_some_and(|last| last.same(&input));
        self.have += 1;
        self.steady_from = if is_repeat { self.steady_from } else { self.have };
        self.inputs.set(self.have, input);
    }

    /// Forgets what follows `tick`.
    pub fn cut(&mut self, tick: Tick) {
        (self.have, self.steady_from) = (self.have.min(tick), self.steady_from.min(tick));
        self.extras.retain(|(held, _)| *held <= tick);
    }

    /// Lets `extra` ride the newest input.
    pub fn attach(&mut self, extra: Extra<G>) {
        // They are kept while their inputs are, as a peer that lags may still need them relayed.
        while self.extras.pop_front_if(|(tick, _)| self.inputs.get(*tick).is_none()).is_some() {}
        self.extras.push_back((self.have, extra));
    }

    #[inline]
    pub fn input(&self, tick: Tick) -> Option<&SeatInput<G::Input>> {
        self.inputs.get(tick)
    }

    #[inline]
    pub fn extras(&self, tick: Tick) -> impl Iterator<Item = &Extra<G>> {
        let any = self.extras.back().is_some_and(|(last, _)| *last >= tick);
        let first =
            if any { self.extras.partition_point(|(held, _)| *held < tick) } else { self.extras.len() };
        self.extras.range(first..).take_while(move |(held, _)| *held == tick).map(|(_, extra)| extra)
    }

    /// The input of `tick`, if all that follows merely repeats it.
    #[inline]
    pub fn held_since(&self, tick: Tick) -> Option<&SeatInput<G::Input>> {
        self.input(tick).filter(|_| self.steady_from <= tick && !self.has_extras_after(tick))
    }

    #[inline]
    pub fn has_extras_after(&self, tick: Tick) -> bool {
        self.extras.back().is_some_and(|(last, _)| *last > tick)
    }

    /// An upper bound on the bytes that the entry of `tick` takes.
    #[cold]
    fn wire_bytes(&self, tick: Tick) -> usize {
        let changed = !self.input(tick).copied().same(&self.input(tick.back(1)).copied());
        let extras = self.extras(tick).map(|extra| match extra {
            Extra::Order(order) => wire_bytes(order),
            Extra::Restart(_) => G::Config::SIZE + 8,
        });
        1 + usize::from(changed) * changed_bytes::<G::Input>() + extras.sum::<usize>()
    }
}

/// Writes the entries of `seats` that follow `acked`, oldest first, as many as fit in `budget_bytes`
/// but at least one. They are left out if those just after `acked` are no longer held.
#[inline]
pub(super) fn write_run<G: Game>(
    bits: &mut BitWriter,
    streams: &[Stream<G>],
    seats: Players,
    acked: Option<Tick>,
    head: Tick,
    budget_bytes: usize,
) {
    let streams = || seats.iter().map(|seat| &streams[seat.index()]);
    let Some(acked) =
        acked.filter(|&acked| streams().all(|stream| stream.have > acked && stream.input(acked).is_some()))
    else {
        return bits.number(0);
    };
    let mut last = streams().map(|stream| stream.have).min().unwrap_or(acked);
    let with_extras = streams().any(|stream| stream.has_extras_after(acked));
    if with_extras
        || (last.since(acked) as usize).saturating_mul(seats.len() * changed_bytes::<G::Input>())
            > budget_bytes
    {
        let (newest, mut bytes) = (core::mem::replace(&mut last, acked), 0);
        while last < newest && bytes < budget_bytes {
            last += 1;
            bytes += streams().map(|stream| stream.wire_bytes(last)).sum::<usize>();
        }
    }
    bits.number(last.since(acked));
    bits.tick_from(last, head);
    bits.flag(with_extras);
    for stream in streams() {
        let mut previous = stream.input(acked).copied().unwrap_or_default();
        let last_news = if with_extras { last } else { stream.steady_from.max(acked).min(last) };
        for tick in (acked.0 + 1..last_news.0 + 1).map(Tick) {
            let input = stream.input(tick).copied().unwrap_or(previous);
            write_change(bits, &input, &previous);
            previous = input;
            if with_extras {
                write_extras(bits, stream.extras(tick));
            }
        }
        bits.zeros(last.since(last_news));
    }
}

#[cold]
fn write_extras<'a, G: Game>(bits: &mut BitWriter, extras: impl Iterator<Item = &'a Extra<G>>) {
    for extra in extras {
        bits.bits(if matches!(extra, Extra::Order(_)) { 0b11 } else { 0b01 }, 2);
        match extra {
            Extra::Order(order) => write_order(bits, order),
            Extra::Restart(config) => write_value(bits, &**config),
        }
    }
    bits.flag(false);
}

/// Reads a run of `seats`. Of each seat it keeps the entries that are next in line, up to the tick
/// that `limit` gives. Returns the seats that gained any.
#[inline]
pub(super) fn read_run<G: Game>(
    bits: &mut BitReader,
    streams: &mut [Stream<G>],
    seats: Players,
    head: Tick,
    limit: impl Fn(Player) -> Tick,
) -> Option<Players> {
    let (count, mut gained) = (bits.count(2 * MAX_AHEAD_TICKS as usize)? as u32, Players::NONE);
    if count == 0 {
        return Some(gained);
    }
    let (last, with_extras) = (bits.tick_from(head)?, bits.flag()?);
    let acked = Tick(last.0.checked_sub(count)?);
    for seat in seats {
        let (stream, limit) = (&mut streams[seat.index()], limit(seat));
        // Without the entry that it is coded against, a run can only be skipped.
        let limit = if stream.input(acked).is_some() { limit } else { Tick(0) };
        let mut input = stream.input(acked).copied().unwrap_or_default();
        let mut tick = acked;
        while tick < last {
            // Most of a run is repeats that have come before.
            let known = if with_extras { 0 } else { stream.have.min(last.back(1)).since(tick) };
            tick += bits.skip_zeros(known) + 1;
            input = read_change(bits, &input)?;
            let is_next = tick == stream.have + 1 && tick <= limit;
            if with_extras {
                // They are read twice, so that an entry is never kept without them.
                read_extras::<G>(&mut bits.clone(), seat, drop)?;
            }
            if is_next {
                stream.push(input);
                gained.insert(seat);
            }
            if with_extras {
                read_extras(bits, seat, |extra| {
                    if is_next {
                        stream.attach(extra)
                    }
                })?;
            }
        }
    }
    Some(gained)
}

#[cold]
fn read_extras<G: Game>(bits: &mut BitReader, seat: Player, mut take: impl FnMut(Extra<G>)) -> Option<()> {
    let (mut orders, mut restarts, mut bytes) = (0..MAX_COMMANDS_IN_FLIGHT, 0..1, 0);
    while bits.flag()? {
        take(if bits.flag()? {
            let order = orders.next().filter(|_| bytes < BYTES_PER_TICK).and(read_order(bits, seat))?;
            bytes += wire_bytes(&order);
            Extra::Order(order)
        } else {
            restarts.next().and(read_value(bits, MAX_CONFIG_BYTES).map(Box::new).map(Extra::Restart))?
        });
    }
    Some(())
}
