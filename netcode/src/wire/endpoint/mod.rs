//! All the links of one node, and sorting each datagram to its link or handshake.

mod dial;
mod listen;
mod roam;
mod table;

use core::time::Duration;

use retick::Player;

use super::access::Access;
use super::bits::{BitReader, BitWriter};
use super::cookie::Cookies;
use super::handshake::{Handshake, Identity, is_handshake};
use super::link::{Delivery, Farewell, Link};
use super::outbox::Outbox;
use super::terms::{Intent, Refusal, Terms};
use crate::limits::MAX_HANDSHAKES_PER_UPDATE;
use crate::mac::Draws;
use crate::transport::{Address, MAX_DATAGRAM_BYTES};
use dial::Dial;
pub(crate) use listen::Request;
pub(crate) use table::LinkId;
use table::{Connection, Table};

/// A link this quiet counts as interrupted, and a new process may take its place.
pub(crate) const QUIET: Duration = Duration::from_millis(500);
const REDIAL: Duration = Duration::from_millis(100);
/// A closed link still answers with its farewell for this long, in case the other end was frozen.
const LINGER: Duration = Duration::from_secs(60);
const MAX_LINGERING: usize = 64;

/// What a datagram amounted to.
pub(crate) enum Arrival<A> {
    Nothing,
    Request(Request<A>),
    /// A dial was answered.
    Connected(LinkId, Identity),
    /// The dial for a host, or for this seat, was turned down.
    Refused(Option<Player>, Refusal),
    /// A refusal that ends nothing here: this node's of a dialler's terms, or one that may be forged.
    Warning(Refusal),
    Packet {
        link: LinkId,
        is_newest: bool,
    },
    Message(LinkId, Vec<u8>),
    Farewell(LinkId, Farewell),
}

struct Lingering<A> {
    link: Link<A>,
    farewell: Farewell,
    closed_at: Duration,
    last_sent: Duration,
}

pub(crate) struct Endpoint<A> {
    pub outbox: Outbox<A>,
    pub intent: Intent,
    terms: Terms,
    access: Access,
    draws: Draws,
    cookies: Cookies,
    incarnation: u32,
    /// Of this update's share.
    handshakes_left: usize,
    table: Table<A>,
    lingering: Vec<Lingering<A>>,
    dials: Vec<Dial<A>>,
    scratch: Vec<u8>,
}

impl<A: Address> Endpoint<A> {
    pub fn new(terms: Terms, intent: Intent, access: Access) -> Self {
        Self {
            outbox: Outbox::new(),
            intent,
            terms,
            access,
            draws: Draws::default(),
            cookies: Cookies::default(),
            incarnation: 1,
            handshakes_left: 0,
            table: Table::new(0),
            lingering: Vec::new(),
            dials: Vec::new(),
            scratch: Vec::with_capacity(MAX_DATAGRAM_BYTES),
        }
    }

    /// It must come before anything is sent or received.
    pub fn seed(&mut self, entropy: [u8; 32]) {
        self.draws = Draws::new(entropy);
        (self.cookies, self.table) = (Cookies::new(self.draws.key()), Table::new(self.draws.word()));
        self.incarnation = (self.draws.word() as u32).max(1);
    }

    /// `elapsed` is all the time since the last update, as tokens expire while a process hangs too.
    #[inline]
    pub fn begin_update(&mut self, elapsed: Duration) {
        self.access.unix_time = self.access.unix_time.saturating_add(elapsed);
        self.handshakes_left = MAX_HANDSHAKES_PER_UPDATE;
    }

    pub fn incarnation(&self) -> u32 {
        self.incarnation
    }

    #[inline]
    pub fn link(&self, id: LinkId) -> &Link<A> {
        &self.table[id].link
    }

    #[inline]
    pub fn link_mut(&mut self, id: LinkId) -> &mut Link<A> {
        &mut self.table[id].link
    }

    #[inline]
    pub fn link_at(&self, address: &A) -> Option<LinkId> {
        self.table.at(address)
    }

    fn add(&mut self, connection: Connection<A>) -> LinkId {
        self.lingering.retain(|closed| closed.link.address != connection.link.address);
        self.dials.retain(|dial| dial.address != connection.link.address);
        self.table.insert(connection)
    }

    /// Closes a link, with a farewell that is repeated while the other end goes on sending.
    pub fn close(&mut self, now: Duration, id: LinkId, farewell: Option<Farewell>) {
        if let Some((Connection { mut link, claims, .. }, farewell)) = self.table.remove(id).zip(farewell) {
            claims.filter(|_| farewell == Farewell::Kicked).inspect(|&claims| self.access.revoke(claims));
            link.drop_buffers();
            (0..3).for_each(|_| link.send_farewell(farewell, &mut self.outbox));
            if self.lingering.len() == MAX_LINGERING {
                self.lingering.remove(0);
            }
            self.lingering.push(Lingering { link, farewell, closed_at: now, last_sent: now });
        }
    }

    /// Takes one datagram; `None` rejects it. A packet is left in `packet`.
    #[inline]
    pub fn receive(
        &mut self,
        now: Duration,
        from: A,
        datagram: &[u8],
        packet: &mut Vec<u8>,
    ) -> Option<Arrival<A>> {
        (datagram.len() <= MAX_DATAGRAM_BYTES).then_some(())?;
        if is_handshake(datagram) {
            return self.receive_handshake(now, from, datagram);
        }
        let Some(link) = self.table.at(&from) else { return self.receive_stray(now, &from, datagram) };
        Some(match self.table[link].link.receive(now, datagram, &mut self.scratch, packet)? {
            Delivery::Nothing => Arrival::Nothing,
            Delivery::Packet { is_newest } => Arrival::Packet { link, is_newest },
            Delivery::Message(message) => Arrival::Message(link, message),
            Delivery::Farewell(farewell) => Arrival::Farewell(link, farewell),
        })
    }

    fn receive_stray(&mut self, now: Duration, from: &A, datagram: &[u8]) -> Option<Arrival<A>> {
        if let Some(closed) = self.lingering.iter_mut().find(|closed| closed.link.address == *from)
            && let Some(is_farewell) = closed.link.receive_closed(now, datagram, &mut self.scratch)
        {
            if now >= closed.last_sent + REDIAL && !is_farewell {
                closed.last_sent = now;
                closed.link.send_farewell(closed.farewell, &mut self.outbox);
            }
            return Some(Arrival::Nothing);
        }
        // The first packets of a link can overtake its welcome.
        self.dials.iter().any(|dial| dial.address == *from && dial.was_challenged).then_some(Arrival::Nothing)
    }

    fn receive_handshake(&mut self, now: Duration, from: A, datagram: &[u8]) -> Option<Arrival<A>> {
        let (nonce, handshake) = Handshake::read(datagram)?;
        match (handshake, self.table.named(nonce)) {
            (Handshake::Hello { cookie, pass, greeting }, _) => {
                self.receive_hello(now, from, (nonce, cookie, pass), greeting)
            }
            (Handshake::Foreign { is_hello: true, .. }, _) => {
                Handshake::WrongVersion.send(nonce, &from, &mut self.outbox);
                Some(Arrival::Nothing)
            }
            (Handshake::Probe(sealed), Some(id)) => self.receive_probe(now, from, id, sealed),
            (Handshake::Probe(_), None) => {
                let is_closed = self.lingering.iter().any(|closed| closed.link.name == nonce);
                (is_closed || self.dials.iter().any(|dial| dial.address == from)).then_some(Arrival::Nothing)
            }
            (Handshake::Challenge { cookie, .. }, Some(id)) if self.link(id).address == from => {
                self.link_mut(id).take_challenge(cookie);
                Some(Arrival::Nothing)
            }
            (reply, _) => match self.find_dial(&from, nonce) {
                Some(dial) => self.receive_reply(now, dial, reply),
                // Replies go on arriving for a while after a dial has ended.
                None => self.table.at(&from).map(|_| Arrival::Nothing),
            },
        }
    }

    /// Reads the link's own part of a packet, and says whether the slow-changing fields follow.
    #[inline]
    pub fn open_packet(&mut self, now: Duration, id: LinkId, bits: &mut BitReader) -> Option<bool> {
        self.link_mut(id).timing.read(now, bits)
    }

    /// Sends the packet that `write` makes, and returns its length. `write` is told whether to include
    /// the slow-changing fields, and must finish the writer.
    #[inline]
    pub fn send_packet(&mut self, now: Duration, id: LinkId, write: impl FnOnce(BitWriter, bool)) -> usize {
        let link = &mut self.table[id].link;
        self.scratch.clear();
        let mut bits = BitWriter::new(&mut self.scratch);
        let with_report = link.timing.write(now, &mut bits);
        write(bits, with_report);
        link.send_packet(&self.scratch, &mut self.outbox);
        self.scratch.len()
    }

    /// Sends what is due of dials, probes and large messages.
    #[inline]
    pub fn send_upkeep(&mut self, now: Duration) {
        for link in self.table.links_mut() {
            link.send_upkeep(now, &mut self.scratch, &mut self.outbox);
        }
        if !(self.lingering.is_empty() && self.dials.is_empty()) {
            self.lingering.retain(|closed| now < closed.closed_at + LINGER);
            self.send_hellos(now);
        }
    }
}
