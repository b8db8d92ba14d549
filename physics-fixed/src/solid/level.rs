//! The static colliders and the triangles of the meshes, placed and in a tree. It is derived, never
//! saved.

use retick::math::{Fx, Quat, Vec3};
use retick::{Entity, Version, World, columns};

use super::facet::Facet;
use super::geometry::{self, Convex, Core, Triangle, V3, to_fx};
use super::local::Turn;
use super::{Collider, Hull, Part, Scenery, Shape};
use crate::broad::{Aabb, Tree};
use crate::format::Units;
use crate::material::{Layers, Surface};
use crate::pipeline::{LevelExtras, digest_with, versions};

/// A collider, or one triangle of a mesh, where it is in the world.
pub(crate) struct Piece {
    pub entity: Entity,
    pub body: Entity,
    /// Its entity's row among the scenery, or among the colliders if it moves.
    pub owner: u32,
    /// Its place among the triangles of all meshes, or 0.
    pub facet: u32,
    pub moves: bool,
    pub layers: Layers,
    pub sensor: bool,
    pub surface: Surface,
    pub position: Vec3,
    pub convex: Convex,
}

impl Piece {
    pub fn new(
        entity: Entity,
        owner: usize,
        collider: &Collider,
        position: Vec3,
        convex: Convex,
    ) -> Self {
        let (layers, sensor, surface) =
            (collider.layers, collider.sensor, Surface::of(&collider.material));
        Self {
            entity,
            body: entity,
            owner: owner as u32,
            facet: 0,
            moves: false,
            layers,
            sensor,
            surface,
            position,
            convex,
        }
    }

    /// Breaks ties between hits: the level first, then the oldest.
    pub fn rank(&self) -> (bool, u32, u32) {
        (self.moves, self.owner, self.facet)
    }

    fn bounds(&self, units: &Units) -> Aabb<3> {
        let side = |sign: i64| {
            let reach = V3([V3::X, V3::Y, V3::Z].map(|axis| self.convex.reach(axis.signed(sign))));
            units.bounds(self.position, reach, V3::ZERO)
        };
        Aabb { min: side(-1).min, max: side(1).max }
    }
}

/// The shape of a collider, which may be its hull. None for a mesh, or a hull that is out of range.
#[inline]
pub(crate) fn convex_of(
    world: &World,
    collider: Entity,
    shape: &Shape,
    units: &Units,
    rotation: Quat,
) -> Option<Convex> {
    shape.convex(units, rotation).or_else(|| {
        let polytope = world.get::<Hull>(collider)?.polytope(units).ok()?.into();
        Some(Convex {
            core: Core::Hull(geometry::Hull { polytope, axes: Turn::new(rotation).axes() }),
            radius: 0,
        })
    })
}

/// A cheap bound on how far a collider reaches from its origin.
#[inline]
pub(crate) fn rough_reach_of(world: &World, collider: Entity, shape: &Shape) -> Fx {
    if *shape == Shape::Mesh {
        world.get::<Hull>(collider).map_or(Fx::ZERO, Hull::rough_reach)
    } else {
        shape.rough_reach()
    }
}

/// Whether the facets that name `entity` count. Those of a removed mesh stay listed until the next
/// is added, and the entity may since have become a hull, whose shape is [`Shape::Mesh`] too.
pub(crate) fn is_mesh(world: &World, entity: Entity) -> bool {
    world.get::<Scenery>(entity).is_some_and(|scenery| scenery.collider.shape == Shape::Mesh)
        && !world.has::<Hull>(entity)
}

/// Visits the pieces of the level whose centre and rough reach pass `is_near`.
pub(crate) fn visit_pieces(
    world: &World,
    units: &Units,
    is_near: impl Fn(Vec3, Fx) -> bool,
    mut visit: impl FnMut(Piece),
) {
    let scenery = world.column::<Scenery>();
    for (row, (entity, Scenery { position, rotation, collider })) in scenery.iter().enumerate() {
        let position = units.inside(*position);
        if is_near(position, rough_reach_of(world, entity, &collider.shape))
            && let Some(convex) = convex_of(world, entity, &collider.shape, units, *rotation)
        {
            let body = world.get::<Part>(entity).map_or(entity, |part| part.body);
            visit(Piece { body, ..Piece::new(entity, row, collider, position, convex) });
        }
    }
    let mut first = 0;
    for facets in world.list::<Facet>().chunk_by(|first, second| first.mesh == second.mesh) {
        let entity = facets[0].mesh;
        if let Some(row) = scenery.row_of(entity).filter(|_| is_mesh(world, entity)) {
            let Scenery { position, rotation, collider } = columns::at(scenery, row);
            let axes = Turn::new(*rotation).axes();
            for ((centre, corners), facet) in
                facets.iter().map(|facet| facet.placed(&axes)).zip(first..)
            {
                let position = units.inside(*position) + units.lengths_fx(centre);
                let reach = corners.into_iter().map(V3::taxicab).fold(0, i64::max);
                if is_near(position, to_fx(reach) * units.metre())
                    && let Some(triangle) = Triangle::new(corners)
                {
                    let convex = Convex { core: Core::Triangle(triangle), radius: 0 };
                    visit(Piece { facet, ..Piece::new(entity, row, collider, position, convex) });
                }
            }
        }
        first += facets.len() as u32;
    }
}

/// Of the stores beside [`Scenery`] that say what a static collider is.
#[inline]
pub(super) fn form_versions(world: &World) -> [Option<Version>; 2] {
    [world.column::<Hull>().version(), world.column::<Part>().version()]
}

/// Stands for what static colliders have in those.
pub(super) fn form_digest(world: &World) -> u64 {
    digest_with::<Hull, Scenery>(digest_with::<Part, Scenery>(0, world), world)
}

#[derive(Default)]
pub(crate) struct Level {
    extras: LevelExtras,
    /// One for each leaf of the tree.
    pub pieces: Vec<Piece>,
    pub tree: Tree<3>,
    built_from: Option<(Version, Version, u32)>,
}

impl Level {
    pub fn refresh(&mut self, world: &World, units: &Units) {
        let extras_changed =
            self.extras.changed(versions(form_versions(world)), || form_digest(world));
        let versions = world.column::<Scenery>().version().zip(world.list_version::<Facet>());
        let source = versions.map(|(scenery, facets)| (scenery, facets, units.scale_bits));
        if extras_changed || source.is_none() || source != self.built_from {
            self.built_from = source;
            self.pieces.clear();
            visit_pieces(world, units, |_, _| true, |piece| self.pieces.push(piece));
            self.tree.rebuild(self.pieces.iter().map(|piece| piece.bounds(units)));
        }
    }
}
