//! The overlapping pairs among many moving boxes, by a counting sort into a wrapping grid.

use std::array::from_fn;
use std::ops::Range;

use super::Pair;
use super::aabb::{Aabb, Columns};
use crate::lanes::{Lanes, WIDTH};

/// Up to this many boxes, testing every pair is quicker than sorting.
const FEW: usize = 64;

/// A probe met the boxes marked in `bits`, counting from `first`.
#[derive(Clone, Copy, Default)]
struct Hit {
    probe: u32,
    first: u32,
    bits: u8,
}

/// Hits are noted without a branch and unpacked later, as whether a probe hits is unpredictable.
#[derive(Default)]
struct Hits {
    slots: Vec<Hit>,
    len: usize,
}

impl Hits {
    /// Tests whole vectors, so it may note true overlaps past the end of `range`.
    #[inline(always)]
    fn scan<L: Lanes, const D: usize>(
        &mut self,
        columns: &Columns<D>,
        range: Range<usize>,
        id: u32,
        probe: &Aabb<D>,
    ) {
        let mut first = range.start;
        loop {
            if self.len == self.slots.len() {
                self.slots.resize(2 * self.len + FEW, Hit::default());
            }
            let bits = columns.overlaps::<L>(first, probe);
            self.slots[self.len] = Hit { probe: id, first: first as u32, bits };
            self.len += usize::from(bits != 0);
            first += WIDTH;
            if first >= range.end {
                break;
            }
        }
    }

    #[inline(always)]
    fn drain<const D: usize>(&mut self, columns: &Columns<D>, pairs: &mut Vec<Pair>) {
        for &Hit { probe, first, mut bits } in &self.slots[..self.len] {
            while bits != 0 {
                let other = columns.id((first + bits.trailing_zeros()) as usize);
                if other != probe {
                    pairs.push(Pair { a: probe.min(other), b: probe.max(other) });
                }
                bits &= bits - 1;
            }
        }
        self.len = 0;
    }
}

/// Maps a point to a cell and a cell to a key. Cells along the first axis have consecutive keys.
struct Layout<const D: usize> {
    origin: [i32; D],
    /// No box in the grid is longer than this, and no cell is shorter.
    side: u32,
    cells_per_unit_q32: u64,
    strides: [u32; D],
    key_mask: u32,
}

impl<const D: usize> Layout<D> {
    #[inline(always)]
    fn new(boxes: &[Aabb<D>], ids: &[u32], bounds: &Aabb<D>) -> Self {
        // A sample is enough: the layout decides only how fast the pairs are found.
        let sample = || ids.iter().step_by(ids.len() / 32).map(|&id| u64::from(boxes[id as usize].extent()));
        let typical = 2 * sample().sum::<u64>() / sample().count() as u64;
        let longest = sample().filter(|&extent| extent <= typical).max().unwrap_or(0);
        let side = (longest + longest / 4 + 2).min(u64::from(u32::MAX));
        let keys = (2 * ids.len() as u32).next_power_of_two();
        let mut strides = [1; D];
        for axis in 1..D {
            let cells = u64::from(bounds.max[axis - 1].abs_diff(bounds.min[axis - 1])) / side + 3;
            let cap = 3 << (keys.ilog2() / D as u32);
            strides[axis] = (cells.min(cap) as u32 | 1).wrapping_mul(strides[axis - 1]);
        }
        Self {
            origin: bounds.min,
            side: side as u32,
            cells_per_unit_q32: (1 << 32) / side,
            strides,
            key_mask: keys - 1,
        }
    }

    #[inline(always)]
    fn cell(&self, point: [i32; D]) -> [u32; D] {
        from_fn(|axis| {
            ((u64::from(point[axis].wrapping_sub(self.origin[axis]) as u32) * self.cells_per_unit_q32) >> 32)
                as u32
        })
    }

    #[inline(always)]
    fn key(&self, cell: [u32; D]) -> u32 {
        (1..D).fold(cell[0], |key, axis| key.wrapping_add(cell[axis].wrapping_mul(self.strides[axis])))
            & self.key_mask
    }

    /// The key offsets of the rows of neighbours that lie ahead of a cell, so that each pair is met once.
    #[inline(always)]
    fn rows_ahead(&self) -> ([u32; 4], usize) {
        let (y, z) = (self.strides[1], self.strides[D - 1]);
        ([y, z.wrapping_sub(y), z, z.wrapping_add(y)], if D == 2 { 1 } else { 4 })
    }
}

#[derive(Default)]
pub(super) struct Grid<const D: usize> {
    columns: Columns<D>,
    hits: Hits,
    /// The boxes still to pair, and those too large for the present grid.
    ids: Vec<u32>,
    large: Vec<u32>,
    /// Key and id of each box in the grid.
    keyed: Vec<(u32, u32)>,
    sorted: Vec<(u32, u32)>,
    /// Where each key's boxes begin in `columns`.
    starts: Vec<u32>,
}

impl<const D: usize> Grid<D> {
    /// Adds every overlapping pair, in any order and perhaps twice, and each overlap with `scenery`.
    #[inline(always)]
    pub fn find<L: Lanes>(
        &mut self,
        boxes: &[Aabb<D>],
        bounds: &Aabb<D>,
        scenery: &[(Aabb<D>, u32)],
        pairs: &mut Vec<Pair>,
    ) {
        self.ids.clear();
        self.ids.extend(0..boxes.len() as u32);
        // Each round pairs the boxes of one size with all others, and leaves the larger ones to the next.
        while !self.ids.is_empty() {
            self.large.clear();
            if self.ids.len() <= FEW {
                self.pair_all::<L>(boxes);
            } else {
                let layout = Layout::new(boxes, &self.ids, bounds);
                self.sort(boxes, &layout);
                self.pair_neighbours::<L>(boxes, &layout);
                for index in 0..self.large.len() {
                    let id = self.large[index];
                    self.probe::<L>(&layout, id, &boxes[id as usize]);
                }
            }
            for (aabb, id) in scenery {
                self.hits.scan::<L, D>(&self.columns, 0..self.columns.len(), *id, aabb);
            }
            self.hits.drain(&self.columns, pairs);
            std::mem::swap(&mut self.ids, &mut self.large);
        }
    }

    #[inline(always)]
    fn pair_all<L: Lanes>(&mut self, boxes: &[Aabb<D>]) {
        self.columns.resize(self.ids.len());
        for (at, &id) in self.ids.iter().enumerate() {
            self.columns.set(at, &boxes[id as usize], id);
        }
        for (at, &id) in self.ids.iter().enumerate() {
            self.hits.scan::<L, D>(&self.columns, at + 1..self.ids.len(), id, &boxes[id as usize]);
        }
    }

    #[inline(always)]
    fn sort(&mut self, boxes: &[Aabb<D>], layout: &Layout<D>) {
        self.starts.clear();
        self.starts.resize(layout.key_mask as usize + 2, 0);
        self.keyed.clear();
        for &id in &self.ids {
            let aabb = &boxes[id as usize];
            if aabb.extent() > layout.side {
                self.large.push(id);
            } else {
                let key = layout.key(layout.cell(aabb.min));
                self.starts[key as usize] += 1;
                self.keyed.push((key, id));
            }
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.columns.resize(self.keyed.len());
        self.sorted.resize(self.keyed.len(), (0, 0));
        for &(key, id) in &self.keyed {
            let start = &mut self.starts[key as usize];
            *start -= 1;
            self.columns.set(*start as usize, &boxes[id as usize], id);
            self.sorted[*start as usize] = (key, id);
        }
    }

    #[inline(always)]
    fn pair_neighbours<L: Lanes>(&mut self, boxes: &[Aabb<D>], layout: &Layout<D>) {
        let (offsets, rows) = layout.rows_ahead();
        for at in 0..self.sorted.len() {
            let (key, id) = self.sorted[at];
            let aabb = &boxes[id as usize];
            self.scan_keys::<L>(at + 1, key + 2, id, aabb);
            for offset in &offsets[..rows] {
                let first = key.wrapping_add(offset.wrapping_sub(1)) & layout.key_mask;
                self.scan_keys::<L>(self.starts[first as usize] as usize, first + 3, id, aabb);
            }
        }
    }

    /// Scans from the box at `first` up to `end_key`, which may lie past the last key and wrap.
    #[inline(always)]
    fn scan_keys<L: Lanes>(&mut self, first: usize, end_key: u32, id: u32, aabb: &Aabb<D>) {
        if let Some(&end) = self.starts.get(end_key as usize) {
            self.hits.scan::<L, D>(&self.columns, first..end as usize, id, aabb);
        } else {
            let wrapped_end = self.starts[end_key as usize + 1 - self.starts.len()];
            self.hits.scan::<L, D>(&self.columns, first..self.columns.len(), id, aabb);
            self.hits.scan::<L, D>(&self.columns, 0..wrapped_end as usize, id, aabb);
        }
    }

    /// Tests a box of any size against the grid, a row of cells at a time.
    #[inline(always)]
    fn probe<L: Lanes>(&mut self, layout: &Layout<D>, id: u32, aabb: &Aabb<D>) {
        let (low, high) = (layout.cell(aabb.min).map(|cell| cell.saturating_sub(1)), layout.cell(aabb.max));
        let counts: [u32; D] = from_fn(|axis| high[axis] - low[axis] + 1);
        let rows = counts[1..].iter().fold(1_u32, |rows, &count| rows.saturating_mul(count));
        if rows.saturating_mul(counts[0].max(WIDTH as u32)) as usize >= self.columns.len() {
            return self.hits.scan::<L, D>(&self.columns, 0..self.columns.len(), id, aabb);
        }
        for mut row in 0..rows {
            let mut cell = low;
            for axis in 1..D {
                cell[axis] += row % counts[axis];
                row /= counts[axis];
            }
            let first = layout.key(cell);
            self.scan_keys::<L>(self.starts[first as usize] as usize, first + counts[0], id, aabb);
        }
    }
}
