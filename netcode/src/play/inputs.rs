//! One seat's inputs by tick, and what stands in for those that are missing.

use retick::{Game, SeatInput, State, Tick, VIEW_LAG_STEPS, World};

/// Twice the furthest that an input may be ahead, which leaves as much for the past.
pub(crate) const RING_TICKS: usize = 512;

/// Each slot has its tick, so one that was overwritten reads as missing.
pub(crate) struct InputRing<I>(Box<[(Tick, SeatInput<I>); RING_TICKS]>);

impl<I: State + Default> InputRing<I> {
    /// A ring that holds the default input for tick 0.
    pub fn new() -> Self {
        let slots = vec![Default::default(); RING_TICKS].into_boxed_slice();
        Self(slots.try_into().unwrap_or_else(|_| unreachable!("the length is the ring's")))
    }

    #[inline]
    pub fn get(&self, tick: Tick) -> Option<&SeatInput<I>> {
        let (held, input) = &self.0[tick.0 as usize % RING_TICKS];
        (*held == tick).then_some(input)
    }

    #[inline]
    pub fn set(&mut self, tick: Tick, input: SeatInput<I>) {
        self.0[tick.0 as usize % RING_TICKS] = (tick, input);
    }

    /// Forgets every tick, tick 0 included.
    pub fn clear(&mut self) {
        self.0.fill((Tick(u32::MAX), SeatInput::default()));
    }
}

/// How what a seat sent, or did not send, becomes part of a record.
#[derive(Clone, Copy)]
pub(crate) struct InputRules {
    most_view_lag: u8,
    hold_ticks: u32,
}

impl InputRules {
    /// A missing input is guessed from the last one for `hold_ticks`, and from the default after
    /// that.
    pub fn new(start: &World, hold_ticks: u32) -> Self {
        Self { most_view_lag: start.tracked_ticks() * VIEW_LAG_STEPS, hold_ticks }
    }

    /// The longest view lag that the match can use.
    #[inline]
    pub fn most_view_lag(self) -> u8 {
        self.most_view_lag
    }

    #[inline]
    pub fn sanitized<G: Game>(self, game: &G, seat: &SeatInput<G::Input>) -> SeatInput<G::Input> {
        SeatInput {
            input: game.sanitize(seat.input),
            view_lag: seat.view_lag.min(self.most_view_lag),
        }
    }

    /// Stands in for an input that is missing `ticks_late` ticks after `last`.
    #[inline]
    pub fn guessed<G: Game>(
        self,
        game: &G,
        last: &SeatInput<G::Input>,
        ticks_late: u32,
    ) -> SeatInput<G::Input> {
        let known = if ticks_late <= self.hold_ticks { last.input } else { G::Input::default() };
        SeatInput { input: game.sanitize(game.guess(known, ticks_late)), view_lag: last.view_lag }
    }
}
