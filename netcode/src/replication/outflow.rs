//! One link's stream of glimpses, on its way out within a byte budget.
//!
//! New bytes go in several frames running, as a gap holds up all that follows it for a round trip.
//! What is still not acknowledged by then is sent again.

use core::ops::Range;
use core::time::Duration;
use std::collections::VecDeque;

use retick::Tick;
use retick::engine::put_bytes;

use crate::limits::MAX_WORLD_BYTES_ON_WIRE;
use crate::protocol::glimpse::{StreamPiece, place_near};

/// A piece of this size makes one datagram.
const PIECE_BYTES: u64 = 1052;
/// What a datagram takes besides its piece, when it is encrypted.
const DATAGRAM_OVERHEAD_BYTES: i64 = 32;
/// A quiet spell saves up the budget of this many ticks.
const SAVED_TICKS: i64 = 8;
/// However far behind the stream is, a tick sends no more than this many new pieces past its
/// budget.
const MOST_EXTRA_PIECES: u64 = 16;

/// Past each of these losses, in percent, new bytes go in one frame more than the usual two. So
/// fewer than one patch in 250 is lost, up to a loss of a third.
const LOSS_STEPS: [u8; 3] = [6, 14, 22];

/// Past this, a gap costs too much to wait until the loss has been measured.
const LONG_TRIP: Duration = Duration::from_millis(500);

pub(super) struct Outflow {
    /// The stream from `first` on.
    bytes: Vec<u8>,
    first: u64,
    acknowledged: u64,
    /// How much had been sent after each of the last frames, the latest first.
    sent: [u64; LOSS_STEPS.len() + 2],
    /// In how many frames new bytes go.
    copies: usize,
    /// How much the follower may have, and where each later glimpse ends.
    released: u64,
    withheld: VecDeque<(Tick, u64)>,
    /// How much had been sent at each of the times for which no acknowledgement is due yet.
    marks: VecDeque<(Duration, u64)>,
    overdue: u64,
    /// Where the next repeat begins, and when they last began from the acknowledgement.
    repeat_from: (u64, Duration),
    bytes_per_tick: i64,
    /// What may still be spent. It goes below zero by a second's worth at most.
    credit: i64,
    least_credit: i64,
}

impl Outflow {
    pub fn new(bytes_per_second: u32, tick_rate: u16) -> Self {
        let (bytes, withheld, marks, repeat_from) = Default::default();
        Self {
            bytes,
            first: 0,
            acknowledged: 0,
            sent: Default::default(),
            copies: 2,
            released: 0,
            withheld,
            marks,
            overdue: 0,
            repeat_from,
            bytes_per_tick: (bytes_per_second / u32::from(tick_rate)).into(),
            credit: 0,
            least_credit: -i64::from(bytes_per_second),
        }
    }

    /// Lets a tick pass, and says how long its patch may be.
    pub fn allowance(&mut self) -> usize {
        self.credit = (self.credit + self.bytes_per_tick).min(SAVED_TICKS * self.bytes_per_tick);
        usize::try_from(self.credit).unwrap_or(0) / self.copies
    }

    pub fn set_loss(&mut self, percent: u8) {
        self.copies = 2 + LOSS_STEPS.iter().filter(|&&step| percent > step).count();
    }

    /// Adds the glimpse of `tick`, and pays for all its copies.
    pub fn push(&mut self, tick: Tick, glimpse: &[u8]) {
        let before = self.bytes.len();
        put_bytes(&mut self.bytes, glimpse);
        self.spend((self.copies * (self.bytes.len() - before)) as i64);
        self.withheld.push_back((tick, self.first + self.bytes.len() as u64));
    }

    fn spend(&mut self, bytes: i64) {
        self.credit = (self.credit - bytes).max(self.least_credit);
    }

    pub fn acknowledge(&mut self, received: u32) {
        let received =
            place_near(received, self.acknowledged).filter(|&received| received <= self.sent[0]);
        self.acknowledged = self.acknowledged.max(received.unwrap_or(0));
        debug_assert!(self.first <= self.acknowledged && self.acknowledged <= self.released);
        let done = (self.acknowledged - self.first) as usize;
        if done > self.bytes.len() / 2 {
            self.bytes.drain(..done);
            self.first = self.acknowledged;
        }
    }

    /// Whether the follower is too far behind ever to catch up.
    pub fn is_swamped(&self) -> bool {
        self.released - self.acknowledged > MAX_WORLD_BYTES_ON_WIRE as u64
    }

    /// Gives `send` the piece of each frame that is due, and at least one frame. `newest` is the
    /// last tick that the follower may have, and an acknowledgement takes `round_trip` at most.
    pub fn send(
        &mut self,
        newest: Option<Tick>,
        [now, round_trip]: [Duration; 2],
        mut send: impl FnMut(Option<StreamPiece>),
    ) {
        while let Some((_, end)) = self.withheld.pop_front_if(|(tick, _)| Some(*tick) <= newest) {
            self.released = end;
        }
        // A burst goes at the budget's pace, unless what has to be sent keeps exceeding that.
        let (waiting, pace) =
            (self.released - self.sent[0], PIECE_BYTES.max(self.bytes_per_tick as u64));
        let fresh = waiting.min(pace + (waiting / 32).min(MOST_EXTRA_PIECES * PIECE_BYTES));
        // The last frames' new bytes go once more, ahead of this one's.
        let due = self.sent[self.copies - 1].max(self.acknowledged)..self.sent[0] + fresh;
        let due = if self.copies > 2 || round_trip > LONG_TRIP { self.widened(due) } else { due };
        self.sent.rotate_right(1);
        self.sent[0] = due.end;
        self.marks.push_back((now, due.end));
        let repeat = self.due_repeat(now, round_trip);
        // With nothing due, one empty range still makes a frame.
        let starts = (due.start..due.end.max(due.start + 1)).step_by(PIECE_BYTES as usize);
        for range in
            repeat.into_iter().chain(starts.map(|start| start..due.end.min(start + PIECE_BYTES)))
        {
            let bytes =
                &self.bytes[(range.start - self.first) as usize..(range.end - self.first) as usize];
            send((!bytes.is_empty()).then_some(StreamPiece { offset: range.start as u32, bytes }));
            // While no tick runs, no budget is earned either.
            self.spend(if range.is_empty() { 0 } else { DATAGRAM_OVERHEAD_BYTES });
        }
    }

    /// Losses come in runs, so on a lossy or a long link a budget that is not needed fills the datagram with
    /// older bytes.
    fn widened(&mut self, due: Range<u64>) -> Range<u64> {
        let spare = (self.credit - SAVED_TICKS / 2 * self.bytes_per_tick).min(self.bytes_per_tick);
        let room = PIECE_BYTES.saturating_sub(due.end - due.start);
        let older = room.min(spare.max(0) as u64).min(due.start - self.acknowledged);
        self.spend(older as i64);
        due.start - older..due.end
    }

    /// Repeats go round what is overdue. They leave less for patches, and once the budget is
    /// overdrawn they come only every round trip.
    fn due_repeat(&mut self, now: Duration, round_trip: Duration) -> Option<Range<u64>> {
        while let Some((_, sent)) = self.marks.pop_front_if(|(at, _)| *at + round_trip <= now) {
            self.overdue = sent;
        }
        let (next, began) = &mut self.repeat_from;
        let is_new_round = now >= *began + round_trip;
        let is_overdrawn =
            self.credit < -SAVED_TICKS * self.bytes_per_tick.max(PIECE_BYTES as i64 / 4);
        if self.overdue <= self.acknowledged
            || is_overdrawn && !is_new_round && *next >= self.overdue
        {
            return None;
        }
        if is_new_round || *next >= self.overdue || *next < self.acknowledged {
            (*next, *began) = (self.acknowledged, now);
        }
        let repeat = *next..self.overdue.min(*next + PIECE_BYTES);
        // Overdrawn, a round stops after a few pieces: `u64::MAX` waits for the next.
        *next = if is_overdrawn && repeat.end - self.acknowledged > 4 * PIECE_BYTES {
            u64::MAX
        } else {
            repeat.end
        };
        self.spend((repeat.end - repeat.start) as i64);
        Some(repeat)
    }
}
