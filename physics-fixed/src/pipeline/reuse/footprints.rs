//! The boxes of a memo's bodies, to be searched a few times.
//!
//! By its next search a memo has left the cache, and following the chains of [`Bins`] would wait
//! for each link. So until searches have cost enough to pay for filing there, they scan a few
//! strips of one array, which is sorted along the first axis.

use crate::broad::{Aabb, Bins};

/// Cells are numbered modulo this.
const STRIPS: usize = 256;
/// So many boxes are looked at again if one is longer than usual.
const BLOCK: usize = 64;
/// Filing a box in the bins costs about as much as scanning so many.
const SCANS_PER_FILING: usize = 16;

#[derive(Default)]
pub(super) struct Footprints<const D: usize> {
    bins: Bins<D>,
    /// Strip `n` is `entries[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    /// A row, and in the low byte the cell of its box along the last axis.
    entries: Vec<u32>,
    /// Working memory: the cell of each box, and the rows that a search has found.
    cells: Vec<u16>,
    found: Vec<u32>,
    /// Cells have a side of 2 to this power, which is over half of `usual_extent`.
    cell_bits: u32,
    usual_extent: u32,
    /// The rows that have had a longer box than that, or have left the cell of their entry.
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
        debug_assert!(boxes.len() < 1 << 24, "an entry has room for the row");
        // The second longest of the sample and a quarter more, so that few boxes are longer.
        let usual = extent.saturating_add(extent / 4).clamp(1, 1 << 30);
        (self.usual_extent, self.cell_bits, self.scanned) = (usual, usual.ilog2(), 0);
        self.cells.resize(boxes.len(), 0);
        self.strays.clear();
        for ((block, cells), start) in
            boxes.chunks(BLOCK).zip(self.cells.chunks_mut(BLOCK)).zip((0..).step_by(BLOCK))
        {
            if find_cells(block, usual, cells) {
                let longer = block.iter().zip(start..).filter(|(aabb, _)| aabb.extent() > usual);
                self.strays.extend(longer.map(|(_, row)| row));
            }
        }
        self.entries.resize(boxes.len(), 0);
        sort_into_strips(&self.cells, &mut self.entries)[..].clone_into(&mut self.starts);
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
        let [(first, strips), (lowest, height)] = [0, D - 1].map(|axis| {
            // A box of usual size that meets the probe has its lowest corner no further back.
            let low = (i64::from(probe.min[axis]) - i64::from(self.usual_extent)) >> self.cell_bits;
            (low as u8, (i64::from(probe.max[axis] >> self.cell_bits) - low).clamp(0, 255) as u8)
        });
        let (first, end) = (usize::from(first), usize::from(first) + usize::from(strips) + 1);
        let spans = [[first, end.min(STRIPS)], [0, end.saturating_sub(STRIPS)]]
            .map(|[from, to]| &self.entries[self.starts[from] as usize..self.starts[to] as usize]);
        let scanned = self.strays.len() + spans[0].len() + spans[1].len();
        self.scanned += scanned;
        self.found.resize(self.found.len().max(scanned), 0);
        let (found, boxes, mut len) = (&mut self.found[..], self.bins.boxes(), self.strays.len());
        found[..len].copy_from_slice(&self.strays);
        // Each is written whether it stays or not, since a branch here could not be predicted.
        for span in spans {
            for &entry in span {
                found[len] = entry >> 8;
                len += usize::from((entry as u8).wrapping_sub(lowest) <= height);
            }
        }
        // Cells wrap, and an entry may be out of date, so each is tested in full.
        let mut kept = 0;
        for at in 0..len {
            found[kept] = found[at];
            kept += usize::from(boxes[found[at] as usize].overlaps(probe));
        }
        found[..kept].iter().for_each(|&row| visit(row));
    }
}

/// That of a box's lowest corner: its strip in the high byte, and in the low its place along the
/// last axis.
#[inline(always)]
fn cell_of<const D: usize>(aabb: &Aabb<D>, cell_bits: u32) -> u16 {
    ((aabb.min[0] >> cell_bits) << 8 | (aabb.min[D - 1] >> cell_bits) & 255) as u16
}

/// Says whether any box may be longer than `usual`. With no branch, it becomes vector code.
#[inline(never)]
fn find_cells<const D: usize>(boxes: &[Aabb<D>], usual: u32, cells: &mut [u16]) -> bool {
    let (cell_bits, mut excess) = (usual.ilog2(), 0);
    for (aabb, cell) in boxes.iter().zip(cells) {
        *cell = cell_of(aabb, cell_bits);
        for axis in 0..D {
            let extent = aabb.max[axis].wrapping_sub(aabb.min[axis]) as u32;
            excess |= usual.wrapping_sub(extent) | extent;
        }
    }
    excess >> 31 != 0
}

/// Fills `entries`, and returns where each strip begins.
#[inline(never)]
fn sort_into_strips(cells: &[u16], entries: &mut [u32]) -> [u32; STRIPS + 1] {
    let (mut ends, mut count) = ([0; STRIPS + 1], 0);
    cells.iter().for_each(|&cell| ends[usize::from(cell >> 8)] += 1);
    // Each now becomes the end of its strip, and comes down to its start as that is filled.
    for end in &mut ends {
        count += *end;
        *end = count;
    }
    for (row, &cell) in cells.iter().enumerate() {
        let end = &mut ends[usize::from(cell >> 8)];
        *end -= 1;
        entries[*end as usize] = (row as u32) << 8 | u32::from(cell & 255);
    }
    ends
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
