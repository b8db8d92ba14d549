//! Running a replay with no session: to check it, or to compare it with another.

use retick::engine::{Mode, Runner};

use retick::{Game, Record, Tick, World};

use super::file::Stretch;
use super::{Mismatch, Replay, ReplayError};

/// The most fields that a [`Mismatch`] lists.
const MAX_DIFFERENCES: usize = 32;

/// A replay being run a tick at a time. See [`Replay::walk`].
pub struct Walk<'a, G: Game> {
    replay: &'a Replay<G>,
    runner: Runner<G>,
    start: World,
    world: World,
    stretch: Stretch<G>,
}

impl<G: Game> Walk<'_, G> {
    /// The world that running the records has given.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The record that led to it, unless it was jumped to.
    pub fn record(&self) -> Option<&Record<G>> {
        self.stretch.record(self.world.tick())
    }

    /// The hash that was recorded for this tick, if one was.
    pub fn stored_hash(&self) -> Option<u64> {
        (self.record().is_some() && self.stretch.last() == self.world.tick()).then_some(self.stretch.hash)
    }

    /// The world that was recorded for this tick, if it has a keyframe.
    pub fn stored_world(&self) -> Result<Option<World>, ReplayError> {
        self.replay.keyframe(self.world.tick(), &self.start)
    }

    /// Runs the next tick, or takes the next jump. At the end it returns `false`.
    pub fn step(&mut self) -> Result<bool, ReplayError> {
        let tick = self.world.tick() + 1;
        if self.world.tick() == self.replay.last_tick() {
            return Ok(false);
        }
        if self.stretch.record(tick).is_none() {
            self.stretch = self.replay.stretch(tick);
        }
        match self.stretch.record(tick) {
            Some(record) => _ = self.runner.step(&mut self.world, record, Mode::Verified)?,
            None => self.world = self.replay.world_from(tick, &self.start)?,
        }
        Ok(true)
    }
}

impl<G: Game> Replay<G> {
    /// Starts running it from its first world.
    pub fn walk(&self, game: G) -> Result<Walk<'_, G>, ReplayError> {
        let (runner, start) = self.start(game)?;
        let world = self.world_from(Tick(0), &start)?;
        Ok(Walk { replay: self, runner, start, world, stretch: Stretch::none() })
    }

    /// Runs all of it and checks every stored hash and keyframe. It returns the last world.
    pub fn verify(&self, game: G) -> Result<World, ReplayError> {
        let (mut walk, mut last_good) = (self.walk(game)?, self.first_tick());
        while walk.step()? {
            let Some(stored) = walk.stored_hash() else { continue };
            let hashes = [Some(stored), walk.stored_world()?.map(|world| world.hash())];
            if hashes.into_iter().flatten().any(|hash| hash != walk.world.hash()) {
                return Err(ReplayError::Mismatch(Box::new(explain(walk, last_good)?)));
            }
            last_good = walk.world.tick();
        }
        Ok(walk.world)
    }

    /// The world of the first keyframe from `tick` on. Only past the last tick is there none.
    pub(crate) fn world_from(&self, tick: Tick, start: &World) -> Result<World, ReplayError> {
        self.keyframe(self.keyframe_from(tick).ok_or(ReplayError::CutShort)?, start)?
            .ok_or(ReplayError::CutShort)
    }
}

/// A hash names no field, so this runs on to the next keyframe.
fn explain<G: Game>(mut walk: Walk<G>, last_good: Tick) -> Result<Mismatch, ReplayError> {
    let (tick, mut stored) = (walk.world.tick(), walk.stored_world()?);
    while stored.is_none() && walk.step()? && walk.record().is_some() {
        stored = walk.stored_world()?;
    }
    let keyframe = stored.map(|stored| (stored.tick(), walk.world.diff(&stored, MAX_DIFFERENCES)));
    Ok(Mismatch { last_good, tick, keyframe })
}
