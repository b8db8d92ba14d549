//! In a browser: its own `RTCPeerConnection` and `WebSocket`.

mod connection;
mod socket;

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::EventTarget;

pub(crate) use connection::Connection;
pub(crate) use socket::Socket;

use crate::Settings;
use crate::link::Inbox;
use crate::queue::Queue;
use crate::signaller::SocketEvent;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn get_random_values(array: &Uint8Array);
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let (array, mut bytes) = (Uint8Array::new_with_length(N as u32), [0; N]);
    get_random_values(&array);
    array.copy_to(&mut bytes);
    bytes
}

type Wake = Rc<RefCell<Rc<dyn Fn()>>>;

pub(crate) struct Driver(Wake);

impl Driver {
    pub fn new() -> Result<Self, String> {
        if field(&js_sys::global(), "RTCPeerConnection").is_undefined() {
            return Err("this browser has it turned off".to_owned());
        }
        Ok(Self(Rc::new(RefCell::new(Rc::new(|| {})))))
    }

    pub fn on_arrival(&self, wake: impl Fn() + 'static) {
        *self.0.borrow_mut() = Rc::new(wake);
    }

    pub fn dial(&self, url: &str, events: Queue<SocketEvent>) -> Result<Socket, String> {
        Socket::new(url, events, self.listeners()).map_err(|error| describe(&error))
    }

    pub fn connect(&self, settings: &Settings, makes_offer: bool, inbox: Inbox) -> Connection {
        Connection::new(settings, makes_offer, inbox, self.listeners())
    }

    fn listeners(&self) -> Listeners {
        Listeners { wake: self.0.clone(), added: Vec::new() }
    }
}

type Callback = Closure<dyn Fn(JsValue)>;

/// Event listeners that wake the game, and are removed when this is dropped.
pub(crate) struct Listeners {
    wake: Wake,
    added: Vec<(EventTarget, &'static str, Callback)>,
}

impl Listeners {
    fn add(
        &mut self,
        target: &EventTarget,
        event: &'static str,
        listen: impl Fn(JsValue) + 'static,
    ) {
        let wake = self.wake.clone();
        let callback = Callback::new(move |value| {
            listen(value);
            // The game may set another meanwhile.
            let wake = wake.borrow().clone();
            wake();
        });
        _ = target.add_event_listener_with_callback(event, callback.as_ref().unchecked_ref());
        self.added.push((target.clone(), event, callback));
    }
}

impl Drop for Listeners {
    fn drop(&mut self) {
        for (target, event, callback) in &self.added {
            _ = target
                .remove_event_listener_with_callback(event, callback.as_ref().unchecked_ref());
        }
    }
}

/// `object?.name`.
fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or(JsValue::UNDEFINED)
}

fn text(object: &JsValue, name: &str) -> String {
    field(object, name).as_string().unwrap_or_default()
}

fn describe(error: &JsValue) -> String {
    field(error, "message").as_string().unwrap_or_else(|| format!("{error:?}"))
}
