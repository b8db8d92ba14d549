//! What sets one kind of session apart: who completes a record, and what its links carry.

use retick::{Game, Players, Record, Tick};

use crate::event::Node;
use crate::follower::Follower;
use crate::peer::Peer;
use crate::play::Status;
use crate::playback::Playback;
use crate::protocol::intent::House;
use crate::protocol::runs::Restart;
use crate::replication::Upstream;
use crate::server::Server;
use crate::timeline::{Predictor, RecordLog, Timeline};
use crate::transport::Address;
use crate::view::Showing;

#[repr(u8)] // A plain tag is quicker to test than a niche.
pub(super) enum Topology<G: Game, A> {
    Peer(Box<Peer<G, A>>),
    /// Offline play too.
    Server(Server<G>),
    /// A client or a spectator.
    Follower(Box<Follower<G, A>>),
    Playback(Playback<G>),
}

impl<G: Game, A: Address> Topology<G, A> {
    /// The seats played here.
    #[inline]
    pub fn seats(&self) -> Players {
        match self {
            Self::Peer(peer) => peer.seats(),
            Self::Server(server) => server.seats(),
            Self::Follower(follower) => follower.seats(),
            Self::Playback(playback) => playback.seats(),
        }
    }

    /// Never [`Status::Ended`], which is the session's to say.
    #[inline]
    pub fn status(&self) -> Status {
        match self {
            Self::Peer(peer) => peer.status(),
            Self::Server(server) => server.status(),
            Self::Follower(follower) => follower.status(),
            Self::Playback(playback) => playback.status(),
        }
    }

    /// How the match is run, by this node's settings or by its host's.
    #[inline]
    pub fn house(&self) -> House {
        match self {
            Self::Peer(peer) => peer.house(),
            Self::Server(server) => server.house(),
            Self::Follower(follower) => follower.house(),
            Self::Playback(_) => House::default(),
        }
    }

    #[inline]
    pub fn showing(&self) -> Showing {
        match self {
            Self::Peer(_) => Showing::ByPolicy,
            Self::Follower(follower) => follower.showing(),
            Self::Server(_) | Self::Playback(_) => Showing::Head,
        }
    }

    /// Whether records are run as soon as they come, and not only as their ticks fall due.
    #[inline]
    pub fn runs_records_at_once(&self) -> bool {
        match self {
            Self::Peer(peer) => peer.is_catching_up(),
            Self::Follower(follower) => follower.paced_delay_ticks().is_none(),
            Self::Server(_) | Self::Playback(_) => false,
        }
    }

    /// The next tick for which local inputs are needed.
    #[inline]
    pub fn next_input_tick(&self, timeline: &Timeline<G>) -> Option<Tick> {
        match self {
            Self::Peer(peer) => peer.next_input_tick(),
            Self::Server(server) => Some(server.next_input_tick()),
            Self::Follower(follower) => follower.next_input_tick(timeline.head()),
            Self::Playback(playback) => playback.next_input_tick(timeline),
        }
    }

    /// The newest tick that followers may have, or `None` while this node cannot feed any.
    #[inline]
    pub fn feedable(&self, timeline: &Timeline<G>) -> Option<Tick> {
        match self {
            Self::Peer(peer) => peer.feedable(timeline),
            Self::Follower(follower) => {
                follower.upstream().is_synced().then(|| timeline.verified())
            }
            Self::Server(_) | Self::Playback(_) => Some(timeline.verified()),
        }
    }

    /// Whether followers can be sent state.
    pub fn sends_state(&self) -> bool {
        match self {
            Self::Server(server) => server.sends_state(),
            Self::Follower(follower) => follower.upstream().takes_state(),
            Self::Peer(_) | Self::Playback(_) => false,
        }
    }

    /// The stream of frames, if this node follows `node`.
    #[inline]
    pub fn upstream_from(&self, node: Node) -> Option<&Upstream> {
        match (self, node) {
            (Self::Peer(peer), _) => peer.upstream_from(node),
            (Self::Follower(follower), Node::Server | Node::Host) if !follower.is_electing() => {
                Some(follower.upstream())
            }
            _ => None,
        }
    }

    #[inline]
    pub fn upstream_from_mut(&mut self, node: Node) -> Option<&mut Upstream> {
        match (self, node) {
            (Self::Peer(peer), _) => peer.upstream_from_mut(node),
            (Self::Follower(follower), Node::Server | Node::Host) => {
                (!follower.is_electing()).then(|| follower.upstream_mut())
            }
            _ => None,
        }
    }

    /// Puts a restart into a coming record, and says whether this node could.
    pub fn restart(&mut self, restart: Restart<G::Config>) -> bool {
        match self {
            Self::Peer(peer) => peer.restart(restart),
            Self::Server(server) => server.restart(restart),
            Self::Follower(_) | Self::Playback(_) => return false,
        }
        true
    }

    pub fn late_inputs(&self) -> u64 {
        match self {
            Self::Server(server) => server.late_inputs(),
            Self::Follower(follower) => follower.late_inputs(),
            Self::Peer(_) | Self::Playback(_) => 0,
        }
    }

    /// How often this node's own host has put it into heavy-loss recovery.
    pub fn recovery_entries(&self) -> u64 {
        if let Self::Follower(follower) = self { follower.upstream().recovery_entries() } else { 0 }
    }
}

impl<G: Game, A> Predictor<G> for Topology<G, A> {
    #[inline]
    fn predict(&self, game: &G, log: &RecordLog<G>, tick: Tick, record: &mut Record<G>) -> Players {
        match self {
            Self::Peer(peer) => peer.predict(game, log, tick, record),
            Self::Follower(follower) => follower.predict(game, log, tick, record),
            Self::Server(server) => server.predict(game, log, tick, record),
            Self::Playback(_) => unreachable!("it runs no tick before its record"),
        }
    }
}
