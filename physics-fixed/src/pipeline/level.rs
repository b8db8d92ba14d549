//! The static colliders in integer form with their trees, derived from the world when they change.

use retick::{Entity, World};

use super::changes::{LevelExtras, Versions};
use super::dimension::{Dimension, Placed, Turn, per_axis};
use super::piece::{Extras, Piece};
use crate::broad::{Aabb, Tree, trim};
use crate::format::{BOX_BITS, LENGTH_BITS, MARGIN, Units};
use crate::vector::V3;

/// A static collider, or one triangle of a mesh. Its shape is turned already.
pub(crate) struct Fixture<S: Dimension> {
    pub piece: Piece<S>,
    /// The raw `Fx` of its origin.
    pub position: V3,
    pub turn: Turn,
    /// Its entity's row among the scenery, and its place among that entity's triangles.
    pub row: u32,
    pub facet: u32,
}

#[derive(Default)]
pub(crate) struct StepLevel<S: Dimension, const D: usize> {
    source: (Versions, Units),
    pub extras: LevelExtras,
    /// Counts the builds.
    pub generation: u64,
    /// One for each leaf of the tree, in order of row and then of facet.
    pub fixtures: Vec<Fixture<S>>,
    pub pool: Vec<S::Corner>,
    pub tree: Tree<D>,
    /// The leaves that are sensors, and a tree of those alone.
    pub sensors: Vec<u32>,
    pub sensor_tree: Tree<D>,
}

/// The box from `centre - half` to `centre + half` about a position.
#[inline(always)]
pub(super) fn box_around<const D: usize>(
    position: V3,
    centre: V3,
    half: V3,
    units: &Units,
) -> Aabb<D> {
    let cell = |axis: usize| (position.0[axis] >> (32 - BOX_BITS + units.scale_bits)) as i32;
    let steps = |length: i64| (length >> (LENGTH_BITS - BOX_BITS)) as i32;
    // Both terms are rounded down, which can lose a step between them: the upper bound adds it
    // back.
    Aabb {
        min: std::array::from_fn(|axis| cell(axis) + steps(centre.0[axis] - half.0[axis])),
        max: std::array::from_fn(|axis| cell(axis) + steps(centre.0[axis] + half.0[axis]) + 1),
    }
}

impl<S: Dimension, const D: usize> StepLevel<S, D> {
    #[inline]
    pub fn refresh(&mut self, world: &World, units: &Units) {
        let source = (S::scenery_versions(world), *units);
        let extras_changed =
            self.extras.changed(S::level_extra_versions(world), || S::level_extra_digest(world));
        if extras_changed || source.0.is_none() || source != self.source {
            self.source = source;
            self.rebuild(world, units);
        }
    }

    fn rebuild(&mut self, world: &World, units: &Units) {
        self.generation += 1;
        self.fixtures.clear();
        self.pool.clear();
        S::visit_level(world, units, &mut self.pool, |placed, pool| {
            let Placed { form, entity, body, row, facet, position, turn } = placed;
            // Only what is of the level is watched for changes, so nothing else may be read here.
            let lender =
                if body == entity || S::scenery(world, body).is_some() { body } else { entity };
            let extras = Extras::of::<S>(world, entity, lender);
            let piece = Piece::new([entity, body], form, &extras, pool, units);
            let position = V3(per_axis::<S, _>(|axis| position[axis].raw()));
            self.fixtures.push(Fixture { piece, position, turn, row, facet });
        });
        trim(&mut self.fixtures);
        trim(&mut self.pool);
        // `find` searches in this order, and the leaves' order is that of a body's contacts.
        self.fixtures.sort_unstable_by_key(|fixture| (fixture.row, fixture.facet));
        let aabb = |Fixture { piece, position, .. }: &Fixture<S>| {
            // Each box of a pair has half of the margin.
            let half =
                V3::from(piece.core[1]).map(|part| part + i64::from(piece.radius + MARGIN / 2));
            box_around(*position, piece.core[0].into(), half, units)
        };
        self.tree.rebuild(self.fixtures.iter().map(aabb));
        self.sensors.clear();
        self.sensors.extend(
            (0..self.fixtures.len() as u32)
                .filter(|&leaf| self.fixtures[leaf as usize].piece.sensor),
        );
        self.sensor_tree
            .rebuild(self.sensors.iter().map(|&leaf| aabb(&self.fixtures[leaf as usize])));
    }

    #[inline(always)]
    pub fn view(&self, leaf: u32) -> S::View<'_> {
        S::view(&self.fixtures[leaf as usize].piece.shape, &self.pool)
    }

    /// The fixture that a contact names.
    pub fn find(&self, world: &World, collider: Entity, facet: u32) -> Option<&Fixture<S>> {
        let key = (S::scenery(world, collider)?.0 as u32, facet);
        Some(
            &self.fixtures[self
                .fixtures
                .binary_search_by_key(&key, |fixture| (fixture.row, fixture.facet))
                .ok()?],
        )
    }
}
