//! Following a host: taking its frames and acknowledging them.

use retick::{Game, Misuse, Record, Tick};

use crate::desync::{Claim, Side};
use crate::event::Event;
use crate::protocol::follow::Request;
use crate::protocol::frame::{ReceivedFrame, Span};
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
}

impl Upstream {
    pub fn new(takes_state: bool) -> Self {
        Self { takes_state, ..Self::default() }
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
        Request { wants_frames, is_deaf: false, baseline: self.baseline }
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
        span: &Span<&[Record<G>]>,
    ) -> Result<Option<Claim>, Reject> {
        let taken = timeline.log().last() + span.records.len() as u32;
        if self.takes_state {
            if taken < span.last {
                return Ok(None);
            }
            require(timeline.settled_world(span.baseline).is_some(), Reject::NoBaseline)?;
            timeline.decode_truth(span.delta, Some(span.baseline), span.last).or(Err(Reject::BadWorld))?;
            let hash = timeline.decoded_hash() as u32;
            require(span.hash == Some(hash), Reject::BadWorld)?;
            timeline.overwrite_when_due(None);
            self.applying = Some((span.last, hash));
        } else {
            self.baseline = Some(taken);
        }
        span.records.iter().for_each(|record| timeline.confirm(|_, next| next.clone_from(record)));
        let hash = span.hash.filter(|_| !self.takes_state && taken == span.last);
        Ok(hash.map(|hash| Claim { tick: span.last, hash, is_chain: true, side: Side::Follower }))
    }

    /// With state, acknowledges a delta once it has overwritten its tick, and returns its host's claim.
    #[inline]
    pub fn note_applied<G: Game>(&mut self, timeline: &Timeline<G>) -> Option<Claim> {
        let (tick, hash) = self.applying.take_if(|(tick, _)| *tick <= timeline.settled())?;
        self.baseline = Some(tick);
        Some(Claim { tick, hash, is_chain: false, side: Side::Follower })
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
        timeline.jump(frame.chain, &frame.record);
        (self.baseline, self.applying) = (Some(frame.tick), None);
        if frame.is_repair {
            timeline.tell(Event::Repaired { tick: frame.tick });
        }
        Ok(())
    }
}
