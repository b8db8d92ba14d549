//! Text in macroquad's own pixel font, which is sharp at whole sizes and on whole pixels.

use macroquad::prelude::*;

use super::NIGHT;

/// Of every letter at size 1, in pixels.
pub const LETTER_WIDTH: f32 = 7.0;
pub const LINE_HEIGHT: f32 = 16.0;
const FONT_SIZE: u16 = 16;

pub fn sharpen() {
    get_default_font().set_filter(FilterMode::Nearest);
}

pub fn width(text: &str, size: f32) -> f32 {
    text.chars().count() as f32 * LETTER_WIDTH * size
}

/// `at` is the left end of the baseline.
pub fn left(text: &str, at: Vec2, size: f32, colour: Color) {
    for (at, color) in [(at + size, NIGHT.with_alpha(colour.a * 0.8)), (at, colour)] {
        let params = TextParams { font_size: FONT_SIZE, font_scale: size, color, ..TextParams::default() };
        draw_text_ex(text, at.x.round(), at.y.round(), params);
    }
}

pub fn centred(text: &str, at: Vec2, size: f32, colour: Color) {
    left(text, at - Vec2::X * width(text, size) / 2.0, size, colour);
}

pub fn right(text: &str, at: Vec2, size: f32, colour: Color) {
    left(text, at - Vec2::X * width(text, size), size, colour);
}

/// Large, above the middle of the screen.
pub fn banner(text: &str, colour: Color) {
    let size = (screen_width() * 0.5 / width(text, 1.0)).floor().clamp(2.0, 6.0);
    centred(text, super::screen() * vec2(0.5, 0.32), size, colour);
}
