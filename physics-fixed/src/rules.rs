//! Which engine rules a world runs. Nothing else in the crate reads the number.

use retick::World;

use crate::format::{Ranges, SLOP};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EngineRules {
    /// Those of stored files from release 0.1.0, which `rules1` keeps.
    One,
    Live,
}

impl EngineRules {
    #[inline]
    pub fn of(world: &World) -> Self {
        if world.engine_rules() == 1 { Self::One } else { Self::Live }
    }

    #[inline]
    pub fn ranges(self) -> Ranges {
        match self {
            Self::One => Ranges { least_size: SLOP / 2, most_restitution: 1 },
            Self::Live => Ranges::default(),
        }
    }
}
