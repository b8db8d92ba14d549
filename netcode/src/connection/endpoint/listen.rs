//! Taking a dialler through the checks, cheapest first, and answering it.

use core::time::Duration;

use retick::State;

use super::{Arrival, Connected, Endpoint, LinkId};
use crate::connection::noise::Exchange;
use crate::connection::seal::Seal;
use crate::connection::{AcceptedHello, Connection, QUIET};
use crate::limits::MAX_HANDSHAKES_PER_UPDATE;
use crate::protocol::handshake::{Answer, Cookie, Greeting, Handshake, Pass, encoded, prologue};
use crate::protocol::intent::Intent;
use crate::protocol::refusal::Objection;
use crate::protocol::terms::Terms;
use crate::protocol::{Reject, require};
use crate::transport::Address;

/// Until the first stamps come back.
const GUESSED_ROUND_TRIP: Duration = Duration::from_millis(100);

/// One whose address and key are proved, and whose token and terms are in order.
pub(crate) struct Dialler<A> {
    pub address: A,
    pub intent: Intent,
    /// The silent links that it stands in for: the one at its address, and the one that had its
    /// token.
    pub predecessors: [Option<LinkId>; 2],
    nonce: u64,
    cookie: Cookie,
    pass: Pass,
    exchange: Option<Exchange>,
}

impl<A> Dialler<A> {
    /// Whether it has proved a secret or a token. Otherwise its address is all that is known of it.
    pub fn is_invited(&self) -> bool {
        self.pass != Pass::None
    }

    pub fn replaces(&self, link: LinkId) -> bool {
        self.predecessors.contains(&Some(link))
    }
}

impl<A: Address, L: Connected<A>> Endpoint<A, L> {
    pub(super) fn challenge(&mut self, to: &A, nonce: u64, old: Cookie) {
        let cookie = self.cookies.issue(self.now, to, nonce);
        self.reply(to, nonce, Handshake::Challenge { replaces: old.tag, cookie });
    }

    pub(super) fn receive_hello(
        &mut self,
        from: &A,
        (nonce, cookie, pass): (u64, Cookie, Pass),
        greeting: &[u8],
    ) -> Result<Arrival<A>, Reject> {
        let same_address = self.table.at(from);
        let known = same_address.map(|id| self[id].connection());
        // A repeat of the `Hello` that opened this link means that the welcome was lost.
        if let Some(admission) =
            known.and_then(|known| known.admission.as_ref()).filter(|it| it.cookie == cookie)
        {
            // Anybody can send a copy in the dialler's name, so it must not draw more than it
            // sends.
            require(admission.answer.len() <= greeting.len(), Reject::Truncated)?;
            self.reply(from, nonce, Handshake::Answer(&admission.answer.clone()));
            return Ok(Arrival::Nothing);
        }
        if !self.cookies.is_good(self.now, from, nonce, cookie) {
            self.challenge(from, nonce, cookie);
            return Ok(Arrival::Nothing);
        }
        // A link that is heard keeps its address. Either way, the dialler asks again.
        if known.is_some_and(|known| !known.is_silent_for(QUIET, self.now))
            || self.handshakes_left == 0
        {
            return Ok(Arrival::Nothing);
        }
        let Some((greeting, exchange)) = self.open_greeting(nonce, cookie, pass, greeting) else {
            self.reply(from, nonce, Handshake::WrongSecret);
            return Err(Reject::WrongSecret);
        };
        let Greeting { intent, terms } = Greeting::decode(&greeting).or(Err(Reject::BadValue))?;
        let same_token = match pass {
            Pass::Token(claims) => self.find(|link| link.connection().token() == Some(claims)),
            _ => None,
        };
        let (address, predecessors) = (from.clone(), [same_address, same_token]);
        let dialler = Dialler { address, intent, predecessors, nonce, cookie, pass, exchange };
        let is_in_use =
            same_token.is_some_and(|id| !self[id].connection().is_silent_for(QUIET, self.now));
        if let Some(objection) =
            self.access.objection(pass, intent).or(is_in_use.then_some(Objection::TokenInUse))
        {
            self.refuse(dialler, objection);
            return Ok(Arrival::Nothing);
        }
        // An enquirer has yet to learn the config, the seats and the tick rate.
        let compare =
            if intent == Intent::Enquirer { Terms::difference_of_game } else { Terms::difference };
        Ok(match compare(&self.terms, &terms) {
            Some(refusal) => {
                self.refuse(dialler, Objection::Terms);
                Arrival::Warning(refusal)
            }
            None => Arrival::Dialler(Box::new(dialler)),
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
        let mut exchange =
            Exchange::new(false, &key, &prologue(nonce, cookie, pass), self.draws.key())?;
        Some((exchange.read(greeting)?, Some(exchange)))
    }

    /// Sends the answer, and returns it as it was sent.
    fn answer(&mut self, dialler: &mut Dialler<A>, answer: Answer) -> Option<Vec<u8>> {
        self.handshakes_left = self.handshakes_left.saturating_sub(1);
        self.cookies.spend(self.now, dialler.cookie);
        let bytes = match &mut dialler.exchange {
            Some(exchange) => exchange.write(&encoded(answer))?,
            None => encoded(answer),
        };
        self.reply(&dialler.address, dialler.nonce, Handshake::Answer(&bytes));
        Some(bytes)
    }

    /// Welcomes a dialler as `intent`. It fails only if the dialler's public key is not one that
    /// Noise can use.
    pub fn accept(
        &mut self,
        mut dialler: Dialler<A>,
        intent: Intent,
    ) -> Result<Connection<A>, Reject> {
        let name = self.draws.word();
        let answer =
            self.answer(&mut dialler, Answer::Welcome { name, intent }).ok_or(Reject::BadValue)?;
        let seal = match dialler.exchange {
            Some(exchange) => Seal::Encrypted(exchange.finish().ok_or(Reject::BadValue)?),
            None => Seal::clear(name, dialler.nonce),
        };
        let token = if let Pass::Token(claims) = dialler.pass { Some(claims) } else { None };
        let is_for_watching =
            dialler.pass == Pass::Spectator || token.is_some_and(|token| token.seats.is_empty());
        let connection = Connection::new(
            dialler.address,
            name,
            seal,
            dialler.intent,
            self.now,
            GUESSED_ROUND_TRIP,
        );
        Ok(Connection {
            admission: Some(AcceptedHello {
                cookie: dialler.cookie,
                answer,
                token,
                is_for_watching,
            }),
            ..connection
        })
    }

    pub fn refuse(&mut self, mut dialler: Dialler<A>, objection: Objection) {
        log::debug!("refused {:?}: {objection:?}", dialler.address);
        // Those who are refused cannot use up the work that the others need. They ask again.
        if self.handshakes_left > MAX_HANDSHAKES_PER_UPDATE / 2 {
            let terms = (objection == Objection::Terms).then_some(self.terms);
            self.answer(&mut dialler, Answer::Refusal { objection, terms });
        }
    }
}
