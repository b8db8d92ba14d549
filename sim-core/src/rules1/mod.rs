//! Where engine rules 1 differ from today's. It is frozen, and is here only so that stored files
//! play.

use crate::game::past::Hindsight;
use crate::{abilities, game};

pub(crate) const TICKS: game::edition::Edition = game::edition::Edition {
    advance_clock: |own, _| own.at_next_tick(),
    sight: |_, _| Hindsight::PastOnly,
    merges_writes: false,
    seats_after_finish: false,
};

/// Losses and costs see only the base, and an effect ends after the commands of its last tick.
pub(crate) const ABILITIES: abilities::Edition = abilities::Edition {
    lose: |rulebook, stage, actor, attribute, loss| {
        rulebook.move_base(stage, actor, attribute, -loss)
    },
    holding: abilities::Rulebook::base,
    catch_up: |_, _| false,
    after_expiry: abilities::Rulebook::refresh,
};
