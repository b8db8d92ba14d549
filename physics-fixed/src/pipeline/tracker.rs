//! Carries contacts from one tick to the next, and tells which began and which ended.

use std::ops::Range;

use retick::Entity;
use retick::math::Fx;

use crate::events::{ContactEvent, ContactPhase};
use crate::pair_table::PairTable;
use crate::solver::{ContactSetup, Head, StoredContact};

/// Stands for the level among rows of bodies.
pub(super) const LEVEL: u32 = u32::MAX;

/// What this step knows of a contact beyond what the solver needs.
#[derive(Clone, Copy)]
pub(super) struct ContactNote {
    pub rows: [u32; 2],
    /// Of the two pieces.
    pub digests: [u32; 2],
    pub touches: bool,
}

/// Stands for two pieces, and the poses of their bodies.
#[inline(always)]
pub(super) fn seal(pieces: [u32; 2], poses: [u32; 2]) -> u32 {
    // The rotation keeps two alike changes from cancelling each other.
    (pieces[0] ^ poses[0]).wrapping_add((pieces[1] ^ poses[1]).rotate_left(13))
}

/// The contacts of one pair of colliders are always next to each other.
#[derive(Default)]
pub(super) struct ContactTracker<C> {
    table: PairTable,
    is_indexed: bool,
    /// The place after the last one that was found.
    cursor: usize,
    /// For each of last tick's contacts, whether its pair has one again.
    pub claimed: Vec<bool>,
    /// This tick's. They are flagged as touching or not as they were last tick.
    pub contacts: Vec<C>,
    pub setups: Vec<ContactSetup>,
    pub notes: Vec<ContactNote>,
}

impl<C: StoredContact> ContactTracker<C> {
    pub fn open(&mut self, held: &[C]) {
        (self.is_indexed, self.cursor) = (false, 0);
        self.claimed.clear();
        self.claimed.resize(held.len(), false);
        self.contacts.clear();
        self.setups.clear();
        self.notes.clear();
    }

    /// Where last tick's contacts of these two colliders are.
    #[inline(always)]
    pub fn find(&mut self, held: &[C], pair: [Entity; 2]) -> Range<usize> {
        let is_ours =
            |place: usize| held.get(place).is_some_and(|contact| contact.head().pair() == pair);
        // Contacts mostly come in the same order as they did.
        let Some(start) =
            (if is_ours(self.cursor) { Some(self.cursor) } else { self.search(held, pair) })
        else {
            return 0..0;
        };
        self.cursor = start + 1;
        while is_ours(self.cursor) {
            self.cursor += 1;
        }
        start..self.cursor
    }

    #[inline]
    fn search(&mut self, held: &[C], pair: [Entity; 2]) -> Option<usize> {
        // The table is built at the first miss, so a step whose pairs come as before needs none.
        if !std::mem::replace(&mut self.is_indexed, true) {
            self.table.rebuild(held.len(), |place| held[place].head().pair());
        }
        self.table.find(pair, |place| held[place].head().pair())
    }

    /// Seals each contact, and reports the pairs that began or ceased to touch, each with its first
    /// row.
    #[inline]
    pub fn close(
        &mut self,
        pose: impl Fn(u32) -> u32,
        speed: impl Fn(i32) -> Fx,
        events: &mut Vec<(u32, ContactEvent)>,
    ) {
        debug_assert!(
            self.contacts.len() == self.setups.len() && self.contacts.len() == self.notes.len()
        );
        let mut start = 0;
        while start < self.contacts.len() {
            // A pair has several contacts only on a mesh. It touches if any does, and has one
            // event.
            let (first, mut end, mut closing) = (*self.contacts[start].head(), start, None);
            while let Some(contact) = self
                .contacts
                .get_mut(end)
                .filter(|contact| contact.head().colliders == first.colliders)
            {
                let (note, (approach, pushed)) = (&self.notes[end], self.setups[end].outcome());
                contact.head_mut().seal =
                    seal(note.digests, [pose(note.rows[0]), pose(note.rows[1])]);
                if note.touches || pushed {
                    closing = closing.max(Some(approach));
                }
                end += 1;
            }
            if closing.is_some() != (first.flags & Head::TOUCHING != 0) {
                self.contacts[start..end]
                    .iter_mut()
                    .for_each(|contact| contact.head_mut().flags ^= Head::TOUCHING);
                events.push((
                    self.notes[start].rows[0],
                    event(first.pair(), false, closing.map(&speed)),
                ));
            }
            start = end;
        }
    }
}

/// A pair began to touch at this speed, or else ceased to.
pub(super) fn event([a, b]: [Entity; 2], sensor: bool, began: Option<Fx>) -> ContactEvent {
    let phase = if began.is_some() { ContactPhase::Began } else { ContactPhase::Ended };
    ContactEvent { phase, sensor, a, b, speed: began.unwrap_or_default() }
}
