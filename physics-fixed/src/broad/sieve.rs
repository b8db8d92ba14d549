//! A coarse map of where the awake bodies are, which dismisses a distant frozen or sleeping body in
//! one look-up.

use super::aabb::Aabb;

/// A box that covers more cells than this lets everything through.
const MAX_MARKS: u64 = 1024;

#[derive(Default)]
pub(crate) struct Sieve<const D: usize> {
    /// A wrapping grid, with a bit for each cell along the first axis.
    rows: Vec<u64>,
    cell_bits: u32,
}

impl<const D: usize> Sieve<D> {
    const ROW_BITS: u32 = 8 / (D as u32 - 1);

    /// Marks every point within `reach` of one of `boxes`.
    pub fn rebuild(&mut self, boxes: impl IntoIterator<Item = Aabb<D>>, reach: i32) {
        self.cell_bits = reach.max(1).ilog2() + 1;
        self.rows.clear();
        self.rows.resize(1 << 8, 0);
        for aabb in boxes {
            let aabb = aabb.grown(reach);
            let (low, high) = (self.cell(aabb.min), self.cell(aabb.max));
            let count = |axis: usize| high[axis].abs_diff(low[axis]) + 1;
            if (1..D).map(|axis| u64::from(count(axis))).product::<u64>() > MAX_MARKS {
                return self.rows.fill(u64::MAX);
            }
            // The rotation wraps the run of cells as `passes` wraps a cell.
            let marks = (u64::MAX >> (64 - count(0).min(64))).rotate_left(low[0] as u32);
            let mut cell = low;
            'rows: loop {
                self.rows[Self::row(cell)] |= marks;
                for axis in 1..D {
                    if cell[axis] < high[axis] {
                        cell[axis] += 1;
                        continue 'rows;
                    }
                    cell[axis] = low[axis];
                }
                break;
            }
        }
    }

    /// False only if `point` is further than the reach from every box.
    #[inline]
    pub fn passes(&self, point: [i32; D]) -> bool {
        let cell = self.cell(point);
        self.rows[Self::row(cell)] >> (cell[0] & 63) & 1 != 0
    }

    #[inline]
    fn cell(&self, point: [i32; D]) -> [i32; D] {
        point.map(|at| at >> self.cell_bits)
    }

    #[inline]
    fn row(cell: [i32; D]) -> usize {
        (1..D).fold(0, |row, axis| {
            row << Self::ROW_BITS | cell[axis] as usize & ((1 << Self::ROW_BITS) - 1)
        })
    }
}
