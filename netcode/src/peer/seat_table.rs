//! One peer's knowledge of every seat's inputs, of when its player is present, and so of each
//! tick's record.

use retick::{Game, Player, Players, Record, SeatInput, State, Tick};

use super::stream::{Stream, copy_batch};
use crate::play::InputRules;
use crate::protocol::ballot::{Ballot, SEATS, TenureSpan, Tenures, VoterReport};
use crate::protocol::follow::MAX_AHEAD_TICKS;
use crate::protocol::runs::{Extra, InputBatch, InputRun, Runs};
use crate::timeline::RecordLog;

/// When a seat's player is present, as far as this peer knows.
#[derive(Clone, Copy)]
struct Attendance {
    /// Until `is_open`, only this peer's proposal: it completes nothing from there on.
    from: Tick,
    is_open: bool,
    /// The decided last tick of a seat that was left.
    until: Option<Tick>,
}

const VACANT: Attendance = Attendance { from: Tick(1), is_open: true, until: Some(Tick(0)) };
const UNKNOWN: Attendance = Attendance { from: Tick(0), is_open: false, until: None };

pub(super) struct SeatTable<G: Game> {
    rules: InputRules,
    streams: Vec<Stream<G>>,
    terms: [Attendance; SEATS],
    /// In the roster that this peer last voted on.
    seated: Players,
    /// Whether this peer holds the streams: it is a founder, or has seen its own seats decided.
    is_veteran: bool,
    /// Every tenure that has ended did so by this tick.
    ended_through: Tick,
    /// While every seat is taken and decided, as in most of most matches: the first tick that has
    /// them all.
    full_from: Option<Tick>,
}

impl<G: Game> SeatTable<G> {
    /// The roster of a match that `founders` start on tick 1.
    pub fn founding(seats: u8, founders: Players, rules: InputRules) -> Self {
        let (streams, mut terms) = ((0..seats).map(|_| Stream::new()).collect(), [VACANT; SEATS]);
        founders.iter().for_each(|seat| terms[seat.index()].until = None);
        let mut table = Self {
            rules,
            streams,
            terms,
            seated: founders,
            is_veteran: true,
            ended_through: Tick(0),
            full_from: None,
        };
        table.note_terms();
        table
    }

    /// The founders start from a saved world of `tick`.
    pub fn start_after(&mut self, tick: Tick) {
        for seat in self.seated {
            self.terms[seat.index()].from = tick + 1;
            self.streams[seat.index()].begin(tick, SeatInput::default());
        }
        self.note_terms();
    }

    /// Must follow every change to the terms, or to who is seated.
    fn note_terms(&mut self) {
        let terms = &self.terms[..self.streams.len()];
        let is_full = self.seated == self.all_seats()
            && terms.iter().all(|term| term.is_open && term.until.is_none());
        self.full_from = terms.iter().map(|term| term.from).max().filter(|_| is_full);
    }

    /// This process came late, and knows nothing until a roster with it is decided.
    pub fn forget(&mut self) {
        (self.terms, self.seated, self.is_veteran) = ([UNKNOWN; SEATS], Players::NONE, false);
        self.note_terms();
    }

    #[inline]
    pub fn seated(&self) -> Players {
        self.seated
    }

    #[inline]
    pub fn is_veteran(&self) -> bool {
        self.is_veteran
    }

    #[inline]
    pub fn ended_through(&self) -> Tick {
        self.ended_through
    }

    #[inline]
    pub fn all_seats(&self) -> Players {
        Players::first(self.streams.len() as u8)
    }

    /// Whether every seat is taken, and has its bit in `seats`.
    #[inline]
    pub fn are_all(&self, seats: u64) -> bool {
        self.full_from.is_some() && self.seated.bits() == seats
    }

    /// The last input held of a seat whose first tick is decided.
    #[inline]
    pub fn have(&self, seat: Player) -> Option<Tick> {
        self.terms[seat.index()].is_open.then(|| self.streams[seat.index()].have())
    }

    #[inline]
    pub fn input(&self, seat: Player, tick: Tick) -> Option<SeatInput<G::Input>> {
        self.streams[seat.index()].input(tick).copied()
    }

    /// The stream of a local seat, to add to it.
    #[inline]
    pub fn stream_mut(&mut self, seat: Player) -> &mut Stream<G> {
        &mut self.streams[seat.index()]
    }

    /// Keeps what is new in another seat's run, and says whether there was any. Between a seat's
    /// leaving and the decision it takes nothing, so that what this peer reported stays true.
    #[inline]
    pub fn take_run(
        &mut self,
        (seat, run): (Player, &InputRun<G>),
        batch: &InputBatch,
        complete: Tick,
    ) -> bool {
        // The bound keeps new inputs from overwriting, in the ring, those that no record has yet.
        let mut limit = complete + MAX_AHEAD_TICKS;
        if self.full_from.is_none() {
            let term = self.terms[seat.index()];
            let end = if self.seated.contains(seat) { Some(limit) } else { term.until };
            limit = limit.min(end.filter(|_| term.is_open).unwrap_or(Tick(0)));
        }
        self.streams[seat.index()].take(run, batch, limit)
    }

    /// Adds the inputs of `seats` that follow `acknowledged` to `runs`.
    #[inline]
    pub fn copy_batch(
        &self,
        seats: Players,
        acknowledged: Option<Tick>,
        budget_bytes: usize,
        runs: &mut Runs<G>,
    ) -> InputBatch {
        let is_held = self.full_from.is_some()
            || seats.iter_narrow().all(|seat| self.terms[seat.index()].is_open);
        copy_batch(&self.streams, seats, acknowledged.filter(|_| is_held), budget_bytes, runs)
    }

    /// Whether a leaver gave inputs that count and that this peer lacks.
    #[inline]
    pub fn lacks_last_inputs(&self, seat: Player) -> bool {
        self.terms[seat.index()]
            .until
            .is_some_and(|until| until > self.streams[seat.index()].have())
    }

    /// Holds still whatever a new roster has to decide, and says where it stands. `proposal` is
    /// this peer's first tick for any newcomer.
    pub fn vote(&mut self, old: &Tenures, new: &Tenures, proposal: Tick) -> VoterReport {
        (self.seated, self.full_from) = (new.seated(), None);
        if !self.is_veteran {
            return VoterReport::default();
        }
        let mut report =
            VoterReport { complete: Some(self.complete_through().0), ..VoterReport::default() };
        for (seat, stream) in self.streams.iter().enumerate() {
            let (term, was, now) = (&mut self.terms[seat], old.0[seat], new.0[seat]);
            // A new tenure has begun since the last vote.
            if now.generation > was.generation + u32::from(was.is_seated()) {
                *term = Attendance { from: proposal, is_open: false, until: None };
            }
            // The one peer that held the rest may be leaving now, so a cut not yet reached is open
            // again.
            term.until.take_if(|until| *until > stream.have());
            let has_left = term.is_open && !now.is_seated();
            report.spans[seat] = TenureSpan {
                from: term.from,
                until: if has_left { stream.have() } else { Tick(0) },
            };
        }
        report
    }

    /// Takes the first and last ticks from a ballot that is decided. They are the highest that any
    /// voter gave, so no record that one of them has completed changes.
    pub fn decide(&mut self, ballot: &Ballot, log: &RecordLog<G>) {
        // A newcomer has every seat's inputs up to its last record.
        let known =
            if core::mem::replace(&mut self.is_veteran, true) { Tick(0) } else { log.last() };
        self.ended_through = self.ended_through.max(known);
        for (seat, stream) in self.streams.iter_mut().enumerate() {
            let (term, span) = (&mut self.terms[seat], ballot.report.spans[seat]);
            let until = (!ballot.tenures.0[seat].is_seated()).then_some(span.until);
            if !term.is_open {
                let at = span.from.back(1).max(known.min(until.unwrap_or(known)));
                let was_present = at == known && at >= span.from;
                stream.begin(
                    at,
                    if was_present { log.record(at).inputs[seat] } else { SeatInput::default() },
                );
            }
            *term = Attendance { from: span.from, is_open: true, until };
            self.ended_through = self
                .ended_through
                .max(until.filter(|&until| until >= span.from).unwrap_or(Tick(0)));
        }
        self.note_terms();
    }

    /// The last tick whose record is known in full, and the seats that hold the next one up.
    #[inline]
    pub fn complete_through(&self) -> (Tick, Players) {
        let (mut through, mut waiting_for) = (Tick(u32::MAX), 0);
        for (seat, (term, stream)) in self.terms.iter().zip(&self.streams).enumerate() {
            // A seat whose first tick is undecided holds up the proposed tick. One that has left
            // holds up nothing, once all its inputs are here.
            let known = match term.until {
                _ if self.full_from.is_some() => stream.have(),
                _ if !term.is_open => term.from.back(1),
                Some(until) if stream.have() >= until => continue,
                _ => stream.have(),
            };
            if known < through {
                (through, waiting_for) = (known, 0);
            }
            if known == through {
                waiting_for |= 1 << seat;
            }
        }
        (through, Players::from_bits(waiting_for))
    }

    /// Writes the record of `tick`, with guesses for what has not come. Returns whose inputs those
    /// are.
    #[inline]
    pub fn fill(&self, game: &G, tick: Tick, record: &mut Record<G>) -> Players {
        record.clear_one_shots();
        let guessed = self
            .full_from
            .filter(|&from| from <= tick)
            .and_then(|_| self.fill_plain(game, tick, record));
        Players::from_bits(guessed.unwrap_or_else(|| self.fill_any(game, tick, record)))
    }

    /// For a tick that has every seat. It gives up if anything rides an input.
    #[inline]
    fn fill_plain(&self, game: &G, tick: Tick, record: &mut Record<G>) -> Option<u64> {
        let (mut guessed, mut bit) = (0, 1);
        for (stream, held) in self.streams.iter().zip(&mut record.inputs) {
            let input = stream.input(tick.min(stream.have()));
            *held = self
                .rules
                .sanitized(game, input.filter(|_| !stream.has_extras_after(tick.back(1)))?);
            if tick > stream.have() {
                *held = self.rules.guessed(game, held, tick.since(stream.have()));
                guessed |= bit;
            }
            bit <<= 1;
        }
        record.players = Players::from_bits(bit - 1);
        Some(guessed)
    }

    #[inline(never)]
    fn fill_any(&self, game: &G, tick: Tick, record: &mut Record<G>) -> u64 {
        let (mut present, mut guessed, mut with_extras) = (0, 0, 0);
        for (index, (stream, held)) in self.streams.iter().zip(&mut record.inputs).enumerate() {
            let (term, bit) = (&self.terms[index], 1 << index);
            let is_seated = self.seated.bits() & bit != 0;
            let last = if is_seated { tick } else { term.until.unwrap_or(stream.have()) };
            let is_present = term.is_open && term.from <= tick && tick <= last;
            let Some(input) = stream.input(tick.min(stream.have())).filter(|_| is_present) else {
                *held = SeatInput::default();
                continue;
            };
            present |= bit;
            *held = self.rules.sanitized(game, input);
            if tick > stream.have() {
                *held = self.rules.guessed(game, held, tick.since(stream.have()));
                guessed |= bit;
            } else if stream.has_extras_after(tick.back(1)) {
                with_extras |= bit;
            }
        }
        if with_extras != 0 {
            self.add_extras(Players::from_bits(with_extras), tick, record);
        }
        record.players = Players::from_bits(present);
        guessed
    }

    #[cold]
    fn add_extras(&self, seats: Players, tick: Tick, record: &mut Record<G>) {
        for seat in seats {
            for extra in self.streams[seat.index()].extras(tick) {
                match extra {
                    Extra::Order(order) => record.commands.push(*order),
                    Extra::Restart(restart) => {
                        record.restart.get_or_insert(restart.config);
                        record.abandons |= restart.abandons;
                    }
                    Extra::Data(data) => record.player_data.push((seat, **data)),
                }
            }
        }
    }

    /// Whether every guess for `seat` on the `ticks` after `settled` was right, as far as its
    /// inputs have come, and would be made again for the rest. A held button is the usual case.
    #[inline]
    pub fn was_foreseen(&self, game: &G, seat: Player, settled: Tick, ticks: u32) -> bool {
        let held =
            self.streams[seat.index()].held_since(settled).filter(|_| self.seated.contains(seat));
        held.map(|input| self.rules.sanitized(game, input)).is_some_and(|input| {
            (0..ticks).all(|late| self.rules.guessed(game, &input, late + 1).same(&input))
        })
    }
}
