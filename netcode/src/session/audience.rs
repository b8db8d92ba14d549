//! A node's spectators: how many it takes, and how far behind it keeps them.

use retick::{Game, Players, Tick};

use crate::connection::{Connection, LinkId};
use crate::event::Node;
use crate::limits::{DEFAULT_SPECTATORS, MAX_LEAST_SPECTATOR_DELAY_TICKS};
use crate::links::{Links, Remote, Ruling};
use crate::protocol::intent::{House, Intent};
use crate::protocol::refusal::Objection;
use crate::replication::Feed;
use crate::timeline::Timeline;
use crate::transport::Address;

pub(super) struct Audience {
    /// The cap that the game chose, and the one for when it chose none.
    most: (Option<usize>, usize),
    delay_ticks: u32,
    stop_at: Tick,
    /// How many have come so far, by which each is numbered.
    seen: u32,
    /// Whether the match is over for everybody, so that there is nothing left to keep from them.
    is_released: bool,
}

impl Audience {
    pub fn new(most: (Option<usize>, usize), delay_ticks: u32, stop_at: Tick) -> Self {
        Self { most, delay_ticks, stop_at, seen: 0, is_released: false }
    }

    /// A client has taken over from a host that kept its spectators so far behind.
    pub fn open(&mut self, delay_ticks: u32) {
        self.most.1 = DEFAULT_SPECTATORS;
        self.delay_ticks = self.delay_ticks.max(delay_ticks.min(MAX_LEAST_SPECTATOR_DELAY_TICKS));
    }

    pub fn is_kept_behind(&self) -> bool {
        self.delay_ticks > 0
    }

    /// `present` spectators will stay. `host` is whether this node can send state, once it can feed
    /// at all.
    pub fn judge(
        &self,
        takes_state: bool,
        present: usize,
        host: Option<bool>,
        house: House,
    ) -> Ruling {
        let most = self.most.0.unwrap_or(self.most.1);
        match host {
            _ if most == 0 => Ruling::Refuse(Objection::Topology),
            _ if present >= most => Ruling::Refuse(Objection::Full),
            // Until this node has the world itself, it does not know how it will pass it on.
            None => Ruling::Wait,
            Some(has_state) => Ruling::Accept(Intent::Host {
                granted: Players::NONE.into(),
                // State has to be sent as it comes.
                sends_state: takes_state && has_state && self.delay_ticks == 0,
                delay_ticks: self.delay_ticks,
                house,
            }),
        }
    }

    pub fn seat<G: Game, A: Address>(
        &mut self,
        connection: Connection<A>,
        sends_state: bool,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
    ) -> LinkId {
        let node = Node::Spectator(self.seen);
        self.seen = self.seen.wrapping_add(1);
        links.open(
            connection,
            (node, Remote::Spectator),
            Feed::for_spectator(sends_state),
            timeline.events(),
        )
    }

    pub fn release(&mut self) {
        self.is_released = true;
    }

    /// The newest tick that spectators may have, of those up to `feedable`.
    #[inline]
    pub fn newest<G: Game>(&self, timeline: &Timeline<G>, feedable: Tick) -> Tick {
        let has_finished = || {
            timeline.world(timeline.verified()).finished_at().is_some_and(|tick| tick <= feedable)
        };
        let is_over =
            self.is_released || feedable >= self.stop_at || self.delay_ticks > 0 && has_finished();
        if is_over { feedable } else { feedable.back(self.delay_ticks) }
    }
}
