//! Taking a dialler through the checks, cheapest first, and answering it.

use core::time::Duration;

use retick::State;

use super::table::Connection;
use super::{Arrival, Endpoint, LinkId, QUIET};
use crate::limits::MAX_HANDSHAKES_PER_UPDATE;
use crate::token::Claims;
use crate::transport::Address;
use crate::wire::cookie::Cookie;
use crate::wire::handshake::{Answer, Greeting, Handshake, Identity, Pass, encoded, prologue};
use crate::wire::link::Link;
use crate::wire::noise::Exchange;
use crate::wire::seal::Seal;
use crate::wire::terms::{Intent, Objection};

/// A dialler whose address and key are proved, and whose token and terms are in order.
pub(crate) struct Request<A> {
    pub from: A,
    pub identity: Identity,
    /// A silent link that came in with the same token, and must make way.
    pub same_token: Option<LinkId>,
    nonce: u64,
    cookie: Cookie,
    claims: Option<Claims>,
    exchange: Option<Exchange>,
}

impl<A: Address> Endpoint<A> {
    pub(super) fn challenge(&mut self, now: Duration, to: &A, nonce: u64, old: Cookie) -> Arrival<A> {
        let cookie = self.cookies.issue(now, to, nonce);
        Handshake::Challenge { replaces: old.tag, cookie }.send(nonce, to, &mut self.outbox);
        Arrival::Nothing
    }

    pub(super) fn receive_hello(
        &mut self,
        now: Duration,
        from: A,
        (nonce, cookie, pass): (u64, Cookie, Pass),
        greeting: &[u8],
    ) -> Option<Arrival<A>> {
        let known = self.table.at(&from).map(|id| &self.table[id]);
        if let Some((_, answer)) =
            known.and_then(|known| known.welcome.as_ref()).filter(|(was, _)| *was == cookie)
        {
            (answer.len() <= greeting.len()).then_some(())?;
            Handshake::Answer(answer).send(nonce, &from, &mut self.outbox);
            return Some(Arrival::Nothing);
        }
        if !self.cookies.is_good(now, &from, nonce, cookie) {
            return Some(self.challenge(now, &from, nonce, cookie));
        }
        if known.is_some_and(|known| now < known.link.last_heard + QUIET) || self.handshakes_left == 0 {
            return Some(Arrival::Nothing);
        }
        let Some((greeting, exchange)) = self.open_greeting(nonce, cookie, pass, greeting) else {
            Handshake::WrongSecret.send(nonce, &from, &mut self.outbox);
            return None;
        };
        let Greeting { identity, terms } = Greeting::decode(&greeting).ok()?;
        let claims = if let Pass::Token(claims) = pass { Some(claims) } else { None };
        let same_token = claims.and_then(|_| self.table.find(|held| held.claims == claims));
        let request = Request { from, identity, same_token, nonce, cookie, claims, exchange };
        if let Some(objection) = self.token_objection(now, &request) {
            self.refuse(now, request, objection);
            return Some(Arrival::Nothing);
        }
        Some(match self.terms.difference(&terms) {
            Some(refusal) => {
                self.refuse(now, request, Objection::Terms);
                Arrival::Warning(refusal)
            }
            None => Arrival::Request(request),
        })
    }

    /// The greeting in the clear, if the dialler has the key that this node asks for.
    fn open_greeting(
        &mut self,
        nonce: u64,
        cookie: Cookie,
        pass: Pass,
        greeting: &[u8],
    ) -> Option<(Vec<u8>, Option<Exchange>)> {
        if self.access.is_open() && pass == Pass::None {
            return Some((greeting.to_vec(), None));
        }
        let key = self.access.key_for(pass)?;
        let mut exchange = Exchange::new(false, &key, &prologue(nonce, cookie, pass), self.draws.key())?;
        Some((exchange.read(greeting)?, Some(exchange)))
    }

    fn token_objection(&self, now: Duration, request: &Request<A>) -> Option<Objection> {
        let is_in_use = request.same_token.is_some_and(|id| now < self.link(id).last_heard + QUIET);
        let objection = self.access.objection(request.claims?, request.identity.intent);
        objection.or(is_in_use.then_some(Objection::TokenInUse))
    }

    /// Sends the answer, and returns it as it was sent.
    fn answer(&mut self, now: Duration, request: &mut Request<A>, answer: Answer) -> Option<Vec<u8>> {
        self.handshakes_left = self.handshakes_left.saturating_sub(1);
        self.cookies.spend(now, request.cookie);
        let bytes = match &mut request.exchange {
            Some(exchange) => exchange.write(&encoded(answer))?,
            None => encoded(answer),
        };
        Handshake::Answer(&bytes).send(request.nonce, &request.from, &mut self.outbox);
        Some(bytes)
    }

    /// It is `None` only if the dialler's public key is not one that Noise can use.
    pub fn accept(&mut self, now: Duration, mut request: Request<A>, intent: Intent) -> Option<LinkId> {
        let (name, identity) = (self.draws.word(), Identity { incarnation: self.incarnation, intent });
        let answer = self.answer(now, &mut request, Answer::Welcome { name, identity })?;
        let seal = match request.exchange {
            Some(exchange) => Seal::Encrypted(exchange.finish()?),
            None => Seal::clear(name, request.nonce),
        };
        let link =
            Link::new(request.from, name, seal, request.identity.intent, now, Duration::from_millis(100));
        Some(self.add(Connection { link, welcome: Some((request.cookie, answer)), claims: request.claims }))
    }

    pub fn refuse(&mut self, now: Duration, mut request: Request<A>, objection: Objection) {
        // Those who are refused cannot use up the work that the others need. They ask again.
        if self.handshakes_left > MAX_HANDSHAKES_PER_UPDATE / 2 {
            let terms = (objection == Objection::Terms).then_some(self.terms);
            self.answer(now, &mut request, Answer::Refusal { objection, terms });
        }
    }
}
