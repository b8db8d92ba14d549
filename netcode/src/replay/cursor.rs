//! A place in a replay, for whoever plays it: the take, and the records that were decoded last.

use retick::{Game, Record, Tick, World};

use super::file::Stretch;
use super::{Replay, ReplayError};

pub(crate) struct Cursor<G: Game> {
    take: usize,
    stretch: Stretch<G>,
}

impl<G: Game> Cursor<G> {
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

    /// The record of `tick`, if it is among those decoded last.
    pub fn decoded(&self, tick: Tick) -> Option<&Record<G>> {
        self.stretch.record(tick)
    }

    /// The last of those ticks, and the hash that was recorded for it.
    pub fn stored_hash(&self) -> Option<(Tick, u64)> {
        (!self.stretch.records.is_empty()).then(|| (self.stretch.last(), self.stretch.hash))
    }

    /// The world that comes in place of `tick`, which has no record: the take's next keyframe, or else the
    /// first of the next take. There is none at the end of the replay.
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
