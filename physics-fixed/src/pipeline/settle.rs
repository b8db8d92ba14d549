//! The end of a step: contacts that were not found again end or lie dormant, and still islands fall
//! asleep.

use retick::{Entity, Stage, World};

use super::bonds::wake;
use super::dimension::{Dimension, Kinetic};
use super::joints::Joints;
use super::mover::Activity;
use super::movers::Movers;
use super::rest::Derived;
use super::state::Dormant;
use super::tracker::{ContactTracker, LEVEL, event};
use crate::events::ContactEvent;
use crate::format::Units;
use crate::islands::Islands;
use crate::merge::merge;
use crate::solver::{Head, StoredContact};

/// From this many contacts, their list is exchanged with the world's and not copied to it.
const FEWEST_SWAPPED: usize = 64;

#[derive(Default)]
pub(super) struct Settling<C> {
    islands: Islands,
    /// For each row, whether it has just fallen asleep.
    fell: Vec<bool>,
    dormant: Vec<Dormant<C>>,
    /// The rows of the bodies that lost a contact.
    unsupported: Vec<u32>,
}

impl<C: StoredContact> Settling<C> {
    /// Deals with last tick's contacts that are not `claimed`. One stays if both its colliders have
    /// come to rest.
    #[inline]
    pub fn part<S: Dimension<Contact = C>, const D: usize>(
        &mut self,
        stage: &mut Stage,
        derived: &Derived<S, D>,
        movers: &Movers<D>,
        claimed: &[bool],
        events: &mut Vec<(u32, ContactEvent)>,
    ) {
        debug_assert_eq!(claimed.len(), stage.list::<C>().len());
        let held = stage.list::<C>();
        for (place, _) in claimed.iter().enumerate().filter(|(_, claimed)| !**claimed) {
            let head = held[place].head();
            let (rows, rests) = if movers.activities.is_empty() {
                ([None; 2], false)
            } else {
                derived.inspect(stage, movers, head)
            };
            if rests {
                self.dormant.push(Dormant(held[place], rows.map(|row| body_in::<S>(stage, row?))));
                continue;
            }
            let is_at_rest = |&row: &u32| movers.activity(row as usize) != Activity::Awake;
            self.unsupported.extend(rows.into_iter().flatten().filter(is_at_rest));
            // A pair has one event, however many contacts it had.
            if head.flags & Head::TOUCHING != 0
                && (place == 0 || held[place - 1].head().colliders != head.colliders)
            {
                events.push((LEVEL, event(head.pair(), false, None)));
            }
        }
        for row in self.unsupported.drain(..) {
            let entity = stage.column::<S::Body>().entities()[row as usize];
            wake::<S>(stage, entity);
        }
    }

    /// Puts to sleep each island in which every body has been still for long enough, and takes its
    /// contacts from `tracker`.
    pub fn fall_asleep<S: Dimension<Contact = C>, const D: usize, const A: usize>(
        &mut self,
        stage: &mut Stage,
        joints: &Joints<S>,
        movers: &Movers<D>,
        tracker: &mut ContactTracker<C>,
        units: &Units,
    ) {
        let (column, islands) = (stage.column_mut::<S::Body>(), &mut self.islands);
        islands.reset(movers.list.len());
        let contacts =
            tracker.notes.iter().map(|note| note.rows.map(|row| (row != LEVEL).then_some(row)));
        // A flag keeps an island awake. What cannot be pushed joins no island, but flags one if it
        // moves.
        for rows in contacts.chain(joints.live_rows()) {
            let [Some(a), Some(b)] = rows else { continue };
            let (first, second) = (&movers.list[a as usize], &movers.list[b as usize]);
            match (first.yields, second.yields) {
                (true, true) => islands.join(a, b),
                (true, false) if second.stirs() => islands.flag(a),
                (false, true) if first.stirs() => islands.flag(b),
                _ => {}
            }
        }
        let yielding = || {
            (0..movers.awake_count())
                .map(|at| movers.awake_row(at))
                .filter(|&row| movers.list[row].yields)
        };
        for row in
            yielding().filter(|&row| column.rows()[row].still_ticks() < units.ticks_to_sleep())
        {
            islands.flag(row as u32);
        }
        self.fell.clear();
        for row in yielding().filter(|&row| !islands.is_flagged(row as u32)) {
            column.row_mut(row).fall_asleep();
            self.fell.resize(movers.list.len(), false);
            self.fell[row] = true;
        }
        if !self.fell.is_empty() {
            let (fell, mut notes) =
                (|row: u32| self.fell.get(row as usize) == Some(&true), tracker.notes.iter());
            let resting = tracker.contacts.extract_if(.., |_| {
                notes.next().is_some_and(|note| note.rows.into_iter().any(fell))
            });
            let rows = tracker
                .notes
                .iter()
                .map(|note| note.rows)
                .filter(|rows| rows.iter().copied().any(fell));
            self.dormant.extend(
                resting.zip(rows).map(|(contact, rows)| {
                    Dormant(contact, rows.map(|row| body_in::<S>(stage, row)))
                }),
            );
            joints.seal_sleepers::<D, A>(stage, fell);
        }
    }

    /// Leaves `live` with contents that mean nothing.
    #[inline]
    pub fn save(&mut self, stage: &mut Stage, live: &mut Vec<C>) {
        if live.len() < FEWEST_SWAPPED {
            stage.set_list(live);
        } else {
            stage.edit_list(|list| {
                std::mem::swap(list, live);
                // Both keep the same room, so that steps that have been seen before allocate nothing.
                live.clear();
                live.reserve_exact(list.capacity());
            });
        }
        if !self.dormant.is_empty() {
            // In order of their colliders, and not of when they came to rest, which other islands
            // have a part in.
            let key =
                |Dormant(contact, _): &Dormant<C>| (contact.head().colliders, contact.head().facet);
            self.dormant.sort_unstable_by(|a, b| (key(a), a.0.words()).cmp(&(key(b), b.0.words())));
            stage.edit_list(|dormant| merge(dormant, &self.dormant, |contact| key(contact).0));
            self.dormant.clear();
        }
    }
}

/// None for [`LEVEL`].
fn body_in<S: Dimension>(world: &World, row: u32) -> Option<Entity> {
    world.column::<S::Body>().entities().get(row as usize).copied()
}
