//! Writes a replay as the match goes, from the verified ticks of any session.

use std::io::{self, Write};

use retick::engine::{DeltaCodec, put_bytes};
use retick::{Game, RestoreError, Tick, World};

use super::ticks::{Keyframe, TickRunWriter};
use super::{Header, Replay, chunk, views};
use crate::Session;
use crate::transport::Address;

/// Ticks are written, with a hash, at least this often. It is the most that a crash can lose.
const CHUNK_TICKS: u32 = 60;
const KEYFRAME_TICKS: u32 = 600;

/// Streams a replay to `W`. See the [module](super) for an example.
///
/// One that is dropped, as in a panic, writes the ticks that it has pulled and leaves the file
/// incomplete.
pub struct Recorder<G: Game, W: Write> {
    /// It is taken only as the recorder is used up.
    out: Option<W>,
    /// The first failed write. Nothing is written after it, since a reader cannot get past half a
    /// chunk.
    failure: Option<(io::ErrorKind, String)>,
    keyframe_ticks: u32,
    /// Whole chunks that `out` has yet to take.
    pending: Vec<u8>,
    run: TickRunWriter<G>,
    codec: DeltaCodec,
    /// The last tick recorded, and its hash.
    last: (Tick, u64),
    last_keyframe: Tick,
    /// The session's number for the take that `last` is of.
    take: u64,
    /// The world that the header describes, against which keyframes are coded.
    start: World,
    /// The last that was written.
    tuning: Vec<u8>,
}

fn write_header<G: Game, A: Address>(out: &mut Vec<u8>, session: &Session<G, A>) {
    chunk::write_opening(out);
    let mut header = Header::of(session.game(), session.starting_world());
    header.starts_blank = session.starts_blank();
    chunk::write(out, chunk::HEADER, |out| header.write(out));
    if !session.game().tuning().is_empty() {
        write_tuning(out, session.game().tuning());
    }
}

fn write_tuning(out: &mut Vec<u8>, tuning: &[u8]) {
    chunk::write(out, chunk::TUNING, |out| out.extend_from_slice(tuning));
}

impl<G: Game, A: Address> Session<G, A> {
    /// The last `ticks` verified ticks, or as many as the
    /// [history](crate::SessionBuilder::history_ticks) holds. Play them in a [`Session::replay`]
    /// while this session goes on, as a kill-cam does.
    pub fn instant_replay(&self, ticks: u32) -> Replay<G> {
        let recorder = Recorder::starting_at(self, Vec::new(), self.verified().tick().back(ticks));
        let file = recorder.finish(self).expect("a vector takes every write");
        Replay::read(self.game(), file).expect("a session's game reads its own recording")
    }
}

/// A replay that holds just one world, for `retick diff`. `snapshot` is one of a
/// [`Desync`](crate::Desync)'s, or any other of the session's match.
///
/// # Errors
/// If the snapshot is damaged, or is not one of this game and build.
pub fn dump<G: Game, A: Address>(
    session: &Session<G, A>,
    snapshot: &[u8],
) -> Result<Vec<u8>, RestoreError> {
    let (start, mut file) = (session.starting_world(), Vec::new());
    let mut world = start.clone();
    world.restore(snapshot)?;
    write_header(&mut file, session);
    chunk::write(&mut file, chunk::JUMP, |out| {
        Keyframe::write(out, &mut DeltaCodec::default(), &world, start)
    });
    chunk::write(&mut file, chunk::END, |_| {});
    Ok(file)
}

impl<G: Game, W: Write> Recorder<G, W> {
    /// Starts a replay at the oldest world that the session holds. Nothing is written until the
    /// first [`pull`](Self::pull).
    pub fn new<A: Address>(session: &Session<G, A>, out: W) -> Self {
        Self::starting_at(session, out, Tick(0))
    }

    fn starting_at<A: Address>(session: &Session<G, A>, out: W, earliest: Tick) -> Self {
        let mut recorder = Self {
            out: Some(out),
            failure: None,
            keyframe_ticks: KEYFRAME_TICKS,
            pending: Vec::new(),
            run: TickRunWriter::new(session.verified().seats()),
            codec: DeltaCodec::default(),
            last: (Tick(0), 0),
            last_keyframe: Tick(0),
            take: session.takes().present,
            start: session.starting_world().clone(),
            tuning: session.game().tuning().to_vec(),
        };
        write_header(&mut recorder.pending, session);
        recorder.jump(session, earliest, chunk::JUMP);
        recorder
    }

    /// Sets the ticks between keyframes, 600 by default. A seek runs fewer than that many. With 1,
    /// a replay that plays differently elsewhere names the exact tick and field.
    #[must_use]
    pub fn keyframe_ticks(mut self, ticks: u32) -> Self {
        self.keyframe_ticks = ticks.max(1);
        self
    }

    /// Stores something of the game's own, such as the players' names or the result. It can be
    /// called at any time, and the last value of a key counts.
    pub fn metadata(&mut self, key: &str, value: &[u8]) {
        chunk::write(&mut self.pending, chunk::METADATA, |out| {
            put_bytes(out, key.as_bytes());
            out.extend_from_slice(value);
        });
    }

    /// Records what the session has verified since the last call. Call it after each update: ticks
    /// that have left the session's history become a jump, as do those that the session itself
    /// skipped.
    ///
    /// # Errors
    /// If a write fails, now or before. The recording ends there, and the file plays up to its last
    /// whole chunk.
    pub fn pull<A: Address>(&mut self, session: &Session<G, A>) -> io::Result<()> {
        if self.take != session.takes().present {
            self.begin_take(session);
        }
        while self.last.0 < session.verified().tick() {
            let (last, hash) = self.last;
            // After a repair or a jump, the next record does not follow from what was written.
            let follows = session.hash_at(last) == Some(hash);
            let next =
                session.record_at(last + 1).zip(session.hash_at(last + 1)).filter(|_| follows);
            let worlds = session.world_at(last).zip(session.world_at(last + 1));
            match next.filter(|_| worlds.is_some() || !session.was_given(last + 1)) {
                Some((record, hash)) => {
                    if self.run.ticks > 0 && self.run.has_views != session.was_given(last + 1) {
                        self.close_run();
                    }
                    match worlds.filter(|_| session.was_given(last + 1)) {
                        Some(worlds) => self.run.push_view(|out| {
                            views::write(
                                out,
                                &mut self.codec,
                                worlds.into(),
                                session.told_on(last + 1),
                            );
                        }),
                        None => self.run.push(record),
                    }
                    self.last = (last + 1, hash);
                    self.close_if_due(session, last + 1);
                }
                None => self.jump(session, last + 1, chunk::JUMP),
            }
        }
        self.flush()
    }

    /// Records the last ticks, marks the replay as complete and hands the writer back.
    ///
    /// # Errors
    /// If any write of the recording failed.
    pub fn finish<A: Address>(mut self, session: &Session<G, A>) -> io::Result<W> {
        self.pull(session)?;
        let world = session.verified();
        if self.last == (world.tick(), world.hash()) && self.last_keyframe < world.tick() {
            self.write_keyframe(session, world, chunk::KEYFRAME);
        }
        self.close()
    }

    /// Like [`finish`](Self::finish), for when the session is gone: the replay ends on the last
    /// tick pulled.
    ///
    /// # Errors
    /// If any write of the recording failed.
    pub fn close(mut self) -> io::Result<W> {
        self.close_run();
        chunk::write(&mut self.pending, chunk::END, |_| {});
        self.flush()?;
        Ok(self.out.take().expect("only this takes the writer"))
    }

    /// Records what the session played before it went on from another world, and then that world.
    fn begin_take<A: Address>(&mut self, session: &Session<G, A>) {
        for played in session.takes().rest_of(self.take, self.last.0) {
            self.run.push(&played.record);
            self.last = (played.tick, played.hash);
            if self.run.ticks == CHUNK_TICKS {
                self.close_run();
            }
        }
        self.take = session.takes().present;
        if self.tuning != session.game().tuning() {
            session.game().tuning().clone_into(&mut self.tuning);
            self.close_run();
            write_tuning(&mut self.pending, &self.tuning);
        }
        self.jump(session, Tick(0), chunk::RESTORE);
    }

    /// Goes on from the oldest world that the session holds, but none before `earliest`.
    fn jump<A: Address>(&mut self, session: &Session<G, A>, earliest: Tick, kind: u8) {
        let held = (earliest.0..session.verified().tick().0)
            .rev()
            .map_while(|tick| session.world_at(Tick(tick)));
        self.write_keyframe(session, held.last().unwrap_or(session.verified()), kind);
    }

    fn close_if_due<A: Address>(&mut self, session: &Session<G, A>, tick: Tick) {
        match session
            .world_at(tick)
            .filter(|_| tick.since(self.last_keyframe) >= self.keyframe_ticks)
        {
            Some(world) => self.write_keyframe(session, world, chunk::KEYFRAME),
            None if self.run.ticks == CHUNK_TICKS => self.close_run(),
            None => {}
        }
    }

    fn close_run(&mut self) {
        let (last, hash) = self.last;
        if self.run.ticks > 0 {
            let kind =
                if core::mem::take(&mut self.run.has_views) { chunk::VIEWS } else { chunk::TICKS };
            chunk::write(&mut self.pending, kind, |out| self.run.finish(out, last, hash));
        }
    }

    fn write_keyframe<A: Address>(&mut self, session: &Session<G, A>, world: &World, kind: u8) {
        self.close_run();
        chunk::write(&mut self.pending, kind, |out| {
            Keyframe::write(out, &mut self.codec, world, &self.start)
        });
        let hash = session.hash_at(world.tick()).unwrap_or_else(|| world.hash());
        (self.last, self.last_keyframe) = ((world.tick(), hash), world.tick());
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = match (&self.failure, &mut self.out) {
            (Some((kind, cause)), _) => {
                Err(io::Error::new(*kind, format!("the replay stops at a failed write: {cause}")))
            }
            (None, Some(out)) if !self.pending.is_empty() => {
                // Should the writer panic, the drop must not send these bytes again.
                self.failure = Some((io::ErrorKind::Other, String::new()));
                let written = out.write_all(&self.pending).and_then(|()| out.flush());
                self.failure =
                    written.as_ref().err().map(|error| (error.kind(), error.to_string()));
                written
            }
            (None, _) => Ok(()),
        };
        self.pending.clear();
        written
    }
}

impl<G: Game, W: Write> Drop for Recorder<G, W> {
    fn drop(&mut self) {
        self.close_run();
        // There is nobody left to tell, and the file shows that it is incomplete.
        _ = self.flush();
    }
}
