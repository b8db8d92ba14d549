//! The names of things: ticks, players, entities, prefabs and prediction keys.

use core::fmt;
use core::ops::{Add, AddAssign};

use crate::State;
use crate::math::mix::name_hash;
use crate::state::{DecodeError, Layout, pod_bytes};

/// A step of the simulation. The starting world is at tick 0, and tick 1 is the first to run.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[state(whole)]
pub struct Tick(pub u32);

impl Tick {
    /// How many ticks this is after `earlier`, or 0 if it is not.
    #[inline]
    pub const fn since(self, earlier: Tick) -> u32 {
        self.0.saturating_sub(earlier.0)
    }

    /// The tick that many before this one, or tick 0.
    #[inline]
    pub const fn back(self, ticks: u32) -> Tick {
        Tick(self.0.saturating_sub(ticks))
    }
}

impl Add<u32> for Tick {
    type Output = Tick;

    #[inline]
    fn add(self, ticks: u32) -> Tick {
        Tick(self.0.saturating_add(ticks))
    }
}

impl AddAssign<u32> for Tick {
    #[inline]
    fn add_assign(&mut self, ticks: u32) {
        *self = *self + ticks;
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A seat in the match, counted from 0.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[state(whole)]
pub struct Player(pub u8);

impl Player {
    /// The most seats that a match can have.
    pub const MAX_SEATS: u8 = 64;
    /// The seat from which a server issues commands of its own. It has no input and is in no roster.
    pub const SERVER: Player = Player(Self::MAX_SEATS);

    /// The seat's number, for indexing.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<u8> for Player {
    fn from(seat: u8) -> Self {
        Self(seat)
    }
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::SERVER { f.write_str("the server") } else { write!(f, "player {}", self.0) }
    }
}

/// A set of seats. It iterates from the lowest.
#[derive(State, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[state(whole)]
pub struct Players(u64);

impl Players {
    /// No seat.
    pub const NONE: Players = Players(0);

    /// Seats 0 up to, but not including, `count`.
    #[inline]
    pub const fn first(count: u8) -> Self {
        Self(if count >= 64 { u64::MAX } else { (1 << count) - 1 })
    }

    /// The set in which bit `n` stands for seat `n`.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// Bit `n` stands for seat `n`.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// Whether `player` is in the set.
    #[inline]
    pub const fn contains(self, player: Player) -> bool {
        self.0 & Self::only(player).0 != 0
    }

    /// The set of one seat; empty for one that no match has.
    #[inline]
    pub const fn only(player: Player) -> Self {
        Self(if player.0 < 64 { 1 << player.0 } else { 0 })
    }

    /// The seats in either set.
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The seats in both sets.
    #[inline]
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The seats of this set that are not in `other`.
    #[inline]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Adds a seat.
    #[inline]
    pub fn insert(&mut self, player: Player) {
        *self = self.union(Self::only(player));
    }

    /// Takes a seat out.
    #[inline]
    pub fn remove(&mut self, player: Player) {
        *self = self.without(Self::only(player));
    }

    /// How many seats it holds.
    #[inline]
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether it holds none.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The lowest seat.
    #[inline]
    pub const fn lowest(self) -> Option<Player> {
        if self.is_empty() { None } else { Some(Player(self.0.trailing_zeros() as u8)) }
    }

    /// The seats, from the lowest.
    #[inline]
    pub fn iter(self) -> PlayersIter {
        PlayersIter(self)
    }
}

/// The seats of a [`Players`], from the lowest.
#[derive(Clone, Debug)]
pub struct PlayersIter(Players);

impl Iterator for PlayersIter {
    type Item = Player;

    #[inline]
    fn next(&mut self) -> Option<Player> {
        let lowest = self.0.lowest()?;
        self.0.0 &= self.0.0 - 1;
        Some(lowest)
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
    fn from_iter<I: IntoIterator<Item = Player>>(players: I) -> Self {
        players.into_iter().fold(Self::NONE, |set, player| set.union(Self::only(player)))
    }
}

impl fmt::Debug for Players {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(|player| player.0)).finish()
    }
}

/// A thing in the world.
///
/// Its id is a hash of its spawner, its prefab and that spawner's own count, so a predicted entity has
/// the id of the confirmed one whatever else was mispredicted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Entity(u64);

impl Entity {
    /// The entity with this id, which need not exist.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The id.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }
}

impl State for Entity {
    const LAYOUT: Layout = Layout::Entity;
    const SIZE: usize = 8;

    #[inline]
    fn encode(&self, out: &mut [u8]) {
        self.0.encode(out);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        u64::decode(bytes).map(Self)
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }

    #[inline]
    fn encoded_in_place(rows: &[Self]) -> Option<&[u8]> {
        pod_bytes(rows)
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entity({self})")
    }
}

/// What kind of thing an entity is: a stable id by which a view knows what to draw.
///
/// ```
/// const SHIP: retick::Prefab = retick::Prefab::new("ship");
/// ```
#[derive(
    State, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable,
)]
#[state(pod)]
#[repr(transparent)]
pub struct Prefab(u64);

impl Prefab {
    /// The prefab of this name.
    pub const fn new(name: &str) -> Self {
        Self(name_hash(name))
    }

    pub(crate) const fn bits(self) -> u64 {
        self.0
    }
}

/// The label of one command, and of all that it causes. No key is used twice in a match.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[state(whole)]
pub struct PredictionKey {
    /// Who issued the command.
    pub player: Player,
    /// Which of that seat's commands it is, counted from 1.
    pub number: u32,
}

/// How a command ended. Each key gets exactly one verdict.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It was checked and applied.
    Accepted,
    /// The game refused it, or the key that it depended on fell.
    Rejected(Reason),
    /// It came too late, or its player had left, or the match was over.
    Expired,
}

/// Why a command was rejected: a code of the game's choosing, below `0xff00`.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[state(whole)]
pub struct Reason(pub u16);

impl Reason {
    /// The key that the command depended on was not accepted.
    pub const DEPENDENCY: Reason = Reason(0xffff);
}
