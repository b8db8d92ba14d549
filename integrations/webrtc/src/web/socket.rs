//! The browser's WebSocket.

use wasm_bindgen::JsValue;
use web_sys::WebSocket;

use super::{Listeners, field};
use crate::queue::Queue;
use crate::signaller::{MAX_TEXT_BYTES, MAX_TEXTS, SocketEvent};

pub(crate) struct Socket {
    socket: WebSocket,
    _listeners: Listeners,
}

impl Socket {
    pub fn new(
        url: &str,
        events: Queue<SocketEvent>,
        mut listeners: Listeners,
    ) -> Result<Self, JsValue> {
        let (socket, texts) = (WebSocket::new(url)?, events.clone());
        listeners.add(&socket, "message", move |event| {
            if let Some(text) =
                field(&event, "data").as_string().filter(|it| it.len() <= MAX_TEXT_BYTES)
            {
                texts.push(SocketEvent::Text(text));
            }
        });
        // A browser does not tell a page why.
        listeners.add(&socket, "close", move |_| {
            events.push(SocketEvent::Closed("it refused or hung up".to_owned()))
        });
        Ok(Self { socket, _listeners: listeners })
    }

    pub fn send(&self, text: String) {
        if (self.socket.buffered_amount() as usize) < MAX_TEXTS * MAX_TEXT_BYTES {
            _ = self.socket.send_with_str(&text);
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        _ = self.socket.close();
    }
}
