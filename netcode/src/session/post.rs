//! Sending and taking what travels beside the simulation, and the game's calls for its messages.

use retick::{Game, Player, Players};

use super::topology::Topology;
use super::{Session, SessionFault};
use crate::connection::LinkId;
use crate::event::{Event, Message};
use crate::links::{Link, Remote};
use crate::play::Status;
use crate::post::{Mail, MessageError};
use crate::protocol::datagram::Farewell;
use crate::protocol::post::{Envelope, Post, Readers};
use crate::protocol::{Reject, require};
use crate::transport::{Address, Transport};

impl<G: Game, A: Address> Session<G, A> {
    /// Sends `bytes` to the node that has the seat `to`, or with the [server's
    /// seat](retick::World::server) to the one that hosts. It gets an [`Event::Message`], once and
    /// in order, unless either leaves the match first. A peer that is still
    /// [connecting](Status::Connecting) can miss some.
    ///
    /// # Errors
    /// If this node or that one is not in the match, or the message is past a limit.
    pub fn send_message(&mut self, to: Player, bytes: &[u8]) -> Result<(), MessageError> {
        self.post_message(Some(to), bytes)
    }

    /// Like [`send_message`](Self::send_message), to every other node. Spectators get it too,
    /// unless their host keeps them behind.
    ///
    /// # Errors
    /// If this node is not in the match, or the message is past a limit.
    pub fn broadcast(&mut self, bytes: &[u8]) -> Result<(), MessageError> {
        self.post_message(None, bytes)
    }

    fn post_message(&mut self, to: Option<Player>, bytes: &[u8]) -> Result<(), MessageError> {
        let server = self.board.server();
        let is_in =
            matches!(self.status, Status::Lobby | Status::Playing) || self.speaker() == server;
        let from = self
            .speaker()
            .filter(|_| is_in && !self.has_said_farewell())
            .ok_or(MessageError::NotInMatch)?;
        let others = self.members().without(self.local_players());
        let audience = match to {
            None => others,
            _ if to == server && matches!(self.topology, Topology::Follower(_)) => Players::NONE,
            Some(seat) if others.contains(seat) => Players::only(seat),
            Some(seat) => return Err(MessageError::NoSuchPlayer(seat)),
        };
        let readers = if let Topology::Peer(peer) = &self.topology {
            peer.readers(audience)
        } else {
            Readers::default()
        };
        let envelope = Envelope {
            from,
            to,
            incarnation: self.incarnation,
            number: 0,
            forward: Players::NONE,
            readers,
        };
        self.mail.send(envelope, bytes, audience, self.clock.now())
    }

    /// The seats that are taken, as far as this node knows, whether or not a tick has them yet.
    fn members(&self) -> Players {
        match &self.topology {
            Topology::Peer(peer) => peer.seated(),
            Topology::Server(server) => server.taken(),
            _ => {
                let log = self.timeline.log();
                log.record(log.last())
                    .players
                    .union(self.board.players().map(|(seat, _)| seat).collect())
            }
        }
    }

    #[cold]
    pub(super) fn take_post(
        &mut self,
        id: LinkId,
        bytes: &[u8],
        transport: &impl Transport<Address = A>,
    ) -> Result<(), Reject> {
        match Post::decode(bytes, self.timeline.start.seats())? {
            Post::Card { seat, is_senders, card, address } => {
                let address = transport.read_address(address, self.links[id].connection.address());
                self.take_card(id, (seat, is_senders), card, address)
            }
            Post::Message(envelope, bytes) => self.take_letter(id, envelope, bytes),
            Post::Reign(reign) => self.take_reign(id, reign),
        }
    }

    fn take_letter(&mut self, id: LinkId, envelope: Envelope, bytes: &[u8]) -> Result<(), Reject> {
        let (own, is_server) = (self.local_players(), matches!(self.topology, Topology::Server(_)));
        let addressees = match envelope.to {
            Some(to) => Players::only(to).intersection(self.timeline.start.all_seats()),
            None => self.members(),
        };
        let onward = match &self.links[id].remote {
            Remote::Client(client) if is_server => {
                require(client.seats.contains(envelope.from), Reject::ForeignSeat)?;
                addressees.without(client.seats)
            }
            // This peer may learn of a reader's seat later than the sender did. To skip a message
            // meanwhile would let the next one overtake it.
            Remote::Peer(_) => envelope.forward.intersection(self.timeline.start.all_seats()),
            Remote::Host => Players::NONE,
            _ => return Err(Reject::WrongSender),
        };
        let is_for_us = if self.links[id].member().is_some() {
            own.iter().any(|seat| envelope.readers.include(seat, self.incarnation))
        } else {
            envelope.to.is_none_or(|to| {
                if Some(to) == self.board.server() { is_server } else { own.contains(to) }
            })
        };
        let is_new = is_for_us && self.mail.note_delivery(&envelope);
        if is_new {
            let message = Message {
                from: envelope.from,
                is_private: envelope.to.is_some(),
                bytes: bytes.to_vec(),
            };
            self.timeline.tell(Event::Message(Box::new(message)));
        }
        let is_for_spectators = is_new && envelope.to.is_none();
        if !onward.without(own).is_empty() || is_for_spectators {
            self.mail.pass_on(
                Envelope { forward: Players::NONE, ..envelope },
                bytes,
                onward.without(own),
                is_for_spectators,
                self.clock.now(),
            );
        }
        Ok(())
    }

    /// Whether this node has ever had a card or a message. One that has not skips all of this.
    #[inline]
    pub(super) fn has_post(&self) -> bool {
        self.own_cards.version > 0 || self.board.stamp() > 0 || !self.mail.is_empty()
    }

    /// Gives each link what it has not been told, as far as its lane has room.
    #[cold]
    pub(super) fn send_post(&mut self, transport: &impl Transport<Address = A>) {
        if let Topology::Peer(peer) = &self.topology {
            let delivered = |seat| {
                let holds_it =
                    |link: &Link<A>| link.holder().is_some_and(|it| it.seats().contains(seat));
                self.links.find(holds_it).map_or(0, |id| self.links[id].post.delivered)
            };
            self.mail.send_round(peer.out_of_reach(&self.links), delivered, self.clock.now());
        } else {
            // Among peers, a message names the processes that are to read it.
            self.mail.keep_for(self.members());
        }
        let is_in_office =
            !matches!(&self.topology, Topology::Follower(it) if it.is_between_hosts());
        let mut place = 0;
        while let Some(id) = self.links.first_from(&mut place) {
            if is_in_office || self.links[id].is_spectator() {
                self.send_reign(id);
                self.send_cards(id, transport);
                send_letters(&mut self.links[id], &self.mail, self.audience.is_kept_behind());
            }
        }
        self.trim_mail();
    }

    fn send_cards(&mut self, id: LinkId, transport: &impl Transport<Address = A>) {
        let (link, own) = (&mut self.links[id], self.topology.seats());
        let shares_addresses = match link.remote {
            Remote::Peer(_) => true,
            Remote::Client(_) | Remote::Spectator => self.topology.house().migrates,
            Remote::Host | Remote::Enquirer => return,
        };
        while let Some((seat, entry)) =
            self.board.next_after(link.post.cards).filter(|_| link.connection.lane_room() > 0)
        {
            let is_senders = if Some(seat) == self.board.server() {
                matches!(self.topology, Topology::Server(_))
            } else {
                own.contains(seat)
            };
            let mut address = Vec::new();
            if let Some(known) = entry.address.as_ref().filter(|_| shares_addresses && !is_senders)
            {
                transport.write_address(known, &mut address);
                // One that is too long is left out whole, as part of an address would name another.
                address.truncate(if address.len() > crate::limits::MAX_ADDRESS_BYTES {
                    0
                } else {
                    address.len()
                });
                if address.is_empty() && matches!(self.topology, Topology::Server(_)) {
                    self.fault.get_or_insert(SessionFault::NoAddresses);
                }
            }
            link.connection.post(&Post::Card {
                seat,
                is_senders,
                card: entry.card,
                address: &address,
            });
            link.post.cards = entry.stamp;
        }
    }

    /// A message is kept for as long as it can take to find that a link or a host has lost it.
    fn trim_mail(&mut self) {
        let needed =
            self.links.iter().filter_map(|(_, link)| link.post.mail).min().unwrap_or(u64::MAX);
        self.mail.trim(self.clock.now().saturating_sub(4 * self.settings.timeout), needed);
        let first = self.mail.places().start;
        // A link whose next message is forgotten could no longer get each once and in order.
        while let Some(id) =
            self.links.find(|link| link.post.mail.is_some_and(|place| place < first))
        {
            let farewell = self.links[id]
                .member()
                .is_none()
                .then_some(Farewell::Dropped { with_majority: true });
            self.close_link(id, None, farewell);
        }
    }

    /// Whether every link that is heard has acknowledged all that it was given.
    pub(super) fn is_post_delivered(&self) -> bool {
        let end = self.mail.places().end;
        let is_behind = |link: &Link<A>| {
            !link.connection.is_lane_idle() || !self.mail.is_empty() && link.post.mail != Some(end)
        };
        self.links.find(|link| !link.is_interrupted && is_behind(link)).is_none()
    }
}

fn send_letters<A>(link: &mut Link<A>, mail: &Mail, is_kept_behind: bool) {
    // A peer is given nothing until it is seated, so that its place stays before what is for it.
    if link.member().is_some_and(|member| !member.holds_seats) {
        return;
    }
    let start = if link.is_spectator() { mail.places().end } else { mail.places().start };
    let place = link.post.mail.get_or_insert(start);
    while let Some(letter) = mail.at(*place).filter(|_| link.connection.lane_room() > 0) {
        let forward = letter.envelope.forward;
        let is_due = match &link.remote {
            Remote::Peer(member) if !forward.is_empty() => {
                !forward.without(member.seats()).is_empty()
            }
            Remote::Peer(member) => {
                let is_reader =
                    |seat| letter.envelope.readers.include(seat, member.intent.incarnation);
                letter.audience.intersection(member.seats()).iter().any(is_reader)
            }
            Remote::Client(client) => !letter.audience.intersection(client.seats).is_empty(),
            Remote::Spectator => letter.is_for_spectators && !is_kept_behind,
            Remote::Host => letter.is_own,
            Remote::Enquirer => false,
        };
        if is_due {
            link.connection.post(&Post::Message(letter.envelope, &letter.bytes));
        }
        *place += 1;
    }
    link.post.note_acknowledged(link.connection.posts_in_flight());
}
