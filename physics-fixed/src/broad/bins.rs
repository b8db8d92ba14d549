//! Boxes that can be searched, and moved one at a time: a hashed grid for each power of two of
//! their size.

use std::array::from_fn;

use super::aabb::Aabb;

const END: u32 = u32::MAX;

/// A box is filed under the cell of its lowest corner, in the grid whose cells are just no shorter
/// than it.
#[derive(Default)]
pub(crate) struct Bins<const D: usize> {
    boxes: Vec<Aabb<D>>,
    /// The first box of each bin. It is empty until the first search.
    heads: Vec<u32>,
    /// For each box, the next in its bin.
    next: Vec<u32>,
    /// Cells have a side of 2 to the power of their level. Smaller boxes are filed with the usual
    /// ones.
    least_level: u32,
    /// A bit for each level that has had a box.
    levels: u32,
}

/// A level, and a cell of its grid.
type Cell<const D: usize> = (u32, [i32; D]);

impl<const D: usize> Bins<D> {
    #[inline]
    pub fn boxes(&self) -> &[Aabb<D>] {
        &self.boxes
    }

    /// All of them, to replace. They are filed again at the next search.
    pub fn boxes_mut(&mut self) -> &mut Vec<Aabb<D>> {
        self.heads.clear();
        &mut self.boxes
    }

    /// Moves one box.
    #[inline]
    pub fn set(&mut self, id: usize, aabb: Aabb<D>) {
        let old = std::mem::replace(&mut self.boxes[id], aabb);
        if self.heads.is_empty() {
            return;
        }
        let (from, to) = (self.cell_of(&old), self.cell_of(&aabb));
        if from != to {
            from.inspect(|&cell| self.unlink(id as u32, cell));
            to.inspect(|&cell| self.link(id as u32, cell));
        }
    }

    /// Makes the boxes ready to be searched.
    #[inline]
    pub fn file(&mut self) {
        if self.heads.is_empty() {
            self.file_all();
        }
    }

    /// Those of nine boxes, from the least.
    pub fn sampled_extents(&self) -> [u32; 9] {
        let mut sample = from_fn(|at| {
            self.boxes
                .get(at * self.boxes.len() / 9)
                .filter(|aabb| !aabb.is_empty())
                .map_or(0, Aabb::extent)
        });
        sample.sort_unstable();
        sample
    }

    fn file_all(&mut self) {
        (self.least_level, self.levels) = (level_for(self.sampled_extents()[4]), 0);
        self.heads.resize(self.boxes.len().next_power_of_two(), END);
        self.next.resize(self.boxes.len(), END);
        for id in 0..self.boxes.len() {
            self.cell_of(&self.boxes[id]).inspect(|&cell| self.link(id as u32, cell));
        }
    }

    #[inline(always)]
    fn cell_of(&self, aabb: &Aabb<D>) -> Option<Cell<D>> {
        let level = level_for(aabb.extent()).max(self.least_level);
        (!aabb.is_empty()).then(|| (level, aabb.min.map(|at| at >> level)))
    }

    /// Neighbours along the first axis are neighbours in memory.
    #[inline(always)]
    fn bin(&self, (level, cell): Cell<D>) -> usize {
        let line =
            cell[1..].iter().fold(level, |hash, &at| (hash ^ at as u32).wrapping_mul(0x9E37_79B9));
        (line >> 12).wrapping_add(cell[0] as u32) as usize & (self.heads.len() - 1)
    }

    #[inline(always)]
    fn link(&mut self, id: u32, cell: Cell<D>) {
        let bin = self.bin(cell);
        self.next[id as usize] = std::mem::replace(&mut self.heads[bin], id);
        self.levels |= 1 << cell.0;
    }

    fn unlink(&mut self, id: u32, cell: Cell<D>) {
        let (bin, after) = (self.bin(cell), self.next[id as usize]);
        let mut at = self.heads[bin];
        if at == id {
            self.heads[bin] = after;
            return;
        }
        while self.next[at as usize] != id {
            at = self.next[at as usize];
        }
        self.next[at as usize] = after;
    }

    /// Visits each box that overlaps `probe`, once and in no promised order. They must have been
    /// filed.
    #[inline]
    pub fn overlapping(&self, probe: &Aabb<D>, visit: impl FnMut(u32)) {
        self.search(probe, [0; D], |aabb| aabb.overlaps(probe), visit);
    }

    /// The same for the boxes that `probe` may meet as it moves by `travel`, and some that it
    /// narrowly misses.
    #[inline]
    pub fn along(&self, probe: &Aabb<D>, travel: [i64; D], visit: impl FnMut(u32)) {
        self.search(probe, travel, |aabb| probe.sweeps(travel, aabb), visit);
    }

    #[inline]
    fn search(
        &self,
        probe: &Aabb<D>,
        travel: [i64; D],
        test: impl Fn(&Aabb<D>) -> bool,
        mut visit: impl FnMut(u32),
    ) {
        let mut levels = if probe.is_empty() { 0 } else { self.levels };
        while levels != 0 {
            let level = levels.trailing_zeros();
            levels &= levels - 1;
            let path = CellPath::new(probe, travel, level);
            // More cells than boxes: looking at each box is cheaper.
            if path.most_cells() > self.boxes.len() as u64 {
                for (aabb, id) in self.boxes.iter().zip(0..) {
                    if self.cell_of(aabb).is_some_and(|cell| cell.0 == level) && test(aabb) {
                        visit(id);
                    }
                }
                continue;
            }
            path.for_each_cell(|cell| {
                let mut id = self.heads[self.bin((level, cell))];
                while let Some(aabb) = self.boxes.get(id as usize) {
                    // Other cells share the bin, and their boxes have their own turn.
                    if test(aabb) && self.cell_of(aabb) == Some((level, cell)) {
                        visit(id);
                    }
                    id = self.next[id as usize];
                }
            });
        }
    }
}

/// The least level whose cells are no shorter than `extent`. At 31 there are only two cells along
/// an axis.
#[inline(always)]
fn level_for(extent: u32) -> u32 {
    (32 - extent.saturating_sub(1).leading_zeros()).min(31)
}

/// Where the lowest corner of a box of one level can be, if a moving probe meets it.
struct CellPath<const D: usize> {
    low: [i64; D],
    high: [i64; D],
    travel: [i64; D],
    level: u32,
    /// The axis along which it goes furthest.
    major: usize,
}

impl<const D: usize> CellPath<D> {
    #[inline(always)]
    fn new(probe: &Aabb<D>, travel: [i64; D], level: u32) -> Self {
        // A box is filed by its lowest corner, which lies up to a cell's side before what it
        // meets.
        let side = if level == 31 { 1 << 32 } else { 1_i64 << level };
        let major = (0..D).max_by_key(|&axis| travel[axis].abs()).unwrap_or(0);
        Self {
            low: probe.min.map(|at| i64::from(at) - side),
            high: probe.max.map(i64::from),
            travel,
            level,
            major,
        }
    }

    fn most_cells(&self) -> u64 {
        (0..D).fold(1_u64, |cells, axis| {
            let width = self.high[axis] - self.low[axis];
            let across = self.high[self.major] - self.low[self.major] + (1 << self.level);
            let moved = if axis == self.major {
                self.travel[axis].abs()
            } else {
                self.travel[axis].abs().min(across)
            };
            cells.saturating_mul(((width + moved) >> self.level) as u64 + 2)
        })
    }

    /// The cells along an axis that it covers while it has moved by between `from` and `to` there.
    #[inline(always)]
    fn cells(&self, axis: usize, from: i64, to: i64) -> [i32; 2] {
        let cell = |at: i64| (at.clamp(i32::MIN.into(), i32::MAX.into()) >> self.level) as i32;
        [cell(self.low[axis] + from.min(to)), cell(self.high[axis] + from.max(to))]
    }

    /// A long path is cut into slabs across its major axis, each one cell thick.
    #[inline(always)]
    fn for_each_cell(&self, mut visit: impl FnMut([i32; D])) {
        let (major, whole) = (self.major, from_fn(|axis| self.cells(axis, 0, self.travel[axis])));
        let length = self.travel[major];
        if length.abs() >> self.level < 2 {
            return for_each_in(whole, &mut visit);
        }
        for slab in whole[major][0]..=whole[major][1] {
            let (start, end) = (i64::from(slab) << self.level, (i64::from(slab) + 1) << self.level);
            let moved = [start - self.high[major], end - self.low[major]]
                .map(|by| by.clamp(length.min(0), length.max(0)));
            let block = from_fn(|axis| {
                let [from, to] = moved.map(|by| {
                    (i128::from(by) * i128::from(self.travel[axis]) / i128::from(length)) as i64
                });
                if axis == major {
                    [slab; 2]
                } else {
                    self.cells(axis, from.min(to) - 1, from.max(to) + 1)
                }
            });
            for_each_in(block, &mut visit);
        }
    }
}

#[inline(always)]
fn for_each_in<const D: usize>(block: [[i32; 2]; D], visit: &mut impl FnMut([i32; D])) {
    let mut cell = block.map(|range| range[0]);
    'cells: loop {
        visit(cell);
        for axis in 0..D {
            if cell[axis] < block[axis][1] {
                cell[axis] += 1;
                continue 'cells;
            }
            cell[axis] = block[axis][0];
        }
        return;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dice::Dice;

    impl<const D: usize> Aabb<D> {
        /// Most are of one size, and a few are empty.
        pub(crate) fn random(dice: &mut Dice, spread: u32) -> Self {
            let size = [40, 300, 300, 300, 300, 300, 2000, 30_000][dice.below(8) as usize];
            let min = from_fn(|_| dice.below(spread) as i32 - spread as i32 / 2);
            let aabb = Aabb { min, max: from_fn(|axis| min[axis] + dice.below(size) as i32) };
            if dice.below(20) == 0 { Aabb::EMPTY } else { aabb }
        }
    }

    fn finds_what_a_scan_would<const D: usize>() {
        let (mut dice, mut bins, mut met) = (Dice::new(D as u64), Bins::<D>::default(), 0);
        bins.boxes_mut().extend((0..2000).map(|_| Aabb::random(&mut dice, 16_000)));
        bins.file();
        for round in 0..400 {
            (0..10)
                .for_each(|_| bins.set(dice.below(2000) as usize, Aabb::random(&mut dice, 16_000)));
            let probe = Aabb::random(&mut dice, 16_000);
            let length = [0, 500, 9000, 1 << 30][round % 4];
            let travel = from_fn(|_| i64::from(dice.below(length)) - i64::from(length / 2));
            let mut found = Vec::new();
            if length == 0 {
                bins.overlapping(&probe, |id| found.push(id));
            } else {
                bins.along(&probe, travel, |id| found.push(id));
            }
            found.sort_unstable();
            assert!(
                found.windows(2).all(|pair| pair[0] != pair[1]),
                "round {round}: one came twice"
            );
            for (aabb, id) in bins.boxes().iter().zip(0..).filter(|_| !probe.is_empty()) {
                let overlaps_at = |part: i64| {
                    let moved =
                        |at: [i32; D]| from_fn(|axis| at[axis] + (travel[axis] * part / 32) as i32);
                    aabb.overlaps(&Aabb { min: moved(probe.min), max: moved(probe.max) })
                };
                let (meets, is_found) =
                    ((0..=32).any(overlaps_at), found.binary_search(&id).is_ok());
                assert!(is_found == meets || (is_found && length > 0), "round {round}, box {id}");
                met += usize::from(meets);
            }
        }
        assert!(met > 2000, "{met}");
    }

    #[test]
    fn a_search_finds_what_a_scan_would_however_the_boxes_have_moved() {
        finds_what_a_scan_would::<2>();
        finds_what_a_scan_would::<3>();
    }
}
