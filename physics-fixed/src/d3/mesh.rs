//! Static triangle meshes: checked once, and then kept in the world as a list that is never
//! written.

use retick::math::{Quat, Vec3};
use retick::{Entity, Stage, World};

use super::bodies::check_place;
use crate::error::{MeshError, PhysicsError};
use crate::format::{MAX_REACH, Units};
use crate::material::{Layers, Material};
use crate::solid::geometry::{Triangle, V3};
use crate::solid::level::is_mesh;
use crate::solid::local::Turn;
use crate::solid::{Collider, Facet, Scenery, Settings, Shape};

/// What [`add_mesh`] takes. Both sides of a triangle are solid, so winding does not matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeshDef<'a> {
    /// Each within 500 m of the mesh's origin.
    pub vertices: &'a [Vec3],
    /// Three indices into `vertices` each.
    pub triangles: &'a [[u32; 3]],
    /// Where the mesh's origin is.
    pub position: Vec3,
    /// How the mesh is turned.
    pub rotation: Quat,
    /// Its surface.
    pub material: Material,
    /// What it meets.
    pub layers: Layers,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

/// Makes `entity` a static mesh. Despawning it, or [`remove_body`](super::remove_body), takes the
/// mesh away.
///
/// # Errors
/// If [`setup`](super::setup) has not been called, the entity is gone or is a body or a collider
/// already, or the pose or the material is out of range. A bad vertex or triangle gives a
/// [`MeshError`] that names it.
pub fn add_mesh(stage: &mut Stage, entity: Entity, def: &MeshDef) -> Result<(), PhysicsError> {
    let units = Settings::units_of(stage);
    check_place(stage, entity, def.position, def.rotation)?;
    def.material.check(&units)?;
    def.check(entity, &units).map_err(PhysicsError::Mesh)?;

    let is_live = |facet: &&Facet| is_mesh(stage, facet.mesh);
    let mut facets: Vec<Facet> = stage.list::<Facet>().iter().filter(is_live).copied().collect();
    facets.extend(def.triangles.iter().map(|indices| def.facet(entity, &units, indices)));
    stage.set_list(&facets);
    let MeshDef { position, rotation, material, layers, .. } = *def;
    let collider = Collider { shape: Shape::Mesh, material, layers, sensor: false };
    stage.insert(entity, Scenery { position, rotation, collider });
    Ok(())
}

/// The corners in the world of each triangle of a mesh, for drawing it.
pub fn mesh_triangles(world: &World, mesh: Entity) -> impl Iterator<Item = [Vec3; 3]> {
    let (units, scenery) =
        (Settings::units_of(world), world.get::<Scenery>(mesh).filter(|_| is_mesh(world, mesh)));
    scenery.into_iter().flat_map(move |scenery| {
        let axes = Turn::new(scenery.rotation).axes();
        let place = move |corner: [i32; 3]| {
            scenery.position + units.lengths_fx(V3::from(corner).over(&axes))
        };
        world
            .list::<Facet>()
            .iter()
            .filter(move |facet| facet.mesh == mesh)
            .map(move |facet| facet.corners.map(place))
    })
}

impl MeshDef<'_> {
    fn facet(&self, mesh: Entity, units: &Units, indices: &[u32; 3]) -> Facet {
        Facet {
            mesh,
            corners: indices.map(|index| units.lengths(self.vertices[index as usize]).words()),
        }
    }

    fn check(&self, mesh: Entity, units: &Units) -> Result<(), MeshError> {
        if self.triangles.is_empty() {
            return Err(MeshError::Empty);
        }
        if let Some(vertex) =
            self.vertices.iter().position(|vertex| units.length(vertex.length()) > MAX_REACH)
        {
            return Err(MeshError::VertexOutOfRange { vertex });
        }
        let vertices = self.vertices.len();
        for (triangle, indices) in self.triangles.iter().enumerate() {
            if let Some(&index) = indices.iter().find(|&&index| index as usize >= vertices) {
                return Err(MeshError::IndexOutOfRange { triangle, index, vertices });
            }
            let (_, corners) = self.facet(mesh, units, indices).placed(&[V3::X, V3::Y, V3::Z]);
            if Triangle::new(corners)
                .is_none_or(|placed| placed.width() < i64::from(units.ranges.least_size))
            {
                return Err(MeshError::DegenerateTriangle { triangle });
            }
        }
        Ok(())
    }
}
