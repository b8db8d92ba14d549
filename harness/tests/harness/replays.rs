//! Replays: recording, the file's defences, playback, and saving and restoring offline.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use retick::prelude::*;
use retick_harness::network::{Link, SimulatedNetwork};
use retick_minimal::{Minimal, Pad, Rules};
use retick_netcode::replay::{Recorder, Replay, ReplayError};
use retick_netcode::transport::NoNetwork;
use retick_netcode::{ControlError, Event, InputRequest, Session, Status, What};

use crate::fixture::{Bug, Ship, Ships, scratch_file, ships};

fn time_of(frame: u32) -> Duration {
    Duration::from_secs(frame.into()) / 60
}

fn script(request: InputRequest) -> [i8; 2] {
    [(request.tick.0 / 7 % 50) as i8, request.player.0 as i8]
}

/// An offline session or a replay, with a clock.
pub struct Running {
    pub session: Session<Ships, ()>,
    frames: u32,
}

impl Running {
    pub fn offline(bug: Bug) -> Self {
        let mut this = Self {
            session: Session::offline(Ships::with(bug), 5).local(0).local(1).start().unwrap(),
            frames: 0,
        };
        this.run(1);
        this
    }

    pub fn replaying(bug: Bug, file: &[u8]) -> Self {
        let mut this = Self {
            session: Session::replay(Ships::with(bug), read(file).unwrap()).unwrap(),
            frames: 0,
        };
        this.run(1);
        this
    }

    /// Gives the tick after that many frames.
    pub fn run(&mut self, frames: u32) -> u32 {
        for _ in 0..frames {
            self.session.update(time_of(self.frames), &mut NoNetwork, script).unwrap();
            self.frames += 1;
        }
        self.session.verified().tick().0
    }

    pub fn hash(&self) -> u64 {
        self.session.verified().hash()
    }
}

/// A recording with a keyframe every 100 ticks, and the hash of each tick.
fn record(bug: Bug, ticks: u32) -> (Vec<u8>, Vec<u64>) {
    let mut game = Running::offline(bug);
    let (mut recorder, mut hashes) =
        (Recorder::new(&game.session, Vec::new()).keyframe_ticks(100), vec![game.hash()]);
    recorder.metadata("stage", b"harbour");
    for tick in 1..=ticks {
        if tick % 25 == 0 {
            game.session.command(Player(1), 9).unwrap();
        }
        assert_eq!(game.run(1), tick);
        hashes.push(game.hash());
        recorder.pull(&game.session).unwrap();
    }
    (recorder.finish(&game.session).unwrap(), hashes)
}

pub fn read(file: &[u8]) -> Result<Replay<Ships>, ReplayError> {
    Replay::read(&Ships::with(Bug::None), file)
}

pub fn verify(file: &[u8]) -> Result<World, ReplayError> {
    read(file)?.verify(Ships::with(Bug::None))
}

#[test]
fn playback_gives_the_recorded_ticks_and_events_and_rests_on_the_last() {
    let (file, hashes) = record(Bug::None, 250);
    let mut replay = Running::replaying(Bug::None, &file);
    let played = replay.session.played_replay().unwrap();
    assert_eq!((played.metadata("stage"), played.last_tick()), (Some(&b"harbour"[..]), Tick(250)));
    for tick in 1..=250 {
        assert_eq!((replay.run(1), replay.hash()), (tick, hashes[tick as usize]));
    }
    assert_eq!((replay.run(30), replay.session.status()), (250, &Status::Watching));
    let is_shot =
        |event: &Event<u8>| matches!(event, Event::Notice(notice) if notice.what == What::Event(1));
    assert_eq!(replay.session.take_events().filter(is_shot).count(), 6);
}

#[test]
fn playback_pauses_steps_changes_speed_and_seeks_both_ways() {
    let (file, hashes) = record(Bug::None, 250);
    let mut replay = Running::replaying(Bug::None, &file);
    replay.run(10);
    replay.session.set_speed(Fx::ZERO);
    assert_eq!(replay.run(20), 10);
    replay.session.step();
    assert_eq!(replay.run(20), 11);
    for (asked, reached) in [(199, 199), (30, 30), (31, 31), (100, 100), (9999, 250), (0, 0)] {
        replay.session.seek(Tick(asked)).unwrap();
        assert_eq!((replay.run(3), replay.hash()), (reached, hashes[reached as usize]));
    }
    replay.session.set_speed(fx!(4));
    let tick = replay.run(30);
    assert!((120..=121).contains(&tick) && replay.hash() == hashes[tick as usize]);
    assert!(!replay.session.take_events().any(|event| matches!(event, Event::Desync(_))));
}

/// Counts the ticks that it runs.
#[derive(Clone, Default)]
struct Counting(Arc<AtomicU32>);

impl Game for Counting {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("counting", 1)
    }

    fn setup(&self, (): &(), _: &mut Sim<Self>) {}

    fn tick(&self, _: &mut Sim<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn a_seek_runs_less_than_one_keyframe_interval() {
    let game = Counting::default();
    let mut session = Session::offline(game.clone(), ()).local(0).start().unwrap();
    let mut recorder = Recorder::new(&session, Vec::new());
    for frame in 0..=5000 {
        session.update(time_of(frame), &mut NoNetwork, |_| ()).unwrap();
        recorder.pull(&session).unwrap();
    }
    let mut replay = Session::replay(
        game.clone(),
        Replay::read(&game, recorder.finish(&session).unwrap()).unwrap(),
    )
    .unwrap();
    game.0.store(0, Ordering::Relaxed);
    let ticks_run = [4799, 4800, 1799, 1200, 1250, 1260, 5000].map(|tick| {
        replay.seek(Tick(tick)).unwrap();
        assert_eq!(replay.verified().tick(), Tick(tick));
        game.0.swap(0, Ordering::Relaxed)
    });
    assert_eq!(ticks_run, [599, 0, 599, 0, 50, 10, 0]);
}

#[test]
fn a_player_takes_a_seat_over_plays_past_the_end_and_hands_it_back() {
    let (file, hashes) = record(Bug::None, 150);
    let mut replay = Running::replaying(Bug::None, &file);
    replay.session.seek(Tick(90)).unwrap();
    assert_eq!(replay.session.take_control(Player(2)), Err(ControlError::NoSuchSeat(Player(2))));
    replay.session.take_control(Player(0)).unwrap();
    // The same inputs as were recorded give the same match, the other seat's commands included.
    assert_eq!((replay.run(20), replay.hash()), (110, hashes[110]));
    let key = replay.session.command(Player(0), 3).unwrap();
    assert!(replay.run(20) == 130 && replay.hash() != hashes[130] && replay.run(50) == 180);
    let events: Vec<_> = replay.session.take_events().collect();
    assert!(events.contains(&Event::Verdict { key, verdict: Verdict::Accepted }));
    assert!(!events.iter().any(|event| matches!(event, Event::Desync(_))));
    replay.session.seek(Tick(120)).unwrap();
    assert_eq!(
        (replay.run(60), replay.hash(), replay.session.local_players()),
        (150, hashes[150], Players::NONE)
    );
}

#[test]
fn an_offline_session_goes_on_from_a_saved_world_as_it_did_the_first_time() {
    let mut game = Running::offline(Bug::None);
    game.run(50);
    let saved = game.session.save();
    let tries = [(); 3].map(|()| {
        let key = game.session.command(Player(0), 15).unwrap();
        let tried = (key, game.run(300), game.hash());
        assert!(
            game.session
                .take_events()
                .any(|event| event == Event::Verdict { key, verdict: Verdict::Accepted })
        );
        let dropped = game.session.command(Player(1), 15).unwrap();
        game.session.restore(&saved).unwrap();
        assert!(
            game.session
                .take_events()
                .any(|event| event == Event::Verdict { key: dropped, verdict: Verdict::Expired })
        );
        tried
    });
    assert!(tries == [tries[0]; 3] && tries[0].1 == 350);
    let other =
        Session::offline(Minimal, Rules::default()).local(0).local(1).start().unwrap().save();
    assert!(matches!(game.session.restore(&other), Err(ControlError::OtherGame { .. })));
    assert_eq!(game.session.seek(Tick(3)), Err(ControlError::NotAReplay));

    let mut fresh = Running {
        session: Session::offline(Ships::with(Bug::None), 5).local(0).local(1).start().unwrap(),
        frames: 0,
    };
    fresh.session.restore(&saved).unwrap();
    assert_eq!((fresh.run(11), fresh.session.verified().iter::<Ship>().count()), (60, 2));
}

#[test]
fn a_server_and_a_client_that_joins_late_record_the_same_match() {
    let mut network = SimulatedNetwork::new(1, 60, Link::new(80.0, 10.0, 5.0));
    let server = Session::server(Minimal, Rules::default()).local(0);
    let mut nodes = [server, Session::client(Minimal, Rules::default(), 0)].map(|builder| {
        let session = builder.seats(2).stop_at(Tick(400)).start().unwrap();
        (Recorder::new(&session, Vec::new()), session)
    });
    for frame in 0..500 {
        network.advance_to(time_of(frame));
        for (address, (recorder, session)) in
            (0..).zip(&mut nodes).take(if frame < 200 { 1 } else { 2 })
        {
            session
                .update(network.now(), &mut network.socket(address), |request| {
                    Pad(request.tick.0 as u16 / 9)
                })
                .unwrap();
            recorder.pull(session).unwrap();
        }
    }
    let hash = nodes[0].1.verified().hash();
    for (recorder, session) in nodes {
        let replay = Replay::read(&Minimal, recorder.finish(&session).unwrap()).unwrap();
        assert_eq!(replay.verify(Minimal).unwrap().hash(), hash);
        let mut playback = Session::replay(Minimal, replay).unwrap();
        (0..450).for_each(|frame| {
            playback.update(time_of(frame), &mut NoNetwork, |_| unreachable!()).unwrap()
        });
        assert_eq!(playback.verified().hash(), hash);
    }
}

#[test]
fn a_file_cut_anywhere_plays_up_to_its_last_whole_chunk() {
    let (file, hashes) = record(Bug::None, 200);
    let mut reached = Vec::new();
    for len in 1..file.len() {
        match verify(&file[..len]) {
            Ok(world) => {
                assert!(
                    world.hash() == hashes[world.tick().0 as usize]
                        && !read(&file[..len]).unwrap().is_complete()
                );
                reached.push(world.tick().0);
            }
            Err(error) => {
                assert!(error == ReplayError::CutShort && reached.is_empty(), "{len}: {error}")
            }
        }
    }
    reached.dedup();
    assert_eq!(reached, [0, 60, 100, 160, 200]);
    let zeroed = [&file[..file.len() * 2 / 3], &[0; 4096]].concat();
    assert!(verify(&zeroed).unwrap().tick() >= Tick(100));
}

#[test]
fn every_flipped_bit_is_called_damage() {
    let (mut file, _) = record(Bug::None, 120);
    for bit in 0..file.len() * 8 {
        file[bit / 8] ^= 1 << (bit % 8);
        match read(&file).err() {
            Some(ReplayError::NotAReplay) if bit < 32 => {}
            Some(ReplayError::Damaged { offset }) if offset <= bit / 8 => {}
            other => panic!("bit {bit}: {other:?}"),
        }
        file[bit / 8] ^= 1 << (bit % 8);
    }
}

/// A chunk as `docs/replays.md` describes it.
fn chunk(kind: u8, payload: &[u8]) -> Vec<u8> {
    let check = |bytes: &[u8]| twox_hash::XxHash3_64::oneshot_with_seed(2, bytes).to_le_bytes();
    let frame = [&[kind][..], &(payload.len() as u32).to_le_bytes(), &check(payload)[..4]].concat();
    [&frame, &check(&frame)[..2], payload].concat()
}

fn chunks_of(file: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let mut rest = &file[6..];
    let next = || {
        let frame = rest.split_off(..11)?;
        let len = u32::from_le_bytes(frame[1..5].try_into().unwrap());
        Some((frame[0], rest.split_off(..len as usize)?.to_vec()))
    };
    std::iter::from_fn(next).collect()
}

fn file_of(chunks: &[(u8, Vec<u8>)]) -> Vec<u8> {
    chunks.iter().fold(b"RTKR\x02\x00".to_vec(), |file, (kind, payload)| {
        [file, chunk(*kind, payload)].concat()
    })
}

#[test]
fn a_chunk_of_an_unknown_kind_is_skipped_and_a_missing_one_is_noticed() {
    let (file, hashes) = record(Bug::None, 200);
    let mut chunks = chunks_of(&file);
    assert_eq!(file_of(&chunks), file);
    chunks.insert(4, (200, b"from a later release".to_vec()));
    assert_eq!(verify(&file_of(&chunks)).unwrap().hash(), hashes[200]);
    chunks.remove(3);
    assert!(matches!(verify(&file_of(&chunks)), Err(ReplayError::Damaged { .. })));
}

#[test]
fn nonsense_under_a_valid_check_neither_panics_nor_allocates_much() {
    let chunks = chunks_of(&record(Bug::None, 110).0);
    let places = chunks
        .iter()
        .enumerate()
        .flat_map(|(index, chunk)| (0..chunk.1.len()).map(move |at| (index, at)));
    let (mut tried, mut refused) = (0, 0);
    for ((index, at), len) in places.flat_map(|place| [1, 5].map(|len| (place, len))) {
        let mut chunks = chunks.clone();
        chunks[index].1.iter_mut().skip(at).take(len).for_each(|byte| *byte = !*byte);
        let file = file_of(&chunks);
        let peak =
            allocation_counter::measure(|| refused += u32::from(verify(&file).is_err())).bytes_max;
        assert!(peak < 1 << 20, "{peak} bytes for byte {at} of chunk {index}");
        tried += 1;
    }
    assert!(refused > tried * 3 / 4, "{refused} of {tried}");
}

#[test]
fn a_foreign_or_newer_file_is_called_that() {
    let (file, _) = record(Bug::None, 5);
    assert_eq!(read(b"").err(), Some(ReplayError::NotAReplay));
    assert_eq!(read(b"RTKR\x07\x00 in a shape unknown").err(), Some(ReplayError::NewerFormat(7)));
    let error = Replay::read(&Minimal, file).err().unwrap();
    assert_eq!(
        error.to_string(),
        "the replay is of <b>ships</b> rules 1, this build runs minimal rules 1"
    );
}

#[test]
fn a_result_that_depends_on_pointer_width_is_located_on_the_other_machine() {
    let (file, _) = record(Bug::None, 250);
    let path = scratch_file("wide.replay", &file);
    ships(Bug::None).verify(&path).unwrap().assert_ok();
    let found = ships(Bug::NarrowPointers).verify(&path).unwrap();
    assert!(found.message.unwrap().ends_with("up to tick 0, but not on tick 60"));
    assert_eq!((found.desyncs[0].tick, &*found.desyncs[0].field), (100, "luck"));

    let mut replay = Running::replaying(Bug::NarrowPointers, &file);
    replay.run(300);
    let desyncs = replay
        .session
        .take_events()
        .filter_map(|event| if let Event::Desync(found) = event { Some(found.tick) } else { None });
    assert_eq!(desyncs.collect::<Vec<_>>(), [Tick(60)]);
}
