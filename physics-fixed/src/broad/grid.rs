//! The overlapping pairs among many moving boxes, by a counting sort into a wrapping grid.

use std::array::from_fn;
use std::ops::Range;

use super::aabb::{Aabb, Columns};
use super::pair::Pair;
use crate::lanes::{Lanes, WIDTH};

/// Up to this many boxes, testing every pair is quicker than sorting.
pub(super) const FEW: usize = 64;

/// A probe met the boxes marked in `bits`, counting from `first`.
#[derive(Clone, Copy, Default)]
struct ScanHit {
    probe: u32,
    first: u32,
    bits: u8,
}

/// Tests probes against columns of boxes. Whether one hits is unpredictable, so hits are noted
/// without a branch and unpacked later.
struct Scanner<'a, const D: usize> {
    columns: Columns<'a, D>,
    hits: &'a mut [ScanHit; 32],
    len: usize,
    pairs: &'a mut Vec<Pair>,
}

impl<const D: usize> Scanner<'_, D> {
    /// Tests whole vectors, so it may note true overlaps past the end of `range`.
    #[inline(always)]
    fn scan<L: Lanes>(&mut self, range: Range<u32>, id: u32, probe: &Aabb<D>) {
        let mut first = range.start;
        loop {
            if self.len >= self.hits.len() {
                self.drain();
            }
            let bits = self.columns.overlaps::<L>(first as usize, probe);
            // Always written, and kept only if something was met.
            self.hits[self.len] = ScanHit { probe: id, first, bits };
            self.len += usize::from(bits != 0);
            first += WIDTH as u32;
            if first >= range.end {
                break;
            }
        }
    }

    #[inline(always)]
    fn all(&self) -> Range<u32> {
        0..self.columns.len() as u32
    }

    #[inline(always)]
    fn drain(&mut self) {
        for &ScanHit { probe, first, mut bits } in &self.hits[..self.len] {
            while bits != 0 {
                let other = self.columns.id((first + bits.trailing_zeros()) as usize);
                if other != probe {
                    self.pairs.push(Pair { a: probe.min(other), b: probe.max(other) });
                }
                bits &= bits - 1;
            }
        }
        self.len = 0;
    }

    #[inline(always)]
    fn finish<L: Lanes>(mut self, scenery: &[(Aabb<D>, u32)]) {
        for (aabb, id) in scenery {
            self.scan::<L>(self.all(), *id, aabb);
        }
        self.drain();
    }

    /// Scans from the box at `first` up to `end_key`, which may lie past the last key and wrap.
    #[inline(always)]
    fn scan_keys<L: Lanes>(
        &mut self,
        starts: &[u32],
        first: u32,
        end_key: u32,
        id: u32,
        aabb: &Aabb<D>,
    ) {
        if let Some(&end) = starts.get(end_key as usize) {
            self.scan::<L>(first..end, id, aabb);
        } else {
            for range in [first..self.all().end, 0..starts[end_key as usize + 1 - starts.len()]] {
                self.scan::<L>(range, id, aabb);
            }
        }
    }

    /// Pairs the boxes in the grid, whose keys are `keys`.
    #[inline(always)]
    fn pair_neighbours<L: Lanes>(&mut self, layout: &GridLayout<D>, starts: &[u32], keys: &[u32]) {
        let (offsets, rows) = layout.rows_ahead();
        for (at, &key) in keys.iter().enumerate() {
            let (id, aabb) = (self.columns.id(at), self.columns.get(at));
            // The rest of its own cell and the next, then three cells in each row ahead.
            self.scan_keys::<L>(starts, at as u32 + 1, key + 2, id, &aabb);
            for offset in &offsets[..rows] {
                let first = key.wrapping_add(offset.wrapping_sub(1)) & layout.key_mask;
                self.scan_keys::<L>(starts, starts[first as usize], first + 3, id, &aabb);
            }
        }
    }

    /// Tests a box of any size against the grid, a row of cells at a time.
    #[inline(always)]
    fn probe<L: Lanes>(&mut self, layout: &GridLayout<D>, starts: &[u32], id: u32, aabb: &Aabb<D>) {
        // Boxes are filed by their lowest corner, so those of the cell before can reach in.
        let (low, high) =
            (layout.cell(aabb.min).map(|cell| cell.saturating_sub(1)), layout.cell(aabb.max));
        let counts: [u32; D] = from_fn(|axis| high[axis] - low[axis] + 1);
        let rows = counts[1..].iter().fold(1_u32, |rows, &count| rows.saturating_mul(count));
        // More to look up than there are boxes: test them all.
        if rows.saturating_mul(counts[0].max(WIDTH as u32)) >= self.all().end {
            return self.scan::<L>(self.all(), id, aabb);
        }
        for mut row in 0..rows {
            let mut cell = low;
            for axis in 1..D {
                cell[axis] += row % counts[axis];
                row /= counts[axis];
            }
            let first = layout.key(cell);
            self.scan_keys::<L>(starts, starts[first as usize], first + counts[0], id, aabb);
        }
    }
}

/// Maps a point to a cell and a cell to a key. Cells along the first axis have consecutive keys.
struct GridLayout<const D: usize> {
    origin: [i32; D],
    /// No box in the grid is longer than this, and no cell is shorter.
    side: u32,
    cells_per_unit_q32: u64,
    strides: [u32; D],
    key_mask: u32,
}

impl<const D: usize> GridLayout<D> {
    #[inline(always)]
    fn new(boxes: &[Aabb<D>], ids: &[u32], bounds: &Aabb<D>) -> Self {
        // A sample is enough: the layout decides only how fast the pairs are found.
        debug_assert!(ids.len() > FEW);
        let sample =
            || ids.iter().step_by(ids.len() / 32).map(|&id| u64::from(boxes[id as usize].extent()));
        let typical = 2 * sample().sum::<u64>() / sample().count() as u64;
        let longest = sample().filter(|&extent| extent <= typical).max().unwrap_or(0);
        // In a sparse scene, cells grow until there is about one for each box.
        let span = u64::from(bounds.extent()) / (ids.len() as u64).isqrt();
        let side = span.clamp(longest + longest / 4 + 2, 2 * longest + 2).min(u64::from(u32::MAX));
        let keys = ((D - 1) as u32 * ids.len() as u32).next_power_of_two();
        let mut strides = [1; D];
        for axis in 1..D {
            let cells = u64::from(bounds.max[axis - 1].abs_diff(bounds.min[axis - 1])) / side + 3;
            let cap = 3 << (keys.ilog2() / D as u32);
            // Odd, so that rows do not fall on the same keys as the grid wraps.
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
            ((u64::from(point[axis].wrapping_sub(self.origin[axis]) as u32)
                * self.cells_per_unit_q32)
                >> 32) as u32
        })
    }

    #[inline(always)]
    fn key(&self, cell: [u32; D]) -> u32 {
        (1..D).fold(cell[0], |key, axis| {
            key.wrapping_add(cell[axis].wrapping_mul(self.strides[axis]))
        }) & self.key_mask
    }

    /// The key offsets of the rows of neighbours that lie ahead of a cell, so that each pair is met
    /// once.
    #[inline(always)]
    fn rows_ahead(&self) -> ([u32; 4], usize) {
        let (y, z) = (self.strides[1], self.strides[D - 1]);
        ([y, z.wrapping_sub(y), z, z.wrapping_add(y)], if D == 2 { 1 } else { 4 })
    }
}

#[derive(Default)]
pub(super) struct PairGrid<const D: usize> {
    words: Vec<i32>,
    hits: [ScanHit; 32],
    /// The boxes still to pair, and those too large for the present grid.
    ids: Vec<u32>,
    large: Vec<u32>,
    /// The key of each of `ids`, and the keys in the order of the columns.
    keys: Vec<u32>,
    sorted_keys: Vec<u32>,
    /// Where each key's boxes begin in the columns.
    starts: Vec<u32>,
}

impl<const D: usize> PairGrid<D> {
    /// The key of a box that is too large for the grid.
    const LARGE: u32 = u32::MAX;

    /// Adds every overlapping pair, in any order and perhaps twice, and each overlap with
    /// `scenery`.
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
        // Each round pairs the boxes of one size with all others, and leaves the larger ones to the
        // next.
        while self.ids.len() > FEW {
            let layout = GridLayout::new(boxes, &self.ids, bounds);
            let len = self.count(boxes, &layout);
            self.sorted_keys.resize(len, 0);
            let (starts, sorted_keys) = (&mut self.starts[..], &mut self.sorted_keys[..]);
            let mut columns = Columns::new(&mut self.words, len);
            for (&key, &id) in self.keys.iter().zip(&self.ids) {
                // The key of a large box is out of range, which leaves it out.
                if let Some(start) = starts.get_mut(key as usize) {
                    *start -= 1;
                    columns.set(*start as usize, &boxes[id as usize], id);
                    sorted_keys[*start as usize] = key;
                }
            }
            let mut scanner = Scanner { columns, hits: &mut self.hits, len: 0, pairs };
            scanner.pair_neighbours::<L>(&layout, starts, sorted_keys);
            for &id in &self.large {
                scanner.probe::<L>(&layout, starts, id, &boxes[id as usize]);
            }
            scanner.finish::<L>(scenery);
            std::mem::swap(&mut self.ids, &mut self.large);
        }

        let mut columns = Columns::new(&mut self.words, self.ids.len());
        for (at, &id) in self.ids.iter().enumerate() {
            columns.set(at, &boxes[id as usize], id);
        }
        let mut scanner = Scanner { columns, hits: &mut self.hits, len: 0, pairs };
        for (&id, after) in self.ids.iter().zip(1..) {
            scanner.scan::<L>(after..scanner.all().end, id, &boxes[id as usize]);
        }
        scanner.finish::<L>(scenery);
    }

    /// Gives each box its key, leaves in `starts` where each key's boxes will end, and returns how
    /// many fit.
    #[inline(always)]
    fn count(&mut self, boxes: &[Aabb<D>], layout: &GridLayout<D>) -> usize {
        self.large.clear();
        self.starts.clear();
        self.starts.resize(layout.key_mask as usize + 2, 0);
        self.keys.resize(self.ids.len(), 0);
        let starts = &mut self.starts[..];
        for (key, &id) in self.keys.iter_mut().zip(&self.ids) {
            let aabb = &boxes[id as usize];
            if aabb.extent() > layout.side {
                *key = Self::LARGE;
                self.large.push(id);
            } else {
                *key = layout.key(layout.cell(aabb.min));
                starts[*key as usize] += 1;
            }
        }
        let mut end = 0;
        for start in starts {
            end += *start;
            *start = end;
        }
        end as usize
    }
}
