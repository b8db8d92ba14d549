//! Opening a link to another node.

use core::time::Duration;

use retick::{Player, State};

use super::table::Connection;
use super::{Arrival, Endpoint, REDIAL};
use crate::transport::Address;
use crate::wire::PROTOCOL_VERSION;
use crate::wire::cookie::Cookie;
use crate::wire::handshake::{Answer, Greeting, Handshake, Identity, Pass, encoded, prologue};
use crate::wire::link::Link;
use crate::wire::noise::Exchange;
use crate::wire::seal::Seal;
use crate::wire::terms::Refusal;

/// How long a dialler puts up with a refusal that may pass.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Dial<A> {
    pub address: A,
    /// The lowest seat of the peer that should be there.
    seat: Option<Player>,
    nonce: u64,
    /// From the latest challenge, until the next `Hello` takes it up.
    offered: Option<Cookie>,
    attempt: Option<Attempt>,
    pub was_challenged: bool,
    began: Duration,
    last_sent: Option<Duration>,
    refused_at: Option<Duration>,
    /// A refusal that nothing vouches for.
    rumour: Option<Refusal>,
}

/// A `Hello` with a cookie. It is resent as it is, so that nothing is encrypted twice.
struct Attempt {
    cookie: Cookie,
    pass: Pass,
    greeting: Vec<u8>,
    exchange: Option<Exchange>,
    began: Duration,
}

impl<A: Address> Endpoint<A> {
    /// Starts to dial a host, or the peer of `seat`, unless that is under way.
    pub fn dial(&mut self, now: Duration, address: &A, seat: Option<Player>) {
        if self.dials.iter().all(|dial| dial.seat != seat) {
            self.dials.push(Dial {
                address: address.clone(),
                seat,
                nonce: self.draws.word(),
                offered: None,
                attempt: None,
                was_challenged: false,
                began: now,
                last_sent: None,
                refused_at: None,
                rumour: None,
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

    /// The likely reason why a dial has not got through.
    pub fn rumoured_refusal(&self) -> Option<Refusal> {
        self.dials.iter().find_map(|dial| dial.rumour.clone())
    }

    pub(super) fn send_hellos(&mut self, now: Duration) {
        for index in 0..self.dials.len() {
            let dial = &mut self.dials[index];
            let wait = if !dial.was_challenged && now > dial.began + PATIENCE { 3 * REDIAL } else { REDIAL };
            if dial.last_sent.is_some_and(|sent| now < sent + wait) {
                continue;
            }
            dial.last_sent = Some(now);
            if let (Some(cookie), nonce) = (dial.offered.take(), dial.nonce) {
                self.dials[index].attempt = self.attempt(now, nonce, cookie);
            }
            let dial = &self.dials[index];
            let hello = match dial.attempt {
                Some(Attempt { cookie, pass, ref greeting, .. }) => {
                    Handshake::Hello { cookie, pass, greeting }
                }
                None => Handshake::Hello { cookie: Cookie::default(), pass: Pass::None, greeting: &[] },
            };
            hello.send(dial.nonce, &dial.address, &mut self.outbox);
        }
    }

    fn attempt(&mut self, now: Duration, nonce: u64, cookie: Cookie) -> Option<Attempt> {
        let identity = Identity { incarnation: self.incarnation, intent: self.intent };
        let (mut greeting, (pass, key)) =
            (encoded(Greeting { identity, terms: self.terms }), self.access.own_pass());
        let mut exchange = None;
        if let Some(key) = key {
            let noise = Exchange::new(true, &key, &prologue(nonce, cookie, pass), self.draws.key())?;
            greeting = exchange.insert(noise).write(&greeting)?;
        }
        Some(Attempt { cookie, pass, greeting, exchange, began: now })
    }

    pub(super) fn find_dial(&self, from: &A, nonce: u64) -> Option<usize> {
        self.dials.iter().position(|dial| dial.nonce == nonce && dial.address == *from)
    }

    pub(super) fn receive_reply(
        &mut self,
        now: Duration,
        index: usize,
        reply: Handshake,
    ) -> Option<Arrival<A>> {
        let dial = &mut self.dials[index];
        let rumour = match reply {
            Handshake::Challenge { replaces, cookie } => {
                if replaces == dial.attempt.as_ref().map_or(0, |attempt| attempt.cookie.tag) {
                    dial.offered = Some(cookie);
                    // Only the first is answered at once, so that challenges cannot set the pace.
                    dial.last_sent.take_if(|_| !dial.was_challenged);
                    dial.was_challenged = true;
                }
                return Some(Arrival::Nothing);
            }
            Handshake::Answer(answer) => return self.receive_answer(now, index, answer),
            Handshake::WrongSecret => Refusal::Secret,
            Handshake::Foreign { version, .. } => {
                Refusal::Protocol { ours: PROTOCOL_VERSION, theirs: version }
            }
            _ => return None,
        };
        // In the clear, knowing the nonce is all the proof there ever is.
        Some(if self.access.is_open() {
            Arrival::Refused(self.dials.remove(index).seat, rumour)
        } else if dial.rumour.replace(rumour.clone()).is_none() {
            Arrival::Warning(rumour)
        } else {
            Arrival::Nothing
        })
    }

    fn receive_answer(&mut self, now: Duration, index: usize, bytes: &[u8]) -> Option<Arrival<A>> {
        let dial = &mut self.dials[index];
        let answer = match &mut dial.attempt.as_mut()?.exchange {
            Some(exchange) => {
                self.handshakes_left = self.handshakes_left.checked_sub(1)?;
                Answer::decode(&exchange.read(bytes)?)
            }
            None => Answer::decode(bytes),
        };
        let attempt = dial.attempt.take()?;
        (dial.offered, dial.rumour) = (None, None);
        Some(match answer.ok()? {
            Answer::Welcome { name, identity } => {
                let seal = match attempt.exchange {
                    Some(exchange) => Seal::Encrypted(exchange.finish()?),
                    None => Seal::clear(dial.nonce, name),
                };
                let round_trip = (now - attempt.began).min(Duration::from_secs(1));
                let link = Link::new(dial.address.clone(), name, seal, identity.intent, now, round_trip);
                Arrival::Connected(self.add(Connection { link, welcome: None, claims: None }), identity)
            }
            Answer::Refusal { objection, .. }
                if objection.may_pass() && now < *dial.refused_at.get_or_insert(now) + PATIENCE =>
            {
                Arrival::Nothing
            }
            Answer::Refusal { objection, terms } => {
                Arrival::Refused(self.dials.remove(index).seat, objection.explain(&self.terms, terms))
            }
        })
    }
}
