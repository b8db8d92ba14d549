//! A recording loses nothing in silence: not to a failed write, a drop or a restore.

use std::io::{self, ErrorKind, Write};

use retick::mix;
use retick::prelude::*;
use retick_netcode::Event;
use retick_netcode::replay::{Recorder, ReplayError};

use crate::fixture::{Bug, Ships};
use crate::replays::{Running, read, verify};

/// Fails once, when it holds `fails_at` bytes, and takes at most 7 in a write.
struct Flaky<'a> {
    file: &'a mut Vec<u8>,
    fails_at: Option<usize>,
    /// Whether it fails by taking nothing, without an error.
    is_mute: bool,
}

impl Write for Flaky<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.fails_at.take_if(|at| *at == self.file.len()).is_some() {
            return if self.is_mute { Ok(0) } else { Err(ErrorKind::StorageFull.into()) };
        }
        let len = bytes.len().min(self.fails_at.map_or(7, |at| (at - self.file.len()).min(7)));
        self.file.write(&bytes[..len])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The file, and what each pull and then `finish` gave.
fn record_to_flaky(fails_at: Option<usize>, is_mute: bool) -> (Vec<u8>, Vec<Option<ErrorKind>>) {
    let (mut game, mut file, mut errors) = (Running::offline(Bug::None), Vec::new(), Vec::new());
    let mut recorder = Recorder::new(&game.session, Flaky { file: &mut file, fails_at, is_mute });
    for _ in 0..20 {
        game.run(10);
        errors.push(recorder.pull(&game.session).err().map(|error| error.kind()));
    }
    errors.push(recorder.finish(&game.session).err().map(|error| error.kind()));
    (file, errors)
}

#[test]
fn one_failed_write_is_an_error_from_then_on_and_all_before_it_opens() {
    let (whole, errors) = record_to_flaky(None, false);
    assert!(errors.iter().all(Option::is_none) && verify(&whole).unwrap().tick() == Tick(200));
    let mut reached = Vec::new();
    for fails_at in (1..whole.len()).step_by(3) {
        let is_mute = fails_at % 2 == 0;
        let (file, errors) = record_to_flaky(Some(fails_at), is_mute);
        let kind = if is_mute { ErrorKind::WriteZero } else { ErrorKind::StorageFull };
        assert!(
            errors.last().unwrap().is_some()
                && errors.iter().skip_while(|it| it.is_none()).all(|it| *it == Some(kind))
        );
        assert_eq!(file, whole[..fails_at]);
        match verify(&file) {
            Ok(world) => reached.push(world.tick().0),
            Err(error) => assert!(error == ReplayError::CutShort && reached.is_empty()),
        }
    }
    reached.dedup();
    assert_eq!(reached, [0, 60, 120, 180, 200]);
}

#[test]
fn a_recorder_that_is_dropped_writes_every_tick_that_it_pulled() {
    let (mut game, mut file) = (Running::offline(Bug::None), Vec::new());
    let mut recorder = Recorder::new(&game.session, &mut file);
    game.run(100);
    recorder.pull(&game.session).unwrap();
    drop(recorder);
    assert!(verify(&file).unwrap().hash() == game.hash() && !read(&file).unwrap().is_complete());
}

/// A training session that plays, saves and restores at random. It gives the file, and the tick and
/// hash of each world that a tick led to.
fn train(seed: u64) -> (Vec<u8>, Vec<(u32, u64)>, u64) {
    let mut game = Running::offline(Bug::None);
    let mut recorder = Recorder::new(&game.session, Vec::new()).keyframe_ticks(50);
    let (mut saves, mut played) = (vec![game.session.save()], Vec::new());
    for frame in 0..400 {
        let [event, which, order, ..] = mix(seed, frame).to_le_bytes();
        if event % 5 == 0 {
            game.session.command(Player(0), which % 20).unwrap();
        }
        played.push((game.run(1), game.hash()));
        if order % 2 == 0 {
            recorder.pull(&game.session).unwrap();
        }
        if event < 16 {
            saves.push(game.session.save());
        }
        // To earlier worlds, later ones and the present one, and at times twice in a row.
        for again in (0..1 + usize::from(order % 4 / 2)).filter(|_| (12..20).contains(&event)) {
            game.session.restore(&saves[(usize::from(which) + again) % saves.len()]).unwrap();
        }
        recorder.pull(&game.session).unwrap();
    }
    (recorder.finish(&game.session).unwrap(), played, game.hash())
}

#[test]
fn a_session_that_is_restored_while_it_records_gives_a_replay_of_all_that_it_played() {
    for seed in 0..20 {
        let (file, played, last_hash) = train(seed);
        let replay = read(&file).unwrap();
        assert!(replay.takes() > 3 && verify(&file).unwrap().hash() == last_hash);

        let (mut walk, mut walked) = (replay.walk(Ships::with(Bug::None)).unwrap(), Vec::new());
        while walk.step().unwrap() {
            walked.extend(walk.record().map(|_| (walk.world().tick().0, walk.world().hash())));
        }
        assert_eq!(walked, played);

        let mut playback = Running::replaying(Bug::None, &file);
        let mut shown = (0..500).flat_map(|_| {
            // A frame can run two ticks.
            let tick = playback.run(1);
            [tick.saturating_sub(1), tick]
                .map(|tick| (tick, playback.session.hash_at(Tick(tick)).unwrap_or(0)))
        });
        assert!(played.iter().all(|tick| shown.any(|seen| seen == *tick)), "seed {seed}");
        playback.run(30);
        assert_eq!(playback.hash(), last_hash);
        assert!(!playback.session.take_events().any(|event| matches!(event, Event::Desync(_))));
    }
}

#[test]
fn a_seek_stays_in_its_take_unless_it_names_another() {
    let mut game = Running::offline(Bug::None);
    let (mut recorder, start) = (Recorder::new(&game.session, Vec::new()), game.session.save());
    let hashes = [13, 17].map(|command| {
        game.session.restore(&start).unwrap();
        game.session.command(Player(0), command).unwrap();
        let early = (game.run(5), game.hash());
        game.run(40);
        recorder.pull(&game.session).unwrap();
        early
    });
    assert_ne!(hashes[0], hashes[1]);
    let mut playback = Running::replaying(Bug::None, &recorder.finish(&game.session).unwrap());
    for (take, early) in [(9, hashes[1]), (1, hashes[0]), (2, hashes[1])] {
        playback.session.seek_in_take(take, Tick(30)).unwrap();
        playback.session.seek(Tick(5)).unwrap();
        assert_eq!((playback.run(0), playback.hash()), early);
    }
}
