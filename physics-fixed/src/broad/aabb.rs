//! Bounding boxes on a coarse integer grid, alone and in columns for the vector kernels.

use std::array::from_fn;

use crate::lanes::{Lanes, WIDTH};

/// An axis-aligned box in 256ths of a metre. Both bounds are inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Aabb<const D: usize> {
    pub min: [i32; D],
    pub max: [i32; D],
}

impl<const D: usize> Default for Aabb<D> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<const D: usize> Aabb<D> {
    /// Overlaps nothing, and is the identity of [`Aabb::union`].
    pub const EMPTY: Self = Self { min: [i32::MAX; D], max: [i32::MIN; D] };

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.min[0] > self.max[0]
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..D).fold(true, |all, axis| {
            all & (self.min[axis] <= other.max[axis]) & (other.min[axis] <= self.max[axis])
        })
    }

    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        (0..D).all(|axis| self.min[axis] <= other.min[axis] && other.max[axis] <= self.max[axis])
    }

    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self {
            min: from_fn(|axis| self.min[axis].min(other.min[axis])),
            max: from_fn(|axis| self.max[axis].max(other.max[axis])),
        }
    }

    /// The part of this that lies in `other`.
    #[inline]
    pub fn within(&self, other: &Self) -> Self {
        Self {
            min: from_fn(|axis| self.min[axis].max(other.min[axis])),
            max: from_fn(|axis| self.max[axis].min(other.max[axis])),
        }
    }

    #[inline]
    pub fn grown(&self, margin: i32) -> Self {
        Self {
            min: self.min.map(|at| at.saturating_sub(margin)),
            max: self.max.map(|at| at.saturating_add(margin)),
        }
    }

    /// The length of the longest side.
    #[inline]
    pub fn extent(&self) -> u32 {
        (0..D).fold(0, |longest, axis| {
            longest.max(self.max[axis].wrapping_sub(self.min[axis]) as u32)
        })
    }

    /// Whether this box may meet `target` as it moves by `travel`. It errs toward yes.
    pub fn sweeps(&self, travel: [i64; D], target: &Self) -> bool {
        // Twice the offset between the centres, and twice the room that the two boxes allow.
        let span =
            |aabb: &Self, axis: usize| (i64::from(aabb.min[axis]), i64::from(aabb.max[axis]));
        let mut offset = [0; D];
        let mut room = [0; D];
        for axis in 0..D {
            let (own, other) = (span(self, axis), span(target, axis));
            offset[axis] = other.0 + other.1 - own.0 - own.1;
            room[axis] = other.1 - other.0 + own.1 - own.0 + 4;
            if (offset[axis] - travel[axis]).abs() > room[axis] + travel[axis].abs() {
                return false;
            }
        }
        // The axes across the path, which dismiss what lies beside a diagonal one.
        let wide = |a: i64, b: i64| i128::from(a) * i128::from(b);
        (0..D).all(|a| {
            let b = (a + 1) % D;
            (wide(offset[a], travel[b]) - wide(offset[b], travel[a])).abs()
                <= wide(room[a], travel[b].abs()) + wide(room[b], travel[a].abs())
        })
    }
}

/// Boxes as one column per bound, followed by a vector's worth of empty ones.
pub(super) struct Columns<'a, const D: usize> {
    min: [&'a mut [i32]; D],
    max: [&'a mut [i32]; D],
    ids: &'a mut [i32],
}

impl<'a, const D: usize> Columns<'a, D> {
    /// Lays out `len` boxes in `words`, each of which must then be `set`.
    #[inline(always)]
    pub fn new(words: &'a mut Vec<i32>, len: usize) -> Self {
        let stride = len + WIDTH;
        words.resize(words.len().max(stride * (2 * D + 1)), 0);
        let mut rest = &mut words[..];
        let mut column = |padding: i32| {
            let (column, after) = std::mem::take(&mut rest).split_at_mut(stride);
            column[len..].fill(padding);
            rest = after;
            column
        };
        Self {
            min: from_fn(|_| column(i32::MAX)),
            max: from_fn(|_| column(i32::MIN)),
            ids: column(0),
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.ids.len() - WIDTH
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, aabb: &Aabb<D>, id: u32) {
        for axis in 0..D {
            self.min[axis][at] = aabb.min[axis];
            self.max[axis][at] = aabb.max[axis];
        }
        self.ids[at] = id as i32;
    }

    #[inline(always)]
    pub fn id(&self, at: usize) -> u32 {
        self.ids[at] as u32
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Aabb<D> {
        Aabb { min: from_fn(|axis| self.min[axis][at]), max: from_fn(|axis| self.max[axis][at]) }
    }

    /// One bit for each of the boxes from `first` on that overlaps `probe`.
    #[inline(always)]
    pub fn overlaps<L: Lanes>(&self, first: usize, probe: &Aabb<D>) -> u8 {
        let mut apart = L::splat(0);
        for axis in 0..D {
            apart = apart.or(lanes::<L>(self.min[axis], first).greater(L::splat(probe.max[axis])));
            apart = apart.or(L::splat(probe.min[axis]).greater(lanes(self.max[axis], first)));
        }
        !apart.bits()
    }
}

#[inline(always)]
fn lanes<L: Lanes>(column: &[i32], first: usize) -> L {
    L::from_array(column[first..first + WIDTH].try_into().expect("the range is one vector long"))
}
