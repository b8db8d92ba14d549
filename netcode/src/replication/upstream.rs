//! Following a host: taking its frames and acknowledging them.

use retick::{Game, Misuse, Record, Tick};

use super::inflow::Inflow;
use crate::desync::{Claim, DisputeSide};
use crate::event::Event;
use crate::protocol::follow::Request;
use crate::protocol::frame::{FrameSpan, ReceivedFrame};
use crate::protocol::glimpse::{self, Participants};
use crate::protocol::message::FullFrame;
use crate::protocol::{Reject, require};
use crate::timeline::Timeline;

#[derive(Default)]
pub(crate) struct Upstream {
    takes_state: bool,
    /// The newest tick acknowledged; none before the first full frame.
    baseline: Option<Tick>,
    /// With state: the tick of the delta that waits to be applied, and the low half of its hash.
    applying: Option<(Tick, u32)>,
    is_recovering: bool,
    recovery_entries: u64,
    /// From a host that sends only what is seen.
    glimpses: Option<Box<Glimpses>>,
}

#[derive(Default)]
struct Glimpses {
    inflow: Inflow,
    /// What the last one said, unless the next that counts must open the view.
    participants: Option<Participants>,
}

/// What came of taking the glimpses that have arrived.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ViewProgress {
    Steady,
    /// The timeline goes on from a new view.
    Opened,
    /// This node has lost track of its view, and must ask for another.
    Lost,
}

impl Upstream {
    pub fn new(takes_state: bool) -> Self {
        Self { takes_state, ..Self::default() }
    }

    pub fn of_glimpses() -> Self {
        Self { glimpses: Some(Box::default()), ..Self::default() }
    }

    /// Confirms a tick for each glimpse that has come whole, while there is room.
    pub fn unpack<G: Game>(&mut self, timeline: &mut Timeline<G>) -> ViewProgress {
        let Some(Glimpses { inflow, participants }) = self.glimpses.as_deref_mut() else {
            return ViewProgress::Steady;
        };
        if timeline.has_lost_its_view() && participants.take().is_some() {
            return ViewProgress::Lost;
        }
        let mut progress = ViewProgress::Steady;
        while timeline.has_room_for_a_patch()
            && let Some(bytes) = inflow.next_glimpse()
        {
            let (is_opening, seats) = (glimpse::is_opening(bytes), timeline.start.seats());
            let (mut next, mut record) = match *participants {
                _ if is_opening => (Participants::default(), Record::new(seats)),
                Some(last) => (last, timeline.log().record(timeline.log().last()).clone()),
                // Patches of a view that was lost are skipped until the next opening.
                None => continue,
            };
            let is_taken = glimpse::read_record(bytes, &mut next, &mut record).is_ok_and(|patch| {
                if is_opening {
                    return timeline.open_view(patch, &record);
                }
                timeline.confirm_patch(patch, &record);
                true
            });
            *participants = is_taken.then_some(next);
            if !is_taken {
                return ViewProgress::Lost;
            }
            self.baseline = Some(timeline.log().last());
            progress = if is_opening { ViewProgress::Opened } else { progress };
        }
        progress
    }

    #[inline]
    pub fn takes_state(&self) -> bool {
        self.takes_state
    }

    /// Whether it has a world of the match.
    #[inline]
    pub fn is_synced(&self) -> bool {
        self.baseline.is_some()
    }

    pub fn is_recovering(&self) -> bool {
        self.is_recovering
    }

    pub fn recovery_entries(&self) -> u64 {
        self.recovery_entries
    }

    #[inline]
    pub fn request(&self, wants_frames: bool) -> Request {
        let received = self.glimpses.as_ref().map(|glimpses| glimpses.inflow.received());
        Request { wants_frames, is_deaf: false, baseline: self.baseline, received }
    }

    /// The records after `tick` have been taken back.
    pub fn go_on_from(&mut self, tick: Tick) {
        (self.baseline, self.applying) = (Some(tick), None);
    }

    /// Takes a frame whole or not at all, and returns the hash that its host claims.
    #[inline]
    pub fn take_frame<G: Game>(
        &mut self,
        timeline: &mut Timeline<G>,
        frame: &ReceivedFrame<G>,
        is_newest: bool,
    ) -> Result<Option<Claim>, Reject> {
        if let Some(glimpses) = &mut self.glimpses {
            require(frame.span.is_none() && frame.final_tick.is_none(), Reject::OutOfTurn)?;
            return frame.piece.map_or(Ok(()), |piece| glimpses.inflow.take(piece)).map(|()| None);
        }
        let claim = frame.span.as_ref().map_or(Ok(None), |span| self.take_span(timeline, span))?;
        frame.final_tick.inspect(|&tick| timeline.raise_final_through(tick));
        if is_newest {
            self.recovery_entries += u64::from(frame.is_recovering && !self.is_recovering);
            self.is_recovering = frame.is_recovering;
        }
        Ok(claim)
    }

    #[inline]
    fn take_span<G: Game>(
        &mut self,
        timeline: &mut Timeline<G>,
        span: &FrameSpan<&[Record<G>]>,
    ) -> Result<Option<Claim>, Reject> {
        let taken = timeline.log().last() + span.records.len() as u32;
        if self.takes_state {
            // The delta leads to the last tick, so it is of no use without room for every record.
            if taken < span.last {
                return Ok(None);
            }
            require(timeline.settled_world(span.baseline).is_some(), Reject::NoBaseline)?;
            timeline
                .decode_world(span.delta, Some(span.baseline), span.last)
                .or(Err(Reject::BadWorld))?;
            let hash = timeline.decoded_hash() as u32;
            require(span.hash == Some(hash), Reject::BadWorld)?;
            timeline.overwrite_when_due(None);
            self.applying = Some((span.last, hash));
        } else {
            self.baseline = Some(taken);
        }
        span.records.iter().for_each(|record| timeline.confirm(|_, next| next.clone_from(record)));
        let hash = span.hash.filter(|_| !self.takes_state && taken == span.last);
        Ok(hash.map(|hash| Claim {
            tick: span.last,
            hash,
            is_chain: true,
            side: DisputeSide::Follower,
        }))
    }

    /// With state, acknowledges a delta once it has overwritten its tick, and returns its host's
    /// claim.
    #[inline]
    pub fn note_applied<G: Game>(&mut self, timeline: &Timeline<G>) -> Option<Claim> {
        let (tick, hash) = self.applying.take_if(|(tick, _)| *tick <= timeline.settled())?;
        self.baseline = Some(tick);
        Some(Claim { tick, hash, is_chain: false, side: DisputeSide::Follower })
    }

    /// Takes a full frame whose world is decoded and waits in the timeline.
    pub fn take_full_frame<G: Game>(
        &mut self,
        timeline: &mut Timeline<G>,
        frame: &FullFrame<G>,
    ) -> Result<(), Misuse> {
        let is_known = self.is_synced() && frame.tick <= timeline.log().last();
        if !self.takes_state && is_known && (!frame.is_repair || timeline.repair(frame.chain)?) {
            return Ok(());
        }
        // A host whose newest ticks are not final sends an older world, and then deltas from the
        // newest that was acknowledged.
        if self.takes_state && !frame.is_repair && self.baseline > Some(frame.tick) {
            return Ok(());
        }
        timeline.jump(frame.chain, &frame.record);
        (self.baseline, self.applying) = (Some(frame.tick), None);
        if frame.is_repair {
            timeline.tell(Event::Repaired { tick: frame.tick });
        }
        Ok(())
    }
}
