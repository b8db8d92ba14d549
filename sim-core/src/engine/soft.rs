//! Soft correction: entities that are never rewound, but steered toward the truth.

use super::blend::{BlendPlan, LaneTable, is_zero};
use super::{History, Role};
use crate::math::Fx;
use crate::state::ids::{Entity, Tick};
use crate::world::World;
use crate::world::builtin::{ENTITIES, FIRST_LIVE_STORE};
use crate::world::index::Index;

/// How soft entities are steered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SoftSettings {
    /// Each tick removes `1 - exp(-rate * dt)` of the error. The default is 8.
    pub rate_per_second: Fx,
    /// An error in position past this is removed at once. The default is 4.
    pub snap_distance: Fx,
}

impl Default for SoftSettings {
    fn default() -> Self {
        Self { rate_per_second: Fx::from_int(8), snap_distance: Fx::from_int(4) }
    }
}

/// What the soft entities held when a tick was new, and all the correction they had had by then.
struct SoftMoment {
    world: World,
    applied: LaneTable,
}

/// The live state of the soft entities: an overlay, by id, on whatever the predicted world is
/// rebuilt to.
pub struct Soft {
    plan: BlendPlan,
    share: Fx,
    snap_distance: Fx,
    /// Oldest first, and the last is the live state. There are as many as the longest lead has
    /// needed.
    moments: Vec<SoftMoment>,
    capacity: usize,
    /// For each soft entity: the error that remains, then the correction applied so far.
    tracks: LaneTable,
    /// The tick from which each has been soft without a break.
    since: Vec<Tick>,
    spare: (LaneTable, Vec<Tick>),
    step: Vec<Fx>,
}

impl Soft {
    /// An overlay for the match of `world`, for leads of up to `most_lead_ticks`.
    pub fn new(world: &World, settings: SoftSettings, most_lead_ticks: usize) -> Self {
        let plan = BlendPlan::of(world);
        Self {
            share: Fx::ONE - (-settings.rate_per_second.max(Fx::ZERO) * world.tick_seconds()).exp(),
            snap_distance: settings.snap_distance,
            moments: Vec::new(),
            capacity: most_lead_ticks + 2,
            tracks: LaneTable::default(),
            since: Vec::new(),
            spare: Default::default(),
            step: vec![Fx::ZERO; plan.width],
            plan,
        }
    }

    /// Whether no entity has live state.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.since.is_empty()
    }

    /// Whether `entity` has live state.
    #[inline]
    pub fn holds(&self, entity: Entity) -> bool {
        self.tracks.index.row_of(entity).is_some()
    }

    /// Drops all live state. Each entity starts again from the next new tick.
    #[inline]
    pub fn reseed(&mut self) {
        self.tracks.clear();
        self.since.clear();
    }

    /// Drops the live state of one entity.
    pub fn forget(&mut self, entity: Entity) {
        if let Some(row) = self.tracks.index.row_of(entity) {
            self.tracks.index.remove_rows(&[row as u32]);
            // A track is two sets of lanes: the error, then the correction.
            self.tracks.lanes.drain(row * 2 * self.plan.width..(row + 1) * 2 * self.plan.width);
            self.since.remove(row);
        }
    }

    /// Holds the soft entities still on a tick that runs again.
    pub(super) fn freeze(&self, world: &World, roles: &mut [Role]) {
        let (all, mut cursor) = (world.builtin(ENTITIES), 0);
        for row in self
            .tracks
            .index
            .entities()
            .iter()
            .filter_map(|&entity| all.row_near(entity, &mut cursor))
        {
            roles[row] = Role::Frozen;
        }
    }

    /// After the new predicted tick `head`: takes each soft entity a step toward the truth, and
    /// remembers where that leaves it. One that the `verified` world does not have yet is left
    /// alone.
    #[inline]
    pub fn steer(&mut self, history: &mut History, roles: &[Role], head: Tick, verified: Tick) {
        if !self.is_empty() || Role::Soft.count_in(roles) > 0 {
            let (world, known) = history.pair_mut(head, verified);
            self.enrol(world, roles, known);
            self.correct(world);
            self.remember(history, head, verified);
        }
    }

    /// Makes the tracks those of this tick's soft entities. One that was soft before keeps its
    /// track.
    fn enrol(&mut self, world: &World, roles: &[Role], verified: &World) {
        let (known, width, mut cursor) = (verified.builtin(ENTITIES), 2 * self.plan.width, 0);
        let soft = world
            .entities()
            .iter()
            .zip(roles)
            .filter(|(_, role)| **role == Role::Soft)
            .map(|(entity, _)| *entity);
        let soft = soft.filter(move |&entity| known.row_near(entity, &mut cursor).is_some());
        if soft.clone().eq(self.tracks.index.entities().iter().copied()) {
            return;
        }
        let (tracks, since) = &mut self.spare;
        tracks.clear();
        since.clear();
        for entity in soft {
            let row = self.tracks.index.row_of(entity);
            since.push(row.map_or(world.tick(), |row| self.since[row]));
            match row {
                Some(row) => tracks.push(entity, self.tracks.row(row, width).iter().copied()),
                None => tracks.push(entity, core::iter::repeat_n(Fx::ZERO, width)),
            }
        }
        core::mem::swap(&mut self.tracks, tracks);
        core::mem::swap(&mut self.since, since);
    }

    fn correct(&mut self, world: &mut World) {
        let width = self.plan.width;
        for row in 0..self.since.len() {
            let entity = self.tracks.index.entities()[row];
            let (error, applied) = self.tracks.row_mut(row, 2 * width).split_at_mut(width);
            if is_zero(error) {
                continue;
            }
            let snap = self.plan.moves_past(entity, world, error, self.snap_distance);
            for ((step, error), applied) in self.step.iter_mut().zip(error).zip(applied) {
                *step = if snap { *error } else { *error * self.share };
                // An error too small to take a share of would never go.
                if *step == Fx::ZERO && self.share > Fx::ZERO {
                    *step = *error;
                }
                *error -= *step;
                *applied += *step;
            }
            self.plan.nudge(entity, world, &self.step);
        }
        world.seal();
    }

    fn remember(&mut self, history: &mut History, head: Tick, verified: Tick) {
        let is_spent = |oldest: &SoftMoment| {
            oldest.world.tick() < verified || self.moments.len() >= self.capacity
        };
        if self.moments.first().is_some_and(is_spent) {
            // The oldest becomes the newest, and its room is used again.
            self.moments.rotate_left(1);
        } else {
            self.moments.push(SoftMoment {
                world: history.world(head).emptied(),
                applied: LaneTable::default(),
            });
        }
        if let Some(live) = self.moments.last_mut() {
            history.keep_in(head, &mut live.world);
            live.applied.copy_from(&self.tracks);
        }
    }

    /// Measures each soft entity against a newly verified world, which must be older than the
    /// newest predicted one. Blended fields get a new error; the others take the verified value if
    /// it differs from what the entity held on that tick.
    pub fn compare(&mut self, verified: &World) {
        let (tick, width) = (verified.tick(), self.plan.width);
        let Some((live, earlier)) = self.moments.split_last_mut() else { return };
        // Without a moment of that tick there is nothing to measure against, and the old errors
        // stand.
        let Some(then) = earlier.iter().rfind(|moment| moment.world.tick() == tick) else { return };
        let mut cursor = 0;
        for row in (0..self.since.len()).filter(|&row| self.since[row] <= tick) {
            let entity = self.tracks.index.entities()[row];
            let Some(then_row) = then.applied.index.row_near(entity, &mut cursor) else { continue };
            let (error, applied) = self.tracks.row_mut(row, 2 * width).split_at_mut(width);
            self.plan.difference(entity, verified, &then.world, error);
            // What was applied since that tick has already removed some of this error.
            for ((error, now), before) in
                error.iter_mut().zip(&*applied).zip(&then.applied.row(then_row, 2 * width)[width..])
            {
                *error -= *now - *before;
            }
            // The view takes a move for a teleport only if it comes with the mark, which is adopted
            // below.
            if verified.teleported_since(&then.world, entity) {
                self.plan.nudge(entity, &mut live.world, error);
                applied
                    .iter_mut()
                    .zip(error)
                    .for_each(|(applied, error)| *applied += core::mem::take(error));
                live.applied.copy_from(&self.tracks);
            }
        }
        let was_soft = |entity, cursor: &mut usize| {
            self.tracks.index.row_near(entity, cursor).is_some_and(|row| self.since[row] <= tick)
        };
        for number in
            live_stores(verified).filter(|&number| !verified.shares_store(&then.world, number))
        {
            adopt_changes(&mut live.world, number, [verified, &then.world], was_soft);
        }
        live.world.seal();
    }

    /// The world that holds where a soft entity was one tick before its live state. A rebuilt
    /// predicted world does not, so views interpolate from this one.
    pub fn previous_world(&self, entity: Entity) -> Option<&World> {
        let row = self.tracks.index.row_of(entity)?;
        let [previous, live] = self.moments.last_chunk()?;
        (self.since[row] < live.world.tick()).then_some(&previous.world)
    }

    /// Puts the live state back on the soft entities of a world that is being re-simulated.
    pub fn overlay(&self, world: &mut World) {
        let Some(live) = self.moments.last().filter(|_| !self.is_empty()) else {
            return;
        };
        for number in live_stores(&live.world) {
            if !world.shares_store(&live.world, number) {
                copy_components(world, number, &live.world, &self.tracks.index);
            }
        }
        world.seal();
    }
}

/// In one store of `live`, takes what does not blend from `new` wherever that differs from `old`.
fn adopt_changes(
    live: &mut World,
    number: usize,
    [new, old]: [&World; 2],
    is_wanted: impl Fn(Entity, &mut usize) -> bool,
) {
    let (new, old, mut cursors) = (new.store(number), old.store(number), [0; 3]);
    for (new_row, entity) in new.index().iter().enumerate() {
        let old_row = old.index().row_near(entity, &mut cursors[0]);
        if old_row.is_some_and(|row| new.same_row(new_row, (old, row)))
            || !is_wanted(entity, &mut cursors[1])
        {
            continue;
        }
        match (old_row, live.store(number).index().row_near(entity, &mut cursors[2])) {
            (Some(old_row), Some(row)) => {
                live.store_mut(number).adopt_unblended(row, (new, new_row), (old, old_row))
            }
            (None, None) => live.store_mut(number).push_row(entity, (new, new_row)),
            _ => {}
        }
    }
    // What the verified tick removed goes from the live state too.
    if !new.index().same(old.index()) {
        for entity in old.index().iter() {
            if new.index().row_near(entity, &mut cursors[0]).is_none()
                && is_wanted(entity, &mut cursors[1])
                && let Some(row) = live.store(number).index().row_of(entity)
            {
                live.store_mut(number).remove_rows(&[row as u32]);
            }
        }
    }
}

/// Makes one store of `world` hold for each of `entities` what it holds in `source`, or nothing.
fn copy_components(world: &mut World, number: usize, source: &World, entities: &Index) {
    let (from, mut cursors) = (source.store(number), [0; 2]);
    for (from_row, entity) in from.index().iter().enumerate() {
        if entities.row_near(entity, &mut cursors[0]).is_some() {
            match world.store(number).index().row_near(entity, &mut cursors[1]) {
                Some(row) => world.store_mut(number).copy_row(row, (from, from_row)),
                None if world.contains(entity) => {
                    world.store_mut(number).push_row(entity, (from, from_row))
                }
                None => {}
            }
        }
    }
    if !from.index().same(world.store(number).index()) {
        // Removes the rows that the live state lacks. After a removal, the next row has the same
        // number.
        let mut row = 0;
        while let Some(&entity) = world.store(number).index().entities().get(row) {
            if from.index().row_near(entity, &mut cursors[0]).is_none()
                && entities.row_of(entity).is_some()
            {
                world.store_mut(number).remove_rows(&[row as u32]);
            } else {
                row += 1;
            }
        }
    }
}

fn live_stores(world: &World) -> impl Iterator<Item = usize> {
    world.schema.components().map(|(number, _)| number).filter(|&number| number >= FIRST_LIVE_STORE)
}
