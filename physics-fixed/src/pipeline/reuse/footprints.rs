//! The boxes of a memo's bodies, to be searched a few times.
//!
//! By its next search a memo has left the cache, and following the chains of [`Bins`] would wait
//! for each link. So until there have been enough searches to pay for filing, they scan a byte for
//! each axis of each box.

use std::array::from_fn;

use crate::broad::{Aabb, Bins};

/// A block holds a cell of this many boxes, which the compiler compares in a few vector
/// instructions.
const LANES: usize = 64;
/// Filing the boxes costs about this many scans.
const MOST_SCANS: u32 = 128;

#[derive(Default)]
pub(super) struct Footprints<const D: usize> {
    bins: Bins<D>,
    /// The cell of each box's lowest corner, modulo 256.
    cells: Vec<[[u8; LANES]; D]>,
    /// Cells have a side of 2 to this power, which is over half of `usual_extent`.
    cell_bits: u32,
    usual_extent: u32,
    /// The rows that have had a longer box than that.
    outsized: Vec<u32>,
    scans: u32,
}

impl<const D: usize> Footprints<D> {
    #[inline]
    pub fn boxes(&self) -> &[Aabb<D>] {
        self.bins.boxes()
    }

    /// Lets `edit` change all of them.
    #[inline]
    pub fn edit(&mut self, edit: impl FnOnce(&mut Vec<Aabb<D>>)) {
        edit(self.bins.boxes_mut());
        let (boxes, extent) = (self.bins.boxes(), self.bins.sampled_extents()[7]);
        // The second longest of the sample and a quarter more, so that few boxes are outsized.
        let usual = extent.saturating_add(extent / 4).clamp(1, 1 << 30);
        (self.usual_extent, self.cell_bits, self.scans) = (usual, usual.ilog2(), 0);
        self.outsized.clear();
        self.cells.resize(boxes.len().div_ceil(LANES), [[0; LANES]; D]);
        for ((cells, block), first) in
            self.cells.iter_mut().zip(boxes.chunks(LANES)).zip((0..).step_by(LANES))
        {
            for (lane, aabb) in block.iter().enumerate() {
                (0..D)
                    .for_each(|axis| cells[axis][lane] = (aabb.min[axis] >> self.cell_bits) as u8);
                if aabb.extent() > usual {
                    self.outsized.push(first + lane as u32);
                }
            }
        }
    }

    /// Moves one.
    #[inline]
    pub fn set(&mut self, row: usize, aabb: Aabb<D>) {
        if aabb.extent() > self.usual_extent && self.boxes()[row].extent() <= self.usual_extent {
            self.outsized.push(row as u32);
        }
        self.bins.set(row, aabb);
        (0..D).for_each(|axis| {
            self.cells[row / LANES][axis][row % LANES] = (aabb.min[axis] >> self.cell_bits) as u8
        });
    }

    /// Visits the row of each box that overlaps `probe`, some more than once.
    #[inline]
    pub fn overlapping(&mut self, probe: &Aabb<D>, mut visit: impl FnMut(u32)) {
        if probe.is_empty() {
            return;
        }
        if self.scans == MOST_SCANS {
            self.bins.file();
            return self.bins.overlapping(probe, visit);
        }
        self.scans += 1;
        // Cells wrap, and the last word has spare lanes, so each candidate is tested in full.
        let mut offer = |row: u32| {
            if self.bins.boxes().get(row as usize).is_some_and(|aabb| aabb.overlaps(probe)) {
                visit(row);
            }
        };
        self.outsized.iter().for_each(|&row| offer(row));
        // A box of usual size that meets the probe has its lowest corner no further back than
        // this.
        let low =
            probe.min.map(|at| (i64::from(at) - i64::from(self.usual_extent)) >> self.cell_bits);
        let widths: [u8; D] = from_fn(|axis| {
            (i64::from(probe.max[axis] >> self.cell_bits) - low[axis]).clamp(0, 255) as u8
        });
        let low = low.map(|cell| cell as u8);
        for (block, cells) in self.cells.iter().enumerate() {
            let hits = hits_in(cells, low, widths);
            if hits.iter().fold(0, |any, &hit| any | hit) == 0 {
                continue;
            }
            for (word, first) in
                hits.as_chunks::<8>().0.iter().zip((block as u32 * LANES as u32..).step_by(8))
            {
                let mut bits = u64::from_le_bytes(*word);
                while bits != 0 {
                    offer(first + bits.trailing_zeros() / 8);
                    bits &= bits - 1;
                }
            }
        }
    }
}

/// A 1 for each box whose cell is within `widths` of `low`.
#[inline(always)]
fn hits_in<const D: usize>(cells: &[[u8; LANES]; D], low: [u8; D], widths: [u8; D]) -> [u8; LANES] {
    let mut hits = [1; LANES];
    for axis in 0..D {
        for (hit, cell) in hits.iter_mut().zip(&cells[axis]) {
            *hit &= u8::from(cell.wrapping_sub(low[axis]) <= widths[axis]);
        }
    }
    hits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dice::Dice;

    #[test]
    fn a_scan_and_a_search_of_the_bins_both_find_just_the_boxes_that_overlap() {
        let (mut dice, mut footprints, mut met) = (Dice::new(1), Footprints::<2>::default(), 0);
        footprints.edit(|boxes| boxes.extend((0..3000).map(|_| Aabb::random(&mut dice, 60_000))));
        for round in 0..2 * MOST_SCANS {
            (0..20).for_each(|_| {
                footprints.set(dice.below(3000) as usize, Aabb::random(&mut dice, 60_000))
            });
            let (probe, mut found) = (Aabb::random(&mut dice, 60_000), Vec::new());
            footprints.overlapping(&probe, |row| found.push(row as usize));
            found.sort_unstable();
            found.dedup();
            let expected = (0..3000).filter(|&row| footprints.boxes()[row].overlaps(&probe));
            assert_eq!(found, Vec::from_iter(expected), "round {round}");
            met += found.len();
        }
        assert!(met > 2000, "{met}");
    }
}
