//! What is drawn: values between two ticks, with the jumps of rollbacks eased out. None of it is
//! state.

use super::blend::{BlendPlan, LaneTable, is_zero};
use super::{History, Role, Soft};
use crate::State;
use crate::math::{Fx, Vec3};
use crate::state::Rotation;
use crate::state::ids::{Entity, Tick};
use crate::world::World;
use crate::world::builtin::TELEPORTS;
use crate::world::index::Index;
use crate::world::schema::{MAX_BLEND_LANES, StoreKind};
use crate::world::store::for_each_changed;

/// An offset below this, about 15 millionths, is dropped.
const NEGLIGIBLE: Fx = Fx::from_raw(1 << 16);

/// A moment between two worlds.
#[derive(Clone, Copy)]
pub struct Between<'a> {
    /// The earlier world.
    pub from: &'a World,
    /// The later world, which says what exists and gives the fields that do not blend.
    pub to: &'a World,
    /// 0 at `from`, 1 at `to`.
    pub progress: Fx,
}

impl Between<'_> {
    /// Writes the lanes that take one component of `entity` from `to` back to this moment.
    fn lanes_back(&self, entity: Entity, number: usize, out: &mut [Fx]) {
        let (from, to) = (self.from.store(number), self.to.store(number));
        out.fill(Fx::ZERO);
        if let Some((from_row, row)) = from.index().row_of(entity).zip(to.index().row_of(entity))
            && !self.to.teleported_since(self.from, entity)
        {
            from.difference(from_row, (to, row), out);
            out.iter_mut().for_each(|lane| *lane *= Fx::ONE - self.progress);
        }
    }
}

/// The offsets that hide jumps, and which entities are shown from the verified past.
pub struct Easing {
    plan: BlendPlan,
    snap_distance: Fx,
    offsets: LaneTable,
    /// Each offset is void once its entity has teleported again.
    teleports: Vec<u16>,
    relayed: Index,
    /// Working memory, as the two below are.
    spare: Index,
    jump: Vec<Fx>,
    rows: Vec<u32>,
}

impl Easing {
    /// Easing for the match of `world`. A jump past `snap_distance` is shown as it is.
    pub fn new(world: &World, snap_distance: Fx) -> Self {
        let plan = BlendPlan::of(world);
        let (offsets, relayed, spare) = Default::default();
        let jump = vec![Fx::ZERO; plan.width];
        Self {
            plan,
            snap_distance,
            offsets,
            teleports: Vec::new(),
            relayed,
            spare,
            jump,
            rows: Vec::new(),
        }
    }

    /// Whether the game has anything that blends.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.plan.width > 0
    }

    /// Whether any jump is still being eased out.
    #[inline]
    pub fn is_easing(&self) -> bool {
        !self.teleports.is_empty()
    }

    /// The entities that are shown from the verified past.
    #[inline]
    pub fn relayed(&self) -> &[Entity] {
        self.relayed.entities()
    }

    /// Whether `entity` is shown from the verified past.
    #[inline]
    pub fn is_relayed(&self, entity: Entity) -> bool {
        self.relayed.row_of(entity).is_some()
    }

    /// Puts in `kept` what [`absorb`](Self::absorb) will read of the world of `tick`, which is
    /// about to be run again.
    pub fn keep(&self, history: &mut History, tick: Tick, kept: &mut World) {
        history.keep_stores_in(
            tick,
            kept,
            self.plan.parts.iter().map(|part| part.0).chain([TELEPORTS.0]),
        );
    }

    /// Hides the difference between two predictions of one moment.
    pub fn absorb(&mut self, moments: [Between; 2], soft: &Soft) {
        let [before, after] = moments.map(|moment| moment.to);
        // Collects each entity once, however many of its components changed.
        self.spare.clear();
        for (number, _) in
            self.plan.parts.iter().filter(|(number, _)| !after.shares_store(before, *number))
        {
            for_each_changed(before.store(*number), after.store(*number), |entity| {
                if self.relayed.row_of(entity).is_none() && self.spare.row_of(entity).is_none() {
                    self.spare.push(entity);
                }
            });
        }
        for row in 0..self.spare.entities().len() {
            let entity = self.spare.entities()[row];
            // A soft entity is drawn from its own past, which a rollback leaves alone.
            if soft.holds(entity) || moments[0].progress == Fx::ONE {
                self.plan.difference(entity, before, after, &mut self.jump);
            } else {
                self.measure_switch(entity, moments[0], moments[1]);
            }
            self.hide_jump(entity, before, after);
        }
    }

    /// Adds `self.jump` to the entity's offset, unless the jump is meant to be seen.
    fn hide_jump(&mut self, entity: Entity, before: &World, after: &World) {
        let row = match self.offsets.index.row_of(entity) {
            Some(row) => row,
            None if is_zero(&self.jump) => return,
            None => {
                self.offsets.push(entity, core::iter::repeat_n(Fx::ZERO, self.plan.width));
                self.teleports.push(after.teleports(entity));
                self.teleports.len() - 1
            }
        };
        let offset = self.offsets.row_mut(row, self.plan.width);
        if core::mem::replace(&mut self.teleports[row], after.teleports(entity))
            != after.teleports(entity)
        {
            offset.fill(Fx::ZERO);
        }
        offset.iter_mut().zip(&self.jump).for_each(|(offset, jump)| *offset += *jump);
        if after.teleported_since(before, entity)
            || self.plan.moves_past(entity, after, offset, self.snap_distance)
        {
            offset.fill(Fx::ZERO);
        }
    }

    /// Shows the frozen entities of `live.to` from `past`, and hides the jump of each that changes
    /// sides. One that was despawned stays until the past has caught up with that.
    pub fn follow(&mut self, roles: &[Role], live: Between, past: Between) {
        let frozen =
            live.to.entities().iter().zip(roles).filter(|(_, role)| **role == Role::Frozen);
        let frozen = frozen.map(|(entity, _)| *entity);
        if frozen.clone().eq(self.relayed().iter().copied()) {
            return;
        }
        self.spare.clear();
        let lingering = self
            .relayed
            .entities()
            .iter()
            .filter(|&&e| !live.to.contains(e) && past.to.contains(e));
        frozen.chain(lingering.copied()).for_each(|entity| self.spare.push(entity));
        core::mem::swap(&mut self.relayed, &mut self.spare);
        // `spare` now holds those that were relayed before.
        let mut cursors = [0; 2];
        for &entity in live.to.entities() {
            let was = self.spare.row_near(entity, &mut cursors[0]).is_some();
            let is = self.relayed.row_near(entity, &mut cursors[1]).is_some();
            if was != is && past.to.contains(entity) && self.has_work() {
                let (before, after) = if was { (past, live) } else { (live, past) };
                self.measure_switch(entity, before, after);
                self.hide_jump(entity, before.to, after.to);
            }
        }
    }

    /// Sets `self.jump` to what takes the entity as drawn at `after` back to how it is drawn at
    /// `before`.
    fn measure_switch(&mut self, entity: Entity, before: Between, after: Between) {
        self.plan.difference(entity, before.to, after.to, &mut self.jump);
        for (number, part) in &self.plan.parts {
            let [mut old, mut new] = [[Fx::ZERO; MAX_BLEND_LANES]; 2];
            before.lanes_back(entity, *number, &mut old[..part.len()]);
            after.lanes_back(entity, *number, &mut new[..part.len()]);
            self.jump[part.clone()]
                .iter_mut()
                .zip(old)
                .zip(new)
                .for_each(|((jump, old), new)| *jump += old - new);
        }
    }

    /// Scales every offset by `keep`, and drops those that no longer show.
    pub fn decay(&mut self, keep: Fx) {
        let width = self.plan.width;
        self.offsets.lanes.iter_mut().for_each(|lane| *lane *= keep);
        let gone = |&row: &u32| {
            self.offsets.row(row as usize, width).iter().all(|lane| lane.abs() < NEGLIGIBLE)
        };
        self.rows.clear();
        self.rows.extend((0..self.teleports.len() as u32).filter(gone));
        self.offsets.index.remove_rows(&self.rows);
        crate::world::index::remove_rows(&mut self.teleports, &self.rows);
        // `rows` ascends, and row `n` has the lanes from `n * width` on.
        let mut lane = 0;
        self.offsets.lanes.retain(|_| {
            lane += 1;
            self.rows.binary_search(&(((lane - 1) / width) as u32)).is_err()
        });
    }

    fn offset(&self, entity: Entity, number: usize, world: &World) -> &[Fx] {
        let row = self
            .offsets
            .index
            .row_of(entity)
            .filter(|&row| self.teleports[row] == world.teleports(entity));
        row.map_or(&[], |row| self.plan.part(number, self.offsets.row(row, self.plan.width)))
    }

    /// The entity's `T` as it should be drawn at `moment`.
    pub fn get<T: State>(&self, entity: Entity, moment: Between) -> Option<T> {
        let (mut value, mut lanes) = (*moment.to.get::<T>(entity)?, [Fx::ZERO; MAX_BLEND_LANES]);
        if T::BLEND_LANES > 0 {
            let number = moment.to.schema.find::<T>(StoreKind::Component)?;
            moment.lanes_back(entity, number, &mut lanes[..T::BLEND_LANES]);
            let nudges = [&lanes[..], self.offset(entity, number, moment.to)];
            nudges
                .into_iter()
                .filter(|lanes| !lanes.is_empty())
                .for_each(|lanes| value.nudge(lanes));
        }
        Some(value)
    }

    /// The entity's marked position and rotation as they should be drawn at `moment`.
    pub fn pose(&self, entity: Entity, moment: Between) -> (Option<Vec3>, Option<Rotation>) {
        let (mut pose, mut lanes) = ((None, None), [Fx::ZERO; MAX_BLEND_LANES]);
        for (number, info) in
            moment.to.schema.components().filter(|(_, info)| info.has_position || info.has_rotation)
        {
            let (store, lanes) = (moment.to.store(number), &mut lanes[..info.blend_lanes]);
            let Some(row) = store.index().row_of(entity) else { continue };
            moment.lanes_back(entity, number, lanes);
            let found = store.pose_nudged(row, [lanes, self.offset(entity, number, moment.to)]);
            pose = (pose.0.or(found.0), pose.1.or(found.1));
        }
        pose
    }
}
