//! A server's side of replicating what is visible: after each tick, a glimpse for every follower.

use core::time::Duration;

use retick::engine::visible::{PatchLimit, Survey, Viewer};
use retick::math::Fx;
use retick::{Game, Players, Tick, Vantage, World};

use super::feed::{Feed, FeedPhase};
use super::outflow::Outflow;
use crate::limits::DEFAULT_VIEW_BUDGET;
use crate::protocol::glimpse::{self, Participants};
use crate::timeline::Timeline;

#[derive(Clone, Copy)]
pub(crate) struct ViewSettings {
    pub radius: Option<Fx>,
    pub bytes_per_second: u32,
    pub spectators: Vantage,
}

impl Default for ViewSettings {
    fn default() -> Self {
        Self {
            radius: None,
            bytes_per_second: DEFAULT_VIEW_BUDGET,
            spectators: Vantage::Seats(Players::NONE),
        }
    }
}

/// All that is kept for one follower.
pub(super) struct ViewFeed {
    viewer: Viewer,
    /// What its last glimpse said, unless the next one opens its view.
    participants: Option<Participants>,
    pub outflow: Outflow,
}

pub(crate) struct Projection {
    pub settings: ViewSettings,
    survey: Survey,
    glimpse: Vec<u8>,
    patch: Vec<u8>,
}

impl Projection {
    pub fn new(start: &World, settings: ViewSettings) -> Box<Self> {
        Box::new(Self {
            settings,
            survey: Survey::new(start),
            glimpse: Vec::new(),
            patch: Vec::new(),
        })
    }

    /// Call it straight after each tick, with every follower and the seats that it plays.
    pub fn follow_tick<'a, G: Game>(
        &mut self,
        timeline: &Timeline<G>,
        stop_at: Tick,
        followers: impl Iterator<Item = (&'a mut Feed, Players)>,
    ) {
        for (feed, seats) in followers {
            if let FeedPhase::Glimpses(view_feed) = &mut feed.phase {
                let bytes = view_feed.outflow.allowance();
                self.write_glimpse(timeline, (view_feed, seats), bytes, stop_at);
            }
        }
    }

    /// Opens the view of a follower that has asked for its first, or has lost track of the last.
    /// Says whether it did.
    pub fn open_if_due<G: Game>(
        &mut self,
        timeline: &Timeline<G>,
        (feed, seats): (&mut Feed, Players),
        now: Duration,
        stop_at: Tick,
    ) -> bool {
        let is_lost = feed.take_due_repair(now, timeline.settled()).is_some();
        if feed.is_wanted && !matches!(feed.phase, FeedPhase::Glimpses(_)) {
            let outflow = Outflow::new(self.settings.bytes_per_second, timeline.start.tick_rate());
            feed.phase = FeedPhase::Glimpses(Box::new(ViewFeed {
                viewer: Viewer::default(),
                participants: None,
                outflow,
            }));
        }
        let FeedPhase::Glimpses(view_feed) = &mut feed.phase else { return false };
        if !is_lost && view_feed.participants.is_some() {
            return false;
        }
        (view_feed.viewer, view_feed.participants) = Default::default();
        // Half a second's worth, since nothing can be shown until it has come.
        self.write_glimpse(
            timeline,
            (view_feed, seats),
            self.settings.bytes_per_second as usize / 4,
            stop_at,
        );
        true
    }

    fn write_glimpse<G: Game>(
        &mut self,
        timeline: &Timeline<G>,
        (view_feed, seats): (&mut ViewFeed, Players),
        bytes: usize,
        stop_at: Tick,
    ) {
        let (tick, log, runner) = (timeline.settled(), timeline.log(), &timeline.runner);
        let world = timeline.world(tick);
        if self.survey.tick() != Some(tick) {
            // An opening has no events, so it does not matter that the runner's are of another tick
            // by then.
            self.survey.take(world, runner.occurrences());
        }
        // The seats are the link's, never what a packet claims.
        let vantage =
            if seats.is_empty() { self.settings.spectators } else { Vantage::Seats(seats) };
        // No later patch would bring what the last one left stale.
        let allowance = if tick >= stop_at { PatchLimit::Exact } else { PatchLimit::Bytes(bytes) };
        self.patch.clear();
        let from = (vantage, self.settings.radius);
        view_feed.viewer.patch((&mut self.survey, runner.game()), from, allowance, &mut self.patch);

        let participants =
            Participants { present: log.record(tick).players, heard: view_feed.viewer.heard() };
        let before = view_feed
            .participants
            .replace(participants)
            .map(|before| (before, log.record(tick.back(1))));
        self.glimpse.clear();
        glimpse::write_record((participants, log.record(tick)), before, seats, &mut self.glimpse);
        self.glimpse.extend_from_slice(&self.patch);
        view_feed.outflow.push(tick, &self.glimpse);
    }
}
