//! The boxes of a memo's bodies, to be searched a few times.
//!
//! By its next search a memo has left the cache, and following the chains of [`Bins`] would wait
//! for each link. So until searches have cost enough to pay for filing there, they scan a few
//! short spans of one array, which is sorted by cell.

use crate::broad::{Aabb, Bins};

/// A step along the first axis is so many cells on in a table that wraps round. It is odd, so that
/// a long, flat level uses the whole table too.
const STRIDE: i32 = 37;
/// So many boxes are looked at again if one is longer than usual.
const BLOCK: usize = 64;
/// Filing a box in the bins costs about as much as scanning so many.
const SCANS_PER_FILING: usize = 4;

#[derive(Default)]
pub(super) struct Footprints<const D: usize> {
    bins: Bins<D>,
    /// The rows of cell `n` are `sorted[starts[n]..starts[n + 1]]`. The cells are a power of two.
    starts: Vec<u32>,
    sorted: Vec<u32>,
    /// Working memory: the cell of each box.
    cells: Vec<u32>,
    /// Cells have a side of 2 to this power, which is over `usual_extent`.
    cell_bits: u32,
    usual_extent: u32,
    /// The rows that have had a longer box than that, or have left the cell that they are sorted by.
    strays: Vec<u32>,
    scanned: usize,
}

impl<const D: usize> Footprints<D> {
    #[inline]
    pub fn boxes(&self) -> &[Aabb<D>] {
        self.bins.boxes()
    }

    #[inline]
    fn is_binned(&self) -> bool {
        self.scanned > SCANS_PER_FILING * self.boxes().len()
    }

    /// Lets `edit` change all of them.
    #[inline]
    pub fn edit(&mut self, edit: impl FnOnce(&mut Vec<Aabb<D>>)) {
        edit(self.bins.boxes_mut());
        let (boxes, extent) = (self.bins.boxes(), self.bins.sampled_extents()[7]);
        // The second longest of the sample and a quarter more, so that few boxes are longer.
        let usual = extent.saturating_add(extent / 4).clamp(1, 1 << 29);
        (self.usual_extent, self.cell_bits, self.scanned) = (usual, usual.ilog2() + 1, 0);
        self.cells.resize(boxes.len(), 0);
        self.strays.clear();
        for ((block, cells), start) in
            boxes.chunks(BLOCK).zip(self.cells.chunks_mut(BLOCK)).zip((0..).step_by(BLOCK))
        {
            if find_cells(block, usual, self.cell_bits, cells) {
                let longer = block.iter().zip(start..).filter(|(aabb, _)| aabb.extent() > usual);
                self.strays.extend(longer.map(|(_, row)| row));
            }
        }
        self.sorted.resize(boxes.len(), 0);
        self.starts.clear();
        self.starts.resize((boxes.len() / 2).next_power_of_two() + 1, 0);
        sort_by_cell(&self.cells, &mut self.starts, &mut self.sorted);
    }

    /// Moves one.
    #[inline]
    pub fn set(&mut self, row: usize, aabb: Aabb<D>) {
        let place =
            |aabb: &Aabb<D>| (cell_of(aabb, self.cell_bits), aabb.extent() > self.usual_extent);
        if place(&aabb) != place(&self.boxes()[row]) && !self.is_binned() {
            // The same few bodies are moved by each rollback.
            if !self.strays.iter().rev().take(BLOCK).any(|&stray| stray == row as u32) {
                self.strays.push(row as u32);
            }
        }
        self.bins.set(row, aabb);
    }

    /// Visits the row of each box that overlaps `probe`, some more than once.
    #[inline]
    pub fn overlapping(&mut self, probe: &Aabb<D>, mut visit: impl FnMut(u32)) {
        if probe.is_empty() {
            return;
        }
        if self.is_binned() {
            self.bins.file();
            return self.bins.overlapping(probe, visit);
        }
        let (boxes, cells) = (self.bins.boxes(), self.starts.len() - 1);
        let [(first, width), (lowest, height)] = [0, D - 1].map(|axis| {
            // A box of usual size that meets the probe has its lowest corner no further back.
            let low = (i64::from(probe.min[axis]) - i64::from(self.usual_extent)) >> self.cell_bits;
            (low as i32, (i64::from(probe.max[axis] >> self.cell_bits) - low) as usize + 1)
        });
        let (width, height) =
            if width.saturating_mul(height) < cells { (width, height) } else { (1, cells) };
        let mut scan = |rows: &[u32]| {
            self.scanned += rows.len();
            // Cells wrap, and a row may have left its own, so each is tested in full.
            rows.iter()
                .filter(|&&row| boxes[row as usize].overlaps(probe))
                .for_each(|&row| visit(row));
        };
        scan(&self.strays);
        for strip in 0..width as i32 {
            let start = cell_at(first.wrapping_add(strip), lowest) as usize & (cells - 1);
            let span =
                |from: usize, to: usize| self.starts[from] as usize..self.starts[to] as usize;
            scan(&self.sorted[span(start, cells.min(start + height))]);
            if start + height > cells {
                scan(&self.sorted[span(0, start + height - cells)]);
            }
        }
    }
}

#[inline(always)]
fn cell_at(along_first: i32, along_last: i32) -> u32 {
    along_first.wrapping_mul(STRIDE).wrapping_add(along_last) as u32
}

/// That of a box's lowest corner.
#[inline(always)]
fn cell_of<const D: usize>(aabb: &Aabb<D>, cell_bits: u32) -> u32 {
    cell_at(aabb.min[0] >> cell_bits, aabb.min[D - 1] >> cell_bits)
}

/// Says whether any box may be longer than `usual`. With no branch, it becomes vector code.
#[inline(never)]
fn find_cells<const D: usize>(
    boxes: &[Aabb<D>],
    usual: u32,
    cell_bits: u32,
    cells: &mut [u32],
) -> bool {
    let mut excess = 0;
    for (aabb, cell) in boxes.iter().zip(cells) {
        *cell = cell_of(aabb, cell_bits);
        for axis in 0..D {
            let extent = aabb.max[axis].wrapping_sub(aabb.min[axis]) as u32;
            excess |= usual.wrapping_sub(extent) | extent;
        }
    }
    excess >> 31 != 0
}

/// A counting sort. `starts` comes as zeros.
#[inline(never)]
fn sort_by_cell(cells: &[u32], starts: &mut [u32], sorted: &mut [u32]) {
    let (mask, mut count) = (starts.len() - 2, 0);
    cells.iter().for_each(|&cell| starts[cell as usize & mask] += 1);
    // Each now becomes the end of its cell, and comes down to its start as that is filled.
    for end in &mut *starts {
        count += *end;
        *end = count;
    }
    for (&cell, row) in cells.iter().zip(0..) {
        let end = &mut starts[cell as usize & mask];
        *end -= 1;
        sorted[*end as usize] = row;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dice::Dice;

    #[test]
    fn a_scan_and_a_search_of_the_bins_both_find_just_the_boxes_that_overlap() {
        let (mut dice, mut footprints, mut met) = (Dice::new(1), Footprints::<2>::default(), 0);
        footprints.edit(|boxes| boxes.extend((0..3000).map(|_| Aabb::random(&mut dice, 60_000))));
        for round in 0..400 {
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
        assert!(met > 2000 && footprints.is_binned(), "{met}");
    }
}
