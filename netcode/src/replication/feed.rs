//! Where one follower stands: what it has acknowledged, and whether it gets deltas or a full frame.

use core::time::Duration;

use retick::Tick;

use super::health::{FeedStatus, Health};
use super::projection::ViewFeed;
use crate::protocol::follow::Request;
use crate::protocol::frame::MAX_RECORDS;
use crate::timeline::LEAST_BACKLOG_TICKS;

/// However small its frames were, a struggling link may be sent this much a tick.
const LEAST_RATE_BYTES: i64 = 600;
/// The least time between two full frames that one link asks for.
const REPAIR_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
#[repr(u8)] // A plain tag is quicker to test than a niche.
pub(super) enum FeedPhase {
    /// The follower has asked for nothing yet.
    #[default]
    Waiting,
    /// The full frame of this tick is made, and waits until the follower may have that tick.
    Held(Tick, Vec<u8>),
    /// The full frame of this tick is on its way.
    Sending(Tick),
    Deltas(Health),
    /// It is sent only what it sees.
    Glimpses(Box<ViewFeed>),
    /// The world cannot be sent.
    TooLarge,
}

/// What a host sends one follower.
#[derive(Default)]
pub(crate) struct Feed {
    pub(super) sends_state: bool,
    /// It plays records at its own pace, so it loses nothing by waiting for them.
    is_patient: bool,
    pub(super) is_wanted: bool,
    /// The newest tick that its requests have named, and the same counting a delivered full frame.
    stated: Option<Tick>,
    baseline: Option<Tick>,
    /// For how many frames the first has been behind the second.
    unconfirmed_frames: u32,
    /// With state, for how many frames the follower has lacked a tick and taken none.
    fruitless_frames: u32,
    pub(super) phase: FeedPhase,
    is_recovering: bool,
    owes_repair: bool,
    next_repair: Duration,
    /// The mean size of a frame while acknowledgements were on time.
    healthy_bytes: i64,
    /// While they are late, frames are skipped to keep this from going below zero.
    credit_bytes: i64,
}

impl Feed {
    pub fn for_player(sends_state: bool) -> Self {
        Self { sends_state, ..Self::default() }
    }

    pub fn for_spectator(sends_state: bool) -> Self {
        Self { sends_state, is_patient: !sends_state, ..Self::default() }
    }

    /// `is_newest` unless a later request overtook it.
    #[inline]
    pub fn take_request(&mut self, request: Request, is_newest: bool) {
        self.is_wanted = if is_newest { request.wants_frames } else { self.is_wanted };
        self.stated = self.stated.max(request.baseline);
        if request.baseline > self.baseline {
            (self.baseline, self.fruitless_frames) = (request.baseline, 0);
        }
        if let (FeedPhase::Glimpses(view_feed), Some(received)) =
            (&mut self.phase, request.received)
        {
            view_feed.outflow.acknowledge(received);
        }
    }

    /// The follower has become a peer, and needs no more frames.
    pub fn stop(&mut self) {
        self.is_wanted = false;
    }

    pub fn ask_for_repair(&mut self) {
        self.owes_repair = true;
    }

    #[inline]
    pub fn is_recovering(&self) -> bool {
        self.is_recovering
    }

    /// Whether the follower needs a world that is too large to be sent.
    #[inline]
    pub fn is_hopeless(&self) -> bool {
        match &self.phase {
            FeedPhase::TooLarge => self.is_wanted,
            FeedPhase::Glimpses(view_feed) => view_feed.outflow.is_swamped(),
            _ => false,
        }
    }

    /// The newest tick that the follower has, once it is on deltas.
    pub fn acknowledged(&self) -> Option<Tick> {
        self.baseline
            .filter(|_| matches!(self.phase, FeedPhase::Deltas(_) | FeedPhase::Glimpses(_)))
    }

    /// The newest tick that the follower itself says it has. A joining peer drops a full frame from
    /// any but its sponsor, so to have delivered one proves nothing.
    pub fn stated(&self) -> Option<Tick> {
        self.acknowledged().min(self.stated)
    }

    /// Whether the follower has a world, and has not acknowledged `tick` yet.
    pub fn lacks(&self, tick: Tick) -> bool {
        self.is_wanted && self.baseline.is_some_and(|baseline| baseline < tick)
    }

    /// The oldest tick after which the follower needs the records, if it wants frames.
    #[inline]
    pub fn needs_records_after(&self) -> Option<Tick> {
        self.is_wanted.then(|| match self.phase {
            FeedPhase::Held(tick, _) | FeedPhase::Sending(tick) => tick,
            _ => self.baseline.unwrap_or(Tick(u32::MAX)),
        })
    }

    /// Whether a repair is asked for, or is made and not yet sent.
    #[inline]
    pub fn has_pending_frame(&self) -> bool {
        self.owes_repair || matches!(self.phase, FeedPhase::Held(..))
    }

    /// The tick at which to repair the follower, if it has asked and has waited its turn.
    pub(super) fn take_due_repair(&mut self, now: Duration, newest: Tick) -> Option<Tick> {
        let is_due = self.owes_repair
            && now >= self.next_repair
            && !matches!(self.phase, FeedPhase::Held(..));
        is_due.then(|| {
            (self.owes_repair, self.next_repair) = (false, now + REPAIR_INTERVAL);
            // A later world would make a delayed spectator skip the records that it still has to
            // play.
            self.acknowledged().filter(|_| self.is_patient).unwrap_or(newest)
        })
    }

    /// Judges the follower's health. Returns its baseline if it gets a delta; otherwise it needs a
    /// full frame. `oldest` is the oldest baseline that the host can serve, and no full frame is
    /// under way.
    pub(super) fn choose_baseline(
        &mut self,
        [oldest, newest]: [Tick; 2],
        round_trip_ticks: u32,
        tick_rate: u16,
    ) -> Option<Tick> {
        // The connection has delivered the full frame, whether or not a request has said so.
        if let FeedPhase::Sending(tick) = self.phase {
            (self.baseline, self.unconfirmed_frames) = (self.baseline.max(Some(tick)), 0);
            self.fruitless_frames = 0;
        }
        let window_ticks = if self.is_patient { u32::MAX } else { u32::from(tick_rate).max(60) };
        // A joining peer may have dropped it. While the match stands still, no lag would show that.
        let is_unconfirmed = self.stated < self.baseline;
        self.unconfirmed_frames =
            if is_unconfirmed { self.unconfirmed_frames.saturating_add(1) } else { 0 };
        if self.unconfirmed_frames > window_ticks.saturating_add(round_trip_ticks) {
            (self.baseline, self.phase, self.unconfirmed_frames) =
                (self.stated, FeedPhase::Waiting, 0);
        }
        // Nor would it show a delta that never arrives whole.
        let is_behind = self.sends_state && self.baseline < Some(newest);
        self.fruitless_frames = if is_behind { self.fruitless_frames.saturating_add(1) } else { 0 };
        let is_stuck = self.fruitless_frames / 2 > window_ticks.saturating_add(round_trip_ticks);
        let baseline = self.baseline.filter(|&held| held >= oldest && !is_stuck);
        let signs = baseline.map(|baseline| FeedStatus {
            newest,
            baseline,
            round_trip_ticks,
            window_ticks,
        });
        let health = signs.and_then(|signs| match self.phase {
            FeedPhase::Deltas(health) => health.check(&signs),
            _ => Some(Health::after_full_frame(&signs, self.is_recovering)),
        });
        self.is_recovering = match health {
            Some(health) => matches!(health, Health::OnTrial { .. }),
            None => self.is_recovering || matches!(self.phase, FeedPhase::Deltas(_)),
        };
        self.phase = FeedPhase::Deltas(health?);
        baseline
    }

    /// The last tick that a frame from `baseline` may have. A delta is of no use to a follower that
    /// lacks room for all of its ticks, so one that takes none is sent what any has room for.
    #[inline]
    pub(super) fn reach(&self, baseline: Tick, patience_ticks: u32) -> Tick {
        let takes_none = self.fruitless_frames > patience_ticks;
        baseline + if takes_none { LEAST_BACKLOG_TICKS } else { MAX_RECORDS }
    }

    /// What the link carried in a tick while it was well.
    pub(super) fn healthy_bytes(&self) -> i64 {
        self.healthy_bytes.max(LEAST_RATE_BYTES)
    }

    /// Lets a tick pass, and says whether a follower whose acknowledgements are late may get a
    /// frame.
    #[inline]
    pub(super) fn earn_credit(&mut self) -> bool {
        self.credit_bytes = (self.credit_bytes + self.healthy_bytes()).min(LEAST_RATE_BYTES);
        self.credit_bytes > 0
    }

    #[inline]
    pub(super) fn count_frame(&mut self, bytes: usize, is_late: bool) {
        let bytes = bytes as i64;
        if is_late {
            self.credit_bytes -= bytes;
        }
        if self.healthy_bytes == 0 {
            self.healthy_bytes = bytes;
        } else if !is_late {
            self.healthy_bytes += (bytes - self.healthy_bytes) / 16;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_frame_that_was_delivered_but_dropped_is_made_again_while_the_match_stands_still() {
        for (stated, is_made_again) in [(None, true), (Some(Tick(500)), false)] {
            let mut feed = Feed { phase: FeedPhase::Sending(Tick(500)), ..Feed::default() };
            let request =
                Request { wants_frames: true, is_deaf: false, baseline: stated, received: None };
            feed.take_request(request, true);
            let mut baselines = (0..120).map(|_| feed.choose_baseline([Tick(0), Tick(500)], 6, 60));
            assert_eq!(baselines.next(), Some(Some(Tick(500))));
            assert_eq!(baselines.any(|baseline| baseline.is_none()), is_made_again);
        }
    }

    #[test]
    fn deltas_that_are_never_taken_give_way_to_a_full_frame_while_the_match_stands_still() {
        for (newest, needs_full_frame) in [(Tick(500), false), (Tick(900), true)] {
            let mut feed = Feed::for_player(true);
            let baseline = Some(Tick(500));
            let request = Request { wants_frames: true, is_deaf: false, baseline, received: None };
            feed.take_request(request, true);
            let mut baselines = (0..200).map(|_| feed.choose_baseline([Tick(0), newest], 6, 60));
            assert!(baselines.by_ref().take(120).all(|chosen| chosen == baseline));
            assert_eq!(baselines.any(|chosen| chosen.is_none()), needs_full_frame);
            assert_eq!(feed.reach(Tick(500), 30) == Tick(756), needs_full_frame);
        }
    }
}
