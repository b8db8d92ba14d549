//! A replay in memory: its bytes, checked once, and an index into them.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use retick::engine::{Reader, Runner};

use retick::{Game, Record, Tick, World};

use super::chunk::{self, Chunk};
use super::ticks::{Keyframe, Run};
use super::{Header, ReplayError};

/// Where a chunk is, and the tick that it ends on or holds.
#[derive(Clone, Copy)]
struct Place {
    tick: Tick,
    offset: usize,
}

/// A recorded match of `G`. Play it with [`Session::replay`](crate::Session::replay), or check it with
/// [`verify`](Self::verify).
pub struct Replay<G: Game> {
    header: Header,
    bytes: Vec<u8>,
    metadata: BTreeMap<String, Vec<u8>>,
    runs: Vec<Place>,
    /// Never empty.
    keyframes: Vec<Place>,
    last_tick: Tick,
    is_complete: bool,
    game: PhantomData<G>,
}

/// The records of the ticks after `after`, and the hash of the last of them.
pub(crate) struct Stretch<G: Game> {
    pub after: Tick,
    pub records: Vec<Record<G>>,
    pub hash: u64,
}

impl<G: Game> Stretch<G> {
    pub fn none() -> Self {
        Self { after: Tick(0), records: Vec::new(), hash: 0 }
    }

    pub fn last(&self) -> Tick {
        self.after + self.records.len() as u32
    }

    pub fn record(&self, tick: Tick) -> Option<&Record<G>> {
        self.records.get(tick.since(self.after).checked_sub(1)? as usize)
    }
}

impl<G: Game> Replay<G> {
    /// Checks a file, and that it is a replay of `game`. One that a crash cut short is read up to its
    /// last whole chunk.
    pub fn read(game: &G, bytes: impl Into<Vec<u8>>) -> Result<Self, ReplayError> {
        let bytes = bytes.into();
        let mut chunk = chunk::first(&bytes)?;
        let header = Header::from_chunk(chunk)?;
        header.config_for(game)?;
        let (metadata, runs, keyframes, last_tick, is_complete, game) = Default::default();
        let mut replay =
            Self { header, bytes: Vec::new(), metadata, runs, keyframes, last_tick, is_complete, game };
        while let Some(next) = chunk::next(&bytes, chunk)?.filter(|_| !replay.is_complete) {
            next.intact(replay.index(next))?;
            chunk = next;
        }
        if replay.keyframes.is_empty() { Err(ReplayError::CutShort) } else { Ok(Self { bytes, ..replay }) }
    }

    /// Is `None` if the chunk does not follow from those before it.
    fn index(&mut self, Chunk { kind, offset, payload, .. }: Chunk) -> Option<()> {
        let has_begun = !self.keyframes.is_empty();
        match kind {
            chunk::METADATA => {
                let mut reader = Reader(payload);
                let key = str::from_utf8(chunk::take_bytes(&mut reader)?).ok()?;
                self.metadata.insert(key.to_owned(), reader.0.to_vec());
            }
            chunk::TICKS => {
                self.last_tick =
                    Run::read(payload).filter(|run| has_begun && run.after == self.last_tick)?.last;
                Run::read(payload)?.records::<G>(self.header.seats, |_| {})?;
                self.runs.push(Place { tick: self.last_tick, offset });
            }
            chunk::KEYFRAME | chunk::JUMP => {
                let tick = Keyframe::read(payload)?.tick;
                let is_at_the_last_run =
                    self.runs.last().is_some_and(|run| run.tick == tick) && tick == self.last_tick;
                let follows = if kind == chunk::JUMP {
                    !has_begun || tick > self.last_tick
                } else {
                    is_at_the_last_run
                };
                self.last_tick = follows.then_some(tick)?;
                self.keyframes.push(Place { tick, offset });
            }
            chunk::END => self.is_complete = true,
            // A later release may add kinds that this one can do without.
            _ => {}
        }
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
        self.keyframes[0].tick
    }

    /// The tick of its last.
    pub fn last_tick(&self) -> Tick {
        self.last_tick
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
        let (runner, start) = Runner::start_under(engine_rules, game, config, seats, tick_rate);
        self.check_start(runner.game(), &start).map(|()| (runner, start))
    }

    fn chunk(&self, place: Place) -> Chunk<'_> {
        chunk::read_at(&self.bytes, self.header.format, place.offset)
            .ok()
            .flatten()
            .expect("indexed chunks were checked")
    }

    /// The records around `tick`; none if it was jumped over or is past the end.
    pub(crate) fn stretch(&self, tick: Tick) -> Stretch<G> {
        let place = self.runs.get(self.runs.partition_point(|run| run.tick < tick));
        let run =
            place.and_then(|&place| Run::read(self.chunk(place).payload)).filter(|run| run.after < tick);
        run.map_or_else(Stretch::none, |run| {
            let mut records = Vec::new();
            run.records(self.header.seats, |record| records.push(record.clone())).expect("runs were checked");
            Stretch { after: run.after, records, hash: run.hash }
        })
    }

    /// Checks that every keyframe gives its world.
    pub(crate) fn check_keyframes(&self, start: &World) -> Result<(), ReplayError> {
        self.keyframes.iter().try_for_each(|place| self.keyframe(place.tick, start).map(drop))
    }

    /// The tick of the last keyframe up to `tick`, or else of the first.
    pub(crate) fn keyframe_before(&self, tick: Tick) -> Tick {
        self.keyframes[self.keyframes.partition_point(|keyframe| keyframe.tick <= tick).saturating_sub(1)]
            .tick
    }

    /// The tick of the first keyframe from `tick` on.
    pub(crate) fn keyframe_from(&self, tick: Tick) -> Option<Tick> {
        self.keyframes
            .get(self.keyframes.partition_point(|keyframe| keyframe.tick < tick))
            .map(|place| place.tick)
    }

    /// The stored world of `tick`, if it has a keyframe.
    pub(crate) fn keyframe(&self, tick: Tick, start: &World) -> Result<Option<World>, ReplayError> {
        let Ok(index) = self.keyframes.binary_search_by_key(&tick, |place| place.tick) else {
            return Ok(None);
        };
        let chunk = self.chunk(self.keyframes[index]);
        chunk.intact(Keyframe::read(chunk.payload).and_then(|keyframe| keyframe.world(start))).map(Some)
    }
}
