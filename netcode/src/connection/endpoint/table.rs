//! The links that are up, found by place, by address or by name without a search.

use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use std::collections::BTreeSet;

use retick::mix;

use crate::connection::Connection;
use crate::transport::Address;

/// Up to this many, comparing addresses is quicker than hashing one.
const FEW_LINKS: usize = 8;

/// A place in the table of links. It is used again once its link has closed, so none may be kept
/// past that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkId(usize);

/// A connection, with whatever a session keeps about the node at its other end.
pub(crate) trait Connected<A> {
    fn connection(&self) -> &Connection<A>;
    fn connection_mut(&mut self) -> &mut Connection<A>;
}

pub(super) struct LinkTable<A, L> {
    places: Vec<Option<L>>,
    /// Keeps a stranger from choosing addresses that hash alike.
    seed: u64,
    by_address: BTreeSet<(u64, usize)>,
    by_name: BTreeSet<(u64, usize)>,
    address: PhantomData<A>,
}

struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = mix(self.0, twox_hash::XxHash3_64::oneshot_with_seed(self.0, bytes));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

fn places_under(index: &BTreeSet<(u64, usize)>, key: u64) -> impl Iterator<Item = LinkId> {
    index.range((key, 0)..=(key, usize::MAX)).map(|&(_, place)| LinkId(place))
}

impl<A: Address, L: Connected<A>> LinkTable<A, L> {
    pub fn new(seed: u64) -> Self {
        let (by_address, by_name, address) = Default::default();
        Self { places: Vec::new(), seed, by_address, by_name, address }
    }

    fn hash(&self, address: &impl Hash) -> u64 {
        let mut mixer = AddressHasher(self.seed);
        address.hash(&mut mixer);
        mixer.finish()
    }

    #[inline]
    pub fn get(&self, id: LinkId) -> Option<&L> {
        self.places.get(id.0)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, id: LinkId) -> Option<&mut L> {
        self.places.get_mut(id.0)?.as_mut()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (LinkId, &L)> + Clone {
        self.places
            .iter()
            .enumerate()
            .filter_map(|(place, link)| Some((LinkId(place), link.as_ref()?)))
    }

    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (LinkId, &mut L)> {
        self.places
            .iter_mut()
            .enumerate()
            .filter_map(|(place, link)| Some((LinkId(place), link.as_mut()?)))
    }

    #[inline]
    pub fn at(&self, address: &A) -> Option<LinkId> {
        let is_there = |link: &L| link.connection().address == *address;
        if self.places.len() <= FEW_LINKS {
            return self.iter().find(|(_, link)| is_there(link)).map(|(id, _)| id);
        }
        places_under(&self.by_address, self.hash(address))
            .find(|&id| self.get(id).is_some_and(is_there))
    }

    pub fn first_from(&self, place: &mut usize) -> Option<LinkId> {
        let found = (*place..self.places.len()).find(|&place| self.places[place].is_some())?;
        *place = found + 1;
        Some(LinkId(found))
    }

    pub fn named(&self, name: u64) -> Option<LinkId> {
        places_under(&self.by_name, name).next()
    }

    pub fn insert(&mut self, link: L) -> LinkId {
        let free = self.places.iter().position(Option::is_none).unwrap_or(self.places.len());
        self.places.resize_with(self.places.len().max(free + 1), || None);
        self.by_address.insert((self.hash(&link.connection().address), free));
        self.by_name.insert((link.connection().name, free));
        self.places[free] = Some(link);
        LinkId(free)
    }

    pub fn remove(&mut self, id: LinkId) -> Option<L> {
        let link = self.places.get_mut(id.0)?.take()?;
        self.by_address.remove(&(self.hash(&link.connection().address), id.0));
        self.by_name.remove(&(link.connection().name, id.0));
        Some(link)
    }

    pub fn move_to(&mut self, id: LinkId, address: A) {
        let new_hash = self.hash(&address);
        let Some(link) = self.get_mut(id) else { return };
        let old = core::mem::replace(&mut link.connection_mut().address, address);
        self.by_address.remove(&(self.hash(&old), id.0));
        self.by_address.insert((new_hash, id.0));
    }
}
