//! The lists that a step carries from tick to tick: kept once for each content, compared, and
//! spliced.

use retick::columns::{self, StoreId};
use retick::{Column, Entity, Stage, State, World};

use super::dirt::Dirt;
use super::index::EntityIndex;
use crate::merge::merge;
use crate::pipeline::dimension::Dimension;
use crate::pipeline::state::{Dormant, Overlap};
use crate::solver::StoredContact;

/// An item of such a list.
pub(super) trait Tie<const N: usize>: State {
    /// The entities that it ties together.
    fn ends(&self) -> [Entity; N];
}

impl<C: StoredContact> Tie<2> for C {
    #[inline]
    fn ends(&self) -> [Entity; 2] {
        self.head().pair()
    }
}

impl<C: StoredContact> Tie<4> for Dormant<C> {
    #[inline]
    fn ends(&self) -> [Entity; 4] {
        let [a, b] = self.0.ends();
        [a, b, self.1[0].unwrap_or(a), self.1[1].unwrap_or(b)]
    }
}

impl<const D: usize> Tie<2> for Overlap<D> {
    #[inline]
    fn ends(&self) -> [Entity; 2] {
        self.0
    }
}

/// A memo's hold on one content of a list.
#[derive(Default)]
pub(super) struct ListHandle(Option<usize>);

struct Content<T, const N: usize> {
    rows: Column<T>,
    index: EntityIndex<N>,
    holders: u32,
}

/// The contents that one list has in the memos. What one step writes the next one reads, and a list
/// of sleepers' contacts is the same for many, so those are held once.
pub(super) struct ListCache<T, const N: usize> {
    pub store: StoreId,
    contents: Vec<Content<T, N>>,
    /// Those of the dirty items.
    pub places: Vec<u32>,
    clean: Vec<T>,
}

impl<T: Tie<N>, const N: usize> ListCache<T, N> {
    pub fn new(world: &World) -> Self {
        let store = StoreId::list::<T>(world).expect("the physics is set up");
        Self { store, contents: Vec::new(), places: Vec::new(), clean: Vec::new() }
    }

    #[inline]
    pub fn release(&mut self, hold: &mut ListHandle) {
        hold.0.take().inspect(|&held| self.contents[held].holders -= 1);
    }

    /// Moves `hold` to what the list is now.
    #[inline(always)]
    pub fn keep(&mut self, stage: &mut Stage, hold: &mut ListHandle) {
        let list = columns::sealed_list::<T>(stage, self.store);
        if hold.0.is_none_or(|held| self.contents[held].rows.version() != list.version()) {
            self.hold_anew(list, hold);
        }
    }

    #[inline(never)]
    fn hold_anew(&mut self, list: &Column<T>, hold: &mut ListHandle) {
        let is_it = |content: &Content<T, N>| content.rows.version() == list.version();
        // Its own content is overwritten if no other memo holds it, and otherwise any that none
        // does.
        let own = hold.0.filter(|&held| self.contents[held].holders == 1);
        self.release(hold);
        let place = self.contents.iter().position(is_it).unwrap_or_else(|| {
            let place =
                own.or_else(|| self.contents.iter().position(|content| content.holders == 0));
            let place = place.unwrap_or_else(|| {
                self.contents.push(Content {
                    rows: Column::default(),
                    index: EntityIndex::default(),
                    holders: 0,
                });
                self.contents.len() - 1
            });
            columns::copy(&mut self.contents[place].rows, list);
            self.contents[place].index.forget();
            place
        });
        self.contents[place].holders += 1;
        hold.0 = Some(place);
    }

    fn content(&mut self, hold: &ListHandle) -> &mut Content<T, N> {
        &mut self.contents[hold.0.expect("a memo holds its lists")]
    }

    /// Marks what differs between the list and `hold`, which then moves to the list.
    #[inline]
    pub fn compare<S: Dimension>(
        &mut self,
        stage: &mut Stage,
        hold: &mut ListHandle,
        dirt: &mut Dirt,
    ) {
        self.places.clear();
        let store = self.store;
        let held = &self.content(hold).rows;
        if columns::sealed_list::<T>(stage, store).version() != held.version() {
            self.compare_items::<S>(stage, hold, dirt);
        }
    }

    #[inline(never)]
    fn compare_items<S: Dimension>(
        &mut self,
        stage: &mut Stage,
        hold: &mut ListHandle,
        dirt: &mut Dirt,
    ) {
        let store = self.store;
        let held = &self.content(hold).rows;
        if dirt.mark_unlike::<S, T, N>(stage, [held.rows(), stage.list()], T::ends) {
            self.keep(stage, hold);
        } else {
            // Alike but for its version. Taking the memo's spares the next comparison.
            columns::restore_list(stage, store, held);
        }
    }

    /// Visits the ends of each held item that has `entity`, and notes its place.
    #[inline]
    pub fn follow(
        &mut self,
        hold: &ListHandle,
        entity: Entity,
        mut visit: impl FnMut([Entity; N]),
    ) {
        let Content { rows, index, .. } =
            &mut self.contents[hold.0.expect("a memo holds its lists")];
        if !rows.rows().is_empty() {
            index.build(rows.rows().iter().map(T::ends));
            index.holding(entity, |place, ends| {
                self.places.push(place);
                visit(ends);
            });
        }
    }

    /// An item is met from each of its ends.
    #[inline]
    pub fn sorted_places(&mut self) -> &[u32] {
        self.places.sort_unstable();
        self.places.dedup();
        &self.places
    }

    /// Makes the list the clean items of `hold` with `fresh` among them. Both are in order of
    /// `key`. `keys_hold` says that no item has another key than when it was held.
    #[inline]
    pub fn splice<K: Ord>(
        &mut self,
        stage: &mut Stage,
        (hold, dirt): (&ListHandle, &Dirt),
        fresh: &[T],
        keys_hold: bool,
        key: impl Fn(&World, &T) -> K,
    ) {
        let store = self.store;
        let held = &self.content(hold).rows;
        if held.rows().is_empty() && fresh.is_empty() {
            columns::restore_list(stage, store, held);
        } else {
            self.splice_items(stage, (hold, dirt), fresh, keys_hold, key);
        }
    }

    #[inline(never)]
    fn splice_items<K: Ord>(
        &mut self,
        stage: &mut Stage,
        (hold, dirt): (&ListHandle, &Dirt),
        fresh: &[T],
        keys_hold: bool,
        key: impl Fn(&World, &T) -> K,
    ) {
        self.places.clear();
        dirt.entities.iter().for_each(|&entity| self.follow(hold, entity, |_| {}));
        self.sorted_places();
        let Self { store, contents, places, clean, .. } = self;
        let held = &contents[hold.0.expect("a memo holds its lists")].rows;
        let pairs = || places.iter().map(|&place| place as usize).zip(fresh.iter().copied());
        // Most often the dirt ties together what it did before, so each item keeps its place.
        if places.len() == fresh.len()
            && (keys_hold || fresh.is_empty())
            && pairs().all(|(place, item)| held.rows()[place].ends() == item.ends())
        {
            columns::restore_list(stage, *store, held);
            return columns::patch_list(stage, *store, pairs());
        }
        clean.clear();
        let mut start = 0;
        for end in places.iter().map(|&place| place as usize).chain([held.rows().len()]) {
            clean.extend_from_slice(&held.rows()[start..end]);
            start = end + 1;
        }
        merge(clean, fresh, |item| key(stage, item));
        stage.set_list(clean);
    }
}
