//! The threads that run matches. A match stays on one, which updates it once a tick.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use retick_netcode::Stats;
use tracing::Span;

use crate::hosted::Hosted;
use crate::metrics::Metrics;
use crate::order::MatchId;

/// A thread sleeps at least this long, so that many matches share each waking.
const LEAST_SLEEP: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_secs(1);
/// A thread that has not come round for so long is stuck in a game's code.
pub(crate) const STUCK_AFTER: Duration = Duration::from_secs(10);

/// What other threads see of a running match.
#[derive(Default)]
pub(crate) struct Window {
    pub tick: AtomicU32,
    pub players: AtomicUsize,
    pub must_stop: AtomicBool,
}

pub(crate) struct Job {
    pub id: MatchId,
    pub hosted: Box<dyn Hosted>,
    pub window: Arc<Window>,
    pub span: Span,
}

struct Slot {
    job: Job,
    due: Instant,
    stats: Stats,
}

struct Pulse {
    beat: Mutex<Instant>,
    matches: AtomicUsize,
}

pub(crate) struct Workers(Vec<(Sender<Job>, Arc<Pulse>)>);

impl Workers {
    /// Matches that are over go to `ended`. The threads end when this is dropped.
    pub fn start(count: usize, metrics: &Arc<Metrics>, ended: &Sender<Job>) -> io::Result<Self> {
        let start = |number| {
            let pulse = Arc::new(Pulse { beat: Mutex::new(Instant::now()), matches: 0.into() });
            let ((sender, jobs), own) = (channel(), pulse.clone());
            let (metrics, ended) = (metrics.clone(), ended.clone());
            std::thread::Builder::new()
                .name(format!("matches-{number}"))
                .spawn(move || work(&jobs, &own, &metrics, &ended))
                .map(|_| (sender, pulse))
        };
        (0..count).map(start).collect::<io::Result<_>>().map(Self)
    }

    /// Gives it to the thread with the fewest.
    pub fn assign(&self, job: Job) {
        let least = self.0.iter().min_by_key(|(_, pulse)| pulse.matches.load(Relaxed));
        let (sender, pulse) = least.expect("there is a thread");
        pulse.matches.fetch_add(1, Relaxed);
        sender.send(job).expect("a thread outlives every panic of a match");
    }

    pub fn are_healthy(&self) -> bool {
        self.0.iter().all(|(_, pulse)| pulse.beat.lock().is_ok_and(|at| at.elapsed() < STUCK_AFTER))
    }
}

fn work(jobs: &Receiver<Job>, pulse: &Pulse, metrics: &Metrics, ended: &Sender<Job>) {
    let mut slots: Vec<Slot> = Vec::new();
    loop {
        let now = Instant::now();
        pulse.beat.lock().into_iter().for_each(|mut beat| *beat = now);
        for slot in slots.extract_if(.., |slot| slot.due <= now && !slot.update(metrics)) {
            pulse.matches.fetch_sub(1, Relaxed);
            _ = ended.send(slot.job);
        }
        let next = slots.iter().map(|slot| slot.due).min().unwrap_or(now + LONGEST_SLEEP);
        match jobs
            .recv_timeout(next.max(now + LEAST_SLEEP).saturating_duration_since(Instant::now()))
        {
            Ok(job) => slots.push(Slot { job, due: Instant::now(), stats: Stats::default() }),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

impl Slot {
    /// Says whether the match goes on.
    fn update(&mut self, metrics: &Metrics) -> bool {
        let (Job { hosted, window, span, .. }, began) = (&mut self.job, Instant::now());
        let progress = span.in_scope(|| hosted.update(window.must_stop.load(Relaxed)));
        metrics.lag_seconds.observe((began - self.due).as_secs_f64());
        metrics.update_seconds.observe(began.elapsed().as_secs_f64());
        // A session runs all the ticks that are due, so updates that were missed are not made up.
        self.due = (self.due + hosted.period()).max(began);

        let players = progress.as_ref().map_or(0, |progress| progress.players);
        metrics.players.inc_by(players as i64 - window.players.swap(players, Relaxed) as i64);
        let Some(progress) = progress else { return false };
        window.tick.store(progress.tick, Relaxed);
        metrics.count_traffic(&self.stats, &progress.stats);
        self.stats = progress.stats;
        true
    }
}
