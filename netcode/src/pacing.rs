//! Turning time into ticks.

use core::time::Duration;

use retick::math::Fx;
use retick::{Tick, fx};

/// A length of time in ticks.
#[inline]
pub(crate) fn in_ticks(time: Duration, tick_rate: u16) -> Fx {
    // 2^32 / 10^9 is 2^23 / 5^9, which keeps the product within 64 bits.
    let fraction = ((u64::from(time.subsec_nanos()) * u64::from(tick_rate)) << 23) / 1_953_125;
    // 2^23 s is 97 days, longer than a session, and at 240 ticks a second still fits an `Fx`.
    Fx::from_raw(
        ((time.as_secs().min(1 << 23) * u64::from(tick_rate)) << 32) as i64 + fraction as i64,
    )
}

/// Whether a `wait` above zero has passed `since` some moment. Most that are asked about are of this
/// very update, which is quicker to see.
#[inline]
pub(crate) fn has_passed(wait: Duration, since: Duration, now: Duration) -> bool {
    if since == now {
        return false;
    }
    core::hint::cold_path();
    now >= since + wait
}

/// A tick as a moment that can have a fraction.
#[inline]
pub(crate) fn moment(tick: Tick) -> Fx {
    Fx::from_raw(i64::from(tick.0.min(i32::MAX as u32)) << 32)
}

/// The last tick at or before a moment.
#[inline]
pub(crate) fn tick_at(moment: Fx) -> Tick {
    Tick(moment.floor_int().max(0) as u32)
}

/// Says how many ticks are due, at a pace that can be steered.
pub(crate) struct Pacer {
    /// Ticks that are due, with the part of the next one that has passed.
    due: Fx,
    /// Ticks of time to let pass first.
    pause: Fx,
    pace: Fx,
    most_due: Fx,
    /// Time that was waited away.
    stalled: Fx,
}

impl Pacer {
    /// An error past this many ticks is removed at once, as a change of pace would take too long.
    const JUMP_TICKS: Fx = fx!(4);
    pub const MAX_PACE_CHANGE: Fx = fx!(0.1);

    pub fn new(most_ticks_due: u32) -> Self {
        // Starting mid-tick keeps an application that updates at exactly the tick rate off the
        // boundary.
        Self {
            due: Fx::HALF,
            pause: Fx::ZERO,
            pace: Fx::ONE,
            stalled: Fx::ZERO,
            most_due: moment(Tick(most_ticks_due)) + Fx::HALF,
        }
    }

    #[inline]
    pub fn pass(&mut self, elapsed_ticks: Fx) {
        let mut running = elapsed_ticks;
        if self.pause > Fx::ZERO {
            let paused = self.pause.min(elapsed_ticks);
            (self.pause, running) = (self.pause - paused, running - paused);
        }
        self.due = (self.due + running * self.pace).min(self.most_due);
    }

    /// How far the clock is past the head; below zero during a pause.
    #[inline]
    pub fn ahead(&self) -> Fx {
        self.due - self.pause
    }

    /// How far the view is from the tick before the head to the head.
    #[inline]
    pub fn progress(&self) -> Fx {
        self.due.min(Fx::ONE)
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.due >= Fx::ONE
    }

    #[inline]
    pub fn ticked(&mut self) {
        debug_assert!(self.is_due());
        self.due -= Fx::ONE;
    }

    /// The due tick cannot run. It stays due, so a short wait is made up for, but the time beyond
    /// it is lost.
    #[inline]
    pub fn stall(&mut self) {
        self.stalled = self.stalled.saturating_add(self.drop_arrears());
    }

    /// Gives up all but one of the ticks that are due, and returns how many that is.
    #[inline]
    fn drop_arrears(&mut self) -> Fx {
        let lost = Fx::from_int((self.due.floor_int() - 1).max(0));
        self.due -= lost;
        lost
    }

    /// The game has chosen to run no ticks for a while, so it does not owe them. Those that were
    /// asked for one by one, with time standing still, stay due.
    pub fn excuse(&mut self) {
        if self.pace > Fx::ZERO {
            self.drop_arrears();
        }
    }

    #[inline]
    pub fn stalled_ticks(&self) -> u64 {
        self.stalled.floor_int() as u64
    }

    /// As much of a shift by `ticks` as is of use while only `room` more can run. The rest would
    /// count as time lost.
    pub fn within(&self, ticks: Fx, room: u32) -> Fx {
        ticks.min((moment(Tick(room + 1)) - self.ahead()).max(Fx::ZERO))
    }

    /// No time is owed, and the view shows the head itself.
    pub fn rest_on_head(&mut self) {
        self.due = Fx::ONE - Fx::EPSILON;
    }

    /// The same, and the next tick falls due only after `ticks`.
    pub fn rest_for(&mut self, ticks: u32) {
        self.rest_on_head();
        self.pause = moment(Tick(ticks));
    }

    /// The match has not begun, so no time is owed.
    pub fn hold(&mut self) {
        self.due = Fx::HALF;
    }

    #[inline]
    pub fn set_pace(&mut self, change: Fx) {
        self.pace = Fx::ONE + change;
    }

    /// Moves the clock by `ticks` at once.
    pub fn shift(&mut self, ticks: Fx) {
        let ahead = self.ahead() + ticks;
        // The view must not go back, so what is taken off becomes a pause.
        self.due = self.due.min(Fx::ONE - Fx::EPSILON).max(ahead).min(self.most_due);
        self.pause = (self.due - ahead).max(Fx::ZERO);
    }

    /// Steers toward a clock that is `behind` ticks further on.
    pub fn steer(&mut self, behind: Fx) {
        if behind.abs() > Self::JUMP_TICKS {
            self.stalled = self.stalled.saturating_add((-behind).max(Fx::ZERO));
            self.shift(behind);
            self.set_pace(Fx::ZERO);
        } else {
            self.set_pace((behind / 16).clamp(-Self::MAX_PACE_CHANGE, Self::MAX_PACE_CHANGE));
        }
    }
}

/// The latest moment that an uneven supply of ticks can be trusted to have reached.
///
/// It is the supply's worst showing against the local clock over the last few seconds, so whatever
/// follows it runs evenly through jitter and loss.
pub(crate) struct Supply {
    /// The least of supply minus clock, in this period and the last.
    lows: Option<[Fx; 2]>,
    period_end: Fx,
    period_ticks: Fx,
    most_behind_ticks: Fx,
}

impl Supply {
    const PERIOD: Duration = Duration::from_millis(1500);
    /// After an outage, it does not wait for the next one further back than this.
    const MOST_BEHIND: Duration = Duration::from_millis(267);

    pub fn new(tick_rate: u16) -> Self {
        // At a very low rate, the steps of the ticks themselves are the unevenness.
        let [period_ticks, most_behind_ticks] =
            [Self::PERIOD, Self::MOST_BEHIND].map(|time| in_ticks(time, tick_rate).max(fx!(4)));
        Self { lows: None, period_end: Fx::ZERO, period_ticks, most_behind_ticks }
    }

    /// The furthest that the trusted moment can be behind the newest tick.
    pub fn most_behind_ticks(&self) -> Fx {
        self.most_behind_ticks
    }

    /// Forgets how the supply has done so far.
    pub fn reset(&mut self) {
        (self.lows, self.period_end) = (None, Fx::ZERO);
    }

    /// `clock` is the local time in ticks, and `newest` the last tick supplied.
    #[inline]
    pub fn trusted(&mut self, clock: Fx, newest: Tick) -> Fx {
        let offset = moment(newest) - clock;
        let lows = self.lows.get_or_insert([offset; 2]);
        if clock >= self.period_end {
            (*lows, self.period_end) = ([offset, lows[0]], clock + self.period_ticks);
        }
        lows[0] = lows[0].min(offset);
        clock + lows[0].min(lows[1]).max(offset - self.most_behind_ticks)
    }
}
