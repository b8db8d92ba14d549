//! The links that are up, found by place, by address or by name without a search.

use core::hash::{Hash, Hasher};
use core::ops::{Index, IndexMut};
use std::collections::BTreeSet;

use retick::mix;

use crate::token::Claims;
use crate::transport::Address;
use crate::wire::cookie::Cookie;
use crate::wire::link::Link;

/// Up to this many, comparing addresses is quicker than hashing one.
const FEW_LINKS: usize = 8;

/// A place in the table of links. It is used again only after the link's `Closed` has been handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkId(pub usize);

pub(super) struct Connection<A> {
    pub link: Link<A>,
    /// The cookie of the dialler's `Hello` and our answer, to repeat it if it was lost.
    pub welcome: Option<(Cookie, Vec<u8>)>,
    /// The token with which the other end came in.
    pub claims: Option<Claims>,
}

pub(super) struct Table<A> {
    places: Vec<Option<Connection<A>>>,
    /// Keeps a stranger from choosing addresses that hash alike.
    seed: u64,
    by_address: BTreeSet<(u64, usize)>,
    by_name: BTreeSet<(u64, usize)>,
}

struct Mixer(u64);

impl Hasher for Mixer {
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

impl<A: Address> Table<A> {
    pub fn new(seed: u64) -> Self {
        Self { places: Vec::new(), seed, by_address: BTreeSet::new(), by_name: BTreeSet::new() }
    }

    fn hash(&self, address: &impl Hash) -> u64 {
        let mut mixer = Mixer(self.seed);
        address.hash(&mut mixer);
        mixer.finish()
    }

    #[inline]
    pub fn find(&self, is_it: impl Fn(&Connection<A>) -> bool) -> Option<LinkId> {
        self.places.iter().position(|place| place.as_ref().is_some_and(&is_it)).map(LinkId)
    }

    #[inline]
    pub fn at(&self, address: &A) -> Option<LinkId> {
        if self.places.len() <= FEW_LINKS {
            return self.find(|held| held.link.address == *address);
        }
        places_under(&self.by_address, self.hash(address)).find(|&id| self[id].link.address == *address)
    }

    pub fn named(&self, name: u64) -> Option<LinkId> {
        places_under(&self.by_name, name).next()
    }

    #[inline]
    pub fn links_mut(&mut self) -> impl Iterator<Item = &mut Link<A>> {
        self.places.iter_mut().flatten().map(|held| &mut held.link)
    }

    pub fn insert(&mut self, connection: Connection<A>) -> LinkId {
        let free = self.places.iter().position(Option::is_none).unwrap_or(self.places.len());
        self.places.resize_with(self.places.len().max(free + 1), || None);
        self.by_address.insert((self.hash(&connection.link.address), free));
        self.by_name.insert((connection.link.name, free));
        self.places[free] = Some(connection);
        LinkId(free)
    }

    pub fn remove(&mut self, id: LinkId) -> Option<Connection<A>> {
        let connection = self.places[id.0].take()?;
        self.by_address.remove(&(self.hash(&connection.link.address), id.0));
        self.by_name.remove(&(connection.link.name, id.0));
        Some(connection)
    }

    pub fn move_to(&mut self, id: LinkId, address: A) {
        self.by_address.remove(&(self.hash(&self[id].link.address), id.0));
        self.by_address.insert((self.hash(&address), id.0));
        self[id].link.address = address;
    }
}

impl<A> Index<LinkId> for Table<A> {
    type Output = Connection<A>;

    #[inline]
    fn index(&self, id: LinkId) -> &Connection<A> {
        self.places[id.0].as_ref().expect("a link is forgotten when it closes")
    }
}

impl<A> IndexMut<LinkId> for Table<A> {
    #[inline]
    fn index_mut(&mut self, id: LinkId) -> &mut Connection<A> {
        self.places[id.0].as_mut().expect("a link is forgotten when it closes")
    }
}
