//! The static colliders in integer form with their tree, derived from the world when they change.

use retick::math::Vec2;
use retick::{Entity, Version, World};

use crate::broad::Tree;
use crate::flat::geometry::{Corner, Hull, Local, MAX_OUTLINE, Outline};
use crate::flat::{Collider, Scenery};
use crate::format::{MARGIN, Units};
use crate::material::{Layers, Surface};

/// A collider in integer form.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub entity: Entity,
    pub outline: Outline,
    pub surface: Surface,
    pub layers: Layers,
    pub sensor: bool,
    pub one_way: bool,
}

impl Piece {
    /// None for a shape that is out of range. The corners are at the front of `corners`.
    #[inline]
    pub fn new(
        entity: Entity,
        collider: &Collider,
        units: &Units,
        corners: &mut [Corner; MAX_OUTLINE],
    ) -> Option<Self> {
        let Collider { shape, material, layers, sensor, one_way } = collider;
        let outline = shape.outline(units, corners).ok()?;
        Some(Self {
            entity,
            outline,
            surface: Surface::of(material),
            layers: *layers,
            sensor: *sensor,
            one_way: *one_way,
        })
    }
}

/// A static collider. Its corners are turned already.
pub(crate) struct Fixture {
    pub piece: Piece,
    pub body: Entity,
    pub position: Vec2,
    pub rotation: Local,
}

#[derive(Default)]
pub(crate) struct Level {
    source: Option<(Version, u32)>,
    /// One for each leaf of the tree.
    pub fixtures: Vec<Fixture>,
    corners: Vec<Corner>,
    pub tree: Tree<2>,
}

impl Level {
    #[inline]
    pub fn refresh(&mut self, world: &World, units: &Units) {
        let source = world.column::<Scenery>().version().map(|version| (version, units.scale_bits));
        if source.is_none() || source != self.source {
            self.source = source;
            self.rebuild(world, units);
        }
    }

    fn rebuild(&mut self, world: &World, units: &Units) {
        self.fixtures.clear();
        self.corners.clear();
        let mut unturned = [Corner::default(); MAX_OUTLINE];
        for (entity, scenery) in world.iter::<Scenery>() {
            if let Some(mut piece) = Piece::new(entity, &scenery.collider, units, &mut unturned) {
                let rotation = Local::from_rotation(scenery.rotation);
                piece.outline = piece.outline.turn_into(&unturned, rotation, &mut self.corners);
                let (body, position) = (
                    scenery.part_of.unwrap_or(entity),
                    scenery.position.map(|at| units.confine(at)),
                );
                self.fixtures.push(Fixture { piece, body, position, rotation });
            }
        }
        let aabb = |fixture: &Fixture| {
            fixture.piece.outline.hull(&self.corners).aabb(fixture.position, MARGIN / 2, units)
        };
        self.tree.rebuild(self.fixtures.iter().map(aabb));
    }

    #[inline(always)]
    pub fn hull(&self, fixture: &Fixture) -> Hull<'_> {
        fixture.piece.outline.hull(&self.corners)
    }
}
