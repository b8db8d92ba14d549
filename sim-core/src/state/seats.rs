//! Seats, and sets of them.

use core::fmt;

use crate::State;
use crate::state::{DecodeError, Layout};

/// A seat in the match, counted from 0.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[state(whole)]
pub struct Player(pub u8);

impl Player {
    /// The most seats that a match can have, unless its game [asks for
    /// more](crate::Game::MAX_SEATS).
    pub const MAX_SEATS: u8 = 64;
    /// The seat from which a server issues commands of its own. It has no input and is in no
    /// roster. In a match of more than 64 seats this is a player's, and the server has
    /// [another](crate::World::server).
    pub const SERVER: Player = Player(Self::MAX_SEATS);

    /// The seat's number, for indexing.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// What [`World::server`](crate::World::server) gives in a match of so many seats.
    #[doc(hidden)]
    #[inline]
    pub const fn server_among(seats: u16) -> Option<Player> {
        match seats {
            ..=64 => Some(Self::SERVER),
            65..=255 => Some(Player(u8::MAX)),
            _ => None,
        }
    }
}

impl From<u8> for Player {
    fn from(seat: u8) -> Self {
        Self(seat)
    }
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::SERVER {
            f.write_str("the server")
        } else {
            write!(f, "player {}", self.0)
        }
    }
}

/// A set of seats. It iterates from the lowest.
///
/// As [`State`] it has room for seats 0 to 63. A larger match refuses a game that stores one: keep
/// a [`ManyPlayers`] there.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Players([u64; 4]);

/// A [`Players`] that can be stored in a match of any size. Each converts into the other.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[state(whole)]
pub struct ManyPlayers([u64; 4]);

impl From<Players> for ManyPlayers {
    #[inline]
    fn from(players: Players) -> Self {
        Self(players.0)
    }
}

impl From<ManyPlayers> for Players {
    #[inline]
    fn from(players: ManyPlayers) -> Self {
        players.get()
    }
}

impl ManyPlayers {
    /// The set.
    #[inline]
    pub const fn get(self) -> Players {
        Players(self.0)
    }
}

/// Applies an operator to each word of two sets.
macro_rules! wordwise {
    ($left:ident $operator:tt $right:expr) => {{
        let (left, right) = ($left.0, $right);
        Players([
            left[0] $operator right[0],
            left[1] $operator right[1],
            left[2] $operator right[2],
            left[3] $operator right[3],
        ])
    }};
}

impl Players {
    /// No seat.
    pub const NONE: Players = Players([0; 4]);
    /// The most seats that any match can have.
    pub const CAPACITY: u16 = 256;

    /// Seats 0 up to, but not including, `count`.
    #[inline]
    pub const fn first(count: u8) -> Self {
        Self::below(count as u16)
    }

    /// The same for a count of up to 256.
    #[inline]
    pub const fn below(count: u16) -> Self {
        #[inline]
        const fn word(count: u16) -> u64 {
            if count >= 64 { u64::MAX } else { (1 << count) - 1 }
        }
        if count <= 64 {
            return Self::from_bits(word(count));
        }
        Self([
            u64::MAX,
            word(count - 64),
            word(count.saturating_sub(128)),
            word(count.saturating_sub(192)),
        ])
    }

    /// The set in which bit `n` stands for seat `n`.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self([bits, 0, 0, 0])
    }

    /// Bit `n` stands for seat `n`, up to 63.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.0[0]
    }

    /// Whether `player` is in the set.
    #[inline]
    pub const fn contains(self, player: Player) -> bool {
        self.0[player.index() / 64] >> (player.0 % 64) & 1 == 1
    }

    /// The set of one seat.
    #[inline]
    pub const fn only(player: Player) -> Self {
        let (word, bit) = (player.0 / 64, player.0 % 64);
        Self([
            ((word == 0) as u64) << bit,
            ((word == 1) as u64) << bit,
            ((word == 2) as u64) << bit,
            ((word == 3) as u64) << bit,
        ])
    }

    /// The seats in either set.
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        wordwise!(self | other.0)
    }

    /// The seats in both sets.
    #[inline]
    pub const fn intersection(self, other: Self) -> Self {
        wordwise!(self & other.0)
    }

    /// The seats of this set that are not in `other`.
    #[inline]
    pub const fn without(self, other: Self) -> Self {
        wordwise!(self & [!other.0[0], !other.0[1], !other.0[2], !other.0[3]])
    }

    /// Adds a seat.
    #[inline]
    pub fn insert(&mut self, player: Player) {
        self.0[player.index() / 64] |= 1 << (player.0 % 64);
    }

    /// Takes a seat out.
    #[inline]
    pub fn remove(&mut self, player: Player) {
        self.0[player.index() / 64] &= !(1 << (player.0 % 64));
    }

    #[inline]
    const fn is_narrow(self) -> bool {
        self.0[1] | self.0[2] | self.0[3] == 0
    }

    /// How many seats it holds.
    #[inline]
    pub const fn len(self) -> usize {
        let [low, second, third, fourth] = self.0;
        let upper = if self.is_narrow() {
            0
        } else {
            second.count_ones() + third.count_ones() + fourth.count_ones()
        };
        (low.count_ones() + upper) as usize
    }

    /// Whether it holds none.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0[0] == 0 && self.is_narrow()
    }

    /// The lowest seat.
    #[inline]
    pub const fn lowest(self) -> Option<Player> {
        let (first, word) = match self.0 {
            [0, 0, 0, 0] => return None,
            [0, 0, 0, word] => (192, word),
            [0, 0, word, _] => (128, word),
            [0, word, ..] => (64, word),
            [word, ..] => (0, word),
        };
        Some(Player(first + word.trailing_zeros() as u8))
    }

    /// The seats, from the lowest.
    #[inline]
    pub fn iter(self) -> PlayersIter {
        PlayersIter { rest: self, first: 0 }
    }

    /// Like [`iter`](Self::iter), and quicker, for a set that has no seat past 63.
    #[doc(hidden)]
    #[inline]
    pub fn iter_narrow(self) -> impl Iterator<Item = Player> + Clone {
        debug_assert!(self.is_narrow());
        let mut bits = self.bits();
        core::iter::from_fn(move || {
            let lowest = (bits != 0).then(|| Player(bits.trailing_zeros() as u8));
            bits &= bits.wrapping_sub(1);
            lowest
        })
    }
}

impl State for Players {
    const LAYOUT: Layout = Layout::Struct("Players", &[("0", u64::LAYOUT)]);
    const SIZE: usize = 8;

    #[inline]
    fn encode(&self, out: &mut [u8]) {
        self.bits().encode(out);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::unless_sized::<Self>(bytes)
            .and_then(|()| u64::decode(bytes))
            .map(Self::from_bits)
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

/// The seats of a [`Players`], from the lowest.
#[derive(Clone, Debug)]
pub struct PlayersIter {
    /// Moved down, so that its first bit stands for the seat `first`.
    rest: Players,
    first: u8,
}

impl Iterator for PlayersIter {
    type Item = Player;

    #[inline]
    fn next(&mut self) -> Option<Player> {
        while self.rest.0[0] == 0 {
            if self.rest.is_narrow() {
                return None;
            }
            let [_, second, third, fourth] = self.rest.0;
            (self.rest.0, self.first) = ([second, third, fourth, 0], self.first + 64);
        }
        let word = self.rest.0[0];
        // Clears the lowest set bit.
        self.rest.0[0] &= word - 1;
        Some(Player(self.first + word.trailing_zeros() as u8))
    }
}

impl IntoIterator for Players {
    type Item = Player;
    type IntoIter = PlayersIter;

    #[inline]
    fn into_iter(self) -> PlayersIter {
        self.iter()
    }
}

impl FromIterator<Player> for Players {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Player>>(players: I) -> Self {
        let mut set = Self::NONE;
        players.into_iter().for_each(|player| set.insert(player));
        set
    }
}

impl fmt::Debug for Players {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(|player| player.0)).finish()
    }
}
