//! The game's messages that this node has lately sent or passed on, and which ones it has
//! delivered.

use core::time::Duration;
use std::collections::{BTreeMap, VecDeque};

use retick::{Player, Players};

use crate::connection::ByteBudget;
use crate::limits::{MAX_MESSAGE_BYTES, MAX_MESSAGES_KEPT, MESSAGE_BYTES_PER_SECOND};
use crate::protocol::post::Envelope;

/// A process's messages can still come round when this many have had its seat since.
const PROCESSES_KNOWN: usize = 32;

/// Why a message was not sent. Those sent before it are unaffected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MessageError {
    /// The session has no seat yet, only watches, or has ended.
    #[error("only a node that is in a match or its lobby can send messages")]
    NotInMatch,
    /// Nobody else has that seat, or there is no other node that hosts.
    #[error("no other node has the seat of {0}")]
    NoSuchPlayer(Player),
    /// The message has this many bytes, past [`MAX_MESSAGE_BYTES`].
    #[error("the message has {0} bytes: keep it to {MAX_MESSAGE_BYTES}")]
    TooLarge(usize),
    /// This node has used up its [`MESSAGE_BYTES_PER_SECOND`].
    #[error("messages may take {MESSAGE_BYTES_PER_SECOND} bytes a second: try again later")]
    TooFast,
}

pub(crate) struct Letter {
    pub envelope: Envelope,
    pub bytes: Vec<u8>,
    /// The seats that this node has to get it to.
    pub audience: Players,
    pub is_own: bool,
    /// Whether it is a broadcast that this node has not logged before.
    pub is_for_spectators: bool,
    /// Those of its audience to whom no other peer has yet been asked to pass it on.
    direct: Players,
    logged_at: Duration,
}

pub(crate) struct Mail {
    log: VecDeque<Letter>,
    /// The place of the log's first.
    first: u64,
    sent: u32,
    budget: ByteBudget,
    /// For the processes that were last heard from each seat, newest first, the number of the last
    /// message that was delivered.
    delivered: BTreeMap<Player, [(u32, u32); PROCESSES_KNOWN]>,
}

impl Mail {
    pub fn new() -> Self {
        let (log, first, sent, delivered) = Default::default();
        Self { log, first, sent, budget: ByteBudget::new(MESSAGE_BYTES_PER_SECOND), delivered }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.log.is_empty()
    }

    pub fn places(&self) -> core::ops::Range<u64> {
        self.first..self.first + self.log.len() as u64
    }

    pub fn at(&self, place: u64) -> Option<&Letter> {
        self.log.get(usize::try_from(place.checked_sub(self.first)?).ok()?)
    }

    /// Logs a message of this node's. It fills in the number of `envelope`.
    pub fn send(
        &mut self,
        envelope: Envelope,
        bytes: &[u8],
        audience: Players,
        now: Duration,
    ) -> Result<(), MessageError> {
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(MessageError::TooLarge(bytes.len()));
        }
        if !self.budget.spend(bytes.len(), now) {
            return Err(MessageError::TooFast);
        }
        self.sent += 1;
        let envelope = Envelope { number: self.sent, ..envelope };
        self.log.push_back(Letter {
            envelope,
            bytes: bytes.to_vec(),
            audience,
            is_own: true,
            is_for_spectators: envelope.to.is_none(),
            direct: audience,
            logged_at: now,
        });
        Ok(())
    }

    pub fn pass_on(
        &mut self,
        envelope: Envelope,
        bytes: &[u8],
        audience: Players,
        is_for_spectators: bool,
        now: Duration,
    ) {
        self.log.push_back(Letter {
            envelope,
            bytes: bytes.to_vec(),
            audience,
            is_own: false,
            is_for_spectators,
            direct: Players::NONE,
            logged_at: now,
        });
    }

    /// Logs a copy, for the other peers to pass on, of each message of this node's that a seat which
    /// is `out_of_reach` may lack. `delivered` gives the place before which a seat has them all.
    ///
    /// A message is passed on to a seat once at most, or a link that comes and goes would flood the rest.
    pub fn send_round(
        &mut self,
        out_of_reach: Players,
        delivered: impl Fn(Player) -> u64,
        now: Duration,
    ) {
        let Some(oldest) = out_of_reach.iter().map(&delivered).min() else { return };
        for place in oldest.max(self.first)..self.places().end {
            let letter = &mut self.log[(place - self.first) as usize];
            let wanting = letter.direct.intersection(out_of_reach).iter();
            let forward: Players = wanting.filter(|&seat| delivered(seat) <= place).collect();
            if !forward.is_empty() {
                letter.direct = letter.direct.without(forward);
                let (envelope, bytes) =
                    (Envelope { forward, ..letter.envelope }, letter.bytes.clone());
                self.pass_on(envelope, &bytes, Players::NONE, false, now);
            }
        }
    }

    /// Whether a message has not been delivered here before. Every route keeps the sender's order
    /// and starts from its oldest, so the last number says which have.
    pub fn note_delivery(&mut self, envelope: &Envelope) -> bool {
        let known = self.delivered.entry(envelope.from).or_default();
        let place = known
            .iter()
            .position(|&(process, _)| process == envelope.incarnation)
            .unwrap_or_else(|| {
                // The process that was first heard longest ago is forgotten.
                known.rotate_right(1);
                known[0] = (envelope.incarnation, 0);
                0
            });
        let is_new = envelope.number > known[place].1;
        known[place].1 = known[place].1.max(envelope.number);
        is_new
    }

    /// What was meant for a seat's last process is not for its next.
    pub fn keep_for(&mut self, present: Players) {
        self.log
            .iter_mut()
            .for_each(|letter| letter.audience = letter.audience.intersection(present));
    }

    /// Forgets what was logged before `cutoff` and lies before `needed`, and whatever is too much.
    pub fn trim(&mut self, cutoff: Duration, needed: u64) {
        while self.log.len() > MAX_MESSAGES_KEPT
            || self
                .log
                .front()
                .is_some_and(|oldest| oldest.logged_at < cutoff && self.first < needed)
        {
            self.log.pop_front();
            self.first += 1;
        }
    }
}
