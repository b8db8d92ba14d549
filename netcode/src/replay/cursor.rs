//! A place in a replay, for whoever plays it: the take, and the records that were decoded last.

use retick::engine::{Mode, Runner};
use retick::{Game, Occurrence, Record, Tick, World};

use super::file::Stretch;
use super::{Replay, ReplayError, views};

pub(crate) struct ReplayCursor<G: Game> {
    take: usize,
    stretch: Stretch<G>,
}

impl<G: Game> ReplayCursor<G> {
    /// `take` must be one of the replay's.
    pub fn in_take(take: usize) -> Self {
        Self { take, stretch: Stretch::none() }
    }

    pub fn take(&self) -> usize {
        self.take
    }

    /// The record of `tick`, unless it was jumped over or is past the end of the take.
    pub fn record(&mut self, replay: &Replay<G>, tick: Tick) -> Option<&Record<G>> {
        if self.stretch.record(tick).is_none() {
            self.stretch = replay.stretch(self.take, tick);
        }
        self.stretch.record(tick)
    }

    /// What the replay has in place of a record for the tick after `world`, if it is of a client's
    /// view.
    #[expect(clippy::type_complexity, reason = "it is a world and its events")]
    pub fn view_after(
        &mut self,
        replay: &Replay<G>,
        world: &World,
    ) -> Option<Result<(World, Vec<Occurrence<G::Event>>), ReplayError>> {
        self.record(replay, world.tick() + 1)?;
        let view = self.stretch.views.get(world.tick().since(self.stretch.after) as usize)?;
        Some(views::read(view, world).ok_or(ReplayError::Damaged { offset: self.stretch.offset }))
    }

    /// Takes `world` one tick on, unless that was jumped over or is past the end of the take.
    pub fn step(
        &mut self,
        replay: &Replay<G>,
        runner: &mut Runner<G>,
        world: &mut World,
    ) -> Result<bool, ReplayError> {
        if let Some(view) = self.view_after(replay, world) {
            *world = view?.0;
            return Ok(true);
        }
        let Some(record) = self.record(replay, world.tick() + 1) else { return Ok(false) };
        runner.step(world, record, Mode::Verified)?;
        Ok(true)
    }

    /// The record of `tick`, if it is among those decoded last.
    pub fn decoded(&self, tick: Tick) -> Option<&Record<G>> {
        self.stretch.record(tick)
    }

    /// The last of those ticks, and the hash that was recorded for it.
    pub fn stored_hash(&self) -> Option<(Tick, u64)> {
        (!self.stretch.records.is_empty()).then(|| (self.stretch.last(), self.stretch.hash))
    }

    /// The world that comes in place of `tick`, which has no record: the take's next keyframe, or
    /// else the first of the next take. There is none at the end of the replay.
    pub fn jump(
        &mut self,
        replay: &Replay<G>,
        tick: Tick,
        start: &World,
    ) -> Result<Option<World>, ReplayError> {
        let world = replay.world_from(self.take, tick, start)?;
        if world.is_some() || self.take + 1 == replay.takes() {
            return Ok(world);
        }
        *self = Self::in_take(self.take + 1);
        replay.world_from(self.take, Tick(0), start)
    }
}
