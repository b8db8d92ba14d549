//! The datagrams that open a link, and those that find it again at a new address.
//!
//! A dialler says `Hello` and gets a `Challenge`, for which the listener keeps nothing. It says
//! `Hello` again with the cookie, which proves its address, and with its greeting; and gets an
//! `Answer`. With a secret, the greeting and the answer are the two messages of a Noise handshake.

use retick::State;
use retick::engine::Reader;

use super::intent::Intent;
use super::refusal::Objection;
use super::terms::Terms;
use super::values::field;
use super::{PROTOCOL_VERSION, Reject, checksum};
use crate::token::Claims;

/// Proof that an address can receive. The default stands for none.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cookie {
    pub issued_ms: u64,
    /// Never 0 in one that was issued.
    pub tag: u64,
}

/// Which key a dialler claims to have.
#[derive(State, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    None,
    Secret,
    Token(Claims),
    /// The key that is derived from the secret for spectators.
    Spectator,
    /// The key that a host gave out for when it has gone, or the one derived from that for
    /// spectators.
    Heir {
        is_spectator: bool,
    },
}

/// What a dialler says once its address is proved.
#[derive(State, Clone, Copy)]
pub(crate) struct Greeting {
    pub intent: Intent,
    pub terms: Terms,
}

#[derive(State, Clone, Copy)]
pub(crate) enum Answer {
    /// `name` is how either end finds the link after a change of address.
    Welcome { name: u64, intent: Intent },
    /// The terms are told only if they are the objection.
    Refusal { objection: Objection, terms: Option<Terms> },
}

/// The part that every version of the protocol keeps, so that any two can refuse each other.
#[derive(State, Clone, Copy)]
struct Prefix {
    /// Its top two bits are 0, unlike those of a link's datagrams.
    kind: u8,
    version: u16,
    /// The dialler's, which every reply repeats; or the name of a link.
    nonce: u64,
}

pub(crate) enum Handshake<'a> {
    /// Until there is a cookie, it has no pass and no greeting.
    Hello {
        cookie: Cookie,
        pass: Pass,
        greeting: &'a [u8],
    },
    /// `replaces` is the tag of the cookie that would not do, so that a late challenge can be told.
    Challenge {
        replaces: u64,
        cookie: Cookie,
    },
    Answer(&'a [u8]),
    /// The reply to a `Hello` without the right key. Nothing proves who sent it.
    WrongSecret,
    /// The reply to a `Hello` of another version.
    WrongVersion,
    /// That reply or a `Hello`, in a version that this build does not speak.
    Foreign {
        version: u16,
        is_hello: bool,
    },
    /// What a probe says, and its bytes under the link's seal, which has yet to be checked.
    Probe(Probe, &'a [u8]),
}

/// What one end of a link sends when it hears nothing, in case an address has changed.
#[derive(State, Clone, Copy)]
pub(crate) struct Probe {
    /// In full, so that a link survives any run of losses.
    pub number: u64,
    pub cookie: Cookie,
    /// Whether it asks for one in return.
    pub is_deaf: bool,
}

const HELLO: u8 = 0x01;
const CHALLENGE: u8 = 0x02;
const ANSWER: u8 = 0x03;
const WRONG_SECRET: u8 = 0x04;
const WRONG_VERSION: u8 = 0x05;
const PROBE: u8 = 0x06;

// An address that is not proved gets no more than it sent.
const _: () = {
    let challenge_bytes = <(u64, Cookie)>::SIZE;
    assert!(challenge_bytes <= <(Cookie, Pass)>::SIZE);
    assert!(challenge_bytes <= Probe::SIZE);
};

#[inline]
pub(crate) fn is_handshake(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|first| first >> 6 == 0)
}

pub(crate) fn encoded(value: impl State) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.append_to(&mut bytes);
    bytes
}

/// All of a `Hello` before its greeting. The cookie in it ties the greeting to one address,
/// listener and moment.
pub(crate) fn prologue(nonce: u64, cookie: Cookie, pass: Pass) -> Vec<u8> {
    encoded((Prefix { kind: HELLO, version: PROTOCOL_VERSION, nonce }, (cookie, pass)))
}

impl<'a> Handshake<'a> {
    /// Appends the whole datagram.
    pub fn encode(&self, nonce: u64, out: &mut Vec<u8>) {
        let (start, prefix) = (out.len(), |kind| Prefix { kind, version: PROTOCOL_VERSION, nonce });
        match *self {
            Self::Hello { cookie, pass, .. } => (prefix(HELLO), (cookie, pass)).append_to(out),
            Self::Challenge { replaces, cookie } => {
                (prefix(CHALLENGE), (replaces, cookie)).append_to(out)
            }
            Self::Answer(_) => prefix(ANSWER).append_to(out),
            Self::WrongSecret => prefix(WRONG_SECRET).append_to(out),
            Self::WrongVersion | Self::Foreign { .. } => prefix(WRONG_VERSION).append_to(out),
            Self::Probe(..) => prefix(PROBE).append_to(out),
        }
        if let Self::Hello { greeting: rest, .. } | Self::Answer(rest) | Self::Probe(_, rest) = self
        {
            out.extend_from_slice(rest);
        }
        checksum::append(0, 0, out, start);
    }

    /// The nonce, and the rest.
    pub fn decode(datagram: &'a [u8]) -> Result<(u64, Self), Reject> {
        let reader = &mut Reader(checksum::strip(0, 0, datagram)?);
        let Prefix { kind, version, nonce } = field(reader)?;
        let handshake = match kind {
            HELLO | WRONG_VERSION if version != PROTOCOL_VERSION => {
                Self::Foreign { version, is_hello: kind == HELLO }
            }
            _ if version != PROTOCOL_VERSION => return Err(Reject::OtherVersion),
            HELLO => {
                Self::Hello { cookie: field(reader)?, pass: field(reader)?, greeting: reader.0 }
            }
            CHALLENGE => Self::Challenge { replaces: field(reader)?, cookie: field(reader)? },
            ANSWER => Self::Answer(reader.0),
            WRONG_SECRET => Self::WrongSecret,
            PROBE => Self::Probe(field(&mut Reader(reader.0))?, reader.0),
            _ => return Err(Reject::UnknownKind),
        };
        Ok((nonce, handshake))
    }
}
