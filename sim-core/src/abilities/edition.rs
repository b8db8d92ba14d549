//! The few steps of abilities that differ between versions of the engine's rules.

use super::components::ActorTime;
use super::ids::AttributeId;
use super::rulebook::Rulebook;
use crate::math::Fx;
use crate::{Entity, Stage, World};

pub(crate) struct Edition {
    /// Takes a positive amount from an attribute, and returns how far that moved.
    pub lose: fn(&Rulebook, &mut Stage, Entity, AttributeId, Fx) -> Fx,
    /// What costs and absorbed losses can draw on.
    pub holding: fn(&Rulebook, &World, Entity, AttributeId) -> Fx,
    /// Whether what falls due on an actor on this tick is to be run now, before an effect is
    /// applied.
    pub catch_up: fn(&mut Stage, Entity) -> bool,
    /// Derives an actor's values between the expiries of one tick.
    pub after_expiry: fn(&Rulebook, &mut Stage, Entity),
}

impl Edition {
    const CURRENT: Self = Self {
        lose: Rulebook::lose,
        holding: Rulebook::value,
        catch_up: ActorTime::catch_up,
        after_expiry: Rulebook::refresh_sparing_bases,
    };

    #[inline]
    pub(super) fn of(world: &World) -> &'static Self {
        if world.engine_rules() == 1 { &crate::rules1::ABILITIES } else { &Self::CURRENT }
    }
}
