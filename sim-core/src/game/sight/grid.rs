//! Entities sorted into hashed cells, so that finding those near a point costs what is there.

use crate::math::{Fx, Vec3};

#[derive(Clone, Copy, Default)]
pub(super) struct GridSpot {
    pub at: Vec3,
    pub reach: Fx,
    pub row: u32,
}

#[derive(Default)]
pub(super) struct SightGrid {
    /// A cell is 2 to this power wide, in raw `Fx`.
    cell_bits: u32,
    is_flat: bool,
    /// Bucket `n` is `spots[starts[n]..starts[n + 1]]`. There are a power of two of them.
    starts: Vec<u32>,
    spots: Vec<GridSpot>,
    /// The longest reach among those.
    reach: Fx,
    /// Those that reach further than a cell, which every search looks at.
    large: Vec<GridSpot>,
}

impl SightGrid {
    pub fn cell_bits(&self) -> u32 {
        self.cell_bits
    }

    #[inline]
    fn cell_of(&self, at: Vec3) -> [i64; 3] {
        at.to_array().map(|along| along.raw() >> self.cell_bits)
    }

    #[inline]
    fn bucket_of(&self, [x, y, z]: [i64; 3]) -> usize {
        let sum =
            x.wrapping_add(y.wrapping_mul(0x9e37_79b1)).wrapping_add(z.wrapping_mul(0x85eb_ca6b));
        debug_assert!((self.starts.len() - 1).is_power_of_two());
        // `starts` is one longer than the count of buckets, so this is that count less one.
        sum as usize & (self.starts.len() - 2)
    }

    pub fn rebuild<'a>(
        &mut self,
        cell_bits: u32,
        is_flat: bool,
        all: impl Iterator<Item = &'a GridSpot> + Clone,
    ) {
        (self.cell_bits, self.is_flat, self.reach) = (cell_bits, is_flat, Fx::ZERO);
        let is_small = |spot: &&GridSpot| spot.reach.raw() >> cell_bits <= 0;
        self.large.clear();
        self.large.extend(all.clone().filter(|spot| !is_small(spot)));
        let (small, count) = (all.clone().filter(is_small), all.count() - self.large.len());
        self.starts.clear();
        self.starts.resize(count.next_power_of_two() + 1, 0);
        for spot in small.clone() {
            let bucket = self.bucket_of(self.cell_of(spot.at));
            self.starts[bucket] += 1;
            self.reach = self.reach.max(spot.reach);
        }
        // Each now becomes the end of its bucket, and comes down to its start as that is filled.
        (1..self.starts.len()).for_each(|bucket| self.starts[bucket] += self.starts[bucket - 1]);
        self.spots.resize(count, GridSpot::default());
        for spot in small {
            let bucket = self.bucket_of(self.cell_of(spot.at));
            self.starts[bucket] -= 1;
            self.spots[self.starts[bucket] as usize] = *spot;
        }
    }

    /// Visits each spot that reaches to within `radius`, which is a few cells at most. A spot may
    /// come twice.
    #[inline]
    pub fn visit_near(&self, centre: Vec3, radius: Fx, mut visit: impl FnMut(&GridSpot)) {
        let mut search = |spots: &[GridSpot]| {
            for block in spots.chunks(64) {
                // Which are near cannot be predicted, so all are tested before any is visited.
                let mut near = block.iter().rev().fold(0_u64, |near, spot| {
                    near << 1 | u64::from(spot.at.is_within(centre, radius + spot.reach))
                });
                while near != 0 {
                    visit(&block[near.trailing_zeros() as usize]);
                    near &= near - 1;
                }
            }
        };
        search(&self.large);
        let half = Vec3::splat(radius + self.reach);
        let [low, high] = [centre - half, centre + half].map(|corner| self.cell_of(corner));
        for z in if self.is_flat { 0..=0 } else { low[2]..=high[2] } {
            for y in low[1]..=high[1] {
                // The cells of a row have neighbouring buckets, which may wrap.
                let (first, buckets) = (self.bucket_of([low[0], y, z]), self.starts.len() - 1);
                let end = first + buckets.min(high[0].abs_diff(low[0]) as usize + 1);
                for [from, to] in [[first, end.min(buckets)], [0, end.saturating_sub(buckets)]] {
                    search(&self.spots[self.starts[from] as usize..self.starts[to] as usize]);
                }
            }
        }
    }
}
