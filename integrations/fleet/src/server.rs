//! A running server: its listener, its adapter, and how it comes to a stop.

use std::io;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

use crate::door::{Door, PATIENCE};
use crate::hosted::Opener;
use crate::matches::{Frontage, Matches};
use crate::{Options, StartError, agones, control};

const DRAIN_POLL: Duration = Duration::from_millis(50);

/// A server that runs on threads of its own. Dropping it stops its matches, and keeps their files.
pub struct Server {
    matches: Arc<Matches>,
    control: SocketAddr,
    threads: Vec<JoinHandle<()>>,
}

fn runtime() -> Result<Runtime, StartError> {
    let built = Builder::new_current_thread().enable_all().build();
    built.map_err(|cause| StartError::Io("start the event loop".to_owned(), cause))
}

async fn drained(matches: &Matches) {
    while !matches.is_drained() {
        tokio::time::sleep(DRAIN_POLL).await;
    }
}

fn own_frontage(options: &Options) -> Result<Frontage, StartError> {
    let bound = (!options.bind.is_unspecified()).then(|| options.bind.to_string());
    let host = options.public_host.clone().or(bound).ok_or(StartError::NoPublicHost)?;
    Ok(Frontage {
        host,
        ports: options.ports.iter().cloned().flatten().map(|port| [port; 2]).collect(),
    })
}

impl Server {
    pub(crate) fn start(opener: Box<dyn Opener>, options: Options) -> Result<Self, StartError> {
        let (key, runtime, sidecar) = (options.key()?, runtime()?, options.agones_port);
        let frontage = sidecar.is_none().then(|| own_frontage(&options)).transpose()?;
        let not_bound = |cause| StartError::Io(format!("listen on {}", options.control), cause);
        let listener = runtime.block_on(TcpListener::bind(options.control)).map_err(not_bound)?;
        let control = listener.local_addr().map_err(not_bound)?;
        let matches = Matches::start(opener, options)?;
        frontage.into_iter().for_each(|frontage| matches.open_to(frontage));

        let shared = matches.clone();
        let serve = async move {
            let (router, watched) = (control::router(shared.clone(), key), shared.clone());
            let answering = axum::serve(Door::new(listener), router)
                .with_graceful_shutdown(async move { drained(&watched).await });
            let out_of_patience = async {
                drained(&shared).await;
                tokio::time::sleep(PATIENCE).await;
            };
            tokio::select! {
                _ = answering => {}
                () = out_of_patience => {}
            }
        };
        let mut threads = vec![std::thread::spawn(move || {
            runtime.block_on(serve);
            // Dropping it would wait for a `setup` that is stuck.
            runtime.shutdown_background();
        })];
        threads.extend(sidecar.map(|port| {
            let matches = matches.clone();
            std::thread::spawn(move || agones::follow(&matches, port.get()))
        }));
        tracing::info!(%control, "serving");
        Ok(Self { matches, control, threads })
    }

    /// Where it takes orders.
    pub fn control_address(&self) -> SocketAddr {
        self.control
    }

    /// Takes no new match from now on.
    pub fn drain(&self) {
        self.matches.drain();
    }

    /// Returns once it has been [drained](Self::drain), and its last match has ended and is kept.
    /// A match that is stuck in a game's code is given up after the longest time that one may last.
    pub fn wait(mut self) {
        self.join();
    }

    fn join(&mut self) {
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }

    /// The first signal drains it, and a second stops the matches that are left.
    pub(crate) fn serve_until_signalled(
        opener: Box<dyn Opener>,
        options: Options,
    ) -> Result<ExitCode, StartError> {
        // Before the first order can come, as a signal that nobody listens for kills.
        let runtime = runtime()?;
        let mut signals = runtime
            .block_on(async { Signals::new() })
            .map_err(|cause| StartError::Io("listen for signals".to_owned(), cause))?;
        let server = Self::start(opener, options)?;
        let matches = server.matches.clone();
        let listen = async {
            signals.next().await;
            matches.drain();
            tracing::info!(matches = matches.ids().len(), "draining");
            loop {
                signals.next().await;
                tracing::warn!("stopping the matches");
                matches.stop_all();
            }
        };
        runtime.block_on(async {
            tokio::select! {
                () = listen => {}
                () = drained(&matches) => {}
            }
        });
        server.wait();
        if matches.is_empty() {
            tracing::info!("drained");
            return Ok(ExitCode::SUCCESS);
        }
        tracing::error!(matches = %serde_json::json!(matches.ids()), "stuck, and left with no result");
        Ok(ExitCode::FAILURE)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.matches.drain();
        self.matches.stop_all();
        self.join();
    }
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
