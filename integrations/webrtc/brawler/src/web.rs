//! What the page's JavaScript calls. Structures cross as JSON.

use core::time::Duration;

use retick_brawler::{Pad, Skill};
use retick_physics::fighting::Dpad;
use wasm_bindgen::prelude::*;

use crate::{Controls, Table};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "() => void")]
    pub type Callback;

    #[wasm_bindgen(method)]
    fn call(this: &Callback);

    #[wasm_bindgen(js_namespace = console)]
    fn error(text: &str);
}

fn to_js(error: impl ToString) -> JsError {
    JsError::new(&error.to_string())
}

/// A [`Table`].
#[wasm_bindgen]
pub struct Game(Table);

#[wasm_bindgen]
impl Game {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str) -> Result<Game, JsError> {
        std::panic::set_hook(Box::new(|panic| error(&panic.to_string())));
        Table::new(serde_json::from_str(options)?).map(Self).map_err(to_js)
    }

    pub fn code(&self) -> String {
        self.0.code().reveal()
    }

    pub fn on_arrival(&mut self, wake: Callback) {
        self.0.on_arrival(move || wake.call());
    }

    /// From the lowest bit, `held` has left, right, down, up, jump, jab and smash.
    pub fn update(&mut self, now_ms: f64, held: u8) {
        let [left, right, down, up] = [0, 1, 2, 3].map(|bit| held >> bit & 1 == 1);
        let pad = Pad { dpad: Dpad { left, right, down, up }, buttons: held >> 4 };
        self.0.update(Duration::from_micros((now_ms * 1000.0) as u64), Controls::Person(pad));
    }

    pub fn report(&self) -> Result<String, JsError> {
        Ok(serde_json::to_string(&self.0.report())?)
    }

    pub fn scene(&self) -> Result<String, JsError> {
        Ok(serde_json::to_string(&self.0.scene())?)
    }

    pub fn lunge(&mut self) {
        self.0.use_skill(Skill::Lunge);
    }

    pub fn shield(&mut self) {
        self.0.use_skill(Skill::Shield);
    }

    pub fn ready(&mut self) {
        self.0.ready();
    }

    pub fn next_build(&mut self) {
        self.0.next_build();
    }

    pub fn pause(&mut self) -> Result<(), JsError> {
        self.0.pause().map_err(to_js)
    }

    pub fn say(&mut self, line: &str) -> Result<(), JsError> {
        self.0.say(line).map_err(to_js)
    }

    pub fn leave(&mut self) {
        self.0.leave();
    }
}
