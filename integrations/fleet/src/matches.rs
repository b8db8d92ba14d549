//! The matches of one server: taking an order, and putting a match away once it is over.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use retick_netcode::transport::Udp;

use crate::archive::Archive;
use crate::error::OrderError;
use crate::hosted::{Opener, Venue, contained};
use crate::metrics::Metrics;
use crate::order::{MatchId, Order, Tickets};
use crate::workers::{Job, STUCK_AFTER, Window, Workers};
use crate::{Options, StartError};

/// How players reach this server.
pub(crate) struct Frontage {
    pub host: String,
    /// Each port that a match may listen on, with the one that leads there. With none, any will do.
    pub ports: Vec<[u16; 2]>,
}

#[derive(Default)]
struct Register {
    /// A match is here from before it is built until its files are written.
    running: BTreeMap<MatchId, Arc<Window>>,
    /// Since when each has been built or put away, which runs a game's code outside the workers.
    in_hand: BTreeMap<MatchId, Instant>,
    is_draining: bool,
    /// By when every match must have ended. One that is stuck is not waited for after that.
    last_call: Option<Instant>,
    /// Ports are taken in turn, so that late packets of one match seldom reach the next.
    next_port: usize,
}

pub(crate) struct Matches {
    pub options: Options,
    pub archive: Archive,
    pub metrics: Arc<Metrics>,
    /// An orchestrator may tell it some time after the start.
    pub frontage: OnceLock<Frontage>,
    opener: Box<dyn Opener>,
    workers: Workers,
    register: Mutex<Register>,
}

impl Matches {
    pub fn start(opener: Box<dyn Opener>, options: Options) -> Result<Arc<Self>, StartError> {
        let archive = Archive::open(&options.data).map_err(|cause| {
            StartError::Io(format!("write to {}", options.data.display()), cause)
        })?;
        Udp::bind((options.bind, 0))
            .map_err(|cause| StartError::Io(format!("listen on {}", options.bind), cause))?;
        let (metrics, (ended, over)) = (Arc::new(Metrics::new(options.capacity.get())), channel());
        let threads = options.threads.or(std::thread::available_parallelism().ok());
        let no_thread = |cause| StartError::Io("start a thread".to_owned(), cause);
        let workers = Workers::start(threads.map_or(1, NonZeroUsize::get), &metrics, &ended)
            .map_err(no_thread)?;
        let (frontage, register) = Default::default();
        let this =
            Arc::new(Self { options, archive, metrics, frontage, opener, workers, register });
        // Waiting for the disk must not hold up the matches that go on.
        let weak = Arc::downgrade(&this);
        let put_away = move || {
            while let (Ok(job), Some(this)) = (over.recv(), weak.upgrade()) {
                this.put_away(job);
            }
        };
        std::thread::Builder::new()
            .name("archive".to_owned())
            .spawn(put_away)
            .map_err(no_thread)?;
        Ok(this)
    }

    fn register(&self) -> MutexGuard<'_, Register> {
        self.register.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn open_to(&self, frontage: Frontage) {
        if (1..self.options.capacity.get()).contains(&frontage.ports.len()) {
            self.metrics.capacity.set(frontage.ports.len() as i64);
        }
        _ = self.frontage.set(frontage);
    }

    pub fn is_healthy(&self) -> bool {
        self.is_healthy_with(&self.register())
    }

    fn is_healthy_with(&self, register: &Register) -> bool {
        self.workers.are_healthy() && register.in_hand.values().all(|at| at.elapsed() < STUCK_AFTER)
    }

    fn watched<T>(&self, id: MatchId, work: impl FnOnce() -> T) -> T {
        self.register().in_hand.insert(id, Instant::now());
        let done = work();
        self.register().in_hand.remove(&id);
        done
    }

    /// Why it would take no order now.
    pub fn objection(&self) -> Option<&'static str> {
        self.objection_with(&self.register())
    }

    fn objection_with(&self, register: &Register) -> Option<&'static str> {
        let ports = self.frontage.get().map(|frontage| frontage.ports.len());
        match ports {
            _ if register.is_draining => Some("this server is draining"),
            _ if !self.is_healthy_with(register) => Some("a match is stuck on this server"),
            None => Some("this server does not know its address yet"),
            Some(ports) if (1..=register.running.len()).contains(&ports) => {
                Some("this server is full")
            }
            _ => (register.running.len() >= self.options.capacity.get())
                .then_some("this server is full"),
        }
    }

    pub fn create(&self, order: Order) -> Result<Tickets, OrderError> {
        let id = MatchId(getrandom::u64().map_err(|cause| OrderError::Failed(cause.to_string()))?);
        let (window, span) = (Arc::<Window>::default(), tracing::error_span!("match", %id));
        let (socket, host, port) = self.reserve(id, &window)?;
        let venue = Venue { id, socket, options: &self.options, archive: &self.archive };
        let opened =
            self.watched(id, || span.in_scope(|| contained(|| self.opener.open(order, venue))));
        if let Ok(Err(OrderError::Disk(cause))) = &opened {
            span.in_scope(|| tracing::error!(%cause, "cannot make the replay"));
            self.count_disk_failure();
        }
        let (hosted, [tokens, spectator_tokens]) =
            opened.map_err(OrderError::Failed).flatten().inspect_err(|_| self.strike(id))?;
        span.in_scope(|| tracing::info!(port, seats = tokens.len(), "created"));
        self.workers.assign(Job { id, hosted, window, span });
        Ok(Tickets { id, host, port, tokens, spectator_tokens })
    }

    /// Under one lock, so that no match slips in after a drain has found the server empty.
    fn reserve(&self, id: MatchId, window: &Arc<Window>) -> Result<(Udp, String, u16), OrderError> {
        let mut register = self.register();
        self.objection_with(&register).map_or(Ok(()), |why| Err(OrderError::Unavailable(why)))?;
        let frontage = self.frontage.get().expect("without it there is an objection");
        let (socket, port) =
            self.listen(&frontage.ports, &mut register.next_port).map_err(|cause| {
                tracing::warn!(%cause, "cannot open a port");
                OrderError::Unavailable("this server cannot open another port")
            })?;
        register.running.insert(id, window.clone());
        self.metrics.matches.inc();
        Ok((socket, frontage.host.clone(), port))
    }

    fn listen(&self, ports: &[[u16; 2]], next: &mut usize) -> io::Result<(Udp, u16)> {
        if ports.is_empty() {
            let socket = Udp::bind((self.options.bind, 0))?;
            return socket.local_addr().map(|address| (socket, address.port()));
        }
        let mut bound = Err(io::ErrorKind::AddrInUse.into());
        for _ in ports {
            let [own, public] = ports[*next % ports.len()];
            *next += 1;
            bound = Udp::bind((self.options.bind, own)).map(|socket| (socket, public));
            if bound.is_ok() {
                break;
            }
        }
        bound
    }

    fn count_disk_failure(&self) {
        self.metrics.archive_failures.inc();
        self.archive.doubt();
    }

    fn strike(&self, id: MatchId) {
        self.register().running.remove(&id);
        self.metrics.matches.dec();
    }

    fn put_away(&self, Job { id, hosted, span, .. }: Job) {
        let _in_match = span.enter();
        let report = self.watched(id, || hosted.close());
        let (state, tick, result) = (report.state.name(), report.tick, &report.result);
        tracing::info!(state, tick, %result, error = report.error, "ended");
        if let Err(cause) = self.archive.keep(&report) {
            // This line is the only copy, at whatever level is logged.
            let report = serde_json::json!(report);
            tracing::error!(%cause, %report, "cannot keep the result");
            self.count_disk_failure();
        }
        if report.replay_error.is_some() {
            self.count_disk_failure();
        }
        self.metrics.count_ended(report.state, 1);
        self.strike(id);
    }

    pub fn window(&self, id: MatchId) -> Option<Arc<Window>> {
        self.register().running.get(&id).cloned()
    }

    pub fn ids(&self) -> Vec<MatchId> {
        self.register().running.keys().copied().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.register().running.is_empty()
    }

    /// Takes no more orders.
    pub fn drain(&self) {
        self.metrics.draining.set(1);
        let (mut register, longest) =
            (self.register(), Duration::from_secs(self.options.longest_s.into()));
        register.is_draining = true;
        register.last_call.get_or_insert(Instant::now() + longest + STUCK_AFTER);
    }

    pub fn stop_all(&self) {
        let (mut register, soon) = (self.register(), Instant::now() + STUCK_AFTER);
        register.running.values().for_each(|window| window.must_stop.store(true, Relaxed));
        register.last_call = register.last_call.map(|at| at.min(soon));
    }

    pub fn is_drained(&self) -> bool {
        let register = self.register();
        let is_late = register.last_call.is_some_and(|at| at <= Instant::now());
        register.is_draining
            && (register.running.is_empty() || is_late && !self.is_healthy_with(&register))
    }
}
