//! The broad phase, in two or three dimensions: which bounding boxes overlap.
//!
//! Its answer is exactly the overlapping pairs, in order. So no choice made in here can reach a
//! result.

mod aabb;
mod bins;
mod grid;
mod pair;
mod sieve;
#[cfg(test)]
mod tests;
mod tree;

use std::ops::ControlFlow;

pub(crate) use aabb::Aabb;
pub(crate) use bins::Bins;
pub(crate) use pair::Pair;
pub(crate) use sieve::Sieve;
pub(crate) use tree::{Tree, trim};

use crate::lanes::{Backend, Kernel, Lanes};

/// Up to this many level shapes near the moving ones are tested as a flat list.
const MAX_NEARBY: usize = 48;
/// How far the moving boxes may stray before that list is gathered again: 2 m.
const NEARBY_MARGIN: i32 = 512;

/// The level's shapes in one region, kept from step to step so that a large level costs nothing.
#[derive(Default)]
struct Nearby<const D: usize> {
    generation: u64,
    region: Aabb<D>,
    leaves: Vec<(Aabb<D>, u32)>,
}

impl<const D: usize> Nearby<D> {
    /// The leaves that may overlap `bounds`, unless they are too many.
    fn around(&mut self, bounds: &Aabb<D>, level: &Tree<D>) -> Option<&[(Aabb<D>, u32)]> {
        if self.generation != level.generation() || !self.region.contains(bounds) {
            let region = bounds.grown(NEARBY_MARGIN);
            (self.generation, self.region) = (level.generation(), region);
            self.leaves.clear();
            let gather = |id, aabb: &Aabb<D>| {
                self.leaves.push((*aabb, id | Pair::LEVEL));
                if self.leaves.len() > MAX_NEARBY {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            };
            if level.search(|aabb| aabb.overlaps(&region), gather).is_break() {
                self.region = Aabb::EMPTY;
                return None;
            }
        }
        Some(&self.leaves)
    }
}

#[derive(Default)]
pub(crate) struct BroadPhase<const D: usize> {
    grid: grid::PairGrid<D>,
    nearby: Nearby<D>,
    found: Vec<Pair>,
    /// What `pairs` was sorted from.
    found_before: Vec<Pair>,
    /// Working memory of the sort, as `spare` is.
    ends: Vec<u32>,
    spare: Vec<Pair>,
    pairs: Vec<Pair>,
}

impl<const D: usize> BroadPhase<D> {
    /// The pairs among `boxes`, and between them and `level`, sorted. A box may be 2^30 from the
    /// origin.
    pub fn find_pairs(&mut self, backend: Backend, boxes: &[Aabb<D>], level: &Tree<D>) -> &[Pair] {
        self.find_some(backend, boxes, level, |_| {})
    }

    /// The same, less those that `thin_out` drops before they are sorted.
    pub fn find_some(
        &mut self,
        backend: Backend,
        boxes: &[Aabb<D>],
        level: &Tree<D>,
        thin_out: impl FnOnce(&mut Vec<Pair>),
    ) -> &[Pair] {
        self.found.clear();
        if !boxes.is_empty() {
            backend.run_narrow(Find { broad: self, boxes, level });
        }
        thin_out(&mut self.found);
        // A scene that has barely moved finds the same pairs in the same order, and needs no sort.
        if self.found != self.found_before {
            self.sort(boxes.len());
            self.found_before.clone_from(&self.found);
        }
        &self.pairs
    }

    /// What the last search found.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    fn sort(&mut self, boxes: usize) {
        let Self { found, ends, pairs, spare, .. } = self;
        pairs.clone_from(found);
        if found.len() <= 32 {
            pairs.sort_unstable();
        } else if found.len() <= 2 * boxes {
            // Each box then has only a few pairs to order.
            sort_by_counting(found, pairs, ends, boxes, |pair| pair.a as usize);
            for run in pairs.chunk_by_mut(|first, second| first.a == second.a) {
                run.sort_unstable_by_key(|pair| pair.b);
            }
        } else {
            // In a crowd, a second pass costs less than the branches of so many small sorts. The
            // level's leaves share its last key, and are sorted apart.
            spare.resize(found.len(), Pair::default());
            sort_by_counting(found, spare, ends, boxes + 1, |pair| boxes.min(pair.b as usize));
            spare[ends[boxes - 1] as usize..].sort_unstable_by_key(|pair| pair.b);
            sort_by_counting(spare, pairs, ends, boxes, |pair| pair.a as usize);
        }
        pairs.dedup();
    }
}

/// Fills `sorted` with `pairs` in order of a key that is below `keys`. Those of one key keep their
/// order, and `ends` is left with where they end.
#[inline]
fn sort_by_counting(
    pairs: &[Pair],
    sorted: &mut [Pair],
    ends: &mut Vec<u32>,
    keys: usize,
    key: impl Fn(&Pair) -> usize,
) {
    ends.clear();
    ends.resize(keys + 1, 0);
    pairs.iter().for_each(|pair| ends[key(pair) + 1] += 1);
    let mut start = 0;
    for end in &mut *ends {
        start += *end;
        *end = start;
    }
    for pair in pairs {
        let end = &mut ends[key(pair)];
        sorted[*end as usize] = *pair;
        *end += 1;
    }
}

struct Find<'a, const D: usize> {
    broad: &'a mut BroadPhase<D>,
    boxes: &'a [Aabb<D>],
    level: &'a Tree<D>,
}

impl<const D: usize> Kernel for Find<'_, D> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { broad: BroadPhase { grid, nearby, found, .. }, boxes, level } = self;
        let mut bounds = Aabb::EMPTY;
        for aabb in boxes {
            bounds = bounds.union(aabb);
        }
        let nearby = nearby.around(&bounds, level);
        grid.find::<L>(boxes, &bounds, nearby.unwrap_or_default(), found);
        if nearby.is_none() {
            for (aabb, a) in boxes.iter().zip(0..) {
                level.overlapping(aabb, |leaf| found.push(Pair { a, b: leaf | Pair::LEVEL }));
            }
        }
    }
}
