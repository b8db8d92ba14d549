//! The one table of a session's links. An entry has the connection and all that is known of the
//! node at its other end, so closing a link forgets it whole.

mod remote;

pub(crate) use remote::{Client, Member, Remote};

use retick::Players;

use crate::connection::{Connected, Connection, Endpoint, LinkId};
use crate::desync::DesyncWatch;
use crate::event::{Event, EventQueue, Node};
use crate::post::PostCursor;
use crate::protocol::datagram::Farewell;
use crate::protocol::intent::Intent;
use crate::protocol::refusal::Objection;
use crate::replication::Feed;
use crate::transport::Address;

pub(crate) struct Link<A> {
    pub connection: Connection<A>,
    pub node: Node,
    pub remote: Remote,
    pub feed: Feed,
    pub watch: DesyncWatch,
    pub post: PostCursor,
    /// Whether the game has been told that it is silent.
    pub is_interrupted: bool,
}

impl<A> Link<A> {
    #[inline]
    pub fn member(&self) -> Option<&Member> {
        if let Remote::Peer(member) = &self.remote { Some(member) } else { None }
    }

    #[inline]
    pub fn member_mut(&mut self) -> Option<&mut Member> {
        if let Remote::Peer(member) = &mut self.remote { Some(member) } else { None }
    }

    /// The peer at the other end, if it is seated.
    #[inline]
    pub fn holder(&self) -> Option<&Member> {
        self.member().filter(|member| member.holds_seats)
    }

    #[inline]
    pub fn client(&self) -> Option<&Client> {
        if let Remote::Client(client) = &self.remote { Some(client) } else { None }
    }

    #[inline]
    pub fn is_spectator(&self) -> bool {
        matches!(self.remote, Remote::Spectator)
    }

    /// The parts that a frame is sent with.
    #[inline]
    pub fn downstream(&mut self) -> (&mut Feed, &mut Connection<A>) {
        (&mut self.feed, &mut self.connection)
    }
}

impl<A> Connected<A> for Link<A> {
    #[inline]
    fn connection(&self) -> &Connection<A> {
        &self.connection
    }

    #[inline]
    fn connection_mut(&mut self) -> &mut Connection<A> {
        &mut self.connection
    }
}

/// The answer to a dialler.
pub(crate) enum Ruling {
    /// With what this node says of itself.
    Accept(Intent),
    Refuse(Objection),
    /// It asks again, by when things may have changed.
    Wait,
}

pub(crate) type Links<A> = Endpoint<A, Link<A>>;

impl<A: Address> Links<A> {
    pub fn open<E>(
        &mut self,
        connection: Connection<A>,
        (node, remote): (Node, Remote),
        feed: Feed,
        events: &mut EventQueue<E>,
    ) -> LinkId {
        log::info!("connected to {node} at {:?}", connection.address());
        if node != Node::Enquirer {
            events.push(Event::Connected { node });
        }
        self.insert(Link {
            connection,
            node,
            remote,
            feed,
            watch: DesyncWatch::new(),
            post: PostCursor::default(),
            is_interrupted: false,
        })
    }

    /// Closes a link, and returns what was known of its other end.
    #[cold]
    pub fn close<E>(
        &mut self,
        id: LinkId,
        farewell: Option<Farewell>,
        events: &mut EventQueue<E>,
    ) -> Option<Remote> {
        let Link { connection, node, remote, mut watch, .. } = self.remove(id)?;
        log::info!("closed the link to {node}, saying {farewell:?}");
        if let Some(desync) = watch.cut_short(node) {
            events.push(Event::Desync(Box::new(desync)));
        }
        if node != Node::Enquirer {
            events.push(Event::Disconnected { node });
        }
        if let Some(farewell) = farewell {
            self.say_farewell(connection, farewell);
        }
        Some(remote)
    }

    /// The feed of each link, with the seats that its other end plays as a client.
    #[inline]
    pub fn followers(&mut self) -> impl Iterator<Item = (&mut Feed, Players)> {
        self.iter_mut().map(|(_, link)| {
            let seats = link.client().map_or(Players::NONE, |client| client.seats);
            (&mut link.feed, seats)
        })
    }

    /// Every other peer's process that is linked.
    #[inline]
    pub fn members(&self) -> impl Iterator<Item = (LinkId, &Link<A>, &Member)> + Clone {
        self.iter().filter_map(|(id, link)| Some((id, link, link.member()?)))
    }

    #[inline]
    pub fn clients(&self) -> impl Iterator<Item = (LinkId, &Link<A>, &Client)> + Clone {
        self.iter().filter_map(|(id, link)| Some((id, link, link.client()?)))
    }
}
