//! What members tell each other through the signalling server, signed with the room's code.
//!
//! An offer and an answer carry the fingerprints of the link's certificates. So signing them keeps
//! out both strangers and a server that would stand in the middle.

use core::fmt;

use serde::{Deserialize, Serialize};

use crate::{RoomCode, platform};

/// A player's address in a room. It is drawn at random, and outlasts the connection to the
/// signalling server.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Member(pub(crate) [u8; 8]);

impl Member {
    pub(crate) fn generate() -> Self {
        Self(platform::random())
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", u64::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Member({self})")
    }
}

/// The signalling server's name for one connection to it.
pub(crate) type SocketId = String;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signal {
    pub from: Member,
    pub is_host: bool,
    /// That of the room, if the sender knows it, for whoever hosts next.
    pub capacity: Option<u8>,
    pub body: Body,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Body {
    /// Sent to whoever enters. It is all that a stranger gets, and holds no network address.
    Hello,
    /// Answers a hello with no offer.
    HelloBack,
    /// A host's answer to an offer for which it has no place.
    Full,
    Step(Step),
}

/// One step of a WebRTC handshake, in SDP.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Step {
    Offer(String),
    Answer(String),
    Candidate(String),
}

/// A signal as it travels. It is good only from one connection to one other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Signed {
    text: String,
    signature: String,
}

impl Signed {
    pub fn new(signal: &Signal, code: &RoomCode, from: &str, to: &str) -> Self {
        let text = serde_json::to_string(signal).expect("a signal is plain data");
        Self { signature: code.sign([from, to, &text]), text }
    }

    pub fn open(&self, code: &RoomCode, from: &str, to: &str) -> Option<Signal> {
        let is_genuine = code.has_signed([from, to, &self.text], &self.signature);
        is_genuine.then(|| serde_json::from_str(&self.text).ok())?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_opens_only_unchanged_with_its_code_between_its_ends() {
        let (code, body) =
            (RoomCode::generate(), Body::Step(Step::Offer("fingerprint A".to_owned())));
        let signal = Signal { from: Member::generate(), is_host: false, capacity: None, body };
        let signed = Signed::new(&signal, &code, "red", "blue");
        assert_eq!(signed.open(&code, "red", "blue"), Some(signal));

        assert_eq!(signed.open(&RoomCode::generate(), "red", "blue"), None);
        assert_eq!(signed.open(&code.room_name().parse().unwrap(), "red", "blue"), None);
        for (from, to) in [("blue", "red"), ("green", "blue"), ("red", "green"), ("redb", "lue")] {
            assert_eq!(signed.open(&code, from, to), None);
        }
        let altered = Signed { text: signed.text.replace(" A", " B"), ..signed.clone() };
        assert_eq!(altered.open(&code, "red", "blue"), None);
        assert_eq!(Signed { signature: String::new(), ..signed }.open(&code, "red", "blue"), None);
    }
}
