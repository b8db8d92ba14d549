//! Carries contacts from tick to tick.

use retick::math::Fx;
use retick::{Entity, State};

use crate::events::ContactEvent;
use crate::pair_table::PairTable;
use crate::solid::geometry::MAX_POINTS;

/// What a manifold leaves for the next tick. The manifolds of one pair are next to each other.
#[derive(State, Clone, Copy)]
pub(crate) struct Contact {
    pub(super) pair: [Entity; 2],
    pub(super) sensor: bool,
    pub(super) touching: bool,
    /// Roughly the normal, and where on the smaller body each point is, in 64ths.
    pub(super) normal: [i8; 3],
    pub(super) spots: [[i8; 3]; MAX_POINTS],
    pub(super) impulses: [i32; MAX_POINTS],
    pub(super) friction: [i32; 3],
    pub(super) twist: i32,
}

impl Contact {
    pub(super) fn new(pair: [Entity; 2], sensor: bool, touching: bool) -> Self {
        let (spots, impulses) = ([[0; 3]; MAX_POINTS], [0; MAX_POINTS]);
        Self { pair, sensor, touching, normal: [0; 3], spots, impulses, friction: [0; 3], twist: 0 }
    }

    /// Impulses are saved as at a pace of 1, so that a stack does not jump when the world's clock
    /// changes.
    pub(super) fn scaled(mut self, factor: Fx) -> Self {
        for impulse in self.impulses.iter_mut().chain(&mut self.friction).chain([&mut self.twist]) {
            *impulse = (Fx::from_int(*impulse) * factor).round_int();
        }
        self
    }
}

pub(super) fn apart(a: [i8; 3], b: [i8; 3]) -> u32 {
    (0..3).map(|axis| u32::from(a[axis].abs_diff(b[axis]))).sum()
}

/// What this step knows of a contact, beyond what it will save.
#[derive(Clone, Copy)]
pub(super) struct Note {
    /// Its place in the solver, unless it is a sensor's.
    pub constraint: Option<u32>,
    pub was_touching: bool,
    pub closing_speed: i32,
}

#[derive(Default)]
pub(super) struct Ledger {
    table: PairTable,
    /// For each old contact: whether its pair is still near, and whether a manifold has taken its
    /// impulses.
    pub met: Vec<bool>,
    taken: Vec<bool>,
    pub fresh: Vec<Contact>,
    pub notes: Vec<Note>,
    /// The rows of two moving bodies in each solid contact between such.
    pub links: Vec<[u32; 2]>,
    pub saved: Vec<Contact>,
    pub events: Vec<ContactEvent>,
}

impl Ledger {
    pub fn open(&mut self, old: &[Contact]) {
        self.table.rebuild(old.len(), |place| old[place].pair);
        for flags in [&mut self.met, &mut self.taken] {
            flags.clear();
            flags.resize(old.len(), false);
        }
        self.fresh.clear();
        self.notes.clear();
        self.links.clear();
    }

    /// Whether the pair touched last tick, and its old manifold that faced the same way.
    pub fn recall<'a>(
        &mut self,
        old: &'a [Contact],
        pair: [Entity; 2],
        normal: [i8; 3],
    ) -> (bool, Option<&'a Contact>) {
        let Some(first) = self.table.find(pair, |place| old[place].pair) else {
            return (false, None);
        };
        // About 25 degrees.
        let (mut touched, mut best) = (false, (40, None));
        for (place, contact) in
            old.iter().enumerate().skip(first).take_while(|(_, contact)| contact.pair == pair)
        {
            self.met[place] = true;
            touched |= contact.touching;
            if !self.taken[place] && apart(contact.normal, normal) < best.0 {
                best = (apart(contact.normal, normal), Some(place));
            }
        }
        (touched, best.1.inspect(|&place| self.taken[place] = true).map(|place| &old[place]))
    }

    pub fn add_overlap(&mut self, old: &[Contact], pair: [Entity; 2]) {
        if self.fresh.last().is_none_or(|last| last.pair != pair) {
            let (was_touching, _) = self.recall(old, pair, [0; 3]);
            self.fresh.push(Contact::new(pair, true, true));
            self.notes.push(Note { constraint: None, was_touching, closing_speed: 0 });
        }
    }
}
