//! The connection to a `matchbox_server`: its messages, its keep-alives, and dialling again after a
//! loss.

use core::time::Duration;

use serde::{Deserialize, Serialize};

use crate::RoomCode;
use crate::platform::{Driver, Socket};
use crate::queue::Queue;
use crate::signal::{Signal, Signed, SocketId};

/// How long the signalling server may take to let a player in.
pub const SIGNALLING_TIMEOUT: Duration = Duration::from_secs(10);
const REDIAL_INTERVAL: Duration = Duration::from_secs(3);
/// Well within the minute after which proxies tend to close an idle connection.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(10);
/// Several times an offer. A socket drops longer messages.
pub(crate) const MAX_TEXT_BYTES: usize = 16 * 1024;
/// The most messages that wait in each direction.
pub(crate) const MAX_TEXTS: usize = 1024;

/// What a platform's socket reports. `Closed` is the last.
pub(crate) enum SocketEvent {
    Text(String),
    Closed(String),
}

/// `matchbox_protocol::PeerRequest`.
#[derive(Serialize)]
enum Request<'a> {
    Signal { receiver: &'a str, data: Signed },
    KeepAlive,
}

/// `matchbox_protocol::PeerEvent`.
#[derive(Deserialize)]
enum Notice {
    IdAssigned(SocketId),
    NewPeer(SocketId),
    PeerLeft(SocketId),
    Signal { sender: SocketId, data: Signed },
}

pub(crate) enum News {
    Up,
    /// It was up.
    Lost(String),
    /// An attempt to dial it failed.
    Unreachable(String),
    /// Somebody who knows the room's name, and perhaps no more.
    Entered(SocketId),
    Left(SocketId),
    /// From one who has the code.
    Signal(SocketId, Signal),
}

struct Line {
    socket: Socket,
    events: Queue<SocketEvent>,
    id: Option<SocketId>,
}

pub(crate) struct Signaller {
    url: String,
    code: RoomCode,
    line: Option<Line>,
    /// When to dial, to give up dialling, or to send a keep-alive.
    due: Duration,
}

impl Signaller {
    pub fn new(url: String, code: RoomCode) -> Self {
        Self { url, code, line: None, due: Duration::ZERO }
    }

    pub fn is_up(&self) -> bool {
        self.line.as_ref().is_some_and(|line| line.id.is_some())
    }

    pub fn hang_up(&mut self) {
        (self.line, self.due) = (None, Duration::MAX);
    }

    /// The signal is lost if the line is down.
    pub fn send(&self, to: &str, signal: &Signal) {
        if let Some(Line { socket, id: Some(id), .. }) = &self.line {
            send(
                socket,
                &Request::Signal { receiver: to, data: Signed::new(signal, &self.code, id, to) },
            );
        }
    }

    pub fn poll(&mut self, now: Duration, driver: &Driver) -> Vec<News> {
        let mut news = Vec::new();
        if let Err(reason) = self.receive(now, &mut news).and_then(|()| self.keep_time(now, driver))
        {
            news.push(if self.is_up() { News::Lost(reason) } else { News::Unreachable(reason) });
            (self.line, self.due) = (None, now + REDIAL_INTERVAL);
        }
        news
    }

    fn receive(&mut self, now: Duration, news: &mut Vec<News>) -> Result<(), String> {
        let Some(line) = &mut self.line else { return Ok(()) };
        for event in line.events.take() {
            let text = match event {
                SocketEvent::Text(text) => text,
                SocketEvent::Closed(reason) => return Err(reason),
            };
            match (serde_json::from_str(&text), &line.id) {
                (Ok(Notice::IdAssigned(id)), None) => {
                    (line.id, self.due) = (Some(id), now + KEEP_ALIVE_INTERVAL);
                    news.push(News::Up);
                }
                (Ok(Notice::NewPeer(id)), Some(_)) => news.push(News::Entered(id)),
                (Ok(Notice::PeerLeft(id)), Some(_)) => news.push(News::Left(id)),
                (Ok(Notice::Signal { sender, data }), Some(id)) => {
                    news.extend(
                        data.open(&self.code, &sender, id).map(|it| News::Signal(sender, it)),
                    );
                }
                _ => log::debug!("dropped a message from the signalling server"),
            }
        }
        Ok(())
    }

    fn keep_time(&mut self, now: Duration, driver: &Driver) -> Result<(), String> {
        match &self.line {
            _ if now < self.due => {}
            None => {
                let events = Queue::new(MAX_TEXTS);
                self.line = Some(Line {
                    socket: driver.dial(&self.url, events.clone())?,
                    events,
                    id: None,
                });
                self.due = now + SIGNALLING_TIMEOUT;
            }
            Some(Line { id: None, .. }) => {
                return Err(format!("no answer in {SIGNALLING_TIMEOUT:?}"));
            }
            Some(Line { socket, .. }) => {
                send(socket, &Request::KeepAlive);
                self.due = now + KEEP_ALIVE_INTERVAL;
            }
        }
        Ok(())
    }
}

fn send(socket: &Socket, request: &Request) {
    socket.send(serde_json::to_string(request).expect("a request is plain data"));
}
