//! The datagrams that open a link.
//!
//! A dialler says `Hello` and gets a `Challenge`, for which the listener keeps nothing. It says `Hello`
//! again with the cookie, which proves its address, and gets a `Welcome` or a `Refusal`.

use retick::State;
use retick::engine::Reader;

use super::PROTOCOL_VERSION;
use super::outbox::Outbox;
use super::seal::Seal;
use super::terms::{Intent, Objection, Terms};
use crate::transport::Address;

/// Who is at one end of a link.
#[derive(State, Clone, Copy, Debug)]
pub(crate) struct Identity {
    /// Tells a process from an earlier one on the same seats. It is never 0.
    pub incarnation: u32,
    pub intent: Intent,
}

/// The part that every version of the protocol keeps, so that any two can refuse each other.
#[derive(State, Clone, Copy)]
struct Prefix {
    /// Its top two bits are 0, unlike those of a link's datagrams.
    kind: u8,
    version: u16,
    /// The dialler's, which every reply repeats.
    nonce: u64,
}

pub(crate) enum Handshake {
    Hello {
        cookie: u64,
        identity: Identity,
        terms: Terms,
    },
    Challenge {
        cookie: u64,
    },
    Welcome {
        nonce: u64,
        identity: Identity,
    },
    Refusal {
        objection: Objection,
        terms: Terms,
    },
    /// The reply to a `Hello` of another version.
    WrongVersion,
    /// Either of those two, in a version that this build does not speak.
    Foreign {
        version: u16,
        is_hello: bool,
    },
}

const HELLO: u8 = 0x01;
const CHALLENGE: u8 = 0x02;
const WELCOME: u8 = 0x03;
const REFUSAL: u8 = 0x04;
const WRONG_VERSION: u8 = 0x05;

#[inline]
pub(crate) fn is_handshake(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|first| first >> 6 == 0)
}

impl Handshake {
    pub fn send<A: Address>(&self, nonce: u64, to: &A, outbox: &mut Outbox<A>) {
        outbox.push(to, |out, start| {
            let mut begin = |kind| Prefix { kind, version: PROTOCOL_VERSION, nonce }.append_to(out);
            match *self {
                Self::Hello { cookie, identity, terms } => {
                    (begin(HELLO), (cookie, (identity, terms))).append_to(out)
                }
                Self::Challenge { cookie } => (begin(CHALLENGE), cookie).append_to(out),
                Self::Welcome { nonce, identity } => (begin(WELCOME), (nonce, identity)).append_to(out),
                Self::Refusal { objection, terms } => (begin(REFUSAL), (objection, terms)).append_to(out),
                Self::WrongVersion | Self::Foreign { .. } => begin(WRONG_VERSION),
            }
            Seal::OPEN.seal(0, out, start);
        });
    }

    /// The dialler's nonce, and the rest.
    pub fn read(datagram: &[u8]) -> Option<(u64, Self)> {
        let reader = &mut Reader(Seal::OPEN.open(0, datagram)?);
        let Prefix { kind, version, nonce } = reader.value()?;
        let handshake = match kind {
            HELLO | WRONG_VERSION if version != PROTOCOL_VERSION => {
                Self::Foreign { version, is_hello: kind == HELLO }
            }
            HELLO => {
                Self::Hello { cookie: reader.value()?, identity: reader.value()?, terms: reader.value()? }
            }
            CHALLENGE => Self::Challenge { cookie: reader.value()? },
            WELCOME => Self::Welcome { nonce: reader.value()?, identity: reader.value()? },
            REFUSAL => Self::Refusal { objection: reader.value()?, terms: reader.value()? },
            _ => return None,
        };
        Some((nonce, handshake))
    }
}
