//! Where the static colliders are, which is all that a query needs to have ready of them.

use retick::{Version, World};

use super::Scenery;
use super::geometry::{Corner, Local, MAX_OUTLINE};
use crate::broad::Tree;
use crate::format::{MARGIN, Units};

#[derive(Default)]
pub(crate) struct LevelTree {
    source: Option<(Version, u32)>,
    /// The row of [`Scenery`] of each leaf.
    pub rows: Vec<u32>,
    pub tree: Tree<2>,
    turned: Vec<Corner>,
}

impl LevelTree {
    #[inline]
    pub fn refresh(&mut self, world: &World, units: &Units) {
        let source = world.column::<Scenery>().version().map(|version| (version, units.scale_bits));
        if source.is_none() || source != self.source {
            self.source = source;
            self.rebuild(world, units);
        }
    }

    fn rebuild(&mut self, world: &World, units: &Units) {
        let (Self { rows, tree, turned, .. }, mut corners) =
            (self, [Corner::default(); MAX_OUTLINE]);
        rows.clear();
        tree.rebuild(world.iter::<Scenery>().zip(0..).filter_map(|((_, scenery), row)| {
            let outline = scenery.collider.shape.outline(units, &mut corners).ok()?;
            turned.clear();
            let outline =
                outline.turn_into(&corners, Local::from_rotation(scenery.rotation), turned);
            rows.push(row);
            Some(outline.hull(turned).aabb(
                scenery.position.map(|at| units.confine(at)),
                MARGIN / 2,
                units,
            ))
        }));
    }
}
