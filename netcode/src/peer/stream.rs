//! One seat's inputs and commands in tick order.

use std::collections::VecDeque;

use retick::{Game, Player, PlayerData, Players, SeatInput, State, Tick};

use crate::limits::MAX_COMMANDS_IN_FLIGHT;
use crate::play::InputRing;
use crate::protocol::runs::{Extra, InputBatch, InputRun, Runs};
use crate::protocol::values::{changed_input_bytes, order_bytes};

pub(super) struct Stream<G: Game> {
    /// Every input up to here has come.
    have: Tick,
    /// Every input from here to `have` is the same.
    steady_from: Tick,
    inputs: InputRing<G::Input>,
    extras: VecDeque<(Tick, Extra<G>)>,
    /// The tick of the last of them, or 0.
    last_extra: Tick,
}

impl<G: Game> Stream<G> {
    pub fn new() -> Self {
        Self {
            have: Tick(0),
            steady_from: Tick(0),
            inputs: InputRing::new(),
            extras: VecDeque::with_capacity(2 * MAX_COMMANDS_IN_FLIGHT),
            last_extra: Tick(0),
        }
    }

    #[inline]
    pub fn have(&self) -> Tick {
        self.have
    }

    /// Starts again after `tick`, whose input the next is coded against.
    pub fn begin(&mut self, tick: Tick, input: SeatInput<G::Input>) {
        self.inputs.clear();
        self.extras.clear();
        self.inputs.set(tick, input);
        (self.have, self.steady_from, self.last_extra) = (tick, tick, Tick(0));
    }

    #[inline]
    pub fn push(&mut self, input: SeatInput<G::Input>) {
        let is_repeat = self.input(self.have).is_some_and(|last| last.same(&input));
        self.have += 1;
        self.steady_from = if is_repeat { self.steady_from } else { self.have };
        self.inputs.set(self.have, input);
    }

    /// Lets `extra` ride the newest input.
    pub fn attach(&mut self, extra: Extra<G>) {
        // They are kept while their inputs are, as a peer that lags may still need them relayed.
        while self.extras.pop_front_if(|(tick, _)| self.inputs.get(*tick).is_none()).is_some() {}
        self.extras.push_back((self.have, extra));
        self.last_extra = self.have;
    }

    #[inline]
    pub fn input(&self, tick: Tick) -> Option<&SeatInput<G::Input>> {
        self.inputs.get(tick)
    }

    #[inline]
    pub fn extras(&self, tick: Tick) -> impl Iterator<Item = &Extra<G>> {
        self.extras
            .range(self.extras.partition_point(|(held, _)| *held < tick)..)
            .take_while(move |(held, _)| *held == tick)
            .map(|(_, extra)| extra)
    }

    /// The input of `tick`, if all that follows merely repeats it.
    #[inline]
    pub fn held_since(&self, tick: Tick) -> Option<&SeatInput<G::Input>> {
        self.input(tick).filter(|_| self.steady_from <= tick && !self.has_extras_after(tick))
    }

    #[inline]
    pub fn has_extras_after(&self, tick: Tick) -> bool {
        self.last_extra > tick
    }

    /// Keeps the entries of a run that are next in line, up to `limit`, and says whether there were
    /// any.
    #[inline]
    pub fn take(&mut self, run: &InputRun<G>, batch: &InputBatch, limit: Tick) -> bool {
        let (had, last) = (self.have, batch.last.min(limit));
        // A batch that starts past a gap is of no use. The sender goes back to what is
        // acknowledged.
        if batch.after > had || last <= had {
            return false;
        }
        // The usual packet brings one more input.
        if last == had + 1 && last == batch.last && !run.has_extras() {
            self.push(run.changes.last().map_or(run.base, |change| change.1));
            return true;
        }
        self.take_entries(run, last);
        true
    }

    #[inline(never)]
    fn take_entries(&mut self, run: &InputRun<G>, last: Tick) {
        for (_, &input, extras) in run.entries(self.have, last) {
            self.push(input);
            extras.iter().for_each(|(_, extra)| self.attach(extra.clone()));
        }
    }

    /// Adds the entries of `batch` to it, as `seat`'s.
    #[inline]
    fn copy_run(&self, seat: Player, batch: &mut InputBatch, runs: &mut Runs<G>) {
        let mut previous = self.input(batch.after).copied().unwrap_or_default();
        let run = runs.add_run(batch, seat, previous);
        // No input changes after `steady_from`.
        for tick in (batch.after.0 + 1..self.steady_from.min(batch.last).0 + 1).map(Tick) {
            if let Some(&input) = self.input(tick).filter(|input| !input.same(&previous)) {
                run.changes.push((tick, input));
                previous = input;
            }
        }
        if self.has_extras_after(batch.after) {
            self.copy_extras(seat, *batch, runs);
        }
    }

    #[cold]
    fn copy_extras(&self, seat: Player, batch: InputBatch, runs: &mut Runs<G>) {
        let riding =
            self.extras.iter().filter(|(tick, _)| batch.after < *tick && *tick <= batch.last);
        riding.for_each(|(tick, extra)| runs.add_extra(seat, *tick, extra.clone()));
    }

    /// An upper bound on the bytes that the entry of `tick` takes.
    fn wire_bytes(&self, tick: Tick) -> usize {
        let changed = !self.input(tick).copied().same(&self.input(tick.back(1)).copied());
        let extras = self.extras(tick).map(|extra| match extra {
            Extra::Order(order) => order_bytes(order),
            Extra::Restart(_) => G::Config::SIZE + 8,
            Extra::Data(_) => PlayerData::SIZE + 8,
        });
        1 + usize::from(changed) * changed_input_bytes::<G::Input>() + extras.sum::<usize>()
    }
}

/// Adds the entries of `seats` that follow `acknowledged` to `runs`, oldest first, as many as fit
/// in `budget_bytes` but at least one. There are none if those just after `acknowledged` are no
/// longer held.
#[inline]
pub(super) fn copy_batch<G: Game>(
    streams: &[Stream<G>],
    seats: Players,
    acknowledged: Option<Tick>,
    budget_bytes: usize,
    runs: &mut Runs<G>,
) -> InputBatch {
    let of_seats = || seats.iter_narrow().map(|seat| &streams[seat.index()]);
    let Some(after) = acknowledged else { return InputBatch::default() };
    let (mut last, mut count, mut has_extras) = (Tick(u32::MAX), 0, false);
    for stream in of_seats() {
        if stream.have <= after || stream.input(after).is_none() {
            return InputBatch::default();
        }
        (last, count) = (last.min(stream.have), count + 1);
        has_extras |= stream.has_extras_after(after);
    }
    debug_assert!(count > 0, "a process has a seat");
    let most_bytes = last.since(after) as usize * count * changed_input_bytes::<G::Input>();
    // Only a batch that might not fit is measured tick by tick.
    if most_bytes > budget_bytes || has_extras {
        last = last_within(of_seats(), [after, last], budget_bytes);
    }
    let mut batch = InputBatch::new(after, last);
    for seat in seats.iter_narrow() {
        streams[seat.index()].copy_run(seat, &mut batch, runs);
    }
    batch
}

/// The tick after `after` whose entries use up `budget_bytes`, or else `newest`.
#[cold]
fn last_within<'a, G: Game>(
    streams: impl Iterator<Item = &'a Stream<G>> + Clone,
    [after, newest]: [Tick; 2],
    budget_bytes: usize,
) -> Tick {
    let (mut last, mut bytes) = (after, 0);
    while last < newest && bytes < budget_bytes {
        last += 1;
        bytes += streams.clone().map(|stream| stream.wire_bytes(last)).sum::<usize>();
    }
    last
}
