//! Waking. An island wakes whole, in the step in which it is disturbed or anything that it rests on
//! changes.
//!
//! Its contacts and joints bear a seal of what they held when it fell asleep, so no change needs to
//! be announced.

use retick::{Entity, Stage, Version, World};

use super::body_table::BodyTable;
use super::dimension::{Dimension, Kinetic};
use super::joints::Joints;
use super::level::StepLevel;
use super::mover::{Activity, pose_digest};
use super::movers::Movers;
use super::state::Dormant;
use super::tracker::seal;
use crate::islands::Islands;
use crate::pair_table::PairTable;
use crate::solver::{Head, StoredContact};

/// What the rest of the step has derived from the world.
pub(super) struct Derived<'a, S: Dimension, const D: usize> {
    pub body_table: &'a BodyTable<S>,
    pub level: &'a StepLevel<S, D>,
    pub joints: &'a Joints<S>,
}

/// A body's activity, and its pose unless it stirs.
type Stamp = (Activity, Option<u32>);

#[derive(Default)]
pub(super) struct Dormancy {
    /// While these and the stamps of the watched rows hold, a search would find nothing to wake.
    source: Option<(Version, [u64; 2])>,
    watched: Vec<(u32, Stamp)>,
    seen: Vec<bool>,
    /// The pair of each dormant contact.
    pairs: Vec<[Entity; 2]>,
    table: PairTable,
    /// For each dormant contact, the rows of its bodies, or none if it no longer holds.
    ends: Vec<Option<[Option<u32>; 2]>>,
    islands: Islands,
}

impl<S: Dimension, const D: usize> Derived<'_, S, D> {
    #[inline]
    fn stamp(&self, bodies: &[S::Body], movers: &Movers<D>, row: usize) -> Stamp {
        (
            movers.activity(row),
            (!movers.stirs_in(bodies, self.body_table, row))
                .then(|| pose_digest::<S>(&bodies[row])),
        )
    }

    /// The row of each collider's body, and whether both are at rest as the contact's seal has
    /// them.
    pub fn inspect(
        &self,
        world: &World,
        movers: &Movers<D>,
        head: &Head,
    ) -> ([Option<u32>; 2], bool) {
        let bodies = world.column::<S::Body>().rows();
        let [a, b] = head.pair().map(|collider| match self.body_table.find(world, collider) {
            Some((row, piece)) => (
                Some(row as u32),
                self.stamp(bodies, movers, row).1.map(|pose| (piece.digest, pose)),
            ),
            None => (
                None,
                self.level
                    .find(world, collider, head.facet)
                    .map(|fixture| (fixture.piece.digest, 0)),
            ),
        });
        let rows = [a.0, b.0];
        let rests =
            rows.iter().flatten().any(|&row| movers.activity(row as usize) != Activity::Awake);
        (
            rows,
            rests && a.1.zip(b.1).is_some_and(|(a, b)| seal([a.0, b.0], [a.1, b.1]) == head.seal),
        )
    }
}

impl Dormancy {
    /// Whether these two colliders have a dormant contact.
    #[inline]
    pub fn holds(&self, pair: [Entity; 2]) -> bool {
        !self.pairs.is_empty() && self.table.find(pair, |place| self.pairs[place]).is_some()
    }

    /// Wakes the islands of the `disturbed` rows and those whose seals are broken, and gives them
    /// back their contacts.
    #[inline]
    pub fn wake<S: Dimension, const D: usize>(
        &mut self,
        stage: &mut Stage,
        derived: &Derived<S, D>,
        movers: &mut Movers<D>,
        disturbed: &[u32],
    ) {
        if movers.activities.is_empty() && stage.list::<Dormant<S::Contact>>().is_empty() {
            self.source = None;
            return self.pairs.clear();
        }
        let generations = [derived.body_table.generation, derived.level.generation];
        let source =
            stage.list_version::<Dormant<S::Contact>>().map(|version| (version, generations));
        let bodies = stage.column::<S::Body>().rows();
        let unchanged = || {
            self.watched
                .iter()
                .all(|&(row, stamp)| derived.stamp(bodies, movers, row as usize) == stamp)
        };
        if source.is_none() || source != self.source || !disturbed.is_empty() || !unchanged() {
            self.search(stage, derived, movers, disturbed);
            let released = self.release::<S, D>(stage, movers);
            // A release has changed the list, so the next call must search again.
            self.source = source.filter(|_| !released);
        }
    }

    /// Flags the islands that must wake.
    fn search<S: Dimension, const D: usize>(
        &mut self,
        world: &World,
        derived: &Derived<S, D>,
        movers: &Movers<D>,
        disturbed: &[u32],
    ) {
        let bodies = world.column::<S::Body>().rows();
        self.islands.reset(bodies.len());
        self.ends.clear();
        self.seen.clear();
        self.seen.resize(bodies.len(), false);
        self.watched.clear();
        let sleeper =
            |row: Option<u32>| row.filter(|&row| movers.activity(row as usize) == Activity::Asleep);
        for Dormant(contact, owners) in world.list::<Dormant<S::Contact>>() {
            let (rows, rests) = derived.inspect(world, movers, contact.head());
            self.ends.push(rests.then_some(rows));
            match rows.map(sleeper) {
                // A collider may be gone, so its body is found from what the contact noted of it.
                _ if !rests => {
                    let rows =
                        owners.map(|body| Some(world.column::<S::Body>().row_of(body?)? as u32));
                    rows.into_iter().filter_map(sleeper).for_each(|row| self.islands.flag(row));
                }
                [Some(a), Some(b)] => self.islands.join(a, b),
                _ => {}
            }
            for row in rows
                .into_iter()
                .flatten()
                .filter(|&row| !std::mem::replace(&mut self.seen[row as usize], true))
            {
                self.watched.push((row, derived.stamp(bodies, movers, row as usize)));
            }
        }
        for rows in derived.joints.rows() {
            if let [Some(a), Some(b)] = rows.map(sleeper) {
                self.islands.join(a, b);
            }
        }
        disturbed.iter().for_each(|&row| self.islands.flag(row));
    }

    /// Wakes the flagged islands, and returns whether any contact has ceased to be dormant.
    fn release<S: Dimension, const D: usize>(
        &mut self,
        stage: &mut Stage,
        movers: &mut Movers<D>,
    ) -> bool {
        for (activity, row) in movers.activities.iter_mut().zip(0..) {
            if *activity == Activity::Asleep && self.islands.is_flagged(row) {
                *activity = Activity::Awake;
                stage.column_mut::<S::Body>().row_mut(row as usize).set_still_ticks(0);
            }
        }
        for ends in &mut self.ends {
            *ends =
                ends.filter(|rows| !rows.iter().flatten().any(|&row| self.islands.is_flagged(row)));
        }
        debug_assert_eq!(self.ends.len(), stage.list::<Dormant<S::Contact>>().len());
        let released = self.ends.contains(&None);
        if released {
            stage.with_scratch(|stage, woken: &mut Vec<S::Contact>| {
                let mut ends = self.ends.iter();
                stage.edit_list(|dormant: &mut Vec<Dormant<S::Contact>>| {
                    woken.extend(
                        dormant
                            .extract_if(.., |_| ends.next() == Some(&None))
                            .map(|contact| contact.0),
                    );
                });
                // As last tick's contacts they hand on their impulses, so a stack does not sag as
                // it wakes.
                stage.edit_list(|live| live.append(woken));
            });
        }
        self.pairs.clear();
        self.pairs.extend(
            stage.list::<Dormant<S::Contact>>().iter().map(|contact| contact.0.head().pair()),
        );
        self.table.rebuild(self.pairs.len(), |place| self.pairs[place]);
        released
    }
}
