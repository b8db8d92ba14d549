//! All the links of one node: dialling, listening, and sorting datagrams to their link.

use core::hash::{Hash, Hasher};
use core::time::Duration;

use retick::Player;

use super::PROTOCOL_VERSION;
use super::bits::{BitReader, BitWriter};
use super::handshake::{Handshake, Identity, is_handshake};
use super::link::{Allowance, Delivery, Farewell, Link};
use super::outbox::Outbox;
use super::seal::Seal;
use super::terms::{Intent, Objection, Refusal, Terms};
use crate::transport::Address;

/// A link this quiet counts as interrupted, and a new process may take its place.
pub(crate) const QUIET: Duration = Duration::from_millis(500);
const REDIAL: Duration = Duration::from_millis(100);
/// How long a dialler puts up with a refusal that may pass.
const PATIENCE: Duration = Duration::from_secs(2);
/// A closed link still answers with its farewell for this long, in case the other end was frozen.
const LINGER: Duration = Duration::from_secs(60);
const MAX_LINGERING: usize = 64;
const COOKIE_SECONDS: u64 = 8;

/// A place in the table of links. It is used again only after the link's `Closed` has been handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkId(pub usize);

/// A dialler whose address is proved and whose terms agree.
pub(crate) struct Request<A> {
    pub from: A,
    pub identity: Identity,
    nonce: u64,
}

/// What a datagram amounted to.
pub(crate) enum Arrival<A> {
    Nothing,
    Request(Request<A>),
    /// A dial was answered.
    Connected(LinkId, Identity),
    /// The dial for a host, or for this seat, was turned down.
    Refused(Option<Player>, Refusal),
    /// A dialler was turned down for its terms.
    TurnedAway(Refusal),
    Packet {
        link: LinkId,
        is_newest: bool,
    },
    Message(LinkId, Vec<u8>),
    Farewell(LinkId, Farewell),
}

struct Dial<A> {
    address: A,
    /// The lowest seat of the peer that should be there.
    seat: Option<Player>,
    nonce: u64,
    cookie: u64,
    began: Duration,
    last_sent: Option<Duration>,
    /// When the first `Hello` with the current cookie left.
    asked_at: Duration,
    refused_at: Option<Duration>,
}

struct Connection<A> {
    link: Link<A>,
    /// The dialler's nonce and our answer, to repeat it if it was lost.
    welcome: Option<(u64, Handshake)>,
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
    entropy: [u8; 32],
    draws: u64,
    connections: Vec<Option<Connection<A>>>,
    lingering: Vec<Lingering<A>>,
    dials: Vec<Dial<A>>,
    scratch: Vec<u8>,
}

/// Hashes a value with a secret.
fn keyed(secret: &[u8; 32], value: impl Hash) -> u64 {
    struct Collect(Vec<u8>);
    impl Hasher for Collect {
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }
        fn finish(&self) -> u64 {
            twox_hash::XxHash3_64::oneshot(&self.0)
        }
    }
    let mut hasher = Collect(secret.to_vec());
    (value, secret).hash(&mut hasher);
    hasher.finish()
}

/// What a node of that intent may make us hold.
fn allowance(intent: Intent) -> Allowance {
    match intent {
        Intent::Peer { .. } | Intent::Host { .. } => {
            Allowance { fragments: u8::MAX, message_bytes: 32 << 20 }
        }
        Intent::Client { .. } => Allowance { fragments: 32, message_bytes: 8 << 10 },
        Intent::Spectator { .. } => Allowance { fragments: 0, message_bytes: 8 << 10 },
    }
}

impl<A: Address> Endpoint<A> {
    pub fn new(terms: Terms, intent: Intent) -> Self {
        let (connections, lingering, dials, scratch) = Default::default();
        Self {
            outbox: Outbox::new(),
            intent,
            terms,
            entropy: [0; 32],
            draws: 0,
            connections,
            lingering,
            dials,
            scratch,
        }
    }

    pub fn seed(&mut self, entropy: [u8; 32]) {
        self.entropy = entropy;
    }

    pub fn incarnation(&self) -> u32 {
        (keyed(&self.entropy, "incarnation") as u32).max(1)
    }

    fn fresh_nonce(&mut self) -> u64 {
        self.draws += 1;
        keyed(&self.entropy, self.draws)
    }

    #[inline]
    pub fn link(&self, id: LinkId) -> &Link<A> {
        &self.connections[id.0].as_ref().expect("a link is forgotten when it closes").link
    }

    #[inline]
    pub fn link_mut(&mut self, id: LinkId) -> &mut Link<A> {
        &mut self.connections[id.0].as_mut().expect("a link is forgotten when it closes").link
    }

    #[inline]
    pub fn link_at(&self, address: &A) -> Option<LinkId> {
        let there =
            |held: &Option<Connection<A>>| held.as_ref().is_some_and(|held| held.link.address == *address);
        self.connections.iter().position(there).map(LinkId)
    }

    /// Starts to dial a host, or the peer of `seat`, unless that is under way.
    pub fn dial(&mut self, now: Duration, address: &A, seat: Option<Player>) {
        if self.dials.iter().all(|dial| dial.seat != seat) {
            let (address, nonce) = (address.clone(), self.fresh_nonce());
            self.dials.push(Dial {
                address,
                seat,
                nonce,
                cookie: 0,
                began: now,
                last_sent: None,
                asked_at: now,
                refused_at: None,
            });
        }
    }

    /// Points the dial for `seat` at `address`, and says whether there is one.
    pub fn redirect_dial(&mut self, seat: Player, address: &A) -> bool {
        let dial = self.dials.iter_mut().find(|dial| dial.seat == Some(seat));
        dial.map(|dial| dial.address = address.clone()).is_some()
    }

    /// Stops the dials whose seat `keep` does not accept.
    pub fn retain_dials(&mut self, keep: impl Fn(Option<Player>) -> bool) {
        self.dials.retain(|dial| keep(dial.seat));
    }

    pub fn accept(&mut self, now: Duration, request: &Request<A>, intent: Intent) -> LinkId {
        let nonce = self.fresh_nonce();
        let welcome =
            Handshake::Welcome { nonce, identity: Identity { incarnation: self.incarnation(), intent } };
        welcome.send(request.nonce, &request.from, &mut self.outbox);
        let (seal, allowance) = (Seal::new(nonce, request.nonce), allowance(request.identity.intent));
        let link = Link::new(request.from.clone(), seal, allowance, now, Duration::from_millis(100));
        self.add(Connection { link, welcome: Some((request.nonce, welcome)) })
    }

    pub fn refuse(&mut self, request: &Request<A>, objection: Objection) {
        Handshake::Refusal { objection, terms: self.terms }.send(
            request.nonce,
            &request.from,
            &mut self.outbox,
        );
    }

    fn add(&mut self, connection: Connection<A>) -> LinkId {
        self.lingering.retain(|closed| closed.link.address != connection.link.address);
        self.dials.retain(|dial| dial.address != connection.link.address);
        let free = self.connections.iter().position(Option::is_none).unwrap_or(self.connections.len());
        self.connections.resize_with(self.connections.len().max(free + 1), || None);
        self.connections[free] = Some(connection);
        LinkId(free)
    }

    /// Closes a link, with a farewell that is repeated while the other end goes on sending.
    pub fn close(&mut self, now: Duration, id: LinkId, farewell: Option<Farewell>) {
        if let Some((Connection { mut link, .. }, farewell)) = self.connections[id.0].take().zip(farewell) {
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
        if is_handshake(datagram) {
            return self.receive_handshake(now, from, datagram);
        }
        let Some(link) = self.link_at(&from) else { return self.receive_stray(now, &from, datagram, packet) };
        Some(match self.link_mut(link).receive(now, datagram, packet)? {
            Delivery::Nothing => Arrival::Nothing,
            Delivery::Packet { is_newest } => Arrival::Packet { link, is_newest },
            Delivery::Message(message) => Arrival::Message(link, message),
            Delivery::Farewell(farewell) => Arrival::Farewell(link, farewell),
        })
    }

    fn receive_stray(
        &mut self,
        now: Duration,
        from: &A,
        datagram: &[u8],
        packet: &mut Vec<u8>,
    ) -> Option<Arrival<A>> {
        if let Some(closed) = self.lingering.iter_mut().find(|closed| closed.link.address == *from)
            && let Some(delivery) = closed.link.receive(now, datagram, packet)
        {
            if now >= closed.last_sent + REDIAL && !matches!(delivery, Delivery::Farewell(_)) {
                closed.last_sent = now;
                closed.link.send_farewell(closed.farewell, &mut self.outbox);
            }
            return Some(Arrival::Nothing);
        }
        // The first packets of a link can overtake its welcome.
        self.dials.iter().any(|dial| dial.address == *from && dial.cookie != 0).then_some(Arrival::Nothing)
    }

    fn receive_handshake(&mut self, now: Duration, from: A, datagram: &[u8]) -> Option<Arrival<A>> {
        let (nonce, handshake) = Handshake::read(datagram)?;
        match handshake {
            Handshake::Hello { cookie, identity, terms } => {
                Some(self.receive_hello(now, Request { from, identity, nonce }, cookie, &terms))
            }
            Handshake::Foreign { is_hello: true, .. } => {
                Handshake::WrongVersion.send(nonce, &from, &mut self.outbox);
                Some(Arrival::Nothing)
            }
            // Replies go on arriving for a while after a dial has ended.
            reply => match self.dials.iter().position(|dial| dial.nonce == nonce && dial.address == from) {
                Some(dial) => Some(self.receive_reply(now, dial, reply)),
                None => self.link_at(&from).map(|_| Arrival::Nothing),
            },
        }
    }

    fn receive_hello(
        &mut self,
        now: Duration,
        request: Request<A>,
        cookie: u64,
        terms: &Terms,
    ) -> Arrival<A> {
        let (from, period) = (&request.from, now.as_secs() / COOKIE_SECONDS);
        let cookies = [period, period.saturating_sub(1)]
            .map(|period| keyed(&self.entropy, (from, request.nonce, period)) | 1);
        if !cookies.contains(&cookie) {
            Handshake::Challenge { cookie: cookies[0] }.send(request.nonce, from, &mut self.outbox);
            return Arrival::Nothing;
        }
        if let Some(known) = self.link_at(from).and_then(|id| self.connections[id.0].as_ref()) {
            if let Some((_, welcome)) = known.welcome.as_ref().filter(|(nonce, _)| *nonce == request.nonce) {
                welcome.send(request.nonce, from, &mut self.outbox);
                return Arrival::Nothing;
            }
            if now < known.link.last_heard + QUIET {
                return Arrival::Nothing;
            }
        }
        match self.terms.difference(terms) {
            Some(refusal) => {
                self.refuse(&request, Objection::Terms);
                Arrival::TurnedAway(refusal)
            }
            None => Arrival::Request(request),
        }
    }

    fn receive_reply(&mut self, now: Duration, index: usize, reply: Handshake) -> Arrival<A> {
        let dial = &mut self.dials[index];
        let refusal = match reply {
            Handshake::Challenge { cookie } if cookie != dial.cookie => {
                (dial.cookie, dial.last_sent, dial.asked_at) = (cookie, None, now);
                return Arrival::Nothing;
            }
            Handshake::Welcome { nonce, identity } => {
                let round_trip = (now - dial.asked_at).min(Duration::from_secs(1));
                let seal = Seal::new(dial.nonce, nonce);
                let link = Link::new(dial.address.clone(), seal, allowance(identity.intent), now, round_trip);
                return Arrival::Connected(self.add(Connection { link, welcome: None }), identity);
            }
            Handshake::Refusal { objection, .. }
                if objection.may_pass() && now < *dial.refused_at.get_or_insert(now) + PATIENCE =>
            {
                return Arrival::Nothing;
            }
            Handshake::Refusal { objection, terms } => objection.explain(&self.terms, &terms),
            Handshake::Foreign { version, .. } => {
                Refusal::Protocol { ours: PROTOCOL_VERSION, theirs: version }
            }
            _ => return Arrival::Nothing,
        };
        Arrival::Refused(self.dials.remove(index).seat, refusal)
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
        let link = &mut self.connections[id.0].as_mut().expect("a link is forgotten when it closes").link;
        self.scratch.clear();
        let mut bits = BitWriter::new(&mut self.scratch);
        let with_report = link.timing.write(now, &mut bits);
        write(bits, with_report);
        link.send_packet(&self.scratch, &mut self.outbox);
        self.scratch.len()
    }

    /// Sends what is due of dials and large messages.
    #[inline]
    pub fn send_upkeep(&mut self, now: Duration) {
        for connection in self.connections.iter_mut().flatten() {
            connection.link.send_reliable(now, &mut self.scratch, &mut self.outbox);
        }
        if !(self.lingering.is_empty() && self.dials.is_empty()) {
            self.lingering.retain(|closed| now < closed.closed_at + LINGER);
            self.send_hellos(now);
        }
    }

    fn send_hellos(&mut self, now: Duration) {
        for index in 0..self.dials.len() {
            let dial = &self.dials[index];
            let wait = if dial.cookie == 0 && now > dial.began + PATIENCE { 3 * REDIAL } else { REDIAL };
            if dial.last_sent.is_none_or(|sent| now >= sent + wait) {
                let identity = Identity { incarnation: self.incarnation(), intent: self.intent };
                let hello = Handshake::Hello { cookie: dial.cookie, identity, terms: self.terms };
                hello.send(dial.nonce, &dial.address, &mut self.outbox);
                self.dials[index].last_sent = Some(now);
            }
        }
    }
}
