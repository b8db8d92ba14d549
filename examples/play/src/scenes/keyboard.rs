//! Held keys, as ticks should see them: a tap that falls between two ticks still counts on the
//! second.

use macroquad::prelude::*;

#[derive(Default)]
pub struct Keyboard {
    /// Pressed since a tick last read the keys.
    taps: Vec<KeyCode>,
}

impl Keyboard {
    pub fn note_taps(&mut self) {
        for key in get_keys_pressed() {
            if !self.taps.contains(&key) {
                self.taps.push(key);
            }
        }
    }

    pub fn forget_taps(&mut self) {
        self.taps.clear();
    }

    pub fn holds(&self, key: KeyCode) -> bool {
        is_key_down(key) || self.taps.contains(&key)
    }

    /// -1, 0 or 1.
    pub fn axis(&self, less: KeyCode, more: KeyCode) -> i8 {
        i8::from(self.holds(more)) - i8::from(self.holds(less))
    }
}
