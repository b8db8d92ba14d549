//! What travels beside the simulation, in every phase of a match: the seats' cards and the game's
//! messages.
//!
//! Neither is queued for a link. Each link has a [`PostCursor`] into the one board and the one log,
//! and takes from there what its lane has room for. So a new link can be told all that the last one
//! may have lost.

mod board;
mod mail;

pub(crate) use board::Board;
pub(crate) use mail::Mail;
pub use mail::MessageError;

/// How much a link has been told.
#[derive(Clone, Copy, Default)]
pub(crate) struct PostCursor {
    /// The stamp of the last card.
    pub cards: u64,
    /// The place in the log of the next message; `None` until the link is first served.
    pub mail: Option<u64>,
    pub knows_reign: bool,
    /// The other end has acknowledged all that was for it before this place.
    pub delivered: u64,
    /// The place that `delivered` comes to once the link's posts before this number are acknowledged.
    awaited: (u64, u64),
}

impl PostCursor {
    /// `unacknowledged` are the numbers of the link's posts that are on their way.
    pub fn note_acknowledged(&mut self, unacknowledged: core::ops::Range<u64>) {
        let (place, number) = self.awaited;
        if unacknowledged.start >= number {
            (self.delivered, self.awaited) = (place, (self.mail.unwrap_or(0), unacknowledged.end));
        }
    }
}
