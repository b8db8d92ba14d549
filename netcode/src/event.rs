//! What a session tells the application.

use core::fmt;
use std::collections::VecDeque;

use retick::{Difference, Entity, Player, PredictionKey, Tick, Verdict, What};

use crate::limits::MAX_QUEUED_EVENTS;
use crate::protocol::refusal::Refusal;

/// Something that happened in the match or to the session. `E` is the game's event.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<E> {
    /// A game event, or an entity appearing or disappearing.
    Notice(Notice<E>),
    /// The one verdict on a key that this session made.
    Verdict {
        /// The key.
        key: PredictionKey,
        /// How its command ended.
        verdict: Verdict,
    },
    /// This node is now playing or watching.
    Started,
    /// A player is present from this verified tick.
    Joined {
        /// Who.
        player: Player,
        /// The first tick with them.
        tick: Tick,
    },
    /// A player is gone from this verified tick.
    Left {
        /// Who.
        player: Player,
        /// The first tick without them.
        tick: Tick,
    },
    /// The game finished the match.
    Finished {
        /// The tick, which is the same on every node.
        tick: Tick,
    },
    /// A new match began on the same links.
    Restarted {
        /// Its first tick.
        tick: Tick,
    },
    /// Somebody in the [lobby](crate::Session::lobby) came, went, readied up or changed their data.
    LobbyChanged,
    /// Everybody in the lobby is ready. Load now, and [`poll`](crate::Session::poll) meanwhile: the
    /// next `update` says that this node has loaded.
    AllReady,
    /// Another node sent this one a message.
    Message(Box<Message>),
    /// The match rests on a verified tick, which is the same on every node.
    Paused {
        /// The last tick that ran.
        tick: Tick,
        /// The lowest seat of the node that asked, or [`Player::SERVER`].
        by: Player,
    },
    /// The match goes on.
    Unpaused {
        /// The tick on which it rested.
        tick: Tick,
    },
    /// The match now waits for these players. With none, it no longer does.
    Waiting(Vec<(Player, Wait)>),
    /// A player's node, which may be this one, has taken over from a host that has gone.
    HostChanged {
        /// Its lowest seat.
        host: Player,
    },
    /// A link is up.
    Connected {
        /// Its other end.
        node: Node,
    },
    /// A link has been silent for half a second. Nothing is lost if it resumes before the timeout.
    Interrupted {
        /// Its other end.
        node: Node,
    },
    /// An interrupted link is heard again.
    Resumed {
        /// Its other end.
        node: Node,
    },
    /// A link is closed.
    Disconnected {
        /// Its other end.
        node: Node,
    },
    /// This node and another refused each other, and the session goes on.
    Refused {
        /// Why.
        refusal: Refusal,
    },
    /// The verified world was replaced by a later one, and the ticks between were never run here.
    Jumped {
        /// The tick of the new world.
        tick: Tick,
    },
    /// Two nodes computed different worlds.
    Desync(Box<Desync>),
    /// After a desync, this node took another's world.
    Repaired {
        /// The tick of that world.
        tick: Tick,
    },
    /// The session is over. It is the last event.
    Ended(EndReason),
}

/// What another node gave to [`send_message`](crate::Session::send_message) or
/// [`broadcast`](crate::Session::broadcast).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// The lowest seat of the sender, or [`Player::SERVER`] for a server with none.
    pub from: Player,
    /// Whether it was sent to this node alone.
    pub is_private: bool,
    /// They come from another machine, and can be anything.
    pub bytes: Vec<u8>,
}

/// Why a match waits for a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wait {
    /// They have not readied up.
    NotReady,
    /// All are ready, and their game is still loading.
    Loading,
    /// They have paused.
    Pause,
    /// Nothing is heard from them.
    Silent,
    /// They are heard, but play no ticks: their game only polls, or cannot keep up.
    Idle,
    /// The host has gone, and the next is being chosen.
    NewHost,
}

/// A game event, or an entity appearing or disappearing, and how sure that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice<E> {
    /// The same for a prediction and for what settles it.
    pub id: NoticeId,
    /// How sure it is.
    pub certainty: Certainty,
    /// When it happened, or was last predicted to.
    pub tick: Tick,
    /// What happened. A confirmation has the true payload.
    pub what: What<E>,
    /// The entity that it came from, or that appeared or disappeared.
    pub source: Option<Entity>,
    /// The entity that it happened to.
    pub subject: Option<Entity>,
    /// The command that caused it, if this session issued that.
    pub key: Option<PredictionKey>,
}

impl<E> Notice<E> {
    /// Whether the view hears of it for the first time: the moment to play its sound.
    pub fn is_news(&self) -> bool {
        matches!(self.certainty, Certainty::Predicted | Certainty::Unpredicted)
    }

    /// The game's event, if this is one and [is news](Self::is_news).
    pub fn news(&self) -> Option<&E> {
        if let (What::Event(event), true) = (&self.what, self.is_news()) {
            Some(event)
        } else {
            None
        }
    }
}

/// Names one [`Notice`] within a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NoticeId(pub u64);

/// How sure a [`Notice`] is. An id comes as `Predicted` and later once as `Confirmed` or
/// `Cancelled`, or else just once, as `Unpredicted`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// It happened on a predicted tick.
    Predicted,
    /// What was predicted happened on a verified tick.
    Confirmed,
    /// What was predicted did not happen.
    Cancelled,
    /// It is confirmed, and was never predicted.
    Unpredicted,
}

/// The other end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Node {
    /// A peer, by its lowest seat.
    Peer(Player),
    /// This client's server.
    Server,
    /// A client of this server, by its lowest seat.
    Client(Player),
    /// A spectator of this node, numbered as they came.
    Spectator(u32),
    /// The node that this spectator watches.
    Host,
    /// One that asks for this node's terms. No event tells of it.
    Enquirer,
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Peer(Player(seat)) | Self::Client(Player(seat)) => write!(f, "player {seat}"),
            Self::Server => f.write_str("the server"),
            Self::Spectator(number) => write!(f, "spectator {number}"),
            Self::Host => f.write_str("the host"),
            Self::Enquirer => f.write_str("an enquirer"),
        }
    }
}

/// Where two nodes first came apart.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Desync {
    /// The first tick whose hashes differ, of those that both nodes still held.
    pub tick: Tick,
    /// The other node.
    pub with: Node,
    /// The fields that differ on that tick, this node's value first. It is empty if either node no
    /// longer held that world.
    pub differences: Vec<Difference>,
    /// Snapshots of that tick: this node's, then the other's. A host gets none from those it feeds.
    pub snapshots: Option<[Vec<u8>; 2]>,
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "desync with {} at tick {}", self.with, self.tick)?;
        self.differences.first().map_or(Ok(()), |first| write!(f, ": {first}"))
    }
}

/// Why a session ended. To play on, start a new one: it joins the match in progress.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndReason {
    /// The application called `leave`.
    Left,
    /// Another node removed this one.
    Kicked,
    /// The others heard nothing from this node for too long, and went on without it.
    Dropped,
    /// This node, or the one that it watched, no longer hears a majority of the roster. The match
    /// has no result here; if a majority is left elsewhere, it plays on.
    NoMajority,
    /// This client's round trip is too long for its inputs to be held until they come back.
    LinkTooSlow,
    /// Nobody answered in time, or the host fell silent, or the other peers did after the finish.
    TimedOut,
    /// The server or host closed the link.
    HostLeft,
    /// The handshake failed.
    Refused(Refusal),
    /// A desync could not be repaired, or the session was built to stop at one.
    Desync,
    /// The session reached [`MAX_SESSION_AGE`](crate::limits::MAX_SESSION_AGE).
    TooOld,
}

impl fmt::Display for EndReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Left => "this node left",
            Self::Kicked => "this node was kicked",
            Self::Dropped => "the others went on without this node",
            Self::NoMajority => {
                "the majority of the peers is out of reach, so the match has no result"
            }
            Self::LinkTooSlow => "the link to the server is too slow for this tick rate",
            Self::TimedOut => "nobody was heard in time",
            Self::HostLeft => "the host left",
            Self::Refused(refusal) => return refusal.fmt(f),
            Self::Desync => "the nodes desynchronised",
            Self::TooOld => "the session has run for as long as one can",
        })
    }
}

const USUAL_EVENTS: usize = 256;

/// The events that the application has not taken yet.
pub(crate) struct EventQueue<E> {
    pub queue: VecDeque<Event<E>>,
    pub dropped: u64,
    /// Whether the queue may have grown to tell of a whole new world, which is not worth keeping
    /// room for.
    pub is_swollen: bool,
}

impl<E> EventQueue<E> {
    pub fn new() -> Self {
        Self { queue: VecDeque::with_capacity(USUAL_EVENTS), dropped: 0, is_swollen: false }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Event<E>> {
        if self.queue.is_empty() && core::mem::take(&mut self.is_swollen) {
            self.queue.shrink_to(16 * USUAL_EVENTS);
        }
        self.queue.pop_front()
    }

    pub fn push(&mut self, event: Event<E>) {
        if self.queue.len() == MAX_QUEUED_EVENTS {
            self.queue.pop_front();
            self.dropped += 1;
        }
        self.queue.push_back(event);
    }
}
