//! Rows as pages that many worlds can hold at once, and the pool that such pages come from.
//!
//! Pages are grouped in chapters, which are shared too. So a world whose level has not changed
//! holds one pointer for each 16 KiB of it.

use core::mem::replace;
use std::sync::{Arc, OnceLock};

use super::draft::Draft;
use super::pages::Pages;
use super::stamp::Stamp;
use crate::State;

/// Few, because changing one page of a shared chapter touches the count of each. A `u8` has a bit
/// for each.
pub(super) const CHAPTER_PAGES: usize = 8;

/// A page's stamp and its rows.
pub(super) type Page<'a, T> = (Stamp, &'a [T]);

#[derive(Clone)]
struct Chapter<T> {
    /// Side by side, so that finding the pages that differ reads nothing else.
    stamps: [Stamp; CHAPTER_PAGES],
    /// Each has a whole page's length. The rows past the end of the last mean nothing.
    pages: [Option<Arc<[T]>>; CHAPTER_PAGES],
}

impl<T> Chapter<T> {
    #[inline]
    fn rows(&self, page: usize) -> &[T] {
        self.pages[page].as_deref().unwrap_or_default()
    }

    /// Whether it has just these pages.
    #[inline]
    fn is(&self, stamps: &[Stamp]) -> bool {
        unlike(&self.stamps, stamps) == 0
            && self.pages.get(stamps.len()).is_none_or(Option::is_none)
    }
}

/// A bit for each page of a chapter that both have, and that may differ.
#[inline]
pub(super) fn unlike(ours: &[Stamp], theirs: &[Stamp]) -> u8 {
    #[inline(always)]
    fn bits(ours: &[Stamp], theirs: &[Stamp]) -> u8 {
        let pairs = ours.iter().zip(theirs).enumerate();
        pairs
            .fold(0, |bits, (page, (ours, &theirs))| bits | u8::from(!ours.matches(theirs)) << page)
    }
    // Most chapters are whole, and with their length known there is no loop.
    match (ours.first_chunk::<CHAPTER_PAGES>(), theirs.first_chunk::<CHAPTER_PAGES>()) {
        (Some(ours), Some(theirs)) => bits(ours, theirs),
        _ => bits(ours, theirs),
    }
}

/// The places of the set bits.
#[inline]
pub(super) fn places(mut bits: u8) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

pub(super) struct Shared<T> {
    chapters: Vec<Arc<Chapter<T>>>,
    pub len: usize,
    /// Names what the chapters hold.
    whole: Stamp,
    /// While it is open, its stamps and the pages that it has count instead of those of the
    /// chapters.
    pub draft: Draft<T>,
    /// A copy of all rows, once they have been asked for as a slice.
    slice: OnceLock<Vec<T>>,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self {
            chapters: Vec::new(),
            len: 0,
            whole: Stamp::WRITTEN,
            draft: Draft::default(),
            slice: OnceLock::new(),
        }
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

    #[inline(always)]
    pub fn page(&self, page: usize) -> Page<'_, T> {
        let (len, draft) = (Self::ROWS.min(self.len - page * Self::ROWS), &self.draft);
        if draft.is_open && draft.is_here[page] {
            return (draft.stamps[page], &draft.rows[page * Self::ROWS..][..len]);
        }
        let (chapter, place) = (&self.chapters[page / CHAPTER_PAGES], page % CHAPTER_PAGES);
        (
            if draft.is_open { draft.stamps[page] } else { chapter.stamps[place] },
            &chapter.rows(place)[..len],
        )
    }

    /// Those of the pages of a chapter.
    #[inline]
    pub fn stamps(&self, chapter: usize) -> &[Stamp] {
        let pages = self.len.div_ceil(Self::ROWS) - chapter * CHAPTER_PAGES;
        let stamps = if self.draft.is_open {
            &self.draft.stamps[chapter * CHAPTER_PAGES..]
        } else {
            &self.chapters[chapter].stamps
        };
        &stamps[..pages.min(CHAPTER_PAGES)]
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

    #[inline]
    pub fn has_slice(&self) -> bool {
        self.slice.get().is_some()
    }

    #[inline]
    pub fn drop_slice(&mut self) {
        self.slice.take();
    }

    pub fn copy_from(&mut self, source: &Self) {
        // Copies pointers, not rows.
        self.chapters.clone_from(&source.chapters);
        (self.len, self.whole) = (source.len, source.whole);
        self.drop_slice();
    }

    /// Overwrites one row, and gives its page the stamp `fresh`.
    #[inline]
    pub fn put(&mut self, row: usize, value: T, fresh: Stamp, pool: &mut Pool<T>) {
        self.drop_slice();
        self.whole = fresh;
        let (chapter, place) = (row / Self::ROWS / CHAPTER_PAGES, row / Self::ROWS % CHAPTER_PAGES);
        let chapter = pool.make_own(&mut self.chapters[chapter]);
        let page = chapter.pages[place].as_mut().expect("the row exists");
        // Another world holds the page, so it is copied before it is written.
        if Arc::strong_count(page) > 1 {
            let shared = replace(page, pool.take_page(value));
            Arc::make_mut(page).copy_from_slice(&shared);
        }
        (Arc::make_mut(page)[row % Self::ROWS], chapter.stamps[place]) = (value, fresh);
    }

    /// Becomes the rows of `source`, and shares with `earlier` what that has of them, or else the
    /// pages that they are known to be in.
    #[inline(never)]
    pub fn save(&mut self, source: &Pages<T>, earlier: Option<&Self>, pool: &mut Pool<T>) {
        let chapters = source.page_count().div_ceil(CHAPTER_PAGES);
        (self.len, self.whole) = (source.len(), source.stamp());
        self.drop_slice();
        while self.chapters.len() > chapters {
            self.chapters.pop().into_iter().for_each(|chapter| pool.return_chapter(chapter));
        }
        // Rows that lie in pages just as they are, as after a tick that ran again, are those.
        match source.known_pages().filter(|known| known.whole.matches(source.stamp())) {
            Some(known) => self.share_chapters(known, pool),
            None => self.save_chapters(source, earlier, pool),
        }
    }

    #[inline(never)]
    fn save_chapters(&mut self, source: &Pages<T>, earlier: Option<&Self>, pool: &mut Pool<T>) {
        for number in 0..source.page_count().div_ceil(CHAPTER_PAGES) {
            let wanted = source.stamps(number);
            let others = [earlier, source.known_pages()].map(|it| it?.chapters.get(number));
            // Best is another's chapter, then ours as it is. Only otherwise are pages looked at.
            let theirs = others.into_iter().flatten().find(|theirs| theirs.is(wanted));
            match (self.chapters.get_mut(number), theirs) {
                (Some(ours), Some(theirs)) if Arc::ptr_eq(ours, theirs) => {}
                (Some(ours), Some(theirs)) => {
                    pool.return_chapter(replace(ours, Arc::clone(theirs)))
                }
                (None, Some(theirs)) => self.chapters.push(Arc::clone(theirs)),
                (Some(ours), None) if ours.is(wanted) => {}
                (ours, None) => {
                    let ours = match ours {
                        Some(ours) => ours,
                        None => self.chapters.push_mut(pool.take_chapter()),
                    };
                    save_chapter(pool.make_own(ours), (source, number), others, pool);
                }
            }
        }
    }

    #[inline]
    fn share_chapters(&mut self, source: &Self, pool: &mut Pool<T>) {
        for (number, theirs) in source.chapters.iter().enumerate() {
            match self.chapters.get_mut(number) {
                Some(ours) if Arc::ptr_eq(ours, theirs) => {}
                Some(ours) => pool.return_chapter(replace(ours, Arc::clone(theirs))),
                None => self.chapters.push(Arc::clone(theirs)),
            }
        }
    }
}

/// A page that no other world holds is overwritten where it is.
fn save_chapter<T: State>(
    ours: &mut Chapter<T>,
    (source, chapter): (&Pages<T>, usize),
    others: [Option<&Arc<Chapter<T>>>; 2],
    pool: &mut Pool<T>,
) {
    let wanted = source.stamps(chapter);
    let rows_of = |place: usize| source.page(chapter * CHAPTER_PAGES + place).1;
    ours.stamps[wanted.len()..].fill(Stamp::WRITTEN);
    ours.pages[wanted.len()..].iter_mut().for_each(|page| pool.return_page(page.take()));
    // The pages are mostly out of the cache. Reading all their counts before any copy lets the
    // waits overlap.
    let mut to_copy = 0;
    for place in places(unlike(&ours.stamps, wanted)) {
        ours.stamps[place] = wanted[place];
        let page = &mut ours.pages[place];
        if let Some(theirs) =
            others.iter().flatten().find(|it| it.stamps[place].matches(wanted[place]))
        {
            pool.return_page(replace(page, theirs.pages[place].clone()));
            continue;
        }
        if page.as_ref().is_none_or(|page| Arc::strong_count(page) > 1) {
            *page = Some(pool.take_page(rows_of(place)[0]));
        }
        to_copy |= 1 << place;
    }
    let mut buffers: [&mut [T]; CHAPTER_PAGES] = Default::default();
    for (place, page) in
        ours.pages.iter_mut().enumerate().filter(|(place, _)| to_copy >> place & 1 == 1)
    {
        buffers[place] = page.as_mut().and_then(Arc::get_mut).expect("it has no other holder");
    }
    for place in places(to_copy) {
        let rows = rows_of(place);
        buffers[place][..rows.len()].copy_from_slice(rows);
    }
}

/// The pages and chapters that no world holds now, so that a steady tick allocates none.
pub(crate) struct Pool<T> {
    pages: FreeList<Arc<[T]>>,
    chapters: FreeList<Arc<Chapter<T>>>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self {
            pages: FreeList { idle: Vec::new(), made: 0 },
            chapters: FreeList { idle: Vec::new(), made: 0 },
        }
    }
}

impl<T: State> Pool<T> {
    #[inline]
    fn take_page(&mut self, filler: T) -> Arc<[T]> {
        self.pages.take(|| core::iter::repeat_n(filler, Pages::<T>::ROWS).collect())
    }

    fn take_chapter(&mut self) -> Arc<Chapter<T>> {
        self.chapters
            .take(|| Arc::new(Chapter { stamps: [Stamp::WRITTEN; _], pages: Default::default() }))
    }

    /// Like `Arc::make_mut`, with a spare chapter.
    #[inline]
    fn make_own<'a>(&mut self, chapter: &'a mut Arc<Chapter<T>>) -> &'a mut Chapter<T> {
        if Arc::strong_count(chapter) > 1 {
            let shared = replace(chapter, self.take_chapter());
            Arc::make_mut(chapter).clone_from(&shared);
        }
        Arc::make_mut(chapter)
    }

    #[inline]
    fn return_page(&mut self, page: Option<Arc<[T]>>) {
        // A page that another world holds is not spare yet.
        if let Some(page) = page.filter(|page| Arc::strong_count(page) == 1) {
            self.pages.idle.push(page);
        }
    }

    fn return_chapter(&mut self, mut chapter: Arc<Chapter<T>>) {
        if let Some(own) = Arc::get_mut(&mut chapter) {
            own.stamps.fill(Stamp::WRITTEN);
            own.pages.iter_mut().for_each(|page| self.return_page(page.take()));
            self.chapters.idle.push(chapter);
        }
    }
}

struct FreeList<T> {
    idle: Vec<T>,
    made: usize,
}

impl<T> FreeList<T> {
    #[inline]
    fn take(&mut self, make: impl Fn() -> T) -> T {
        if self.idle.is_empty() {
            // Demand wavers from tick to tick. Growing by a share makes a new peak ever rarer.
            let more = 4 + self.made / 8;
            self.made += more;
            // Room for all that were ever made, so that returning them never allocates.
            self.idle.reserve(self.made);
            self.idle.extend(core::iter::repeat_with(make).take(more));
        }
        self.idle.pop().expect("it was filled just now")
    }
}
