//! Running a replay with no session: to check it, or to compare it with another.

use retick::engine::Runner;

use retick::{Game, Record, Tick, World};

use super::{Mismatch, Replay, ReplayCursor, ReplayError};

/// The most fields that a [`Mismatch`] lists.
const MAX_DIFFERENCES: usize = 32;

/// A replay being run a tick at a time. See [`Replay::walk`].
pub struct Walk<'a, G: Game> {
    replay: &'a Replay<G>,
    runner: Runner<G>,
    start: World,
    world: World,
    cursor: ReplayCursor<G>,
}

impl<G: Game> Walk<'_, G> {
    /// The world that running the records has given.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The [take](Replay::takes) that it is of, counted from 0.
    pub fn take(&self) -> usize {
        self.cursor.take()
    }

    /// The record that led to it, unless it was jumped to.
    pub fn record(&self) -> Option<&Record<G>> {
        self.cursor.decoded(self.world.tick())
    }

    /// The hash that was recorded for this tick, if one was.
    pub fn stored_hash(&self) -> Option<u64> {
        self.cursor
            .stored_hash()
            .filter(|stored| stored.0 == self.world.tick())
            .map(|stored| stored.1)
    }

    /// The world that was recorded for this tick, if it has a keyframe.
    ///
    /// # Errors
    /// If the keyframe is damaged.
    pub fn stored_world(&self) -> Result<Option<World>, ReplayError> {
        let (take, tick) = (self.take(), self.world.tick());
        if self.replay.keyframe_before(take, tick) != tick {
            return Ok(None);
        }
        self.replay.world_from(take, tick, &self.start)
    }

    /// Runs the next tick, or takes the next jump. At the end it returns `false`.
    ///
    /// # Errors
    /// If the next world or tuning cannot be loaded, or the game misuses the engine. No hash is
    /// compared: [`Replay::verify`] does that.
    pub fn step(&mut self) -> Result<bool, ReplayError> {
        if self.take() + 1 == self.replay.takes() && self.world.tick() == self.replay.last_tick() {
            return Ok(false);
        }
        let tick = self.world.tick() + 1;
        if !self.cursor.step(self.replay, &mut self.runner, &mut self.world)? {
            self.world =
                self.cursor.jump(self.replay, tick, &self.start)?.ok_or(ReplayError::CutShort)?;
            self.replay.tune(self.take(), &mut self.runner, &self.start)?;
        }
        Ok(true)
    }
}

impl<G: Game> Replay<G> {
    /// Starts running it from its first world.
    ///
    /// # Errors
    /// If `game` has other data, fields or another starting world than the replay, or the first
    /// world is damaged.
    pub fn walk(&self, game: G) -> Result<Walk<'_, G>, ReplayError> {
        self.begin(self.admit(game)?)
    }

    /// Runs all of it and checks every stored hash and keyframe. It returns the last world.
    ///
    /// # Errors
    /// [`ReplayError::Mismatch`] if it plays differently than it was recorded, and any error of
    /// [`walk`](Self::walk) or [`Walk::step`].
    pub fn verify(&self, game: G) -> Result<World, ReplayError> {
        self.play_through(self.retuned(&game)?.unwrap_or(game)).map(|walk| walk.world)
    }

    /// Hands `game` back with the replay's tuning, if it then has the data that the replay was
    /// recorded with, however that is spelled.
    pub(crate) fn admit(&self, game: G) -> Result<G, ReplayError> {
        let game = self.retuned(&game)?.unwrap_or(game);
        self.header().check_data(&game)?;
        if self.header().has_data_of(&game) {
            return Ok(game);
        }
        self.play_through(game).map(|walk| walk.runner.into_game())
    }

    fn begin(&self, game: G) -> Result<Walk<'_, G>, ReplayError> {
        let (runner, start) = self.start(game)?;
        let world = self.world_from(0, Tick(0), &start)?.ok_or(ReplayError::CutShort)?;
        Ok(Walk { replay: self, runner, start, world, cursor: ReplayCursor::in_take(0) })
    }

    fn play_through(&self, game: G) -> Result<Walk<'_, G>, ReplayError> {
        let has_its_data = self.header().has_data_of(&game);
        self.begin(game).and_then(check_hashes).map_err(|error| match error {
            ReplayError::OtherStartingWorld | ReplayError::Mismatch(_) if !has_its_data => {
                ReplayError::OtherData
            }
            error => error,
        })
    }
}

fn check_hashes<G: Game>(mut walk: Walk<G>) -> Result<Walk<G>, ReplayError> {
    let mut last_good = walk.world.tick();
    while walk.step()? {
        if walk.record().is_none() {
            last_good = walk.world.tick();
        }
        let Some(stored) = walk.stored_hash() else { continue };
        let hashes = [Some(stored), walk.stored_world()?.map(|world| world.hash())];
        if hashes.into_iter().flatten().any(|hash| hash != walk.world.hash()) {
            return Err(ReplayError::Mismatch(Box::new(explain(walk, last_good)?)));
        }
        last_good = walk.world.tick();
    }
    Ok(walk)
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
