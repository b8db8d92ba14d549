//! A coarse picture of where a tree has leaves. Most bodies are in open space, and one look at it
//! spares them the walk.

use super::aabb::Aabb;

const CELLS: usize = 64;

/// A bit for each cell of a grid over the first two axes. The outer cells have no end.
pub(super) struct Occupancy {
    origin: [i32; 2],
    /// A cell's sides are 2 to these powers.
    shifts: [u32; 2],
    rows: [u64; CELLS],
}

impl Default for Occupancy {
    fn default() -> Self {
        Self { origin: [0; 2], shifts: [0; 2], rows: [0; CELLS] }
    }
}

impl Occupancy {
    pub fn rebuild<'a, const D: usize>(
        &mut self,
        bounds: &Aabb<D>,
        leaves: impl Iterator<Item = &'a Aabb<D>>,
    ) {
        let shift = |axis: usize| {
            u32::BITS - (bounds.max[axis].abs_diff(bounds.min[axis]) / CELLS as u32).leading_zeros()
        };
        *self = Self {
            origin: [bounds.min[0], bounds.min[1]],
            shifts: [shift(0), shift(1)],
            ..Self::default()
        };
        for leaf in leaves {
            let (columns, [first, last]) = self.cover(leaf);
            (first..=last).for_each(|row| self.rows[row] |= columns);
        }
    }

    /// Whether `probe` may overlap a leaf.
    #[inline]
    pub fn may_meet<const D: usize>(&self, probe: &Aabb<D>) -> bool {
        let (columns, [first, last]) = self.cover(probe);
        // A taller one is left to the tree.
        last > first + 2
            || (self.rows[first] | self.rows[(first + last) / 2] | self.rows[last]) & columns != 0
    }

    /// A bit for each column that a box lies in, and its first and last row.
    #[inline(always)]
    fn cover<const D: usize>(&self, aabb: &Aabb<D>) -> (u64, [usize; 2]) {
        let cells = |axis: usize| {
            let cell =
                |at: i32| (i64::from(at) - i64::from(self.origin[axis])) >> self.shifts[axis];
            let within = |at: i32| cell(at).clamp(0, CELLS as i64 - 1) as usize;
            [within(aabb.min[axis]), within(aabb.max[axis])]
        };
        let [left, right] = cells(0);
        (u64::MAX << left & u64::MAX >> (CELLS - 1 - right), cells(1))
    }
}
