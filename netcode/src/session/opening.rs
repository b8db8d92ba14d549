//! Opening and closing a session's links, and telling its topology.

use retick::{Game, Player};

use super::Session;
use super::topology::Topology;
use crate::connection::{Connection, Dialler, LinkId, QUIET};
use crate::event::{EndReason, Event, Node};
use crate::links::{Link, Remote, Ruling};
use crate::protocol::Reject;
use crate::protocol::datagram::Farewell;
use crate::protocol::intent::Intent;
use crate::protocol::refusal::{Objection, Refusal};
use crate::transport::{Address, Transport};

const DROPPED: Farewell = Farewell::Dropped { with_majority: true };

impl<G: Game, A: Address> Session<G, A> {
    pub(super) fn answer(
        &mut self,
        dialler: Dialler<A>,
        transport: &impl Transport<Address = A>,
    ) -> Result<(), Reject> {
        let (theirs, [same_address, same_token]) = (dialler.intent, dialler.predecessors);
        match self.judge(&dialler) {
            Ruling::Wait => {}
            Ruling::Refuse(objection) => self.links.refuse(dialler, objection),
            Ruling::Accept(ours) => {
                let connection = self.links.accept(dialler, ours)?;
                same_address.inspect(|&old| self.close_predecessor(old, theirs, None));
                same_token.inspect(|&old| self.close_predecessor(old, theirs, Some(DROPPED)));
                match theirs {
                    Intent::Enquirer => self.invite(connection, transport),
                    _ => self.take_connection(connection, [theirs, ours]),
                }
            }
        }
        Ok(())
    }

    /// Closes the link that a dialler's takes the place of. An heir that dials again, as when its
    /// welcome was lost, has not left, so its seats stay as they are.
    fn close_predecessor(&mut self, old: LinkId, theirs: Intent, farewell: Option<Farewell>) {
        let client = self.links.get_mut(old).and_then(|link| link.client());
        match (theirs, client) {
            (Intent::Heir(heir), Some(client)) if client.incarnation == heir.incarnation => {
                self.links.close(old, None, self.timeline.events());
            }
            _ => self.close_link(old, None, farewell),
        }
    }

    fn judge(&mut self, dialler: &Dialler<A>) -> Ruling {
        match (dialler.intent, &self.topology) {
            // A view has neither the records nor the world that a spectator needs.
            (Intent::Spectator { .. }, _) if self.timeline.is_partial() => {
                Ruling::Refuse(Objection::Topology)
            }
            (Intent::Spectator { takes_state }, topology) => {
                let staying = self
                    .links
                    .iter()
                    .filter(|&(id, link)| link.is_spectator() && !dialler.replaces(id));
                let host = topology.feedable(&self.timeline).map(|_| topology.sends_state());
                self.audience.judge(takes_state, staying.count(), host, topology.house())
            }
            (Intent::Enquirer, _) => self.judge_enquirer(),
            (Intent::Heir(theirs), _) => self.judge_heir(dialler, theirs),
            (_, Topology::Peer(peer)) => peer.judge(dialler, &mut self.links, &self.clock),
            (_, Topology::Server(server)) => server.judge(dialler, &self.links, &self.clock),
            _ => Ruling::Refuse(Objection::Topology),
        }
    }

    /// Takes a link that this node has accepted into use. `intents` are what the dialler said, and
    /// this node.
    fn take_connection(&mut self, connection: Connection<A>, intents: [Intent; 2]) {
        let (links, timeline) = (&mut self.links, &mut self.timeline);
        match (intents, &mut self.topology) {
            ([Intent::Spectator { .. }, Intent::Host { sends_state, .. }], _) => {
                let id = self.audience.seat(connection, sends_state, links, timeline);
                links[id].post.mail = Some(self.mail.places().end);
            }
            (_, Topology::Server(server)) => {
                // A seat can change hands within one update, so that it is never seen to be empty.
                if let [Intent::Client { incarnation, .. }, Intent::Host { granted, .. }] = intents
                {
                    let is_new = |&seat: &Player| {
                        self.board.card(seat).is_none_or(|card| card.incarnation != incarnation)
                    };
                    let changed_hands = granted.get().iter().filter(is_new).collect();
                    self.mail.keep_for(timeline.start.all_seats().without(changed_hands));
                }
                server.connected(connection, intents, links, timeline, &self.clock)
            }
            ([Intent::Heir(theirs), _], Topology::Follower(follower)) => {
                follower.take_follower(connection, theirs, links, timeline)
            }
            _ => self.take_dialled(connection, intents[0]),
        }
    }

    /// Takes a link to a node that this one dials into use.
    pub(super) fn take_dialled(&mut self, connection: Connection<A>, theirs: Intent) {
        self.links.link_at(connection.address()).inspect(|&old| self.close_link(old, None, None));
        let (links, timeline) = (&mut self.links, &mut self.timeline);
        match &mut self.topology {
            Topology::Peer(peer) => {
                let step = peer.connected(connection, theirs, links, timeline, &self.clock);
                self.end_on_error(step);
            }
            Topology::Follower(follower) => {
                follower.connected(connection, theirs, links, timeline);
                self.settings.timeout = follower.timeout();
            }
            Topology::Server(_) | Topology::Playback(_) => {}
        }
    }

    /// The dial for a host, or for the peer of `seat`, was turned down.
    pub(super) fn take_refusal(&mut self, seat: Option<Player>, refusal: Refusal) {
        let step = match &mut self.topology {
            Topology::Peer(peer) => peer.refused(seat, refusal, &mut self.timeline),
            // It asks every node that it knows of, and most of them are not the one.
            Topology::Follower(follower) if follower.is_between_hosts() => Ok(()),
            _ => Err(EndReason::Refused(refusal)),
        };
        self.end_on_error(step);
    }

    /// Closes a link after the other end's farewell, or with one of this end's, or in silence.
    #[cold]
    pub(super) fn close_link(
        &mut self,
        id: LinkId,
        theirs: Option<Farewell>,
        ours: Option<Farewell>,
    ) {
        let (links, timeline) = (&mut self.links, &mut self.timeline);
        let round_trip =
            links.get_mut(id).map(|link| link.connection.timing().round_trip()).unwrap_or_default();
        match (links.close(id, ours, timeline.events()), &mut self.topology, theirs) {
            (Some(Remote::Peer(member)), Topology::Peer(peer), Some(farewell)) => {
                let step = peer.take_farewell(&member, farewell, links, timeline, &self.clock);
                self.end_on_error(step);
            }
            (Some(Remote::Client(client)), Topology::Server(server), _) => {
                server.release(&client, matches!(theirs, Some(Farewell::Goodbye { .. })))
            }
            (Some(Remote::Host), Topology::Follower(follower), _) => {
                follower.host_closed((theirs, round_trip), links, timeline, &self.clock)
            }
            _ => {}
        }
    }

    /// Notices links that fall silent, come back, time out or cannot be served.
    #[inline]
    pub(super) fn watch_links(&mut self) {
        let is_amiss = |link: &Link<A>| {
            link.is_interrupted
                || link.connection.is_silent_for(QUIET, self.clock.now())
                || !link.connection.is_idle()
                || link.feed.is_hopeless()
                || link.node == Node::Enquirer
        };
        if self.links.find(is_amiss).is_some() {
            self.tend_links();
        }
    }

    #[cold]
    fn tend_links(&mut self) {
        let (now, timeout) = (self.clock.now(), self.settings.timeout);
        let is_over = |link: &Link<A>| {
            // Among peers it is seats that time out: a dead link is no loss while another peer
            // relays.
            let timeouts = if link.member().is_some() { 2 } else { 1 };
            link.is_interrupted && link.connection.is_silent_for(timeout * timeouts, now)
                // One that talks but acknowledges nothing would have a whole world resent to it for
                // ever.
                || !link.connection.is_idle() && link.connection.is_stuck_for(timeout * 2, now)
                || link.feed.is_hopeless()
                || link.node == Node::Enquirer && link.connection.is_idle()
        };
        for (_, link) in self.links.iter_mut() {
            let (node, is_silent) = (link.node, link.connection.is_silent_for(QUIET, now));
            if core::mem::replace(&mut link.is_interrupted, is_silent) != is_silent
                && node != Node::Enquirer
            {
                self.timeline.tell(if is_silent {
                    Event::Interrupted { node }
                } else {
                    Event::Resumed { node }
                });
            }
        }
        while let Some(id) = self.links.find(is_over) {
            let farewell = match &self.links[id] {
                link if link.feed.is_hopeless() => Some(Farewell::WorldTooLarge),
                link if link.node == Node::Enquirer => None,
                link => link.member().is_none().then_some(DROPPED),
            };
            self.close_link(id, None, farewell);
        }
    }
}
