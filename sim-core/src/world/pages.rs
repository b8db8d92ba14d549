//! Rows that remember which of their pages were written, so that saving and hashing skip the rest.

use core::sync::atomic::{AtomicU64, Ordering};

use twox_hash::XxHash3_64;

use crate::State;
use crate::mix::mix;

/// Names one content of a page, in every world of this process. It is never hashed or sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(u64);

impl Stamp {
    /// Written since the last seal, so it matches nothing.
    pub const WRITTEN: Stamp = Stamp(0);
    pub const EMPTY: Stamp = Stamp(1);

    /// `count` stamps that no other call gives.
    pub fn fresh(count: usize) -> impl Iterator<Item = Stamp> {
        static NEXT: AtomicU64 = AtomicU64::new(2);
        (NEXT.fetch_add(count as u64, Ordering::Relaxed)..).take(count).map(Stamp)
    }

    /// Whether both are known to name the same content.
    #[inline]
    pub fn matches(self, other: Stamp) -> bool {
        self == other && self != Self::WRITTEN
    }

    #[inline]
    pub fn seal(&mut self, fresh: Stamp) -> bool {
        let written = *self == Self::WRITTEN;
        if written {
            *self = fresh;
        }
        written
    }
}

/// Names the content of a column within this process. See [`Column::version`](crate::Column::version).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(Stamp, Stamp);

impl Version {
    #[inline]
    pub(crate) fn of(ids: Stamp, values: Stamp) -> Option<Self> {
        (ids != Stamp::WRITTEN && values != Stamp::WRITTEN).then_some(Self(ids, values))
    }
}

/// About this many encoded bytes make a page. The world's hash depends on it.
const PAGE_BYTES: usize = 2048;

pub(crate) struct Pages<T> {
    rows: Vec<T>,
    stamps: Vec<Stamp>,
    whole: Stamp,
}

/// The hashes of some [`Pages`], kept until their stamps change.
#[derive(Clone)]
pub(crate) struct PageHashes {
    pages: Vec<(Stamp, u64)>,
    whole: (Stamp, u64),
}

impl Default for PageHashes {
    fn default() -> Self {
        Self { pages: Vec::new(), whole: (Stamp::WRITTEN, 0) }
    }
}

impl<T: State> Pages<T> {
    pub const ROWS: usize = 1 << ((PAGE_BYTES / T::SIZE.next_power_of_two()) | 1).ilog2();

    pub const fn new() -> Self {
        Self { rows: Vec::new(), stamps: Vec::new(), whole: Stamp::EMPTY }
    }

    #[inline]
    pub fn rows(&self) -> &[T] {
        &self.rows
    }

    #[inline]
    pub fn stamp(&self) -> Stamp {
        self.whole
    }

    /// Whether the page that holds `row` is known to be the same in both.
    #[inline]
    pub fn shares_page(&self, other: &Self, row: usize) -> bool {
        let page = row / Self::ROWS;
        self.stamps.get(page).zip(other.stamps.get(page)).is_some_and(|(ours, theirs)| ours.matches(*theirs))
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut T {
        self.touch(row);
        &mut self.rows[row]
    }

    pub fn two_rows_mut(&mut self, rows: [usize; 2]) -> Option<[&mut T; 2]> {
        rows.into_iter().for_each(|row| self.touch(row));
        self.rows.get_disjoint_mut(rows).ok()
    }

    /// The rows from `start` on, all counted as written.
    #[inline]
    pub fn tail_mut(&mut self, start: usize) -> &mut [T] {
        self.whole = Stamp::WRITTEN;
        self.stamps[start / Self::ROWS..].fill(Stamp::WRITTEN);
        &mut self.rows[start..]
    }

    #[inline]
    fn touch(&mut self, row: usize) {
        self.whole = Stamp::WRITTEN;
        self.stamps[row / Self::ROWS] = Stamp::WRITTEN;
    }

    /// Allocates for at least this many rows in all.
    pub fn make_room(&mut self, rows: usize) {
        self.rows.reserve_exact(rows.saturating_sub(self.rows.len()));
        self.stamps.reserve_exact(rows.div_ceil(Self::ROWS).saturating_sub(self.stamps.len()));
    }

    pub fn push(&mut self, value: T) {
        self.edit_from(self.rows.len(), |rows| rows.push(value));
    }

    /// Lets `edit` change the length, and any row from `start` on.
    pub fn edit_from(&mut self, start: usize, edit: impl FnOnce(&mut Vec<T>)) {
        edit(&mut self.rows);
        self.whole = Stamp::WRITTEN;
        self.stamps.truncate(start / Self::ROWS);
        self.stamps.resize(self.rows.len().div_ceil(Self::ROWS), Stamp::WRITTEN);
    }

    #[inline]
    pub fn seal(&mut self, fresh: Stamp) {
        if self.whole.seal(fresh) {
            self.stamps.iter_mut().for_each(|stamp| _ = stamp.seal(fresh));
        }
    }

    #[inline]
    pub fn copy_from(&mut self, source: &Self) {
        if !self.whole.matches(source.whole) {
            self.copy_pages(source);
        }
    }

    fn copy_pages(&mut self, source: &Self) {
        self.whole = source.whole;
        // Room is passed on even while it is not in use, so a ring of worlds grows in one lap for each doubling.
        if self.rows.capacity() < source.rows.capacity() {
            self.make_room(source.rows.capacity());
        }
        if self.rows.len() != source.rows.len() {
            self.resize_like(source);
        }
        // A resource, which is not worth the search below.
        if let ([row], [stamp]) = (&mut self.rows[..], &mut self.stamps[..]) {
            (*row, *stamp) = (source.rows[0], source.stamps[0]);
            return;
        }
        // Neighbouring pages go in one copy.
        let mut page = 0;
        while page < self.stamps.len() {
            let first = page;
            while page < self.stamps.len() && !self.stamps[page].matches(source.stamps[page]) {
                self.stamps[page] = source.stamps[page];
                page += 1;
            }
            if page > first {
                let rows = first * Self::ROWS..self.rows.len().min(page * Self::ROWS);
                self.rows[rows.clone()].copy_from_slice(&source.rows[rows]);
            }
            page += 1;
        }
    }

    #[inline(never)]
    fn resize_like(&mut self, source: &Self) {
        let kept = self.rows.len().min(source.rows.len());
        self.rows.truncate(kept);
        self.stamps.truncate(kept / Self::ROWS);
        self.rows.extend_from_slice(&source.rows[kept..]);
        self.stamps.resize(source.stamps.len(), Stamp::WRITTEN);
    }

    #[inline]
    pub fn hash(&self, cache: &mut PageHashes, buffer: &mut Vec<u8>) -> u64 {
        if !cache.whole.0.matches(self.whole) {
            cache.whole = (self.whole, self.hash_pages(&mut cache.pages, buffer));
        }
        cache.whole.1
    }

    #[inline(never)]
    fn hash_pages(&self, cache: &mut Vec<(Stamp, u64)>, buffer: &mut Vec<u8>) -> u64 {
        if cache.len() < self.stamps.len() {
            cache.resize(self.stamps.len(), (Stamp::WRITTEN, 0));
        }
        let mut hash = self.rows.len() as u64;
        for (page, rows) in self.rows.chunks(Self::ROWS).enumerate() {
            if !cache[page].0.matches(self.stamps[page]) {
                cache[page] = (self.stamps[page], hash_rows(rows, buffer));
            }
            hash = mix(hash, cache[page].1);
        }
        hash
    }
}

/// XXH3 of the canonical encoding of `rows`.
#[inline]
pub(crate) fn hash_rows<T: State>(rows: &[T], buffer: &mut Vec<u8>) -> u64 {
    if let Some(bytes) = T::encoded_in_place(rows) {
        return XxHash3_64::oneshot(bytes);
    }
    let len = rows.len() * T::SIZE;
    if buffer.len() < len {
        buffer.resize(len.max(PAGE_BYTES), 0);
    }
    for (index, row) in rows.iter().enumerate() {
        row.encode(&mut buffer[index * T::SIZE..][..T::SIZE]);
    }
    XxHash3_64::oneshot(&buffer[..len])
}
