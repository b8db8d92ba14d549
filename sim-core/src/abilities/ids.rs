//! Small ids that stand for names once definitions are loaded, and the bounds on an actor's state.

use crate::State;

/// The most attributes that a game can define.
pub const MAX_ATTRIBUTES: usize = 12;
/// The most tags that a game can define, parents included.
pub const MAX_TAGS: usize = 128;
/// The most effects that can stay on one actor. A stack counts once.
pub const MAX_EFFECTS: usize = 12;
/// The most abilities that one actor can be granted.
pub const MAX_GRANTED: usize = 12;
/// The most abilities that one actor can run at once.
pub const MAX_CASTS: usize = 4;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($index:ty);)+) => {$(
        $(#[$doc])*
        #[derive(State, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[state(whole)]
        pub struct $name(pub(super) $index);

        impl $name {
            /// Its number, counted from 0 in the order of definition: an index for the game's own
            /// tables.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

ids! {
    /// An attribute, from [`Rulebook::attribute`](super::Rulebook::attribute).
    AttributeId(u8);
    /// A tag, from [`Rulebook::tag`](super::Rulebook::tag).
    TagId(u8);
    /// A cue, from [`Rulebook::cue`](super::Rulebook::cue).
    CueId(u16);
    /// An effect, from [`Rulebook::effect`](super::Rulebook::effect).
    EffectId(u16);
    /// An ability, from [`Rulebook::ability`](super::Rulebook::ability).
    AbilityId(u16);
}

/// A bit for each tag. A set that is *had* holds its tags' parents too, and one that is *asked for*
/// does not, so a hierarchical match is one `&`.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tags(u128);

impl Tags {
    pub fn only(tag: TagId) -> Self {
        Self(1u128.checked_shl(tag.0.into()).unwrap_or(0))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has_any(self, asked: Self) -> bool {
        self.0 & asked.0 != 0
    }

    pub fn has_all(self, asked: Self) -> bool {
        self.0 & asked.0 == asked.0
    }
}
