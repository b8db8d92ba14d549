//! The rows of a live world while most of them still lie in another's pages.
//!
//! A tick that runs again changes a few rows of what it made before. Copying all the others into
//! place would be most of its cost, so a page is fetched only when it is written, and the rest when
//! the rows are wanted as one slice.

use core::mem::take;

use super::pages::Pages;
use super::shared::{CHAPTER_PAGES, Shared};
use super::stamp::Stamp;
use crate::State;

/// The flat rows and their stamps, as [`Pages`] has them. Only a page that `is_here` has its
/// content.
pub(super) struct Draft<T> {
    pub rows: Vec<T>,
    pub stamps: Vec<Stamp>,
    pub is_here: Vec<bool>,
    /// For a page that is not here, what the rows still hold. A rollback ends on the tick that it
    /// left, so most of that is wanted again.
    left_over: Vec<Stamp>,
    /// Whether it stands for the rows now. In between it keeps its room.
    pub is_open: bool,
    /// A game that has once read it as a slice is likely to on every tick, which would cost an
    /// allocation each time.
    pub was_read_as_slice: bool,
}

impl<T> Default for Draft<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            stamps: Vec::new(),
            is_here: Vec::new(),
            left_over: Vec::new(),
            is_open: false,
            was_read_as_slice: false,
        }
    }
}

impl<T: State> Shared<T> {
    pub fn open_draft(&mut self, rows: Vec<T>, stamps: Vec<Stamp>) {
        debug_assert_eq!(stamps.len(), rows.len().div_ceil(Pages::<T>::ROWS));
        self.draft.is_here.clear();
        self.draft.is_here.resize(stamps.len(), true);
        (self.draft.rows, self.draft.stamps, self.draft.is_open) = (rows, stamps, true);
    }

    /// Makes the draft equal to `source`, which is none, without copying a row.
    #[inline]
    pub fn borrow_from(&mut self, source: &Self) {
        self.copy_from(source);
        let (draft, pages) = (&mut self.draft, source.len().div_ceil(Pages::<T>::ROWS));
        if draft.rows.len() != source.len() {
            let whole_pages = draft.rows.len().min(source.len()) / Pages::<T>::ROWS;
            draft.is_here.truncate(whole_pages);
            draft.left_over.truncate(whole_pages);
            draft.rows.truncate(source.len());
            source.get(0).inspect(|&&filler| draft.rows.resize(source.len(), filler));
            draft.stamps.resize(pages, Stamp::WRITTEN);
            draft.is_here.resize(pages, false);
        }
        draft.left_over.resize(pages, Stamp::WRITTEN);
        for (chapter, first) in (0..pages).step_by(CHAPTER_PAGES).enumerate() {
            let wanted = source.stamps(chapter);
            let held = draft.stamps[first..].iter_mut().zip(&mut draft.is_here[first..]);
            for (((ours, is_here), left_over), &theirs) in
                held.zip(&mut draft.left_over[first..]).zip(wanted)
            {
                *left_over = if *is_here { *ours } else { *left_over };
                // A page that is already what the source has need never be fetched.
                (*ours, *is_here) = (theirs, left_over.matches(theirs));
            }
        }
    }

    #[inline]
    fn fetch(&mut self, page: usize) {
        if !self.draft.is_here[page] {
            // Taken out for the copy, because `page` borrows all of `self`.
            let mut rows = take(&mut self.draft.rows);
            let theirs = self.page(page).1;
            rows[page * Pages::<T>::ROWS..][..theirs.len()].copy_from_slice(theirs);
            (self.draft.rows, self.draft.is_here[page]) = (rows, true);
        }
    }

    #[inline]
    pub fn draft_row_mut(&mut self, row: usize) -> &mut T {
        self.fetch(row / Pages::<T>::ROWS);
        self.draft.stamps[row / Pages::<T>::ROWS] = Stamp::WRITTEN;
        &mut self.draft.rows[row]
    }

    /// See [`Pages::edit_from`].
    pub fn edit_draft_from(&mut self, start: usize, edit: impl FnOnce(&mut Vec<T>)) {
        let first = start / Pages::<T>::ROWS;
        (first..self.draft.stamps.len()).for_each(|page| self.fetch(page));
        edit(&mut self.draft.rows);
        self.len = self.draft.rows.len();
        let pages = self.len.div_ceil(Pages::<T>::ROWS);
        self.draft.stamps.truncate(first);
        self.draft.stamps.resize(pages, Stamp::WRITTEN);
        self.draft.is_here.resize(pages, true);
    }

    /// Gives back the flat rows, complete, and their stamps.
    pub fn close_draft(&mut self) -> (Vec<T>, Vec<Stamp>) {
        (0..self.draft.stamps.len()).for_each(|page| self.fetch(page));
        self.draft.was_read_as_slice |= self.has_slice();
        self.draft.is_open = false;
        // Lets go of the pages, so that their owner can write them in place again.
        self.copy_from(&Self::default());
        (take(&mut self.draft.rows), take(&mut self.draft.stamps))
    }
}
