//! Loops that drive matches of Retick and of ggrs, and measure both the same way.

use std::time::{Duration, Instant};

use retick::engine::Runner;
use retick::{Player, Tick};
use retick_minimal::{Minimal, Pad, Rules, bot};

use super::SCRIPT_TICKS;
use super::link::{Link, Node};
use super::ours::{RetickPeer, time_of};
use super::theirs::GgrsPeer;

/// Long enough for the handshakes, and for every ring to have gone round.
pub const WARM_UP_FRAMES: u32 = 300;
/// The frames that are measured.
pub const MEASURED_FRAMES: u32 = 600;
/// Each library counts with its best of this many sprints.
const SPRINTS: usize = 50;
/// Costs are the median of stretches this long: each has its share of rollbacks, and few are
/// interrupted.
const STRETCH_FRAMES: usize = 24;

/// The conditions of a race.
#[derive(Clone, Copy)]
pub struct Course {
    /// Peers in a match, with a seat each.
    pub players: u8,
    /// Matches that each library plays side by side, each with its own seed.
    pub matches: u64,
    /// A multiple of two frames.
    pub round_trip_ms: u32,
    /// It begins when the warm-up ends.
    pub loss_percent: u64,
}

/// What one library did, as the mean over its peers.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    /// The meter's reading for a tick, in the median stretch.
    pub typical_cost: f64,
    /// The meter's reading for a tick, over all of them.
    pub mean_cost: f64,
    /// Payloads sent.
    pub bytes_per_second: f64,
    /// Datagrams sent.
    pub packets_per_second: f64,
    /// How many fewer ticks it ran than frames passed.
    pub lost_ticks: f64,
}

/// Runs some work and says what it cost.
pub type Meter = fn(&mut dyn FnMut()) -> f64;

/// A [`Meter`] of time.
pub fn nanoseconds(work: &mut dyn FnMut()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e9
}

/// All the matches of one library.
pub struct Side<N> {
    matches: Vec<(Link, Vec<N>)>,
    /// The cost and the ticks of each frame.
    frames: Vec<(f64, u32)>,
}

impl<N: Node> Side<N> {
    /// `peer` is given its seat, the number of players and its bot's inputs.
    pub fn new(course: Course, peer: fn(u8, u8, Vec<Pad>) -> N) -> Self {
        let (_, world) = Runner::start(Minimal, Rules::default(), course.players.into(), 60);
        let script = |seat, seed| {
            (0..SCRIPT_TICKS as u32)
                .map(|tick| bot::input(&world, Player(seat), Tick(tick), seed))
                .collect()
        };
        let peers = |seed| {
            (0..course.players).map(|seat| peer(seat, course.players, script(seat, seed))).collect()
        };
        let matches =
            (1..=course.matches).map(|seed| (Link::new(course.round_trip_ms, seed), peers(seed)));
        Self { matches: matches.collect(), frames: Vec::new() }
    }

    fn peers(&mut self) -> impl Iterator<Item = &mut N> {
        self.matches.iter_mut().flat_map(|(_, peers)| peers)
    }

    fn ticks(&mut self) -> u32 {
        self.peers().map(|peer| peer.ticks()).sum()
    }

    /// Runs one frame of every peer under `meter`, then moves the datagrams. Returns the reading.
    pub fn frame(&mut self, frame: u32, meter: Meter) -> f64 {
        let cost = meter(&mut || self.peers().for_each(|peer| peer.frame(frame)));
        self.matches.iter_mut().for_each(|(link, peers)| link.carry(frame, peers));
        cost
    }

    fn record(&mut self, course: Course, frame: u32, meter: Meter) {
        if frame == WARM_UP_FRAMES {
            assert!(self.peers().all(|peer| peer.ticks() > 0), "a peer has not started");
            self.frames.clear();
            for (link, _) in &mut self.matches {
                (link.loss_percent, link.bytes_sent, link.packets_sent) =
                    (course.loss_percent, 0, 0);
            }
        }
        let (before, cost) = (self.ticks(), self.frame(frame, meter));
        let ticks = self.ticks() - before;
        self.frames.push((cost, ticks));
    }

    fn score(mut self) -> Score {
        let ticks =
            |frames: &[(f64, u32)]| frames.iter().map(|frame| f64::from(frame.1)).sum::<f64>();
        let per_tick =
            |frames: &[(f64, u32)]| frames.iter().map(|frame| frame.0).sum::<f64>() / ticks(frames);
        let mut stretches: Vec<f64> = self.frames.chunks(STRETCH_FRAMES).map(per_tick).collect();
        stretches.sort_by(f64::total_cmp);
        let (peers, frames) = (self.peers().count() as f64, self.frames.len() as f64);
        let per_second = |count: fn(&Link) -> u64| {
            self.matches.iter().map(|(link, _)| count(link) as f64).sum::<f64>() / peers * 60.0
                / frames
        };
        Score {
            typical_cost: stretches[stretches.len() / 2],
            mean_cost: per_tick(&self.frames),
            bytes_per_second: per_second(|link| link.bytes_sent),
            packets_per_second: per_second(|link| link.packets_sent),
            lost_ticks: frames - ticks(&self.frames) / peers,
        }
    }
}

/// Retick's score and ggrs's in real time, which ggrs's timers need. It takes 15 seconds.
///
/// The caches go cold between frames, so a frame costs mostly the fetching of its code and data.
#[expect(clippy::disallowed_methods, reason = "the race runs in real time")]
pub fn race(course: Course, meter: Meter) -> [Score; 2] {
    let (mut ours, mut theirs) =
        (Side::new(course, RetickPeer::new), Side::new(course, GgrsPeer::new));
    let started = Instant::now();
    // Each has half of every frame, so that each starts from the same wait.
    let wait = |frame, late: Duration| {
        std::thread::sleep((time_of(frame) + late).saturating_sub(started.elapsed()))
    };
    for frame in 0..WARM_UP_FRAMES + MEASURED_FRAMES {
        wait(frame, time_of(0));
        ours.record(course, frame, meter);
        wait(frame, time_of(1) / 2);
        theirs.record(course, frame, meter);
    }
    [ours.score(), theirs.score()]
}

/// Nanoseconds a tick for Retick and for ggrs, with no wait between frames, so that a frame costs
/// what its work does. ggrs's timers never fire, which spares it its reports and resends.
pub fn sprint(course: Course) -> [f64; 2] {
    fn lap<N: Node>(course: Course, peer: fn(u8, u8, Vec<Pad>) -> N) -> f64 {
        let mut side = Side::new(course, peer);
        (0..WARM_UP_FRAMES + MEASURED_FRAMES)
            .for_each(|frame| side.record(course, frame, nanoseconds));
        let score = side.score();
        assert!(score.lost_ticks < 6.0, "a peer stalled");
        score.typical_cost
    }
    let laps = (0..SPRINTS).map(|_| [lap(course, RetickPeer::new), lap(course, GgrsPeer::new)]);
    laps.fold([f64::MAX; 2], |best, lap| [best[0].min(lap[0]), best[1].min(lap[1])])
}
