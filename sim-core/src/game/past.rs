//! Lag compensation: tracked components as a player saw them.

use core::sync::atomic::Ordering;

use super::edition::Edition;
use super::{Game, Sim, VIEW_LAG_STEPS};
use crate::State;
use crate::math::Fx;
use crate::state::ids::{Entity, Player};
use crate::world::builtin::Teleports;
use crate::world::schema::{MAX_BLEND_LANES, StoreKind};
use crate::world::store::typed;
use crate::world::{Column, Policy, World};

/// Which entities a player's view drew in the verified past.
#[derive(Clone, Copy)]
pub(crate) enum Hindsight {
    /// Those that existed then, and no others.
    PastOnly,
    /// Those that their prefab's policy relays to this player.
    ByPolicy(Player),
    /// All that this player does not own.
    AllButOwn(Player),
}

impl Hindsight {
    pub(super) fn of(world: &World, player: Player) -> Self {
        // A view lags only if it relays something. If no prefab asks for that, the session's own
        // settings did.
        let relays = |policy| matches!(policy, Policy::Relay | Policy::PredictedIfOwned);
        match world.schema.prefabs.iter().any(|info| relays(info.policy)) {
            true => Self::ByPolicy(player),
            false => Self::AllButOwn(player),
        }
    }

    fn relays(self, world: &World, entity: Entity) -> bool {
        // What has been despawned lingers in a view only if it was relayed.
        let Some(prefab) = world.prefab_of(entity) else { return true };
        match (self, world.schema.prefab(prefab).map_or(Policy::Full, |info| info.policy)) {
            (Self::PastOnly, _) | (Self::ByPolicy(_), Policy::Relay) => true,
            (Self::AllButOwn(player), _) | (Self::ByPolicy(player), Policy::PredictedIfOwned) => {
                world.owner_of(entity) != Some(player)
            }
            (Self::ByPolicy(_), _) => false,
        }
    }
}

impl<G: Game> Sim<G> {
    /// Each [tracked](super::Stage::track) `T` as `player` saw it when giving this tick's input.
    ///
    /// What that player's view relays is in the past, interpolated as the view did it, and may have
    /// been despawned since. What it predicts is as at the start of this tick. It is empty if `T`
    /// is not tracked.
    pub fn seen_by<T: State>(&self, player: Player) -> impl Iterator<Item = (Entity, T)> {
        self.looked_back.store(true, Ordering::Relaxed);
        let lag = self.inputs.get(player.index()).map_or(0, |seat| seat.view_lag);
        // Whole ticks choose the past world, and the remainder blends toward the one before it.
        let (whole, steps) = (u32::from(lag / VIEW_LAG_STEPS), lag % VIEW_LAG_STEPS);
        let sight = (Edition::of(self).sight)(self, player);
        let (then, ago) = self.past::<T>(whole);
        let relayed = then.iter().filter(move |&(entity, _)| sight.relays(self, entity));
        let now =
            if matches!(sight, Hindsight::PastOnly) { Column::EMPTY } else { self.past::<T>(0).0 };
        let others =
            now.iter().filter_map(move |(entity, &value)| match sight.relays(self, entity) {
                false => Some((entity, value)),
                true if then.row_of(entity).is_some() => None,
                // It is newer than the past, as all is after a restart, and so is drawn where it first
                // was.
                true => (0..ago)
                    .rev()
                    .find_map(|ticks| Some((entity, *self.past::<T>(ticks).0.get(entity)?))),
            });
        relayed
            .map(move |(entity, &value)| (entity, self.eased_back(entity, value, ago, steps)))
            .chain(others)
    }

    /// `value`, which is from `ago` ticks back, taken that many steps toward the tick before.
    fn eased_back<T: State>(&self, entity: Entity, mut value: T, ago: u32, steps: u8) -> T {
        let (older, older_ago) = self.past::<T>(ago + 1);
        let teleports = |ticks| self.past::<Teleports>(ticks).0.get(entity).map(|count| count.0);
        if let Some(older) =
            older.get(entity).filter(|_| steps > 0 && teleports(ago) == teleports(older_ago))
        {
            let (mut lanes, share) =
                ([Fx::ZERO; MAX_BLEND_LANES], Fx::from_ratio(steps.into(), VIEW_LAG_STEPS.into()));
            older.difference(&value, &mut lanes);
            lanes[..T::BLEND_LANES].iter_mut().for_each(|lane| *lane *= share);
            value.nudge(&lanes);
        }
        value
    }

    /// `T` as it was `ticks` before the start of this tick, or as near to that as is kept, and how
    /// many ticks that is.
    fn past<T: State>(&self, ticks: u32) -> (&Column<T>, u32) {
        let live = self.schema.find::<T>(StoreKind::Component);
        let Some(tracked) = self.schema.tracked.iter().find(|tracked| Some(tracked.live) == live)
        else {
            return (Column::EMPTY, 0);
        };
        let ticks = ticks.min(tracked.slots as u32 - 1);
        // The tick has already advanced, so its start is filed under the one before.
        (
            typed(
                self.store(tracked.first + self.tick().back(1 + ticks).0 as usize % tracked.slots),
            ),
            ticks,
        )
    }
}
