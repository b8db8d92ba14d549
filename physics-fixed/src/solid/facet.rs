//! The triangles of static meshes, as the world holds them.

use retick::{Entity, State};

use super::geometry::V3;
use crate::format::MAX_REACH;

/// One triangle, in local lengths from the origin of its mesh.
#[derive(State, Clone, Copy)]
pub(crate) struct Facet {
    pub mesh: Entity,
    pub corners: [[i32; 3]; 3],
}

impl Facet {
    /// Its centre from the mesh's origin and its corners around that, turned by `axes`.
    pub fn placed(&self, axes: &[V3; 3]) -> (V3, [V3; 3]) {
        let [a, b, c] = self
            .corners
            .map(|corner| V3::from(corner).clamped(V3::from([MAX_REACH; 3])).over(axes));
        let centre = (a + b + c).map(|sum| sum / 3);
        (centre, [a - centre, b - centre, c - centre])
    }
}
