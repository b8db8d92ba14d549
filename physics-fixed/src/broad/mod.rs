//! The broad phase, in two or three dimensions: which bounding boxes overlap.
//!
//! Its answer is exactly the overlapping pairs, in order. So no choice made in here can reach a
//! result.

mod aabb;
mod bins;
mod grid;
mod neighbours;
mod occupancy;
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

use self::neighbours::Neighbours;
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
    search: PairSearch<D>,
    neighbours: Neighbours<D>,
    pairs: Vec<Pair>,
}

impl<const D: usize> BroadPhase<D> {
    /// The pairs among `boxes`, and between them and `level`, sorted. A box may be 2^30 from the
    /// origin.
    pub fn find_pairs(&mut self, backend: Backend, boxes: &[Aabb<D>], level: &Tree<D>) -> &[Pair] {
        self.find_some(backend, boxes, level, &|_| {})
    }

    /// The same, less those that `thin_out` drops. It must keep the others in their order.
    pub fn find_some(
        &mut self,
        backend: Backend,
        boxes: &[Aabb<D>],
        level: &Tree<D>,
        thin_out: &dyn Fn(&mut Vec<Pair>),
    ) -> &[Pair] {
        let Self { search, neighbours, pairs } = self;
        let list = |rooms: &[Aabb<D>], pairs: &mut Vec<Pair>| {
            search.run(backend, rooms, level, &|_| {}, pairs)
        };
        if boxes.len() > grid::FEW && neighbours.follow(boxes, level, list) {
            neighbours.overlapping(boxes, level, pairs);
            thin_out(pairs);
        } else {
            search.run(backend, boxes, level, thin_out, pairs);
        }
        pairs
    }

    /// What the last search found.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }
}

/// Finds pairs from nothing.
#[derive(Default)]
struct PairSearch<const D: usize> {
    grid: grid::PairGrid<D>,
    nearby: Nearby<D>,
    found: Vec<Pair>,
    /// Working memory of the sort, as `spare` is.
    ends: Vec<u32>,
    spare: Vec<Pair>,
}

impl<const D: usize> PairSearch<D> {
    fn run(
        &mut self,
        backend: Backend,
        boxes: &[Aabb<D>],
        level: &Tree<D>,
        thin_out: &dyn Fn(&mut Vec<Pair>),
        pairs: &mut Vec<Pair>,
    ) {
        self.found.clear();
        if !boxes.is_empty() {
            backend.pick(false).run_narrow(Find { search: self, boxes, level });
        }
        thin_out(&mut self.found);
        self.sort(boxes.len(), level.len(), pairs);
    }

    fn sort(&mut self, boxes: usize, leaves: usize, pairs: &mut Vec<Pair>) {
        let Self { found, ends, spare, .. } = self;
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
            // leaves of a large level share its last key, and are sorted apart.
            let last = if leaves <= found.len() { leaves } else { 0 };
            let key = |pair: &Pair| {
                pair.level_leaf().map_or(pair.b as usize, |leaf| boxes + last.min(leaf as usize))
            };
            spare.resize(found.len(), Pair::default());
            sort_by_counting(found, spare, ends, boxes + last + 1, key);
            spare[ends[boxes + last - 1] as usize..].sort_unstable_by_key(|pair| pair.b);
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
    search: &'a mut PairSearch<D>,
    boxes: &'a [Aabb<D>],
    level: &'a Tree<D>,
}

impl<const D: usize> Kernel for Find<'_, D> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { search: PairSearch { grid, nearby, found, .. }, boxes, level } = self;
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
