//! A WebSocket, run by a task.

use futures_util::{SinkExt, StreamExt};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_tungstenite::connect_async_with_config;
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::queue::Queue;
use crate::signaller::{MAX_TEXT_BYTES, MAX_TEXTS, SocketEvent};

pub(crate) struct Socket {
    outbox: mpsc::Sender<String>,
    task: JoinHandle<()>,
}

impl Socket {
    pub fn new(runtime: &Handle, url: String, events: Queue<SocketEvent>) -> Self {
        let (outbox, texts) = mpsc::channel(MAX_TEXTS);
        let task = runtime.spawn(async move {
            let reason = match run(url, texts, &events).await {
                Ok(()) => "it hung up".to_owned(),
                Err(Error::Io(error)) => error.to_string(),
                Err(error) => error.to_string(),
            };
            events.push(SocketEvent::Closed(reason));
        });
        Self { outbox, task }
    }

    pub fn send(&self, text: String) {
        _ = self.outbox.try_send(text);
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn run(
    url: String,
    mut texts: mpsc::Receiver<String>,
    events: &Queue<SocketEvent>,
) -> Result<(), Error> {
    let disables_nagle = true;
    let (mut stream, _) = connect_async_with_config(url, None, disables_nagle).await?;
    loop {
        tokio::select! {
            Some(text) = texts.recv() => stream.send(Message::text(text)).await?,
            message = stream.next() => match message.transpose()? {
                Some(Message::Text(text)) if text.len() <= MAX_TEXT_BYTES => {
                    events.push(SocketEvent::Text(text.as_str().to_owned()));
                }
                Some(_) => {}
                None => return Ok(()),
            },
        }
    }
}
