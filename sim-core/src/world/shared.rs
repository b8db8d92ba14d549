//! Rows as pages that many worlds can hold at once, and the pool that such pages come from.
//!
//! Pages are grouped in chapters, which are shared too. So a world whose level has not changed holds one
//! pointer for each 64 KiB of it.

use std::sync::{Arc, OnceLock};

use super::pages::Pages;
use super::stamp::Stamp;
use crate::State;

const CHAPTER_PAGES: usize = 32;

/// A page's stamp and its rows.
pub(super) type Page<'a, T> = (Stamp, &'a [T]);

/// Each buffer has a whole page's length. The rows past the end of the last mean nothing.
type Chapter<T> = Vec<(Stamp, Arc<[T]>)>;

pub(super) struct Shared<T> {
    chapters: Vec<Arc<Chapter<T>>>,
    len: usize,
    /// A copy of all rows, once they have been asked for as a slice.
    slice: OnceLock<Vec<T>>,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self { chapters: Vec::new(), len: 0, slice: OnceLock::new() }
    }
}

impl<T: State> Shared<T> {
    const ROWS: usize = Pages::<T>::ROWS;

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Out of line, so that reading flat rows stays small.
    #[inline(never)]
    pub fn get(&self, row: usize) -> Option<&T> {
        (row < self.len).then(|| &self.page(row / Self::ROWS).1[row % Self::ROWS])
    }

    #[inline]
    pub fn page(&self, page: usize) -> Page<'_, T> {
        let (stamp, rows) = &self.chapters[page / CHAPTER_PAGES][page % CHAPTER_PAGES];
        (*stamp, &rows[..Self::ROWS.min(self.len - page * Self::ROWS)])
    }

    #[cold]
    pub fn as_slice(&self) -> &[T] {
        match self.len.div_ceil(Self::ROWS) {
            0 => &[],
            1 => self.page(0).1,
            pages => self.slice.get_or_init(|| {
                let mut rows = Vec::with_capacity(self.len);
                (0..pages).for_each(|page| rows.extend_from_slice(self.page(page).1));
                rows
            }),
        }
    }

    pub fn drop_slice(&mut self) {
        self.slice.take();
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.chapters.clone_from(&source.chapters);
        self.len = source.len;
        self.drop_slice();
    }

    /// Becomes the `len` rows whose pages `source` gives, and shares with `earlier` what that has of them.
    pub fn save<'a>(
        &mut self,
        len: usize,
        source: impl Fn(usize) -> Page<'a, T>,
        earlier: Option<&Self>,
        pool: &mut Pool<T>,
    ) {
        let pages = len.div_ceil(Self::ROWS);
        let chapters = pages.div_ceil(CHAPTER_PAGES);
        self.len = len;
        self.drop_slice();
        self.chapters
            .drain(chapters.min(self.chapters.len())..)
            .for_each(|chapter| pool.return_chapter(chapter));
        for number in 0..chapters {
            let wanted = (number * CHAPTER_PAGES..pages.min((number + 1) * CHAPTER_PAGES)).map(&source);
            let holds_them = |chapter: &Chapter<T>| {
                chapter.len() == wanted.len()
                    && chapter.iter().zip(wanted.clone()).all(|(held, page)| held.0.matches(page.0))
            };
            if number == self.chapters.len() {
                self.chapters.push(pool.take_chapter());
            }
            let ours = &mut self.chapters[number];
            match earlier.and_then(|earlier| earlier.chapters.get(number)) {
                Some(theirs) if holds_them(theirs) && Arc::ptr_eq(ours, theirs) => {}
                Some(theirs) if holds_them(theirs) => {
                    pool.return_chapter(core::mem::replace(ours, Arc::clone(theirs)))
                }
                _ if holds_them(ours) => {}
                theirs => {
                    if Arc::get_mut(ours).is_none() {
                        let mut own = pool.take_chapter();
                        Arc::make_mut(&mut own).extend_from_slice(ours);
                        *ours = own;
                    }
                    let ours = Arc::get_mut(ours).expect("a spare chapter has no other holder");
                    save_chapter(ours, wanted, theirs.map_or(&[], |theirs| &theirs[..]), pool);
                }
            }
        }
    }
}

/// A page that no other world holds is overwritten where it is.
fn save_chapter<'a, T: State>(
    ours: &mut Chapter<T>,
    wanted: impl ExactSizeIterator<Item = Page<'a, T>>,
    earlier: &[(Stamp, Arc<[T]>)],
    pool: &mut Pool<T>,
) {
    ours.drain(wanted.len().min(ours.len())..).for_each(|(_, page)| pool.return_page(page));
    for (number, (stamp, rows)) in wanted.enumerate() {
        let held = ours.get_mut(number);
        if held.as_ref().is_some_and(|held| held.0.matches(stamp)) {
            continue;
        }
        let page = if let Some((_, page)) = earlier.get(number).filter(|page| page.0.matches(stamp)) {
            Arc::clone(page)
        } else if let Some((held_stamp, page)) = held
            && let Some(buffer) = Arc::get_mut(page)
        {
            buffer[..rows.len()].copy_from_slice(rows);
            *held_stamp = stamp;
            continue;
        } else {
            pool.page_of(rows)
        };
        match ours.get_mut(number) {
            Some(held) => pool.return_page(core::mem::replace(held, (stamp, page)).1),
            None => ours.push((stamp, page)),
        }
    }
}

/// The pages and chapters that no world holds now, so that a steady tick allocates none.
pub(crate) struct Pool<T> {
    pages: Spares<Arc<[T]>>,
    chapters: Spares<Arc<Chapter<T>>>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { pages: Spares { idle: Vec::new(), made: 0 }, chapters: Spares { idle: Vec::new(), made: 0 } }
    }
}

impl<T: State> Pool<T> {
    /// The memory of the pages that it has handed out.
    pub fn bytes_lent(&self) -> usize {
        self.pages.made.saturating_sub(self.pages.idle.len()) * Pages::<T>::ROWS * size_of::<T>()
    }

    fn page_of(&mut self, rows: &[T]) -> Arc<[T]> {
        let mut page = self.pages.take(|| core::iter::repeat_n(rows[0], Pages::<T>::ROWS).collect());
        Arc::get_mut(&mut page).expect("a spare page has no other holder")[..rows.len()]
            .copy_from_slice(rows);
        page
    }

    fn take_chapter(&mut self) -> Arc<Chapter<T>> {
        self.chapters.take(|| Arc::new(Vec::with_capacity(CHAPTER_PAGES)))
    }

    fn return_page(&mut self, page: Arc<[T]>) {
        if Arc::strong_count(&page) == 1 {
            self.pages.idle.push(page);
        }
    }

    fn return_chapter(&mut self, mut chapter: Arc<Chapter<T>>) {
        if let Some(pages) = Arc::get_mut(&mut chapter) {
            pages.drain(..).for_each(|(_, page)| self.return_page(page));
            self.chapters.idle.push(chapter);
        }
    }
}

struct Spares<T> {
    idle: Vec<T>,
    made: usize,
}

impl<T> Spares<T> {
    #[inline]
    fn take(&mut self, make: impl Fn() -> T) -> T {
        if self.idle.is_empty() {
            // Demand wavers from tick to tick. Growing by a share makes a new peak ever rarer.
            let more = 4 + self.made / 8;
            self.made += more;
            self.idle.reserve(self.made);
            self.idle.extend(core::iter::repeat_with(make).take(more));
        }
        self.idle.pop().expect("it was filled just now")
    }
}
