//! A bounding-volume tree over the level, built once and walked without a stack.

use std::ops::ControlFlow;

use super::aabb::Aabb;
use super::occupancy::Occupancy;

#[derive(Clone, Copy)]
struct TreeNode<const D: usize> {
    aabb: Aabb<D>,
    /// The node after this one's descendants. A leaf has none.
    skip: u32,
    id: u32,
}

#[derive(Default)]
pub(crate) struct Tree<const D: usize> {
    nodes: Vec<TreeNode<D>>,
    /// In order of their ids, between builds.
    leaves: Vec<(Aabb<D>, u32)>,
    occupancy: Occupancy,
    /// Counts the builds, so that what was derived from an earlier one is noticed.
    generation: u64,
}

impl<const D: usize> Tree<D> {
    /// Replaces the tree. Each box is known by its place in `boxes`.
    pub fn rebuild(&mut self, boxes: impl IntoIterator<Item = Aabb<D>>) {
        self.generation += 1;
        self.leaves.clear();
        self.leaves.extend(boxes.into_iter().zip(0..));
        self.nodes.clear();
        if !self.leaves.is_empty() {
            build(&mut self.nodes, &mut self.leaves);
            for (node, next) in self.nodes.iter().zip(1..) {
                if node.skip == next {
                    self.leaves[node.id as usize] = (node.aabb, node.id);
                }
            }
            self.occupancy.rebuild(&self.nodes[0].aabb, self.leaves.iter().map(|leaf| &leaf.0));
        }
        trim(&mut self.nodes);
        trim(&mut self.leaves);
    }

    pub(super) fn len(&self) -> usize {
        self.leaves.len()
    }

    #[inline(always)]
    pub(super) fn leaf(&self, id: u32) -> &Aabb<D> {
        &self.leaves[id as usize].0
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    /// Visits, in no promised order, each leaf that passes `test` along with all the boxes around
    /// it.
    #[inline]
    pub fn search(
        &self,
        mut test: impl FnMut(&Aabb<D>) -> bool,
        mut visit: impl FnMut(u32, &Aabb<D>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut at = 0;
        while let Some(node) = self.nodes.get(at) {
            at += 1;
            if !test(&node.aabb) {
                at = node.skip as usize;
            } else if node.skip as usize == at {
                // Nodes are in depth-first order, so a leaf is one that skips to the very next.
                visit(node.id, &node.aabb)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Visits, in no promised order, each leaf that overlaps `probe`.
    #[inline]
    pub fn overlapping(&self, probe: &Aabb<D>, mut visit: impl FnMut(u32)) {
        if !self.occupancy.may_meet(probe) {
            return;
        }
        let _ = self.search(
            |aabb| aabb.overlaps(probe),
            |id, _| {
                visit(id);
                ControlFlow::Continue(())
            },
        );
    }
}

/// Gives back most of the room that doubling left in what was derived from a large level.
pub(crate) fn trim<T>(items: &mut Vec<T>) {
    if items.capacity() > items.len() + items.len() / 8 + 4096 {
        items.shrink_to(items.len() + items.len() / 32);
    }
}

/// Splits at the median of the axis on which the centres are most spread.
fn build<const D: usize>(nodes: &mut Vec<TreeNode<D>>, leaves: &mut [(Aabb<D>, u32)]) {
    let at = nodes.len();
    nodes.push(TreeNode { aabb: leaves[0].0, skip: 0, id: leaves[0].1 });
    if leaves.len() > 1 {
        // Halved first, as the sum may not fit.
        let centre = |aabb: &Aabb<D>, axis: usize| (aabb.min[axis] >> 1) + (aabb.max[axis] >> 1);
        let spread = leaves.iter().fold(Aabb::<D>::EMPTY, |spread, (aabb, _)| {
            let point = std::array::from_fn(|axis| centre(aabb, axis));
            spread.union(&Aabb { min: point, max: point })
        });
        let axis =
            (0..D).max_by_key(|&axis| spread.max[axis].abs_diff(spread.min[axis])).unwrap_or(0);
        let middle = leaves.len() / 2;
        leaves.select_nth_unstable_by_key(middle, |(aabb, _)| centre(aabb, axis));
        build(nodes, &mut leaves[..middle]);
        let second = nodes.len();
        build(nodes, &mut leaves[middle..]);
        nodes[at].aabb = nodes[at + 1].aabb.union(&nodes[second].aabb);
    }
    nodes[at].skip = nodes.len() as u32;
}
