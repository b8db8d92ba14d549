//! A list of bounded length that lives inside a component.

use core::fmt;
use core::ops::{Deref, DerefMut};

use super::merge::merge_lists;
use super::{Conflict, DecodeError, Layout, State};

/// Up to `N` items, in order, with no heap behind them. It reads as a slice. `N` is at most 65,535.
#[derive(Clone, Copy)]
pub struct List<T, const N: usize> {
    len: u16,
    /// The first item pushed fills the spare slots, so `T` needs no default.
    slots: Option<[T; N]>,
}

/// A [`List`] had no room for another item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the list is full at {capacity} items")]
pub struct ListFull {
    /// How many items it holds.
    pub capacity: usize,
}

impl<T: Copy, const N: usize> List<T, N> {
    /// An empty list.
    pub const fn new() -> Self {
        const { assert!(N <= u16::MAX as usize, "a List holds at most 65,535 items") };
        Self { len: 0, slots: None }
    }

    /// A list of `items`, if they fit.
    ///
    /// # Errors
    /// If there are more than `N`.
    pub fn from_slice(items: &[T]) -> Result<Self, ListFull> {
        let mut list = Self::new();
        items.iter().try_for_each(|&item| list.push(item))?;
        Ok(list)
    }

    /// Whether another item would not fit.
    pub fn is_full(&self) -> bool {
        self.len() == N
    }

    /// Adds an item at the end, if there is room.
    ///
    /// # Errors
    /// If the list is full. It is left as it was.
    pub fn push(&mut self, item: T) -> Result<(), ListFull> {
        self.insert(N, item)
    }

    /// Adds an item before `index`, or at the end if `index` is past it.
    ///
    /// # Errors
    /// If the list is full. It is left as it was.
    pub fn insert(&mut self, index: usize, item: T) -> Result<(), ListFull> {
        if self.is_full() {
            return Err(ListFull { capacity: N });
        }
        let len = self.len();
        let (slots, index) = (self.slots.get_or_insert([item; N]), index.min(len));
        slots.copy_within(index..len, index + 1);
        slots[index] = item;
        self.len += 1;
        Ok(())
    }

    /// Takes out the item at `index`, keeping the order of the rest.
    pub fn remove(&mut self, index: usize) -> Option<T> {
        let item = *self.get(index)?;
        self.copy_within(index + 1.., index);
        self.len -= 1;
        Some(item)
    }

    /// Takes out the last item.
    pub fn pop(&mut self) -> Option<T> {
        self.remove(self.len().checked_sub(1)?)
    }

    /// Keeps the items that `keep` accepts, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let mut kept = 0;
        for index in 0..self.len() {
            if keep(&self[index]) {
                self[usize::from(kept)] = self[index];
                kept += 1;
            }
        }
        self.len = kept;
    }

    /// Removes every item.
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl<T: Copy, const N: usize> Default for List<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const N: usize> Deref for List<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.slots.as_ref().map_or(&[], |slots| &slots[..usize::from(self.len)])
    }
}

impl<T, const N: usize> DerefMut for List<T, N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.slots.as_mut().map_or(&mut [], |slots| &mut slots[..usize::from(self.len)])
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a List<T, N> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: PartialEq, const N: usize> PartialEq for List<T, N> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Eq, const N: usize> Eq for List<T, N> {}

impl<T: fmt::Debug, const N: usize> fmt::Debug for List<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: State, const N: usize> State for List<T, N> {
    const LAYOUT: Layout = Layout::List(&T::LAYOUT, N);
    const SIZE: usize = 2 + N * T::SIZE;

    fn encode(&self, out: &mut [u8]) {
        self.len.encode(out);
        for (index, item) in self.iter().enumerate() {
            item.encode(&mut out[2 + index * T::SIZE..]);
        }
        out[2 + self.len() * T::SIZE..Self::SIZE].fill(0);
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::unless_sized::<Self>(bytes)?;
        let len = usize::from(u16::decode(&bytes[..2])?);
        if len > N {
            return Err(DecodeError::Invalid { of: "List" });
        }
        DecodeError::unless_zero("List", &bytes[2 + len * T::SIZE..])?;
        let mut list = Self::new();
        for index in 0..len {
            let item = T::decode(&bytes[2 + index * T::SIZE..][..T::SIZE])?;
            list.push(item).expect("the length was checked above");
        }
        Ok(list)
    }

    fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
        merge_lists(self, new, old)
    }

    fn same(&self, other: &Self) -> bool {
        self.len == other.len && self.iter().zip(other).all(|(left, right)| left.same(right))
    }
}
