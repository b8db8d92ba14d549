//! The names of things: ticks, entities, prefabs and prediction keys.

use core::fmt;
use core::ops::{Add, AddAssign};

use crate::State;
use crate::math::mix::name_hash;
pub use crate::state::seats::{ManyPlayers, Player, Players, PlayersIter};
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

/// A thing in the world.
///
/// Its id is a hash of its spawner, its prefab and that spawner's own count, so a predicted entity
/// has the id of the confirmed one whatever else was mispredicted.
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
    State,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    bytemuck::Pod,
    bytemuck::Zeroable,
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
