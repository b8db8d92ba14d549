//! A replay in memory: its bytes, checked once, and an index into them.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use retick::engine::{Reader, Runner};

use retick::{Game, Record, Tick, TuningError, World};

use super::chunk::{self, FileChunk};
use super::ticks::{Keyframe, TickRun};
use super::{Header, ReplayError};

/// Where a chunk is, and the tick that it ends on or holds.
#[derive(Clone, Copy)]
struct ChunkPlace {
    tick: Tick,
    offset: usize,
}

/// A part of a replay in which ticks only rise.
struct Take {
    runs: Vec<ChunkPlace>,
    /// Never empty.
    keyframes: Vec<ChunkPlace>,
    last_tick: Tick,
    /// The offset of the tuning that it was played with, if the game has any.
    tuning: Option<usize>,
}

/// A recorded match of `G`. Play it with [`Session::replay`](crate::Session::replay), or check it
/// with [`verify`](Self::verify).
pub struct Replay<G: Game> {
    header: Header,
    bytes: Vec<u8>,
    metadata: BTreeMap<String, Vec<u8>>,
    /// Never empty.
    takes: Vec<Take>,
    /// The offset of the last tuning so far.
    tuning: Option<usize>,
    is_complete: bool,
    game: PhantomData<G>,
}

/// The records of the ticks after `after`, and the hash of the last of them.
pub(super) struct Stretch<G: Game> {
    pub after: Tick,
    pub records: Vec<Record<G>>,
    /// If these are there, the records are empty ones.
    pub views: Vec<Vec<u8>>,
    /// That of their chunk.
    pub offset: usize,
    pub hash: u64,
}

impl<G: Game> Stretch<G> {
    pub fn none() -> Self {
        Self { after: Tick(0), records: Vec::new(), views: Vec::new(), offset: 0, hash: 0 }
    }

    pub fn last(&self) -> Tick {
        self.after + self.records.len() as u32
    }

    pub fn record(&self, tick: Tick) -> Option<&Record<G>> {
        self.records.get(tick.since(self.after).checked_sub(1)? as usize)
    }
}

impl<G: Game> Replay<G> {
    /// Checks a file, and that it is a replay of `game`. One that a crash cut short is read up to
    /// its last whole chunk.
    ///
    /// # Errors
    /// If the bytes are not a replay, are damaged or in a later format, or end before the first
    /// world; or if they were recorded with another game, other data or other fields.
    pub fn read(game: &G, bytes: impl Into<Vec<u8>>) -> Result<Self, ReplayError> {
        let bytes = bytes.into();
        let mut chunk = chunk::first(&bytes)?;
        let header = Header::from_chunk(chunk)?;
        header.config_for(game)?;
        let (metadata, takes, tuning, is_complete, phantom) = Default::default();
        let mut replay =
            Self { header, bytes: Vec::new(), metadata, takes, tuning, is_complete, game: phantom };
        while let Some(next) = chunk::next(&bytes, chunk)?.filter(|_| !replay.is_complete) {
            next.intact(replay.index(next))?;
            chunk = next;
        }
        if replay.takes.is_empty() {
            return Err(ReplayError::CutShort);
        }
        replay.bytes = bytes;
        replay.header.check_data(replay.retuned(game)?.as_ref().unwrap_or(game))?;
        Ok(replay)
    }

    /// The [tuning data](Game::tuning) with which a take was played, if the game had any.
    pub fn tuning(&self, take: usize) -> Option<&[u8]> {
        self.takes
            .get(take)?
            .tuning
            .map(|offset| self.chunk(ChunkPlace { tick: Tick(0), offset }).payload)
    }

    /// The game that the first take was played with, unless that is `game`.
    pub(super) fn retuned(&self, game: &G) -> Result<Option<G>, ReplayError> {
        let other = self.tuning(0).filter(|&tuning| tuning != game.tuning());
        other
            .map(|tuning| {
                game.retune(tuning).map_err(TuningError::Refused).map_err(ReplayError::Tuning)
            })
            .transpose()
    }

    /// Gives `runner` the tuning of a take.
    pub(crate) fn tune(
        &self,
        take: usize,
        runner: &mut Runner<G>,
        start: &World,
    ) -> Result<(), ReplayError> {
        let other = self.tuning(take).filter(|&tuning| tuning != runner.game().tuning());
        other.map_or(Ok(()), |tuning| {
            runner.retune(tuning, start).map(drop).map_err(ReplayError::Tuning)
        })
    }

    /// Is `None` if the chunk does not follow from those before it.
    fn index(&mut self, FileChunk { kind, offset, payload, .. }: FileChunk) -> Option<()> {
        match kind {
            chunk::METADATA => {
                let mut reader = Reader(payload);
                let key = reader.text()?;
                self.metadata.insert(key.to_owned(), reader.0.to_vec());
            }
            chunk::TICKS | chunk::VIEWS => {
                let take = self.takes.last_mut()?;
                let run = TickRun::read(payload).filter(|run| run.after == take.last_tick)?;
                if kind == chunk::VIEWS {
                    run.views().map(drop)?
                } else {
                    run.records::<G>(self.header.seats, |_| {})?
                }
                take.last_tick = run.last;
                take.runs.push(ChunkPlace { tick: run.last, offset });
            }
            chunk::KEYFRAME | chunk::JUMP | chunk::RESTORE => {
                self.index_keyframe(
                    kind,
                    ChunkPlace { tick: Keyframe::read(payload)?.tick, offset },
                )?;
            }
            chunk::TUNING => self.tuning = Some(offset),
            chunk::END => self.is_complete = true,
            // A later release may add kinds that this one can do without.
            _ => {}
        }
        Some(())
    }

    fn index_keyframe(&mut self, kind: u8, place: ChunkPlace) -> Option<()> {
        if kind == chunk::RESTORE || kind == chunk::JUMP && self.takes.is_empty() {
            self.takes.push(Take {
                runs: Vec::new(),
                keyframes: vec![place],
                last_tick: place.tick,
                tuning: self.tuning,
            });
            return Some(());
        }
        let take = self.takes.last_mut()?;
        let follows = match kind {
            chunk::JUMP => place.tick > take.last_tick,
            _ => {
                place.tick == take.last_tick
                    && take.runs.last().is_some_and(|run| run.tick == place.tick)
            }
        };
        take.last_tick = follows.then_some(place.tick)?;
        take.keyframes.push(place);
        Some(())
    }

    /// What it is a replay of.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// What the game stored under `key`.
    pub fn metadata(&self, key: &str) -> Option<&[u8]> {
        self.metadata.get(key).map(Vec::as_slice)
    }

    /// The tick of its first world.
    pub fn first_tick(&self) -> Tick {
        self.takes[0].keyframes[0].tick
    }

    /// The tick of its last.
    pub fn last_tick(&self) -> Tick {
        self.takes[self.takes.len() - 1].last_tick
    }

    /// How many takes it has: one, and another for each time that the session was restored, sought
    /// in or retuned. Ticks rise within a take, and the next may begin on any tick.
    pub fn takes(&self) -> usize {
        self.takes.len()
    }

    /// Whether the recording was finished, and not cut short.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub(crate) fn config(&self, game: &G) -> Result<G::Config, ReplayError> {
        self.header.config_for(game)
    }

    pub(crate) fn check_start(&self, game: &G, start: &World) -> Result<(), ReplayError> {
        self.header.check_start(game, start)
    }

    pub(super) fn start(&self, game: G) -> Result<(Runner<G>, World), ReplayError> {
        let config = self.config(&game)?;
        let Header { engine_rules, seats, tick_rate, .. } = self.header;
        let (mut runner, mut start) =
            Runner::start_under(engine_rules, game, config, seats, tick_rate);
        if let Some(key) = self.header.secret {
            (runner, start) = runner.with_secret(&start, key);
        }
        if self.header.starts_blank {
            start = retick::engine::visible::Scope::new::<G::Event>(&start).world().clone();
        }
        self.check_start(runner.game(), &start).map(|()| (runner, start))
    }

    fn chunk(&self, place: ChunkPlace) -> FileChunk<'_> {
        chunk::read_at(&self.bytes, self.header.format, place.offset)
            .ok()
            .flatten()
            .expect("indexed chunks were checked")
    }

    /// The records around `tick`; none if it was jumped over or is past the end of the take.
    pub(super) fn stretch(&self, take: usize, tick: Tick) -> Stretch<G> {
        let runs = &self.takes[take].runs;
        let place = runs.get(runs.partition_point(|run| run.tick < tick));
        let Some(chunk) = place.map(|&place| self.chunk(place)) else { return Stretch::none() };
        let Some(run) = TickRun::read(chunk.payload).filter(|run| run.after < tick) else {
            return Stretch::none();
        };
        let mut stretch =
            Stretch { after: run.after, offset: chunk.offset, hash: run.hash, ..Stretch::none() };
        if chunk.kind == chunk::VIEWS {
            stretch
                .views
                .extend(run.views().expect("runs were checked").into_iter().map(<[u8]>::to_vec));
            stretch.records.resize(stretch.views.len(), Record::new(self.header.seats));
        } else {
            run.records(self.header.seats, |record| stretch.records.push(record.clone()))
                .expect("runs were checked");
        }
        stretch
    }

    fn world(&self, keyframe: ChunkPlace, start: &World) -> Result<World, ReplayError> {
        let chunk = self.chunk(keyframe);
        chunk.intact(Keyframe::read(chunk.payload).and_then(|keyframe| keyframe.world(start)))
    }

    /// Checks that the game takes every tuning, and that every keyframe gives its world.
    pub(crate) fn check_takes(
        &self,
        runner: &mut Runner<G>,
        start: &World,
    ) -> Result<(), ReplayError> {
        (0..self.takes()).try_for_each(|take| self.tune(take, runner, start))?;
        let mut keyframes = self.takes.iter().flat_map(|take| &take.keyframes);
        keyframes.try_for_each(|&place| self.world(place, start).map(drop))
    }

    /// The tick of the take's last keyframe up to `tick`, or else of its first.
    pub(crate) fn keyframe_before(&self, take: usize, tick: Tick) -> Tick {
        let keyframes = &self.takes[take].keyframes;
        keyframes[keyframes.partition_point(|keyframe| keyframe.tick <= tick).saturating_sub(1)]
            .tick
    }

    /// The world of the take's first keyframe from `tick` on, if it has one.
    pub(crate) fn world_from(
        &self,
        take: usize,
        tick: Tick,
        start: &World,
    ) -> Result<Option<World>, ReplayError> {
        let keyframes = &self.takes[take].keyframes;
        let place = keyframes.get(keyframes.partition_point(|keyframe| keyframe.tick < tick));
        place.map(|&place| self.world(place, start)).transpose()
    }
}
