//! How a session starts to play, leaves and ends.

use core::hint::cold_path;
use core::time::Duration;

use retick::{Game, Player, PredictionKey};

use super::Session;
use super::topology::Topology;
use crate::event::{EndReason, Event};
use crate::links::{Link, Remote};
use crate::play::{Ending, Status};
use crate::protocol::datagram::Farewell;
use crate::transport::Address;

/// The longest that a session which leaves waits for the others to catch up, and then for its
/// goodbye to be heard.
const HANDOVER: Duration = Duration::from_secs(1);

#[derive(Default)]
#[repr(u8)] // A plain tag is quicker to test than a niche.
pub(super) enum Exit {
    #[default]
    Staying,
    /// It ends once the others have all that it played, or at this time.
    Leaving(EndReason, Duration),
    /// It closes its links with this update.
    Ending(EndReason),
    /// It has, and ends once the others have heard that, or at this time.
    Parting(EndReason, Duration),
    Gone,
}

impl<G: Game, A: Address> Session<G, A> {
    /// Takes note if a step has found that the session cannot go on. The first reason given stands.
    #[inline]
    pub(super) fn end_on_error(&mut self, step: Result<(), impl Into<Ending>>) {
        if let Err(ending) = step {
            self.end(ending.into());
        }
    }

    #[cold]
    fn end(&mut self, ending: Ending) {
        match (&self.exit, ending) {
            (Exit::Staying, Ending::AfterHandover(reason)) => {
                self.exit = Exit::Leaving(reason, self.clock.now() + HANDOVER)
            }
            (Exit::Staying | Exit::Leaving(..), Ending::Now(reason)) => {
                self.exit = Exit::Ending(reason)
            }
            _ => {}
        }
    }

    /// Takes on the topology's status, and tells the game when it can start.
    #[inline]
    pub(super) fn follow_status(&mut self) {
        self.status = self.topology.status();
        if !self.has_started && matches!(self.status, Status::Playing | Status::Watching) {
            self.start_playing();
        }
    }

    #[cold]
    fn start_playing(&mut self) {
        self.has_started = true;
        let server = self.board.server().filter(|_| self.is_host());
        self.topology.seats().iter().chain(server).for_each(|player| self.open_keys(player));
        self.timeline.tell(Event::Started);
    }

    /// Lets a seat issue commands, which count on from the settled world's.
    pub(super) fn open_keys(&mut self, player: Player) {
        let number = self.timeline.world(self.timeline.settled()).last_command(player);
        self.keys.open(PredictionKey { player, number });
        self.timeline.notices.own_keys_from(player, number.saturating_add(1));
    }

    /// Settles every key and predicted event, as no more ticks will be verified.
    pub(super) fn abandon_predictions(&mut self) {
        self.keys.expire_all(self.timeline.events());
        self.timeline.notices.cancel_all();
    }

    /// Whether no more ticks are to be played. One that leaves goes on until its last command has
    /// run.
    #[inline]
    pub(super) fn has_stopped_playing(&self) -> bool {
        match self.exit {
            Exit::Staying => false,
            Exit::Leaving(..) => !self.keys.has_unsettled(),
            Exit::Ending(_) | Exit::Parting(..) | Exit::Gone => true,
        }
    }

    /// Lets a session that is leaving end, if it is time.
    #[inline]
    pub(super) fn check_handover(&mut self) {
        let Exit::Leaving(ref reason, deadline) = self.exit else { return };
        cold_path();
        // The match is over with a server that has no successor, and goes on without anybody else.
        if self.is_host() && !self.topology.house().migrates || *reason == EndReason::HostLeft {
            self.audience.release();
        }
        let overtime = match &self.topology {
            Topology::Peer(peer) => peer.handover_overtime(&self.timeline),
            _ => Duration::ZERO,
        };
        if self.clock.now() >= deadline + overtime || self.has_handed_over() {
            self.exit = Exit::Ending(reason.clone());
        }
    }

    /// If it went before its last packets had arrived, the others would see another end to the
    /// match.
    #[cold]
    fn has_handed_over(&self) -> bool {
        let verified = self.timeline.verified();
        let has_played_out = match &self.topology {
            Topology::Follower(follower) if follower.is_cut_off() => true,
            Topology::Follower(_) => !self.keys.has_unsettled(),
            Topology::Peer(peer) if !peer.has_delivered_all(&self.links, verified) => false,
            _ => !self.keys.has_unsettled() && verified == self.timeline.settled(),
        };
        let is_behind = |link: &Link<A>| match link.is_spectator() {
            true => link.feed.lacks(self.audience.newest(&self.timeline, verified)),
            false => link.client().is_some() && link.feed.lacks(verified),
        };
        has_played_out && self.links.find(is_behind).is_none() && self.is_post_delivered()
    }

    #[inline]
    pub(super) fn has_said_farewell(&self) -> bool {
        matches!(self.exit, Exit::Parting(..) | Exit::Gone)
    }

    #[cold]
    pub(super) fn say_farewell(&mut self, reason: EndReason) {
        let farewell = match reason {
            EndReason::NoMajority => Farewell::NoMajority,
            EndReason::Desync => Farewell::Desync,
            _ => Farewell::Goodbye { verified: self.timeline.verified() },
        };
        self.links.retain_dials(|_| false);
        let mut has_audience = false;
        while let Some(link) = self.links.find(|_| true).and_then(|id| self.links.remove(id)) {
            has_audience |= !matches!(link.remote, Remote::Host);
            self.links.say_farewell(link.connection, farewell);
        }
        // A goodbye that is lost would cost those who stay a timeout, and one of two its majority.
        let waits = (has_audience || self.topology.house().migrates)
            && matches!(reason, EndReason::Left | EndReason::Kicked);
        // A match that is finished has its result, whoever vanishes afterwards.
        let has_result = reason == EndReason::NoMajority && self.verified().finished_at().is_some();
        let reason = if has_result { EndReason::TimedOut } else { reason };
        self.exit =
            Exit::Parting(reason, self.clock.now() + if waits { HANDOVER } else { Duration::ZERO });
    }

    #[inline]
    pub(super) fn end_once_heard(&mut self) {
        let Exit::Parting(ref reason, deadline) = self.exit else { return };
        cold_path();
        if self.clock.now() >= deadline || self.links.are_farewells_heard() {
            log::info!("the session ends: {reason}");
            let reason = reason.clone();
            self.abandon_predictions();
            (self.exit, self.status) = (Exit::Gone, Status::Ended(reason.clone()));
            self.timeline.tell(Event::Ended(reason));
        }
    }
}
