//! Opening a link to another node.

use core::time::Duration;

use retick::{Player, State};

use super::{Arrival, Connected, Endpoint, REDIAL};
use crate::connection::Connection;
use crate::connection::noise::Exchange;
use crate::connection::seal::Seal;
use crate::protocol::handshake::{Answer, Cookie, Greeting, Handshake, Pass, encoded, prologue};
use crate::protocol::refusal::Refusal;
use crate::protocol::{PROTOCOL_VERSION, Reject, require};
use crate::transport::Address;

/// How long a dialler puts up with a refusal that may pass.
const PATIENCE: Duration = Duration::from_secs(2);
/// A welcome may answer any copy of a `Hello`, so a longer wait says nothing about the link.
const MAX_FIRST_ROUND_TRIP: Duration = Duration::from_secs(1);

pub(super) struct Dial<A> {
    address: A,
    /// The lowest seat of the peer that should be there.
    seat: Option<Player>,
    nonce: u64,
    /// From the latest challenge, until the next `Hello` takes it up.
    offered: Option<Cookie>,
    attempt: Option<Attempt>,
    was_challenged: bool,
    began: Duration,
    last_sent: Option<Duration>,
    refused_at: Option<Duration>,
    /// A refusal that nothing vouches for.
    unproved_refusal: Option<Refusal>,
}

/// A `Hello` with a cookie. It is resent as it is, so that nothing is encrypted twice.
struct Attempt {
    cookie: Cookie,
    pass: Pass,
    greeting: Vec<u8>,
    exchange: Option<Exchange>,
    began: Duration,
}

impl<A: PartialEq> Dial<A> {
    pub fn address(&self) -> &A {
        &self.address
    }

    pub fn awaits_welcome_from(&self, address: &A) -> bool {
        self.was_challenged && self.address == *address
    }
}

impl<A: Address, L: Connected<A>> Endpoint<A, L> {
    /// Starts to dial a host, or the peer of `seat`, unless that is under way.
    pub fn dial(&mut self, address: &A, seat: Option<Player>) {
        if self.dials.iter().all(|dial| dial.seat != seat) {
            self.dials.push(Dial {
                address: address.clone(),
                seat,
                nonce: self.draws.word(),
                offered: None,
                attempt: None,
                was_challenged: false,
                began: self.now,
                last_sent: None,
                refused_at: None,
                unproved_refusal: None,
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
    pub fn unproved_refusal(&self) -> Option<Refusal> {
        self.dials.iter().find_map(|dial| dial.unproved_refusal.clone())
    }

    #[cold]
    pub(super) fn send_hellos(&mut self) {
        for index in 0..self.dials.len() {
            let (now, dial) = (self.now, &mut self.dials[index]);
            // An address that has never answered is asked less often.
            let wait = if !dial.was_challenged && now > dial.began + PATIENCE {
                3 * REDIAL
            } else {
                REDIAL
            };
            if dial.last_sent.is_some_and(|sent| now < sent + wait) {
                continue;
            }
            dial.last_sent = Some(now);
            if let (Some(cookie), nonce) = (dial.offered.take(), dial.nonce) {
                self.dials[index].attempt = self.attempt(nonce, cookie);
            }
            let dial = &self.dials[index];
            let hello = match dial.attempt {
                Some(Attempt { cookie, pass, ref greeting, .. }) => {
                    Handshake::Hello { cookie, pass, greeting }
                }
                None => {
                    Handshake::Hello { cookie: Cookie::default(), pass: Pass::None, greeting: &[] }
                }
            };
            hello.encode(dial.nonce, self.handshakes.draft().0);
            self.handshakes.commit(dial.address.clone());
        }
    }

    fn attempt(&mut self, nonce: u64, cookie: Cookie) -> Option<Attempt> {
        let mut greeting = encoded(Greeting { intent: self.intent, terms: self.terms });
        let ((pass, key), mut exchange) = (self.access.own_pass(self.intent), None);
        if let Some(key) = key {
            let noise =
                Exchange::new(true, &key, &prologue(nonce, cookie, pass), self.draws.key())?;
            greeting = exchange.insert(noise).write(&greeting)?;
        }
        Some(Attempt { cookie, pass, greeting, exchange, began: self.now })
    }

    pub(super) fn receive_reply(
        &mut self,
        from: &A,
        nonce: u64,
        reply: Handshake,
    ) -> Result<Arrival<A>, Reject> {
        let Some(index) =
            self.dials.iter().position(|dial| dial.nonce == nonce && dial.address == *from)
        else {
            // Replies go on arriving for a while after a dial has ended.
            return require(self.table.at(from).is_some(), Reject::OutOfTurn)
                .map(|()| Arrival::Nothing);
        };
        let dial = &mut self.dials[index];
        let unproved_refusal = match reply {
            Handshake::Challenge { replaces, cookie } => {
                if replaces == dial.attempt.as_ref().map_or(0, |attempt| attempt.cookie.tag) {
                    dial.offered = Some(cookie);
                    // Only the first is answered at once, so that challenges cannot set the pace.
                    dial.last_sent.take_if(|_| !dial.was_challenged);
                    dial.was_challenged = true;
                }
                return Ok(Arrival::Nothing);
            }
            Handshake::Answer(answer) => return self.receive_answer(index, answer),
            Handshake::WrongSecret => Refusal::Secret,
            Handshake::Foreign { version, .. } => {
                Refusal::Protocol { ours: PROTOCOL_VERSION, theirs: version }
            }
            _ => return Err(Reject::OutOfTurn),
        };
        // In the clear, knowing the nonce is all the proof there ever is.
        Ok(if self.access.is_open() {
            Arrival::Refused(self.dials.remove(index).seat, unproved_refusal)
        } else if dial.unproved_refusal.replace(unproved_refusal.clone()).is_none() {
            Arrival::Warning(unproved_refusal)
        } else {
            Arrival::Nothing
        })
    }

    fn receive_answer(&mut self, index: usize, bytes: &[u8]) -> Result<Arrival<A>, Reject> {
        let (now, dial) = (self.now, &mut self.dials[index]);
        let answer = match &mut dial.attempt.as_mut().ok_or(Reject::OutOfTurn)?.exchange {
            Some(exchange) => {
                // Reading an answer costs arithmetic on the curve, as answering a dialler does.
                self.handshakes_left =
                    self.handshakes_left.checked_sub(1).ok_or(Reject::OverAllowance)?;
                Answer::decode(&exchange.read(bytes).ok_or(Reject::Damaged)?)
            }
            None => Answer::decode(bytes),
        };
        // An exchange that has read its answer is spent, whatever that says.
        let attempt = dial.attempt.take().ok_or(Reject::OutOfTurn)?;
        (dial.offered, dial.unproved_refusal) = (None, None);
        Ok(match answer.or(Err(Reject::BadValue))? {
            Answer::Welcome { name, intent } => {
                let seal = match attempt.exchange {
                    Some(exchange) => Seal::Encrypted(exchange.finish().ok_or(Reject::BadValue)?),
                    None => Seal::clear(dial.nonce, name),
                };
                let round_trip = (now - attempt.began).min(MAX_FIRST_ROUND_TRIP);
                let connection =
                    Connection::new(dial.address.clone(), name, seal, intent, now, round_trip);
                Arrival::Answered(Box::new((connection, intent)))
            }
            Answer::Refusal { objection, .. }
                if objection.may_pass() && now < *dial.refused_at.get_or_insert(now) + PATIENCE =>
            {
                Arrival::Nothing
            }
            Answer::Refusal { objection, terms } => Arrival::Refused(
                self.dials.remove(index).seat,
                objection.explain(&self.terms, terms),
            ),
        })
    }
}
