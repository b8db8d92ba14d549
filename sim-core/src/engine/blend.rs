//! All the `#[state(blend)]` fields of an entity as one row of numbers, called lanes.

use core::ops::Range;

use crate::math::Fx;
use crate::state::ids::Entity;
use crate::world::World;
use crate::world::index::Index;

/// Which lanes belong to which component.
pub(super) struct BlendPlan {
    /// Each store that blends, with its lanes.
    pub parts: Vec<(usize, Range<usize>)>,
    pub width: usize,
}

impl BlendPlan {
    pub fn of(world: &World) -> Self {
        let mut plan = Self { parts: Vec::new(), width: 0 };
        for (number, info) in world.schema.components().filter(|(_, info)| info.blend_lanes > 0) {
            plan.parts.push((number, plan.width..plan.width + info.blend_lanes));
            plan.width += info.blend_lanes;
        }
        plan
    }

    /// The lanes of one component within an entity's.
    pub fn part<'a>(&self, number: usize, lanes: &'a [Fx]) -> &'a [Fx] {
        self.parts
            .iter()
            .find(|part| part.0 == number)
            .and_then(|part| lanes.get(part.1.clone()))
            .unwrap_or(&[])
    }

    /// Writes what takes the entity of `from` to that of `to`; zero for a component that either
    /// lacks.
    pub fn difference(&self, entity: Entity, to: &World, from: &World, out: &mut [Fx]) {
        for (number, lanes) in &self.parts {
            let (to, from, out) = (to.store(*number), from.store(*number), &mut out[lanes.clone()]);
            match to
                .index()
                .row_of(entity)
                .and_then(|row| Some((row, from.index().row_of(entity)?)))
            {
                Some((row, from_row)) => to.difference(row, (from, from_row), out),
                None => out.fill(Fx::ZERO),
            }
        }
    }

    pub fn nudge(&self, entity: Entity, world: &mut World, by: &[Fx]) {
        for (number, lanes) in &self.parts {
            let by = &by[lanes.clone()];
            if let Some(row) = world.store(*number).index().row_of(entity).filter(|_| !is_zero(by))
            {
                world.store_mut(*number).nudge(row, by);
            }
        }
    }

    /// Whether `lanes` would move the entity further than `distance`. For one whose position does
    /// not blend, each lane counts as a distance.
    pub fn moves_past(&self, entity: Entity, world: &World, lanes: &[Fx], distance: Fx) -> bool {
        // Positions are sums of lanes, so small lanes settle it without a look at the world.
        if lanes.iter().all(|lane| lane.abs() <= distance / 2) {
            return false;
        }
        let moved = self.parts.iter().find_map(|(number, part)| {
            let store = world.store(*number);
            let row = store.index().row_of(entity)?;
            Some(
                !store
                    .position(row)?
                    .is_within(store.pose_nudged(row, [&lanes[part.clone()], &[]]).0?, distance),
            )
        });
        moved.unwrap_or_else(|| lanes.iter().any(|lane| lane.abs() > distance))
    }
}

pub(super) fn is_zero(lanes: &[Fx]) -> bool {
    lanes.iter().all(|&lane| lane == Fx::ZERO)
}

/// Lanes for each of some entities.
#[derive(Default)]
pub(super) struct LaneTable {
    pub index: Index,
    pub lanes: Vec<Fx>,
}

impl LaneTable {
    pub fn clear(&mut self) {
        if !self.index.entities().is_empty() {
            self.index.clear();
            self.lanes.clear();
        }
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.index.copy_from(&source.index);
        self.lanes.clear();
        self.lanes.reserve_exact(source.lanes.capacity());
        self.lanes.extend_from_slice(&source.lanes);
    }

    pub fn push(&mut self, entity: Entity, lanes: impl IntoIterator<Item = Fx>) {
        self.index.push(entity);
        self.lanes.extend(lanes);
    }

    #[inline]
    pub fn row(&self, row: usize, width: usize) -> &[Fx] {
        &self.lanes[row * width..][..width]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize, width: usize) -> &mut [Fx] {
        &mut self.lanes[row * width..][..width]
    }
}
