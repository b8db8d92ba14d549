//! Whom a match that does not move is waiting for, and why.

use core::time::Duration;

use retick::{Game, Player, Tick};

use super::Session;
use super::topology::Topology;
use crate::connection::QUIET;
use crate::event::{Event, Wait};
use crate::links::Remote;
use crate::pacing::has_passed;
use crate::play::Status;
use crate::protocol::post::Readiness;
use crate::transport::Address;

/// A handshake and a first world take this long with nobody to blame.
const CONNECTING: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Standstill {
    /// The verified tick, and whether the session had started.
    reached: (Tick, bool),
    since: Duration,
    /// What the game was last told.
    told: Vec<(Player, Wait)>,
}

impl<G: Game, A: Address> Session<G, A> {
    /// Whom the match waits for, and why; nobody while it runs, or has stood for less than half a
    /// second. A host is named by the [server's seat](retick::World::server), or in a match that
    /// has none, as seat 255. [`Event::Waiting`] says when this changes.
    pub fn waiting_for(&self) -> &[(Player, Wait)] {
        &self.standstill.told
    }

    #[inline]
    pub(super) fn follow_standstill(&mut self) {
        let (now, reached) = (self.clock.now(), (self.timeline.verified(), self.has_started));
        if core::mem::replace(&mut self.standstill.reached, reached) != reached {
            self.standstill.since = now;
        }
        if has_passed(QUIET, self.standstill.since, now)
            || !self.standstill.told.is_empty()
            || self.is_paused()
        {
            self.tell_of_standstill();
        }
    }

    #[cold]
    fn tell_of_standstill(&mut self) {
        let now = self.clock.now();
        if self.is_paused() || self.status == Status::Lobby {
            self.standstill.since = now - QUIET.min(now) / 2;
        }
        // At a very low tick rate, half a second is only the wait for the next tick.
        let patience = if self.has_started { QUIET } else { CONNECTING }
            .max(Duration::from_secs(3) / self.clock.tick_rate().into());
        let is_held_up = now >= self.standstill.since + patience
            && self.timeline.verified() < self.settings.stop_at;
        let found: Vec<_> = match self.status {
            Status::Lobby => self.unready().collect(),
            _ if self.is_paused() => {
                self.pausers().map(|(player, _)| (player, Wait::Pause)).collect()
            }
            _ if is_held_up => self.culprits(),
            _ => Vec::new(),
        };
        if found != self.standstill.told {
            self.timeline.tell(Event::Waiting(found.clone()));
            self.standstill.told = found;
        }
    }

    fn unready(&self) -> impl Iterator<Item = (Player, Wait)> {
        let are_all_ready = self.board.are_all(Readiness::Ready, self.topology.house().lobby);
        self.board.players().filter_map(move |(player, card)| match card.readiness {
            Readiness::Present => Some((player, Wait::NotReady)),
            Readiness::Ready if are_all_ready => Some((player, Wait::Loading)),
            _ => None,
        })
    }

    fn culprits(&self) -> Vec<(Player, Wait)> {
        let why = |is_silent| if is_silent { Wait::Silent } else { Wait::Idle };
        match &self.topology {
            Topology::Peer(peer) => peer
                .culprits(&self.timeline, &self.clock)
                .map(|(seat, is_silent)| (seat, why(is_silent)))
                .collect(),
            Topology::Server(_) => {
                let silent = self
                    .links
                    .clients()
                    .filter(|(_, link, _)| link.is_interrupted && self.timeline.is_full());
                silent
                    .flat_map(|(.., client)| client.seats)
                    .map(|seat| (seat, Wait::Silent))
                    .collect()
            }
            Topology::Follower(follower) if follower.is_between_hosts() => {
                vec![(Player::SERVER, Wait::NewHost)]
            }
            // A spectator may stand still for its own delay.
            Topology::Follower(_) if self.timeline.settled() == self.timeline.log().last() => {
                let host = self.links.iter().find(|(_, link)| matches!(link.remote, Remote::Host));
                vec![(
                    self.board.server().unwrap_or(Player(u8::MAX)),
                    why(host.is_none_or(|(_, link)| link.is_interrupted)),
                )]
            }
            Topology::Follower(_) | Topology::Playback(_) => Vec::new(),
        }
    }
}
