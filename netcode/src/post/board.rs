//! The newest card of each seat, as this node knows it.

use std::collections::BTreeMap;

use retick::{Player, Tick};

use crate::protocol::post::{Card, Readiness};

pub(crate) struct BoardEntry<A> {
    pub card: Card,
    /// Where its process can be dialled.
    pub address: Option<A>,
    /// Rises with each change to the board.
    pub stamp: u64,
}

pub(crate) struct Board<A> {
    /// A seat that was left keeps an empty card, so that the links hear of it.
    entries: BTreeMap<Player, BoardEntry<A>>,
    stamp: u64,
    server: Option<Player>,
}

impl<A: PartialEq> Board<A> {
    pub fn new(server: Option<Player>) -> Self {
        Self { entries: BTreeMap::new(), stamp: 0, server }
    }

    /// The seat that stands for a server itself.
    pub fn server(&self) -> Option<Player> {
        self.server
    }

    /// 0 until a card has been put up.
    #[inline]
    pub fn stamp(&self) -> u64 {
        self.stamp
    }

    pub fn card(&self, seat: Player) -> Option<&Card> {
        self.entries.get(&seat).map(|entry| &entry.card).filter(|card| card.incarnation != 0)
    }

    pub fn address(&self, seat: Player) -> Option<&A> {
        self.entries.get(&seat)?.address.as_ref()
    }

    /// Those of the seats that somebody has, and a server's own.
    pub fn cards(&self) -> impl Iterator<Item = (Player, &Card)> + Clone {
        self.entries
            .iter()
            .map(|(&seat, entry)| (seat, &entry.card))
            .filter(|(_, card)| card.incarnation != 0)
    }

    /// The same without the server's.
    pub fn players(&self) -> impl Iterator<Item = (Player, &Card)> + Clone {
        self.cards().filter(|&(seat, _)| Some(seat) != self.server)
    }

    pub fn put(&mut self, seat: Player, card: Card, address: Option<A>) {
        if self.entries.get(&seat).is_none_or(|old| old.card != card || old.address != address) {
            self.stamp += 1;
            self.entries.insert(seat, BoardEntry { card, address, stamp: self.stamp });
        }
    }

    /// Changes a card that is up.
    pub fn edit(&mut self, seat: Player, edit: impl FnOnce(&mut Card)) {
        let Some(entry) = self.entries.get_mut(&seat).filter(|entry| entry.card.incarnation != 0)
        else {
            return;
        };
        let before = entry.card;
        edit(&mut entry.card);
        if entry.card != before {
            self.stamp += 1;
            entry.stamp = self.stamp;
        }
    }

    /// Takes down the cards that `keep` does not accept.
    pub fn retain(&mut self, keep: impl Fn(Player, &Card) -> bool) {
        let gone: Vec<_> =
            self.cards().filter(|&(seat, card)| !keep(seat, card)).map(|(seat, _)| seat).collect();
        gone.into_iter().for_each(|seat| self.put(seat, Card::default(), None));
    }

    /// The first change after `stamp`.
    pub fn next_after(&self, stamp: u64) -> Option<(Player, &BoardEntry<A>)> {
        let later = self.entries.iter().filter(|(_, entry)| entry.stamp > stamp);
        later.min_by_key(|(_, entry)| entry.stamp).map(|(&seat, entry)| (seat, entry))
    }

    /// Whether at least `least` players are here, and all have come that far.
    pub fn are_all(&self, readiness: Readiness, least: u8) -> bool {
        self.players().count() >= usize::from(least)
            && self.players().all(|(_, card)| card.readiness >= readiness)
    }

    /// The seats that pause the match, each with its tick.
    pub fn holds(&self) -> impl Iterator<Item = (Player, Tick)> + Clone {
        self.cards().filter_map(|(seat, card)| Some((seat, card.hold?)))
    }
}
