//! Outside a browser: the `webrtc` crate and a WebSocket, on one thread for each room.

mod connection;
mod socket;

use core::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

pub(crate) use connection::Connection;
pub(crate) use socket::Socket;

use crate::Settings;
use crate::link::Inbox;
use crate::queue::Queue;
use crate::signaller::SocketEvent;

/// How long the thread outlives its room, to send the last datagrams and close the links.
const GRACE: Duration = Duration::from_millis(500);

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

pub(crate) struct Driver {
    runtime: Handle,
    /// Dropping it ends the thread.
    _alive: oneshot::Sender<()>,
}

impl Driver {
    pub fn new() -> Result<Self, String> {
        // rustls panics if a program links two providers and has chosen neither. An earlier choice
        // stands.
        #[allow(deprecated, reason = "the `webrtc` crate is built on ring")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let runtime = Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| error.to_string())?;
        let (alive, dropped) = oneshot::channel();
        let driver = Self { runtime: runtime.handle().clone(), _alive: alive };
        let run = move || {
            runtime.block_on(async {
                _ = dropped.await;
                tokio::time::sleep(GRACE).await;
            });
        };
        std::thread::Builder::new()
            .name("retick-webrtc".to_owned())
            .spawn(run)
            .map_err(|it| it.to_string())?;
        Ok(driver)
    }

    pub fn dial(&self, url: &str, events: Queue<SocketEvent>) -> Result<Socket, String> {
        Ok(Socket::new(&self.runtime, url.to_owned(), events))
    }

    pub fn connect(&self, settings: &Settings, makes_offer: bool, inbox: Inbox) -> Connection {
        Connection::new(&self.runtime, settings.clone(), makes_offer, inbox)
    }
}
