//! All the links of one node, and sorting each datagram to its link or handshake.

mod closed;
mod dial;
mod listen;
mod roam;
mod table;

use core::ops::{Index, IndexMut};
use core::time::Duration;

use retick::Player;

use super::access::{AccessControl, Credentials};
use super::cookie::Cookies;
use super::lane::Item;
use super::outbox::Outbox;
use super::{Connection, Delivery};
use crate::key::{CryptoKey, RandomStream};
use crate::limits::MAX_HANDSHAKES_PER_UPDATE;
use crate::protocol::datagram::{DatagramKind, Farewell};
use crate::protocol::handshake::{Handshake, is_handshake};
use crate::protocol::intent::Intent;
use crate::protocol::refusal::Refusal;
use crate::protocol::terms::Terms;
use crate::protocol::{Reject, require};
use crate::token::Secret;
use crate::transport::{Address, MAX_DATAGRAM_BYTES};
use closed::ClosedLinks;
use dial::Dial;
pub(crate) use listen::Dialler;
use table::LinkTable;
pub(crate) use table::{Connected, LinkId};

const REDIAL: Duration = Duration::from_millis(100);

/// A packet whose seal held, before it is decoded.
pub(crate) struct Packet<'a> {
    pub link: LinkId,
    /// Unless a later one overtook it.
    pub is_newest: bool,
    pub bytes: &'a [u8],
}

/// What a datagram amounted to.
pub(crate) enum Arrival<A> {
    Nothing,
    /// It is to be accepted, refused or left to ask again.
    Dialler(Box<Dialler<A>>),
    /// A dial was answered.
    Answered(Box<(Connection<A>, Intent)>),
    /// The dial for a host, or for this seat, was turned down.
    Refused(Option<Player>, Refusal),
    /// A refusal that ends nothing here: this node's of a dialler's terms, or one that may be
    /// forged.
    Warning(Refusal),
    /// It is in the buffer. `is_newest` unless a later one overtook it.
    Packet {
        link: LinkId,
        is_newest: bool,
    },
    Message(LinkId, Vec<u8>),
    Post(LinkId, Vec<Item>),
    Farewell(LinkId, Farewell),
}

/// `L` is a connection with what the session keeps about its other end, so that one table has it
/// all.
pub(crate) struct Endpoint<A, L> {
    now: Duration,
    terms: Terms,
    /// What this node says when it dials.
    intent: Intent,
    access: AccessControl,
    draws: RandomStream,
    cookies: Cookies,
    /// Of this update's share.
    handshakes_left: usize,
    table: LinkTable<A, L>,
    closed: ClosedLinks<A>,
    dials: Vec<Dial<A>>,
    handshakes: Outbox<A>,
    /// Scratch space for one datagram.
    room: Vec<u8>,
}

impl<A: Address, L: Connected<A>> Endpoint<A, L> {
    pub fn new(terms: Terms, intent: Intent, credentials: Credentials) -> Self {
        Self {
            now: Duration::ZERO,
            terms,
            intent,
            access: AccessControl::new(credentials),
            draws: RandomStream::default(),
            cookies: Cookies::default(),
            handshakes_left: 0,
            table: LinkTable::new(0),
            closed: ClosedLinks::new(),
            dials: Vec::new(),
            handshakes: Outbox::new(),
            room: Vec::with_capacity(MAX_DATAGRAM_BYTES),
        }
    }

    /// It must come before anything is sent or received. Returns a number that tells this process
    /// from others.
    pub fn seed(&mut self, entropy: [u8; 32]) -> u32 {
        self.draws = RandomStream::new(entropy);
        (self.cookies, self.table) =
            (Cookies::new(self.draws.key()), LinkTable::new(self.draws.word()));
        // 0 stands for no process.
        (self.draws.word() as u32).max(1)
    }

    /// `elapsed` is all the time since the last update, as tokens expire while a process hangs too.
    #[inline]
    pub fn begin_update(&mut self, now: Duration, elapsed: Duration) {
        (self.now, self.handshakes_left) = (now, MAX_HANDSHAKES_PER_UPDATE);
        self.access.pass_time(elapsed);
    }

    pub fn intent(&self) -> Intent {
        self.intent
    }

    pub fn set_intent(&mut self, intent: Intent) {
        self.intent = intent;
    }

    /// The key to give a follower for when this host has gone; none where links are in the clear.
    /// The first host of a match draws it.
    pub fn heir_key(&mut self, is_for_spectators: bool) -> Option<[u8; 32]> {
        if self.access.is_open() {
            return None;
        }
        let secret =
            self.access.heir.get_or_insert_with(|| Secret::from_key(self.draws.key(), false));
        Some(
            *if is_for_spectators { secret.for_spectators() } else { secret.clone() }.key().bytes(),
        )
    }

    /// From now on this node dials with the key that its host gave it, and lets in others who have
    /// it.
    pub fn set_heir_key(&mut self, key: Option<[u8; 32]>, is_for_spectators: bool) {
        self.access.heir = key.map(|key| Secret::from_key(CryptoKey::new(key), is_for_spectators));
    }

    /// Whether only the game's own machine may be talked to, for want of a secret.
    #[inline]
    pub fn keeps_to_loopback(&self) -> bool {
        self.access.keeps_to_loopback()
    }

    #[inline]
    pub fn get_mut(&mut self, id: LinkId) -> Option<&mut L> {
        self.table.get_mut(id)
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (LinkId, &L)> + Clone {
        self.table.iter()
    }

    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (LinkId, &mut L)> {
        self.table.iter_mut()
    }

    #[inline]
    pub fn find(&self, is_wanted: impl Fn(&L) -> bool) -> Option<LinkId> {
        self.iter().find(|(_, link)| is_wanted(link)).map(|(id, _)| id)
    }

    /// The first link from `place` on, which is moved past it: a loop that leaves the links free to
    /// borrow.
    pub fn first_from(&self, place: &mut usize) -> Option<LinkId> {
        self.table.first_from(place)
    }

    pub fn link_at(&self, address: &A) -> Option<LinkId> {
        self.table.at(address)
    }

    /// No other link may have its address.
    pub fn insert(&mut self, link: L) -> LinkId {
        let address = link.connection().address();
        debug_assert!(self.table.at(address).is_none());
        self.closed.forget(address);
        self.dials.retain(|dial| dial.address() != address);
        self.table.insert(link)
    }

    pub fn remove(&mut self, id: LinkId) -> Option<L> {
        self.table.remove(id)
    }

    /// Sends a removed link's farewell, and repeats it while the other end goes on sending.
    pub fn say_farewell(&mut self, connection: Connection<A>, farewell: Farewell) {
        if let (Farewell::Kicked, Some(token)) = (farewell, connection.token()) {
            self.access.revoke(token);
        }
        self.closed.add(self.now, connection, farewell);
    }

    pub fn has_acknowledged_farewell(&self, link_name: u64) -> bool {
        self.closed.is_acknowledged(link_name)
    }

    pub fn are_farewells_heard(&self) -> bool {
        self.closed.are_all_heard(self.now)
    }

    /// A short cut for [`receive`](Self::receive), if the datagram is a whole packet on a link.
    /// `room` is scratch space.
    #[inline]
    pub fn receive_packet<'a>(
        &mut self,
        from: &A,
        datagram: &'a [u8],
        room: &'a mut Vec<u8>,
    ) -> Option<Result<Packet<'a>, Reject>> {
        if !DatagramKind::Packet.is_of(datagram) || datagram.len() > MAX_DATAGRAM_BYTES {
            return None;
        }
        let link = self.table.at(from)?;
        let connection = self.table.get_mut(link)?.connection_mut();
        let received = connection.receive_packet(self.now, datagram, room);
        Some(received.map(|(bytes, is_newest)| Packet { link, is_newest, bytes }))
    }

    /// Takes one datagram. A packet is left in `packet`.
    pub fn receive(
        &mut self,
        from: &A,
        datagram: &[u8],
        packet: &mut Vec<u8>,
    ) -> Result<Arrival<A>, Reject> {
        require(datagram.len() <= MAX_DATAGRAM_BYTES, Reject::Oversized)?;
        if is_handshake(datagram) {
            return self.receive_handshake(from, datagram);
        }
        let found = self.table.at(from).and_then(|id| Some((id, self.table.get_mut(id)?)));
        let Some((id, link)) = found else { return self.receive_stray(from, datagram) };
        Ok(match link.connection_mut().receive(self.now, datagram, &mut self.room, packet)? {
            Delivery::Nothing => Arrival::Nothing,
            Delivery::Packet { is_newest } => Arrival::Packet { link: id, is_newest },
            Delivery::Message(message) => Arrival::Message(id, message),
            Delivery::Post(items) => Arrival::Post(id, items),
            Delivery::Farewell(farewell) => Arrival::Farewell(id, farewell),
        })
    }

    #[cold]
    fn receive_stray(&mut self, from: &A, datagram: &[u8]) -> Result<Arrival<A>, Reject> {
        match self.closed.receive(self.now, from, datagram, &mut self.room) {
            // The first packets of a link can overtake its welcome.
            Err(reject) if !self.dials.iter().any(|dial| dial.awaits_welcome_from(from)) => {
                Err(reject)
            }
            _ => Ok(Arrival::Nothing),
        }
    }

    #[cold]
    fn receive_handshake(&mut self, from: &A, datagram: &[u8]) -> Result<Arrival<A>, Reject> {
        let (nonce, handshake) = Handshake::decode(datagram)?;
        match (handshake, self.table.named(nonce)) {
            (Handshake::Hello { cookie, pass, greeting }, _) => {
                return self.receive_hello(from, (nonce, cookie, pass), greeting);
            }
            (Handshake::Foreign { is_hello: true, .. }, _) => {
                self.reply(from, nonce, Handshake::WrongVersion)
            }
            (Handshake::Probe(probe, sealed), Some(id)) => {
                self.receive_probe(from, id, probe, sealed)?
            }
            (Handshake::Probe(..), None) => {
                let is_dialled = self.dials.iter().any(|dial| dial.address() == from);
                require(is_dialled || self.closed.has_name(nonce), Reject::Stranger)?;
            }
            (Handshake::Challenge { cookie, .. }, Some(id))
                if self[id].connection().address() == from =>
            {
                self[id].connection_mut().take_challenge(cookie);
            }
            (reply, _) => return self.receive_reply(from, nonce, reply),
        }
        Ok(Arrival::Nothing)
    }

    fn reply(&mut self, to: &A, nonce: u64, handshake: Handshake) {
        handshake.encode(nonce, self.handshakes.draft().0);
        self.handshakes.commit(to.clone());
    }

    /// Hands over all that this update has to send.
    #[inline]
    pub fn flush(&mut self, mut send: impl FnMut(&A, &[u8])) {
        if !self.dials.is_empty() {
            self.send_hellos();
        }
        // A welcome must leave before the first packets of its link.
        self.handshakes.drain(&mut send);
        for (_, link) in self.table.iter_mut() {
            link.connection_mut().flush(self.now, &mut self.room, &mut send);
        }
        self.closed.flush(self.now, &mut send);
    }
}

impl<A: Address, L: Connected<A>> Index<LinkId> for Endpoint<A, L> {
    type Output = L;

    #[inline]
    fn index(&self, id: LinkId) -> &L {
        self.table.get(id).expect("a link's id is forgotten when it closes")
    }
}

impl<A: Address, L: Connected<A>> IndexMut<LinkId> for Endpoint<A, L> {
    #[inline]
    fn index_mut(&mut self, id: LinkId) -> &mut L {
        self.table.get_mut(id).expect("a link's id is forgotten when it closes")
    }
}
