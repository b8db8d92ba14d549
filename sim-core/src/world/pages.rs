//! Rows that remember which of their pages were written, so that saving and hashing skip the rest.
//!
//! They are held in one of two ways. *Flat* rows are one slice, which a tick works on. *Shared*
//! rows are pages that other worlds may hold too, which is how history keeps them. Every call works
//! on both. A [draft](super::draft) is shared rows that a tick works on.

use core::mem::take;
use core::ops::{ControlFlow, Range};

use twox_hash::XxHash3_64;

use super::Column;
use super::shared::{CHAPTER_PAGES, Page, Pool, Shared, places, unlike};
use super::stamp::Stamp;
use crate::State;
use crate::math::mix::mix;

/// About this many encoded bytes make a page. The world's hash depends on it.
const PAGE_BYTES: usize = 2048;
/// Rows with room for no more pages than this are cheaper to copy than to share.
const FLAT_PAGES: usize = 2;

pub(crate) struct Pages<T> {
    /// Empty while they are shared, as `stamps` is.
    rows: Vec<T>,
    stamps: Vec<Stamp>,
    whole: Stamp,
    shared: Option<Box<Shared<T>>>,
    /// Where a draft waits while it is closed.
    spare: Option<Box<Shared<T>>>,
    /// The pages in which flat rows were last [saved](Self::note_saved).
    saved: Option<Box<Shared<T>>>,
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

/// Tells which rows of a column may have been written since it last looked.
#[derive(Default)]
pub struct PageWatch(Vec<Stamp>);

impl PageWatch {
    /// Visits those rows, a page at a time. At first they are all.
    #[inline]
    pub fn look<T: State>(&mut self, column: &Column<T>, mut visit: impl FnMut(Range<usize>)) {
        self.0.resize(column.values.page_count(), Stamp::WRITTEN);
        for (page, seen) in self.0.iter_mut().enumerate() {
            let (stamp, rows) = column.values.page(page);
            if !core::mem::replace(seen, stamp).matches(stamp) {
                visit(page * Pages::<T>::ROWS..page * Pages::<T>::ROWS + rows.len());
            }
        }
    }
}

/// Reading.
impl<T: State> Pages<T> {
    /// Rows to a page: a power of two, and one for a row that is larger than a page.
    pub const ROWS: usize = 1 << ((PAGE_BYTES / T::SIZE.next_power_of_two()) | 1).ilog2();

    pub const fn new() -> Self {
        Self {
            rows: Vec::new(),
            stamps: Vec::new(),
            whole: Stamp::EMPTY,
            shared: None,
            spare: None,
            saved: None,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.shared.as_ref().map_or(self.rows.len(), |shared| shared.len())
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&T> {
        // `rows` is empty while they are shared, so a flat read pays for nothing but its bounds
        // check.
        self.rows.get(row).or_else(|| self.shared.as_ref()?.get(row))
    }

    #[inline]
    pub fn at(&self, row: usize) -> &T {
        self.get(row).expect("the row exists")
    }

    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone {
        (0..self.len()).map(|row| self.at(row))
    }

    /// All rows as one slice. Shared ones are first copied into one, so prefer the calls above.
    #[inline]
    pub fn rows(&self) -> &[T] {
        self.shared.as_ref().map_or(&self.rows, |shared| shared.as_slice())
    }

    /// All rows, unless they are shared.
    #[inline]
    pub fn flat(&self) -> Option<&[T]> {
        self.shared.is_none().then_some(&self.rows)
    }

    #[inline]
    pub fn stamp(&self) -> Stamp {
        self.whole
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }

    #[inline]
    pub fn page_count(&self) -> usize {
        self.len().div_ceil(Self::ROWS)
    }

    /// Those of the pages of a chapter.
    #[inline(always)]
    pub fn stamps(&self, chapter: usize) -> &[Stamp] {
        match &self.shared {
            Some(shared) => shared.stamps(chapter),
            None => {
                &self.stamps
                    [chapter * CHAPTER_PAGES..self.stamps.len().min((chapter + 1) * CHAPTER_PAGES)]
            }
        }
    }

    /// A page's stamp and rows.
    #[inline(always)]
    pub fn page(&self, page: usize) -> Page<'_, T> {
        match &self.shared {
            Some(shared) => shared.page(page),
            None => (
                self.stamps[page],
                &self.rows[page * Self::ROWS..self.rows.len().min((page + 1) * Self::ROWS)],
            ),
        }
    }

    /// The first row from `start` on that differs from the same row of `other`, or that `other`
    /// lacks.
    pub fn next_difference(&self, other: &Self, start: usize) -> Option<usize> {
        let chapters = self.page_count().min(other.page_count()).div_ceil(CHAPTER_PAGES);
        let in_page = |page: usize| {
            let skipped = start.saturating_sub(page * Self::ROWS);
            let (ours, theirs) =
                (self.page(page).1.get(skipped..)?, other.page(page).1.get(skipped..)?);
            Some(page * Self::ROWS + skipped + first_unlike(ours, theirs)?)
        };
        // Only pages whose stamps differ are read.
        let differing = (start / Self::ROWS / CHAPTER_PAGES..chapters).find_map(|chapter| {
            places(unlike(self.stamps(chapter), other.stamps(chapter)))
                .find_map(|place| in_page(chapter * CHAPTER_PAGES + place))
        });
        differing.or_else(|| Some(start.max(other.len())).filter(|&row| row < self.len()))
    }

    /// Visits each of the first `rows` that differs from the same row of `other`. Both have so many.
    pub fn visit_differences(
        &self,
        other: &Self,
        rows: usize,
        mut visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let pages = rows.div_ceil(Self::ROWS);
        for chapter in 0..pages.div_ceil(CHAPTER_PAGES) {
            let unlike = places(unlike(self.stamps(chapter), other.stamps(chapter)));
            for page in
                unlike.map(|place| chapter * CHAPTER_PAGES + place).take_while(|&page| page < pages)
            {
                let len = Self::ROWS.min(rows - page * Self::ROWS);
                let ([ours, theirs], mut at) = ([self, other].map(|it| &it.page(page).1[..len]), 0);
                while let Some(alike) = first_unlike(&ours[at..], &theirs[at..]) {
                    visit(page * Self::ROWS + at + alike)?;
                    at += alike + 1;
                }
            }
        }
        ControlFlow::Continue(())
    }

    #[inline]
    pub fn hash(&self, cache: &mut PageHashes, buffer: &mut Vec<u8>) -> u64 {
        if !cache.whole.0.matches(self.whole) {
            let hash = match &self.rows[..] {
                lone @ [_] => mix(1, hash_rows(lone, buffer)),
                _ => self.hash_pages(&mut cache.pages, buffer),
            };
            cache.whole = (self.whole, hash);
        }
        cache.whole.1
    }

    #[inline(never)]
    fn hash_pages(&self, cache: &mut Vec<(Stamp, u64)>, buffer: &mut Vec<u8>) -> u64 {
        let pages = self.page_count();
        if cache.len() < pages {
            cache.resize(pages, (Stamp::WRITTEN, 0));
        }
        cache[..pages].iter_mut().enumerate().fold(self.len() as u64, |hash, (page, cached)| {
            let (stamp, rows) = self.page(page);
            if !cached.0.matches(stamp) {
                *cached = (stamp, hash_rows(rows, buffer));
            }
            mix(hash, cached.1)
        })
    }
}

/// Writing, which makes them flat unless they are a draft.
impl<T: State> Pages<T> {
    #[inline]
    pub fn flatten(&mut self) {
        if self.shared.is_some() {
            self.unshare();
        }
    }

    #[cold]
    fn unshare(&mut self) {
        match self.shared.take() {
            Some(mut shared) if shared.draft.is_open => {
                (self.rows, self.stamps) = shared.close_draft();
                self.spare = Some(shared);
            }
            Some(shared) => self.copy_shared(&shared),
            None => {}
        }
    }

    #[inline]
    fn is_draft(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.draft.is_open)
    }

    /// Whether a write can go to a draft. It cannot once that has been copied into a slice.
    #[inline]
    fn stays_draft(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.draft.is_open && !shared.has_slice())
    }

    #[inline(never)]
    fn draft_mut(&mut self) -> &mut Shared<T> {
        self.whole = Stamp::WRITTEN;
        self.shared.as_mut().expect("it is a draft")
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut T {
        if self.stays_draft() {
            return self.draft_mut().draft_row_mut(row);
        }
        self.touch(row);
        &mut self.rows[row]
    }

    /// The row of a resource, which gets the default one if it has none.
    #[inline]
    pub fn lone_row_mut(&mut self) -> &mut T
    where
        T: Default,
    {
        if self.rows.is_empty() {
            self.fill_lone_row();
        }
        (self.whole, self.stamps[0]) = (Stamp::WRITTEN, Stamp::WRITTEN);
        &mut self.rows[0]
    }

    #[cold]
    fn fill_lone_row(&mut self)
    where
        T: Default,
    {
        self.flatten();
        if self.rows.is_empty() {
            self.push(T::default());
        }
    }

    pub fn two_rows_mut(&mut self, rows: [usize; 2]) -> Option<[&mut T; 2]> {
        rows.into_iter().for_each(|row| self.touch(row));
        self.rows.get_disjoint_mut(rows).ok()
    }

    /// Every row, counted as written.
    #[inline]
    pub fn rows_mut(&mut self) -> &mut [T] {
        self.flatten();
        self.whole = Stamp::WRITTEN;
        self.stamps.fill(Stamp::WRITTEN);
        &mut self.rows
    }

    #[inline]
    fn touch(&mut self, row: usize) {
        self.flatten();
        self.whole = Stamp::WRITTEN;
        self.stamps[row / Self::ROWS] = Stamp::WRITTEN;
    }

    /// Allocates for at least this many rows in all.
    pub fn make_room(&mut self, rows: usize) {
        if self.is_draft() && rows <= self.len() {
            return;
        }
        self.flatten();
        self.rows.reserve_exact(rows.saturating_sub(self.rows.len()));
        self.stamps.reserve_exact(rows.div_ceil(Self::ROWS).saturating_sub(self.stamps.len()));
    }

    pub fn push(&mut self, value: T) {
        let len = self.len();
        // Doubling would make a large level take twice its room as soon as one entity joins it.
        if len >= self.rows.capacity() && len > 64 * Self::ROWS && !self.is_draft() {
            self.make_room(len + len / 8);
        }
        self.edit_from(len, |rows| rows.push(value));
    }

    /// Lets `edit` change the length, and any row from `start` on.
    pub fn edit_from(&mut self, start: usize, edit: impl FnOnce(&mut Vec<T>)) {
        if self.stays_draft() {
            return self.draft_mut().edit_draft_from(start, edit);
        }
        self.flatten();
        edit(&mut self.rows);
        self.whole = Stamp::WRITTEN;
        // Every page from that of `start` on comes back as written.
        self.stamps.truncate(start / Self::ROWS);
        self.stamps.resize(self.rows.len().div_ceil(Self::ROWS), Stamp::WRITTEN);
    }

    #[inline]
    pub fn seal(&mut self, fresh: Stamp) {
        if self.whole.seal(fresh) {
            // Shared rows that were written are a draft. A stamp need only tell apart the contents
            // of one page.
            let stamps =
                self.shared.as_mut().map_or(&mut self.stamps, |shared| &mut shared.draft.stamps);
            match &mut stamps[..] {
                [lone] => _ = lone.seal(fresh),
                stamps => stamps.iter_mut().for_each(|stamp| _ = stamp.seal(fresh)),
            }
        }
    }
}

/// Copying and saving.
impl<T: State> Pages<T> {
    /// Copies the pages that differ. Rows with no room of their own take a share of shared ones
    /// instead.
    #[inline]
    pub fn copy_from(&mut self, source: &Self) {
        if self.whole.matches(source.whole) {
            return;
        }
        if self.is_draft() {
            self.unshare();
        }
        self.whole = source.whole;
        match &source.shared {
            None => self.copy_flat(source),
            Some(shared) if self.rows.capacity() == 0 && !shared.draft.is_open => {
                self.shared.get_or_insert_default().copy_from(shared)
            }
            Some(shared) => self.copy_shared(shared),
        }
    }

    /// Like [`copy_from`](Self::copy_from) for rows that a tick will work on, which become a draft
    /// if `source` is in pages. Unless `is_wanted`, only rows that have been a draft before do.
    #[inline]
    pub fn borrow_from(&mut self, source: &Self, is_wanted: bool) {
        if !self.stays_draft() {
            self.flatten();
        }
        if self.whole.matches(source.whole) {
            return;
        }
        let may_be_draft = self.is_draft()
            || self.spare.as_ref().map_or(is_wanted, |spare| !spare.draft.was_read_as_slice);
        let Some(pages) =
            source.shared.as_deref().filter(|pages| may_be_draft && !pages.draft.is_open)
        else {
            self.copy_from(source);
            return self.flatten();
        };
        let Self { rows, stamps, shared, spare, whole, .. } = self;
        let open = || {
            let mut draft = spare.take().unwrap_or_default();
            draft.open_draft(take(rows), take(stamps));
            draft
        };
        shared.get_or_insert_with(open).borrow_from(pages);
        *whole = source.whole;
    }

    /// Overwrites a row of saved pages, unless it is the same. What changes takes the stamp
    /// `fresh`.
    #[inline]
    pub fn put_saved(&mut self, row: usize, value: &T, fresh: Stamp, pool: &mut Pool<T>) {
        if !self.at(row).same(value) {
            self.shared.as_mut().expect("they are in pages").put(row, *value, fresh, pool);
            self.whole = fresh;
        }
    }

    fn copy_flat(&mut self, source: &Self) {
        self.shared = None;
        // Room is passed on even while it is not in use, so a ring of worlds grows in one lap for
        // each doubling.
        if self.rows.capacity() < source.rows.capacity() {
            self.make_room(source.rows.capacity());
        }
        if self.rows.len() != source.rows.len() {
            self.resize(source.rows.len(), source.rows.first());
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

    fn copy_shared(&mut self, source: &Shared<T>) {
        self.shared = None;
        if self.rows.len() != source.len() {
            self.resize(source.len(), source.get(0));
        }
        for (page, (ours, rows)) in
            self.stamps.iter_mut().zip(self.rows.chunks_mut(Self::ROWS)).enumerate()
        {
            let (stamp, theirs) = source.page(page);
            if !ours.matches(stamp) {
                *ours = stamp;
                rows.copy_from_slice(theirs);
            }
        }
    }

    /// Copies the pages that lie wholly within the first `rows` of both, and returns how many rows
    /// those are.
    pub fn copy_whole_pages(&mut self, source: &Self, rows: usize) -> usize {
        self.flatten();
        let pages = rows / Self::ROWS;
        for (page, rows) in self.rows.chunks_mut(Self::ROWS).enumerate().take(pages) {
            let (stamp, theirs) = source.page(page);
            if !self.stamps[page].matches(stamp) {
                (self.whole, self.stamps[page]) = (Stamp::WRITTEN, stamp);
                rows.copy_from_slice(theirs);
            }
        }
        pages * Self::ROWS
    }

    /// The pages whose length changes match nothing afterwards.
    #[inline(never)]
    fn resize(&mut self, len: usize, filler: Option<&T>) {
        self.stamps.truncate(self.rows.len().min(len) / Self::ROWS);
        self.stamps.resize(len.div_ceil(Self::ROWS), Stamp::WRITTEN);
        match filler {
            Some(&filler) => self.rows.resize(len, filler),
            None => self.rows.clear(),
        }
    }

    fn is_roomy(&self) -> bool {
        self.rows.capacity() > FLAT_PAGES * Self::ROWS
    }

    /// Like [`copy_from`](Self::copy_from), but holds each page that `earlier` has as a share of
    /// that, and takes the others from `pool`. Rows that were written to since they were saved stay
    /// flat, for the next write. Says whether they are shared now.
    #[inline]
    pub fn save_from(&mut self, source: &Self, earlier: Option<&Self>, pool: &mut Pool<T>) -> bool {
        if self.whole.matches(source.whole) {
            return self.shared.is_some();
        }
        // By room and not by length, so that a column does not change its form back and forth.
        let is_worth_sharing = source.is_roomy() || source.shared.is_some();
        if self.shared.is_none() && (!is_worth_sharing || self.is_roomy()) {
            self.copy_from(source);
            return false;
        }
        (self.whole, self.rows, self.stamps) = (source.whole, Vec::new(), Vec::new());
        let earlier = earlier.and_then(|earlier| earlier.shared.as_deref());
        self.shared.get_or_insert_default().save(source, earlier, pool);
        true
    }

    /// Keeps a share of the pages of `saved`, which is a copy of these rows.
    pub fn note_saved(&mut self, saved: &Self, pool: &mut Pool<T>) {
        if self.shared.is_none() && saved.is_shared() {
            self.saved.get_or_insert_default().save(saved, None, pool);
        }
    }

    /// Pages that may hold these rows already. Their stamps say which do.
    #[inline]
    pub(super) fn known_pages(&self) -> Option<&Shared<T>> {
        self.shared.as_deref().or(self.saved.as_deref())
    }

    /// Saves a lone row, and says whether both were just that.
    #[inline]
    pub fn save_lone_row(&mut self, source: &Self) -> bool {
        let ([row], [stamp], [theirs]) =
            (&mut self.rows[..], &mut self.stamps[..], &source.rows[..])
        else {
            return false;
        };
        (*row, *stamp, self.whole) = (*theirs, source.stamps[0], source.whole);
        true
    }

    /// Frees the slice that [`rows`](Self::rows) may have made.
    pub fn drop_slice(&mut self) {
        self.shared.iter_mut().for_each(|shared| shared.drop_slice());
    }
}

/// The first place at which both have a row, and those differ.
#[inline]
pub fn first_unlike<T: State>(ours: &[T], theirs: &[T]) -> Option<usize> {
    const RUN: usize = 8;
    // Rows that are their own encoding are compared a run at a time, as bytes.
    let is_alike = |(ours, theirs): &(&[T], &[T])| {
        T::encoded_in_place(ours).is_some_and(|bytes| T::encoded_in_place(theirs) == Some(bytes))
    };
    let alike =
        RUN * ours.chunks_exact(RUN).zip(theirs.chunks_exact(RUN)).take_while(is_alike).count();
    let mut rest = ours[alike..].iter().zip(&theirs[alike..]);
    Some(alike + rest.position(|(ours, theirs)| !ours.same(theirs))?)
}

/// XXH3 of the canonical encoding of `rows`.
#[inline]
fn hash_rows<T: State>(rows: &[T], buffer: &mut Vec<u8>) -> u64 {
    // Both ways hash the same bytes, so the result does not depend on the machine's byte order.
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
