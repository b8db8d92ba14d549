//! One peer's knowledge of every seat: its tenure, its inputs, and so the record of each tick.

use retick::{Game, Order, Player, Players, Record, SeatInput, State, Tick};

use super::poll::{Poll, SEATS, Span, Tenure};
use super::stream::{Extra, Stream};
use crate::session::inputs::{MAX_AHEAD_TICKS, guessed, sanitized};
use crate::timeline::Log;

/// When a seat's player is present, as far as this peer knows.
#[derive(Clone, Copy)]
struct Term {
    /// Until `is_open`, only this peer's proposal: it confirms nothing from there on.
    from: Tick,
    is_open: bool,
    /// The decided last tick of a seat that was left.
    until: Option<Tick>,
}

const VACANT: Term = Term { from: Tick(1), is_open: true, until: Some(Tick(0)) };

pub(super) struct Roster<G: Game> {
    pub streams: Vec<Stream<G>>,
    poll: Poll,
    /// These three follow from `poll`, and are asked for on every tick.
    seated: Players,
    digest: u64,
    is_decided: bool,
    terms: [Term; SEATS],
    own: Players,
    /// Whether this peer has seen a poll decided, and so holds streams.
    is_veteran: bool,
    /// Every tenure that has ended did so by this tick.
    pub ended_through: Tick,
}

impl<G: Game> Roster<G> {
    /// The roster of a match that `founders` start on tick 1.
    pub fn founded(seats: u8, own: Players, founders: Players) -> Self {
        let (mut poll, mut terms) =
            (Poll { heard: founders, is_informed: true, ..Poll::default() }, [VACANT; SEATS]);
        poll.spans[..seats.into()].fill(Span { from: Tick(1), until: Tick(0) });
        for seat in founders.iter().map(Player::index) {
            (poll.tenures[seat].generation, terms[seat].until) = (1, None);
        }
        let (streams, digest) = ((0..seats).map(|_| Stream::new()).collect(), poll.digest());
        Self {
            streams,
            poll,
            seated: founders,
            digest,
            is_decided: true,
            terms,
            own,
            is_veteran: true,
            ended_through: Tick(0),
        }
    }

    /// Forgets the founding: this process came late, and waits to find itself in a poll.
    pub fn forget(&mut self) {
        (self.poll, self.seated, self.is_decided, self.is_veteran) =
            (Poll::default(), Players::NONE, false, false);
        self.terms = [Term { from: Tick(0), is_open: false, until: None }; SEATS];
    }

    pub fn poll(&self) -> &Poll {
        &self.poll
    }

    #[inline]
    pub fn digest(&self) -> u64 {
        self.digest
    }

    #[inline]
    pub fn seated(&self) -> Players {
        self.seated
    }

    #[inline]
    pub fn is_decided(&self) -> bool {
        self.is_decided
    }

    #[inline]
    pub fn is_veteran(&self) -> bool {
        self.is_veteran
    }

    #[inline]
    pub fn tenure(&self, seat: Player) -> Tenure {
        self.poll.tenures[seat.index()]
    }

    #[inline]
    pub fn all_seats(&self) -> Players {
        Players::first(self.streams.len() as u8)
    }

    /// The last input held of a seat whose first tick is decided.
    #[inline]
    pub fn have(&self, seat: Player) -> Option<Tick> {
        self.terms[seat.index()].is_open.then(|| self.streams[seat.index()].have)
    }

    /// The last input that may be taken for a seat. Between its leaving and the decision that is none,
    /// so that what this peer reported stays true.
    #[inline]
    pub fn limit(&self, seat: Player, confirmed: Tick) -> Tick {
        let term = self.terms[seat.index()];
        let end = if self.seated.contains(seat) { Some(Tick(u32::MAX)) } else { term.until };
        end.filter(|_| term.is_open).unwrap_or(Tick(0)).min(confirmed + MAX_AHEAD_TICKS)
    }

    /// Whether a leaver gave inputs that count and that this peer lacks.
    #[inline]
    pub fn lacks_last_inputs(&self, seat: Player) -> bool {
        self.terms[seat.index()].until.is_some_and(|until| until > self.streams[seat.index()].have)
    }

    /// Starts a poll in which each of `seats` is left, or taken by `incarnation`.
    pub fn change(&mut self, seats: Players, incarnation: Option<u32>, proposal: Tick, log: &Log<G>) {
        let mut next = Poll { tenures: self.poll.tenures, ..Poll::default() };
        for tenure in seats.iter().map(|seat| seat.index()) {
            let tenure = &mut next.tenures[tenure];
            if tenure.is_seated() == incarnation.is_none() {
                *tenure = Tenure {
                    generation: tenure.generation + 1,
                    incarnation: incarnation.unwrap_or(tenure.incarnation),
                };
            }
        }
        self.merge(&next, proposal, log);
    }

    /// Takes in another peer's poll. `proposal` is this peer's first tick for any newcomer in it.
    pub fn merge(&mut self, theirs: &Poll, proposal: Tick, log: &Log<G>) {
        let tenures: [Tenure; SEATS] =
            core::array::from_fn(|seat| self.poll.tenures[seat].max(theirs.tenures[seat]));
        if tenures != self.poll.tenures {
            self.begin_poll(tenures, proposal);
        }
        if tenures == theirs.tenures && !self.is_decided {
            self.poll.absorb(theirs);
        }
        if !self.is_decided && self.poll.is_complete() && self.poll.is_informed {
            self.decide(log);
        }
        (self.seated, self.digest) = (self.poll.seated(), self.poll.digest());
    }

    fn begin_poll(&mut self, tenures: [Tenure; SEATS], proposal: Tick) {
        let old = core::mem::replace(
            &mut self.poll,
            Poll { tenures, heard: self.own, is_informed: self.is_veteran, ..Poll::default() },
        );
        self.is_decided = false;
        for (seat, stream) in self.streams.iter().enumerate().filter(|_| self.is_veteran) {
            let (term, before, now) = (&mut self.terms[seat], old.tenures[seat], tenures[seat]);
            let was_left = before.is_seated() && now.generation == before.generation + 1;
            let is_same_leaving = !now.is_seated() && now.generation == before.generation;
            if now != before && !was_left && !is_same_leaving {
                *term = Term { from: proposal, is_open: false, until: None };
            }
            // The one peer that held the rest may be leaving now, so a cut not yet reached is open again.
            term.until.take_if(|until| *until > stream.have);
        }
        if self.is_veteran {
            self.report();
        }
    }

    fn report(&mut self) {
        let leaving = self.all_seats().without(self.poll.seated()).iter().map(Player::index);
        let leaving: Vec<_> =
            leaving.filter(|&seat| self.terms[seat].is_open && self.terms[seat].until.is_none()).collect();
        // Seats that go together go on one tick. Otherwise a peer that is cut off from two others would
        // confirm a tick with one of them and not the other, which both of those may have confirmed too.
        let common = leaving.iter().map(|&seat| self.streams[seat].have).min().unwrap_or_default();
        leaving
            .into_iter()
            .for_each(|seat| self.streams[seat].cut(common.max(self.terms[seat].from.back(1))));
        for (seat, (term, stream)) in self.terms.iter().zip(&self.streams).enumerate() {
            let has_left = term.is_open && !self.poll.tenures[seat].is_seated();
            self.poll.spans[seat] =
                Span { from: term.from, until: if has_left { stream.have } else { Tick(0) } };
        }
    }

    fn decide(&mut self, log: &Log<G>) {
        self.is_decided = true;
        // A newcomer has every seat's inputs up to its last record.
        let known = if core::mem::replace(&mut self.is_veteran, true) { Tick(0) } else { log.last() };
        self.ended_through = self.ended_through.max(known);
        for (seat, stream) in self.streams.iter_mut().enumerate() {
            let (term, span) = (&mut self.terms[seat], self.poll.spans[seat]);
            let until = (!self.poll.tenures[seat].is_seated()).then_some(span.until);
            if !term.is_open {
                let at = span.from.back(1).max(known.min(until.unwrap_or(known)));
                stream.begin(
                    at,
                    if at == known && at >= span.from {
                        log.record(at).inputs[seat]
                    } else {
                        SeatInput::default()
                    },
                );
            }
            *term = Term { from: span.from, is_open: true, until };
            self.ended_through =
                self.ended_through.max(until.filter(|&until| until >= span.from).unwrap_or(Tick(0)));
        }
    }

    /// The last tick whose record is known in full, and the seats that hold the next one up.
    #[inline]
    pub fn complete_through(&self) -> (Tick, Players) {
        let (mut through, mut waiting_for) = (Tick(u32::MAX), Players::NONE);
        for (seat, (term, stream)) in self.terms.iter().zip(&self.streams).enumerate() {
            let known = match term.until {
                _ if !term.is_open => term.from.back(1),
                Some(until) if stream.have >= until => continue,
                _ => stream.have,
            };
            if known < through {
                (through, waiting_for) = (known, Players::NONE);
            }
            if known == through {
                waiting_for.insert(Player(seat as u8));
            }
        }
        (through, waiting_for)
    }

    /// Writes the record of `tick`, with guesses for what has not come. Returns whose inputs those are.
    #[inline]
    pub fn fill(&self, game: &G, tick: Tick, most_view_lag: u8, record: &mut Record<G>) -> Players {
        let mut guesses = Players::NONE;
        (record.players, record.restart) = (Players::NONE, None);
        record.commands.clear();
        let (terms, inputs) = (&self.terms[..self.streams.len()], &mut record.inputs[..self.streams.len()]);
        for (index, stream) in self.streams.iter().enumerate() {
            let (term, held, seat) = (&terms[index], &mut inputs[index], Player(index as u8));
            let last = if self.seated.contains(seat) { tick } else { term.until.unwrap_or(stream.have) };
            let input = stream
                .input(tick.min(stream.have))
                .filter(|_| term.is_open && term.from <= tick && tick <= last);
            let Some(input) = input.map(|input| sanitized(game, input, most_view_lag)) else {
                *held = SeatInput::default();
                continue;
            };
            record.players.insert(seat);
            if tick > stream.have {
                *held = guessed(game, &input, tick.since(stream.have));
                guesses.insert(seat);
                continue;
            }
            *held = input;
            if stream.has_extras_after(tick.back(1)) {
                add_extras(stream.extras(tick), &mut record.commands, &mut record.restart);
            }
        }
        guesses
    }

    /// Whether every guess for `seat` on the `ticks` after `verified` was right, as far as its inputs
    /// have come, and would be made again for the rest. A held button is the usual case.
    #[inline]
    pub fn was_foreseen(&self, game: &G, seat: Player, verified: Tick, ticks: u32) -> bool {
        let held = self.streams[seat.index()].held_since(verified).filter(|_| self.seated.contains(seat));
        held.map(|input| sanitized(game, input, u8::MAX))
            .is_some_and(|input| (0..ticks).all(|late| guessed(game, &input, late + 1).same(&input)))
    }
}

#[cold]
fn add_extras<'a, G: Game>(
    extras: impl Iterator<Item = &'a Extra<G>>,
    commands: &mut Vec<Order<G::Command>>,
    restart: &mut Option<G::Config>,
) {
    for extra in extras {
        match extra {
            Extra::Order(order) => commands.push(*order),
            Extra::Restart(config) => _ = restart.get_or_insert(**config),
        }
    }
}
