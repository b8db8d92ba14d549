//! One seat's inputs, by tick.

use retick::{Game, SeatInput, State, Tick, VIEW_LAG_STEPS, World};

const RING_TICKS: usize = 512;

/// An input this far past the newest confirmed tick is not believed.
pub(super) const MAX_AHEAD_TICKS: u32 =
    2 * (crate::limits::MAX_WINDOW_TICKS + crate::limits::MAX_INPUT_DELAY_TICKS) + 64;

pub(super) struct InputRing<I>(Box<[(Tick, SeatInput<I>); RING_TICKS]>);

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

/// An upper bound on the bytes that a changed input takes on the wire.
pub(super) const fn changed_bytes<I: State>() -> usize {
    (SeatInput::<I>::SIZE * 9).div_ceil(8) + 1
}

/// The longest view lag that a match of `world` can use.
pub(super) fn most_view_lag(world: &World) -> u8 {
    world.tracked_ticks() * VIEW_LAG_STEPS
}

/// Makes what a seat sent fit for a record.
#[inline]
pub(super) fn sanitized<G: Game>(
    game: &G,
    seat: &SeatInput<G::Input>,
    most_view_lag: u8,
) -> SeatInput<G::Input> {
    SeatInput { input: game.sanitize(seat.input), view_lag: seat.view_lag.min(most_view_lag) }
}

/// Stands in for an input that is missing `ticks_late` ticks after `last`.
#[inline]
pub(super) fn guessed<G: Game>(game: &G, last: &SeatInput<G::Input>, ticks_late: u32) -> SeatInput<G::Input> {
    SeatInput { input: game.sanitize(game.guess(last.input, ticks_late)), view_lag: last.view_lag }
}
