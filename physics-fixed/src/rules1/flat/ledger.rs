//! Carries contacts from one tick to the next, and tells which began and which ended.

use retick::Entity;
use retick::math::Fx;

use super::state::Contact;
use crate::events::{ContactEvent, ContactPhase};
use crate::pair_table::PairTable;

#[derive(Default)]
pub struct Ledger {
    table: PairTable,
    is_indexed: bool,
    /// The place after the last one that was claimed.
    cursor: usize,
    /// For each of last tick's contacts, whether it was found again.
    claimed: Vec<bool>,
    /// This tick's contacts, flagged as touching or not as they were last tick.
    pub fresh: Vec<Contact>,
    /// For each of them: whether it touches now, and how fast it was closing.
    pub outcomes: Vec<(bool, Fx)>,
    /// The contacts at rest, if there are any, followed by the fresh ones.
    merged: Vec<Contact>,
    pub events: Vec<ContactEvent>,
    /// The colliders that lost a solid contact, and so must wake.
    pub unsupported: Vec<Entity>,
}

impl Ledger {
    pub fn open(&mut self, held: &[Contact]) {
        self.is_indexed = false;
        self.cursor = 0;
        self.claimed.clear();
        self.claimed.resize(held.len(), false);
        self.fresh.clear();
        self.outcomes.clear();
    }

    /// Last tick's contact of these two colliders.
    pub fn claim<'a>(&mut self, held: &'a [Contact], pair: [Entity; 2]) -> Option<&'a Contact> {
        // Contacts mostly come in the same order as they did.
        let place = match held.get(self.cursor) {
            Some(next) if next.pair() == pair => self.cursor,
            _ => self.search(held, pair)?,
        };
        self.cursor = place + 1;
        self.claimed[place] = true;
        Some(&held[place])
    }

    fn search(&mut self, held: &[Contact], pair: [Entity; 2]) -> Option<usize> {
        if !std::mem::replace(&mut self.is_indexed, true) {
            self.table.rebuild(held.len(), |place| held[place].pair());
        }
        self.table.find(pair, |place| held[place].pair())
    }

    pub fn len(&self) -> u32 {
        self.fresh.len() as u32
    }

    pub fn push(&mut self, contact: Contact, touches: bool) {
        self.fresh.push(contact);
        self.outcomes.push((touches, Fx::ZERO));
    }

    /// A contact that was not found again stays if both its colliders are at rest, and otherwise
    /// ends. `any_at_rest` is false when no moving body is.
    pub fn close(
        &mut self,
        held: &[Contact],
        any_at_rest: bool,
        is_at_rest: impl Fn([Entity; 2]) -> bool,
    ) {
        self.merged.clear();
        self.events.clear();
        self.unsupported.clear();
        let event = |contact: &Contact, phase, speed| {
            let [a, b] = contact.pair();
            ContactEvent { phase, sensor: contact.flags & Contact::SENSOR != 0, a, b, speed }
        };
        for (contact, _) in held.iter().zip(&self.claimed).filter(|(_, claimed)| !**claimed) {
            if any_at_rest && is_at_rest(contact.pair()) {
                self.merged.push(*contact);
                continue;
            }
            if contact.flags & Contact::TOUCHING != 0 {
                self.events.push(event(contact, ContactPhase::Ended, Fx::ZERO));
            }
            if any_at_rest && contact.is_solid() {
                self.unsupported.extend(contact.pair());
            }
        }
        for (contact, &(touches, speed)) in self.fresh.iter_mut().zip(&self.outcomes) {
            if touches != (contact.flags & Contact::TOUCHING != 0) {
                contact.flags ^= Contact::TOUCHING;
                let (phase, speed) = if touches {
                    (ContactPhase::Began, speed)
                } else {
                    (ContactPhase::Ended, Fx::ZERO)
                };
                self.events.push(event(contact, phase, speed));
            }
        }
        if !self.merged.is_empty() {
            self.merged.extend_from_slice(&self.fresh);
        }
    }

    /// What the world is to hold after [`Ledger::close`].
    pub fn contacts(&self) -> &[Contact] {
        if self.merged.is_empty() { &self.fresh } else { &self.merged }
    }
}
